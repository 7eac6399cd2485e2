//! Enclosures of sums, over many configurations, of products of small tables.
//!
//! This is for sums that no contraction order makes cheap: every row is visited. `docs/sweeps.md` gives the method.

mod plain;
mod rows;

use crate::budget::{Budget, Stop};
use crate::number::Ball;
use rows::Grid;

/// A function of a few variables.
#[derive(Clone, Debug)]
pub struct Table {
    /// The variables, in any order.
    pub scope: Vec<usize>,
    /// The values, with the first variable of the scope slowest.
    pub entries: Vec<Ball>,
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
/// entries have some 64 more, and are exactly real if the entries are.
pub fn sweep(
    sizes: &[usize],
    products: &[Product],
    summands: &[Summand],
    rows: &Rows,
    bits: u32,
    budget: &Budget,
) -> Result<Vec<Ball>, Stop> {
    check_shapes(sizes, products, summands, rows)?;
    let grid = Grid::new(sizes, rows, None, budget)?;
    plain::sweep(sizes, products, summands, &grid, bits, budget)
}

/// About how many seconds [`sweep`] takes on one thread; infinite if it would refuse.
pub fn cost(sizes: &[usize], products: &[Product], rows: &Rows, bits: u32) -> f64 {
    if check_shapes(sizes, products, &[], rows).is_err() {
        return f64::INFINITY;
    }
    plain::cost(products, rows.count(sizes), bits)
}

impl Product {
    fn tables(&self) -> impl Iterator<Item = &Table> {
        self.blocks.iter().flat_map(|block| &block.terms).flatten()
    }
}

/// How many configurations the variables of `scope` have, saturating.
fn volume(scope: &[usize], sizes: &[usize]) -> usize {
    scope.iter().fold(1, |volume, &v| volume.saturating_mul(sizes[v]))
}

/// The place of a row's entry in a table over `scope`.
fn place(scope: &[usize], sizes: &[usize], row: &[u8]) -> usize {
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
