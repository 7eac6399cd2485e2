//! What is wrong. A guess is tried on a few rows, and is given only if it then makes every row pass.
//!
//! A guess is one [change](super::variants), some numerical faults, or both. Simpler guesses come first, and all that serve
//! equally are given. If none serves, the faults that a row shows by itself are named for the rows that show them.

use super::findings::count;
use super::judge::{Judge, Point, Verdict};
use super::outputs::Output;
use super::state::Suspicion;
use super::variants::{Change, Rank, Variant};
use super::{PREC, Reference, Rows, State, Subject, ball, middle};
use crate::array::Float;
use crate::budget::Budget;
use crate::number::{Ball, Function, RealBall};
use num_complex::Complex64;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use std::f64::consts::LN_2;

/// How many of the worst rows, and how many others, a guess is first tried on.
const SAMPLE: usize = 3;
/// A change is named only if it takes away so many bits of error, summed over distinct values. Some hundred changes are
/// tried, and each does that by chance about once in a million times.
pub(super) const EVIDENCE: f64 = 20.0;
/// The most alternatives of one name that are spelled out.
const SPELLED: usize = 3;
/// The errors in which a pattern is looked for.
const PATTERN: usize = 256;
/// Above this field, no cut-off changes a double.
const HIGHEST_CUT_OFF: u32 = 40;

/// A cause of failures.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnosis {
    /// Its name in JSON.
    pub name: &'static str,
    /// What it says of the program, as a clause.
    pub detail: String,
    /// Whether it is one of several that these outputs cannot tell apart, and not the first.
    pub is_alternative: bool,
    /// The field above which a function is cut off.
    pub(super) threshold: Option<f64>,
}

impl Diagnosis {
    pub(super) fn new(name: &'static str, detail: impl Into<String>) -> Self {
        Diagnosis { name, detail: detail.into(), is_alternative: false, threshold: None }
    }

    pub(super) fn narrow(float: Float) -> Self {
        let name = if float == Float::Single { "single-precision" } else { "half-precision" };
        Diagnosis::new(name, format!("the errors are those of {float} (see --dtype)"))
    }
}

/// Explanations that each serve, as one list with an entry for each name.
pub(super) fn alternatives(explanations: impl Iterator<Item = Vec<Diagnosis>>) -> Vec<Diagnosis> {
    let mut found: Vec<(Diagnosis, Vec<String>)> = Vec::new();
    for (number, explanation) in explanations.enumerate() {
        for diagnosis in explanation {
            match found.iter_mut().find(|(known, _)| known.name == diagnosis.name) {
                Some((_, details)) if details.contains(&diagnosis.detail) => {}
                Some((_, details)) => details.push(diagnosis.detail),
                None => {
                    found.push((Diagnosis { is_alternative: number > 0, ..diagnosis.clone() }, vec![diagnosis.detail]))
                }
            }
        }
    }
    let joined = |(diagnosis, mut details): (Diagnosis, Vec<String>)| {
        let more = details.drain(SPELLED.min(details.len())..).count();
        details.extend((more > 0).then(|| format!("one of {more} more like these")));
        Diagnosis { detail: details.join("; or "), ..diagnosis }
    };
    found.into_iter().map(joined).collect()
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
    /// The shape of one row's outputs.
    pub shape: &'a [usize],
    pub references: &'a [Reference],
    pub judge: Judge,
}

