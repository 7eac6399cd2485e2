//! What a claim means: an interpreter of the syntax tree that enumerates everything, in doubles.
//!
//! It shares only the parser with the engine. An infinite domain stands for a few of its elements, so there it can
//! find a claim false but not true.

mod builtin;
mod number;
mod value;

use certensor::syntax::{
    Clause, Comparison, Comprehension, Continuum, Expr, ExprKind, Operator, Program, Statement, Subscript,
};
use number::{I, natural, tidy};
use std::f64::consts::PI;
pub use value::Value;
use value::Value::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Failure {
    /// The expression has no meaning.
    Undefined,
    /// Doubles cannot tell, or the manual leaves it open.
    Unsure,
}
use Failure::*;

pub type Answer<T> = Result<T, Failure>;

pub struct Oracle<'a>(pub &'a Program);

impl Oracle<'_> {
    /// The truth of a statement in each of its cases.
    pub fn cases(&self, statement: &Statement) -> Answer<Vec<Answer<bool>>> {
        let scopes = self.scopes(&statement.clauses, &[])?;
        Ok(scopes.iter().map(|scope| self.value(&statement.body, scope)?.truth()).collect())
    }

    /// The truth of a statement where its `for` clauses bind `witness`. `None` if a guard excludes that case.
    pub fn at(&self, statement: &Statement, witness: &[Value]) -> Answer<Option<bool>> {
        let (mut scope, mut witness) = (Vec::new(), witness.iter().cloned());
        for clause in &statement.clauses {
            match clause {
                Clause::For(names, _) => scope.extend(witness.by_ref().take(names.len())),
                _ => match self.scopes(std::slice::from_ref(clause), &scope)?.pop() {
                    Some(next) => scope = next,
                    None => return Ok(None),
                },
            }
        }
        self.value(&statement.body, &scope)?.truth().map(Some)
    }

    /// The local values in each case of the clauses.
    fn scopes(&self, clauses: &[Clause], scope: &[Value]) -> Answer<Vec<Vec<Value>>> {
        let Some((clause, later)) = clauses.split_first() else { return Ok(vec![scope.to_vec()]) };
        let bound = |values: &[Value]| self.scopes(later, &[scope, values].concat());
        match clause {
            Clause::If(truth) if self.value(truth, scope)?.truth()? => bound(&[]),
            Clause::If(_) => Ok(Vec::new()),
            Clause::Where(_, value) => bound(&[self.named(value, scope)?]),
            Clause::For(names, domain) => {
                let case = |item: &Value| {
                    if names.len() == 1 { bound(std::slice::from_ref(item)) } else { bound(item.items()?) }
                };
                Ok(self.value(domain, scope)?.items()?.iter().map(case).collect::<Answer<Vec<_>>>()?.concat())
            }
        }
    }

    /// An argument or a `where`. Whether it must be defined even if it is never used is open.
    fn named(&self, expr: &Expr, scope: &[Value]) -> Answer<Value> {
        self.value(expr, scope).or(Err(Unsure))
    }

    fn each(&self, of: &Comprehension, scope: &[Value]) -> Answer<Vec<Value>> {
        self.scopes(&of.clauses, scope)?.iter().map(|scope| self.value(&of.body, scope)).collect()
    }

    pub fn value(&self, expr: &Expr, scope: &[Value]) -> Answer<Value> {
        let value = |expr: &Expr| self.value(expr, scope);
        let values = |exprs: &[Expr]| exprs.iter().map(value).collect::<Answer<Vec<_>>>();
        let truth = |expr: &Expr| value(expr)?.truth();
        Ok(match &expr.kind {
            ExprKind::Number(x) if (x.numer().clone() | x.denom()).significant_bits() > 32 => return Err(Unsure),
            ExprKind::Number(x) => Number(tidy(x.to_f64().into())?),
            ExprKind::Imaginary(x) => Number(tidy(I * x.to_f64())?),
            ExprKind::Pi => Number(PI.into()),
            ExprKind::Continuum(continuum) => samples(*continuum),
            ExprKind::Integers => Domain((-3..=3).map(|k| Number(f64::from(k).into())).collect()),
            ExprKind::Undefined(_) => return Err(Undefined),
            ExprKind::Order(_) | ExprKind::Exists(..) => return Err(Unsure),
            ExprKind::Derived(formula, arguments) => {
                self.value(&formula.body, &self.scopes(&formula.clauses, &values(arguments)?)?[0])?
            }
            ExprKind::Local(slot) => scope[*slot].clone(),
            ExprKind::Defined(index, arguments) => {
                let definition = &self.0.definitions()[*index];
                let arguments = arguments.iter().map(|each| self.named(each, scope)).collect::<Answer<Vec<_>>>()?;
                self.value(&definition.body, &self.scopes(&definition.clauses, &arguments)?[0])?
            }
            ExprKind::Call(function, arguments) => builtin::call(*function, &values(arguments)?)?,
            ExprKind::Reduce(reduction, of) => builtin::reduce(*reduction, &self.each(of, scope)?)?,
            ExprKind::Diff(..) | ExprKind::Einsum(..) | ExprKind::Load(..) | ExprKind::Operator(_) => {
                return Err(Unsure);
            }
            ExprKind::Negate(x) => value(x)?.map(&|z| Ok(-z))?,
            ExprKind::Arithmetic(first, rest) => rest
                .iter()
                .try_fold(value(first)?, |left, (operator, right)| left.operate(*operator, &value(right)?))?,
            ExprKind::Compare(first, rest) => {
                let (mut left, mut holds) = (first.as_ref(), true);
                for (comparison, right) in rest {
                    let link = || value(left)?.compare(*comparison, &value(right)?);
                    // Whether a chain goes on after a false link is open.
                    holds &= link().map_err(|failure| if holds { failure } else { Unsure })?;
                    left = right;
                }
                Truth(holds)
            }
            ExprKind::Within(parts) => {
                let (gaps, bound) =
                    (value(&parts[0])?.operate(Operator::Subtract, &value(&parts[1])?)?, value(&parts[2])?);
                let close =
                    |gap: &num_complex::Complex64| Number(gap.norm().into()).compare(Comparison::LessOrEqual, &bound);
                Truth(!gaps.flat().iter().map(close).collect::<Answer<Vec<_>>>()?.contains(&false))
            }
            ExprKind::Not(x) => Truth(!truth(x)?),
            ExprKind::And(parts) => Truth(parts.iter().try_fold(true, |all, part| Ok(all && truth(part)?))?),
            ExprKind::Or(parts) => Truth(parts.iter().try_fold(false, |any, part| Ok(any || truth(part)?))?),
            ExprKind::Conditional(branches, last) => {
                for (condition, branch) in branches {
                    if truth(condition)? {
                        return value(branch);
                    }
                }
                value(last)?
            }
            ExprKind::Array(items) => Array(values(items)?),
            ExprKind::ArrayOf(of) => Array(self.each(of, scope)?),
            ExprKind::Set(items) => set(values(items)?)?,
            ExprKind::SetOf(of) => set(self.each(of, scope)?)?,
            ExprKind::Index(array, subscripts) => self.index(&value(array)?, subscripts, scope)?,
        })
    }

    fn index(&self, array: &Value, subscripts: &[Subscript], scope: &[Value]) -> Answer<Value> {
        let Some((subscript, later)) = subscripts.split_first() else { return Ok(array.clone()) };
        let (items, place) = (array.items()?, |expr: &Expr| natural(self.value(expr, scope)?.number()?));
        match subscript {
            Subscript::At(at) => self.index(items.get(place(at)?).ok_or(Undefined)?, later, scope),
            Subscript::Slice(start, end) => {
                let range = start.as_ref().map_or(Ok(0), place)?..end.as_ref().map_or(Ok(items.len()), place)?;
                let items = items.get(range).ok_or(Undefined)?;
                Value::array(items.len(), |k| self.index(&items[k], later, scope))
            }
        }
    }
}

fn set(items: Vec<Value>) -> Answer<Value> {
    for (at, item) in items.iter().enumerate() {
        for earlier in &items[..at] {
            if item.equals(earlier)? {
                return Err(Undefined);
            }
        }
    }
    Ok(Domain(items))
}

/// Points on and between the usual poles, cuts and sheets.
fn samples(continuum: Continuum) -> Value {
    let positive = [1.0, 0.5, 2.0, 0.3, 3.7].map(Into::into);
    let real = [0.0, -1.0, -0.6, -2.0, -4.1].map(Into::into);
    let complex = [I, -I, 0.4 + 0.7 * I, -1.3 - 0.2 * I, PI * I, 0.2 - 4.0 * I, -0.5 + 7.0 * I];
    let points = match continuum {
        Continuum::Positive => positive.to_vec(),
        Continuum::Real => [positive, real].concat(),
        Continuum::Complex => [&positive[..], &real, &complex].concat(),
    };
    Domain(points.into_iter().map(Number).collect())
}
