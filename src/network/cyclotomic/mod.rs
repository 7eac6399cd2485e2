//! Contraction of cyclotomic numbers.

use super::{Graph, Plan, contract};
use crate::budget::{Budget, Stop};
use crate::number::{Cyclotomic, Cyclotomics};

/// What [`contract`] gives in the ring of cyclotomic numbers.
pub fn contract_cyclotomic<T: AsRef<[Cyclotomic]>>(
    graph: &Graph,
    plan: &Plan,
    tables: impl AsRef<[T]>,
    budget: &Budget,
) -> Result<Vec<Cyclotomic>, Stop> {
    contract(&Cyclotomics(budget), graph, plan, tables, budget)
}
