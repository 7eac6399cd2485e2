//! One run of a program over a batch of settings, and the run back that gives derivatives.

use super::product::{Product, strided};
use super::program::{Program, Step};
use crate::budget::{Budget, Stop};
use crate::model::kernels::normalise;
use num_complex::Complex64;
use std::borrow::Cow;
use std::ops::Range;

/// What it costs, in multiply-adds, to move an entry through memory and to sort a setting.
const ENTRY_WORK: usize = 6;
const SETTING_WORK: usize = 50;

pub(super) struct Pass<'a> {
    program: &'a Program,
    tables: Vec<Cow<'a, [Complex64]>>,
    /// One for each step, if the pass is to be run back.
    pairings: Vec<Pairing>,
    /// The row of the last table for each setting.
    rows: Vec<u32>,
    /// The power of two that each setting's value has lost.
    twos: Vec<i64>,
    /// An estimate of the time taken, in multiply-adds. It depends on nothing but the program and the settings.
    pub work: usize,
}

/// The rows of a step's result: the distinct pairs of its operands' rows.
struct Pairing {
    /// Each row of the right operand that is used, and the rows that it makes.
    groups: Vec<(usize, Range<usize>)>,
    /// The left operand's row, for each row.
    lefts: Vec<u32>,
    /// The power of two that was taken from each row, if the step rescales.
    twos: Vec<i64>,
}

impl Pairing {
    /// From each setting's row in either operand, and how many rows those have. Also returns each setting's new row.
    fn new([lefts, rights]: [&[u32]; 2], counts: [usize; 2]) -> (Self, Vec<u32>) {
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

    /// Where each line of each row's matrix begins, in the result and in the left operand.
    fn lines(&self, &Step { height, depth, width, .. }: &Step) -> Vec<[usize; 2]> {
        let mut lines = Vec::with_capacity(self.lefts.len() * height);
        for (row, &left) in self.lefts.iter().enumerate() {
            lines.extend((0..height).map(|at| [(row * height + at) * width, (left as usize * height + at) * depth]));
        }
        lines
    }
}

impl<'a> Pass<'a> {
    /// Runs over the rows of `settings`, which has `columns`. With `keeps`, the pass can be run back.
    pub fn forward(
        program: &'a Program,
        leaves: &'a [Vec<Complex64>],
        (settings, columns): (&[u32], usize),
        keeps: bool,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let count = settings.len() / columns;
        let mut tables: Vec<_> = leaves.iter().map(|table| Cow::Borrowed(&table[..])).collect();
        let (mut pairings, mut twos, mut work) = (Vec::new(), vec![0; count], 0);
        let mut made: Vec<Vec<u32>> = Vec::new();
        let rows_of = |node: usize, made: &mut [Vec<u32>]| match program.leaves.get(node) {
            Some(leaf) => {
                let row =
                    |setting: &[u32]| leaf.digits.iter().fold(0, |row, &[at, size]| row * size as u32 + setting[at]);
                settings.chunks_exact(columns).map(row).collect()
            }
            None => std::mem::take(&mut made[node - leaves.len()]),
        };
        for step @ &Step { left, right, height, depth, width, .. } in &program.steps {
            budget.poll()?;
            let counts = [tables[left].len() / (height * depth), tables[right].len() / (depth * width)];
            let (mut pairing, rows) = Pairing::new([&rows_of(left, &mut made), &rows_of(right, &mut made)], counts);
            let (lines, terms) = (pairing.lines(step), &strided(depth, [1, width]));
            let mut table = vec![Complex64::ZERO; lines.len() * width];
            for (group, range) in &pairing.groups {
                let (rows, right) =
                    (&lines[range.start * height..range.end * height], &tables[right][group * depth * width..]);
                Product { rows, terms, width, left: &tables[left], right }.add_to(&mut table);
            }
            if let Some(places) = &step.places {
                let mut scratch = vec![Complex64::ZERO; places.len()];
                for row in table.chunks_exact_mut(places.len()) {
                    scratch.copy_from_slice(row);
                    row.iter_mut().zip(places).for_each(|(entry, &place)| *entry = scratch[place as usize]);
                }
            }
            if step.rescales {
                pairing.twos = table.chunks_exact_mut(height * width).map(normalise).collect();
                twos.iter_mut().zip(&rows).for_each(|(twos, &row)| *twos += pairing.twos[row as usize]);
            }
            work += lines.len() * width.max(4) * depth + count * SETTING_WORK;
            work += ENTRY_WORK * (table.len() + pairing.groups.len() * depth * width);
            if keeps {
                pairings.push(pairing);
            } else {
                (tables[left], tables[right]) = Default::default();
            }
            tables.push(table.into());
            made.push(rows);
        }
        Ok(Pass { program, rows: rows_of(tables.len() - 1, &mut made), tables, pairings, twos, work })
    }

