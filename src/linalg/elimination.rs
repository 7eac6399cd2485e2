//! Gaussian elimination over a field whose test for zero may not answer.
//!
//! Only entries proved non-zero become pivots, so each step is valid for every value that the entries stand for. What
//! is left when no pivot remains is a Schur complement: its rank adds to the number of pivots.

use super::division_free::{adjugate, determinant, signed};
use super::pivotless::bounds_without_pivots;
use super::{Field, Matrix};
use crate::budget::{Budget, Stop};

/// The largest side at which an inverse is sought from cofactors where elimination stalls.
const MAX_COFACTOR_SIDE: usize = 8;

/// What is known of an inverse.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Inverse<T> {
    /// The matrix is proved invertible, with this inverse.
    Found(Matrix<T>),
    /// The matrix is proved singular.
    Singular,
    /// Neither was proved.
    Unknown,
}

/// A matrix after as many steps of elimination as could be justified. No row or column has moved.
struct Echelon<T> {
    /// Each pivot is now 1, and the rest of its column is 0 in the free rows, or in all rows if fully reduced.
    matrix: Matrix<T>,
    /// The row, column and former value of each pivot, in the order taken.
    pivots: Vec<(usize, usize, T)>,
    free_rows: Vec<usize>,
    free_columns: Vec<usize>,
    /// The swaps of neighbours that bring the pivots to the head of the diagonal.
    swaps: usize,
}

impl<T: Clone> Echelon<T> {
    /// Takes pivots from the first `width` columns.
    fn new<F: Field<Element = T>>(
        field: &F,
        matrix: Matrix<T>,
        width: usize,
        fully: bool,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let (free_rows, free_columns) = ((0..matrix.rows()).collect(), (0..width).collect());
        let mut echelon = Echelon { matrix, pivots: Vec::new(), free_rows, free_columns, swaps: 0 };
        // A step changes the columns that were passed over, so they are tried again.
        loop {
            let (found, mut place) = (echelon.pivots.len(), 0);
            while let Some(&column) = echelon.free_columns.get(place) {
                let Some(row_place) = echelon.find_pivot(field, column, budget)? else {
                    place += 1;
                    continue;
                };
                echelon.swaps += place + row_place;
                echelon.free_columns.remove(place);
                let row = echelon.free_rows.remove(row_place);
                echelon.eliminate(field, row, column, fully, budget)?;
            }
            if echelon.pivots.len() == found {
                return Ok(echelon);
            }
        }
    }

    /// The place among the free rows of the best pivot. Entries proved zero on the way become plainly so.
    fn find_pivot<F: Field<Element = T>>(
        &mut self,
        field: &F,
        column: usize,
        budget: &Budget,
    ) -> Result<Option<usize>, Stop> {
        let mut candidates: Vec<_> = self.free_rows.iter().copied().enumerate().collect();
        candidates.retain(|&(_, row)| !field.is_plainly_zero(&self.matrix[(row, column)]));
        candidates.sort_by_cached_key(|&(_, row)| field.pivot_cost(&self.matrix[(row, column)]));
        for (place, row) in candidates {
            budget.poll()?;
            match field.is_zero(&self.matrix[(row, column)])? {
                Some(false) => return Ok(Some(place)),
                Some(true) => self.matrix[(row, column)] = field.zero(),
                None => {}
            }
        }
        Ok(None)
    }

    fn eliminate<F: Field<Element = T>>(
        &mut self,
        field: &F,
        row: usize,
        column: usize,
        fully: bool,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let matrix = &mut self.matrix;
        let pivot = std::mem::replace(&mut matrix[(row, column)], field.one());
        let present = |&other: &usize| other != column && !field.is_plainly_zero(&matrix[(row, other)]);
        let others: Vec<_> = (0..matrix.columns()).filter(present).collect();
        if !others.is_empty() {
            let scale = field.inv(&pivot)?;
            for &other in &others {
                matrix[(row, other)] = field.mul(&matrix[(row, other)], &scale)?;
            }
        }
        let earlier = self.pivots.iter().map(|pivot| pivot.0).filter(|_| fully);
        for target in self.free_rows.iter().copied().chain(earlier) {
            let factor = field.neg(&std::mem::replace(&mut matrix[(target, column)], field.zero()));
            if field.is_plainly_zero(&factor) {
                continue;
            }
            budget.poll()?;
            for &other in &others {
                let change = field.mul(&factor, &matrix[(row, other)])?;
                matrix[(target, other)] = field.add(&matrix[(target, other)], &change)?;
            }
        }
        self.pivots.push((row, column, pivot));
        Ok(())
    }

