//! Tactics for goals with sizes in them: sums, products and matrices of any length.

mod bounds;
mod chains;
mod exponentials;
mod induction;
mod instances;
mod inverses;
mod locality;
mod matching;
mod monomials;
mod pointwise;
mod rank;
mod reindexing;
mod rewriting;
mod saturation;
mod spectra;
mod squares;
mod telescoping;
mod unity;

pub(crate) use squares::of_numbers as by_squares;

use super::{Attempt, Leaf, prove};
use crate::expression::{Relation, closed_parts, is_zero, replaced};
use crate::proof::{Lemma, deeper, evaluation, have, once, step, with_lemmas, without};
use crate::sample::Point;
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::{Atom, Form, Kind, Monomial};
use certensor_kernel::term::{Fold, Nest, Op, Range, Term};
use certensor_kernel::{Goal, Rule, Step, work};

/// These leave goals that say the same as theirs, so nothing else is tried after one that applies.
const SAFE: &[fn(&Leaf) -> Attempt] =
    &[instances::of_entries, inverses::by_definition, rewriting::by_laws, on_index, on_few_entries];

/// These guess.
const HOPEFUL: &[super::Tactic] = &[
    rank::by_factors,
    spectra::by_expectation,
    spectra::by_roots,
    exponentials::by_facts,
    inverses::by_determinants,
    chains::by_reversal,
    chains::by_structure,
    chains::by_cut,
    rewriting::in_operands,
    unity::by_period,
    instances::of_lemmas,
    unity::by_orthogonality,
    unity::in_nest,
    super::real::by_squaring,
    squares::of_sums,
    inverses::by_cancelling,
    locality::by_sites_near,
    pointwise::compared,
    reindexing::by_exchange,
    chains::by_paths,
    reindexing::by_anchors,
    reindexing::by_reflection,
    pointwise::in_pairs,
    bounds::of_counts,
    chains::by_opening,
    induction::along_chain,
    chains::by_commuting,
    saturation::by_span,
    saturation::by_multiple,
];

/// What comes of a goal with sizes in it, unless it is for the other tactics.
pub(super) fn attempt(leaf: &Leaf) -> Attempt {
    if !leaf.goal.claim().is_sized() && leaf.goal.context().laws().is_empty() {
        return None;
    }
    if leaf.atoms.iter().any(|atom| matches!(atom.data().kind, Kind::Opaque(_)))
        && Point::refutes(leaf.goal, leaf.goal.claim())
    {
        return Some(None);
    }
    let hopeful = || HOPEFUL.iter().find_map(|tactic| work::attempt(work::left() / 4 * 3, || tactic(leaf)).flatten());
    // These two would only be repeated in each case on an index.
    let first = [telescoping::by_recurrence, super::floors::of_integers];
    if let Some(proof) = first.iter().find_map(|tactic| work::attempt(work::left() / 8 * 7, || tactic(leaf))?) {
        return Some(Some(proof));
    }
    SAFE.iter().find_map(|tactic| tactic(leaf)).or_else(|| hopeful().map(Some)).or_else(|| on_entry(leaf))
}

/// The tactics that come after all others.
pub(super) fn at_last(leaf: &Leaf) -> Option<Step> {
    let tactics = [bounds::by_hypothesis, induction::on_size];
    leaf.goal.claim().is_sized().then(|| tactics.iter().find_map(|tactic| tactic(leaf)))?
}

/// A disjunction by its first part alone, which a split would assume to be false.
pub(super) fn by_first_alternative(goal: Goal) -> Option<Step> {
    let (Op::And, &[first, ..]) = (goal.claim().is_sized().then(|| !goal.claim())?).node().parts() else { return None };
    (first.node().op == Op::Equal)
        .then(|| work::attempt(work::left() / 4, || have(goal, !first, prove, evaluation)))??
}

/// The open comparisons among the atoms of a goal, the innermost first.
fn conditions(leaf: &Leaf) -> impl Iterator<Item = Term> {
    let comparisons = leaf.atoms.iter().filter(|atom| matches!(atom.data().kind, Kind::Call(Op::Equal | Op::Less, _)));
    comparisons.map(|atom| atom.term()).filter(|&truth| !leaf.goal.context().residue(truth, None).is_number())
}

