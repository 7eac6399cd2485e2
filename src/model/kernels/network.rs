//! Acyclic tensor networks, through the kernel that also fits and samples them.

use super::block::ROWS;
use super::scalar::Scaled;
use crate::array::Reason;
use crate::budget::Budget;
use crate::isometric::{self, Network, Tensors};
use num_complex::Complex64;

pub(super) struct Contraction {
    kernel: isometric::Kernel,
    tensors: Tensors,
    /// The number of values of each site.
    sizes: Vec<usize>,
}

impl Contraction {
    pub fn new(network: &Network, budget: &Budget) -> Result<Self, Reason> {
        if !network.quiver().inputs().is_empty() {
            return Err("a network with inputs is a map, and only a state has a float kernel".into());
        }
        let kernel = isometric::Kernel::new(network.quiver(), budget)?;
        Ok(Contraction {
            kernel,
            tensors: network.floats(budget)?,
            sizes: network.values().iter().map(Vec::len).collect(),
        })
    }

    /// A row with a value that its site does not have gives NaN.
    pub fn evaluate(&self, block: &[[f64; ROWS]], out: &mut [Complex64], finish: impl Fn(Scaled) -> Complex64) {
        let sequence = |lane: usize| {
            let index = |(site, &size): (&[f64; ROWS], &usize)| {
                Some(site[lane] as u32).filter(|&index| f64::from(index) == site[lane] && (index as usize) < size)
            };
            block.iter().zip(&self.sizes).map(index).collect::<Option<Vec<_>>>()
        };
        let (lanes, sequences): (Vec<_>, Vec<_>) =
            (0..out.len()).filter_map(|lane| Some((lane, sequence(lane)?))).unzip();
        out.fill(Complex64::new(f64::NAN, f64::NAN));
        // The caller keeps the time, and the memory was allowed when the kernel was made.
        let found = self.kernel.amplitudes(
            &self.tensors,
            &sequences.concat(),
            &Budget::new(std::time::Duration::MAX, u64::MAX),
        );
        for (lane, (mantissa, twos)) in lanes.into_iter().zip(found.expect("the budget has no limit").0) {
            out[lane] = finish(Scaled { mantissa, twos });
        }
    }
}
