//! `audit`, and what it returns.

use super::InputError;
use super::check::{Folders, allowing, asserted};
use super::convert::{self, Object};
use super::limits::{self, Pending, Size};
use super::model::{Model, choice, unexpected};
use super::objects;
use crate::array::Floats;
use crate::{Audit, InputType, Matrix, Of, Status};
use clap::ValueEnum;
use pyo3::exceptions::{PyException, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBytes, PyDict, PyMapping, PySlice, PyTuple};
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// Compares floating-point values with certified ones, and says what is wrong with those that fail.
///
/// `program` is a callable that takes an array with an input in each row and returns a value or an array for each. It is run
/// on `inputs`, or else on inputs that provoke faults. It may also be the outputs themselves, or a state of NetKet, quimb or
/// TeNPy, whose own amplitudes are then audited.
///
/// The values are those of a `model` (a `Model`, or what `Model` takes, with its conventions as further keywords), or
/// of a `function` that a `file` or `text` defines. A function of several parameters gets an array for each. `of` names
/// another quantity of the model, and `hamiltonian` the definition that it needs; with no model, the outputs are its matrix.
///
/// The rounding allowed is that of the weights or of the inputs, unless `dtype` names the program's float type.
#[pyfunction]
#[pyo3(signature = (
    program, model=None, *, of=None, hamiltonian=None, function=None, file=None, text=None, set=None, allow=None,
    inputs=None, up_to_constant=false, modulo_2pi=false, rtol=None, atol=None, length=None, real=false, dtype=None,
    input_dtype=None, jobs=None, timeout=60.0, memory=None, **conventions,
))]
#[expect(clippy::too_many_arguments, reason = "Python's keywords")]
pub(super) fn audit<'py>(
    program: &Object<'py>,
    model: Option<&Object<'py>>,
    of: Option<&str>,
    hamiltonian: Option<&str>,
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
    let (py, limits, quantity) = (program.py(), limits::limits(jobs, timeout, memory)?, choice::<Of>("of", of)?);
    let has_claims = file.is_some() || text.is_some() || set.is_some() || allow.is_some();
    if function.is_none() && (modulo_2pi || length.is_some() || real || has_claims && hamiltonian.is_none()) {
        return Err(PyTypeError::new_err(
            "modulo_2pi, length and real are for a function, and file, text, set and allow for that or a hamiltonian",
        ));
    }
    let claims = allowing(convert::claims(Vec::from_iter(file), text, set)?, allow).within(limits);
    let formula = hamiltonian.map(|name| py.detach(|| claims.expression(name))).transpose()?;
    // A library's state is its own model, and has its own program.
    let own = if model.is_none() && function.is_none() { objects::call(py, "state", (program,))? } else { None };
    let own = own.filter(|own| own.getattr("library").is_ok_and(|library| !library.is_none()));
    let model = model.or(own.as_ref().map(|_| program));
    let program = &match (&own, quantity) {
        (Some(own), None) => own.getattr("program")?,
        (Some(_), Some(of)) if of != Of::Samples => {
            return Err(PyTypeError::new_err(format!("give the {of} first, and then the state")));
        }
        _ => program.clone(),
    };
    let mut audit = match (model, function, &formula, conventions) {
        (Some(_), None, Some(_), _) if of.is_none() => {
            return Err(PyTypeError::new_err("say with `of` what the outputs are"));
        }
        (Some(model), None, ..) => {
            let (space, keywords) = (Hilbert::of(program)?, conventions.map(|given| given.copy()).transpose()?);
            let is_weights = model.cast::<PyMapping>().is_ok() || model.extract::<PathBuf>().is_ok();
            let keywords = match (&space, is_weights) {
                (Some(space), true) => {
                    let keywords = keywords.unwrap_or_else(|| PyDict::new(py));
                    if keywords.get_item("spins")?.is_none_or(|given| given.is_none()) {
                        keywords.set_item("spins", &space.local_states[0])?;
                    }
                    Some(keywords)
                }
                _ => keywords,
            };
            let model = Model::of(model, keywords.as_ref(), limits)?;
            let mut audit =
                quantity.map_or(Ok(Audit::of_model(&model)), |of| Audit::of_quantity(&model, of, formula.as_ref()))?;
            audit.sector = space.map(|space| space.total_for(&model)).transpose()?.flatten().map(Into::into);
            audit
        }
        (None, _, _, Some(given)) => return Err(unexpected(given)),
        (None, Some(name), None, _) if of.is_none() => py.detach(|| Audit::of_function(&claims, name))?,
        (None, None, Some(formula), _) if of.is_none() => Audit::of_hamiltonian(formula),
        _ => {
            return Err(PyTypeError::new_err(
                "give either a model or a function, or a hamiltonian alone; `of` needs a model",
            ));
        }
    };
    (audit.up_to_constant, audit.modulo_two_pi, audit.rtol, audit.atol) = (up_to_constant, modulo_2pi, rtol, atol);
    (audit.length, audit.only_real) = (length, real);
    (audit.dtype, audit.input_dtype) = (number_type("dtype", dtype)?, number_type("input_dtype", input_dtype)?);
    audit.most_rows = own.as_ref().map_or(Ok(None), |own| own.getattr("most_rows")?.extract())?;
    // Such a program reads indices, so a second type would only double its time.
    audit.input_dtype = audit.input_dtype.or(audit.most_rows.map(|_| InputType::Float64));
    let program = Program { object: program.clone().unbind(), parameters: audit.parameters(), of: quantity };
    let is_matrix = model.is_none() && formula.is_some();
    let has_no_inputs = is_matrix || quantity.is_some_and(|of| of.is_full_sum() || of == Of::Samples);
    let object = program.object.bind(py);
    match (inputs, object.is_callable()) {
        (Some(_), _) if has_no_inputs => Err(PyTypeError::new_err("a matrix, a full sum and samples have no `inputs`")),
        (Some(_), _) if length.is_some() || input_dtype.is_some() => {
            Err(PyTypeError::new_err("length and input_dtype choose inputs, and these are given"))
        }
        (Some(inputs), is_callable) => {
            // The program might change the array that it is given.
            let rows = convert::floats(inputs, "the inputs")?;
            let outputs = match is_callable {
                true => program.call(&py.import("numpy")?.call_method1("array", (inputs,))?)?,
                false => program.outputs(object, "the outputs")?,
            };
            limits::run(py, limits, |engine| engine.audit_outputs(&audit, rows, outputs)).map(Findings)
        }
        _ if is_matrix && let Some(matrix) = sparse(object)? => {
            limits::run(py, limits, |engine| engine.audit_matrix(&audit, matrix)).map(Findings)
        }
        _ if has_no_inputs => {
            let array = program.outputs(object, "the outputs")?;
            limits::run(py, limits, |engine| engine.audit_array(&audit, array)).map(Findings)
        }
        (None, true) => explore(py, &program, &audit, limits),
        (None, false) => Err(PyTypeError::new_err("the program is not callable; outputs need their `inputs`")),
    }
}

