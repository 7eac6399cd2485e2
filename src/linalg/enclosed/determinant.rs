//! The determinant, after triangular matrices on either side have brought the matrix near the identity.
//!
//! If E has the eigenvalues x and a Frobenius norm e below 1, then `log(det(1 + E)) - trace(E)` is the sum of
//! `log(1 + x) - x`. Each is at most `|x|^2/(1 - e)`, and by Schur's inequality the `|x|^2` add up to at most `e^2`.

use super::inverse::factorised;
use super::{NEAR, Products, equilibrated, higher_powers, rounds};
use crate::budget::{Budget, Stop};
use crate::linalg::Matrix;
use crate::number::{Ball, Function, RealBall};
use certensor_dense::{Dense, Floats};

/// The determinant of a square matrix, if it is shown not to be 0.
pub fn determinant(matrix: &Matrix<Ball>, bits: u32, budget: &Budget) -> Result<Option<Ball>, Stop> {
    let (products, (scaled, shifts)) = (Products::new(bits, budget), equilibrated(matrix));
    let Some(mut current) = products.dense(&scaled)? else { return Ok(None) };
    let (identity, prec) = (Dense::identity(matrix.side()), products.bits() + 32);
    // The determinant of `current`, over that of `matrix`.
    let mut gained = Ball::one().times_two_to(shifts.iter().flatten().sum());
    for _ in rounds(products) {
        let excess = products.minus(&current, &identity);
        let (size, floor) = (excess.norm(), excess.radius());
        if higher_powers(size) <= floor && floor.is_finite() {
            // The n errors on the diagonal add up to at most `sqrt(n)` times their norm.
            let error = floor * (matrix.side() as f64).sqrt().next_up().into() + higher_powers(size);
            let error = RealBall::within(error);
            let error = Ball::new(error.clone(), if excess.is_real() { RealBall::zero() } else { error });
            let trace = products.diagonal(&excess).iter().fold(error, |sum, entry| sum.add(entry, prec));
            return Ok(Some(trace.apply(Function::Exp, prec).div(&gained, prec)));
        }
        let (order, [lower, upper]) = if size < NEAR.into() {
            // To first order these take away the two triangles of the excess.
            let correction = products.minus(&identity, &excess.rounded(8 + -size.log2() as u32));
            let lower = products.plus(&identity, &correction.clone().masked(&|row, column| row > column));
            (None, [lower, correction])
        } else {
            let (floats, exponent) = products.floats(&current)?;
            let Some((order, inverses)) = factorised(&floats, Floats::triangular_inverses) else { break };
            let [lower, upper] = inverses.each_ref().map(|inverse| Dense::from(inverse).rounded(53));
            (Some(order), [lower, upper.times_two_to(-exponent)])
        };
        let mut lower = lower.centre().masked(&|row, column| row >= column).centre();
        let upper = upper.centre().masked(&|row, column| row <= column).centre();
        for factor in [&lower, &upper] {
            gained = products.diagonal(factor).iter().fold(gained, |product, entry| product.mul(entry, prec));
        }
        if let Some(order) = order {
            gained = if is_odd(&order) { gained.neg() } else { gained };
            let chooser =
                Floats::from_fn(order.len(), order.len(), &|row, column| f64::from(order[row] == column).into());
            lower = products.times(&lower, &Dense::from(&chooser))?;
        }
        current = products.times(&products.times(&lower, &current)?, &upper)?;
        if current.radius() > NEAR.into() {
            break;
        }
    }
    Ok(None)
}

/// Whether a permutation has an odd number of inversions.
fn is_odd(order: &[usize]) -> bool {
    let inversions = |(place, first): (usize, &usize)| order[place..].iter().filter(|&later| later < first).count();
    order.iter().enumerate().map(inversions).sum::<usize>() % 2 == 1
}
