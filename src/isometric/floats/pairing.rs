//! Which rows of two tables meet in a batch, and their products.

use super::product::{Product, strided};
use super::program::Step;
use num_complex::Complex64;
use std::ops::Range;

/// The rows of a step's result: the distinct pairs of its operands' rows.
pub(super) struct Pairing {
    /// Each row of the right operand that is used, and the rows that it makes.
    pub groups: Vec<(usize, Range<usize>)>,
    /// The left operand's row, for each row.
    pub lefts: Vec<u32>,
    /// The power of two that was taken from each row, if the step rescales.
    pub twos: Vec<i64>,
}

impl Pairing {
    /// From each setting's row in either operand, and how many rows those have. Also returns each setting's new row.
    pub fn new([lefts, rights]: [&[u32]; 2], counts: [usize; 2]) -> (Self, Vec<u32>) {
        const NONE: u32 = u32::MAX;
        // The settings with one right row are a linked list.
        let (mut firsts, mut nexts) = (vec![NONE; counts[1]], vec![NONE; rights.len()]);
        for (setting, &right) in rights.iter().enumerate() {
            nexts[setting] = std::mem::replace(&mut firsts[right as usize], setting as u32);
        }
        let mut pairing = Pairing { groups: Vec::new(), lefts: Vec::with_capacity(lefts.len()), twos: Vec::new() };
        // One more than the row last made from each left row.
        let (mut latest, mut rows) = (vec![0; counts[0]], vec![0; lefts.len()]);
        for (right, mut setting) in firsts.into_iter().enumerate().filter(|&(_, first)| first != NONE) {
            let start = pairing.lefts.len();
            while setting != NONE {
                let left = lefts[setting as usize];
                if latest[left as usize] as usize <= start {
                    pairing.lefts.push(left);
                    latest[left as usize] = pairing.lefts.len() as u32;
                }
                rows[setting as usize] = latest[left as usize] - 1;
                setting = nexts[setting as usize];
            }
            pairing.groups.push((right, start..pairing.lefts.len()));
        }
        (pairing, rows)
    }

    /// Where each line of some rows' matrices begins: in a table of those rows, and in the left operand.
    pub fn lines(&self, &Step { height, depth, width, .. }: &Step, rows: Range<usize>) -> Vec<[usize; 2]> {
        let mut lines = Vec::with_capacity(rows.len() * height);
        for (row, &left) in self.lefts[rows].iter().enumerate() {
            lines.extend((0..height).map(|at| [(row * height + at) * width, (left as usize * height + at) * depth]));
        }
        lines
    }

    /// Adds some rows of the result to `out`. The rows of the right operand before `skipped` are not in `right`.
    pub fn multiply(
        &self,
        step: &Step,
        rows: Range<usize>,
        [left, right]: [&[Complex64]; 2],
        skipped: usize,
        out: &mut [Complex64],
    ) {
        let &Step { height, depth, width, .. } = step;
        let (lines, terms) = (self.lines(step, rows.clone()), &strided(depth, [1, width]));
        let groups = &self.groups[self.groups.partition_point(|group| group.1.end <= rows.start)..];
        for (group, made) in groups.iter().take_while(|group| group.1.start < rows.end) {
            let [from, to] =
                [made.start.max(rows.start), made.end.min(rows.end)].map(|row| (row - rows.start) * height);
            let right = &right[(group - skipped) * depth * width..];
            Product { rows: &lines[from..to], terms, width, left, right }.add_to(out);
        }
    }
}
