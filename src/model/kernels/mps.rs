//! Amplitudes of a matrix product state. Each matrix and each partial product keeps its power of two apart, which
//! rounds nothing, so a chain of any length stays in range. Only entries `2^1022` below the largest are lost.

use super::block::ROWS;
use super::floats;
use super::scalar::Scaled;
use crate::array::Reason;
use crate::budget::Budget;
use crate::model::{Mps, Tensor};
use crate::number::Rational;
use crate::number::doubles::normalise;
use crate::number::lanes::dispatch;
use bytemuck::Pod;
use fearless_simd::Level;
use num_complex::Complex64;
use num_traits::NumAssign;

/// `entries * 2^twos`, in row-major order.
#[derive(Clone, Default)]
struct Matrix<T> {
    columns: usize,
    entries: Vec<T>,
    twos: i64,
}

pub(super) struct Chain<T> {
    values: Vec<Vec<f64>>,
    /// For each tensor, a matrix for each value.
    tensors: Vec<Vec<Matrix<T>>>,
    /// A row and a column.
    ends: Option<[Matrix<T>; 2]>,
    factor: Scaled,
}

impl<T: Pod + NumAssign> Matrix<T> {
    fn new(columns: usize, mut entries: Vec<T>) -> Self {
        Matrix { columns, twos: normalise(&mut entries), entries }
    }

    /// Makes this `left` times `right`. The inner loop is left for the compiler to vectorise.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn set_product(&mut self, left: &Self, right: &Self) {
        self.entries.clear();
        self.entries.resize(left.entries.len() / left.columns * right.columns, T::zero());
        for (sums, factors) in self.entries.chunks_exact_mut(right.columns).zip(left.entries.chunks_exact(left.columns))
        {
            for (factor, row) in factors.iter().zip(right.entries.chunks_exact(right.columns)) {
                sums.iter_mut().zip(row).for_each(|(sum, entry)| *sum += *factor * *entry);
            }
        }
        (self.columns, self.twos) = (right.columns, left.twos + right.twos + normalise(&mut self.entries));
    }
}

impl Chain<Complex64> {
    pub fn new(mps: &Mps, budget: &Budget) -> Result<Self, Reason> {
        let tensor = |Tensor { shape: [_, left, right], entries }: &Tensor| {
            entries.chunks(left * right).map(|matrix| Ok(Matrix::new(*right, floats(matrix, budget)?))).collect()
        };
        let ends = match &mps.ends {
            Some([left, right]) => {
                Some([Matrix::new(left.len(), floats(left, budget)?), Matrix::new(1, floats(right, budget)?)])
            }
            None => None,
        };
        Ok(Chain {
            values: mps.values.iter().map(|values| values.iter().map(Rational::to_f64).collect()).collect(),
            tensors: mps.tensors.iter().map(tensor).collect::<Result<_, Reason>>()?,
            ends,
            factor: Scaled::of(&mps.factor, budget)?,
        })
    }

    /// The same chain in real numbers, which take a quarter of the multiplications, if its matrices are real.
    pub fn as_real(&self) -> Option<Chain<f64>> {
        let real = |matrix: &Matrix<Complex64>| {
            let entries = matrix.entries.iter().map(|entry| (entry.im == 0.0).then_some(entry.re));
            Some(Matrix { columns: matrix.columns, entries: entries.collect::<Option<_>>()?, twos: matrix.twos })
        };
        let ends = match &self.ends {
            Some([left, right]) => Some([real(left)?, real(right)?]),
            None => None,
        };
        let tensors = self.tensors.iter().map(|tensor| tensor.iter().map(real).collect()).collect::<Option<_>>()?;
        Some(Chain { values: self.values.clone(), tensors, ends, factor: self.factor })
    }
}

impl<T: Pod + NumAssign + Default + Into<Complex64>> Chain<T> {
    pub fn evaluate(
        &self,
        level: Level,
        block: &[[f64; ROWS]],
        out: &mut [Complex64],
        finish: fn(Scaled) -> Complex64,
    ) {
        for (lane, value) in out.iter_mut().enumerate() {
            *value = self.amplitude(level, block, lane).map_or(Complex64::new(f64::NAN, f64::NAN), finish);
        }
    }

    fn amplitude(&self, level: Level, block: &[[f64; ROWS]], lane: usize) -> Option<Scaled> {
        let matrices =
            self.values.iter().zip(block).zip(self.tensors.iter().cycle()).map(|((values, spins), tensor)| {
                values.iter().position(|&value| value == spins[lane]).map(|index| &tensor[index])
            });
        let end = |side: usize| self.ends.as_ref().map(|ends| Some(&ends[side]));
        let mut matrices = end(0).into_iter().chain(matrices).chain(end(1));
        let (mut product, mut next) = (matrices.next()??.clone(), Matrix::default());
        for matrix in matrices {
            let matrix = matrix?;
            dispatch!(level, _simd => next.set_product(&product, matrix));
            std::mem::swap(&mut product, &mut next);
        }
        let trace: Complex64 = product.entries.iter().step_by(product.columns + 1).map(|&entry| entry.into()).sum();
        Some(Scaled { mantissa: trace * self.factor.mantissa, twos: product.twos + self.factor.twos })
    }
}
