//! `audit`, and what it returns.

use super::InputError;
use super::check::{Folders, allowing, asserted};
use super::convert::{self, Object};
use super::limits::{self, Pending, Size};
use super::model::Model;
use crate::array::Floats;
use crate::{Audit, Status};
use clap::ValueEnum;
use pyo3::exceptions::{PyException, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyMapping, PyTuple};
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// Compares floating-point values with certified ones, and says what is wrong with those that fail.
///
/// `program` is a callable that takes an array with an input in each row and returns a value for each. It is run on
/// `inputs`, or else on inputs that provoke faults. With `inputs`, it may also be the array of outputs itself.
///
/// The values are those of a `model` (a `Model`, or what `Model` takes, with its conventions as further keywords), or
/// of a `function` that a `file` or `text` defines. A function of several parameters gets an array for each.
///
/// The rounding allowed is that of the weights or of the inputs, unless `dtype` names the program's float type.
#[pyfunction]
#[pyo3(signature = (
    program, model=None, *, function=None, file=None, text=None, set=None, allow=None, inputs=None,
    up_to_constant=false, modulo_2pi=false, rtol=None, atol=None, length=None, real=false, dtype=None,
    input_dtype=None, jobs=None, timeout=60.0, memory=None, **conventions,
))]
#[expect(clippy::too_many_arguments, reason = "Python's keywords")]
pub(super) fn audit(
    program: &Object,
    model: Option<&Object>,
    function: Option<&str>,
    file: Option<PathBuf>,
    text: Option<String>,
    set: Option<&Bound<PyMapping>>,
    allow: Option<Folders>,
    inputs: Option<&Object>,
    up_to_constant: bool,
    modulo_2pi: bool,
    rtol: Option<f64>,
    atol: Option<f64>,
    length: Option<NonZeroUsize>,
    real: bool,
    dtype: Option<&Object>,
    input_dtype: Option<&Object>,
    jobs: Option<i64>,
    timeout: f64,
    memory: Option<Size>,
    conventions: Option<&Bound<PyDict>>,
) -> PyResult<Findings> {
    let (py, limits) = (program.py(), limits::limits(jobs, timeout, memory)?);
    let is_for_function =
        file.is_some() || text.is_some() || set.is_some() || allow.is_some() || modulo_2pi || length.is_some() || real;
    let mut audit = match (model, function) {
        (Some(_), None) if is_for_function => {
            return Err(PyTypeError::new_err("file, text, set, allow, modulo_2pi, length and real are for a function"));
        }
        (Some(model), None) if conventions.is_none() && model.is_instance_of::<Model>() => {
            of_model(model, Hilbert::of(program)?)?
        }
        (Some(model), None) if !model.is_instance_of::<Model>() => {
            let keywords = conventions.map_or_else(|| Ok(PyDict::new(py)), |given| given.copy())?;
            keywords.set_item("timeout", timeout)?;
            keywords.set_item("memory", limits.memory)?;
            let space = Hilbert::of(program)?;
            if let Some(space) = &space
                && keywords.get_item("spins")?.is_none_or(|given| given.is_none())
            {
                keywords.set_item("spins", &space.local_states[0])?;
            }
            of_model(&py.get_type::<Model>().call((model,), Some(&keywords))?, space)?
        }
        (None, Some(name)) if conventions.is_none() => {
            let claims = allowing(convert::claims(Vec::from_iter(file), text, set)?, allow).within(limits);
            py.detach(|| Audit::of_function(&claims, name))?
        }
        (None, None) | (Some(_), Some(_)) => return Err(PyTypeError::new_err("give either a model or a function")),
        _ => {
            let names = conventions.map(|given| given.keys().to_string()).unwrap_or_default();
            return Err(PyTypeError::new_err(format!("unexpected keywords {names}; conventions go with the weights")));
        }
    };
    (audit.up_to_constant, audit.modulo_two_pi, audit.rtol, audit.atol) = (up_to_constant, modulo_2pi, rtol, atol);
    (audit.length, audit.only_real) = (length, real);
    (audit.dtype, audit.input_dtype) = (number_type("dtype", dtype)?, number_type("input_dtype", input_dtype)?);
    match (inputs, program.is_callable()) {
        (Some(_), _) if length.is_some() || input_dtype.is_some() => {
            Err(PyTypeError::new_err("length and input_dtype choose inputs, and these are given"))
        }
        (Some(inputs), is_callable) => {
            // The program might change the array that it is given.
            let rows = convert::floats(inputs, "the inputs")?;
            let outputs = match is_callable {
                true => call(program, &py.import("numpy")?.call_method1("array", (inputs,))?, audit.parameters())?,
                false => convert::floats(program, "the outputs")?,
            };
            limits::run(py, limits, |engine| engine.audit_outputs(&audit, rows, outputs)).map(Findings)
        }
        (None, true) => explore(program, &audit, limits),
        (None, false) => Err(PyTypeError::new_err("the program is not callable; outputs need their `inputs`")),
    }
}

