//! `certensor audit`.

use super::Refusal;
use super::console::Console;
use super::destination::Destination;
use super::inputs::Settings;
use super::product::Product;
use super::reading::Reading;
use super::workers::Limits;
use crate::array::write_whole;
use crate::audit::{self, InputType, Of};
use crate::model::Quantity;
use crate::report::audit::{Audited, checks_as_json, checks_as_text};
use crate::report::html::audit_page;
use crate::report::{Status, junit};
use crate::{Audit, Engine, Error, Findings, Float, ModelOptions};
use clap::ArgGroup;
use num_complex::Complex64;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

const NOT_FOR_KERNELS: [&str; 18] = [
    "model",
    "with",
    "of",
    "hamiltonian",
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

const FOR_FUNCTIONS: [&str; 3] = ["length", "real", "modulo_two_pi"];

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Junit,
}

#[derive(clap::Args)]
#[command(group(ArgGroup::new("subject").required(true).multiple(true)))]
#[command(group(ArgGroup::new("source").multiple(true)), group(ArgGroup::new("definition")))]
pub(super) struct Options {
    /// A file of weights
    #[arg(long, value_name = "WEIGHTS", group = "subject", requires = "source")]
    model: Option<PathBuf>,
    /// A claims file that defines the function or the Hamiltonian
    #[arg(long, value_name = "FILE", group = "subject", requires_all = ["definition", "source"])]
    with: Option<PathBuf>,
    /// Audit this program's own float kernels
    #[arg(long, group = "subject", conflicts_with_all = NOT_FOR_KERNELS)]
    builtin: bool,
    /// The function that the outputs are values of
    #[arg(long, value_name = "NAME", group = "definition", conflicts_with_all = ["model", "Reading"])]
    function: Option<String>,
    /// What the outputs are of the model [default: what its library returns]
    #[arg(long, value_enum, requires = "model")]
    of: Option<Of>,
    /// A sum of local terms or an operator: that of an energy, or with no model the one whose matrix the outputs are
    #[arg(long, value_name = "NAME", group = "definition", allow_hyphen_values = true, conflicts_with_all = FOR_FUNCTIONS)]
    hamiltonian: Option<String>,
    /// One input in each row, as .npy or text
    #[arg(long, value_name = "X.npy", group = "source")]
    inputs: Option<PathBuf>,
    /// The value or the array for each row, as .npy or text; or a full sum, samples, or a matrix, dense or SciPy's
    #[arg(long, value_name = "Y.npy", group = "source", conflicts_with = "run")]
    outputs: Option<PathBuf>,
    /// Report on this row alone
    #[arg(long, value_name = "K", conflicts_with = "run")]
    row: Option<usize>,
    /// Choose the inputs and run this on them, like 'python mine.py {inputs} {outputs}'
    #[arg(long, value_name = "COMMAND", group = "source", conflicts_with = "inputs")]
    run: Option<String>,
    /// Run the command on this row alone, like 1,-1,1 or 0.5+2j
    #[arg(long, value_name = "ROW", conflicts_with_all = ["inputs", "outputs"], value_delimiter = ',', allow_hyphen_values = true, value_parser = number)]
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
    #[arg(long, value_enum, value_name = "TYPE", conflicts_with_all = ["inputs", "outputs"])]
    input_dtype: Option<InputType>,
    /// What a model's outputs are [default: what its library returns]
    #[arg(long, value_enum, conflicts_with_all = ["with", "builtin", "of"])]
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
    /// Write a page too, with a plot of error against allowance
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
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
    let Options { model, with, inputs, outputs, reading, .. } = options;
    let files = [model, with, inputs, outputs, &reading.group].into_iter().flatten();
    let page = options.html.as_ref().map(|path| Destination::of(Product::Page, path, files)).transpose()?;
    let audits = if options.builtin {
        options.settings.claims([]).program()?;
        let checks = limits.install(|| audit::builtin(&|| limits.budget()))?.map_err(Error::from)?;
        let (exploration, settings) = (audit::Exploration::default, Default::default);
        let audited = |(title, findings)| Audited {
            title,
            findings,
            exploration: exploration(),
            settings: settings(),
            reproduce: None,
        };
        checks.into_iter().map(audited).collect()
    } else {
        let Findings(mut audited) = examine(options, limits, &limits.engine(console))?;
        audited.reproduce = reproduce(options, words, &audited);
        vec![audited]
    };
    match (options.format, options.builtin) {
        (Format::Text, true) => console.print(&checks_as_text(&audits)),
        (Format::Json, true) => console.print(&checks_as_json(&audits)),
        (Format::Text, false) => console.print(&audits[0].text()),
        (Format::Json, false) => console.print(&audits[0].json()),
        (Format::Junit, _) => console.print(&junit::audits(&audits)),
    }
    if let Some(page) = page {
        page.write(|path| write_whole(path, audit_page(&audits)))?;
        console.say(&format!("wrote {page}"));
    }
    Ok(audits.iter().map(|audited| audited.findings.verdict().into()).max().unwrap_or(Status::Error))
}

