//! Models, and their float kernels.

use super::{Engine, Error};
use crate::array::Floats;
use crate::budget::Budget;
use crate::model::kernels::{Kernel, Number, Walker};
use crate::model::{self, Loaded, Options};
use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

/// A batch with fewer spins than this is done before threads could start.
const SERIAL_SPINS: usize = 1 << 14;
/// The rows that each thread is given at first.
const FIRST_ROWS: usize = 256;

/// An RBM, a matrix product state or another state given by weights. It prints the conventions it was read with.
///
/// Clones share the weights.
#[derive(Clone)]
pub struct Model(Arc<Parts>);

struct Parts {
    loaded: Loaded,
    kernel: OnceLock<Kernel>,
}

/// What a kernel computes for each configuration.
#[derive(Clone, Copy)]
enum Wanted {
    Logarithm,
    Amplitude,
}

impl Engine<'_> {
    /// The model in a file of any format that the command reads.
    pub fn read_model(&self, path: impl AsRef<Path>, options: &Options) -> Result<Model, Error> {
        let (path, options) = (path.as_ref().to_owned(), options.clone());
        self.run_one("reading the model", move |budget| Ok(Model::new(model::read(&path, &options, budget)?)))
    }

    /// The model in the bytes of such a file.
    pub fn parse_model(&self, bytes: &[u8], options: &Options) -> Result<Model, Error> {
        let (bytes, options) = (bytes.to_vec(), options.clone());
        self.run_one("reading the model", move |budget| {
            model::parse(&bytes, &options, budget)
                .map(Model::new)
                .map_err(|reason| Error::unread("cannot load the model", reason))
        })
    }

    /// The model that these arrays would give as an `.npz` file: their names and shapes say what it is.
    pub fn model(&self, arrays: BTreeMap<String, Floats>, options: &Options) -> Result<Model, Error> {
        self.model_of(None, arrays, options)
    }

    /// The same. The object of a `library` has settled every convention, so nothing is assumed of its arrays.
    pub(crate) fn model_of(
        &self,
        library: Option<String>,
        arrays: BTreeMap<String, Floats>,
        options: &Options,
    ) -> Result<Model, Error> {
        let options = options.clone();
        arrays.values().try_for_each(Floats::check).map_err(Error::Input)?;
        self.run_one("reading the model", move |budget| {
            let loaded = model::from_arrays(arrays.clone(), &options, budget);
            let mut loaded = loaded.map_err(|reason| Error::unread("cannot load the model", reason))?;
            if let (Some(library), Some((_, kind))) = (&library, loaded.conventions.source.split_once(' ')) {
                (loaded.conventions.source, loaded.conventions.assumed) = (format!("{library} {kind}"), Vec::new());
            }
            Ok(Model::new(loaded))
        })
    }

    /// The logarithm of the amplitude, modulo `2 pi i`, for each row of `spins`, in floating point.
    ///
    /// `T` is `f32`, `f64` or a complex number of either. A real type gives NaN where the value is not real.
    pub fn log_amplitudes<T: Number>(
        &self,
        model: &Model,
        spins: &[impl Copy + Into<f64> + Sync],
    ) -> Result<Vec<T>, Error> {
        self.batch(model, spins, Wanted::Logarithm)
    }

    /// The amplitude for each row of `spins`, in floating point.
    pub fn amplitudes<T: Number>(
        &self,
        model: &Model,
        spins: &[impl Copy + Into<f64> + Sync],
    ) -> Result<Vec<T>, Error> {
        self.batch(model, spins, Wanted::Amplitude)
    }

    /// A Monte Carlo walk from one configuration of an RBM.
    pub fn walker(&self, model: &Model, spins: &[impl Copy + Into<f64>]) -> Result<Walker, Error> {
        self.kernel(model)?.walker(spins).map_err(Error::Input)
    }

    fn kernel<'m>(&self, model: &'m Model) -> Result<&'m Kernel, Error> {
        if let Some(kernel) = model.0.kernel.get() {
            return Ok(kernel);
        }
        let shared = model.clone();
        let work = move |budget: &Budget| {
            Kernel::new(&shared.loaded().model, budget).map_err(|reason| Error::unread("cannot make a kernel", reason))
        };
        let kernel = self.run_one("preparing the kernel", work)?;
        Ok(model.0.kernel.get_or_init(|| kernel))
    }

    fn batch<T: Number, X: Copy + Into<f64> + Sync>(
        &self,
        model: &Model,
        spins: &[X],
        wanted: Wanted,
    ) -> Result<Vec<T>, Error> {
        let (kernel, sites) = (self.kernel(model)?, model.sites());
        let evaluate = |rows: &[X]| match wanted {
            Wanted::Logarithm => kernel.log_amplitudes(rows).map_err(Error::Input),
            Wanted::Amplitude => kernel.amplitudes(rows).map_err(Error::Input),
        };
        if spins.len() < SERIAL_SPINS || !spins.len().is_multiple_of(sites) {
            return evaluate(spins);
        }
        let (count, mut results) = (spins.len() / sites, Vec::new());
        self.limits.budget().allow((count * size_of::<T>()) as u128)?;
        results.reserve_exact(count);
        self.in_steps(count, FIRST_ROWS * self.limits.threads(), |rows| {
            evaluate(&spins[rows.start * sites..rows.end * sites]).map(|values| results.extend::<Vec<T>>(values))
        })?;
        Ok(results)
    }
}

impl Model {
    pub(super) fn new(loaded: Loaded) -> Self {
        Model(Arc::new(Parts { loaded, kernel: OnceLock::new() }))
    }

    /// The number of visible spins.
    pub fn sites(&self) -> usize {
        self.loaded().model.visible().len()
    }

    /// A claims file that defines `amplitude(s)` exactly, for [`Claims::text`](crate::Claims::text).
    pub fn to_claims(&self) -> String {
        self.loaded().to_claims()
    }

    /// The model in this crate's own file format.
    pub fn to_json(&self) -> String {
        self.loaded().to_json()
    }

    pub(crate) fn loaded(&self) -> &Loaded {
        &self.0.loaded
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.loaded().conventions.fmt(f)
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