/// A name, or whatever NumPy takes for a type.
fn number_type<T: ValueEnum>(keyword: &str, given: Option<&Object>) -> PyResult<Option<T>> {
    let Some(given) = given else { return Ok(None) };
    let name: String = match given.extract() {
        Ok(name) => name,
        Err(_) => given.py().import("numpy")?.call_method1("dtype", (given,))?.getattr("name")?.extract()?,
    };
    super::model::choice(keyword, Some(&name))
}

/// The configurations of the state whose method the program is, as NetKet's `log_value` is. Parameters do not tell them.
struct Hilbert {
    /// The values of each site, or one list for all.
    local_states: Vec<Vec<f64>>,
    total: Option<i64>,
}

impl Hilbert {
    fn of(program: &Object) -> PyResult<Option<Self>> {
        let follow = |path: &[&str]| {
            let step =
                |found: Option<_>, name: &&str| found.map_or(Ok(None), |found: Object<'_>| found.getattr_opt(*name));
            ["__self__", "hilbert"].iter().chain(path).try_fold(Some(program.clone()), step)
        };
        let lists = match (follow(&["local_states"])?, follow(&["states_at_index"])?, follow(&["size"])?) {
            (Some(all), ..) => vec![all],
            (_, Some(at), Some(size)) => {
                (0..size.extract()?).map(|site: usize| at.call1((site,))).collect::<PyResult<_>>()?
            }
            _ => Vec::new(),
        };
        let values = |list: &Object| Ok(convert::floats(list, "the values of a spin")?.re);
        let local_states: Vec<Vec<f64>> = lists.iter().map(values).collect::<PyResult<_>>()?;
        let total = follow(&["constraint", "sum_value"])?.and_then(|total| total.extract::<f64>().ok());
        let total = total.filter(|total| total.fract() == 0.0).map(|total| total as i64);
        Ok((!local_states.is_empty()).then_some(Hilbert { local_states, total }))
    }
}

/// Fails unless the model's spins take the values that the program's do.
fn of_model(model: &Object, space: Option<Hilbert>) -> PyResult<Audit> {
    let model = &model.cast::<Model>()?.get().model;
    let mut audit = Audit::of_model(model);
    let Some(Hilbert { local_states, total }) = space else { return Ok(audit) };
    for (site, (values, states)) in model.loaded().model.visible().iter().zip(local_states.iter().cycle()).enumerate() {
        if values.len() != states.len() || !values.iter().all(|value| states.contains(&value.to_f64())) {
            let ours = crate::model::set(values);
            return Err(InputError::new_err(format!(
                "at site {site} the model takes {ours}, and the program's Hilbert space {states:?}; see `spins`"
            )));
        }
    }
    audit.sector = total.map(Into::into);
    Ok(audit)
}

fn call(program: &Object, rows: &Object, parameters: usize) -> PyResult<Floats> {
    let (py, mut arguments) = (program.py(), vec![rows.clone()]);
    if parameters > 1 {
        let shape: Vec<usize> = rows.getattr("shape")?.extract()?;
        if shape.last() != Some(&parameters) {
            return Err(InputError::new_err(format!(
                "{parameters} parameters need {parameters} columns, and the inputs are {shape:?}"
            )));
        }
        arguments = (0..parameters).map(|column| rows.get_item((py.Ellipsis(), column))).collect::<PyResult<_>>()?;
    }
    convert::floats(&program.call1(PyTuple::new(py, arguments)?)?, "the program's outputs")
}

/// A program may refuse some kinds of input by raising. If that leaves no audit, its first exception is raised.
fn explore(program: &Object, audit: &Audit, limits: crate::Limits) -> PyResult<Findings> {
    let (py, program, pending, mut first) = (program.py(), program.as_unbound(), Pending::default(), None);
    let answer = |py: Python, rows: &Floats| {
        // The inputs are meant to overflow, and the findings say where they did.
        let quiet = py.import("numpy")?.call_method("errstate", (), Some(&[("all", "ignore")].into_py_dict(py)?))?;
        quiet.call_method0("__enter__")?;
        let outputs = convert::ndarray(py, rows)
            .and_then(|array| if rows.float.is_none() { array.call_method1("astype", ("int8",)) } else { Ok(array) })
            .and_then(|array| call(program.bind(py), &array, audit.parameters()));
        quiet.call_method1("__exit__", (py.None(), py.None(), py.None()))?;
        outputs
    };
    let findings = pending.run(py, limits, |engine| {
        let mut calls = 0;
        let findings = engine.audit(audit, |rows| {
            calls += 1;
            Python::attach(|py| {
                answer(py, rows).map_err(|error: PyErr| {
                    let reason = format!("the program raised {error}");
                    if !error.is_instance_of::<PyException>(py) {
                        pending.set(error);
                    } else if calls == 1 {
                        first = Some(error);
                    }
                    reason
                })
            })
        });
        if let (Err(crate::Error::Input(_)), Some(error)) = (&findings, first) {
            pending.set(error);
        }
        findings
    });
    findings.map(Findings)
}

/// `audit`, but raises `AssertionError` with the findings unless they are a pass.
#[pyfunction]
#[pyo3(signature = (program, model=None, **options))]
pub(super) fn assert_audit<'py>(
    program: &Object<'py>,
    model: Option<&Object<'py>>,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Object<'py>> {
    asserted(wrap_pyfunction!(audit, program.py())?.call((program, model), options)?)
}

/// The outcome of `audit`. It is true for a pass.
#[pyclass(frozen, module = "certensor")]
pub(super) struct Findings(crate::Findings);

#[pymethods]
impl Findings {
    /// Whether every row that has a value is proved to be within its allowance.
    #[getter]
    fn ok(&self) -> bool {
        self.0.status() == Status::AsStated
    }

    /// "pass", "fail", "undecided", or "error" if no row has a value.
    #[getter]
    fn verdict<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        self.to_dict(py)?.get_item("verdict")
    }

    /// How many rows were tried.
    #[getter]
    fn points(&self) -> usize {
        self.0.points()
    }

    /// How many are proved to be outside their allowance.
    #[getter]
    fn failed(&self) -> usize {
        self.0.failed()
    }

    /// The causes of the failures, such as "transposed-weights".
    #[getter]
    fn diagnosis(&self) -> Vec<&'static str> {
        self.0.diagnoses()
    }

    /// What `certensor audit --format json` prints.
    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        convert::dictionary(py, self.0.to_json())
    }

    fn __bool__(&self) -> bool {
        self.ok()
    }

    fn __repr__(&self) -> String {
        self.0.to_string()
    }
}
