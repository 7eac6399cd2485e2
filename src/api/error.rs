//! Why a call gave no answer.

use crate::array::{LoadError, Reason};
use crate::budget::Stop;
use crate::decide::Failure;
use crate::syntax::{Errors, Program, printable};
use std::fmt;

/// Why a call gave no answer. It prints as the command's message does.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// Claims or an expression could not be read, or have no meaning. It prints with the source lines.
    Source(Box<Errors>),
    /// Some other input does not fit, for this reason.
    Input(String),
    /// A limit was reached, or no method applies. It says nothing about the mathematics.
    Undecided(String),
    /// The [watcher](crate::Engine::watched_by) ended the call.
    Interrupted,
}

impl Error {
    /// Why some input was not read, after the words that say which.
    pub(crate) fn unread(what: impl fmt::Display, reason: Reason) -> Self {
        let message = format!("{what}: {reason}");
        if reason.is::<Stop>() { Error::Undecided(message) } else { Error::Input(message) }
    }

    pub(crate) fn of(failure: Failure, program: &Program) -> Self {
        match failure {
            Failure::Error(diagnostic) => program.errors(diagnostic).into(),
            Failure::Undecided(reason) => Error::Undecided(reason),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Source(errors) => errors.fmt(f),
            Error::Input(reason) => f.write_str(&printable(reason)),
            Error::Undecided(reason) => write!(f, "undecided: {}", printable(reason)),
            Error::Interrupted => f.write_str("the work was interrupted"),
        }
    }
}

impl std::error::Error for Error {}

impl From<Errors> for Error {
    fn from(errors: Errors) -> Self {
        if errors.is_limit() { Error::Undecided(errors.message().into()) } else { Error::Source(errors.into()) }
    }
}

impl From<LoadError> for Error {
    fn from(error: LoadError) -> Self {
        if error.stop().is_some() { Error::Undecided(error.to_string()) } else { Error::Input(error.to_string()) }
    }
}

impl From<Stop> for Error {
    fn from(stop: Stop) -> Self {
        Error::Undecided(stop.to_string())
    }
}
