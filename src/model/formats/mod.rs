//! Files of weights, told apart by their content.

mod classic;
mod flax;
mod json;
mod machine;
mod named;
mod network;
mod tensors;
mod write;

pub(crate) use tensors::OneTensor;

use super::{Conventions, Model, Options, Quantity, repeated};
use crate::array::{self, LoadError, Reason, within};
use crate::budget::Budget;
use std::path::Path;

/// A model, and how its file was read.
#[derive(Clone, Debug)]
pub struct Loaded {
    /// It passes [`Model::check`].
    pub model: Model,
    /// Print them wherever the model is used.
    pub conventions: Conventions,
}

/// The model in a file of any format that `docs/models.md` lists.
///
/// Expressions in a JSON file are evaluated, which recurses: call it on a thread with a large stack.
pub fn read(path: &Path, options: &Options, budget: &Budget) -> Result<Loaded, LoadError> {
    array::read_with(path, budget, |bytes| parse(bytes, options, budget))
}

pub(super) fn parse(bytes: &[u8], options: &Options, budget: &Budget) -> Result<Loaded, Reason> {
    array::refuse_foreign(bytes)?;
    let loaded = match bytes {
        [] => return Err("it is empty".into()),
        _ if array::is_safetensors(bytes) => {
            named::model(named::safetensors(bytes, budget)?, "safetensors", options, budget)?
        }
        [b'P', b'K', ..] => archive(bytes, options, budget)?,
        [0x93, b'N', ..] => tensors::bare(array::parse_floats(bytes, budget)?, options, budget)?,
        [0x81..=0x8F | 0xDE, ..] => flax::read(bytes, options, budget)?,
        _ => {
            let text = array::text(bytes)?;
            match text.trim_start().as_bytes() {
                [b'{', ..] => json::read(&text, options, budget)?,
                _ => classic::carleo_troyer(&text, options, budget)?,
            }
        }
    };
    settle(loaded, options)
}

/// The model that these arrays would give as a file.
pub(crate) fn from_arrays(arrays: named::Arrays, options: &Options, budget: &Budget) -> Result<Loaded, Reason> {
    settle(named::model(arrays, "in-memory", options, budget)?, options)
}

/// Checks a model, and applies or refuses the options that its reader left.
fn settle(Loaded { model, mut conventions }: Loaded, options: &Options) -> Result<Loaded, Reason> {
    model.check()?;
    conventions.quantity = options.quantity.unwrap_or(conventions.quantity);
    conventions.spins = repeated(model.visible()).filter(|_| !matches!(model, Model::Network(_))).cloned();
    let unused = [
        ("--hidden-sum", options.hidden_sum.is_some() && conventions.hidden_sum.is_none()),
        ("--layout", options.layout.is_some() && conventions.layout != options.layout),
        ("--group", options.group.is_some() && !conventions.source.ends_with(named::SYMMETRIC)),
        ("--axes", options.axes.is_some() && conventions.axes.is_none()),
        ("--sites", options.sites.is_some_and(|sites| sites != model.visible().len())),
    ];
    match unused.iter().find(|(_, unused)| *unused) {
        Some((flag, _)) => Err(format!("{flag} does not apply to this {}", conventions.source).into()),
        None => Ok(Loaded { model, conventions }),
    }
}

/// An `.npz` or `.nk` file.
fn archive(bytes: &[u8], options: &Options, budget: &Budget) -> Result<Loaded, Reason> {
    let members = array::members(bytes, budget)?;
    if members.keys().any(|name| name.ends_with(".pkl")) {
        return Err(array::PICKLE.into());
    }
    if let Some((_, state)) = members.iter().find(|(name, _)| name.ends_with("state.msgpack")) {
        return flax::package(state, members.get("object.json").map(Vec::as_slice), options, budget);
    }
    // NumPy also loads an array whose name lacks the extension.
    let arrays = members.iter().filter(|(name, bytes)| name.ends_with(".npy") || bytes.starts_with(array::NPY_MAGIC));
    let arrays = arrays.map(|(name, bytes)| {
        let key = name.strip_suffix(".npy").unwrap_or(name);
        let array = array::parse_floats(bytes, budget).map_err(|reason| within(format!("its array {key:?}"), reason));
        array.map(|array| (key.to_owned(), array))
    });
    named::model(arrays.collect::<Result<_, _>>()?, ".npz", options, budget)
}

impl Conventions {
    /// Those of a source with exact numbers and nothing to settle.
    fn plain(source: String, quantity: Quantity) -> Self {
        Conventions { source, quantity, hidden_sum: None, layout: None, axes: None, spins: None, float: None }
    }
}
