//! What is wrong. A guess is tried on a few rows, and is given only if it then makes every row pass.
//!
//! A guess is another convention, some numerical faults, or both. Simpler guesses come first. If none serves, the
//! faults that a row shows by itself are named for the rows that show them.

use super::findings::count;
use super::judge::{Judge, Point, Verdict};
use super::outputs::Output;
use super::state::Suspicion;
use super::variants::{Change, Variant, variants};
use super::{PREC, Reference, Rows, State, Subject, ball, middle};
use crate::array::Float;
use crate::budget::Budget;
use crate::number::{Ball, Function, RealBall};
use num_complex::Complex64;
use rayon::prelude::*;
use std::borrow::Cow;
use std::f64::consts::LN_2;

/// How many of the worst rows, and how many others, a guess is first tried on.
const SAMPLE: usize = 5;
/// Above this field, no cut-off changes a double.
const HIGHEST_CUT_OFF: u32 = 40;

/// A cause of failures.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnosis {
    /// Its name in JSON.
    pub name: &'static str,
    /// What it says of the program, as a clause.
    pub detail: String,
    /// The field above which a function is cut off.
    pub(super) threshold: Option<f64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    CutOff,
    Overflow,
    NotReal,
    Branch,
    Constant,
    Narrow,
}

const FAULTS: [&[Fault]; 9] = {
    use Fault::*;
    [
        &[],
        &[CutOff],
        &[Overflow],
        &[NotReal],
        &[Branch],
        &[Constant],
        &[Narrow],
        &[Narrow, Overflow],
        &[Narrow, Constant],
    ]
};

/// Where `log(1 + exp(-|z|))` is dropped.
#[derive(Clone, Copy, PartialEq)]
enum Dropped {
    Wholly,
    /// Only from the real part of z, while the phase is kept.
    FromModulus,
    ForPositiveFields,
}

pub(super) fn suspicion(diagnoses: &[Diagnosis]) -> Suspicion {
    match diagnoses.iter().find_map(|diagnosis| diagnosis.threshold) {
        Some(threshold) => Suspicion::JustAbove(threshold),
        None if diagnoses.iter().any(|diagnosis| diagnosis.name == "overflow") => Suspicion::Saturated,
        None => Suspicion::Sensitive,
    }
}

#[derive(Clone, Copy)]
pub(super) struct Case<'a> {
    pub subject: &'a Subject,
    pub rows: &'a Rows,
    pub outputs: &'a [Output],
    pub references: &'a [Reference],
    pub judge: Judge,
}

/// A case under another convention, with the references of the sample.
struct Trial {
    variant: Variant,
    subject: Option<Subject>,
    rows: Rows,
    outputs: Vec<Output>,
    references: Vec<Reference>,
}

