//! Open tensor networks on directed multigraphs, and the language models that networks of isometries make.
//!
//! A [`Network`] is a [`Quiver`] with exact tensors. What is certified of it comes from the engine; [`fit`] and
//! [`Sampler`] work in doubles. See `docs/isometric.md`.

mod alphabet;
mod certificate;
mod claims;
mod fit;
mod floats;
mod flow;
mod likelihood;
mod quiver;
mod rounding;
mod sample;
mod shapes;
#[cfg(test)]
mod tests;

pub use alphabet::{Alphabet, Corpus, Unit};
pub use certificate::{Certificate, Isometry, TOLERANCE};
pub use fit::{Fitted, Progress, Scores, Settings, fit};
pub use floats::{Kernel, Tensors, Worked};
pub use likelihood::Likelihood;
pub use quiver::{Dimensions, Edge, Quiver, Vertex};
pub use sample::{Sampler, Unsampled};
pub use shapes::Shape;

use crate::array::ensure;
use crate::entry::{Entry, Values};
use crate::number::Rational;

/// A tensor at each vertex of a quiver. Summing over the inner edges makes it a linear map from its inputs to its
/// outputs: a state if it has no inputs, and a number if it has no boundary at all.
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    quiver: Quiver,
    tensors: Vec<Vec<Entry>>,
    is_isometric: bool,
    alphabet: Option<Alphabet>,
    /// `0, 1, ...` for each output, and then for each input.
    values: Vec<Values>,
}

impl Network {
    /// Any network; a cycle is a trace. Each tensor is row-major over its vertex's outputs and then its inputs.
    pub fn new(quiver: Quiver, tensors: Vec<Vec<Entry>>) -> Result<Self, String> {
        let (vertices, count) = (quiver.vertices(), tensors.len());
        ensure(count == vertices.len(), || format!("{} vertices have {count} tensors", vertices.len()))?;
        for (at, (vertex, tensor)) in vertices.iter().zip(&tensors).enumerate() {
            let [rows, columns] = quiver.matrix(at);
            ensure(rows.saturating_mul(columns) == tensor.len(), || {
                format!("vertex {:?} has {} entries, and the shape {:?}", vertex.name, tensor.len(), quiver.shape(at))
            })?;
        }
        let sizes = quiver.sizes(&[quiver.outputs(), quiver.inputs()].concat());
        let values = sizes.into_iter().map(|size| (0..size as i64).map(Rational::from).collect()).collect();
        Ok(Network { quiver, tensors, is_isometric: false, alphabet: None, values })
    }

    /// A network that is stated to be isometric. Only its shape is checked here.
    pub fn isometric(quiver: Quiver, tensors: Vec<Vec<Entry>>) -> Result<Self, String> {
        quiver.check_isometric()?;
        Ok(Network { is_isometric: true, ..Network::new(quiver, tensors)? })
    }

    /// The same, with a name for each value of an output.
    pub fn with_alphabet(self, alphabet: Alphabet) -> Result<Self, String> {
        let count = alphabet.symbols().len();
        match self.quiver.outputs().iter().map(|&edge| &self.quiver.edges()[edge]).find(|edge| edge.size != count) {
            Some(Edge { name, size }) => Err(format!("there are {count} symbols, and output {name:?} has size {size}")),
            None => Ok(Network { alphabet: Some(alphabet), ..self }),
        }
    }

    /// Its shape.
    pub fn quiver(&self) -> &Quiver {
        &self.quiver
    }

    /// The entries of each vertex.
    pub fn tensors(&self) -> &[Vec<Entry>] {
        &self.tensors
    }

    /// Whether it is stated to be isometric.
    pub fn is_isometric(&self) -> bool {
        self.is_isometric
    }

    /// The alphabet that it was given.
    pub fn stated_alphabet(&self) -> Option<&Alphabet> {
        self.alphabet.as_ref()
    }

    /// The alphabet that it was given, or else the numerals from 0.
    pub fn alphabet(&self) -> Alphabet {
        let size = || self.quiver.sizes(self.quiver.outputs()).into_iter().max().unwrap_or(1);
        self.alphabet.clone().unwrap_or_else(|| Alphabet::numerals(size()))
    }

    /// The length of its sequences. Fails unless it is a language model: an isometric state with an output.
    pub fn length(&self) -> Result<usize, String> {
        ensure(self.is_isometric, || {
            "the network's \"kind\" is not \"isometric\", so it gives no probabilities".into()
        })?;
        ensure(self.quiver.inputs().is_empty(), || "the network has inputs, so it is a map and not a state".into())?;
        ensure(!self.quiver.outputs().is_empty(), || "the network has no outputs".into())?;
        Ok(self.quiver.outputs().len())
    }

    /// The values of each output, and then of each input.
    pub fn values(&self) -> &[Values] {
        &self.values
    }
}

/// The entries of the transpose of a row-major matrix.
fn transposed<T>(matrix: &[T], columns: usize) -> impl Iterator<Item = &T> {
    (0..columns).flat_map(move |column| matrix[column..].iter().step_by(columns))
}
