//! One number, held in the cheapest form that is exact, or else enclosed.

use crate::algebra::Exact;
use crate::number::{Ball, Cyclotomic, Rational, RealBall};
use std::borrow::Cow;
use std::sync::Arc;

/// A number. If parameters are free it stands for the value at each of their points.
#[derive(Clone, Debug)]
pub enum Scalar {
    /// A fraction; 0 and 1 are the truths too.
    Rational(Rational),
    /// A cyclotomic number that is not a fraction.
    Cyclotomic(Cyclotomic),
    /// Pi times a cyclotomic number that is not 0.
    PiTimes(Cyclotomic),
    /// Any other exact number.
    Exact(Exact),
    /// An enclosure. A truth that is not known is the interval from 0 to 1.
    Ball(Arc<Ball>),
}

impl Scalar {
    /// 0, and falsity.
    pub const ZERO: Scalar = Scalar::Rational(Rational::ZERO);
    /// 1, and truth.
    pub const ONE: Scalar = Scalar::Rational(Rational::ONE);

    /// A number of which nothing is known.
    pub fn unknown() -> Scalar {
        Ball::unknown().into()
    }

    /// Some integer from `lower` to `upper`.
    pub fn between(lower: usize, upper: usize) -> Scalar {
        let [lower, upper] = [lower, upper].map(|end| Rational::from(end as i64));
        if lower == upper { lower.into() } else { Ball::real(RealBall::from_bounds(&lower, &upper, 64)).into() }
    }

    /// A truth, which may not be known.
    pub fn from_truth(truth: Option<bool>) -> Scalar {
        match truth {
            Some(true) => Scalar::ONE,
            Some(false) => Scalar::ZERO,
            None => Scalar::between(0, 1),
        }
    }

    /// The truth that it stands for.
    pub fn truth(&self) -> Option<bool> {
        self.as_rational().map(|value| !value.is_zero())
    }

    /// The fraction that it is held as.
    pub fn as_rational(&self) -> Option<&Rational> {
        if let Scalar::Rational(value) = self { Some(value) } else { None }
    }

    /// The cyclotomic number that it is held as.
    pub fn as_cyclotomic(&self) -> Option<Cow<'_, Cyclotomic>> {
        match self {
            Scalar::Rational(value) => Some(Cow::Owned(value.clone().into())),
            Scalar::Cyclotomic(value) => Some(Cow::Borrowed(value)),
            _ => None,
        }
    }

    /// About the bits of all the coefficients of a cyclotomic number, and 0 for any other.
    pub(in crate::evaluate) fn exact_bits(&self) -> u64 {
        match self {
            Scalar::Rational(value) => value.bits(),
            Scalar::Cyclotomic(value) => value.bits() * value.term_count() as u64,
            _ => 0,
        }
    }

    pub(in crate::evaluate) fn pi_times(factor: Cyclotomic) -> Scalar {
        if factor.is_zero() { Scalar::ZERO } else { Scalar::PiTimes(factor) }
    }
}

impl From<Rational> for Scalar {
    fn from(value: Rational) -> Self {
        Scalar::Rational(value)
    }
}

impl From<Cyclotomic> for Scalar {
    fn from(value: Cyclotomic) -> Self {
        value.as_rational().map_or(Scalar::Cyclotomic(value), Scalar::Rational)
    }
}

impl From<Exact> for Scalar {
    fn from(value: Exact) -> Self {
        value.as_cyclotomic().map_or(Scalar::Exact(value), Scalar::from)
    }
}

impl From<Ball> for Scalar {
    fn from(value: Ball) -> Self {
        if value.is_exact_zero() { Scalar::ZERO } else { Scalar::Ball(Arc::new(value)) }
    }
}