fn examine(options: &Options, limits: &Limits, engine: &Engine) -> Result<Findings, Error> {
    let (claims, refuse) = (options.settings.claims(&options.with).within(limits.chosen()), |reason: &str| {
        Err(Error::Input(reason.into()))
    });
    let hamiltonian = options.hamiltonian.as_ref().map(|name| claims.expression(name)).transpose()?;
    let mut audit = match (&options.model, &hamiltonian) {
        (Some(path), _) => {
            // Without a file this refuses any `--set`.
            hamiltonian.is_none().then(|| claims.program()).transpose()?;
            let model =
                engine.read_model(path, &ModelOptions { quantity: options.quantity, ..options.reading.options() })?;
            match options.of {
                Some(of) => Audit::of_quantity(&model, of, hamiltonian.as_ref())?,
                None if hamiltonian.is_some() => {
                    return refuse("say with --of what the outputs are, such as --of local-energy");
                }
                None => Audit::of_model(&model),
            }
        }
        (None, Some(_)) if options.reading.options() != ModelOptions::default() => {
            return refuse("conventions go with a --model");
        }
        (None, Some(hamiltonian)) => Audit::of_hamiltonian(hamiltonian),
        (None, None) => Audit::of_function(&claims, options.function.as_deref().expect("clap requires it"))?,
    };
    (audit.up_to_constant, audit.modulo_two_pi) = (options.up_to_constant, options.modulo_two_pi);
    (audit.rtol, audit.atol, audit.row) = (options.rtol, options.atol, options.row);
    (audit.dtype, audit.length, audit.only_real) = (options.dtype, options.length, options.real);
    audit.at = options.at.as_ref().map(|row| row.iter().map(|&(number, _)| number).collect());
    let is_complex = options.at.iter().flatten().any(|&(_, is_complex)| is_complex);
    audit.input_dtype = options.input_dtype.or(is_complex.then_some(InputType::Complex128));
    match (&options.run, &options.inputs, &options.outputs) {
        (Some(command), ..) => engine.audit_command(&audit, command),
        (_, Some(inputs), Some(outputs)) => {
            engine.audit_outputs(&audit, engine.read_array(inputs)?, engine.read_array(outputs)?)
        }
        (_, None, Some(matrix)) if options.model.is_none() && hamiltonian.is_some() => {
            engine.audit_matrix(&audit, engine.read_matrix(matrix)?)
        }
        (_, None, Some(array)) => engine.audit_array(&audit, engine.read_array(array)?),
        (_, Some(samples), None) if options.of == Some(Of::Samples) => {
            engine.audit_array(&audit, engine.read_array(samples)?)
        }
        _ => refuse("these inputs need their --outputs"),
    }
}

/// After a failure, this command line, narrowed to one row if that fails alone.
fn reproduce(options: &Options, words: &[OsString], Audited { findings, exploration, .. }: &Audited) -> Option<String> {
    let worst = findings.worst.as_ref().filter(|_| findings.verdict() == audit::Verdict::Fail)?;
    let mut words: Vec<String> = words.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    words[0] = env!("CARGO_PKG_NAME").into();
    if options.run.is_none() && options.row.is_none() && !worst.input.is_empty() {
        words.extend(["--row".into(), worst.row.to_string()]);
    } else if let Some((row, input_type)) = &exploration.alone {
        words.extend(["--at".into(), audit::spelled(row)]);
        if *input_type != InputType::Float64 && options.input_dtype.is_none() {
            words.extend(["--input-dtype".into(), input_type.to_string()]);
        }
    }
    shlex::try_join(words.iter().map(String::as_str)).ok()
}
