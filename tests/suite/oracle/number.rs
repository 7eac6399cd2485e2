//! Doubles that know when they cannot be trusted.
//!
//! Equality, poles and branch cuts all hang on whether a part is exactly an integer. A part within rounding error of
//! one is taken to be that integer. A part that is close but not that close, or too large for the gap between the two
//! to hold, gives up the whole case.

use super::{Answer, Failure::*};
use certensor::number::Function;
use num_complex::Complex64;
use std::f64::consts::FRAC_PI_2;

const ROUNDING: f64 = 2e-11;
const DISTINCT: f64 = 1e-5;
const LARGEST: f64 = 1e5;
/// Beyond this, `exp` and `tanh` come within rounding error of an integer that they never reach.
const LARGEST_ARGUMENT: f64 = 10.0;

pub const I: Complex64 = Complex64::I;
pub const ZERO: Complex64 = Complex64::ZERO;
pub const ONE: Complex64 = Complex64::ONE;

pub fn tidy(z: Complex64) -> Answer<Complex64> {
    let part = |x: f64| match (x - x.round()).abs() {
        _ if x.abs() > LARGEST => Err(Unsure),
        // Adding 0 turns -0 into 0, which is on the principal side of each cut.
        gap if gap < ROUNDING => Ok(x.round() + 0.0),
        gap if gap > DISTINCT => Ok(x),
        _ => Err(Unsure),
    };
    Ok(Complex64::new(part(z.re)?, part(z.im)?))
}

pub fn real(z: Complex64) -> Answer<f64> {
    if z.im == 0.0 { Ok(z.re) } else { Err(Undefined) }
}

pub fn integer(z: Complex64) -> Answer<i64> {
    if real(z)?.fract() == 0.0 { Ok(z.re as i64) } else { Err(Undefined) }
}

pub fn natural(z: Complex64) -> Answer<usize> {
    integer(z)?.try_into().map_err(|_| Undefined)
}

pub fn divide(a: Complex64, b: Complex64) -> Answer<Complex64> {
    if b == ZERO { Err(Undefined) } else { tidy(a / b) }
}

pub fn power(x: Complex64, y: Complex64) -> Answer<Complex64> {
    match integer(y) {
        Ok(n) if n < 0 => divide(ONE, power(x, -y)?),
        Ok(n) => (0..n).try_fold(ONE, |product, _| tidy(product * x)),
        Err(_) if x == ZERO && y.re > 0.0 => Ok(ZERO),
        Err(_) => apply(Function::Exp, y * log(x)?),
    }
}

fn log(z: Complex64) -> Answer<Complex64> {
    Some(tidy(z)?).filter(|&z| z != ZERO).map(|z| z.ln()).ok_or(Undefined)
}

fn sqrt(z: Complex64) -> Answer<Complex64> {
    Ok(tidy(z)?.sqrt())
}

/// By the formulas of the manual.
pub fn apply(function: Function, z: Complex64) -> Answer<Complex64> {
    use Function::*;
    let (re, im) = (z.re.abs() > LARGEST_ARGUMENT, z.im.abs() > LARGEST_ARGUMENT);
    tidy(match function {
        Exp | Tanh if re => return Err(Unsure),
        Tan if im => return Err(Unsure),
        Exp => z.exp(),
        Log => log(z)?,
        Sqrt => sqrt(z)?,
        Sin => z.sin(),
        Cos => z.cos(),
        Tan => divide(z.sin(), tidy(z.cos())?)?,
        Sinh => z.sinh(),
        Cosh => z.cosh(),
        Tanh => divide(z.sinh(), tidy(z.cosh())?)?,
        Asin => -I * log(I * z + sqrt(1.0 - z * z)?)?,
        Acos => FRAC_PI_2 - apply(Asin, z)?,
        Atan => I / 2.0 * (log(1.0 - I * z)? - log(1.0 + I * z)?),
        Asinh => log(z + sqrt(z * z + 1.0)?)?,
        Acosh => log(z + sqrt(z + 1.0)? * sqrt(z - 1.0)?)?,
        Atanh => (log(1.0 + z)? - log(1.0 - z)?) / 2.0,
        Abs => z.norm().into(),
        Arg => log(z)?.im.into(),
        Re => z.re.into(),
        Im => z.im.into(),
        Conj => z.conj(),
        Floor => real(z).or(Err(Unsure))?.floor().into(),
    })
}
