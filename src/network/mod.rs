//! Sums of products of small tables: the factor graph, the plan, and the one contraction routine.
//!
//! A [`Graph`] says which variables each table has. [`Plan::search`] picks a tree of pairwise products, and
//! [`contract`] runs it in any semiring. `docs/internals/contraction.md` gives the methods.

mod balls;
mod chain;
mod cyclotomic;
mod driver;
mod entrywise;
mod graph;
mod meter;
mod normed;
mod plan;
mod shape;
#[cfg(test)]
mod tests;
mod witness;

pub use balls::{contract_balls, contract_balls_at};
pub use cyclotomic::contract_cyclotomic;
pub use entrywise::contract;
pub use graph::Graph;
pub use normed::{Addend, Family, Wish, contract_normed, support};
pub use plan::Plan;
pub use witness::first_nonzero;
