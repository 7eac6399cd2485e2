//! A function of a claims file, evaluated by the engine at rows of numbers.

use super::judge::{Judge, Verdict};
use super::outputs::Output;
use super::{PREC, Reference, Refusal, Rows, SLACK, middle};
use crate::array::{Float, Floats};
use crate::budget::{Budget, Stop};
use crate::decide::{self, Demand, Failure, Precision, Shown};
use crate::evaluate::{Effort, Evaluator};
use crate::expand::{Expander, Value};
use crate::number::{Ball, Rational};
use crate::syntax::{Diagnostic, Expr, ExprKind, Operator, Program, Span};
use crate::term::{Term, Terms};
use num_complex::{Complex, Complex64};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::sync::Arc;
use std::time::Duration;

/// Calls that are expanded together share the work on the file's constants.
const BATCH: usize = 32;
/// Enough to see the effect of one rounding of an input.
const DIGITS: u32 = 24;
/// How far an input on a cut is moved off it, for its size. No double can tell.
const NUDGE: f64 = 1e-80;
/// Room for what the sum of the changes that each rounded input makes leaves out, which is of the second order.
const CROSS_TERMS: f64 = 1.125;

/// A value with no finite enclosure at these bits is undefined or beyond the range of balls, and is given [`GLANCE`].
const PROBES: [u32; 2] = [64, 4096];
const GLANCE: Duration = Duration::from_millis(250);

/// The exact entries of a row.
pub(super) type Arguments = Vec<Complex<Rational>>;

/// The least field that holds a value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Field {
    Real,
    Complex,
}

/// A definition with parameters, whose value is a number or an array.
#[derive(Clone)]
pub struct Function {
    program: Arc<Program>,
    index: usize,
    precision: Precision,
}

impl Function {
    /// The definition that the end of the file sees under `name`, if it has parameters.
    pub fn new(program: Arc<Program>, name: &str) -> Option<Self> {
        let index = program.definitions().iter().rposition(|definition| definition.name == name)?;
        Some(Function { program, index, precision: Precision::Enclosed(DIGITS) })
            .filter(|function| function.arity() > 0 && function.program.defines(name))
    }

    /// The same, for values that are compared as doubles. Those need not spend a million bits on `log(1 + exp(-10^6))`.
    pub fn for_doubles(self) -> Self {
        Function { precision: Precision::EnclosedOrTiny(DIGITS), ..self }
    }

    /// How many parameters it has.
    pub fn arity(&self) -> usize {
        self.program.definitions()[self.index].parameters.len()
    }

    /// Several parameters take a column each. One takes the axes that the outputs do not have, or else the fewest with
    /// which its value is an array that fits them.
    pub(super) fn row_shape(
        &self,
        inputs: &Floats,
        outputs: Option<&Floats>,
        budget: &Budget,
    ) -> Result<Vec<usize>, Refusal> {
        let (arity, given) = (self.arity(), &inputs.shape[..]);
        if arity > 1 {
            return match given.last() == Some(&arity) {
                true => Ok(vec![arity]),
                false => Err(format!("{arity} parameters need {arity} columns, and the inputs are {given:?}").into()),
            };
        }
        let count = |axes: usize| given[..axes].iter().product::<usize>();
        let fits = |axes: usize, size: usize| {
            let is_met = |outputs: &Floats| {
                [1, 1 + usize::from(outputs.has_two_columns())]
                    .map(|parts| parts * size * count(axes))
                    .contains(&outputs.re.len())
            };
            outputs.is_none_or(is_met)
        };
        let value_shape = |shape: &[usize]| {
            self.value_shape(shape, &Vec::from_iter(inputs.entries().take(shape.iter().product())), budget)
        };
        let exactly = (0..=given.len()).find(|&axes| outputs.is_some_and(|outputs| outputs.re.len() == count(axes)));
        // Where nothing fits, the message about the number of outputs is the one to give.
        let shape = &given[exactly.or((0..=given.len()).find(|&axes| fits(axes, 1))).unwrap_or(1).min(given.len())..];
        let plain = if shape.iter().all(|&length| length == 1) { &[] } else { shape };
        let gives_array = |&axes: &usize| {
            value_shape(&given[axes..]).is_some_and(|shape| !shape.is_empty() && fits(axes, shape.iter().product()))
        };
        let is_plain = value_shape(plain).is_some_and(|shape| shape.is_empty()) && fits(given.len() - shape.len(), 1);
        let axes = if is_plain { None } else { (0..=given.len()).rev().find(gives_array) };
        Ok(axes.map_or(plain, |axes| &given[axes..]).to_vec())
    }

