//! From the comparison at each row to the outcome of an audit.

use super::diagnosis::{self, Case, Diagnosis};
use super::judge::{Judge, Point, Verdict};
use super::outputs::{Output, Outputs, Printing};
use super::{HiddenSpin, Reference, Refusal, Rows, Rules, Subject, location};
use crate::array::Float;
use crate::budget::{Budget, Stop};
use num_complex::Complex64;
use std::ops::Range;

/// Of the rows that pass on a part of their allowance, this many of the worst get the whole of it, to be reported.
const FINALISTS: usize = 16;
/// Inputs with fewer digits than `%g` prints are not suspected of being rounded, unless the outputs are as short.
const SUSPECT_DIGITS: u32 = 6;

/// The outcome of an audit.
#[derive(Clone, Debug)]
pub struct Findings {
    /// One for each row.
    pub points: Vec<Point>,
    /// What one row is called, and several.
    pub noun: [&'static str; 2],
    /// Words for what was tried, unless it is a sample of inputs or has a `coverage`.
    pub tried: Option<String>,
    /// For a statistical test, the chance that it fails what is right.
    pub false_alarm_rate: Option<f64>,
    /// The float type whose rounding is allowed.
    pub float: Float,
    /// The type of the outputs, if that is narrower.
    pub narrower: Option<Float>,
    /// How text outputs were rounded, if that was allowed for.
    pub printing: Option<Printing>,
    /// The same for a function's inputs.
    pub input_printing: Option<Printing>,
    /// How many distinct configurations were tried, and how many a model has.
    pub coverage: Option<(usize, f64)>,
    /// The row with the greatest error for its allowance.
    pub worst: Option<Worst>,
    /// The next worst, if they fail and have names.
    pub others: Vec<Worst>,
    /// Where the failures lie, as clauses.
    pub places: Vec<String>,
    /// What was first left undecided, and why.
    pub obstacle: Option<String>,
    /// The causes of the failures.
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
    /// The name of the output, where the row has several or no input.
    pub entry: Option<String>,
}

impl Findings {
    /// Rows of which nothing more is said.
    pub(super) fn new(points: Vec<Point>, float: Float) -> Self {
        let (tried, false_alarm_rate, narrower, printing, input_printing, coverage) = Default::default();
        let (worst, others, places, obstacle, diagnoses, constant) = Default::default();
        let noun = ["row", "rows"];
        Findings {
            points,
            noun,
            tried,
            false_alarm_rate,
            float,
            narrower,
            printing,
            input_printing,
            coverage,
            worst,
            others,
            places,
            obstacle,
            diagnoses,
            constant,
        }
    }

    /// How many rows have this verdict.
    pub fn count(&self, verdict: Verdict) -> usize {
        count(&self.points, verdict)
    }

    /// The gravest verdict of any row.
    pub fn verdict(&self) -> Verdict {
        self.points.iter().map(|point| point.verdict).max().unwrap_or(Verdict::Skipped)
    }
}

/// Rows with their outputs.
pub(super) struct Sample<'a> {
    pub subject: &'a Subject,
    pub rows: &'a Rows,
    pub outputs: &'a Outputs,
    /// Where the rows are ours: those of each run of the program, with words for them. A program may have other faults
    /// at other kinds of input, so each run is diagnosed apart.
    pub runs: &'a [(Range<usize>, &'static str)],
}

