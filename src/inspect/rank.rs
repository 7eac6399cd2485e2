//! Proved bounds on the rank of a matrix of a model.

use super::DIGITS;
use crate::budget::Budget;
use crate::decide::{Demand, Precision};
use crate::entry::{Script, number};
use crate::evaluate::{Effort, Numbers, Scalar};
use crate::linalg::{Matrix, cyclotomic_rank, rank_bounds};
use crate::model::{Entry, reserve};
use crate::syntax::{Builtin, Expr};
use std::collections::BTreeSet;
use std::fmt;

/// The share of the time that ranks may take. Unlike the norm they have an answer at any moment.
const TIME_SHARE: u32 = 4;
const PRECISION: u32 = 192;
/// The most entries of a matrix whose rank is sought exactly, in enclosures, and in symbols.
const MOST_IN_FRACTIONS: usize = 1 << 24;
const MOST_IN_BALLS: usize = 1 << 21;
const MOST_IN_SYMBOLS: usize = 1 << 10;
const BYTES_PER_ENTRY: u128 = 256;

/// The rank is proved to lie between these, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rank(pub usize, pub usize);

impl fmt::Display for Rank {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == self.1 { write!(f, "{}", self.0) } else { write!(f, "{} to {}", self.0, self.1) }
    }
}

/// The time that the ranks of one model share.
pub(crate) struct Ranks(Budget);

impl Ranks {
    pub fn new(whole: &Budget) -> Self {
        Ranks(whole.lasting(whole.remaining() / TIME_SHARE))
    }

    /// The rank of the matrix with these rows, columns and values, and zeros elsewhere.
    ///
    /// An entry that is proved not 0, and is alone in its row or its column, clears the other line and changes nothing
    /// else. So the rank is 1 more than that of the matrix without both lines.
    pub fn of(&self, entries: Vec<(usize, usize, &Entry)>) -> Rank {
        self.at_most(usize::MAX, entries)
    }

    /// The same for a matrix whose rank is proved to be no more than `known`.
    pub fn at_most(&self, known: usize, mut entries: Vec<(usize, usize, &Entry)>) -> Rank {
        let mut pivots = 0;
        while self.0.poll().is_ok() {
            let size = entries.iter().map(|entry| entry.0.max(entry.1) + 1).max().unwrap_or(0);
            let (mut counts, mut is_gone) = (vec![[0; 2]; size], vec![[false; 2]; size]);
            for &(row, column, _) in &entries {
                counts[row][0] += 1;
                counts[column][1] += 1;
            }
            let before = pivots;
            for &(row, column, value) in &entries {
                let is_alone =
                    (counts[row][0] == 1 || counts[column][1] == 1) && !is_gone[row][0] && !is_gone[column][1];
                if is_alone && value.ball(PRECISION, &self.0).is_ok_and(|ball| ball.excludes_zero()) {
                    (is_gone[row][0], is_gone[column][1], pivots) = (true, true, pivots + 1);
                }
            }
            entries.retain(|&(row, column, _)| !is_gone[row][0] && !is_gone[column][1]);
            if pivots == before {
                break;
            }
        }
        let Rank(lower, upper) = self.by_elimination(&entries, known - pivots);
        Rank(pivots + lower, pivots + upper)
    }

    /// Fractions have an exact rank. For other numbers enclosures give a lower bound, and the pattern of zeros an upper
    /// one; where they differ the engine tries symbols.
    fn by_elimination(&self, entries: &[(usize, usize, &Entry)], known: usize) -> Rank {
        let budget = &self.0;
        let occupied =
            |line: fn(&(usize, usize, &Entry)) -> usize| Vec::from_iter(BTreeSet::from_iter(entries.iter().map(line)));
        let (rows, columns) = (occupied(|entry| entry.0), occupied(|entry| entry.1));
        let (shape, size) = ([rows.len(), columns.len()], rows.len() * columns.len());
        let unknown = Rank(0, shape[0].min(shape[1]).min(known));
        let most =
            if entries.iter().all(|entry| entry.2.fraction().is_some()) { MOST_IN_FRACTIONS } else { MOST_IN_BALLS };
        if size == 0 || size > most || budget.poll().and(reserve(size as u128 * BYTES_PER_ENTRY, budget)).is_err() {
            return unknown;
        }
        let zero = Entry::ZERO;
        let mut dense = vec![&zero; size];
        for &(row, column, value) in entries {
            dense[rows.partition_point(|&at| at < row) * shape[1] + columns.partition_point(|&at| at < column)] = value;
        }
        let fraction = |entry: &&Entry| entry.fraction().and_then(|_| entry.cyclotomic(budget));
        if let Some(exact) = dense.iter().map(fraction).collect() {
            return cyclotomic_rank(&Matrix::new(shape[0], shape[1], exact), budget)
                .map_or(unknown, |rank| Rank(rank, rank));
        }
        let balls = dense.iter().map(|entry| entry.ball(PRECISION, budget).map_or(Scalar::unknown(), Scalar::from));
        let matrix = Matrix::new(shape[0], shape[1], balls.collect());
        let bounds = rank_bounds(&Numbers::new(Effort::balls(PRECISION), budget), &matrix, budget);
        let bounds = bounds.map_or(unknown, |(lower, upper)| Rank(lower, upper.min(known)));
        if bounds.0 == bounds.1 || size > MOST_IN_SYMBOLS {
            return bounds;
        }
        let mut script = Script::new(dense.iter().copied());
        let rank = Expr::call(Builtin::Rank, [script.array("A", &shape, dense)]);
        let brief = budget.lasting(budget.remaining() / TIME_SHARE.pow(2));
        let rank = number(
            &script.builder.finish(),
            &rank,
            Demand { exact: true, precision: Precision::Enclosed(DIGITS) },
            &brief,
        );
        let rank = rank.ok().and_then(|number| number.exact?.as_rational()?.to_usize());
        rank.map_or(bounds, |rank| Rank(rank, rank))
    }
}
