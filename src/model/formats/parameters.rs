//! A model's parameters as its library holds them, and where each of them stands in the model.
//!
//! A reader may transpose an array, spread it over a group of symmetries, or add the identity to it. None has to say so: it
//! is given the arrays again with a tag in place of each number, and the tags are looked up in the model that it makes.

use super::named::{Arrays, Reader};
use super::{Loaded, tensors};
use crate::array::{Floats, Reason};
use crate::budget::Budget;
use crate::model::{Entry, Model, Options, reserve};
use std::ops::Range;
use std::sync::Arc;

/// Tags are multiples of this, so an added 1 does not hide them.
const SPACING: usize = 4;
/// What one number of a model takes, with its digits.
const ENTRY_BYTES: u128 = 256;

/// Arrays of weights, with all that is needed to read them.
#[derive(Debug, PartialEq)]
pub(in crate::model) struct Origin {
    weights: Arrays,
    /// None for a file of one array.
    container: Option<String>,
    options: Options,
    sites: Option<usize>,
}

/// One array of parameters.
#[derive(Clone, Debug)]
pub struct Block {
    /// Its name in the file.
    pub name: String,
    /// Its shape there.
    pub shape: Vec<usize>,
    /// Its places among all the parameters.
    pub places: Range<usize>,
    /// Whether its type is real.
    pub is_real: bool,
}

/// All the parameters, in the order in which JAX flattens them.
#[derive(Clone, Debug)]
pub struct Parameters {
    /// By their sorted names.
    pub blocks: Vec<Block>,
    /// For each number of the model's [parts](Model::parts), the parameter that it moves with, if there is one.
    pub owners: Vec<Option<usize>>,
}

impl Origin {
    pub(super) fn named(weights: Arrays, container: &str, options: &Options, sites: Option<usize>) -> Self {
        Origin { weights, container: Some(container.into()), options: options.clone(), sites }
    }

    pub(super) fn bare(array: Floats, options: &Options) -> Self {
        Origin { weights: [("tensors".into(), array)].into(), container: None, options: options.clone(), sites: None }
    }

    pub(super) fn load(self, budget: &Budget) -> Result<Loaded, Reason> {
        let mut loaded = self.read(self.weights.clone(), budget)?;
        loaded.conventions.origin = Some(Arc::new(self));
        Ok(loaded)
    }

    fn read(&self, mut weights: Arrays, budget: &Budget) -> Result<Loaded, Reason> {
        match &self.container {
            Some(container) => Reader { container, options: &self.options, sites: self.sites, budget }.model(weights),
            None => tensors::bare(weights.pop_first().expect("there is one").1, &self.options, budget),
        }
    }

    fn trace(&self, budget: &Budget) -> Result<Parameters, Reason> {
        let mut tagged = self.weights.clone();
        let mut arrays = Vec::from_iter(tagged.iter_mut().filter(|(name, _)| *name != "group"));
        arrays.sort_by(|a, b| a.0.split('/').cmp(b.0.split('/')));
        let (mut blocks, mut count) = (Vec::new(), 0);
        for (name, array) in arrays {
            let places = count..count + array.re.len();
            array.re = places.clone().map(|place| (SPACING * (place + 1)) as f64).collect();
            count = places.end;
            blocks.push(Block { name: name.clone(), shape: array.shape.clone(), places, is_real: array.im.is_none() });
        }
        let model = self.read(tagged, budget)?.model;
        let owner = |entry: Entry| (entry.fraction()?.re.to_usize()? / SPACING).checked_sub(1);
        let owners = model.parts().iter().flat_map(|part| model.part(part.place)).map(owner).collect();
        Ok(Parameters { blocks, owners })
    }
}

impl Loaded {
    /// The arrays that the model was read from. One that was not read from arrays has its parts, by their names.
    pub fn parameters(&self, budget: &Budget) -> Result<Parameters, Reason> {
        reserve(ENTRY_BYTES * self.model.parts().iter().map(|part| part.size() as u128).sum::<u128>(), budget)?;
        self.conventions.origin.as_ref().map_or_else(|| Ok(Parameters::of(&self.model)), |origin| origin.trace(budget))
    }
}

impl Parameters {
    fn of(model: &Model) -> Self {
        let parts = model.parts();
        let mut order = Vec::from_iter(0..parts.len());
        // Numbered parts keep their order, so A10 follows A9.
        order.sort_by_key(|&at| parts[at].name.trim_end_matches(|c: char| c.is_ascii_digit()));
        let (mut blocks, mut places, mut count) = (Vec::new(), vec![0..0; parts.len()], 0);
        let is_real = model.entries().all(|entry| entry.fraction().is_some_and(|z| z.im.is_zero()));
        for at in order {
            places[at] = count..count + parts[at].size();
            count = places[at].end;
            let (name, shape) = (parts[at].name.clone(), parts[at].shape.clone());
            blocks.push(Block { name, shape, places: places[at].clone(), is_real });
        }
        Parameters { blocks, owners: places.into_iter().flatten().map(Some).collect() }
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.blocks.last().map_or(0, |block| block.places.end)
    }

    /// The array that holds one.
    pub fn block(&self, place: usize) -> &Block {
        &self.blocks[self.blocks.partition_point(|block| block.places.end <= place)]
    }

    /// The name and the index of one, as in `Dense/kernel[2, 0]`.
    pub fn label(&self, place: usize) -> String {
        let block = self.block(place);
        format!("{}{:?}", block.name, crate::array::position(place - block.places.start, &block.shape))
    }
}
