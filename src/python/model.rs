//! Models and the float kernels.

use super::InputError;
use super::convert::{self, MAX_DEPTH, Object};
use super::limits::{self, Size};
use super::objects;
use crate::array::Floats;
use crate::model::kernels::{self, Number};
use crate::number::Rational;
use crate::{Engine, Limits, ModelOptions};
use clap::ValueEnum;
use num_complex::{Complex32, Complex64};
use numpy::{Element, PyArrayDescr, PyArrayDescrMethods, PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyMapping};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// Calls a function that is generic in the number type which a NumPy type names.
macro_rules! with_number_type {
    ($dtype:expr, $function:ident($($argument:expr),*)) => {
        match ($dtype.kind(), $dtype.itemsize()) {
            (b'f', 4) => $function::<f32>($($argument),*),
            (b'f', 8) => $function::<f64>($($argument),*),
            (b'c', 8) => $function::<Complex32>($($argument),*),
            (b'c', 16) => $function::<Complex64>($($argument),*),
            _ => Err(PyTypeError::new_err(format!("{} is not float32, float64, complex64 or complex128", $dtype))),
        }
    };
}

/// A state given by weights: a file of any format that the command reads, a dictionary of arrays such as NetKet's, a list of
/// an MPS's tensors, a NetKet state, or an MPS of quimb or TeNPy.
///
/// The keywords are the command's conventions; by default they are those of the library that wrote the weights.
#[pyclass(frozen, module = "certensor")]
pub(super) struct Model {
    pub model: crate::Model,
    pub limits: Limits,
}

impl Model {
    /// A model as it is, or the model of whatever `Model` takes, with conventions as keywords.
    pub fn of(weights: &Object, conventions: Option<&Bound<PyDict>>, limits: Limits) -> PyResult<crate::Model> {
        let py = weights.py();
        match (weights.cast::<Model>(), conventions) {
            (Ok(model), None) => Ok(model.get().model.clone()),
            (Ok(_), Some(given)) => Err(unexpected(given)),
            _ => {
                let keywords = conventions.map_or_else(|| Ok(PyDict::new(py)), |given| given.copy())?;
                keywords.set_item("timeout", limits.timeout.as_secs_f64())?;
                keywords.set_item("memory", limits.memory)?;
                Ok(py.get_type::<Model>().call((weights,), Some(&keywords))?.cast::<Model>()?.get().model.clone())
            }
        }
    }
}

pub(super) fn unexpected(keywords: &Bound<PyDict>) -> PyErr {
    PyTypeError::new_err(format!("unexpected keywords {}; conventions go with the weights", keywords.keys()))
}

fn spin(value: &Object) -> PyResult<Rational> {
    match convert::number(value)?.fraction() {
        Some(value) if value.im.is_zero() => Ok(value.re.clone()),
        _ => Err(InputError::new_err("the values of a spin must be real")),
    }
}

fn spin_values(values: &Object) -> PyResult<Vec<Rational>> {
    values.try_iter()?.map(|value| spin(&value?)).collect()
}

/// The value of a keyword, given what a library's state says of it. One that the state settles cannot be changed.
fn settled<'py, T: PartialEq>(
    state: Option<&Object<'py>>,
    keyword: &str,
    given: Option<T>,
    read: impl Fn(&Object<'py>) -> PyResult<T>,
) -> PyResult<Option<T>> {
    let Some(state) = state else { return Ok(given) };
    let own = state.getattr("settled")?.cast_into::<PyDict>()?.get_item(keyword)?;
    match (own.as_ref().map(read).transpose()?, given) {
        (Some(own), Some(given)) if own != given => {
            Err(InputError::new_err(format!("`{keyword}` is read from the state, and differs")))
        }
        (own, given) => Ok(own.or(given)),
    }
}

