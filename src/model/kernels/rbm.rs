//! Log-amplitudes of a machine with one hidden layer.
//!
//! Of a hidden spin's two values let `w` be the one with the greater `Re(w theta)`, and `w - g` the other. The mean of
//! its two terms is `exp(w theta) (1 + exp(-g theta))/2`. The exponents are summed, and the second factors, whose
//! moduli are at most 1, are multiplied with their powers of two kept apart. So nothing overflows, and a configuration
//! needs one logarithm.

use super::block::{Fields, MAX_ANGLE, ROWS, Rows, Sum, TILE, decay, polar, rescale, times, unpack};
use super::floats;
use super::scalar::{Scaled, ln, log_mean};
use super::tables::Tables;
use crate::array::Reason;
use crate::budget::Budget;
use crate::model::{Rbm, Values};
use crate::number::Rational;
use crate::number::lanes::dispatch;
use fearless_simd::{Level, Simd};
use num_bigint::BigInt;
use num_complex::Complex64;
use std::f64::consts::LN_2;

pub(super) struct Machine {
    /// The one field `a . s`.
    pub linear: Fields,
    pub fields: Fields,
    /// The values of each hidden spin.
    pub values: Vec<Vec<f64>>,
    /// The logarithm of the factor of the mean over hidden spins.
    constant: Complex64,
    /// The middle of each spin's two values and half their distance; none if some spin has another number of values.
    pairs: Option<Vec<[(f64, f64); TILE]>>,
    tables: Option<Tables>,
}

impl Machine {
    pub fn new(rbm: &Rbm, budget: &Budget) -> Result<Self, Reason> {
        let [visible, hidden] = &rbm.layers[..] else {
            return Err("a machine of several hidden layers has no float kernel".into());
        };
        let doubles = |values: &Values| values.iter().map(Rational::to_f64).collect();
        let values: Vec<Vec<f64>> = hidden.values.iter().map(doubles).collect();
        let terms: BigInt = values.iter().map(Vec::len).product();
        let pair = |values: &Vec<f64>| ((values[0] + values[1]) / 2.0, (values[0] - values[1]).abs() / 2.0);
        let tile = |tile: &[Vec<f64>]| std::array::from_fn(|k| tile.get(k).map(pair).unwrap_or_default());
        let linear = Fields::new(vec![Complex64::ZERO], floats(&visible.bias, budget)?);
        budget.allow(64 * rbm.weights[0].len() as u128)?;
        let fields = Fields::new(floats(&hidden.bias, budget)?, floats(rbm.weights[0].iter(), budget)?);
        Ok(Machine {
            tables: Tables::new(&visible.values.iter().map(doubles).collect::<Vec<_>>(), &values, &linear, &fields),
            linear,
            fields,
            constant: Scaled::of(&rbm.factor.times(&terms.into()), budget)?.ln(),
            pairs: values.iter().all(|values| values.len() == 2).then(|| values.chunks(TILE).map(tile).collect()),
            values,
        })
    }

    pub fn logarithms(&self, level: Level, block: &[[f64; ROWS]], out: &mut [Complex64]) {
        if self.fields.is_real && self.linear.is_real {
            self.quickly::<false>(level, block, out);
        } else {
            self.quickly::<true>(level, block, out);
        }
        for (lane, value) in out.iter_mut().enumerate() {
            *value = self.constant + if value.is_finite() { *value } else { self.singly(block, lane) };
        }
    }

    /// It leaves a value that is not finite where it has no answer.
    fn quickly<const COMPLEX: bool>(&self, level: Level, block: &[[f64; ROWS]], out: &mut [Complex64]) {
        match (&self.tables, &self.pairs) {
            (Some(tables), _) => dispatch!(level, simd => tables.logarithms::<_, COMPLEX>(simd, block, out)),
            (_, Some(pairs)) => dispatch!(level, simd => self.in_lanes::<_, COMPLEX>(simd, pairs, block, out)),
            _ => out.fill(f64::NAN.into()),
        }
    }

    /// The plain formula, for hidden spins of any values and fields of any size.
    #[cold]
    fn singly(&self, block: &[[f64; ROWS]], lane: usize) -> Complex64 {
        let spins = || block.iter().map(|column| column[lane]);
        let hidden =
            self.fields.of(spins()).into_iter().zip(&self.values).map(|(field, values)| log_mean(values, field));
        self.linear.of(spins())[0] + hidden.sum::<Complex64>()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn in_lanes<S: Simd, const COMPLEX: bool>(
        &self,
        simd: S,
        pairs: &[[(f64, f64); TILE]],
        block: &[[f64; ROWS]],
        out: &mut [Complex64],
    ) {
        let zero = Rows::splat(simd, 0.0);
        let mut sum_re = Sum::new(self.linear.tile(simd, 0, 0, block)[0]);
        let mut sum_im = Sum::new(if COMPLEX { self.linear.tile(simd, 1, 0, block)[0] } else { zero });
        let (mut product, mut twos, mut widest) = ([zero.constant(1.0), zero], zero, zero);
        for (tile, pairs) in pairs.iter().enumerate() {
            let xs = self.fields.tile(simd, 0, tile, block);
            let ys = if COMPLEX { self.fields.tile(simd, 1, tile, block) } else { xs };
            let (mut lead_re, mut lead_im) = (zero, zero);
            for (k, &(middle, half)) in pairs.iter().enumerate() {
                let step = zero.constant(half).copysign(xs[k]);
                let (lead, gap) = (zero.constant(middle) + step, step * zero.constant(-2.0));
                lead_re = lead.fma(xs[k], lead_re);
                let radius = decay(gap * xs[k]);
                if COMPLEX {
                    lead_im = lead.fma(ys[k], lead_im);
                    let angle = gap * ys[k];
                    widest = widest.max(angle.abs());
                    let (cos, sin) = polar(radius, angle);
                    product = times::<S, _, true>(product, [cos + zero.constant(1.0), sin]);
                } else {
                    product[0] = product[0].fma(radius, product[0]);
                }
            }
            // No double is within 1e-19 of a zero of cosh, so one tile cannot underflow.
            twos = twos + rescale::<S, _, COMPLEX>(&mut product);
            sum_re.add(lead_re);
            if COMPLEX {
                sum_im.add(lead_im);
            }
        }
        let sum_re = (twos - zero.constant((TILE * pairs.len()) as f64)).fma(zero.constant(LN_2), sum_re.total);
        let (sum_re, sum_im, re, im, widest) =
            (unpack(sum_re), unpack(sum_im.total), unpack(product[0]), unpack(product[1]), unpack(widest));
        for (k, value) in out.iter_mut().enumerate() {
            *value = match COMPLEX {
                false => (sum_re[k] + re[k].ln()).into(),
                true if widest[k] > MAX_ANGLE => f64::NAN.into(),
                true => Complex64::new(sum_re[k], sum_im[k]) + ln(Complex64::new(re[k], im[k])),
            };
        }
    }
}
