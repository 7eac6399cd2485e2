//! Claims over `at_least` that have no chain, such as `N^2 >= N`: what holds for every real N holds for the integers.

use super::Outcome;
use super::claim::{Extent, check_at};
use crate::budget::Budget;
use crate::syntax::{Builtin, Clause, Comparison, Continuum, Expr, ExprKind, Program, Statement};

/// The statement with `for N in Real if N >= a` in place of each `for N in at_least(a)` whose start is written as a number.
fn relaxed(statement: &Statement) -> Statement {
    let is_integer = |expr: &Expr| {
        let unsigned = if let ExprKind::Negate(inner) = &expr.kind { inner } else { expr };
        matches!(&unsigned.kind, ExprKind::Number(number) if number.is_integer())
    };
    let (mut clauses, mut slot) = (Vec::new(), 0);
    for clause in &statement.clauses {
        match clause {
            Clause::For(names, Expr { kind: ExprKind::Call(Builtin::AtLeast, start), span })
                if names.len() == 1 && is_integer(&start[0]) =>
            {
                let expr = |kind| Expr { kind, span: *span };
                let bound = vec![(Comparison::GreaterOrEqual, start[0].clone())];
                clauses.push(Clause::For(names.clone(), expr(ExprKind::Continuum(Continuum::Real))));
                clauses.push(Clause::If(expr(ExprKind::Compare(expr(ExprKind::Local(slot)).into(), bound))));
            }
            _ => clauses.push(clause.clone()),
        }
        slot += match clause {
            Clause::For(names, _) => names.len(),
            Clause::Where(..) => 1,
            Clause::If(_) => 0,
        };
    }
    Statement { clauses, ..statement.clone() }
}

/// A proof that the claim is defined and holds wherever its clauses do. Whether it has a case is not looked at. No pole is
/// excused, since it might lie on an integer.
pub(super) fn prove(program: &Program, statement: &Statement, budget: &Budget) -> Option<Outcome> {
    let checked = check_at(program, &relaxed(statement), &[], Extent::UnlessUnbounded, budget);
    let is_proved = matches!(checked.outcome.verdict, super::Verdict::Proved) && checked.exceptions.is_empty();
    let explanation = vec!["it holds for every real number from the least size on".to_owned()];
    (is_proved && checked.unbounded.is_empty()).then(|| Outcome {
        method: checked.outcome.method,
        explanation,
        ..super::Verdict::Proved.into()
    })
}
