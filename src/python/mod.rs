//! The Python package: conversions around the crate's root. `certensor.pyi` has its types.

mod audit;
mod check;
mod commands;
mod convert;
mod limits;
mod model;
mod objects;
mod value;

use pyo3::exceptions::{PyException, PyKeyboardInterrupt};
use pyo3::prelude::*;
use std::ffi::OsString;

// It serves this library's Rust alone: `malloc` stays the interpreter's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pyo3::create_exception!(certensor, Error, PyException, "Why a call gave no answer.");
pyo3::create_exception!(certensor, InputError, Error, "An input cannot be read, does not fit, or has no meaning.");
pyo3::create_exception!(certensor, UndecidedError, Error, "A limit was reached, or no method applies.");

impl From<crate::Error> for PyErr {
    fn from(error: crate::Error) -> Self {
        match error {
            crate::Error::Undecided(reason) => UndecidedError::new_err(crate::syntax::printable(&reason)),
            crate::Error::Interrupted => PyKeyboardInterrupt::new_err(()),
            other => {
                let message = other.to_string();
                InputError::new_err(message.strip_prefix("error: ").unwrap_or(&message).to_owned())
            }
        }
    }
}

/// Runs the `certensor` command on `sys.argv`, and returns its exit code.
#[pyfunction(name = "_main")]
fn main(py: Python) -> PyResult<u8> {
    // Python's handler would only set a flag that nothing here reads.
    let signal = py.import("signal")?;
    signal.call_method1("signal", (signal.getattr("SIGINT")?, signal.getattr("SIG_DFL")?))?;
    let arguments: Vec<OsString> = py.import("sys")?.getattr("argv")?.extract()?;
    Ok(py.detach(|| crate::cli::main(arguments)))
}

/// Adds the cell magic `%%claims`. IPython calls it on `%load_ext certensor`.
#[pyfunction]
fn load_ipython_extension(ipython: &convert::Object) -> PyResult<()> {
    objects::call(ipython.py(), "load_magic", (ipython, wrap_pyfunction!(check::check, ipython.py())?)).map(drop)
}

/// Proves or refutes exact constructions of many-body physics, and audits floating-point code against them.
#[pymodule]
mod certensor {
    #[pymodule_export]
    use super::audit::{Findings, assert_audit, audit};
    #[pymodule_export]
    use super::check::{Claim, Report, assert_claims, check, verify};
    #[pymodule_export]
    use super::commands::{Converted, Fitted, Inspection, convert_model, fit, inspect, sample};
    #[pymodule_export]
    use super::model::{Model, Walker, log_cosh};
    #[pymodule_export]
    use super::value::{Enclosure, Value, evaluate};
    #[pymodule_export]
    use super::{Error, InputError, UndecidedError, load_ipython_extension, main};

    #[pymodule_export]
    #[expect(non_upper_case_globals, reason = "Python's name")]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
