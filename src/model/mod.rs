//! States given by weights: restricted Boltzmann machines, matrix product states and Jastrow states.
//!
//! A model holds exact numbers and has no exact evaluator of its own: it is handed to the engine as a tree.
//! [`read`] takes one from a file, and [`kernels`] evaluate one in floating point. See `docs/models.md`.

mod claims;
mod conventions;
mod formats;
pub mod kernels;
mod memory;
mod parts;
#[cfg(test)]
mod tests;
mod weights;

pub use crate::entry::{Entry, Values};
pub(crate) use claims::hidden_sum;
pub use conventions::{Conventions, Layout, Options, Quantity};
#[cfg(feature = "python")]
pub(crate) use formats::readable;
pub use formats::{Block, Loaded, Parameters, read};
pub(crate) use formats::{OneTensor, SIGNATURE, from_arrays, parse, signature};
pub(crate) use memory::{alone, reserve, room};
pub use parts::{Part, Place};
pub use weights::Weights;
pub(crate) use weights::nonzero;

use crate::array::ensure;
use crate::isometric;
use crate::number::Rational;

/// A function from configurations of visible spins to amplitudes.
///
/// Its fields are open. Whoever builds one calls [`Model::check`]; the other methods assume that it passes.
#[derive(Clone, Debug, PartialEq)]
pub enum Model {
    /// A restricted Boltzmann machine of any depth.
    Rbm(Rbm),
    /// A product of principal powers of machines on the same visible spins. NetKet's `RBMModPhase` has the exponents
    /// 1 and i, and QuCumber's states have 1/2 and i/2.
    Powers(Vec<Power>),
    /// A machine on indicators of the spins' values, as NetKet's `RBMMultiVal`.
    OneHot(OneHot),
    /// A matrix product state.
    Mps(Mps),
    /// A Jastrow state.
    Jastrow(Jastrow),
    /// An open tensor network, perhaps of isometries. Its spins are its outputs and then its inputs.
    Network(Box<isometric::Network>),
}

/// `factor` times the sum, over every layer `x[k]` but the visible `x[0]`, of
/// `exp(sum_k bias[k] . x[k] + sum_k x[k] . weights[k] . x[k + 1])`.
#[derive(Clone, Debug, PartialEq)]
pub struct Rbm {
    /// The visible layer, then one or more hidden ones.
    pub layers: Vec<Layer>,
    /// `weights[k]` is row-major, with a row for each spin of layer `k` and a column for each of layer `k + 1`.
    pub weights: Vec<Weights>,
    /// It is `2^-M` for a product of M hyperbolic cosines.
    pub factor: Entry,
}

/// Spins that do not couple to each other.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// The values of each spin.
    pub values: Vec<Values>,
    /// The bias of each spin.
    pub bias: Vec<Entry>,
}

/// A machine's amplitude to a power.
#[derive(Clone, Debug, PartialEq)]
pub struct Power {
    /// The machine.
    pub rbm: Rbm,
    /// The power.
    pub exponent: Entry,
}

/// A machine with one hidden layer, whose visible bit `site * classes + c` says whether that site has the value c.
#[derive(Clone, Debug, PartialEq)]
pub struct OneHot {
    /// The values of each site. One that is no class sets no bit.
    pub values: Vec<Values>,
    /// The bits of each site.
    pub classes: usize,
    /// Its visible values are 0 and 1, in that order.
    pub rbm: Rbm,
}

/// `factor * trace(A[0][s[0]] A[1][s[1]] ...)`, or with `ends` the product between two vectors.
///
/// An open chain may also be a trace whose outer bond has size 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Mps {
    /// The values of each site, in the order of its physical index.
    pub values: Vec<Values>,
    /// One for each site, or one for all.
    pub tensors: Vec<Tensor>,
    /// The left and right boundary vectors. Neither is conjugated.
    pub ends: Option<[Vec<Entry>; 2]>,
    /// The constant factor.
    pub factor: Entry,
}

/// The matrices of one site.
#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    /// Physical, left, right.
    pub shape: [usize; 3],
    /// In row-major order.
    pub entries: Vec<Entry>,
}

/// `factor * exp(bias . s + s . couplings . s)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Jastrow {
    /// The spins and their biases.
    pub spins: Layer,
    /// A square row-major matrix. Every entry counts, so a symmetric one counts each pair twice.
    pub couplings: Vec<Entry>,
    /// If given, the amplitude is 0 unless the spins add up to it.
    pub total: Option<Rational>,
    /// The constant factor.
    pub factor: Entry,
}

impl Model {
    /// The values of each visible spin.
    pub fn visible(&self) -> &[Values] {
        match self {
            Model::Rbm(rbm) => &rbm.layers[0].values,
            Model::Powers(powers) => &powers[0].rbm.layers[0].values,
            Model::OneHot(one_hot) => &one_hot.values,
            Model::Mps(mps) => &mps.values,
            Model::Jastrow(jastrow) => &jastrow.spins.values,
            Model::Network(network) => network.values(),
        }
    }

