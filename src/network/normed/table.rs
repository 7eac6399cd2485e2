//! One product of tables whose errors are bounded in norm.
//!
//! A table is cut into *blocks*, one for each value of its *outer* variables, and each block has a radius in the
//! Frobenius norm. Any choice of those variables is sound. With none there is one radius, and with all of them there is
//! one for each entry. The bond of a matrix product operator should be outer: its blocks make a triangular matrix, which
//! adds errors up where its norm would multiply them.

use crate::budget::Stop;
use crate::linalg::enclosed::Products;
use crate::network::shape::{Layout, Shape};
use certensor_dense::{Dense, Magnitude, planes_for};
use std::cell::Cell;

/// The spectral norm of a table with more entries than this is not worth its products.
const MAX_MEASURED: usize = 1 << 16;

#[derive(Clone)]
pub(super) struct Table {
    /// Row-major over the axes, with no radius.
    centre: Dense,
    /// The variables that have several values.
    axes: Vec<usize>,
    /// Where the radius of each block is.
    blocks: Layout,
    radii: Vec<Magnitude>,
}

impl Table {
    /// Its variables, slowest first, and what holds its entries.
    pub fn into_dense(self) -> (Vec<usize>, Dense) {
        let squares = self.radii.iter().fold(Magnitude::ZERO, |sum, &radius| sum + radius * radius);
        (self.axes, self.centre.widened(squares.sqrt()))
    }

    /// About the good bits of its best block, against the norm of the whole.
    fn good_bits(&self, norm: Magnitude) -> f64 {
        let least = self.radii.iter().copied().fold(Magnitude::INFINITE, Magnitude::min);
        if least == Magnitude::ZERO { f64::INFINITY } else { norm.log2() - least.log2() }
    }
}

/// Products and sums of tables at one precision.
pub(super) struct Pass<'a> {
    pub sizes: &'a [usize],
    pub is_outer: &'a [bool],
    pub products: Products<'a>,
    /// The multiply-adds of the whole plan.
    pub cost: f64,
    /// Whether the pass serves first to show how many bits are lost. It then leaves out the product of two errors that
    /// have outgrown their tables, which would double the loss.
    pub is_trial: bool,
    /// Whether it has done so. Its radii then bound nothing.
    pub is_void: Cell<bool>,
}

