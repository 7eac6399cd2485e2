//! Contraction on products of doubles, at any precision, with errors bounded in norm.
//!
//! A radius for each entry follows the moduli, and so loses some bits at each site of a matrix product state. A radius in
//! norm loses about one. A trial in plain doubles shows how many are lost in all, and the next pass has that many more.

mod family;
mod table;
#[cfg(test)]
mod tests;

pub use family::{Addend, Family};

use super::plan::entries;
use super::shape::Layout;
use super::{Graph, Plan, contract};
use crate::budget::{Budget, Stop};
use crate::linalg::enclosed::Products;
use crate::number::{Ball, Balls, Semiring, from_dense};
use certensor_dense::{DIGIT_BITS, Dense, bits_in, planes_for};
use std::collections::BTreeMap;
use table::Pass;

/// A plan with no more steps than this needs no trial.
const FEW_STEPS: usize = 4;
/// The most products of radii in one step.
const MAX_BLOCKS: f64 = 4096.0;

/// What is asked of a contraction.
#[derive(Clone, Copy)]
pub struct Wish {
    /// The good bits of a typical entry of the result.
    pub bits: u32,
    /// About the time that another method would take.
    pub seconds: f64,
}

/// Encloses the table of a family over its open variables. `plan` is for its base, and `source` gives a table by its
/// number, with digits for so many planes.
///
/// None if it would take longer than is wished, or more memory than there is, or if a table is not finite or is wide.
pub fn contract_normed(
    family: &Family,
    plan: &Plan,
    source: &dyn Fn(usize, usize) -> Option<Dense>,
    wish: Wish,
    budget: &Budget,
) -> Result<Option<Vec<Ball>>, Stop> {
    let graph = &family.base.graph;
    // Each entry gets the radius of the whole.
    let bits = f64::from(wish.bits) + (graph.entries(&graph.open) as f64).log2() / 2.0;
    let (least, is_short) = (planes_for(bits as u32 + 8), plan.steps().count() <= FEW_STEPS);
    let is_worthwhile = |planes: usize, parts: f64| {
        let copies = if family.count() > 1 { 3.0 } else { 1.0 };
        let bytes = (4.0 * plan.peak() + 2.0 * input_entries(graph)) * copies * parts * 8.0 * (planes + 1) as f64;
        copies * seconds(graph, plan, planes as f64, parts) <= wish.seconds && bytes <= budget.memory() as f64
    };
    if graph.scopes.is_empty() || graph.sizes.contains(&0) || !is_worthwhile(least, 1.0) {
        return Ok(None);
    }
    let patches = family.patches(plan, budget)?;
    let (mut planes, mut before) = (if is_short { least } else { 1 }, f64::INFINITY);
    for attempt in 0.. {
        let mut leaves = BTreeMap::new();
        for table in family.tables() {
            if let std::collections::btree_map::Entry::Vacant(vacant) = leaves.entry(table) {
                budget.poll()?;
                // The products of wide intervals are much tighter than those of balls in norm.
                let is_narrow = |dense: &Dense| dense.radius() <= dense.centre_norm().times_two_to(-30);
                let Some(dense) = source(table, planes).filter(is_narrow) else { return Ok(None) };
                vacant.insert(dense);
            }
        }
        let parts = if leaves.values().all(Dense::is_real) { 1.0 } else { 2.0 };
        if !is_worthwhile(planes.max(least), parts) {
            return Ok(None);
        }
        plan.check_time(plan.cost(), 2e-11 * (planes as f64 * parts), budget)?;
        let is_outer = outer_variables(&family.base, plan, &leaves);
        let pass = Pass {
            sizes: &graph.sizes,
            is_outer: &is_outer,
            products: Products { planes, budget },
            cost: plan.cost(),
            is_trial: attempt == 0,
            is_void: false.into(),
        };
        let leaf = |scope: &[usize], table: usize| pass.table(scope, leaves[&table].clone());
        let (axes, result) = family.run(plan, &patches, &pass, &leaf)?.into_dense();
        let radius = result.radius().log2();
        // A centre of 0 may be all that doubles can tell.
        let missing = bits + radius - result.centre_norm().log2().max(if attempt == 0 { radius - 1e4 } else { radius });
        // More planes do not help if the tables lack digits, and would never end if the result is 0.
        let is_stuck = radius > before - 8.0 || attempt > 0 && missing >= bits || attempt == 2;
        let is_hopeless = !missing.is_finite() || missing > 1e4;
        if !pass.is_void.get() && (missing <= 0.0 || is_stuck || is_hopeless) {
            let precision = bits_in(planes).min(wish.bits + 96) + 16;
            let table = (Layout::row_major(axes.into_iter(), &graph.sizes), from_dense(&result, precision).collect());
            return graph.complete(&Balls(precision), budget, || Ok(table)).map(Some);
        }
        // The roundings of a product grow with the square of its planes.
        let more =
            if is_hopeless { 0.0 } else { missing.max(0.0) + 4.0 + 2.0 * (2.0 + missing.max(0.0) / 22.0).log2() };
        (planes, before) = (least.max(planes + (more as u32).div_ceil(DIGIT_BITS) as usize), radius);
    }
    unreachable!("the third attempt is the last")
}

