//! A model as a list of arrays, for whatever treats all kinds alike: derivatives, and the search for a diagnosis.

use super::{Entry, Model, OneHot, Rbm};
use crate::isometric::Network;

/// Where an array stands in a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// The biases of a machine's layer. A Jastrow state's are those of machine 0 and layer 0.
    Bias(usize, usize),
    /// A machine's weights above a layer, or a Jastrow state's couplings.
    Weights(usize, usize),
    /// A tensor of an MPS or of a network.
    Tensor(usize),
    /// The left or the right boundary vector of an MPS.
    End(usize),
}

/// One array of a model.
#[derive(Clone, Debug)]
pub struct Part {
    /// Where it stands.
    pub place: Place,
    /// A short name, such as `W`.
    pub name: String,
    /// Words for it, such as "the hidden bias".
    pub words: String,
    /// The length of each axis.
    pub shape: Vec<usize>,
}

impl Part {
    /// The number of its entries.
    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }
}

impl Model {
    /// The machines that it is made of.
    pub fn machines(&self) -> Vec<&Rbm> {
        match self {
            Model::Rbm(rbm) | Model::OneHot(OneHot { rbm, .. }) => vec![rbm],
            Model::Powers(powers) => powers.iter().map(|power| &power.rbm).collect(),
            _ => Vec::new(),
        }
    }

    /// The same, to be changed.
    pub fn machines_mut(&mut self) -> Vec<&mut Rbm> {
        match self {
            Model::Rbm(rbm) | Model::OneHot(OneHot { rbm, .. }) => vec![rbm],
            Model::Powers(powers) => powers.iter_mut().map(|power| &mut power.rbm).collect(),
            _ => Vec::new(),
        }
    }

    /// Every array. Constant factors and exponents are none.
    pub fn parts(&self) -> Vec<Part> {
        let mut parts = Vec::new();
        let mut add = |place, name: &str, words: &str, shape: &[usize]| {
            parts.push(Part { place, name: name.into(), words: words.into(), shape: shape.into() })
        };
        let machines = self.machines();
        for (at, rbm) in machines.iter().enumerate() {
            let suffix = |text: String, is_needed: bool| if is_needed { text } else { String::new() };
            let several = machines.len() > 1;
            let (tag, whose) = (suffix(format!("_{at}"), several), suffix(format!(" of machine {}", at + 1), several));
            let size = |layer: usize| rbm.layers[layer].bias.len();
            add(Place::Bias(at, 0), &format!("a{tag}"), &format!("the visible bias{whose}"), &[size(0)]);
            for k in 1..rbm.layers.len() {
                let is_deep = rbm.layers.len() > 2;
                let tag = suffix(k.to_string(), is_deep) + &tag;
                let whose = suffix(format!(" of layer {k}"), is_deep) + &whose;
                add(Place::Bias(at, k), &format!("b{tag}"), &format!("the hidden bias{whose}"), &[size(k)]);
                let words = format!("the weight matrix{whose}");
                add(Place::Weights(at, k - 1), &format!("W{tag}"), &words, &[size(k - 1), size(k)]);
            }
        }
        match self {
            Model::Jastrow(jastrow) => {
                let count = jastrow.spins.bias.len();
                add(Place::Bias(0, 0), "a", "the bias", &[count]);
                add(Place::Weights(0, 0), "J", "the matrix of couplings", &[count; 2]);
            }
            Model::Mps(mps) => {
                for (k, tensor) in mps.tensors.iter().enumerate() {
                    add(Place::Tensor(k), &format!("A{k}"), &format!("tensor {k}"), &tensor.shape);
                }
                for (k, (name, end)) in ["left", "right"].into_iter().zip(mps.ends.iter().flatten()).enumerate() {
                    add(Place::End(k), name, &format!("the {name} vector"), &[end.len()]);
                }
            }
            Model::Network(network) => {
                for k in 0..network.tensors().len() {
                    add(Place::Tensor(k), &format!("U{k}"), &format!("tensor {k}"), &network.quiver().shape(k));
                }
            }
            _ => {}
        }
        parts
    }

    /// The row-major entries of one of its parts.
    pub fn part(&self, place: Place) -> Vec<Entry> {
        match (self, place) {
            (Model::Jastrow(jastrow), Place::Bias(..)) => jastrow.spins.bias.clone(),
            (Model::Jastrow(jastrow), _) => jastrow.couplings.clone(),
            (Model::Mps(mps), Place::Tensor(k)) => mps.tensors[k].entries.clone(),
            (Model::Mps(mps), Place::End(k)) if let Some(ends) = &mps.ends => ends[k].clone(),
            (Model::Network(network), Place::Tensor(k)) => network.tensors()[k].clone(),
            (_, Place::Bias(at, k)) => self.machines()[at].layers[k].bias.clone(),
            (_, Place::Weights(at, k)) => self.machines()[at].weights[k].iter().cloned().collect(),
            _ => panic!("the model has no {place:?}"),
        }
    }

    /// Replaces one of its parts by as many entries.
    pub fn set_part(&mut self, place: Place, entries: Vec<Entry>) {
        match (self, place) {
            (Model::Jastrow(jastrow), Place::Bias(..)) => jastrow.spins.bias = entries,
            (Model::Jastrow(jastrow), _) => jastrow.couplings = entries,
            (Model::Mps(mps), Place::Tensor(k)) => mps.tensors[k].entries = entries,
            (Model::Mps(mps), Place::End(k)) => mps.ends.as_mut().expect("it is a part")[k] = entries,
            (Model::Network(network), Place::Tensor(k)) => {
                let mut tensors = network.tensors().to_vec();
                tensors[k] = entries;
                **network = Network::new(network.quiver().clone(), tensors).expect("the shapes are the same");
            }
            (model, Place::Bias(at, k)) => model.machines_mut()[at].layers[k].bias = entries,
            (model, Place::Weights(at, k)) => model.machines_mut()[at].weights[k] = entries.into(),
            _ => panic!("the model has no {place:?}"),
        }
    }
}
