//! A file that a command is to write.

use super::Refusal;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// A path that was checked before the work, so that no work is lost and no input replaced.
pub(super) struct Destination<'a>(&'a Path);

impl<'a> Destination<'a> {
    pub fn new<'b>(path: &'a Path, inputs: impl IntoIterator<Item = &'b PathBuf>) -> Result<Self, Refusal> {
        let is_same =
            |input| fs::canonicalize(input).is_ok_and(|input| fs::canonicalize(path).is_ok_and(|out| out == input));
        let checked = if path.is_dir() {
            Err(io::Error::other("it is a folder"))
        } else if inputs.into_iter().any(is_same) {
            Err(io::Error::other("it is itself an input; name another file"))
        } else if path.exists() {
            Ok(())
        } else {
            std::path::absolute(path).and_then(|path| tempfile::tempfile_in(path.parent().unwrap_or(&path))).map(drop)
        };
        checked.map(|()| Destination(path)).map_err(|error| unwritable(path, error))
    }

    pub fn write(&self, write: impl FnOnce(&Path) -> io::Result<()>) -> Result<(), Refusal> {
        write(self.0).map_err(|error| unwritable(self.0, error))
    }
}

pub(super) fn unwritable(path: &Path, error: io::Error) -> Refusal {
    let reason =
        if error.kind() == io::ErrorKind::NotFound { "there is no such folder".into() } else { error.to_string() };
    format!("cannot write {}: {reason}", path.display()).into()
}
