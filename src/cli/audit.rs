//! `certensor audit`.

use super::Format;
use super::Refusal;
use super::console::Console;
use super::inputs::Settings;
use super::reading::Reading;
use super::workers::Limits;
use crate::audit::{self, Worst};
use crate::model::Quantity;
use crate::report::Status;
use crate::report::audit::{checks_as_json, checks_as_text};
use crate::{Audit, Engine, Error, Findings, ModelOptions};
use clap::ArgGroup;
use num_complex::Complex64;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

const NOT_FOR_KERNELS: [&str; 12] = [
    "function",
    "source",
    "outputs",
    "row",
    "at",
    "length",
    "real",
    "up_to_constant",
    "modulo_two_pi",
    "rtol",
    "atol",
    "Reading",
];

#[derive(clap::Args)]
#[command(group(ArgGroup::new("subject").required(true)), group(ArgGroup::new("source")))]
pub(super) struct Options {
    /// A file of weights
    #[arg(long, value_name = "WEIGHTS", group = "subject", requires = "source")]
    model: Option<PathBuf>,
    /// A claims file that defines the function
    #[arg(long, value_name = "FILE", group = "subject", requires_all = ["function", "source"], conflicts_with = "Reading")]
    with: Option<PathBuf>,
    /// Audit this program's own float kernels
    #[arg(long, group = "subject", conflicts_with_all = NOT_FOR_KERNELS)]
    builtin: bool,
    /// The function that the outputs are values of
    #[arg(long, value_name = "NAME", conflicts_with = "model")]
    function: Option<String>,
    /// One input in each row, as .npy or text
    #[arg(long, value_name = "X.npy", group = "source", requires = "outputs")]
    inputs: Option<PathBuf>,
    /// The value to audit for each row, as .npy or text
    #[arg(long, value_name = "Y.npy", conflicts_with = "run")]
    outputs: Option<PathBuf>,
    /// Report on this row alone
    #[arg(long, value_name = "K", conflicts_with = "run")]
    row: Option<usize>,
    /// Choose the inputs and run this on them, like 'python mine.py {inputs} {outputs}'
    #[arg(long, value_name = "COMMAND", group = "source")]
    run: Option<String>,
    /// Run the command on this row alone, like 1,-1,1 or 0.5+2j
    #[arg(long, value_name = "ROW", conflicts_with = "inputs", value_delimiter = ',', allow_hyphen_values = true, value_parser = number)]
    at: Option<Vec<Complex64>>,
    /// Run a function's command on arrays of this length
    #[arg(long, value_name = "N", conflicts_with_all = ["inputs", "model"])]
    length: Option<NonZeroUsize>,
    /// Run a function's command on real numbers only
    #[arg(long, conflicts_with_all = ["inputs", "model"])]
    real: bool,
    /// What a model's outputs are [default: what its library returns]
    #[arg(long, value_enum, conflicts_with_all = ["with", "builtin"])]
    quantity: Option<Quantity>,
    /// Ignore one overall factor
    #[arg(long)]
    up_to_constant: bool,
    /// Compare a function's imaginary part modulo 2 pi, as suits a logarithm
    #[arg(long = "modulo-2pi", conflicts_with = "model")]
    modulo_two_pi: bool,
    /// Replace the allowance by ATOL + RTOL |value|
    #[arg(long, value_parser = tolerance)]
    rtol: Option<f64>,
    /// Replace the allowance by ATOL + RTOL |value|
    #[arg(long, value_parser = tolerance)]
    atol: Option<f64>,
    /// How to write the findings
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    reading: Reading,
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|x: &f64| x.is_finite() && *x >= 0.0).ok_or("write a number that is not negative")
}

fn number(text: &str) -> Result<Complex64, &'static str> {
    text.trim().parse().ok().filter(|z: &Complex64| z.is_finite()).ok_or("write finite numbers like 0.5 or 1-2j")
}

pub(super) fn run(
    options: &Options,
    words: &[OsString],
    limits: &Limits,
    console: &Console,
) -> Result<Status, Refusal> {
    let (text, status) = if options.builtin {
        options.settings.claims([]).program()?;
        kernels(options.format, limits)?
    } else {
        let Findings(mut audited) = examine(options, &limits.engine(console))?;
        audited.reproduce = audited.failure().and_then(|worst| reproduce(options, words, worst));
        let text = match options.format {
            Format::Text => audited.text(),
            Format::Json => audited.json(),
        };
        (text, audited.findings.verdict().into())
    };
    console.print(&text);
    Ok(status)
}

fn kernels(format: Format, limits: &Limits) -> Result<(String, Status), Refusal> {
    let checks = limits.install(|| audit::builtin(&|| limits.budget()))?.map_err(Error::from)?;
    let text = match format {
        Format::Text => checks_as_text(&checks),
        Format::Json => checks_as_json(&checks),
    };
    Ok((text, checks.iter().map(|(_, findings)| findings.verdict().into()).max().unwrap_or(Status::Error)))
}

fn examine(options: &Options, engine: &Engine) -> Result<Findings, Error> {
    let claims = options.settings.claims(&options.with);
    let mut audit = match &options.model {
        Some(path) => {
            // There is no file, so this refuses any `--set`.
            claims.program()?;
            let reading = ModelOptions { quantity: options.quantity, ..options.reading.options() };
            Audit::of_model(&engine.read_model(path, &reading)?)
        }
        None => Audit::of_function(&claims, options.function.as_deref().expect("clap requires it"))?,
    };
    (audit.up_to_constant, audit.modulo_two_pi) = (options.up_to_constant, options.modulo_two_pi);
    (audit.rtol, audit.atol, audit.row) = (options.rtol, options.atol, options.row);
    (audit.at, audit.length, audit.only_real) = (options.at.clone(), options.length, options.real);
    let read = |path: &Option<PathBuf>| engine.read_array(path.as_ref().expect("clap requires it"));
    match &options.run {
        Some(command) => engine.audit_command(&audit, command),
        None => engine.audit_outputs(&audit, read(&options.inputs)?, read(&options.outputs)?),
    }
}

/// This command line, narrowed to one row.
fn reproduce(options: &Options, words: &[OsString], worst: &Worst) -> Option<String> {
    let mut words: Vec<String> = words.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    words[0] = env!("CARGO_PKG_NAME").into();
    if options.run.is_none() && options.row.is_none() {
        words.extend(["--row".into(), worst.row.to_string()]);
    } else if options.run.is_some() && options.at.is_none() && !options.up_to_constant {
        words.extend(["--at".into(), audit::spelled(&worst.input)]);
    }
    shlex::try_join(words.iter().map(String::as_str)).ok()
}
