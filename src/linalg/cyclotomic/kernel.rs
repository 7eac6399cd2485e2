//! Matrix products modulo a prime below 2^24, exactly, in vectors of doubles.
//!
//! A residue is an integer of modulus at most 2^23. A sum of 126 products of residues, with one more residue and the
//! prime to spare, stays below 2^53. So no operation on them rounds, fused or not.

use crate::budget::{Budget, Stop};
use crate::number::doubles::ROUNDER;
use crate::number::modular::PrimeField;
use fearless_simd::{Level, Simd, dispatch, f64x8, prelude::*};
use rayon::prelude::*;
use std::ops::{Add, Deref, DerefMut, Mul, Range, Sub};

/// Primes lie below this power of 2.
pub(super) const PRIME_BITS: u32 = 24;
/// The columns that are handled at once.
pub(super) const LANES: usize = 8;
/// The rows that are handled at once. They fill 12 of the 16 registers of AVX2.
pub(super) const TILE_ROWS: usize = 6;
/// The most products between two reductions.
const MAX_DEPTH: usize = 126;
/// The rows whose factors stay in cache together.
const BAND_ROWS: usize = 10 * TILE_ROWS;
/// The products that make it worth waking other threads.
pub(super) const PARALLEL_WORK: usize = 1 << 22;

/// Rows of residues, aligned to cache lines and padded with zeros.
pub(super) struct Grid {
    store: Vec<f64>,
    span: Range<usize>,
}

impl Grid {
    /// The distance between rows: an odd number of cache lines, so that a column spreads over the whole cache.
    pub fn stride(columns: usize) -> usize {
        (columns.div_ceil(LANES) | 1) * LANES
    }

    pub fn zeros(rows: usize, columns: usize, budget: &Budget) -> Result<Self, Stop> {
        let length = rows * Self::stride(columns);
        budget.allow(8 * length as u128)?;
        let store = vec![0.0; length + LANES];
        let start = store.as_ptr().align_offset(8 * LANES).min(LANES);
        Ok(Grid { store, span: start..start + length })
    }
}

impl Deref for Grid {
    type Target = [f64];
    fn deref(&self) -> &[f64] {
        &self.store[self.span.clone()]
    }
}

impl DerefMut for Grid {
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.store[self.span.clone()]
    }
}

/// The arithmetic of one prime.
#[derive(Clone, Copy)]
pub(super) struct Kernel<'a> {
    pub field: PrimeField,
    pub level: Level,
    /// Whether one large product may be shared among threads.
    pub parallel: bool,
    pub budget: &'a Budget,
    prime: f64,
    reciprocal: f64,
}

impl<'a> Kernel<'a> {
    pub fn new(field: PrimeField, parallel: bool, budget: &'a Budget) -> Self {
        assert!(field.prime() < 1 << PRIME_BITS, "the prime is too large for doubles");
        let prime = field.prime() as f64;
        Kernel { field, level: Level::new(), parallel, budget, prime, reciprocal: prime.recip() }
    }

    /// A congruent residue, which is 0 for a multiple of the prime.
    ///
    /// The quotient is below 2^53/p and has a relative error of about 2^-52, so the result is an integer of modulus
    /// below p/2 + 2.01. That is at most 2^23, since the largest prime is 2^24 - 3.
    #[inline(always)]
    pub fn reduce<T>(&self, value: T) -> T
    where
        T: Copy + Add<f64, Output = T> + Sub<f64, Output = T> + Mul<f64, Output = T> + Sub<Output = T>,
    {
        value - (value * self.reciprocal + ROUNDER - ROUNDER) * self.prime
    }

    /// A residue as an element of the field.
    pub fn element(&self, residue: f64) -> u64 {
        (if residue < 0.0 { residue + self.prime } else { residue }) as u64
    }

