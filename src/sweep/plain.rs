//! The sweep in ball arithmetic, row by row: for any precision and any range of magnitudes.

use super::bins::{Bin, chunks, merged_limit, pack};
use super::rows::{Grid, Rectangle, RowList, Tile};
use super::{Block, Product, Summand, Table, volume};
use crate::budget::{Budget, Stop};
use crate::number::Ball;
use crate::number::balanced::balanced;
use rayon::prelude::*;
use std::borrow::{Borrow, Cow};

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
    let products = &premultiplied(sizes, products, grid.count(), prec, budget)?;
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
                let factor = |&(k, conj): &(usize, bool)| {
                    if conj { Cow::Owned(values[k].conj()) } else { Cow::Borrowed(&values[k]) }
                };
                let summand = |s: &Summand| product_of(s.factors.iter().map(factor), prec);
                add_to(&mut sums, summands.iter().map(summand).collect());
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

/// The same products with fewer, larger tables, as far as rows repay it and memory allows.
fn premultiplied(
    sizes: &[usize],
    products: &[Product],
    count: f64,
    prec: u32,
    budget: &Budget,
) -> Result<Vec<Product>, Stop> {
    let tables = products.iter().flat_map(Product::tables).count() as u64;
    let room = budget.memory() / 2 / (256 + u64::from(prec) / 2) / tables.max(1);
    let limit = merged_limit(count).min(room.try_into().unwrap_or(usize::MAX));
    let chunks = chunks(sizes, 0, limit);
    let merge = |Bin { scope, items }: Bin<&Table>| {
        let rows = RowList::all(&scope, sizes);
        let entry = |row| budget.poll().map(|()| term_value(&items, sizes, row, prec));
        let entries = rows.rows(0..volume(&scope, sizes)).map(entry).collect::<Result<_, Stop>>()?;
        Ok(Table { scope: scope.to_vec(), entries })
    };
    let term = |term: &Vec<Table>| {
        pack(term.iter().map(|table| (table.scope[..].into(), table)), &chunks, sizes, limit)
            .into_iter()
            .map(merge)
            .collect()
    };
    let block = |block: &Block| Ok(Block { terms: block.terms.iter().map(term).collect::<Result<_, Stop>>()? });
    let product =
        |product: &Product| Ok(Product { blocks: product.blocks.par_iter().map(block).collect::<Result<_, Stop>>()? });
    products.iter().map(product).collect()
}

fn term_value(term: &[impl Borrow<Table>], sizes: &[usize], row: &[u8], prec: u32) -> Ball {
    product_of(term.iter().map(|table| Cow::Borrowed(table.borrow().at(sizes, row))), prec)
}

fn value(product: &Product, sizes: &[usize], row: &[u8], prec: u32, budget: &Budget) -> Result<Ball, Stop> {
    let blocks = product.blocks.iter().map(|block| {
        budget.poll()?;
        Ok(block.terms.iter().fold(Ball::zero(), |sum, term| sum.add(&term_value(term, sizes, row, prec), prec)))
    });
    Ok(product_of(blocks.collect::<Result<Vec<_>, Stop>>()?.into_iter().map(Cow::Owned), prec))
}

fn product_of<'a>(factors: impl IntoIterator<Item = Cow<'a, Ball>>, prec: u32) -> Ball {
    balanced(factors, |a, b| Cow::Owned(a.mul(&b, prec))).map_or_else(Ball::one, Cow::into_owned)
}

/// Seconds for `count` rows.
pub fn cost(products: &[Product], count: f64, bits: u32) -> f64 {
    let weight = |table: &Table| if table.entries.iter().all(Ball::is_real) { 1.0 } else { 3.0 };
    let multiplications = 4.0 + products.iter().flat_map(Product::tables).map(weight).sum::<f64>();
    (count / 5.0 + count.min(32.0)) * multiplications * 2.5e-7 * (1.0 + (f64::from(bits) / 600.0).powf(1.6))
}
