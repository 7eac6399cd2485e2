//! Complex rectangles and their arithmetic.

use super::{RealBall, guarded};
use crate::budget::Stop;
use crate::number::{Rational, Ring, Semiring};

/// A rectangle of complex numbers. A part that is exactly 0 stays so wherever the mathematics gives that, since no
/// precision could later tell on which side of a cut the value lies.
#[derive(Clone, Debug)]
pub struct Ball {
    pub(super) re: RealBall,
    pub(super) im: RealBall,
}

impl Ball {
    /// Beyond the logarithm of any finite ball, yet safe to add to. It stands for an infinite number of bits.
    pub const INFINITE_BITS: i64 = 1 << 40;

    /// `re + i im`.
    pub const fn new(re: RealBall, im: RealBall) -> Self {
        Ball { re, im }
    }

    /// An exactly real ball.
    pub const fn real(re: RealBall) -> Self {
        Ball::new(re, RealBall::zero())
    }

    /// An exactly imaginary ball.
    pub const fn imaginary(im: RealBall) -> Self {
        Ball::new(RealBall::zero(), im)
    }

    /// Exactly 0.
    pub const fn zero() -> Self {
        Ball::real(RealBall::zero())
    }

    /// Exactly 1.
    pub fn one() -> Self {
        Ball::real(RealBall::one())
    }

    /// The ball that says nothing.
    pub const fn unknown() -> Self {
        Ball::new(RealBall::unknown(), RealBall::unknown())
    }

    /// The narrowest ball around `value`.
    pub fn from_rational(value: &Rational, prec: u32) -> Self {
        Ball::real(RealBall::from_rational(value, prec))
    }

    /// The narrowest ball around pi.
    pub fn pi(prec: u32) -> Self {
        Ball::real(RealBall::pi(prec))
    }

    /// `exp(2 pi i turns)`. A part that is rational is exact.
    pub fn root_of_unity(turns: &Rational, prec: u32) -> Self {
        // The nearest quarter turn is taken out exactly, which leaves at most an eighth of a turn.
        let quarters = &(turns - &turns.floor()) * &4.into();
        let nearest = (&quarters + &Rational::new(1, 2)).floor();
        let rest = &quarters - &nearest;
        let work = guarded(prec);
        let angle = RealBall::from_rational(&rest, work).mul(&RealBall::pi(work), work).half(work);
        let (mut sin, cos) = angle.sin_cos(prec);
        if rest.abs() == Rational::new(1, 3) {
            sin = RealBall::from_f64(0.5).negated_if(rest.sign().is_lt());
        }
        Ball::new(cos, sin).times_i_power(nearest.to_i64().expect("from 0 to 4"))
    }

    /// The real part.
    pub fn re(&self) -> &RealBall {
        &self.re
    }

    /// The imaginary part.
    pub fn im(&self) -> &RealBall {
        &self.im
    }

    /// Whether both parts are known.
    pub fn is_finite(&self) -> bool {
        self.re.is_finite() && self.im.is_finite()
    }

    /// Whether it holds 0 alone.
    pub fn is_exact_zero(&self) -> bool {
        self.is_real() && self.is_imaginary()
    }

    /// Whether it holds one number alone.
    pub fn is_exact(&self) -> bool {
        self.re.is_exact() && self.im.is_exact()
    }

    /// Whether the imaginary part is exactly 0.
    pub fn is_real(&self) -> bool {
        self.im.is_exact_zero()
    }

    /// Whether the real part is exactly 0.
    pub fn is_imaginary(&self) -> bool {
        self.re.is_exact_zero()
    }

    /// Whether it is finite and no point is 0.
    pub fn excludes_zero(&self) -> bool {
        self.is_finite() && (self.re.excludes_zero() || self.im.excludes_zero())
    }

    /// Whether every point of `other` is one of its points.
    pub fn encloses(&self, other: &Self) -> bool {
        self.re.encloses(&other.re) && self.im.encloses(&other.im)
    }

