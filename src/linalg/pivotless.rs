//! Bounds on the rank that need no pivot: from minors, and from where the zeros lie.

use super::division_free::{empty_minor, larger_minors};
use super::{Field, Matrix};
use crate::budget::{Budget, Stop};
use crate::number::Ring;

/// The most minors of one size that are tried.
const MAX_MINORS: usize = 5000;

/// The rank is at least k if one minor of size k is not 0, and below k if all of them are.
pub(super) fn bounds_without_pivots<F: Field>(
    field: &F,
    matrix: &Matrix<F::Element>,
    budget: &Budget,
) -> Result<(usize, usize), Stop> {
    let (mut lower, upper) = (0, largest_matching(field, matrix, budget)?);
    let (mut minors, mut count) = (empty_minor(field), 1);
    for size in 1..=upper {
        count = count * (matrix.rows() + 1 - size) * (matrix.columns() + 1 - size) / (size * size);
        if count > MAX_MINORS {
            break;
        }
        minors = match larger_minors(field, matrix, &minors, 0..matrix.rows(), budget) {
            Err(Stop::Limit(_)) => break,
            larger => larger?,
        };
        let mut all_zero = true;
        for minor in minors.values_mut() {
            budget.poll()?;
            match field.is_zero(minor)? {
                Some(true) => *minor = field.zero(),
                Some(false) => (lower, all_zero) = (size, false),
                None => all_zero = false,
            }
        }
        if all_zero {
            return Ok((lower, size - 1));
        }
    }
    Ok((lower, upper))
}

/// The most entries, none plainly zero, in distinct rows and columns. Every term of a larger minor has a zero factor.
pub(super) fn largest_matching<R: Ring>(ring: &R, matrix: &Matrix<R::Element>, budget: &Budget) -> Result<usize, Stop> {
    let (mut row_of, mut column_of) = (vec![None; matrix.columns()], vec![None; matrix.rows()]);
    // The columns that a failed search reached lead to no free one, so they stay marked until the matching changes.
    let mut reached_from = vec![None; matrix.columns()];
    for start in 0..matrix.rows() {
        let (mut rows, mut end) = (vec![start], None);
        while let (None, Some(row)) = (end, rows.pop()) {
            budget.poll()?;
            for (column, entry) in matrix.row(row).iter().enumerate() {
                if reached_from[column].is_none() && !ring.is_plainly_zero(entry) {
                    reached_from[column] = Some(row);
                    match row_of[column] {
                        Some(owner) => rows.push(owner),
                        None => end = end.or(Some(column)),
                    }
                }
            }
        }
        if end.is_some() {
            while let Some(column) = end {
                row_of[column] = reached_from[column];
                end = row_of[column].and_then(|row| column_of[row].replace(column));
            }
            reached_from.fill(None);
        }
    }
    Ok(column_of.iter().flatten().count())
}
