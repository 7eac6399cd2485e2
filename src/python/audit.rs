//! `audit`, and what it returns.

use super::InputError;
use super::check::asserted;
use super::convert::{self, Object};
use super::limits::{self, Pending, Size};
use super::model::Model;
use crate::array::Floats;
use crate::{Audit, Status};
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
#[pyfunction]
#[pyo3(signature = (
    program, model=None, *, function=None, file=None, text=None, set=None, inputs=None, up_to_constant=false,
    modulo_2pi=false, rtol=None, atol=None, length=None, real=false, jobs=None, timeout=60.0, memory=None, **conventions,
))]
#[expect(clippy::too_many_arguments, reason = "Python's keywords")]
pub(super) fn audit(
    program: &Object,
    model: Option<&Object>,
    function: Option<&str>,
    file: Option<PathBuf>,
    text: Option<String>,
    set: Option<&Bound<PyMapping>>,
    inputs: Option<&Object>,
    up_to_constant: bool,
    modulo_2pi: bool,
    rtol: Option<f64>,
    atol: Option<f64>,
    length: Option<NonZeroUsize>,
    real: bool,
    jobs: Option<i64>,
    timeout: f64,
    memory: Option<Size>,
    conventions: Option<&Bound<PyDict>>,
) -> PyResult<Findings> {
    let (py, limits) = (program.py(), limits::limits(jobs, timeout, memory)?);
    let is_for_function = file.is_some() || text.is_some() || set.is_some() || modulo_2pi || length.is_some() || real;
    let mut audit = match (model, function) {
        (Some(_), None) if is_for_function => {
            return Err(PyTypeError::new_err("file, text, set, modulo_2pi, length and real are for a function"));
        }
        (Some(model), None) if conventions.is_none() && model.is_instance_of::<Model>() => of_model(model)?,
        (Some(model), None) if !model.is_instance_of::<Model>() => {
            let keywords = conventions.map_or_else(|| Ok(PyDict::new(py)), |given| given.copy())?;
            keywords.set_item("timeout", timeout)?;
            keywords.set_item("memory", limits.memory)?;
            of_model(&py.get_type::<Model>().call((model,), Some(&keywords))?)?
        }
        (None, Some(name)) if conventions.is_none() => {
            let claims = convert::claims(Vec::from_iter(file), text, set)?;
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
    match (inputs, program.is_callable()) {
        (Some(_), _) if length.is_some() || real => {
            Err(PyTypeError::new_err("length and real choose inputs, and these are given"))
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

fn of_model(model: &Object) -> PyResult<Audit> {
    Ok(Audit::of_model(&model.cast::<Model>()?.get().model))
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

/// An exception of the first call is raised. Later calls try complex or plainer inputs, which a program may refuse.
fn explore(program: &Object, audit: &Audit, limits: crate::Limits) -> PyResult<Findings> {
    let (py, program, pending, mut calls) = (program.py(), program.as_unbound(), Pending::default(), 0);
    let answer = |py: Python, rows: &Floats| {
        // The inputs are meant to overflow, and the findings say where they did.
        let quiet = py.import("numpy")?.call_method("errstate", (), Some(&[("all", "ignore")].into_py_dict(py)?))?;
        quiet.call_method0("__enter__")?;
        let outputs = convert::ndarray(py, rows).and_then(|rows| call(program.bind(py), &rows, audit.parameters()));
        quiet.call_method1("__exit__", (py.None(), py.None(), py.None()))?;
        outputs
    };
    let findings = pending.run(py, limits, |engine| {
        engine.audit(audit, |rows| {
            calls += 1;
            Python::attach(|py| {
                answer(py, rows).map_err(|error: PyErr| {
                    let reason = format!("the program raised {error}");
                    if calls == 1 || !error.is_instance_of::<PyException>(py) {
                        pending.set(error);
                    }
                    reason
                })
            })
        })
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

    /// The faults whose repair makes every row pass, such as "transposed-weights".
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
