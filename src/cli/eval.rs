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
    /// Print a closed form in a free name, as in 'x in Real'; may be repeated
    #[arg(long = "for", value_name = "NAME in DOMAIN", conflicts_with_all = ["digits", "format", "out"])]
    domains: Vec<String>,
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
    let claims = options.settings.claims(&options.with).within(limits.chosen());
    if !options.domains.is_empty() {
        console.print(&(limits.engine(console).formula(&claims, &options.expression, &options.domains)? + "\n"));
        return Ok(Status::AsStated);
    }
    let expression = claims.expression(&options.expression)?;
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
        (Some(value), None | Some(Format::Text)) => {
            let digits = value.digits_of_long_form().map(|digits| format!("  # {digits}"));
            console.print(&format!("{value}{}\n", digits.unwrap_or_default()))
        }
    }
    Ok(Status::AsStated)
}