#[pymethods]
impl Model {
    #[new]
    #[pyo3(signature = (
        weights, *, quantity=None, hidden_sum=None, layout=None, spins=None, group=None, axes=None, sites=None,
        sector=None, jobs=None, timeout=60.0, memory=None,
    ))]
    #[expect(clippy::too_many_arguments, reason = "Python's keywords")]
    fn new(
        weights: &Object,
        quantity: Option<&str>,
        hidden_sum: Option<bool>,
        layout: Option<&str>,
        spins: Option<&Object>,
        group: Option<&Object>,
        axes: Option<String>,
        sites: Option<usize>,
        sector: Option<&Object>,
        jobs: Option<i64>,
        timeout: f64,
        memory: Option<Size>,
    ) -> PyResult<Self> {
        let (py, limits) = (weights.py(), limits::limits(jobs, timeout, memory)?);
        let state = objects::call(py, "state", (weights,))?;
        let state = state.as_ref();
        let group_file = group.and_then(|group| group.extract::<PathBuf>().ok());
        let rows = |group: &Object| convert::floats(group, "the group");
        let group_rows = settled(state, "group", group.filter(|_| group_file.is_none()).map(rows).transpose()?, rows)?;
        let options = ModelOptions {
            quantity: choice("quantity", quantity)?,
            hidden_sum,
            layout: choice("layout", layout)?,
            spins: settled(state, "spins", spins.map(spin_values).transpose()?, spin_values)?,
            group: group_file,
            axes: settled(state, "axes", axes, |axes| axes.extract())?,
            sites: settled(state, "sites", sites, |sites| sites.extract())?,
            sector: settled(state, "sector", sector.map(spin).transpose()?, spin)?,
        };
        let model = match weights.extract::<PathBuf>() {
            Ok(_) if group_rows.is_some() => {
                Err(PyTypeError::new_err("with a file of weights, `group` is a file too"))?
            }
            Ok(path) => limits::run(py, limits, |engine| engine.read_model(path, &options))?,
            Err(_) => {
                let (tree, mut arrays) =
                    (state.map_or(Ok(weights.clone()), |state| state.getattr("arrays"))?, BTreeMap::new());
                if tree.cast::<PyMapping>().is_err() {
                    let kind = weights.get_type().name()?;
                    return Err(PyTypeError::new_err(format!(
                        "weights are a path or a dictionary of arrays, a list of tensors, a NetKet state or an MPS, not {kind}"
                    )));
                }
                collect(&tree, "", &mut arrays)?;
                if group_rows.is_some_and(|rows| arrays.insert("group".into(), rows).is_some()) {
                    return Err(InputError::new_err("two parameters are named \"group\""));
                }
                let library = state.map_or(Ok(None), |state| state.getattr("library")?.extract())?;
                limits::run(py, limits, |engine| engine.model_of(library, arrays, &options))?
            }
        };
        Ok(Model { model, limits })
    }

    /// The values of each site, in the order that the rows of a local matrix follow.
    #[getter]
    fn spins(&self) -> Vec<Vec<f64>> {
        self.model.loaded().model.visible().iter().map(|values| values.iter().map(Rational::to_f64).collect()).collect()
    }

    /// The number of visible spins.
    #[getter]
    fn sites(&self) -> usize {
        self.model.sites()
    }

    /// The logarithm of the amplitude, modulo 2 pi i, of each configuration along the last axis.
    ///
    /// `dtype` is complex128 by default. A real type gives NaN where the value is not real.
    #[pyo3(signature = (spins, dtype=None))]
    fn log_amplitudes<'py>(&self, spins: &Object<'py>, dtype: Option<&Object<'py>>) -> PyResult<Object<'py>> {
        with_number_type!(result_type(spins.py(), dtype)?, evaluate(self, spins, true))
    }

    /// The amplitude of each configuration along the last axis.
    #[pyo3(signature = (spins, dtype=None))]
    fn amplitudes<'py>(&self, spins: &Object<'py>, dtype: Option<&Object<'py>>) -> PyResult<Object<'py>> {
        with_number_type!(result_type(spins.py(), dtype)?, evaluate(self, spins, false))
    }

    /// A Monte Carlo walk from one configuration of an RBM.
    fn walker(&self, spins: &Object) -> PyResult<Walker> {
        let start: Vec<f64> = spins.try_iter()?.map(|spin| spin?.extract()).collect::<PyResult<_>>()?;
        limits::run(spins.py(), self.limits, |engine| engine.walker(&self.model, &start)).map(Walker)
    }

    /// Claims that define `amplitude(s)` exactly, for the keyword `text`.
    fn to_claims(&self, py: Python) -> String {
        py.detach(|| self.model.to_claims())
    }

    /// The model in certensor's own file format.
    fn to_json(&self, py: Python) -> String {
        py.detach(|| self.model.to_json())
    }

    fn __repr__(&self) -> String {
        format!("<Model of {} spins, {}>", self.sites(), self.model)
    }
}

/// One of the words that the command's option of this name takes.
pub(super) fn choice<T: ValueEnum>(name: &str, word: Option<&str>) -> PyResult<Option<T>> {
    let refuse = |_| {
        let words = T::value_variants().iter().filter_map(T::to_possible_value).map(|word| word.get_name().to_owned());
        InputError::new_err(format!("`{name}` must be one of {}", words.collect::<Vec<_>>().join(", ")))
    };
    word.map(|word| T::from_str(word, false).map_err(refuse)).transpose()
}

/// Adds the arrays of nested dictionaries under their paths.
fn collect(value: &Object, path: &str, arrays: &mut BTreeMap<String, Floats>) -> PyResult<()> {
    match value.cast::<PyMapping>() {
        Ok(_) if path.split('/').count() > MAX_DEPTH => {
            Err(InputError::new_err(format!("the weights are nested over {MAX_DEPTH} deep")))
        }
        Ok(mapping) => mapping.items()?.iter().try_for_each(|item| {
            let (key, value): (Object, Object) = item.extract()?;
            collect(&value, &format!("{path}/{key}"), arrays)
        }),
        Err(_) if value.is_none() => Ok(()),
        Err(_) => {
            let name = path.trim_start_matches('/');
            let array = crate::model::readable(name, convert::floats(value, &format!("the parameter {name:?}")))?;
            match arrays.insert(name.to_owned(), array) {
                Some(_) => Err(InputError::new_err(format!("two parameters are named {name:?}"))),
                None => Ok(()),
            }
        }
    }
}

