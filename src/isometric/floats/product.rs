//! The one matrix product behind every float kernel of a network.

use crate::number::lanes::dispatch;
use fearless_simd::prelude::*;
use fearless_simd::{Level, f64x2};
use num_complex::Complex64;

/// A matrix product whose rows and terms lie anywhere, and whose `width` columns are adjacent:
///
/// `out[row[0] + j] += sum over term of left[row[1] + term[0]] * right[term[1] + j]`.
pub(super) struct Product<'a> {
    pub rows: &'a [[usize; 2]],
    pub terms: &'a [[usize; 2]],
    pub width: usize,
    pub left: &'a [Complex64],
    pub right: &'a [Complex64],
}

/// `count` pairs of offsets, with these strides.
pub(super) fn strided(count: usize, strides: [usize; 2]) -> Vec<[usize; 2]> {
    (0..count).map(|at| strides.map(|stride| at * stride)).collect()
}

/// The product of two row-major matrices, of which the right one has `width` columns.
pub(in crate::isometric) fn times(left: &[Complex64], right: &[Complex64], width: usize) -> Vec<Complex64> {
    let depth = right.len() / width;
    let (rows, terms) = (&strided(left.len() / depth, [width, depth]), &strided(depth, [1, width]));
    let mut out = vec![Complex64::ZERO; rows.len() * width];
    Product { rows, terms, width, left, right }.add_to(&mut out);
    out
}

impl Product<'_> {
    /// Each entry adds its terms in order, so every level with fused multiply-adds gives the same bits.
    pub fn add_to(&self, out: &mut [Complex64]) {
        self.add_at(Level::new(), out);
    }

    fn add_at(&self, level: Level, out: &mut [Complex64]) {
        dispatch!(level, simd => self.add_with(simd, bytemuck::cast_slice_mut(out)));
    }

    #[inline(always)]
    fn add_with<S: Simd>(&self, simd: S, out: &mut [f64]) {
        let wide = S::f64s::LEN / 2;
        // AVX-512 has twice the registers.
        let mut column = if wide == 4 { self.widest::<S, 4>(simd, out) } else { self.widest::<S, 2>(simd, out) };
        if column + 2 * wide <= self.width {
            self.panel::<S, S::f64s, 2>(simd, column, out);
            column += 2 * wide;
        }
        if column + wide <= self.width {
            self.panel::<S, S::f64s, 1>(simd, column, out);
            column += wide;
        }
        for column in column..self.width {
            self.panel::<S, f64x2<S>, 1>(simd, column, out);
        }
    }

    /// As many panels of `V` vectors as fit. It returns the first column that is left.
    #[inline(always)]
    fn widest<S: Simd, const V: usize>(&self, simd: S, out: &mut [f64]) -> usize {
        let step = V * S::f64s::LEN / 2;
        let end = self.width - self.width % step;
        // Lines that lie far apart compete for the same sets of the cache, so a panel that is used often is copied.
        if self.width >= 64 && self.rows.len() >= 9 {
            let terms: Vec<_> = (0..).zip(self.terms).map(|(at, term)| [term[0], at * step]).collect();
            let mut right = Vec::new();
            for column in (0..end).step_by(step) {
                right.clear();
                for term in self.terms {
                    right.extend_from_slice(&self.right[term[1] + column..][..step]);
                }
                Product { terms: &terms, right: &right, ..*self }.panel::<S, S::f64s, V>(
                    simd,
                    0,
                    &mut out[2 * column..],
                );
            }
        } else {
            for column in (0..end).step_by(step) {
                self.panel::<S, S::f64s, V>(simd, column, out);
            }
        }
        end
    }

    /// `V` vectors of columns, in every row. The sums of three rows fill three quarters of the registers.
    #[inline(always)]
    fn panel<S: Simd, T: SimdFloat<S, Element = f64>, const V: usize>(&self, simd: S, column: usize, out: &mut [f64]) {
        let (triples, rest) = self.rows.as_chunks::<3>();
        for rows in triples {
            self.tile::<S, T, V, 3>(simd, rows, column, out);
        }
        for row in rest {
            self.tile::<S, T, V, 1>(simd, &[*row], column, out);
        }
    }

    /// The real and the imaginary parts of `left` have sums of their own, which are combined only at the end.
    #[inline(always)]
    fn tile<S: Simd, T: SimdFloat<S, Element = f64>, const V: usize, const R: usize>(
        &self,
        simd: S,
        rows: &[[usize; 2]; R],
        column: usize,
        out: &mut [f64],
    ) {
        let zero = T::splat(simd, 0.0);
        let (mut re, mut im) = ([[zero; V]; R], [[zero; V]; R]);
        let right: &[f64] = bytemuck::cast_slice(&self.right[column..]);
        for term in self.terms {
            let (source, mut vectors) = (&right[2 * term[1]..][..V * T::LEN], [zero; V]);
            for v in 0..V {
                vectors[v] = T::from_slice(simd, &source[v * T::LEN..][..T::LEN]);
            }
            for r in 0..R {
                // The bounds are checked, so a second check for overflow would only cost time.
                let factor = self.left[rows[r][1].wrapping_add(term[0])];
                for v in 0..V {
                    re[r][v] = vectors[v].mul_add(T::splat(simd, factor.re), re[r][v]);
                    im[r][v] = vectors[v].mul_add(T::splat(simd, factor.im), im[r][v]);
                }
            }
        }
        let signs = T::from_slice(simd, &[-1.0, 1.0, -1.0, 1.0, -1.0, 1.0, -1.0, 1.0][..T::LEN]);
        for r in 0..R {
            for v in 0..V {
                let target = &mut out[2 * (rows[r][0] + column) + v * T::LEN..][..T::LEN];
                let sum = im[r][v].slide_within_blocks::<1>(im[r][v]).mul_add(signs, re[r][v]);
                (T::from_slice(simd, target) + sum).store_slice(target);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_level_and_width_gives_the_plain_product() {
        let matrix = |count: usize| (0..count).map(|k| Complex64::new((k % 7) as f64 - 3.0, (k % 5) as f64)).collect();
        for (level, width) in
            crate::number::simd::levels().into_iter().flat_map(|l| (1..34).chain([77]).map(move |w| (l, w)))
        {
            let (left, right, mut out): (Vec<_>, Vec<_>, Vec<_>) =
                (matrix(11 * 3), matrix(3 * width), matrix(11 * width));
            let entry = |at: usize| (0..3).map(|k| left[at / width * 3 + k] * right[k * width + at % width]).sum();
            let expected: Vec<Complex64> =
                (0..11 * width).map(entry).zip(&out).map(|(a, b): (Complex64, _)| a + b).collect();
            let (rows, terms) = (&strided(11, [width, 3]), &strided(3, [1, width]));
            Product { rows, terms, width, left: &left, right: &right }.add_at(level, &mut out);
            assert_eq!(out, expected);
        }
    }
}
