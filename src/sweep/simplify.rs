//! Rewriting the tables so that floats can do less work. A symmetry is never assumed from overlapping balls: both
//! entries are replaced by their union, so that one enclosure holds both values whether or not they are equal.

use super::{Block, Product, Rows, Summand, Table};
use crate::number::{Ball, RealBall};

/// The term whose entries hold those of `term` and their images in `other`, if each overlaps its image.
fn united(term: &[Table], other: &[Table], image: impl Fn(&[Ball], usize) -> Ball) -> Option<Vec<Table>> {
    let table = |(table, other): (&Table, &Table)| {
        let entry = |(k, entry): (usize, &Ball)| {
            Some(image(&other.entries, k)).filter(|image| image.overlaps(entry)).map(|image| image.union(entry))
        };
        (table.scope == other.scope).then_some(())?;
        let entries = table.entries.iter().enumerate().map(entry).collect::<Option<_>>()?;
        Some(Table { scope: table.scope.clone(), entries })
    };
    (term.len() == other.len()).then(|| term.iter().zip(other).map(table).collect())?
}

/// A term that holds both `term` and the conjugate of `other`.
pub fn conjugate_pair(term: &[Table], other: &[Table]) -> Option<Vec<Table>> {
    // A union that may vanish would be taken as 0, which `vanishing_errors` does not allow for.
    united(term, other, |entries, k| entries[k].conj())
        .filter(|term| !term.iter().flat_map(|table| &table.entries).any(may_vanish))
}

/// A two-valued variable and products whose value at each row also holds the value at the flipped row, in which every
/// variable's values are reversed. The sum is then twice that over the rows where the variable has its first value.
pub fn fold_flip(sizes: &[usize], products: &[Product], rows: &Rows) -> Option<(usize, Vec<Product>)> {
    let pinned = sizes.iter().position(|&size| size == 2).filter(|_| rows_flip(rows))?;
    let flipped =
        |(term, other): (&Vec<Table>, &Vec<Table>)| united(term, other, |all, k| all[all.len() - 1 - k].clone());
    let block = |Block { terms }: &Block| {
        let mirrored: Option<_> = terms.iter().zip(terms.iter().rev()).map(flipped).collect();
        Some(Block { terms: mirrored.or_else(|| terms.iter().zip(terms).map(flipped).collect())? })
    };
    let product =
        |product: &Product| Some(Product { blocks: product.blocks.iter().map(block).collect::<Option<_>>()? });
    Some((pinned, products.iter().map(product).collect::<Option<_>>()?))
}

/// Whether the flip of every row is a row: the weights of the two add up to a constant, which is twice the total.
fn rows_flip(rows: &Rows) -> bool {
    match rows {
        Rows::All => true,
        Rows::Listed(_) => false,
        Rows::Constrained { weights, total } => {
            let constant = |values: &Vec<i64>| {
                let mut sums = values.iter().zip(values.iter().rev()).map(|(&a, &b)| i128::from(a) + i128::from(b));
                sums.next().filter(|&first| sums.all(|sum| sum == first))
            };
            weights.iter().map(constant).sum::<Option<i128>>() == Some(2 * i128::from(*total))
        }
    }
}

/// Whether an entry holds 0 among other numbers. It has no relative error, so floats take it as 0.
pub fn may_vanish(entry: &Ball) -> bool {
    !entry.excludes_zero() && !entry.is_exact_zero()
}

/// Bounds of a quantity's modulus, and of how much it moves when entries that may vanish are set to 0.
#[derive(Clone)]
struct Shift {
    size: RealBall,
    moved: RealBall,
}

const PREC: u32 = 32;

impl Shift {
    fn sum(parts: impl Iterator<Item = Self>) -> Self {
        let zero = Shift { size: RealBall::zero(), moved: RealBall::zero() };
        parts.fold(zero, |a, b| Shift { size: a.size.add(&b.size, PREC), moved: a.moved.add(&b.moved, PREC) })
    }

    /// `|xy - x'y'| <= |x - x'| |y| + |x'| |y - y'|`.
    fn product(parts: impl Iterator<Item = Self>) -> Self {
        parts.fold(Shift { size: RealBall::one(), moved: RealBall::zero() }, |a, b| Shift {
            size: a.size.mul(&b.size, PREC),
            moved: a.moved.mul(&b.size, PREC).add(&a.size.mul(&b.moved, PREC), PREC),
        })
    }
}

/// For each summand, a bound of how much one row's value moves when entries that may vanish are set to 0.
pub fn vanishing_errors(products: &[Product], summands: &[Summand]) -> Vec<RealBall> {
    if !products.iter().flat_map(Product::tables).flat_map(|table| &table.entries).any(may_vanish) {
        return vec![RealBall::zero(); summands.len()];
    }
    let table = |table: &Table| {
        let largest = |keep: fn(&Ball) -> bool| {
            table.entries.iter().filter(|entry| keep(entry)).fold(RealBall::zero(), |most, x| most.max(&x.abs(PREC)))
        };
        Shift { size: largest(|_| true), moved: largest(may_vanish) }
    };
    let block = |block: &Block| Shift::sum(block.terms.iter().map(|term| Shift::product(term.iter().map(table))));
    let products: Vec<Shift> =
        products.iter().map(|product| Shift::product(product.blocks.iter().map(block))).collect();
    summands
        .iter()
        .map(|summand| Shift::product(summand.factors.iter().map(|&(k, _)| products[k].clone())).moved)
        .collect()
}
