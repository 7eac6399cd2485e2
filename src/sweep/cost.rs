//! Estimates of a sweep's time.

use super::model::Model;
use super::{Product, Rows, Summand, check_shapes, plain, simplify};

/// The bits that one, two and three doubles usually deliver.
const USUAL_BITS: [u32; 3] = [40, 90, 132];
/// Seconds to multiply real numbers of one, two and three doubles.
const MULTIPLICATION: [f64; 3] = [7e-11, 4e-10, 1.5e-9];
/// Above this many seconds, it pays to look at the entries.
const WORTH_REFINING: f64 = 0.2;

/// About how many seconds [`sweep`](super::sweep) takes on one thread, unless its terms cancel badly; infinite if
/// the shapes do not fit.
pub fn cost(sizes: &[usize], products: &[Product], rows: &Rows, bits: u32) -> f64 {
    if check_shapes(sizes, products, &[], rows).is_err() {
        return f64::INFINITY;
    }
    let estimate = |count: f64, limbs: Option<usize>, complex: bool| match limbs {
        Some(limbs) => in_floats(products, rows, count, MULTIPLICATION[limbs - 1] * if complex { 4.0 } else { 1.0 }),
        None => plain::cost(products, count, bits),
    };
    let (count, usual) = (rows.count(sizes), (1..=3).find(|limbs| bits <= USUAL_BITS[limbs - 1]));
    let rough = estimate(count, usual, !products.iter().all(Product::is_real));
    if rough < WORTH_REFINING {
        return rough;
    }
    let count = if simplify::fold_flip(sizes, products, rows).is_some() { count / 2.0 } else { count };
    let Some(model) = Model::for_bits(products, bits) else { return estimate(count, None, true) };
    let summands: Vec<Summand> = (0..products.len()).map(|k| Summand { factors: vec![(k, false)] }).collect();
    estimate(count, model.ladder(&summands, model.goal(&summands, bits)).next(), model.complex)
}

/// Premultiplied tables are looked up for each row of a half, and each term is multiplied out for each row.
fn in_floats(products: &[Product], rows: &Rows, count: f64, multiplication: f64) -> f64 {
    let tables = || products.iter().flat_map(Product::tables);
    let (all, wide) = (tables().count() as f64, tables().filter(|table| table.scope.len() > 1).count() as f64);
    let terms: usize = products.iter().flat_map(|product| &product.blocks).map(|block| block.terms.len()).sum();
    let halves = if matches!(rows, Rows::Listed(_)) { count } else { count.min(8.0 * count.sqrt()) };
    let look_ups = (halves / 5.0 + 100.0) * all;
    look_ups * (1e-9 + multiplication) + count * (terms as f64 + wide / 64.0 + 8.0) * multiplication
}
