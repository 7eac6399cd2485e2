//! A claim to a verdict, by methods from cheap to dear. `docs/deciding.md` says which claims each one settles.

mod certificate;
mod claim;
mod definedness;
mod descent;
mod differences;
mod evidence;
mod existence;
mod formula;
mod hypotheses;
mod lemmas;
mod lengths;
mod outcome;
mod pinned;
mod points;
mod prover;
mod real_length;
mod recheck;
mod repair;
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
pub use differences::{Difference, Differences};
pub use formula::formula;
pub(crate) use outcome::bindings;
pub use outcome::{Outcome, Verdict};
pub use recheck::is_counterexample;
pub use repair::with_repairs;
pub use shown::{Axis, Demand, Failure, Number, Precision, Shown, Tensor};
pub use value::{Row, table, value};

use crate::budget::Budget;
use crate::syntax::{ExprKind, Program, Statement};

/// The verdict on a `claim` or `refute`, rechecked if the kernel can. It recurses over the claim, so call it on a thread
/// with a large stack.
pub fn check(program: &Program, statement: &Statement, budget: &Budget) -> Outcome {
    lemmas::with_lemmas(program, statement, |each| {
        recheck::recheck(program, each, search(program, each, false, budget), false, budget)
    })
}

/// The verdict that the kernel alone draws from the certificates of a claim and its lemmas.
pub fn verify(program: &Program, statement: &Statement, certificates: &Certificates, budget: &Budget) -> Outcome {
    lemmas::with_lemmas(program, statement, |each| recheck::verify(program, each, certificates, budget))
}

/// As [`check`], with the certificate of a verdict that is rechecked, if its text is seen to serve as well.
pub fn certify(program: &Program, statement: &Statement, budget: &Budget) -> Outcome {
    let mut outcome = lemmas::with_lemmas(program, statement, |each| {
        let mut outcome = recheck::recheck(program, each, search(program, each, true, budget), true, budget);
        outcome.certificate.take_if(|certificate| recheck::follow(program, each, certificate, budget).is_err());
        outcome
    });
    if outcome.is_rechecked && outcome.certificate.is_none() {
        outcome.notes.push("its certificate could not be written out".to_owned());
    }
    outcome
}

/// The engine's verdict, or the kernel's where it alone has a proof.
fn search(program: &Program, statement: &Statement, is_kept: bool, budget: &Budget) -> Outcome {
    if let Some(proof) = lemmas::prove(program, statement, is_kept, budget) {
        return proof;
    }
    if let ExprKind::Exists(count, whole) = &statement.body.kind {
        return existence::check(program, whole, *count, budget);
    }
    let mut outcome = match claim::check_at(program, statement, &[], claim::Extent::UnlessUnbounded, budget) {
        checked if checked.unbounded.is_empty() => match checked.finish(statement) {
            open @ Outcome { verdict: Verdict::Undecided(_), .. } => {
                by_kernel(program, statement, budget).unwrap_or(open)
            }
            outcome => outcome,
        },
        checked => lengths::check(program, statement, checked.unbounded.len(), is_kept, budget),
    };
    if let (Verdict::Refuted, ExprKind::Order(order)) = (&outcome.verdict, &statement.body.kind) {
        outcome.notes.extend(recheck::leading_term(program, statement, order, &outcome.witness, budget));
    }
    outcome
}

/// A proof that the kernel's own search finds, with no verdict of the engine to lead it.
fn by_kernel(program: &Program, statement: &Statement, budget: &Budget) -> Option<Outcome> {
    let example = (statement.body != pinned::falsity()).then(|| pinned::some_case(program, statement, budget))?.ok()?;
    let guess = Outcome { method: Some("algebra"), example, ..Verdict::Proved.into() };
    recheck::is_provable(program, statement, &guess, budget).then_some(guess)
}
