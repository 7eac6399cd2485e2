//! Someone's floating-point values against certified ones. `docs/internals/allowances.md` gives the allowances.
//!
//! An allowance is a definition, so it is computed in plain floats. Whether an error is within it is proved.

mod amplitude;
mod builtin;
mod chain;
mod circuit;
mod command;
mod derived;
mod diagnosis;
mod entries;
mod findings;
mod function;
mod hamiltonian;
mod judge;
mod location;
mod lost;
mod maps;
mod matrix;
pub(crate) mod open_chain;
mod outputs;
mod paced;
mod provoke;
mod ratio;
mod rough_chain;
mod rows;
mod run;
mod samples;
mod sensitivity;
mod shallow;
mod state;
mod subject;
mod variants;
mod walk;

pub use builtin::builtin;
pub use command::outputs;
pub use derived::{Derived, Of, moments};
pub use diagnosis::Diagnosis;
pub use entries::audit_matrix;
pub use findings::{Findings, Worst};
pub use function::Function;
pub use hamiltonian::{Hamiltonian, Purpose};
pub use judge::{Point, Verdict};
pub use outputs::Printing;
pub use rows::Rows;
pub use run::{Exploration, InputType, Program, Run, Tally, run};
pub use samples::audit_samples;
pub use shallow::HiddenSpin;
pub use state::State;
pub use subject::Subject;

use crate::array::Reason;
use crate::array::{Float, Floats};
use crate::budget::{Budget, Stop};
use crate::decide::Failure;
use crate::number::{Ball, RealBall};
use crate::syntax::Diagnostic;
use certensor_dense::Magnitude;
use findings::Sample;
use num_complex::Complex64;
use outputs::Outputs;
use std::f64::consts::LN_2;
use std::fmt;

/// The bits to which references and errors are computed.
const PREC: u32 = 128;
/// The bits of an amplitude that must be good, so that its width is far below any allowance.
const GOOD_BITS: u32 = 70;
/// How many roundings a correct program may spend on each quantity that it handles.
const SLACK: f64 = 8.0;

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

/// Why there is no audit.
#[derive(Debug)]
pub enum Refusal {
    /// The files or the command do not fit, for this reason.
    Input(String),
    /// The command was stopped. The text says so, with its last messages.
    Overdue(String),
    /// The function or the Hamiltonian has no meaning.
    Function(Diagnostic),
    /// The budget ran out.
    Stop(Stop),
}

/// What is certified about one output.
#[derive(Clone, Debug)]
enum Reference {
    /// A function's value or a model's log-amplitude, and the error allowed in it.
    Known { value: Ball, allowance: f64 },
    /// An amplitude that rounding cannot tell from 0, and the logarithm of the error allowed in it.
    Vanishing { amplitude: Ball, level: f64 },
    /// The function has no value there.
    Undefined(Box<Diagnostic>),
    /// A diagnosis accounts for the output, or the quantity divides by what rounding cannot tell from 0.
    Excused,
    /// Nothing, for this reason.
    Open(String),
}

/// Audits the outputs for each row. With `only`, the other rows are not reported.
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
    let outputs = Outputs::new(rows.count(), subject.value_shape(rows, budget), outputs)?;
    Sample { subject, rows, outputs: &outputs, runs: &[] }.examine(rules, only, budget)
}

impl Reference {
    fn known(value: Ball, allowance: f64) -> Self {
        match value.is_finite() && !allowance.is_nan() {
            true => Reference::Known { value, allowance },
            false => Reference::Open("it is too large or too small to be enclosed".into()),
        }
    }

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

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Error(diagnostic) => Refusal::Function(diagnostic),
            Failure::Undecided(reason) => Stop::Limit(reason).into(),
        }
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

/// The same, but with spins of 1 and -1 as a row of signs.
pub fn compactly(numbers: &[Complex64]) -> String {
    let is_spins = numbers.len() > 2 && numbers.iter().all(|x| x.im == 0.0 && x.re.abs() == 1.0);
    if is_spins { numbers.iter().map(|x| if x.re > 0.0 { '+' } else { '-' }).collect() } else { spelled(numbers) }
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
    if let Some(log) = narrow_logarithm(value) {
        return log;
    }
    let log = |value: &Ball| value.apply(crate::number::Function::Log, PREC);
    if value.re().is_negative() && !value.im().excludes_zero() {
        log(&value.neg()).add(&Ball::imaginary(RealBall::pi(PREC)), PREC)
    } else {
        log(value)
    }
}

/// The same for a narrow ball, from a guess w in doubles and one exponential, which is far quicker than a logarithm.
///
/// With `1 + d = value exp(-w)`, the logarithm is `w + log(1 + d)`, and that is within `|d|^2` of `w + d` for `|d| <= 1/2`.
fn narrow_logarithm(value: &Ball) -> Option<Ball> {
    let doubles = value.to_doubles().filter(|doubles| doubles.radius < 1e-15 && value.excludes_zero())?;
    let rough = Complex64::new(doubles.re[0] + doubles.re[1], doubles.im[0] + doubles.im[1]);
    let angle = rough.arg().abs() * if value.im().is_negative() { -1.0 } else { 1.0 };
    let guess = Complex64::new((2.0 * rough.norm()).ln() + (doubles.exponent - 1) as f64 * LN_2, angle);
    let rest = value.mul(&exponential(&ball(-guess)), PREC).sub(&Ball::one(), PREC);
    let Some(exponent) = rest.exponent() else { return rest.is_exact_zero().then(|| ball(guess)) };
    let error = RealBall::within(Magnitude::two_to(2 * exponent + 1));
    let error = Ball::new(error.clone(), if rest.is_real() { RealBall::zero() } else { error });
    (exponent < -40).then(|| ball(guess).add(&rest, PREC).add(&error, PREC))
}

fn exponential(value: &Ball) -> Ball {
    value.apply(crate::number::Function::Exp, PREC)
}

/// The roundings that a sum of equal terms can lose from left to right, in units of the sum. They do not average out.
fn summation(terms: usize) -> f64 {
    terms as f64 / 2.0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::number::Function;

    #[test]
    fn a_narrow_logarithm_holds_the_principal_one() {
        let parts = [-3e200, -1.0, -0.3, -1e-40, 0.0, 1e-300, 0.999, 1.0, 7.0];
        for (re, im) in itertools::iproduct!(parts, parts).filter(|&pair| pair != (0.0, 0.0)) {
            let value = ball(Complex64::new(re, im));
            let (found, truth) = (narrow_logarithm(&value).unwrap(), value.apply(Function::Log, 400));
            assert!(found.encloses(&truth) && found.sub(&found, PREC).log2_upper() < -80, "{re} {im}: {found:?}");
        }
    }
}
