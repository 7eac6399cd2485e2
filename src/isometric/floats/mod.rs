//! Networks in doubles: fast, and tested against certified values, but not themselves rigorous.

mod pairing;
mod pass;
mod product;
mod program;
pub(super) mod stiefel;

pub(super) use product::times;

use super::{Network, Quiver};
use crate::array::Reason;
use crate::budget::{Budget, Stop};
use num_complex::Complex64;
use pass::Pass;
use program::Program;
use rayon::prelude::*;
use std::f64::consts::LN_2;

/// The entries of each vertex, in the order of [`Network::tensors`].
pub type Tensors = Vec<Vec<Complex64>>;

/// The most settings in one pass for values, and for a gradient. The cuts depend on nothing but the shape, so neither do
/// the results.
const MOST_ROWS: [usize; 2] = [1 << 13, 1 << 8];
/// The entries of the largest table of a pass for values, which should stay in cache, and of all tables for a gradient.
const MOST_ENTRIES: [usize; 2] = [1 << 20, 1 << 22];

/// Evaluates the networks of one acyclic shape on many sequences at once.
///
/// Sequences stand one after another. Each has a value, which must be in range, for every output.
pub struct Kernel {
    program: Program,
    length: usize,
    /// The settings in one pass for values, and for a gradient.
    rows: [usize; 2],
}

/// A result, and an estimate in multiply-adds of the time that it took, which is the same on every run.
pub type Worked<T> = Result<(T, f64), Stop>;

impl Network {
    /// The entries as doubles.
    pub fn floats(&self, budget: &Budget) -> Result<Tensors, Reason> {
        self.tensors.par_iter().map(|entries| crate::entry::floats(entries, budget)).collect()
    }
}

impl Kernel {
    /// For a shape with an output and no cycle. If it has inputs, input `k` takes the value of output `k`.
    pub fn new(quiver: &Quiver, budget: &Budget) -> Result<Self, Stop> {
        let length = quiver.outputs().len();
        if length == 0 || quiver.inputs().len() > length || quiver.layers().is_err() {
            return Err(Stop::Limit("a float kernel needs a network with outputs and no cycle".into()));
        }
        let program = Program::new(quiver, budget)?;
        let sizes = [program.row_sizes().max().unwrap_or(1), program.row_sizes().sum::<usize>().max(1)];
        let rows = [0, 1].map(|kind| (MOST_ENTRIES[kind] / sizes[kind]).clamp(1, MOST_ROWS[kind]));
        budget.allow(32 * (rows[1] * sizes[1]) as u128 * rayon::current_num_threads() as u128)?;
        Ok(Kernel { program, length, rows })
    }

    /// The multiply-adds for a sequence that shares nothing with others.
    pub fn cost(&self) -> f64 {
        self.program.steps.iter().map(|step| (step.height * step.width) as f64 * step.depth as f64).sum()
    }

    /// The amplitude of each sequence, as a number and a power of two, so that no length is out of range.
    pub fn amplitudes(&self, tensors: &Tensors, sequences: &[u32], budget: &Budget) -> Worked<Vec<(Complex64, i64)>> {
        let leaves = self.leaves(tensors);
        let passes = sequences.par_chunks(self.rows[0] * self.length).map(|chunk| {
            let pass = Pass::forward(&self.program, &leaves, (chunk, self.length), false, budget)?;
            Ok((pass.values().collect(), pass.work as f64))
        });
        let (values, work): (Vec<Vec<_>>, Vec<f64>) = passes.collect::<Result<Vec<_>, Stop>>()?.into_iter().unzip();
        Ok((values.concat(), work.iter().sum()))
    }

    /// The natural logarithm of each sequence's squared amplitude.
    pub fn log_probabilities(&self, tensors: &Tensors, sequences: &[u32], budget: &Budget) -> Worked<Vec<f64>> {
        let (values, work) = self.amplitudes(tensors, sequences, budget)?;
        Ok((values.iter().map(|&(value, twos)| value.norm_sqr().ln() + 2.0 * LN_2 * twos as f64).collect(), work))
    }

    /// The gradient of the weighted sum of [`Kernel::log_probabilities`]: for each entry, the derivative by its real
    /// part plus `i` times that by its imaginary part.
    pub fn gradient(&self, tensors: &Tensors, sequences: &[u32], weights: &[f64], budget: &Budget) -> Worked<Tensors> {
        let (leaves, rows) = (self.leaves(tensors), self.rows[1]);
        let mut gradient: Tensors = tensors.iter().map(|tensor| vec![Complex64::ZERO; tensor.len()]).collect();
        let chunks: Vec<_> = sequences.chunks(rows * self.length).zip(weights.chunks(rows)).collect();
        let mut work = 0.0;
        // Passes are added in order, and only as many are held as there are threads.
        for wave in chunks.chunks(rayon::current_num_threads()) {
            let passes = wave.par_iter().map(|&(chunk, weights)| {
                let pass = Pass::forward(&self.program, &leaves, (chunk, self.length), true, budget)?;
                Ok((3.0 * pass.work as f64, pass.backward(weights, budget)?))
            });
            let passes = passes.collect::<Result<Vec<_>, Stop>>()?;
            passes.iter().for_each(|pass| work += pass.0);
            gradient.par_iter_mut().zip(&self.program.leaves).enumerate().for_each(|(at, (sums, leaf))| {
                for (_, slopes) in &passes {
                    slopes[at]
                        .iter()
                        .zip(&leaf.places)
                        .for_each(|(slope, &to)| sums[to as usize] += 2.0 * slope.conj());
                }
            });
        }
        Ok((gradient, work))
    }

    fn leaves(&self, tensors: &Tensors) -> Tensors {
        let leaves = self.program.leaves.par_iter().zip(tensors);
        leaves.map(|(leaf, tensor)| leaf.places.iter().map(|&place| tensor[place as usize]).collect()).collect()
    }
}
