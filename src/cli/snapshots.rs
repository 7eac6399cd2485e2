//! `certensor report`.

use super::console::Console;
use super::inputs::{File, Sources, Task};
use super::workers::Limits;
use super::{MAX_DIGITS, Refusal};
use crate::array::write_whole;
use crate::budget::Budget;
use crate::decide::{self, Demand, Failure, Precision, Verdict};
use crate::report::{Checked, Status, diff, markdown};
use crate::syntax::Role;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

#[derive(clap::Args)]
pub(super) struct Options {
    #[command(flatten)]
    sources: Sources,
    /// The folder of the snapshots
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Write nothing, and print how the saved snapshots differ
    #[arg(long)]
    check: bool,
    /// The digits to which inexact values are rounded
    #[arg(long, value_name = "D", default_value_t = 9, value_parser = clap::value_parser!(u32).range(1..=MAX_DIGITS))]
    digits: u32,
}

pub(super) fn run(options: &Options, limits: &Limits, console: &Console) -> Result<Status, Refusal> {
    let (files, unread) = options.sources.load()?;
    if !unread.is_empty() {
        unread.iter().for_each(|errors| console.say_errors(errors));
        return Ok(Status::Error);
    }
    let paths: Vec<_> = files.iter().map(|file| options.out.join(&file.name).with_extension("md")).collect();
    if let Some(shared) = paths.iter().enumerate().find_map(|(at, path)| paths[..at].contains(path).then_some(path)) {
        return Err(format!("two files would be written to {}; name a folder that holds both", shared.display()).into());
    }
    let (mut status, snapshots) = compose(&files, options.digits, limits, console)?;
    if snapshots.contains(&None) && !options.check {
        console.say("nothing was written");
        return Ok(status);
    }
    for (path, snapshot) in paths.iter().zip(snapshots) {
        let Some(snapshot) = snapshot else { continue };
        let saved = read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        if saved.as_ref() == Some(&snapshot) {
            continue;
        }
        if options.check {
            status = status.max(Status::Opposite);
            let name = path.to_string_lossy();
            console.print(&diff::snapshot(&name, saved.as_deref().unwrap_or(""), &snapshot, &limits.budget()));
            let state = if saved.is_some() { "differs" } else { "is missing" };
            console.say(&format!("{name} {state}; run without --check to write it"));
        } else {
            let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| write_whole(path, snapshot));
            written.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
            console.say(&format!("wrote {}", path.display()));
        }
    }
    Ok(status)
}

/// A saved snapshot, with the line endings that Git may have changed put back.
fn read(path: &Path) -> io::Result<Option<String>> {
    match fs::symlink_metadata(path) {
        // Through a link, whoever made the folder could have any file printed or overwritten.
        Ok(found) if !found.is_file() => Err(io::Error::other("it is not a regular file")),
        Ok(_) => Ok(Some(fs::read_to_string(path)?.replace("\r\n", "\n"))),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

/// The snapshot of each file, unless one of its statements was not settled.
fn compose(
    files: &[File],
    digits: u32,
    limits: &Limits,
    console: &Console,
) -> Result<(Status, Vec<Option<String>>), Refusal> {
    let (owners, tasks): (Vec<_>, Vec<_>) =
        files.iter().enumerate().flat_map(|(owner, file)| file.tasks().map(move |task| (owner, task))).unzip();
    if tasks.is_empty() {
        return Err("nothing to report: there is no `claim`, `refute` or `show`".into());
    }
    let title = |file: &File| file.name.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
    let mut snapshots: Vec<_> = files.iter().map(|file| Some(markdown::title(&title(file), digits))).collect();
    let mut worst = Status::AsStated;
    let names: Vec<_> = tasks.iter().map(|task| task.statement().name.as_str()).collect();
    let queue = tasks.clone();
    let work = move |at: usize, budget: &Budget| section(&queue[at], digits, budget);
    limits.run(console, &names, work, |at, (result, _)| {
        let (program, span) = (&tasks[at].program, tasks[at].statement().span);
        let place = format!("{}:{}: `{}`", program.path(span).display(), program.line(span), names[at]);
        let (status, section) = match result.unwrap_or_else(|reason| Err(Failure::Undecided(reason))) {
            Ok((status, section)) => (status, Some(section)),
            Err(Failure::Undecided(reason)) => {
                console.say(&format!("{place} is undecided: {reason}"));
                (Status::Undecided, None)
            }
            Err(Failure::Error(diagnostic)) => {
                console.say_diagnostic(program, &diagnostic);
                (Status::Error, None)
            }
        };
        if status == Status::Opposite {
            console.say(&format!("{place} is not as stated"));
        }
        worst = worst.max(status);
        let snapshot = &mut snapshots[owners[at]];
        *snapshot = snapshot.take().zip(section).map(|(text, section)| text + &section);
    })?;
    Ok((worst, snapshots))
}

fn section(task: &Task, digits: u32, budget: &Budget) -> Result<(Status, String), Failure> {
    let (program, statement) = (&*task.program, task.statement());
    if statement.role == Role::Show {
        let demand = Demand { exact: true, precision: Precision::Rounded(digits) };
        let cases = decide::table(program, statement, demand, budget)?;
        let text = markdown::show(program, statement, &cases, digits, budget);
        return Ok((Status::AsStated, text.map_err(|stop| Failure::Undecided(stop.to_string()))?));
    }
    let claim =
        Checked { program, statement, outcome: decide::check(program, statement, budget), time: Duration::ZERO };
    match claim.outcome.verdict {
        Verdict::Proved | Verdict::Refuted => Ok((claim.status(), markdown::claim(&claim))),
        Verdict::Undecided(reason) => Err(Failure::Undecided(reason)),
        Verdict::Error(diagnostic) => Err(Failure::Error(diagnostic)),
    }
}
