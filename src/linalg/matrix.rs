//! Dense matrices.

use crate::budget::{Budget, Stop};
use crate::number::Ring;
use std::ops::{Index, IndexMut};

/// A matrix stored row by row. Either dimension may be 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Matrix<T> {
    rows: usize,
    columns: usize,
    entries: Vec<T>,
}

impl<T> Matrix<T> {
    /// Panics unless there are `rows * columns` entries.
    pub fn new(rows: usize, columns: usize, entries: Vec<T>) -> Self {
        assert_eq!(Some(entries.len()), rows.checked_mul(columns), "the entries do not fill the matrix");
        Matrix { rows, columns, entries }
    }

    /// The matrix of `entry(row, column)`.
    pub fn from_fn(rows: usize, columns: usize, mut entry: impl FnMut(usize, usize) -> T) -> Self {
        Self::new(rows, columns, (0..rows * columns).map(|place| entry(place / columns, place % columns)).collect())
    }

    /// The same, stopping at the first failure.
    pub fn try_from_fn(
        rows: usize,
        columns: usize,
        mut entry: impl FnMut(usize, usize) -> Result<T, Stop>,
    ) -> Result<Self, Stop> {
        let entries = (0..rows * columns).map(|place| entry(place / columns, place % columns));
        Ok(Self::new(rows, columns, entries.collect::<Result<_, _>>()?))
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// One row.
    pub fn row(&self, row: usize) -> &[T] {
        &self.entries[row * self.columns..][..self.columns]
    }

    /// The entries, row by row.
    pub fn entries(&self) -> &[T] {
        &self.entries
    }

    /// The entries, row by row.
    pub fn into_entries(self) -> Vec<T> {
        self.entries
    }

    /// Panics unless the matrix is square.
    pub(super) fn side(&self) -> usize {
        assert_eq!(self.rows, self.columns, "the matrix is not square");
        self.rows
    }
}

impl<T: Clone> Matrix<T> {
    /// The identity matrix.
    #[cfg(test)]
    pub fn identity<R: Ring<Element = T>>(ring: &R, side: usize) -> Self {
        Self::from_fn(side, side, |row, column| if row == column { ring.one() } else { ring.zero() })
    }

    /// This matrix with an identity matrix to its right.
    pub(super) fn beside_identity<R: Ring<Element = T>>(&self, ring: &R) -> Self {
        Self::from_fn(self.rows, self.columns + self.rows, |row, column| match column.checked_sub(self.columns) {
            None => self[(row, column)].clone(),
            Some(column) if column == row => ring.one(),
            Some(_) => ring.zero(),
        })
    }

    /// The transpose.
    pub fn transpose(&self) -> Self {
        Self::from_fn(self.columns, self.rows, |row, column| self[(column, row)].clone())
    }

    /// The submatrix of these rows and columns, in the order given.
    pub fn select(&self, rows: &[usize], columns: &[usize]) -> Self {
        Self::from_fn(rows.len(), columns.len(), |row, column| self[(rows[row], columns[column])].clone())
    }

    /// The matrix product. Panics unless the shapes fit.
    pub fn mul<R: Ring<Element = T>>(&self, other: &Self, ring: &R, budget: &Budget) -> Result<Self, Stop> {
        assert_eq!(self.columns, other.rows, "the shapes do not fit");
        Self::try_from_fn(self.rows, other.columns, |row, column| {
            dot(ring, self.row(row).iter().zip(other.entries.iter().skip(column).step_by(other.columns)), budget)
        })
    }
}

/// The sum of the products of the pairs.
pub(super) fn dot<'a, R: Ring<Element: 'a>>(
    ring: &R,
    pairs: impl Iterator<Item = (&'a R::Element, &'a R::Element)>,
    budget: &Budget,
) -> Result<R::Element, Stop> {
    budget.poll()?;
    pairs
        .filter(|(a, b)| !ring.is_plainly_zero(a) && !ring.is_plainly_zero(b))
        .try_fold(ring.zero(), |sum, (a, b)| ring.add(&sum, &ring.mul(a, b)?))
}

impl<T> Index<(usize, usize)> for Matrix<T> {
    type Output = T;
    fn index(&self, (row, column): (usize, usize)) -> &T {
        &self.row(row)[column]
    }
}

impl<T> IndexMut<(usize, usize)> for Matrix<T> {
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut T {
        &mut self.entries[row * self.columns..][..self.columns][column]
    }
}