/// Some rows of a case under a change.
struct Trial {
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
            let noun = if self.judge.width == 1 { "rows" } else { "entries" };
            let share = format!("in {} of the {} {noun} that fail", rows.len(), count(points, Verdict::Fail));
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
        (!rows.is_empty()).then_some((rows, Diagnosis::new(name, detail)))
    }

    /// The items of some rows, from a list with one for each output.
    pub fn of_rows<T: Clone>(&self, items: &[T], rows: &[usize]) -> Vec<T> {
        rows.iter().flat_map(|&row| &items[row * self.judge.width..][..self.judge.width]).cloned().collect()
    }

    /// The simplest guesses that make every row pass. Nothing if the budget runs out first.
    fn explain_all(&self, points: &[Point], budget: &Budget) -> Vec<Diagnosis> {
        let mut failed: Vec<usize> = (0..points.len()).filter(|&at| points[at].verdict == Verdict::Fail).collect();
        failed.sort_by(|&a, &b| points[b].gravity().total_cmp(&points[a].gravity()));
        let spread = |count: usize| (0..SAMPLE).map(move |k| (2 * k + 1) * count / (2 * SAMPLE));
        let sample = spread(failed.len()).chain([0]).map(|place| failed[place]).chain(spread(points.len()));
        let sample = Vec::from_iter(BTreeSet::from_iter(sample.map(|at| at / self.judge.width)));
        // One failing row turns most guesses away. It cannot if a constant is free, or is one of the faults.
        let typical = [failed[failed.len() / 2] / self.judge.width];
        let screen = |variant: &Variant| {
            let is_paired = variant.rank <= Rank::Convention && self.judge.width == 1;
            let rows = if is_paired || self.judge.rules.up_to_constant { &sample[..] } else { &typical };
            let trial = self.trial(variant, rows, budget)?;
            (variant.rank <= Rank::Convention || self.explain_trial(variant, &trial, &[], budget).is_some())
                .then_some(trial)
        };
        let variants = self.guesses(points, &failed).into_par_iter().filter_map(|guess| guess(budget));
        let trials: Vec<(Variant, Trial)> =
            variants.filter_map(|variant| screen(&variant).map(|trial| (variant, trial))).collect();
        let stages = [
            (Rank::Convention..=Rank::Single, &FAULTS[..1]),
            (Rank::Ours..=Rank::Ours, &FAULTS[1..]),
            (Rank::Double..=Rank::Double, &FAULTS[..1]),
            (Rank::Convention..=Rank::Convention, &FAULTS[1..]),
        ];
        for (ranks, faults) in stages.iter().flat_map(|(ranks, all)| all.iter().map(move |faults| (ranks, faults))) {
            let trials = trials.iter().filter(|(variant, _)| ranks.contains(&variant.rank));
            let found = alternatives(
                trials.filter_map(|(variant, trial)| self.confirm(variant, trial, faults, points, budget)),
            );
            // A guess that was cut short might have served as well.
            if budget.poll().is_err() {
                break;
            } else if !found.is_empty() {
                return found;
            }
        }
        Vec::new()
    }

    fn trial(&self, variant: &Variant, among: &[usize], budget: &Budget) -> Option<Trial> {
        let (mut rows, mut outputs) = (self.rows.select(among), self.of_rows(self.outputs, among));
        let references = match &variant.change {
            Change::Outputs(change) => {
                outputs = self.of_rows(&change(self.outputs), among);
                self.of_rows(self.references, among)
            }
            Change::Subject(subject, inputs) => {
                rows = inputs.as_ref().map_or(rows.clone(), |change| change(&rows));
                subject.references(&rows, &self.judge, &outputs, 0, budget).ok()?
            }
            Change::Values(_, change) => {
                let places = among.par_iter().flat_map(|&row| row * self.judge.width..(row + 1) * self.judge.width);
                places.map(change).collect()
            }
        };
        Some(Trial { rows, outputs, references })
    }

    fn explain_trial(
        &self,
        variant: &Variant,
        trial: &Trial,
        faults: &[Fault],
        budget: &Budget,
    ) -> Option<(Vec<Diagnosis>, Vec<Point>)> {
        let (subject, judge) = match &variant.change {
            Change::Outputs(_) => (self.subject, self.judge),
            Change::Subject(subject, _) => (subject, self.judge),
            Change::Values(quantity, _) => (self.subject, Judge { quantity: *quantity, ..self.judge }),
        };
        let Trial { rows, outputs, references } = trial;
        Case { subject, rows, outputs, references, judge, shape: self.shape }.explain(faults, budget)
    }

    fn confirm(
        &self,
        variant: &Variant,
        sample: &Trial,
        faults: &[Fault],
        points: &[Point],
        budget: &Budget,
    ) -> Option<Vec<Diagnosis>> {
        self.explain_trial(variant, sample, faults, budget)?;
        let whole = self.trial(variant, &Vec::from_iter(0..self.rows.count()), budget)?;
        let (found, left) = self.explain_trial(variant, &whole, faults, budget)?;
        // A guess must not pass by leaving rows without a value.
        let undefined = |references: &[Reference]| references.iter().filter(|each| each.is_undefined()).count();
        let is_fitted = faults.contains(&Fault::Constant) || self.judge.rules.up_to_constant;
        let is_shown = match variant.rank {
            Rank::Ours => !is_fitted || self.subject.derived().is_none() || is_evident(points, &left, 64.0),
            _ => is_evident(points, &left, variant.fitted + if is_fitted { 64.0 } else { 0.0 }),
        };
        let change = (variant.rank != Rank::Ours).then(|| variant.diagnosis.clone());
        (is_shown && undefined(&whole.references) <= undefined(self.references))
            .then(|| change.into_iter().chain(found).collect())
    }

    /// The faults in detail and the points that are left, if every row passes once they are allowed for.
    fn explain(&self, faults: &[Fault], budget: &Budget) -> Option<(Vec<Diagnosis>, Vec<Point>)> {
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
                Fault::Branch if self.subject.model().is_none() && !judge.rules.modulo_two_pi => {
                    judge.rules.modulo_two_pi = true;
                    ("other-branch", "imaginary parts are off by multiples of 2 pi (see --modulo-2pi)".into())
                }
                Fault::Constant if !judge.rules.up_to_constant => {
                    // A constant within the allowance would only make a small bias look like noise.
                    (found.is_empty() || !all_pass(&judge.points(&references, self.outputs))).then_some(())?;
                    let constant;
                    (constant, references) = judge.fitted(&references, self.outputs, false)?;
                    ("constant-offset", self.describe_offset(constant))
                }
                Fault::Narrow if judge.rules.tolerance.is_none() => {
                    judge.float = Some(stored.unwrap_or(Float::Single)).filter(|&float| float < judge.float)?;
                    self.narrow(judge.float, &mut references);
                    let Diagnosis { name, detail, .. } = Diagnosis::narrow(judge.float);
                    (name, detail)
                }
                _ => return None,
            };
            found.push(Diagnosis { threshold, ..Diagnosis::new(name, detail) });
        }
        let points = judge.points(&references, self.outputs);
        let is_rounding = || stored.is_some() || self.looks_like_single(&points);
        (all_pass(&points) && (!faults.contains(&Fault::Narrow) || is_rounding())).then_some((found, points))
    }

    /// Any small fault is within the allowance of float32. But that type leaves errors of its own size in most rows, and
    /// either outputs that it holds, or errors that have both signs and follow no pattern.
    fn looks_like_single(&self, points: &[Point]) -> bool {
        let judged =
            points.iter().zip(self.outputs).filter(|(point, _)| point.verdict == Verdict::Pass && point.is_telling);
        let least = Float::Single.unit_roundoff() / 64.0;
        let typical = Vec::from_iter(judged.clone().filter(|(point, _)| point.error > least * point.middle().norm()));
        let is_held = |(_, output): &(&Point, &Output)| {
            [output.value.re, output.value.im].iter().all(|&x| f64::from(x as f32) == x)
        };
        let errors = Vec::from_iter(
            typical.iter().take(PATTERN).map(|(point, output)| (output.value - point.middle(), point.middle())),
        );
        let is_irregular = |sizes: Vec<f64>| {
            let distinct = FxHashSet::from_iter(sizes.iter().map(|size| format!("{:.3e}", size.abs())));
            let above = sizes.iter().filter(|&&size| size > 0.0).count();
            4 * distinct.len() > sizes.len() && 16 * above.min(sizes.len() - above) >= sizes.len()
        };
        let (absolute, relative) = errors.iter().map(|(error, value)| (error.re, (error / value).re)).unzip();
        3 * typical.len() > judged.count()
            && (typical.iter().all(is_held) || is_irregular(absolute) && is_irregular(relative))
    }

    /// Widens the allowances to those of a narrower type, and leaves out the inputs that it cannot hold.
    fn narrow(&self, float: Float, references: &mut [Reference]) {
        let ratio = float.unit_roundoff() / self.judge.float.unit_roundoff();
        for (row, reference) in references.iter_mut().enumerate() {
            match reference {
                Reference::Known { .. } if !self.rows.fits(row / self.judge.width, float) => {
                    *reference = Reference::Excused
                }
                Reference::Known { allowance, .. } => *allowance *= ratio,
                Reference::Vanishing { level, .. } => *level += ratio.ln(),
                _ => {}
            }
        }
    }

    fn describe_offset(&self, constant: Complex64) -> String {
        let hidden = self.subject.amplitudes().map_or(0, State::hidden_count);
        let is_near = |sign: f64| hidden > 0 && (constant - sign * hidden as f64 * LN_2).norm() < 1e-3;
        let cause = match () {
            _ if is_near(1.0) => ", the factor 2 for each hidden spin (see --hidden-sum)",
            _ if is_near(-1.0) => ": they lack the factor 2 for each hidden spin (see --hidden-sum=false)",
            _ if self.subject.amplitudes().is_some() => " (see --up-to-constant)",
            _ => "",
        };
        let what = match self.subject {
            Subject::State(_) => "log-amplitudes",
            _ if self.judge.quantity.is_some() => "logarithms",
            _ => "values",
        };
        format!("the {what} are all off by {}{cause}", super::briefly(constant))
    }

    /// Applies the highest whole threshold with which every row passes, and returns it.
    fn cut_off(&self, references: &mut Vec<Reference>, budget: &Budget) -> Option<f64> {
        (self.subject.derived().is_none() && self.judge.width == 1).then_some(())?;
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

/// Whether a guess takes away enough error, beyond the bits that were fitted, and leaves more than zeros.
///
/// An error counts against the new allowance, so a guess gains nothing by widening that.
fn is_evident(before: &[Point], after: &[Point], fitted: f64) -> bool {
    let (mut seen, mut bits) = (FxHashSet::default(), 0.0);
    let mut mended =
        before.iter().zip(after).filter(|(old, new)| old.verdict == Verdict::Fail && new.verdict == Verdict::Pass);
    let adds_enough = |(old, new): (&Point, &Point)| {
        let (value, gain) = (
            middle(&old.expected),
            if old.vanishes || new.vanishes { old.gravity() } else { old.error / new.allowance },
        );
        let is_new = seen.insert([value.re as f32, value.im as f32].map(f32::to_bits));
        bits += if is_new && gain > 1.0 { gain.log2().min(64.0) } else { 0.0 };
        bits >= EVIDENCE + fitted
    };
    after.iter().any(|point| point.verdict == Verdict::Pass && point.is_telling) && mended.any(adds_enough)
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
