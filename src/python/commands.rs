//! `inspect`, `convert`, `fit` and `sample`, and what they return.

use super::InputError;
use super::check::{Folders, allowing};
use super::convert::{self, Object};
use super::limits::{self, Size};
use super::model::{Model, choice};
use super::value::Enclosure;
use crate::array::write_whole;
use crate::cli::{Destination, Product, names_arrays};
use crate::isometric::Corpus;
use crate::{Conversion, Limits, ModelOptions, Questions, Sampling, Status, Training};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyMapping};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

/// A file of text, or its lines.
#[derive(FromPyObject)]
pub(super) enum Text {
    #[pyo3(annotation = "str | PathLike")]
    File(PathBuf),
    #[pyo3(annotation = "Sequence[str]")]
    Lines(Vec<String>),
}

impl Text {
    fn read(&self, limits: Limits) -> PyResult<String> {
        Ok(match self {
            Text::File(path) => Corpus::read_text(path, &limits.budget()).map_err(crate::Error::from)?,
            Text::Lines(lines) => {
                String::from_iter(lines.iter().flat_map(|line| [line.trim_end_matches(['\r', '\n']), "\n"]))
            }
        })
    }
}

/// Does the work once its file is seen to be one that the command would write, and writes that.
fn saving<T>(
    product: Product,
    path: Option<&Path>,
    input: Option<PathBuf>,
    work: impl FnOnce() -> PyResult<T>,
    contents: impl FnOnce(&T) -> PyResult<Vec<u8>>,
) -> PyResult<T> {
    let refuse = |refusal: Box<dyn std::error::Error>| InputError::new_err(refusal.to_string());
    let destination = path.map(|path| Destination::of(product, path, &input)).transpose().map_err(refuse)?;
    let result = work()?;
    if let Some(destination) = destination {
        let bytes = contents(&result)?;
        destination.write(|path| write_whole(path, bytes)).map_err(refuse)?;
    }
    Ok(result)
}

/// The sizes, ranks and certified norm of a `model`: a `Model`, or what `Model` takes, with its conventions as keywords.
///
/// `hamiltonian` names a definition of a `file` or a `text`, and adds its certified energy and variance. An MPS then also
/// gets its entropies and its distance from canonical form, as it does with `entropies`. `data` is a file or a list of
/// lines for an isometric network to score, and `svg` names a file for a drawing.
#[pyfunction]
#[pyo3(signature = (
    model, *, hamiltonian=None, file=None, text=None, set=None, allow=None, entropies=false, data=None, svg=None,
    jobs=None, timeout=60.0, memory=None, **conventions,
))]
#[expect(clippy::too_many_arguments, reason = "Python's keywords")]
pub(super) fn inspect(
    model: &Object,
    hamiltonian: Option<&str>,
    file: Option<PathBuf>,
    text: Option<String>,
    set: Option<&Bound<PyMapping>>,
    allow: Option<Folders>,
    entropies: bool,
    data: Option<Text>,
    svg: Option<PathBuf>,
    jobs: Option<i64>,
    timeout: f64,
    memory: Option<Size>,
    conventions: Option<&Bound<PyDict>>,
) -> PyResult<Inspection> {
    let (py, limits, source) = (model.py(), limits::limits(jobs, timeout, memory)?, model.extract().ok());
    if hamiltonian.is_none() && (file.is_some() || text.is_some() || set.is_some()) {
        return Err(pyo3::exceptions::PyTypeError::new_err("file, text and set are for a hamiltonian"));
    }
    let claims = allowing(convert::claims(Vec::from_iter(file), text, set)?, allow).within(limits);
    let hamiltonian = hamiltonian.map(|name| py.detach(|| claims.expression(name))).transpose()?;
    let questions = Questions { hamiltonian, entropies, data: data.map(|data| data.read(limits)).transpose()? };
    let model = Model::of(model, conventions, limits)?;
    let drawing = |_: &_| Ok(limits::run(py, limits, |engine| engine.draw(&model))?.into_bytes());
    let work = || limits::run(py, limits, |engine| engine.inspect(&model, &questions));
    saving(Product::Drawing, svg.as_deref(), source, work, drawing).map(Inspection)
}

