//! Hands verdicts to the kernel, and asks its search about cases.

use super::certificate::{Certificate, Certificates};
use super::{Outcome, Verdict};
use crate::budget::{Budget, Stop};
use crate::number::{Ball, Rational, RealBall};
use crate::session::session;
use crate::syntax::{Expr, ExprKind, Order, Program, Statement};
use certensor_kernel::evaluate::Context;
use certensor_kernel::{Claim, Goal, Hint, Rule, Step, work};
use certensor_search::{Lead, Miss, Obstacle};
use std::time::Duration;

/// The units of work that the search for one certificate may take, about a third of a second.
pub(super) const SEARCH_WORK: u64 = 4_000_000;
/// Those for a proof of what a first look has left open, before a counterexample is sought at length.
pub(super) const FIRST_WORK: u64 = 2 * SEARCH_WORK;
/// Those that following one may take. A certificate in a file repeats what its search could look up.
const FOLLOWING_WORK: u64 = 24 * SEARCH_WORK;
/// Those for a proof that the engine has no other way to reach.
pub(super) const PROVING_WORK: u64 = 6 * SEARCH_WORK;
/// The time that the kernel has however late the verdict came, so that the label does not depend on that.
const LEAST_TIME: Duration = Duration::from_secs(2);

/// How the line begins that says why a verdict was not rechecked.
pub(super) const UNCHECKED: &str = "not rechecked: ";

/// Runs `task` on the kernel's reading of a statement.
fn in_kernel<T>(
    program: &Program,
    statement: &Statement,
    units: u64,
    budget: &Budget,
    task: impl FnOnce(&Claim) -> T,
) -> Result<T, Stop> {
    session(program, units, budget, |load| task(&Claim::new(program, statement, load)))
}

fn values(case: &[(String, String)]) -> Vec<String> {
    case.iter().map(|binding| binding.1.clone()).collect()
}

/// A certificate that the kernel has followed to the lead's verdict.
fn certified(claim: &Claim, lead: &Lead, units: u64) -> Result<Step, Miss> {
    let step = work::attempt(units, || certensor_search::certify(claim, lead)).unwrap_or(Err(Miss::TooDear))?;
    let theorem = claim.verify(&step).map_err(Miss::Rejected)?;
    if theorem.is_proved() == lead.is_proved { Ok(step) } else { Err(Miss::Contradicted) }
}

/// The outcome of a lead, with the steps that the kernel has followed: for a reader and, if `is_kept`, for the kernel.
fn with_steps(
    (program, statement): (&Program, &Statement),
    claim: &Claim,
    step: &Step,
    units: u64,
    is_kept: bool,
    outcome: Outcome,
) -> Outcome {
    let certificate = is_kept.then(|| work::attempt(units, || Certificate::new(program, statement, step)));
    let proof = certensor_search::summary(claim, step);
    Outcome { is_rechecked: true, proof, certificate: certificate.flatten().flatten(), ..outcome }
}

/// A certificate for a claim that holds in the example of `guess`. What that takes for poles may be ruled out by the clauses.
fn proved(claim: &Claim, guess: Outcome, units: u64) -> Result<(Step, Outcome), Miss> {
    let lead = Lead { is_proved: true, case: values(&guess.example), has_poles: guess.has_poles() };
    let step = certified(claim, &lead, units)?;
    let notes = if step.hints.len() > lead.case.len() { guess.notes.clone() } else { Vec::new() };
    Ok((step, Outcome { notes, ..guess }))
}

/// Why the kernel has no proof for every size.
pub(super) struct Failure {
    pub reason: String,
    /// Whether an automaton has shown that some size fails.
    pub fails_late: bool,
}