impl Case<'_> {
    pub fn diagnose(&self, points: &[Point], budget: &Budget) -> Vec<Diagnosis> {
        let whole = self.explain_all(points, budget);
        if !whole.is_empty() {
            return whole;
        }
        let in_part = |fault| {
            let (rows, diagnosis) = self.lost(fault, points, self.judge.float, budget)?;
            let share = format!("in {} of the {} rows that fail", rows.len(), count(points, Verdict::Fail));
            Some(Diagnosis { detail: format!("{share}, {}", diagnosis.detail), ..diagnosis })
        };
        [Fault::Overflow, Fault::NotReal].into_iter().filter_map(in_part).collect()
    }

    /// The rows whose outputs are lost through overflow, or else through a value that is not real, if there are any.
    fn lost(&self, fault: Fault, points: &[Point], float: Float, budget: &Budget) -> Option<(Vec<usize>, Diagnosis)> {
        let (rows, name, detail) = if fault == Fault::Overflow {
            let detail = format!("a step leaves the range of {float} although the result is within it");
            (self.overflowed(points, float, budget), "overflow", detail)
        } else {
            (self.not_real(points), "real-only", "the output is NaN where the value is not real (see --real)".into())
        };
        (!rows.is_empty()).then_some((rows, Diagnosis { name, detail, threshold: None }))
    }

    /// The simplest guesses that make every row pass. Nothing if the budget runs out first.
    fn explain_all(&self, points: &[Point], budget: &Budget) -> Vec<Diagnosis> {
        let mut failed: Vec<usize> = (0..points.len()).filter(|&row| points[row].verdict == Verdict::Fail).collect();
        failed.sort_by(|&a, &b| points[b].gravity().total_cmp(&points[a].gravity()));
        let spread = |count: usize| (0..SAMPLE).map(move |k| (2 * k + 1) * count / (2 * SAMPLE));
        let mut sample: Vec<usize> = spread(failed.len()).chain([0]).map(|place| failed[place]).collect();
        sample.extend(spread(points.len()));
        sample.sort_unstable();
        sample.dedup();
        let variants = variants(self.subject, self.rows);
        let trials: Vec<Trial> =
            variants.into_iter().filter_map(|variant| self.trial(variant, &sample, budget)).collect();
        let Some((ours, others)) = trials.split_first() else { return Vec::new() };
        let stages = [(others, &FAULTS[..1]), (std::slice::from_ref(ours), &FAULTS[1..]), (others, &FAULTS[1..])];
        for (trials, faults) in
            stages.into_iter().flat_map(|(trials, all)| all.iter().map(move |faults| (trials, faults)))
        {
            let mut found: Vec<Diagnosis> = Vec::new();
            for trial in trials {
                let is_known = |found: &[Diagnosis], name| found.iter().any(|known| known.name == name);
                if !is_known(&found, trial.variant.diagnosis.name) {
                    for diagnosis in self.confirm(trial, faults, budget).unwrap_or_default() {
                        found.extend((!is_known(&found, diagnosis.name)).then_some(diagnosis));
                    }
                }
            }
            if !found.is_empty() {
                return found;
            }
        }
        Vec::new()
    }

    fn trial(&self, variant: Variant, sample: &[usize], budget: &Budget) -> Option<Trial> {
        let change = &variant.change;
        let changed = self.subject.state().and_then(|state| Some((change.model(&state.model)?, state.quantity)));
        let subject = match changed {
            Some((model, quantity)) => Some(Subject::State(State::exact(model, quantity, budget).ok()?.into())),
            None if matches!(change, Change::Weights(_)) => return None,
            None => None,
        };
        let (rows, outputs) = (change.rows(&self.rows.select(sample)), change.outputs(self.outputs));
        if matches!(change, Change::Conjugated) && !self.outputs.iter().any(|output| output.is_complex) {
            return None;
        }
        let outputs: Vec<Output> = sample.iter().map(|&row| outputs[row]).collect();
        let references = match change.is_in_outputs() {
            true => sample.iter().map(|&row| self.references[row].clone()).collect(),
            false => {
                subject.as_ref().unwrap_or(self.subject).references(&rows, &self.judge, &outputs, 0, budget).ok()?
            }
        };
        Some(Trial { variant, subject, rows, outputs, references })
    }

    fn confirm(&self, trial: &Trial, faults: &[Fault], budget: &Budget) -> Option<Vec<Diagnosis>> {
        let (subject, judge, change) =
            (trial.subject.as_ref().unwrap_or(self.subject), self.judge, &trial.variant.change);
        let sample = Case { subject, rows: &trial.rows, outputs: &trial.outputs, references: &trial.references, judge };
        sample.explain(faults, budget)?;
        let (rows, outputs) = (change.rows(self.rows), change.outputs(self.outputs));
        let references = match change.is_in_outputs() {
            true => Cow::Borrowed(self.references),
            false => subject.references(&rows, &judge, &outputs, 0, budget).ok()?.into(),
        };
        // A guess must not pass by leaving rows without a value.
        let undefined = |references: &[Reference]| references.iter().filter(|each| each.is_undefined()).count();
        let whole = Case { subject, rows: &rows, outputs: &outputs, references: &references, judge };
        let found = whole.explain(faults, budget).filter(|_| undefined(&references) <= undefined(self.references))?;
        let convention = Some(trial.variant.diagnosis.clone()).filter(|_| !matches!(change, Change::None));
        Some(convention.into_iter().chain(found).collect())
    }

    /// The faults in detail, if every row passes once they are allowed for.
    fn explain(&self, faults: &[Fault], budget: &Budget) -> Option<Vec<Diagnosis>> {
        let (mut judge, mut references, mut found) = (self.judge, self.references.to_vec(), Vec::new());
        let stored = judge.stored.filter(|&float| float < judge.float);
        for fault in faults {
            budget.poll().ok()?;
            let mut threshold = None;
            let (name, detail) = match fault {
                Fault::CutOff => {
                    threshold = Some(self.cut_off(&mut references, budget)?);
                    ("cut-off", format!("the asymptote is used where the argument is above {}", threshold?))
                }
                Fault::Overflow | Fault::NotReal => {
                    let points = judge.points(&references, self.outputs);
                    let (rows, diagnosis) = self.lost(*fault, &points, judge.float, budget)?;
                    rows.into_iter().for_each(|row| references[row] = Reference::Excused);
                    (diagnosis.name, diagnosis.detail)
                }
                Fault::Branch if judge.quantity.is_none() && !judge.rules.modulo_two_pi => {
                    judge.rules.modulo_two_pi = true;
                    ("other-branch", "imaginary parts are off by multiples of 2 pi (see --modulo-2pi)".into())
                }
                Fault::Constant if !judge.rules.up_to_constant => {
                    let constant;
                    (constant, references) = judge.fitted(&references, self.outputs, false)?;
                    ("constant-offset", self.describe_offset(constant))
                }
                Fault::Narrow if judge.rules.tolerance.is_none() => {
                    judge.float = Some(stored.unwrap_or(Float::Single)).filter(|&float| float < judge.float)?;
                    self.narrow(judge.float, &mut references);
                    let name = if judge.float == Float::Single { "single-precision" } else { "half-precision" };
                    (name, format!("the errors are those of {} (see --dtype)", judge.float))
                }
                _ => return None,
            };
            found.push(Diagnosis { name, detail, threshold });
        }
        let points = judge.points(&references, self.outputs);
        // Any small fault is within the allowance of float32, but that type leaves errors of its own size in most rows.
        let is_typical = || {
            let least = Float::Single.unit_roundoff() / 64.0;
            let judged = points.iter().filter(|point| point.verdict == Verdict::Pass && point.is_telling);
            3 * judged.clone().filter(|point| point.error > least * middle(&point.expected).norm()).count()
                > judged.count()
        };
        (all_pass(&points) && (!faults.contains(&Fault::Narrow) || stored.is_some() || is_typical())).then_some(found)
    }

    /// Widens the allowances to those of a narrower type, and leaves out the inputs that it cannot hold.
    fn narrow(&self, float: Float, references: &mut [Reference]) {
        let ratio = float.unit_roundoff() / self.judge.float.unit_roundoff();
        for (row, reference) in references.iter_mut().enumerate() {
            match reference {
                Reference::Known { .. } if !self.rows.fits(row, float) => *reference = Reference::Excused,
                Reference::Known { allowance, .. } => *allowance *= ratio,
                Reference::Vanishing { level, .. } => *level += ratio.ln(),
                _ => {}
            }
        }
    }

    fn describe_offset(&self, constant: Complex64) -> String {
        let hidden = self.subject.state().map_or(0, State::hidden_count);
        let is_near = |sign: f64| hidden > 0 && (constant - sign * hidden as f64 * LN_2).norm() < 1e-3;
        let cause = match () {
            _ if is_near(1.0) => ", the factor 2 for each hidden spin (see --hidden-sum)",
            _ if is_near(-1.0) => ": they lack the factor 2 for each hidden spin (see --hidden-sum=false)",
            _ if self.subject.state().is_some() => " (see --up-to-constant)",
            _ => "",
        };
        let what = if self.subject.state().is_some() { "log-amplitudes" } else { "values" };
        format!("the {what} are all off by {}{cause}", super::briefly(constant))
    }

    /// Applies the highest whole threshold with which every row passes, and returns it.
    fn cut_off(&self, references: &mut Vec<Reference>, budget: &Budget) -> Option<f64> {
        let points = self.judge.points(references, self.outputs);
        let worst = (0..points.len()).max_by(|&a, &b| points[a].gravity().total_cmp(&points[b].gravity()))?;
        let kinds = [Dropped::FromModulus, Dropped::Wholly, Dropped::ForPositiveFields];
        for (threshold, kind) in (1..=HIGHEST_CUT_OFF).rev().flat_map(|at| kinds.map(|kind| (f64::from(at), kind))) {
            budget.poll().ok()?;
            let cut = |row: usize| match self.subject.state() {
                Some(state) => cut_fields(state, self.rows.row(row), &references[row], threshold, kind, budget),
                None => cut_argument(self.rows.row(row), &references[row], threshold, kind),
            };
            if self.judge.rules.up_to_constant
                || self.judge.point(&cut(worst)?, self.outputs[worst]).verdict == Verdict::Pass
            {
                let changed: Vec<Reference> = (0..points.len()).into_par_iter().map(cut).collect::<Option<_>>()?;
                if all_pass(&self.judge.points(&changed, self.outputs)) {
                    *references = changed;
                    return Some(threshold);
                }
            }
        }
        None
    }
}

