//! Someone's floating-point values against certified ones. `docs/audit.md` gives the allowances.
//!
//! An allowance is a definition, so it is computed in plain floats. Whether an error is within it is proved.

mod builtin;
mod chain;
mod command;
mod diagnosis;
mod function;
mod judge;
mod provoke;
mod run;
mod sensitivity;
mod shallow;
mod state;
mod variants;

pub use builtin::builtin;
pub use command::outputs;
pub use diagnosis::Diagnosis;
pub use function::Function;
pub use judge::{Point, Verdict};
pub use run::{Exploration, Program, Run, run};
pub use shallow::HiddenSpin;
pub use state::State;

use crate::array::{Float, Floats};
use crate::budget::{Budget, Stop};
use crate::model::Quantity;
use crate::number::{Ball, RealBall};
use crate::syntax::Diagnostic;
use judge::Judge;
use num_complex::Complex64;

/// The bits to which references and errors are computed.
const PREC: u32 = 128;
/// The bits of an amplitude that must be good, so that its width is far below any allowance.
const GOOD_BITS: u32 = 70;
/// How many roundings a correct program may spend on each quantity that it handles.
const SLACK: f64 = 8.0;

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
}

/// Why there is no audit.
#[derive(Debug)]
pub enum Refusal {
    /// The files or the command do not fit, for this reason.
    Input(String),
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
    /// A diagnosis puts the output down to overflow.
    Overflowed,
    /// Nothing, for this reason.
    Open(String),
}

/// The outcome of an audit.
#[derive(Clone, Debug)]
pub struct Findings {
    /// One for each row.
    pub points: Vec<Point>,
    /// The narrowest float type involved.
    pub float: Float,
    /// The significant digits of text outputs, if their rounding was allowed for.
    pub digits: Option<u32>,
    /// How many distinct configurations were tried, and how many a model has.
    pub coverage: Option<(usize, f64)>,
    /// The row with the greatest error for its allowance.
    pub worst: Option<Worst>,
    /// What was first left undecided, and why.
    pub obstacle: Option<String>,
    /// Changes that make every row pass.
    pub diagnoses: Vec<Diagnosis>,
    /// After a failure or with [`Rules::up_to_constant`]: the constant fitted, and the greatest error that it leaves.
    pub constant: Option<(Complex64, f64)>,
}

/// One row in detail.
#[derive(Clone, Debug)]
pub struct Worst {
    /// Its index.
    pub row: usize,
    /// Its input.
    pub input: Vec<Complex64>,
    /// The value audited.
    pub output: Complex64,
    /// How that compares.
    pub point: Point,
    /// The hidden spin most likely to be responsible.
    pub hidden: Option<HiddenSpin>,
}

impl Findings {
    /// How many rows have this verdict.
    pub fn count(&self, verdict: Verdict) -> usize {
        self.points.iter().filter(|point| point.verdict == verdict).count()
    }

    /// The gravest verdict of any row.
    pub fn verdict(&self) -> Verdict {
        self.points.iter().map(|point| point.verdict).max().unwrap_or(Verdict::Skipped)
    }
}

