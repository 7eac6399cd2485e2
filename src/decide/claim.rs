//! One claim, with each `at_least` taken at one value.
//!
//! It is proved if all that it evaluates is defined, its body holds in every case, and some case exists. It is refuted
//! if there is a case in which its clauses hold, and its body is defined and false.

use super::definedness::{Definedness, Poles};
use super::evidence::Evidence;
use super::prover::{Finding, Goal, Prover, Witness};
use super::{Failure, Outcome, Verdict};
use crate::budget::Budget;
use crate::expand::{Case, Cases, Expander, Value};
use crate::syntax::{Diagnostic, Program, Statement};
use crate::term::Term;

/// The outcome at one choice of lengths.
pub(super) struct Checked {
    /// It says `Proved` of a claim with no case.
    pub outcome: Outcome,
    pub has_case: bool,
    /// The expressions whose zeros are left out.
    pub exceptions: Vec<String>,
    /// The names that run over unbounded integers.
    pub unbounded: Vec<String>,
    /// Whether it is undecided after a first look, which is all that it was to have.
    pub was_cut: bool,
    /// Whether it has a real or complex name.
    pub has_parameters: bool,
    /// Whether it is an equation that is best multiplied out by the kernel.
    pub is_long_identity: bool,
}

impl Checked {
    /// The outcome, if there is nothing else to check.
    pub fn finish(self, statement: &Statement) -> Outcome {
        if matches!(self.outcome.verdict, Verdict::Proved) {
            if !self.has_case {
                return without_case(statement);
            }
            return self.outcome.except_at(self.exceptions);
        }
        self.outcome
    }
}

/// The outcome of a statement whose clauses no values meet.
pub(super) fn without_case(statement: &Statement) -> Outcome {
    let diagnostic = Diagnostic::new(statement.span, "there is no case to check")
        .with_help("a domain is empty, or the `if` clauses exclude all of it");
    Verdict::Error(diagnostic).into()
}

/// How much of a claim to check.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    Whole,
    Definedness,
    /// A first look, and a case.
    Brief,
    /// Nothing if it turns out to have an `at_least`, and else a first look.
    UnlessUnbounded,
}

pub(super) fn check_at(
    program: &Program,
    statement: &Statement,
    offsets: &[usize],
    extent: Extent,
    budget: &Budget,
) -> Checked {
    let mut expander = Expander::new(program, budget);
    let mut checked = Checked {
        outcome: Verdict::Proved.into(),
        has_case: false,
        exceptions: Vec::new(),
        unbounded: Vec::new(),
        was_cut: false,
        has_parameters: false,
        is_long_identity: false,
    };
    let cases = expander.cases(statement, offsets).map_err(Failure::from);
    let is_skipped = extent == Extent::UnlessUnbounded && !expander.unbounded_names().is_empty();
    if expander.suits_kernel && extent == Extent::UnlessUnbounded && !is_skipped {
        let outcome = Verdict::Undecided("it is left to the kernel".to_owned()).into();
        return Checked { outcome, was_cut: true, ..checked };
    }
    if !is_skipped
        && let Err(failure) = cases.and_then(|cases| decide(&mut expander, &cases, extent, budget, &mut checked))
    {
        checked.outcome.verdict = failure.into();
    }
    Checked { unbounded: expander.unbounded_names(), ..checked }
}

/// The requirements of the clauses, then those of each case.
pub(super) fn requirements(cases: &Cases) -> Vec<Goal> {
    let of_bodies = cases.cases.iter().map(|case| Goal::new(case.guard, case.defined));
    [Goal::new(Term::ONE, cases.defined)].into_iter().chain(of_bodies).collect()
}

pub(super) fn truth(case: &Case) -> Term {
    let Value::Truth(truth) = case.body else { unreachable!("the body of a claim is a truth") };
    truth
}

/// The names and values at which the goal at this place among the [`requirements`] fails. The clauses have none.
fn undefined_case(
    expander: &mut Expander,
    cases: &Cases,
    place: usize,
    witness: Witness,
    budget: &Budget,
) -> Result<Vec<(String, String)>, Failure> {
    let Some(place) = place.checked_sub(1) else { return Ok(Vec::new()) };
    Evidence::new(expander, &cases.cases[place], witness, budget)?.bindings()
}

