//! `certensor report`.

use super::console::Console;
use super::destination::{Destination, confine};
use super::inputs::{File, Sources, Task};
use super::product::Product;
use super::workers::Limits;
use super::{MAX_DIGITS, Refusal, stale};
use crate::array::write_whole;
use crate::budget::Budget;
use crate::decide::{self, Demand, Failure, Outcome, Precision, Verdict};
use crate::report::html::{self, Chapter, Section};
use crate::report::{Checked, Status, diff, markdown};
use crate::syntax::{Role, folder_of, is_claims_file};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("output").args(["out", "html"]).required(true).multiple(true)))]
pub(super) struct Options {
    #[command(flatten)]
    sources: Sources,
    /// The folder of the snapshots
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write one page, with typeset formulas, networks and plots
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// The heading of that page
    #[arg(long, value_name = "TEXT", requires = "html", default_value = "Certified claims")]
    title: String,
    /// Write nothing, and print how the saved snapshots differ
    #[arg(long, requires = "out")]
    check: bool,
    /// The digits to which inexact values are rounded
    #[arg(long, value_name = "D", default_value_t = 9, value_parser = clap::value_parser!(u32).range(1..=MAX_DIGITS))]
    digits: u32,
}

pub(super) fn run(options: &Options, limits: &Limits, console: &Console) -> Result<Status, Refusal> {
    let (files, unread) = options.sources.load(limits)?;
    if !unread.is_empty() {
        unread.iter().for_each(|errors| console.say_errors(errors));
        options.sources.tip().inspect(|tip| console.say(tip));
        return Ok(Status::of_unread(&unread));
    }
    let mut paths = Vec::new();
    if let Some(out) = &options.out {
        paths.extend(files.iter().map(|file| out.join(&file.name).with_extension("md")));
        paths.iter().try_for_each(|path| confine(path, out))?;
    }
    let mut distinct = BTreeSet::new();
    if let Some(shared) = paths.iter().find(|&path| !distinct.insert(path)) {
        return Err(format!("two files would be written to {}; name a folder that holds both", shared.display()).into());
    }
    if let Some(page) = options.html.as_ref().filter(|&page| is_claims_file(page) || paths.contains(page)) {
        return Err(format!("--html would replace {}; give it a name such as report.html", page.display()).into());
    }
    let page = options.html.as_ref().filter(|_| !options.check);
    let page = page.map(|path| Destination::with_folders(Product::Page, path)).transpose()?;
    for path in paths.iter().filter(|_| !options.check) {
        Destination::with_folders(Product::Snapshot, path)?;
    }
    let (mut status, parts) = compose(&files, options.digits, page.is_some(), limits, console)?;
    if parts.iter().any(Option::is_none) && !options.check {
        console.say("nothing was written");
        return Ok(status);
    }
    for ((path, file), parts) in paths.iter().zip(&files).zip(&parts) {
        let Some(parts) = parts else { continue };
        status = status.max(update(path, file, parts, options, limits, console)?);
    }
    if let Some(out) = &options.out {
        for path in stale::snapshots(out, &options.sources.paths) {
            console.say(&format!("{} is the snapshot of a claims file that is gone; delete it", path.display()));
            status = status.max(if options.check { Status::Opposite } else { Status::AsStated });
        }
    }
    if let Some(page) = page {
        let is_repeated = |file: &File| files.iter().filter(|other| other.name == file.name).count() > 1;
        let chapters = (1..).zip(&files).zip(parts).map(|((number, file), parts)| Chapter {
            name: if is_repeated(file) { format!("{} ({number})", title(&file.name)) } else { title(&file.name) },
            program: &file.program,
            sections: parts.into_iter().flatten().filter_map(|part| part.html).collect(),
        });
        let (chapters, settings) = (chapters.collect::<Vec<_>>(), &options.sources.settings.list);
        write(&page, &limits.install(|| html::page(&options.title, &chapters, settings, options.digits))?, console)?;
    } else if options.html.is_some() {
        console.say("--check writes nothing, not even the page");
    }
    Ok(status)
}

