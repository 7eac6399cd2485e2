//! Arithmetic on a block of configurations, one in each SIMD lane.
//!
//! A block is a slice with an array of [`ROWS`] values for each site.

use crate::number::doubles::ROUNDER;
use crate::number::lanes::Lanes;
use fearless_simd::Simd;
use num_complex::Complex64;
use std::f64::consts::{FRAC_1_PI, LN_2, LOG2_E, PI};

/// The configurations in a block.
pub(super) const ROWS: usize = 32;
/// The fields that are summed together, so that each load of spins serves them all.
pub(super) const TILE: usize = 4;

/// A number for each configuration.
pub(super) type Rows<S> = Lanes<S, { ROWS / 8 }>;

/// `bias + s . weights`, with a field for each column.
pub(super) struct Fields {
    pub bias: Vec<Complex64>,
    weights: Vec<Complex64>,
    /// The real parts, then the imaginary: for each tile of columns its biases, then a row for each site.
    tiles: [Vec<[f64; TILE]>; 2],
    pub is_real: bool,
}

impl Fields {
    pub fn new(bias: Vec<Complex64>, weights: Vec<Complex64>) -> Self {
        let mut tiles = [Vec::new(), Vec::new()];
        for start in (0..bias.len()).step_by(TILE) {
            for row in [&bias[..]].into_iter().chain(weights.chunks(bias.len())) {
                let tile: [Complex64; TILE] = std::array::from_fn(|k| row.get(start + k).copied().unwrap_or_default());
                tiles[0].push(tile.map(|entry| entry.re));
                tiles[1].push(tile.map(|entry| entry.im));
            }
        }
        let is_real = tiles[1].as_flattened().iter().all(|&im| im == 0.0);
        Fields { bias, weights, tiles, is_real }
    }

    /// The weights of one site.
    pub fn row(&self, site: usize) -> &[Complex64] {
        &self.weights[site * self.bias.len()..][..self.bias.len()]
    }

    /// Every field of one configuration.
    pub fn of(&self, spins: impl Iterator<Item = f64>) -> Vec<Complex64> {
        let mut fields = self.bias.clone();
        for (site, spin) in spins.enumerate() {
            fields.iter_mut().zip(self.row(site)).for_each(|(field, weight)| *field += weight * spin);
        }
        fields
    }

    /// The real (0) or imaginary (1) parts of one tile of fields. Those past the last column are 0.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn tile<S: Simd>(&self, simd: S, part: usize, tile: usize, block: &[[f64; ROWS]]) -> [Rows<S>; TILE] {
        let rows = &self.tiles[part][tile * (block.len() + 1)..][..block.len() + 1];
        let mut fields = [Rows::splat(simd, 0.0); TILE];
        for (field, &bias) in fields.iter_mut().zip(&rows[0]) {
            *field = Rows::splat(simd, bias);
        }
        for (spins, weights) in block.iter().zip(&rows[1..]) {
            let spins = Rows::load(simd, spins);
            for (field, &weight) in fields.iter_mut().zip(weights) {
                *field = spins.fma(Rows::splat(simd, weight), *field);
            }
        }
        fields
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn unpack<S: Simd>(rows: Rows<S>) -> [f64; ROWS] {
    let mut values = [0.0; ROWS];
    rows.store(&mut values);
    values
}

/// The product of two numbers given by their parts. The second part of a real number is ignored.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn times<S: Simd, const W: usize, const COMPLEX: bool>(
    [a, b]: [Lanes<S, W>; 2],
    [c, d]: [Lanes<S, W>; 2],
) -> [Lanes<S, W>; 2] {
    if COMPLEX { [a.fma(c, -(b * d)), a.fma(d, b * c)] } else { [a * c, b] }
}

/// Divides by the power of two that brings the larger part into [1, 2), and returns its exponent.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn rescale<S: Simd, const W: usize, const COMPLEX: bool>([re, im]: &mut [Lanes<S, W>; 2]) -> Lanes<S, W> {
    let exponent = if COMPLEX { re.abs().max(im.abs()) } else { *re }.exponent();
    let scale = (-exponent).exp2();
    (*re, *im) = (*re * scale, if COMPLEX { *im * scale } else { *im });
    exponent
}

/// `1/k!`.
const INVERSE_FACTORIALS: [f64; 22] = {
    let (mut inverses, mut factorial, mut k) = ([1.0; 22], 1.0, 1);
    while k < 22 {
        factorial *= k as f64;
        inverses[k] = 1.0 / factorial;
        k += 1;
    }
    inverses
};

/// The sum of `x^k / (FIRST + STEP k)!` for k up to `LAST`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn series<S: Simd, const FIRST: usize, const STEP: usize, const LAST: usize>(x: Rows<S>) -> Rows<S> {
    let mut sum = x.constant(INVERSE_FACTORIALS[FIRST + STEP * LAST]);
    for k in (0..LAST).rev() {
        sum = sum.fma(x, x.constant(INVERSE_FACTORIALS[FIRST + STEP * k]));
    }
    sum
}

/// The integer nearest to `x * scale`, which must be below `2^51`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn nearest<S: Simd>(x: Rows<S>, scale: f64) -> Rows<S> {
    let shifter = x.constant(ROUNDER);
    x.fma(x.constant(scale), shifter) - shifter
}

/// `x - k (high + low)`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn reduced<S: Simd>(x: Rows<S>, k: Rows<S>, high: f64, low: f64) -> Rows<S> {
    k.fma(x.constant(-low), k.fma(x.constant(-high), x))
}

/// `exp(x)` for `x <= 0`, or `exp(-200)` if that is more: it is added to 1, and subnormal products are slow.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn decay<S: Simd>(x: Rows<S>) -> Rows<S> {
    let x = x.max(x.constant(-200.0));
    let k = nearest(x, LOG2_E);
    // The remainder is at most 0.35, so the first term left out is below 5e-18.
    series::<S, 0, 1, 13>(reduced(x, k, LN_2, 2.319_046_813_846_299_6e-17)) * k.exp2()
}

/// The largest angle for [`polar`].
pub(super) const MAX_ANGLE: f64 = (1u64 << 40) as f64;

/// The parts of `radius * exp(i angle)`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn polar<S: Simd>(radius: Rows<S>, angle: Rows<S>) -> (Rows<S>, Rows<S>) {
    let k = nearest(angle, FRAC_1_PI);
    let rest = reduced(angle, k, PI, 1.224_646_799_147_353_2e-16);
    let parity = nearest(k, 0.5).fma(k.constant(-2.0), k).abs();
    let radius = radius * parity.fma(k.constant(-2.0), k.constant(1.0));
    // The remainder is at most pi/2, so the first terms left out are below 2e-17.
    let square = -(rest * rest);
    (radius * series::<S, 0, 2, 10>(square), radius * rest * series::<S, 1, 2, 10>(square))
}

/// A sum that carries its rounding error along (Kahan), so that its error does not grow with its length.
#[derive(Clone, Copy)]
pub(super) struct Sum<S: Simd> {
    pub total: Rows<S>,
    excess: Rows<S>,
}

impl<S: Simd> Sum<S> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(first: Rows<S>) -> Self {
        Sum { total: first, excess: first.constant(0.0) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn add(&mut self, term: Rows<S>) {
        let term = term - self.excess;
        let total = self.total + term;
        *self = Sum { total, excess: total - self.total - term };
    }
}
