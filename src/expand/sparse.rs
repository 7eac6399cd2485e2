//! Sparse matrices among the arrays.
//!
//! An operator is an array whose entry is read from a sparse matrix, so all that takes a matrix takes it. A sum, a
//! multiple or an adjoint of operators is recognised by the form of its entry, and stays sparse.

use super::array::Place;
use super::{Array, Expanded, Expander};
use crate::evaluate::{Effort, Evaluator, Scalar};
use crate::number::Function;
use crate::spectrum::{Cell, Numbering, Pattern};
use crate::syntax::Span;
use crate::term::{Node, Relation, Sparse, Term};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A term on the diagonal is sought among so many earlier ones.
const FEW_TERMS: usize = 8;

/// Gathers the terms of a sparse matrix, row after row.
#[derive(Default)]
pub(super) struct Builder {
    pattern: Pattern,
    values: Numbering<Term>,
    /// The columns and terms of the row in hand.
    row: Vec<(u32, Term)>,
    /// Its terms on the diagonal, where most meet, each with how often it came.
    diagonal: Vec<(Term, usize)>,
    sums: FxHashMap<Vec<(Term, usize)>, Term>,
    products: FxHashMap<[Term; 2], Term>,
}

impl Builder {
    /// Once a few rows are there, makes room for so many more like them, if that fits.
    pub fn expect_rows(&mut self, rows: usize, expander: &Expander) {
        let cells = rows.saturating_mul(self.pattern.cell_count().div_ceil(self.pattern.side().max(1)) + 2);
        if expander.budget.allow(expander.terms.bytes() + 24 * cells as u128).is_ok() {
            self.pattern.reserve(rows, cells);
        }
    }

    #[inline]
    pub fn add(&mut self, column: u32, term: Term) {
        if column as usize != self.pattern.side() {
            return self.row.push((column, term));
        }
        match self.diagonal.iter_mut().take(FEW_TERMS).find(|known| known.0 == term) {
            Some((_, count)) => *count += 1,
            None => self.diagonal.push((term, 1)),
        }
    }

    pub fn times(&mut self, expander: &mut Expander, a: Term, b: Term) -> Term {
        *self.products.entry([a, b]).or_insert_with(|| expander.terms.mul(&[a, b]))
    }

    /// The sum of sorted terms.
    pub fn sum(&mut self, expander: &mut Expander, addends: impl Iterator<Item = Term>) -> Term {
        self.sum_of_multiples(expander, &mut addends.map(|term| (term, 1)).collect())
    }

    /// The sum of sorted terms, each so many times. A repeated one is taken once.
    fn sum_of_multiples(&mut self, expander: &mut Expander, addends: &mut SmallVec<[(Term, usize); 8]>) -> Term {
        addends.dedup_by(|next, kept| {
            kept.1 += if next.0 == kept.0 { next.1 } else { 0 };
            next.0 == kept.0
        });
        if let [(only, 1)] = addends[..] {
            return only;
        }
        if let Some(&known) = self.sums.get(&addends[..]) {
            return known;
        }
        let terms = &mut expander.terms;
        let multiple = |&(term, count): &(Term, usize)| {
            let count = terms.natural(count);
            terms.mul(&[count, term])
        };
        let multiples: Vec<Term> = addends.iter().map(multiple).collect();
        *self.sums.entry(addends.to_vec()).or_insert(terms.add(&multiples))
    }

    pub fn end_row(&mut self, expander: &mut Expander) -> Expanded<()> {
        let mut row = std::mem::take(&mut self.row);
        expander.spend(1 + (row.len() + self.diagonal.len()) / 8)?;
        if !self.diagonal.is_empty() {
            self.diagonal.sort_unstable();
            let mut addends = self.diagonal.drain(..).collect();
            row.push((self.pattern.side() as u32, self.sum_of_multiples(expander, &mut addends)));
        }
        row.sort_unstable_by_key(|&(column, term)| u64::from(column) << 32 | u64::from(term.number()));
        let (mut pattern, mut last) = (std::mem::take(&mut self.pattern), (Term::ZERO, 0));
        pattern.push_row(row.chunk_by(|a, b| a.0 == b.0).filter_map(|group| {
            let sum = if let [only] = group { only.1 } else { self.sum(expander, group.iter().map(|part| part.1)) };
            (sum != Term::ZERO).then(|| {
                last = if sum == last.0 { last } else { (sum, self.values.number(sum)) };
                Cell { column: group[0].0, value: last.1 }
            })
        }));
        row.clear();
        (self.row, self.pattern) = (row, pattern);
        Ok(expander.budget.allow(expander.terms.bytes() + 24 * self.pattern.cell_count() as u128)?)
    }

    pub fn finish(self) -> (Pattern, Vec<Term>) {
        (self.pattern, self.values.values().to_vec())
    }
}

/// A multiple of a sparse matrix or its transpose, perhaps conjugated; or with no matrix, of the identity.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub scale: Term,
    pub matrix: Option<Term>,
    pub is_transposed: bool,
    pub is_conjugated: bool,
}

