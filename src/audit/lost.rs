//! Outputs that are no approximation at all: infinity, NaN or 0. The row alone tells their cause.

use super::diagnosis::Case;
use super::judge::{Point, Verdict};
use super::state::Suspicion;
use super::{Reference, Subject, middle};
use crate::array::Float;
use crate::budget::Budget;
use num_complex::Complex64;
use std::f64::consts::LN_2;

/// Each way in which an output is lost.
const LOSSES: [fn(Complex64) -> bool; 4] = [
    |z| z.re == f64::INFINITY,
    |z| z.re == f64::NEG_INFINITY,
    |z| !z.is_finite() && !z.re.is_infinite(),
    |z| z == Complex64::ZERO,
];

impl Case<'_> {
    /// The rows that fail because a program in real numbers has no value there.
    pub fn not_real(&self, points: &[Point]) -> Vec<usize> {
        let failed = failed(points).filter(|_| self.subject.model().is_none());
        failed.filter(|&row| self.judge.is_beyond_reals(&self.references[row], self.outputs[row])).collect()
    }

    /// The rows that fail because a step leaves the range of `float`.
    ///
    /// One way of being lost is put down to that only if every row that is lost in that way has such a step. So a program
    /// that returns NaN or 0 throughout is not said to overflow.
    pub fn overflowed(&self, points: &[Point], float: Float, budget: &Budget) -> Vec<usize> {
        let is_real = |&row: &usize| !self.judge.is_beyond_reals(&self.references[row], self.outputs[row]);
        let lost = |is_lost: &fn(Complex64) -> bool| -> Vec<usize> {
            failed(points).filter(|&row| is_lost(self.outputs[row].value)).filter(is_real).collect()
        };
        let all_extreme = |rows: &Vec<usize>| rows.iter().all(|&row| self.is_extreme(row, float, budget));
        LOSSES.iter().map(lost).filter(all_extreme).flatten().collect()
    }

    /// Whether a natural way to compute the row has a step outside the range.
    fn is_extreme(&self, row: usize, float: Float, budget: &Budget) -> bool {
        let (input, limit) = (self.rows.row(row / self.judge.width), float.max_value().ln());
        match (self.subject, &self.references[row]) {
            (Subject::State(state), Reference::Known { value, .. }) => {
                let field = state.suspect(input, Suspicion::Saturated).map_or(0.0, |spin| spin.field.re.abs());
                (2.0 * field).max(middle(value).re.abs() + state.hidden_count() as f64 * LN_2) > 0.99 * limit
            }
            // A code may go through the amplitudes themselves.
            (Subject::Derived(_), _) if let Some(state) = self.subject.state() => {
                let found =
                    state.indices(input).and_then(|rows| state.references(&rows, float.unit_roundoff(), None, budget));
                let is_far = |each: &Reference| matches!(each, Reference::Known { value, .. } if middle(value).re.abs() > 0.99 * limit);
                found.is_ok_and(|found| found.iter().any(is_far))
            }
            (Subject::State(_) | Subject::Derived(_), _) => false,
            // The program's formula need not be the file's, so `exp(2*x)` and `x^2` count as steps of any.
            (Subject::Function(function), _) => {
                2.0 * input.iter().map(Complex64::l1_norm).sum::<f64>() > limit
                    || input.iter().any(|x| *x != Complex64::ZERO && x.norm() < float.min_normal().sqrt())
                    || function.leaves_range(&self.rows.shape, input, float, budget)
            }
        }
    }
}

fn failed(points: &[Point]) -> impl Iterator<Item = usize> {
    (0..points.len()).filter(|&row| points[row].verdict == Verdict::Fail)
}
