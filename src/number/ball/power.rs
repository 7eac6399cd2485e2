//! Integer and general powers.

use super::rounding::Dyadic;
use super::{Ball, RealBall, guarded};
use crate::number::Function;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive, Zero};

/// Up to this exponent an inexact ball is squared repeatedly, which is faster than the polar form and about as tight.
const MAX_SQUARED_EXPONENT: u32 = 16;

/// The most extra bits spent on a long exponent.
const MAX_EXTRA_BITS: u32 = 1 << 12;

/// `exp(w)` loses as many bits as `w` has before the point, and it is out of range past this many.
const EXPONENT_BITS: u32 = 32;

impl RealBall {
    /// `self^n` for positive `n`: increasing in `self` if `n` is odd, and in `|self|` if it is even.
    fn pow_positive(&self, n: &BigInt, prec: u32) -> Self {
        let base = if n.is_even() { self.abs() } else { self.clone() };
        if let Some(n) = n.to_u32() {
            return base.increasing(|x, prec, round| x.pow_u32(n, prec, round), prec);
        }
        let work = guarded(prec).saturating_add(EXPONENT_BITS);
        let at = |x: &Dyadic| {
            if x.is_zero() {
                return Self::zero();
            }
            let log = Self::point(&x.abs()).log(work);
            log.mul(&Self::from_integer(n, work), work).exp(prec).negated_if(x.sign().is_lt())
        };
        base.with_ends(|lo, hi| Self::spanning(&at(lo), &at(hi)))
    }
}

impl Ball {
    /// `self^exponent`, with `0^0 = 1`.
    pub fn pow_integer(&self, exponent: &BigInt, prec: u32) -> Self {
        if exponent.is_zero() {
            return Ball::one();
        }
        // The power multiplies relative errors by the exponent, and rectangles may do so once more.
        let extra = exponent.bits().saturating_mul(2).min(MAX_EXTRA_BITS.into()) as u32;
        let work = guarded(prec).saturating_add(extra);
        if exponent.is_negative() {
            return self.inv(work).pow_integer(&-exponent, prec);
        }
        if self.is_real() {
            return Ball::real(self.re.pow_positive(exponent, prec));
        }
        if self.is_imaginary() {
            let quarter_turns = i64::from(exponent.bit(0)) + 2 * i64::from(exponent.bit(1));
            return Ball::real(self.im.pow_positive(exponent, prec)).times_i_power(quarter_turns);
        }
        match exponent.to_u32() {
            Some(n) if n <= MAX_SQUARED_EXPONENT || self.is_exact() => self.pow_by_squaring(n, work),
            _ => self.pow_polar(exponent, work),
        }
        .with_precision(prec)
    }

    fn pow_by_squaring(&self, n: u32, prec: u32) -> Self {
        (0..n.ilog2()).rev().fold(self.clone(), |power, bit| {
            let (x, y) = (power.re.abs(), power.im.abs());
            let square = Ball::new(x.mul_sub_mul(&x, &y, &y, prec), power.re.mul(&power.im, prec).twice(prec));
            if n >> bit & 1 == 1 { square.mul(self, prec) } else { square }
        })
    }

    /// `|z|^n exp(i n arg(z))` for positive `n`. It turns the rectangle twice, whatever `n` is.
    fn pow_polar(&self, n: &BigInt, prec: u32) -> Self {
        if self.re.is_negative() {
            // Keep away from the cut of the argument, which the power does not have.
            return self.neg().pow_polar(n, prec).times_i_power(if n.is_odd() { 2 } else { 0 });
        }
        let modulus = self.abs(prec).pow_positive(n, prec);
        if !self.excludes_zero() {
            return Ball::around_zero(&modulus);
        }
        let angle = self.im.atan2(&self.re, prec).mul(&RealBall::from_integer(n, prec), prec);
        Ball::imaginary(angle).exp(prec).scale(&modulus, prec)
    }

    /// Every number whose modulus is at most a point of `modulus`.
    fn around_zero(modulus: &RealBall) -> Self {
        Ball::new(modulus.symmetric(), modulus.symmetric())
    }

    /// `exp(exponent log(self))`, extended by `0^0 = 1` and by `0^y = 0` for `Re y > 0`.
    pub fn pow(&self, exponent: &Ball, prec: u32) -> Self {
        let work = guarded(prec).saturating_add(EXPONENT_BITS);
        if exponent.is_real()
            && let Some(y) = exponent.re.as_point()
        {
            let integer = |y: &Dyadic| y.is_integer().then(|| y.nearest_integer()).flatten();
            if let Some(n) = integer(y) {
                return self.pow_integer(&n, prec);
            }
            // Going through the root keeps a half-integer power of a negative number exactly imaginary.
            if let Some(n) = exponent.re.twice(y.precision()).as_point().and_then(integer) {
                return self.apply(Function::Sqrt, work).pow_integer(&n, prec);
            }
            if self.is_real() && self.re.is_positive() {
                return Ball::real(self.re.with_ends(|lo, hi| {
                    let at = |x: &Dyadic| RealBall::outward(|round| x.pow(y, prec, round));
                    if lo == hi { at(lo) } else { at(lo).union(&at(hi)) }
                }));
            }
        }
        if self.excludes_zero() {
            self.apply(Function::Log, work).mul(exponent, work).apply(Function::Exp, prec)
        } else {
            self.pow_near_zero(exponent, prec)
        }
    }

    /// `|z^w| = |z|^Re(w) exp(-Im(w) arg(z)) <= max|z|^Re(w) exp(pi |Im w|)` when `Re w >= 0`.
    fn pow_near_zero(&self, exponent: &Ball, prec: u32) -> Self {
        let is_defined = exponent.re.is_positive() || (exponent.is_real() && exponent.re.is_nonnegative());
        if !is_defined || !exponent.is_finite() {
            return Ball::unknown();
        }
        let work = guarded(prec);
        let largest = self.abs(work).with_ends(|_, far| match (far.is_zero(), exponent.re.is_positive()) {
            (true, true) => RealBall::zero(),
            (true, false) => RealBall::one(),
            (false, _) => RealBall::point(far).log(work).mul(&exponent.re, work).exp(prec),
        });
        if self.is_real() && self.re.is_nonnegative() && exponent.is_real() {
            return Ball::real(largest.union(&RealBall::zero()));
        }
        Ball::around_zero(&largest.mul(&exponent.im.abs().mul(&RealBall::pi(work), work).exp(work), prec))
    }
}