impl Part {
    pub fn identity(scale: Term) -> Part {
        Part { scale, matrix: None, is_transposed: false, is_conjugated: false }
    }

    pub fn of(matrix: Term) -> Part {
        Part { matrix: Some(matrix), ..Part::identity(Term::ONE) }
    }
}

impl Expander<'_> {
    pub(super) fn sparse_array(&mut self, matrix: Term) -> Array {
        let side = self.terms.sparse_parts(matrix).0.side();
        let axes = vec![self.fresh_run(side), self.fresh_run(side)];
        let parts = [matrix, self.terms.position(&axes[0]), self.terms.position(&axes[1])];
        let entry = self.terms.sparse(Sparse::Entry, &parts);
        Array::from_formula(&self.terms, axes, entry)
    }

    /// The sparse matrix of an array that is a linear combination of operators and the identity.
    pub(super) fn as_sparse(&mut self, array: &Array) -> Expanded<Option<Term>> {
        let side = array.shape()[0];
        if self.bases.is_empty() || !array.is_square() || side != 1 && array.listed().is_some() {
            return Ok(None);
        }
        let (axes, entry) = self.open(array);
        let ends = [self.terms.position(&axes[0]), self.terms.position(&axes[1])];
        let parts = self.parts_of(entry, ends, side).filter(|parts| parts.iter().any(|part| part.matrix.is_some()));
        parts.map(|parts| self.combined(&parts, side)).transpose()
    }

    /// The sum of some parts. It has a basis if its matrices share one.
    pub(super) fn combined(&mut self, parts: &[Part], side: usize) -> Expanded<Term> {
        if let [Part { scale: Term::ONE, matrix: Some(matrix), is_transposed: false, is_conjugated: false }] = *parts {
            return Ok(matrix);
        }
        let mut bases: Vec<_> = parts.iter().filter_map(|part| Some(self.terms.sparse_parts(part.matrix?).2)).collect();
        bases.dedup();
        let mut addends = Vec::new();
        for &Part { scale, matrix, is_transposed, is_conjugated } in parts {
            self.insist_on_values(&[scale])?;
            let Some((pattern, values, _)) = matrix.map(|matrix| self.terms.sparse_parts(matrix)) else {
                addends.push((None, vec![scale]));
                continue;
            };
            let scaled = |&value: &Term| {
                let value = if is_conjugated { self.terms.apply(Function::Conj, value) } else { value };
                self.terms.mul(&[scale, value])
            };
            let values = values.iter().map(scaled).collect();
            addends.push((Some(if is_transposed { pattern.transposed().into() } else { pattern }), values));
        }
        let mut builder = Builder::default();
        for row in 0..side {
            for (pattern, values) in &addends {
                let diagonal = [Cell { column: row as u32, value: 0 }];
                let cells = pattern.as_ref().map_or(&diagonal[..], |pattern| pattern.row(row));
                cells.iter().for_each(|cell| builder.add(cell.column, values[cell.value as usize]));
            }
            builder.end_row(self)?;
        }
        Ok(self.built(builder, if let [basis] = bases[..] { basis } else { None }))
    }

    pub(super) fn built(&mut self, builder: Builder, basis: Option<u32>) -> Term {
        let (pattern, values) = builder.finish();
        self.terms.sparse_matrix(pattern, &values, basis)
    }

    /// The parts of which an entry at the row and column `ends` is the sum.
    fn parts_of(&mut self, entry: Term, ends: [Term; 2], side: usize) -> Option<Vec<Part>> {
        let own = self.terms.free_in_any(&ends);
        let varies = |this: &Self, term: Term| match side {
            1 => matches!(this.terms.node(term), Node::Sparse(Sparse::Entry, _)),
            _ => this.terms.free(term).iter().any(|variable| own.contains(variable)),
        };
        let (mirrored, plain) = ([ends[1], ends[0]], Part::identity(entry));
        match self.terms.node(entry).clone() {
            Node::Sparse(Sparse::Entry, at) if at[1..] == ends || at[1..] == mirrored => {
                let part = Part { is_transposed: at[1..] != ends, ..Part::of(at[0]) };
                (self.terms.sparse_parts(at[0]).0.side() == side).then(|| vec![part])
            }
            Node::Compare(Relation::Equal, a, b) if [a, b] == ends || [a, b] == mirrored => {
                Some(vec![Part::identity(Term::ONE)])
            }
            Node::If(condition, scale, Term::ZERO) if side > 1 && !varies(self, scale) => {
                let is_diagonal =
                    matches!(self.parts_of(condition, ends, side)?[..], [Part { matrix: None, scale: Term::ONE, .. }]);
                is_diagonal.then(|| vec![Part::identity(scale)])
            }
            Node::Add(items) => {
                Some(items.iter().map(|&item| self.parts_of(item, ends, side)).collect::<Option<Vec<_>>>()?.concat())
            }
            Node::Mul(items) => {
                let (inner, mut scales): (Vec<Term>, Vec<Term>) = items.iter().partition(|&&item| varies(self, item));
                let [inner] = inner[..] else { return (side == 1).then(|| vec![plain]) };
                let mut parts = self.parts_of(inner, ends, side)?;
                for part in &mut parts {
                    scales.push(part.scale);
                    part.scale = self.terms.mul(&scales);
                    scales.pop();
                }
                Some(parts)
            }
            Node::Apply(Function::Conj, inner) => {
                let parts = self.parts_of(inner, ends, side)?;
                let conjugate = |part: Part| Part {
                    scale: self.terms.apply(Function::Conj, part.scale),
                    is_conjugated: !part.is_conjugated,
                    ..part
                };
                Some(parts.into_iter().map(conjugate).collect())
            }
            _ => (side == 1).then(|| vec![plain]),
        }
    }

    /// Any square matrix with a row as a sparse one. Entries that are fractions are written as such.
    pub(super) fn sparse_of(&mut self, array: &Array, span: Span) -> Expanded<Term> {
        if let Some(matrix) = self.as_sparse(array)? {
            return Ok(matrix);
        }
        let (side, mut builder) = (array.shape()[0], Builder::default());
        if side > Pattern::MAX_SIDE {
            return Err(Pattern::too_large().into());
        }
        if let Some(matrix) = self.reassembled(array, span)? {
            return Ok(matrix);
        }
        let operand = self.operand(array);
        self.insist_on_values(&[operand])?;
        let Node::Matrix(rows, columns, entry) = self.terms.node(operand).clone() else { unreachable!("it is one") };
        let sizes: Vec<usize> = rows.iter().map(|&variable| self.terms.size(variable)).collect();
        let mut known = FxHashMap::default();
        for row in 0..side {
            let digits = crate::array::position(row, &sizes);
            let mut evaluator = Evaluator::new(&mut self.terms, Effort::LEAST, self.budget);
            let values = evaluator.with(&rows, &digits, |evaluator| evaluator.tabulate(entry, &columns))?;
            for (column, value) in values.into_iter().enumerate().filter(|(_, value)| value.truth() != Some(false)) {
                let written = |this: &mut Self| {
                    let places = [row, column].map(|at| Place::At(this.terms.natural(at)));
                    this.entry(array, &places)
                };
                let term = match value {
                    Scalar::Rational(value) => self.terms.number(value),
                    Scalar::Cyclotomic(value) => *known.entry(value).or_insert_with(|| written(self)),
                    _ => written(self),
                };
                builder.add(column as u32, term);
            }
            builder.end_row(self)?;
        }
        Ok(self.built(builder, None))
    }

    /// The product of two arrays whose shapes fit, if one is an operator.
    pub(super) fn sparse_product(&mut self, a: &Array, b: &Array, span: Span) -> Expanded<Option<Array>> {
        if a.size() == 0 || b.size() == 0 {
            return Ok(None);
        }
        Ok(match (self.as_sparse(a)?, self.as_sparse(b)?) {
            (Some(a), Some(b)) => Some(self.product_of_sparse(a, b).map(|product| self.sparse_array(product))?),
            (Some(a), None) => Some(self.applied(a, b)?),
            (None, Some(_)) => {
                let (a, b) = (self.transpose(a)?, self.transpose(b)?);
                let b = self.sparse_of(&b, span)?;
                let product = self.applied(b, &a)?;
                Some(self.transpose(&product)?)
            }
            (None, None) => None,
        })
    }

    pub(super) fn product_of_sparse(&mut self, a: Term, b: Term) -> Expanded<Term> {
        let ((left, a, a_basis), (right, b, b_basis)) = (self.terms.sparse_parts(a), self.terms.sparse_parts(b));
        let mut builder = Builder::default();
        for row in left.rows() {
            for (first, second) in row.iter().flat_map(|x| right.row(x.column as usize).iter().map(move |y| (x, y))) {
                let product = builder.times(self, a[first.value as usize], b[second.value as usize]);
                builder.add(second.column, product);
            }
            builder.end_row(self)?;
        }
        Ok(self.built(builder, a_basis.filter(|_| a_basis == b_basis)))
    }

    fn applied(&mut self, matrix: Term, array: &Array) -> Expanded<Array> {
        let operand = self.whole_operand(array)?;
        let product = self.terms.sparse(Sparse::Product, &[matrix, operand]);
        Ok(self.read_from(product, array))
    }

    /// An array with entries as an operand that is evaluated once.
    pub(super) fn whole_operand(&mut self, array: &Array) -> Expanded<Term> {
        let (axes, entry) = self.open(array);
        let operand = self.terms.build(Node::Matrix(axes[0][..].into(), axes[1..].concat().into(), entry));
        self.insist_on_values(&[operand]).map(|()| operand)
    }

    /// The entries of a product or a ground state, spelled as those of `model` are.
    pub(super) fn read_from(&mut self, source: Term, model: &Array) -> Array {
        let axes = self.open(model).0;
        let parts = [source, self.terms.position(&axes.concat())];
        let entry = self.terms.sparse(Sparse::At, &parts);
        Array::from_formula(&self.terms, axes, entry)
    }
}
