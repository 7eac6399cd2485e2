//! `certensor check`.

use super::Refusal;
use super::console::Console;
use super::inputs::{File, Sources, Task, proposal};
use super::workers::Limits;
use crate::decide::{self, Outcome, Verdict};
use crate::report::text::{self, Layout};
use crate::report::{Checked, Status, github, json, junit};
use crate::syntax::Role;

/// Names longer than this do not widen the column.
const WIDEST_NAME: usize = 32;

#[derive(clap::Args)]
pub(super) struct Options {
    #[command(flatten)]
    sources: Sources,
    /// Check only the claims of this name; may be repeated
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// How to write the verdicts
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Check every Nth claim, starting from the Kth
    #[arg(long, value_name = "K/N", value_parser = shard)]
    shard: Option<(usize, usize)>,
    /// Show each claim's steps, contraction plans and time
    #[arg(long)]
    explain: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Junit,
    Github,
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text.split_once('/').and_then(|(k, n)| k.parse().ok().zip(n.parse().ok()));
    numbers.filter(|&(k, n)| (1..=n).contains(&k)).ok_or("write it like 2/4, with K from 1 to N")
}

pub(super) fn run(options: &Options, limits: &Limits, console: &Console) -> Result<Status, Refusal> {
    let (files, unread) = options.sources.load()?;
    for errors in &unread {
        match options.format {
            Format::Github => console.print(&github::unread(errors)),
            _ => console.say_errors(errors),
        }
    }
    let tasks = select(&files, options, unread.is_empty())?;
    let names: Vec<_> = tasks.iter().map(|task| task.statement().name.as_str()).collect();
    let name_width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0).min(WIDEST_NAME);
    let layout = Layout { name_width, colour: console.colour, explain: options.explain };

    let mut claims: Vec<Checked> = Vec::new();
    let queue = tasks.clone();
    let work = move |at: usize, budget: &_| decide::check(&queue[at].program, queue[at].statement(), budget);
    limits.run(console, &names, work, |at, (outcome, time)| {
        let (program, statement) = (&*tasks[at].program, tasks[at].statement());
        let claim = Checked { program, statement, outcome: outcome.unwrap_or_else(undecided), time };
        match options.format {
            Format::Text => {
                if claims.last().is_none_or(|last| !std::ptr::eq(last.program, program)) {
                    console.print(&layout.heading(&claim));
                }
                console.print(&layout.claim(&claim));
            }
            Format::Github => console.print(&github::claim(&claim)),
            Format::Json | Format::Junit => {}
        }
        if let Verdict::Error(diagnostic) = &claim.outcome.verdict
            && options.format != Format::Github
        {
            console.say_diagnostic(program, diagnostic);
        }
        claims.push(claim);
    })?;
    console.print(&match options.format {
        Format::Text | Format::Github => text::summary(&claims, unread.len()),
        Format::Json => json::claims(&claims, &unread, options.explain),
        Format::Junit => junit::claims(&claims, &unread),
    });
    Ok(claims.iter().map(Checked::status).chain(unread.iter().map(|_| Status::Error)).max().unwrap_or_default())
}

/// The claims that `--only` and `--shard` leave. Finding none is a mistake of its own only if every file was read.
fn select(files: &[File], options: &Options, all_read: bool) -> Result<Vec<Task>, Refusal> {
    let claims: Vec<_> =
        files.iter().flat_map(File::tasks).filter(|task| task.statement().role != Role::Show).collect();
    let names = || claims.iter().map(|task| task.statement().name.as_str());
    if let Some(name) = options.only.iter().find(|&name| all_read && !names().any(|known| known == name)) {
        return Err(format!("no claim is named `{name}`{}", proposal(name, names())).into());
    }
    let (first, step) = options.shard.unwrap_or((1, 1));
    let named = claims.iter().filter(|task| options.only.is_empty() || options.only.contains(&task.statement().name));
    let selected: Vec<_> = named.skip(first - 1).step_by(step).cloned().collect();
    if selected.is_empty() && all_read {
        let cause = if claims.is_empty() { "there is no `claim` or `refute`" } else { "the shard holds no claim" };
        return Err(format!("nothing to check: {cause}").into());
    }
    Ok(selected)
}

fn undecided(reason: String) -> Outcome {
    Outcome {
        verdict: Verdict::Undecided(reason),
        method: None,
        witness: Vec::new(),
        sides: None,
        hint: None,
        notes: Vec::new(),
        explanation: Vec::new(),
    }
}
