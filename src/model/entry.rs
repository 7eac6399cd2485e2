//! One exact number of a model.

use crate::budget::Budget;
use crate::decide::{self, Demand, Failure, Number, Precision, Shown};
use crate::number::{Ball, Rational, RealBall};
use crate::syntax::Program;
use num_complex::{Complex, Complex64};
use std::fmt;
use std::sync::Arc;

/// An exact complex number. It prints as an expression of the claim language.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    /// Real and imaginary parts. A float is the fraction that it stores.
    Fraction(Complex<Rational>),
    /// Any other number, such as `i*pi/4`, as source text.
    Expression(Arc<str>),
}

impl Entry {
    /// 0.
    pub const ZERO: Entry = Entry::Fraction(Complex { re: Rational::ZERO, im: Rational::ZERO });
    /// 1.
    pub const ONE: Entry = Entry::Fraction(Complex { re: Rational::ONE, im: Rational::ZERO });

    /// The number that a float stores, if it is finite.
    pub fn from_float(value: Complex64) -> Option<Self> {
        Some(Entry::Fraction(Complex { re: Rational::from_f64(value.re)?, im: Rational::from_f64(value.im)? }))
    }

    /// The number that an expression stands for. It must be defined. It recurses, so call it on a large stack.
    pub fn parse(text: &str, budget: &Budget) -> Result<Self, String> {
        // The text is pasted into claims, where these would mean something else.
        if text.contains(['#', '"']) || text.contains("where") {
            return Err(format!("{text:?} has a comment, a string or a `where`, which a model's number cannot have"));
        }
        let part = |name| {
            let number = evaluate(&format!("{name}({text})"), true, Precision::Enclosed(1), budget).ok()?;
            number.exact?.as_rational()
        };
        evaluate(text, false, Precision::Enclosed(1), budget)?;
        Ok(match part("im").and_then(|im| Some(Complex { re: part("re")?, im })) {
            Some(fraction) => Entry::Fraction(fraction),
            None => Entry::Expression(text.trim().into()),
        })
    }

    /// Its parts, if it is held as fractions.
    pub fn fraction(&self) -> Option<&Complex<Rational>> {
        match self {
            Entry::Fraction(value) => Some(value),
            Entry::Expression(_) => None,
        }
    }

    /// An enclosure with about `prec` correct bits.
    pub fn enclose(&self, prec: u32, budget: &Budget) -> Result<Ball, String> {
        match self {
            Entry::Fraction(Complex { re, im }) => {
                Ok(Ball::new(RealBall::from_rational(re, prec), RealBall::from_rational(im, prec)))
            }
            Entry::Expression(text) => Ok(evaluate(text, false, Precision::Enclosed(prec / 3 + 1), budget)?.ball),
        }
    }

    /// The nearest doubles to a fraction; for an expression, doubles within a rounding of its modulus.
    pub fn to_float(&self, budget: &Budget) -> Result<Complex64, String> {
        if let Some(value) = self.fraction() {
            return Ok(Complex64::new(value.re.to_f64(), value.im.to_f64()));
        }
        let ball = self.enclose(100, budget)?;
        Ok(Complex64::new(ball.re().mid_f64(), ball.im().mid_f64()))
    }

    /// The complex conjugate.
    pub fn conj(&self) -> Self {
        match self {
            Entry::Fraction(Complex { re, im }) => Entry::Fraction(Complex { re: re.clone(), im: -im }),
            Entry::Expression(text) => Entry::Expression(format!("conj({text})").into()),
        }
    }

    /// The product.
    pub fn times(&self, factor: &Rational) -> Self {
        match self {
            Entry::Fraction(Complex { re, im }) => Entry::Fraction(Complex { re: re * factor, im: im * factor }),
            Entry::Expression(text) => Entry::Expression(format!("{factor}*({text})").into()),
        }
    }
}

fn evaluate(text: &str, exact: bool, precision: Precision, budget: &Budget) -> Result<Number, String> {
    let mut program = Program::default();
    let refuse = |reason: &str| format!("{text:?} is not a number: {reason}");
    let expr = program.parse_expression(text).map_err(|errors| refuse(errors.message()))?;
    match decide::value(&program, &expr, Demand { exact, precision }, budget) {
        Ok(Shown::Numbers(mut tensor)) if tensor.shape.is_empty() => Ok(tensor.entries.swap_remove(0)),
        Ok(_) => Err(refuse("it is an array or a truth")),
        Err(Failure::Error(diagnostic)) => Err(refuse(diagnostic.message())),
        Err(Failure::Undecided(reason)) => Err(format!("{text:?} could not be evaluated: {reason}")),
    }
}

impl From<Rational> for Entry {
    fn from(re: Rational) -> Self {
        Entry::Fraction(Complex { re, im: Rational::ZERO })
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Entry::Fraction(Complex { re, im }) if im.is_zero() => write!(f, "{re}"),
            Entry::Fraction(Complex { re, im }) if re.is_zero() => write!(f, "{im}*i"),
            Entry::Fraction(Complex { re, im }) => {
                write!(f, "{re} {} {}*i", if im.sign().is_lt() { '-' } else { '+' }, im.abs())
            }
            Entry::Expression(text) => f.write_str(text),
        }
    }
}
