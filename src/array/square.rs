//! Square matrices of doubles, held by their entries that are not 0.

use super::{Float, Floats, LoadError, parse_floats, read_with, sparse};
use crate::budget::Budget;
use num_complex::Complex64;
use std::path::Path;

/// A square matrix of doubles, dense or sparse, as a library built it.
#[derive(Clone, Debug)]
pub struct Matrix {
    /// Where each row starts among the cells, and where the last ends.
    starts: Vec<usize>,
    /// Columns and values, in no order within a row. Those of one column add up.
    cells: Vec<(u32, Complex64)>,
    /// The type that it was stored in, unless that is one of integers.
    pub(crate) float: Option<Float>,
}

/// The matrix in a file of one array, or in one that `scipy.sparse.save_npz` wrote.
pub fn read_matrix(path: &Path, budget: &Budget) -> Result<Matrix, LoadError> {
    read_with(path, budget, |bytes| match sparse::matrix(bytes, budget)? {
        Some(matrix) => Ok(matrix),
        None => Ok(Matrix::dense(&parse_floats(bytes, budget)?)?),
    })
}

impl Matrix {
    /// A square array.
    pub fn dense(array: &Floats) -> Result<Self, String> {
        array.check()?;
        let side = array.shape.last().copied().unwrap_or(1);
        let position =
            |at: usize| (array.get(at) != Complex64::ZERO).then_some([(at / side) as u32, (at % side) as u32]);
        Matrix::from_positions(&array.shape, position, array)
    }

    /// The matrix that has `values[k]` at `rows[k]` and `columns[k]`. Values at one position add up.
    pub fn sparse(shape: [usize; 2], rows: &[u32], columns: &[u32], values: &Floats) -> Result<Self, String> {
        values.check()?;
        let is_inside = |indices: &[u32], size: usize| {
            indices.len() == values.re.len() && indices.iter().all(|&index| (index as usize) < size)
        };
        if !is_inside(rows, shape[0]) || !is_inside(columns, shape[1]) {
            return Err("each value needs a row and a column within the matrix".into());
        }
        Matrix::from_positions(&shape, |at| Some([rows[at], columns[at]]), values)
    }

    /// A counting sort by rows.
    pub(super) fn from_positions(
        shape: &[usize],
        position: impl Fn(usize) -> Option<[u32; 2]>,
        values: &Floats,
    ) -> Result<Self, String> {
        let side = match *shape {
            [rows, columns] if rows == columns && (1..=1 << 28).contains(&rows) => rows,
            _ => return Err(format!("its shape {shape:?} is not that of a square matrix of up to 2^28 rows")),
        };
        let placed = || (0..values.re.len()).filter_map(|at| Some((position(at)?, at)));
        let mut starts = vec![0; side + 2];
        placed().for_each(|([row, _], _)| starts[row as usize + 2] += 1);
        (2..side + 2).for_each(|row| starts[row] += starts[row - 1]);
        let mut cells = vec![(0, Complex64::ZERO); starts[side + 1]];
        for ([row, column], at) in placed() {
            let next = &mut starts[row as usize + 1];
            cells[*next] = (column, values.get(at));
            *next += 1;
        }
        starts.pop();
        Ok(Matrix { starts, cells, float: values.float })
    }

    /// The number of rows.
    pub fn side(&self) -> usize {
        self.starts.len() - 1
    }

    pub(crate) fn row(&self, row: usize) -> &[(u32, Complex64)] {
        &self.cells[self.starts[row]..self.starts[row + 1]]
    }
}
