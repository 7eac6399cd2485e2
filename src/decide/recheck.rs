//! Hands verdicts to the kernel, and asks its search about cases.

use super::certificate::{Certificate, Certificates};
use super::pinned::Case;
use super::{Outcome, Verdict};
use crate::budget::{Budget, Stop};
use crate::number::{Ball, Rational, RealBall};
use crate::session::session;
use crate::syntax::{Expr, ExprKind, Order, Program, Statement};
use certensor_kernel::evaluate::Context;
use certensor_kernel::{Claim, Goal, Hint, Rule, Step, work};
use certensor_search::{Lead, Miss, Obstacle};
use std::fmt;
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

/// Why a verdict was not rechecked.
#[derive(Debug, PartialEq)]
pub(super) enum Unchecked {
    Missed(Miss),
    Stopped(Stop),
}

impl fmt::Display for Unchecked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Unchecked::Missed(miss) => miss.fmt(f),
            Unchecked::Stopped(stop) => stop.fmt(f),
        }
    }
}

/// A statement that is to be decided.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub program: &'a Program,
    pub statement: &'a Statement,
    /// Whether a certificate is kept as text.
    pub is_kept: bool,
    pub budget: &'a Budget,
}

impl Request<'_> {
    /// The outcome of a lead, with the steps that the kernel has followed: for a reader and, if it is kept, for the kernel.
    fn with_steps(self, claim: &Claim, step: &Step, units: u64, outcome: Outcome) -> Outcome {
        let written = || work::attempt(units, || Certificate::new(self.program, self.statement, step)).flatten();
        let certificate = self.is_kept.then(written).flatten();
        Outcome { is_rechecked: true, proof: certensor_search::summary(claim, step), certificate, ..outcome }
    }

    /// The kernel's own proof of a claim that holds in the example of `guess`, or why it has none.
    pub fn prove(self, guess: Outcome, units: u64) -> Result<Outcome, Failure> {
        let failure = |claim: &Claim, miss: Miss| {
            let is_explained = matches!(miss, Miss::Open | Miss::Unread | Miss::TooDear);
            let reason = match is_explained.then(|| certensor_search::obstacle(claim)).flatten() {
                Some(Obstacle { place: Some(place), reason }) => format!("in `{}`, {reason}", self.program.text(place)),
                Some(Obstacle { place: None, reason }) => reason,
                None => miss.to_string(),
            };
            Failure { reason: format!("no proof for every size: {reason}"), fails_late: miss == Miss::FailsLate }
        };
        let search = |claim: &Claim| {
            let (step, outcome) = proved(claim, guess, units).map_err(|miss| failure(claim, miss))?;
            Ok(self.with_steps(claim, &step, PROVING_WORK, Outcome { method: Some("every size"), ..outcome }))
        };
        in_kernel(self.program, self.statement, 3 * PROVING_WORK, self.budget, search)
            .unwrap_or_else(|stop| Err(Failure { reason: stop.to_string(), fails_late: false }))
    }

    /// The same for a claim without sizes.
    pub fn by_rules(self, guess: Outcome, units: u64) -> Option<Outcome> {
        fn is_analytic(step: &Step) -> bool {
            matches!(step.rule, Rule::Boxes | Rule::Slope) || step.then.iter().any(is_analytic)
        }
        let search = |claim: &Claim| {
            let (step, outcome) = proved(claim, guess, units).ok()?;
            let method = Some(if is_analytic(&step) { "analysis" } else { "algebra" });
            Some(self.with_steps(claim, &step, units, Outcome { method, ..outcome }))
        };
        in_kernel(self.program, self.statement, 3 * units, self.budget, search).ok()?
    }

    /// The outcome with the kernel's word on it, and why a verdict has none.
    pub fn recheck(self, mut outcome: Outcome, units: u64) -> (Outcome, Option<Unchecked>) {
        let lead = match outcome.verdict {
            _ if outcome.is_rechecked => return (outcome, None),
            Verdict::Proved => Lead { is_proved: true, case: values(&outcome.example), has_poles: outcome.has_poles() },
            Verdict::Refuted => {
                let has_exists = matches!(self.statement.body.kind, ExprKind::Exists(..));
                let case = if has_exists { &outcome.example } else { &outcome.witness };
                Lead { is_proved: false, case: values(case), has_poles: false }
            }
            _ => return (outcome, None),
        };
        let budget = self.budget.lasting(self.budget.remaining().max(LEAST_TIME));
        let search = |claim: &Claim| {
            let followed = || Ok(self.with_steps(claim, &certified(claim, &lead, units)?, units, outcome.clone()));
            work::attempt(u64::MAX, followed).unwrap_or(Err(Miss::TooDear))
        };
        let followed = match outcome.least_work > units {
            true => Ok(Err(Miss::TooDear)),
            false => in_kernel(self.program, self.statement, 3 * units, &budget, search),
        };
        let why = match followed {
            Ok(Ok(rechecked)) => return (rechecked, None),
            Ok(Err(fault @ (Miss::Contradicted | Miss::Rejected(_)))) => {
                let verdict = if lead.is_proved { "a proof" } else { "a counterexample" };
                let reason = format!("the search found {verdict}, but {fault}; please report this as a bug");
                return (Verdict::Undecided(reason).into(), None);
            }
            Ok(Err(miss)) => Unchecked::Missed(miss),
            Err(stop) => Unchecked::Stopped(stop),
        };
        outcome.explanation.push(format!("not rechecked: {why}"));
        (outcome, Some(why))
    }
}

/// Whether the kernel's rules show that no values meet the clauses.
pub(super) fn has_no_case(program: &Program, statement: &Statement, budget: &Budget) -> bool {
    let absurd = Statement { body: Expr { kind: ExprKind::Or(Vec::new()), span: statement.span }, ..statement.clone() };
    let is_proved = |truth| Goal::new(Context::empty(), truth).and_then(certensor_search::prove_along).is_some();
    let always_holds = |claim: &Claim| claim.truths().is_some_and(|truths| truths.into_iter().all(is_proved));
    in_kernel(program, &absurd, SEARCH_WORK, budget, always_holds) == Ok(true)
}

fn is_certified(program: &Program, statement: &Statement, lead: &Lead, budget: &Budget) -> bool {
    in_kernel(program, statement, 2 * SEARCH_WORK, budget, |claim| certified(claim, lead, SEARCH_WORK).is_ok())
        == Ok(true)
}

/// Whether the kernel finds a claim false at these values of its names.
pub fn is_counterexample(program: &Program, statement: &Statement, case: &[(String, String)], budget: &Budget) -> bool {
    is_certified(program, statement, &Lead { is_proved: false, case: values(case), has_poles: false }, budget)
}

/// A case at which the claim seems to be false, by one of the search's ways to find one.
pub(super) fn suspect_case(request: Request, find: fn(&Claim) -> Option<Case>) -> Option<Case> {
    in_kernel(request.program, request.statement, SEARCH_WORK, request.budget, find).ok()?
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
