//! What an expression stands for, and how values of different kinds meet.

use super::array::Array;
use super::axis::{Axis, Binder};
use super::domain::Domain;
use super::local::Local;
use super::{Read, Reader, Unread};
use crate::term::{Fold, Sort, Term};
use std::rc::Rc;

/// The value of an expression, whose numbers may have names in them.
#[derive(Clone)]
pub enum Value {
    /// A number.
    Number(Term),
    /// A truth.
    Truth(Term),
    /// An array with at least one axis.
    Array(Array),
    /// What an empty sum or product leaves: this multiple of the identity of whatever it meets. It can do all that the
    /// number can, with the same result.
    Empty(Term),
    /// A domain.
    Domain(Rc<Domain>),
    /// A sum of products of local terms.
    Local(Local),
}

conversion! { Value: |x: Array| if x.axes().is_empty() { Value::Number(x.entry(&[])) } else { Value::Array(x) } }

impl Value {
    pub(crate) fn number(&self) -> Read<Term> {
        if let Value::Number(term) | Value::Empty(term) = self { Ok(*term) } else { Err(Unread::Meaningless) }
    }

    pub(crate) fn truth(&self) -> Read<Term> {
        match self {
            Value::Truth(term) if term.sort() == Sort::Truth => Ok(*term),
            _ => Err(Unread::Meaningless),
        }
    }

    /// A number or a truth that has no free digit.
    pub(crate) fn closed_term(&self) -> Option<Term> {
        self.truth().or(self.number()).ok().filter(|term| term.digits().is_empty())
    }

    /// An array that has this many axes.
    pub(super) fn array(&self, axes: impl std::ops::RangeBounds<usize>) -> Read<&Array> {
        match self {
            Value::Array(array) if axes.contains(&array.axes().len()) => Ok(array),
            _ => Err(Unread::Meaningless),
        }
    }

    /// An array, or a number as one with no axes.
    pub(super) fn tensor(&self) -> Read<Array> {
        if let Value::Array(array) = self { Ok(array.clone()) } else { self.number().map(Array::scalar) }
    }

    /// With `change` applied to each number.
    pub(super) fn map(&self, change: impl Fn(Term) -> Term + 'static) -> Read<Value> {
        Ok(match self {
            Value::Number(term) => Value::Number(change(*term)),
            Value::Empty(term) => Value::Empty(change(*term)),
            Value::Array(array) => Value::Array(array.map(change)),
            _ => return Err(Unread::Meaningless),
        })
    }

    /// The value as an array whose shape is the same at all values of the binders.
    pub(super) fn uniform(&self, binders: &[Binder]) -> Read<Array> {
        let array = self.tensor()?;
        let parts = array.axes().iter().flat_map(|axis| &axis.0);
        let sizes = parts.flat_map(|part| part.lengths.iter().chain([&part.radix, &part.guard]));
        let varying = sizes.copied().find(|size| binders.iter().any(|binder| size.mentions(binder.var)));
        varying.map_or(Ok(array), |size| Err(Unread::Open(size)))
    }
}

impl Reader<'_> {
    /// The length of a square matrix's side.
    pub(super) fn side(&mut self, matrix: &Value) -> Read<Axis> {
        let axes = matrix.array(2..=2)?.axes();
        self.need(axes[0].length().equals(axes[1].length()))?;
        Ok(axes[0].finer(&axes[1]))
    }

    /// Numbers and arrays as arrays of one shape.
    pub(super) fn aligned(&mut self, values: &[Value]) -> Read<Vec<Array>> {
        let Some(model @ Value::Array(first)) = values.iter().find(|value| matches!(value, Value::Array(_))) else {
            return values.iter().map(Value::tensor).collect();
        };
        let fit = |value: &Value| match value {
            Value::Empty(Term::ZERO) => Ok(first.map(|_| Term::ZERO)),
            Value::Empty(scale) => Ok(Array::identity(self.side(model)?, *scale)),
            _ => {
                let array = value.array(first.axes().len()..=first.axes().len())?;
                self.need(Term::all(array.lengths().into_iter().zip(first.lengths()).map(|(a, b)| a.equals(b))))?;
                Ok(array.clone())
            }
        };
        values.iter().map(fit).collect()
    }

    /// One of `values`, where `choose` picks among corresponding numbers by looking at `selector`.
    pub(super) fn merged(
        &mut self,
        selector: Term,
        values: &[Value],
        choose: impl Fn(Vec<Term>) -> Term + 'static,
    ) -> Read<Value> {
        let has = |kind: fn(&Value) -> bool| values.iter().any(kind);
        if let Ok(truths) = values.iter().map(Value::truth).collect() {
            return Ok(Value::Truth(choose(truths)));
        }
        // Values of different shapes or kinds are fine, but can only be read one case at a time.
        let differ = Unread::Open(selector);
        if has(|value| matches!(value, Value::Local(_))) && !has(|value| matches!(value, Value::Number(_))) {
            let locals = values.iter().map(Local::of).collect::<Read<_>>().or(Err(differ))?;
            return Ok(Value::Local(Local::chosen(locals, choose)));
        }
        if has(|value| matches!(value, Value::Empty(_))) && has(|value| matches!(value, Value::Array(_))) {
            return Err(differ);
        }
        match Array::zip(self.aligned(values).or(Err(differ))?, choose).into() {
            Value::Number(term) if !has(|value| matches!(value, Value::Number(_))) => Ok(Value::Empty(term)),
            value => self.unguarded(value),
        }
    }

    /// A value that leaves a guard or a binder. Its axes outlast those, so their sizes must be natural numbers everywhere:
    /// `[-2, -2]` has the length 4 and no position. An axis of one digit is safe, since only its length is ever used.
    pub(super) fn unguarded(&mut self, value: Value) -> Read<Value> {
        let axes = if let Value::Array(array) = &value { array.axes() } else { &[] };
        for part in axes.iter().filter(|axis| !axis.is_plain()).flat_map(|axis| &axis.0) {
            part.lengths.iter().chain([&part.radix]).try_for_each(|&size| self.count(size).map(drop))?;
        }
        Ok(value)
    }

    /// Whether `test` holds of each pair of entries.
    pub(super) fn entrywise(&mut self, [a, b]: [&Value; 2], test: impl Fn(Term, Term) -> Term + 'static) -> Read<Term> {
        let arrays = self.aligned(&[a.clone(), b.clone()])?;
        Ok(Array::zip(arrays, move |pair| test(pair[0], pair[1])).fold(Fold::All))
    }

    /// `a == b`.
    pub(super) fn equality(&mut self, a: &Value, b: &Value) -> Read<Term> {
        match (a, b) {
            (Value::Truth(a), Value::Truth(b)) | (Value::Number(a), Value::Number(b)) => Ok(a.equals(*b)),
            (Value::Local(_), _) | (_, Value::Local(_)) => {
                self.placed(&[a.clone(), b.clone()]).and_then(|both| self.equality(&both[0], &both[1]))
            }
            _ => self.entrywise([a, b], |a, b| a.equals(b)),
        }
    }
}
