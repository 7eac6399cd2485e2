//! Logarithms of positive numbers that are too large or too small to enclose, such as `cosh(1e9)`.
//!
//! The logarithm is moved inwards, by identities that hold wherever the facts of the terms do.

use super::table::Table;
use crate::budget::Stop;
use crate::evaluate::{Evaluator, Scalar};
use crate::number::{Ball, Function, RealBall};
use crate::term::{Node, Term};
use rustc_hash::FxHashMap;

impl Evaluator<'_> {
    pub(in crate::evaluate) fn logarithm(&mut self, argument: Term) -> Result<Table, Stop> {
        let is_lost = |value: &Scalar| matches!(value, Scalar::Ball(ball) if !ball.is_finite());
        let direct = self.zip([argument], |numbers, [x]| numbers.apply(Function::Log, x))?;
        if !self.terms.facts(argument).positive() || self.is_unknowable(argument) || !direct.values.iter().any(is_lost)
        {
            return Ok(direct);
        }
        let by_parts = self.logarithm_by_parts(argument, &mut FxHashMap::default())?;
        Table::zip([&direct, &by_parts], self.terms, self.numbers.budget, |[direct, by_parts]| {
            Ok(if is_lost(direct) { by_parts } else { direct }.clone())
        })
    }

    /// The logarithm of a positive term. `known` keeps those of the parts, which may be shared.
    fn logarithm_by_parts(&mut self, term: Term, known: &mut FxHashMap<Term, Table>) -> Result<Table, Stop> {
        if let Some(table) = known.get(&term) {
            return Ok(table.clone());
        }
        let is_real = |term: Term| self.terms.facts(term).real;
        let are_positive = |terms: &[Term]| terms.iter().all(|&term| self.terms.facts(term).positive());
        let table = match self.terms.node(term).clone() {
            Node::Apply(Function::Exp, x) if is_real(x) => self.real_function(x, |x, _| x.clone())?,
            Node::Apply(Function::Cosh, x) if is_real(x) => self.real_function(x, log_cosh)?,
            Node::Apply(Function::Sinh, x) if are_positive(&[x]) => self.real_function(x, log_sinh)?,
            Node::Apply(Function::Sqrt, x) if are_positive(&[x]) => {
                let logarithm = self.logarithm_by_parts(x, known)?;
                self.in_real_balls([&logarithm], |[x], _| x.times_two_to(-1))?
            }
            Node::Pow(base, exponent) if are_positive(&[base]) && is_real(exponent) => {
                let (logarithm, exponent) = (self.logarithm_by_parts(base, known)?, self.table(exponent)?);
                self.in_real_balls([&logarithm, &exponent], |[a, b], bits| a.mul(b, bits))?
            }
            Node::Mul(items) if are_positive(&items) => self.joined_logarithms(&items, RealBall::add, known)?,
            Node::Add(items) if are_positive(&items) => self.joined_logarithms(&items, log_of_sum, known)?,
            _ => self.real_function(term, RealBall::log)?,
        };
        known.insert(term, table.clone());
        Ok(table)
    }

    fn joined_logarithms(
        &mut self,
        items: &[Term],
        join: fn(&RealBall, &RealBall, u32) -> RealBall,
        known: &mut FxHashMap<Term, Table>,
    ) -> Result<Table, Stop> {
        let mut total = self.logarithm_by_parts(items[0], known)?;
        for &item in &items[1..] {
            let next = self.logarithm_by_parts(item, known)?;
            total = self.in_real_balls([&total, &next], |[a, b], bits| join(a, b, bits))?;
        }
        Ok(total)
    }

    fn real_function(&mut self, argument: Term, function: fn(&RealBall, u32) -> RealBall) -> Result<Table, Stop> {
        let table = self.table(argument)?;
        self.in_real_balls([&table], |[x], bits| function(x, bits))
    }

    fn in_real_balls<const N: usize>(
        &self,
        tables: [&Table; N],
        function: impl Fn([&RealBall; N], u32) -> RealBall,
    ) -> Result<Table, Stop> {
        Table::zip(tables, self.terms, self.numbers.budget, |values| {
            self.numbers.budget.poll()?;
            let balls = values.map(|value| self.numbers.ball(value));
            Ok(Ball::real(function(balls.each_ref().map(|ball| ball.re()), self.numbers.effort.precision)).into())
        })
    }
}

/// `log(exp(a) + exp(b)) = max(a, b) + log(1 + exp(-|a - b|))`.
fn log_of_sum(a: &RealBall, b: &RealBall, bits: u32) -> RealBall {
    a.max(b).add(&a.sub(b, bits).abs().neg().exp(bits).log1p(bits), bits)
}

/// `log(exp(x) + exp(-x)) - log(2)`.
fn log_cosh(x: &RealBall, bits: u32) -> RealBall {
    log_of_sum(x, &x.neg(), bits).sub(&RealBall::from(2).log(bits), bits)
}

/// `log(cosh(x)) + log(tanh(x))`, for positive `x`.
fn log_sinh(x: &RealBall, bits: u32) -> RealBall {
    log_cosh(x, bits).add(&x.tanh(bits).log(bits), bits)
}
