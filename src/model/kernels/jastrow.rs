//! Log-amplitudes of a Jastrow state, as the sum of each spin times its field.

use super::block::{Fields, ROWS, Rows, Sum, TILE, unpack};
use super::floats;
use super::scalar::Scaled;
use crate::array::Reason;
use crate::budget::Budget;
use crate::model::Jastrow;
use crate::number::Rational;
use crate::number::lanes::dispatch;
use fearless_simd::{Level, Simd};
use num_complex::Complex64;
use num_integer::Integer;

pub(super) struct Pairs {
    fields: Fields,
    /// The logarithm of the factor.
    constant: Complex64,
    /// The sum of the spins outside which the amplitude is 0, and half the least step of that sum.
    sector: Option<(f64, f64)>,
}

impl Pairs {
    pub fn new(jastrow: &Jastrow, budget: &Budget) -> Result<Self, Reason> {
        let fields = Fields::new(floats(&jastrow.spins.bias, budget)?, floats(&jastrow.couplings, budget)?);
        let sector = jastrow.total.as_ref().map(|total| {
            let values = jastrow.spins.values.iter().flatten();
            let steps = values.fold(total.denom().into_owned(), |steps, value| steps.lcm(&value.denom()));
            (total.to_f64(), 0.5 / Rational::from(steps).to_f64())
        });
        Ok(Pairs { fields, constant: Scaled::of(&jastrow.factor, budget)?.ln(), sector })
    }

    pub fn logarithms(&self, level: Level, block: &[[f64; ROWS]], out: &mut [Complex64]) {
        let part = |part| dispatch!(level, simd => self.part(simd, part, block));
        let (re, im) = (part(0), if self.fields.is_real { [0.0; ROWS] } else { part(1) });
        out.iter_mut().enumerate().for_each(|(k, value)| *value = self.constant + Complex64::new(re[k], im[k]));
        let Some((total, slack)) = self.sector else { return };
        for (k, value) in out.iter_mut().enumerate() {
            if (block.iter().map(|spins| spins[k]).sum::<f64>() - total).abs() > slack {
                *value = f64::NEG_INFINITY.into();
            }
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn part<S: Simd>(&self, simd: S, part: usize, block: &[[f64; ROWS]]) -> [f64; ROWS] {
        let mut sum = Sum::new(Rows::splat(simd, 0.0));
        for (tile, spins) in block.chunks(TILE).enumerate() {
            for (field, spins) in self.fields.tile(simd, part, tile, block).into_iter().zip(spins) {
                sum.add(field * Rows::load(simd, spins));
            }
        }
        unpack(sum.total)
    }
}
