//! Eigenvalues and entries of exponentials. They are atoms until a hypothesis, such as a fact, gives their values.

use super::Context;
use crate::term::{Op, Square, Term};

impl Context {
    /// Such a term with the normal forms of its matrix and its indices, if the side is a number.
    pub(super) fn spelled(self, term: Term) -> Option<Term> {
        let node = term.node();
        let (Op::Eigenvalue | Op::Exponential, [matrix, indices @ ..]) = node.parts() else { return None };
        let normal = |x: &Term| self.normal(&self.form(*x)).term();
        let known = self.data().results.borrow().matrices.get(matrix).copied();
        let spelled = known.or_else(|| {
            let rows = Square::of(*matrix)?.rows().filter(|rows| !rows.is_empty())?;
            Some(Square::operand(&Vec::from_iter(rows.iter().map(|row| row.iter().map(normal).collect()))).canonical())
        })?;
        self.data().results.borrow_mut().matrices.insert(*matrix, spelled);
        Some(Term::new(node.op.clone(), [spelled].into_iter().chain(indices.iter().map(normal)).collect()))
    }

    /// The value of a term that is so spelled.
    pub(super) fn value_of(self, spelled: Term) -> Option<Term> {
        self.data().facts.borrow().values.get(&spelled).copied()
    }

    /// Keeps an equation as the value of its left side, if that has none and the right side does not need it.
    pub(super) fn learn_value(self, term: Term, value: Term) -> bool {
        let Some(spelled) = self.spelled(term).filter(|&spelled| self.value_of(spelled).is_none()) else {
            return false;
        };
        let value = self.form(value).term();
        !value.subterms().contains(&spelled) && self.data().facts.borrow_mut().values.insert(spelled, value).is_none()
    }
}
