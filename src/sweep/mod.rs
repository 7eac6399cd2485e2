//! Enclosures of sums, over many configurations, of products of small tables.
//!
//! This is for sums that no contraction order makes cheap: every row is visited. `docs/internals/sweeps.md`
//! gives the method.

mod bins;
mod cost;
mod each_row;
mod feed;
mod floats;
mod kernel;
mod layout;
mod limbs;
mod model;
mod plain;
mod relabel;
mod rows;
mod simplify;
#[cfg(test)]
mod tests;
mod tracked;

use crate::budget::{Budget, Stop};
use crate::number::{Ball, RealBall};
use fearless_simd::Level;
use floats::{Enclosure, Floats, MOST_JOINED};
use model::Model;
use rows::Grid;

pub use cost::cost;
pub use each_row::{Extents, Found, each_row};
pub use relabel::relabelling;

/// A function of a few variables.
#[derive(Clone, Debug)]
pub struct Table {
    /// The variables, in any order.
    pub scope: Vec<usize>,
    /// The values, with the first variable of the scope slowest.
    pub entries: Vec<Ball>,
}

impl Table {
    /// The entry at a row, which has one byte for each variable.
    pub fn at(&self, sizes: &[usize], row: &[u8]) -> &Ball {
        &self.entries[place(&self.scope, sizes, row)]
    }
}

/// The sum, over its terms, of the product of each term's tables.
///
/// Symmetries are found only between terms at mirrored places, whose tables have the same scopes in the same order.
#[derive(Clone, Debug)]
pub struct Block {
    /// A hidden spin that is summed out gives one term for each of its values.
    pub terms: Vec<Vec<Table>>,
}

/// A product of blocks, evaluated once for each row however many summands use it.
#[derive(Clone, Debug)]
pub struct Product {
    /// The factors.
    pub blocks: Vec<Block>,
}

/// A product of [`Product`]s.
#[derive(Clone, Debug)]
pub struct Summand {
    /// The index of each product, and whether it is conjugated.
    pub factors: Vec<(usize, bool)>,
}

/// The configurations to sum over.
#[derive(Clone, Debug)]
pub enum Rows {
    /// Every configuration.
    All,
    /// Those in which the sum over `v` of `weights[v][s[v]]` is `total`.
    Constrained {
        /// For each variable, the weight of each of its values.
        weights: Vec<Vec<i64>>,
        /// The sum required.
        total: i64,
    },
    /// One byte for each variable, row after row. With no variables there is no row.
    Listed(Vec<u8>),
}

/// Each summand's sum over the rows, where variable `v` takes `sizes[v]` values, at most 256.
///
/// The results always hold the true sums. They have about `bits` good bits relative to the sum of the moduli if the
/// entries have some 64 more, and are exactly real if each product is real or meets its conjugate.
pub fn sweep(
    sizes: &[usize],
    products: &[Product],
    summands: &[Summand],
    rows: &Rows,
    bits: u32,
    budget: &Budget,
) -> Result<Vec<Ball>, Stop> {
    check_shapes(sizes, products, summands, rows)?;
    let (pinned, folded) = simplify::fold_flip(sizes, products, rows).unzip();
    let grid = Grid::new(sizes, rows, pinned, budget)?;
    let sums = climb(sizes, folded.as_deref().unwrap_or(products), summands, &grid, bits, budget)?;
    let is_real: Vec<bool> = products.iter().map(Product::is_real).collect();
    let finish = |(sum, Summand { factors }): (Ball, &Summand)| {
        let count = |factor: (usize, bool)| factors.iter().filter(|&&other| other == factor).count();
        let is_real = factors.iter().all(|&(k, _)| is_real[k] || count((k, true)) == count((k, false)));
        let sum = if is_real { Ball::real(sum.re().clone()) } else { sum };
        if pinned.is_some() { sum.add(&sum, bits.saturating_add(64)) } else { sum }
    };
    Ok(sums.into_iter().zip(summands).map(finish).collect())
}

