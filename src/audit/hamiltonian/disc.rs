//! Complex numbers of about 100 bits with a radius, in pairs of doubles (Dekker, Numer. Math. 18, 224).
//!
//! Balls allocate, which is too slow for each entry of a matrix of a million rows.
//!
//! **The bound.** In each part `|low| <= u |high|`. A sum of two parts rounds only at the size of the lows, three times, and
//! errs by under `4 u^2` of the sum of their moduli. A product of two errs by under `8 u^2` of its modulus, the dropped
//! product of the lows included. So a complex product errs by under `12 u^2` of the product of the 1-norms.

use crate::number::doubles::{ROUNDING, two_sum, two_to};
use crate::number::{Ball, RealBall};
use certensor_dense::{Dense, Magnitude};
use num_complex::Complex64;
use std::ops::{Add, Mul, Neg};

const ERROR: f64 = 16.0 * ROUNDING * ROUNDING;
/// Covers the roundings of a radius, and the lows that a size leaves out.
const MARGIN: f64 = 1.0 + 16.0 * ROUNDING;
/// Covers all that underflows in one operation.
const TINY: f64 = 4.0 * f64::MIN_POSITIVE;

/// The numbers within `radius` of `high + low`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disc {
    pub high: Complex64,
    low: Complex64,
    radius: f64,
}

type Pair = (f64, f64);

fn sum(a: Pair, b: Pair) -> Pair {
    let (high, error) = two_sum(a.0, b.0);
    two_sum(high, error + (a.1 + b.1))
}

fn product(a: Pair, b: Pair) -> Pair {
    if a.0 == 0.0 || b.0 == 0.0 {
        return (0.0, 0.0);
    }
    let high = a.0 * b.0;
    two_sum(high, a.0.mul_add(b.0, -high) + (a.0 * b.1 + a.1 * b.0))
}

impl Disc {
    fn new(re: Pair, im: Pair, radius: f64) -> Self {
        Disc { high: Complex64::new(re.0, im.0), low: Complex64::new(re.1, im.1), radius: radius * MARGIN + TINY }
    }

    fn parts(self) -> [Pair; 2] {
        [(self.high.re, self.low.re), (self.high.im, self.low.im)]
    }

    /// A disc of size about 1, and the power of two with which it holds a ball. None if that is not finite.
    pub fn split(ball: &Ball) -> Option<(Self, i64)> {
        if ball.is_exact_zero() {
            return Some((Disc::default(), i64::MIN / 2));
        }
        let doubles = ball.to_doubles()?;
        let [re, im] = [doubles.re, doubles.im].map(|digits| two_sum(digits[0], digits[1]));
        Some((Disc::new(re, im, doubles.radius + doubles.re[2].abs() + doubles.im[2].abs()), doubles.exponent))
    }

    /// A disc that holds a ball, unless that is far beyond the doubles.
    pub fn of(ball: &Ball) -> Option<Self> {
        Disc::split(ball).filter(|(_, exponent)| *exponent < 400).map(|(disc, exponent)| disc.times_two_to(exponent))
    }

    /// `self 2^exponent`. Below the range of doubles the power counts as the least that they hold.
    pub fn times_two_to(self, exponent: i64) -> Self {
        let (scale, [re, im]) = (two_to(exponent), self.parts());
        let radius = if scale == 0.0 { (self.size() + self.radius) * f64::MIN_POSITIVE } else { self.radius * scale };
        Disc::new((re.0 * scale, re.1 * scale), (im.0 * scale, im.1 * scale), radius)
    }

    /// A ball that holds it.
    pub fn ball(self) -> Ball {
        let part = |(high, low): Pair| RealBall::from_doubles(&[high, low], self.radius, 0, 128);
        let [re, im] = self.parts();
        Ball::new(part(re), part(im))
    }

    pub fn conj(self) -> Self {
        Disc { high: self.high.conj(), low: self.low.conj(), ..self }
    }