    /// Whether the two share a point.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.re.overlaps(&other.re) && self.im.overlaps(&other.im)
    }

    /// The narrowest ball that holds both.
    pub fn union(&self, other: &Self) -> Self {
        Ball::new(self.re.union(&other.re), self.im.union(&other.im))
    }

    /// A `b` such that the radius is at most `2^-b` times the modulus of each point.
    ///
    /// It is [`Ball::INFINITE_BITS`] for an exact ball, minus that for an unknown one, and 0 for any other that holds 0.
    pub fn accuracy_bits(&self) -> i64 {
        let Some(width) = self.re.width().zip(self.im.width()).map(|(a, b)| a.max(b)).filter(|w| w.is_finite()) else {
            return -Self::INFINITE_BITS;
        };
        // radius <= width/sqrt(2) < 2^width_exponent, and modulus >= larger part >= 2^(exponent - 1).
        let Some(width_exponent) = width.exponent() else { return Self::INFINITE_BITS };
        self.larger_part().ends().and_then(|(lo, _)| lo.exponent()).map_or(0, |exponent| exponent - 1 - width_exponent)
    }

    /// An `e` such that every modulus is below `2^e`: [`Ball::INFINITE_BITS`] if unknown, minus that for exact 0.
    pub fn log2_upper(&self) -> i64 {
        self.abs(32).log2_upper()
    }

    /// `max(|re|, |im|)`.
    pub(super) fn larger_part(&self) -> RealBall {
        self.re.abs().max(&self.im.abs())
    }

    /// The modulus.
    pub fn abs(&self, prec: u32) -> RealBall {
        match (self.is_real(), self.is_imaginary()) {
            (true, _) => self.re.abs(),
            (_, true) => self.im.abs(),
            _ => self.re.hypot(&self.im, prec),
        }
    }

    /// The squared modulus, which is real and narrower than `self * conj(self)`.
    pub fn abs_squared(&self, prec: u32) -> RealBall {
        let (x, y) = (self.re.abs(), self.im.abs());
        x.mul_add_mul(&x, &y, &y, prec)
    }

    /// The same ball, rounded outward.
    pub fn with_precision(&self, prec: u32) -> Self {
        self.map(|part| part.with_precision(prec))
    }

    fn map(&self, f: impl Fn(&RealBall) -> RealBall) -> Self {
        Ball::new(f(&self.re), f(&self.im))
    }

    /// `-self`.
    pub fn neg(&self) -> Self {
        self.map(RealBall::neg)
    }

    /// The complex conjugate.
    pub fn conj(&self) -> Self {
        Ball::new(self.re.clone(), self.im.neg())
    }

    /// `self * i^exponent`, exactly.
    pub(super) fn times_i_power(&self, exponent: i64) -> Self {
        match exponent.rem_euclid(4) {
            0 => self.clone(),
            1 => Ball::new(self.im.neg(), self.re.clone()),
            2 => self.neg(),
            _ => Ball::new(self.im.clone(), self.re.neg()),
        }
    }

    /// `self + other`.
    pub fn add(&self, other: &Self, prec: u32) -> Self {
        Ball::new(self.re.add(&other.re, prec), self.im.add(&other.im, prec))
    }

    /// `self - other`.
    pub fn sub(&self, other: &Self, prec: u32) -> Self {
        Ball::new(self.re.sub(&other.re, prec), self.im.sub(&other.im, prec))
    }

    /// `self * other`. Exact 0 times unknown is 0.
    ///
    /// Turning a rectangle widens it by up to half a bit, so multiply many factors in a balanced tree.
    pub fn mul(&self, other: &Self, prec: u32) -> Self {
        let (a, b, c, d) = (&self.re, &self.im, &other.re, &other.im);
        Ball::new(a.mul_sub_mul(c, b, d, prec), a.mul_add_mul(d, b, c, prec))
    }

    /// `self * factor`.
    pub fn scale(&self, factor: &RealBall, prec: u32) -> Self {
        self.map(|part| part.mul(factor, prec))
    }

    /// `self * 2^exponent`.
    pub(crate) fn times_two_to(&self, exponent: i64) -> Self {
        self.map(|part| part.times_two_to(exponent))
    }

    /// `self / other`; not finite if `other` may be 0.
    pub fn div(&self, other: &Self, prec: u32) -> Self {
        if !other.excludes_zero() {
            return if self.is_real() && other.is_real() { Ball::real(RealBall::unknown()) } else { Ball::unknown() };
        }
        if other.is_real() {
            return self.map(|part| part.div(&other.re, prec));
        }
        if other.is_imaginary() {
            return self.map(|part| part.div(&other.im, prec)).times_i_power(-1);
        }
        // Twice the bits keep the products of exact operands exact.
        let work = guarded(if self.is_exact() && other.is_exact() { prec.saturating_mul(2) } else { prec });
        let norm = other.abs_squared(work);
        self.mul(&other.conj(), work).map(|part| part.div(&norm, prec))
    }

    /// `1/self`; not finite if it may be 0.
    pub fn inv(&self, prec: u32) -> Self {
        Ball::one().div(self, prec)
    }
}

/// Balls at a precision in bits, as a [`Ring`].
#[derive(Clone, Copy, Debug)]
pub struct Balls(pub u32);

impl Semiring for Balls {
    type Element = Ball;

    fn zero(&self) -> Ball {
        Ball::zero()
    }

    fn one(&self) -> Ball {
        Ball::one()
    }

    fn add(&self, a: &Ball, b: &Ball) -> Result<Ball, Stop> {
        Ok(a.add(b, self.0))
    }

    fn mul(&self, a: &Ball, b: &Ball) -> Result<Ball, Stop> {
        Ok(a.mul(b, self.0))
    }

    fn is_plainly_zero(&self, a: &Ball) -> bool {
        a.is_exact_zero()
    }
}

impl Ring for Balls {
    fn neg(&self, a: &Ball) -> Ball {
        a.neg()
    }
}
