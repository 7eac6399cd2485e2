//! Someone's floating-point values against certified ones. `docs/audit.md` gives the allowances.
//!
//! An allowance is a definition, so it is computed in plain floats. Whether an error is within it is proved.

mod builtin;
mod chain;
mod command;
mod diagnosis;
mod findings;
mod function;
mod judge;
mod lost;
mod matrix;
mod outputs;
mod paced;
mod provoke;
mod rough_chain;
mod run;
mod sensitivity;
mod shallow;
mod state;
mod variants;
mod walk;

pub use builtin::builtin;
pub use command::outputs;
pub use diagnosis::Diagnosis;
pub use findings::{Findings, Worst};
pub use function::Function;
pub use judge::{Point, Verdict};
pub use outputs::Printing;
pub use run::{Exploration, InputType, Program, Run, Tally, run};
pub use shallow::HiddenSpin;
pub use state::State;

use crate::array::Reason;
use crate::array::{Float, Floats};
use crate::budget::{Budget, Stop};
use crate::model::Quantity;
use crate::number::{Ball, RealBall};
use crate::syntax::Diagnostic;
use findings::Sample;
use judge::Judge;
use num_complex::Complex64;
use outputs::{Output, Outputs};
use std::fmt;

/// The bits to which references and errors are computed.
const PREC: u32 = 128;
/// The bits of an amplitude that must be good, so that its width is far below any allowance.
const GOOD_BITS: u32 = 70;
/// How many roundings a correct program may spend on each quantity that it handles.
const SLACK: f64 = 8.0;
/// The rows of the first batch, and the same where a sweep takes them, which is quick once it has its tables.
const FIRST_BATCH: usize = 64;
const FIRST_SWEEP: usize = 1 << 13;

/// What the outputs are meant to be values of.
pub enum Subject {
    /// A model's amplitude, or its logarithm.
    State(Box<State>),
    /// A function of a claims file.
    Function(Function),
}

/// How outputs are compared.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rules {
    /// Whether one overall factor is ignored.
    pub up_to_constant: bool,
    /// Whether a function's imaginary part counts only modulo 2 pi.
    pub modulo_two_pi: bool,
    /// A relative and an absolute tolerance, whose sum replaces the allowance.
    pub tolerance: Option<(f64, f64)>,
    /// The type that the program computes in, in place of that of the weights or the inputs.
    pub float: Option<Float>,
    /// Whether the program works in real numbers, so that it may give NaN where a function's value is not real.
    pub only_real: bool,
}

/// Inputs, each a list of numbers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rows {
    /// The shape of one row.
    pub shape: Vec<usize>,
    /// Row after row.
    pub entries: Vec<Complex64>,
    /// The type that they were stored in, unless they are integers.
    pub float: Option<Float>,
    /// How they were rounded, if they are text.
    printing: Option<Printing>,
    /// Then, half the last unit of each part of each entry.
    roundings: Vec<[f64; 2]>,
}

/// Why there is no audit.
#[derive(Debug)]
pub enum Refusal {
    /// The files or the command do not fit, for this reason.
    Input(String),
    /// The command was stopped. The text says so, with its last messages.
    Overdue(String),
    /// The function has no meaning.
    Function(Diagnostic),
    /// The budget ran out.
    Stop(Stop),
}

/// What is certified about one row.
#[derive(Clone, Debug)]
enum Reference {
    /// A function's value or a model's log-amplitude, and the error allowed in it.
    Known { value: Ball, allowance: f64 },
    /// An amplitude that rounding cannot tell from 0, and the logarithm of the error allowed in it.
    Vanishing { amplitude: Ball, level: f64 },
    /// The function has no value there.
    Undefined(Box<Diagnostic>),
    /// A diagnosis accounts for the output.
    Excused,
    /// Nothing, for this reason.
    Open(String),
}

/// Audits one output for each row. With `only`, the other rows are not reported.
///
/// It recurses over definitions, so call it in a pool of threads with large stacks.
pub fn audit(
    subject: &Subject,
    rows: &Rows,
    outputs: &Floats,
    rules: Rules,
    only: Option<usize>,
    budget: &Budget,
) -> Result<Findings, Refusal> {
    if let Some(row) = only.filter(|&row| row >= rows.count()) {
        return Err(format!("there is no row {row}: the rows are 0 to {}", rows.count() - 1).into());
    }
    let outputs = Outputs::new(rows.count(), outputs)?;
    Sample { subject, rows, outputs: &outputs, runs: &[] }.examine(rules, only, budget)
}

impl Subject {
    /// Cuts an array into this subject's rows. For a function the outputs tell which axes are the argument's.
    pub fn rows(&self, inputs: &Floats, outputs: Option<&Floats>) -> Result<Rows, Refusal> {
        if inputs.re.is_empty() {
            return Err("there are no inputs".to_owned().into());
        }
        if let Some(place) = inputs.entries().position(|entry| !entry.is_finite()) {
            let place = crate::array::position(place, &inputs.shape);
            return Err(format!("the input at {place:?} is infinite or NaN").into());
        }
        let (shape, (printing, roundings)) = match self {
            Subject::State(state) => (state.row_shape(&inputs.shape)?, Default::default()),
            Subject::Function(function) => (function.row_shape(&inputs.shape, outputs)?, outputs::roundings(inputs)),
        };
        let rows = Rows { shape, entries: inputs.entries().collect(), float: inputs.float, printing, roundings };
        self.state().map(|state| state.indices(&rows.entries)).transpose()?;
        Ok(rows)
    }

    fn state(&self) -> Option<&State> {
        if let Subject::State(state) = self { Some(state) } else { None }
    }

