//! Sums of `exp(energy)` over spins that couple in pairs.

use super::terms::{Term, Terms};
use crate::budget::{Budget, Stop};
use crate::entry::{Entry, Script, Values, spins};
use crate::network::{Graph, Plan, contract};
use crate::number::Function;
use crate::syntax::{Clauses, Expr};
use rustc_hash::FxHashMap;

/// The table over the spins `open` of the sum, over all others, of `exp(sum(weight * prod(spins)))`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Energy {
    pub values: Vec<Values>,
    /// A bias has one spin, and a coupling two.
    pub terms: Vec<(Vec<usize>, Entry)>,
    pub open: Vec<usize>,
}

impl Energy {
    pub fn graph(&self) -> Graph {
        let scopes = self.terms.iter().map(|term| term.0.clone()).collect();
        Graph { sizes: self.values.iter().map(Vec::len).collect(), scopes, open: self.open.clone() }
    }

    /// The table, given a plan for [`Energy::graph`]. Each entry is its sum, rearranged by the distributive law.
    pub fn sum(&self, plan: &Plan, budget: &Budget) -> Result<Vec<Term>, Stop> {
        let (mut known, mut tables) = (FxHashMap::default(), Vec::new());
        for (spins, weight) in &self.terms {
            budget.poll()?;
            let times = |table: Vec<Entry>, &spin: &usize| {
                table.iter().flat_map(|entry| self.values[spin].iter().map(|value| entry.times(value))).collect()
            };
            let mut table = Vec::new();
            for exponent in spins.iter().fold(vec![weight.clone()], times) {
                if !known.contains_key(&exponent) {
                    known.insert(exponent.clone(), Terms(budget).exp(&exponent));
                }
                table.push(known[&exponent].clone());
            }
            tables.push(table);
        }
        contract(&Terms(budget), &self.graph(), plan, tables, budget)
    }

    /// The table as a list of the language. The open spins are the first.
    pub fn tree(&self, script: &Script) -> Expr {
        let (open, hidden) = self.values.split_at(self.open.len());
        let mut outer = Clauses::default();
        let mut all = spins(&mut outer, "s", open);
        let mut inner = outer.nested();
        all.extend(spins(&mut inner, "h", hidden));
        let term = |(spins, weight): &(Vec<usize>, Entry)| {
            spins.iter().fold(script.tree(weight), |term, &spin| term * all[spin].clone())
        };
        outer.array(inner.sum(Expr::sum(self.terms.iter().map(term)).apply(Function::Exp)))
    }
}
