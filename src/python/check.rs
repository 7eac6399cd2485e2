//! `check`, and what it returns.

use super::convert::{self, Object};
use super::limits::{self, Size};
use crate::{Certificates, Claims, Engine, Error, Status};
use pyo3::exceptions::{PyAssertionError, PyIndexError, PyKeyError};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyIterator, PyList, PyMapping, PyTuple};
use std::ffi::OsStr;
use std::path::PathBuf;

#[derive(FromPyObject)]
enum Names {
    #[pyo3(annotation = "str")]
    One(String),
    #[pyo3(annotation = "Sequence[str]")]
    Many(Vec<String>),
}

/// The keyword `allow`.
#[derive(FromPyObject)]
pub(super) enum Folders {
    #[pyo3(annotation = "str | PathLike")]
    One(PathBuf),
    #[pyo3(annotation = "Sequence[str | PathLike]")]
    Many(Vec<PathBuf>),
}

/// The claims, with `import` and `load` reaching these folders too.
pub(super) fn allowing(claims: Claims, allow: Option<Folders>) -> Claims {
    match allow {
        None => claims,
        Some(Folders::One(folder)) => claims.allow(folder),
        Some(Folders::Many(folders)) => folders.into_iter().fold(claims, Claims::allow),
    }
}

#[derive(FromPyObject)]
enum Key {
    #[pyo3(annotation = "str")]
    Name(String),
    #[pyo3(annotation = "int")]
    Position(isize),
}

/// Decides each `claim` and `refute` of files, of folders, or of a `text`.
///
/// `only` names the claims to check, `set` replaces `let`s that have no parameters, and `allow` adds folders that
/// `import` and `load` may reach. With `strict`, a verdict that the kernel has not rechecked is undecided. `certify`
/// names a file for the certificates, and `certificates` one from which the kernel alone is to decide. A claim that is
/// not as stated raises nothing: see `Report.ok` and `assert_claims`.
#[pyfunction]
#[pyo3(signature = (*paths, text=None, only=None, set=None, allow=None, strict=false, certify=None, certificates=None, jobs=None, timeout=60.0, memory=None))]
#[expect(clippy::too_many_arguments, reason = "Python's keywords")]
pub(super) fn check(
    paths: &Bound<PyTuple>,
    text: Option<String>,
    only: Option<Object>,
    set: Option<&Bound<PyMapping>>,
    allow: Option<Folders>,
    strict: bool,
    certify: Option<PathBuf>,
    certificates: Option<PathBuf>,
    jobs: Option<i64>,
    timeout: f64,
    memory: Option<Size>,
) -> PyResult<Report> {
    let mut claims = allowing(convert::claims(paths.extract()?, text, set)?, allow);
    claims.only = match only.map(|only| only.extract()).transpose()? {
        None => Vec::new(),
        Some(Names::One(name)) => vec![name],
        Some(Names::Many(names)) if names.is_empty() => {
            return Err(super::InputError::new_err("nothing to check: `only` is empty"));
        }
        Some(Names::Many(names)) => names,
    };
    claims.is_strict = strict;
    let decide = |engine: &Engine| match (&certify, &certificates) {
        (None, None) => engine.check(&claims),
        (Some(path), None) => engine.certify(&claims).and_then(|(report, found)| found.save(path).map(|()| report)),
        (None, Some(path)) => engine.verify(&claims, &Certificates::load(path)?),
        _ => Err(Error::Input("give `certify` or `certificates`, not both".into())),
    };
    limits::run(paths.py(), limits::limits(jobs, timeout, memory)?, decide).map(Report)
}

/// `check`, with the kernel alone, from the file of `certificates` that `check(certify=...)` wrote.
#[pyfunction]
#[pyo3(signature = (*paths, certificates, **options))]
pub(super) fn verify<'py>(
    paths: &Bound<'py, PyTuple>,
    certificates: PathBuf,
    options: Option<Bound<'py, PyDict>>,
) -> PyResult<Object<'py>> {
    let options = options.unwrap_or_else(|| PyDict::new(paths.py()));
    options.set_item("certificates", certificates)?;
    wrap_pyfunction!(check, paths.py())?.call(paths, Some(&options))
}

/// `check`, but raises `AssertionError` with the report unless every claim is as stated.
#[pyfunction]
#[pyo3(signature = (*paths, **options))]
pub(super) fn assert_claims<'py>(
    paths: &Bound<'py, PyTuple>,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Object<'py>> {
    asserted(wrap_pyfunction!(check, paths.py())?.call(paths, options)?)
}

/// The result if it is true, and else an `AssertionError` that shows it.
pub(super) fn asserted(result: Object) -> PyResult<Object> {
    if result.is_truthy()? { Ok(result) } else { Err(PyAssertionError::new_err(result.repr()?.unbind())) }
}

