//! The value of an entry.

use super::{Entry, Form, Formula, Gaussian, Names};
use crate::budget::Budget;
use crate::decide::{self, Demand, Failure, Number, Precision, Shown};
use crate::number::{Ball, RealBall};
use crate::syntax::Errors;
use num_complex::Complex64;

/// The bits beyond those asked for at which a formula is enclosed, in turn.
const GUARD_BITS: [u32; 3] = [64, 512, 4096];

impl Entry {
    /// An enclosure by arithmetic at `prec` bits. Cancellation or a branch cut can make it wide.
    pub fn ball(&self, prec: u32, budget: &Budget) -> Result<Ball, String> {
        match self {
            Entry::Fraction(z) => Ok(enclose_fraction(z, prec)),
            Entry::Expression(formula) => formula.ball(prec, budget),
        }
    }

    /// An enclosure with about `prec` correct bits, or else one that holds 0 and nothing above `2^-2000`.
    pub fn enclose(&self, prec: u32, budget: &Budget) -> Result<Ball, String> {
        let Entry::Expression(formula) = self else { return self.ball(prec, budget) };
        let mut ball = Ball::unknown();
        for guard in GUARD_BITS {
            ball = formula.ball(prec + guard, budget)?;
            if ball.accuracy_bits() >= i64::from(prec) {
                return Ok(ball);
            }
        }
        if ball.is_finite() && ball.log2_upper() < -2000 {
            return Ok(ball);
        }
        Ok(self.evaluate(false, prec / 3 + 1, budget)?.ball)
    }

    /// The nearest doubles to a fraction; for an expression, doubles within a rounding of its modulus.
    pub fn to_float(&self, budget: &Budget) -> Result<Complex64, String> {
        if let Some(value) = self.fraction() {
            return Ok(Complex64::new(value.re.to_f64(), value.im.to_f64()));
        }
        let ball = self.enclose(100, budget)?;
        Ok(Complex64::new(ball.re().mid_f64(), ball.im().mid_f64()))
    }

    /// What the engine makes of it: an enclosure to so many digits and, if `exact` is set, perhaps an exact form.
    pub fn evaluate(&self, exact: bool, digits: u32, budget: &Budget) -> Result<Number, String> {
        let names = Names::new([self]);
        evaluate(&names.to_claims(), &names.text(self), exact, digits, budget)
    }
}

impl Formula {
    fn ball(&self, prec: u32, budget: &Budget) -> Result<Ball, String> {
        let kept = || self.enclosures().lock().expect("nothing panics while it is held");
        // Only an equal precision is reused, so that a result does not depend on what was asked before.
        if let Some((_, ball)) = kept().iter().find(|(known, _)| *known == prec) {
            return Ok(ball.clone());
        }
        budget.poll().map_err(|stop| stop.to_string())?;
        let of = |entry: &Entry| entry.ball(prec, budget);
        let ball = match self.form() {
            Form::Pi => Ball::pi(prec),
            Form::Text(text) => evaluate("", text, false, prec / 3 + 1, budget)?.ball,
            Form::Sum(terms) => terms.iter().try_fold(Ball::zero(), |sum, term| of(term).map(|z| sum.add(&z, prec)))?,
            Form::Product(factors) => product(&factors.iter().map(of).collect::<Result<Vec<_>, _>>()?, prec),
            Form::Multiple(z, inner) => enclose_fraction(z, prec).mul(&of(inner)?, prec),
            Form::Inverse(divisor) => of(divisor)?.inv(prec),
            Form::Power(base, exponent) => match exponent.fraction().filter(|z| z.im.is_zero() && z.re.is_integer()) {
                Some(whole) => of(base)?.pow_integer(&whole.re.numer(), prec),
                None => of(base)?.pow(&of(exponent)?, prec),
            },
            Form::Apply(function, argument) => of(argument)?.apply(*function, prec),
        };
        kept().push((prec, ball.clone()));
        Ok(ball)
    }
}

/// In a balanced tree, since each product of complex enclosures in a row can cost half a bit.
fn product(factors: &[Ball], prec: u32) -> Ball {
    match factors.split_at(factors.len() / 2) {
        ([], last) => last[0].clone(),
        (left, right) => product(left, prec).mul(&product(right, prec), prec),
    }
}

fn enclose_fraction(z: &Gaussian, prec: u32) -> Ball {
    Ball::new(RealBall::from_rational(&z.re, prec), RealBall::from_rational(&z.im, prec))
}

/// The engine's value of `text`, which may use the `let`s of `definitions`.
pub(super) fn evaluate(
    definitions: &str,
    text: &str,
    exact: bool,
    digits: u32,
    budget: &Budget,
) -> Result<Number, String> {
    let refuse = |reason: &str| format!("{text:?} is not a number: {reason}");
    let unreadable = |errors: Errors| refuse(errors.message());
    let mut program = crate::model::program(definitions, budget).map_err(|reason| refuse(&reason))?;
    let expr = program.parse_expression(text).map_err(unreadable)?;
    match decide::value(&program, &expr, Demand { exact, precision: Precision::Enclosed(digits) }, budget) {
        Ok(Shown::Numbers(mut tensor)) if tensor.shape.is_empty() => Ok(tensor.entries.swap_remove(0)),
        Ok(_) => Err(refuse("it is an array or a truth")),
        Err(Failure::Error(diagnostic)) => Err(refuse(diagnostic.message())),
        Err(Failure::Undecided(reason)) => Err(format!("{text:?} could not be evaluated: {reason}")),
    }
}

/// The doubles of some entries, which must be in their range.
pub fn floats<'a>(entries: impl IntoIterator<Item = &'a Entry>, budget: &Budget) -> Result<Vec<Complex64>, String> {
    let float = |entry: &Entry| {
        budget.poll().map_err(|stop| stop.to_string())?;
        Some(entry.to_float(budget)?)
            .filter(|value| value.is_finite())
            .ok_or("a weight is too large for a double".into())
    };
    entries.into_iter().map(float).collect()
}
