//! Sums of `exp(energy)` over spins that couple in pairs.

use super::Refusal;
use super::piece::Piece;
use crate::budget::Budget;
use crate::model::{Entry, Values};
use crate::network::{Graph, Plan, contract};
use crate::number::{Ball, Balls, Function, Ring};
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
    /// That of a piece and its units, without its constant.
    pub fn of(piece: &Piece, open: Vec<usize>) -> Self {
        let mut energy = Energy { values: piece.values.clone(), terms: Vec::new(), open };
        energy.terms.extend(piece.bias.iter().enumerate().map(|(spin, bias)| (vec![spin], bias.clone())));
        for (at, unit) in (piece.values.len()..).zip(&piece.units) {
            energy.values.push(unit.values.clone());
            energy.terms.push((vec![at], unit.bias.clone()));
            energy.terms.extend(unit.weights.iter().map(|(spin, weight)| (vec![*spin, at], weight.clone())));
        }
        energy.terms.retain(|term| term.1 != Entry::ZERO);
        energy
    }

    pub fn graph(&self) -> Graph {
        let scopes = self.terms.iter().map(|term| term.0.clone()).collect();
        Graph { sizes: self.values.iter().map(Vec::len).collect(), scopes, open: self.open.clone() }
    }

    /// The table in any ring, given a plan for [`Energy::graph`] and the exponential.
    pub fn sum<R: Ring>(
        &self,
        ring: &R,
        plan: &Plan,
        exp: impl Fn(&Entry) -> Result<R::Element, Refusal>,
        budget: &Budget,
    ) -> Result<Vec<R::Element>, Refusal> {
        let (mut known, mut tables) = (FxHashMap::default(), Vec::new());
        for (spins, weight) in &self.terms {
            budget.poll()?;
            let times = |table: Vec<Entry>, &spin: &usize| {
                table.iter().flat_map(|entry| self.values[spin].iter().map(|value| entry.times(value))).collect()
            };
            let mut table = Vec::new();
            for exponent in spins.iter().fold(vec![weight.clone()], times) {
                if !known.contains_key(&exponent) {
                    known.insert(exponent.clone(), exp(&exponent)?);
                }
                table.push(known[&exponent].clone());
            }
            tables.push(table);
        }
        Ok(contract(ring, &self.graph(), plan, tables, budget)?)
    }

    /// Enclosures of the table.
    pub fn enclose(&self, plan: &Plan, prec: u32, budget: &Budget) -> Result<Vec<Ball>, Refusal> {
        self.sum(&Balls(prec), plan, |exponent| Ok(exponent.ball(prec, budget)?.apply(Function::Exp, prec)), budget)
    }
}
