//! A claim to a verdict, by methods from cheap to dear. `docs/deciding.md` says which claims each one settles.

mod claim;
mod definedness;
mod descent;
mod evidence;
mod hypotheses;
mod lengths;
mod outcome;
mod points;
mod prover;
mod real_length;
mod recurrence;
mod shown;
mod splitting;
mod strategies;
mod subdivision;
mod substitution;
#[cfg(test)]
mod tests;
mod value;

pub use outcome::{Outcome, Verdict};
pub use shown::{Axis, Demand, Failure, Number, Precision, Shown, Tensor};
pub use value::{Row, table, value};

use crate::budget::Budget;
use crate::syntax::{Program, Statement};

/// The verdict on a `claim` or `refute`. It recurses over the claim, so call it on a thread with a large stack.
pub fn check(program: &Program, statement: &Statement, budget: &Budget) -> Outcome {
    match claim::check_at(program, statement, &[], claim::Extent::UnlessUnbounded, budget) {
        checked if checked.unbounded_names == 0 => checked.finish(statement),
        checked => lengths::check(program, statement, checked.unbounded_names, budget),
    }
}
