//! Rough times, in nanoseconds, that choose between coefficient vectors and residues.

use super::field::Field;
use super::lanes::{LANES, PRIME_BITS};
use super::table::{Table, with_entries};
use crate::network::driver::Remainder;
use crate::network::plan::entries;

/// The size of a typical entry of a table.
#[derive(Clone, Copy)]
struct Size {
    terms: f64,
    bits: f64,
}

impl Size {
    const ONE: Size = Size { terms: 1.0, bits: 0.0 };

    fn of(table: &Table) -> Size {
        Size { terms: table.term_count() as f64 / table.len() as f64, bits: table.bits().into() }
    }

    fn words(self) -> f64 {
        1.0 + self.bits / 64.0
    }
}

/// The time of `cost` multiply-adds on coefficient vectors that give `entries` results, and the size of those.
fn vector_step(field: &Field, cost: f64, entries: f64, left: Size, right: Size) -> (f64, Size) {
    let (pairs, sums) = (left.terms * right.terms, cost / entries);
    let result = Size { terms: (pairs * sums).min(field.degree() as f64), bits: left.bits + right.bits + sums.log2() };
    let (short, long) = (left.words().min(right.words()), left.words().max(right.words()));
    let (pair, term) = match result.bits {
        ..63.0 => (1.5, 8.0),
        // Long products take less than quadratic time.
        _ => (15.0 + 0.7 * long * short.min(5.0 * short.sqrt()), 100.0 + 2.0 * result.words()),
    };
    (cost * (3.0 + pairs * pair) + entries * (10.0 + field.order as f64 / 32.0 + result.terms * term), result)
}

/// The time of a step in one pass of residues.
pub(super) fn residue_step(cost: f64, entries: f64) -> f64 {
    300.0 + cost + 2.0 * entries
}

/// The time to reduce a table for one pass of residues.
pub(super) fn residue_table(table: &Table) -> f64 {
    let per_term = if table.bits() < PRIME_BITS { 2.0 } else { 30.0 + f64::from(table.bits()) / 12.0 };
    100.0 + 5.0 * table.len() as f64 + table.term_count() as f64 * per_term
}

/// A first guess, before any height is known, at the passes that residues would take.
pub(super) fn passes(field: &Field, tables: &[Table], sizes: &[usize]) -> f64 {
    // One coefficient for each table is nearer the truth than the length, as a root of unity can have many terms.
    let table_bits = |table: &Table| {
        let terms = with_entries!(table, entries => entries.iter().map(<[_]>::len).max().unwrap_or(0));
        table.bits().saturating_sub(terms.max(1).ilog2() + 1)
    };
    let bits: u64 = tables.iter().map(table_bits).chain(sizes.iter().map(|size| size.ilog2())).map(u64::from).sum();
    ((1 + bits / u64::from(PRIME_BITS)) * field.degree() as u64).div_ceil(LANES as u64) as f64
}

/// Whether a step is small, and faster on coefficient vectors than in `passes` of residues.
pub(super) fn suits_vectors(
    field: &Field,
    passes: f64,
    cost: f64,
    entries: f64,
    left: &Table,
    right: Option<&Table>,
) -> bool {
    /// Tables up to this size are made without a thought for slicing, and steps without one for the time left.
    const SMALL: f64 = 4096.0;
    let (time, _) = vector_step(field, cost, entries, Size::of(left), right.map_or(Size::ONE, Size::of));
    entries <= SMALL && cost <= SMALL * SMALL && time <= passes * residue_step(cost, entries)
}

/// The time of the remaining steps on coefficient vectors, and the mean bytes of an entry that they make.
pub(super) fn by_vectors(field: &Field, rest: &Remainder<Table>, sizes: &[usize]) -> (f64, usize) {
    let mut nodes: Vec<Size> = rest.tables.iter().map(Size::of).collect();
    let (mut time, mut bytes, mut written) = (0.0, 0.0, 0.0);
    for (_, step) in rest.plan.steps() {
        let (cost, entries) = (rest.plan.step_cost(step, sizes), entries(&step.scope, sizes));
        let right = step.right.map_or(Size::ONE, |right| nodes[right]);
        let (step_time, size) = vector_step(field, cost, entries, nodes[step.left], right);
        time += step_time;
        bytes += entries * (8.0 + size.terms * (24.0 + 8.0 * size.words()));
        written += entries;
        nodes.push(size);
    }
    (time, (bytes / written).min(f64::from(u32::MAX)) as usize)
}
