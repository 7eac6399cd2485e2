//! A wave function at each of many rows, in balls.
//!
//! It is read as a sweep would read it, and enclosed by [`each_row`] in pairs of doubles. Where those do not suffice,
//! its many small tables are multiplied into a few larger ones, so that a row takes a few products of balls.

use super::lowering::NARROW;
use super::sweeping::Sweep;
use crate::budget::{Budget, Stop};
use crate::evaluate::{Evaluator, Scalar};
use crate::number::column::Entry;
use crate::number::parts::Parts;
use crate::number::{Ball, Function};
use crate::sweep::{Block, Extents, Found, Rows, Table, each_row};
use crate::term::{Fold, Node, Term, Var};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// With fewer rows than this, each factor is tabulated along them.
const MANY_ROWS: u128 = 1 << 8;
/// So is a product of fewer wide factors than this.
const MANY_FACTORS: usize = 8;
/// The rows that should share each entry of a merged table.
const SHARING: usize = 32;
/// The rows of a long table that are found together, so that only the results take much memory.
const PIECE_ROWS: usize = 1 << 17;
/// The most good bits that pairs of doubles can be expected to leave.
const KERNEL_BITS: u32 = 72;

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
    numbers.collect::<BTreeSet<_>>().into_iter().collect()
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

/// The product of blocks with equally many terms at each row, where it is found. Each scope is a site of the kernel.
fn by_kernel(
    blocks: &[&Block],
    sizes: &[usize],
    rows: &[u8],
    aim: u32,
    budget: &Budget,
) -> Result<Vec<Option<Found>>, Stop> {
    let tables = || blocks.iter().flat_map(|block| &block.terms).flatten();
    let scopes = Vec::from_iter(tables().map(|table| &table.scope).collect::<BTreeSet<_>>());
    let (units, terms, sites) = (blocks.len(), blocks[0].terms.len(), scopes.len());
    let values = tables().map(|table| table.entries.len()).max().unwrap_or(usize::MAX);
    // Blocks that share few scopes would be padded with many ones.
    if aim > KERNEL_BITS || values > 256 || units * terms * sites > 16 * tables().count() {
        return Ok(vec![None; rows.len() / sizes.len()]);
    }
    let entries = |unit: usize, site: usize| {
        let term = |tables: &Vec<Table>| {
            let own: Vec<&Table> = tables.iter().filter(|table| table.scope == *scopes[site]).collect();
            // No row reads the places past the end of a short table.
            let entry = move |place: usize| {
                let factors = own.iter().map(|table| table.entries[place % table.entries.len()].clone());
                factors.reduce(|a, b| a.mul(&b, 128)).unwrap_or_else(Ball::one)
            };
            (0..values).map(entry).collect::<Vec<_>>()
        };
        blocks[unit].terms.iter().flat_map(term).collect()
    };
    budget.allow(rows.len() as u128 / sizes.len() as u128 * sites as u128)?;
    let mut places = vec![0u8; rows.len() / sizes.len() * sites];
    for (site, scope) in scopes.iter().enumerate() {
        for &variable in *scope {
            // The place is below 256, so it is its own remainder.
            let cells = places[site..].iter_mut().step_by(sites).zip(rows[variable..].iter().step_by(sizes.len()));
            cells.for_each(|(place, &value)| *place = place.wrapping_mul(sizes[variable] as u8).wrapping_add(value));
        }
    }
    each_row(Extents { units, terms, sites, values }, entries, &places, aim, budget)
}

/// [`by_kernel`] for the blocks with each number of terms.
fn by_kinds(
    blocks: &mut [Block],
    (sizes, rows): (&[usize], &[u8]),
    [aim, bits]: [u32; 2],
    budget: &Budget,
) -> Result<Vec<Vec<Option<Found>>>, Stop> {
    // The kernel joins the tables of single spins, but not those of pairs.
    for tables in blocks.iter_mut().flat_map(|block| &mut block.terms).filter(|tables| tables.len() > 4 * sizes.len()) {
        *tables = merged(tables, sizes, (rows.len() / sizes.len() / SHARING).clamp(1, 256), bits, budget)?;
    }
    let mut kinds = BTreeMap::<usize, Vec<&Block>>::new();
    blocks.iter().for_each(|block| kinds.entry(block.terms.len()).or_default().push(block));
    kinds.into_values().map(|kind| by_kernel(&kind, sizes, rows, aim, budget)).collect()
}