/// Tries ever wider numbers until the sums are narrow enough. If the next would take too long, wide sums are returned.
fn climb(
    sizes: &[usize],
    products: &[Product],
    summands: &[Summand],
    grid: &Grid,
    bits: u32,
    budget: &Budget,
) -> Result<Vec<Ball>, Stop> {
    let mut best = None;
    if let Some(model) = Model::for_bits(products, bits).filter(|_| grid.count() > 0.0) {
        let goal = model.goal(summands, bits);
        let floats = Floats { level: Level::new(), sizes, model: &model, summands, grid, budget };
        let moved = simplify::vanishing_errors(products, summands);
        let finish = |(enclosure, moved): (&Enclosure, &RealBall)| {
            let moved = moved.mul(&RealBall::from_f64(1.01 * grid.count()), 32);
            let widened = |part: &RealBall| part.add(&moved.union(&moved.neg()), bits + 64);
            Ball::new(widened(enclosure.sum.re()), widened(enclosure.sum.im()))
        };
        let hasty = model.ladder(summands, goal).take(1).filter(|&limbs| limbs == 1 && model.may_join());
        let rungs = hasty.map(|limbs| (limbs, MOST_JOINED)).chain(model.ladder(summands, goal).map(|limbs| (limbs, 1)));
        for (limbs, joined) in rungs {
            let enclosures = floats.sweep(limbs, joined)?;
            let sums: Vec<Ball> = enclosures.iter().zip(&moved).map(finish).collect();
            let is_narrow = |(sum, enclosure): (&Ball, &Enclosure)| {
                let allowed = enclosure.size.mul(&RealBall::from_f64(2.0 * goal), 32);
                allowed.sub(&sum.re().sub(sum.re(), 32), 32).is_nonnegative()
            };
            if sums.iter().zip(&enclosures).all(is_narrow) {
                return Ok(sums);
            }
            best = Some(sums);
        }
    }
    // The estimate is rough, so without a result in hand only a hopeless sweep is refused.
    let overrun = plain::cost(products, grid.count(), bits) / budget.remaining().as_secs_f64();
    match best {
        Some(sums) if overrun > 1.0 => Ok(sums),
        None if overrun > 8.0 => Err(Stop::Time),
        _ => plain::sweep(sizes, products, summands, grid, bits, budget),
    }
}

impl Product {
    fn is_real(&self) -> bool {
        self.tables().flat_map(|table| &table.entries).all(Ball::is_real)
    }

    fn tables(&self) -> impl Iterator<Item = &Table> {
        self.blocks.iter().flat_map(|block| &block.terms).flatten()
    }
}

/// How many configurations the variables of `scope` have, saturating.
fn volume(scope: &[usize], sizes: &[usize]) -> usize {
    scope.iter().fold(1, |volume, &v| volume.saturating_mul(sizes[v]))
}

/// The place of a row's entry in a table over `scope`.
pub fn place(scope: &[usize], sizes: &[usize], row: &[u8]) -> usize {
    scope.iter().fold(0, |place, &v| place * sizes[v] + usize::from(row[v]))
}

fn check_shapes(sizes: &[usize], products: &[Product], summands: &[Summand], rows: &Rows) -> Result<(), Stop> {
    if sizes.iter().any(|&size| size > 256) {
        return Err(Stop::Limit("a variable of a sweep has over 256 values".into()));
    }
    let fits = |table: &Table| {
        table.scope.iter().all(|&v| v < sizes.len()) && table.entries.len() == volume(&table.scope, sizes)
    };
    let rows_fit = match rows {
        Rows::All => true,
        Rows::Constrained { weights, .. } => weights.iter().map(Vec::len).eq(sizes.iter().copied()),
        Rows::Listed(bytes) => {
            bytes.len().is_multiple_of(sizes.len())
                && bytes.iter().zip(sizes.iter().cycle()).all(|(&value, &size)| usize::from(value) < size)
        }
    };
    let factors_exist = summands.iter().flat_map(|summand| &summand.factors).all(|&(index, _)| index < products.len());
    if rows_fit && factors_exist && products.iter().flat_map(Product::tables).all(fits) {
        Ok(())
    } else {
        Err(Stop::Limit("the tables, rows and summands of a sweep do not fit together".into()))
    }
}