/// Writes the snapshot of a file if it has changed, or with `--check` prints how it has.
fn update(
    path: &Path,
    file: &File,
    parts: &[Part],
    options: &Options,
    limits: &Limits,
    console: &Console,
) -> Result<Status, Refusal> {
    let head = markdown::title(&title(&file.name), options.digits);
    let saved = saved_text(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let (old, budget) = (saved.as_deref().unwrap_or_default(), limits.budget());
    let section =
        |(task, part): (Task, &Part)| part.with_saved_witness(&task, old, &budget).unwrap_or(part.markdown.clone());
    let body: String = limits.install(|| file.tasks().zip(parts).map(section).collect())?;
    let snapshot = format!("{head}{}{body}", markdown::settings(&file.program));
    // Earlier snapshots do not say what was set. They stand, until there is something to say and a run that may write.
    let stands = (options.check || file.program.settings().is_empty()) && saved == Some(head + &body);
    if stands || saved.as_ref() == Some(&snapshot) {
        return Ok(Status::AsStated);
    }
    if !options.check {
        return write(&Destination::with_folders(Product::Snapshot, path)?, &snapshot, console)
            .map(|()| Status::AsStated);
    }
    let name = path.to_string_lossy();
    // The diff would show a file that may be private.
    if saved.as_ref().is_some_and(|text| !text.is_empty() && !markdown::is_snapshot(text, None)) {
        console.say(&format!("{name} is not {}", Product::Snapshot));
        return Ok(Status::Opposite);
    }
    console.print(&diff::snapshot(&name, old, &snapshot, &limits.budget()));
    let state = if saved.is_some() { "differs" } else { "is missing" };
    console.say(&format!("{name} {state}; run without --check to write it"));
    Ok(Status::Opposite)
}

/// A file's name, spelled alike on every system.
pub(super) fn title(name: &Path) -> String {
    name.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

fn write(destination: &Destination, text: &str, console: &Console) -> Result<(), Refusal> {
    destination.write(|path| fs::create_dir_all(folder_of(path)).and_then(|()| write_whole(path, text)))?;
    console.say(&format!("wrote {destination}"));
    Ok(())
}

/// A saved snapshot, with the line endings that Git may have changed put back.
fn saved_text(path: &Path) -> io::Result<Option<String>> {
    match fs::symlink_metadata(path) {
        Ok(found) if !found.is_file() => Err(io::Error::other("it is not a regular file")),
        Ok(_) => Ok(Some(fs::read_to_string(path)?.replace("\r\n", "\n"))),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

/// What one statement adds to a report.
struct Part {
    status: Status,
    markdown: String,
    html: Option<Section>,
    outcome: Option<Outcome>,
}

impl Part {
    /// Its section with the witness of a saved snapshot, if that is another and still refutes the claim. So a snapshot
    /// does not depend on which counterexample the search meets first.
    fn with_saved_witness(&self, task: &Task, saved: &str, budget: &Budget) -> Option<String> {
        let outcome = self.outcome.clone().filter(|_| !saved.contains(&self.markdown))?;
        let mut claim = Checked { program: &task.program, statement: task.statement(), outcome, time: Duration::ZERO };
        claim.outcome.witness = markdown::saved_witness(saved, &claim)?;
        decide::is_counterexample(claim.program, claim.statement, &claim.outcome.witness, budget)
            .then(|| markdown::claim(&claim))
    }
}

/// The parts of a file, unless one of its statements was not settled.
type Parts = Option<Vec<Part>>;

fn compose(
    files: &[File],
    digits: u32,
    with_html: bool,
    limits: &Limits,
    console: &Console,
) -> Result<(Status, Vec<Parts>), Refusal> {
    let (owners, tasks): (Vec<_>, Vec<_>) =
        files.iter().enumerate().flat_map(|(owner, file)| file.tasks().map(move |task| (owner, task))).unzip();
    if tasks.is_empty() {
        return Err("nothing to report: there is no `claim`, `refute` or `show`".into());
    }
    let mut parts: Vec<Parts> = files.iter().map(|_| Some(Vec::new())).collect();
    let mut worst = Status::AsStated;
    let names: Vec<_> = tasks.iter().map(|task| task.statement().name.as_str()).collect();
    let queue = tasks.clone();
    let work = move |at: usize, budget: &Budget| part(&queue[at], digits, with_html, &budget.steady());
    limits.run(console, &names, work, |at, (result, _)| {
        let (program, span) = (&tasks[at].program, tasks[at].statement().span);
        let place = format!("{}:{}: `{}`", program.path(span).display(), program.line(span), names[at]);
        let (status, part) = match result.unwrap_or_else(|reason| Err(Failure::Undecided(reason))) {
            Ok(part) => (part.status, Some(part)),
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
        match (&mut parts[owners[at]], part) {
            (Some(earlier), Some(part)) => earlier.push(part),
            (unsettled, _) => *unsettled = None,
        }
    })?;
    Ok((worst, parts))
}

fn part(task: &Task, digits: u32, with_html: bool, budget: &Budget) -> Result<Part, Failure> {
    let (program, statement) = (&*task.program, task.statement());
    if statement.role == Role::Show {
        let demand = Demand { exact: true, precision: Precision::Rounded(digits) };
        let cases = decide::table(program, statement, demand, budget)?;
        let markdown = markdown::show(program, statement, &cases, digits, budget)?;
        let html = with_html.then(|| Section::show(program, statement, &cases, digits, budget)).transpose()?;
        return Ok(Part { status: Status::AsStated, markdown, html, outcome: None });
    }
    let claim =
        Checked { program, statement, outcome: decide::check(program, statement, budget), time: Duration::ZERO };
    match claim.outcome.verdict {
        Verdict::Proved | Verdict::Refuted => {
            // Past the deadline a verdict comes without its notes or sides, and another run would write more.
            if with_html || matches!(claim.outcome.verdict, Verdict::Proved) {
                budget.poll()?;
            }
            let html = with_html.then(|| Section::claim(&claim, budget)).transpose()?;
            Ok(Part { status: claim.status(), markdown: markdown::claim(&claim), html, outcome: Some(claim.outcome) })
        }
        Verdict::Undecided(reason) => Err(Failure::Undecided(reason)),
        Verdict::Error(diagnostic) => Err(Failure::Error(diagnostic)),
    }
}
