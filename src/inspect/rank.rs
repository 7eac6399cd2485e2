//! Proved bounds on the rank of a matrix of a model.

use crate::array::nested;
use crate::budget::Budget;
use crate::evaluate::{Effort, Numbers, Scalar};
use crate::linalg::{Matrix, cyclotomic_rank, rank_bounds};
use crate::model::Entry;
use crate::number::Cyclotomic;
use rustc_hash::FxHashMap;
use std::fmt;
use std::sync::Arc;

/// The share of the time that ranks may take. Unlike the norm they have an answer at any moment.
const TIME_SHARE: u32 = 4;
const PRECISION: u32 = 192;
/// The most entries of a matrix whose rank is sought in symbols.
const MOST_IN_SYMBOLS: usize = 1 << 12;
const BYTES_PER_ENTRY: u128 = 256;

/// The rank is proved to lie between these, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rank(pub usize, pub usize);

impl fmt::Display for Rank {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == self.1 { write!(f, "{}", self.0) } else { write!(f, "{} to {}", self.0, self.1) }
    }
}

pub(super) struct Ranks {
    budget: Budget,
    enclosed: FxHashMap<Arc<str>, Scalar>,
}

impl Ranks {
    pub fn new(whole: &Budget) -> Self {
        Ranks { budget: whole.lasting(whole.remaining() / TIME_SHARE), enclosed: FxHashMap::default() }
    }

    /// Fractions have an exact rank. For other numbers enclosures give a lower bound, and the pattern of zeros an upper
    /// one; where they differ the engine tries symbols.
    pub fn of(&mut self, [rows, columns]: [usize; 2], entries: &[Entry]) -> Rank {
        let unknown = Rank(0, rows.min(columns));
        if self.budget.poll().and(self.budget.allow(entries.len() as u128 * BYTES_PER_ENTRY)).is_err() {
            return unknown;
        }
        let fraction = |entry: &Entry| {
            let value = entry.fraction()?;
            Some(Cyclotomic::i().scale(&value.im).add(&value.re.clone().into()))
        };
        if let Some(exact) = entries.iter().map(fraction).collect() {
            let rank = cyclotomic_rank(&Matrix::new(rows, columns, exact), &self.budget);
            return rank.map_or(unknown, |rank| Rank(rank, rank));
        }
        let enclose = |entry: &Entry| entry.enclose(PRECISION, &self.budget).map_or(Scalar::unknown(), Scalar::from);
        let scalars = entries.iter().map(|entry| match entry {
            Entry::Fraction(_) => enclose(entry),
            Entry::Expression(text) => self.enclosed.entry(text.clone()).or_insert_with(|| enclose(entry)).clone(),
        });
        let matrix = Matrix::new(rows, columns, scalars.collect());
        let bounds = rank_bounds(&Numbers::new(Effort::balls(PRECISION), &self.budget), &matrix, &self.budget);
        let bounds = bounds.map_or(unknown, |(lower, upper)| Rank(lower, upper));
        if bounds.0 == bounds.1 || entries.len() > MOST_IN_SYMBOLS {
            return bounds;
        }
        let texts: Vec<_> = entries.iter().map(Entry::to_string).collect();
        let brief = self.budget.lasting(self.budget.remaining() / TIME_SHARE);
        let rank = super::number("", &format!("rank({})", nested(&[rows, columns], &texts)), true, &brief);
        let rank = rank.ok().and_then(|number| number.exact?.as_rational()?.to_usize());
        rank.map_or(bounds, |rank| Rank(rank, rank))
    }
}
