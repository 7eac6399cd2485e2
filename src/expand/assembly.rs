//! Large matrices that are put together from small ones, as `sum(kron(eye(2^j), M, eye(2^k)) ...)` is.
//!
//! Their formula would have to be tried at every row and column. So the steps that made them are remembered, and taken
//! again on sparse matrices if an eigenvalue is wanted.

use super::sparse::{Builder, Part};
use super::{Array, Expanded, Expander};
use crate::syntax::Span;
use crate::term::Term;

/// A matrix with no more rows than this is read entry by entry.
const SMALL: usize = 64;

/// How a square matrix was made from square ones.
#[derive(Clone)]
pub(super) enum Assembly {
    Identity(Term),
    Multiple(Term, Array),
    Sum(Vec<Array>),
    Product(Vec<Array>),
    Kron(Vec<Array>),
    Transpose(Array),
    Adjoint(Array),
    /// It is this sparse matrix.
    Done(Term),
}

impl Expander<'_> {
    /// Remembers how `array` was made, if it is a large square matrix and its parts are square too.
    pub(super) fn assembled(&mut self, array: Array, how: impl FnOnce() -> Assembly) -> Array {
        if array.is_square() && array.shape()[0] > SMALL && array.listed().is_none() {
            match how() {
                Assembly::Product(parts) | Assembly::Kron(parts) if !parts.iter().all(Array::is_square) => {}
                assembly => drop(self.assemblies.insert(array.clone(), assembly)),
            }
        }
        array
    }

    /// The sparse form of a matrix whose making was remembered.
    pub(super) fn reassembled(&mut self, array: &Array, span: Span) -> Expanded<Option<Term>> {
        let Some(assembly) = self.assemblies.get(array).cloned() else { return Ok(None) };
        self.budget.allow_stack(1 << 16)?;
        let side = array.shape()[0];
        let mut each = |arrays: &[Array]| arrays.iter().map(|a| self.sparse_of(a, span)).collect::<Expanded<Vec<_>>>();
        let mut part = |array: &Array| Ok::<_, super::Halt>(Part::of(each(std::slice::from_ref(array))?[0]));
        let parts = match &assembly {
            Assembly::Done(matrix) => return Ok(Some(*matrix)),
            Assembly::Identity(scale) => vec![Part::identity(*scale)],
            Assembly::Multiple(scale, array) => vec![Part { scale: *scale, ..part(array)? }],
            Assembly::Sum(arrays) => arrays.iter().map(part).collect::<Expanded<_>>()?,
            Assembly::Transpose(array) => vec![Part { is_transposed: true, ..part(array)? }],
            Assembly::Adjoint(array) => vec![Part { is_transposed: true, is_conjugated: true, ..part(array)? }],
            Assembly::Product(arrays) | Assembly::Kron(arrays) => {
                let factors = each(arrays)?;
                let times =
                    if let Assembly::Kron(_) = assembly { Self::kron_of_sparse } else { Self::product_of_sparse };
                vec![Part::of(factors[1..].iter().try_fold(factors[0], |all, &next| times(self, all, next))?)]
            }
        };
        let matrix = self.combined(&parts, side, span)?;
        self.assemblies.insert(array.clone(), Assembly::Done(matrix));
        Ok(Some(matrix))
    }

    fn kron_of_sparse(&mut self, a: Term, b: Term) -> Expanded<Term> {
        let ((left, a, _), (right, b, _)) = (self.terms.sparse_parts(a), self.terms.sparse_parts(b));
        let mut builder = Builder::default();
        for (outer, inner) in left.rows().flat_map(|outer| right.rows().map(move |inner| (outer, inner))) {
            for (first, second) in outer.iter().flat_map(|x| inner.iter().map(move |y| (x, y))) {
                let product = builder.times(self, a[first.value as usize], b[second.value as usize]);
                builder.add(first.column * right.side() as u32 + second.column, product);
            }
            builder.end_row(self)?;
        }
        Ok(self.built(builder, None))
    }
}