/// Cases on a comparison of indices. An induction along a chain needs its ends to stay free.
fn on_index(leaf: &Leaf) -> Attempt {
    (!chains::has_any(leaf)).then_some(())?;
    let is_of_indices = |truth: &Term| truth.free().iter().all(|var| var.variable().arity == 0);
    Some(step(leaf.goal, Rule::Cases, [conditions(leaf).find(is_of_indices)?]))
}

/// Cases on the entries outside the binders, before those are compared, if that makes few cases.
fn on_few_entries(leaf: &Leaf) -> Attempt {
    const FEW: usize = 3;
    let is_of_entry = |truth: &Term| !truth.entries().is_empty();
    (1..=FEW)
        .contains(&conditions(leaf).filter(is_of_entry).count())
        .then(|| step(leaf.goal, Rule::Cases, conditions(leaf).find(is_of_entry)))
}

/// Cases on the value of a spin, or on another comparison of entries.
fn on_entry(leaf: &Leaf) -> Attempt {
    const MAX_VALUES: i32 = 4;
    let context = leaf.goal.context();
    let least_value = |atom: &Atom| {
        let entry = (matches!(atom.data().kind, Kind::Name(..)) && atom.is_integer()).then(|| atom.term())?;
        let is_bounded = context.residue(Range::below(MAX_VALUES.into()).has(entry), None) == Term::ONE;
        (0..MAX_VALUES)
            .map(|value| entry.equals(value))
            .find(|&is| is_bounded && !context.residue(is, None).is_number())
    };
    let condition = conditions(leaf).next().or_else(|| leaf.atoms.iter().find_map(least_value))?;
    Some(step(leaf.goal, Rule::Cases, [condition]))
}

/// The sum or product that an atom is.
fn binder(atom: Atom) -> Option<(Fold, Term)> {
    let Kind::Opaque(term) = atom.data().kind else { return None };
    if let Op::Over(fold @ (Fold::Sum | Fold::Product), _) = term.node().op { Some((fold, term)) } else { None }
}

/// The powers of sums in a monomial as one sum, and its other powers.
fn flattened(monomial: &Monomial) -> (Nest, Monomial) {
    let is_sum = |atom: Atom| binder(atom).is_some_and(|binder| binder.0 == Fold::Sum);
    let mut all = Nest { ranges: Vec::new(), body: Term::ONE };
    for &(atom, times) in monomial.filtered(is_sum).powers() {
        for nest in (0..times.to_integer()).map(|_| Nest::of(Fold::Sum, atom.term())) {
            all.ranges.extend(nest.ranges);
            all.body = all.body * nest.body;
        }
    }
    (all, monomial.filtered(|atom| !is_sum(atom)))
}

fn have_same_sizes(context: Context, a: &Range, b: &Range) -> bool {
    a.lengths.len() == b.lengths.len() && a.sizes().into_iter().zip(b.sizes()).all(|(a, b)| is_zero(context, a - b))
}

/// The number that a goal compares with 0, without a denominator if only its zeros matter, and the relation.
fn number(leaf: &Leaf) -> Option<(Form, Relation)> {
    let (number, numerator, relation) = leaf.comparison.clone()?;
    Some(match relation {
        Relation::Zero | Relation::Nonzero => (numerator, relation),
        _ => (leaf.goal.context().form(number), relation),
    })
}

/// A proof of a goal whose number is the sum of `parts` and a rest. The lemmas show a factor of each part to be 0, and
/// the last shows the goal's relation of the rest.
///
/// The sum is a lemma of its own, since division by several equations need not find it. Doubled, its parts stay apart.
fn reduced(goal: Goal, lemmas: &[Lemma], parts: &[Term], rest: Lemma) -> Option<Step> {
    let vanishing = Term::sum(parts.iter().map(|&part| part * 2)).equals(0);
    let sum = Lemma::new(vanishing, |goal| with_lemmas(goal, lemmas, evaluation));
    with_lemmas(goal, &[sum, rest], evaluation)
}

/// Each list with one item from each set, the last changing fastest.
fn choices<T: Clone>(sets: &[Vec<T>]) -> impl Iterator<Item = Vec<T>> {
    let pick = move |places: Vec<usize>| places.into_iter().zip(sets).map(|(k, set)| set[k].clone()).collect();
    certensor_kernel::term::tuples(sets.iter().map(Vec::len).collect()).map(pick)
}

fn are_distinct<T: PartialEq>(items: &[T]) -> bool {
    items.iter().enumerate().all(|(k, item)| !items[..k].contains(item))
}
