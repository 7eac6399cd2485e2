//! Each [`Function`] of a complex ball, on its principal branch.
//!
//! The defining formulas cancel badly and cross cuts that the functions do not have. So each part is computed from
//! a real formula without cancellation, and the side of a cut is chosen apart, from the sign of the imaginary part.

use super::rounding::Dyadic;
use super::{Ball, RealBall, guarded};
use crate::number::Function;

impl Ball {
    /// The function's value at every point. A ball that straddles a cut gets the values of both sides.
    pub fn apply(&self, function: Function, prec: u32) -> Self {
        if let Some(value) = self.apply_if_narrow(function, prec) {
            return value;
        }
        if self.is_real()
            && let Some(value) = self.re.apply_if_real(function, prec)
        {
            return Ball::real(value);
        }
        let work = guarded(prec);
        // Each identity `f(z) = i^after g(i^before z)` below follows from the defining formulas, so it holds on the cuts.
        let turned = |before, g, after| self.times_i_power(before).apply(g, prec).times_i_power(after);
        let value = match function {
            Function::Re => return Ball::real(self.re.clone()),
            Function::Im => return Ball::real(self.im.clone()),
            Function::Conj => return self.conj(),
            Function::Floor => return Ball::real(self.re.floor()),
            Function::Abs => return Ball::real(self.abs(prec)),
            Function::Arg => return Ball::real(self.im.atan2(&self.re, prec)),
            Function::Sin => return turned(1, Function::Sinh, -1),
            Function::Cos => return turned(1, Function::Cosh, 0),
            Function::Tan => return turned(1, Function::Tanh, -1),
            Function::Atan => return turned(1, Function::Atanh, -1),
            Function::Asinh => return turned(-1, Function::Asin, 1),
            Function::Exp => self.exp(work),
            Function::Sinh => self.hyperbolic(RealBall::sinh, RealBall::cosh, work),
            Function::Cosh => self.hyperbolic(RealBall::cosh, RealBall::sinh, work),
            Function::Tanh => self.tanh(work),
            _ if !self.is_finite() => return Ball::unknown(),
            Function::Log => self.log(work),
            Function::Sqrt => self.sqrt(work),
            Function::Asin => Ball::new(self.asin_real_part(work), self.asin_imaginary_part(work)),
            Function::Acos => Ball::new(self.acos_real_part(work), self.asin_imaginary_part(work).neg()),
            Function::Acosh => self.acosh(work),
            Function::Atanh => self.atanh(work),
        };
        value.with_precision(prec)
    }

    pub(super) fn exp(&self, prec: u32) -> Self {
        let (sin, cos) = self.im.sin_cos(prec);
        Ball::new(cos, sin).scale(&self.re.exp(prec), prec)
    }

    /// `f(x + iy) = f(x) cos(y) + i f'(x) sin(y)` for `sinh` and `cosh`.
    fn hyperbolic(&self, f: RealFunction, derivative: RealFunction, prec: u32) -> Self {
        let (sin, cos) = self.im.sin_cos(prec);
        Ball::new(f(&self.re, prec).mul(&cos, prec), derivative(&self.re, prec).mul(&sin, prec))
    }

    /// `(t + i s^2 sin(y) cos(y)) / (t^2 + s^2 cos(y)^2)` with `t = tanh(x)` and `s = 1/cosh(x)`. Nothing overflows,
    /// and the denominator is 0 exactly at the poles.
    fn tanh(&self, prec: u32) -> Self {
        if self.is_imaginary() {
            return Ball::imaginary(self.im.tan(prec));
        }
        let (t, s) = (self.re.tanh(prec), self.re.sech(prec));
        let (sin, cos) = self.im.sin_cos(prec);
        let (sin, cos) = (sin.mul(&s, prec), cos.mul(&s, prec));
        let denominator = Ball::new(t.clone(), cos.clone()).abs_squared(prec);
        Ball::new(t, sin.mul(&cos, prec)).div(&Ball::real(denominator), prec)
    }

    pub(super) fn log(&self, prec: u32) -> Self {
        if !self.excludes_zero() {
            return Ball::unknown();
        }
        Ball::new(self.re.log_hypot(&self.im, prec), self.im.atan2(&self.re, prec))
    }

    fn sqrt(&self, prec: u32) -> Self {
        let im = self.signed_by_side(|half| half.re.neg().root_real_part(&half.im, prec));
        Ball::new(self.re.root_real_part(&self.im, prec), im)
    }

    /// The range of a function that is `f(x + i|y|)` for `y >= 0` and minus that for `y < 0`.
    fn signed_by_side(&self, f: impl Fn(&Ball) -> RealBall) -> RealBall {
        let on = |y: RealBall| f(&Ball::new(self.re.clone(), y.positive_part()));
        if self.im.is_nonnegative() {
            f(self)
        } else if self.im.is_negative() {
            f(&self.conj()).neg()
        } else {
            on(self.im.clone()).union(&on(self.im.neg()).neg())
        }
    }

    /// The values of `f` at the two points `x + i|y|` where `Re asin` is least and greatest. That part rises with
    /// `x`, and moves towards 0 as `|y|` grows.
    fn at_asin_extremes(&self, f: impl Fn(&Dyadic, &Dyadic) -> RealBall) -> RealBall {
        self.re.with_both(&self.im.abs(), |(left, right), (near, far)| {
            let least = f(left, if left.sign().is_ge() { far } else { near });
            if self.is_exact() { least } else { least.union(&f(right, if right.sign().is_ge() { near } else { far })) }
        })
    }

