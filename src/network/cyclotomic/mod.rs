//! Contraction of cyclotomic numbers, as cyclotomic integers over one denominator for each table.
//!
//! Two arithmetics share the work. Coefficient vectors skip zeros, profit from cancellation and need no set-up, so
//! they take the small steps and the long numbers of a thin chain. Residues cost the same for every entry and fill SIMD
//! lanes, so they take the wide steps. Estimates of time choose between the two, and never change the result.

mod bound;
mod coefficient;
mod estimate;
mod field;
mod height;
mod images;
mod lanes;
mod pass;
mod residues;
mod table;
#[cfg(test)]
mod tests;
mod vectors;

use super::driver::{Remainder, Schedule};
use super::meter::Meter;
use super::shape::Layout;
use super::{Graph, Plan, contract};
use crate::budget::{Budget, Stop};
use crate::number::{Cyclotomic, Cyclotomics};
use fearless_simd::Level;
use field::Field;
use residues::Passes;
use table::Table;
use vectors::Vectors;

/// What [`contract`] gives in the ring of cyclotomic numbers, much sooner.
pub fn contract_cyclotomic<T: AsRef<[Cyclotomic]>>(
    graph: &Graph,
    plan: &Plan,
    tables: impl AsRef<[T]>,
    budget: &Budget,
) -> Result<Vec<Cyclotomic>, Stop> {
    /// Up to this many multiply-adds are done before the tables could be converted.
    const TINY: f64 = 16.0;
    let method = if plan.cost() <= TINY { Method::Entrywise } else { Method::Fastest };
    contract_by(method, graph, plan, &graph.borrow_tables(tables.as_ref()), budget)
}

/// The arithmetic to use. Tests force each in turn.
#[derive(Clone, Copy, Debug)]
enum Method {
    Entrywise,
    Fastest,
    #[cfg(test)]
    Vectors,
    #[cfg(test)]
    Residues(Level),
}

fn contract_by(
    method: Method,
    graph: &Graph,
    plan: &Plan,
    numbers: &[&[Cyclotomic]],
    budget: &Budget,
) -> Result<Vec<Cyclotomic>, Stop> {
    let ring = Cyclotomics(budget);
    let Some((field, tables)) = integral_tables(method, plan, numbers, budget)? else {
        return contract(&ring, graph, plan, numbers, budget);
    };
    graph.complete(&ring, budget, || {
        let (vectors, sizes) = (Vectors::new(&field), &graph.sizes[..]);
        let passes = estimate::passes(&field, &tables, sizes);
        let is_cheap = |cost: f64, entries: f64, left: &Table, right: Option<&Table>| {
            matches!(method, Method::Fastest) && estimate::suits_vectors(&field, passes, cost, entries, left, right)
        };
        let rest = Remainder::new(&vectors, plan, graph, tables, is_cheap, &Meter::new(budget, plan.cost()))?;
        if rest.plan.steps().next().is_none() {
            let layout = Layout::row_major(rest.scopes[0].iter().copied(), sizes);
            return Ok((layout, rest.tables[0].numbers(&field, budget)?));
        }
        let (time, entry_bytes) = estimate::by_vectors(&field, &rest, sizes);
        let passes = Passes::new(&vectors, &rest, sizes, budget)?;
        match method {
            Method::Fastest if passes.time() < time => passes.run(Level::new(), budget),
            #[cfg(test)]
            Method::Residues(level) => passes.run(level, budget),
            _ => {
                let schedule = Schedule::new(&rest.plan, sizes, entry_bytes, vectors::LEAST_SECONDS, budget)?;
                let tables: Vec<_> = rest.tables.iter().collect();
                let (layout, table) =
                    schedule.run(&vectors, &rest.scopes, &tables, &Meter::new(budget, schedule.cost))?;
                Ok((layout, table.numbers(&field, budget)?))
            }
        }
    })
}

/// The tables over one field, unless that field or their common denominators are too large to pay.
fn integral_tables(
    method: Method,
    plan: &Plan,
    numbers: &[&[Cyclotomic]],
    budget: &Budget,
) -> Result<Option<(Field, Vec<Table>)>, Stop> {
    if matches!(method, Method::Entrywise) {
        return Ok(None);
    }
    let largest_order = if matches!(method, Method::Fastest) { (16.0 * plan.cost()) as u64 } else { u64::MAX };
    let Some(field) = Field::holding(numbers.iter().copied().flatten(), largest_order) else { return Ok(None) };
    let tables = numbers.iter().map(|numbers| Table::new(numbers, &field, budget).transpose());
    Ok(tables.collect::<Option<Result<_, _>>>().transpose()?.map(|tables| (field, tables)))
}
