//! An audit whose inputs are ours.

use super::findings::{Sample, by_row, count, ranked};
use super::function::Field;
use super::judge::{Judge, Point, Verdict};
use super::outputs::Outputs;
use super::{Findings, Function, Refusal, Rows, Rules, State, Subject, Worst, provoke};
use crate::array::{Float, Floats, reconcile};
use crate::budget::Budget;
use num_complex::Complex64;
use std::fmt;
use std::ops::Range;

/// Each round of shrinking runs the program once.
const ROUNDS: usize = 6;
/// A function with a real value at fewer of its real inputs is a complex one, and a program may not refuse the others.
const FEWEST_REAL_VALUES: usize = 8;

/// Gives a value or an array for each row of an array.
pub type Program<'a> = &'a (dyn Fn(Floats, &Budget) -> Result<Floats, Refusal> + Sync);

/// The type of the array that a program is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum InputType {
    /// Real numbers, or spins
    Float64,
    /// Spins, as NetKet holds them
    Int8,
    /// Complex numbers, whose imaginary parts may be 0
    Complex128,
}

/// A program to audit.
pub struct Run<'a> {
    /// The program.
    pub program: Program<'a>,
    /// The one row to try, in place of those that provoke faults.
    pub at: Option<Vec<Complex64>>,
    /// The length of a function's argument, if that is an array.
    pub length: Option<usize>,
    /// The one type of inputs to try.
    pub input_type: Option<InputType>,
    /// The most configurations to try.
    pub most_rows: Option<usize>,
    /// A new budget, for each run of the program and each comparison.
    pub budget: &'a (dyn Fn() -> Budget + Sync),
}

/// What a run found, beside the findings of its rows.
#[derive(Clone, Debug, Default)]
pub struct Exploration {
    /// How each kind of input came out.
    pub batches: Vec<Tally>,
    /// A plainer input that fails too, with its output and what that should be.
    pub shrunk: Option<Worst>,
    /// An input that was seen to fail when the program was given it alone, and its type.
    pub alone: Option<(Vec<Complex64>, InputType)>,
    /// What was left out, and why.
    pub remarks: Vec<String>,
}

/// The outcome of one run of the program.
#[derive(Clone, Debug)]
pub struct Tally {
    /// Words for its inputs.
    pub inputs: &'static str,
    /// How many rows it had.
    pub points: usize,
    /// How many of them fail.
    pub failed: usize,
    /// The worst of those.
    pub worst: Option<Worst>,
}

/// The inputs of one run of the program.
#[derive(Clone)]
struct Batch {
    words: &'static str,
    input_type: InputType,
    rows: Rows,
}

/// An audit under way.
struct Explorer<'a> {
    subject: &'a Subject,
    run: &'a Run<'a>,
    rules: Rules,
    shape: Vec<usize>,
    exploration: Exploration,
    /// The rows of the runs that met a limit, and why the first did.
    unfinished: Option<(usize, String)>,
}

/// Runs the program on inputs that provoke faults, and shrinks a failure.
pub fn run(subject: &Subject, run: &Run, rules: Rules) -> Result<(Findings, Exploration), Refusal> {
    let shape = match subject {
        _ if let Some(sum) = subject.full_sum() => {
            return Err(format!("the {} has no inputs to choose; give its value as the outputs", sum.of).into());
        }
        Subject::State(_) | Subject::Derived(_) => subject.row_shape(),
        Subject::Function(function) if function.arity() > 1 => vec![function.arity()],
        Subject::Function(_) => Vec::from_iter(run.length.or(run.at.as_ref().map(Vec::len).filter(|&count| count > 1))),
    };
    let width = shape.iter().product::<usize>();
    (run.budget)().allow(width as u128 * (1 << 18))?;
    if run.at.as_ref().is_some_and(|row| row.len() != width) {
        return Err(format!("--at needs {width} numbers").into());
    }
    let mut explorer = Explorer { subject, run, rules, shape, exploration: Exploration::default(), unfinished: None };
    let (mut findings, input_type) = match subject {
        Subject::State(state) => explorer.model(state)?,
        Subject::Derived(derived) => explorer.model(&derived.state)?,
        Subject::Function(function) => explorer.function(function)?,
    };
    if let Some((rows, reason)) = explorer.unfinished.take() {
        findings.points.extend(vec![Point::undecided(); rows]);
        findings.obstacle.get_or_insert(reason);
    }
    // With a free constant no single row fails.
    if findings.verdict() == Verdict::Fail && run.at.is_none() && !rules.up_to_constant {
        explorer.isolate(&findings, input_type);
    }
    Ok((findings, explorer.exploration))
}

