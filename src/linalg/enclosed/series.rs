//! Powers and the exponential, by repeated squaring.

use super::Products;
use super::support::Support;
use crate::budget::{Budget, Stop};
use crate::linalg::Matrix;
use crate::number::balanced::try_power;
use crate::number::{Ball, Rational, RealBall};
use certensor_dense::{Dense, Magnitude};
use std::num::NonZeroU64;

/// The most squarings in an exponential.
const MAX_SQUARINGS: f64 = 4096.0;

/// A power of a square matrix.
pub fn power(
    matrix: &Matrix<Ball>,
    exponent: NonZeroU64,
    bits: u32,
    budget: &Budget,
) -> Result<Option<Matrix<Ball>>, Stop> {
    let products = Products::new(bits + exponent.ilog2(), budget);
    let Some(base) = products.dense(matrix)? else { return Ok(None) };
    let power = try_power(products.with_norm(base)?, exponent, |a, b| products.normed_product(a, b))?;
    let support = try_power(Support::of(matrix), exponent, |a, b| Ok::<_, Stop>(a.times(b)))?;
    Ok(Some(support.applied_to(products.balls(&power.0))))
}

/// The exponential of a square matrix: Taylor's series at `A/2^s`, squared s times.
///
/// If X has a spectral norm x up to 1, the terms after degree m add up to at most `2 |X| x^m/(m + 1)!` in Frobenius norm.
pub fn exponential(matrix: &Matrix<Ball>, bits: u32, budget: &Budget) -> Result<Option<Matrix<Ball>>, Stop> {
    let Some(rough) = Products::new(0, budget).dense(matrix)? else { return Ok(None) };
    let norm = Products::new(0, budget).spectral_norm(&rough)? + rough.radius();
    let squarings = (norm.log2() + 1.0 + f64::from(bits).cbrt() / 2.0).ceil().max(0.0);
    if squarings > MAX_SQUARINGS {
        return Ok(None);
    }
    let products = Products::new(bits + squarings as u32, budget);
    let Some(whole) = products.dense(matrix)? else { return Ok(None) };
    let (small, norm) = (whole.times_two_to(-squarings as i64), norm.times_two_to(-squarings as i64));
    let (mut degree, mut rest) = (0, small.norm().times_two_to(1));
    while rest > Magnitude::two_to(-i64::from(products.bits())) {
        degree += 1;
        rest = rest * norm * (1.0 / (degree + 1) as f64).next_up().into();
    }
    let mut result = products.with_norm(products.taylor_polynomial(small, degree)?.widened(rest))?;
    for _ in 0..squarings as u32 {
        result = products.normed_product(&result, &result)?;
    }
    Ok(Some(Support::of(matrix).of_series().applied_to(products.balls(&result.0))))
}

/// A matrix and a bound on its spectral norm, so that a product does not multiply errors by the Frobenius norm.
type Normed = (Dense, Magnitude);

impl Products<'_> {
    fn with_norm(self, matrix: Dense) -> Result<Normed, Stop> {
        self.spectral_norm(&matrix).map(|norm| (matrix, norm))
    }

    fn normed_product(self, a: &Normed, b: &Normed) -> Result<Normed, Stop> {
        self.with_norm(self.times_within(&a.0, &b.0, [a.1, b.1])?)
    }

    /// `sum(x^k/k!)` up to this degree, in about `2 sqrt(degree)` products (Paterson and Stockmeyer).
    fn taylor_polynomial(self, x: Dense, degree: usize) -> Result<Dense, Stop> {
        let (stride, prec) = ((degree + 1).isqrt(), self.bits() + 32);
        self.allow(x.size() * stride)?;
        let mut powers = vec![Dense::identity(x.shape()[1]), x];
        while powers.len() <= stride {
            powers.push(self.times(&powers[powers.len() - 1], &powers[1])?);
        }
        let over = |previous: &Ball, k: usize| {
            previous.scale(&RealBall::from_rational(&Rational::new(1, k as i64), prec), prec)
        };
        let coefficients = (1..=degree).fold(vec![Ball::one()], |mut all, k| {
            all.push(over(&all[k - 1], k));
            all
        });
        let mut sum: Option<Dense> = None;
        for block in coefficients.chunks(stride).rev() {
            sum = sum.map(|sum| self.times(&sum, &powers[stride])).transpose()?;
            for (power, coefficient) in powers.iter().zip(block) {
                let term = self.scaled(power, coefficient)?;
                sum = Some(sum.map_or_else(|| term.clone(), |sum| self.plus(&sum, &term)));
            }
        }
        Ok(sum.expect("there is a coefficient"))
    }
}
