//! The way to `objects.py`, which knows other libraries' objects.

use super::convert::Object;
use pyo3::call::PyCallArgs;
use pyo3::ffi::c_str;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

/// What one of its functions gives, unless that is `None`.
pub(super) fn call<'py>(
    py: Python<'py>,
    function: &str,
    arguments: impl PyCallArgs<'py>,
) -> PyResult<Option<Object<'py>>> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    let load = || {
        PyModule::from_code(py, c_str!(include_str!("objects.py")), c"<certensor>", c"certensor._objects")
            .map(Bound::unbind)
    };
    let found = MODULE.get_or_try_init(py, load)?.bind(py).call_method1(function, arguments)?;
    Ok(Some(found).filter(|found| !found.is_none()))
}
