//! The terms of sparse matrices. A matrix's pattern and its basis are kept aside, and its distinct values are terms.

use super::{Facts, Node, Term, Terms};
use crate::spectrum::{Numbering, Pattern, Spectrum};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// What a [`Node::Sparse`] makes of its parts. Only rows, columns and positions may have free variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sparse {
    /// Not a number: the matrix whose cells refer to the parts.
    Matrix {
        /// Its number in the store.
        pattern: u32,
        /// The number of its basis there, if it is an operator.
        basis: Option<u32>,
    },
    /// Not a number: the product of a matrix and a [`Node::Matrix`].
    Product,
    /// Not a number: the unit ground state of a matrix, with its first non-zero entry positive.
    Ground,
    /// The entry of a matrix at a row and a column.
    Entry,
    /// The entry of a product or a ground state at a row-major position.
    At,
    /// The lowest eigenvalue of a Hermitian matrix.
    Energy,
    /// Whether that is shown to be simple. It is false once the search for a proof is given up.
    IsSimple,
    /// The squared overlap of two vectors, each a ground state or a [`Node::Matrix`].
    SquaredOverlap,
    /// The position in its domain of one site's value, in the state at a row.
    Digit {
        /// The number of the basis in the store.
        basis: u32,
        /// The site.
        site: u32,
    },
}

impl Sparse {
    pub(super) fn facts(self, mut parts: impl Iterator<Item = Facts>) -> Facts {
        match self {
            Sparse::Digit { .. } | Sparse::IsSimple => Facts::NATURAL,
            Sparse::Energy => Facts::REAL,
            Sparse::SquaredOverlap => Facts { nonnegative: true, ..Facts::REAL },
            _ => Facts { real: parts.all(|part| part.real), ..Facts::NONE },
        }
    }
}

/// The patterns and bases of one claim, and the spectra that outlive each evaluation.
#[derive(Default)]
pub struct SparseStore {
    /// What is known of each constant matrix.
    pub spectra: FxHashMap<Term, Spectrum>,
    patterns: Numbering<Rc<Pattern>>,
    /// For each basis and site, the digit in each state.
    bases: Vec<Vec<Vec<u16>>>,
    bytes: u128,
}

impl SparseStore {
    pub(super) fn bytes(&self) -> u128 {
        self.bytes
    }

    /// Whether it has no matrix.
    pub fn is_empty(&self) -> bool {
        self.patterns.values().is_empty()
    }

    /// Keeps the digits of a basis, site by site, and returns its number.
    pub fn add_basis(&mut self, digits: Vec<Vec<u16>>) -> u32 {
        self.bytes += digits.iter().map(|site| 2 * site.len() as u128).sum::<u128>();
        self.bases.push(digits);
        self.bases.len() as u32 - 1
    }

    /// The digits of a basis, site by site.
    pub fn digits(&self, basis: u32) -> &[Vec<u16>] {
        &self.bases[basis as usize]
    }
}

impl Terms {
    /// A sparse form.
    pub fn sparse(&mut self, form: Sparse, parts: &[Term]) -> Term {
        if let Sparse::Digit { basis, site } = form
            && let Some(row) = self.as_number(parts[0])
        {
            let digit = row.to_usize().and_then(|row| self.sparse.digits(basis)[site as usize].get(row));
            return self.natural(digit.copied().unwrap_or(0).into());
        }
        self.intern(Node::Sparse(form, parts.into()))
    }

    /// The matrix with these cells and values. Each row is sorted by column.
    pub fn sparse_matrix(&mut self, pattern: Pattern, values: &[Term], basis: Option<u32>) -> Term {
        let (known, bytes) = (self.sparse.patterns.values().len(), 8 * (pattern.side() + pattern.cell_count()));
        let pattern = self.sparse.patterns.number(Rc::new(pattern));
        self.sparse.bytes += if pattern as usize == known { bytes as u128 } else { 0 };
        self.sparse(Sparse::Matrix { pattern, basis }, values)
    }

    /// The pattern, the values and the basis of a sparse matrix.
    pub fn sparse_parts(&self, matrix: Term) -> (Rc<Pattern>, Rc<[Term]>, Option<u32>) {
        let Node::Sparse(Sparse::Matrix { pattern, basis }, values) = self.node(matrix) else {
            unreachable!("the operand is a sparse matrix")
        };
        (self.sparse.patterns.values()[*pattern as usize].clone(), values.clone(), *basis)
    }
}