impl Explorer<'_> {
    /// The same configurations in each type, of which the program may refuse one. The findings are the graver ones.
    fn model(&mut self, state: &State) -> Result<(Findings, InputType), Refusal> {
        let rows = match &self.run.at {
            Some(row) => Rows::new(self.shape.clone(), [row.clone()]),
            None => {
                let rows = provoke::configurations(state, || state.draw(&self.half_budget()));
                let rows = rows.thinned(self.run.most_rows.unwrap_or(usize::MAX));
                if let Some(derived) = self.subject.derived() { derived.chosen(rows)? } else { rows }
            }
        };
        if rows.count() == 0 {
            return Err("no configuration was found in the state's sector".to_owned().into());
        }
        let types = match self.run.input_type {
            Some(only) => vec![only.for_rows(&rows)?],
            None => [InputType::Float64].into_iter().chain(InputType::Int8.for_rows(&rows).ok()).collect(),
        };
        let (mut done, mut refusal) = (Vec::<(InputType, Outputs, Findings)>::new(), None);
        for input_type in types {
            let words = ["float64 spins", "int8 spins", "complex128 spins"][input_type as usize];
            let batch = Batch { words, input_type, rows: rows.clone() };
            let outputs = match self.outputs(&batch) {
                Ok(outputs) => outputs,
                Err(limit @ (Refusal::Overdue(_) | Refusal::Stop(_))) if done.is_empty() => return Err(limit),
                Err(other) => {
                    self.leave_out(&batch, &other);
                    refusal.get_or_insert(other);
                    continue;
                }
            };
            let findings = match done.first().filter(|(_, earlier, _)| earlier.is_identical(&outputs)) {
                Some((.., findings)) => findings.clone(),
                None => self.examine(&rows, &outputs, &[(0..rows.count(), words)])?,
            };
            let (failed, worst) = (findings.count(Verdict::Fail), findings.worst.clone());
            let worst = worst.filter(|_| failed > 0);
            self.exploration.batches.push(Tally { inputs: words, points: rows.count(), failed, worst });
            done.push((input_type, outputs, findings));
        }
        let gravest = done.into_iter().rev().max_by_key(|(.., findings)| findings.verdict());
        gravest
            .map(|(input_type, _, findings)| (findings, input_type))
            .ok_or_else(|| refusal.expect("one type is tried"))
    }

    /// Each kind of input, of which the program may refuse all but the first. The type is that of the worst row.
    fn function(&mut self, function: &Function) -> Result<(Findings, InputType), Refusal> {
        let (mut rows, mut outputs) = (Rows::new(self.shape.clone(), []), Outputs::default());
        let (mut runs, mut types) = (Vec::new(), Vec::new());
        for batch in self.arguments(function)? {
            let is_optional = !runs.is_empty();
            match self.outputs(&batch) {
                Err(refusal) if !is_optional => return Err(refusal),
                Err(refusal) => self.leave_out(&batch, &refusal),
                Ok(found)
                    if is_optional && !found.entries[0].is_complex && batch.input_type == InputType::Complex128 =>
                {
                    self.leave_out(&batch, &"the program's outputs are real".to_owned().into());
                }
                Ok(found) => {
                    runs.push((rows.count()..rows.count() + batch.rows.count(), batch.words));
                    types.push(batch.input_type);
                    rows = rows.like(rows.entries().iter().chain(batch.rows.entries()).copied());
                    outputs.append(found);
                }
            }
        }
        let findings = self.examine(&rows, &outputs, &runs)?;
        for (run, inputs) in &runs {
            let (points, failed) = (&findings.points, count(&findings.points[run.clone()], Verdict::Fail));
            let worst = ranked(points, run.clone(), failed.min(1)).pop();
            let worst = worst.map(|row| self.subject.detail(row, points[row].clone(), &rows, &outputs, &[]));
            self.exploration.batches.push(Tally { inputs, points: run.len(), failed, worst });
        }
        let row = findings.worst.as_ref().map_or(0, |worst| worst.row);
        Ok((findings, types[runs.partition_point(|(run, _)| run.end <= row)]))
    }

    fn arguments(&self, function: &Function) -> Result<Vec<Batch>, Refusal> {
        let real_type = self.run.input_type.unwrap_or(InputType::Float64);
        let real = |words, rows: Rows| Ok::<_, Refusal>(Batch { words, input_type: real_type.for_rows(&rows)?, rows });
        let complex = |rows| Batch { words: "complex inputs", input_type: InputType::Complex128, rows };
        if let Some(row) = &self.run.at {
            let rows = Rows::new(self.shape.clone(), [row.clone()]);
            let is_complex = self.run.input_type.is_none() && row.iter().any(|entry| entry.im != 0.0);
            return Ok(vec![if is_complex { complex(rows) } else { real("the input", rows)? }]);
        }
        let reals = provoke::arguments(&self.shape, &provoke::reals());
        let mut batches = vec![real("real inputs", reals.clone())?];
        let (fair, fields) = self.fair(function, &reals);
        let [real_valued, others] = [Field::Real, Field::Complex]
            .map(|wanted| fair.select(&Vec::from_iter((0..fields.len()).filter(|&row| fields[row] == wanted))));
        if real_valued.count() < FEWEST_REAL_VALUES {
            batches[0].rows = fair;
        } else {
            batches[0].rows = real_valued;
            batches.push(real("real inputs whose value is complex", others)?);
        }
        if !self.rules.only_real && self.run.input_type != Some(InputType::Float64) {
            batches.push(complex(self.fair(function, &provoke::arguments(&self.shape, &provoke::complexes())).0));
        }
        batches.retain(|batch| batch.rows.count() > 0);
        // With no fair row, the first one stays, to say why.
        Ok(if batches.is_empty() { vec![real("real inputs", reals.select(&[0]))?] } else { batches })
    }

    /// The rows at which a program can be expected to work, rounded to its type, and the kind of value at each.
    fn fair(&self, function: &Function, rows: &Rows) -> (Rows, Vec<Field>) {
        let float = self.rules.float.unwrap_or(Float::Double);
        let rows = rows.select(&Vec::from_iter((0..rows.count()).filter(|&row| rows.fits(row, float))));
        let rows = rows.like(rows.entries().iter().map(|z| Complex64::new(float.round(z.re), float.round(z.im))));
        let fields = function.fields(&rows, &self.half_budget());
        let kept = Vec::from_iter((0..rows.count()).filter(|&row| fields[row].is_some()));
        (rows.select(&kept), fields.into_iter().flatten().collect())
    }

    /// For choosing inputs, which is only a part of the work.
    fn half_budget(&self) -> Budget {
        let budget = (self.run.budget)();
        budget.lasting(budget.remaining() / 2)
    }

    fn outputs(&self, Batch { rows, input_type, .. }: &Batch) -> Result<Outputs, Refusal> {
        let shape = [&[rows.count()], &rows.shape[..]].concat();
        let mut inputs = Floats::new(shape, rows.entries(), *input_type == InputType::Complex128);
        inputs.float = inputs.float.filter(|_| *input_type != InputType::Int8);
        let outputs = (self.run.program)(inputs.clone(), &(self.run.budget)())?;
        let shape = self.subject.value_shape(rows, &(self.run.budget)());
        let is_table = shape.is_empty() && rows.shape.len() < 2;
        let outputs = if is_table { reconcile(inputs, outputs, Some(rows.width()))?.1 } else { outputs };
        Outputs::new(rows.count(), shape, &outputs)
            .map_err(|reason| format!("the program gave the wrong shape: {reason}").into())
    }

    fn examine(
        &self,
        rows: &Rows,
        outputs: &Outputs,
        runs: &[(Range<usize>, &'static str)],
    ) -> Result<Findings, Refusal> {
        let runs = if self.run.at.is_some() { &[] } else { runs };
        Sample { subject: self.subject, rows, outputs, runs }.examine(self.rules, None, &(self.run.budget)())
    }

    /// A program may refuse a kind of input. To run out of time is no refusal, and leaves the rows undecided.
    fn leave_out(&mut self, Batch { words, rows, .. }: &Batch, refusal: &Refusal) {
        let reason = refusal.to_string();
        let reason = reason.lines().next().unwrap_or_default().trim_end_matches(". It said:");
        match refusal {
            Refusal::Overdue(_) | Refusal::Stop(_) => {
                self.unfinished.get_or_insert((0, format!("{words}: {reason}"))).0 += rows.count();
            }
            _ => self.exploration.remarks.push(format!("{words} were left out: with them {reason}")),
        }
    }

    /// Finds a plain row that fails, and sees that it does so alone. An output may depend on the other rows.
    fn isolate(&mut self, findings: &Findings, input_type: InputType) {
        let Some(worst) = &findings.worst else { return };
        let mut shrunk: Option<Worst> = None;
        // A row of another quantity can take as long as thousands of amplitudes.
        for _ in 0..if self.subject.derived().is_some() { 0 } else { ROUNDS } {
            let row = &shrunk.as_ref().unwrap_or(worst).input;
            let mut rows = Rows::new(self.shape.clone(), provoke::plainer(self.subject.state(), row));
            if let Subject::Function(function) = self.subject {
                rows = self.fair(function, &rows).0;
            }
            let plainer = self.first_failure(rows, input_type, findings).filter(|found| found.input != *row);
            let Some(plainer) = plainer else { break };
            shrunk = Some(plainer);
        }
        let fails_alone = |row: &Worst| {
            self.first_failure(Rows::new(self.shape.clone(), [row.input.clone()]), input_type, findings).is_some()
        };
        let shrunk = shrunk.filter(fails_alone);
        let alone = shrunk.as_ref().or_else(|| Some(worst).filter(|worst| fails_alone(worst)));
        self.exploration.alone = alone.map(|row| (row.input.clone(), input_type));
        self.exploration.shrunk = shrunk;
        if self.exploration.alone.is_none() {
            self.exploration.remarks.push("the worst row was not seen to fail alone, without the other rows".into());
        }
    }

    /// None also if the program refuses the rows.
    fn first_failure(&self, rows: Rows, input_type: InputType, findings: &Findings) -> Option<Worst> {
        let batch = Some(Batch { words: "", input_type, rows }).filter(|batch| batch.rows.count() > 0)?;
        let (rows, outputs) = (&batch.rows, self.outputs(&batch).ok()?);
        let judge = Judge::new(self.subject, rows, &outputs, self.rules);
        let references = self.subject.references(rows, &judge, &outputs.entries, 0, &(self.run.budget)()).ok()?;
        let points = by_row(judge.points(&references, &outputs.entries), judge.width);
        let first = points.iter().position(|point| point.verdict == Verdict::Fail)?;
        Some(self.subject.detail(first, points[first].clone(), rows, &outputs, &findings.diagnoses))
    }
}

impl InputType {
    /// This type, if it holds the rows.
    fn for_rows(self, rows: &Rows) -> Result<Self, Refusal> {
        let holds = |z: &Complex64| match self {
            InputType::Float64 => z.im == 0.0,
            InputType::Int8 => z.im == 0.0 && z.re == f64::from(z.re as i8),
            InputType::Complex128 => true,
        };
        match rows.entries().iter().find(|entry| !holds(entry)) {
            Some(&entry) => Err(format!("{self} cannot hold the input {}", super::spelled(&[entry])).into()),
            None => Ok(self),
        }
    }
}

impl fmt::Display for InputType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["float64", "int8", "complex128"][*self as usize])
    }
}
