//! The value of an expression, and the table of a `show`.

use super::claim::requirements;
use super::definedness::{Definedness, Poles};
use super::evidence::label;
use super::prover::{Finding, Goal, IN_SYMBOLS, Prover};
use super::{Axis, Demand, Failure, Number, Precision, Shown, Tensor};
use crate::budget::{Budget, Stop, within_limits};
use crate::evaluate::{Effort, Evaluator, Scalar};
use crate::expand::{Array, Case, Cases, Expander, Value};
use crate::linalg::Field;
use crate::number::{Ball, Function, RealBall};
use crate::syntax::{Diagnostic, Expr, Program, Span, Statement};
use crate::term::{Term, Var};
use std::time::Duration;

const MAX_PRECISION: u32 = 1 << 26;
/// A value that took more operations on balls than this, for each entry, is not tried in symbols just to print a formula.
const MAX_COURTESY: u64 = 500;
/// The time for each entry that the search for such a formula may take.
const COURTESY_TIME: Duration = Duration::from_secs(2);
/// A binary exponent well below that of the least double.
const TINY: i64 = -1200;
/// The longest axis that gets labels.
const MAX_LABELS: usize = 1 << 12;

/// The names and values of a `show`'s clauses, and its body there.
pub type Row = (Vec<(String, String)>, Shown);

/// The value of an expression. It recurses, so call it on a thread with a large stack.
pub fn value(program: &Program, expr: &Expr, demand: Demand, budget: &Budget) -> Result<Shown, Failure> {
    let mut expander = Expander::new(program, budget);
    let cases = Cases { cases: vec![expander.expression(expr)?], defined: Term::ONE };
    Ok(rows(&mut expander, &cases, expr.span, demand, budget)?.swap_remove(0).1)
}

/// The body of a `show` in each of its cases.
pub fn table(program: &Program, statement: &Statement, demand: Demand, budget: &Budget) -> Result<Vec<Row>, Failure> {
    let mut expander = Expander::new(program, budget);
    let cases = expander.cases(statement, &[])?;
    let rows = rows(&mut expander, &cases, statement.body.span, demand, budget)?;
    if rows.is_empty() {
        Err(Failure::Error(Diagnostic::new(statement.span, "there is no case to show")))
    } else {
        Ok(rows)
    }
}

/// Fails unless all that the cases evaluate has a value, except where the expressions that it returns are 0.
pub(super) fn require_values(expander: &mut Expander, cases: &Cases, budget: &Budget) -> Result<Vec<String>, Failure> {
    let mut prover = Prover::new(&mut expander.terms, budget);
    match prover.definedness(&requirements(cases), &expander.requirements, Poles::Excused)? {
        Definedness::Shown(poles) => Ok(poles),
        Definedness::Undefined(_, diagnostic, _) => Err(Failure::Error(diagnostic)),
        Definedness::Open(reason) => Err(Failure::Undecided(reason)),
    }
}

fn rows(
    expander: &mut Expander,
    cases: &Cases,
    span: Span,
    demand: Demand,
    budget: &Budget,
) -> Result<Vec<Row>, Failure> {
    for case in &cases.cases {
        let wanted = expander.terms_in(&case.body)?;
        expander.terms.wanted.extend(wanted);
    }
    require_values(expander, cases, budget)?;
    let mut rows = Vec::new();
    for Case { bindings, guard, body, .. } in &cases.cases {
        if !truth(expander, *guard, budget)? {
            continue;
        }
        let binding = |(name, value): &(String, Value)| Ok((name.clone(), label(expander, value.clone(), budget)?));
        let bindings = bindings.iter().map(binding).collect::<Result<_, Failure>>()?;
        let shown = match body {
            Value::Truth(term) => Shown::Truth(truth(expander, *term, budget)?),
            Value::Number(term) | Value::Empty(term) => {
                Shown::Numbers(tensor(expander, &Array::scalar(*term), span, demand, budget)?)
            }
            Value::Array(array) | Value::Lent(array, _) => {
                Shown::Numbers(tensor(expander, array, span, demand, budget)?)
            }
            Value::Local(_) => return Err(body.array(span).expect_err("it needs a basis").into()),
            Value::Domain(_) => {
                let diagnostic = Diagnostic::new(span, "a domain has no value to show");
                return Err(Failure::Error(diagnostic.with_help("make an array of it: `[x for x in domain]`")));
            }
        };
        rows.push((bindings, shown));
    }
    Ok(rows)
}

