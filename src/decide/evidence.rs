//! What a reader is shown of a case: the values of its names, the sides of its comparison, and a hint.

use super::prover::{Goal, IN_SYMBOLS, Prover, Witness};
use super::{Failure, Outcome};
use crate::budget::Budget;
use crate::evaluate::{Effort, Evaluator, Scalar, Similarity};
use crate::expand::{Case, Expander, Remark, Sides, Value};
use crate::linalg::Field;
use crate::number::Function;
use crate::term::{Term, Terms, Var};
use std::time::Duration;

/// The most entries of a side that are shown.
const MAX_ENTRIES: usize = 1 << 12;
/// The longest exact form of a side that is shown in place of its digits.
pub(super) const MAX_EXACT_TEXT: usize = 120;
/// A longer exact form comes with its digits.
const MAX_LEGIBLE_TEXT: usize = 24;
const DIGITS: u32 = 15;

/// The verdict is known, so illustrations get little time.
fn brief(budget: &Budget) -> Budget {
    budget.lasting(budget.remaining().clamp(Duration::from_millis(200), Duration::from_secs(3)))
}

/// One case of a statement.
pub(super) struct Evidence<'e, 'p> {
    pub expander: &'e mut Expander<'p>,
    case: &'e Case,
    witness: Witness,
    pub values: Vec<(Var, Term)>,
    pub budget: Budget,
}

impl<'e, 'p> Evidence<'e, 'p> {
    /// The case at `witness`. What that leaves open takes its simplest value.
    pub fn new(
        expander: &'e mut Expander<'p>,
        case: &'e Case,
        mut witness: Witness,
        budget: &Budget,
    ) -> Result<Self, Failure> {
        let budget = budget.lasting(budget.remaining().max(Duration::from_millis(300)));
        let known: rustc_hash::FxHashMap<Var, usize> = witness.assignment.iter().copied().collect();
        let value = |variable: &Var| (*variable, expander.terms.natural(known.get(variable).copied().unwrap_or(0)));
        let values = case.variables.iter().map(value).collect();
        let mut terms = Vec::new();
        for (_, value) in &case.bindings {
            terms.extend(expander.terms_in(value)?);
        }
        let prover = Prover::new(&mut expander.terms, &budget);
        for parameter in prover.terms.parameters_in(&terms) {
            if witness.point.iter().all(|(known, _)| *known != parameter) {
                witness.point.push((parameter, prover.simple_values(parameter)?.swap_remove(0)));
            }
        }
        Ok(Evidence { expander, case, witness, values, budget })
    }

