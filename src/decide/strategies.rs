//! What is tried on a goal with parameters, and in which order.

use super::prover::{Finding, Goal, IN_SYMBOLS, Prover, Witness};
use super::subdivision::MAX_BOXES;
use crate::budget::Stop;
use crate::evaluate::Effort;

/// A search for a proof or a counterexample.
pub(super) type Strategy = fn(&mut Prover, Goal) -> Result<Attempt, Stop>;

/// The strategies that follow evaluation at each effort of [`Effort::LADDER`], from cheap to dear.
pub(super) const SCHEDULE: [&[Strategy]; Effort::LADDER.len()] = [
    &[FACTOR_BY_FACTOR, FIRST_POINTS],
    &[HYPOTHESES, CASES],
    &[MANY_POINTS],
    &[SUBDIVISION, SUBSTITUTION],
    &[LONG_CASES],
    &[PRECISE_POINTS],
    &[LONG_HYPOTHESES],
    &[DESCENT, BOX_AND_TAILS],
    &[],
    &[],
];

const FACTOR_BY_FACTOR: Strategy = |prover, goal| prover.is_gadget(goal).map(proof);
const HYPOTHESES: Strategy = |prover, goal| prover.follows_from_guard(goal, IN_SYMBOLS[1]).map(proof);
const LONG_HYPOTHESES: Strategy = |prover, goal| prover.follows_from_guard(goal, IN_SYMBOLS[2]).map(proof);
const CASES: Strategy = |prover, goal| prover.holds_in_each_case(goal, IN_SYMBOLS[0]).map(proof);
const LONG_CASES: Strategy = |prover, goal| prover.holds_in_each_case(goal, IN_SYMBOLS[1]).map(proof);
const SUBSTITUTION: Strategy = |prover, goal| prover.holds_by_substitution(goal).map(proof);
const BOX_AND_TAILS: Strategy = |prover, goal| prover.holds_in_box_and_tails(goal).map(proof);

const FIRST_POINTS: Strategy = |prover, goal| prover.try_first_points(goal).map(refutation);
const MANY_POINTS: Strategy = |prover, goal| prover.try_many_points(goal).map(refutation);
const PRECISE_POINTS: Strategy = |prover, goal| prover.try_points_closely(goal).map(refutation);
const DESCENT: Strategy = |prover, goal| prover.try_descent(goal).map(refutation);

const SUBDIVISION: Strategy = |prover, goal| {
    Ok(match prover.subdivide(goal, MAX_BOXES)? {
        Finding::Holds => Attempt::Holds,
        Finding::Fails(_, witness) => Attempt::Fails(witness),
        Finding::Open(..) => Attempt::Open,
    })
};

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
