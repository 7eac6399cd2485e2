//! Matrices of doubles that keep their scale apart, so that a product of any length stays in range.

use num_complex::{Complex64, ComplexFloat};
use std::ops::Mul;

/// `f64` or `Complex64`.
pub(super) trait Scalar:
    ComplexFloat<Real = f64> + Mul<f64, Output = Self> + std::ops::Div<f64, Output = Self>
{
}

impl Scalar for f64 {}
impl Scalar for Complex64 {}

/// A row-major matrix times `exp(log_scale)`. Its greatest entry is about 1, unless all are 0 and the scale is too.
#[derive(Clone)]
pub(super) struct Matrix<T = Complex64> {
    pub columns: usize,
    pub entries: Vec<T>,
    pub log_scale: f64,
}

impl<T: Scalar> Matrix<T> {
    pub fn new(columns: usize, mut entries: Vec<T>, log_scale: f64) -> Self {
        let top = entries.iter().map(T::l1_norm).fold(0.0, f64::max);
        entries.iter_mut().filter(|_| top > 0.0).for_each(|entry| *entry = *entry / top);
        Matrix { columns, entries, log_scale: log_scale + top.ln() }
    }

    pub fn identity(size: usize) -> Self {
        let entry = |place| if place % (size + 1) == 0 { T::one() } else { T::zero() };
        Matrix::new(size, (0..size * size).map(entry).collect(), 0.0)
    }

    pub fn rows(&self) -> usize {
        self.entries.len() / self.columns
    }

    pub fn row(&self, row: usize) -> Self {
        Matrix::new(self.columns, self.entries[row * self.columns..][..self.columns].to_vec(), self.log_scale)
    }

    pub fn times(&self, other: &Self) -> Self {
        let mut entries = vec![T::zero(); self.rows() * other.columns];
        for (sums, row) in entries.chunks_mut(other.columns).zip(self.entries.chunks(self.columns)) {
            for (&a, others) in row.iter().zip(other.entries.chunks(other.columns)).filter(|(a, _)| !a.is_zero()) {
                sums.iter_mut().zip(others).for_each(|(sum, &b)| *sum = *sum + a * b);
            }
        }
        Matrix::new(other.columns, entries, self.log_scale + other.log_scale)
    }

    pub fn plus(&self, other: &Self) -> Self {
        let top = self.log_scale.max(other.log_scale).max(f64::MIN);
        let [own, theirs] = [self, other].map(|term| (term.log_scale - top).exp());
        let entries = self.entries.iter().zip(&other.entries).map(|(&a, &b)| a * own + b * theirs);
        Matrix::new(self.columns, entries.collect(), top)
    }

    pub fn scaled(self, factor: f64) -> Self {
        Matrix { log_scale: self.log_scale + factor.ln(), ..self }
    }

    pub fn adjoint(&self) -> Self {
        let column = |column| self.entries[column..].iter().step_by(self.columns).map(|entry| entry.conj());
        Matrix { columns: self.rows(), entries: (0..self.columns).flat_map(column).collect(), ..*self }
    }

    pub fn moduli(&self) -> Matrix<f64> {
        let modulus = |z: &T| if z.im() == 0.0 { z.re().abs() } else { z.abs() };
        Matrix { columns: self.columns, entries: self.entries.iter().map(modulus).collect(), log_scale: self.log_scale }
    }

    /// The logarithm of the modulus of the sum of each entry times the conjugate of the other's.
    pub fn log_overlap(&self, other: &Self) -> f64 {
        let sum = self.entries.iter().zip(&other.entries).fold(T::zero(), |sum, (&a, b)| sum + a * b.conj());
        sum.abs().ln() + self.log_scale + other.log_scale
    }
}
