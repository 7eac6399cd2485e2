//! Real intervals and their arithmetic.

use super::rounding::{Down, Dyadic, Nearest, Round, Up, ZERO};
use crate::number::Rational;
use num_bigint::BigInt;
use std::cmp::Ordering;
use std::fmt;

/// A closed real interval, or the unknown ball, which holds every real number.
///
/// It is stored as two endpoints, not as a midpoint and a radius, so it stays tight when it is wide.
#[derive(Clone)]
pub struct RealBall(Form);

/// `Zero` allocates nothing, which makes exactly real and exactly imaginary complex balls cheap.
#[derive(Clone)]
enum Form {
    Zero,
    /// Finite, in order, and not both 0.
    Between(Dyadic, Dyadic),
    Unknown,
}

/// Two endpoints whose product is an extreme value.
type Factors<'a> = (&'a Dyadic, &'a Dyadic);

impl RealBall {
    /// Exactly 0.
    pub const fn zero() -> Self {
        RealBall(Form::Zero)
    }

    /// Exactly 1.
    pub fn one() -> Self {
        1.into()
    }

    /// The ball that says nothing.
    pub const fn unknown() -> Self {
        RealBall(Form::Unknown)
    }

    /// The narrowest ball around `value`.
    pub fn from_rational(value: &Rational, prec: u32) -> Self {
        if value.is_zero() { Self::zero() } else { Self::from_bounds(value, value, prec) }
    }

    /// The narrowest ball that holds `a` and `b`, in either order.
    pub fn from_bounds(a: &Rational, b: &Rational, prec: u32) -> Self {
        let (lower, upper) = if std::ptr::eq(a, b) || a <= b { (a, b) } else { (b, a) };
        Self::between(Dyadic::from_rational(lower, prec, Down), Dyadic::from_rational(upper, prec, Up))
    }

    /// The exact value of a double; unknown for NaN and infinity.
    pub fn from_f64(value: f64) -> Self {
        Self::point(&Dyadic::from_f64(value))
    }

    /// The narrowest ball around pi.
    pub fn pi(prec: u32) -> Self {
        Self::outward(|round| Dyadic::pi(prec, round))
    }

    pub(super) fn from_integer(value: &BigInt, prec: u32) -> Self {
        Self::outward(|round| Dyadic::from_integer(value, prec, round))
    }

    #[inline]
    pub(super) fn between(lo: Dyadic, hi: Dyadic) -> Self {
        if !lo.is_finite() || !hi.is_finite() {
            return Self::unknown();
        }
        debug_assert!(lo <= hi);
        if lo.is_zero() && hi.is_zero() { Self::zero() } else { RealBall(Form::Between(lo, hi)) }
    }

    pub(super) fn point(value: &Dyadic) -> Self {
        Self::between(value.clone(), value.clone())
    }

    /// One number, rounded both ways.
    pub(super) fn outward(value: impl Fn(Round) -> Dyadic) -> Self {
        Self::between(value(Down), value(Up))
    }

    /// From the bottom of `lower` to the top of `upper`.
    pub(super) fn spanning(lower: &Self, upper: &Self) -> Self {
        lower.with_both(upper, |(lo, _), (_, hi)| Self::between(lo.clone(), hi.clone()))
    }

    #[inline]
    pub(super) fn ends(&self) -> Option<(&Dyadic, &Dyadic)> {
        match &self.0 {
            Form::Zero => Some((&ZERO, &ZERO)),
            Form::Between(lo, hi) => Some((lo, hi)),
            Form::Unknown => None,
        }
    }

    /// `f` of the endpoints, or unknown.
    #[inline]
    pub(super) fn with_ends(&self, f: impl FnOnce(&Dyadic, &Dyadic) -> Self) -> Self {
        self.ends().map_or(Self::unknown(), |(lo, hi)| f(lo, hi))
    }

    /// `f` of the endpoints of two balls, or unknown.
    #[inline]
    pub(super) fn with_both(
        &self,
        other: &Self,
        f: impl FnOnce((&Dyadic, &Dyadic), (&Dyadic, &Dyadic)) -> Self,
    ) -> Self {
        self.ends().zip(other.ends()).map_or(Self::unknown(), |(a, b)| f(a, b))
    }

    pub(super) fn as_point(&self) -> Option<&Dyadic> {
        self.ends().and_then(|(lo, hi)| (lo == hi).then_some(lo))
    }

