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
use recheck::{Request, Unchecked};

/// The verdict on a `claim` or `refute`, rechecked if the kernel can. It recurses over the claim, so call it on a thread
/// with a large stack.
pub fn check(program: &Program, statement: &Statement, budget: &Budget) -> Outcome {
    lemmas::with_lemmas(program, statement, |statement| {
        rechecked(Request { program, statement, is_kept: false, budget })
    })
}

/// The verdict that the kernel alone draws from the certificates of a claim and its lemmas.
pub fn verify(program: &Program, statement: &Statement, certificates: &Certificates, budget: &Budget) -> Outcome {
    lemmas::with_lemmas(program, statement, |each| recheck::verify(program, each, certificates, budget))
}

/// As [`check`], with the certificate of a verdict that is rechecked, if its text is seen to serve as well.
pub fn certify(program: &Program, statement: &Statement, budget: &Budget) -> Outcome {
    let mut outcome = lemmas::with_lemmas(program, statement, |each| {
        let mut outcome = rechecked(Request { program, statement: each, is_kept: true, budget });
        outcome.certificate.take_if(|certificate| recheck::follow(program, each, certificate, budget).is_err());
        outcome
    });
    if outcome.is_rechecked && outcome.certificate.is_none() {
        outcome.notes.push("its certificate could not be written out".to_owned());
    }
    outcome
}

fn rechecked(request: Request) -> Outcome {
    request.recheck(answer(request), recheck::SEARCH_WORK).0
}

/// The [`answer`] on a statement that serves another, and needs no certificate of its own.
fn search(program: &Program, statement: &Statement, budget: &Budget) -> Outcome {
    answer(Request { program, statement, is_kept: false, budget })
}

/// The engine's verdict, or the kernel's where it alone has a proof.
fn answer(request: Request) -> Outcome {
    let Request { program, statement, budget, .. } = request;
    if let Some(proof) = lemmas::prove(request) {
        return proof;
    }
    if let ExprKind::Exists(count, whole) = &statement.body.kind {
        return existence::check(program, whole, *count, budget);
    }
    let mut outcome = match claim::check_at(program, statement, &[], claim::Extent::UnlessUnbounded, budget) {
        checked if checked.unbounded.is_empty() => finished(request, checked),
        checked => lengths::check(request, checked.unbounded.len()),
    };
    if let (Verdict::Refuted, ExprKind::Order(order)) = (&outcome.verdict, &statement.body.kind) {
        outcome.notes.extend(recheck::leading_term(program, statement, order, &outcome.witness, budget));
    }
    outcome
}

/// The outcome of a claim with no unbounded name, after a first look. Searches for a proof and for a counterexample take turns.
fn finished(request: Request, first: claim::Checked) -> Outcome {
    let Request { program, statement, budget, .. } = request;
    let guess = first.has_case.then(|| {
        Outcome { example: first.outcome.example.clone(), ..Verdict::Proved.into() }.except_at(first.exceptions.clone())
    });
    let proof = |units| by_kernel(request, guess.clone(), units);
    let refutation = |find| {
        let case = guess.as_ref().and_then(|_| recheck::suspect_case(request, find))?;
        // Pinning a name replaces its domain, so the kernel must first see that the values lie in it.
        let clauses = Statement { body: pinned::falsity(), ..statement.clone() };
        is_counterexample(program, &clauses, &case, budget).then_some(())?;
        let pinned = Statement { clauses: pinned::clauses(&statement.clauses, &case)?, ..statement.clone() };
        Some(search(program, &pinned, budget)).filter(|outcome| matches!(outcome.verdict, Verdict::Refuted))
    };
    let first_work = if first.is_long_identity { recheck::PROVING_WORK } else { recheck::FIRST_WORK };
    let early = || refutation(certensor_search::suspect_on_line).or_else(|| proof(first_work));
    if let Some(outcome) = first.was_cut.then(early).flatten() {
        return outcome;
    }
    let checked =
        if first.was_cut { claim::check_at(program, statement, &[], claim::Extent::Whole, budget) } else { first };
    let has_parameters = checked.has_parameters;
    match checked.finish(statement) {
        // Over an infinite domain the engine's symbols only lead the kernel, unless the claim is too large for it.
        lead @ Outcome { verdict: Verdict::Proved, .. } if has_parameters => {
            match request.recheck(lead, recheck::PROVING_WORK) {
                (outcome, None | Some(Unchecked::Missed(Miss::TooDear))) => outcome,
                (_, Some(why)) => {
                    Verdict::Undecided(format!("the search found a proof, which was not rechecked: {why}")).into()
                }
            }
        }
        open @ Outcome { verdict: Verdict::Undecided(_), .. } if statement.body != pinned::falsity() => {
            refutation(certensor_search::suspect_case)
                .or_else(|| proof(recheck::PROVING_WORK))
                .or_else(|| recheck::has_no_case(program, statement, budget).then(|| claim::without_case(statement)))
                .unwrap_or(open)
        }
        outcome => outcome,
    }
}

/// A proof that the kernel's own search finds, with no verdict of the engine to lead it. The guess has a case and the poles.
fn by_kernel(request: Request, guess: Option<Outcome>, units: u64) -> Option<Outcome> {
    let Request { program, statement, budget, .. } = request;
    (statement.body != pinned::falsity()).then_some(())?;
    let guess = guess.or_else(|| {
        Some(Outcome { example: pinned::some_case(program, statement, budget).ok()?, ..Verdict::Proved.into() })
    })?;
    request.by_rules(guess, units)
}