impl Sample<'_> {
    /// With `only`, the other rows are not reported.
    pub fn examine(&self, rules: Rules, only: Option<usize>, budget: &Budget) -> Result<Findings, Refusal> {
        let (subject, rows, outputs) = (self.subject, self.rows, &self.outputs.entries[..]);
        let judge = Judge::new(subject, rows, self.outputs, rules);
        let references = subject.references(rows, &judge, outputs, only.unwrap_or(0), budget)?;
        if let (Reference::Undefined(diagnostic), true) =
            (&references[0], references.iter().all(Reference::is_undefined))
        {
            return Err(Refusal::Function(*diagnostic.clone()));
        }
        let case = Case { subject, rows, outputs, shape: &self.outputs.shape, references: &references, judge };
        let (width, shown_rows) = (judge.width, only.map_or(0..rows.count(), |row| row..row + 1));
        let (mut points, shown) =
            (judge.points(&references, outputs), shown_rows.start * width..shown_rows.end * width);
        let has_failed = count(&points[shown.clone()], Verdict::Fail) > 0;
        let diagnoses = if has_failed { self.diagnose(&case, &points, budget) } else { Vec::new() };
        if has_failed && diagnoses.is_empty() {
            case.refuse_rounded_inputs(&points, budget)?;
        }
        let worst = match has_failed {
            true => ranked(&points, shown.clone(), 1).pop(),
            false => case.worst_pass(&mut points, shown.clone(), budget),
        };
        let worst = worst.map(|at| {
            subject.detail(
                at / width,
                Point { entry: at % width, ..points[at].clone() },
                rows,
                self.outputs,
                &diagnoses,
            )
        });
        let is_of_states = |_: &_| subject.row_shape().len() == 1;
        let coverage =
            subject.state().filter(is_of_states).map(|state| state.coverage(rows, shown_rows.clone())).transpose()?;
        let mut obstacle = shown.clone().find(|&row| points[row].verdict == Verdict::Undecided).map(|row| {
            let reason =
                if let Reference::Open(reason) = &references[row] { reason } else { "its enclosure is too wide" };
            format!("row {}: {reason}", row / width)
        });
        if has_failed && diagnoses.is_empty() && budget.poll().is_err() {
            obstacle.get_or_insert_with(|| format!("the diagnosis: {}", Stop::Time));
        }
        let is_exhaustive = coverage.is_some_and(|(distinct, all)| distinct as f64 == all);
        if count(&points, Verdict::Fail) == 0
            && let Some(reason) = self.vacuity(&points, rules.up_to_constant && !is_exhaustive)
        {
            for point in points[shown.clone()].iter_mut().filter(|point| point.verdict == Verdict::Pass) {
                point.verdict = Verdict::Undecided;
                obstacle.get_or_insert_with(|| reason.into());
            }
        }
        let places = if has_failed { location::describe(&case, &points) } else { Vec::new() };
        let sum = subject.full_sum();
        points.truncate(shown.end);
        points.drain(..shown.start);
        Ok(Findings {
            noun: if sum.is_some() { ["entry", "entries"] } else { ["row", "rows"] },
            tried: sum.map(|_| "a sum over all configurations".into()),
            narrower: self.outputs.float.filter(|&float| float < judge.float),
            printing: self.outputs.printing.filter(|_| rules.tolerance.is_none()),
            input_printing: rows.printing.filter(|_| judge.has_rounded_inputs && rules.tolerance.is_none()),
            constant: (has_failed && subject.derived().is_none() && width == 1 || rules.up_to_constant)
                .then(|| judge.residue(&references, outputs))
                .flatten(),
            coverage,
            worst,
            obstacle,
            diagnoses,
            places,
            ..Findings::new(by_row(points, width), judge.float)
        })
    }

    fn diagnose(&self, case: &Case, points: &[Point], budget: &Budget) -> Vec<Diagnosis> {
        // Apart, each run would get a constant of its own.
        if self.runs.len() < 2 || case.judge.rules.up_to_constant {
            return case.diagnose(points, budget);
        }
        let mut found: Vec<Diagnosis> = Vec::new();
        for (rows, words) in self.runs {
            let run = rows.start * case.judge.width..rows.end * case.judge.width;
            if count(&points[run.clone()], Verdict::Fail) == 0 {
                continue;
            }
            let (rows, outputs) = (self.rows.select(&Vec::from_iter(rows.clone())), &case.outputs[run.clone()]);
            let part = Case { rows: &rows, outputs, references: &case.references[run.clone()], ..*case };
            for diagnosis in part.diagnose(&points[run.clone()], budget) {
                if found.iter().all(|known| known.name != diagnosis.name) {
                    found.push(Diagnosis { detail: format!("at {words}, {}", diagnosis.detail), ..diagnosis });
                }
            }
        }
        found
    }

    /// Why rows that pass show nothing, if so. One at least must tell its value from 0, and a second if the first serves
    /// to fit a constant. Someone who gives the zeros of a function as inputs means to test those.
    fn vacuity(&self, points: &[Point], needs_two: bool) -> Option<&'static str> {
        let zeros_count = self.runs.is_empty() && self.subject.model().is_none()
            || self.subject.full_sum().is_some() && points.len() == 1;
        let width = points.len() / self.rows.count();
        let tells = |point: &Point| point.is_telling || zeros_count && !point.expected.excludes_zero();
        let mut telling = (0..points.len()).filter(|&row| points[row].verdict == Verdict::Pass && tells(&points[row]));
        match telling.next().map(|at| (self.rows.copy_of_row(at / width), at % width)) {
            None if self.subject.full_sum().is_some() => {
                Some("every entry is within its allowance of 0, so zeros would pass too")
            }
            None => Some("a program of zeros would pass these rows too; give --inputs with values above the allowance"),
            Some(first) if needs_two && telling.all(|at| (self.rows.copy_of_row(at / width), at % width) == first) => {
                Some("the constant is read off the only row that is not 0, so that row could not have failed")
            }
            Some(_) => None,
        }
    }
}

