//! `certensor audit`.

use super::Refusal;
use super::console::Console;
use super::inputs::{Settings, proposal};
use super::reading::Reading;
use super::workers::Limits;
use crate::array::read_floats;
use crate::audit::{self, Exploration, Findings, Function, Rules, Run, State, Subject, Worst};
use crate::model::Quantity;
use crate::report::Status;
use crate::report::audit::{Audited, checks_as_json, checks_as_text};
use crate::syntax::Program;
use clap::ArgGroup;
use num_complex::Complex64;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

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

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|x: &f64| x.is_finite() && *x >= 0.0).ok_or("write a number that is not negative")
}

fn number(text: &str) -> Result<Complex64, &'static str> {
    text.trim().parse().ok().filter(|z: &Complex64| z.is_finite()).ok_or("write finite numbers like 0.5 or 1-2j")
}

pub(super) fn run(options: &Options, limits: &Limits, console: &Console) -> Result<Status, Refusal> {
    let program = options.with.as_ref().map(|path| Program::load(path, &options.settings.list)).transpose()?;
    options.settings.check_used(program.iter())?;
    let program = Arc::new(program.unwrap_or_default());
    let work = || if options.builtin { kernels(options.format, limits) } else { report(options, &program, limits) };
    match limits.install(work)? {
        Ok((text, status)) => {
            console.print(&text);
            Ok(status)
        }
        Err(audit::Refusal::Input(reason)) => Err(reason.into()),
        Err(audit::Refusal::Function(diagnostic)) => {
            console.say_diagnostic(&program, &diagnostic);
            Ok(Status::Error)
        }
        Err(audit::Refusal::Stop(stop)) => {
            console.say(&format!("undecided: {stop}"));
            Ok(Status::Undecided)
        }
    }
}

fn kernels(format: Format, limits: &Limits) -> Result<(String, Status), audit::Refusal> {
    let checks = audit::builtin(&|| limits.budget())?;
    let text = match format {
        Format::Text => checks_as_text(&checks),
        Format::Json => checks_as_json(&checks),
    };
    Ok((text, checks.iter().map(|(_, findings)| findings.verdict().into()).max().unwrap_or(Status::Error)))
}

fn report(options: &Options, program: &Arc<Program>, limits: &Limits) -> Result<(String, Status), audit::Refusal> {
    let (title, findings, exploration) = examine(options, program, limits)?;
    let audited = Audited { title, findings, exploration, reproduce: &|worst| reproduce(options, worst) };
    let text = match options.format {
        Format::Text => audited.text(),
        Format::Json => audited.json(),
    };
    Ok((text, audited.findings.verdict().into()))
}

fn examine(
    options: &Options,
    program: &Arc<Program>,
    limits: &Limits,
) -> Result<(String, Findings, Exploration), audit::Refusal> {
    let Options { up_to_constant, modulo_two_pi, rtol, atol, .. } = *options;
    let tolerance = rtol.or(atol).map(|_| (rtol.unwrap_or(0.0), atol.unwrap_or(0.0)));
    let rules = Rules { up_to_constant, modulo_two_pi, tolerance };
    let (title, subject) = subject(options, program, limits)?;
    if let Some(command) = &options.run {
        let (at, length) = (options.at.clone(), options.length.map(usize::from));
        let run = Run { command, at, length, only_real: options.real, budget: &|| limits.budget() };
        let (findings, exploration) = audit::run(&subject, &run, rules)?;
        return Ok((title, findings, exploration));
    }
    let budget = limits.budget();
    let read = |path: &Option<PathBuf>| read_floats(path.as_ref().expect("clap requires it"), &budget);
    let [inputs, outputs] =
        [&options.inputs, &options.outputs].map(|path| read(path).map_err(|error| error.to_string()));
    let (inputs, outputs) = (inputs?, outputs?);
    let rows = subject.rows(&inputs, Some(&outputs))?;
    Ok((title, audit::audit(&subject, &rows, &outputs, rules, options.row, &budget)?, Exploration::default()))
}

fn subject(options: &Options, program: &Arc<Program>, limits: &Limits) -> Result<(String, Subject), audit::Refusal> {
    if let Some(path) = &options.model {
        let budget = limits.budget();
        let loaded = options.reading.read(path, options.quantity, &budget).map_err(|error| error.to_string())?;
        return Ok((loaded.conventions.to_string(), Subject::State(State::new(loaded, &budget)?.into())));
    }
    let name = options.function.as_deref().expect("clap requires it");
    let function = Function::new(program.clone(), name).ok_or_else(|| {
        let functions = program.definitions().iter().filter(|definition| !definition.parameters.is_empty());
        let proposal = proposal(name, functions.map(|definition| definition.name.as_str()));
        format!("the file has no `let {name}(...)` with parameters{proposal}")
    })?;
    Ok((format!("the function {name}"), Subject::Function(function)))
}

/// This command line, narrowed to one row.
fn reproduce(options: &Options, worst: &Worst) -> Option<String> {
    let mut words: Vec<String> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    words[0] = env!("CARGO_PKG_NAME").into();
    if options.run.is_none() && options.row.is_none() {
        words.extend(["--row".into(), worst.row.to_string()]);
    } else if options.run.is_some() && options.at.is_none() && !options.up_to_constant {
        words.extend(["--at".into(), audit::spelled(&worst.input)]);
    }
    shlex::try_join(words.iter().map(String::as_str)).ok()
}
