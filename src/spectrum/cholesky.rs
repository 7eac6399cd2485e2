//! Cholesky's factorisation in doubles. Each entry is the textbook's sum of products in some order, then one division
//! or square root, as the error bound in `bounds` needs.

use super::floats::add_multiple;
use crate::budget::{Budget, Stop};
use fearless_simd::{Level, Simd, dispatch, f64x8, prelude::*};
use rayon::prelude::*;

const LANES: usize = 8;
/// The rows that are handled at once. They fill 12 of the 16 registers of AVX2.
const TILE_ROWS: usize = 6;
/// The columns of a panel.
const WIDTH: usize = LANES * TILE_ROWS;
/// The rows that one thread takes at a time.
const BAND_ROWS: usize = 16 * WIDTH;

type Row = [f64; WIDTH];

/// The lower triangle of a symmetric matrix as panels of columns, each from its diagonal block down, padded with zeros.
pub(super) struct Triangle {
    side: usize,
    panels: Vec<Vec<Row>>,
}

impl Triangle {
    pub fn new(side: usize, budget: &Budget) -> Result<Self, Stop> {
        let count = side.div_ceil(WIDTH);
        budget.allow((count * (count + 1) / 2 * WIDTH * size_of::<Row>()) as u128)?;
        let panel = |panel: usize| budget.poll().map(|()| vec![[0.0; WIDTH]; (count - panel) * WIDTH]);
        Ok(Triangle { side, panels: (0..count).map(panel).collect::<Result<_, _>>()? })
    }

    pub fn entry(&mut self, row: usize, column: usize) -> &mut f64 {
        &mut self.panels[column / WIDTH][row - column / WIDTH * WIDTH][column % WIDTH]
    }

    pub fn add_to_row(&mut self, row: usize, factor: f64, vector: &[f64]) {
        for (panel, part) in vector[..=row].chunks(WIDTH).enumerate() {
            add_multiple(&mut self.panels[panel][row - panel * WIDTH], factor, part);
        }
    }

    /// The number of rows with no positive pivot. Each is left out, as if it and its column were not there.
    pub fn factorise(mut self, budget: &Budget) -> Result<usize, Stop> {
        let (level, mut kept) = (Level::new(), 0);
        for index in 0..self.panels.len() {
            let (done, rest) = self.panels.split_at_mut(index);
            let update = |(band, target): (usize, &mut [Row])| {
                budget.poll()?;
                for (earlier, source) in done.iter().enumerate() {
                    let source = &source[(index - earlier) * WIDTH..];
                    let right = transposed(source);
                    dispatch!(level, simd => subtract_product(simd, target, &source[band * BAND_ROWS..], &right));
                }
                Ok(())
            };
            rest[0].par_chunks_mut(BAND_ROWS).enumerate().try_for_each(update)?;
            kept += finish_panel(&mut rest[0], WIDTH.min(self.side - index * WIDTH));
        }
        Ok(self.side - kept)
    }
}

fn transposed(rows: &[Row]) -> [Row; WIDTH] {
    let mut columns = [[0.0; WIDTH]; WIDTH];
    for (row, entries) in rows[..WIDTH].iter().enumerate() {
        columns.iter_mut().zip(entries).for_each(|(column, &entry)| column[row] = entry);
    }
    columns
}

/// `target -= left * right`.
#[inline(always)]
fn subtract_product<S: Simd>(simd: S, target: &mut [Row], left: &[Row], right: &[Row; WIDTH]) {
    for (target, left) in target.as_chunks_mut::<TILE_ROWS>().0.iter_mut().zip(left.as_chunks::<TILE_ROWS>().0) {
        for start in (0..WIDTH).step_by(LANES) {
            let zero = f64x8::splat(simd, 0.0);
            let (mut a, mut b, mut c, mut d, mut e, mut f) = (zero, zero, zero, zero, zero, zero);
            for (step, right) in right.iter().enumerate() {
                let right = f64x8::from_slice(simd, &right[start..start + LANES]);
                a = right.mul_add(left[0][step], a);
                b = right.mul_add(left[1][step], b);
                c = right.mul_add(left[2][step], c);
                d = right.mul_add(left[3][step], d);
                e = right.mul_add(left[4][step], e);
                f = right.mul_add(left[5][step], f);
            }
            for (row, sum) in target.iter_mut().zip([a, b, c, d, e, f]) {
                let group = &mut row[start..start + LANES];
                (f64x8::from_slice(simd, group) - sum).store_slice(group);
            }
        }
    }
}

/// Eliminates within a panel of so many columns, and counts its positive pivots.
fn finish_panel(panel: &mut [Row], width: usize) -> usize {
    let (mut columns, mut pivots) = ([[0.0; WIDTH]; WIDTH], [None; WIDTH]);
    let height = if width < WIDTH { width } else { panel.len() };
    for (place, row) in panel[..height].iter_mut().enumerate() {
        for column in 0..place.min(WIDTH) {
            let entry = pivots[column].map_or(0.0, |pivot: f64| row[column] / pivot);
            row[column] = entry;
            if place < WIDTH {
                columns[column][place] = entry;
            }
            if pivots[column].is_some() {
                add_multiple(&mut row[column + 1..], -entry, &columns[column][column + 1..]);
            }
        }
        if place < WIDTH {
            pivots[place] = (row[place] > 0.0 && row[place].is_finite()).then(|| row[place].sqrt());
        }
    }
    pivots.iter().flatten().count()
}
