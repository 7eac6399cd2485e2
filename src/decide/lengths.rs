//! Claims over `at_least`: the lengths are checked one by one, up to a bound beyond which nothing new can happen.

use super::claim::{Checked, Extent, check_at};
use super::recurrence::{Horizon, Horizons, horizons};
use super::{Outcome, Verdict, real_length};
use crate::budget::Budget;
use crate::syntax::{Clause, Comparison, Comprehension, Expr, ExprKind, Program, Reduction, Statement};
use std::time::Duration;

/// How many lengths are tried for a counterexample if there is no bound.
const UNBOUNDED_TRIALS: usize = 300;
/// How long one of them may take.
const TRIAL_TIME: Duration = Duration::from_secs(5);
/// How many lengths are searched for an undefined case, after a counterexample, if there is no bound.
const ERROR_TRIALS: usize = 40;

/// The verdict on a statement that draws at least so many numbers from `at_least` domains.
pub(super) fn check(program: &Program, statement: &Statement, names: usize, budget: &Budget) -> Outcome {
    let Horizons { defined, whole: bound } = horizons(program, statement, budget);
    if bound.is_err()
        && let Some(outcome) =
            [prove_gathered, prove_unguarded, prove_parts].iter().find_map(|prove| prove(program, statement, budget))
    {
        return outcome;
    }
    let count = bound.as_ref().map_or(UNBOUNDED_TRIALS, |horizon| horizon.lengths);
    let (mut total, mut doubt, mut refuted) = (None::<Checked>, None, None);
    let (mut tried, trials) = (0, budget.lasting(2 * TRIAL_TIME));
    for offsets in offsets(names) {
        // After a counterexample only an error can change the verdict.
        let (extent, last) = match refuted {
            Some(_) => (Extent::Definedness, defined.as_ref().map_or(ERROR_TRIALS, |horizon| horizon.lengths)),
            None => (Extent::Whole, count),
        };
        let is_hopeless = bound.is_err() || doubt.is_some() || refuted.is_some();
        if tried >= last || is_hopeless && trials.remaining().is_zero() || budget.poll().is_err() {
            break;
        }
        let trial = brief(budget);
        let next = check_at(program, statement, &offsets, extent, if is_hopeless { &trial } else { budget });
        if next.unbounded_names > names {
            return check(program, statement, next.unbounded_names, budget);
        }
        tried += 1;
        budget.report_progress(tried as f32 / last as f32);
        match &next.outcome.verdict {
            Verdict::Error(_) => return next.outcome,
            Verdict::Refuted => refuted = Some(next.outcome),
            Verdict::Undecided(_) => doubt = doubt.or(Some(next.outcome)),
            Verdict::Proved => total = Some(merged(total, next)),
        }
    }
    match (refuted.or(doubt), bound, total) {
        (Some(outcome), ..) => outcome,
        (None, Ok(Horizon { order, .. }), Some(mut total)) if tried == count => {
            total.outcome.method = Some("recurrence");
            total.outcome.notes.clear();
            let step = format!("its failures obey a linear recurrence of order {order}, so {count} lengths settle all");
            total.outcome.explanation = vec![step];
            total.finish(statement)
        }
        (None, Err(_), Some(Checked { has_case: true, .. }))
            if let Some(proof) = real_length::prove(program, statement, &brief(budget)) =>
        {
            proof
        }
        (None, bound, _) => {
            let reason = match bound {
                Ok(_) => {
                    format!("time ran out after {tried} of the {count} lengths that would settle it (see --timeout)")
                }
                Err(reason) => format!("no method for every length: {reason}"),
            };
            let notes = vec![format!("it holds in the first {tried} cases of `at_least`")];
            Outcome { notes, ..Verdict::Undecided(reason).into() }
        }
    }
}

/// The time for an attempt that may well be in vain.
fn brief(budget: &Budget) -> Budget {
    budget.lasting(budget.remaining().min(TRIAL_TIME))
}

