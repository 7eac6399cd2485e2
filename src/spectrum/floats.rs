//! A sparse matrix in doubles, with how far each entry may be from the true one.

use super::momenta::Momenta;
use super::pattern::Pattern;
use crate::budget::Budget;
use crate::number::RealBall;

/// Adding so many times the projector on an eigenvector lifts it above the whole spectrum.
pub(super) const LIFT: f64 = 3.0;

/// A real symmetric matrix of norm at most about 1.
pub(super) struct Floats<'a> {
    pub pattern: &'a Pattern,
    pub values: Vec<f64>,
    /// Each true value is at most so far from its double.
    pub radii: Vec<f64>,
    /// Symmetries of the true matrix.
    pub momenta: Option<&'a Momenta>,
    pub budget: &'a Budget,
}

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a.iter().zip(b) {
        sums = [sums[0] + a[0] * b[0], sums[1] + a[1] * b[1], sums[2] + a[2] * b[2], sums[3] + a[3] * b[3]];
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

pub(super) fn add_multiple(target: &mut [f64], factor: f64, source: &[f64]) {
    target.iter_mut().zip(source).for_each(|(target, source)| *target += factor * source);
}

impl<'a> Floats<'a> {
    pub fn new(pattern: &'a Pattern, balls: &[RealBall], budget: &'a Budget) -> Self {
        let split = |ball: &RealBall| {
            let (low, high) = ball.bounds_f64();
            let middle = low / 2.0 + high / 2.0;
            (middle, (high - middle).max(middle - low).next_up())
        };
        let (values, radii) = balls.iter().map(split).unzip();
        Floats { pattern, values, radii, momenta: None, budget }
    }

    /// At least the rows of each matrix that is factorised for it.
    pub fn factorised_side(&self) -> usize {
        self.momenta.map_or(self.side(), Momenta::side)
    }

    pub fn side(&self) -> usize {
        self.pattern.side()
    }
}