fn truth(expander: &mut Expander, term: Term, budget: &Budget) -> Result<bool, Failure> {
    match Prover::new(&mut expander.terms, budget).settle(&[Goal::new(Term::ONE, term)]) {
        Finding::Holds => Ok(true),
        Finding::Fails(..) => Ok(false),
        Finding::Open(_, _, stop) => {
            Err(stop.map_or(Failure::Undecided("no method settles it".to_owned()), Failure::from))
        }
    }
}

fn tensor(
    expander: &mut Expander,
    array: &Array,
    span: Span,
    demand: Demand,
    budget: &Budget,
) -> Result<Tensor, Failure> {
    let mut axes = vec![None; array.shape().len()];
    for (axis, (made, &length)) in axes.iter_mut().zip(array.labels().iter().zip(array.shape())) {
        if let Some((name, domain)) = made.as_ref().filter(|_| length <= MAX_LABELS) {
            let elements = expander.elements(domain, span)?;
            let labels =
                elements.into_iter().map(|element| label(expander, element, budget).ok()).collect::<Option<_>>();
            *axis = labels.map(|labels| Axis { name: name.clone(), labels });
        }
    }
    let (variables, entry) = match array.size() {
        0 => return Ok(Tensor { shape: array.shape().to_vec(), axes, entries: Vec::new() }),
        _ => expander.open(array),
    };
    let entries = numbers(expander, entry, &variables.concat(), demand, budget)?;
    Ok(Tensor { shape: array.shape().to_vec(), axes, entries })
}

impl Precision {
    fn bits(self) -> u32 {
        match self {
            Precision::Enclosed(digits) | Precision::EnclosedOrTiny(digits) | Precision::Rounded(digits) => {
                (u64::from(digits) * 10 / 3 + 4).min(1 << 30) as u32
            }
            Precision::Doubles => 53,
        }
    }

    fn is_met(self, ball: &Ball) -> bool {
        match self {
            Precision::Enclosed(digits) => {
                ball.accuracy_bits() >= i64::from(self.bits()) || ball.decimal_if_narrow(digits).is_ok()
            }
            Precision::EnclosedOrTiny(digits) => ball.log2_upper() < TINY || Precision::Enclosed(digits).is_met(ball),
            Precision::Rounded(digits) => ball.rounded(digits).is_some(),
            Precision::Doubles => ball.re().to_f64().is_some() && ball.im().to_f64().is_some(),
        }
    }
}

/// The values of `entry` at each assignment of `variables`.
fn numbers(
    expander: &mut Expander,
    entry: Term,
    variables: &[Var],
    demand: Demand,
    budget: &Budget,
) -> Result<Vec<Number>, Failure> {
    let needed = demand.precision.bits();
    let mut found: Vec<Option<Number>> = Vec::new();
    let (mut guard_bits, mut is_long_contraction) = (30, false);
    for round in 0.. {
        let precision = needed.saturating_add(guard_bits).max(64);
        if precision > MAX_PRECISION || guard_bits > 1 << 20 {
            break;
        }
        // Symbols give exact forms, and tell 0 from what is only near it.
        let terms = match round {
            // There a wide ball is more likely from rounding, and symbols are dear.
            1 | 2 if is_long_contraction => 0,
            3 if is_long_contraction => IN_SYMBOLS[0].terms,
            0 | 1 if demand.exact => [0, IN_SYMBOLS[0].terms][round],
            2 => IN_SYMBOLS[0].terms,
            4 => IN_SYMBOLS[1].terms,
            6 => IN_SYMBOLS[2].terms,
            _ => 0,
        };
        // Once all is enclosed an exact form is a courtesy. Snapshots are rounded, and no clock may change them.
        let is_courtesy = !found.is_empty() && found.iter().all(Option::is_some);
        let is_timed = is_courtesy && !matches!(demand.precision, Precision::Rounded(_));
        let share =
            is_timed.then(|| budget.lasting((COURTESY_TIME * found.len().min(64) as u32).min(budget.remaining() / 2)));
        let effort = Effort { precision, terms };
        let mut evaluator = Evaluator::new(&mut expander.terms, effort, share.as_ref().unwrap_or(budget));
        evaluator.aim_at(needed + 1 + (guard_bits - 30) / 3);
        if !demand.exact && (round == 0 || is_long_contraction && round <= 2) {
            evaluator.prefer_speed(&[entry]);
        }
        let values = match evaluator.tabulate(entry, variables) {
            Err(Stop::Limit(_) | Stop::Memory(_)) if evaluator.numbers.is_tired() => continue,
            Err(Stop::Limit(_)) if is_courtesy => break,
            Err(_) if is_timed => break,
            values => values?,
        };
        // A ball that has overflowed stays unknown at any precision.
        if guard_bits > 1 << 14 && values.iter().any(|value| matches!(value, Scalar::Ball(ball) if !ball.is_finite())) {
            return Err(Failure::Undecided(
                "no enclosure is finite; a number on the way may be beyond 2^(2^30)".into(),
            ));
        }
        found.resize(values.len(), None);
        for (known, value) in
            found.iter_mut().zip(values).filter(|(known, _)| known.as_ref().is_none_or(|n| n.exact.is_none()))
        {
            let number = match finished(&evaluator, value, demand) {
                Err(Failure::Undecided(_)) if is_timed => break,
                number => number?,
            };
            if known.is_none() || number.as_ref().is_some_and(|number| number.exact.is_some()) {
                *known = number;
            }
        }
        let is_short = evaluator.numbers.enclosures() <= MAX_COURTESY * found.len().min(64) as u64;
        let wants_symbols = demand.exact && round == 0 && is_short;
        is_long_contraction |= round == 0 && !is_short && (evaluator.has_contracted || evaluator.numbers.is_tired());
        if found.iter().all(|known| known.as_ref().is_some_and(|number| number.exact.is_some() || !wants_symbols)) {
            break;
        }
        guard_bits *= if found.iter().all(Option::is_some) { 1 } else { 4 };
    }
    let numbers = found.into_iter().collect::<Option<Vec<_>>>().filter(|numbers| !numbers.is_empty());
    numbers.ok_or_else(|| {
        Failure::Undecided("no enclosure is tight enough; the value may be exactly 0, or on a branch cut".into())
    })
}

