//! Checks the lengths one by one, up to a bound beyond which nothing new can happen.

use super::{Horizon, horizon};
use crate::budget::Budget;
use crate::decide::claim::{Extent, check_at};
use crate::decide::trials::Trials;
use crate::decide::{Outcome, Verdict};
use crate::syntax::{Clause, Comparison, Comprehension, Expr, ExprKind, Program, Reduction, Statement};

/// How many lengths are searched for a case of a claim that follows from a stronger one.
const CASE_TRIALS: usize = 40;

/// The outcome of going on with the trials, if some number of lengths settles the claim or one that implies it.
pub(in crate::decide) fn settle(
    program: &Program,
    statement: &Statement,
    trials: &mut Trials,
    budget: &Budget,
) -> Option<Outcome> {
    match horizon(program, statement, budget) {
        Ok(horizon) => Some(up_to(horizon, statement, trials, budget)),
        Err(_) => {
            [prove_gathered, prove_unguarded, prove_parts].iter().find_map(|prove| prove(program, statement, budget))
        }
    }
}

fn up_to(Horizon { order, lengths }: Horizon, statement: &Statement, trials: &mut Trials, budget: &Budget) -> Outcome {
    trials.run(budget.remaining(), budget, |trials| {
        budget.report_progress(trials.count as f32 / lengths as f32);
        trials.count < lengths && trials.all_hold()
    });
    match trials.total.take_if(|_| trials.count >= lengths) {
        Some(mut total) if trials.all_hold() => {
            total.outcome.method = Some("recurrence");
            total.outcome.notes.clear();
            let step =
                format!("its failures obey a linear recurrence of order {order}, so {lengths} lengths settle all");
            total.outcome.explanation = vec![step];
            total.finish(statement)
        }
        _ => Verdict::Undecided(format!(
            "time ran out after {} of the {lengths} lengths that would settle it (see --timeout)",
            trials.count
        ))
        .into(),
    }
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
    let proof = stronger.find_map(|stronger| prove_within_horizon(program, &stronger, budget))?;
    let mut lengths = (0..CASE_TRIALS).map(|offset| check_at(program, statement, &[offset], Extent::Whole, budget));
    Some(Outcome { example: lengths.find(|checked| checked.has_case)?.outcome.example, ..proof })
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
    let horizon = horizon(program, statement, budget).ok()?;
    Some(up_to(horizon, statement, &mut Trials::new(program, statement, 1), budget))
        .filter(|outcome| matches!(outcome.verdict, Verdict::Proved))
}
