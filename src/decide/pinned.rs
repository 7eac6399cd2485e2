//! Statements that are made from a claim: the claim at one case, and the search for a case.

use super::{Outcome, Verdict, search};
use crate::budget::Budget;
use crate::syntax::{Clause, Expr, ExprKind, Program, Statement};

/// Some names, each with its value as source text.
pub(super) type Case = Vec<(String, String)>;

pub(super) fn falsity() -> Expr {
    Expr::from(0).equals(1.into())
}

/// The clauses, in which each of the first names runs over its value alone.
pub(super) fn clauses(clauses: &[Clause], case: &[(String, String)]) -> Option<Vec<Clause>> {
    let (mut pinned, mut values) = (Vec::new(), case.iter());
    for clause in clauses {
        match clause {
            Clause::For(names, domain) if values.len() >= names.len() => {
                for (name, text) in values.by_ref().take(names.len()) {
                    let mut only = Expr { kind: ExprKind::Set(vec![parsed(text)?]), span: domain.span };
                    only.place_at(domain.span);
                    pinned.push(Clause::For(vec![name.clone()], only));
                }
            }
            _ => pinned.push(clause.clone()),
        }
    }
    Some(pinned)
}

fn parsed(text: &str) -> Option<Expr> {
    Program::default().parse_expression(text).ok()
}

/// A case that meets the clauses of a statement, or the outcome of seeking one.
pub(super) fn some_case(program: &Program, statement: &Statement, budget: &Budget) -> Result<Case, Box<Outcome>> {
    let body = Expr { span: statement.body.span, ..falsity() };
    match search(program, &Statement { body, ..statement.clone() }, budget) {
        Outcome { verdict: Verdict::Refuted, witness, .. } => Ok(witness),
        other => Err(other.into()),
    }
}