/// One byte for each site of each row of a sweep with no constraint.
fn listed(rows: Rows, sizes: &[usize]) -> Vec<u8> {
    let longer = |rows: Vec<u8>, (site, &size): (usize, &usize)| {
        let (length, mut rows) = (rows.len(), rows.repeat(size));
        for (value, rows) in rows.chunks_mut(length).enumerate().skip(1) {
            rows[site..].iter_mut().step_by(sizes.len()).for_each(|digit| *digit = value as u8);
        }
        rows
    };
    match rows {
        Rows::Listed(rows) => rows,
        Rows::All => sizes.iter().enumerate().rev().fold(vec![0; sizes.len()], longer),
        Rows::Constrained { .. } => unreachable!("no guard was read"),
    }
}

/// The product of `blocks` at each row, with `aim` good bits unless it cancels.
fn product_at_each(
    mut blocks: Vec<Block>,
    (sizes, rows): (&[usize], &[u8]),
    [aim, bits]: [u32; 2],
    budget: &Budget,
) -> Result<Vec<Ball>, Stop> {
    let mut product: Option<Vec<Ball>> = None;
    for found in by_kinds(&mut blocks, (sizes, rows), [aim, bits], budget)? {
        let mut values: Vec<Ball> = found.into_par_iter().map(Found::ball).collect();
        let times = |(value, other): (&mut Ball, Ball)| *value = value.mul(&other, bits);
        values.par_iter_mut().zip(product.unwrap_or_default()).for_each(times);
        product = Some(values);
    }
    let mut product = product.unwrap_or_else(|| vec![Ball::one(); rows.len() / sizes.len()]);
    let open = product.iter().filter(|value| !value.is_finite()).count();
    for tables in blocks.iter_mut().flat_map(|block| &mut block.terms).filter(|_| open > SHARING) {
        *tables = merged(tables, sizes, (open / SHARING).min(1 << 12), bits, budget)?;
    }
    let open = product.par_iter_mut().zip(rows.par_chunks(sizes.len())).filter(|(value, _)| !value.is_finite());
    open.try_for_each(|(value, row)| budget.poll().map(|()| *value = value_at(&blocks, sizes, row, bits)))?;
    Ok(product)
}

