//! Linear algebra on matrices of narrow balls, at the speed of doubles: guess in floats, then bound the residual.
//!
//! Each result holds for every matrix within the balls. It has about `bits` good bits of its norm, less what the problem's
//! condition takes. `None` says only that nothing was shown. `docs/internals/matrices.md` gives the methods.

mod determinant;
mod eigenvalues;
mod inverse;
mod series;
mod support;
#[cfg(test)]
mod tests;

pub use determinant::determinant;
pub use eigenvalues::{eigenvalues, hermitian_eigenvalues};
pub use inverse::inverse;
pub use series::{exponential, power};

use super::Matrix;
use crate::budget::{Budget, Stop};
use crate::number::{Ball, entry_of_dense, to_dense};
use certensor_dense::{Dense, Floats, GoesOn, Magnitude, bits_in, planes_for};
use rayon::prelude::*;

/// No multiply-add of a factorisation in doubles, which cannot be interrupted, is likely to take longer.
const FLOAT_SECONDS: f64 = 1e-9;

/// Arithmetic on [`Dense`] at one precision, within a budget.
#[derive(Clone, Copy)]
pub struct Products<'a> {
    /// The planes of each result.
    pub planes: usize,
    /// What it polls.
    pub budget: &'a Budget,
}

impl<'a> Products<'a> {
    /// Products with about so many good bits.
    pub fn new(bits: u32, budget: &'a Budget) -> Self {
        Products { planes: planes_for(bits), budget }
    }

    fn bits(self) -> u32 {
        bits_in(self.planes)
    }

    /// The same with no more than about so many bits.
    fn at_most(self, bits: f64) -> Self {
        Products { planes: self.planes.min(planes_for(bits as u32)), ..self }
    }

    fn polling<T>(self, work: impl FnOnce(GoesOn) -> Option<T>) -> Result<T, Stop> {
        work(&|| self.budget.poll().is_ok()).ok_or_else(|| self.budget.poll().err().unwrap_or(Stop::Time))
    }

    /// Fails unless so many more complex entries fit.
    pub fn allow(self, entries: usize) -> Result<(), Stop> {
        self.budget.allow(entries as u128 * 16 * (self.planes as u128 + 2))
    }

    /// `a b`.
    pub fn times(self, a: &Dense, b: &Dense) -> Result<Dense, Stop> {
        self.times_within(a, b, [Magnitude::INFINITE; 2])
    }

    /// `a b`, given bounds on the spectral norms of the centres.
    pub fn times_within(self, a: &Dense, b: &Dense, norms: [Magnitude; 2]) -> Result<Dense, Stop> {
        self.allow(a.size() + b.size() + a.size() / a.shape()[2] * b.shape()[2])?;
        self.polling(|goes_on| a.times_within(b, norms, self.planes, goes_on))
    }

    /// At least the spectral norm of the centre.
    pub fn spectral_norm(self, a: &Dense) -> Result<Magnitude, Stop> {
        self.polling(|goes_on| a.spectral_norm(goes_on))
    }

    /// `a + b`.
    pub fn plus(self, a: &Dense, b: &Dense) -> Dense {
        a.plus(b, self.planes)
    }

    /// `a - b`.
    pub fn minus(self, a: &Dense, b: &Dense) -> Dense {
        a.minus(b, self.planes)
    }

    /// `factor a`.
    fn scaled(self, a: &Dense, factor: &Ball) -> Result<Dense, Stop> {
        let Some(factor) = to_dense([1; 3], &[factor], self.planes) else {
            return Ok(a.clone().widened(Magnitude::INFINITE));
        };
        Ok(self.times(&a.clone().reshaped([1, a.size(), 1]), &factor)?.reshaped(a.shape()))
    }

    /// None if it has no entry, or one that is not finite.
    fn dense(self, matrix: &Matrix<Ball>) -> Result<Option<Dense>, Stop> {
        self.allow(8 * matrix.entries().len())?;
        let shape = [1, matrix.rows(), matrix.columns()];
        Ok(to_dense(shape, matrix.entries(), self.planes).filter(|dense| dense.size() > 0))
    }

    fn balls(self, dense: &Dense) -> Matrix<Ball> {
        let entries = (0..dense.size()).into_par_iter().with_min_len(1024).map(entry_of_dense(dense, self.bits() + 16));
        Matrix::new(dense.shape()[1], dense.shape()[2], entries.collect())
    }

    /// The diagonal of the centre.
    fn diagonal(self, dense: &Dense) -> Vec<Ball> {
        let (side, centre) = (dense.shape()[1], dense.clone().centre());
        (0..dense.size()).step_by(side + 1).map(entry_of_dense(&centre, self.bits() + 64)).collect()
    }

    /// [`Dense::floats`], if there is time to factorise them.
    fn floats(self, dense: &Dense) -> Result<(Floats, i64), Stop> {
        let seconds = (dense.shape()[1] as f64).powi(3) * FLOAT_SECONDS;
        if seconds > self.budget.remaining().as_secs_f64() { Err(Stop::Time) } else { Ok(dense.floats()) }
    }
}

/// A square matrix with its rows and then its columns scaled by powers of two, so that each has an entry near 1. An
/// error in norm then suits them all. Entry j, k was multiplied by `2^(rows[j] + columns[k])`.
fn equilibrated(matrix: &Matrix<Ball>) -> (Matrix<Ball>, [Vec<i64>; 2]) {
    /// Smaller differences of scale are left alone.
    const SLACK: i64 = 4;
    let side = matrix.side();
    let sizes = Matrix::new(side, side, matrix.entries().iter().map(Ball::exponent).collect());
    let shift = |top: Option<i64>| top.filter(|top| top.abs() > SLACK).map_or(0, |top| -top);
    let rows: Vec<i64> = (0..side).map(|j| shift(sizes.row(j).iter().flatten().copied().max())).collect();
    let columns: Vec<i64> =
        (0..side).map(|k| shift((0..side).filter_map(|j| Some(sizes[(j, k)]? + rows[j])).max())).collect();
    (rescaled(matrix.clone(), &rows, &columns), [rows, columns])
}

/// Entry j, k times `2^(rows[j] + columns[k])`.
fn rescaled(mut matrix: Matrix<Ball>, rows: &[i64], columns: &[i64]) -> Matrix<Ball> {
    for (j, row) in rows.iter().enumerate() {
        for (k, column) in columns.iter().enumerate().filter(|(_, column)| row + *column != 0) {
            matrix[(j, k)] = matrix[(j, k)].times_two_to(row + column);
        }
    }
    matrix
}

/// `size^2/(1 - size)` at least: the sum of the higher powers of a number below 1/2. Infinity for a greater one.
fn higher_powers(size: Magnitude) -> Magnitude {
    if size < 0.5.into() { (size * size).times_two_to(1) } else { Magnitude::INFINITE }
}

/// A residual below this shrinks quadratically under a first-order correction. A greater one needs a factorisation.
const NEAR: f64 = 1.0 / 256.0;

/// The most rounds of an iteration that gains at least 16 bits in each, or else will never end.
fn rounds(products: Products) -> std::ops::Range<u32> {
    0..8 + products.bits() / 16
}
