//! Eigenvalues, after similarities have made the matrix nearly diagonal.
//!
//! **The bound.** Every eigenvalue of `D + E`, for a diagonal D, is within the norm of E of an entry of D (Bauer and Fike).
//! They move continuously as E grows from 0, so a connected union of k such discs holds k of them.
//!
//! **The similarities** are only guessed, and then inverted rigorously. Between entries of D that lie well apart,
//! first-order perturbation theory squares E. Each cluster of near ones is shifted to 0 and diagonalised in doubles.

use super::{Products, rounds};
use crate::budget::{Budget, Stop};
use crate::linalg::Matrix;
use crate::number::{Ball, RealBall};
use certensor_dense::{Dense, Floats, Magnitude};
use num_complex::Complex64;

/// Entries of the diagonal are one cluster if they are within `2^CLUSTER_BITS` times the norm of the rest.
const CLUSTER_BITS: i64 = 20;
/// Each round loses some bits to the Frobenius norms of its similarity.
const GUARD_BITS: u32 = 24;

/// The rising eigenvalues of a square matrix, for each Hermitian one within the balls.
pub fn hermitian_eigenvalues(matrix: &Matrix<Ball>, bits: u32, budget: &Budget) -> Result<Option<Vec<RealBall>>, Stop> {
    let products = Products::new(bits + GUARD_BITS, budget);
    products.dense(matrix)?.map(|dense| products.hermitian_eigenvalues(&dense, bits)).transpose()
}

/// The eigenvalues of a square matrix, rising by real part and then by imaginary part.
///
/// Those whose order is not shown share one ball. Real parts are shown equal only for conjugates in a real matrix.
pub fn eigenvalues(matrix: &Matrix<Ball>, bits: u32, budget: &Budget) -> Result<Option<Vec<Ball>>, Stop> {
    let products = Products::new(bits + GUARD_BITS, budget);
    let Some(dense) = products.dense(matrix)? else { return Ok(None) };
    let (centres, radius) = products.nearly_diagonal(dense.clone(), false, bits)?;
    let (error, prec) = (RealBall::within(radius), products.bits());
    let squares: Vec<Ball> =
        centres.iter().map(|centre| centre.add(&Ball::new(error.clone(), error.clone()), prec)).collect();
    let mut ordered = Vec::new();
    // No square of one strip meets one of another, so each strip holds as many eigenvalues as it has squares.
    for strip in rising_strips(&squares, prec) {
        match &strip[..] {
            // The conjugate of an eigenvalue of a real matrix is one too, in the same strip.
            [only] if dense.is_real() => ordered.push(Ball::real(only.re().clone())),
            [a, b] if dense.is_real() && a.im().mul(b.im(), 32).is_negative() => {
                ordered.extend(if a.im().is_negative() { [a, b] } else { [b, a] }.map(Ball::clone))
            }
            _ => ordered.extend(vec![hull(&strip); strip.len()]),
        }
    }
    Ok(Some(ordered))
}

fn hull(balls: &[Ball]) -> Ball {
    balls.iter().fold(balls[0].clone(), |hull, ball| hull.union(ball))
}

/// The connected parts of a symmetric relation on the numbers below `count`.
fn components(count: usize, meet: impl Fn(usize, usize) -> bool) -> Vec<Vec<usize>> {
    let (mut left, mut found): (Vec<usize>, _) = ((0..count).rev().collect(), Vec::new());
    while let Some(first) = left.pop() {
        let (mut members, mut next) = (vec![first], 0);
        while let Some(&member) = members.get(next) {
            members.extend(left.extract_if(.., |other| meet(member, *other)));
            next += 1;
        }
        found.push(members);
    }
    found
}

/// The balls, gathered so that the real parts in each group lie wholly below those in the next.
fn rising_strips(balls: &[Ball], prec: u32) -> Vec<Vec<Ball>> {
    let groups = components(balls.len(), |j, k| balls[j].re().overlaps(balls[k].re()));
    let mut strips: Vec<Vec<Ball>> =
        groups.iter().map(|group| group.iter().map(|&j| balls[j].clone()).collect()).collect();
    strips.sort_by(|a, b| a[0].re().sub(b[0].re(), prec).sign().unwrap_or(std::cmp::Ordering::Equal));
    strips
}