    pub fn evaluator(&mut self, effort: Effort) -> Evaluator<'_> {
        let mut evaluator = Evaluator::new(&mut self.expander.terms, effort, &self.budget);
        self.witness.point.iter().for_each(|(parameter, value)| evaluator.assign(*parameter, value.clone()));
        evaluator
    }

    /// The shape and the entries of a value in this case.
    pub fn entries(&mut self, value: &Value) -> Result<(Vec<usize>, Vec<Term>), Failure> {
        Ok(match self.expander.substituted(value, &self.values)? {
            Value::Array(array) => (array.shape().to_vec(), self.expander.entries(&array)?.to_vec()),
            Value::Number(term) | Value::Empty(term) | Value::Truth(term) => (Vec::new(), vec![term]),
            Value::Lent(..) | Value::Domain(_) | Value::Local(_) => {
                unreachable!("it is neither an element nor compared")
            }
        })
    }

    fn text(&mut self, value: &Value, effort: Effort, longest: usize) -> Result<String, Failure> {
        let (shape, entries) = self.entries(value)?;
        if !self.expander.terms.free_in_any(&entries).is_empty() {
            return Err(Failure::Undecided("a value depends on an enclosing clause".to_owned()));
        }
        let mut evaluator = self.evaluator(effort);
        let mut texts = Vec::new();
        for entry in entries {
            let number = evaluator.value(entry)?;
            texts.push(match value {
                Value::Truth(_) => number.truth().map_or("unknown".to_owned(), |truth| truth.to_string()),
                _ => scalar_text(&evaluator, number, longest)?,
            });
        }
        Ok(crate::array::nested(&shape, &texts))
    }

    /// Each name of the `for` clauses, and its value as source text.
    pub fn bindings(&mut self) -> Result<Vec<(String, String)>, Failure> {
        let case = self.case;
        let binding =
            |(name, value): &(String, Value)| Ok((name.clone(), self.text(value, IN_SYMBOLS[1], usize::MAX)?));
        case.bindings.iter().map(binding).collect()
    }

    /// The first comparison that is not seen to hold, with its place.
    fn failing(&mut self) -> Result<Option<(usize, &'e Sides)>, Failure> {
        self.budget = brief(&self.budget);
        let parts = &self.case.sides;
        for (place, sides) in parts.iter().enumerate().filter_map(|(place, sides)| Some((place, sides.as_ref()?))) {
            let truth = self.expander.terms.substitute(sides.truth, &self.values);
            let effort = Effort { terms: IN_SYMBOLS[0].terms, precision: self.witness.effort.precision.min(4096) };
            if parts.len() == 1 || self.evaluator(effort).value(truth)?.truth() != Some(true) {
                return Ok(Some((place, sides)));
            }
        }
        Ok(None)
    }

    /// Adds the sides of the comparison that fails, where they differ, and a repair that holds in all of `cases`.
    pub fn illustrate(&mut self, cases: &[Case], outcome: &mut Outcome) -> Result<(), Failure> {
        let Some((place, sides)) = self.failing()? else { return Ok(()) };
        let effort =
            Effort { terms: self.witness.effort.terms.max(30), precision: self.witness.effort.precision.max(128) };
        if is_shown(sides) {
            let [left, right] = sides.values.each_ref().map(|value| self.text(value, effort, MAX_EXACT_TEXT));
            let texts = outcome.sides.insert([left?, right?]);
            let is_long = |text: &String| text.len() > MAX_LEGIBLE_TEXT && !text.contains(['[', '±']);
            if texts.iter().any(is_long) {
                let [left, right] = sides.values.each_ref().map(|value| self.text(value, effort, 0));
                outcome.digits = Some([left?, right?]);
            }
            outcome.hint = if sides.is_equation { self.hint(sides, place, cases).ok().flatten() } else { None };
        }
        outcome.differences = self.differences(sides, effort)?;
        if sides.is_equation {
            self.local_difference(sides, effort)?.into_iter().for_each(|hint| outcome.add_hint(hint));
        }
        Ok(())
    }

    fn hint(&mut self, sides: &Sides, place: usize, cases: &[Case]) -> Result<Option<String>, Failure> {
        if matches!(sides.values[0], Value::Truth(_)) {
            return Ok(None);
        }
        let mut repairs = vec![
            ("the sides differ by a sign".to_owned(), Term::MINUS_ONE, false, false),
            ("the sides are each other's conjugate".to_owned(), Term::ONE, true, false),
            ("the sides are each other's transpose".to_owned(), Term::ONE, false, true),
            ("the sides are each other's conjugate transpose".to_owned(), Term::ONE, true, true),
        ];
        let is_one_number =
            cases.len() == 1 && self.case.bindings.is_empty() && !matches!(sides.values[0], Value::Array(_));
        if let Some((factor, text)) = self
            .ratio(sides)?
            .filter(|(_, text)| !is_one_number || text.len() <= 12 && text.contains(char::is_alphabetic))
        {
            repairs.push((format!("the left side is {text} times the right"), factor, false, false));
        }
        'repairs: for (hint, factor, conjugates, transposes) in repairs {
            for case in cases {
                let Some(Some(Sides { values: [left, right], .. })) = case.sides.get(place) else { continue 'repairs };
                let right = match right {
                    Value::Array(array) if transposes => Value::Array(self.expander.transpose(array)?),
                    _ if transposes => continue 'repairs,
                    _ => right.clone(),
                };
                let repaired = |terms: &mut Terms, entry| {
                    let entry = if conjugates { terms.apply(Function::Conj, entry) } else { entry };
                    terms.mul(&[factor, entry])
                };
                let right = self.expander.transformed(&right, repaired)?;
                let Some(truth) = self.expander.equality(left, &right, sides.span)? else { continue 'repairs };
                let goal = Goal::new(case.guard, truth);
                if !Prover::new(&mut self.expander.terms, &self.budget).holds_at_once(goal, IN_SYMBOLS[0])? {
                    continue 'repairs;
                }
            }
            return Ok(Some(hint));
        }
        Ok(None)
    }

    /// The left side over the right at the first entry where neither is 0, if that is a short exact number.
    fn ratio(&mut self, sides: &Sides) -> Result<Option<(Term, String)>, Failure> {
        let (left, right) = (self.entries(&sides.values[0])?.1, self.entries(&sides.values[1])?.1);
        let mut evaluator = Evaluator::new(&mut self.expander.terms, IN_SYMBOLS[0], &self.budget);
        for (a, b) in left.into_iter().zip(right) {
            let (product, ratio) = (evaluator.terms.mul(&[a, b]), evaluator.terms.div(a, b));
            let product = evaluator.value(product)?;
            if !evaluator.numbers.is_zero(&product)?.unwrap_or(false) {
                let value = evaluator.value(ratio)?;
                let exact =
                    evaluator.numbers.exact(&evaluator.simplest(value)?).filter(|exact| !exact.has_parameters());
                let text = exact.map(|exact| exact.to_string()).filter(|text| text.len() <= MAX_EXACT_TEXT);
                let ratio = evaluator.terms.with_fresh_binders(ratio);
                return Ok(text.map(|text| (ratio, if text.contains(' ') { format!("({text})") } else { text })));
            }
        }
        Ok(None)
    }

    /// How closely the sides of an open comparison agree. At one value of some parameters that would mean nothing.
    pub fn agreement(&mut self) -> Result<Option<String>, Failure> {
        let Some((_, sides)) =
            self.failing()?.filter(|(_, sides)| is_shown(sides) && !matches!(sides.values[0], Value::Truth(_)))
        else {
            return Ok(None);
        };
        let pairs = self.entries(&sides.values[0])?.1.into_iter().zip(self.entries(&sides.values[1])?.1);
        let mut evaluator = self.evaluator(Effort::balls(4096));
        let mut bits = i64::MAX;
        for (a, b) in pairs {
            let difference = evaluator.terms.sub(a, b);
            if !evaluator.terms.is_constant(difference) {
                return Ok(None);
            }
            let (gap, size) = (evaluator.value(difference)?, evaluator.value(a)?);
            let (gap, size) = (evaluator.numbers.ball(&gap), evaluator.numbers.ball(&size));
            if gap.excludes_zero() {
                return Ok(None);
            }
            if gap.log2_upper() >= crate::number::Ball::INFINITE_BITS {
                return Ok(Some("a side has no finite enclosure: a number in it may be too large to hold".into()));
            }
            bits = bits.min((size.log2_upper().max(0) - gap.log2_upper()).min(4096));
        }
        let place = if self.case.bindings.is_empty() { "" } else { " in one of the cases" };
        Ok((20..i64::MAX).contains(&bits).then(|| format!("the sides agree to {} digits{place}", bits * 3 / 10)))
    }
}