    /// The shape of the value at a row, if it is a number or an array.
    pub(super) fn value_shape(&self, shape: &[usize], row: &[Complex64], budget: &Budget) -> Option<Vec<usize>> {
        let call = self.call(shape, &arguments(row));
        match Expander::new(&self.program, budget).expression(&call).ok()?.body {
            Value::Number(_) | Value::Empty(_) => Some(Vec::new()),
            Value::Array(array) => Some(array.shape().to_vec()),
            _ => None,
        }
    }

    /// The function with one part of its formula changed, and the text of that part. Parts are counted outside in.
    pub(super) fn with_part(&self, mut place: usize, change: fn(Expr) -> Expr) -> Option<(Self, String)> {
        fn visit(expr: &mut Expr, place: &mut usize, change: fn(Expr) -> Expr, found: &mut Option<Span>) {
            expr.for_each_child(|child| match place.checked_sub(1) {
                _ if found.is_some() => {}
                None => (*found, *child) = (Some(child.span), Expr { span: child.span, ..change(child.clone()) }),
                Some(rest) => {
                    *place = rest;
                    visit(child, place, change, found);
                }
            });
        }
        let (mut program, mut found) = (Program::clone(&self.program), None);
        visit(&mut program.definition_mut(self.index).body, &mut place, change, &mut found);
        let span = found?;
        Some((Function { program: program.into(), ..self.clone() }, self.program.text(span).into()))
    }

    /// One for each entry of each row's value. The entries of an array share the allowance of the one that has most.
    pub(super) fn references(&self, rows: &Rows, judge: &Judge, outputs: &[Output], budget: &Budget) -> Vec<Reference> {
        let (u, width) = (judge.float.unit_roundoff(), judge.width);
        let verdict = |row: usize, references: &[Reference]| {
            references
                .iter()
                .zip(&outputs[row * width..])
                .map(|(reference, &output)| judge.point(reference, output).verdict)
                .max()
        };
        let known = |row: usize, call: &Arguments, values: Vec<Ball>| {
            let size = values.iter().map(|value| middle(value).norm().min(f64::MAX)).fold(0.0, f64::max);
            let allowing = |allowance| {
                Vec::from_iter(values.iter().map(|value| Reference::Known { value: value.clone(), allowance }))
            };
            let plain = allowing(SLACK * u * size);
            if judge.rules.tolerance.is_some() || judge.is_hasty && verdict(row, &plain) == Some(Verdict::Pass) {
                return Ok(plain);
            }
            let changes = |steps: Vec<Rational>, side: usize| {
                let changes = self.changes(&rows.shape, call, &values, steps, budget)?;
                Ok::<f64, String>(
                    (0..width).map(|entry| changes.iter().map(|each| each[entry][side]).sum()).fold(0.0, f64::max),
                )
            };
            // Unlike a derivative a change is finite at a branch point. The lesser counts, so that a jump allows nothing.
            let movement = changes(call.iter().flat_map(|x| [&x.re, &x.im]).map(|part| part * &exact(u)).collect(), 0)?;
            // The input before it was printed may lie on either side.
            let half_units = rows.row_roundings(row).iter().flatten().filter(|_| judge.has_rounded_inputs);
            let printed = changes(half_units.copied().map(exact).collect(), 1)?;
            Ok::<_, String>(allowing(SLACK * u * size + SLACK * movement + CROSS_TERMS * printed))
        };
        let reference = |(row, (values, call)): (usize, (Result<Vec<Ball>, Failure>, &Arguments))| {
            let values = match values {
                Ok(values) => values,
                Err(Failure::Error(diagnostic)) => return vec![Reference::Undefined(diagnostic.into()); width],
                Err(Failure::Undecided(reason)) => return vec![Reference::Open(reason); width],
            };
            let may_be_on_cut = values
                .iter()
                .zip(&outputs[row * width..])
                .any(|(value, output)| value.im().excludes_zero() && output.value.is_finite());
            let ours = known(row, call, values).unwrap_or_else(|reason| vec![Reference::Open(reason); width]);
            let theirs = || {
                let call = off_the_axes(rows.row(row))
                    .filter(|_| may_be_on_cut && verdict(row, &ours) == Some(Verdict::Fail))?;
                let values =
                    self.values(&rows.shape, std::slice::from_ref(&call), width, budget).swap_remove(0).ok()?;
                known(row, &call, values).ok().filter(|references| verdict(row, references) == Some(Verdict::Pass))
            };
            match theirs() {
                Some(references) => references,
                None if may_be_on_cut && budget.poll().is_err() => vec![Reference::Open(Stop::Time.to_string()); width],
                None => ours,
            }
        };
        let calls: Vec<Arguments> = rows.iter().map(arguments).collect();
        let is_spin = |x: &Complex<Rational>| x.im.is_zero() && x.re.to_i64().is_some_and(|x| (-2..=2).contains(&x));
        let is_spins = |call: &Arguments| call.iter().all(is_spin);
        let is_plain: Vec<bool> = calls
            .par_iter()
            .map(|call| is_spins(call) || self.rough_value(&rows.shape, call, budget).is_some())
            .collect();
        let plain: Vec<Arguments> =
            calls.iter().zip(&is_plain).filter(|(_, is)| **is).map(|(call, _)| call.clone()).collect();
        let mut found = self.values(&rows.shape, &plain, width, budget).into_iter();
        let glance = |call: &Arguments| {
            let short = budget.lasting(GLANCE.min(budget.remaining()));
            match self.values(&rows.shape, std::slice::from_ref(call), width, &short).swap_remove(0) {
                Err(Failure::Undecided(_)) if budget.poll().is_ok() => {
                    Err(Failure::Undecided("a step is too large to be enclosed, or may be undefined".into()))
                }
                value => value,
            }
        };
        let values: Vec<_> = is_plain.iter().map(|&is| is.then(|| found.next()).flatten()).collect();
        let values =
            values.into_par_iter().zip(&calls).map(|(value, call)| (value.unwrap_or_else(|| glance(call)), call));
        values.enumerate().flat_map_iter(reference).collect()
    }