/// The number, if it is known as closely as is demanded.
fn finished(evaluator: &Evaluator, value: Scalar, demand: Demand) -> Result<Option<Number>, Failure> {
    let (numbers, mut value) = (&evaluator.numbers, evaluator.simplest(value)?);
    if let Scalar::Exact(exact) = &value
        && !demand.precision.is_met(&numbers.ball(&value))
        && let Some(settled) = within_limits(numbers.algebra.settle_on_axes(exact))?.filter(|settled| settled != exact)
    {
        value = evaluator.simplest(settled.into())?;
    }
    let mut ball = numbers.ball(&value).into_owned();
    let exact = numbers.exact(&value);
    if let Some(exact) = exact.as_ref().filter(|_| !demand.precision.is_met(&ball)) {
        let is_zero = |part| Ok::<_, Failure>(numbers.is_zero(&numbers.apply(part, &value)?)? == Some(true));
        let (no_real, no_imaginary) = (is_zero(Function::Re)?, is_zero(Function::Im)?);
        let mut precision = numbers.effort.precision;
        // A tie between two roundings is never resolved, so this ends.
        while !demand.precision.is_met(&ball) && precision <= (numbers.effort.precision << 8).min(MAX_PRECISION) {
            numbers.budget.poll()?;
            precision *= 2;
            let whole = exact.enclose(precision, &|_| Ball::unknown());
            let part = |is_zero, part: &RealBall| if is_zero { RealBall::zero() } else { part.clone() };
            ball = Ball::new(part(no_real, whole.re()), part(no_imaginary, whole.im()));
        }
    }
    // Whoever rounds a fraction has it exactly.
    let is_enough = demand.precision.is_met(&ball) || demand.exact && value.as_cyclotomic().is_some();
    Ok(is_enough.then(|| Number { exact: exact.filter(|_| demand.exact), ball }))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first efforts lose all the digits of this difference.
    #[test]
    fn a_value_is_as_accurate_as_is_demanded() {
        use Precision::*;
        let mut program = crate::decide::tests::program("");
        let expr = program
            .parse_expression("1 + i*sum(exp(k*1e-60) - 1 for k in range(600))*1e60")
            .unwrap_or_else(|errors| panic!("{errors}"));
        for precision in [Enclosed(15), EnclosedOrTiny(15), Rounded(15), Doubles] {
            for exact in [false, true] {
                let shown = value(&program, &expr, Demand { exact, precision }, &Budget::generous());
                let Ok(Shown::Numbers(tensor)) = shown else { panic!("{precision:?}: {shown:?}") };
                assert!(tensor.entries[0].ball.accuracy_bits() >= 48, "{precision:?}");
            }
        }
    }
}
