//! The lowest few eigenpairs of a real symmetric matrix, refined to any precision and enclosed.
//!
//! **The bound.** Let the k columns of X have `|X'X - 1| <= 1/2`, and let `R = H X - X diag(t)`. Then H has k eigenvalues,
//! counted with repeats, that pair off with the t to within `sqrt(2) |R|/s`, where s is the least singular value of X
//! (Kahan; Parlett, The Symmetric Eigenvalue Problem, Theorem 11.10.1). That is at most twice the Frobenius norm of R.
//! Whoever knows that eigenvalue k + 1 lies above them all knows that they are the lowest k.
//!
//! **The refinement** is Newton's: each residual is found in balls, and its correction in doubles.

use super::floats::Floats;
use crate::budget::{Budget, Stop};
use crate::number::{Ball, RealBall};

type Vector = Vec<RealBall>;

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

pub(super) fn dot(a: &[RealBall], b: &[RealBall], bits: u32) -> RealBall {
    a.iter().zip(b).fold(RealBall::zero(), |sum, (a, b)| sum.add(&a.mul(b, bits), bits))
}

/// Subtracts a multiple of `source`.
pub(super) fn reduce(target: &mut [RealBall], factor: &RealBall, source: &[RealBall], bits: u32) {
    target.iter_mut().zip(source).for_each(|(entry, source)| *entry = entry.sub(&source.mul(factor, bits), bits));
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
                reduce(residual, value, vector, bits);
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
    floats.pattern.rows().map(entry).collect()
}

/// Gram and Schmidt's process. The results are exact numbers, and only nearly orthonormal.
fn orthonormalise(vectors: &mut [Vector], bits: u32, budget: &Budget) -> Result<(), Stop> {
    for place in 0..vectors.len() {
        let (done, rest) = vectors.split_at_mut(place);
        for other in done {
            budget.poll()?;
            let share = dot(&rest[0], other, bits).centre(bits);
            reduce(&mut rest[0], &share, other, bits);
        }
        let length = dot(&rest[0], &rest[0], bits).centre(bits).sqrt(bits);
        rest[0].iter_mut().for_each(|entry| *entry = entry.div(&length, bits).centre(bits));
    }
    Ok(())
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

/// Rayleigh and Ritz's step: combines the vectors, and their images alike, so that the matrix is diagonal on their span
/// up to entries below `2^negligible`. Returns the diagonal, rising.
fn rotate(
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
                reduce(&mut sum, &weight.neg(), vector, bits);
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
