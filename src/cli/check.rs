//! `certensor check` and `certensor verify`.

use super::console::Console;
use super::destination::Destination;
use super::inputs::Sources;
use super::product::Product;
use super::workers::Limits;
use super::{Refusal, watch};
use crate::Claims;
use crate::api::{Way, name_width};
use crate::array::write_whole;
use crate::decide::{Certificates, Verdict};
use crate::report::text::{self, Layout};
use crate::report::{Checked, Status, github, json, junit};
use std::collections::BTreeSet;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(super) struct Options {
    #[command(flatten)]
    common: Common,
    /// Call a verdict undecided unless the kernel has rechecked it
    #[arg(long)]
    strict: bool,
    /// Write the certificates of the rechecked claims, for `verify`
    #[arg(long, value_name = "FILE")]
    certify: Option<PathBuf>,
    /// Check again each time that a claims file, an import or a loaded array is saved
    #[arg(long)]
    watch: bool,
}

#[derive(clap::Args)]
pub(super) struct Verification {
    #[command(flatten)]
    common: Common,
    /// What `check --certify` wrote
    #[arg(long, value_name = "FILE")]
    certificates: PathBuf,
}

#[derive(clap::Args)]
struct Common {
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
    if !options.watch {
        return check(options, limits, console, &mut BTreeSet::new());
    }
    let mut paths = BTreeSet::from_iter(options.common.sources.paths.iter().cloned());
    loop {
        let (before, known) = (watch::stamps(&paths), paths.clone());
        let status = check(options, limits, console, &mut paths).unwrap_or_else(|refusal| console.refuse(refusal));
        if !console.has_reader() {
            return Ok(status);
        }
        console.say("waiting for a change; Ctrl-C ends this");
        watch::wait(&paths, before, &known);
    }
}

/// Adds the files that it reads to `inputs`.
fn check(
    options: &Options,
    limits: &Limits,
    console: &Console,
    inputs: &mut BTreeSet<PathBuf>,
) -> Result<Status, Refusal> {
    let destination =
        options.certify.as_ref().map(|path| Destination::of(Product::Certificates, path, [])).transpose()?;
    let way = if destination.is_some() { Way::Certify } else { Way::Check };
    let (status, certificates) = decide(&options.common, way, options.strict, limits, console, inputs)?;
    if let Some(destination) = destination {
        destination.write(|path| write_whole(path, certificates.to_string()))?;
        console.say(&format!("wrote {destination}"));
    }
    Ok(status)
}

pub(super) fn verify(options: &Verification, limits: &Limits, console: &Console) -> Result<Status, Refusal> {
    let certificates = Certificates::read(&options.certificates, &limits.budget()).map_err(crate::Error::from)?;
    Ok(decide(&options.common, Way::Verify(certificates), false, limits, console, &mut BTreeSet::new())?.0)
}

fn decide(
    options: &Common,
    way: Way,
    is_strict: bool,
    limits: &Limits,
    console: &Console,
    inputs: &mut BTreeSet<PathBuf>,
) -> Result<(Status, Certificates), Refusal> {
    let (files, unread) = options.sources.load(limits)?;
    for errors in &unread {
        match options.format {
            Format::Github => console.print_as_is(&github::unread(errors)),
            _ => console.say_errors(errors),
        }
    }
    options.sources.tip().inspect(|tip| console.say(tip));
    let chosen = Claims { only: options.only.clone(), shard: options.shard, ..options.sources.claims() };
    let tasks = chosen.select(&files, unread.is_empty())?;
    let layout = Layout { name_width: name_width(&tasks), colour: console.colour, explain: options.explain };

    let mut claims: Vec<Checked> = Vec::new();
    limits.engine(console).decide(&tasks, way, is_strict, |_, claim| {
        let program = claim.program;
        match options.format {
            Format::Text => {
                if claims.last().is_none_or(|last| !std::ptr::eq(last.program, program)) {
                    console.print_as_is(&layout.heading(&claim));
                }
                console.print_as_is(&layout.claim(&claim));
            }
            Format::Github => console.print_as_is(&github::claim(&claim)),
            Format::Json | Format::Junit => {}
        }
        if let Verdict::Error(diagnostic) = &claim.outcome.verdict
            && options.format != Format::Github
        {
            console.say_diagnostic(program, diagnostic);
        }
        claims.push(claim);
    })?;
    inputs.extend(files.iter().flat_map(|file| file.program.inputs()));
    inputs.extend(unread.iter().map(|errors| errors.path().to_owned()));
    console.print(&match options.format {
        Format::Text | Format::Github => text::summary(&claims, unread.len()),
        Format::Json => json::claims(&claims, &unread, options.explain),
        Format::Junit => junit::claims(&claims, &unread),
    });
    let status = claims.iter().map(Checked::status).fold(Status::of_unread(&unread), Status::max);
    Ok((status, claims.into_iter().filter_map(|claim| claim.outcome.certificate).collect()))
}
