//! The value of an entry, from the engine.

use super::formula::Usage;
use super::{Entry, Formula, Script, number};
use crate::array::Reason;
use crate::budget::{Budget, Stop};
use crate::decide::{Demand, Number, Precision};
use crate::evaluate::{Effort, Evaluator};
use crate::expand::{Expander, Halt, Value};
use crate::number::{Ball, Cyclotomic, RealBall};
use crate::syntax::{Builder, Expr, Program};
use num_complex::{Complex, Complex64};
use std::sync::LazyLock;

/// The bits beyond those asked for at which a formula is enclosed, in turn.
const GUARD_BITS: [u32; 3] = [64, 512, 4096];

impl Entry {
    /// An enclosure by arithmetic at `prec` bits. Cancellation or a branch cut can make it wide. It is finite only if
    /// the entry's own tree is seen to be defined.
    pub fn ball(&self, prec: u32, budget: &Budget) -> Result<Ball, Stop> {
        let Formula(node) = match self {
            Entry::Fraction(Complex { re, im }) => {
                return Ok(Ball::new(RealBall::from_rational(re, prec), RealBall::from_rational(im, prec)));
            }
            Entry::Expression(formula) => formula,
        };
        let kept = || node.enclosures.lock().expect("nothing panics while it is held");
        // Only an equal precision is reused, so that a result does not depend on what was asked before.
        if let Some((_, ball)) = kept().iter().find(|(known, _)| *known == prec) {
            return Ok(ball.clone());
        }
        budget.poll()?;
        let ball = match node.usage {
            Usage::Delicate => self.evaluate(false, prec / 3 + 1, budget)?.ball,
            _ => {
                let parts = node.parts.iter().map(|part| part.ball(prec, budget)).collect::<Result<_, _>>()?;
                enclose_tree(&node.tree, parts, prec, budget)?
            }
        };
        kept().push((prec, ball.clone()));
        Ok(ball)
    }

    /// An enclosure with about `prec` correct bits, or else one that holds 0 and nothing above `2^-2000`.
    pub fn enclose(&self, prec: u32, budget: &Budget) -> Result<Ball, Stop> {
        if self.fraction().is_some() {
            return self.ball(prec, budget);
        }
        let mut ball = Ball::unknown();
        for guard in GUARD_BITS {
            ball = self.ball(prec + guard, budget)?;
            if ball.accuracy_bits() >= i64::from(prec) {
                return Ok(ball);
            }
        }
        if ball.is_finite() && ball.log2_upper() < -2000 {
            return Ok(ball);
        }
        Ok(self.evaluate(false, prec / 3 + 1, budget)?.ball)
    }

    /// The nearest doubles to a fraction; for an expression, doubles within a rounding of its modulus.
    pub fn to_float(&self, budget: &Budget) -> Result<Complex64, Stop> {
        if let Some(value) = self.fraction() {
            return Ok(Complex64::new(value.re.to_f64(), value.im.to_f64()));
        }
        let ball = self.enclose(100, budget)?;
        Ok(Complex64::new(ball.re().mid_f64(), ball.im().mid_f64()))
    }

    /// The cyclotomic number that it equals, if the engine finds one.
    pub fn cyclotomic(&self, budget: &Budget) -> Option<Cyclotomic> {
        match self.fraction() {
            Some(z) => Some(Cyclotomic::i().scale(&z.im).add(&z.re.clone().into())),
            None => self.evaluate(true, 1, budget).ok()?.exact?.as_cyclotomic(),
        }
    }

    /// An enclosure to so many digits and, if `exact` is set, perhaps an exact form.
    pub(super) fn evaluate(&self, exact: bool, digits: u32, budget: &Budget) -> Result<Number, Stop> {
        let script = Script::new([self]);
        let tree = script.tree(self);
        number(&script.builder.finish(), &tree, Demand { exact, precision: Precision::Enclosed(digits) }, budget)
    }
}

/// One evaluation of a tree whose local names lie in these balls. The parts of a converted model are shared by so many
/// entries that each must be enclosed only once.
fn enclose_tree(tree: &Expr, parts: Vec<Ball>, prec: u32, budget: &Budget) -> Result<Ball, Stop> {
    static EMPTY: LazyLock<Program> = LazyLock::new(|| Builder::default().finish());
    let mut expander = Expander::new(&EMPTY, budget);
    let (parameters, case) = match expander.function_of_parameters(tree, parts.len()) {
        Err(Halt::Stop(stop)) => return Err(stop),
        Err(_) => return Ok(Ball::unknown()),
        Ok(expanded) => expanded,
    };
    let (Value::Number(term) | Value::Empty(term)) = case.body else { return Ok(Ball::unknown()) };
    let mut evaluator = Evaluator::new(&mut expander.terms, Effort::balls(prec), budget);
    parameters.into_iter().zip(parts).for_each(|(parameter, ball)| evaluator.assign(parameter, ball.into()));
    if evaluator.value(case.defined)?.truth() != Some(true) {
        return Ok(Ball::unknown());
    }
    let value = evaluator.value(term)?;
    Ok(evaluator.numbers.ball(&value).into_owned())
}

/// The doubles of some entries, which must be in their range.
pub fn floats<'a>(entries: impl IntoIterator<Item = &'a Entry>, budget: &Budget) -> Result<Vec<Complex64>, Reason> {
    let float = |entry: &Entry| {
        budget.poll()?;
        Some(entry.to_float(budget)?)
            .filter(|value| value.is_finite())
            .ok_or("a weight is too large for a double".into())
    };
    entries.into_iter().map(float).collect()
}