/// A matrix of SciPy's, or an operator of NetKet's.
fn sparse(value: &Object) -> PyResult<Option<Matrix>> {
    let Some(parts) = objects::call(value.py(), "sparse", (value,))? else { return Ok(None) };
    let (shape, rows, columns, values): ([usize; 2], Bound<PyBytes>, Bound<PyBytes>, Object) = parts.extract()?;
    let [rows, columns] = [rows, columns]
        .map(|bytes| Vec::from_iter(bytes.as_bytes().as_chunks().0.iter().copied().map(u32::from_ne_bytes)));
    let matrix = Matrix::sparse(shape, &rows, &columns, &convert::floats(&values, "the matrix")?);
    matrix.map(Some).map_err(|reason| InputError::new_err(format!("cannot read the matrix: {reason}")))
}

/// A name, or whatever NumPy takes for a type.
fn number_type<T: ValueEnum>(keyword: &str, given: Option<&Object>) -> PyResult<Option<T>> {
    let Some(given) = given else { return Ok(None) };
    let name: String = match given.extract() {
        Ok(name) => name,
        Err(_) => given.py().import("numpy")?.call_method1("dtype", (given,))?.getattr("name")?.extract()?,
    };
    choice(keyword, Some(&name))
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

    /// Its total. It fails unless the model's spins take its values.
    fn total_for(self, model: &crate::Model) -> PyResult<Option<i64>> {
        for (site, (values, states)) in
            model.loaded().model.visible().iter().zip(self.local_states.iter().cycle()).enumerate()
        {
            if values.len() != states.len() || !values.iter().all(|value| states.contains(&value.to_f64())) {
                let ours = crate::model::set(values);
                return Err(InputError::new_err(format!(
                    "at site {site} the model takes {ours}, and the program's Hilbert space {states:?}; see `spins`"
                )));
            }
        }
        Ok(self.total)
    }
}

