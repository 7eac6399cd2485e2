//! Tactics. Each looks at a goal that evaluation has left, and proposes steps for it.

mod cases;
mod chain;
mod floors;
mod ideal;
mod logarithms;
mod rank;
mod real;
mod roots;
mod similar;
mod sizes;
mod windows;
mod witness;

pub(crate) use cases::{first_comparison, on_comparison, open_sign};
pub use chain::prove_along;
pub(crate) use chain::{size_of, without_automaton};
pub use real::{suspect_case, suspect_on_line};
pub(crate) use sizes::by_squares;

use crate::cost::{as_squares, estimate, is_affordable};
use crate::expression::{Relation, all_atoms, comparison};
use crate::proof::{by, evaluated};
use crate::sample::Point;
use crate::spectra;
use certensor_kernel::number::{Atom, Form, Kind};
use certensor_kernel::term::{Op, Term};
use certensor_kernel::{Goal, Rule, Step, work};
use std::cell::Cell;

/// The precisions that are tried on constants, before and after their normal forms.
const EARLY_BITS: [usize; 3] = [64, 320, 1536];
const LATE_BITS: [usize; 2] = [4096, 1 << 15];
/// The work for finding an entry in which two large arrays differ.
const EXCEPTION_WORK: u64 = 1 << 20;
/// The work for normal forms before an equation is multiplied out in packed form.
const BRIEF_WORK: u64 = 1 << 17;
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

impl Leaf {
    pub fn of(goal: Goal) -> Leaf {
        let numerator = |number| goal.context().fraction(&goal.context().form(number)).0;
        let comparison = comparison(goal.claim()).map(|(number, relation)| (number, numerator(number), relation));
        Leaf { goal, atoms: all_atoms(comparison.iter().map(|parts| &parts.1)), comparison }
    }
}

/// `None` if a tactic does not apply, and else what came of it.
type Attempt = Option<Option<Step>>;
type Tactic = fn(&Leaf) -> Option<Step>;

/// From cheap and sure to dear and hopeful.
const TACTICS: &[Tactic] = &[
    spectra::inertia::by_inertia,
    |leaf| spectra::by_closed_form(leaf.goal),
    spectra::inertia::by_pivot,
    rank::by_separator,
    rank::by_minors,
    similar::by_gauge,
    |leaf| work::attempt(BRIEF_WORK, || real::by_linear_combination(leaf))?,
    real::by_stand_in,
    real::by_ranges,
    floors::of_reals,
    roots::by_norm,
    real::by_isolation,
    real::on_line,
    |leaf| real::is_bounded(leaf).then(|| real::by_some_boxes(leaf))?,
    cases::on_branch,
    cases::on_modulus,
    roots::by_perfect_square,
    roots::by_complex_square,
    logarithms::in_equation,
    logarithms::by_half_planes,
    cases::on_sign,
    ideal::by_membership,
    roots::by_conjugate,
    ideal::by_cofactor,
    ideal::without_roots,
    logarithms::by_exponential,
    real::by_sign,
    real::by_tangents,
    real::by_solving,
    |leaf| has_function(leaf).then(|| real::by_slope(leaf))?,
    logarithms::in_inequality,
    logarithms::by_arguments,
    real::by_complex_parts,
    real::by_parts,
    real::by_roots_of_names,
    real::by_order,
    |leaf| (!real::is_bounded(leaf)).then(|| real::by_some_boxes(leaf))?,
    real::by_products,
    real::by_repeated_factors,
    real::by_clearing,
    real::by_squaring,
    |leaf| work::attempt(work::left() / 2, || by_squares(leaf))?,
    |leaf| (!has_function(leaf)).then(|| real::by_slope(leaf))?,
    cases::on_hypothesis,
    sizes::at_last,
    real::by_relaxing,
    real::by_many_boxes,
];

/// Whether a leaf has an exponential or a logarithm of a name, which the tactics for polynomials seldom help with.
fn has_function(leaf: &Leaf) -> bool {
    leaf.atoms.iter().any(|atom| matches!(atom.data().kind, Kind::Exp(_) | Kind::Log(..)) && !atom.data().is_constant)
}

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
    by_expansion(goal).or_else(|| evaluated(goal, part_by_part))
}

/// Equations whose normal forms are long, multiplied out. The fewer the atoms, the more bits each exponent can have.
fn by_expansion(goal: Goal) -> Option<Step> {
    let (claim, names) = (goal.claim(), goal.claim().free().len());
    (names > 0 && !claim.is_sized() && asks_for_equation(claim, true)).then_some(())?;
    work::attempt(BRIEF_WORK, || goal.apply(Rule::Evaluate, &[])).is_none().then_some(())?;
    let mut widths = Vec::from_iter([1, 2, 4].map(|atoms| (124 / (atoms * names)).min(20)));
    widths.dedup();
    let widths = widths.into_iter().filter(|&width| width >= 2);
    work::attempt(work::left() / 4 * 3, || {
        let expanded = |width| by(goal, Rule::Expand, vec![Term::count(width).into()], |_, left| part_by_part(left));
        widths.into_iter().find_map(|width| work::attempt(u64::MAX, || expanded(width)))
    })??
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
    if goal.ranks().is_empty() && Point::with_corners(goal, 3).iter().any(fails_at) {
        return None;
    }
    let leaf = Leaf::of(goal);
    if let Some(settled) =
        [real::without_idle_names, sizes::attempt, real::at_a_glance].iter().find_map(|tactic| tactic(&leaf))
    {
        return settled;
    }
    let found = TACTICS.iter().find_map(|tactic| work::attempt(work::left() / 4 * 3, || tactic(&leaf)).flatten());
    found.or_else(|| {
        (claim.free().is_empty() && !asks_for_equation(claim, true)).then(|| enclosing(goal, &LATE_BITS, |_| None))?
    })
}