    /// The kind of value at each row, if it has one that a double holds. A row that the budget does not reach counts as real.
    pub(super) fn fields(&self, rows: &Rows, budget: &Budget) -> Vec<Option<Field>> {
        let field = |row: usize| match self.rough_value(&rows.shape, &arguments(rows.row(row)), budget) {
            Some(values) if !values.iter().all(|value| middle(value).is_finite()) => None,
            Some(values) => {
                Some(if values.iter().any(|value| value.im().excludes_zero()) { Field::Complex } else { Field::Real })
            }
            None => budget.poll().err().map(|_| Field::Real),
        };
        (0..rows.count()).into_par_iter().map(field).collect()
    }

    /// Whether some part of the formula is too large or too small for a type, at this row.
    pub(super) fn leaves_range(&self, shape: &[usize], row: &[Complex64], float: Float, budget: &Budget) -> bool {
        let search = |terms: &mut Terms, entries: &[Term]| {
            let (mut steps, mut seen, mut closed) = (entries.to_vec(), FxHashSet::default(), Vec::new());
            while let Some(step) = steps.pop() {
                closed.extend(terms.free(step).is_empty().then_some(step));
                steps.extend(terms.node(step).children().into_iter().filter(|&child| seen.insert(child)));
            }
            let mut evaluator = Evaluator::new(terms, Effort { precision: PROBES[0], terms: 0 }, budget);
            closed.into_iter().find(|&step| {
                let Ok(value) = evaluator.value(step) else { return false };
                let ball = evaluator.numbers.ball(&value);
                ball.excludes_zero() && !(float.min_normal()..=float.max_value()).contains(&middle(&ball).norm())
            })
        };
        self.with_term(shape, &arguments(row), budget, search).is_some()
    }

    /// A finite enclosure of each entry, if those are cheap. It says nothing of whether the value is defined.
    fn rough_value(&self, shape: &[usize], entries: &Arguments, budget: &Budget) -> Option<Vec<Ball>> {
        self.with_term(shape, entries, budget, |terms, entries| {
            PROBES.into_iter().find_map(|precision| {
                let mut evaluator = Evaluator::new(terms, Effort { precision, terms: 0 }, budget);
                let enclose = |&term: &Term| {
                    let value = evaluator.value(term).ok()?;
                    Some(evaluator.numbers.ball(&value).into_owned()).filter(Ball::is_finite)
                };
                entries.iter().map(enclose).collect()
            })
        })
    }

    fn with_term<T>(
        &self,
        shape: &[usize],
        entries: &Arguments,
        budget: &Budget,
        work: impl FnOnce(&mut Terms, &[Term]) -> Option<T>,
    ) -> Option<T> {
        let call = self.call(shape, entries);
        let mut expander = Expander::new(&self.program, budget);
        let entries = match expander.expression(&call).ok()?.body {
            Value::Number(term) | Value::Empty(term) => [term].into(),
            Value::Array(array) => expander.entries(&array).ok()?,
            _ => return None,
        };
        work(&mut expander.terms, &entries)
    }

    fn call(&self, shape: &[usize], entries: &Arguments) -> Expr {
        let span = self.program.definitions()[self.index].span;
        let arguments = match self.arity() {
            1 => vec![literal(shape, entries, span)],
            _ => entries.chunks(1).map(|entry| literal(&[], entry, span)).collect(),
        };
        Expr { kind: ExprKind::Defined(self.index, arguments), span }
    }

