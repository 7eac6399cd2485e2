//! Log-amplitudes by look-up, for a machine with moderate weights whose spins all have two values.
//!
//! A hidden spin with the values `w` and `w + g` contributes `exp(w theta) (1 + exp(g theta))/2`. The first factors
//! merge into the visible biases, and `exp(g theta)` is a product of one table entry for each group of visible spins.
//! The SIMD lanes run over hidden spins.

use super::block::{Fields, ROWS, Rows, rescale, times};
use super::scalar::{exp, ln};
use crate::number::lanes::Lanes;
use fearless_simd::Simd;
use num_complex::Complex64;
use std::f64::consts::LN_2;

/// The visible spins in a group. More would push the tables out of the second-level cache.
const GROUP: usize = 5;
const MAX_BYTES: usize = 16 << 20;
/// The bound on each part of `g theta`. The two factors cancel for a small field, which costs this many roundings.
const MAX_FIELD: f64 = 16.0;

/// One part of an entry for [`ROWS`] hidden spins, aligned so that no load straddles two cache lines.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line([f64; ROWS]);

pub(super) struct Tables {
    visible: Vec<[f64; 2]>,
    hidden: usize,
    /// For each group and each setting of its spins: the lines of real parts, each followed by any imaginary ones.
    lines: Vec<Line>,
    /// For each group and each setting, its share of `a . s + sum of w theta`.
    linear: Vec<Complex64>,
}

impl Tables {
    pub fn new(visible: &[Vec<f64>], hidden: &[Vec<f64>], linear: &Fields, fields: &Fields) -> Option<Self> {
        let pairs = |spins: &[Vec<f64>]| {
            let ordered = |[a, b]: [f64; 2]| if a.abs() <= b.abs() { [a, b] } else { [b, a] };
            spins.iter().map(|values| values[..].try_into().ok().map(ordered)).collect::<Option<Vec<[f64; 2]>>>()
        };
        let (visible, hidden) = (pairs(visible)?, pairs(hidden)?);
        let is_complex = !(linear.is_real && fields.is_real);
        let settings = visible.len().div_ceil(GROUP) << GROUP;
        let is_moderate = |(spin, [low, high]): (usize, &[f64; 2])| {
            let terms = visible.iter().enumerate().map(|(site, [_, largest])| fields.row(site)[spin] * largest);
            let reach: Complex64 =
                terms.chain([fields.bias[spin]]).map(|z| Complex64::new(z.re.abs(), z.im.abs())).sum();
            reach.re.max(reach.im) * (high - low).abs().max(2.0 * low.abs()) <= MAX_FIELD
        };
        if settings * hidden.len().next_multiple_of(ROWS) * 16 > MAX_BYTES
            || !hidden.iter().enumerate().all(is_moderate)
        {
            return None;
        }
        let mut tables = Tables { visible, hidden: hidden.len(), lines: Vec::new(), linear: Vec::new() };
        for setting in 0..settings {
            let first = (setting >> GROUP) * GROUP;
            let mut theta = if first == 0 { fields.bias.clone() } else { vec![Complex64::ZERO; hidden.len()] };
            let mut own = Complex64::ZERO;
            for (site, values) in tables.visible.iter().enumerate().skip(first).take(GROUP) {
                let spin = values[setting >> (site - first) & 1];
                own += linear.row(site)[0] * spin;
                theta.iter_mut().zip(fields.row(site)).for_each(|(theta, weight)| *theta += weight * spin);
            }
            let leads: Vec<Complex64> = theta.iter().zip(&hidden).map(|(theta, [low, _])| theta * low).collect();
            tables.linear.push(own + pairwise_sum(&leads));
            for (theta, values) in theta.chunks(ROWS).zip(hidden.chunks(ROWS)) {
                // A lane past the last hidden spin keeps 0, and so contributes 1.
                let mut parts = [Line([0.0; ROWS]); 2];
                for (lane, (theta, [low, high])) in theta.iter().zip(values).enumerate() {
                    let entry = exp(theta * (high - low));
                    (parts[0].0[lane], parts[1].0[lane]) = (entry.re, entry.im);
                }
                tables.lines.extend(&parts[..1 + usize::from(is_complex)]);
            }
        }
        Some(tables)
    }

    /// It leaves a value that is not finite where a spin has neither of its values.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn logarithms<S: Simd, const COMPLEX: bool>(&self, simd: S, block: &[[f64; ROWS]], out: &mut [Complex64]) {
        let (mut settings, mut strays) = (Vec::with_capacity(block.len().div_ceil(GROUP)), [false; ROWS]);
        for (group, (spins, values)) in block.chunks(GROUP).zip(self.visible.chunks(GROUP)).enumerate() {
            let mut setting = [group << GROUP; ROWS];
            for (bit, (spins, &[low, high])) in spins.iter().zip(values).enumerate() {
                for lane in 0..ROWS {
                    setting[lane] |= usize::from(spins[lane] == high) << bit;
                    strays[lane] |= (spins[lane] != high) & (spins[lane] != low);
                }
            }
            settings.push(setting);
        }
        for (lane, value) in out.iter_mut().enumerate() {
            *value = if strays[lane] { f64::NAN.into() } else { self.row::<S, COMPLEX>(simd, &settings, lane) };
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn row<S: Simd, const COMPLEX: bool>(&self, simd: S, settings: &[[usize; ROWS]], lane: usize) -> Complex64 {
        let parts = 1 + usize::from(COMPLEX);
        let stride = self.hidden.div_ceil(ROWS) * parts;
        let zero = Lanes::<S, 1>::splat(simd, 0.0);
        let (mut product, mut twos) = ([zero.constant(1.0), zero], zero);
        for line in (0..stride).step_by(parts) {
            let mut factor = self.load::<S, COMPLEX>(simd, settings[0][lane] * stride + line);
            for setting in &settings[1..] {
                factor = times::<S, _, COMPLEX>(factor, self.load::<S, COMPLEX>(simd, setting[lane] * stride + line));
            }
            let [re, im] = [factor[0] + factor[0].constant(1.0), factor[1]];
            let first = times::<S, 1, COMPLEX>([re.vector(0), im.vector(0)], [re.vector(1), im.vector(1)]);
            let second = times::<S, 1, COMPLEX>([re.vector(2), im.vector(2)], [re.vector(3), im.vector(3)]);
            product = times::<S, 1, COMPLEX>(product, times::<S, 1, COMPLEX>(first, second));
            twos = twos + rescale::<S, 1, COMPLEX>(&mut product);
        }
        let mut lanes = [[0.0; 8]; 3];
        product[0].store(&mut lanes[0]);
        product[1].store(&mut lanes[1]);
        twos.store(&mut lanes[2]);
        let log = match COMPLEX {
            true => ln((0..8).map(|k| Complex64::new(lanes[0][k], lanes[1][k])).product()),
            false => lanes[0].iter().product::<f64>().ln().into(),
        };
        let linear: Complex64 = settings.iter().map(|setting| self.linear[setting[lane]]).sum();
        linear + (lanes[2].iter().sum::<f64>() - self.hidden as f64) * LN_2 + log
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn load<S: Simd, const COMPLEX: bool>(&self, simd: S, line: usize) -> [Rows<S>; 2] {
        [Rows::load(simd, &self.lines[line].0), Rows::load(simd, &self.lines[line + usize::from(COMPLEX)].0)]
    }
}

fn pairwise_sum(terms: &[Complex64]) -> Complex64 {
    let (left, right) = terms.split_at(terms.len() / 2);
    if terms.len() <= 4 { terms.iter().sum() } else { pairwise_sum(left) + pairwise_sum(right) }
}