    /// Whether it is other than the unknown ball.
    pub fn is_finite(&self) -> bool {
        !matches!(self.0, Form::Unknown)
    }

    /// Whether it holds 0 alone.
    #[inline]
    pub fn is_exact_zero(&self) -> bool {
        matches!(self.0, Form::Zero)
    }

    /// Whether it holds one number alone.
    pub fn is_exact(&self) -> bool {
        self.as_point().is_some()
    }

    /// How its points compare with 0, if they all agree.
    pub fn sign(&self) -> Option<Ordering> {
        self.ends().and_then(|(lo, hi)| (lo.sign() == hi.sign()).then(|| lo.sign()))
    }

    /// Whether every point is above 0.
    pub fn is_positive(&self) -> bool {
        self.sign() == Some(Ordering::Greater)
    }

    /// Whether every point is below 0.
    pub fn is_negative(&self) -> bool {
        self.sign() == Some(Ordering::Less)
    }

    /// Whether every point is at least 0.
    pub fn is_nonnegative(&self) -> bool {
        self.ends().is_some_and(|(lo, _)| lo.sign().is_ge())
    }

    /// Whether every point is at most 0.
    pub fn is_nonpositive(&self) -> bool {
        self.ends().is_some_and(|(_, hi)| hi.sign().is_le())
    }

    /// Whether no point is 0.
    pub fn excludes_zero(&self) -> bool {
        self.sign().is_some_and(Ordering::is_ne)
    }

    /// The endpoints. None if it is unknown, or if one has a binary exponent beyond ±2^22.
    pub fn bounds(&self) -> Option<(Rational, Rational)> {
        let (lo, hi) = self.ends()?;
        lo.to_rational().zip(hi.to_rational())
    }

    /// The endpoints rounded outward to doubles, which may be infinite.
    pub fn bounds_f64(&self) -> (f64, f64) {
        self.ends().map_or((f64::NEG_INFINITY, f64::INFINITY), |(lo, hi)| (lo.to_f64(Down), hi.to_f64(Up)))
    }

    /// Whether `value` is one of its points.
    pub fn contains(&self, value: &Rational) -> bool {
        self.ends().is_none_or(|(lo, hi)| lo.compare_rational(value).is_le() && hi.compare_rational(value).is_ge())
    }

    /// Whether every point of `other` is one of its points.
    pub fn encloses(&self, other: &Self) -> bool {
        self.ends().is_none_or(|(a, b)| other.ends().is_some_and(|(c, d)| a <= c && d <= b))
    }

