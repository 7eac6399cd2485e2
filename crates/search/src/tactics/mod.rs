//! Tactics. Each looks at a goal that evaluation has left, and proposes steps for it.

mod cases;
mod chain;
mod ideal;
mod logarithms;
mod rank;
mod roots;
mod similar;
mod sizes;
mod windows;
mod witness;

pub(crate) use cases::first_comparison;
pub use chain::prove_along;
pub(crate) use chain::{size_of, without_automaton};

use crate::cost::{as_squares, estimate, is_affordable};
use crate::expression::{Relation, all_atoms, comparison};
use crate::proof::by;
use crate::sample::Point;
use crate::spectra;
use certensor_kernel::number::{Atom, Form};
use certensor_kernel::term::{Op, Term};
use certensor_kernel::{Goal, Rule, Step, work};
use std::cell::Cell;

/// The precisions that are tried on constants, before and after their normal forms.
const EARLY_BITS: [usize; 2] = [64, 320];
const LATE_BITS: [usize; 2] = [4096, 1 << 15];
/// The work for finding an entry in which two large arrays differ.
const EXCEPTION_WORK: u64 = 1 << 20;
/// The most tactics that stand on one another.
const MAX_DEPTH: u32 = 40;

/// A goal that has no connective at its top, with what tactics want to know of it.
pub(crate) struct Leaf {
    pub goal: Goal,
    /// If it is a comparison with 0: the number, its numerator, and the relation.
    pub comparison: Option<(Term, Form, Relation)>,
    /// The atoms of that numerator, the innermost first.
    pub atoms: Vec<Atom>,
}

type Tactic = fn(&Leaf) -> Option<Step>;

/// From cheap and sure to dear and hopeful.
const TACTICS: &[Tactic] = &[
    spectra::inertia::by_inertia,
    |leaf| spectra::by_closed_form(leaf.goal),
    rank::by_separator,
    similar::by_gauge,
    cases::on_branch,
    roots::by_norm,
    logarithms::by_relation,
    cases::on_sign,
    ideal::by_membership,
    roots::by_conjugate,
    cases::on_hypothesis,
    sizes::at_last,
];

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
}

/// A proof of a goal, if some tactic finds one with the work that is left.
pub fn prove(goal: Goal) -> Option<Step> {
    let claim = goal.claim();
    // One entry that differs ends the evaluation, so the estimate says little.
    let has_exception =
        claim.free().is_empty() && claim.node().op == Op::Not && matches!((!claim).node().op, Op::Fold(..));
    if has_exception
        && let Some(proof) = work::attempt(EXCEPTION_WORK, || enclosing(goal, &EARLY_BITS, exactly)).flatten()
    {
        return Some(proof);
    }
    if !is_affordable(claim)
        || claim.subterms().iter().any(|term| term.digits().len() > 10)
            && 8.0 * estimate(as_squares(claim)) < estimate(claim)
    {
        return by(goal, Rule::Squares, Vec::new(), |_, goal| is_affordable(goal.claim()).then(|| exactly(goal))?);
    }
    if claim.free().is_empty() && !asks_for_equation(claim, true) {
        enclosing(goal, &EARLY_BITS, exactly)
    } else {
        exactly(goal)
    }
}

/// Whether a truth with the value `wanted` needs two numbers to be equal, which no enclosure shows.
fn asks_for_equation(truth: Term, wanted: bool) -> bool {
    match truth.node().parts() {
        (Op::Not, &[opposite]) => asks_for_equation(opposite, !wanted),
        (Op::If, &[_, a, b]) => asks_for_equation(a, wanted) || asks_for_equation(b, wanted),
        (Op::Equal, &[a, _]) => wanted && a.node().op != Op::Apply(certensor_syntax::Function::Im),
        (Op::And | Op::Fold(..) | Op::Pole, parts) => parts.iter().any(|&part| asks_for_equation(part, wanted)),
        _ => false,
    }
}

/// Enclosures at each precision in turn, and then `rest`.
fn enclosing(goal: Goal, precisions: &[usize], rest: fn(Goal) -> Option<Step>) -> Option<Step> {
    let Some((&bits, finer)) = precisions.split_first() else { return rest(goal) };
    let hints = vec![Term::count(bits).into()];
    match work::attempt(work::left() / 4 * 3, || goal.apply(Rule::Enclose, &hints)).and_then(Result::ok).as_deref() {
        Some([left]) if left.claim() == Term::ZERO && goal.claim() != Term::ZERO => None,
        Some([left]) if left.claim() == goal.claim() => enclosing(goal, finer, rest),
        Some(_) => by(goal, Rule::Enclose, hints, |_, left| enclosing(left, finer, rest)),
        None => rest(goal),
    }
}

/// Normal forms, and then tactics on each part of what they leave.
fn exactly(goal: Goal) -> Option<Step> {
    match goal.apply(Rule::Evaluate, &[]).ok()?[..] {
        [left] if left == goal => part_by_part(goal),
        _ => by(goal, Rule::Evaluate, Vec::new(), |_, left| part_by_part(left)),
    }
}

/// Whether a truth begins with a size or with a bound on one, which evaluation would only pass on its way to the body.
fn is_plain_clause(truth: Term) -> bool {
    match truth.node().parts() {
        (Op::If, &[guard, _, Term::ONE]) => {
            guard.is_sized() && guard.subterms().iter().all(|x| x.node().op.bound().is_empty())
        }
        (op, _) => matches!(op, Op::Over(..)),
    }
}

fn part_by_part(goal: Goal) -> Option<Step> {
    let claim = goal.claim();
    let is_compound = |truth: Term| matches!(truth.node().op, Op::And | Op::If | Op::Over(..));
    if let Some(proof) = sizes::by_first_alternative(goal) {
        return Some(proof);
    }
    if is_compound(claim) || claim.node().op == Op::Not && is_compound(!claim) {
        let next = |_, part: Goal| if is_plain_clause(part.claim()) { part_by_part(part) } else { prove(part) };
        return spectra::by_constant_form(goal).or_else(|| by(goal, Rule::Split, Vec::new(), next));
    }
    let depth = DEPTH.get();
    DEPTH.set(depth + 1);
    let proof = (depth < MAX_DEPTH).then(|| work::attempt(u64::MAX, || by_tactics(goal)));
    DEPTH.set(depth);
    proof.flatten().flatten()
}

fn by_tactics(goal: Goal) -> Option<Step> {
    let (context, claim) = (goal.context(), goal.claim());
    let hypotheses = Term::all(context.hypotheses());
    let fails_at = |point: &Point| point.truth(claim) == Some(false) && point.truth(hypotheses) == Some(true);
    if goal.ranks().is_empty() && Point::several(goal, 3).iter().any(fails_at) {
        return None;
    }
    let comparison =
        comparison(claim).map(|(number, relation)| (number, context.fraction(&context.form(number)).0, relation));
    let leaf = Leaf { goal, atoms: all_atoms(comparison.iter().map(|parts| &parts.1)), comparison };
    if let Some(settled) = sizes::attempt(&leaf) {
        return settled;
    }
    let found = TACTICS.iter().find_map(|tactic| work::attempt(work::left() / 4 * 3, || tactic(&leaf)).flatten());
    found.or_else(|| {
        (claim.free().is_empty() && !asks_for_equation(claim, true)).then(|| enclosing(goal, &LATE_BITS, |_| None))?
    })
}
