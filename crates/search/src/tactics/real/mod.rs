//! Tactics for inequalities between real numbers with names in them.

mod boxes;
mod combination;
mod factors;
mod isolation;
mod line;
mod names;
mod orders;
mod slopes;
mod survey;

pub use boxes::suspect_case;
pub(super) use combination::{by_linear_combination, by_products, by_ranges, by_tangents};
pub(super) use factors::{by_clearing, by_parts, by_repeated_factors, by_sign, by_squaring, sign_lemma};
pub(super) use isolation::by_isolation;
pub(super) use names::{
    by_complex_parts, by_relaxing, by_roots_of_names, by_solving, by_stand_in, changing, without_idle_names,
};
pub(super) use orders::by_order;
pub(super) use slopes::by_slope;
pub use survey::suspect_on_line;

use super::Leaf;
use crate::expression::{Relation, conjuncts};
use boxes::Cover;
use certensor_kernel::term::{Sort, Term, Var};
use certensor_kernel::{Goal, Step, work};

/// The work for boxes at first, and before the dearer tactics.
const GLANCE: u64 = 20_000;
const SOME_WORK: u64 = 400_000;
/// The most boxes at first, in one name, and at last.
const FEW_BOXES: usize = 32;
const BOXES_ON_LINE: usize = 3000;
const MANY_BOXES: usize = 1 << 17;

/// The number that a leaf asks to be positive or not negative.
fn inequality(leaf: &Leaf) -> Option<(Term, Relation)> {
    let (number, _, relation) = leaf.comparison.as_ref()?;
    matches!(relation, Relation::Positive | Relation::Nonnegative).then_some((*number, *relation))
}

fn has_sort(var: Var, sort: Sort) -> bool {
    var.variable().sort == sort && var.variable().arity == 0
}

/// The names of a claim, and those that hypotheses link to them. A plain falsehood has those of all hypotheses.
fn linked_names(goal: Goal) -> Vec<Var> {
    let mut names = if goal.claim() == Term::ZERO { goal.names() } else { goal.claim().free().to_vec() };
    let mut others = conjuncts(goal.context());
    while let Some(place) = others.iter().position(|truth| names.iter().any(|&name| truth.mentions(name))) {
        names.extend(others.swap_remove(place).free().iter());
    }
    names.sort();
    names.dedup();
    names
}

/// Those names, if all are real and the claim is no equation.
fn real_names(leaf: &Leaf) -> Option<Vec<Var>> {
    let is_equation = matches!(leaf.comparison, Some((.., Relation::Zero)));
    let names = linked_names(leaf.goal);
    (!is_equation && !names.is_empty() && names.iter().all(|&name| has_sort(name, Sort::Real))).then_some(names)
}

/// What a few boxes show: a proof, or `Some(None)` if the claim is false.
pub(super) fn at_a_glance(leaf: &Leaf) -> Option<Option<Step>> {
    let names = real_names(leaf)?;
    match work::attempt(GLANCE, || boxes::cover(leaf.goal, &names, FEW_BOXES))? {
        Cover::Proof(proof) => Some(Some(proof)),
        Cover::Fails => (leaf.goal.context().laws().is_empty() && names == leaf.goal.names()).then_some(None),
        Cover::Stuck(_) => None,
    }
}

/// A claim in one name: boxes, but for the neighbourhoods of the places at which it is tight or singular.
pub(super) fn on_line(leaf: &Leaf) -> Option<Step> {
    let [name] = real_names(leaf)?[..] else { return None };
    let place = match line::first_obstacle(leaf.goal, name) {
        Some(place) => place,
        None => match boxes::cover(leaf.goal, &[name], BOXES_ON_LINE) {
            Cover::Stuck(sides) => line::place_near(&sides[0])?,
            cover => return cover.proof(),
        },
    };
    line::around(leaf.goal, name, place)
}

pub(super) fn by_some_boxes(leaf: &Leaf) -> Option<Step> {
    work::attempt(SOME_WORK.min(work::left() / 8), || by_many_boxes(leaf))?
}

pub(super) fn by_many_boxes(leaf: &Leaf) -> Option<Step> {
    let names = real_names(leaf).filter(|names| names.len() > 1)?;
    boxes::cover(leaf.goal, &names, MANY_BOXES).proof()
}

/// Whether the names of the claim have bounds on both sides, and no equation between them.
pub(super) fn is_bounded(leaf: &Leaf) -> bool {
    let has_bounds = |&name: &Var| {
        has_sort(name, Sort::Real)
            && [-1, 1].iter().all(|&direction| slopes::bound_on(leaf.goal, name, direction).is_some())
    };
    leaf.goal.claim().free().iter().all(has_bounds) && leaf.goal.context().equations().is_empty()
}
