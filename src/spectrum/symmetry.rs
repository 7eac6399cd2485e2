//! The symmetric sector of a matrix, found from its entries alone.
//!
//! A partition of the rows is *equitable* if any two rows of one class have the same entries, counted with repeats, in
//! the columns of each class. Then the matrix maps the vectors that are constant on classes to such vectors. The orbits
//! of any group of symmetries make one such partition, and the coarsest is at least as coarse.

use super::numbering::Numbering;
use super::pattern::{Cell, Pattern};
use crate::budget::{Budget, Stop};
use crate::number::scramble::scramble;

/// The search is given up after visiting so many cells: a long path would take a round for each of its rows.
const MAX_WORK: usize = 1 << 28;

/// The class of each row in an equitable partition, numbered by first appearance. Cells with one value are equal.
///
/// Classes are split by a hash until none changes. The result is then checked exactly, so a collision costs only time.
pub(super) fn classes(pattern: &Pattern, budget: &Budget) -> Result<Vec<u32>, Stop> {
    let (mut classes, mut count) = (vec![0; pattern.side()], 1);
    for _ in 0..MAX_WORK / pattern.cell_count().max(1) {
        budget.poll()?;
        let mut numbering = Numbering::default();
        let hash = |row: &[Cell]| row.iter().fold(0u64, |sum, cell| sum.wrapping_add(scramble(key(cell, &classes))));
        classes = pattern.rows().zip(&classes).map(|(row, &class)| numbering.number((class, hash(row)))).collect();
        match numbering.values().len() {
            finer if finer == pattern.side() => break,
            finer if finer > count => count = finer,
            _ if is_equitable(pattern, &classes) => return Ok(classes),
            _ => break,
        }
    }
    Ok((0..pattern.side() as u32).collect())
}

fn key(cell: &Cell, classes: &[u32]) -> u64 {
    u64::from(cell.value) << 32 | u64::from(classes[cell.column as usize])
}

fn is_equitable(pattern: &Pattern, classes: &[u32]) -> bool {
    let mut first_rows: Vec<Vec<u64>> = Vec::new();
    pattern.rows().zip(classes).all(|(row, &class)| {
        let mut keys: Vec<u64> = row.iter().map(|cell| key(cell, classes)).collect();
        keys.sort_unstable();
        if class as usize == first_rows.len() {
            first_rows.push(keys);
            return true;
        }
        first_rows[class as usize] == keys
    })
}

#[cfg(test)]
mod tests {
    use super::super::tests::ring;
    use super::*;

    /// Only a collision of hashes would bring such a partition to the check.
    #[test]
    fn a_partition_with_unlike_rows_in_a_class_is_not_equitable() {
        let path = ring(5, 0).0;
        assert!(is_equitable(&path, &[0, 1, 2, 1, 0]));
        assert!(!is_equitable(&path, &[0, 1, 1, 1, 0]) && !is_equitable(&path, &[0; 5]));
    }
}