impl Case<'_> {
    /// The row to report where none fails, whose point is made to have its whole allowance.
    fn worst_pass(&self, points: &mut [Point], among: Range<usize>, budget: &Budget) -> Option<usize> {
        let finalists = ranked(points, among, FINALISTS);
        if !self.judge.is_hasty {
            return finalists.first().copied();
        }
        let (width, rows) = (self.judge.width, Vec::from_iter(finalists.iter().map(|at| at / self.judge.width)));
        let whole = self.again(&rows, Judge { is_hasty: false, ..self.judge }, budget);
        let places = Vec::from_iter(rows.iter().flat_map(|row| row * width..(row + 1) * width));
        let passes = Vec::from_iter(places.into_iter().zip(whole).filter(|(_, point)| point.verdict == Verdict::Pass));
        let worst = passes.iter().rev().max_by(|a, b| a.1.gravity().total_cmp(&b.1.gravity()))?.0;
        passes.into_iter().for_each(|(at, point)| points[at] = point);
        Some(worst)
    }

    /// Fails if the errors are just those that printing the inputs would cause. The files then do not say whether the
    /// program is wrong, or was given longer numbers than these.
    fn refuse_rounded_inputs(&self, points: &[Point], budget: &Budget) -> Result<(), Refusal> {
        let is_suspect = |printing: &Printing| !self.judge.has_rounded_inputs && printing.length() >= SUSPECT_DIGITS;
        let Some(printing) = self.rows.printing.filter(is_suspect) else { return Ok(()) };
        let lenient = Judge { has_rounded_inputs: true, is_hasty: false, ..self.judge };
        let is_explained = |rows: &[usize]| {
            let points = self.again(rows, lenient, budget);
            let typical = points.iter().filter(|point| point.gravity() > 0.02).count();
            diagnosis::all_pass(&points) && (rows.len() == 1 || 3 * typical > rows.len())
        };
        let worst = ranked(points, 0..points.len(), 1)[0] / self.judge.width;
        if is_explained(&[worst]) && is_explained(&Vec::from_iter(0..self.rows.count())) {
            let cause = format!("the inputs are printed to {printing}, and that rounding would explain every error");
            return Err(format!("{cause}; save the inputs that the program had as .npy, or with 17 digits").into());
        }
        Ok(())
    }

    /// Some rows under another judge. They are undecided if the budget is spent.
    fn again(&self, rows: &[usize], judge: Judge, budget: &Budget) -> Vec<Point> {
        let outputs: Vec<Output> = self.of_rows(self.outputs, rows);
        let references = self.subject.references(&self.rows.select(rows), &judge, &outputs, 0, budget);
        references.map_or_else(|_| vec![Point::undecided(); outputs.len()], |found| judge.points(&found, &outputs))
    }
}

impl Subject {
    pub(super) fn detail(
        &self,
        row: usize,
        point: Point,
        rows: &Rows,
        outputs: &Outputs,
        found: &[Diagnosis],
    ) -> Worst {
        let (input, width) = (&rows.copy_of_row(row), outputs.shape.iter().product::<usize>());
        Worst {
            row,
            input: if self.full_sum().is_some() { Vec::new() } else { input.to_vec() },
            output: outputs.entries[row * width + point.entry].value,
            hidden: self.amplitudes().and_then(|state| state.suspect(input, diagnosis::suspicion(found))),
            entry: self.label(self.column(input, point.entry), &outputs.shape),
            point,
        }
    }
}

/// The gravest point of each row.
pub(super) fn by_row(points: Vec<Point>, width: usize) -> Vec<Point> {
    let gravest = |row: &[Point]| {
        let order = |a: &usize, b: &usize| {
            row[*a].verdict.cmp(&row[*b].verdict).then(row[*a].gravity().total_cmp(&row[*b].gravity()))
        };
        let entry = (0..width).rev().max_by(order).expect("a row has an output");
        Point { entry, ..row[entry].clone() }
    };
    if width == 1 { points } else { points.chunks(width).map(gravest).collect() }
}

pub(super) fn count(points: &[Point], verdict: Verdict) -> usize {
    points.iter().filter(|point| point.verdict == verdict).count()
}

/// Up to `count` of the rows that pass or fail, the worst first, and of equal ones the earliest.
pub(super) fn ranked(points: &[Point], among: Range<usize>, count: usize) -> Vec<usize> {
    let mut rows: Vec<usize> =
        among.filter(|&row| matches!(points[row].verdict, Verdict::Pass | Verdict::Fail)).collect();
    let order = |a: &usize, b: &usize| {
        let (p, q) = (&points[*a], &points[*b]);
        q.verdict.cmp(&p.verdict).then(q.gravity().total_cmp(&p.gravity())).then(a.cmp(b))
    };
    if count < rows.len() {
        rows.select_nth_unstable_by(count, order);
        rows.truncate(count);
    }
    rows.sort_by(order);
    rows
}
