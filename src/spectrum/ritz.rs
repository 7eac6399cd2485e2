//! Turning a few vectors of balls into the best approximate eigenvectors in their span.
//!
//! How good they are is measured afterwards, in `cluster`. That relies on one thing here: [`rotate`] combines vectors
//! and their images with the same exact weights.

use crate::budget::{Budget, Stop};
use crate::number::RealBall;

pub(super) type Vector = Vec<RealBall>;

pub(super) fn dot(a: &[RealBall], b: &[RealBall], bits: u32) -> RealBall {
    a.iter().zip(b).fold(RealBall::zero(), |sum, (a, b)| sum.add(&a.mul(b, bits), bits))
}

/// `target -= factor * source`.
pub(super) fn subtract_multiple(target: &mut [RealBall], factor: &RealBall, source: &[RealBall], bits: u32) {
    target.iter_mut().zip(source).for_each(|(entry, source)| *entry = entry.sub(&source.mul(factor, bits), bits));
}

/// Gram and Schmidt's process. The results are exact numbers, and only nearly orthonormal.
pub(super) fn orthonormalise(vectors: &mut [Vector], bits: u32, budget: &Budget) -> Result<(), Stop> {
    for place in 0..vectors.len() {
        let (done, rest) = vectors.split_at_mut(place);
        for other in done {
            budget.poll()?;
            let share = dot(&rest[0], other, bits).centre(bits);
            subtract_multiple(&mut rest[0], &share, other, bits);
        }
        let length = dot(&rest[0], &rest[0], bits).centre(bits).sqrt(bits);
        rest[0].iter_mut().for_each(|entry| *entry = entry.div(&length, bits).centre(bits));
    }
    Ok(())
}

/// Rayleigh and Ritz's step: combines the vectors, and their images alike, so that the matrix is diagonal on their span
/// up to entries below `2^negligible`. Returns the diagonal, rising.
pub(super) fn rotate(
    vectors: &mut Vec<Vector>,
    images: &mut Vec<Vector>,
    negligible: i64,
    bits: u32,
    budget: &Budget,
) -> Result<Vector, Stop> {
    let count = vectors.len();
    let mut small = vec![vec![RealBall::zero(); count]; count];
    for (j, k) in (0..count).flat_map(|j| (0..=j).map(move |k| (j, k))) {
        budget.poll()?;
        small[j][k] = dot(&vectors[j], &images[k], bits).centre(bits);
        small[k][j] = small[j][k].clone();
    }
    let mut mixing = diagonalise(&mut small, negligible, bits, budget)?;
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by(|&j, &k| small[j][j].sub(&small[k][k], 32).sign().unwrap_or(std::cmp::Ordering::Equal));
    mixing = order.iter().map(|&place| std::mem::take(&mut mixing[place])).collect();
    for old in [vectors, images].into_iter().filter(|_| count > 1) {
        let mix = |weights: &Vector| {
            let mut sum = vec![RealBall::zero(); old[0].len()];
            for (weight, vector) in weights.iter().zip(&*old).filter(|pair| !pair.0.is_exact_zero()) {
                budget.poll()?;
                subtract_multiple(&mut sum, &weight.neg(), vector, bits);
            }
            Ok(sum)
        };
        *old = mixing.iter().map(mix).collect::<Result<_, Stop>>()?;
    }
    Ok(order.into_iter().map(|place| small[place][place].clone()).collect())
}

/// Jacobi's method. Returns the eigenvectors.
fn diagonalise(matrix: &mut [Vector], negligible: i64, bits: u32, budget: &Budget) -> Result<Vec<Vector>, Stop> {
    const MAX_SWEEPS: usize = 40;
    let (count, one) = (matrix.len(), RealBall::one());
    let mut vectors: Vec<Vector> = (0..count).map(|j| (0..count).map(|k| i32::from(j == k).into()).collect()).collect();
    for _ in 0..MAX_SWEEPS {
        let mut is_done = true;
        for (p, q) in (0..count).flat_map(|q| (0..q).map(move |p| (p, q))) {
            if matrix[p][q].log2_upper() <= negligible {
                continue;
            }
            budget.poll()?;
            is_done = false;
            let ratio = matrix[q][q].sub(&matrix[p][p], bits).div(&matrix[p][q].times_two_to(1), bits).centre(bits);
            let secant = |tangent: &RealBall| one.add(&tangent.square(bits), bits).sqrt(bits);
            let tangent = one.div(&ratio.abs().add(&secant(&ratio), bits), bits);
            let cosine = one.div(&secant(&tangent), bits);
            let sine = cosine.mul(&if ratio.is_negative() { tangent.neg() } else { tangent }, bits);
            let turn = |row: &mut Vector| {
                let [c, s] = [&cosine, &sine].map(|factor| [row[p].mul(factor, bits), row[q].mul(factor, bits)]);
                (row[p], row[q]) = (c[0].sub(&s[1], bits).centre(bits), s[0].add(&c[1], bits).centre(bits));
            };
            matrix.iter_mut().chain(&mut vectors).for_each(turn);
            // The rows are the columns just turned, but for the four entries that are turned twice.
            let columns = [p, q].map(|k| matrix.iter().map(|row| row[k].clone()).collect::<Vector>());
            for (k, mut column) in [p, q].into_iter().zip(columns) {
                turn(&mut column);
                matrix[k] = column;
            }
        }
        if is_done {
            break;
        }
    }
    Ok((0..count).map(|k| vectors.iter().map(|row| row[k].clone()).collect()).collect())
}
