//! The inverse, by Newton's iteration from a guess in doubles.
//!
//! If `E = 1 - A R` has a norm e below 1, then A is invertible, and its inverse is `R (1 + E + E^2 + ...)`. That is within
//! `|R| e^2/(1 - e)` of `R + R E`. Where doubles cannot make e small, `A R` is still far better conditioned than A, and is
//! inverted in its turn (Rump, *Inversion of extremely ill-conditioned matrices in floating-point*, 2009).

use super::support::Support;
use super::{NEAR, Products, equilibrated, higher_powers, rescaled, rounds};
use crate::budget::{Budget, Stop};
use crate::linalg::Matrix;
use crate::number::Ball;
use certensor_dense::{Dense, Floats};

/// The inverse of a square matrix, if it is shown to have one.
pub fn inverse(matrix: &Matrix<Ball>, bits: u32, budget: &Budget) -> Result<Option<Matrix<Ball>>, Stop> {
    let (products, (scaled, [rows, columns])) = (Products::new(bits, budget), equilibrated(matrix));
    let Some(dense) = products.dense(&scaled)? else { return Ok(None) };
    let Some(found) = products.inverse(&dense)? else { return Ok(None) };
    // By Cayley and Hamilton the inverse is a polynomial in the matrix.
    Ok(Some(Support::of(matrix).of_series().applied_to(rescaled(products.balls(&found), &columns, &rows))))
}

/// What `factorise` makes of these floats, or of some a rounding away if a pivot of these is exactly 0.
pub(super) fn factorised<T>(floats: &Floats, factorise: impl Fn(&Floats) -> Option<T>) -> Option<T> {
    let nudge = |row: usize, column: usize| floats.at(row, column) + f64::from(row == column) * f64::EPSILON;
    factorise(floats).or_else(|| factorise(&Floats::from_fn(floats.rows(), floats.columns(), &nudge)))
}

impl Products<'_> {
    fn float_inverse(self, matrix: &Dense) -> Result<Option<Dense>, Stop> {
        let (floats, exponent) = self.floats(matrix)?;
        Ok(factorised(&floats, Floats::inverse)
            .map(|inverse| Dense::from(&inverse).rounded(53).times_two_to(-exponent)))
    }

    pub(super) fn inverse(self, matrix: &Dense) -> Result<Option<Dense>, Stop> {
        let identity = Dense::identity(matrix.shape()[1]);
        let Some(mut guess) = self.float_inverse(matrix)? else { return Ok(None) };
        for _ in rounds(self) {
            let product = self.times(matrix, &guess)?;
            let residual = self.minus(&identity, &product);
            let (size, floor) = (residual.norm(), residual.radius());
            if floor > NEAR.into() {
                break;
            }
            if size > (4.0 * NEAR).into() {
                let Some(correction) = self.float_inverse(&product)? else { break };
                guess = self.times(&guess, &correction)?.centre();
                continue;
            }
            // What multiplies the residual needs only the bits that it can add, and those of the condition number.
            let condition = (matrix.norm() * guess.norm()).log2();
            let good = -size.log2();
            let correction = self.at_most(good + condition + 8.0).times(&guess, &residual)?;
            let better = self.plus(&guess, &correction);
            if higher_powers(size) <= floor {
                return Ok(Some(better.widened(guess.norm() * higher_powers(size))));
            }
            guess = better.rounded((2.0 * good + condition) as u32);
        }
        Ok(None)
    }
}
