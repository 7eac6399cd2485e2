//! A network as text in the claim language, and its value from the engine.

use super::Network;
use crate::budget::Budget;
use crate::decide::{self, Demand, Failure, Precision, Shown, Tensor};
use crate::model::balanced;
use crate::model::{Names, program};
use crate::syntax::Program;
use std::collections::BTreeMap;

impl Network {
    /// Adds a definition for each vertex, and returns the entry of the evaluation map at `s`, which has a value for
    /// each output and then each input.
    pub(crate) fn amplitude(&self, names: &Names, lines: &mut Vec<String>) -> String {
        if let Some(alphabet) = &self.alphabet {
            lines.push(format!("# The values 0, 1, ... of s[k] stand for {:?}.\n", alphabet.symbols()));
        }
        let quiver = &self.quiver;
        let mut indices = vec![None; quiver.edges().len()];
        for (place, &edge) in quiver.outputs().iter().chain(quiver.inputs()).enumerate() {
            indices[edge] = Some(format!("s[{place}]"));
        }
        // Inner edges of one size share a clause, so that a long network has few.
        let mut counts = BTreeMap::new();
        for (index, edge) in indices.iter_mut().zip(quiver.edges()).filter(|(index, _)| index.is_none()) {
            let count = counts.entry(edge.size).or_insert(0);
            *index = Some(format!("e{}[{count}]", edge.size));
            *count += 1;
        }
        let factors = quiver.vertices().iter().enumerate().map(|(at, vertex)| {
            lines.push(format!("# Vertex {:?}.\n", vertex.name));
            lines.push(names.define(&format!("U{at}"), &quiver.shape(at), &self.tensors[at]));
            let legs: Vec<&str> = vertex.legs().filter_map(|edge| indices[edge].as_deref()).collect();
            if legs.is_empty() { format!("U{at}") } else { format!("U{at}[{}]", legs.join(", ")) }
        });
        let product = balanced(&factors.collect::<Vec<_>>(), '*');
        let clauses: String =
            counts.iter().map(|(size, count)| format!(" for e{size} in range({size})^{count}")).collect();
        if clauses.is_empty() { product } else { format!("sum({product}{clauses})") }
    }

    /// The evaluation map, with an axis for each output and then each input. A closed network gives one number.
    ///
    /// It recurses, so call it on a thread with a large stack.
    pub fn evaluate(&self, demand: Demand, budget: &Budget) -> Result<Tensor, Failure> {
        let shape: Vec<usize> = self.values.iter().map(Vec::len).collect();
        budget.allow(shape.iter().fold(256, |bytes: u128, &size| bytes.saturating_mul(size as u128)))?;
        let places: Vec<String> = (0..shape.len()).map(|place| format!("s{place}")).collect();
        let entry = format!("amplitude([{}])", if places.is_empty() { "0".into() } else { places.join(", ") });
        let nest = |inner, (place, size)| format!("[{inner} for {place} in range({size})]");
        match Engine::new(self, budget)?.value(&places.iter().zip(&shape).rev().fold(entry, nest), demand, budget)? {
            Shown::Numbers(tensor) => Ok(tensor),
            Shown::Truth(_) => unreachable!("an amplitude is a number"),
        }
    }
}

/// Definitions, and the values of expressions that use them.
pub(super) struct Engine(Program);

impl Engine {
    /// With a network's `amplitude(s)`.
    pub fn new(network: &Network, budget: &Budget) -> Result<Self, Failure> {
        let names = Names::new(network.tensors.iter().flatten());
        let mut lines = vec![names.to_claims()];
        let amplitude = network.amplitude(&names, &mut lines);
        Engine::with(&format!("{}let amplitude(s) = {amplitude}\n", lines.concat()), budget)
    }

    pub fn with(definitions: &str, budget: &Budget) -> Result<Self, Failure> {
        program(definitions, budget).map(Engine).map_err(Failure::Undecided)
    }

    pub fn truth(&mut self, text: &str, budget: &Budget) -> Result<bool, Failure> {
        match self.value(text, Demand { exact: false, precision: Precision::Enclosed(1) }, budget)? {
            Shown::Truth(truth) => Ok(truth),
            Shown::Numbers(_) => unreachable!("a comparison is a truth"),
        }
    }

    fn value(&mut self, text: &str, demand: Demand, budget: &Budget) -> Result<Shown, Failure> {
        let expr = self.0.parse_expression(text).map_err(|errors| Failure::Undecided(errors.message().into()))?;
        decide::value(&self.0, &expr, demand, budget)
    }
}
