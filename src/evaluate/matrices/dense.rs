//! Rank, determinant, inverse and simultaneous similarity of matrices of terms.

use super::functions::{apply, determinant};
use crate::budget::{Stop, within_limits};
use crate::evaluate::tables::table::{Scope, Table};
use crate::evaluate::{Evaluator, Numbers, Scalar};
use crate::linalg::{self, Field, Matrix};
use crate::number::{Cyclotomic, Rational, Semiring};
use crate::term::{MatrixFunction, Node, Term, Var};
use std::rc::Rc;

/// The most combinations of intertwiners that are tried for one that is invertible.
const MAX_TRIALS: usize = 4096;

pub(in crate::evaluate) fn as_cyclotomic(matrix: &Matrix<Scalar>) -> Option<Matrix<Cyclotomic>> {
    let entries =
        matrix.entries().iter().map(|entry| Some(entry.as_cyclotomic()?.into_owned())).collect::<Option<_>>()?;
    Some(Matrix::new(matrix.rows(), matrix.columns(), entries))
}

/// Whether two stacks of matrices are similar.
pub enum Similarity {
    /// By this matrix.
    By(Matrix<Scalar>),
    /// They are not.
    Never,
    /// Neither is known.
    Unknown,
}

impl Evaluator<'_> {
    pub(in crate::evaluate) fn matrix_parts(&self, matrix: Term) -> (Rc<[Var]>, Rc<[Var]>, Term) {
        match self.terms.node(matrix) {
            Node::Matrix(rows, columns, entry) => (rows.clone(), columns.clone(), *entry),
            _ => unreachable!("the operand is a matrix"),
        }
    }

    /// `work` on the matrix at each assignment of its variables.
    fn each_matrix<T>(
        &mut self,
        matrix: Term,
        work: impl Fn(&Numbers, Matrix<Scalar>) -> Result<T, Stop>,
    ) -> Result<Vec<T>, Stop> {
        self.at_each(&self.scope(matrix), |this| {
            let matrix = this.matrix(matrix)?;
            work(&this.numbers, matrix)
        })
    }

    fn matrix(&mut self, matrix: Term) -> Result<Matrix<Scalar>, Stop> {
        let (rows, columns, entry) = self.matrix_parts(matrix);
        let entries = self.tabulate(entry, &[&rows[..], &columns].concat())?;
        Ok(Matrix::new(self.terms.count(&rows) as usize, self.terms.count(&columns) as usize, entries))
    }

    pub(in crate::evaluate) fn rank(&mut self, matrix: Term) -> Result<Table, Stop> {
        let (rows, columns, _) = self.matrix_parts(matrix);
        let entries = self.terms.count(&rows).saturating_mul(self.terms.count(&columns));
        let values = self.at_each(&self.scope(matrix), |this| {
            if this.allow(entries).is_err() || this.is_unknowable(matrix) {
                return Ok(this
                    .separator_bound(matrix)?
                    .map_or_else(Scalar::unknown, |upper| Scalar::between(0, upper)));
            }
            let values = this.matrix(matrix)?;
            let budget = this.numbers.budget;
            if let Some(exact) = as_cyclotomic(&values)
                && let Some(rank) = within_limits(linalg::cyclotomic_rank(&exact, budget))?
            {
                return Ok(Scalar::between(rank, rank));
            }
            let (lower, mut upper) = linalg::rank_bounds(&this.numbers, &values, budget)?;
            if lower < upper {
                upper = upper.min(this.separator_bound(matrix)?.unwrap_or(upper));
            }
            Ok(Scalar::between(lower, upper))
        })?;
        Ok(Table { scope: self.scope(matrix), values: values.into() })
    }

    pub(in crate::evaluate) fn determinant(&mut self, matrix: Term) -> Result<Table, Stop> {
        Ok(Table { scope: self.scope(matrix), values: self.each_matrix(matrix, |n, m| determinant(n, &m))?.into() })
    }

    /// An entry of a function of a matrix. All its entries are found together, once for each matrix.
    pub(in crate::evaluate) fn function_entry(
        &mut self,
        function: MatrixFunction,
        matrix: Term,
        position: Term,
    ) -> Result<Table, Stop> {
        let layer = self.layer_of(matrix);
        if !self.layers[layer].functions.contains_key(&(function, matrix)) {
            let results = self.each_matrix(matrix, |numbers, matrix| apply(numbers, function, matrix))?;
            self.layers[layer].functions.insert((function, matrix), results.into());
        }
        let results = self.layers[layer].functions[&(function, matrix)].clone();
        let numbering = (0..results.len() as i64).map(|number| Scalar::Rational(number.into())).collect();
        let (which, positions) = (Table { scope: self.scope(matrix), values: numbering }, self.table(position)?);
        Table::zip([&which, &positions], self.terms, self.numbers.budget, |places| {
            let [which, position] = places.map(|place| place.as_rational().and_then(Rational::to_usize));
            let entry = which.zip(position).and_then(|(which, position)| results[which].get(position));
            Ok(entry.cloned().unwrap_or_else(Scalar::unknown))
        })
    }

    pub(in crate::evaluate) fn similar(&mut self, a: Term, b: Term, scope: Scope) -> Result<Table, Stop> {
        let values = self.at_each(&scope, |this| {
            Ok(Scalar::from_truth(match this.similarity(a, b)? {
                Similarity::By(_) => Some(true),
                Similarity::Never => Some(false),
                Similarity::Unknown => None,
            }))
        })?;
        Ok(Table { scope, values: values.into() })
    }

    /// The matrices U with `U A = B U` for each pair make a vector space, and the stacks are similar exactly when one of
    /// them is invertible. Such a U maps the space onto that of A with itself, and of B, so all three have one
    /// dimension. The determinant is a polynomial of degree n on the space, which is 0 if it is on a grid of side n + 1.
    pub fn similarity(&mut self, a: Term, b: Term) -> Result<Similarity, Stop> {
        let (a, b) = (self.matrix(a)?, self.matrix(b)?);
        let (numbers, budget, side) = (&self.numbers, self.numbers.budget, a.columns());
        let system = intertwining(numbers, &a, &b)?;
        let rank = linalg::rank_bounds(numbers, &system, budget)?;
        for stack in [&a, &b] {
            let own = linalg::rank_bounds(numbers, &intertwining(numbers, stack, stack)?, budget)?;
            if rank.0 == side * side || rank.0 > own.1 || rank.1 < own.0 {
                return Ok(Similarity::Never);
            }
        }
        let Some(basis) = linalg::null_space(numbers, &system, budget)? else { return Ok(Similarity::Unknown) };
        let grid = vec![side + 1; basis.len()];
        let points =
            grid.iter().try_fold(1usize, |count, &size| count.checked_mul(size)).filter(|&count| count <= MAX_TRIALS);
        let mut all_vanish = points.is_some();
        for trial in 0..points.unwrap_or(16) {
            let weights = match points {
                Some(_) => crate::array::position(trial, &grid),
                None => (0..basis.len()).map(|k| (k * k * k + trial * k * k + 7 * trial * k + 1) % 1009).collect(),
            };
            let entry = |place: usize| {
                let part = |(vector, &weight): (&Vec<Scalar>, &usize)| {
                    numbers.mul(&vector[place], &Scalar::between(weight, weight))
                };
                numbers.sum(basis.iter().zip(&weights).map(part).collect::<Result<Vec<_>, _>>()?)
            };
            let candidate = Matrix::new(side, side, (0..side * side).map(entry).collect::<Result<_, _>>()?);
            match numbers.is_zero(&determinant(numbers, &candidate)?)? {
                Some(false) => return Ok(Similarity::By(candidate)),
                vanishes => all_vanish &= vanishes.is_some(),
            }
        }
        Ok(if all_vanish { Similarity::Never } else { Similarity::Unknown })
    }
}

/// The linear system `U A - B U = 0` in the entries of U, for each pair of two stacks.
fn intertwining(numbers: &Numbers, a: &Matrix<Scalar>, b: &Matrix<Scalar>) -> Result<Matrix<Scalar>, Stop> {
    let side = a.columns();
    numbers.budget.allow(a.entries().len() as u128 * (side * side * 128) as u128)?;
    Matrix::try_from_fn(a.rows() * side, side * side, |equation, unknown| {
        let (stacked_row, column) = (equation / side, equation % side);
        let (top, row) = (stacked_row / side * side, stacked_row % side);
        let (j, k) = (unknown / side, unknown % side);
        let left = if j == row { &a[(top + k, column)] } else { &Scalar::ZERO };
        numbers.sub(left, if k == column { &b[(stacked_row, j)] } else { &Scalar::ZERO })
    })
}
