//! From paths, text and settings to programs.

use super::folders::claims_under;
use super::workers::on_large_stack;
use super::{Error, Limits};
use crate::syntax::{Errors, Program, Reach, Reader, Setting, Statement, folder_of, nearest};
use rustc_hash::FxHashSet;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

/// What messages call a text that is no file.
const TEXT: &str = "<text>";

/// Where claims and definitions come from. Nothing is read until a call needs it. The default holds none.
#[derive(Clone, Debug, Default)]
pub struct Claims {
    pub(crate) paths: Vec<PathBuf>,
    pub(crate) text: Option<String>,
    pub(crate) settings: Vec<Setting>,
    pub(crate) allowed: Vec<PathBuf>,
    pub(crate) limits: Limits,
    pub(crate) only: Vec<String>,
    pub(crate) is_strict: bool,
    /// K and N, for every Nth claim from the Kth on.
    pub(crate) shard: Option<(usize, usize)>,
}

pub(crate) struct File {
    /// Its path within the folder that was named, or else its own name.
    pub name: PathBuf,
    pub program: Arc<Program>,
}

/// A statement that can be sent to another thread.
#[derive(Clone)]
pub(crate) struct Task {
    pub program: Arc<Program>,
    index: usize,
}

impl Task {
    pub fn statement(&self) -> &Statement {
        &self.program.statements()[self.index]
    }
}

impl File {
    pub fn tasks(&self) -> impl Iterator<Item = Task> {
        (0..self.program.statements().len()).map(|index| Task { program: self.program.clone(), index })
    }
}

impl Claims {
    /// A claims file, or all those under a folder.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Claims { paths: vec![path.into()], ..Claims::default() }
    }

    /// The text of a claims file. Its imports start from the working directory.
    pub fn text(text: impl Into<String>) -> Self {
        Claims { text: Some(text.into()), ..Claims::default() }
    }

    /// Replaces a `let` that has no parameters, as `--set` does.
    pub fn set(mut self, name: impl Into<String>, expression: impl ToString) -> Self {
        self.settings.push((name.into(), expression.to_string()));
        self
    }

    /// Checks only the claims of this name, and of any others given so, as `--only` does.
    pub fn only(mut self, name: impl Into<String>) -> Self {
        self.only.push(name.into());
        self
    }

    /// Calls a verdict undecided unless the kernel has rechecked it, as `--strict` does.
    pub fn strict(self) -> Self {
        Claims { is_strict: true, ..self }
    }

    /// Lets `import` and `load` reach a folder, as `--allow` does. Without it they reach what lies, once links are
    /// followed, under the working folder, under the folder of the file that was named, or in that file's Git work tree.
    pub fn allow(mut self, folder: impl Into<PathBuf>) -> Self {
        self.allowed.push(folder.into());
        self
    }

    /// Bounds the memory that [`Claims::expression`] and [`Audit::of_function`](crate::Audit::of_function) take to read
    /// these claims. [`Engine::check`](crate::Engine::check) keeps the engine's limits.
    pub fn within(self, limits: Limits) -> Self {
        Claims { limits, ..self }
    }

    /// The definitions of the one file or text, or of a part of the standard library.
    pub(crate) fn program(&self) -> Result<Program, Error> {
        let mut reader = self.reader()?;
        match (&self.paths[..], self.text.as_deref()) {
            ([], text) => on_large_stack(|| self.read_text(text.unwrap_or_default(), &mut reader))??,
            ([path], None) if path.parent() == Some("std".as_ref()) && path.extension().is_none() && !path.exists() => {
                on_large_stack(|| self.read_text(&format!("import {path:?}"), &mut reader))??
            }
            ([path], None) => on_large_stack(|| reader.file(path, Reach::of_file(path, &self.allowed)))??,
            _ => return Err(Error::Input("definitions come from one file or text, which can `import` others".into())),
        }
        let program = reader.finish().remove(0);
        check_used(&self.settings, [&program].into_iter())?;
        Ok(program)
    }

    /// The files that could be read, each once, and the errors of the others.
    pub(crate) fn load(&self) -> Result<(Vec<File>, Vec<Errors>), Error> {
        let reader = self.reader()?;
        let (files, unread) = on_large_stack(|| self.read_each(reader))?;
        if unread.is_empty() {
            check_used(&self.settings, files.iter().map(|file| &*file.program))?;
        }
        Ok((files, unread))
    }

    fn reader(&self) -> Result<Reader, Error> {
        match self.allowed.iter().find(|folder| !folder.is_dir()) {
            Some(folder) => Err(Error::Input(format!("cannot allow {}: there is no such folder", folder.display()))),
            None => Ok(Reader::new(&self.settings, self.limits.reading_memory())),
        }
    }

    fn read_text(&self, text: &str, reader: &mut Reader) -> Result<(), Errors> {
        reader.text(TEXT.as_ref(), text, Reach::of_file(TEXT.as_ref(), &self.allowed))
    }

    fn read_each(&self, mut reader: Reader) -> (Vec<File>, Vec<Errors>) {
        let (mut names, mut unread, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        let mut record = |result: Result<PathBuf, Errors>| match result {
            Ok(name) => names.push(name),
            Err(errors) => unread.push(errors),
        };
        for root in &self.paths {
            let folder = if root.is_dir() { root } else { folder_of(root) };
            let reach = Reach::around(folder, &self.allowed);
            for path in if root.is_dir() { claims_under(root, &reach) } else { vec![Ok(root.clone())] } {
                if path.as_ref().is_ok_and(|path| !seen.insert(fs::canonicalize(path).unwrap_or(path.clone()))) {
                    continue;
                }
                record(path.and_then(|path| {
                    reader.file(&path, reach.clone()).map(|()| path.strip_prefix(folder).unwrap_or(&path).to_owned())
                }));
            }
        }
        if let Some(text) = &self.text {
            record(self.read_text(text, &mut reader).map(|()| TEXT.into()));
        }
        let files =
            names.into_iter().zip(reader.finish()).map(|(name, program)| File { name, program: program.into() });
        (files.collect(), unread)
    }
}

/// Fails if a setting replaced nothing.
fn check_used<'a>(settings: &[Setting], programs: impl Iterator<Item = &'a Program> + Clone) -> Result<(), Error> {
    let unused = settings.iter().find(|(name, _)| !programs.clone().any(|program| program.defines(name)));
    let Some((name, _)) = unused else { return Ok(()) };
    // Programs that were read together share one list.
    let known = programs.take(1).flat_map(Program::definitions).map(|definition| definition.name.as_str());
    Err(Error::Input(format!("cannot set `{name}`: no file defines it{}", proposal(name, known))))
}

/// The end of a message about an unknown name.
pub(crate) fn proposal<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> String {
    nearest(name, known).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
}
