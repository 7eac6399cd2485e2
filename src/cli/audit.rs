//! `certensor audit`.

use super::Format;
use super::Refusal;
use super::console::Console;
use super::inputs::Settings;
use super::reading::Reading;
use super::workers::Limits;
use crate::audit::{self, InputType};
use crate::model::Quantity;
use crate::report::Status;
use crate::report::audit::{Audited, checks_as_json, checks_as_text};
use crate::{Audit, Engine, Error, Findings, Float, ModelOptions};
use clap::ArgGroup;
use num_complex::Complex64;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

const NOT_FOR_KERNELS: [&str; 14] = [
    "function",
    "source",
    "outputs",
    "row",
    "at",
    "length",
    "real",
    "dtype",
    "input_dtype",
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
    at: Option<Vec<Typed>>,
    /// Run a function's command on arrays of this length
    #[arg(long, value_name = "N", conflicts_with_all = ["inputs", "model"])]
    length: Option<NonZeroUsize>,
    /// The program works in real numbers: give it no others, and let it return NaN where the value is not real
    #[arg(long, conflicts_with = "model")]
    real: bool,
    /// Allow the rounding of this float type [default: that of the weights, or of a function's inputs]
    #[arg(long, value_enum, value_name = "TYPE")]
    dtype: Option<Float>,
    /// Run the command on inputs of this type only
    #[arg(long, value_enum, value_name = "TYPE", conflicts_with = "inputs")]
    input_dtype: Option<InputType>,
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

/// A number, and whether it was written as a complex one, as `1+0j` is.
type Typed = (Complex64, bool);

fn number(text: &str) -> Result<Typed, &'static str> {
    let number = text.trim().parse().ok().filter(|z: &Complex64| z.is_finite());
    Ok((number.ok_or("write finite numbers like 0.5 or 1-2j")?, text.contains(['i', 'j'])))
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
        let Findings(mut audited) = examine(options, limits, &limits.engine(console))?;
        audited.reproduce = reproduce(options, words, &audited);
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

fn examine(options: &Options, limits: &Limits, engine: &Engine) -> Result<Findings, Error> {
    let claims = options.settings.claims(&options.with).within(limits.chosen());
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
    (audit.dtype, audit.length, audit.only_real) = (options.dtype, options.length, options.real);
    audit.at = options.at.as_ref().map(|row| row.iter().map(|&(number, _)| number).collect());
    let is_complex = options.at.iter().flatten().any(|&(_, is_complex)| is_complex);
    audit.input_dtype = options.input_dtype.or(is_complex.then_some(InputType::Complex128));
    let read = |path: &Option<PathBuf>| engine.read_array(path.as_ref().expect("clap requires it"));
    match &options.run {
        Some(command) => engine.audit_command(&audit, command),
        None => engine.audit_outputs(&audit, read(&options.inputs)?, read(&options.outputs)?),
    }
}

/// After a failure, this command line, narrowed to one row if that fails alone.
fn reproduce(options: &Options, words: &[OsString], Audited { findings, exploration, .. }: &Audited) -> Option<String> {
    let worst = findings.worst.as_ref().filter(|_| findings.verdict() == audit::Verdict::Fail)?;
    let mut words: Vec<String> = words.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    words[0] = env!("CARGO_PKG_NAME").into();
    if options.run.is_none() && options.row.is_none() {
        words.extend(["--row".into(), worst.row.to_string()]);
    } else if let Some((row, input_type)) = &exploration.alone {
        words.extend(["--at".into(), audit::spelled(row)]);
        if *input_type != InputType::Float64 && options.input_dtype.is_none() {
            words.extend(["--input-dtype".into(), input_type.to_string()]);
        }
    }
    shlex::try_join(words.iter().map(String::as_str)).ok()
}