/// The verdicts of `check`, by position or by name. It is true if every claim is as stated.
#[pyclass(frozen, module = "certensor")]
pub(super) struct Report(crate::Report);

#[pymethods]
impl Report {
    /// Whether every claim is as stated.
    #[getter]
    fn ok(&self) -> bool {
        self.0.status() == Status::AsStated
    }

    /// What the command would exit with.
    #[getter]
    fn exit_code(&self) -> u8 {
        self.0.status().exit_code()
    }

    /// What `certensor check --format json` prints.
    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        convert::dictionary(py, self.0.to_json())
    }

    fn __bool__(&self) -> bool {
        self.ok()
    }

    fn __len__(&self) -> usize {
        self.0.claims().len()
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        PyList::new(py, self.0.claims().iter().cloned().map(Claim))?.try_iter()
    }

    fn __contains__(&self, name: &str) -> bool {
        self.0.claims().iter().any(|claim| claim.name() == name)
    }

    fn __getitem__(&self, key: Key) -> PyResult<Claim> {
        let claims = self.0.claims();
        let claim = match key {
            Key::Position(index) => convert::position(index, claims.len())
                .map(|index| &claims[index])
                .ok_or_else(|| PyIndexError::new_err(format!("there are {} claims", claims.len())))?,
            Key::Name(name) => match claims.iter().filter(|claim| claim.name() == name).collect::<Vec<_>>()[..] {
                [claim] => claim,
                [] => return Err(PyKeyError::new_err(name)),
                _ => return Err(PyKeyError::new_err(format!("several files have a claim named {name}"))),
            },
        };
        Ok(Claim(claim.clone()))
    }

    fn __repr__(&self) -> String {
        self.0.to_string()
    }

    fn _repr_html_(&self, py: Python) -> Option<String> {
        py.detach(|| self.0.to_html().ok())
    }
}

/// A `claim` or `refute` with its verdict and evidence. It is true if it is as stated.
#[pyclass(frozen, module = "certensor")]
pub(super) struct Claim(crate::Claim);

#[pymethods]
impl Claim {
    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    #[getter]
    fn file(&self) -> &OsStr {
        self.0.file().as_os_str()
    }

    #[getter]
    fn line(&self) -> usize {
        self.0.line()
    }

    /// "proved", "refuted", "undecided" or "error".
    #[getter]
    fn verdict(&self) -> String {
        format!("{:?}", self.0.verdict()).to_lowercase()
    }

    /// Whether a `claim` is proved, or a `refute` refuted.
    #[getter]
    fn ok(&self) -> bool {
        self.0.status() == Status::AsStated
    }

    /// How the verdict was reached.
    #[getter]
    fn method(&self) -> Option<&str> {
        self.0.method()
    }

    /// Whether the kernel alone has established the verdict.
    #[getter]
    fn rechecked(&self) -> bool {
        self.0.is_rechecked()
    }

    /// The methods that the verdict rests on, if it is not rechecked.
    #[getter]
    fn trusts(&self) -> Vec<&str> {
        self.0.trusts()
    }

    /// The kernel's steps, in a few lines.
    #[getter]
    fn proof(&self) -> &[String] {
        self.0.proof()
    }

    /// The case that is false or undefined: source text for each name of the `for` clauses.
    #[getter]
    fn witness<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.0.witness().into_py_dict(py)
    }

    /// The two sides of the comparison that fails at the witness.
    #[getter]
    fn sides(&self) -> Option<(&String, &String)> {
        self.0.sides().map(|[left, right]| (left, right))
    }

    /// The entries in which they differ, if they are arrays, as in the JSON form.
    #[getter]
    fn differences<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let text = serde_json::to_string(&self.0.differences()).expect("every key is a string");
        py.import("json")?.call_method1("loads", (text,))
    }

    /// A cheap repair that holds there, such as a constant factor.
    #[getter]
    fn hint(&self) -> Option<&str> {
        self.0.hint()
    }

    /// What qualifies the verdict, such as poles that were left out.
    #[getter]
    fn notes(&self) -> &[String] {
        self.0.notes()
    }

    /// For an undecided claim with unbounded names, the sizes at which it was proved, such as `N = 1 to 9`.
    #[getter]
    fn proved_for(&self) -> Option<&str> {
        self.0.proved_for()
    }

    /// Why it is undecided or in error.
    #[getter]
    fn reason(&self) -> Option<&str> {
        self.0.reason()
    }

    #[getter]
    fn seconds(&self) -> f64 {
        self.0.time().as_secs_f64()
    }

    fn __bool__(&self) -> bool {
        self.ok()
    }

    fn __repr__(&self) -> String {
        self.0.to_string()
    }

    fn _repr_html_(&self, py: Python) -> Option<String> {
        py.detach(|| self.0.to_html().ok())
    }
}
