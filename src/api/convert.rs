//! A model in another form.

use super::{Engine, Error, Model};
use crate::budget::Budget;
use crate::convert::{self, Method, Refusal, Request, Target};
use crate::model::{self, Loaded};
use crate::syntax::printable;
use std::fmt;
use std::num::NonZeroUsize;

/// What to make of a model. The fields are the options of `certensor convert`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Conversion {
    /// The form. An RBM or an MPS keeps its own by default.
    pub to: Option<Target>,
    /// How to make an RBM.
    pub method: Method,
    /// The most error of [`Method::Paper`].
    pub epsilon: Option<f64>,
    /// How many visible spins make one site of an MPS.
    pub cell: Option<NonZeroUsize>,
    /// Whether the result is an `.npz` file of the nearest doubles, and not exact text.
    pub as_arrays: bool,
}

/// A result that has been certified. It prints as `certensor convert` does.
#[derive(Clone)]
pub struct Converted {
    bytes: Vec<u8>,
    notes: Vec<String>,
}

impl Engine<'_> {
    /// A model in another form, certified against its source.
    pub fn convert(&self, model: &Model, conversion: Conversion) -> Result<Converted, Error> {
        let model = model.clone();
        self.run_one("converting", move |budget| {
            conversion.apply(model.loaded(), budget).map_err(|refusal| match refusal {
                Refusal::Input(reason) => Error::Input(reason),
                Refusal::Undecided(reason) => Error::Undecided(reason),
                bug => Error::Undecided(bug.to_string()),
            })
        })
    }
}

impl Conversion {
    pub(crate) fn apply(self, loaded: &Loaded, budget: &Budget) -> Result<Converted, Refusal> {
        let Conversion { to, method, epsilon, cell, as_arrays } = self;
        let own = match loaded.model {
            model::Model::Rbm(_) => Some(Target::Rbm),
            model::Model::Mps(_) => Some(Target::Mps),
            _ => None,
        };
        let to = to.or(own).ok_or_else(|| {
            Refusal::Input(format!("say with --to what this {} is to become", loaded.conventions.source))
        })?;
        if as_arrays && to == Target::Claims {
            return Err(Refusal::Input("claims are text, and an .npz file holds arrays".into()));
        }
        let (sector, read) = (loaded.conventions.sector.as_ref(), format!("read {}", loaded.conventions));
        if as_arrays && Some(to) == own && method == Method::Exact && epsilon.is_none() && cell.is_none() {
            let (bytes, notes) = convert::to_arrays(&loaded.model, sector, budget)?;
            return Ok(Converted { bytes, notes: [vec![read], notes].concat() });
        }
        let convert::Converted { text, notes } =
            convert::convert(loaded, Request { to, method, epsilon, cell }, budget)?;
        if !as_arrays {
            return Ok(Converted { bytes: text.into_bytes(), notes });
        }
        let (bytes, rounding) = convert::to_arrays(&model::Model::from_json(&text, budget)?, sector, budget)?;
        Ok(Converted { bytes, notes: [notes, rounding].concat() })
    }
}

impl Converted {
    /// The contents of its file, which [`Engine::parse_model`] reads unless they are claims.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// How the source was read, the sizes, and what is certified, a line for each.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

impl fmt::Display for Converted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.notes.join("\n")))
    }
}

impl fmt::Debug for Converted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
