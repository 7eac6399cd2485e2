//! Sums and products of arrays that are empty in only some cases.
//!
//! An empty one has no shape: it is a [`Value::Empty`], on every route. Where a guard decides that, the array that the
//! other cases have is *lent* to those, as a zero or an identity. That is harmless while it only meets what would give
//! it the same shape anyway. Anything else must first make it [firm](Expander::firm).

use super::{Array, Expanded, Expander, Halt, Need, Value};
use crate::syntax::{Operator, Span};
use crate::term::{Fold, Term, Terms};

/// The most cases that are expanded one at a time for the sake of a shape.
const MAX_CASES: u128 = 1 << 12;

impl Value {
    /// `self`, except that it is an empty sum or product where `is_empty` holds.
    pub(super) fn lent(self, is_empty: Term) -> Value {
        match self {
            Value::Array(array) if is_empty != Term::ZERO => Value::Lent(array, is_empty),
            value => value,
        }
    }

    /// The value with its shape in all cases, and the truth that it is an empty sum or product.
    pub(super) fn borrowed(&self) -> (Value, Term) {
        match self {
            Value::Lent(array, is_empty) => (Value::Array(array.clone()), *is_empty),
            Value::Empty(_) => (self.clone(), Term::ONE),
            _ => (self.clone(), Term::ZERO),
        }
    }
}

impl Expander<'_> {
    /// The same value, with one shape or with none.
    pub(super) fn firm(&mut self, value: Value, span: Span) -> Expanded<Value> {
        let Value::Lent(array, is_empty) = value else { return Ok(value) };
        let variables = self.terms.free(is_empty).clone();
        let has_term = self.terms.not(is_empty);
        let has_term_always = self.terms.fold(Fold::All, &variables, has_term);
        let has_term_always = self.terms.with_fresh_binders(has_term_always);
        if self.settled(has_term_always)? == Term::ONE {
            return Ok(Value::Array(array));
        }
        match variables.first() {
            Some(&variable) if self.terms.count(&variables) <= MAX_CASES => return Err(Halt::NeedsValue(variable)),
            _ => self.is_shape_in_doubt = true,
        }
        let message = "a sum or product of arrays may be empty here, and would then have no shape";
        self.require(Need::Method, has_term, span, message).map(|()| Value::Array(array))
    }

    /// `operator` of two values, of which one or both are lent.
    pub(super) fn lent_binary(&mut self, operator: Operator, operands: [(&Value, Span); 2]) -> Expanded<Value> {
        let [(a, a_empty), (b, b_empty)] = operands.map(|(value, _)| value.borrowed());
        let keeps_shapes = operands.iter().all(|(value, _)| match value {
            Value::Lent(array, _) => array.is_square(),
            _ => true,
        });
        let is_empty = match (operator, &a, &b) {
            (_, Value::Local(_), _) | (_, _, Value::Local(_)) => None,
            (Operator::Multiply | Operator::Divide, _, Value::Number(_)) => Some(a_empty),
            (Operator::Multiply, Value::Number(_), _) => Some(b_empty),
            (Operator::Add | Operator::Subtract, ..) => Some(self.terms.and(&[a_empty, b_empty])),
            (Operator::MatrixProduct, ..) if keeps_shapes => Some(self.terms.and(&[a_empty, b_empty])),
            _ => None,
        };
        let [left, right] = operands.map(|(_, span)| span);
        match is_empty.map(|is_empty| Ok(self.binary(operator, (&a, left), (&b, right))?.lent(is_empty))) {
            None | Some(Err(Halt::Error(_))) => {}
            Some(result) => return result,
        }
        let (a, b) = (self.firm(operands[0].0.clone(), left)?, self.firm(operands[1].0.clone(), right)?);
        self.binary(operator, (&a, left), (&b, right))
    }

    /// The sides of an equation. A lent shape serves if the other side has it too, or has none.
    pub(super) fn firm_sides(&mut self, a: (Value, Span), b: (Value, Span)) -> Expanded<[Value; 2]> {
        let sides = [a.0.borrowed().0, b.0.borrowed().0];
        let is_lent = |value: &Value| matches!(value, Value::Lent(..));
        if !is_lent(&a.0) && !is_lent(&b.0) || self.aligned(&sides)?.is_some() {
            return Ok(sides);
        }
        Ok([self.firm(a.0, a.1)?, self.firm(b.0, b.1)?])
    }

    /// The trace of a lent matrix. That of an empty product has no value, since the size of its identity is not known.
    pub(super) fn lent_trace(&mut self, matrix: &Array, is_empty: Term, span: Span) -> Expanded<Term> {
        let zeros = self.map(matrix, |terms: &mut Terms, entry| terms.equal(entry, Term::ZERO))?;
        let is_zero = self.fold_entries(Fold::All, &zeros);
        let has_size = self.terms.implies(is_empty, is_zero);
        self.require(Need::Meaningful, has_size, span, super::builtin::EMPTY_TRACE)?;
        self.trace(matrix)
    }
}
