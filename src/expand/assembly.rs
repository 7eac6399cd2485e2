//! Large matrices that are put together from small ones, as `sum(kron(eye(2^j), M, eye(2^k)) ...)` is.
//!
//! Their formula would have to be tried at every row and column. So the steps that made them are remembered, and taken
//! again on sparse matrices if an eigenvalue is wanted, or if products of long sums are compared.

use super::sparse::{Builder, Part};
use super::{Array, Expanded, Expander};
use crate::spectrum::Pattern;
use crate::syntax::Span;
use crate::term::Term;
use rustc_hash::FxHashMap;
use std::ops::{Add, Mul};

/// A matrix with no more rows than this is read entry by entry.
const SMALL: usize = 64;

/// Matrices are compared cell by cell if they multiply out to so many terms, each a network of its own, and have at most
/// so many cells.
const MANY_TERMS: f64 = 64.0;
const MAX_CELLS: f64 = (1 << 23) as f64;

/// The terms of a matrix once it is multiplied out, and at least the cells of any row.
#[derive(Clone, Copy)]
struct Bulk {
    terms: f64,
    cells: f64,
}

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

    /// Whether two arrays of one shape are equal, if it is best to see whether each cell of their difference is 0.
    pub(super) fn sparse_equality(&mut self, pair: [&Array; 2], span: Span) -> Expanded<Option<Term>> {
        let Some(&side) = pair[0].shape().first() else { return Ok(None) };
        if !pair[0].is_square()
            || !(SMALL + 1..=Pattern::MAX_SIDE).contains(&side)
            || pair.iter().any(|array| array.has_variables(&self.terms))
        {
            return Ok(None);
        }
        #[allow(clippy::mutable_key_type, reason = "an array's hash leaves out the entries that it lists later")]
        let mut known = FxHashMap::default();
        let bulks = [self.bulk(pair[0], &mut known)?, self.bulk(pair[1], &mut known)?];
        let is_bulky = bulks[0].terms + bulks[1].terms >= MANY_TERMS;
        let matrices = if is_bulky && bulks.iter().all(|bulk| bulk.cells * side as f64 <= MAX_CELLS) {
            Some((self.sparse_of(pair[0], span)?, self.sparse_of(pair[1], span)?))
        } else {
            self.as_sparse(pair[0])?.zip(self.as_sparse(pair[1])?)
        };
        let Some((a, b)) = matrices else { return Ok(None) };
        let difference = self.combined(&[Part::of(a), Part { scale: Term::MINUS_ONE, ..Part::of(b) }], side)?;
        let values = self.terms.sparse_parts(difference).1;
        let truths: Vec<Term> = values.iter().map(|&value| self.terms.equal(value, Term::ZERO)).collect();
        Ok(Some(self.terms.and(&truths)))
    }

    #[allow(clippy::mutable_key_type, reason = "an array's hash leaves out the entries that it lists later")]
    fn bulk(&self, array: &Array, known: &mut FxHashMap<Array, Bulk>) -> Expanded<Bulk> {
        if let Some(&bulk) = known.get(array) {
            return Ok(bulk);
        }
        self.budget.allow_stack(0)?;
        let side = array.shape()[0];
        let mut joined = |parts: &[Array], start: f64, join: fn(f64, f64) -> f64| {
            parts.iter().try_fold(Bulk { terms: start, cells: start }, |all, part| {
                let part = self.bulk(part, known)?;
                Expanded::Ok(Bulk { terms: join(all.terms, part.terms), cells: join(all.cells, part.cells) })
            })
        };
        let mut bulk = match (self.assemblies.get(array), array.listed()) {
            (Some(Assembly::Identity(_)), _) => Bulk { terms: 1.0, cells: 1.0 },
            (Some(Assembly::Multiple(_, part) | Assembly::Transpose(part) | Assembly::Adjoint(part)), _) => {
                joined(std::slice::from_ref(part), 0.0, f64::add)?
            }
            (Some(Assembly::Sum(parts)), _) => joined(parts, 0.0, f64::add)?,
            (Some(Assembly::Product(parts) | Assembly::Kron(parts)), _) => joined(parts, 1.0, f64::mul)?,
            (Some(&Assembly::Done(matrix)), _) => {
                let widest = self.terms.sparse_parts(matrix).0.rows().map(<[_]>::len).max();
                Bulk { terms: MANY_TERMS, cells: widest.unwrap_or(0) as f64 }
            }
            (None, Some(entries)) => {
                let cells = |row: &[Term]| row.iter().filter(|&&entry| entry != Term::ZERO).count();
                Bulk { terms: 1.0, cells: entries.chunks(side.max(1)).map(cells).max().unwrap_or(0) as f64 }
            }
            (None, None) => Bulk { terms: 1.0, cells: side as f64 },
        };
        bulk.cells = bulk.cells.min(side as f64);
        Ok(*known.entry(array.clone()).or_insert(bulk))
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
        let matrix = self.combined(&parts, side)?;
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
