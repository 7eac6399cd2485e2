//! Closed real intervals. This is the one module that calls MPFR, and each end is rounded outwards.
//!
//! A result holds the value for every choice of points in the operands. An infinite end means that there is no bound.

use super::Signs;
use crate::work;
use certensor_syntax::Function;
use rug::float::{Constant, Round, Special};
use rug::ops::AssignRound;
use rug::{Float, Rational};
use std::cmp::Ordering;

/// The real numbers from `low` to `high`. Both have the precision at which work on them is done.
#[derive(Clone, Debug)]
pub struct Interval {
    low: Float,
    high: Float,
}

/// One end. The only operation here that gives NaN is 0 times an end that is no bound, and the product is then 0.
fn rounded<T>(bits: u32, value: T, direction: Round) -> Float
where
    Float: AssignRound<T, Round = Round, Ordering = Ordering>,
{
    work::spend((bits / 512) as usize);
    let end = Float::with_val_round(bits, value, direction).0;
    if end.is_nan() { Float::new(bits) } else { end }
}

impl Interval {
    /// Around a fraction.
    pub fn around(value: &Rational, bits: u32) -> Interval {
        Interval { low: rounded(bits, value, Round::Down), high: rounded(bits, value, Round::Up) }
    }

    /// Around pi.
    pub fn pi(bits: u32) -> Interval {
        Interval { low: rounded(bits, Constant::Pi, Round::Down), high: rounded(bits, Constant::Pi, Round::Up) }
    }

    /// All real numbers.
    pub fn line(bits: u32) -> Interval {
        Interval { low: Float::with_val(bits, Special::NegInfinity), high: Float::with_val(bits, Special::Infinity) }
    }

    /// Its precision.
    pub fn bits(&self) -> u32 {
        self.low.prec()
    }

    /// Around an integer, at the same precision.
    pub fn constant(&self, value: i32) -> Interval {
        Interval::around(&value.into(), self.bits())
    }

    /// Its ends, where they are finite and of a size that a fraction can hold.
    pub fn ends(&self) -> [Option<Rational>; 2] {
        let is_moderate = |end: &Float| end.get_exp().is_none_or(|exponent| exponent.abs() < 1 << 20);
        [&self.low, &self.high].map(|end| is_moderate(end).then(|| end.to_rational()).flatten())
    }

    /// Whether it has one point.
    pub fn is_point(&self) -> bool {
        self.low == self.high
    }

    /// Its lower end, a point near its middle or its upper end, for 0, 1 or 2, if that is finite.
    pub fn point(&self, halves: usize) -> Option<Interval> {
        let middle = || (Float::with_val(self.bits(), &self.low + &self.high) / 2u32).max(&self.low);
        let point = if halves == 1 { middle() } else { [&self.low, &self.high][halves / 2].clone() };
        (point.is_finite() && point <= self.high).then(|| Interval { low: point.clone(), high: point })
    }

    /// The signs of its points.
    pub fn signs(&self) -> Signs {
        let parts = [(self.low < 0, Signs::NEGATIVE), (self.high > 0, Signs::POSITIVE)];
        let zero = if self.low <= 0 && self.high >= 0 { Signs::ZERO } else { Signs::NONE };
        parts.into_iter().filter(|part| part.0).fold(zero, |signs, part| signs | part.1)
    }

    /// Whether each of its points has a modulus below `2^-bits`.
    pub fn is_below(&self, bits: u64) -> bool {
        let is_small = |end: &Float| end.is_zero() || end.get_exp().is_some_and(|e| i128::from(e) <= -i128::from(bits));
        is_small(&self.low) && is_small(&self.high)
    }

    /// The least interval that holds both.
    pub fn hull(&self, other: &Interval) -> Interval {
        assert_eq!(self.bits(), other.bits(), "an end would be rounded to nearest");
        Interval { low: self.low.clone().min(&other.low), high: self.high.clone().max(&other.high) }
    }

    /// Its points that may stand in a relation with these signs to `bound`, unless there are none.
    pub fn restricted(&self, signs: Signs, bound: &Interval) -> Interval {
        assert_eq!(self.bits(), bound.bits(), "an end would be rounded to nearest");
        let mut part = self.clone();
        if signs & Signs::NEGATIVE == Signs::NONE {
            part.low.max_mut(&bound.low);
        }
        if signs & Signs::POSITIVE == Signs::NONE {
            part.high.min_mut(&bound.high);
        }
        if part.low <= part.high { part } else { self.clone() }
    }

    /// `-x`.
    pub fn neg(&self) -> Interval {
        Interval { low: -self.high.clone(), high: -self.low.clone() }
    }

    /// `abs(x)`.
    pub fn abs(&self) -> Interval {
        let least = Float::new(self.bits()).max(&self.low).max(&self.neg().low);
        Interval { low: least, high: self.hull(&self.neg()).high }
    }

    /// `x + y`.
    pub fn add(&self, other: &Interval) -> Interval {
        let bits = self.bits();
        Interval {
            low: rounded(bits, &self.low + &other.low, Round::Down),
            high: rounded(bits, &self.high + &other.high, Round::Up),
        }
    }

