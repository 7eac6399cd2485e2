//! What the crate's root offers. The command and the Python package both go through it.

mod arithmetic;
mod audit;
mod check;
mod claims;
mod convert;
mod error;
mod evaluate;
pub(crate) mod folders;
mod inspect;
mod language;
mod limits;
mod long_work;
mod model;
mod workers;

pub use audit::{Audit, Findings};
pub use check::{Claim, Report, Verdict};
pub(crate) use check::{Way, name_width};
pub use claims::Claims;
pub(crate) use claims::{File, Task};
pub use convert::{Conversion, Converted};
pub use error::Error;
pub(crate) use evaluate::MAX_DIGITS;
pub use evaluate::{Enclosure, Expression, Value};
pub use inspect::{Inspection, Questions};
pub(crate) use language::Lines;
pub use language::{Fitted, Sampling, Training};
pub use limits::Limits;
pub use model::Model;
pub(crate) use workers::Finished;

use crate::budget::Budget;
use std::ops::ControlFlow;

/// Checks, evaluates and audits within [`Limits`].
///
/// Each call works on threads of its own, whose stacks suit deep formulas, and blocks until it has an answer. A panic
/// in the work becomes an undecided result. An engine holds nothing between calls, so it costs nothing to make one.
#[derive(Default)]
pub struct Engine<'a> {
    limits: Limits,
    watcher: Option<Box<Watcher<'a>>>,
}

type Watcher<'a> = dyn Fn(&Progress) -> ControlFlow<()> + 'a;

/// How far a call has come.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Progress {
    /// An estimate of the share that is done, from 0 to 1.
    pub share: f64,
    /// What is running, for a person to read.
    pub message: String,
}

impl<'a> Engine<'a> {
    /// An engine with these limits.
    pub fn new(limits: Limits) -> Self {
        Engine { limits, watcher: None }
    }

    /// Has `watcher` called ten times a second during long work, on the calling thread. If it breaks, the call returns
    /// [`Error::Interrupted`] at once, and its threads end as they notice.
    pub fn watched_by(self, watcher: impl Fn(&Progress) -> ControlFlow<()> + 'a) -> Self {
        Engine { watcher: Some(Box::new(watcher)), ..self }
    }

    fn watch(&self, progress: &Progress, whole: &Budget) -> Result<(), Error> {
        if self.watcher.as_ref().is_some_and(|watcher| watcher(progress).is_break()) {
            whole.interrupt();
            return Err(Error::Interrupted);
        }
        Ok(())
    }
}
