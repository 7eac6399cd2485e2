//! Why a file gave nothing.

use crate::budget::Stop;
use std::error::Error;
use std::fmt;
use std::path::PathBuf;

/// A clause about the file, or the [`Stop`] of a budget, which is no fault of the file.
pub type Reason = Box<dyn Error + Send + Sync>;

/// A reason with the part of the file that it is about. A [`Stop`] stays one.
pub(crate) fn within(part: impl fmt::Display, reason: Reason) -> Reason {
    if reason.is::<Stop>() { reason } else { format!("in {part}, {reason}").into() }
}

/// Fails with a reason unless something holds.
pub(crate) fn ensure(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise()) }
}

/// Why a file gave no array, model or text.
#[derive(Debug)]
pub struct LoadError {
    pub(super) path: PathBuf,
    pub(crate) reason: Reason,
}

impl LoadError {
    /// The limit that was reached, if that is the cause, here or in a file that this one needs.
    pub fn stop(&self) -> Option<&Stop> {
        self.reason.downcast_ref().or_else(|| self.reason.downcast_ref::<LoadError>()?.stop())
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot load {}: {}", self.path.display(), self.reason)
    }
}

impl Error for LoadError {}