/// The findings of `inspect`. A number that was not asked for, or not reached, is `None`.
#[pyclass(frozen, module = "certensor")]
pub(super) struct Inspection(crate::Inspection);

#[pymethods]
impl Inspection {
    /// Whether all that was tried was reached, and nothing refuted.
    #[getter]
    fn ok(&self) -> bool {
        self.0.status() == Status::AsStated
    }

    #[getter]
    fn norm(&self) -> Option<Enclosure> {
        self.0.norm().map(Enclosure)
    }

    /// The mean of the Hamiltonian in the normalised state.
    #[getter]
    fn energy(&self) -> Option<Enclosure> {
        self.0.energy().map(Enclosure)
    }

    #[getter]
    fn variance(&self) -> Option<Enclosure> {
        self.0.variance().map(Enclosure)
    }

    /// For each inner bond of an MPS, in natural logarithms.
    #[getter]
    fn entropies(&self) -> Option<Vec<Enclosure>> {
        Some(self.0.entropies()?.into_iter().map(Enclosure).collect())
    }

    /// How far an MPS is from the nearest mixed canonical form.
    #[getter]
    fn canonical_distance(&self) -> Option<Enclosure> {
        self.0.canonical_distance().map(Enclosure)
    }

    /// What `certensor inspect --format json` prints.
    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        convert::dictionary(py, self.0.to_json())
    }

    fn __repr__(&self) -> String {
        self.0.to_string()
    }

    fn _repr_html_(&self) -> String {
        self.0.to_html()
    }
}

/// A `model` as an "rbm", an "mps" or "claims", certified against its source. An RBM or an MPS keeps its form by default.
///
/// The result is exact. With `arrays`, or with an `out` that ends in `.npz`, it is the nearest doubles.
#[pyfunction(name = "convert")]
#[pyo3(signature = (
    model, to=None, *, out=None, arrays=false, method="exact", epsilon=None, cell=None, jobs=None, timeout=60.0, memory=None,
    **conventions,
))]
#[expect(clippy::too_many_arguments, reason = "Python's keywords")]
pub(super) fn convert_model(
    model: &Object,
    to: Option<&str>,
    out: Option<PathBuf>,
    arrays: bool,
    method: &str,
    epsilon: Option<f64>,
    cell: Option<NonZeroUsize>,
    jobs: Option<i64>,
    timeout: f64,
    memory: Option<Size>,
    conventions: Option<&Bound<PyDict>>,
) -> PyResult<Converted> {
    let (py, limits, source) = (model.py(), limits::limits(jobs, timeout, memory)?, model.extract().ok());
    let (to, method) = (choice("to", to)?, choice("method", Some(method))?.unwrap_or_default());
    let conversion =
        Conversion { to, method, epsilon, cell, as_arrays: arrays || out.as_deref().is_some_and(names_arrays) };
    let model = Model::of(model, conventions, limits)?;
    let work = || limits::run(py, limits, |engine| engine.convert(&model, conversion));
    let converted =
        saving(Product::Conversion, out.as_deref(), source, work, |converted| Ok(converted.bytes().into()))?;
    Ok(Converted { converted, conversion, limits })
}

/// The result of `convert`. It prints what is certified.
#[pyclass(frozen, module = "certensor")]
pub(super) struct Converted {
    converted: crate::Converted,
    conversion: Conversion,
    limits: Limits,
}

#[pymethods]
impl Converted {
    /// The new model. Claims are none.
    #[getter]
    fn model(&self, py: Python) -> PyResult<Option<Model>> {
        let read = || {
            limits::run(py, self.limits, |engine| engine.parse_model(self.converted.bytes(), &ModelOptions::default()))
        };
        (self.conversion.to != Some(crate::Target::Claims))
            .then(|| Ok(Model { model: read()?, limits: self.limits }))
            .transpose()
    }

