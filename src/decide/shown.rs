//! Values as `eval` and `show` ask for them.

use crate::algebra::Exact;
use crate::budget::Stop;
use crate::expand::Halt;
use crate::number::Ball;
use crate::syntax::Diagnostic;

/// What is wanted of a value.
#[derive(Clone, Copy, Debug)]
pub struct Demand {
    /// Whether to look for an exact form.
    pub exact: bool,
    /// How tight its enclosure must be.
    pub precision: Precision,
}

/// When an enclosure is tight enough.
#[derive(Clone, Copy, Debug)]
pub enum Precision {
    /// Its radius is at most 10^-D of its modulus.
    Enclosed(u32),
    /// The same, or it lies so near 0 that no double could tell.
    EnclosedOrTiny(u32),
    /// It settles the rounding to this many digits.
    Rounded(u32),
    /// It settles the nearest doubles.
    Doubles,
}

/// The value of an expression.
#[derive(Clone, Debug)]
pub enum Shown {
    /// A truth.
    Truth(bool),
    /// An array, or a number as an array with no axes.
    Numbers(Tensor),
}

/// An array of numbers.
#[derive(Clone, Debug)]
pub struct Tensor {
    /// The length of each axis.
    pub shape: Vec<usize>,
    /// For each axis, the clause that made it, if one did.
    pub axes: Vec<Option<Axis>>,
    /// In row-major order.
    pub entries: Vec<Number>,
}

/// The labels of an axis that a comprehension made.
#[derive(Clone, Debug)]
pub struct Axis {
    /// The name that runs along it.
    pub name: String,
    /// Its value at each position, as source text.
    pub labels: Vec<String>,
}

/// One number.
#[derive(Clone, Debug)]
pub struct Number {
    /// Its exact form, if one was asked for and found.
    pub exact: Option<Exact>,
    /// An enclosure.
    pub ball: Ball,
}

/// Why there is no value.
#[derive(Clone, Debug)]
pub enum Failure {
    /// The expression has no meaning.
    Error(Diagnostic),
    /// It could not be had, for this reason.
    Undecided(String),
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        Failure::Undecided(stop.to_string())
    }
}

impl From<Halt> for Failure {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Error(diagnostic) => Failure::Error(diagnostic),
            Halt::Stop(stop) => stop.into(),
            Halt::NeedsValue(_) => Failure::Undecided("a shape depends on a value that is not known".to_owned()),
        }
    }
}
