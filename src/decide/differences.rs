//! Where two arrays or two operators differ.

use super::Failure;
use super::evidence::{Evidence, MAX_EXACT_TEXT, label, scalar_text};
use crate::evaluate::Effort;
use crate::expand::{Sides, Value};
use crate::linalg::Field;
use crate::term::Term;
use serde::Serialize;
use std::fmt;

/// The most entries that are compared, and the most that are named.
const MAX_COMPARED: usize = 1 << 16;
const MAX_NAMED: usize = 4;

/// The entries in which the sides of a comparison are shown to differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Differences {
    /// How many do.
    pub count: usize,
    /// How many there are.
    pub total: usize,
    /// Those that differ most.
    pub worst: Vec<Difference>,
}

/// One such entry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    /// Its position along each axis.
    pub index: Vec<usize>,
    /// For each axis that has a basis or that a comprehension made, the value at that position.
    pub labels: Vec<Option<String>>,
    /// The left side there.
    pub left: String,
    /// The right side there.
    pub right: String,
}

impl fmt::Display for Differences {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} entries", self.count, self.total)?;
        self.worst.iter().try_for_each(|Difference { index, labels, left, right }| {
            let labels = Vec::from_iter(labels.iter().flatten().cloned()).join("; ");
            let labels = if labels.is_empty() { labels } else { format!(" ({labels})") };
            write!(f, "\n{index:?}{labels}: {left} on the left, {right} on the right")
        })
    }
}

impl Evidence<'_, '_> {
    pub fn differences(&mut self, sides: &Sides, effort: Effort) -> Result<Option<Differences>, Failure> {
        let is_small =
            |value: &Value| matches!(value, Value::Array(array) if (2..=MAX_COMPARED).contains(&array.size()));
        if !sides.values.iter().any(is_small) {
            return Ok(None);
        }
        let Some(tolerance) = sides.tolerance else { return Ok(None) };
        let Some(arrays) = self.expander.aligned(&sides.values)? else { return Ok(None) };
        let [left, right] = [0, 1].map(|side| self.entries(&Value::Array(arrays[side].clone())));
        let ((shape, left), right) = (left?, right?.1);
        let tolerance = self.entries(&Value::Number(tolerance))?.1[0];
        let (mut evaluator, mut unequal) = (self.evaluator(effort), Vec::new());
        for (place, (&a, &b)) in left.iter().zip(&right).enumerate().filter(|(_, (a, b))| a != b) {
            let difference = evaluator.terms.sub(a, b);
            let [difference, tolerance] = [evaluator.value(difference)?, evaluator.value(tolerance)?];
            let distance = evaluator.numbers.ball(&difference).abs(effort.precision);
            if evaluator.numbers.ball(&tolerance).re().sub(&distance, effort.precision).is_negative() {
                unequal.push((distance.bounds().map(|ends| ends.1), place));
            }
        }
        unequal.sort_by(|a, b| b.0.cmp(&a.0).then(a.1.cmp(&b.1)));
        let mut worst = Vec::new();
        for &(_, place) in unequal.iter().take(MAX_NAMED) {
            let mut text = |term| evaluator.value(term).map(|value| scalar_text(&evaluator, value, MAX_EXACT_TEXT));
            let (left, right, index) =
                (text(left[place])??, text(right[place])??, crate::array::position(place, &shape));
            worst.push(Difference { index, labels: Vec::new(), left, right });
        }
        for Difference { index, labels, .. } in &mut worst {
            for (axis, &position) in index.iter().enumerate() {
                let named =
                    sides.values.iter().find_map(|side| self.expander.label_at(side, axis, position, sides.span));
                let text = |(name, value)| Some(format!("{name}{}", label(self.expander, value, &self.budget).ok()?));
                labels.push(named.and_then(text));
            }
        }
        Ok((!worst.is_empty()).then_some(Differences { count: unequal.len(), total: left.len(), worst }))
    }

    /// The left side less the right as local terms, if both are operators.
    pub fn local_difference(&mut self, sides: &Sides, effort: Effort) -> Result<Option<String>, Failure> {
        let mut operators = Vec::new();
        for side in &sides.values {
            let side = self.expander.substituted(side, &self.values)?;
            operators.push(self.expander.as_local(&side, sides.span));
        }
        let [Some(a), Some(b)] = &operators[..] else { return Ok(None) };
        if !operators.iter().any(|side| matches!(side, Some(Value::Local(_)))) {
            return Ok(None);
        }
        let strings = self.expander.local_difference(a, b, sides.span)?;
        let (mut evaluator, mut parts) = (self.evaluator(effort), Vec::new());
        for (weight, string) in strings.into_iter().filter(|string| string.0 != Term::ZERO) {
            let weight = evaluator.value(weight)?;
            if evaluator.numbers.is_zero(&weight)? == Some(false) {
                let weight = scalar_text(&evaluator, weight, MAX_EXACT_TEXT)?;
                parts.push(match (weight.contains(' '), string.is_empty()) {
                    (_, true) => weight,
                    (true, _) => format!("({weight})*{string}"),
                    _ if weight == "1" || weight == "-1" => weight.replace('1', &string),
                    _ => format!("{weight}*{string}"),
                });
            }
        }
        parts.sort_by_key(|part| part.matches('@').count());
        let more = parts.split_off(parts.len().min(MAX_NAMED)).len();
        let more = if more > 0 { format!(", and {more} more terms") } else { String::new() };
        Ok((!parts.is_empty()).then(|| format!("left - right is {}{more}", parts.join(" + ").replace("+ -", "- "))))
    }
}