pub(super) fn all_pass(points: &[Point]) -> bool {
    points.iter().all(|point| point.verdict <= Verdict::Pass)
}

/// What is lost from `log(1 + exp(z))`, less its asymptote, if the argument `field` is cut off.
fn dropped(field: Complex64, gap: f64, threshold: f64, kind: Dropped) -> Complex64 {
    if (if kind == Dropped::ForPositiveFields { field.re } else { field.re.abs() }) <= threshold {
        return Complex64::ZERO;
    }
    let z = field * gap * field.re.signum();
    let w = if kind == Dropped::FromModulus { (-z.re).exp().into() } else { (-z).exp() };
    Complex64::new((2.0 * w.re + w.norm_sqr()).ln_1p() / 2.0, w.im.atan2(1.0 + w.re))
}

/// The reference with each hidden spin cut off. What is dropped is small, so doubles give it well within the allowance.
fn cut_fields(
    state: &State,
    row: &[Complex64],
    reference: &Reference,
    threshold: f64,
    kind: Dropped,
    budget: &Budget,
) -> Option<Reference> {
    state.machines().next()?;
    let Reference::Known { value, allowance } = reference else { return Some(reference.clone()) };
    let (row, mut lost) = (state.indices(row).ok()?, Complex64::ZERO);
    for (machine, exponent) in state.machines() {
        let exponent = exponent.to_float(budget).ok()?;
        for spin in machine.hidden_spins(&row) {
            let [a, b] = machine.values(&spin) else { return None };
            lost += exponent * dropped(spin.field, (a - b).abs(), threshold, kind);
        }
    }
    Some(Reference::Known { value: value.sub(&ball(lost), PREC), allowance: *allowance })
}