impl Pass<'_> {
    fn count(&self, variables: &[usize]) -> usize {
        variables.iter().map(|&variable| self.sizes[variable]).product()
    }

    /// The table that is row-major over `scope`.
    pub fn table(&self, scope: &[usize], dense: Dense) -> Table {
        let axes: Vec<usize> = scope.iter().copied().filter(|&variable| self.sizes[variable] > 1).collect();
        let outer: Vec<usize> = axes.iter().copied().filter(|&variable| self.is_outer[variable]).collect();
        let radii = vec![dense.radius(); self.count(&outer)];
        Table { centre: dense.centre(), axes, blocks: Layout::row_major(outer.into_iter(), self.sizes), radii }
    }

    /// The centre as a stack of matrices, given the variables of the stack, of the rows and of the columns.
    fn arranged(&self, table: &Table, groups: [&[usize]; 3]) -> Dense {
        let place = |variable: &usize| table.axes.iter().position(|axis| axis == variable).expect("it is an axis");
        let order: Vec<usize> = groups.into_iter().flatten().map(place).collect();
        let sizes: Vec<usize> = table.axes.iter().map(|&axis| self.sizes[axis]).collect();
        table.centre.permuted(&sizes, &order, groups.map(|group| self.count(group)))
    }

    /// The table summed over its variables that are not `kept`.
    pub fn summed(&self, table: &Table, kept: &dyn Fn(usize) -> bool) -> Result<Option<Table>, Stop> {
        let gone: Vec<usize> = table.axes.iter().copied().filter(|&axis| !kept(axis)).collect();
        if gone.is_empty() {
            return Ok(None);
        }
        let ones = vec![1.0; self.count(&gone)];
        self.times(table, &self.table(&gone, Dense::from_floats([1, 1, ones.len()], &ones, None)), kept).map(Some)
    }

    /// The product, summed over the variables that are not `kept`.
    ///
    /// Each of its blocks is a sum of products of blocks. For centres a and b with errors x and y, `(a + x)(b + y) - a b`
    /// has at most the norm `|x| (|b|_2 + |y|) + |a|_2 |y|`. The rounding of the whole bounds that of each block.
    pub fn times(&self, a: &Table, b: &Table, kept: &dyn Fn(usize) -> bool) -> Result<Table, Stop> {
        let a_summed = self.summed_unless_in(a, b, kept)?;
        let b_summed = self.summed_unless_in(b, a, kept)?;
        let mut pair = [a_summed.as_ref().unwrap_or(a), b_summed.as_ref().unwrap_or(b)];
        // With the larger operand on the right, its long axes stay the fastest.
        pair.sort_by_key(|table| table.centre.size());
        let [left, right] = pair;
        let (shared, columns): (Vec<usize>, Vec<usize>) = right.axes.iter().partition(|axis| left.axes.contains(axis));
        let (stack, terms): (Vec<usize>, Vec<usize>) = shared.iter().partition(|&&axis| kept(axis));
        let rows: Vec<usize> = left.axes.iter().copied().filter(|axis| !shared.contains(axis)).collect();
        let groups: [[&[usize]; 3]; 2] = [[&stack, &rows, &terms], [&stack, &terms, &columns]];

        let norms = pair.map(|table| table.centre.centre_norm());
        let good = [0, 1].map(|side| pair[side].good_bits(norms[side]));
        // A rounding need only be well below the error that is there already. A dear step may come nearer to it.
        let cost = left.centre.size() as f64 * self.count(&columns) as f64;
        let wanted = good[0].min(good[1]) + 6.0 + (self.cost / cost).log2().clamp(0.0, 10.0);
        let planes = self.products.planes.min(planes_for(wanted.min(1e8) as u32));
        let product = Products { planes, ..self.products }
            .times(&self.arranged(left, groups[0]), &self.arranged(right, groups[1]))?;

        let stretches = |side: usize| {
            let matters = good[1 - side].is_finite() && good[1 - side] < good[side] + 4.0;
            self.stretches(pair[side], groups[side], norms[side], matters)
        };
        let (left_norms, right_norms) = (stretches(0)?, stretches(1)?);
        let is_void = self.is_trial && good[0].max(good[1]) < 0.0;
        self.is_void.set(self.is_void.get() || is_void);
        let (shape, blocks) = Shape::new(&left.blocks, &right.blocks, kept, self.sizes);
        let radius = |block: usize| {
            shape.products(block).fold(product.radius(), |sum, (j, k)| {
                let (x, y) = (left.radii[j], right.radii[k]);
                sum + x * (right_norms[k] + if is_void { Magnitude::ZERO } else { y }) + left_norms[j] * y
            })
        };
        let radii = (0..shape.entries()).map(radius).collect();
        Ok(Table { centre: product.centre(), axes: [stack, rows, columns].concat(), blocks, radii })
    }

    fn summed_unless_in(
        &self,
        own: &Table,
        other: &Table,
        kept: &dyn Fn(usize) -> bool,
    ) -> Result<Option<Table>, Stop> {
        self.summed(own, &|variable| kept(variable) || other.axes.contains(&variable))
    }

    /// At least the spectral norm of each block's matrices. `norm`, that of the whole, will do unless it `matters`.
    fn stretches(
        &self,
        table: &Table,
        groups: [&[usize]; 3],
        norm: Magnitude,
        matters: bool,
    ) -> Result<Vec<Magnitude>, Stop> {
        let count = table.radii.len();
        if !matters || table.centre.size() > MAX_MEASURED {
            return Ok(vec![norm; count]);
        }
        let [stack, rows, columns] =
            groups.map(|group| Vec::from_iter(group.iter().copied().filter(|&variable| !self.is_outer[variable])));
        let stack: Vec<usize> = table.blocks.variables().chain(stack).collect();
        let whole = self.arranged(table, [&stack, &rows, &columns]);
        (0..count).map(|block| self.products.spectral_norm(&whole.share(block, count))).collect()
    }

    /// The sum of two tables with the same variables.
    pub fn plus(&self, a: &Table, b: &Table) -> Table {
        let [first, second] = [a, b].map(|table| self.arranged(table, [&[], &[], &a.axes]));
        assert_eq!(a.axes.len(), b.axes.len(), "the tables differ in their variables");
        let sum = self.products.plus(&first, &second);
        let (shape, blocks) = Shape::new(&a.blocks, &b.blocks, |_| true, self.sizes);
        let radius = |block| shape.products(block).fold(sum.radius(), |sum, (j, k)| sum + a.radii[j] + b.radii[k]);
        let radii = (0..shape.entries()).map(radius).collect();
        Table { centre: sum.centre(), axes: a.axes.clone(), blocks, radii }
    }
}
