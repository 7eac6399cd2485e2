//! What a file of weights leaves to convention, and the options that say otherwise.

use super::Values;
use super::formats::Origin;
use crate::array::Float;
use crate::number::Rational;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

/// What a library returns for a configuration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Quantity {
    /// The logarithm of the amplitude, modulo 2 pi i
    Log,
    /// The amplitude
    Amplitude,
    /// Minus the logarithm of the amplitude
    FreeEnergy,
}

/// The axes of a stored weight matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Layout {
    /// A row for each visible spin, as in NetKet
    VisibleHidden,
    /// A row for each hidden spin, as in PyTorch and scikit-learn
    HiddenVisible,
}

/// What the user knows better than the file. Messages name each field as a flag, such as `--hidden-sum`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// What the outputs are.
    pub quantity: Option<Quantity>,
    /// Whether hidden spins are summed over (`2 cosh`) and not averaged (`cosh`).
    pub hidden_sum: Option<bool>,
    /// The axes of the weight matrix.
    pub layout: Option<Layout>,
    /// The values of every visible spin; for an MPS, in the order of the physical index.
    pub spins: Option<Values>,
    /// The file of an `RBMSymm`'s permutations, one in each row.
    pub group: Option<PathBuf>,
    /// The axes of an MPS's tensors: an arrangement of the letters `plr` (physical, left, right).
    pub axes: Option<String>,
    /// The length of the ring to make of one tensor or of a unit cell, or the sites of a one-hot machine.
    pub sites: Option<usize>,
    /// The state has only the configurations whose values add up to this.
    pub sector: Option<Rational>,
}

/// How a file was read. All but `quantity` and `sector` is already part of the model. It prints as one line.
#[derive(Clone, Debug, PartialEq)]
pub struct Conventions {
    /// The format and the kind of model, such as "NetKet 3 RBM".
    pub source: String,
    /// What the library returns.
    pub quantity: Quantity,
    /// Whether hidden spins are summed over and not averaged; none without hidden spins.
    pub hidden_sum: Option<bool>,
    /// The axes of the stored weight matrix, if there is one.
    pub layout: Option<Layout>,
    /// The axes of the stored tensors of an MPS, as in [`Options::axes`].
    pub axes: Option<String>,
    /// The values of the visible spins, if all have the same.
    pub spins: Option<Values>,
    /// The narrowest float type among the weights; none if they are exact.
    pub float: Option<Float>,
    /// The state has only the configurations whose values add up to this.
    pub sector: Option<Rational>,
    /// What neither the file nor an option says, each as a noun phrase.
    pub assumed: Vec<String>,
    /// The names of what the file holds beside the state.
    pub left_out: Vec<String>,
    /// The arrays that the model was read from, if it was.
    pub(super) origin: Option<Arc<Origin>>,
}

impl Conventions {
    /// Those of a source with exact numbers and nothing to settle.
    pub(crate) fn plain(source: String, quantity: Quantity) -> Self {
        let (hidden_sum, layout, axes, spins, float, sector, assumed, left_out, origin) = Default::default();
        Conventions { source, quantity, hidden_sum, layout, axes, spins, float, sector, assumed, left_out, origin }
    }
}

impl fmt::Display for Conventions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quantity = match self.quantity {
            Quantity::Log => "log-amplitudes",
            Quantity::Amplitude => "amplitudes",
            Quantity::FreeEnergy => "free energies",
        };
        let hidden = |sum| if sum { "hidden spins summed over" } else { "no factor 2 for each hidden spin" };
        let layout = |layout| match layout {
            Layout::VisibleHidden => "weights stored visible-hidden",
            Layout::HiddenVisible => "weights stored hidden-visible",
        };
        let parts = [
            Some(quantity.to_owned()),
            self.spins.as_ref().map(|values| format!("spins in {}", super::set(values))),
            self.sector.as_ref().map(|total| format!("in the sector where they add up to {total}")),
            self.hidden_sum.map(|sum| hidden(sum).to_owned()),
            self.layout.map(|stored| layout(stored).to_owned()),
            self.axes.as_ref().map(|axes| format!("tensor axes {axes}")),
            Some(self.float.map_or("exact numbers".to_owned(), |float| float.to_string())),
        ];
        write!(f, "{}: {}", self.source, parts.into_iter().flatten().collect::<Vec<_>>().join(", "))?;
        if !self.assumed.is_empty() {
            write!(f, "; assumed: {}", self.assumed.join(", "))?;
        }
        if !self.left_out.is_empty() {
            write!(
                f,
                "; left out: {}",
                Vec::from_iter(self.left_out.iter().map(|name| format!("{name:?}"))).join(", ")
            )?;
        }
        Ok(())
    }
}
