//! Stored weights and biases to a machine with one hidden layer.

use super::Loaded;
use crate::array::{Floats, Reason, position};
use crate::budget::Budget;
use crate::model::{Conventions, Entry, Layer, Layout, Model, Options, Quantity, Rbm, Values, reserve};
use crate::number::Rational;

/// A generous size for an entry, with its digits.
const ENTRY_BYTES: u128 = 256;

/// The arrays of a machine. An absent bias is 0.
pub(super) struct Stored<'a> {
    pub weights: &'a Floats,
    pub layout: Layout,
    pub visible: Option<&'a Floats>,
    pub hidden: Option<&'a Floats>,
    /// As in [`Conventions::assumed`].
    pub assumed: Vec<String>,
}

/// The values of a library's spins.
#[derive(Clone, Copy)]
pub(super) enum Spins {
    /// 1 and -1, with hidden spins averaged over.
    Signs,
    /// 0 and 1, with hidden spins summed over.
    Bits,
}

impl Spins {
    pub fn values(self) -> Values {
        match self {
            Spins::Signs => vec![1.into(), (-1).into()],
            Spins::Bits => vec![0.into(), 1.into()],
        }
    }
}

impl Stored<'_> {
    pub fn load(&self, source: String, spins: Spins, options: &Options, budget: &Budget) -> Result<Loaded, Reason> {
        let (rbm, conventions) = self.machine(source, spins, options, budget)?;
        Ok(Loaded { model: Model::Rbm(rbm), conventions })
    }

    pub fn machine(
        &self,
        source: String,
        spins: Spins,
        options: &Options,
        budget: &Budget,
    ) -> Result<(Rbm, Conventions), Reason> {
        let layout = options.layout.unwrap_or(self.layout);
        let shape = &self.weights.shape;
        let (visible, hidden, strides) = match (&shape[..], layout) {
            (&[n @ 1..=usize::MAX, m @ 1..=usize::MAX], Layout::VisibleHidden) => (n, m, [m, 1]),
            (&[m @ 1..=usize::MAX, n @ 1..=usize::MAX], Layout::HiddenVisible) => (n, m, [1, n]),
            _ => return Err(format!("its weights have the shape {shape:?}, and must be a matrix with entries").into()),
        };
        let bias = |name, stored: Option<&Floats>, count| match stored {
            None => Ok(vec![Entry::ZERO; count]),
            Some(stored) if stored.re.len() == count => entries(stored, name, budget),
            Some(stored) => Err(format!(
                "its {name} has {} entries, but weights of shape {shape:?} need {count} (see --layout)",
                stored.re.len()
            )
            .into()),
        };
        let values = options.spins.clone().unwrap_or(spins.values());
        let layers = vec![
            Layer::uniform(&values, bias("visible bias", self.visible, visible)?),
            Layer::uniform(&spins.values(), bias("hidden bias", self.hidden, hidden)?),
        ];
        let stored = entries(self.weights, "weight matrix", budget)?;
        let weights = (0..stored.len()).map(|at| stored[at / hidden * strides[0] + at % hidden * strides[1]].clone());
        let mut rbm = Rbm { layers, weights: vec![weights.collect()], factor: Entry::ONE };
        let hidden_sum = options.hidden_sum.unwrap_or(matches!(spins, Spins::Bits));
        if !hidden_sum {
            average(&mut rbm);
        }
        let conventions = Conventions {
            hidden_sum: Some(hidden_sum),
            layout: Some(layout),
            assumed: self.assumed.clone(),
            float: [Some(self.weights), self.visible, self.hidden]
                .iter()
                .flatten()
                .filter_map(|array| array.float)
                .min(),
            ..Conventions::plain(source, Quantity::Log)
        };
        Ok((rbm, conventions))
    }
}

/// Turns the sum over hidden spins into their mean.
pub(super) fn average(rbm: &mut Rbm) {
    let counts = rbm.layers.iter().skip(1).flat_map(|layer| &layer.values).map(|values| values.len().max(1));
    rbm.factor = rbm.factor.times(&Rational::from_big(1.into(), counts.product()));
}

pub(super) fn entries(array: &Floats, name: &str, budget: &Budget) -> Result<Vec<Entry>, Reason> {
    reserve(ENTRY_BYTES * array.re.len() as u128, budget)?;
    let entry = |(offset, value)| {
        budget.poll()?;
        let refusal = || format!("entry {:?} of its {name} is infinite or NaN", position(offset, &array.shape)).into();
        Entry::from_float(value).ok_or_else(refusal)
    };
    array.entries().enumerate().map(entry).collect()
}

/// The entries of `array` at some offsets, in a new shape.
pub(super) fn gather(array: &Floats, shape: Vec<usize>, offset: impl Fn(&[usize]) -> usize) -> Floats {
    let offsets: Vec<usize> = (0..shape.iter().product()).map(|at| offset(&position(at, &shape))).collect();
    let pick = |parts: &Vec<f64>| offsets.iter().map(|&offset| parts[offset]).collect();
    Floats { re: pick(&array.re), im: array.im.as_ref().map(pick), shape, float: array.float, ..Floats::default() }
}