    /// About its 1-norm.
    pub fn size(self) -> f64 {
        self.high.l1_norm()
    }

    pub fn radius(self) -> f64 {
        self.radius
    }

    pub fn may_be_zero(self) -> bool {
        self.size() <= 2.0 * self.radius
    }

    /// Bounds on the distance of its points from a finite number. Two subtractions and the modulus round once each.
    pub fn distance(self, from: Complex64) -> [f64; 2] {
        let gap = from - self.high - self.low;
        let gap = if gap.im == 0.0 { gap.re.abs() } else { gap.norm() };
        let doubt = 8.0 * ROUNDING * (gap + self.low.l1_norm()) + self.radius * MARGIN;
        [gap - doubt, gap + doubt]
    }

    /// A matrix of discs, with one radius for all. If the centres are real then so is the matrix, and a radius bounds
    /// imaginary parts that it does not show: those change the real part of a product only as much as real errors would.
    pub fn dense(shape: [usize; 2], entries: &[Disc], planes: usize) -> Dense {
        let is_complex = entries.iter().any(|disc| disc.high.im != 0.0);
        let limb = |of: fn(&Disc) -> Complex64| {
            let (re, im): (Vec<f64>, Vec<f64>) = entries.iter().map(of).map(|z| (z.re, z.im)).unzip();
            Dense::from_floats([1, shape[0], shape[1]], &re, is_complex.then_some(&im))
        };
        let radii = entries.iter().map(|disc| Magnitude::from(disc.radius));
        let radius = radii.fold(Magnitude::ZERO, |squares, radius| squares + radius * radius).sqrt();
        limb(|disc| disc.high).plus(&limb(|disc| disc.low), planes).widened(radius)
    }
}

impl Add for Disc {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let ([a, b], [c, d]) = (self.parts(), other.parts());
        Disc::new(sum(a, c), sum(b, d), self.radius + other.radius + ERROR * (self.size() + other.size()))
    }
}

impl Mul for Disc {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let ([a, b], [c, d], (own, theirs)) = (self.parts(), other.parts(), (self.size(), other.size()));
        let radius = own * other.radius + self.radius * (theirs + other.radius) + ERROR * own * theirs;
        Disc::new(sum(product(a, c), product((-b.0, -b.1), d)), sum(product(a, d), product(b, c)), radius)
    }
}

impl Neg for Disc {
    type Output = Self;

    fn neg(self) -> Self {
        Disc { high: -self.high, low: -self.low, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::number::{Function, Rational};

    #[test]
    fn sums_and_products_hold_the_truth_and_little_else() {
        let number = |k: i64| {
            let part = |seed: i64| RealBall::from_rational(&Rational::new((k * seed) % 97 - 48, 7), 400);
            Ball::new(part(31), part(59)).apply(Function::Exp, 400)
        };
        let disc = |ball: &Ball| Disc::of(ball).unwrap();
        for k in 0..500 {
            let (a, b) = (number(k), number(3 * k + 1));
            let nearly_opposite = a.neg().add(&b.times_two_to(-60), 400);
            let cases = [
                (disc(&a) * disc(&b), a.mul(&b, 400)),
                (disc(&a) + disc(&b), a.add(&b, 400)),
                (disc(&a) + disc(&nearly_opposite), b.times_two_to(-60)),
                (disc(&a).times_two_to(-1050), a.times_two_to(-1050)),
            ];
            for (found, truth) in cases {
                assert!(found.ball().encloses(&truth), "{k}: {found:?}");
                assert!(found.radius < 1e-29 * (1.0 + disc(&a).size()) * (1.0 + disc(&b).size()));
            }
            let [least, most] = disc(&a).distance(disc(&a).high);
            let gap = a.sub(&crate::audit::ball(disc(&a).high), 400).abs(400).mid_f64();
            assert!(least <= gap && gap <= most && most - least < 1e-29 * disc(&a).size());
        }
    }
}