    /// Multiplies whole groups of [`LANES`] residues by an element of the field.
    pub fn scale(&self, residues: &mut [f64], factor: u64) {
        let factor = factor as f64;
        dispatch!(self.level, simd => for group in residues.chunks_exact_mut(LANES) {
            self.reduce(f64x8::from_slice(simd, group) * factor).store_slice(group);
        });
    }

    /// `target -= left * right` in the given columns, widened to multiples of [`LANES`].
    ///
    /// The rows of `target` and `right` are `stride` apart, and those of `left` have no padding.
    pub fn subtract_product(
        &self,
        target: &mut [f64],
        left: &[f64],
        right: &[f64],
        stride: usize,
        columns: Range<usize>,
    ) -> Result<(), Stop> {
        let (depth, work) = (right.len() / stride, left.len() * columns.len());
        if work == 0 {
            return Ok(());
        }
        let band = |(target, left): (&mut [f64], &[f64])| {
            for (start, right) in (0..).step_by(MAX_DEPTH).zip(right.chunks(MAX_DEPTH * stride)) {
                if work > 1 << 16 {
                    self.budget.poll()?;
                }
                let factors = Factors { left: &left[start..], left_stride: depth, right, stride };
                dispatch!(self.level, simd => self.subtract_band(simd, target, factors, columns.clone()));
            }
            Ok(())
        };
        let (target_band, left_band) = (BAND_ROWS * stride, BAND_ROWS * depth);
        if self.parallel && work >= PARALLEL_WORK {
            target.par_chunks_mut(target_band).zip(left.par_chunks(left_band)).try_for_each(band)
        } else {
            target.chunks_mut(target_band).zip(left.chunks(left_band)).try_for_each(band)
        }
    }

    #[inline(always)]
    fn subtract_band<S: Simd>(&self, simd: S, target: &mut [f64], factors: Factors, columns: Range<usize>) {
        let (rows, depth) = (target.len() / factors.stride, factors.right.len() / factors.stride);
        for group in columns.start / LANES..columns.end.div_ceil(LANES) {
            let mut row = 0;
            while row < rows {
                let target = &mut target[row * factors.stride + group * LANES..];
                let (left, right) = (&factors.left[row * factors.left_stride..], &factors.right[group * LANES..]);
                let factors = Factors { left, right, ..factors };
                match rows - row {
                    1 => self.subtract_tile::<S, 1>(simd, target, factors, depth),
                    2 => self.subtract_tile::<S, 2>(simd, target, factors, depth),
                    3 => self.subtract_tile::<S, 3>(simd, target, factors, depth),
                    4 => self.subtract_tile::<S, 4>(simd, target, factors, depth),
                    5 => self.subtract_tile::<S, 5>(simd, target, factors, depth),
                    _ => self.subtract_tile::<S, TILE_ROWS>(simd, target, factors, depth),
                }
                row += TILE_ROWS;
            }
        }
    }

    #[inline(always)]
    fn subtract_tile<S: Simd, const ROWS: usize>(&self, simd: S, target: &mut [f64], factors: Factors, depth: usize) {
        let left: [&[f64]; ROWS] = std::array::from_fn(|row| &factors.left[row * factors.left_stride..][..depth]);
        let mut sums = [f64x8::splat(simd, 0.0); ROWS];
        for step in 0..depth {
            let right = f64x8::from_slice(simd, &factors.right[step * factors.stride..][..LANES]);
            for (sum, left) in sums.iter_mut().zip(left) {
                *sum = right.mul_add(left[step], *sum);
            }
        }
        for (row, sum) in sums.into_iter().enumerate() {
            let group = &mut target[row * factors.stride..][..LANES];
            self.reduce(f64x8::from_slice(simd, group) - sum).store_slice(group);
        }
    }
}

/// The corners of two blocks to be multiplied. The target shares `stride` with the right one.
#[derive(Clone, Copy)]
struct Factors<'a> {
    left: &'a [f64],
    left_stride: usize,
    right: &'a [f64],
    stride: usize,
}
