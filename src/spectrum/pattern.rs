//! Where the entries of a square sparse matrix lie.

use crate::budget::Stop;
use rayon::prelude::*;

/// Fewer rows than this are not worth a thread.
const SHARED_ROWS: usize = 1 << 11;

/// One entry of a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cell {
    /// Its column.
    pub column: u32,
    /// The place of its value in a list that is kept apart, since most matrices have few distinct ones.
    pub value: u32,
}

/// The cells of a square matrix, row after row.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pattern {
    ends: Vec<usize>,
    cells: Vec<Cell>,
}

impl Pattern {
    /// The most rows.
    pub const MAX_SIDE: usize = 1 << 24;

    /// What is said of a matrix with more.
    pub fn too_large() -> Stop {
        Stop::Limit("an operator has more than 2^24 states".into())
    }

    /// Makes room for so many rows and cells more, which saves copying them as it grows.
    pub fn reserve(&mut self, rows: usize, cells: usize) {
        self.ends.reserve(rows);
        self.cells.reserve(cells);
    }

    /// Adds a row.
    pub fn push_row(&mut self, cells: impl IntoIterator<Item = Cell>) {
        self.cells.extend(cells);
        self.ends.push(self.cells.len());
    }

    /// The number of rows.
    pub fn side(&self) -> usize {
        self.ends.len()
    }

    /// The number of cells.
    pub fn cell_count(&self) -> usize {
        self.cells.len()
    }

    /// The cells of one row.
    #[inline]
    pub fn row(&self, row: usize) -> &[Cell] {
        &self.cells[row.checked_sub(1).map_or(0, |above| self.ends[above])..self.ends[row]]
    }

    /// Every row.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[Cell]> {
        (0..self.side()).map(|row| self.row(row))
    }

    /// Every row, shared among threads.
    pub fn par_rows(&self) -> impl IndexedParallelIterator<Item = &[Cell]> {
        (0..self.side()).into_par_iter().with_min_len(SHARED_ROWS).map(|row| self.row(row))
    }

    /// The place of the value at a row and a column. The row must be sorted by column.
    pub fn find(&self, row: usize, column: usize) -> Option<usize> {
        let cells = self.row(row);
        cells.binary_search_by_key(&column, |cell| cell.column as usize).ok().map(|at| cells[at].value as usize)
    }

    /// The transpose, with each row sorted by column.
    pub fn transposed(&self) -> Pattern {
        let mut ends = vec![0; self.side() + 1];
        self.cells.iter().for_each(|cell| ends[cell.column as usize + 1] += 1);
        (0..self.side()).for_each(|row| ends[row + 1] += ends[row]);
        ends.pop();
        let mut cells = vec![Cell::default(); self.cells.len()];
        for (row, column) in self.rows().zip(0..) {
            for cell in row {
                let next = &mut ends[cell.column as usize];
                cells[*next] = Cell { column, value: cell.value };
                *next += 1;
            }
        }
        Pattern { ends, cells }
    }
}
