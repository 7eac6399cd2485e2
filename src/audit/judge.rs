//! One output against one reference.

use super::outputs::{Output, Outputs};
use super::{PREC, Reference, Rows, Rules, SLACK, Subject, ball, exponential, logarithm, middle};
use crate::array::Float;
use crate::model::Quantity;
use crate::number::{Ball, RealBall};
use num_complex::Complex64;
use rayon::prelude::*;
use std::f64::consts::TAU;
use std::sync::LazyLock;

/// A function of more entries has its conditioning found only where an output needs that to pass.
const SHORT_ROW: usize = 2;
/// The same holds for more log-amplitudes than this.
const MANY_ROWS: usize = 1 << 14;

static TURN: LazyLock<RealBall> = LazyLock::new(|| RealBall::pi(1200).mul(&RealBall::from_f64(2.0), 1200));

/// How one row came out. Of two, the greater is the one to report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// There is no value, or the outputs' type cannot hold it.
    Skipped,
    /// The error is proved to be within the allowance.
    Pass,
    /// Neither is proved.
    Undecided,
    /// The error is proved to exceed the allowance.
    Fail,
}

/// The comparison at one output. That of a row with several is that of the gravest.
#[derive(Clone, Debug)]
pub struct Point {
    /// How it came out.
    pub verdict: Verdict,
    /// What the output should be: on its own branch, and with any fitted constant.
    pub expected: Ball,
    /// The distance from there, which is infinite for NaN.
    pub error: f64,
    /// The distance allowed.
    pub allowance: f64,
    /// Whether the amplitude is so near 0 that amplitudes were compared, in units of their allowance.
    pub vanishes: bool,
    /// Whether the allowance is narrow enough to tell the value from 0.
    pub is_telling: bool,
    /// Which of its row's outputs it is.
    pub entry: usize,
}

impl Point {
    fn without_error(verdict: Verdict) -> Self {
        Point {
            verdict,
            expected: Ball::unknown(),
            error: 0.0,
            allowance: 0.0,
            vanishes: false,
            is_telling: false,
            entry: 0,
        }
    }

    /// That of a row in which both sides are plainly 0.
    pub(super) fn of_zeros() -> Self {
        Point::without_error(Verdict::Pass)
    }

    pub(super) fn undecided() -> Self {
        Point::without_error(Verdict::Undecided)
    }

    /// About what the output should be.
    pub fn middle(&self) -> Complex64 {
        middle(&self.expected)
    }

