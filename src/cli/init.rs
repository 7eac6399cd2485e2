//! `certensor init`.

use super::Refusal;
use super::console::Console;
use super::destination::unwritable;
use crate::report::Status;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub(super) struct Options {
    /// The top of the project
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// The service to write a recipe for
    #[arg(long, value_enum, default_value = "github")]
    ci: Service,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Service {
    Github,
    Gitlab,
    None,
}

pub(super) fn run(options: &Options, console: &Console) -> Result<Status, Refusal> {
    let recipe = match options.ci {
        Service::Github => Some((".github/workflows/certensor.yml", include_str!("templates/github.yml"))),
        Service::Gitlab => Some((".gitlab-ci.yml", include_str!("templates/gitlab.yml"))),
        Service::None => None,
    };
    for (name, text) in [("proofs/first.claims", include_str!("templates/first.claims"))].into_iter().chain(recipe) {
        let path = options.folder.join(name);
        let is_new = create(&path, text).map_err(|error| unwritable(&path, error))?;
        let path = path.strip_prefix(".").unwrap_or(&path).display();
        console.say(&if is_new { format!("wrote {path}") } else { format!("kept {path}, which exists") });
    }
    console.say("next: `certensor check`, then `certensor report --html report.html`");
    if recipe.is_some() {
        console.say("for CI, set the variable CERTENSOR_GIT to the URL of certensor's Git repository");
    }
    Ok(Status::AsStated)
}

/// Writes a file unless something has its name, even a broken link. Returns whether it did.
fn create(path: &Path, text: &str) -> io::Result<bool> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    match fs::File::create_new(path) {
        Ok(mut file) => {
            file.write_all(text.as_bytes()).map(|()| true).or_else(|error| fs::remove_file(path).and(Err(error)))
        }
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(error) => Err(error),
    }
}