    /// `Re asin(z) = atan2(x, ac + bd)`, continuous across the cuts.
    fn asin_real_part(&self, prec: u32) -> RealBall {
        self.at_asin_extremes(|x, y| {
            let [a, b, c, d] = root_parts(x, y, prec);
            RealBall::point(x).atan2(&a.mul_add_mul(&c, &b, &d, prec), prec)
        })
    }

    /// `Re acos(z) = 2 atan2(a, c)`, which keeps its accuracy near 1 where `pi/2 - asin(z)` would not.
    fn acos_real_part(&self, prec: u32) -> RealBall {
        self.at_asin_extremes(|x, y| {
            let [a, _, c, _] = root_parts(x, y, prec);
            a.atan2(&c, prec).twice(prec)
        })
    }

    /// `Re acosh(z) = |Im asin(z)| = asinh(ad + bc)`. Its level curves are the ellipses with foci 1 and -1, so it
    /// rises with `|x|` and with `|y|`.
    fn acosh_real_part(&self, prec: u32) -> RealBall {
        let at = |x: &Dyadic, y: &Dyadic| {
            let [a, b, c, d] = root_parts(x, y, prec);
            a.mul_add_mul(&d, &b, &c, prec).asinh(prec)
        };
        self.re.abs().with_both(&self.im.abs(), |(a, b), (c, d)| RealBall::spanning(&at(a, c), &at(b, d)))
    }

    /// `Im asin(z)` has the sign of `y`. On the real axis it is positive left of -1 and negative right of 1.
    fn asin_imaginary_part(&self, prec: u32) -> RealBall {
        let size = |x: RealBall, y: RealBall| Ball::new(x, y).acosh_real_part(prec);
        let off_axis = |y: &RealBall| (!y.is_nonpositive()).then(|| size(self.re.clone(), y.positive_part()));
        let on_axis = (!self.im.excludes_zero()).then(|| {
            let at = |x: &Dyadic| size(RealBall::point(x), RealBall::zero()).negated_if(x.sign().is_gt());
            self.re.with_ends(|left, right| RealBall::spanning(&at(right), &at(left)))
        });
        let pieces = [off_axis(&self.im), off_axis(&self.im.neg()).map(|below| below.neg()), on_axis];
        pieces.into_iter().flatten().reduce(|a, b| a.union(&b)).expect("a point is above, below or on the axis")
    }

    /// `Im acosh(z)` is `Re acos(z)` on and above the real axis, and minus that below.
    fn acosh(&self, prec: u32) -> Self {
        Ball::new(self.acosh_real_part(prec), self.signed_by_side(|half| half.acos_real_part(prec)))
    }

    /// The real part is odd in `x`, and is `log1p(4x/|1 - z|^2)/4` for `x >= 0`. The imaginary part is
    /// `(arg(1 + z) - arg(1 - z))/2`, whose terms do not cancel.
    fn atanh(&self, prec: u32) -> Self {
        if self.is_imaginary() {
            return Ball::imaginary(self.im.atan(prec));
        }
        let (one, four) = (RealBall::one(), RealBall::from(4));
        let right_half = |x: RealBall| {
            let x = x.positive_part();
            let distance = one.sub(&x, prec).hypot(&self.im, prec);
            x.div(&distance, prec).div(&distance, prec).mul(&four, prec).log1p(prec).div(&four, prec)
        };
        let re = right_half(self.re.clone()).sub(&right_half(self.re.neg()), prec);
        let plus = self.im.atan2(&one.add(&self.re, prec), prec);
        let minus = self.im.neg().atan2(&one.sub(&self.re, prec), prec);
        Ball::new(re, plus.sub(&minus, prec).half(prec))
    }
}

type RealFunction = fn(&RealBall, u32) -> RealBall;

/// The non-negative `[a, b, c, d]` with `sqrt(1 - z) = a - ib` and `sqrt(1 + z) = c + id`, as `z` nears `x + iy`
/// from above, for `y >= 0`. The parts of the inverse sine and cosines follow from them with no subtraction.
fn root_parts(x: &Dyadic, y: &Dyadic, prec: u32) -> [RealBall; 4] {
    let (x, y, one) = (RealBall::point(x), RealBall::point(y), RealBall::one());
    let (minus, plus) = (one.sub(&x, prec), one.add(&x, prec));
    [&minus, &minus.neg(), &plus, &plus.neg()].map(|real| real.root_real_part(&y, prec))
}

impl RealBall {
    /// The value of a function that is real wherever it is defined on this interval.
    fn apply_if_real(&self, function: Function, prec: u32) -> Option<Self> {
        let f: RealFunction = match function {
            Function::Exp => Self::exp,
            Function::Sin => return Some(self.sin_cos(prec).0),
            Function::Cos => return Some(self.sin_cos(prec).1),
            Function::Tan => Self::tan,
            Function::Sinh => Self::sinh,
            Function::Cosh => Self::cosh,
            Function::Tanh => Self::tanh,
            Function::Atan => Self::atan,
            Function::Asinh => Self::asinh,
            Function::Log if self.is_nonnegative() => Self::log,
            Function::Sqrt if self.is_nonnegative() => Self::sqrt,
            Function::Asin if self.is_within_one() => Self::asin,
            Function::Acos if self.is_within_one() => Self::acos,
            Function::Atanh if self.is_within_one() => Self::atanh,
            Function::Acosh if self.sub(&Self::one(), 2).is_nonnegative() => Self::acosh,
            _ => return None,
        };
        Some(f(self, prec))
    }
}