    /// Whether the two share a point.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.ends().zip(other.ends()).is_none_or(|((a, b), (c, d))| a <= d && c <= b)
    }

    /// The narrowest ball that holds both.
    pub fn union(&self, other: &Self) -> Self {
        self.with_both(other, |(a, b), (c, d)| Self::between(a.min(c).clone(), b.max(d).clone()))
    }

    /// The shared points, if there are any.
    pub fn intersection(&self, other: &Self) -> Option<Self> {
        match (self.ends(), other.ends()) {
            (None, _) => Some(other.clone()),
            (_, None) => Some(self.clone()),
            (Some((a, b)), Some((c, d))) => {
                self.overlaps(other).then(|| Self::between(a.max(c).clone(), b.min(d).clone()))
            }
        }
    }

    /// The nearest double, if all its points have the same one. Past the largest double that is an infinity.
    pub fn to_f64(&self) -> Option<f64> {
        let (lo, hi) = self.ends()?;
        let nearest = lo.to_f64(Nearest);
        (nearest == hi.to_f64(Nearest)).then_some(nearest)
    }

    /// A double near the middle, with no promise of accuracy; NaN if unknown.
    pub fn mid_f64(&self) -> f64 {
        match self.ends().map(|(lo, hi)| [lo, hi].map(|end| end.to_f64(Nearest))) {
            Some([lo, hi]) if lo == hi => lo,
            _ => self.midpoint().map_or(f64::NAN, |middle| middle.to_f64(Nearest)),
        }
    }

    /// A point near the middle.
    pub(super) fn midpoint(&self) -> Option<Dyadic> {
        let (lo, hi) = self.ends()?;
        let half = Dyadic::from_f64(0.5);
        Some(lo.mul_add_mul(&half, hi, &half, self.precision().saturating_add(8), Nearest))
    }

    /// An exact number near the middle; unknown if this is.
    pub(crate) fn centre(&self, prec: u32) -> Self {
        self.midpoint().map_or(Self::unknown(), |middle| Self::point(&middle.with_precision(prec, Nearest)))
    }

    /// `self * 2^exponent`.
    pub(crate) fn times_two_to(&self, exponent: i64) -> Self {
        self.increasing(|x, prec, round| x.times_two_to(exponent, prec, round), self.precision().max(2))
    }

    /// An `e` such that every modulus is below `2^e`, as [`super::Ball::log2_upper`] gives it.
    pub(crate) fn log2_upper(&self) -> i64 {
        let infinite = super::Ball::INFINITE_BITS;
        self.ends().map_or(infinite, |(lo, hi)| lo.exponent().max(hi.exponent()).unwrap_or(-infinite))
    }

    /// An upper bound, to a few bits, of the distance between the endpoints.
    pub(super) fn width(&self) -> Option<Dyadic> {
        self.ends().map(|(lo, hi)| hi.sub(lo, 32, Up))
    }

    pub(super) fn precision(&self) -> u32 {
        self.ends().map_or(0, |(lo, hi)| lo.precision().max(hi.precision()))
    }

    /// The same ball, rounded outward.
    pub fn with_precision(&self, prec: u32) -> Self {
        self.increasing(Dyadic::with_precision, prec)
    }

    /// The image under a non-decreasing function.
    pub(super) fn increasing(&self, f: impl Fn(&Dyadic, u32, Round) -> Dyadic, prec: u32) -> Self {
        self.with_ends(|lo, hi| Self::between(f(lo, prec, Down), f(hi, prec, Up)))
    }

    /// `-self`.
    pub fn neg(&self) -> Self {
        if self.is_exact_zero() { Self::zero() } else { self.with_ends(|lo, hi| Self::between(hi.neg(), lo.neg())) }
    }

    pub(super) fn negated_if(self, negate: bool) -> Self {
        if negate { self.neg() } else { self }
    }

    /// `|self|`.
    pub fn abs(&self) -> Self {
        if self.is_nonnegative() {
            self.clone()
        } else if self.is_nonpositive() {
            self.neg()
        } else {
            self.with_ends(|lo, hi| Self::between(ZERO.clone(), lo.abs().max(hi.clone())))
        }
    }

    /// The lesser of a point of each.
    pub fn min(&self, other: &Self) -> Self {
        self.with_both(other, |(a, b), (c, d)| Self::between(a.min(c).clone(), b.min(d).clone()))
    }

    /// The greater of a point of each.
    pub fn max(&self, other: &Self) -> Self {
        self.with_both(other, |(a, b), (c, d)| Self::between(a.max(c).clone(), b.max(d).clone()))
    }

    /// The largest integer not above a point.
    pub fn floor(&self) -> Self {
        self.with_ends(|lo, hi| Self::between(lo.floor(), hi.floor()))
    }

    /// `self + other`.
    pub fn add(&self, other: &Self, prec: u32) -> Self {
        match (&self.0, &other.0) {
            (_, Form::Zero) => self.clone(),
            (Form::Zero, _) => other.clone(),
            _ => self.with_both(other, |(a, b), (c, d)| Self::between(a.add(c, prec, Down), b.add(d, prec, Up))),
        }
    }

    /// `self - other`.
    pub fn sub(&self, other: &Self, prec: u32) -> Self {
        match (&self.0, &other.0) {
            (_, Form::Zero) => self.clone(),
            (Form::Zero, _) => other.neg(),
            _ => self.with_both(other, |(a, b), (c, d)| Self::between(a.sub(d, prec, Down), b.sub(c, prec, Up))),
        }
    }

    /// `self * other`. Exact 0 times unknown is 0.
    pub fn mul(&self, other: &Self, prec: u32) -> Self {
        if self.is_exact_zero() || other.is_exact_zero() {
            return Self::zero();
        }
        match self.extreme_factors(other) {
            Some([(a, b), (c, d)]) => Self::between(a.mul(b, prec, Down), c.mul(d, prec, Up)),
            None => self.with_both(other, |(a, b), (c, d)| {
                let lo = a.mul(d, prec, Down).min(b.mul(c, prec, Down));
                Self::between(lo, a.mul(c, prec, Up).max(b.mul(d, prec, Up)))
            }),
        }
    }

    /// The factors of the least and of the greatest product, when both balls have endpoints and signs tell.
    ///
    /// ```text
    /// [a, b] * [c, d]   c >= 0     d <= 0     c < 0 < d
    /// a >= 0            ac, bd     bc, ad     bc, bd
    /// b <= 0            ad, bc     bd, ac     ad, ac
    /// a < 0 < b         ad, bd     bc, ac     signs do not tell
    /// ```
    #[inline]
    fn extreme_factors<'a>(&'a self, other: &'a Self) -> Option<[Factors<'a>; 2]> {
        let (Form::Between(a, b), Form::Between(c, d)) = (&self.0, &other.0) else { return None };
        Some(match (a.sign().is_ge(), b.sign().is_le(), c.sign().is_ge(), d.sign().is_le()) {
            (true, _, true, _) => [(a, c), (b, d)],
            (true, _, _, true) => [(b, c), (a, d)],
            (true, _, _, _) => [(b, c), (b, d)],
            (_, true, true, _) => [(a, d), (b, c)],
            (_, true, _, true) => [(b, d), (a, c)],
            (_, true, _, _) => [(a, d), (a, c)],
            (_, _, true, _) => [(a, d), (b, d)],
            (_, _, _, true) => [(b, c), (a, c)],
            _ => return None,
        })
    }

    /// `self * b + c * d`, rounded once where signs allow.
    pub(super) fn mul_add_mul(&self, b: &Self, c: &Self, d: &Self, prec: u32) -> Self {
        match self.extreme_factors(b).zip(c.extreme_factors(d)) {
            Some(([p, q], [r, s])) => {
                Self::between(p.0.mul_add_mul(p.1, r.0, r.1, prec, Down), q.0.mul_add_mul(q.1, s.0, s.1, prec, Up))
            }
            None => self.mul(b, prec).plus(c.mul(d, prec), prec),
        }
    }

    /// `self * b - c * d`, rounded once where signs allow.
    pub(super) fn mul_sub_mul(&self, b: &Self, c: &Self, d: &Self, prec: u32) -> Self {
        match self.extreme_factors(b).zip(c.extreme_factors(d)) {
            Some(([p, q], [r, s])) => {
                Self::between(p.0.mul_sub_mul(p.1, s.0, s.1, prec, Down), q.0.mul_sub_mul(q.1, r.0, r.1, prec, Up))
            }
            None => self.mul(b, prec).plus(c.mul(d, prec).neg(), prec),
        }
    }

    /// A sum that copies nothing when a term is 0.
    fn plus(self, other: Self, prec: u32) -> Self {
        match (&self.0, &other.0) {
            (_, Form::Zero) => self,
            (Form::Zero, _) => other,
            _ => self.add(&other, prec),
        }
    }

    /// `self / other`; unknown if `other` may be 0.
    pub fn div(&self, other: &Self, prec: u32) -> Self {
        if !other.excludes_zero() {
            return Self::unknown();
        }
        if self.is_exact_zero() {
            return Self::zero();
        }
        self.with_both(other, |(a, b), (c, d)| {
            // The quotient is monotone in the dividend, and then falls with the divisor if the dividend is positive.
            let (least, greatest) = if c.sign().is_gt() { (a, b) } else { (b, a) };
            let lo = least.div(if least.sign().is_ge() { d } else { c }, prec, Down);
            Self::between(lo, greatest.div(if greatest.sign().is_ge() { c } else { d }, prec, Up))
        })
    }

    /// `self^2`, which is narrower than `self * self` around 0.
    pub fn square(&self, prec: u32) -> Self {
        self.abs().increasing(|x, prec, round| x.mul(x, prec, round), prec)
    }

    pub(super) fn half(&self, prec: u32) -> Self {
        self.div(&2.into(), prec)
    }

    pub(super) fn twice(&self, prec: u32) -> Self {
        self.add(self, prec)
    }
}

impl From<i32> for RealBall {
    fn from(value: i32) -> Self {
        Self::point(&value.into())
    }
}

impl fmt::Debug for RealBall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ends() {
            Some((lo, hi)) => write!(f, "[{lo:?}, {hi:?}]"),
            None => f.write_str("unknown"),
        }
    }
}
