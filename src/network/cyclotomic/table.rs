//! Tables of cyclotomic integers over a common denominator.

use super::coefficient::{Coefficient, Term};
use super::field::Field;
use crate::budget::{Budget, Stop};
use crate::number::rational::to_rug;
use crate::number::{Cyclotomic, Rational};
use rayon::prelude::*;
use rug::Integer;
use std::borrow::Cow;

/// A list of cyclotomic integers, each as its non-zero terms in the basis.
#[derive(Clone)]
pub(super) struct Entries<C> {
    /// Where the terms of each entry start, and where the last end.
    starts: Vec<usize>,
    pub terms: Vec<Term<C>>,
    /// The sum of the moduli of one entry's coefficients is below 2 to this power.
    bits: u32,
}

impl<C: Coefficient> Entries<C> {
    pub fn with_capacity(entries: usize) -> Self {
        let mut starts = Vec::with_capacity(entries + 1);
        starts.push(0);
        Entries { starts, terms: Vec::with_capacity(2 * entries), bits: 0 }
    }

    /// Makes an entry of the terms pushed since the last.
    #[inline]
    pub fn end_entry(&mut self) {
        self.bits = self.bits.max(C::length_bits(&self.terms[self.starts[self.len()]..]));
        self.starts.push(self.terms.len());
    }

    pub fn append(&mut self, mut other: Self) {
        self.starts.extend(other.starts[1..].iter().map(|start| start + self.terms.len()));
        self.terms.append(&mut other.terms);
        self.bits = self.bits.max(other.bits);
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// About the memory that it takes.
    pub fn bytes(&self) -> usize {
        8 * self.starts.len() + self.terms.len() * (size_of::<Term<C>>() + self.bits as usize / 64 * 8)
    }

    #[inline(always)]
    pub fn get(&self, entry: usize) -> &[Term<C>] {
        &self.terms[self.starts[entry]..self.starts[entry + 1]]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[Term<C>]> {
        (0..self.len()).map(|entry| self.get(entry))
    }

    fn convert<D>(&self, convert: impl Fn(&C) -> D) -> Entries<D> {
        let terms = self.terms.iter().map(|(power, value)| (*power, convert(value))).collect();
        Entries { starts: self.starts.clone(), terms, bits: self.bits }
    }

    fn from_numbers(numbers: &[Cyclotomic], field: &Field, scale: impl Fn(&Rational) -> Option<C>) -> Option<Self> {
        let mut entries = Self::with_capacity(numbers.len());
        for number in numbers {
            for (power, value) in number.powers(field.order as u64) {
                entries.terms.push((power as u32, scale(value)?));
            }
            entries.end_entry();
        }
        Some(entries)
    }
}

#[derive(Clone)]
pub(super) enum Numerators {
    /// The sum of the moduli of one entry's coefficients fits in a word too.
    Words(Entries<i64>),
    Long(Entries<Integer>),
}

/// Evaluates an expression on the entries of a table, whichever their type.
macro_rules! with_entries {
    ($table:expr, $entries:ident => $body:expr) => {
        match &$table.numerators {
            $crate::network::cyclotomic::table::Numerators::Words($entries) => $body,
            $crate::network::cyclotomic::table::Numerators::Long($entries) => $body,
        }
    };
}
pub(super) use with_entries;

impl From<Entries<Integer>> for Numerators {
    fn from(entries: Entries<Integer>) -> Self {
        if entries.bits < i64::BITS {
            Numerators::Words(entries.convert(Integer::to_i64_wrapping))
        } else {
            Numerators::Long(entries)
        }
    }
}

#[derive(Clone)]
pub(super) struct Table {
    pub numerators: Numerators,
    /// A positive integer.
    pub denominator: Rational,
}

impl Table {
    /// The table whose one entry is 1.
    pub fn one() -> Self {
        let numerators = Numerators::Words(Entries { starts: vec![0, 1], terms: vec![(0, 1)], bits: 1 });
        Table { numerators, denominator: Rational::ONE }
    }

    /// `None` if the common denominator is far longer than the numbers, as for 1/k over a long range.
    pub fn new(numbers: &[Cyclotomic], field: &Field, budget: &Budget) -> Result<Option<Self>, Stop> {
        let (mut denominator, mut longest, mut terms) = (Rational::ONE, 0, 0);
        for value in numbers.iter().flat_map(Cyclotomic::coefficients) {
            (longest, terms) = (value.bits().max(longest), terms + 1);
            if !value.is_integer() {
                let scaled = value * &denominator;
                if !scaled.is_integer() {
                    denominator = &denominator * &scaled.denom().into_owned().into();
                }
                if denominator.bits() > 1024 + 8 * longest {
                    return Ok(None);
                }
            }
            if terms % 1024 == 0 || longest > 1024 {
                budget.poll()?;
            }
        }
        if u128::from(32 + (longest + denominator.bits()) / 8) * terms > u128::from(budget.memory() / 2) {
            return Ok(None);
        }
        let scaled = |value: &Rational| if denominator.is_one() { value.clone() } else { value * &denominator };
        let words = Entries::from_numbers(numbers, field, |value| scaled(value).to_i64());
        let numerators = match words.filter(|words| words.bits < i64::BITS) {
            Some(words) => Some(Numerators::Words(words)),
            None => Entries::from_numbers(numbers, field, |value| Some(to_rug(&scaled(value).numer())))
                .map(Numerators::Long),
        };
        Ok(numerators.map(|numerators| Table { numerators, denominator }))
    }

    pub fn len(&self) -> usize {
        with_entries!(self, entries => entries.len())
    }

    /// The terms of all entries together.
    pub fn term_count(&self) -> usize {
        with_entries!(self, entries => entries.terms.len())
    }

    /// The sum of the moduli of one numerator's coefficients is below 2 to this power.
    pub fn bits(&self) -> u32 {
        with_entries!(self, entries => entries.bits)
    }

    /// The numerators as integers of any length.
    pub fn long(&self) -> Cow<'_, Entries<Integer>> {
        match &self.numerators {
            Numerators::Words(words) => Cow::Owned(words.convert(|&word| word.into())),
            Numerators::Long(long) => Cow::Borrowed(long),
        }
    }

    pub fn numbers(&self, field: &Field, budget: &Budget) -> Result<Vec<Cyclotomic>, Stop> {
        let work = self.term_count() * (1 + self.bits() as usize / 64);
        with_entries!(self, entries => numbers(entries.len(), work, budget, |entry| {
            let terms = entries.get(entry).iter().map(|(power, value)| (u64::from(*power), value.over(&self.denominator)));
            Cyclotomic::from_basis_powers(field.order as u64, terms)
        }))
    }
}

/// The result of a contraction, whose coefficients have about `words` machine words in all.
pub(super) fn numbers(
    count: usize,
    words: usize,
    budget: &Budget,
    number: impl Fn(usize) -> Cyclotomic + Sync,
) -> Result<Vec<Cyclotomic>, Stop> {
    if words < 1 << 12 {
        return Ok((0..count).map(number).collect());
    }
    budget.allow(8 * words as u128)?;
    let (mut numbers, piece) = (vec![Cyclotomic::zero(); count], count.div_ceil(words >> 10));
    numbers.par_chunks_mut(piece).enumerate().try_for_each(|(index, chunk)| {
        (index * piece..).zip(chunk).for_each(|(entry, place)| *place = number(entry));
        budget.poll()
    })?;
    Ok(numbers)
}
