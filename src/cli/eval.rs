//! `certensor eval`.

use super::Format;
use super::console::Console;
use super::destination::Destination;
use super::inputs::Settings;
use super::product::Product;
use super::workers::Limits;
use super::{MAX_DIGITS, Refusal};
use crate::array;
use crate::report::Status;
use std::path::PathBuf;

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

pub(super) fn run(options: &Options, limits: &Limits, console: &Console) -> Result<Status, Refusal> {
    let expression = options.settings.claims(&options.with).within(limits.chosen()).expression(&options.expression)?;
    let out = options.out.as_ref().map(|out| Destination::of(Product::Array, out, &options.with)).transpose()?;
    let engine = limits.engine(console);
    let value = match options.digits {
        Some(digits) => Some(engine.enclose(&expression, digits)?),
        None if options.out.is_none() || options.format.is_some() => Some(engine.evaluate(&expression)?),
        None => None,
    };
    if let Some(out) = out {
        let doubles = engine.doubles(&expression)?;
        out.spare(&expression.program().inputs())?;
        out.write(|path| array::save(path, &doubles.shape, &Vec::from_iter(doubles.entries()), doubles.im.is_none()))?;
    }
    match (value, options.format) {
        (None, _) => {}
        (Some(value), Some(Format::Json)) => console.print(&value.to_json()),
        (Some(value), None | Some(Format::Text)) => console.print(&format!("{value}\n")),
    }
    Ok(Status::AsStated)
}