/// The kernel's own proof of a claim that holds in the example of `guess`, or why it has none.
pub(super) fn prove(
    program: &Program,
    statement: &Statement,
    guess: Outcome,
    units: u64,
    is_kept: bool,
    budget: &Budget,
) -> Result<Outcome, Failure> {
    let failure = |claim: &Claim, miss: Miss| {
        let is_explained = matches!(miss, Miss::Open | Miss::Unread | Miss::TooDear);
        let reason = match is_explained.then(|| certensor_search::obstacle(claim)).flatten() {
            Some(Obstacle { place: Some(place), reason }) => format!("in `{}`, {reason}", program.text(place)),
            Some(Obstacle { place: None, reason }) => reason,
            None => miss.to_string(),
        };
        Failure { reason: format!("no proof for every size: {reason}"), fails_late: miss == Miss::FailsLate }
    };
    let search = |claim: &Claim| {
        let (step, outcome) = proved(claim, guess, units).map_err(|miss| failure(claim, miss))?;
        let outcome = Outcome { method: Some("every size"), ..outcome };
        Ok(with_steps((program, statement), claim, &step, PROVING_WORK, is_kept, outcome))
    };
    in_kernel(program, statement, 3 * PROVING_WORK, budget, search)
        .unwrap_or_else(|stop| Err(Failure { reason: stop.to_string(), fails_late: false }))
}

/// Whether the kernel's rules show that no values meet the clauses.
pub(super) fn has_no_case(program: &Program, statement: &Statement, budget: &Budget) -> bool {
    let absurd = Statement { body: Expr { kind: ExprKind::Or(Vec::new()), span: statement.span }, ..statement.clone() };
    let is_proved = |truth| Goal::new(Context::empty(), truth).and_then(certensor_search::prove_along).is_some();
    let always_holds = |claim: &Claim| claim.truths().is_some_and(|truths| truths.into_iter().all(is_proved));
    in_kernel(program, &absurd, SEARCH_WORK, budget, always_holds) == Ok(true)
}

/// The outcome, with the kernel's word on it. If `is_kept`, a certificate is kept as text.
pub(super) fn recheck(
    program: &Program,
    statement: &Statement,
    mut outcome: Outcome,
    units: u64,
    is_kept: bool,
    budget: &Budget,
) -> Outcome {
    let lead = match outcome.verdict {
        _ if outcome.is_rechecked => return outcome,
        Verdict::Proved => Lead { is_proved: true, case: values(&outcome.example), has_poles: outcome.has_poles() },
        Verdict::Refuted => {
            let case = if let ExprKind::Exists(..) = statement.body.kind { &outcome.example } else { &outcome.witness };
            Lead { is_proved: false, case: values(case), has_poles: false }
        }
        _ => return outcome,
    };
    let budget = budget.lasting(budget.remaining().max(LEAST_TIME));
    let search = |claim: &Claim| {
        let step = certified(claim, &lead, units)?;
        Ok(with_steps((program, statement), claim, &step, units, is_kept, outcome.clone()))
    };
    match in_kernel(program, statement, 3 * units, &budget, search) {
        Ok(Ok(rechecked)) => return rechecked,
        Ok(Err(fault @ (Miss::Contradicted | Miss::Rejected(_)))) => {
            let verdict = if lead.is_proved { "a proof" } else { "a counterexample" };
            return Verdict::Undecided(format!("the search found {verdict}, but {fault}; please report this as a bug"))
                .into();
        }
        Ok(Err(miss)) => outcome.explanation.push(format!("{UNCHECKED}{miss}")),
        Err(stop) => outcome.explanation.push(format!("{UNCHECKED}{stop}")),
    }
    outcome
}

fn is_certified(program: &Program, statement: &Statement, lead: &Lead, budget: &Budget) -> bool {
    in_kernel(program, statement, 2 * SEARCH_WORK, budget, |claim| certified(claim, lead, SEARCH_WORK).is_ok())
        == Ok(true)
}

/// Whether the kernel finds a claim false at these values of its names.
pub fn is_counterexample(program: &Program, statement: &Statement, case: &[(String, String)], budget: &Budget) -> bool {
    is_certified(program, statement, &Lead { is_proved: false, case: values(case), has_poles: false }, budget)
}

/// Its proof of a claim without sizes that holds in the example of `guess`.
pub(super) fn by_rules(
    program: &Program,
    statement: &Statement,
    guess: Outcome,
    units: u64,
    is_kept: bool,
    budget: &Budget,
) -> Option<Outcome> {
    fn is_analytic(step: &Step) -> bool {
        matches!(step.rule, Rule::Boxes | Rule::Slope) || step.then.iter().any(is_analytic)
    }
    let search = |claim: &Claim| {
        let (step, outcome) = proved(claim, guess, units).ok()?;
        let outcome = Outcome { method: Some(if is_analytic(&step) { "analysis" } else { "algebra" }), ..outcome };
        Some(with_steps((program, statement), claim, &step, units, is_kept, outcome))
    };
    in_kernel(program, statement, 3 * units, budget, search).ok()?
}

