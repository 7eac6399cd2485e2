//! The reduced echelon form modulo a prime, by halving the rows, so that nearly all the work is in matrix products.

use super::kernel::{Grid, Kernel, LANES, TILE_ROWS};
use crate::budget::Stop;
use std::ops::Range;

/// A matrix whose rows have been brought to `[1 X]` over rows of zeros, by moving its columns.
///
/// Only X is stored. Rows without a pivot and cleared columns are never read again, so they may be overwritten.
pub(super) struct Echelon<'a> {
    kernel: Kernel<'a>,
    entries: &'a mut [f64],
    stride: usize,
    /// Pivots are taken from this many columns.
    width: usize,
    /// Where each column came from.
    origins: Vec<usize>,
    factors: Vec<f64>,
    pub rank: usize,
    /// The product of the pivots, negated for each swap of columns.
    signed_product: u64,
}

impl<'a> Echelon<'a> {
    /// Reduces rows laid out as in a [`Grid`], with pivots from the first `width` columns.
    pub fn new(kernel: Kernel<'a>, entries: &'a mut [f64], columns: usize, width: usize) -> Result<Self, Stop> {
        let (stride, origins) = (Grid::stride(columns), (0..columns).collect());
        let rows = entries.len() / stride;
        let mut echelon =
            Echelon { kernel, entries, stride, width, origins, factors: Vec::new(), rank: 0, signed_product: 1 };
        echelon.rank = echelon.reduce(0..rows, 0)?;
        Ok(echelon)
    }

    /// The determinant of the first `width` columns, if they are square. Rows move only when it is 0.
    pub fn determinant(&self) -> u64 {
        if self.rank == self.width { self.signed_product } else { 0 }
    }

    /// The pivot columns, rising, and row by row the matrix X with `other columns = pivot columns * X`.
    pub fn solution(&self) -> (Vec<usize>, Vec<f64>) {
        let sorted = |places: Range<usize>| {
            let mut places: Vec<_> = places.collect();
            places.sort_unstable_by_key(|&place| self.origins[place]);
            places
        };
        let (pivots, others) = (sorted(0..self.rank), sorted(self.rank..self.origins.len()));
        let mut solution = Vec::with_capacity(pivots.len() * others.len());
        for row in &pivots {
            solution.extend(others.iter().map(|column| self.entries[row * self.stride + column]));
        }
        (pivots.iter().map(|&place| self.origins[place]).collect(), solution)
    }

    /// Reduces rows that are clear before `column` among themselves, puts those with pivots first, and counts them.
    fn reduce(&mut self, rows: Range<usize>, column: usize) -> Result<usize, Stop> {
        if rows.is_empty() || column == self.width {
            return Ok(0);
        }
        let half = match rows.len() / 2 {
            0 => return Ok(usize::from(self.take_pivot(rows.start, column))),
            half if half < TILE_ROWS => half,
            half => half / TILE_ROWS * TILE_ROWS,
        };
        let (start, middle) = (rows.start, rows.start + half);
        let upper = self.reduce(start..middle, column)?;
        self.clear(middle..rows.end, start..start + upper, column)?;
        let lower = self.reduce(middle..rows.end, column + upper)?;
        if upper < half {
            let moved = middle * self.stride..(middle + lower) * self.stride;
            self.entries.copy_within(moved, (start + upper) * self.stride);
        }
        self.clear(start..start + upper, start + upper..start + upper + lower, column + upper)?;
        Ok(upper + lower)
    }

    fn take_pivot(&mut self, row: usize, column: usize) -> bool {
        let (field, start) = (self.kernel.field, row * self.stride);
        let Some(offset) = self.entries[start..][column..self.width].iter().position(|&entry| entry != 0.0) else {
            return false;
        };
        if offset > 0 {
            self.entries.chunks_mut(self.stride).for_each(|row| row.swap(column, column + offset));
            self.origins.swap(column, column + offset);
            self.signed_product = field.prime() - self.signed_product;
        }
        let pivot = self.kernel.element(self.entries[start + column]);
        self.signed_product = field.product(self.signed_product, pivot);
        let live = column / LANES * LANES..self.origins.len().next_multiple_of(LANES);
        self.kernel.scale(&mut self.entries[start..][live], field.inverse(pivot));
        true
    }

    /// Clears, in the target rows, the columns from `column` on in which the source rows have their pivots.
    fn clear(&mut self, targets: Range<usize>, sources: Range<usize>, column: usize) -> Result<(), Stop> {
        if sources.is_empty() {
            return Ok(());
        }
        let (stride, end) = (self.stride, column + sources.len());
        let spans = [targets, sources].map(|rows| rows.start * stride..rows.end * stride);
        let [targets, sources] = self.entries.get_disjoint_mut(spans).expect("the rows are distinct");
        self.factors.clear();
        targets.chunks(stride).for_each(|row| self.factors.extend_from_slice(&row[column..end]));
        self.kernel.subtract_product(targets, &self.factors, sources, stride, end..self.origins.len())
    }
}
