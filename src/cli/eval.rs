//! `certensor eval`.

use super::console::Console;
use super::inputs::Settings;
use super::workers::Limits;
use super::{MAX_DIGITS, Refusal};
use crate::array;
use crate::budget::Budget;
use crate::decide::{self, Demand, Failure, Precision, Shown};
use crate::report::{Status, json, text};
use crate::syntax::{Diagnostic, Expr, Program};
use num_complex::Complex64;
use std::path::PathBuf;
use std::sync::Arc;

const DEFAULT_DIGITS: u32 = 15;

#[derive(clap::Args)]
pub(super) struct Options {
    /// A number, array or truth in the claim language
    #[arg(value_name = "EXPR", allow_hyphen_values = true)]
    expression: String,
    /// A claims file whose definitions the expression may use
    #[arg(long, value_name = "FILE")]
    with: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
    /// Print an enclosure to this many digits, and seek no exact form
    #[arg(long, value_name = "D", value_parser = clap::value_parser!(u32).range(1..=MAX_DIGITS))]
    digits: Option<u32>,
    /// How to write the value [default: text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Write the correctly rounded doubles; print too only with --format or --digits
    #[arg(long, value_name = "FILE.npy")]
    out: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(super) fn run(options: &Options, limits: &Limits, console: &Console) -> Result<Status, Refusal> {
    let load = |path| Program::load(path, &options.settings.list);
    let mut program = options.with.as_ref().map(load).transpose()?.unwrap_or_default();
    options.settings.check_used([&program].into_iter())?;
    let expr = program.parse_expression(&options.expression)?;
    let program = Arc::new(program);

    let printed = options.out.is_none() || options.format.is_some() || options.digits.is_some();
    let (format, digits, saved) = (options.format.unwrap_or(Format::Text), options.digits, options.out.is_some());
    let shared = program.clone();
    let work = move |_, budget: &Budget| {
        let text = printed.then(|| print(&shared, &expr, format, digits, budget)).transpose()?;
        Ok((text, saved.then(|| doubles(&shared, &expr, budget)).transpose()?))
    };
    let mut results = Vec::new();
    limits.run(console, &["evaluating"], work, |_, (result, _)| results.push(result))?;
    match results.remove(0).unwrap_or_else(|reason| Err(Failure::Undecided(reason))) {
        Ok((text, doubles)) => {
            if let Some((path, (shape, entries))) = options.out.as_ref().zip(doubles) {
                let real = entries.iter().all(|entry| entry.im == 0.0);
                array::save(path, &shape, &entries, real)
                    .map_err(|e| format!("cannot write {}: {e}", path.display()))?;
            }
            console.print(&text.unwrap_or_default());
            Ok(Status::AsStated)
        }
        Err(Failure::Error(diagnostic)) => {
            console.say_diagnostic(&program, &diagnostic);
            Ok(Status::Error)
        }
        Err(Failure::Undecided(reason)) => {
            console.say(&format!("undecided: {reason}"));
            Ok(Status::Undecided)
        }
    }
}

fn print(
    program: &Program,
    expr: &Expr,
    format: Format,
    digits: Option<u32>,
    budget: &Budget,
) -> Result<String, Failure> {
    let (exact, digits) = (digits.is_none(), digits.unwrap_or(DEFAULT_DIGITS));
    let value = decide::value(program, expr, Demand { exact, precision: Precision::Enclosed(digits) }, budget)?;
    Ok(match format {
        Format::Text => text::value(&value, digits),
        Format::Json => json::value(&value, digits),
    })
}

/// The shape, and the nearest double to each part of each entry.
fn doubles(program: &Program, expr: &Expr, budget: &Budget) -> Result<(Vec<usize>, Vec<Complex64>), Failure> {
    let demand = Demand { exact: false, precision: Precision::Doubles };
    let Shown::Numbers(tensor) = decide::value(program, expr, demand, budget)? else {
        return Err(Failure::Error(Diagnostic::new(expr.span, "--out writes numbers, and this is a truth")));
    };
    let entries =
        tensor.entries.iter().map(|entry| Some(Complex64::new(entry.ball.re().to_f64()?, entry.ball.im().to_f64()?)));
    let entries = entries.collect::<Option<_>>();
    Ok((tensor.shape, entries.ok_or_else(|| Failure::Undecided("the nearest double was not settled".into()))?))
}
