//! The command line.

mod audit;
mod check;
mod console;
mod eval;
mod inputs;
mod reading;
mod snapshots;
mod workers;

use clap::{Parser, Subcommand};
use console::Console;
use std::process::ExitCode;

const MAX_DIGITS: i64 = crate::api::MAX_DIGITS as i64;

#[derive(Parser)]
#[command(version, about, after_help = EXIT_CODES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    limits: workers::Limits,
}

const EXIT_CODES: &str = "\
Exit codes (the first that applies):
  2  wrong usage, unreadable input, a claim in error, or nothing to check
  1  a claim is opposite to what its file says, an audit failed, or a snapshot differs
  3  a claim or an audited row is undecided, or a value could not be had within the budget
  0  everything is as stated";

#[derive(Subcommand)]
enum Command {
    /// Prove or refute the claims of files
    Check(check::Options),
    /// Print the value of an expression, exactly or as an enclosure
    Eval(eval::Options),
    /// Write a Markdown snapshot of each file's verdicts and tensors
    Report(snapshots::Options),
    /// Compare floating-point outputs with certified values
    Audit(Box<audit::Options>),
}

/// Why a command could not go on. The exit code is 2.
type Refusal = Box<dyn std::error::Error>;

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    let Arguments { command, limits } = Arguments::parse();
    let console = Console::new();
    let result = match command {
        Command::Check(options) => check::run(&options, &limits, &console),
        Command::Eval(options) => eval::run(&options, &limits, &console),
        Command::Audit(options) => audit::run(&options, &limits, &console),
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
    console.finish(result).exit_code().into()
}
