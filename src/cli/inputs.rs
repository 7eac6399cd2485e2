//! The options that name claims files.

use super::Refusal;
use super::workers::Limits;
use crate::Claims;
pub(super) use crate::api::{File, Task};
use crate::syntax::{Errors, Setting};
use std::path::PathBuf;

const DEFAULT_FOLDER: &str = "proofs";

#[derive(clap::Args)]
pub(super) struct Settings {
    /// Replace a `let` that has no parameters
    #[arg(long = "set", value_name = "NAME=EXPR", value_parser = setting)]
    pub list: Vec<Setting>,
    /// Let `import` and `load` reach this folder too; may be repeated
    #[arg(long, value_name = "DIR")]
    allow: Vec<PathBuf>,
}

fn setting(text: &str) -> Result<Setting, &'static str> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.trim().is_empty()).ok_or("write it like N=8")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

impl Settings {
    /// These files, with the settings applied.
    pub fn claims<'a>(&self, paths: impl IntoIterator<Item = &'a PathBuf>) -> Claims {
        let (settings, allowed) = (self.list.clone(), self.allow.clone());
        Claims { paths: paths.into_iter().cloned().collect(), settings, allowed, ..Claims::default() }
    }
}

#[derive(clap::Args)]
pub(super) struct Sources {
    /// Claims files, or folders of them
    #[arg(value_name = "PATH", default_value = DEFAULT_FOLDER)]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub settings: Settings,
}

impl Sources {
    pub fn claims(&self) -> Claims {
        self.settings.claims(&self.paths)
    }

    /// The files that could be read, each once, and the errors of the others.
    pub fn load(&self, limits: &Limits) -> Result<(Vec<File>, Vec<Errors>), Refusal> {
        Ok(self.claims().within(limits.chosen()).load()?)
    }

    /// What a newcomer can do, if the default folder is named and is not there.
    pub fn tip(&self) -> Option<&'static str> {
        let is_missing = matches!(&self.paths[..], [only] if only.as_os_str() == DEFAULT_FOLDER && !only.exists());
        is_missing.then_some("name a `.claims` file or a folder of them, or start with `certensor init`")
    }
}