    /// The hull of a function's values at the four corners, which holds all its values if it is monotone in each operand.
    fn at_corners(&self, other: &Interval, at: impl Fn(&Float, &Float, Round) -> Float) -> Interval {
        let corners =
            [(&self.low, &other.low), (&self.low, &other.high), (&self.high, &other.low), (&self.high, &other.high)];
        let values = corners.map(|(x, y)| Interval { low: at(x, y, Round::Down), high: at(x, y, Round::Up) });
        values.into_iter().reduce(|all, value| all.hull(&value)).expect("there are four")
    }

    /// `x*y`.
    pub fn mul(&self, other: &Interval) -> Interval {
        match (self.signs(), other.signs()) {
            (Signs::ZERO, _) | (_, Signs::ZERO) => self.constant(0),
            (Signs::NEGATIVE, _) => self.neg().mul(other).neg(),
            (_, Signs::NEGATIVE) => self.mul(&other.neg()).neg(),
            (Signs::POSITIVE, Signs::POSITIVE) => Interval {
                low: rounded(self.bits(), &self.low * &other.low, Round::Down),
                high: rounded(self.bits(), &self.high * &other.high, Round::Up),
            },
            _ => self.at_corners(other, |x, y, direction| rounded(self.bits(), x * y, direction)),
        }
    }

    /// From a function's value at one point, rounded down, to that at another, rounded up.
    fn between(points: [&Float; 2], at: impl Fn(&mut Float, Round) -> Ordering) -> Interval {
        let [mut low, mut high] = points.map(Float::clone);
        work::spend(4 + (low.prec() as usize / 64).pow(2) / 8);
        at(&mut low, Round::Down);
        at(&mut high, Round::Up);
        Interval { low, high }
    }

    /// The values of a function that rises on the interval.
    fn rising(&self, at: impl Fn(&mut Float, Round) -> Ordering) -> Interval {
        Interval::between([&self.low, &self.high], at)
    }

    fn falling(&self, at: impl Fn(&mut Float, Round) -> Ordering) -> Interval {
        Interval::between([&self.high, &self.low], at)
    }

    /// `1/x`, which is 0 at 0.
    pub fn inverse(&self) -> Interval {
        match self.signs() {
            Signs::POSITIVE | Signs::NEGATIVE => self.falling(Float::recip_round),
            signs => Interval::line(self.bits()).restricted(signs, &self.constant(0)),
        }
    }

    /// `x^n`, for `n > 0`.
    pub fn pow(&self, n: u32) -> Interval {
        let base = if n.is_multiple_of(2) { self.abs() } else { self.clone() };
        base.rising(|x, direction| rug::ops::PowAssignRound::pow_assign_round(x, n, direction))
    }

    /// The argument of `x + i*y`, for a rectangle that has no point on the cut or at 0. Its extremes are then at corners.
    pub fn argument(y: &Interval, x: &Interval) -> Interval {
        work::spend(32 + (y.bits() as usize / 64).pow(2));
        y.at_corners(x, |y, x, direction| rounded(y.prec(), y.atan2_ref(x), direction))
    }

    /// A real function, if it is real and has no pole on the whole interval.
    pub fn apply(&self, function: Function) -> Option<Interval> {
        use Function::*;
        let (is_inside, is_strictly_inside) = (self.low >= -1 && self.high <= 1, self.low > -1 && self.high < 1);
        Some(match function {
            Re | Conj => self.clone(),
            Im => self.constant(0),
            Abs => self.abs(),
            Floor => Interval { low: self.low.clone().floor(), high: self.high.clone().floor() },
            Exp => self.rising(Float::exp_round),
            Log if self.low > 0 => self.rising(Float::ln_round),
            Sqrt if self.low >= 0 => self.rising(Float::sqrt_round),
            Sinh => self.rising(Float::sinh_round),
            Cosh => self.abs().rising(Float::cosh_round),
            Tanh => self.rising(Float::tanh_round),
            Asinh => self.rising(Float::asinh_round),
            Acosh if self.low >= 1 => self.rising(Float::acosh_round),
            Atanh if is_strictly_inside => self.rising(Float::atanh_round),
            Atan => self.rising(Float::atan_round),
            Asin if is_inside => self.rising(Float::asin_round),
            Acos if is_inside => self.falling(Float::acos_round),
            Cos => self.wave(Float::cos_round, 0),
            Sin => self.wave(Float::sin_round, 1),
            Log | Sqrt | Acosh | Atanh | Asin | Acos | Tan | Arg => return None,
        })
    }

    /// The cosine or the sine, which is monotone between its extremes. It is `(-1)^k` at `(k + halves/2)*pi`.
    fn wave(&self, at: fn(&mut Float, Round) -> Ordering, halves: i32) -> Interval {
        let shift = Interval::around(&Rational::from((-halves, 2)), self.bits());
        let [Some(low), Some(high)] = self.mul(&Interval::pi(self.bits()).inverse()).add(&shift).ends() else {
            return self.constant(-1).hull(&self.constant(1));
        };
        let first = low.ceil().into_numer_denom().0;
        let extremes = [first.clone(), first + 1].into_iter().filter(|k| *k <= high);
        extremes.fold(self.rising(at).hull(&self.falling(at)), |values, k| {
            values.hull(&self.constant(if k.is_even() { 1 } else { -1 }))
        })
    }
}
