//! Split tables. A term is the product of a scalar that depends on the outer row, a column over the inner rows, and
//! *keyed* columns, one of which is chosen by a few outer variables. Each is a product of premultiplied tables.

use super::bins::{Bin, Scope, chunks, merged_limit, pack};
use super::limbs::Number;
use super::model::{Factor, Model, Term};
use super::rows::RowList;
use super::{place, volume};
use crate::budget::{Budget, Stop};
use crate::number::lanes::dispatch;
use fearless_simd::{Level, Simd};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// Lists of rows are padded to a multiple of this, with rows of zeros.
pub const PADDING: usize = 32;
/// The most keys of a keyed column, unless one table has more.
const MAX_KEYS: usize = 64;

/// The first double of every number, then the second of every number, and so on.
pub type Column = Vec<f64>;

struct Merged {
    scope: Scope,
    /// One number after another.
    entries: Vec<f64>,
}

/// A product of tables.
#[derive(Default)]
pub struct Part {
    /// The outer variables that choose the column.
    pub key: Scope,
    tables: Vec<Merged>,
}

/// A term in its parts.
pub struct Split {
    pub outer: Part,
    pub inner: Part,
    pub keyed: Vec<Part>,
    pub paired: bool,
    /// Whether its tables are complex.
    complex: bool,
}

impl Split {
    /// How many terms the kernel sees. For a pair, `Re(ab) = Re(a) Re(b) - Im(a) Im(b)` gives two real ones.
    pub fn copies(&self) -> usize {
        1 + usize::from(self.paired)
    }
}

/// Every term of a model, in order, at `L` limbs.
pub struct Layout<'a, const L: usize> {
    pub level: Level,
    pub sizes: &'a [usize],
    pub terms: Vec<Split>,
}

/// The place of each of some rows in tables over each scope met so far.
pub struct Places<'a> {
    rows: Vec<&'a [u8]>,
    known: FxHashMap<Scope, Vec<u32>>,
}

impl<'a> Places<'a> {
    pub fn new(rows: impl Iterator<Item = &'a [u8]>) -> Self {
        Places { rows: rows.collect(), known: FxHashMap::default() }
    }

    pub fn padded_count(&self) -> usize {
        self.rows.len().next_multiple_of(PADDING)
    }

    fn of(&mut self, scope: &Scope, sizes: &[usize]) -> &[u32] {
        let count = self.padded_count();
        self.known.entry(scope.clone()).or_insert_with(|| {
            let places = self.rows.iter().map(|row| place(scope, sizes, row) as u32);
            places.chain(std::iter::repeat(0)).take(count).collect()
        })
    }
}

/// What premultiplying keeps from one table to the next.
#[derive(Default)]
struct Scratch {
    /// For each scope met so far, the value of each of its variables in each of its configurations.
    known: FxHashMap<Scope, Vec<Vec<u32>>>,
    column: Column,
    table: Vec<f64>,
    places: Vec<u32>,
}