/// A case in a box of real names on which the claim seems to be false.
pub(super) fn suspect_case(program: &Program, statement: &Statement, budget: &Budget) -> Option<Vec<(String, String)>> {
    in_kernel(program, statement, SEARCH_WORK, budget, certensor_search::suspect_case).ok()?
}

/// Values at which the body may hold, given a case and whether each of its values is free to vary.
pub(super) fn solutions(
    program: &Program,
    statement: &Statement,
    case: &[(String, bool)],
    budget: &Budget,
) -> Vec<Vec<String>> {
    in_kernel(program, statement, 2 * SEARCH_WORK, budget, |claim| certensor_search::solutions(claim, case))
        .unwrap_or_default()
}

/// A note on the term that makes a claim of an order false at a case.
pub(super) fn leading_term(
    program: &Program,
    statement: &Statement,
    order: &Order,
    case: &[(String, String)],
    budget: &Budget,
) -> Option<String> {
    let find =
        |claim: &Claim| certensor_search::leading_term(claim, &values(case), order, program.text(order.parts[2].span));
    let term = in_kernel(program, statement, SEARCH_WORK, &budget.lasting(LEAST_TIME), find).ok()??;
    Some(format!("the leading term of the difference is {term}"))
}

/// A real number that is linear in the differences of the claim's equations at a case.
pub(super) fn mismatch(
    program: &Program,
    statement: &Statement,
    case: &[(String, String)],
    budget: &Budget,
) -> Option<Ball> {
    const BITS: u32 = 128;
    let find = |claim: &Claim| certensor_search::mismatch(claim, &values(case), BITS);
    let [low, high] =
        in_kernel(program, statement, SEARCH_WORK / 8, budget, find).ok()??.map(|end| Rational::from_rug(&end));
    Some(Ball::real(RealBall::from_bounds(&low, &high, BITS)))
}

/// The verdict that the kernel alone draws from the claim's certificates.
pub(super) fn verify(
    program: &Program,
    statement: &Statement,
    certificates: &Certificates,
    budget: &Budget,
) -> Outcome {
    let mut reason = "there is no certificate for it".to_owned();
    for certificate in certificates.of(program, statement) {
        match follow(program, statement, certificate, budget) {
            Ok(outcome) => return outcome,
            Err(failure) => reason = failure,
        }
    }
    Verdict::Undecided(reason).into()
}

/// The outcome of following one certificate, or why it has none.
pub(super) fn follow(
    program: &Program,
    statement: &Statement,
    certificate: &Certificate,
    budget: &Budget,
) -> Result<Outcome, String> {
    let root = certificate.tree().ok_or("its certificate is damaged")?;
    let followed = in_kernel(program, statement, FOLLOWING_WORK, budget, |claim| {
        let theorem = claim.verify(&root).map_err(|rejection| format!("its certificate fails: {rejection}"))?;
        if !theorem.is_proved() && certensor_search::is_undefined(claim) {
            return Err("it is false at its certificate's witness, but another case has no value".to_owned());
        }
        let (names, mut hints) = (claim.names(), certificate.steps[0].hints.iter().cloned());
        let case = Vec::from_iter(names.iter().map(|&name| name.to_owned()).zip(hints.by_ref()));
        let shown = |cover: String| certensor_search::readable(&Hint::Text(cover));
        let outcome = match theorem.is_proved() {
            true => {
                let notes = Vec::from_iter(claim.chosen_names().map(|count| super::existence::note(&case[..count])));
                Outcome { example: case, notes, ..Verdict::Proved.into() }.except_at(hints.map(shown))
            }
            false if claim.chosen_names().is_some() => Verdict::Refuted.into(),
            false => Outcome { witness: case, ..Verdict::Refuted.into() },
        };
        Ok(Outcome {
            method: Some("certificate"),
            is_rechecked: true,
            proof: certensor_search::summary(claim, &root),
            ..outcome
        })
    });
    followed.unwrap_or_else(|stop| Err(stop.to_string()))
}