/// Whether the sides are small enough to be written out.
fn is_shown(sides: &Sides) -> bool {
    let is_large = |value: &Value| matches!(value, Value::Array(array) if array.size() > MAX_ENTRIES);
    !sides.values.iter().any(|value| matches!(value, Value::Local(_)) || is_large(value))
}

/// The exact form if it is no longer than `longest`, and else an enclosure.
pub(super) fn scalar_text(evaluator: &Evaluator, value: Scalar, longest: usize) -> Result<String, Failure> {
    let value = evaluator.simplest(value)?;
    let exact = evaluator.numbers.exact(&value).map(|exact| exact.to_string()).filter(|text| text.len() <= longest);
    Ok(exact.unwrap_or_else(|| evaluator.numbers.ball(&value).decimal(DIGITS).to_string()))
}

/// The constant of a proved `proportional`, and the matrix of a proved `similar`.
pub(super) fn remarks(expander: &mut Expander, budget: &Budget) -> Result<Vec<String>, Failure> {
    let (budget, mut notes) = (brief(budget), Vec::new());
    let mut evaluator = Evaluator::new(&mut expander.terms, IN_SYMBOLS[0], &budget);
    for &remark in expander.remarks.iter().take(4) {
        match remark {
            Remark::Ratio { holds, ratio }
                if evaluator.terms.free_in_any(&[holds, ratio]).is_empty()
                    && evaluator.value(holds)?.truth() == Some(true) =>
            {
                let ratio = evaluator.value(ratio)?;
                notes.push(format!("c = {}", scalar_text(&evaluator, ratio, MAX_EXACT_TEXT)?));
            }
            Remark::Gauge(a, b) if evaluator.terms.free_in_any(&[a, b]).is_empty() => {
                if let Similarity::By(gauge) = evaluator.similarity(a, b)? {
                    let text = |entry: &Scalar| scalar_text(&evaluator, entry.clone(), MAX_EXACT_TEXT);
                    let texts = gauge.entries().iter().map(text).collect::<Result<Vec<_>, _>>()?;
                    notes.push(format!("U = {}", crate::array::nested(&[gauge.rows(), gauge.columns()], &texts)));
                }
            }
            _ => {}
        }
    }
    Ok(notes)
}

/// A value with no variables as source text.
pub(super) fn label(expander: &mut Expander, value: Value, budget: &Budget) -> Result<String, Failure> {
    let case = Case { bindings: vec![(String::new(), value.clone())], ..Case::plain(value, Term::ONE) };
    let witness = Witness::any();
    Ok(Evidence::new(expander, &case, witness, budget)?.bindings()?.swap_remove(0).1)
}
