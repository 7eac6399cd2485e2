//! Functions of matrices whose sides are terms.

use super::axis::{Axis, Binder, bind};
use super::{Array, Read, Reader, Value};
use crate::term::{Fold, Op, Sort, Term, Var};
use certensor_syntax::Function::Floor;

impl Array {
    /// Whether one of its lengths has a name in it.
    pub(super) fn is_sized(&self) -> bool {
        self.lengths().into_iter().any(Term::is_sized)
    }

    /// A matrix as an operand, with its sides spelled as these axes are. No binder is a digit, so all are of one kind.
    pub(super) fn spread(&self, axes: &[Axis]) -> Term {
        let [(mut rows, j), (mut columns, k)] = [0, 1].map(|axis| axes[axis].generic());
        let mut entry = self.entry(&[j, k]);
        for Binder { var, .. } in rows.iter_mut().chain(&mut columns).filter(|binder| binder.var.radix().is_some()) {
            let digit = std::mem::replace(var, Var::fresh(Sort::Integer, 0));
            entry = entry.substitute(&[(digit, var.term())]);
        }
        bind(Fold::Rows, &rows, bind(Fold::Columns, &columns, entry))
    }
}

impl Reader<'_> {
    /// The determinant and the inverse of a square matrix that has an entry.
    pub(super) fn sized_inverse(&mut self, matrix: &Value) -> Read<(Term, Array)> {
        let side = self.side(matrix)?;
        self.need(Term::ZERO.less(side.length()))?;
        let operand = matrix.array(2..=2)?.spread(&vec![Axis::plain(side.length()); 2]);
        let inverse = Array::new(vec![side; 2], move |at| {
            Term::new(Op::Inverse, [operand].into_iter().chain(at.iter().map(|k| k.position().apply(Floor))).collect())
        });
        Ok((Term::new(Op::Determinant, vec![operand]), inverse))
    }
}