fn input_entries(graph: &Graph) -> f64 {
    graph.scopes.iter().map(|scope| graph.entries(scope) as f64).sum()
}

/// About the time of one pass, with tables of one or two `parts`.
fn seconds(graph: &Graph, plan: &Plan, planes: f64, parts: f64) -> f64 {
    // Most steps need fewer planes than the first.
    let products = (planes * (planes + 1.0) / 4.0).max(planes) * parts * parts;
    let touched = 2.0 * plan.measure(&graph.sizes).written + input_entries(graph);
    plan.steps().count() as f64 * (1e-5 + 3e-7 * products)
        + touched * (3e-9 * planes * parts + 3e-10 * products)
        + plan.cost() * 4e-11 * products
}

/// Whether each variable looks like the bond of a matrix product operator: it is one of the two variables of a factor
/// whose values most often leave only zeros, and every other factor that it joins to another variable has a zero too.
fn outer_variables(Addend { graph, tables }: &Addend, plan: &Plan, leaves: &BTreeMap<usize, Dense>) -> Vec<bool> {
    const MAX_ENTRIES: usize = 1 << 14;
    let sizes = &graph.sizes;
    let support = |dense: &Dense| Some(dense).filter(|dense| dense.size() <= MAX_ENTRIES).map(Dense::support);
    let supports: BTreeMap<usize, Vec<bool>> = leaves
        .iter()
        .filter_map(|(&table, dense)| Some((table, support(dense).filter(|support| support.contains(&false))?)))
        .collect();
    let (mut may_be, mut is_outer) = (Vec::from_iter(sizes.iter().map(|&size| size <= 32)), vec![false; sizes.len()]);
    for (scope, _) in graph.scopes.iter().zip(tables).filter(|pair| pair.0.len() > 1 && !supports.contains_key(pair.1))
    {
        scope.iter().for_each(|&variable| may_be[variable] = false);
    }
    for (scope, support) in graph.scopes.iter().zip(tables).filter_map(|pair| Some((pair.0, supports.get(pair.1)?))) {
        let layout = Layout::row_major(scope.iter().copied(), sizes);
        let free: Vec<usize> = layout.variables().filter(|&variable| may_be[variable]).collect();
        let pairs = free.iter().enumerate().flat_map(|(place, &a)| free[..place].iter().map(move |&b| [a, b]));
        let share_of_zeros = |[a, b]: [usize; 2]| {
            let mut is_zero = vec![true; sizes[a] * sizes[b]];
            let value = |entry: usize, variable: usize| entry / layout.stride(variable) as usize % sizes[variable];
            for entry in (0..support.len()).filter(|&entry| support[entry]) {
                is_zero[value(entry, a) * sizes[b] + value(entry, b)] = false;
            }
            (1024 * is_zero.iter().filter(|&&is_zero| is_zero).count() / is_zero.len(), [a, b])
        };
        let best = pairs.filter(|&[a, b]| 4 * sizes[a] * sizes[b] <= support.len()).map(share_of_zeros).max();
        best.into_iter().filter(|best| best.0 > 0).flat_map(|best| best.1).for_each(|v| is_outer[v] = true);
    }
    let blocks = |node: usize| entries(plan.scope(node).iter().filter(|&&v| is_outer[v as usize]), sizes);
    if plan.steps().any(|(_, step)| blocks(step.left) * step.right.map_or(1.0, blocks) > 16.0 * MAX_BLOCKS)
        || plan.steps().any(|(node, _)| blocks(node) > MAX_BLOCKS)
    {
        is_outer.fill(false);
    }
    is_outer
}

/// Whether each entry of a result has a term with no factor 0, given which entries of the tables are not 0. An error in
/// norm blurs the others.
pub fn support(graph: &Graph, plan: &Plan, tables: &[Vec<bool>], budget: &Budget) -> Result<Vec<bool>, Stop> {
    contract(&Truths, graph, plan, tables, budget)
}

struct Truths;

impl Semiring for Truths {
    type Element = bool;

    fn zero(&self) -> bool {
        false
    }

    fn one(&self) -> bool {
        true
    }

    fn add(&self, a: &bool, b: &bool) -> Result<bool, Stop> {
        Ok(a | b)
    }

    fn mul(&self, a: &bool, b: &bool) -> Result<bool, Stop> {
        Ok(a & b)
    }

    fn is_plainly_zero(&self, a: &bool) -> bool {
        !a
    }
}
