//! Calls that release the interpreter and answer Ctrl-C.

use super::InputError;
use crate::{Engine, Limits};
use pyo3::prelude::*;
use std::num::NonZeroU16;
use std::ops::ControlFlow;
use std::sync::Mutex;

/// Bytes, or a text such as `2GiB`.
#[derive(FromPyObject)]
pub(super) enum Size {
    #[pyo3(annotation = "int")]
    Bytes(i128),
    #[pyo3(annotation = "str")]
    Text(String),
}

/// The keywords `jobs`, `timeout` and `memory`.
pub(super) fn limits(jobs: Option<i64>, timeout: f64, memory: Option<Size>) -> PyResult<Limits> {
    let refuse =
        |name: &'static str| move |advice| InputError::new_err(format!("invalid value for `{name}`: {advice}"));
    let count = |jobs| u16::try_from(jobs).ok().and_then(NonZeroU16::new).ok_or("write a number from 1 to 65535");
    let size = |size| match size {
        Size::Bytes(bytes) => Limits::size(&bytes.to_string()),
        Size::Text(text) => Limits::size(&text),
    };
    Ok(Limits {
        jobs: jobs.map(count).transpose().map_err(refuse("jobs"))?,
        timeout: Limits::seconds(timeout).map_err(refuse("timeout"))?,
        memory: memory.map(size).transpose().map_err(refuse("memory"))?,
    })
}

/// An exception that ends the call at the engine's next look, and is then raised.
#[derive(Default)]
pub(super) struct Pending(Mutex<Option<PyErr>>);

impl Pending {
    pub fn set(&self, error: PyErr) {
        *self.0.lock().expect("nothing panics under the lock") = Some(error);
    }

    fn take(&self) -> Option<PyErr> {
        self.0.lock().expect("nothing panics under the lock").take()
    }

    /// Runs `work` while other Python threads go on, and runs signal handlers as it waits.
    pub fn run<T: Send>(
        &self,
        py: Python,
        limits: Limits,
        work: impl FnOnce(&Engine) -> Result<T, crate::Error> + Send,
    ) -> PyResult<T> {
        let watcher = |_: &_| {
            // A daemon thread can outlive the interpreter.
            let signals = || Python::try_attach(|py| py.check_signals().err()).flatten();
            let error = self.take().or_else(signals);
            error.map_or(ControlFlow::Continue(()), |error| {
                self.set(error);
                ControlFlow::Break(())
            })
        };
        let result = py.detach(|| work(&Engine::new(limits).watched_by(watcher)));
        self.take().map_or_else(|| Ok(result?), Err)
    }
}

/// [`Pending::run`], where only a signal can interrupt.
pub(super) fn run<T: Send>(
    py: Python,
    limits: Limits,
    work: impl FnOnce(&Engine) -> Result<T, crate::Error> + Send,
) -> PyResult<T> {
    Pending::default().run(py, limits, work)
}
