//! Models evaluated in floating point: fast, and tested against certified values, but not themselves rigorous.
//!
//! All arithmetic is in doubles, so a single-precision result is a double rounded once. Results are the same at every
//! SIMD level and thread count. Threads are used only when a kernel is called within a rayon pool.
//!
//! ```
//! use certensor::budget::Budget;
//! use certensor::model::{Entry, Layer, Model, Rbm, kernels::Kernel};
//!
//! let layer = |count| Layer::uniform(&[1.into(), (-1).into()], vec![Entry::ZERO; count]);
//! let rbm = Rbm { layers: vec![layer(2), layer(1)], weights: vec![vec![Entry::ONE; 2].into()], factor: Entry::ONE };
//! let kernel = Kernel::new(&Model::Rbm(rbm), &Budget::generous())?;
//! let logs: Vec<f64> = kernel.log_amplitudes(&[1i8, 1, 1, -1])?;
//! assert!((logs[0] - (2.0 * 2f64.cosh()).ln()).abs() < 1e-15 && (logs[1] - 2f64.ln()).abs() < 1e-15);
//! # Ok::<(), certensor::array::Reason>(())
//! ```

mod block;
mod jastrow;
mod mps;
mod network;
mod rbm;
mod scalar;
mod tables;
#[cfg(test)]
mod tests;
mod walker;

pub use scalar::{Number, log_cosh};
pub use walker::Walker;

use super::Model;
use crate::array::Reason;
use crate::budget::Budget;
use crate::entry::floats;
use block::ROWS;
use fearless_simd::Level;
use num_complex::Complex64;
use rayon::prelude::*;
use scalar::Scaled;
use std::f64::consts::{PI, TAU};
use std::sync::Arc;

/// A model with its numbers rounded to doubles, arranged for evaluating many configurations.
pub struct Kernel {
    sites: usize,
    form: Form,
    level: Level,
}

enum Form {
    Rbm(Arc<rbm::Machine>),
    /// Machines and their exponents.
    Powers(Vec<(rbm::Machine, Complex64)>),
    /// A machine, and its bits for each site.
    OneHot(Box<rbm::Machine>, usize),
    Mps(mps::Chain<Complex64>),
    RealMps(mps::Chain<f64>),
    Jastrow(jastrow::Pairs),
    Network(network::Contraction),
}

impl Kernel {
    /// Fails for an RBM of more than one hidden layer, whose sum has no closed form, and for a number beyond doubles.
    pub fn new(model: &Model, budget: &Budget) -> Result<Self, Reason> {
        model.check()?;
        let power =
            |power: &super::Power| Ok((rbm::Machine::new(&power.rbm, budget)?, power.exponent.to_float(budget)?));
        let form = match model {
            Model::Rbm(rbm) => Form::Rbm(rbm::Machine::new(rbm, budget)?.into()),
            Model::Powers(powers) => Form::Powers(powers.iter().map(power).collect::<Result<_, Reason>>()?),
            Model::OneHot(model) => Form::OneHot(rbm::Machine::new(&model.rbm, budget)?.into(), model.classes),
            Model::Mps(mps) => {
                let chain = mps::Chain::new(mps, budget)?;
                chain.as_real().map_or(Form::Mps(chain), Form::RealMps)
            }
            Model::Jastrow(jastrow) => Form::Jastrow(jastrow::Pairs::new(jastrow, budget)?),
            Model::Network(network) => Form::Network(network::Contraction::new(network, budget)?),
        };
        Ok(Kernel { sites: model.visible().len(), form, level: Level::new() })
    }

    /// The logarithm of the amplitude, modulo `2 pi i`, for each row of `spins`. It is finite even where the amplitude
    /// overflows. An MPS or a network gives NaN for a value that its site does not have.
    ///
    /// For an RBM the error is absolute: a few roundings of each term of each field, and of 1 for each hidden spin.
    pub fn log_amplitudes<T: Number>(&self, spins: &[impl Copy + Into<f64> + Sync]) -> Result<Vec<T>, String> {
        self.evaluate(spins, |block, out| self.logarithms(block, out))
    }