fn decide(
    expander: &mut Expander,
    cases: &Cases,
    extent: Extent,
    budget: &Budget,
    checked: &mut Checked,
) -> Result<(), Failure> {
    expander.terms.wanted.extend(cases.cases.iter().map(truth));
    let is_brief = matches!(extent, Extent::Brief | Extent::UnlessUnbounded);
    let mut prover = Prover::new(&mut expander.terms, budget);
    let is_numeric = extent == Extent::UnlessUnbounded && prover.has_nested_inverses(&prover.terms.wanted);
    (prover.is_brief, prover.is_numeric) = (is_brief, is_numeric);
    let doubt = match prover.definedness(&requirements(cases), &expander.requirements, Poles::Excused)? {
        Definedness::Shown(exceptions) => {
            checked.exceptions = exceptions;
            None
        }
        Definedness::Open(reason) => Some(reason),
        Definedness::Undefined(place, diagnostic, witness) => {
            checked.outcome.witness = undefined_case(expander, cases, place, witness, budget)?;
            return Err(Failure::Error(diagnostic));
        }
    };
    if extent == Extent::Definedness {
        return Ok(());
    }
    let (is_total, was_cut) = (doubt.is_none() && checked.exceptions.is_empty(), prover.was_cut);
    let mut prover = Prover::new(&mut expander.terms, budget);
    (prover.is_brief, prover.is_numeric, prover.was_cut) = (is_brief, is_numeric, was_cut);
    let mut goal = |case: &Case| {
        // The first binds the variables that are free in the second, so each is copied by itself.
        let parts = [cases.defined, case.defined];
        let parts = parts.map(|part| if is_total { Term::ONE } else { prover.terms.with_fresh_binders(part) });
        Goal { guard: case.guard, truth: truth(case), defined: prover.terms.and(&parts) }
    };
    let goals: Vec<Goal> = cases.cases.iter().map(&mut goal).collect();
    checked.has_parameters = goals.iter().any(|&goal| prover.has_parameters(goal));
    checked.is_long_identity =
        extent == Extent::UnlessUnbounded && matches!(goals[..], [goal] if prover.is_long_identity(goal));
    let finding = if checked.is_long_identity { prover.glance(goals[0]) } else { prover.settle(&goals) };
    checked.outcome.least_work = prover.least_work;
    let method = Some(prover.method.name());
    let mut said = rustc_hash::FxHashSet::default();
    checked.outcome.explanation = prover.explanation.drain(..).filter(|step| said.insert(step.clone())).collect();
    match finding {
        Finding::Fails(place, witness) => {
            let mut evidence = Evidence::new(expander, &cases.cases[place], witness, budget)?;
            checked.outcome.witness = evidence.bindings()?;
            (checked.outcome.verdict, checked.outcome.method) = (Verdict::Refuted, method);
            // The verdict stands even if there is no time to illustrate it.
            evidence.illustrate(&cases.cases, &mut checked.outcome).ok();
        }
        Finding::Open(place, witness, stop) if !prover.was_cut => {
            let seen = Evidence::new(expander, &cases.cases[place], witness, budget).and_then(|mut e| e.agreement());
            checked.outcome.notes.extend(seen.ok().flatten());
            return Err(Failure::Undecided(stop.map_or("no method settles it".to_owned(), |stop| stop.to_string())));
        }
        Finding::Holds | Finding::Open(..) => {
            (checked.was_cut, prover.is_brief) = (prover.was_cut, false);
            let doubt = doubt.or(matches!(finding, Finding::Open(..)).then(|| "no method settles it".to_owned()));
            let absurd: Vec<Goal> = goals.iter().map(|&goal| Goal { truth: Term::ZERO, ..goal }).collect();
            let found = match absurd.iter().position(|&goal| goal == Goal::new(Term::ONE, Term::ZERO)) {
                Some(place) => Some((place, Witness::any())),
                None => match prover.settle(&absurd) {
                    Finding::Fails(place, witness) => Some((place, witness)),
                    Finding::Holds => None,
                    Finding::Open(..) => {
                        checked.was_cut = false;
                        return Err(Failure::Undecided(
                            doubt.unwrap_or("no case that meets the clauses was found".into()),
                        ));
                    }
                },
            };
            checked.has_case = found.is_some();
            if doubt.is_none() && !checked.has_case && !checked.exceptions.is_empty() {
                // The clauses may allow nothing but poles of the body, as `x <= y and y <= x` does for `1/(x - y)`.
                let mut needs = requirements(cases);
                let clauses = std::mem::replace(&mut needs[0].truth, Term::ONE);
                let clauses = prover.terms.with_fresh_binders(clauses);
                needs.iter_mut().for_each(|need| need.guard = prover.terms.and(&[clauses, need.guard]));
                if let Definedness::Undefined(place, diagnostic, witness) =
                    prover.definedness(&needs, &expander.requirements, Poles::Undefined)?
                {
                    checked.outcome.witness = undefined_case(expander, cases, place, witness, budget)?;
                    return Err(Failure::Error(diagnostic));
                }
            }
            checked.outcome.method = method;
            if let Some((place, witness)) = found {
                let example =
                    Evidence::new(expander, &cases.cases[place], witness, budget).and_then(|mut e| e.bindings());
                checked.outcome.example = example.unwrap_or_default();
            }
            if let Some(reason) = doubt {
                return Err(Failure::Undecided(reason));
            }
            checked.was_cut = false;
            if cases.cases.len() == 1 {
                checked.outcome.notes.extend(super::evidence::remarks(expander, budget).unwrap_or_default());
            }
        }
    }
    Ok(())
}
