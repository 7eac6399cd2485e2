//! Guesses in doubles: the lowest eigenvectors by Lanczos's method, and linear systems by conjugate gradients.
//!
//! Nothing here is trusted.

use super::floats::{Floats, LIFT, add_multiple, dot};
use super::pattern::Cell;
use crate::budget::Stop;
use crate::number::scramble::scramble;
use rayon::prelude::*;

/// The residual at which an eigenvector is as good as the plain recurrence makes it.
const CONVERGED: f64 = 1e-13;

/// Returns the length that it had.
fn normalise(vector: &mut [f64]) -> f64 {
    let length = dot(vector, vector).sqrt();
    vector.iter_mut().for_each(|entry| *entry /= length.max(f64::MIN_POSITIVE));
    length
}

impl Floats<'_> {
    fn most_steps(&self) -> usize {
        (20 * self.side() + 200).min(200_000)
    }

    /// The product with `vector`, once the orthonormal vectors `lifted` are moved out of the way.
    fn apply(&self, vector: &[f64], lifted: &[Vec<f64>]) -> Result<Vec<f64>, Stop> {
        self.budget.poll()?;
        let term = |cell: &Cell| self.values[cell.value as usize] * vector[cell.column as usize];
        let mut image: Vec<f64> = self.pattern.par_rows().map(|row| row.iter().map(term).sum()).collect();
        lifted.iter().for_each(|other| add_multiple(&mut image, LIFT * dot(other, vector), other));
        Ok(image)
    }

    /// The lowest eigenvalue beside those of `lifted`, and a unit vector for it. `is_enough` may accept an eigenvalue
    /// with a given residual early. The recurrence runs twice, so that its vectors need not be kept.
    pub fn lowest(&self, lifted: &[Vec<f64>], is_enough: impl Fn(f64, f64) -> bool) -> Result<(f64, Vec<f64>), Stop> {
        let (mut diagonal, mut beside, mut best) = (Vec::new(), Vec::new(), (f64::INFINITY, 0.0, vec![1.0]));
        let mut next_look = 1;
        self.recur(lifted, |_, alpha, beta| {
            diagonal.push(alpha);
            let steps = diagonal.len();
            if steps >= next_look || beta < 1e-6 {
                next_look = steps + steps / 32 + 1;
                let (value, weights) = lowest_of_tridiagonal(&diagonal, &beside);
                let residual = beta * weights[steps - 1].abs();
                if residual < best.0 || value < best.1 - 100.0 * CONVERGED {
                    best = (residual, value, weights);
                }
            }
            beside.push(beta);
            best.0 > CONVERGED && !is_enough(best.1, best.0) && beta > 0.0 && steps < self.most_steps()
        })?;
        let (mut vector, mut weights) = (vec![0.0; self.side()], best.2.iter());
        self.recur(lifted, |basis, _, _| {
            add_multiple(&mut vector, *weights.next().expect("one for each step"), basis);
            weights.len() > 0
        })?;
        lifted.iter().for_each(|other| {
            let share = dot(other, &vector);
            add_multiple(&mut vector, -share, other)
        });
        normalise(&mut vector);
        Ok((best.1, vector))
    }

    /// Shows `goes_on` each Lanczos vector, with its entries on and beside the diagonal.
    fn recur(&self, lifted: &[Vec<f64>], mut goes_on: impl FnMut(&[f64], f64, f64) -> bool) -> Result<(), Stop> {
        let random = |row: u64| (scramble((lifted.len() as u64) << 32 | row) >> 11) as f64 / (1u64 << 53) as f64 - 0.4;
        let mut current: Vec<f64> = (0..self.side() as u64).map(random).collect();
        normalise(&mut current);
        let (mut previous, mut beta) = (Vec::new(), 0.0);
        loop {
            let mut next = self.apply(&current, lifted)?;
            add_multiple(&mut next, -beta, &previous);
            let alpha = dot(&next, &current);
            add_multiple(&mut next, -alpha, &current);
            beta = normalise(&mut next);
            if !goes_on(&current, alpha, beta) {
                return Ok(());
            }
            previous = std::mem::replace(&mut current, next);
        }
    }

    /// Solves `(H - shift) x = target` to a relative `tolerance`, with `lifted` moved away and a row and its column
    /// perhaps left out. What remains should be positive definite.
    pub fn solve(
        &self,
        shift: f64,
        lifted: &[Vec<f64>],
        left_out: Option<usize>,
        mut target: Vec<f64>,
        tolerance: f64,
    ) -> Result<Vec<f64>, Stop> {
        left_out.into_iter().for_each(|row| target[row] = 0.0);
        let (mut solution, mut direction, mut square) = (vec![0.0; self.side()], target.clone(), dot(&target, &target));
        let goal = square * tolerance * tolerance;
        for _ in 0..self.most_steps() {
            let mut image = self.apply(&direction, lifted)?;
            add_multiple(&mut image, -shift, &direction);
            left_out.into_iter().for_each(|row| image[row] = 0.0);
            let step = square / dot(&direction, &image);
            if square <= goal || !step.is_normal() || step < 0.0 {
                break;
            }
            add_multiple(&mut solution, step, &direction);
            add_multiple(&mut target, -step, &image);
            let before = std::mem::replace(&mut square, dot(&target, &target));
            direction.iter_mut().zip(&target).for_each(|(entry, rest)| *entry = rest + square / before * *entry);
        }
        Ok(solution)
    }
}

/// By bisection for the last shift that leaves positive pivots, then inverse iteration there.
fn lowest_of_tridiagonal(diagonal: &[f64], beside: &[f64]) -> (f64, Vec<f64>) {
    let mut pivots = vec![0.0; diagonal.len()];
    let mut is_below = |shift: f64| {
        (0..diagonal.len()).all(|k| {
            pivots[k] = diagonal[k] - shift - if k == 0 { 0.0 } else { beside[k - 1] * beside[k - 1] / pivots[k - 1] };
            pivots[k] > 0.0
        })
    };
    let (mut low, mut high) = (-2.0, 2.0 * LIFT);
    for _ in 0..56 {
        let middle = (low + high) / 2.0;
        *(if is_below(middle) { &mut low } else { &mut high }) = middle;
    }
    is_below(low - 1e-15);
    let mut vector = vec![0.0; diagonal.len()];
    vector[0] = 1.0;
    for _ in 0..3 {
        (1..vector.len()).for_each(|k| vector[k] -= beside[k - 1] / pivots[k - 1] * vector[k - 1]);
        for k in (0..vector.len()).rev() {
            vector[k] = (vector[k] - vector.get(k + 1).map_or(0.0, |next| beside[k] * next)) / pivots[k];
        }
        normalise(&mut vector);
    }
    (low, vector)
}