impl Products<'_> {
    /// For each Hermitian member. That is no further from the Hermitian part of the centre than from the centre, and by
    /// Weyl's inequality its eigenvalues are no further from that part's.
    pub(super) fn hermitian_eigenvalues(self, matrix: &Dense, bits: u32) -> Result<Vec<RealBall>, Stop> {
        let (centre, prec) = (matrix.clone().centre(), self.bits());
        let (centres, radius) =
            self.nearly_diagonal(self.plus(&centre, &centre.adjoint()).times_two_to(-1), true, bits)?;
        let [own, error] = [radius, matrix.radius()].map(RealBall::within);
        let intervals: Vec<Ball> = centres.iter().map(|centre| Ball::real(centre.re().add(&own, prec))).collect();
        let each = |strip: Vec<Ball>| vec![hull(&strip).re().add(&error, prec); strip.len()];
        Ok(rising_strips(&intervals, prec).into_iter().flat_map(each).collect())
    }

    /// A diagonal matrix, and how far from it some matrix lies that is similar to a given member.
    fn nearly_diagonal(self, mut matrix: Dense, is_hermitian: bool, bits: u32) -> Result<(Vec<Ball>, Magnitude), Stop> {
        let goal = matrix.norm().times_two_to(-i64::from(bits) - 4);
        let (mut best, mut idle) = ((self.diagonal(&matrix), Magnitude::INFINITE), 0);
        for _ in rounds(self) {
            let rest = matrix.clone().masked(&|row, column| row != column);
            idle = if rest.norm().times_two_to(2) < best.1 { 0 } else { idle + 1 };
            if rest.norm() < best.1 {
                best = (self.diagonal(&matrix), rest.norm());
            }
            if rest.centre_norm() <= goal.max(rest.radius()) || idle == 2 {
                break;
            }
            let Some(basis) = self.better_basis(&matrix, rest.norm(), is_hermitian)? else { break };
            let Some(inverse) = self.inverse(&basis)? else { break };
            let norms = [self.spectral_norm(&inverse)?, self.spectral_norm(&basis)?];
            let half = self.times_within(&matrix, &basis, [Magnitude::INFINITE, norms[1]])?;
            matrix = self.times_within(&inverse, &half, [norms[0], Magnitude::INFINITE])?;
        }
        Ok(best)
    }

    /// Columns in which the matrix should be nearer to diagonal. Its entries off the diagonal have the norm `rest`.
    fn better_basis(self, matrix: &Dense, rest: Magnitude, is_hermitian: bool) -> Result<Option<Dense>, Stop> {
        let (side, diagonal) = (matrix.shape()[1], self.diagonal(matrix));
        let (near, prec) = (rest.log2() as i64 + CLUSTER_BITS, self.bits());
        let clusters = components(side, |j, k| diagonal[j].sub(&diagonal[k], 32).exponent() <= Some(near));
        let mut places = vec![(0, 0); side];
        for (cluster, members) in clusters.iter().enumerate() {
            members.iter().enumerate().for_each(|(place, &member)| places[member] = (cluster, place));
        }
        let entries = self.balls(&matrix.clone().centre());
        let mut turns = Vec::new();
        for members in &clusters {
            let mut block = entries.select(members, members);
            (0..members.len()).for_each(|k| block[(k, k)] = block[(k, k)].sub(&diagonal[members[0]], prec));
            let Some(block) = Products::new(0, self.budget).dense(&block)? else { return Ok(None) };
            let floats = self.floats(&block)?.0;
            let hermitian = || floats.hermitian_eigenpairs().map(|pairs| pairs.1);
            let Some(turn) = (if is_hermitian { hermitian() } else { floats.eigenvectors() }) else { return Ok(None) };
            turns.push(turn);
        }
        let turn = |row: usize, column: usize| match (places[row], places[column]) {
            ((cluster, j), (other, k)) if cluster == other => turns[cluster].at(j, k),
            _ => Complex64::ZERO,
        };
        let turn = Dense::from(&Floats::from_fn(side, side, &turn)).rounded(53);
        if clusters.len() == 1 {
            return Ok(Some(turn));
        }
        // The correction is about as small as it is accurate.
        let good = self.at_most((matrix.norm().log2() - rest.log2()) + 16.0);
        let first_order = Matrix::try_from_fn(side, side, |j, k| {
            self.budget.poll()?;
            let gap = || diagonal[k].sub(&diagonal[j], good.bits());
            Ok(if places[j].0 == places[k].0 { Ball::zero() } else { entries[(j, k)].div(&gap(), good.bits()) })
        })?;
        let Some(first_order) = good.dense(&first_order)? else { return Ok(None) };
        let correction = good.times(&first_order, &turn)?.rounded(good.bits());
        Ok(Some(self.plus(&turn, &correction).centre()))
    }
}
