//! Files of weights, told apart by their content.

mod classic;
mod contents;
mod flax;
mod json;
mod machine;
mod named;
mod netket;
mod network;
mod package;
mod parameters;
mod tensors;
mod write;

#[cfg(feature = "python")]
pub(crate) use contents::readable;
pub(super) use parameters::Origin;
pub use parameters::{Block, Parameters};
pub(crate) use tensors::OneTensor;

use super::{Conventions, Model, Options, repeated};
use crate::array::{self, LoadError, Reason, within};
use crate::budget::Budget;
use crate::number::Rational;
use serde_json::Value;
use std::path::Path;

const NO_SECTOR: &str = "no fixed total";
const MEMORY: &str = "in-memory";
/// How the comment of an archive that `convert` wrote begins. JSON follows, with what the arrays do not say.
pub(crate) const SIGNATURE: &str = "certensor ";

/// A model, and how its file was read.
#[derive(Clone, Debug)]
pub struct Loaded {
    /// It passes [`Model::check`]. It is what the library evaluates, outside any sector too.
    pub model: Model,
    /// Print them wherever the model is used.
    pub conventions: Conventions,
}

impl Loaded {
    /// [`Model::to_claims`], with an amplitude of 0 outside the sector.
    pub fn to_claims(&self) -> String {
        self.model.to_claims_within(self.conventions.sector.as_ref())
    }

    /// [`Model::to_json`], with the sector.
    pub fn to_json(&self) -> String {
        self.model.to_json_within(self.conventions.sector.as_ref())
    }
}

/// The model in a file of any format that `docs/models.md` lists.
///
/// Expressions in a JSON file are evaluated, which recurses: call it on a thread with a large stack.
pub fn read(path: &Path, options: &Options, budget: &Budget) -> Result<Loaded, LoadError> {
    array::read_with(path, budget, |bytes| parse(bytes, options, budget))
}

pub(crate) fn parse(bytes: &[u8], options: &Options, budget: &Budget) -> Result<Loaded, Reason> {
    array::refuse_foreign(bytes)?;
    let loaded = match bytes {
        [] => return Err("it is empty".into()),
        _ if array::is_safetensors(bytes) => named::safetensors(bytes, options, budget)?,
        [b'P', b'K', ..] => archive(bytes, options, budget)?,
        [0x93, b'N', ..] => Origin::bare(array::parse_floats(bytes, budget)?, options).load(budget)?,
        [0x81..=0x8F | 0xDE, ..] => named::model(flax::arrays(bytes, budget)?, flax::SOURCE, options, budget)?,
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
    settle(named::model(arrays, MEMORY, options, budget)?, options)
}

/// Checks a model, and applies or refuses the options that its reader left.
fn settle(Loaded { model, mut conventions }: Loaded, options: &Options) -> Result<Loaded, Reason> {
    model.check()?;
    conventions.quantity = options.quantity.unwrap_or(conventions.quantity);
    if let Some(total) = &options.sector {
        if matches!(model, Model::Network(_)) || conventions.sector.as_ref().is_some_and(|own| own != total) {
            return Err(format!("--sector {total} does not apply to this {}", conventions.source).into());
        }
        conventions.sector = Some(total.clone());
    }
    conventions.assumed.retain(|assumption| conventions.sector.is_none() || assumption != NO_SECTOR);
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
    if members.keys().any(|name| name == "object.json" || name.ends_with("state.msgpack")) {
        return package::read(&members, options, budget);
    }
    let (mut arrays, mut others) = (named::Arrays::new(), Vec::new());
    for (name, bytes) in members {
        // NumPy also loads an array whose name lacks the extension.
        if name.ends_with(".npy") || bytes.starts_with(array::NPY_MAGIC) {
            let key = name.strip_suffix(".npy").unwrap_or(&name);
            let array = contents::readable(key, array::parse_floats(&bytes, budget));
            arrays.insert(key.to_owned(), array.map_err(|reason| within(format!("its array {key:?}"), reason))?);
        } else if !name.ends_with('/') {
            others.push(name);
        }
    }
    let signed = signature(bytes).unwrap_or_default();
    let fraction = |text: &Value| Some(Rational::from_rug(&text.as_str()?.parse().ok()?));
    let options = &Options {
        spins: options.spins.clone().or_else(|| signed["spins"].as_array()?.iter().map(fraction).collect()),
        axes: options.axes.clone().or_else(|| signed["axes"].as_str().map(String::from)),
        sites: options.sites.or_else(|| signed["sites"].as_u64()?.try_into().ok()),
        ..options.clone()
    };
    let mut loaded = named::model(arrays, ".npz", options, budget)?;
    loaded.conventions.sector = fraction(&signed["sector"]);
    loaded.conventions.left_out.extend(others);
    Ok(loaded)
}

/// What `convert` said of an archive, if it wrote that.
pub(crate) fn signature(bytes: &[u8]) -> Option<Value> {
    serde_json::from_slice(array::comment(bytes)?.strip_prefix(SIGNATURE.as_bytes())?).ok()
}

impl Conventions {
    /// For a file that does not describe its Hilbert space.
    fn assume_space(&mut self, options: &Options) {
        let spins = options.spins.is_none().then_some("these values of the spins");
        self.assumed.extend(spins.into_iter().chain([NO_SECTOR]).map(String::from));
    }
}
