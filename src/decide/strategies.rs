//! What is tried on a goal with parameters, and in which order.

use super::prover::{Goal, IN_SYMBOLS, Prover, Witness};
use crate::budget::Stop;
use crate::evaluate::Effort;

/// A search for a proof or a counterexample.
pub(super) type Strategy = fn(&mut Prover, Goal) -> Result<Attempt, Stop>;

/// The strategies that follow evaluation at each effort of [`Effort::LADDER`], from cheap to dear.
pub(super) const SCHEDULE: [&[Strategy]; Effort::LADDER.len()] = [
    &[FACTOR_BY_FACTOR, FIRST_POINTS],
    &[],
    &[MANY_POINTS],
    &[CASES],
    &[],
    &[PRECISE_POINTS],
    &[],
    &[DESCENT],
    &[],
    &[],
];

const FACTOR_BY_FACTOR: Strategy = |prover, goal| prover.is_gadget(goal).map(proof);
const CASES: Strategy = |prover, goal| prover.holds_in_each_case(goal, IN_SYMBOLS[0]).map(proof);

const FIRST_POINTS: Strategy = |prover, goal| prover.try_first_points(goal).map(refutation);
const MANY_POINTS: Strategy = |prover, goal| prover.try_many_points(goal).map(refutation);
const PRECISE_POINTS: Strategy = |prover, goal| prover.try_points_closely(goal).map(refutation);
const DESCENT: Strategy = |prover, goal| prover.try_descent(goal).map(refutation);

/// What a strategy found.
pub(super) enum Attempt {
    Holds,
    Fails(Witness),
    Open,
}

fn proof(is_found: bool) -> Attempt {
    if is_found { Attempt::Holds } else { Attempt::Open }
}

fn refutation(witness: Option<Witness>) -> Attempt {
    witness.map_or(Attempt::Open, Attempt::Fails)
}