    /// The value at each setting, as a number and a power of two.
    pub fn values(&self) -> impl Iterator<Item = (Complex64, i64)> {
        let last = &self.tables[self.tables.len() - 1];
        self.rows.iter().zip(&self.twos).map(|(&row, &twos)| (last[row as usize], twos))
    }

    /// The derivative of the weighted sum of the values' logarithms by each entry of each leaf. Values of 0 are left out.
    pub fn backward(mut self, weights: &[f64], budget: &Budget) -> Result<Vec<Vec<Complex64>>, Stop> {
        let mut slopes = vec![Vec::new(); self.tables.len()];
        let mut last = vec![Complex64::ZERO; self.tables[slopes.len() - 1].len()];
        for (((value, _), &row), weight) in self.values().zip(&self.rows).zip(weights) {
            last[row as usize] += Some(weight / value).filter(|slope| slope.is_finite()).unwrap_or_default();
        }
        *slopes.last_mut().expect("there is a vertex") = last;
        for (step, pairing) in self.program.steps.iter().zip(&self.pairings).rev() {
            budget.poll()?;
            let &Step { left, right, height, depth, width, .. } = step;
            let mut slope = slopes.pop().expect("one for each node");
            self.tables.pop();
            for (row, &twos) in slope.chunks_exact_mut(height * width).zip(&pairing.twos) {
                let scale = 2f64.powi(-twos.clamp(-1000, 1000) as i32);
                row.iter_mut().for_each(|entry| *entry *= scale);
            }
            if let Some(places) = &step.places {
                let mut scratch = vec![Complex64::ZERO; places.len()];
                for row in slope.chunks_exact_mut(places.len()) {
                    row.iter().zip(places).for_each(|(entry, &place)| scratch[place as usize] = *entry);
                    row.copy_from_slice(&scratch);
                }
            }
            let lines: Vec<_> = pairing.lines(step).into_iter().map(|[result, left]| [left, result]).collect();
            let [mut of_left, mut of_right] = [left, right].map(|node| vec![Complex64::ZERO; self.tables[node].len()]);
            let (down, across) = (&strided(depth, [width, 1]), &strided(width, [1, depth]));
            let mut turned = vec![Complex64::ZERO; depth * width];
            for (group, range) in &pairing.groups {
                let (lines, start) = (&lines[range.start * height..range.end * height], group * depth * width);
                Product { rows: down, terms: lines, width, left: &self.tables[left], right: &slope }
                    .add_to(&mut of_right[start..]);
                for (at, line) in self.tables[right][start..][..depth * width].chunks_exact(width).enumerate() {
                    turned.chunks_exact_mut(depth).zip(line).for_each(|(column, entry)| column[at] = *entry);
                }
                Product { rows: lines, terms: across, width: depth, left: &slope, right: &turned }.add_to(&mut of_left);
            }
            (slopes[left], slopes[right]) = (of_left, of_right);
        }
        Ok(slopes)
    }
}