    /// The amplitude for each row of `spins`. Only a result that is out of range overflows.
    pub fn amplitudes<T: Number>(&self, spins: &[impl Copy + Into<f64> + Sync]) -> Result<Vec<T>, String> {
        self.evaluate(spins, |block, out| match &self.form {
            Form::Mps(chain) => chain.evaluate(self.level, block, out, Scaled::value),
            Form::RealMps(chain) => chain.evaluate(self.level, block, out, Scaled::value),
            Form::Network(network) => network.evaluate(block, out, Scaled::value),
            _ => {
                self.logarithms(block, out);
                out.iter_mut().for_each(|value| *value = scalar::exp(*value));
            }
        })
    }

    /// A walk from one configuration of an RBM.
    pub fn walker(&self, spins: &[impl Copy + Into<f64>]) -> Result<Walker, String> {
        let Form::Rbm(machine) = &self.form else { return Err("only an RBM has a walker".into()) };
        if spins.len() != self.sites {
            return Err(format!("the model has {} spins, not {}", self.sites, spins.len()));
        }
        Ok(Walker::new(machine.clone(), spins.iter().map(|&spin| spin.into()).collect()))
    }

    fn evaluate<T: Number, X: Copy + Into<f64> + Sync>(
        &self,
        spins: &[X],
        each: impl Fn(&[[f64; ROWS]], &mut [Complex64]) + Sync,
    ) -> Result<Vec<T>, String> {
        if !spins.len().is_multiple_of(self.sites) {
            return Err(format!("{} values are not rows of {} spins", spins.len(), self.sites));
        }
        let mut results = vec![T::narrow(Complex64::ZERO); spins.len() / self.sites];
        let scratch = || vec![[0.0; ROWS]; self.sites];
        let fill = |block: &mut Vec<[f64; ROWS]>, (results, rows): (&mut [T], &[X])| {
            for (lane, row) in rows.chunks_exact(self.sites).enumerate().take(ROWS) {
                block.iter_mut().zip(row).for_each(|(column, &spin)| column[lane] = spin.into());
            }
            let values = &mut [Complex64::ZERO; ROWS][..results.len()];
            each(block, values);
            results.iter_mut().zip(values).for_each(|(result, value)| *result = T::narrow(*value));
        };
        // Outside a pool rayon would start its global one, which no limit governs and which a fork leaves dead.
        if rayon::current_thread_index().is_some() {
            let blocks = results.par_chunks_mut(ROWS).zip(spins.par_chunks(ROWS * self.sites));
            blocks.with_min_len(4).for_each_init(scratch, fill);
        } else {
            let mut block = scratch();
            results.chunks_mut(ROWS).zip(spins.chunks(ROWS * self.sites)).for_each(|rows| fill(&mut block, rows));
        }
        Ok(results)
    }

    fn logarithms(&self, block: &[[f64; ROWS]], out: &mut [Complex64]) {
        match &self.form {
            Form::Rbm(machine) => machine.logarithms(self.level, block, out),
            Form::Powers(powers) => {
                let logarithms = &mut [Complex64::ZERO; ROWS][..out.len()];
                for (machine, exponent) in powers {
                    machine.logarithms(self.level, block, logarithms);
                    for (sum, log) in out.iter_mut().zip(&*logarithms) {
                        let principal = *log - Complex64::I * TAU * ((log.im - PI) / TAU).ceil();
                        *sum += if exponent.im == 0.0 { principal * exponent.re } else { principal * exponent };
                    }
                }
            }
            Form::OneHot(machine, classes) => {
                let bit = |at: usize| block[at / classes].map(|spin| f64::from(spin == (at % classes) as f64));
                machine.logarithms(self.level, &Vec::from_iter((0..block.len() * classes).map(bit)), out)
            }
            Form::Mps(chain) => chain.evaluate(self.level, block, out, Scaled::ln),
            Form::RealMps(chain) => chain.evaluate(self.level, block, out, Scaled::ln),
            Form::Network(network) => network.evaluate(block, out, Scaled::ln),
            Form::Jastrow(pairs) => pairs.logarithms(self.level, block, out),
        }
    }
}
