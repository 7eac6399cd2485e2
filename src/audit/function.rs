//! A function of a claims file, evaluated by the engine at rows of numbers.

use super::judge::{Judge, Verdict};
use super::{PREC, Reference, Refusal, Rows, SLACK, middle};
use crate::array::Floats;
use crate::budget::Budget;
use crate::decide::{self, Demand, Failure, Precision, Shown};
use crate::evaluate::{Effort, Evaluator};
use crate::expand::{Expander, Value};
use crate::number::{Ball, Rational};
use crate::syntax::{Diagnostic, Expr, ExprKind, Operator, Program, Span};
use num_complex::{Complex, Complex64};
use rayon::prelude::*;
use std::sync::Arc;
use std::time::Duration;

/// Calls that are expanded together share the work on the file's constants.
const BATCH: usize = 32;
/// Enough to see the effect of one rounding of an input.
const DIGITS: u32 = 24;
/// A row with more entries has its conditioning found only if its output needs that to pass.
const SHORT_ROW: usize = 2;

/// A value with no finite enclosure at these bits is undefined or beyond the range of balls, and is given [`GLANCE`].
const PROBES: [u32; 2] = [64, 4096];
const GLANCE: Duration = Duration::from_millis(250);

/// The exact entries of a row.
pub(super) type Arguments = Vec<Complex<Rational>>;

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

    pub(super) fn references(
        &self,
        rows: &Rows,
        judge: &Judge,
        outputs: &[Complex64],
        budget: &Budget,
    ) -> Vec<Reference> {
        let calls: Vec<Arguments> = rows.iter().map(arguments).collect();
        let u = judge.float.unit_roundoff();
        let reference = |((value, call), &output): ((Result<Ball, Failure>, &Arguments), &Complex64)| match value {
            Ok(value) => {
                let allowance = SLACK * u * middle(&value).norm().min(f64::MAX);
                let plain = Reference::Known { value: value.clone(), allowance };
                let is_settled = rows.width() > SHORT_ROW && judge.point(&plain, output).verdict == Verdict::Pass;
                if judge.rules.tolerance.is_some() || is_settled && !judge.rules.up_to_constant {
                    return plain;
                }
                match self.movement(&rows.shape, call, &value, &exact(u), budget) {
                    Ok(movement) => Reference::Known { value, allowance: allowance + SLACK * movement },
                    Err(reason) => Reference::Open(reason),
                }
            }
            Err(Failure::Error(diagnostic)) => Reference::Undefined(diagnostic.into()),
            Err(Failure::Undecided(reason)) => Reference::Open(reason),
        };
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
        values.zip(outputs).map(reference).collect()
    }

    /// The rows at which a program can be expected to work: those with a value that a double holds. If there is none,
    /// the first row stays, to say why.
    pub(super) fn fair(&self, rows: &Rows, is_complex: bool, budget: &Budget) -> Rows {
        let is_fair = |&row: &usize| {
            let value = self.rough_value(&rows.shape, &arguments(rows.row(row)), budget);
            value.is_some_and(|value| middle(&value).is_finite() && (is_complex || !value.im().excludes_zero()))
        };
        let fair: Vec<usize> = (0..rows.count()).into_par_iter().filter(is_fair).collect();
        rows.select(if fair.is_empty() { &[0] } else { &fair })
    }

    /// A finite enclosure, if one is cheap. It says nothing of whether the value is defined.
    fn rough_value(&self, shape: &[usize], entries: &Arguments, budget: &Budget) -> Option<Ball> {
        let call = self.call(shape, entries);
        let mut expander = Expander::new(&self.program, budget);
        let (Value::Number(term) | Value::Empty(term)) = expander.expression(&call).ok()?.body else { return None };
        PROBES.into_iter().find_map(|precision| {
            let mut evaluator = Evaluator::new(&mut expander.terms, Effort { precision, terms: 0 }, budget);
            let value = evaluator.value(term).ok()?;
            Some(evaluator.numbers.ball(&value).into_owned()).filter(Ball::is_finite)
        })
    }

    fn call(&self, shape: &[usize], entries: &Arguments) -> Expr {
        let span = self.program.definitions()[self.index].span;
        let arguments = match self.arity() {
            1 => vec![literal(shape, entries, span)],
            _ => entries.chunks(1).map(|entry| literal(&[], entry, span)).collect(),
        };
        Expr { kind: ExprKind::Defined(self.index, arguments), span }
    }

    /// `u sum |x df/dx|`, as the change when each part of each entry in turn is off by one rounding.
    ///
    /// Unlike a derivative this is finite at a branch point. The lesser of the two directions counts, so that a jump
    /// allows nothing. An entry that cannot move, such as an index, adds nothing.
    fn movement(
        &self,
        shape: &[usize],
        call: &Arguments,
        value: &Ball,
        u: &Rational,
        budget: &Budget,
    ) -> Result<f64, String> {
        let mut calls = Vec::new();
        for (place, is_real) in (0..call.len()).flat_map(|place| [(place, true), (place, false)]) {
            for factor in [&Rational::ONE + u, &Rational::ONE - u] {
                let mut moved = call.clone();
                let part = if is_real { &mut moved[place].re } else { &mut moved[place].im };
                if !part.is_zero() {
                    *part = &*part * &factor;
                    calls.push(moved);
                }
            }
        }
        let change = |moved: &Result<Ball, Failure>| match moved {
            Ok(moved) => Ok(Some(middle(&moved.sub(value, PREC)).norm())),
            Err(Failure::Error(_)) => Ok(None),
            Err(Failure::Undecided(reason)) => Err(reason.clone()),
        };
        let lesser =
            |pair: &[_]| Ok(change(&pair[0])?.into_iter().chain(change(&pair[1])?).reduce(f64::min).unwrap_or(0.0));
        self.values(shape, &calls, budget).chunks(2).map(lesser).sum()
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
