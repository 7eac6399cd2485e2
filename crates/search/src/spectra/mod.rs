//! Closed forms of eigenvalues, of matrix exponentials and of limits.
//!
//! Each takes a few moves: cases that order or part the roots of a polynomial, and then a fact of the kernel. A proof makes
//! the moves as steps, and [`unfolded`] as the branches of one term.

mod exponential;
pub(crate) mod inertia;
mod kronecker;
pub(crate) mod polynomial;
mod roots;

use crate::expression::{all_atoms, comparison};
use crate::proof::{by, evaluation, have};
use crate::tactics::{Leaf, by_squares, prove};
use certensor_kernel::evaluate::{Context, Stuck};
use certensor_kernel::number::{Form, Kind, Signs};
use certensor_kernel::term::{Op, Sort, Square, Term};
use certensor_kernel::{Array, Goal, Hint, Rule, Step, Value, work};
use certensor_syntax::Function::{Im, Re};
use rustc_hash::FxHashSet;

/// The most rows of a matrix for which a closed form is sought.
pub const MAX_SIDE: usize = 16;
/// The most cases of an unfolded term.
const MAX_CASES: usize = 64;

/// What brings a closed form nearer.
enum Move {
    Cases(Term),
    /// The name of a fact, and its values.
    Fact(Vec<Hint>),
}

fn fact(name: &str, values: impl IntoIterator<Item = Hint>) -> Move {
    Move::Fact([Hint::Text(name.to_owned())].into_iter().chain(values).collect())
}

fn array(shape: &[usize], entries: impl IntoIterator<Item = Form>) -> Hint {
    Hint::Value(Value::Array(Array::listed(shape, entries.into_iter().map(|entry| entry.term()).collect())))
}

/// The value of a truth, or what is left of it.
fn decide(context: Context, truth: Term) -> Result<bool, Term> {
    let open = context.residue(truth, None);
    open.as_count().map(|value| value == 1).ok_or(open)
}

fn is_unresolved(term: &Term) -> bool {
    matches!(term.node().op, Op::Eigenvalue | Op::Exponential | Op::Bounded(_))
}

/// An eigenvalue, an entry of an exponential or a limit that evaluation leaves in some terms, with none such inside it.
fn first_unresolved(context: Context, terms: &[Term]) -> Option<Term> {
    let (mut pending, mut seen) = (Vec::from_iter(terms.iter().rev().copied()), FxHashSet::default());
    while let Some(term) = pending.pop() {
        if !seen.insert(term) || !term.subterms().iter().any(is_unresolved) {
            continue;
        }
        let node = term.node();
        match node.op {
            Op::Bounded(_) if context.unbounded_terms(term).is_err() => return Some(term),
            Op::Bounded(_) => pending.push(context.residue(term, None)),
            Op::Over(..) | Op::Fold(..) if term.sort() == Sort::Truth => pending.push(context.residue(term, None)),
            Op::Not | Op::And | Op::Pole | Op::If | Op::Select | Op::Equal | Op::Less => {
                pending.extend(node.operands.iter().rev())
            }
            _ => {
                for atom in all_atoms([&context.form(term)]) {
                    let Kind::Opaque(inner) = atom.data().kind else { continue };
                    match rows_of(inner) {
                        Some(rows) => return first_unresolved(context, &rows.concat()).or(Some(inner)),
                        None => pending.push(inner),
                    }
                }
            }
        }
    }
    None
}

/// The matrix of an eigenvalue or an exponential.
fn rows_of(term: Term) -> Option<Vec<Vec<Term>>> {
    let node = term.node();
    matches!(node.op, Op::Eigenvalue | Op::Exponential).then(|| Square::of(node.operands[0])?.rows())?
}

fn next_move(context: Context, unresolved: Term) -> Option<Move> {
    let found = match rows_of(unresolved) {
        None => match context.unbounded_terms(unresolved) {
            Err(Stuck::Open(truth)) => Move::Cases(truth),
            _ => return None,
        },
        Some(rows) if rows.len() > MAX_SIDE => return None,
        Some(rows) => {
            let matrix = Vec::from_iter(rows.iter().map(|row| Vec::from_iter(row.iter().map(|&x| context.form(x)))));
            match unresolved.node().op {
                Op::Eigenvalue => spectrum(context, &matrix)?,
                _ => exponential::by_projectors(context, &matrix)?,
            }
        }
    };
    let Move::Cases(truth) = found else { return Some(found) };
    match first_unresolved(context, &[truth]) {
        Some(inner) => next_move(context, inner),
        None => crate::tactics::first_comparison(truth).map(Move::Cases),
    }
}

