//! A claim to a verdict, by methods from cheap to dear. `docs/internals/methods.md` argues for each one.

mod certificate;
mod claim;
mod definedness;
mod descent;
mod differences;
mod equations;
mod evidence;
mod existence;
mod formula;
mod lemmas;
mod lengths;
mod outcome;
mod pinned;
mod points;
mod prover;
mod recheck;
mod repair;
mod shown;
mod splitting;
mod strategies;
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
use certensor_search::Miss;

/// The verdict on a `claim` or `refute`, rechecked if the kernel can. It recurses over the claim, so call it on a thread
/// with a large stack.
pub fn check(program: &Program, statement: &Statement, budget: &Budget) -> Outcome {
    lemmas::with_lemmas(program, statement, |each| {
        recheck::recheck(program, each, search(program, each, false, budget), recheck::SEARCH_WORK, false, budget)
    })
}

/// The verdict that the kernel alone draws from the certificates of a claim and its lemmas.
pub fn verify(program: &Program, statement: &Statement, certificates: &Certificates, budget: &Budget) -> Outcome {
    lemmas::with_lemmas(program, statement, |each| recheck::verify(program, each, certificates, budget))
}

/// As [`check`], with the certificate of a verdict that is rechecked, if its text is seen to serve as well.
pub fn certify(program: &Program, statement: &Statement, budget: &Budget) -> Outcome {
    let mut outcome = lemmas::with_lemmas(program, statement, |each| {
        let mut outcome =
            recheck::recheck(program, each, search(program, each, true, budget), recheck::SEARCH_WORK, true, budget);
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
        checked if checked.unbounded.is_empty() => finished(program, statement, checked, is_kept, budget),
        checked => lengths::check(program, statement, checked.unbounded.len(), is_kept, budget),
    };
    if let (Verdict::Refuted, ExprKind::Order(order)) = (&outcome.verdict, &statement.body.kind) {
        outcome.notes.extend(recheck::leading_term(program, statement, order, &outcome.witness, budget));
    }
    outcome
}

/// The outcome of a claim with no unbounded name, after a first look. Searches for a proof and for a counterexample take turns.
fn finished(
    program: &Program,
    statement: &Statement,
    first: claim::Checked,
    is_kept: bool,
    budget: &Budget,
) -> Outcome {
    let guess = first.has_case.then(|| {
        Outcome { example: first.outcome.example.clone(), ..Verdict::Proved.into() }.except_at(first.exceptions.clone())
    });
    let proof = |units| by_kernel(program, statement, guess.clone(), units, is_kept, budget);
    if let Some(outcome) = first.was_cut.then(|| proof(recheck::FIRST_WORK)).flatten() {
        return outcome;
    }
    let checked =
        if first.was_cut { claim::check_at(program, statement, &[], claim::Extent::Whole, budget) } else { first };
    let has_parameters = checked.has_parameters;
    match checked.finish(statement) {
        // Over an infinite domain the engine's symbols only lead the kernel, unless the claim is too large for it.
        lead @ Outcome { verdict: Verdict::Proved, .. } if has_parameters => {
            let outcome = recheck::recheck(program, statement, lead, recheck::PROVING_WORK, is_kept, budget);
            match outcome.explanation.last().and_then(|line| line.strip_prefix(recheck::UNCHECKED)) {
                Some(why) if why != Miss::TooDear.to_string() => {
                    Verdict::Undecided(format!("the search found a proof, which was not rechecked: {why}")).into()
                }
                _ => outcome,
            }
        }
        open @ Outcome { verdict: Verdict::Undecided(_), .. } if statement.body != pinned::falsity() => {
            let at_case = |case: pinned::Case| {
                let pinned = Statement { clauses: pinned::clauses(&statement.clauses, &case)?, ..statement.clone() };
                Some(search(program, &pinned, false, budget))
                    .filter(|outcome| matches!(outcome.verdict, Verdict::Refuted))
            };
            let refutation =
                guess.as_ref().and_then(|_| recheck::suspect_case(program, statement, budget)).and_then(at_case);
            let outcome = refutation.or_else(|| proof(recheck::PROVING_WORK));
            outcome
                .or_else(|| recheck::has_no_case(program, statement, budget).then(|| claim::without_case(statement)))
                .unwrap_or(open)
        }
        outcome => outcome,
    }
}

/// A proof that the kernel's own search finds, with no verdict of the engine to lead it. The guess has a case and the poles.
fn by_kernel(
    program: &Program,
    statement: &Statement,
    guess: Option<Outcome>,
    units: u64,
    is_kept: bool,
    budget: &Budget,
) -> Option<Outcome> {
    (statement.body != pinned::falsity()).then_some(())?;
    let guess = guess.or_else(|| {
        Some(Outcome { example: pinned::some_case(program, statement, budget).ok()?, ..Verdict::Proved.into() })
    })?;
    recheck::by_rules(program, statement, guess, units, is_kept, budget)
}
