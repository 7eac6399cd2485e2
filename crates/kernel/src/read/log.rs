//! Where in the text each term was read. It only serves messages.

use super::axis::{Binder, bind};
use super::{Read, Value};
use crate::term::{Fold, Term};
use certensor_syntax::Span;

#[derive(Default)]
pub(crate) struct Log {
    /// The numbers and truths, each after its parts, and the expressions that were not read.
    entries: Vec<(Span, Option<Term>)>,
    pub(super) binders: Vec<Binder>,
}

impl Log {
    pub(super) fn note(&mut self, span: Span, value: &Read<Value>) {
        match value {
            Ok(Value::Number(term) | Value::Truth(term)) => self.entries.push((span, Some(*term))),
            Ok(_) => {}
            Err(_) => self.entries.push((span, None)),
        }
    }

    /// The entries, each term as the truth that it is 0 at all values of its bound names.
    pub fn closed(self) -> impl Iterator<Item = (Span, Option<Term>)> {
        let under = |truth: Term, binder: &Binder| match truth.mentions(binder.var) {
            true => bind(Fold::All, std::slice::from_ref(binder), truth),
            false => truth,
        };
        let closed = move |term: Term| self.binders.iter().rfold((term + 1).equals(1), under);
        self.entries.into_iter().map(move |(span, term)| (span, term.map(&closed)))
    }
}