    /// The lesser and the greater change in each entry of the value when one part of one entry moves up or down by its step.
    ///
    /// A direction in which there is no value does not count, so an entry that cannot move, such as an index, gives 0.
    fn changes(
        &self,
        shape: &[usize],
        call: &Arguments,
        values: &[Ball],
        steps: Vec<Rational>,
        budget: &Budget,
    ) -> Result<Vec<Vec<[f64; 2]>>, String> {
        let mut calls = Vec::new();
        for (place, step) in steps.iter().enumerate().filter(|(_, step)| !step.is_zero()) {
            for step in [step.clone(), -step] {
                let mut moved = call.clone();
                let part = if place % 2 == 0 { &mut moved[place / 2].re } else { &mut moved[place / 2].im };
                *part = &*part + &step;
                calls.push(moved);
            }
        }
        let change = |moved: &Result<Vec<Ball>, Failure>, entry: usize| match moved {
            Ok(moved) => Ok(Some(middle(&moved[entry].sub(&values[entry], PREC)).norm())),
            Err(Failure::Error(_)) => Ok(None),
            Err(Failure::Undecided(reason)) => Err(reason.clone()),
        };
        let extremes = |pair: &[_], entry: usize| {
            let both = change(&pair[0], entry)?.into_iter().chain(change(&pair[1], entry)?);
            Ok([f64::min, f64::max].map(|pick| both.clone().reduce(pick).unwrap_or(0.0)))
        };
        let moved = self.values(shape, &calls, values.len(), budget);
        moved.chunks(2).map(|pair| (0..values.len()).map(|entry| extremes(pair, entry)).collect()).collect()
    }

    /// The `width` entries of the value at each row of this shape.
    pub(super) fn values(
        &self,
        shape: &[usize],
        calls: &[Arguments],
        width: usize,
        budget: &Budget,
    ) -> Vec<Result<Vec<Ball>, Failure>> {
        let span = self.program.definitions()[self.index].span;
        let call = |entries: &Arguments| self.call(shape, entries);
        let together = |calls: &[Arguments]| {
            budget.poll()?;
            let expr = Expr { kind: ExprKind::Array(calls.iter().map(call).collect()), span };
            let demand = Demand { exact: false, precision: self.precision };
            match decide::value(&self.program, &expr, demand, budget)? {
                Shown::Numbers(tensor) if tensor.entries.len() == calls.len() * width => Ok(Vec::from_iter(
                    tensor
                        .entries
                        .chunks(width)
                        .map(|row| Vec::from_iter(row.iter().map(|number| number.ball.clone()))),
                )),
                Shown::Numbers(_) => {
                    Err(Failure::Undecided("its value has another shape than that of the first row".into()))
                }
                Shown::Truth(_) => Err(Failure::Error(Diagnostic::new(
                    span,
                    "an audit needs a function whose value is a number or an array",
                ))),
            }
        };
        let batch = |calls: &[Arguments]| match together(calls) {
            Ok(values) => values.into_iter().map(Ok).collect::<Vec<_>>(),
            Err(failure) if calls.len() == 1 => vec![Err(failure)],
            Err(_) => calls.chunks(1).map(|call| Ok(together(call)?.swap_remove(0))).collect(),
        };
        calls.par_chunks(BATCH).flat_map_iter(batch).collect()
    }
}

fn exact(x: f64) -> Rational {
    Rational::from_f64(x).expect("inputs are finite")
}

fn arguments(row: &[Complex64]) -> Arguments {
    row.iter().map(|x| Complex { re: exact(x.re), im: exact(x.im) }).collect()
}

/// The row with each number on an axis moved off it, to the side that the sign of its zero names. That is the side of a
/// cut that C and NumPy take (Kahan, "Branch cuts for complex elementary functions", 1987). None if there is no such number.
fn off_the_axes(row: &[Complex64]) -> Option<Arguments> {
    let part = |x: f64, other: f64| if x == 0.0 { &exact(NUDGE.copysign(x)) * &exact(other.abs()) } else { exact(x) };
    let is_on_axis = |z: &Complex64| (z.re == 0.0) != (z.im == 0.0);
    let moved = row.iter().map(|z| Complex { re: part(z.re, z.im), im: part(z.im, z.re) });
    row.iter().any(is_on_axis).then(|| moved.collect())
}

fn literal(shape: &[usize], entries: &[Complex<Rational>], span: Span) -> Expr {
    let expr = |kind| Expr { kind, span };
    let Some((&length, rest)) = shape.split_first() else {
        let (re, im) = (expr(ExprKind::Number(entries[0].re.to_rug())), entries[0].im.clone());
        return match im.is_zero() {
            true => re,
            false => {
                expr(ExprKind::Arithmetic(re.into(), vec![(Operator::Add, expr(ExprKind::Imaginary(im.to_rug())))]))
            }
        };
    };
    expr(ExprKind::Array(entries.chunks(entries.len() / length).map(|part| literal(rest, part, span)).collect()))
}
