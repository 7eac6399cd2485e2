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

/// A definition with parameters, whose value is a number.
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

    /// Several parameters take a column each. One takes the axes that the outputs do not have.
    pub(super) fn row_shape(&self, inputs: &[usize], outputs: Option<&Floats>) -> Result<Vec<usize>, Refusal> {
        let arity = self.arity();
        if arity > 1 {
            return match inputs.last() == Some(&arity) {
                true => Ok(vec![arity]),
                false => Err(format!("{arity} parameters need {arity} columns, and the inputs are {inputs:?}").into()),
            };
        }
        let rest = |count| (0..=inputs.len()).find(|&axes| inputs[..axes].iter().product::<usize>() == count);
        let axes = outputs.map_or(Some(0), |outputs| {
            rest(outputs.re.len()).or(rest(outputs.re.len() / 2).filter(|_| outputs.has_two_columns()))
        });
        // Where nothing fits, the message about the number of outputs is the one to give.
        let shape = &inputs[axes.unwrap_or(1).min(inputs.len())..];
        Ok(if shape.iter().all(|&length| length == 1) { Vec::new() } else { shape.to_vec() })
    }

    pub(super) fn references(&self, rows: &Rows, judge: &Judge, outputs: &[Output], budget: &Budget) -> Vec<Reference> {
        let u = judge.float.unit_roundoff();
        let known = |row: usize, call: &Arguments, value: Ball| {
            let allowance = SLACK * u * middle(&value).norm().min(f64::MAX);
            let plain = Reference::Known { value: value.clone(), allowance };
            if judge.rules.tolerance.is_some()
                || judge.is_hasty && judge.point(&plain, outputs[row]).verdict == Verdict::Pass
            {
                return Ok(plain);
            }
            let changes = |steps: Vec<Rational>| self.changes(&rows.shape, call, &value, steps, budget);
            // Unlike a derivative a change is finite at a branch point. The lesser counts, so that a jump allows nothing.
            let roundings = call.iter().flat_map(|x| [&x.re, &x.im]).map(|part| part * &exact(u));
            let movement: f64 = changes(roundings.collect())?.iter().map(|[lesser, _]| lesser).sum();
            // The input before it was printed may lie on either side.
            let half_units = rows.row_roundings(row).iter().flatten().filter(|_| judge.has_rounded_inputs);
            let printed: f64 = changes(half_units.copied().map(exact).collect())?.iter().map(|[_, most]| most).sum();
            Ok(Reference::Known { value, allowance: allowance + SLACK * movement + CROSS_TERMS * printed })
        };
        let reference = |(row, (value, call)): (usize, (Result<Ball, Failure>, &Arguments))| {
            let value = match value {
                Ok(value) => value,
                Err(Failure::Error(diagnostic)) => return Reference::Undefined(diagnostic.into()),
                Err(Failure::Undecided(reason)) => return Reference::Open(reason),
            };
            let may_be_on_cut = value.im().excludes_zero() && outputs[row].value.is_finite();
            let verdict = |reference: &Reference| judge.point(reference, outputs[row]).verdict;
            let ours = known(row, call, value).unwrap_or_else(Reference::Open);
            let theirs = || {
                let call = off_the_axes(rows.row(row)).filter(|_| may_be_on_cut && verdict(&ours) == Verdict::Fail)?;
                let value = self.values(&rows.shape, std::slice::from_ref(&call), budget).swap_remove(0).ok()?;
                known(row, &call, value).ok().filter(|reference| verdict(reference) == Verdict::Pass)
            };
            match theirs() {
                Some(reference) => reference,
                None if may_be_on_cut && budget.poll().is_err() => Reference::Open(Stop::Time.to_string()),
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
        let mut found = self.values(&rows.shape, &plain, budget).into_iter();
        let glance = |call: &Arguments| {
            let short = budget.lasting(GLANCE.min(budget.remaining()));
            match self.values(&rows.shape, std::slice::from_ref(call), &short).swap_remove(0) {
                Err(Failure::Undecided(_)) if budget.poll().is_ok() => {
                    Err(Failure::Undecided("a step is too large to be enclosed, or may be undefined".into()))
                }
                value => value,
            }
        };
        let values: Vec<_> = is_plain.iter().map(|&is| is.then(|| found.next()).flatten()).collect();
        let values =
            values.into_par_iter().zip(&calls).map(|(value, call)| (value.unwrap_or_else(|| glance(call)), call));
        values.enumerate().map(reference).collect()
    }

    /// The kind of value at each row, if it has one that a double holds. A row that the budget does not reach counts as real.
    pub(super) fn fields(&self, rows: &Rows, budget: &Budget) -> Vec<Option<Field>> {
        let field = |row: usize| match self.rough_value(&rows.shape, &arguments(rows.row(row)), budget) {
            Some(value) if !middle(&value).is_finite() => None,
            Some(value) => Some(if value.im().excludes_zero() { Field::Complex } else { Field::Real }),
            None => budget.poll().err().map(|_| Field::Real),
        };
        (0..rows.count()).into_par_iter().map(field).collect()
    }

    /// Whether some part of the formula is too large or too small for a type, at this row.
    pub(super) fn leaves_range(&self, shape: &[usize], row: &[Complex64], float: Float, budget: &Budget) -> bool {
        let search = |terms: &mut Terms, whole: Term| {
            let (mut steps, mut seen, mut closed) = (vec![whole], FxHashSet::default(), Vec::new());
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

    /// A finite enclosure, if one is cheap. It says nothing of whether the value is defined.
    fn rough_value(&self, shape: &[usize], entries: &Arguments, budget: &Budget) -> Option<Ball> {
        self.with_term(shape, entries, budget, |terms, term| {
            PROBES.into_iter().find_map(|precision| {
                let mut evaluator = Evaluator::new(terms, Effort { precision, terms: 0 }, budget);
                let value = evaluator.value(term).ok()?;
                Some(evaluator.numbers.ball(&value).into_owned()).filter(Ball::is_finite)
            })
        })
    }

    fn with_term<T>(
        &self,
        shape: &[usize],
        entries: &Arguments,
        budget: &Budget,
        work: impl FnOnce(&mut Terms, Term) -> Option<T>,
    ) -> Option<T> {
        let call = self.call(shape, entries);
        let mut expander = Expander::new(&self.program, budget);
        let (Value::Number(term) | Value::Empty(term)) = expander.expression(&call).ok()?.body else { return None };
        work(&mut expander.terms, term)
    }

    fn call(&self, shape: &[usize], entries: &Arguments) -> Expr {
        let span = self.program.definitions()[self.index].span;
        let arguments = match self.arity() {
            1 => vec![literal(shape, entries, span)],
            _ => entries.chunks(1).map(|entry| literal(&[], entry, span)).collect(),
        };
        Expr { kind: ExprKind::Defined(self.index, arguments), span }
    }

    /// The lesser and the greater change in the value when one part of one entry moves up or down by its step.
    ///
    /// A direction in which there is no value does not count, so an entry that cannot move, such as an index, gives 0.
    fn changes(
        &self,
        shape: &[usize],
        call: &Arguments,
        value: &Ball,
        steps: Vec<Rational>,
        budget: &Budget,
    ) -> Result<Vec<[f64; 2]>, String> {
        let mut calls = Vec::new();
        for (place, step) in steps.iter().enumerate().filter(|(_, step)| !step.is_zero()) {
            for step in [step.clone(), -step] {
                let mut moved = call.clone();
                let part = if place % 2 == 0 { &mut moved[place / 2].re } else { &mut moved[place / 2].im };
                *part = &*part + &step;
                calls.push(moved);
            }
        }
        let change = |moved: &Result<Ball, Failure>| match moved {
            Ok(moved) => Ok(Some(middle(&moved.sub(value, PREC)).norm())),
            Err(Failure::Error(_)) => Ok(None),
            Err(Failure::Undecided(reason)) => Err(reason.clone()),
        };
        let extremes = |pair: &[_]| {
            let both = change(&pair[0])?.into_iter().chain(change(&pair[1])?);
            Ok([f64::min, f64::max].map(|pick| both.clone().reduce(pick).unwrap_or(0.0)))
        };
        self.values(shape, &calls, budget).chunks(2).map(extremes).collect()
    }

    /// The value at each row of this shape.
    pub(super) fn values(&self, shape: &[usize], calls: &[Arguments], budget: &Budget) -> Vec<Result<Ball, Failure>> {
        let span = self.program.definitions()[self.index].span;
        let call = |entries: &Arguments| self.call(shape, entries);
        let together = |calls: &[Arguments]| {
            budget.poll()?;
            let expr = Expr { kind: ExprKind::Array(calls.iter().map(call).collect()), span };
            let demand = Demand { exact: false, precision: self.precision };
            match decide::value(&self.program, &expr, demand, budget)? {
                Shown::Numbers(tensor) if tensor.entries.len() == calls.len() => Ok(tensor.entries),
                _ => Err(Failure::Error(
                    Diagnostic::new(span, "an audit needs a function whose value is one number")
                        .with_help("audit one entry: `let first(x) = f(x)[0]`"),
                )),
            }
        };
        let batch = |calls: &[Arguments]| match together(calls) {
            Ok(numbers) => numbers.into_iter().map(|number| Ok(number.ball)).collect::<Vec<_>>(),
            Err(failure) if calls.len() == 1 => vec![Err(failure)],
            Err(_) => calls.chunks(1).map(|call| Ok(together(call)?.swap_remove(0).ball)).collect(),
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
