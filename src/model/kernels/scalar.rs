//! Functions of one number.

use crate::array::Reason;
use crate::budget::Budget;
use crate::model::Entry;
use crate::number::doubles::{normalise, two_to};
use crate::number::{Ball, Rational};
use num_complex::{Complex32, Complex64};
use std::f64::consts::{LN_2, PI};

/// `f32`, `f64` or a complex number of either.
pub trait Number: Copy + Send + Sync {
    /// The same number.
    fn widen(self) -> Complex64;
    /// The nearest number. A real type gives NaN for a number that is not real.
    fn narrow(value: Complex64) -> Self;
}

impl Number for Complex64 {
    fn widen(self) -> Complex64 {
        self
    }

    fn narrow(value: Complex64) -> Self {
        value
    }
}

impl Number for Complex32 {
    fn widen(self) -> Complex64 {
        Complex64::new(self.re.into(), self.im.into())
    }

    fn narrow(value: Complex64) -> Self {
        Complex32::new(value.re as f32, value.im as f32)
    }
}

impl Number for f64 {
    fn widen(self) -> Complex64 {
        self.into()
    }

    fn narrow(value: Complex64) -> Self {
        if value.im == 0.0 { value.re } else { f64::NAN }
    }
}

impl Number for f32 {
    fn widen(self) -> Complex64 {
        f64::from(self).into()
    }

    fn narrow(value: Complex64) -> Self {
        f64::narrow(value) as f32
    }
}

/// The principal `log(cosh(z))`, within a few roundings of its modulus: for tiny `z`, huge `z` and near zeros of `cosh`.
pub fn log_cosh<T: Number>(z: T) -> T {
    let Complex64 { re: x, im: y } = z.widen();
    // cosh z = cosh x (cos y + i tanh x sin y), and |cosh z|^2 = sinh^2 x + cos^2 y = 1 + sinh^2 x - sin^2 y.
    let (sin, cos) = y.sin_cos();
    let re = if x.abs() > 20.0 {
        // What is left out is below exp(-40).
        x.abs() - LN_2
    } else {
        let sinh = x.sinh();
        match (sinh - sin) * (sinh + sin) {
            excess if excess > -0.5 => 0.5 * excess.ln_1p(),
            _ => sinh.hypot(cos).ln(),
        }
    };
    T::narrow(Complex64::new(re, if y == 0.0 { 0.0 } else { (x.tanh() * sin + 0.0).atan2(cos) }))
}

/// The logarithm of the mean of `exp(value * field)` over a hidden spin's values.
pub(super) fn log_mean(values: &[f64], field: Complex64) -> Complex64 {
    match *values {
        [first, second] if first == -second => log_cosh(field * first),
        _ => {
            let lead = values.iter().copied().max_by(|a, b| (a * field.re).total_cmp(&(b * field.re))).unwrap_or(0.0);
            let sum: Complex64 = values.iter().map(|value| (field * (value - lead)).exp()).sum();
            field * lead + (sum / values.len() as f64).ln()
        }
    }
}

/// The exponential, real for the logarithm of a negative number.
pub(super) fn exp(log: Complex64) -> Complex64 {
    match log.im.abs() {
        0.0 => log.re.exp().into(),
        PI => (-log.re.exp()).into(),
        _ => log.exp(),
    }
}

/// The logarithm of a number whose square is in range.
#[inline]
pub(super) fn ln(z: Complex64) -> Complex64 {
    Complex64::new(0.5 * z.norm_sqr().ln(), z.arg())
}

/// `mantissa * 2^twos`.
#[derive(Clone, Copy)]
pub(super) struct Scaled {
    pub mantissa: Complex64,
    pub twos: i64,
}

impl Scaled {
    /// A model's factor, which may be far outside the range of doubles.
    pub fn of(entry: &Entry, budget: &Budget) -> Result<Self, Reason> {
        const PREC: u32 = 100;
        let ball = entry.enclose(PREC, budget)?;
        let twos = if ball.excludes_zero() { ball.log2_upper() } else { 0 };
        let scale = Rational::from(2).pow(twos.unsigned_abs())?;
        let scale = Ball::from_rational(&scale, PREC);
        let ball = if twos > 0 { ball.div(&scale, PREC) } else { ball.mul(&scale, PREC) };
        // A power of two gets the mantissa 1, whose logarithm is exact.
        let mut mantissa = [Complex64::new(ball.re().mid_f64(), ball.im().mid_f64())];
        let twos = twos + normalise(&mut mantissa);
        Ok(Scaled { mantissa: mantissa[0], twos })
    }

    pub fn value(self) -> Complex64 {
        let twos = self.twos.clamp(-3000, 3000);
        self.mantissa * two_to(twos / 3) * two_to(twos / 3) * two_to(twos - twos / 3 * 2)
    }

    pub fn ln(self) -> Complex64 {
        // Adding 0 takes a negative number to the upper side of the cut.
        Complex64::new(self.mantissa.re, self.mantissa.im + 0.0).ln() + self.twos as f64 * LN_2
    }
}
