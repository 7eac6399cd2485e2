//! `certensor init`.

use super::Refusal;
use super::console::Console;
use super::destination::{confine, unwritable};
use crate::report::Status;
use crate::syntax::folder_of;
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
    /// The Git repository from which the recipe builds certensor
    #[arg(long, value_name = "URL", value_parser = plain_word)]
    git: Option<String>,
    /// The commit that it builds [default: the one that this program was built from]
    #[arg(long, value_name = "COMMIT", value_parser = plain_word)]
    rev: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Service {
    Github,
    Gitlab,
    None,
}

/// A value that means the same in YAML's quotes, and that no CI service expands.
fn plain_word(text: &str) -> Result<String, &'static str> {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-._~:/@%+".contains(c));
    if is_plain { Ok(text.into()) } else { Err("write it with only letters, digits and -._~:/@%+") }
}

pub(super) fn run(options: &Options, console: &Console) -> Result<Status, Refusal> {
    let recipe = match options.ci {
        Service::Github => Some((".github/workflows/certensor.yml", include_str!("templates/github.yml"))),
        Service::Gitlab => Some((".gitlab-ci.yml", include_str!("templates/gitlab.yml"))),
        Service::None => None,
    };
    let known = [
        ("CERTENSOR_GIT", options.git.as_deref().unwrap_or(env!("CARGO_PKG_REPOSITORY")), "the URL of its repository"),
        ("CERTENSOR_REV", options.rev.as_deref().unwrap_or(env!("CERTENSOR_COMMIT")), "the commit to build"),
    ];
    let filled = |template: &str| {
        let fill =
            |text: String, (key, value, _)| text.replace(&format!("{key}: \"\""), &format!("{key}: \"{value}\""));
        known.into_iter().fold(template.to_owned(), fill)
    };
    let files = [("proofs/first.claims", include_str!("templates/first.claims"))].into_iter().chain(recipe);
    let files: Vec<_> = files.map(|(name, template)| (options.folder.join(name), filled(template))).collect();
    files.iter().try_for_each(|(path, _)| confine(folder_of(path), &options.folder))?;
    for (path, text) in &files {
        let is_new = create(path, text).map_err(|error| unwritable(path, error))?;
        let path = path.strip_prefix(".").unwrap_or(path).display();
        console.say(&if is_new { format!("wrote {path}") } else { format!("kept {path}, which exists") });
        for (key, _, what) in known.iter().filter(|(key, value, _)| is_new && value.is_empty() && text.contains(key)) {
            console.say(&format!("the recipe builds certensor: in {path}, set {key} to {what}"));
        }
    }
    console.say("next: `certensor check`, then `certensor report --html report.html`");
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