fn result_type<'py>(py: Python<'py>, dtype: Option<&Object<'py>>) -> PyResult<Bound<'py, PyArrayDescr>> {
    py.import("numpy")?;
    dtype.map_or_else(|| Ok(numpy::dtype::<Complex64>(py)), |dtype| PyArrayDescr::new(py, dtype))
}

/// The same numbers as one block of type `T`, copied only if need be. NumPy refuses to drop imaginary parts.
fn block<'py, T: Element>(value: &Object<'py>) -> PyResult<Bound<'py, PyArrayDyn<T>>> {
    let py = value.py();
    if let Some(array) =
        value.cast::<PyArrayDyn<T>>().ok().filter(|array| array.is_c_contiguous() && array.is_aligned())
    {
        return Ok(array.clone());
    }
    let how = [("order", "C"), ("casting", "same_kind")].into_py_dict(py)?;
    let array = py.import("numpy")?.call_method1("asarray", (value,))?;
    Ok(array.call_method("astype", (T::get_dtype(py),), Some(&how))?.cast_into()?)
}

fn evaluate<'py, T: Number + Element>(model: &Model, spins: &Object<'py>, logarithms: bool) -> PyResult<Object<'py>> {
    if spins.is_instance_of::<PyArrayDyn<i8>>() {
        evaluate_block::<T, i8>(model, &block(spins)?, logarithms)
    } else {
        evaluate_block::<T, f64>(model, &block(spins)?, logarithms)
    }
}

fn evaluate_block<'py, T: Number + Element, X: Element + Copy + Into<f64>>(
    Model { model, limits }: &Model,
    spins: &Bound<'py, PyArrayDyn<X>>,
    logarithms: bool,
) -> PyResult<Object<'py>> {
    let (shape, sites) = (spins.shape().to_vec(), model.sites());
    let Some(rows) = shape.strip_suffix(&[sites]) else {
        return Err(InputError::new_err(format!(
            "the model has {sites} visible spins, and the inputs have the shape {shape:?}"
        )));
    };
    let borrowed = spins.try_readonly()?;
    let entries = borrowed.as_slice()?;
    let work = |engine: &Engine| match logarithms {
        true => engine.log_amplitudes::<T>(model, entries),
        false => engine.amplitudes(model, entries),
    };
    unwrapped(spins.py(), limits::run(spins.py(), *limits, work)?, rows)
}

/// An array, or a scalar if it would have no axis.
fn unwrapped<'py, T: Element>(py: Python<'py>, entries: Vec<T>, shape: &[usize]) -> PyResult<Object<'py>> {
    let array = convert::shaped(py, entries, shape)?;
    if shape.is_empty() { array.get_item(()) } else { Ok(array) }
}

/// The principal log(cosh(z)) of each entry, within a few roundings for tiny and huge z alike. It keeps the float type.
#[pyfunction]
pub(super) fn log_cosh<'py>(z: &Object<'py>) -> PyResult<Object<'py>> {
    fn each<'py, T: Number + Element>(z: &Object<'py>) -> PyResult<Object<'py>> {
        let (py, array) = (z.py(), block::<T>(z)?.try_readonly()?);
        let entries = array.as_slice()?;
        unwrapped(py, py.detach(|| entries.iter().map(|&z| kernels::log_cosh(z)).collect()), array.shape())
    }
    let z = z.py().import("numpy")?.call_method1("asarray", (z,))?;
    let dtype = z.getattr("dtype")?.cast_into::<PyArrayDescr>()?;
    if b"biu".contains(&dtype.kind()) { each::<f64>(&z) } else { with_number_type!(dtype, each(&z)) }
}

/// A configuration of an RBM, from which a move costs one pass over the hidden spins for each spin that it changes.
///
/// A move is a dictionary from sites to their new values.
#[pyclass(module = "certensor")]
pub(super) struct Walker(kernels::Walker);

#[pymethods]
impl Walker {
    /// The present configuration.
    #[getter]
    fn spins<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        convert::shaped(py, self.0.spins().to_vec(), &[self.0.spins().len()])
    }

    /// The amplitude after the move over the present one.
    fn ratio(&self, changes: BTreeMap<usize, f64>) -> PyResult<Complex64> {
        self.0.ratio(&Vec::from_iter(changes)).map_err(InputError::new_err)
    }

    /// Its logarithm, modulo 2 pi i.
    fn log_ratio(&self, changes: BTreeMap<usize, f64>) -> PyResult<Complex64> {
        self.0.log_ratio(&Vec::from_iter(changes)).map_err(InputError::new_err)
    }

    /// Makes the move.
    fn accept(&mut self, changes: BTreeMap<usize, f64>) -> PyResult<()> {
        self.0.accept(&Vec::from_iter(changes)).map_err(InputError::new_err)
    }

    fn __repr__(&self) -> String {
        format!("<Walker at {:?}>", self.0.spins())
    }
}