impl<'a, const L: usize> Layout<'a, L> {
    /// Premultiplies tables as far as `count` rows repay it.
    pub fn new(
        level: Level,
        model: &Model,
        sizes: &'a [usize],
        split: usize,
        count: f64,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let limit = merged_limit(count);
        let chunks = chunks(sizes, split, limit);
        let terms: Vec<&Term> = model.terms().collect();
        let bins = |term: &&'_ Term| {
            // A constant joins the table of the first variables.
            let scope = |factor: &Factor| match factor.scope[..] {
                [] if !sizes.is_empty() => Scope::from_slice(&[0]),
                _ => Scope::from_slice(&factor.scope),
            };
            pack(term.factors.iter().map(scope).zip(0..), &chunks, sizes, limit)
        };
        let bins: Vec<Vec<Bin<usize>>> = terms.par_iter().map(bins).collect();
        let entries: u128 = bins.iter().flatten().map(|bin| (volume(&bin.scope, sizes) + PADDING) as u128).sum();
        budget.allow(entries * 16 * L as u128)?;
        let mut layout = Layout { level, sizes, terms: Vec::new() };
        let split_term = |scratch: &mut Scratch, (term, bins): (&&Term, Vec<Bin<usize>>)| {
            budget.poll()?;
            let complex = model.complex || term.paired;
            let (mut outer, mut inner, mut across) = (Part::default(), Part::default(), Vec::new());
            for bin in bins {
                let table = layout.merge(&bin, term, complex, scratch);
                match bin.scope.partition_point(|&v| v < split) {
                    0 => inner.tables.push(table),
                    all if all == bin.scope.len() => outer.tables.push(table),
                    some => across.push((bin.scope[..some].into(), table)),
                }
            }
            let keyed = pack(across.into_iter(), &chunks, sizes, MAX_KEYS);
            let keyed = keyed.into_iter().map(|bin| Part { key: bin.scope, tables: bin.items }).collect();
            Ok(Split { outer, inner, keyed, paired: term.paired, complex })
        };
        layout.terms = terms.par_iter().zip(bins).map_init(Scratch::default, split_term).collect::<Result<_, _>>()?;
        Ok(layout)
    }

    fn merge(&self, bin: &Bin<usize>, term: &Term, complex: bool, scratch: &mut Scratch) -> Merged {
        let Scratch { known, column, table, places } = scratch;
        column.clear();
        let values = known.entry(bin.scope.clone()).or_insert_with(|| {
            let rows = RowList::all(&bin.scope, self.sizes);
            let padded = || rows.rows(0..rows.len()).map(Some).chain(std::iter::repeat(None));
            let values = |&v: &usize| padded().map(move |row| row.map_or(0, |row| u32::from(row[v])));
            bin.scope.iter().map(|v| values(v).take(rows.len().next_multiple_of(PADDING)).collect()).collect()
        });
        let (length, doubles) = (volume(&bin.scope, self.sizes), if complex { 2 * L } else { L });
        let count = length.next_multiple_of(PADDING);
        for factor in bin.items.iter().map(|&k| &term.factors[k]) {
            table.clear();
            for [re, im] in &factor.entries {
                table.extend_from_slice(&re[..L]);
                if complex {
                    table.extend_from_slice(&im[..L]);
                }
            }
            places.clear();
            places.resize(count, 0);
            for &v in &factor.scope {
                let (size, values) = (self.sizes[v] as u32, &values[bin.scope.partition_point(|&w| w < v)]);
                places.iter_mut().zip(values).for_each(|(place, value)| *place = *place * size + value);
            }
            self.multiply(complex, column, table, places);
        }
        let mut entries = vec![0.0; length * doubles];
        for (k, values) in column.chunks(count).enumerate() {
            entries.chunks_exact_mut(doubles).zip(values).for_each(|(entry, &value)| entry[k] = value);
        }
        Merged { scope: bin.scope.clone(), entries }
    }

    /// Sets `column` to the values of a part of `term` at some rows, each joined with the row `key`.
    /// It is left empty if the part is 1.
    pub fn evaluate(&self, term: &Split, part: &Part, key: Option<&[u8]>, places: &mut Places, column: &mut Column) {
        column.clear();
        if key.is_none() {
            // Reading small tables in order brings them into the cache much sooner than gathering from them does.
            let small = part.tables.iter().filter(|table| table.entries.len() <= 8 * places.padded_count());
            let lines = small.flat_map(|table| table.entries.iter().step_by(8));
            std::hint::black_box(lines.fold(0, |bits, value| bits | value.to_bits()));
        }
        for Merged { scope, entries } in &part.tables {
            let start = key.map_or(0, |key| place(scope, self.sizes, key)) * if term.complex { 2 * L } else { L };
            self.multiply(term.complex, column, &entries[start..], places.of(scope, self.sizes));
        }
    }

    fn multiply(&self, complex: bool, column: &mut Column, table: &[f64], places: &[u32]) {
        if complex {
            dispatch!(self.level, simd => multiply::<_, L, true>(simd, column, table, places));
        } else {
            dispatch!(self.level, simd => multiply::<_, L, false>(simd, column, table, places));
        }
    }
}

/// Multiplies a column, which is 1 if it is empty, by the entries of `table` at `places`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn multiply<S: Simd, const L: usize, const C: bool>(simd: S, column: &mut Column, table: &[f64], places: &[u32]) {
    let (count, is_one) = (places.len(), column.is_empty());
    column.resize(count * Number::<S, 1, L, C>::DOUBLES, 0.0);
    for (start, places) in (0..).step_by(8).zip(places.as_chunks().0) {
        let entry = Number::<S, 1, L, C>::gather(simd, table, places);
        let product = if is_one { entry } else { Number::load(simd, &column[start..], count).product(entry) };
        product.store(&mut column[start..], count);
    }
}
