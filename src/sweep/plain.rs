//! The sweep in ball arithmetic, row by row: for any precision and any range of magnitudes.

use super::rows::{Grid, Rectangle, Tile};
use super::{Product, Summand, Table, place};
use crate::budget::{Budget, Stop};
use crate::number::Ball;

/// More than the entries usually have, and more than three doubles do, so that this is the last resort.
const SPARE_BITS: u32 = 160;

pub fn sweep(
    sizes: &[usize],
    products: &[Product],
    summands: &[Summand],
    grid: &Grid,
    bits: u32,
    budget: &Budget,
) -> Result<Vec<Ball>, Stop> {
    let prec = bits.saturating_add(SPARE_BITS);
    let add_to = |sums: &mut [Ball], values: Vec<Ball>| {
        sums.iter_mut().zip(values).for_each(|(sum, value)| *sum = sum.add(&value, prec));
    };
    let tile_sums = |rectangle: &Rectangle, tile: &Tile| {
        let mut sums = vec![Ball::zero(); summands.len()];
        for outer in rectangle.outer.rows(tile.outer.clone()) {
            for inner in rectangle.inner.rows(tile.inner.clone()) {
                let row: Vec<u8> = outer.iter().zip(inner).map(|(a, b)| a + b).collect();
                let values = products.iter().map(|product| value(product, sizes, &row, prec, budget));
                let values = values.collect::<Result<Vec<_>, _>>()?;
                let factor =
                    |&(k, conjugated): &(usize, bool)| if conjugated { values[k].conj() } else { values[k].clone() };
                add_to(&mut sums, summands.iter().map(|s| tree_product(&s.factors, &factor, prec)).collect());
            }
        }
        budget.poll().map(|()| sums)
    };
    let (mut sums, mut done, count) = (vec![Ball::zero(); summands.len()], 0.0, grid.count());
    for rectangle in &grid.rectangles {
        let consume = |tile: &Tile, values| {
            add_to(&mut sums, values);
            done += tile.count();
            budget.report_progress((done / count) as f32);
        };
        rectangle.for_tiles([1, 32], |tile| tile_sums(rectangle, tile), consume)?;
    }
    Ok(sums)
}

fn value(product: &Product, sizes: &[usize], row: &[u8], prec: u32, budget: &Budget) -> Result<Ball, Stop> {
    let entry = |table: &Table| table.entries[place(&table.scope, sizes, row)].clone();
    let blocks = product.blocks.iter().map(|block| {
        budget.poll()?;
        Ok(block.terms.iter().fold(Ball::zero(), |sum, term| sum.add(&tree_product(term, &entry, prec), prec)))
    });
    Ok(tree_product(&blocks.collect::<Result<Vec<_>, Stop>>()?, &Ball::clone, prec))
}

/// A balanced product, since a running one widens a rectangle by up to half a bit for each factor.
fn tree_product<T>(items: &[T], factor: &impl Fn(&T) -> Ball, prec: u32) -> Ball {
    match items {
        [] => Ball::one(),
        [item] => factor(item),
        _ => {
            let (left, right) = items.split_at(items.len() / 2);
            tree_product(left, factor, prec).mul(&tree_product(right, factor, prec), prec)
        }
    }
}

/// Seconds for `count` rows.
pub fn cost(products: &[Product], count: f64, bits: u32) -> f64 {
    let weight = |table: &Table| if table.entries.iter().all(Ball::is_real) { 1.0 } else { 3.0 };
    let multiplications = 4.0 + products.iter().flat_map(Product::tables).map(weight).sum::<f64>();
    count * multiplications * 1e-7 * (1.0 + (f64::from(bits) / 600.0).powf(1.6))
}
