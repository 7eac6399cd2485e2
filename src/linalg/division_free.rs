//! Determinants and their kin without division, so valid in every commutative ring, zero divisors and all.

use super::Matrix;
use super::matrix::dot;
use crate::budget::{Budget, Stop};
use crate::number::Ring;
use std::collections::BTreeMap;
use std::ops::Range;

/// Up to this side, expanding by minors takes no more products than Berkowitz's method, and none of them cancel.
const MAX_EXPANDED_SIDE: usize = 8;

/// Minors of one size, by their sorted rows and columns. Those left out are 0.
pub(super) type Minors<T> = BTreeMap<(Vec<usize>, Vec<usize>), T>;

/// The one minor of size 0.
pub(super) fn empty_minor<R: Ring>(ring: &R) -> Minors<R::Element> {
    [((Vec::new(), Vec::new()), ring.one())].into()
}

/// The minors that have one more row, from `rows` and below their others, by Laplace's expansion along that row.
pub(super) fn larger_minors<R: Ring>(
    ring: &R,
    matrix: &Matrix<R::Element>,
    minors: &Minors<R::Element>,
    rows: Range<usize>,
    budget: &Budget,
) -> Result<Minors<R::Element>, Stop> {
    let mut larger = Minors::new();
    for ((old_rows, old_columns), minor) in minors.iter().filter(|(_, minor)| !ring.is_plainly_zero(minor)) {
        for row in rows.clone().filter(|row| Some(row) > old_rows.last()) {
            budget.poll()?;
            for (column, entry) in matrix.row(row).iter().enumerate().filter(|pair| !ring.is_plainly_zero(pair.1)) {
                let Err(place) = old_columns.binary_search(&column) else { continue };
                let (before, after) = old_columns.split_at(place);
                let key = ([old_rows, &[row][..]].concat(), [before, &[column], after].concat());
                let (sum, term) = (larger.entry(key).or_insert_with(|| ring.zero()), ring.mul(minor, entry)?);
                *sum = ring.add(sum, &if after.len() % 2 == 0 { term } else { ring.neg(&term) })?;
            }
        }
    }
    Ok(larger)
}

/// The determinant. Panics unless the matrix is square.
pub fn determinant<R: Ring>(ring: &R, matrix: &Matrix<R::Element>, budget: &Budget) -> Result<R::Element, Stop> {
    let side = matrix.side();
    if side > MAX_EXPANDED_SIDE {
        return Ok(signed(ring, side, &characteristic_polynomial(ring, matrix, budget)?[0]));
    }
    let mut minors = empty_minor(ring);
    for row in 0..side {
        minors = larger_minors(ring, matrix, &minors, row..row + 1, budget)?;
    }
    Ok(minors.into_values().next().unwrap_or_else(|| ring.zero()))
}

/// The coefficients of `det(x - matrix)`, from the constant up to the leading 1. Panics unless the matrix is square.
///
/// Berkowitz's method. Bordering A by a row r, a column c and a corner d multiplies the polynomial by the Schur
/// complement x - d - r (x - A)^-1 c, whose series in 1/x has the coefficients 1, -d, -r c, -r A c, and so on.
pub fn characteristic_polynomial<R: Ring>(
    ring: &R,
    matrix: &Matrix<R::Element>,
    budget: &Budget,
) -> Result<Vec<R::Element>, Stop> {
    let mut falling = vec![ring.one()];
    for size in 0..matrix.side() {
        let mut series = vec![ring.one(), ring.neg(&matrix[(size, size)])];
        let mut column: Vec<_> = (0..size).map(|row| matrix[(row, size)].clone()).collect();
        for power in 0..size {
            let times_column = |row| dot(ring, matrix.row(row).iter().zip(&column), budget);
            series.push(ring.neg(&times_column(size)?));
            if power + 1 < size {
                column = (0..size).map(times_column).collect::<Result<_, _>>()?;
            }
        }
        let coefficient = |place| dot(ring, falling.iter().zip(series[..=place].iter().rev()), budget);
        falling = (0..size + 2).map(coefficient).collect::<Result<_, _>>()?;
    }
    falling.reverse();
    Ok(falling)
}

/// The transposed cofactors: its product with the matrix is the determinant. Panics unless the matrix is square.
pub fn adjugate<R: Ring>(ring: &R, matrix: &Matrix<R::Element>, budget: &Budget) -> Result<Matrix<R::Element>, Stop> {
    let side = matrix.side();
    if side <= MAX_EXPANDED_SIDE {
        let without = |skipped| (0..side).filter(|&index| index != skipped).collect::<Vec<_>>();
        return Matrix::try_from_fn(side, side, |row, column| {
            let minor = determinant(ring, &matrix.select(&without(column), &without(row)), budget)?;
            Ok(signed(ring, row + column, &minor))
        });
    }
    // By Cayley and Hamilton it is ±(p(A) - p(0))/A, for the characteristic polynomial p.
    let mut sum = Matrix::from_fn(side, side, |_, _| ring.zero());
    for coefficient in characteristic_polynomial(ring, matrix, budget)?[1..].iter().rev() {
        sum = sum.mul(matrix, ring, budget)?;
        for index in 0..side {
            sum[(index, index)] = ring.add(&sum[(index, index)], &signed(ring, side + 1, coefficient))?;
        }
    }
    Ok(sum)
}

/// `(-1)^exponent * value`.
pub(super) fn signed<R: Ring>(ring: &R, exponent: usize, value: &R::Element) -> R::Element {
    if exponent.is_multiple_of(2) { value.clone() } else { ring.neg(value) }
}
