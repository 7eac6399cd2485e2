//! A statement as a list of cases.

use super::comprehension::{Piece, Purpose};
use super::{Expanded, Expander, Halt, Origin, Slot, Value};
use crate::algebra::Region;
use crate::number::Rational;
use crate::syntax::{Comparison, Expr, ExprKind, Role, Span, Statement};
use crate::term::{Term, Var};

/// The most parts of a conjunction whose sides are kept for a report.
const MAX_WATCHED: usize = 64;

/// A family of cases of a statement: one for each value of some variables, and of the parameters, that a guard allows.
#[derive(Clone, Debug)]
pub struct Case {
    /// The names that its `for` clauses bind.
    pub bindings: Vec<(String, Value)>,
    /// The variables, slowest first.
    pub variables: Vec<Var>,
    /// Where the clauses hold.
    pub guard: Term,
    /// The requirements of the body.
    pub defined: Term,
    /// The body: a truth, in a claim.
    pub body: Value,
    /// For each part of a claim that is a conjunction, its sides if it is a comparison.
    pub sides: Vec<Option<Sides>>,
}

impl Case {
    /// The case with no clauses.
    pub fn plain(body: Value, defined: Term) -> Case {
        Case { bindings: Vec::new(), variables: Vec::new(), guard: Term::ONE, defined, body, sides: Vec::new() }
    }
}

/// A comparison in a claim.
#[derive(Clone, Debug)]
pub struct Sides {
    /// Whether it holds.
    pub truth: Term,
    /// What is compared.
    pub values: [Value; 2],
    /// Whether it is an exact `==`.
    pub is_equation: bool,
    /// How far apart its entries may be, if it asks them to agree.
    pub tolerance: Option<Term>,
    /// Where it is written.
    pub span: Span,
}

/// All that a statement says.
#[derive(Clone, Debug)]
pub struct Cases {
    /// In order.
    pub cases: Vec<Case>,
    /// The requirements of the clauses.
    pub defined: Term,
}

/// The `at_least` clauses met so far, and how far from its start each is taken.
#[derive(Default)]
pub(super) struct Unbounded {
    clauses: Vec<(Span, String)>,
    offsets: Vec<usize>,
}

impl Unbounded {
    pub(super) fn offset(&mut self, span: Span, name: &str) -> Rational {
        let key = (span, name.to_owned());
        let place = self.clauses.iter().position(|clause| *clause == key).unwrap_or_else(|| {
            self.clauses.push(key);
            self.clauses.len() - 1
        });
        Rational::from(self.offsets.get(place).map_or(0, |&offset| offset as i64))
    }
}

impl<'p> Expander<'p> {
    /// The cases of a statement. The k-th number that it draws from an `at_least` is `offsets[k]` above the least.
    pub fn cases(&mut self, statement: &'p Statement, offsets: &[usize]) -> Expanded<Cases> {
        self.unbounded.offsets = offsets.to_vec();
        self.cases_for(statement, if statement.role == Role::Show { Purpose::Table } else { Purpose::Claim })
    }

    /// Those of a `show` whose names may stay free, as a claim's do.
    pub fn free_cases(&mut self, statement: &'p Statement) -> Expanded<Cases> {
        self.cases_for(statement, Purpose::Claim)
    }

    fn cases_for(&mut self, statement: &'p Statement, purpose: Purpose) -> Expanded<Cases> {
        self.statement = statement.span;
        let (pieces, defined) =
            self.apart(|this| this.pieces(&statement.clauses, purpose, &mut |this| this.case(statement)))?;
        let mut cases = Vec::new();
        self.flatten(pieces, &[], Term::ONE, &mut cases);
        Ok(Cases { cases, defined })
    }

    /// The name of each number that the statement has drawn from an `at_least` domain.
    pub fn unbounded_names(&self) -> Vec<String> {
        self.unbounded.clauses.iter().map(|clause| clause.1.clone()).collect()
    }

    /// An expression that stands alone, as one case.
    pub fn expression(&mut self, expr: &'p Expr) -> Expanded<Case> {
        let (body, defined) = self.apart(|this| this.expand(expr))?;
        Ok(Case::plain(body, defined))
    }

    /// An expression whose local names are `count` complex parameters, and those.
    pub fn function_of_parameters(&mut self, expr: &'p Expr, count: usize) -> Expanded<(Vec<Term>, Case)> {
        let parameters: Vec<Term> =
            (0..count).map(|_| self.terms.fresh_parameter(String::new(), Region::Complex)).collect();
        let slot = |&term: &Term| Slot { name: "", value: Value::Number(term), origin: Origin::Argument };
        self.slots = parameters.iter().map(slot).collect();
        Ok((parameters, self.expression(expr)?))
    }

    /// The value of a comparison, which is remembered if it is a part of the claim.
    pub(super) fn watch(&mut self, expr: &Expr, truth: Term) -> Value {
        if let Some((_, sides)) =
            self.watched.iter_mut().find(|(part, sides)| std::ptr::eq(*part, expr) && sides.is_none())
        {
            let is_equation =
                matches!(&expr.kind, ExprKind::Compare(_, rest) if matches!(rest[..], [(Comparison::Equal, _)]));
            let is_chain = matches!(&expr.kind, ExprKind::Compare(_, rest) if rest.len() > 1);
            *sides = self.last_sides.take().filter(|_| !is_chain).map(|(values, tolerance)| Sides {
                truth,
                values,
                is_equation,
                tolerance: (is_equation || matches!(expr.kind, ExprKind::Within(_))).then_some(tolerance),
                span: expr.span,
            });
        }
        Value::Truth(truth)
    }

    fn case(&mut self, statement: &'p Statement) -> Expanded<Case> {
        let bound = self.slots.iter().filter(|slot| matches!(slot.origin, Origin::For));
        let bindings = bound.map(|slot| (slot.name.to_owned(), slot.value.clone())).collect();
        let mut pending = vec![&statement.body];
        self.watched.clear();
        while let Some(part) = pending.pop().filter(|_| self.watched.len() < MAX_WATCHED) {
            match &part.kind {
                ExprKind::And(parts) => pending.extend(parts.iter().rev()),
                ExprKind::Defined(index, _) => pending.push(&self.program.definitions()[*index].body),
                _ => self.watched.push((part, None)),
            }
        }
        let expanded = self.apart(|this| {
            let body = this.expand(&statement.body)?;
            if statement.role == Role::Show { Ok(body) } else { body.truth(statement.body.span).map(Value::Truth) }
        });
        let (body, defined) = match expanded {
            // As a requirement, the error gets a witness.
            Err(Halt::Error(diagnostic)) => (Value::Truth(Term::ONE), self.impossible(diagnostic)),
            other => other?,
        };
        let sides = self.watched.drain(..).map(|(_, sides)| sides).collect();
        Ok(Case { bindings, sides, ..Case::plain(body, defined) })
    }

    fn flatten(&mut self, pieces: Vec<Piece<Case>>, variables: &[Var], guard: Term, cases: &mut Vec<Case>) {
        for piece in pieces {
            match piece {
                Piece::One(case) => cases.push(Case { variables: variables.to_vec(), guard, ..case }),
                Piece::Guarded(more, inside) => {
                    let guard = self.terms.and(&[guard, more]);
                    self.flatten(inside, variables, guard, cases);
                }
                Piece::Over(more, inside) => self.flatten(inside, &[variables, &more].concat(), guard, cases),
            }
        }
    }
}
