//! Independent samples by the Born rule, with no Markov chain: each symbol is drawn from its distribution given the
//! earlier ones, computed in doubles.

mod cones;
mod trees;

use super::floats::stiefel;
use super::{Network, TOLERANCE};
use crate::budget::Budget;
use crate::decide::Failure;
use cones::Cones;
use fastrand::Rng;
use rayon::prelude::*;
use trees::Trees;

/// Draws the sequences of a language model that begin with a prefix.
pub struct Sampler {
    length: usize,
    prefix: Vec<u32>,
    method: Method,
    random: Rng,
}

enum Method {
    Trees(Trees),
    Cones(Cones),
}

/// Why there are no samples.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unsampled {
    /// The model or the prefix gives no distribution.
    Invalid(String),
    /// The budget ran out.
    Undecided(String),
}

impl<T: Into<Failure>> From<T> for Unsampled {
    fn from(failure: T) -> Self {
        match failure.into() {
            Failure::Error(diagnostic) => Unsampled::Invalid(diagnostic.message().into()),
            Failure::Undecided(reason) => Unsampled::Undecided(reason),
        }
    }
}

impl Sampler {
    /// Fails unless the network is a state of isometries, up to rounding, in which the prefix can occur.
    ///
    /// It recurses, as does drawing, so call both on threads with large stacks.
    pub fn new(network: &Network, prefix: &[u32], seed: u64, budget: &Budget) -> Result<Self, Unsampled> {
        let invalid = |reason: String| Err(Unsampled::Invalid(reason));
        let (length, quiver) = (network.length().map_err(Unsampled::Invalid)?, network.quiver());
        let tensors = network.floats(budget).map_err(|reason| Unsampled::Undecided(reason.to_string()))?;
        for (at, vertex) in quiver.vertices().iter().enumerate() {
            let defect = stiefel::defect(&tensors[at], quiver.matrix(at)[1]);
            if defect.is_nan() || defect > TOLERANCE {
                return invalid(format!("vertex {:?} is not an isometry: its defect is {defect:.1e}", vertex.name));
            }
        }
        if prefix.len() > length {
            return invalid(format!(
                "the prefix has {} symbols, and the model's sequences have {length}",
                prefix.len()
            ));
        }
        let fits = prefix.iter().zip(network.values()).all(|(&symbol, values)| (symbol as usize) < values.len());
        // The marginal is the squared norm of the cone's state after the prefix. If that is 0, so is every amplitude.
        if !prefix.is_empty() {
            let marginal = network.marginal(prefix.len()).map_err(Unsampled::Invalid)?;
            if !fits || marginal.amplitudes(&[&prefix.repeat(2)], budget)?[0].is_exact_zero() {
                return invalid("the prefix has probability zero".into());
            }
        }
        let method = match quiver.is_forest() {
            true => Method::Trees(Trees::new(quiver, &tensors, prefix, budget)?),
            false => Method::Cones(Cones::new(quiver, tensors, prefix.len(), budget)?),
        };
        Ok(Sampler { length, prefix: prefix.to_vec(), method, random: Rng::with_seed(seed) })
    }

    /// The next `count` sequences, with their prefix. Each has a random stream of its own, so they depend neither on the
    /// threads nor on how many are asked for at a time.
    pub fn draw(&mut self, count: usize, budget: &Budget) -> Result<Vec<Vec<u32>>, Unsampled> {
        let mut start = self.prefix.clone();
        start.resize(self.length, 0);
        let mut draws: Vec<Draw> =
            (0..count).map(|_| Draw { symbols: start.clone(), random: self.random.fork() }).collect();
        match &self.method {
            Method::Trees(trees) => draws.par_iter_mut().try_for_each(|draw| trees.complete(draw, budget))?,
            Method::Cones(cones) => cones.complete(&mut draws, budget)?,
        }
        Ok(draws.into_iter().map(|draw| draw.symbols).collect())
    }
}

/// A sequence being drawn.
struct Draw {
    symbols: Vec<u32>,
    random: Rng,
}

impl Draw {
    /// An index, with a probability in proportion to its weight. One of weight 0 is never chosen.
    fn choose(&mut self, weights: &[f64]) -> Result<usize, Unsampled> {
        let mut left = self.random.f64() * weights.iter().sum::<f64>();
        let passes = |weight: &f64| {
            left -= weight;
            left < 0.0
        };
        let last = || weights.iter().rposition(|&weight| weight > 0.0);
        weights.iter().position(passes).or_else(last).ok_or_else(too_unlikely)
    }
}

fn too_unlikely() -> Unsampled {
    Unsampled::Undecided("the prefix is so unlikely that rounding hides what follows it".into())
}