    /// The error in units of the allowance.
    pub fn gravity(&self) -> f64 {
        if self.error == 0.0 { 0.0 } else { self.error / self.allowance }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Judge {
    pub rules: Rules,
    /// What the outputs are, if the references are log-amplitudes.
    pub quantity: Option<Quantity>,
    pub float: Float,
    /// The type of the outputs, unless they are integers.
    pub stored: Option<Float>,
    /// Whether the program had longer inputs than those of the text, since that is printed as its outputs are.
    pub has_rounded_inputs: bool,
    /// Whether a row that passes on a part of its allowance is left with that part.
    pub is_hasty: bool,
    /// The outputs of one row.
    pub width: usize,
}

impl Judge {
    pub fn new(subject: &Subject, rows: &Rows, outputs: &Outputs, rules: Rules) -> Self {
        // Spins are exact in any type. The type of the outputs is the program's choice, and so excuses nothing.
        let given = subject.model().map_or(rows.float, |state| state.float);
        let is_long = match subject {
            Subject::Function(_) => rows.width() > SHORT_ROW,
            Subject::State(state) => {
                rows.count() > MANY_ROWS && state.quantity == Quantity::Log && rules.tolerance.is_none()
            }
            Subject::Derived(_) => false,
        };
        Judge {
            rules,
            quantity: subject.quantity(),
            float: rules.float.or(given).unwrap_or(Float::Double),
            stored: outputs.float,
            has_rounded_inputs: rows.printing.zip(outputs.printing).is_some_and(|(ours, theirs)| ours.matches(theirs)),
            is_hasty: is_long && !rules.up_to_constant,
            width: outputs.shape.iter().product(),
        }
    }

    /// Whether a real program gave NaN for a function's value that is not real.
    pub fn is_beyond_reals(&self, reference: &Reference, output: Output) -> bool {
        let is_complex = matches!(reference, Reference::Known { value, .. } if value.im().excludes_zero());
        is_complex && self.quantity.is_none() && !output.is_complex && output.value.re.is_nan()
    }

    pub fn points(&self, references: &[Reference], outputs: &[Output]) -> Vec<Point> {
        let fitted = self.rules.up_to_constant.then(|| self.fitted(references, outputs, true)).flatten();
        let references = fitted.as_ref().map_or(references, |(_, references)| references);
        references.par_iter().zip(outputs).map(|(reference, &output)| self.point(reference, output)).collect()
    }

    /// The constant that fits best, and the greatest error that it leaves.
    pub fn residue(&self, references: &[Reference], outputs: &[Output]) -> Option<(Complex64, f64)> {
        let (constant, references) = self.fitted(references, outputs, self.rules.up_to_constant)?;
        let errors = references.par_iter().zip(outputs).map(|(reference, &output)| self.point(reference, output));
        Some((constant, errors.map(|point| if point.vanishes { 0.0 } else { point.error }).reduce(|| 0.0, f64::max)))
    }

    /// A constant, and the references with it added; for a function with `is_factor`, multiplied by it.
    ///
    /// It is read off one row, the median of the better conditioned half, whose allowance is added to all. So outputs
    /// that would pass with some constant pass with this one. One row alone shows no offset.
    pub fn fitted(
        &self,
        references: &[Reference],
        outputs: &[Output],
        is_factor: bool,
    ) -> Option<(Complex64, Vec<Reference>)> {
        let is_factor = is_factor && self.quantity.is_none();
        let guess = |(reference, &Output { value: output, rounding, .. }): (&Reference, &Output)| {
            let Reference::Known { value, allowance } = reference else { return None };
            let allowance = allowance + rounding / self.log_unit(output);
            let (constant, doubt) = match self.quantity {
                None if is_factor => (ball(output).div(value, PREC), allowance / middle(value).norm()),
                None | Some(Quantity::Log) => (ball(output).sub(value, PREC), allowance),
                Some(Quantity::FreeEnergy) => (ball(-output).sub(value, PREC), allowance),
                Some(Quantity::Amplitude) if output.norm() < self.float.min_normal() => return None,
                Some(Quantity::Amplitude) => (logarithm(&ball(output)).sub(value, PREC), allowance),
            };
            Some((middle(&constant), doubt)).filter(|(constant, _)| constant.is_finite())
        };
        let mut guesses: Vec<_> = references.par_iter().zip(outputs).filter_map(guess).collect();
        guesses.retain(|(constant, _)| !is_factor || constant.norm() > 0.0);
        guesses.get(usize::from(!self.rules.up_to_constant))?;
        guesses.sort_by(|a, b| a.1.total_cmp(&b.1));
        guesses.truncate(guesses.len() / 2 + 1);
        guesses.sort_by(|a, b| a.0.re.total_cmp(&b.0.re));
        let (constant, doubt) = guesses[guesses.len() / 2];
        let (shift, rounding) = (ball(constant), SLACK * self.float.unit_roundoff());
        let moved = |reference: &Reference| match reference {
            Reference::Known { value, allowance } if is_factor => {
                let allowance = constant.norm() * (allowance + (doubt + rounding) * middle(value).norm());
                Reference::Known { value: value.mul(&shift, PREC), allowance }
            }
            Reference::Known { value, allowance } => {
                let allowance = allowance + doubt + rounding * constant.norm();
                Reference::Known { value: value.add(&shift, PREC), allowance }
            }
            Reference::Vanishing { amplitude, level } => Reference::Vanishing {
                amplitude: amplitude.mul(&exponential(&shift), PREC),
                level: level + constant.re,
            },
            other => other.clone(),
        };
        let references = references.par_iter().map(moved).collect();
        let turns = if self.quantity.is_some() { (constant.im / TAU).round() } else { 0.0 };
        Some((constant - Complex64::new(0.0, turns * TAU), references))
    }

    pub fn point(&self, reference: &Reference, output: Output) -> Point {
        match (reference, self.quantity) {
            (Reference::Undefined(_) | Reference::Excused, _) => Point::without_error(Verdict::Skipped),
            _ if self.rules.only_real && self.is_beyond_reals(reference, output) => {
                Point::without_error(Verdict::Skipped)
            }
            (Reference::Open(_), _) => Point::undecided(),
            (Reference::Known { value, allowance }, None) => {
                let value = if self.rules.modulo_two_pi { on_branch(value, output.value) } else { value.clone() };
                self.compare(value, *allowance, output)
            }
            (Reference::Known { value, allowance }, Some(Quantity::Amplitude)) => {
                let amplitude = exponential(value);
                let allowance = middle(&amplitude).norm().min(f64::MAX) * allowance.exp_m1();
                self.compare(amplitude, allowance, output)
            }
            (Reference::Known { value, allowance }, Some(quantity)) => {
                let log = if quantity == Quantity::Log { value } else { &value.neg() };
                let point = self.compare(on_branch(log, output.value), *allowance, output);
                // A logarithm near 0 stands for an amplitude that is far from 0.
                Point { is_telling: point.is_telling || point.allowance < 1.0, ..point }
            }
            (Reference::Vanishing { amplitude, level }, None | Some(Quantity::Amplitude)) => {
                self.compare(amplitude.clone(), level.exp(), output)
            }
            (Reference::Vanishing { amplitude, level }, Some(quantity)) => {
                let sign = if quantity == Quantity::Log { 1.0 } else { -1.0 };
                let mut point = near_zero(amplitude, *level, sign * output.value.re, sign * output.value.im);
                point.expected = logarithm(amplitude).scale(&RealBall::from_f64(sign), PREC);
                point
            }
        }
    }

    fn compare(&self, expected: Ball, allowance: f64, Output { value: output, rounding, .. }: Output) -> Point {
        let rough = middle(&expected);
        let allowance = match self.rules.tolerance {
            Some((relative, absolute)) => absolute + relative * rough.norm().min(f64::MAX),
            // Some processors flush what underflows to 0.
            None => allowance.min(f64::MAX) + rounding + self.float.min_normal(),
        };
        if !expected.is_finite() {
            return Point::undecided();
        }
        let (verdict, error) = if output.is_finite() {
            within(&ball(output).sub(&expected, PREC), allowance)
        } else if rough.re.abs().max(rough.im.abs()) + allowance > self.float.max_value() {
            (Verdict::Skipped, 0.0)
        } else {
            (Verdict::Fail, f64::INFINITY)
        };
        Point { verdict, expected, error, allowance, vanishes: false, is_telling: rough.norm() > allowance, entry: 0 }
    }

    /// How far an output moves when its reference moves by 1.
    fn log_unit(&self, output: Complex64) -> f64 {
        if self.quantity == Some(Quantity::Amplitude) { output.norm() } else { 1.0 }
    }
}

/// Compares `exp(re + i im)` with an amplitude, both divided by `exp(level)`.
fn near_zero(amplitude: &Ball, level: f64, re: f64, im: f64) -> Point {
    let is_zero = re == f64::NEG_INFINITY;
    let (verdict, error) = if is_zero && amplitude.is_exact_zero() {
        (Verdict::Pass, 0.0)
    } else if !level.is_finite() || !(is_zero || re - level < 700.0 && im.is_finite()) {
        (Verdict::Fail, f64::INFINITY)
    } else {
        let theirs = if is_zero { Ball::zero() } else { exponential(&ball(Complex64::new(re, im))) };
        within(&theirs.sub(amplitude, PREC).mul(&exponential(&ball((-level).into())), PREC), 1.0)
    };
    Point { verdict, expected: Ball::unknown(), error, allowance: 1.0, vanishes: true, is_telling: false, entry: 0 }
}

/// The verdict on a difference, and about its modulus.
fn within(difference: &Ball, allowance: f64) -> (Verdict, f64) {
    // Most errors are far from their allowance, and bounds in doubles settle them. `hypot` errs by under two roundings.
    let ends = [difference.re(), difference.im()].map(|part| part.abs().bounds_f64());
    let (least, most) = (ends[0].0.hypot(ends[1].0), ends[0].1.hypot(ends[1].1));
    if most < 1.0001 * least && least.is_normal() && (most < 0.999 * allowance || least > 1.001 * allowance) {
        return (if most < allowance { Verdict::Pass } else { Verdict::Fail }, least.midpoint(most));
    }
    let room = RealBall::from_f64(allowance.min(f64::MAX)).square(PREC).sub(&difference.abs_squared(PREC), PREC);
    let verdict = match () {
        _ if room.is_nonnegative() => Verdict::Pass,
        _ if room.is_negative() => Verdict::Fail,
        _ => Verdict::Undecided,
    };
    (verdict, middle(difference).norm())
}

/// `value` plus the multiple of 2 pi i that brings it nearest to `output`.
pub(super) fn on_branch(value: &Ball, output: Complex64) -> Ball {
    let gap = output.im - value.im().mid_f64();
    if !gap.is_finite() || gap.abs() < 3.0 && output.im.abs() < 1e9 {
        return value.clone();
    }
    let prec = PREC + output.im.abs().max(gap.abs()).log2() as u32;
    let turns = RealBall::from_f64(output.im).sub(value.im(), prec).div(&TURN, prec);
    let turns = turns.add(&RealBall::from_f64(0.5), prec).floor();
    // Half way between two branches, either will do.
    let turns = turns.bounds().map_or(turns.clone(), |(lower, _)| RealBall::from_rational(&lower, prec));
    Ball::new(value.re().clone(), value.im().add(&turns.mul(&TURN, prec), prec))
}