/// The user's function, or else its outputs.
struct Program {
    object: Py<PyAny>,
    parameters: usize,
    of: Option<Of>,
}

impl Program {
    fn call(&self, rows: &Object) -> PyResult<Floats> {
        let (py, shape, parameters) = (rows.py(), rows.getattr("shape")?.extract::<Vec<usize>>()?, self.parameters);
        let arguments = match shape[..] {
            [.., 2, _] if self.of.is_some_and(Of::takes_pairs) => {
                (0..2).map(|side| rows.get_item((py.Ellipsis(), side, PySlice::full(py)))).collect::<PyResult<_>>()?
            }
            _ if self.of.is_some_and(Of::takes_pairs) => {
                return Err(InputError::new_err(format!(
                    "ratios need inputs of the shape [rows, 2, sites], not {shape:?}"
                )));
            }
            _ if parameters == 1 => vec![rows.clone()],
            [.., columns] if columns == parameters => {
                (0..parameters).map(|column| rows.get_item((py.Ellipsis(), column))).collect::<PyResult<_>>()?
            }
            _ => {
                return Err(InputError::new_err(format!(
                    "{parameters} parameters need {parameters} columns, and the inputs are {shape:?}"
                )));
            }
        };
        self.outputs(&self.object.bind(py).call1(PyTuple::new(py, arguments)?)?, "the program's outputs")
    }

    fn outputs(&self, value: &Object, what: &str) -> PyResult<Floats> {
        let array = objects::call(value.py(), "outputs", (value, self.of.map(|of| of.to_string())))?;
        convert::floats(array.as_ref().unwrap_or(value), what)
    }
}

/// A program may refuse some kinds of input by raising. If that leaves no audit, its first exception is raised.
fn explore(py: Python, program: &Program, audit: &Audit, limits: crate::Limits) -> PyResult<Findings> {
    let (pending, mut first) = (Pending::default(), None);
    let answer = |py: Python, rows: &Floats| {
        // The inputs are meant to overflow, and the findings say where they did.
        let quiet = py.import("numpy")?.call_method("errstate", (), Some(&[("all", "ignore")].into_py_dict(py)?))?;
        quiet.call_method0("__enter__")?;
        let outputs = convert::ndarray(py, rows)
            .and_then(|array| if rows.float.is_none() { array.call_method1("astype", ("int8",)) } else { Ok(array) })
            .and_then(|array| program.call(&array));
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

    /// Where the failures lie, as sentences.
    #[getter]
    fn places(&self) -> &[String] {
        self.0.places()
    }

    /// What `certensor audit --format junit` prints.
    fn to_junit(&self) -> String {
        self.0.to_junit()
    }

    /// The page that `certensor audit --html` writes.
    fn to_html(&self) -> String {
        self.0.to_page()
    }

    fn _repr_html_(&self) -> String {
        self.0.to_html()
    }

    fn __bool__(&self) -> bool {
        self.ok()
    }

    fn __repr__(&self) -> String {
        self.0.to_string()
    }
}
