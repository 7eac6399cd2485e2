//! The rank of a matrix, by Gauss's elimination.

use super::Evaluation;
use crate::number::{Form, Signs};
use crate::term::{Fold, Op, Term, radices};

/// The most entries of a matrix with names in it that is eliminated.
const MAX_SYMBOLIC_ENTRIES: usize = 9;

impl Evaluation {
    /// The entries of a matrix whose sides are numbers, unless it has names and more than `most` of them.
    pub(super) fn entries(&mut self, matrix: Term, most: usize) -> Option<Vec<Vec<Form>>> {
        let (outer, inner) = (matrix.node(), matrix.node().operands.first()?.node());
        let (Op::Fold(Fold::Rows, rows), Op::Fold(Fold::Columns, columns)) = (&outer.op, &inner.op) else {
            return None;
        };
        let count = radices(&[&rows[..], columns].concat()).into_iter().fold(1, usize::saturating_mul);
        (count <= most || matrix.free().len() == matrix.digits().len()).then_some(())?;
        self.each(rows, |this| this.each(columns, |this| Some(this.form(inner.operands[0]))))
    }

    /// The rank, if each pivot is seen not to be 0 and all that is left is seen to be.
    pub(super) fn rank(&mut self, matrix: Term) -> Option<usize> {
        let (mut rows, context) = (self.entries(matrix, MAX_SYMBOLIC_ENTRIES)?, self.context);
        for rank in 0.. {
            // A form in roots of unity alone is canonical, so no sign need be sought.
            let is_nonzero = |x: &Form| !x.is_zero() && (x.is_cyclotomic() || context.signs(x).within(Signs::NONZERO));
            let places = rows.iter().enumerate().flat_map(|(j, row)| (0..row.len()).map(move |k| (j, k)));
            let pivots = places.filter(|&(j, k)| is_nonzero(&rows[j][k]));
            let Some((j, k)) = pivots.min_by_key(|&(j, k)| (rows[j][k].terms().len(), rows[j][k].bits())) else {
                return rows.iter().flatten().all(|x| context.signs(x) == Signs::ZERO).then_some(rank);
            };
            let mut pivot_row = rows.swap_remove(j);
            let inverse = context.inverse(&pivot_row.swap_remove(k));
            for row in &mut rows {
                let factor = &row.swap_remove(k) * &inverse;
                for (x, y) in row.iter_mut().zip(&pivot_row).filter(|_| !factor.is_zero()) {
                    *x = context.normal(&(x.clone() - &factor * y));
                }
            }
        }
        unreachable!("each pivot takes a row")
    }
}
