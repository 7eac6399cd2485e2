//! Balls to and from unevaluated sums of doubles, without allocation on the way out.

use super::rounding::{Down, Dyadic, Up};
use super::{Ball, RealBall};

/// A ball lies within `radius * 2^exponent` of `(sum(re) + i sum(im)) * 2^exponent`.
///
/// Double `k` of a part is a multiple of `2^(-53 (k + 1))` below `2^(-53 k)` in modulus.
#[derive(Clone, Copy, Debug)]
pub struct Doubles {
    pub re: [f64; 3],
    pub im: [f64; 3],
    pub radius: f64,
    /// The binary exponent of the largest endpoint, or 0 for exact 0.
    pub exponent: i64,
}

const BASE: f64 = (1u64 << 53) as f64;

/// The first three digits of `x/2^exponent` in base `2^53`, with the sign of `x`.
fn digits(x: &Dyadic, exponent: i64) -> [i64; 3] {
    let [low, middle, high] = x.words(192 - exponent);
    let digits = [high >> 11, high << 42 | middle >> 22, middle << 31 | low >> 33];
    digits.map(|digit| (digit & ((1 << 53) - 1)) as i64 * x.sign() as i64)
}

impl Ball {
    /// Its lower left corner to 159 bits, and how far it reaches from there; none if it is not finite.
    pub(crate) fn to_doubles(&self) -> Option<Doubles> {
        let (re, im) = (self.re.ends()?, self.im.ends()?);
        let exponent = [re.0, re.1, im.0, im.1].into_iter().filter_map(Dyadic::exponent).max();
        let part = |(lo, hi)| {
            let Some(exponent) = exponent else { return ([0.0; 3], 0.0) };
            let (lo, hi) = (digits(lo, exponent), digits(hi, exponent));
            // In units of the last digit, each endpoint is less than 1 from its digits.
            let high = (i128::from(hi[0] - lo[0]) << 53) + i128::from(hi[1] - lo[1]);
            let width = match i64::try_from(high) {
                Ok(high) => high as f64 * BASE + (hi[2] - lo[2]) as f64,
                Err(_) => high as f64 * BASE,
            };
            let doubles = [lo[0] as f64 / BASE, lo[1] as f64 / (BASE * BASE), lo[2] as f64 / (BASE * BASE * BASE)];
            (doubles, (width + 4.0) / (BASE * BASE * BASE))
        };
        let ((re, re_radius), (im, im_radius)) = (part(re), part(im));
        // The factor covers the roundings above, and the last digit where it was dropped.
        Some(Doubles { re, im, radius: (re_radius + im_radius) * 1.001, exponent: exponent.unwrap_or(0) })
    }
}

impl RealBall {
    /// Every number within `radius * 2^exponent` of `sum(doubles) * 2^exponent`.
    pub(crate) fn from_doubles(doubles: &[f64], radius: f64, exponent: i64, prec: u32) -> Self {
        if !radius.is_finite() || !doubles.iter().all(|x| x.is_finite()) {
            return Self::unknown();
        }
        let end = |radius: f64, round| Dyadic::from_sum(radius, doubles, exponent, prec, round);
        Self::between(end(-radius.abs(), Down), end(radius.abs(), Up))
    }
}
