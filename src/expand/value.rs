//! What an expression stands for.

use super::array::counted;
use super::domain::Domain;
use super::{Array, Expanded, Expander, Halt, error, error_with_help};
use crate::syntax::Span;
use crate::term::{Term, Var};
use std::rc::Rc;

/// The value of an expression, whose numbers may depend on variables and parameters.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// A number.
    Number(Term),
    /// A truth.
    Truth(Term),
    /// An array of numbers with at least one axis.
    Array(Array),
    /// What an empty sum or product leaves: this multiple of the identity of whatever it meets.
    Empty(Term),
    /// An array, except that it is an empty sum or product where the truth holds. It never leaves this module.
    Lent(Array, Term),
    /// A domain.
    Domain(Rc<Domain>),
    /// A sum of products of local terms.
    Local(Rc<[super::local::Product]>),
}

impl Value {
    /// What kind of thing it is, for a message.
    pub fn describe(&self) -> String {
        match self {
            Value::Number(_) | Value::Empty(_) => "a number".to_owned(),
            Value::Truth(_) => "a truth".to_owned(),
            Value::Domain(_) => "a domain".to_owned(),
            Value::Local(_) => "a local term".to_owned(),
            Value::Array(array) | Value::Lent(array, _) => match array.shape() {
                shape if shape.contains(&usize::MAX) => "an array with 2^64 entries or more".to_owned(),
                [length] => format!("a vector of length {length}"),
                [rows, columns] => format!("a {rows} x {columns} matrix"),
                shape => format!("an array of shape {shape:?}"),
            },
        }
    }

    pub(super) fn number(&self, span: Span) -> Expanded<Term> {
        let message = || format!("expected a number, found {}", self.describe());
        match self {
            Value::Number(term) | Value::Empty(term) => Ok(*term),
            Value::Truth(_) => error_with_help(span, message(), "write `1 if ... else 0`"),
            _ => error(span, message()),
        }
    }

    pub(super) fn truth(&self, span: Span) -> Expanded<Term> {
        let message = || format!("expected a truth, found {}", self.describe());
        match self {
            Value::Truth(term) => Ok(*term),
            Value::Domain(_) => error(span, message()),
            _ => error_with_help(span, message(), "compare it with something, as in `x != 0`"),
        }
    }

    pub(crate) fn array(&self, span: Span) -> Expanded<&Array> {
        match self {
            Value::Array(array) => Ok(array),
            Value::Local(_) => super::local::needs_basis(span),
            _ => error(span, format!("expected an array, found {}", self.describe())),
        }
    }

    pub(super) fn matrix(&self, span: Span) -> Expanded<&Array> {
        match self {
            Value::Array(array) if array.shape().len() == 2 => Ok(array),
            _ => error(span, format!("expected a matrix, found {}", self.describe())),
        }
    }

    pub(super) fn square(&self, span: Span) -> Expanded<&Array> {
        match self {
            Value::Array(array) if array.is_square() => counted(array.shape()[0]).map(|_| array),
            _ => error(span, format!("expected a square matrix, found {}", self.describe())),
        }
    }

    /// An array, or the number that an array with no axes is.
    pub(super) fn from_array(array: Array) -> Value {
        match array.as_scalar() {
            Some(term) => Value::Number(term),
            None => Value::Array(array),
        }
    }
}

impl Expander<'_> {
    /// Numbers and arrays as arrays of one shape, or `None` if their shapes or kinds differ.
    pub fn aligned(&mut self, values: &[Value]) -> Expanded<Option<Vec<Array>>> {
        let model = values.iter().find_map(|value| if let Value::Array(array) = value { Some(array) } else { None });
        let mut arrays = Vec::with_capacity(values.len());
        for value in values {
            arrays.push(match (value, model) {
                (Value::Number(term) | Value::Empty(term), None) => Array::scalar(*term),
                (Value::Array(array), Some(model)) if array.has_shape_of(model, &self.terms) => array.clone(),
                (Value::Empty(Term::ZERO), Some(model)) => self.map(model, |_, _| Term::ZERO)?,
                (Value::Empty(scale), Some(model)) if model.is_square() => self.identity(model.shape()[0], *scale)?,
                _ => return Ok(None),
            });
        }
        Ok(Some(arrays))
    }

    /// One of `values`, where `choose` picks among corresponding numbers by looking at `selector`.
    pub(super) fn merge(
        &mut self,
        selector: Term,
        values: &[Value],
        span: Span,
        mut choose: impl FnMut(&mut crate::term::Terms, &[Term]) -> Term,
    ) -> Expanded<Value> {
        let truths: Vec<Term> = values.iter().filter_map(|value| value.truth(span).ok()).collect();
        if truths.len() == values.len() {
            return Ok(Value::Truth(choose(&mut self.terms, &truths)));
        }
        if !truths.is_empty() {
            return error(span, "one of these values is a truth and another is not");
        }
        // Where only some of them are empty, what they meet later decides their shape.
        let has_empty = values.iter().any(|value| matches!(value, Value::Empty(_)));
        let is_open = has_empty && !values.iter().any(|value| matches!(value, Value::Array(_) | Value::Number(_)));
        let (values, empties): (Vec<Value>, Vec<Term>) = values.iter().map(Value::borrowed).unzip();
        let is_empty = choose(&mut self.terms, &empties);
        match self.aligned(&values)? {
            Some(arrays) => Ok(match Value::from_array(self.zip(&arrays, choose)?) {
                Value::Number(term) if is_open => Value::Empty(term),
                value => value.lent(is_empty),
            }),
            None => {
                self.insist_on_constant(selector, span)?;
                Err(Halt::Stop(crate::budget::Stop::Limit("a condition that settles a shape is undecided".into())))
            }
        }
    }

    /// The terms of which a value is made.
    pub fn terms_in(&mut self, value: &Value) -> Expanded<Vec<Term>> {
        let mut terms = Vec::new();
        self.transformed(value, |_, term| {
            terms.push(term);
            term
        })?;
        Ok(terms)
    }

    /// `value` with variables replaced.
    pub fn substituted(&mut self, value: &Value, values: &[(Var, Term)]) -> Expanded<Value> {
        self.transformed(value, |terms, term| terms.substitute(term, values))
    }

    /// `value` with `change` applied to each term. A domain is left as it is.
    pub fn transformed(
        &mut self,
        value: &Value,
        mut change: impl FnMut(&mut crate::term::Terms, Term) -> Term,
    ) -> Expanded<Value> {
        Ok(match value {
            Value::Number(term) => Value::Number(change(&mut self.terms, *term)),
            Value::Truth(term) => Value::Truth(change(&mut self.terms, *term)),
            Value::Empty(term) => Value::Empty(change(&mut self.terms, *term)),
            Value::Array(array) => Value::Array(self.map(array, change)?.with_labels(array.labels().to_vec())),
            Value::Lent(array, is_empty) => {
                let is_empty = change(&mut self.terms, *is_empty);
                Value::Array(self.map(array, change)?).lent(is_empty)
            }
            Value::Domain(_) => value.clone(),
            Value::Local(products) => self.transformed_locals(products, &mut change)?,
        })
    }
}