    /// Its JSON or its claims, unless it is arrays.
    #[getter]
    fn text(&self) -> Option<&str> {
        str::from_utf8(self.converted.bytes()).ok().filter(|_| !self.conversion.as_arrays)
    }

    /// Its arrays by name, if it is those.
    #[getter]
    fn arrays<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        let load = || {
            let file = py.import("io")?.call_method1("BytesIO", (PyBytes::new(py, self.converted.bytes()),))?;
            py.get_type::<PyDict>().call1((py.import("numpy")?.call_method1("load", (file,))?,))
        };
        self.conversion.as_arrays.then(load).transpose()
    }

    /// How the source was read, the sizes, and what is certified.
    #[getter]
    fn notes(&self) -> &[String] {
        self.converted.notes()
    }

    fn __repr__(&self) -> String {
        self.converted.to_string()
    }
}

/// Learns an isometric network of the `shape` "mps", "tree" or "mera" from a file or a list of lines.
#[pyfunction]
#[pyo3(signature = (
    text, *, shape, length, bond, out=None, seed=0, words=false, exact=false, holdout=None, effort=1.0, jobs=None,
    timeout=None, memory=None,
))]
#[expect(clippy::too_many_arguments, reason = "Python's keywords")]
pub(super) fn fit(
    py: Python,
    text: Text,
    shape: &str,
    length: usize,
    bond: usize,
    out: Option<PathBuf>,
    seed: u64,
    words: bool,
    exact: bool,
    holdout: Option<f64>,
    effort: f64,
    jobs: Option<i64>,
    timeout: Option<f64>,
    memory: Option<Size>,
) -> PyResult<Fitted> {
    let limits = limits::limits(jobs, timeout.unwrap_or(f64::INFINITY), memory)?;
    let shape = choice("shape", Some(shape))?.expect("a word was given");
    let (lines, training) = (text.read(limits)?, Training { shape, length, bond, seed, words, exact, holdout, effort });
    let work = || limits::run(py, limits, |engine| engine.fit(&lines, training));
    let source = if let Text::File(path) = text { Some(path) } else { None };
    saving(Product::Fit, out.as_deref(), source, work, |fitted| Ok(fitted.model().to_json().into())).map(Fitted)
}

/// The result of `fit`. It prints its scores.
#[pyclass(frozen, module = "certensor")]
pub(super) struct Fitted(crate::Fitted);

#[pymethods]
impl Fitted {
    /// The network.
    #[getter]
    fn model(&self) -> Model {
        Model { model: self.0.model().clone(), limits: Limits::default() }
    }

    /// What `certensor fit --format json` prints.
    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        convert::dictionary(py, self.0.to_json())
    }

    fn __repr__(&self) -> String {
        self.0.to_string()
    }
}

/// Independent samples of an isometric network, as text. Without a `seed` each call gives others.
#[pyfunction]
#[pyo3(signature = (model, count=10, *, prefix="", seed=None, well_formed=false, jobs=None, timeout=60.0, memory=None))]
#[expect(clippy::too_many_arguments, reason = "Python's keywords")]
pub(super) fn sample(
    model: &Object,
    count: usize,
    prefix: &str,
    seed: Option<u64>,
    well_formed: bool,
    jobs: Option<i64>,
    timeout: f64,
    memory: Option<Size>,
) -> PyResult<Vec<String>> {
    let (py, limits) = (model.py(), limits::limits(jobs, timeout, memory)?);
    let sampling = Sampling { prefix: prefix.into(), seed: seed.unwrap_or_else(|| fastrand::u64(..)), well_formed };
    let model = Model::of(model, None, limits)?;
    limits::run(py, limits, |engine| engine.sample(&model, count, &sampling))
}