/// The eigenvalues in order, or a comparison that their order waits for.
fn spectrum(context: Context, matrix: &[Vec<Form>]) -> Option<Move> {
    let precedes = |a: &Form, b: &Form| {
        let difference = context.normal(&(a.clone() - b.clone())).term();
        let part = if decide(context, difference.apply(Re).equals(0)) == Ok(true) { Im } else { Re };
        // A tie need not be a case of its own if the numbers are then equal.
        match decide(context, difference.apply(part).at_most(0)) {
            Ok(true) if part == Im || decide(context, difference.is_real()) == Ok(true) => Ok(true),
            Ok(true) => decide(context, difference.apply(Re).less(0)),
            _ => decide(context, difference.apply(part).less(0)),
        }
    };
    let mut sorted: Vec<Form> = Vec::new();
    for root in roots::eigenvalues(context, matrix)? {
        let later = sorted.iter().map(|other| precedes(&root, other)).enumerate().find(|found| found.1 != Ok(false));
        match later {
            Some((_, Err(open))) => return Some(Move::Cases(open)),
            _ => sorted.insert(later.map_or(sorted.len(), |found| found.0), root),
        }
    }
    let n = matrix.len();
    Some(fact("spectrum", [Term::count(n).into(), array(&[n, n], matrix.concat()), array(&[n], sorted)]))
}

/// A proof that begins by giving a closed form to something in the claim or in a hypothesis.
pub(crate) fn by_closed_form(goal: Goal) -> Option<Step> {
    let terms = [vec![goal.claim()], goal.context().hypotheses()].concat();
    let (rule, hints) = match next_move(goal.context(), first_unresolved(goal.context(), &terms)?)? {
        Move::Cases(truth) if let Some(proof) = by_discriminant(goal, truth) => return proof,
        Move::Cases(truth) => (Rule::Cases, vec![truth.into()]),
        Move::Fact(hints) => (Rule::Fact, hints),
    };
    by(goal, rule, hints, |_, goal| prove(goal))
}

/// What comes of a goal once a radicand in an open comparison is shown to be a sum of squares, as for a Hermitian matrix.
fn by_discriminant(goal: Goal, truth: Term) -> Option<Option<Step>> {
    let context = goal.context();
    all_atoms([&context.form(comparison(truth)?.0)]).into_iter().find_map(|atom| {
        let Kind::Root(x, _) = &atom.data().kind else { return None };
        let bound = (context.signs(x) == Signs::REAL).then(|| Term::ZERO.at_most(x.term()))?;
        let proof = work::attempt(work::left() / 8, || by_squares(&Leaf::of(Goal::new(context, bound)?)))??;
        Some(have(goal, bound, |_| Some(proof.clone()), prove))
    })
}

/// The same for a constant in the claim, whose form serves all the parts of that.
pub(crate) fn by_constant_form(goal: Goal) -> Option<Step> {
    first_unresolved(goal.context(), &[goal.claim()]).filter(|term| term.free().is_empty())?;
    work::attempt(work::left() / 2, || by_closed_form(goal))?
}

/// Terms with the values of some given ones under the hypotheses, and no eigenvalue, exponential or limit in them.
pub struct Unfolded {
    /// Each is right where `is_known` holds.
    pub values: Vec<Term>,
    /// The truth that a closed form was found.
    pub is_known: Term,
}

/// Closed forms, case by case. The kernel has checked each.
pub fn unfolded(context: Context, terms: &[Term]) -> Unfolded {
    unfold(context, terms, &mut MAX_CASES.clone())
}

fn unfold(context: Context, terms: &[Term], cases: &mut usize) -> Unfolded {
    let unknown = || Unfolded { values: vec![Term::ZERO; terms.len()], is_known: Term::ZERO };
    let value = |&term: &Term| match term.sort() {
        Sort::Truth => context.residue(term, None),
        _ => context.normal(&context.form(term)).term(),
    };
    let values = Vec::from_iter(terms.iter().map(value));
    let Some(unresolved) = first_unresolved(context, &values) else { return Unfolded { values, is_known: Term::ONE } };
    match next_move(context, unresolved) {
        Some(Move::Cases(truth)) if *cases > 0 => {
            *cases -= 1;
            let sides = [truth, !truth].map(|taken| context.assuming(taken));
            match sides.map(|side| (!side.is_absurd()).then(|| unfold(side, &values, cases))) {
                [Some(a), Some(b)] => Unfolded {
                    values: a.values.iter().zip(b.values).map(|(&a, b)| truth.choose(a, b)).collect(),
                    is_known: truth.choose(a.is_known, b.is_known),
                },
                [a, b] => a.or(b).unwrap_or_else(unknown),
            }
        }
        Some(Move::Fact(hints)) if let Some(context) = with_fact(context, &hints, unresolved) => {
            unfold(context, &values, cases)
        }
        _ => unknown(),
    }
}

/// The hypotheses with a fact's body, if its conditions are proved and it resolves a term.
fn with_fact(context: Context, hints: &[Hint], unresolved: Term) -> Option<Context> {
    let [condition, rest] = Goal::new(context, Term::ZERO)?.apply(Rule::Fact, hints).ok()?[..] else { return None };
    evaluation(condition).or_else(|| prove(condition))?;
    (first_unresolved(rest.context(), &[unresolved]) != Some(unresolved) || rows_of(unresolved).is_none())
        .then(|| rest.context())
}

/// The hypotheses with each fact that a term needs, as far as that takes no cases.
pub(crate) fn resolving(context: Context, term: Term) -> Context {
    let more = first_unresolved(context, &[term]).and_then(|unresolved| match next_move(context, unresolved)? {
        Move::Fact(hints) => with_fact(context, &hints, unresolved),
        Move::Cases(_) => None,
    });
    more.map_or(context, |context| resolving(context, term))
}
