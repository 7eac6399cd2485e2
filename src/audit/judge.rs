//! One output against one reference.

use super::{PREC, Reference, Rows, Rules, SLACK, Subject, ball, exponential, logarithm, middle};
use crate::array::{Float, Floats};
use crate::model::Quantity;
use crate::number::{Ball, RealBall};
use num_complex::Complex64;
use rayon::prelude::*;
use std::f64::consts::TAU;
use std::sync::LazyLock;

/// Text with fewer significant digits is taken to hold short numbers, and not rounded ones.
const FEWEST_DIGITS: u32 = 6;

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

/// The comparison at one row.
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
}

impl Point {
    fn without_error(verdict: Verdict) -> Self {
        Point { verdict, expected: Ball::unknown(), error: 0.0, allowance: 0.0, vanishes: false }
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
    pub digits: Option<u32>,
    pub has_complex_outputs: bool,
}

impl Judge {
    pub fn new(subject: &Subject, rows: &Rows, outputs: &Floats, rules: Rules) -> Self {
        // Spins are exact in any type.
        let given = subject.state().map_or(rows.float, |state| state.float);
        Judge {
            rules,
            quantity: subject.quantity(),
            float: given.into_iter().chain(outputs.float).min().unwrap_or(Float::Double),
            digits: outputs.digits.filter(|digits| (FEWEST_DIGITS..17).contains(digits) && rules.tolerance.is_none()),
            has_complex_outputs: outputs.im.is_some() || outputs.re.len() != rows.count(),
        }
    }

    pub fn points(&self, references: &[Reference], outputs: &[Complex64]) -> Vec<Point> {
        let fitted = self.rules.up_to_constant.then(|| self.fitted(references, outputs, true)).flatten();
        let references = fitted.as_ref().map_or(references, |(_, references)| references);
        references.par_iter().zip(outputs).map(|(reference, &output)| self.point(reference, output)).collect()
    }

    /// The constant that fits best, and the greatest error that it leaves.
    pub fn residue(&self, references: &[Reference], outputs: &[Complex64]) -> Option<(Complex64, f64)> {
        let (constant, references) = self.fitted(references, outputs, self.rules.up_to_constant)?;
        let errors = references.par_iter().zip(outputs).map(|(reference, &output)| self.point(reference, output));
        Some((constant, errors.map(|point| if point.vanishes { 0.0 } else { point.error }).reduce(|| 0.0, f64::max)))
    }

    /// A constant, and the references with it added; for a function with `is_factor`, multiplied by it.
    ///
    /// It is read off one row, the median of the better conditioned half, whose allowance is added to all. So outputs
    /// that would pass with some constant pass with this one. One row alone fits nothing.
    pub fn fitted(
        &self,
        references: &[Reference],
        outputs: &[Complex64],
        is_factor: bool,
    ) -> Option<(Complex64, Vec<Reference>)> {
        let is_factor = is_factor && self.quantity.is_none();
        let guess = |(reference, &output): (&Reference, &Complex64)| {
            let Reference::Known { value, allowance } = reference else { return None };
            let allowance = allowance + self.printing_error(output) / self.log_unit(output);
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
        guesses.get(1)?;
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

    pub fn point(&self, reference: &Reference, output: Complex64) -> Point {
        match (reference, self.quantity) {
            (Reference::Undefined(_) | Reference::Overflowed, _) => Point::without_error(Verdict::Skipped),
            (Reference::Open(_), _) => Point::without_error(Verdict::Undecided),
            (Reference::Known { value, allowance }, None) => {
                let is_foreign = !self.has_complex_outputs && value.im().excludes_zero() && output.re.is_nan();
                if is_foreign {
                    return Point::without_error(Verdict::Skipped);
                }
                let value = if self.rules.modulo_two_pi { on_branch(value, output) } else { value.clone() };
                self.compare(value, *allowance, output)
            }
            (Reference::Known { value, allowance }, Some(Quantity::Log)) => {
                self.compare(on_branch(value, output), *allowance, output)
            }
            (Reference::Known { value, allowance }, Some(Quantity::FreeEnergy)) => {
                self.compare(on_branch(&value.neg(), output), *allowance, output)
            }
            (Reference::Known { value, allowance }, Some(Quantity::Amplitude)) => {
                let amplitude = exponential(value);
                let allowance = middle(&amplitude).norm().min(f64::MAX) * allowance.exp_m1();
                self.compare(amplitude, allowance, output)
            }
            (Reference::Vanishing { amplitude, level }, None | Some(Quantity::Amplitude)) => {
                self.compare(amplitude.clone(), level.exp(), output)
            }
            (Reference::Vanishing { amplitude, level }, Some(quantity)) => {
                let sign = if quantity == Quantity::Log { 1.0 } else { -1.0 };
                let mut point = near_zero(amplitude, *level, sign * output.re, sign * output.im);
                point.expected = logarithm(amplitude).scale(&RealBall::from_f64(sign), PREC);
                point
            }
        }
    }

    fn compare(&self, expected: Ball, allowance: f64, output: Complex64) -> Point {
        let rough = middle(&expected);
        let allowance = match self.rules.tolerance {
            Some((relative, absolute)) => absolute + relative * rough.norm().min(f64::MAX),
            // Some processors flush what underflows to 0.
            None => allowance.min(f64::MAX) + self.printing_error(output) + self.float.min_normal(),
        };
        if !expected.is_finite() {
            return Point::without_error(Verdict::Undecided);
        }
        let (verdict, error) = if output.is_finite() {
            within(&ball(output).sub(&expected, PREC), allowance)
        } else if rough.re.abs().max(rough.im.abs()) + allowance > self.float.max_value() {
            (Verdict::Skipped, 0.0)
        } else {
            (Verdict::Fail, f64::INFINITY)
        };
        Point { verdict, expected, error, allowance, vanishes: false }
    }

    /// The most that writing an output as text can have moved it.
    fn printing_error(&self, output: Complex64) -> f64 {
        self.digits
            .filter(|_| output.is_finite())
            .map_or(0.0, |digits| 5.0 * 0.1f64.powi(digits as i32) * output.norm())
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
    Point { verdict, expected: Ball::unknown(), error, allowance: 1.0, vanishes: true }
}

/// The verdict on a difference, and about its modulus.
fn within(difference: &Ball, allowance: f64) -> (Verdict, f64) {
    let room = RealBall::from_f64(allowance.min(f64::MAX)).square(PREC).sub(&difference.abs_squared(PREC), PREC);
    let verdict = match () {
        _ if room.is_nonnegative() => Verdict::Pass,
        _ if room.is_negative() => Verdict::Fail,
        _ => Verdict::Undecided,
    };
    (verdict, middle(difference).norm())
}

/// `value` plus the multiple of 2 pi i that brings it nearest to `output`.
fn on_branch(value: &Ball, output: Complex64) -> Ball {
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
