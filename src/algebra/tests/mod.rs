//! Tests of exact numbers. They are written in the claim language, over a fixed set of parameters.

mod branches;
mod cells;
mod identities;
mod knowledge;
mod methods;
mod points;
mod random;
mod separation;

use super::signs::Signs;
use super::*;
use crate::budget::{Budget, Stop};
use crate::number::{Ball, Function, Semiring};
use crate::syntax::{Builtin, Expr, ExprKind, Operator, Program};

/// x, y and v are real, p and q positive, n is at least 0, u and t lie in [-1, 1], and z and w are complex.
const NAMES: [&str; 10] = ["x", "y", "v", "p", "q", "n", "u", "z", "w", "t"];

fn parameter(name: &str) -> Parameter {
    let bound = |value: i64, strict| Some(Bound { value: value.into(), strict });
    let region = match name {
        "p" | "q" => Region::Real { lower: bound(0, true), upper: None },
        "n" => Region::Real { lower: bound(0, false), upper: None },
        "u" | "t" => Region::Real { lower: bound(-1, false), upper: bound(1, false) },
        "z" | "w" => Region::Complex,
        _ => Region::LINE,
    };
    Parameter { id: NAMES.iter().position(|known| *known == name).unwrap() as u32, name: name.into(), region }
}

fn algebra() -> Algebra {
    Algebra::new(&Budget::generous(), 100_000)
}

fn parse(text: &str) -> Expr {
    let source = format!("let f({}) = {text}", NAMES.join(", "));
    Program::from_source("test", &source, &[]).unwrap_or_else(|_| panic!("{text}")).definitions()[0].body.clone()
}

/// A number system in which a test's text is evaluated.
trait System {
    type Value: Clone;
    fn leaf(&self, value: Exact) -> Self::Value;
    fn apply(&self, function: Function, a: &Self::Value) -> Result<Self::Value, Stop>;
    fn operate(&self, operator: Operator, a: &Self::Value, b: &Self::Value) -> Result<Self::Value, Stop>;

    fn evaluate(&self, expr: &Expr) -> Result<Self::Value, Stop> {
        match &expr.kind {
            ExprKind::Number(value) => Ok(self.leaf(Rational::from_rug(value).into())),
            ExprKind::Imaginary(value) => Ok(self.leaf(Cyclotomic::i().scale(&Rational::from_rug(value)).into())),
            ExprKind::Pi => Ok(self.leaf(Exact::pi())),
            ExprKind::Local(slot) => Ok(self.leaf(Exact::parameter(&parameter(NAMES[*slot])))),
            ExprKind::Negate(a) => self.operate(Operator::Subtract, &self.leaf(Exact::zero()), &self.evaluate(a)?),
            ExprKind::Call(Builtin::Scalar(function), a) => self.apply(*function, &self.evaluate(&a[0])?),
            ExprKind::Arithmetic(first, rest) => rest
                .iter()
                .try_fold(self.evaluate(first)?, |a, (operator, b)| self.operate(*operator, &a, &self.evaluate(b)?)),
            other => panic!("{other:?}"),
        }
    }
}

impl System for Algebra {
    type Value = Exact;

    fn leaf(&self, value: Exact) -> Exact {
        value
    }

    fn apply(&self, function: Function, a: &Exact) -> Result<Exact, Stop> {
        Algebra::apply(self, function, a)
    }

    fn operate(&self, operator: Operator, a: &Exact, b: &Exact) -> Result<Exact, Stop> {
        match operator {
            Operator::Add => self.add(a, b),
            Operator::Subtract => self.sub(a, b),
            Operator::Multiply => self.mul(a, b),
            Operator::Divide => self.div(a, b),
            _ => self.pow(a, b),
        }
    }
}

fn exact(text: &str) -> Exact {
    algebra().evaluate(&parse(text)).unwrap_or_else(|stop| panic!("{text}: {stop}"))
}

/// Checks every line of a table, and reports all that fail.
#[track_caller]
fn each_line(table: &str, holds: impl Fn(&str) -> bool) {
    let failures: Vec<_> = table.lines().map(str::trim).filter(|line| !line.is_empty() && !holds(line)).collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
