//! The command line.

mod audit;
mod check;
mod console;
mod convert;
mod destination;
mod eval;
mod fit;
mod help;
mod init;
mod inputs;
mod inspect;
mod product;
mod reading;
mod sample;
mod snapshots;
mod stale;
mod watch;
mod workers;

#[cfg(feature = "python")]
pub(crate) use {convert::names_arrays, destination::Destination, product::Product};

use crate::report::text::inert;
use crate::syntax::printable;
use clap::{FromArgMatches, Parser, Subcommand};
use console::Console;
use std::ffi::OsString;

const MAX_DIGITS: i64 = crate::api::MAX_DIGITS as i64;

#[derive(Parser)]
#[command(version, about)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    limits: workers::Limits,
}

#[derive(Subcommand)]
enum Command {
    /// Prove or refute the claims of files
    Check(check::Options),
    /// Decide the claims of files from their certificates, with the kernel alone
    Verify(check::Verification),
    /// Print the value of an expression, exactly or as an enclosure
    Eval(eval::Options),
    /// Write verdicts and values as Markdown snapshots or as one HTML page
    Report(snapshots::Options),
    /// Compare floating-point outputs with certified values
    Audit(Box<audit::Options>),
    /// Print a model's sizes, ranks, and certified norm and energy, and draw it
    Inspect(inspect::Options),
    /// Write a model as an RBM, an MPS, arrays or claims, certified against its source
    Convert(convert::Options),
    /// Write a first claims file and a recipe for CI
    Init(init::Options),
    /// Print a script that completes commands in a shell
    Completions(help::Completions),
    /// Learn an isometric network from text
    Fit(fit::Options),
    /// Draw independent samples from an isometric network
    Sample(sample::Options),
}

/// How a command with one result writes it.
#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

/// Why a command could not go on. The exit code is 2.
type Refusal = Box<dyn std::error::Error>;

/// Runs a command line, whose first word is the program's name, and returns the exit code.
pub fn main(words: Vec<OsString>) -> u8 {
    let console = Console::new();
    let arguments = help::command().try_get_matches_from(&words).and_then(|found| Arguments::from_arg_matches(&found));
    let Arguments { command, limits } = match arguments {
        Ok(arguments) => arguments,
        Err(usage) => {
            let usage = help::with_tip(usage, &words);
            // The message quotes the words, which may be names of other people's files.
            let is_plain = |word: &OsString| word.to_str().is_some_and(|word| inert(&printable(word)) == word);
            if usage.use_stderr() && !words.iter().all(is_plain) {
                console.say(usage.to_string().trim_end());
            } else {
                // A failure here has nowhere to be reported.
                usage.print().ok();
            }
            return usage.exit_code() as u8;
        }
    };
    let result = match command {
        Command::Check(options) => check::run(&options, &limits, &console),
        Command::Verify(options) => check::verify(&options, &limits, &console),
        Command::Eval(options) => eval::run(&options, &limits, &console),
        Command::Audit(options) => audit::run(&options, &words, &limits, &console),
        Command::Inspect(options) => inspect::run(options, &limits, &console),
        Command::Convert(options) => convert::run(&options, &limits, &console),
        Command::Init(options) => init::run(&options, &console),
        Command::Completions(options) => help::completions(&options, &console),
        Command::Fit(options) => fit::run(&options, &limits, &console),
        Command::Sample(options) => sample::run(&options, &limits, &console),
        Command::Report(options) => snapshots::run(&options, &limits, &console),
    };
    let result = result.or_else(|refusal| match *refusal.downcast()? {
        crate::Error::Source(errors) => Err(errors as Refusal),
        undecided @ crate::Error::Undecided(_) => {
            console.say(&undecided.to_string());
            Ok(crate::report::Status::Undecided)
        }
        other => Err(other.into()),
    });
    console.finish(result).exit_code()
}
