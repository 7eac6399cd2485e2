//! An audit whose inputs are ours.

use super::judge::{Judge, Verdict};
use super::{Findings, Refusal, Rows, Rules, Subject, audit, one_for_each, provoke};
use crate::array::Floats;
use crate::budget::Budget;
use num_complex::Complex64;

/// Each round of shrinking runs the program once.
const ROUNDS: usize = 6;

/// Gives a value for each row of an array.
pub type Program<'a> = &'a (dyn Fn(Floats, &Budget) -> Result<Floats, Refusal> + Sync);

/// A program to audit.
pub struct Run<'a> {
    /// The program.
    pub program: Program<'a>,
    /// The one row to try, in place of those that provoke faults.
    pub at: Option<Vec<Complex64>>,
    /// The length of a function's argument, if that is an array.
    pub length: Option<usize>,
    /// Whether a function is tried only at real numbers.
    pub only_real: bool,
    /// A new budget, for each run of the program and each comparison.
    pub budget: &'a (dyn Fn() -> Budget + Sync),
}

/// What a run found, beside the findings of its rows.
#[derive(Clone, Debug, Default)]
pub struct Exploration {
    /// A plainer input that fails too, with its output and what that should be.
    pub shrunk: Option<super::Worst>,
    /// What was left out, and why.
    pub remarks: Vec<String>,
}

/// Runs the program on inputs that provoke faults, and shrinks a failure. A function that passes at real numbers is
/// then tried at complex ones.
pub fn run(subject: &Subject, run: &Run, rules: Rules) -> Result<(Findings, Exploration), Refusal> {
    let shape = match subject {
        Subject::State(state) => vec![state.values.len()],
        Subject::Function(function) if function.arity() > 1 => vec![function.arity()],
        Subject::Function(_) => Vec::from_iter(run.length.or(run.at.as_ref().map(Vec::len).filter(|&count| count > 1))),
    };
    let (mut exploration, width) = (Exploration::default(), shape.iter().product::<usize>());
    (run.budget)().allow(width as u128 * (1 << 18))?;
    let mut rows = match (&run.at, subject.state()) {
        (Some(row), _) if row.len() != width => return Err(format!("--at needs {width} numbers").into()),
        (Some(row), _) => Rows::new(shape.clone(), [row.clone()]),
        (None, Some(state)) => provoke::configurations(state),
        (None, None) => provoke::arguments(&shape, &provoke::reals()),
    };
    let mut is_complex = rows.entries.iter().any(|entry| entry.im != 0.0);
    let mut outputs = run.outputs(subject, &mut rows, is_complex)?;
    let mut findings = audit(subject, &rows, &outputs, rules, None, &(run.budget)())?;
    if subject.state().is_none() && run.at.is_none() && !run.only_real && findings.verdict() != Verdict::Fail {
        let mut more = provoke::arguments(&shape, &provoke::complexes());
        match run.outputs(subject, &mut more, true) {
            Ok(further) if further.im.is_some() || further.re.len() != more.count() => {
                let real =
                    std::mem::replace(&mut findings, audit(subject, &more, &further, rules, None, &(run.budget)())?);
                findings.points.extend(real.points);
                findings.obstacle = findings.obstacle.or(real.obstacle);
                (rows, outputs, is_complex) = (more, further, true);
            }
            Ok(_) => exploration.remarks.push("complex inputs were left out: the program's outputs are real".into()),
            Err(Refusal::Input(reason)) => {
                let reason = reason.lines().next().unwrap_or_default().trim_end_matches(". It said:");
                exploration.remarks.push(format!("complex inputs were left out: with them {reason}"));
            }
            Err(refusal) => return Err(refusal),
        }
    }
    // With a free constant no single row fails.
    if findings.verdict() == Verdict::Fail && run.at.is_none() && !rules.up_to_constant {
        let worst = findings.worst.as_ref().map(|worst| worst.input.clone()).unwrap_or_default();
        let judge = Judge::new(subject, &rows, &outputs, rules);
        exploration.shrunk = run.shrink(subject, &shape, worst, is_complex, judge, &findings);
    }
    Ok((findings, exploration))
}

impl Run<'_> {
    /// Runs the program. A function's rows are kept only if they are fair, and the type of the outputs can hold them.
    fn outputs(&self, subject: &Subject, rows: &mut Rows, is_complex: bool) -> Result<Floats, Refusal> {
        if let (Subject::Function(function), None) = (subject, &self.at) {
            *rows = function.fair(rows, is_complex, &(self.budget)());
        }
        let inputs = Floats::new([&[rows.count()], &rows.shape[..]].concat(), &rows.entries, is_complex);
        let mut outputs = (self.program)(inputs, &(self.budget)())?;
        let values = one_for_each(rows.count(), &outputs).map_err(|refusal| match refusal {
            Refusal::Input(reason) => format!("the program gave the wrong shape: {reason}").into(),
            other => other,
        })?;
        let Some(float) = outputs.float.filter(|_| subject.state().is_none() && self.at.is_none()) else {
            return Ok(outputs);
        };
        let fits = |x: f64| x == 0.0 || (float.min_normal()..=float.max_value()).contains(&x.abs());
        let kept: Vec<usize> =
            (0..rows.count()).filter(|&row| rows.row(row).iter().all(|x| fits(x.re) && fits(x.im))).collect();
        if !kept.is_empty() && kept.len() < rows.count() {
            *rows = rows.select(&kept);
            outputs.im = (values.len() < outputs.re.len() || outputs.im.is_some())
                .then(|| kept.iter().map(|&row| values[row].im).collect());
            (outputs.shape, outputs.re) = (vec![kept.len()], kept.iter().map(|&row| values[row].re).collect());
        }
        Ok(outputs)
    }

    /// A plainer row that fails too. A program that refuses the plainer rows ends the search.
    fn shrink(
        &self,
        subject: &Subject,
        shape: &[usize],
        mut row: Vec<Complex64>,
        is_complex: bool,
        judge: Judge,
        findings: &Findings,
    ) -> Option<super::Worst> {
        let mut best = None;
        for _ in 0..ROUNDS {
            let mut rows = Rows::new(shape.to_vec(), provoke::plainer(subject.state(), &row));
            let mut failure = || {
                let outputs = (rows.count() > 0).then(|| self.outputs(subject, &mut rows, is_complex))?.ok()?;
                let outputs = one_for_each(rows.count(), &outputs).ok()?;
                let points =
                    judge.points(&subject.references(&rows, &judge, &outputs, &(self.budget)()).ok()?, &outputs);
                let first = points.iter().position(|point| point.verdict == Verdict::Fail)?;
                Some(subject.detail(first, &rows, &outputs, &points, &findings.diagnoses))
            };
            let Some(found) = failure() else { break };
            row.clone_from(&found.input);
            best = Some(found);
        }
        best
    }
}