/// A proof of more than the claim: that it holds whatever one of its `if` clauses says.
fn prove_unguarded(program: &Program, statement: &Statement, budget: &Budget) -> Option<Outcome> {
    let wider = statement.clauses.iter().enumerate().rev().filter_map(|(place, clause)| {
        let Clause::If(guard) = clause else { return None };
        // As `guard or true` it is still evaluated, so it must still be defined.
        let expr = |kind| Expr { kind, span: guard.span };
        let zero = || expr(ExprKind::Number(rug::Rational::new()));
        let truth = expr(ExprKind::Compare(zero().into(), vec![(Comparison::Equal, zero())]));
        let mut wider = statement.clone();
        wider.clauses[place] = Clause::If(expr(ExprKind::Or(vec![guard.clone(), truth])));
        Some(wider)
    });
    prove_any(wider, program, statement, budget)
}

/// A proof of the same claim with its last clauses inside an `all`, where they can run along the chain.
fn prove_gathered(program: &Program, statement: &Statement, budget: &Budget) -> Option<Outcome> {
    let starts =
        (1..statement.clauses.len()).rev().filter(|&place| matches!(statement.clauses[place], Clause::For(..)));
    let gathered = starts.map(|place| {
        let mut same = statement.clone();
        let inner = Comprehension { clauses: same.clauses.split_off(place), body: same.body.clone() };
        same.body.kind = ExprKind::Reduce(Reduction::All, inner.into());
        same
    });
    prove_any(gathered, program, statement, budget)
}

/// A proof of one of some statements that imply the claim, which must still have a case of its own.
fn prove_any(
    mut stronger: impl Iterator<Item = Statement>,
    program: &Program,
    statement: &Statement,
    budget: &Budget,
) -> Option<Outcome> {
    let proof = stronger.find_map(|stronger| prove_within_horizon(program, &stronger, budget));
    let has_case = |offset| check_at(program, statement, &[offset], Extent::Whole, budget).has_case;
    proof.filter(|_| (0..ERROR_TRIALS).any(has_case))
}

/// A proof of a conjunction, one part at a time. Taken whole, each part would be a guard on the definedness of the next.
fn prove_parts(program: &Program, statement: &Statement, budget: &Budget) -> Option<Outcome> {
    let ExprKind::And(parts) = &statement.body.kind else { return None };
    let prove =
        |part: &Expr| prove_within_horizon(program, &Statement { body: part.clone(), ..statement.clone() }, budget);
    parts.iter().map(prove).collect::<Option<Vec<_>>>()?.into_iter().reduce(|mut total, next| {
        total.notes.extend(next.notes.into_iter().filter(|note| !total.notes.contains(note)).collect::<Vec<_>>());
        total.explanation.extend(next.explanation);
        total
    })
}

/// The proof of a statement, if some number of lengths settles it and it holds at those.
fn prove_within_horizon(program: &Program, statement: &Statement, budget: &Budget) -> Option<Outcome> {
    horizons(program, statement, budget).whole.ok()?;
    Some(check(program, statement, 1, budget)).filter(|outcome| matches!(outcome.verdict, Verdict::Proved))
}

fn merged(total: Option<Checked>, next: Checked) -> Checked {
    let Some(mut total) = total else { return next };
    if !total.has_case {
        (total.has_case, total.outcome.example) = (next.has_case, next.outcome.example);
    }
    for exception in next.exceptions {
        if !total.exceptions.contains(&exception) {
            total.exceptions.push(exception);
        }
    }
    total
}

/// All lists of so many natural numbers, by their greatest.
fn offsets(names: usize) -> impl Iterator<Item = Vec<usize>> {
    (0usize..).flat_map(move |greatest| {
        let first = if names == 1 { greatest } else { 0 };
        let lists = (first..(greatest + 1).saturating_pow(names as u32))
            .map(move |k| crate::array::position(k, &vec![greatest + 1; names]));
        lists.filter(move |list| list.contains(&greatest))
    })
}
