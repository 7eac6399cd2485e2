//! What a model is made of: its sizes, and certified ranks, norm, energy and entropies. And the networks of a claim's sums.

mod entanglement;
mod network;
mod norm;
mod physics;
mod rank;
mod sums;
#[cfg(test)]
mod tests;

pub use entanglement::Canonical;
pub use network::{Reached, Tensors, inspect_network};
pub use norm::Norm;
pub use physics::{Attempt, Physics, physics};
pub use rank::Rank;
pub use sums::{Network, Spin, networks};

use crate::array::Reason;
use crate::budget::Budget;
use crate::model::{Entry, Jastrow, Model, Mps, OneHot, Rbm, Values, nonzero};
use crate::number::{Ball, Rational};
pub(crate) use rank::Ranks;

/// The significant digits of a norm.
pub const DIGITS: u32 = 12;

/// The findings on one model.
#[derive(Clone, Debug)]
pub struct Inspection {
    /// The visible spins.
    pub visible: Spins,
    /// The weights, biases and entries of tensors, zeros included.
    pub parameters: usize,
    /// What depends on the kind of model.
    pub structure: Structure,
    /// The square root of the sum of the squared moduli of all amplitudes.
    pub norm: Norm,
}

/// How many spins take each list of values, in the order of first appearance.
pub type Spins = Vec<(usize, Values)>;

/// The parts of each kind of model.
#[derive(Clone, Debug)]
pub enum Structure {
    /// The hidden layers of a machine, from the lowest.
    Rbm(Vec<Hidden>),
    /// The exponent and the hidden layers of each machine.
    Powers(Vec<(Entry, Vec<Hidden>)>),
    /// A matrix product state.
    Mps(Chain),
    /// The couplings of a Jastrow state, and the total to which it fixes the spins.
    Jastrow(Weights, Option<Rational>),
    /// A tensor network.
    Network(Box<Tensors>),
}

/// A hidden layer.
#[derive(Clone, Debug)]
pub struct Hidden {
    /// Its spins.
    pub spins: Spins,
    /// The weights from the layer below.
    pub weights: Weights,
}

/// A matrix of weights.
#[derive(Clone, Debug)]
pub struct Weights {
    /// Its rows and columns.
    pub shape: [usize; 2],
    /// The entries that are not plainly 0.
    pub nonzero: usize,
    /// Its rank.
    pub rank: Rank,
}

/// The tensors of a matrix product state.
#[derive(Clone, Debug)]
pub struct Chain {
    /// Whether a trace closes it over a bond larger than 1.
    pub is_ring: bool,
    /// The bond to the left of each tensor, and then to the right of the last.
    pub bonds: Vec<usize>,
    /// For each tensor, the rank of its matrix at each value of the spin. One tensor may serve every site.
    pub ranks: Vec<Vec<Rank>>,
}

/// Inspects a model, perhaps in the sector where its spins add up to a total. It recurses, so call it on a thread with a large stack.
pub fn inspect(model: &Model, sector: Option<&Rational>, budget: &Budget) -> Result<Inspection, Reason> {
    inspect_with(model, sector, None, budget)
}

/// The same, given an enclosure of the norm if one is at hand.
pub fn inspect_with(
    model: &Model,
    sector: Option<&Rational>,
    norm: Option<Ball>,
    budget: &Budget,
) -> Result<Inspection, Reason> {
    let ranks = &Ranks::new(budget);
    let in_machine = |rbm: &Rbm| {
        rbm.layers
            .iter()
            .map(|layer| layer.bias.len())
            .chain(rbm.weights.iter().map(|weights| weights.len()))
            .sum::<usize>()
    };
    let (structure, parameters) = match model {
        Model::Rbm(rbm) | Model::OneHot(OneHot { rbm, .. }) => (Structure::Rbm(hidden(rbm, ranks)), in_machine(rbm)),
        Model::Powers(powers) => (
            Structure::Powers(powers.iter().map(|power| (power.exponent.clone(), hidden(&power.rbm, ranks))).collect()),
            powers.iter().map(|power| in_machine(&power.rbm)).sum(),
        ),
        Model::Mps(mps) => {
            let lists = mps.tensors.iter().map(|tensor| &tensor.entries).chain(mps.ends.iter().flatten());
            (Structure::Mps(chain(mps, ranks)), lists.map(Vec::len).sum())
        }
        Model::Network(network) => return inspect_network(network, true, None, budget),
        Model::Jastrow(Jastrow { spins, couplings, total, .. }) => {
            let count = spins.bias.len();
            (
                Structure::Jastrow(weights([count; 2], nonzero(couplings, count), ranks), total.clone()),
                count + couplings.len(),
            )
        }
    };
    Ok(Inspection {
        visible: spins(model.visible()),
        parameters,
        structure,
        norm: norm::norm(model, sector, norm, budget),
    })
}

fn spins(each: &[Values]) -> Spins {
    let mut kinds = Spins::new();
    for values in each {
        match kinds.iter_mut().find(|(_, known)| known == values) {
            Some((count, _)) => *count += 1,
            None => kinds.push((1, values.clone())),
        }
    }
    kinds
}

fn hidden(rbm: &Rbm, ranks: &Ranks) -> Vec<Hidden> {
    let layer = |k: usize| Hidden {
        spins: spins(&rbm.layers[k + 1].values),
        weights: weights([k, k + 1].map(|k| rbm.layers[k].bias.len()), rbm.couplings(k), ranks),
    };
    (0..rbm.weights.len()).map(layer).collect()
}

fn weights<'a>(shape: [usize; 2], entries: impl Iterator<Item = (usize, usize, &'a Entry)>, ranks: &Ranks) -> Weights {
    let entries: Vec<_> = entries.collect();
    Weights { shape, nonzero: entries.len(), rank: ranks.of(entries) }
}

fn chain(mps: &Mps, ranks: &Ranks) -> Chain {
    let outer = mps.tensors[0].shape[1];
    let bonds = [outer].into_iter().chain(mps.tensors.iter().map(|tensor| tensor.shape[2])).collect();
    let ranks = mps.tensors.iter().map(|tensor| {
        let [_, left, right] = tensor.shape;
        tensor.entries.chunks(left * right).map(|matrix| ranks.of(nonzero(matrix, right).collect())).collect()
    });
    Chain { is_ring: mps.ends.is_none() && outer > 1, bonds, ranks: ranks.collect() }
}