    fn complement(&self) -> Matrix<T> {
        self.matrix.select(&self.free_rows, &self.free_columns)
    }
}

/// A proved lower and a proved upper bound on the rank. They are equal if `is_zero` always answers.
pub fn rank_bounds<F: Field>(field: &F, matrix: &Matrix<F::Element>, budget: &Budget) -> Result<(usize, usize), Stop> {
    let echelon = Echelon::new(field, matrix.clone(), matrix.columns(), false, budget)?;
    let (lower, upper) = bounds_without_pivots(field, &echelon.complement(), budget)?;
    Ok((echelon.pivots.len() + lower, echelon.pivots.len() + upper))
}

/// The determinant, in cubic time as far as pivots can be found. Panics unless the matrix is square.
pub fn field_determinant<F: Field>(
    field: &F,
    matrix: &Matrix<F::Element>,
    budget: &Budget,
) -> Result<F::Element, Stop> {
    let echelon = Echelon::new(field, matrix.clone(), matrix.side(), false, budget)?;
    let rest = signed(field, echelon.swaps, &determinant(field, &echelon.complement(), budget)?);
    echelon.pivots.iter().try_fold(rest, |product, pivot| field.mul(&product, &pivot.2))
}

/// The inverse. Panics unless the matrix is square.
pub fn inverse<F: Field>(field: &F, matrix: &Matrix<F::Element>, budget: &Budget) -> Result<Inverse<F::Element>, Stop> {
    let side = matrix.side();
    let mut echelon = Echelon::new(field, matrix.beside_identity(field), side, true, budget)?;
    if echelon.free_rows.is_empty() {
        echelon.pivots.sort_by_key(|pivot| pivot.1);
        let entry = |row: usize, column| echelon.matrix[(echelon.pivots[row].0, side + column)].clone();
        return Ok(Inverse::Found(Matrix::from_fn(side, side, entry)));
    }
    if bounds_without_pivots(field, &echelon.complement(), budget)?.1 < echelon.free_rows.len() {
        return Ok(Inverse::Singular);
    }
    if side > MAX_COFACTOR_SIDE { Ok(Inverse::Unknown) } else { inverse_by_cofactors(field, matrix, budget) }
}

pub(super) fn inverse_by_cofactors<F: Field>(
    field: &F,
    matrix: &Matrix<F::Element>,
    budget: &Budget,
) -> Result<Inverse<F::Element>, Stop> {
    let (side, determinant) = (matrix.side(), determinant(field, matrix, budget)?);
    Ok(match field.is_zero(&determinant)? {
        None => Inverse::Unknown,
        Some(true) => Inverse::Singular,
        Some(false) => {
            let (scale, adjugate) = (field.inv(&determinant)?, adjugate(field, matrix, budget)?);
            Inverse::Found(Matrix::try_from_fn(side, side, |row, column| field.mul(&adjugate[(row, column)], &scale))?)
        }
    })
}

/// A basis of the vectors that the matrix sends to 0, or `None` if elimination stalls. Each has a 1 where the others
/// have 0.
pub fn null_space<F: Field>(
    field: &F,
    matrix: &Matrix<F::Element>,
    budget: &Budget,
) -> Result<Option<Vec<Vec<F::Element>>>, Stop> {
    let width = matrix.columns();
    budget.allow((width as u128).pow(2) * size_of::<F::Element>() as u128)?;
    let echelon = Echelon::new(field, matrix.clone(), width, true, budget)?;
    if bounds_without_pivots(field, &echelon.complement(), budget)?.1 > 0 {
        return Ok(None);
    }
    let vector = |&free: &usize| {
        let mut vector = vec![field.zero(); width];
        vector[free] = field.one();
        for &(row, column, _) in &echelon.pivots {
            vector[column] = field.neg(&echelon.matrix[(row, free)]);
        }
        vector
    };
    Ok(Some(echelon.free_columns.iter().map(vector).collect()))
}
