//! The lowest few eigenpairs of a real symmetric matrix, refined to any precision and enclosed.
//!
//! **The bound.** Let the k columns of X have `|X'X - 1| <= 1/2`, and let `R = H X - X diag(t)`. Then H has k eigenvalues,
//! counted with repeats, that pair off with the t to within `sqrt(2) |R|/s`, where s is the least singular value of X
//! (Kahan; Parlett, The Symmetric Eigenvalue Problem, Theorem 11.10.1). That is at most twice the Frobenius norm of R.
//! Whoever knows that eigenvalue k + 1 lies above them all knows that they are the lowest k.
//!
//! **The refinement** is Newton's: each residual is found in balls, and its correction in doubles.

use super::floats::Floats;
use super::ritz::{Vector, dot, orthonormalise, rotate, subtract_multiple};
use crate::budget::{Budget, Stop};
use crate::number::{Ball, RealBall};
use rayon::prelude::*;

/// Approximate eigenpairs.
pub(super) struct Cluster {
    /// The first guesses.
    pub guesses: Vec<Vec<f64>>,
    /// Each holds a vector of about unit length for which the bounds hold.
    pub vectors: Vec<Vector>,
    /// Exact numbers, rising.
    pub values: Vec<RealBall>,
    /// Its upper end bounds the norm of each residual, and how far each value is from an eigenvalue of its own.
    pub radius: RealBall,
}

impl Cluster {
    pub fn new(guesses: Vec<Vec<f64>>) -> Self {
        let vectors = guesses.iter().map(|guess| guess.iter().map(|&x| RealBall::from_f64(x)).collect()).collect();
        Cluster { guesses, vectors, values: Vec::new(), radius: RealBall::unknown() }
    }

    /// Refines until the radius is about `2^-precision`, or stops shrinking. `balls` are the values of the matrix.
    pub fn refine(&mut self, floats: &Floats, balls: &[RealBall], precision: u32) -> Result<(), Stop> {
        let (bits, budget, goal) = (precision + 40, floats.budget, 8 - i64::from(precision));
        budget.allow((4 * self.vectors.len() * floats.side()) as u128 * u128::from(160 + bits / 4))?;
        let (mut vectors, mut before) = (self.vectors.clone(), Ball::INFINITE_BITS);
        while self.radius.log2_upper() > goal {
            orthonormalise(&mut vectors, bits, budget)?;
            let mut residuals = vectors.iter().map(|x| image(floats, balls, x, bits)).collect::<Result<Vec<_>, _>>()?;
            let negligible = (self.radius.log2_upper().min(0) - 56).max(goal - 16);
            let values = rotate(&mut vectors, &mut residuals, negligible, bits, budget)?;
            let mut square = RealBall::zero();
            for ((residual, value), vector) in residuals.iter_mut().zip(&values).zip(&vectors) {
                budget.poll()?;
                subtract_multiple(residual, value, vector, bits);
                square = residual.iter().fold(square, |sum, entry| sum.add(&entry.square(32), 32));
            }
            let radius = square.sqrt(32).times_two_to(1);
            let size = radius.log2_upper();
            if size >= before - 1 || !is_nearly_orthonormal(&vectors, budget)? {
                break;
            }
            before = size;
            if size <= self.radius.log2_upper() {
                (self.vectors, self.values, self.radius) = (vectors.clone(), values.clone(), radius);
            }
            for ((vector, residual), value) in vectors.iter_mut().zip(residuals).zip(values).filter(|_| size > goal) {
                let target = residual.iter().map(|entry| entry.times_two_to(-size).mid_f64()).collect();
                let tolerance = 0.5f64.powi((size - goal + 12).min(46) as i32);
                let step = floats.solve(value.mid_f64(), &self.guesses, None, target, tolerance)?;
                for (entry, step) in vector.iter_mut().zip(step) {
                    *entry = entry.sub(&RealBall::from_f64(step).times_two_to(size), bits);
                }
            }
        }
        Ok(())
    }
}

/// The product of the matrix and a vector.
pub(super) fn image(floats: &Floats, balls: &[RealBall], vector: &[RealBall], bits: u32) -> Result<Vector, Stop> {
    let entry = |cells: &[super::Cell]| {
        floats.budget.poll()?;
        let terms = cells.iter().map(|cell| balls[cell.value as usize].mul(&vector[cell.column as usize], bits));
        Ok(terms.reduce(|sum, term| sum.add(&term, bits)).unwrap_or(RealBall::zero()))
    };
    floats.pattern.par_rows().map(entry).collect()
}

/// Whether each of the k^2 entries of `X'X - 1` is below 1/(2k).
fn is_nearly_orthonormal(vectors: &[Vector], budget: &Budget) -> Result<bool, Stop> {
    let allowed = 0.49 / vectors.len() as f64;
    for (j, k) in (0..vectors.len()).flat_map(|j| (0..=j).map(move |k| (j, k))) {
        budget.poll()?;
        let excess = dot(&vectors[j], &vectors[k], 48).sub(&i32::from(j == k).into(), 48);
        if excess.abs().bounds_f64().1 > allowed {
            return Ok(false);
        }
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Copies of one eigenvector have no residual, and would pass for a repeated eigenvalue.
    #[test]
    fn vectors_that_are_short_or_nearly_parallel_are_refused() {
        let passes = |vectors: &[[f64; 3]]| {
            let vectors: Vec<Vector> = vectors.iter().map(|vector| vector.map(RealBall::from_f64).to_vec()).collect();
            is_nearly_orthonormal(&vectors, &Budget::generous()).unwrap()
        };
        assert!(passes(&[[1.0, 0.0, 0.0], [0.2, 1.0, 0.0]]));
        assert!(!passes(&[[0.7, 0.0, 0.0]]) && !passes(&[[1.0, 0.0, 0.0]; 2]));
        // Each overlap is 0.28, and together they make a norm above 1/2.
        assert!(!passes(&[[1.0, 0.0, 0.0], [0.28, 0.96, 0.0], [0.28, 0.21, 0.937]]));
    }
}
