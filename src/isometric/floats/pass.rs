//! One run of a program over a batch of settings, and the run back that gives derivatives.

use super::pairing::Pairing;
use super::product::{Product, strided};
use super::program::{Program, Step};
use crate::budget::{Budget, Stop};
use crate::number::doubles::normalise;
use num_complex::Complex64;
use std::borrow::Cow;

/// What it costs, in multiply-adds, to move an entry through memory and to sort a setting.
const ENTRY_WORK: usize = 6;
const SETTING_WORK: usize = 50;
/// The rows of a streamed table that are held at once.
const BLOCK_ROWS: usize = 24;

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
        let mut streamed: Option<(&Step, Pairing)> = None;
        for step @ &Step { left, right, height, depth, width, .. } in &program.steps {
            budget.poll()?;
            let rights = streamed.as_ref().map_or(tables[right].len() / (depth * width), |source| source.1.lefts.len());
            let counts = [tables[left].len() / (height * depth), rights];
            let (mut pairing, rows) = Pairing::new([&rows_of(left, &mut made), &rows_of(right, &mut made)], counts);
            let entries = pairing.lefts.len() * height * width;
            work += entries / width * width.max(4) * depth + count * SETTING_WORK;
            work += ENTRY_WORK * (entries + pairing.groups.len() * depth * width);
            if step.is_streamed && !keeps {
                streamed = Some((step, pairing));
                tables.push(Cow::default());
                made.push(rows);
                continue;
            }
            let mut table = vec![Complex64::ZERO; entries];
            if let Some((source, its_pairing)) = streamed.take() {
                // Every row of the source is used, so there is a group for each.
                let mut block = Vec::new();
                for groups in pairing.groups.chunks(BLOCK_ROWS) {
                    let (first, last) = (&groups[0], &groups[groups.len() - 1]);
                    block.clear();
                    block.resize(groups.len() * depth * width, Complex64::ZERO);
                    its_pairing.multiply(
                        source,
                        first.0..last.0 + 1,
                        [&tables[source.left], &tables[source.right]],
                        0,
                        &mut block,
                    );
                    let out = &mut table[first.1.start * height * width..];
                    pairing.multiply(step, first.1.start..last.1.end, [&tables[left], &block], first.0, out);
                }
                (tables[source.left], tables[source.right]) = Default::default();
            } else {
                pairing.multiply(step, 0..pairing.lefts.len(), [&tables[left], &tables[right]], 0, &mut table);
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
            let lines: Vec<_> =
                pairing.lines(step, 0..pairing.lefts.len()).into_iter().map(|[result, left]| [left, result]).collect();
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
