//! The scalars, keys and columns of a rectangle, in the order in which the kernel reads them.

use super::kernel::Strip;
use super::layout::{Column, Layout, Part, Places, Split};
use super::rows::{Rectangle, RowList, Tile};
use super::{place, volume};
use crate::budget::{Budget, Stop};
use rayon::prelude::*;
use std::sync::Mutex;

/// The outer and inner rows of one job. Its columns are computed once for all its outer rows.
pub const TILE: [usize; 2] = [8192, 128];
/// The outer rows whose scalars one job computes.
const OUTER_PIECE: usize = 256;

pub struct Feed<'a, const L: usize> {
    layout: &'a Layout<'a, L>,
    /// The doubles in one of the kernel's numbers.
    pub doubles: usize,
    /// The terms that the kernel sees.
    pub terms: usize,
    /// Each keyed part, with its term and the index of its first column.
    pub keyed: Vec<(&'a Split, &'a Part, usize)>,
    columns: usize,
    /// Buffers for strips, kept because fresh memory costs more than filling it.
    spare: Mutex<Vec<Vec<f64>>>,
}

impl<'a, const L: usize> Feed<'a, L> {
    pub fn new(layout: &'a Layout<'a, L>, complex: bool) -> Self {
        let terms = layout.terms.iter().map(Split::copies).sum();
        let mut feed = Feed {
            layout,
            doubles: if complex { 2 * L } else { L },
            terms,
            keyed: Vec::new(),
            columns: terms,
            spare: Mutex::default(),
        };
        for term in &layout.terms {
            for part in &term.keyed {
                feed.keyed.push((term, part, feed.columns));
                feed.columns += volume(&part.key, layout.sizes);
            }
        }
        feed
    }

    /// The memory for so many outer and inner rows at once.
    pub fn bytes(&self, outer: usize, inner: usize) -> u128 {
        let [outer_row, inner_row] = [self.terms * self.doubles + self.keyed.len(), self.columns * self.doubles];
        8 * (outer as u128 * outer_row as u128 + inner as u128 * inner_row as u128)
    }

    /// Calls `write(k, values)` with the `k`th double of the term's copies, for every row, unless that is 0.
    fn values(
        &self,
        term: &Split,
        part: &Part,
        key: Option<&[u8]>,
        places: &mut Places,
        column: &mut Column,
        mut write: impl FnMut(usize, &[f64]),
    ) {
        self.layout.evaluate(term, part, key, places, column);
        let count = places.padded_count();
        if column.is_empty() {
            column.resize(count, 1.0);
        }
        for (k, values) in column.chunks(count).enumerate() {
            write(if term.paired { k / L * self.doubles + k % L } else { k }, values);
        }
    }

    /// The scalars and the keys of every outer row.
    pub fn outer(&self, list: &RowList, budget: &Budget) -> Result<(Vec<f64>, Vec<u32>), Stop> {
        let width = self.terms * self.doubles;
        let mut scalars = vec![0.0; list.len() * width];
        scalars.par_chunks_mut((OUTER_PIECE * width).max(1)).enumerate().try_for_each(|(piece, scalars)| {
            let start = piece * OUTER_PIECE;
            let (mut places, mut column) =
                (Places::new(list.rows(start..start + scalars.len() / width)), Column::new());
            let mut first = 0;
            for term in &self.layout.terms {
                self.values(term, &term.outer, None, &mut places, &mut column, |k, values| {
                    let sign = if k >= self.doubles { -1.0 } else { 1.0 };
                    scalars.chunks_exact_mut(width).zip(values).for_each(|(row, value)| row[first + k] = sign * value);
                });
                first += term.copies() * self.doubles;
            }
            budget.poll()
        })?;
        let key = |row, (_, part, first): &(_, &Part, usize)| (first + place(&part.key, self.layout.sizes, row)) as u32;
        let keys = list.rows(0..list.len()).flat_map(|row| self.keyed.iter().map(move |keyed| key(row, keyed)));
        Ok((scalars, keys.collect()))
    }

    /// Calls `consume` with the strips of `lanes` inner rows that make up a tile.
    pub fn inner<T>(
        &self,
        rectangle: &Rectangle,
        tile: &Tile,
        lanes: usize,
        budget: &Budget,
        consume: impl FnOnce(&[Strip]) -> T,
    ) -> Result<T, Stop> {
        let (mut places, mut column) = (Places::new(rectangle.inner.rows(tile.inner.clone())), Column::new());
        let mut mask = vec![1.0; tile.inner.len()];
        mask.resize(mask.len().next_multiple_of(lanes), 0.0);
        // Every tile writes the same doubles of a strip, so the others are still 0 in a used buffer.
        let mut buffer = self.spare.lock().ok().and_then(|mut spare| spare.pop()).unwrap_or_default();
        // A spare cache line keeps strips from competing for the same sets of the cache.
        let strip_length = self.columns * self.doubles * lanes + 8;
        if buffer.is_empty() {
            buffer = vec![0.0; TILE[1].div_ceil(lanes) * strip_length + 8];
        }
        let aligned = buffer.as_ptr().align_offset(64).min(8);
        let strips = &mut buffer[aligned..][..mask.len() / lanes * strip_length];
        let mut fill = |term: &Split, part: &Part, key: Option<&[u8]>, index: usize| {
            self.values(term, part, key, &mut places, &mut column, |k, values| {
                for (strip, values) in strips.chunks_mut(strip_length).zip(values.chunks(lanes)) {
                    strip[(index * self.doubles + k) * lanes..][..lanes].copy_from_slice(values);
                }
            });
        };
        let mut index = 0;
        for term in &self.layout.terms {
            fill(term, &term.inner, None, index);
            index += term.copies();
        }
        for &(term, part, first) in &self.keyed {
            budget.poll()?;
            let keys = RowList::all(&part.key, self.layout.sizes);
            keys.rows(0..keys.len()).zip(first..).for_each(|(key, index)| fill(term, part, Some(key), index));
        }
        let strips = mask.chunks(lanes).zip(strips.chunks(strip_length)).map(|(mask, columns)| Strip { mask, columns });
        let result = consume(&strips.collect::<Vec<_>>());
        if let Ok(mut spare) = self.spare.lock() {
            spare.push(buffer);
        }
        budget.poll().map(|()| result)
    }
}
