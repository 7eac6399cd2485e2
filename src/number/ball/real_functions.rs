//! Real functions of real intervals. Each is evaluated where it is extreme, so wide inputs give tight results.
//! An input that leaves the real domain gives the unknown ball.

use super::RealBall;
use super::rounding::{Down, Dyadic, ONE, Up, ZERO};

/// Reducing an angle takes as many bits of pi as its exponent, and cannot be interrupted. An angle whose exponent
/// exceeds the precision by more than this is not reduced.
const MAX_REDUCTION_BITS: i64 = 1 << 16;

/// Outside its domain MPFR answers NaN or an infinity, and either makes the ball unknown. Each domain is an
/// interval, so it holds the whole input when it holds both endpoints.
macro_rules! increasing_functions {
    ($($name:ident)*) => {$(
        pub(crate) fn $name(&self, prec: u32) -> Self {
            self.increasing(Dyadic::$name, prec)
        }
    )*};
}

impl RealBall {
    increasing_functions!(sqrt exp log log1p sinh tanh asin atan asinh acosh atanh);

    pub(super) fn acos(&self, prec: u32) -> Self {
        self.with_ends(|lo, hi| Self::between(hi.acos(prec, Down), lo.acos(prec, Up)))
    }

    pub(super) fn cosh(&self, prec: u32) -> Self {
        self.abs().increasing(Dyadic::cosh, prec)
    }

    /// `1/cosh(x) = 2u/(1 + u^2)` with `u = exp(-|x|)`, which cannot overflow.
    pub(super) fn sech(&self, prec: u32) -> Self {
        let at = |x: &Dyadic| {
            let u = Self::point(x).neg().exp(prec);
            u.twice(prec).div(&u.square(prec).add(&Self::one(), prec), prec)
        };
        self.abs().with_ends(|near, far| Self::spanning(&at(far), &at(near)))
    }

    /// The sine and the cosine.
    ///
    /// An interval shorter than pi holds at most one zero of the derivative. So it has a maximum inside only if the
    /// derivative is positive at the left end and negative at the right, and a minimum only in the opposite case.
    pub(super) fn sin_cos(&self, prec: u32) -> (Self, Self) {
        let (Some((lo, hi)), Some(width)) = (self.ends(), self.width()) else {
            return (Self::unknown(), Self::unknown());
        };
        let too_far = |x: &Dyadic| x.exponent().is_some_and(|e| e > i64::from(prec) + MAX_REDUCTION_BITS);
        if width > 7.into() || too_far(lo) || too_far(hi) {
            return (Self::one().symmetric(), Self::one().symmetric());
        }
        if width > 3.into() {
            let middle = self.midpoint().expect("finite");
            let left = Self::between(lo.clone(), middle.clone()).sin_cos(prec);
            let right = Self::between(middle, hi.clone()).sin_cos(prec);
            return (left.0.union(&right.0), left.1.union(&right.1));
        }
        let at = |x: &Dyadic| x.sin_cos_bounds(prec).map(|(lo, hi)| Self::between(lo, hi));
        let [sin_lo, cos_lo] = at(lo);
        if lo == hi {
            return (sin_lo, cos_lo);
        }
        let [sin_hi, cos_hi] = at(hi);
        let peaks = |left: &Self, right: &Self| !left.is_nonpositive() && !right.is_nonnegative();
        let range = |ends: Self, has_maximum: bool, has_minimum: bool| {
            let ends = if has_maximum { ends.union(&1.into()) } else { ends };
            if has_minimum { ends.union(&(-1).into()) } else { ends }
        };
        (
            range(sin_lo.union(&sin_hi), peaks(&cos_lo, &cos_hi), peaks(&cos_hi, &cos_lo)),
            range(cos_lo.union(&cos_hi), peaks(&sin_hi, &sin_lo), peaks(&sin_lo, &sin_hi)),
        )
    }

    pub(super) fn tan(&self, prec: u32) -> Self {
        if self.sin_cos(prec).1.excludes_zero() { self.increasing(Dyadic::tan, prec) } else { Self::unknown() }
    }

    /// The narrowest ball around 0 that holds this one.
    pub(crate) fn symmetric(&self) -> Self {
        self.union(&self.neg())
    }

    /// `max(self, 0)`.
    pub(super) fn positive_part(&self) -> Self {
        self.max(&Self::zero())
    }

    /// Whether it lies in `[-1, 1]`.
    pub(super) fn is_within_one(&self) -> bool {
        self.abs().ends().is_some_and(|(_, far)| *far <= *ONE)
    }

    /// The modulus of `self + iy`.
    pub(super) fn hypot(&self, y: &Self, prec: u32) -> Self {
        self.abs().with_both(&y.abs(), |(a, b), (c, d)| Self::between(a.hypot(c, prec, Down), b.hypot(d, prec, Up)))
    }

    /// The logarithm of the modulus of `self + iy`.
    pub(super) fn log_hypot(&self, y: &Self, prec: u32) -> Self {
        let at = |x: &Dyadic, y: &Dyadic| {
            let (large, small) = (Self::point(x.max(y)), Self::point(x.min(y)));
            if !matches!(x.max(y).exponent(), Some(0 | 1)) {
                return large.hypot(&small, prec).log(prec);
            }
            // Near the unit circle the modulus would round to 1, so form x^2 + y^2 - 1 without it.
            let (below, above) = (large.sub(&Self::one(), prec), large.add(&Self::one(), prec));
            below.mul_add_mul(&above, &small, &small, prec).log1p(prec).half(prec)
        };
        self.abs().with_both(&y.abs(), |(a, b), (c, d)| Self::spanning(&at(a, c), &at(b, d)))
    }

    /// The argument of `x + i self`, in `(-pi, pi]`; unknown if that may be 0.
    ///
    /// Off the cut the argument is continuous, and extreme at the corners that the two tangents from 0 touch.
    pub(super) fn atan2(&self, x: &Self, prec: u32) -> Self {
        if !self.excludes_zero() && !x.excludes_zero() {
            return Self::unknown();
        }
        self.with_both(x, |(bottom, top), (left, right)| {
            if bottom.sign().is_ge() {
                let least = if right.sign().is_gt() { bottom } else { top };
                let greatest = if left.sign().is_gt() { top } else { bottom };
                Self::between(least.atan2(right, prec, Down), greatest.atan2(left, prec, Up))
            } else if top.sign().is_lt() {
                self.neg().atan2(x, prec).neg()
            } else if left.sign().is_gt() {
                Self::between(bottom.atan2(left, prec, Down), top.atan2(left, prec, Up))
            } else {
                Self::pi(prec).symmetric()
            }
        })
    }

    /// The real part of the principal root of `self + iy`: `h(x, y) = sqrt((|z| + x)/2)`. The modulus of the
    /// imaginary part is `h(-x, y)`.
    ///
    /// It rises with `x` and with `|y|`. For negative `x` the sum would cancel, so `2 h(x, y) h(-x, y) = |y|` is used.
    pub(super) fn root_real_part(&self, y: &Self, prec: u32) -> Self {
        let at = |x: &Dyadic, y: &Dyadic| {
            if y.is_zero() {
                return Self::point(x.max(&ZERO)).sqrt(prec);
            }
            let (along, across) = (Self::point(&x.abs()), Self::point(y));
            let larger = along.hypot(&across, prec).add(&along, prec).half(prec).sqrt(prec);
            if x.sign().is_ge() { larger } else { across.div(&larger.twice(prec), prec) }
        };
        self.with_both(&y.abs(), |(a, b), (c, d)| Self::spanning(&at(a, c), &at(b, d)))
    }
}
