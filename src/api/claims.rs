//! From paths, text and settings to programs.

use super::Error;
use super::workers::on_large_stack;
use crate::syntax::{Errors, Program, Setting, Statement, is_claims_file, nearest};
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

/// What messages call a text that is no file.
const TEXT: &str = "<text>";

/// Where claims and definitions come from. Nothing is read until a call needs it. The default holds none.
#[derive(Clone, Debug, Default)]
pub struct Claims {
    pub(crate) paths: Vec<PathBuf>,
    pub(crate) text: Option<String>,
    pub(crate) settings: Vec<Setting>,
    pub(crate) only: Vec<String>,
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

    /// The definitions of the one file or text.
    pub(crate) fn program(&self) -> Result<Program, Error> {
        let program = match (&self.paths[..], &self.text) {
            ([], None) => Program::default(),
            ([], Some(text)) => on_large_stack(|| Program::from_source(TEXT, text, &self.settings))??,
            ([path], None) => on_large_stack(|| Program::load(path, &self.settings))??,
            _ => return Err(Error::Input("definitions come from one file or text, which can `import` others".into())),
        };
        check_used(&self.settings, [&program].into_iter())?;
        Ok(program)
    }

    /// The files that could be read, each once, and the errors of the others.
    pub(crate) fn load(&self) -> Result<(Vec<File>, Vec<Errors>), Error> {
        let (files, unread) = on_large_stack(|| self.read_each())?;
        if unread.is_empty() {
            check_used(&self.settings, files.iter().map(|file| &*file.program))?;
        }
        Ok((files, unread))
    }

    fn read_each(&self) -> (Vec<File>, Vec<Errors>) {
        let (mut files, mut unread, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        for root in &self.paths {
            let mut paths = Vec::new();
            if !root.is_dir() {
                paths.push(root.clone());
            } else if let Err(error) = walk(root, &mut paths) {
                unread.push(Errors::unreadable(root, error));
            } else if paths.is_empty() {
                unread.push(Errors::unreadable(root, "the folder holds no `.claims` file"));
            }
            for path in paths.iter().filter(|&path| seen.insert(fs::canonicalize(path).unwrap_or(path.clone()))) {
                let name = path.strip_prefix(root).ok().filter(|_| path != root).map(Path::as_os_str);
                let name = name.or(path.file_name()).unwrap_or_default().into();
                match Program::load(path, &self.settings) {
                    Ok(program) => files.push(File { name, program: program.into() }),
                    Err(errors) => unread.push(errors),
                }
            }
        }
        match self.text.as_ref().map(|text| Program::from_source(TEXT, text, &self.settings)) {
            Some(Ok(program)) => files.push(File { name: TEXT.into(), program: program.into() }),
            Some(Err(errors)) => unread.push(errors),
            None => {}
        }
        (files, unread)
    }
}

/// Fails if a setting replaced nothing.
fn check_used<'a>(settings: &[Setting], programs: impl Iterator<Item = &'a Program> + Clone) -> Result<(), Error> {
    let unused = settings.iter().find(|(name, _)| !programs.clone().any(|program| program.defines(name)));
    let Some((name, _)) = unused else { return Ok(()) };
    let known = programs.flat_map(Program::definitions).map(|definition| definition.name.as_str());
    Err(Error::Input(format!("cannot set `{name}`: no file defines it{}", proposal(name, known))))
}

/// The end of a message about an unknown name.
pub(crate) fn proposal<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> String {
    nearest(name, known).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
}

/// Adds the claims files under a folder in the order of their names. Links to folders are not followed.
fn walk(folder: &Path, paths: &mut Vec<PathBuf>) -> io::Result<()> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        // Emacs and macOS leave such companions beside a file.
        let is_litter = matches!(entry.file_name().as_encoded_bytes(), [b'.', b'#' | b'_', ..]);
        if entry.file_type()?.is_dir() {
            walk(&entry.path(), paths)?;
        } else if is_claims_file(&entry.path()) && !is_litter {
            paths.push(entry.path());
        }
    }
    Ok(())
}