/// The same for a function of one number, if it is `log(cosh(x))`, `log(2 cosh(x))` or `log(1 + exp(x))` there.
fn cut_argument(row: &[Complex64], reference: &Reference, threshold: f64, kind: Dropped) -> Option<Reference> {
    let &[x] = row else { return None };
    let Reference::Known { value, allowance } = reference else { return Some(reference.clone()) };
    let log_two = Ball::real(RealBall::from_f64(2.0)).apply(Function::Log, PREC);
    let far = ball(x * x.re.signum());
    let asymptotes =
        [(2.0, far.sub(&log_two, PREC)), (2.0, far.clone()), (1.0, if x.re > 0.0 { far } else { Ball::zero() })];
    let is_met = |(gap, asymptote): &&(f64, Ball)| {
        let rest = middle(&value.sub(asymptote, PREC)) - dropped(x, *gap, 0.0, Dropped::Wholly);
        rest.re.abs() <= 1e-6 * dropped(x, *gap, 0.0, Dropped::Wholly).norm()
    };
    let lost = asymptotes.iter().find(is_met).map_or(Complex64::ZERO, |(gap, _)| dropped(x, *gap, threshold, kind));
    let allowance = allowance + 4.0 * f64::EPSILON * lost.norm();
    Some(Reference::Known { value: value.sub(&ball(lost), PREC), allowance })
}