    /// Every number but the spins' values and the weights that are 0.
    pub fn entries(&self) -> Box<dyn Iterator<Item = &Entry> + '_> {
        match self {
            Model::Rbm(rbm) | Model::OneHot(OneHot { rbm, .. }) => Box::new(rbm.entries()),
            Model::Powers(powers) => {
                Box::new(powers.iter().flat_map(|power| power.rbm.entries().chain([&power.exponent])))
            }
            Model::Mps(Mps { tensors, ends, factor, .. }) => {
                let ends = ends.iter().flatten().flatten();
                Box::new(tensors.iter().flat_map(|tensor| &tensor.entries).chain(ends).chain([factor]))
            }
            Model::Jastrow(Jastrow { spins, couplings, factor, .. }) => {
                Box::new(spins.bias.iter().chain(couplings).chain([factor]))
            }
            Model::Network(network) => Box::new(network.tensors().iter().flatten()),
        }
    }

    /// Fails, with the cause, unless the sizes fit together and the values of each spin are distinct.
    pub fn check(&self) -> Result<(), String> {
        match self {
            Model::Rbm(rbm) => rbm.check(),
            Model::Powers(powers) => {
                ensure(!powers.is_empty(), || "the product has no machine".into())?;
                powers.iter().try_for_each(|power| {
                    power.rbm.check()?;
                    let same = power.rbm.layers[0].values == self.visible();
                    ensure(same, || "the machines have different visible spins".into())
                })
            }
            Model::OneHot(OneHot { values, classes, rbm }) => {
                check_values(values).and(rbm.check())?;
                let bits = values.len().saturating_mul(*classes);
                let are_bits = rbm.layers[0].values.iter().all(|values| *values == [Rational::ZERO, Rational::ONE]);
                ensure(rbm.layers.len() == 2 && rbm.layers[0].bias.len() == bits && are_bits, || {
                    format!("the machine needs {bits} visible bits and one hidden layer")
                })
            }
            Model::Mps(mps) => mps.check(),
            Model::Network(_) => Ok(()),
            Model::Jastrow(Jastrow { spins, couplings, .. }) => {
                spins.check()?;
                let count = spins.bias.len();
                ensure(couplings.len() == count * count, || format!("the couplings are not {count} x {count}"))
            }
        }
    }
}

impl Rbm {
    /// The row, column and value of each weight between layers `k` and `k + 1` that is not 0.
    pub fn couplings(&self, k: usize) -> impl Iterator<Item = (usize, usize, &Entry)> {
        let columns = self.layers[k + 1].bias.len();
        self.weights[k].nonzero().iter().map(move |(place, weight)| (place / columns, place % columns, weight))
    }

    fn entries(&self) -> impl Iterator<Item = &Entry> {
        let weights = self.weights.iter().flat_map(Weights::nonzero).map(|(_, weight)| weight);
        self.layers.iter().flat_map(|layer| &layer.bias).chain(weights).chain([&self.factor])
    }

    fn check(&self) -> Result<(), String> {
        ensure(self.layers.len() >= 2, || "a machine needs a visible and a hidden layer".into())?;
        let needed = self.layers.len() - 1;
        ensure(self.weights.len() == needed, || format!("{} layers need {needed} weight matrices", needed + 1))?;
        self.layers.iter().try_for_each(Layer::check)?;
        self.layers.windows(2).zip(&self.weights).enumerate().try_for_each(|(k, (pair, weights))| {
            let (rows, columns) = (pair[0].bias.len(), pair[1].bias.len());
            ensure(weights.len() == rows * columns, || format!("weight matrix {k} is not {rows} x {columns}"))
        })
    }
}

impl OneHot {
    /// The bits of one site that has this value.
    pub fn bits(&self, value: &Rational) -> impl Iterator<Item = bool> + use<> {
        let class = value.to_usize();
        (0..self.classes).map(move |each| class == Some(each))
    }
}

impl Layer {
    /// Spins that all take the same values.
    pub fn uniform(values: &[Rational], bias: Vec<Entry>) -> Self {
        Layer { values: vec![values.to_vec(); bias.len()], bias }
    }

    fn check(&self) -> Result<(), String> {
        let (spins, biases) = (self.values.len(), self.bias.len());
        ensure(spins == biases, || format!("a layer has {spins} spins and {biases} biases"))?;
        check_values(&self.values)
    }
}

impl Mps {
    /// The tensor at a site.
    pub fn tensor(&self, site: usize) -> &Tensor {
        &self.tensors[site % self.tensors.len()]
    }

    fn check(&self) -> Result<(), String> {
        check_values(&self.values)?;
        let (sites, count) = (self.values.len(), self.tensors.len());
        ensure(count == 1 || count == sites, || format!("{sites} sites have {count} tensors"))?;
        let outer = self.tensor(0).shape[1];
        let (mut bond, last) = self.ends.as_ref().map_or((outer, outer), |[left, right]| (left.len(), right.len()));
        for (site, values) in self.values.iter().enumerate() {
            let Tensor { shape: [physical, left, right], entries } = self.tensor(site);
            let size = physical.saturating_mul(*left).saturating_mul(*right);
            ensure(size > 0 && size == entries.len(), || format!("tensor {site} is empty or not of its shape"))?;
            let given = values.len();
            ensure(given == *physical, || format!("site {site} has {given} values and {physical} matrices"))?;
            ensure(*left == bond, || format!("the bond to the left of site {site} has sizes {bond} and {left}"))?;
            bond = *right;
        }
        ensure(bond == last, || format!("the bond to the right of the last site has sizes {bond} and {last}"))
    }
}

fn check_values(spins: &[Values]) -> Result<(), String> {
    ensure(!spins.is_empty(), || "a layer or chain has no spins".into())?;
    spins.iter().enumerate().try_for_each(|(spin, values)| {
        let distinct = values.iter().collect::<std::collections::BTreeSet<_>>().len();
        ensure(distinct > 0 && distinct == values.len(), || format!("spin {spin} has no value, or a repeated one"))
    })
}

/// The one item that a list repeats, if it has no other.
fn repeated<T: PartialEq>(items: &[T]) -> Option<&T> {
    items.first().filter(|first| items.iter().all(|item| item == *first))
}

/// A set in the claim language.
pub(crate) fn set(values: &[Rational]) -> String {
    format!("{{{}}}", values.iter().map(Rational::to_string).collect::<Vec<_>>().join(", "))
}
