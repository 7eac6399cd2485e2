//! What stood in the way of a proof for every size.

use crate::expression::replaced;
use crate::tactics::{size_of, without_automaton};
use certensor_kernel::evaluate::Context;
use certensor_kernel::term::{Fold, Op, Sort, Term, Var};
use certensor_kernel::{Claim, Goal, work};
use certensor_syntax::Span;
use rustc_hash::FxHashSet;
use std::cell::Cell;

/// The work for one part of a claim, and for all.
const PART_WORK: u64 = 400_000;
const WORK: u64 = 5 * PART_WORK;
/// A size at which the ends of most chains are apart.
const LONG: i64 = 8;

/// What a tactic found out as it failed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Finding {
    Nothing,
    /// An automaton has a word whose value is not 0.
    FailsLate,
    /// Why an energy or a gap was not bounded.
    Levels(&'static str),
    /// How far the best window stays below a bound on the energy, for each site.
    Shortfall(f64),
}

thread_local! {
    static LAST: Cell<Finding> = const { Cell::new(Finding::Nothing) };
}

pub(crate) fn note(finding: Finding) {
    LAST.set(finding);
}

pub(crate) fn last() -> Finding {
    LAST.get()
}

/// Tries a guess, whose failure says nothing of the claim.
pub(crate) fn aside<T>(guess: impl FnOnce() -> T) -> T {
    let (before, result) = (last(), guess());
    note(before);
    result
}

/// Why a claim was not proved for every size.
#[derive(Clone, Debug, PartialEq)]
pub struct Obstacle {
    /// The expression that is to blame, if one is.
    pub place: Option<Span>,
    /// What is wrong with it, or with the whole.
    pub reason: String,
}

/// The obstacle that the last search for a certificate of this claim has met, if one can be named.
pub fn obstacle(claim: &Claim) -> Option<Obstacle> {
    let whole = |reason: String| Some(Obstacle { place: None, reason });
    match last() {
        Finding::Levels(reason) => whole(reason.to_owned()),
        Finding::Shortfall(by) => whole(format!("the best window stays {by:.2e} for each site below the bound")),
        _ => work::attempt(WORK, || blamed(claim)).flatten(),
    }
}

/// The innermost expression that the kernel cannot read, or that has no automaton.
fn blamed(claim: &Claim) -> Option<Obstacle> {
    let parts = Vec::from_iter(claim.parts().filter(|part| part.0 != Span::default()));
    if let Some(&(place, _)) = parts.iter().rev().take_while(|part| part.1.is_none()).last() {
        return Some(Obstacle { place: Some(place), reason: "it is read at fixed sizes only".to_owned() });
    }
    let holds = claim.truths()?[1];
    let size = size_of(Goal::new(Context::empty(), holds)?)?;
    // The dimension of a vector or a matrix is no length of a chain.
    let is_of_chain =
        |part: &Term| matches!(part.node().parts(), (Op::Over(Fold::Sum, _), [_, _, _]) | (Op::Chain(_), _));
    let is_array = |var: &Var| var.variable().arity > 0 && var.variable().sort >= Sort::Real;
    (holds.subterms().iter().any(is_of_chain) || !holds.free().iter().any(is_array)).then_some(())?;
    // Other tactics clear denominators.
    let is_denominator = |x: Term| x.free()[..] == [size] && x.node().op == Op::Pow && x.node().operands[1].is_number();
    let (number, mut seen) = (Var::fresh(Sort::Real, 0).term(), FxHashSet::default());
    parts.into_iter().find_map(|(place, truth)| {
        let has_loop = |truth: &Term| truth.subterms().iter().any(|part| matches!(part.node().op, Op::Over(..)));
        let truth = truth.filter(|truth| truth.mentions(size) && seen.insert(*truth) && has_loop(truth))?;
        let truth = replaced(truth, &|part| is_denominator(part).then_some(number));
        let reason = work::attempt(PART_WORK, || without_automaton(truth, size, LONG));
        let reason = reason.unwrap_or(Some("its automaton has too many states"))?;
        Some(Obstacle { place: Some(place), reason: reason.to_owned() })
    })
}
