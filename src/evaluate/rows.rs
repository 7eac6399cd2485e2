//! A wave function at each row of a long basis, in balls.
//!
//! It is read as a sweep would read it. Its many small tables are then multiplied into a few larger ones, so that a row
//! takes a few products whatever the number of couplings.

use super::{Evaluator, Scalar};
use crate::budget::{Budget, Stop};
use crate::number::Ball;
use crate::sweep::{Block, Rows, Table};
use crate::term::{Term, Var};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// With fewer rows than this, each factor is tabulated along them.
const MANY_ROWS: u128 = 1 << 10;
/// The rows that should share each entry of a merged table.
const SHARING: usize = 32;

/// One table for each few runs of neighbouring sites that some of `tables` touch.
fn merged(tables: &[Table], sizes: &[usize], most: usize, bits: u32, budget: &Budget) -> Result<Vec<Table>, Stop> {
    let widest = tables.iter().map(|table| table.scope.len()).max().unwrap_or(0).max(1);
    let run = (most.ilog(sizes.iter().copied().fold(2, usize::max)) as usize / widest).max(1);
    let mut groups = BTreeMap::<Vec<usize>, Vec<&Table>>::new();
    for table in tables {
        groups.entry(distinct(table.scope.iter().map(|site| site / run))).or_default().push(table);
    }
    let merge = |mut group: Vec<&Table>| {
        // Each product is over no more sites than it needs.
        group.sort_by_key(|table| table.scope.iter().max().copied());
        group.into_iter().try_fold(Table { scope: Vec::new(), entries: vec![Ball::one()] }, |all, table| {
            budget.poll()?;
            let scope = distinct(all.scope.iter().chain(&table.scope).copied());
            let (shape, mut row) = (scope.iter().map(|&site| sizes[site]).collect::<Vec<_>>(), vec![0; sizes.len()]);
            let entry = |offset| {
                let digits = crate::array::position(offset, &shape);
                scope.iter().zip(digits).for_each(|(&site, digit)| row[site] = digit as u8);
                all.at(sizes, &row).mul(table.at(sizes, &row), bits)
            };
            Ok(Table { entries: (0..shape.iter().product()).map(entry).collect(), scope })
        })
    };
    groups.into_values().map(merge).collect()
}

fn distinct(numbers: impl Iterator<Item = usize>) -> Vec<usize> {
    numbers.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

fn value_at(blocks: &[Block], sizes: &[usize], row: &[u8], bits: u32) -> Ball {
    let term = |tables: &Vec<Table>| match &tables[..] {
        [] => Ball::one(),
        [only] => only.at(sizes, row).clone(),
        [a, b, rest @ ..] => {
            let first = a.at(sizes, row).mul(b.at(sizes, row), bits);
            rest.iter().fold(first, |product, table| product.mul(table.at(sizes, row), bits))
        }
    };
    let sum = |block: &Block| block.terms.iter().map(term).reduce(|a, b| a.add(&b, bits)).unwrap_or(Ball::zero());
    blocks.iter().map(sum).reduce(|a, b| a.mul(&b, bits)).unwrap_or_else(Ball::one)
}

impl Evaluator<'_> {
    /// [`Evaluator::tabulate`], for a term that may be a product over the spins of each row.
    pub(super) fn row_by_row(&mut self, term: Term, variables: &[Var]) -> Result<Vec<Scalar>, Stop> {
        let count = self.terms.count(variables);
        self.allow(count)?;
        let wants_symbols = count <= self.numbers.effort.terms as u128 * 4 || self.terms.has_parameters(term);
        let sweep = if variables.len() == 1 && count >= MANY_ROWS && !wants_symbols {
            self.as_sweep(variables, term)?.filter(|sweep| !sweep.is_cyclotomic || self.numbers.effort.terms == 0)
        } else {
            None
        };
        let Some(super::sweeping::Sweep { sizes, rows: Rows::Listed(rows), mut products, summand, .. }) = sweep else {
            return self.tabulate(term, variables);
        };
        let (bits, budget, most) = (self.numbers.effort.precision + 24, self.numbers.budget, count as usize / SHARING);
        for tables in products.iter_mut().flat_map(|product| &mut product.blocks).flat_map(|block| &mut block.terms) {
            *tables = merged(tables, &sizes, most.min(1 << 12), bits, budget)?;
        }
        let value = |row: &[u8]| {
            budget.poll()?;
            let factors = summand.factors.iter().map(|&(product, is_conjugated)| {
                let value = value_at(&products[product].blocks, &sizes, row, bits);
                if is_conjugated { value.conj() } else { value }
            });
            Ok(factors.reduce(|a, b| a.mul(&b, bits)).unwrap_or_else(Ball::one).into())
        };
        self.numbers.note_enclosures(count as u32);
        rows.par_chunks(sizes.len()).map(value).collect()
    }
}