impl Evaluator<'_> {
    /// [`Evaluator::tabulate`], for a term that may be a product over the spins of each row.
    pub(in crate::evaluate) fn row_by_row(&mut self, term: Term, variables: &[Var]) -> Result<Vec<Scalar>, Stop> {
        let count = self.terms.count(variables);
        self.allow(count)?;
        let wants_symbols = count <= self.numbers.effort.terms as u128 * 4 || self.terms.has_parameters(term);
        if variables.len() == 1
            && count >= NARROW
            && !wants_symbols
            && let Some(sweep) = self.as_sweep(variables, term)?
            && (!sweep.is_cyclotomic || self.numbers.effort.terms == 0)
        {
            return self.at_each_row(term, sweep);
        }
        self.tabulate(term, variables)
    }

    /// The table of a product of many wide factors that are not cyclotomic, or of a sum of their logarithms.
    pub(in crate::evaluate) fn wave_function(
        &mut self,
        term: Term,
        width: u128,
    ) -> Result<Option<crate::evaluate::Table>, Stop> {
        if width < MANY_ROWS
            || self.numbers.effort.terms > 0
            || self.aim > KERNEL_BITS
            || self.terms.has_parameters(term)
            || self.unswept.contains(&term)
            // Each block of rows adds the terms of its sweep.
            || self.terms.bytes() > u128::from(self.numbers.budget.memory() / 4)
        {
            return Ok(None);
        }
        if let Some(joined) = self.with_logarithms_joined(term) {
            return Ok(Some(crate::evaluate::Table::clone(&*self.table(joined)?)));
        }
        if !self.has_many_factors(term) {
            return Ok(None);
        }
        let Some(sweep) = self.as_rows(term)?.filter(|sweep| !sweep.is_cyclotomic) else {
            self.unswept.extend((width > NARROW || self.scope(term).len() == 1).then_some(term));
            return Ok(None);
        };
        Ok(Some(crate::evaluate::Table { values: self.at_each_row(term, sweep)?.into(), scope: self.scope(term) }))
    }

    /// Whether a term is a product of many wide factors, or a sum over many hidden spins.
    pub(in crate::evaluate) fn has_many_factors(&self, term: Term) -> bool {
        let factors = match self.terms.node(term) {
            Node::Mul(items) => items.iter().filter(|&&item| self.width(item) == self.width(term)).count(),
            Node::Fold(Fold::Product, bound, _) => self.terms.count(bound).min(u32::MAX.into()) as usize,
            Node::Fold(Fold::Sum, bound, _) => bound.len(),
            _ => 0,
        };
        factors >= MANY_FACTORS
    }

    /// A term as the summand of a sweep that has a row for each entry of its table.
    pub(in crate::evaluate) fn as_rows(&mut self, term: Term) -> Result<Option<Sweep>, Stop> {
        let scope = self.scope(term);
        match scope[..] {
            [_] => self.as_sweep(&scope, term),
            // So narrow a function is not taken apart.
            _ if self.width(term) <= NARROW => Ok(None),
            _ => self.sweep_over(scope.to_vec(), &[], term, Rows::All),
        }
    }

    /// The summand of a sweep with no constraint at each row, if the kernel finds it at all of them.
    pub(in crate::evaluate) fn rows_in_columns(&mut self, sweep: Sweep) -> Result<Option<Parts>, Stop> {
        let Sweep { sizes, rows, mut products, summand, .. } = sweep;
        let (rows, bits, mut pieces) = (listed(rows, &sizes), self.numbers.effort.precision + 24, Vec::new());
        let times = |a: Parts, b: Parts| a.times(&b);
        let gather = |found: Vec<Option<Found>>| {
            let is_real = found.iter().try_fold(true, |is_real, found| Some(found.as_ref()?.is_real && is_real))?;
            Some(Parts::gather(found.iter().map(|found| found.map_or([Entry::UNKNOWN; 2], Found::parts)), is_real))
        };
        for rows in rows.chunks(PIECE_ROWS * sizes.len()) {
            let mut columns = Vec::new();
            for product in &mut products {
                let kinds = by_kinds(&mut product.blocks, (&sizes, rows), [self.aim, bits], self.numbers.budget)?;
                let kinds: Option<Vec<Parts>> = kinds.into_iter().map(gather).collect();
                let Some(column) = kinds.into_iter().flatten().reduce(times) else { return Ok(None) };
                columns.push(column);
            }
            let factor = |&(product, is_conjugated): &(usize, bool)| {
                if is_conjugated { columns[product].conj() } else { columns[product].clone() }
            };
            let Some(piece) = summand.factors.iter().map(factor).reduce(times) else { return Ok(None) };
            pieces.push(piece);
        }
        Ok(Some(Parts::concat(&pieces)))
    }

    /// The same sum, if many of its terms are logarithms of positive numbers, with the logarithm of their product.
    fn with_logarithms_joined(&mut self, term: Term) -> Option<Term> {
        let argument = |term: &Term| match *self.terms.node(*term) {
            Node::Apply(Function::Log, x) if self.terms.facts(x).positive() => Some(x),
            _ => None,
        };
        let (product, mut rest) = match self.terms.node(term).clone() {
            Node::Add(items) => {
                let arguments: Vec<Term> = items.iter().filter_map(argument).collect();
                let rest = items.iter().copied().filter(|item| argument(item).is_none()).collect();
                (arguments.len() >= MANY_FACTORS).then(|| (self.terms.mul(&arguments), rest))?
            }
            Node::Fold(Fold::Sum, bound, body)
                if (MANY_FACTORS as u128..NARROW).contains(&self.terms.count(&bound)) =>
            {
                let factor = argument(&body)?;
                (self.terms.fold(Fold::Product, &bound, factor), Vec::new())
            }
            _ => return None,
        };
        rest.push(self.terms.apply(Function::Log, product));
        Some(self.terms.add(&rest))
    }

    /// The value of `term`, which is the summand of a sweep with no constraint, at each row in order.
    fn at_each_row(&mut self, term: Term, sweep: Sweep) -> Result<Vec<Scalar>, Stop> {
        let Sweep { sizes, rows, products, summand, .. } = sweep;
        let rows = listed(rows, &sizes);
        let (bits, budget) = (self.numbers.effort.precision + 24, self.numbers.budget);
        let column =
            |product: crate::sweep::Product| product_at_each(product.blocks, (&sizes, &rows), [self.aim, bits], budget);
        let columns = products.into_iter().map(column).collect::<Result<Vec<_>, _>>()?;
        let is_real = self.terms.facts(term).real;
        let value = |row: usize| {
            let factors = summand.factors.iter().map(|&(product, is_conjugated)| {
                if is_conjugated { columns[product][row].conj() } else { columns[product][row].clone() }
            });
            let value = factors.reduce(|a, b| a.mul(&b, bits)).unwrap_or_else(Ball::one);
            Scalar::from(if is_real && !value.is_real() { Ball::real(value.re().clone()) } else { value })
        };
        self.numbers.note_enclosures(u32::MAX);
        Ok((0..rows.len() / sizes.len()).into_par_iter().map(value).collect())
    }
}
