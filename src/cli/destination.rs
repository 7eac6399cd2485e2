//! A file that a command is to write. Nothing else decides what may be replaced.

use super::Refusal;
use super::product::Product;
use crate::syntax::{folder_of, lies_under};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

/// The folders in which a name stands for a device, or for a file that the shell has opened.
const STREAMS: [&str; 3] = ["/dev", "/dev/fd", "/proc/self/fd"];

/// A path that was checked before the work, so that no work is lost, and no file that the command did not write.
pub(crate) struct Destination<'a> {
    product: Product,
    path: &'a Path,
}

impl<'a> Destination<'a> {
    /// A file in a folder that exists.
    pub fn of<'b>(
        product: Product,
        path: &'a Path,
        inputs: impl IntoIterator<Item = &'b PathBuf>,
    ) -> Result<Self, Refusal> {
        let destination = Destination { product, path };
        destination.spare(inputs)?;
        destination.check()?;
        if !path.exists() {
            tempfile::tempfile_in(Path::new(".").join(folder_of(path))).map_err(|error| unwritable(path, error))?;
        }
        Ok(destination)
    }

    /// A file whose folders are still to be made, and whose product no command reads.
    pub fn with_folders(product: Product, path: &'a Path) -> Result<Self, Refusal> {
        let destination = Destination { product, path };
        destination.check().map(|()| destination)
    }

    /// Fails if it is one of these files.
    pub fn spare<'b>(&self, inputs: impl IntoIterator<Item = &'b PathBuf>) -> Result<(), Refusal> {
        let Ok(out) = self.path.canonicalize() else { return Ok(()) };
        if inputs.into_iter().any(|input| input.canonicalize().is_ok_and(|input| input == out)) {
            return Err(unwritable(self.path, io::Error::other("it is itself an input; name another file")));
        }
        Ok(())
    }

    /// Has `write` make the file at the path that it is given.
    pub fn write(&self, write: impl FnOnce(&Path) -> io::Result<()>) -> Result<(), Refusal> {
        // The work may have taken hours.
        self.check()?;
        let written = if self.is_stream() { self.append(write) } else { write(self.path) };
        written.map_err(|error| unwritable(self.path, error))
    }

    fn is_stream(&self) -> bool {
        STREAMS.iter().any(|folder| folder_of(self.path) == Path::new(folder))
    }

    fn check(&self) -> Result<(), Refusal> {
        let Destination { product, path } = *self;
        let refuse = |reason: String| Err(unwritable(path, io::Error::other(reason)));
        if path.is_dir() {
            return refuse("it is a folder".into());
        }
        if self.is_stream() {
            return Ok(());
        }
        confine(path, folder_of(path))?;
        if path.is_file() && !product.is_in(path).map_err(|error| unwritable(path, error))? {
            return refuse(format!("it is not {product}; name another file, or delete it first"));
        }
        Ok(())
    }

    /// Opening a stream anew would empty a log that the shell has opened, or write over what else goes there.
    fn append(&self, write: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
        let draft = tempfile::NamedTempFile::new()?;
        write(draft.path())?;
        let mut stream: Box<dyn Write> = match self.path.file_name().and_then(|name| name.to_str()) {
            Some("stdout" | "1") => Box::new(io::stdout()),
            Some("stderr" | "2") => Box::new(io::stderr()),
            _ => Box::new(fs::OpenOptions::new().append(true).open(self.path)?),
        };
        io::copy(&mut fs::File::open(draft.path())?, &mut stream).and_then(|_| stream.flush())
    }
}

impl fmt::Display for Destination<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.display().fmt(f)
    }
}

/// Fails if a link on the way from a folder to a path below it leads out of that folder, or to nothing. Whoever made
/// the folder could otherwise have files elsewhere printed or replaced.
pub(super) fn confine(path: &Path, folder: &Path) -> Result<(), Refusal> {
    let mut links = path.ancestors().take_while(|&step| step != folder).filter(|step| step.is_symlink());
    match links.find(|link| !link.exists() || !lies_under(link, folder)) {
        Some(link) => Err(format!(
            "cannot use {}: the link {} does not lead to a place in {}; name its target itself",
            path.display(),
            link.display(),
            if folder.as_os_str().is_empty() { "the working folder".into() } else { folder.to_string_lossy() }
        )
        .into()),
        None => Ok(()),
    }
}

pub(super) fn unwritable(path: &Path, error: io::Error) -> Refusal {
    let reason =
        if error.kind() == io::ErrorKind::NotFound { "there is no such folder".into() } else { error.to_string() };
    format!("cannot write {}: {reason}", path.display()).into()
}
