//! A claim to a verdict, by methods from cheap to dear. `docs/deciding.md` says which claims each one settles.

mod certificate;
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
mod recheck;
mod shown;
mod splitting;
mod strategies;
mod subdivision;
mod substitution;
#[cfg(test)]
mod tests;
mod trials;
mod value;

pub use certificate::{Certificate, Certificates, Line, SIGNATURE};
pub use outcome::{Outcome, Verdict};
pub use recheck::{is_counterexample, verify};
pub use shown::{Axis, Demand, Failure, Number, Precision, Shown, Tensor};
pub use value::{Row, table, value};

use crate::budget::Budget;
use crate::syntax::{Program, Statement};

/// The verdict on a `claim` or `refute`, rechecked if the kernel can. It recurses over the claim, so call it on a thread
/// with a large stack.
pub fn check(program: &Program, statement: &Statement, budget: &Budget) -> Outcome {
    recheck::recheck(program, statement, search(program, statement, false, budget), false, budget)
}

/// The same, with the certificate of a verdict that is rechecked, if its text is seen to serve as well.
pub fn certify(program: &Program, statement: &Statement, budget: &Budget) -> Outcome {
    let mut outcome = recheck::recheck(program, statement, search(program, statement, true, budget), true, budget);
    outcome.certificate.take_if(|certificate| recheck::follow(program, statement, certificate, budget).is_err());
    if outcome.is_rechecked && outcome.certificate.is_none() {
        outcome.notes.push("its certificate could not be written out".to_owned());
    }
    outcome
}

/// The engine's verdict, or the kernel's where it alone has a proof.
fn search(program: &Program, statement: &Statement, is_kept: bool, budget: &Budget) -> Outcome {
    match claim::check_at(program, statement, &[], claim::Extent::UnlessUnbounded, budget) {
        checked if checked.unbounded.is_empty() => checked.finish(statement),
        checked => lengths::check(program, statement, checked.unbounded.len(), is_kept, budget),
    }
}
