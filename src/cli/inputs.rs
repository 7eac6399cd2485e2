//! From paths and `--set` to programs.

use super::Refusal;
use crate::syntax::{Errors, Program, Setting, Statement, is_claims_file, nearest};
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

#[derive(clap::Args)]
pub(super) struct Settings {
    /// Replace a `let` that has no parameters
    #[arg(long = "set", value_name = "NAME=EXPR", value_parser = setting)]
    pub list: Vec<Setting>,
}

fn setting(text: &str) -> Result<Setting, &'static str> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.trim().is_empty()).ok_or("write it like N=8")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

impl Settings {
    /// Fails if a setting replaced nothing.
    pub fn check_used<'a>(&self, programs: impl Iterator<Item = &'a Program> + Clone) -> Result<(), Refusal> {
        let unused = self.list.iter().find(|(name, _)| !programs.clone().any(|program| program.defines(name)));
        let Some((name, _)) = unused else { return Ok(()) };
        let known = programs.flat_map(Program::definitions).map(|definition| definition.name.as_str());
        Err(format!("cannot set `{name}`: no file defines it{}", proposal(name, known)).into())
    }
}

/// The end of a message about an unknown name.
pub(super) fn proposal<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> String {
    nearest(name, known).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
}

#[derive(clap::Args)]
pub(super) struct Sources {
    /// Claims files, or folders of them
    #[arg(value_name = "PATH", default_value = "proofs")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    settings: Settings,
}

pub(super) struct File {
    /// Its path within the folder that was named, or else its own name.
    pub name: PathBuf,
    pub program: Arc<Program>,
}

/// A statement that can be sent to another thread.
#[derive(Clone)]
pub(super) struct Task {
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

impl Sources {
    /// The files that could be read, each once, and the errors of the others.
    pub fn load(&self) -> Result<(Vec<File>, Vec<Errors>), Refusal> {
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
                match Program::load(path, &self.settings.list) {
                    Ok(program) => files.push(File { name, program: program.into() }),
                    Err(errors) => unread.push(errors),
                }
            }
        }
        if unread.is_empty() {
            self.settings.check_used(files.iter().map(|file| &*file.program))?;
        }
        Ok((files, unread))
    }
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