/// Audits one output for each row. With `only`, the other rows serve just to fit a constant.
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
    let (judge, outputs) = (Judge::new(subject, rows, outputs, rules), one_for_each(rows.count(), outputs)?);
    let references = subject.references(rows, &judge, &outputs, budget)?;
    let mut points = judge.points(&references, &outputs);
    if let (Reference::Undefined(diagnostic), true) = (&references[0], references.iter().all(Reference::is_undefined)) {
        return Err(Refusal::Function(*diagnostic.clone()));
    }
    let case = diagnosis::Case { subject, rows, outputs: &outputs, references: &references, judge };
    let has_failed = points.iter().any(|point| point.verdict == Verdict::Fail);
    let diagnoses = if has_failed { case.diagnose(&points, budget) } else { Vec::new() };
    let constant = (has_failed || rules.up_to_constant).then(|| judge.residue(&references, &outputs)).flatten();
    for (_, point) in points.iter_mut().enumerate().filter(|&(row, _)| only.is_some_and(|only| only != row)) {
        point.verdict = Verdict::Skipped;
    }
    let judged = (0..points.len()).filter(|&row| matches!(points[row].verdict, Verdict::Pass | Verdict::Fail));
    let worst = judged.rev().max_by(|&a, &b| points[a].gravity().total_cmp(&points[b].gravity()));
    let worst = worst.map(|row| subject.detail(row, rows, &outputs, &points, &diagnoses));
    let obstacle = points.iter().position(|point| point.verdict == Verdict::Undecided).map(|row| {
        let reason = if let Reference::Open(reason) = &references[row] { reason } else { "its enclosure is too wide" };
        format!("row {row}: {reason}")
    });
    let is_cut_short = has_failed && diagnoses.is_empty() && budget.poll().is_err();
    let obstacle = obstacle.or(is_cut_short.then(|| format!("the diagnosis: {}", Stop::Time)));
    let single = only.map(|row| rows.select(&[row]));
    let coverage = subject.state().map(|state| state.coverage(single.as_ref().unwrap_or(rows))).transpose()?;
    let points = only.map_or_else(|| points.clone(), |row| vec![points[row].clone()]);
    Ok(Findings { points, float: judge.float, digits: judge.digits, coverage, worst, obstacle, diagnoses, constant })
}

/// The outputs as a list. Two real columns are the parts of complex numbers.
fn one_for_each(count: usize, outputs: &Floats) -> Result<Vec<Complex64>, Refusal> {
    if outputs.re.len() == count {
        Ok(outputs.entries().collect())
    } else if outputs.has_two_columns() && outputs.re.len() == 2 * count {
        Ok(outputs.re.chunks(2).map(|parts| Complex64::new(parts[0], parts[1])).collect())
    } else {
        let (found, shape) = (outputs.re.len(), &outputs.shape);
        Err(format!("{count} rows of inputs need {count} outputs, and there are {found}, in shape {shape:?}").into())
    }
}

impl Floats {
    fn has_two_columns(&self) -> bool {
        self.im.is_none() && self.shape.last() == Some(&2)
    }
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
        let shape = match self {
            Subject::State(state) => state.row_shape(&inputs.shape)?,
            Subject::Function(function) => function.row_shape(&inputs.shape, outputs)?,
        };
        Ok(Rows { shape, entries: inputs.entries().collect(), float: inputs.float })
    }

    fn state(&self) -> Option<&State> {
        if let Subject::State(state) = self { Some(state) } else { None }
    }

    fn detail(&self, row: usize, rows: &Rows, outputs: &[Complex64], points: &[Point], found: &[Diagnosis]) -> Worst {
        let input = rows.row(row).to_vec();
        let hidden = self.state().and_then(|state| state.suspect(&input, diagnosis::suspicion(found)));
        Worst { row, input, output: outputs[row], point: points[row].clone(), hidden }
    }

    /// What the outputs are, if the references are log-amplitudes.
    fn quantity(&self) -> Option<Quantity> {
        self.state().map(|state| state.quantity)
    }

    fn references(
        &self,
        rows: &Rows,
        judge: &Judge,
        outputs: &[Complex64],
        budget: &Budget,
    ) -> Result<Vec<Reference>, Refusal> {
        budget.allow(rows.count() as u128 * 1024)?;
        match self {
            Subject::State(state) => state.references(rows, judge.float, budget),
            Subject::Function(function) => Ok(function.references(rows, judge, outputs, budget)),
        }
    }
}

impl Rows {
    /// Rows of doubles.
    fn new(shape: Vec<usize>, rows: impl IntoIterator<Item = Vec<Complex64>>) -> Self {
        Rows { shape, entries: rows.into_iter().flatten().collect(), float: Some(Float::Double) }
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
        Rows { shape: self.shape.clone(), entries: entries.into_iter().collect(), float: self.float }
    }

    fn select(&self, rows: &[usize]) -> Self {
        self.like(rows.iter().flat_map(|&row| self.row(row)).copied())
    }
}

impl Reference {
    fn is_undefined(&self) -> bool {
        matches!(self, Reference::Undefined(_))
    }
}

impl From<Stop> for Refusal {
    fn from(stop: Stop) -> Self {
        Refusal::Stop(stop)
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