    /// What the outputs are, if the references are log-amplitudes.
    fn quantity(&self) -> Option<Quantity> {
        self.state().map(|state| state.quantity)
    }

    /// The row `first` is done first. Those that the budget does not reach are open.
    fn references(
        &self,
        rows: &Rows,
        judge: &Judge,
        outputs: &[Output],
        first: usize,
        budget: &Budget,
    ) -> Result<Vec<Reference>, Refusal> {
        budget.allow(rows.count() as u128 * 1024)?;
        let is_swept = self.state().is_some_and(|state| state.hidden_count() > 0);
        paced::references(
            rows.count(),
            first,
            if is_swept { FIRST_SWEEP } else { FIRST_BATCH },
            budget,
            |batch, budget| {
                let (rows, outputs) = (rows.select(batch), Vec::from_iter(batch.iter().map(|&row| outputs[row])));
                match self {
                    Subject::State(state) => state.references(&rows, judge.float, budget),
                    Subject::Function(function) => Ok(function.references(&rows, judge, &outputs, budget)),
                }
            },
        )
    }
}

impl Rows {
    /// Rows of doubles.
    fn new(shape: Vec<usize>, rows: impl IntoIterator<Item = Vec<Complex64>>) -> Self {
        Rows { shape, entries: rows.into_iter().flatten().collect(), float: Some(Float::Double), ..Rows::default() }
    }

    fn width(&self) -> usize {
        self.shape.iter().product()
    }

    fn count(&self) -> usize {
        self.entries.len() / self.width()
    }

    fn row(&self, row: usize) -> &[Complex64] {
        &self.entries[row * self.width()..][..self.width()]
    }

    fn iter(&self) -> impl Iterator<Item = &[Complex64]> {
        self.entries.chunks(self.width())
    }

    fn like(&self, entries: impl IntoIterator<Item = Complex64>) -> Self {
        Rows { shape: self.shape.clone(), entries: entries.into_iter().collect(), float: self.float, ..Rows::default() }
    }

    fn select(&self, rows: &[usize]) -> Self {
        let roundings = rows.iter().flat_map(|&row| self.row_roundings(row)).copied().collect();
        Rows { printing: self.printing, roundings, ..self.like(rows.iter().flat_map(|&row| self.row(row)).copied()) }
    }

    /// Nothing for exact rows.
    fn row_roundings(&self, row: usize) -> &[[f64; 2]] {
        self.roundings.chunks(self.width()).nth(row).unwrap_or_default()
    }

    /// Whether each number of a row is within the range of a type.
    fn fits(&self, row: usize, float: Float) -> bool {
        let fits = |x: f64| x == 0.0 || (float.min_normal()..=float.max_value()).contains(&x.abs());
        self.row(row).iter().all(|z| fits(z.re) && fits(z.im))
    }
}

impl Reference {
    fn is_undefined(&self) -> bool {
        matches!(self, Reference::Undefined(_))
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Refusal::Input(reason) | Refusal::Overdue(reason) => f.write_str(reason),
            Refusal::Function(diagnostic) => f.write_str(diagnostic.message()),
            Refusal::Stop(stop) => stop.fmt(f),
        }
    }
}

impl From<Stop> for Refusal {
    fn from(stop: Stop) -> Self {
        Refusal::Stop(stop)
    }
}

impl From<Reason> for Refusal {
    fn from(reason: Reason) -> Self {
        reason.downcast().map_or_else(|reason| Refusal::Input(reason.to_string()), |stop| Refusal::Stop(*stop))
    }
}

impl From<String> for Refusal {
    fn from(reason: String) -> Self {
        Refusal::Input(reason)
    }
}

/// Numbers with commas between them, in the fewest digits that give the same doubles.
pub fn spelled(numbers: &[Complex64]) -> String {
    let real = |x: f64| if x == 0.0 || (1e-4..1e15).contains(&x.abs()) { format!("{x}") } else { format!("{x:e}") };
    let number = |z: &Complex64| match z.im {
        0.0 => real(z.re),
        im => format!("{}{}{}j", real(z.re), if im < 0.0 { '-' } else { '+' }, real(im.abs())),
    };
    numbers.iter().map(number).collect::<Vec<_>>().join(",")
}

/// A number to six digits of its modulus.
pub fn briefly(value: Complex64) -> String {
    let rounded = |x: f64| if x.abs() < 1e-6 * value.norm() { 0.0 } else { format!("{x:.5e}").parse().unwrap_or(x) };
    spelled(&[Complex64::new(rounded(value.re), rounded(value.im))])
}

fn ball(value: Complex64) -> Ball {
    Ball::new(RealBall::from_f64(value.re), RealBall::from_f64(value.im))
}

fn middle(value: &Ball) -> Complex64 {
    Complex64::new(value.re().mid_f64(), value.im().mid_f64())
}

/// A logarithm that is narrow across the cut too. It is the principal one on the reals and right of the origin.
fn logarithm(value: &Ball) -> Ball {
    let log = |value: &Ball| value.apply(crate::number::Function::Log, PREC);
    if value.re().is_negative() && !value.im().excludes_zero() {
        log(&value.neg()).add(&Ball::imaginary(RealBall::pi(PREC)), PREC)
    } else {
        log(value)
    }
}

fn exponential(value: &Ball) -> Ball {
    value.apply(crate::number::Function::Exp, PREC)
}

/// The roundings that a sum of equal terms can lose from left to right, in units of the sum. They do not average out.
fn summation(terms: usize) -> f64 {
    terms as f64 / 2.0
}
