//! The entries of sparse matrices, their products with vectors, and overlaps.

use crate::budget::Stop;
use crate::evaluate::tables::table::Table;
use crate::evaluate::{Evaluator, Scalar};
use crate::linalg::Field;
use crate::number::column::Entry;
use crate::number::doubles::two_to;
use crate::number::{Ball, Function, Rational, RealBall, Semiring};
use crate::spectrum::Cell;
use crate::term::{Node, Sparse, Term};
use rayon::prelude::*;
use std::rc::Rc;

fn index(value: &Scalar) -> Option<usize> {
    value.as_rational().and_then(Rational::to_usize)
}

impl Evaluator<'_> {
    pub(in crate::evaluate) fn sparse(&mut self, form: Sparse, parts: &[Term]) -> Result<Table, Stop> {
        Ok(Table::constant(match form {
            Sparse::Digit { basis, site } => {
                let mut table = Table::clone(&*self.table(parts[0])?);
                let digits = &self.terms.sparse.digits(basis)[site as usize];
                for value in &mut table.values {
                    let digit = index(value).and_then(|row| digits.get(row));
                    *value = digit.map_or_else(Scalar::unknown, |&digit| Scalar::Rational(i64::from(digit).into()));
                }
                return Ok(table);
            }
            Sparse::Entry => {
                let (pattern, values) = (self.terms.sparse_parts(parts[0]).0, self.list(parts[0])?);
                return self.zip([parts[1], parts[2]], |_, [row, column]| {
                    let at = index(row).filter(|&row| row < pattern.side()).zip(index(column));
                    let entry = |(row, column)| pattern.find(row, column).map_or(Scalar::ZERO, |at| values[at].clone());
                    Ok(at.map_or_else(Scalar::unknown, entry))
                });
            }
            Sparse::At => {
                let list = self.list(parts[0])?;
                let entry =
                    |at: &Scalar| index(at).and_then(|at| list.get(at)).cloned().unwrap_or_else(Scalar::unknown);
                return self.zip([parts[1]], |_, [at]| Ok(entry(at)));
            }
            Sparse::Energy => self.energy(parts[0])?,
            Sparse::IsSimple => self.is_simple(parts[0])?,
            Sparse::SquaredOverlap => self.squared_overlap([parts[0], parts[1]])?,
            Sparse::Matrix { .. } | Sparse::Product | Sparse::Ground => unreachable!("it has no value"),
        }))
    }

    /// The distinct values of a sparse matrix, or the entries of an operand, a product or a ground state.
    pub(in crate::evaluate) fn list(&mut self, term: Term) -> Result<Rc<[Scalar]>, Stop> {
        if let Some(list) = self.lists.get(&term) {
            return Ok(list.clone());
        }
        let list = match self.terms.node(term).clone() {
            Node::Matrix(rows, columns, entry) => self.row_by_row(entry, &[rows, columns].concat())?,
            Node::Sparse(Sparse::Product, parts) => self.sparse_product(parts[0], parts[1])?,
            Node::Sparse(Sparse::Ground, parts) => self.ground(parts[0])?,
            node => node.children().iter().map(|&value| self.value(value)).collect::<Result<_, _>>()?,
        };
        self.layers[0].entries += list.len() as u128;
        Ok(self.lists.entry(term).or_insert(list.into()).clone())
    }

    fn sparse_product(&mut self, matrix: Term, operand: Term) -> Result<Vec<Scalar>, Stop> {
        let (pattern, values, entries) = (self.terms.sparse_parts(matrix).0, self.list(matrix)?, self.list(operand)?);
        self.allow(entries.len() as u128)?;
        let width = entries.len() / pattern.side();
        if let Some(product) = self.product_in_doubles(matrix, &entries, operand)? {
            return Ok(product);
        }
        let entry =
            |place: usize| self.row_times(pattern.row(place / width), &values, &entries[place % width..], width);
        (0..entries.len()).map(entry).collect()
    }

    /// A long product with balls, in pairs of doubles. None if those cannot hold its numbers to the bits that are wanted.
    fn product_in_doubles(
        &mut self,
        matrix: Term,
        entries: &[Scalar],
        operand: Term,
    ) -> Result<Option<Vec<Scalar>>, Stop> {
        const MANY_CELLS: usize = 1 << 12;
        let is_long = self.terms.sparse_parts(matrix).0.cell_count() >= MANY_CELLS;
        let suits = is_long && self.suits_columns(operand) && self.suits_columns(matrix);
        if !suits || !entries.iter().all(|entry| matches!(entry, Scalar::Ball(_))) {
            return Ok(None);
        }
        let (array, least) = (self.in_doubles(entries), two_to(-i64::from(self.aim) - 4));
        let is_narrow = |[re, im]: &[Entry; 2]| re.radius() <= least * (re.size() + im.size());
        if !array.0.iter().all(is_narrow) {
            return Ok(None);
        }
        let (product, is_real) = self.sparse_times(matrix, &array)?;
        let scalar = |[re, im]: [Entry; 2]| {
            let ball = Ball::new(re.ball(), if is_real { RealBall::zero() } else { im.ball() });
            ball.is_finite().then(|| ball.into())
        };
        self.numbers.note_enclosures(u32::MAX);
        Ok(product.into_par_iter().map(scalar).collect())
    }

    /// A row times the vector whose entries are `stride` apart.
    pub(in crate::evaluate) fn row_times(
        &self,
        row: &[Cell],
        values: &[Scalar],
        vector: &[Scalar],
        stride: usize,
    ) -> Result<Scalar, Stop> {
        self.numbers.budget.poll()?;
        row.iter().try_fold(Scalar::ZERO, |sum, cell| {
            self.numbers
                .add(&sum, &self.numbers.mul(&values[cell.value as usize], &vector[cell.column as usize * stride])?)
        })
    }

    fn squared_overlap(&mut self, operands: [Term; 2]) -> Result<Scalar, Stop> {
        let matrices = operands.map(|operand| match self.terms.node(operand) {
            Node::Sparse(Sparse::Ground, parts) => Some(parts[0]),
            _ => None,
        });
        let mut vectors: [Option<Rc<[Scalar]>>; 2] = [None, None];
        for side in (0..2).filter(|&side| matrices[side].is_none()) {
            vectors[side] = Some(self.list(operands[side])?);
        }
        for (side, matrix) in (0..2).filter_map(|side| Some((side, matrices[side]?))) {
            let Some(ray) = self.ray(matrix, vectors[1 - side].as_deref())? else { return Ok(Scalar::between(0, 1)) };
            vectors[side] = Some(ray.spread(&self.numbers).into());
        }
        let ([u, v], numbers) = (vectors.map(|vector| vector.expect("each is set")), &self.numbers);
        let sum = |term: &dyn Fn(usize) -> Result<Scalar, Stop>| {
            let terms = (0..u.len()).map(|place| numbers.budget.poll().and_then(|()| term(place)));
            numbers.sum(terms.collect::<Result<Vec<_>, _>>()?)
        };
        let inner = sum(&|place| numbers.mul(&numbers.apply(Function::Conj, &u[place])?, &v[place]))?;
        let norms = numbers.mul(&sum(&|place| numbers.norm(&u[place]))?, &sum(&|place| numbers.norm(&v[place]))?)?;
        numbers.mul(&numbers.norm(&inner)?, &numbers.inv(&norms)?)
    }
}
