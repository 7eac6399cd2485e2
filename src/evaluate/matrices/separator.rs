//! A bound on a rank from the shape of a network alone, so that it holds for all weights.
//!
//! If no chain of factors leads from a row variable to a column variable except through some set of variables, then at
//! each value of that set the network is a function of the row times a function of the column. So its rank is at
//! most the number of those values. The rank of a sum of networks is at most the sum of their ranks.

use crate::budget::Stop;
use crate::evaluate::Evaluator;
use crate::evaluate::sums::lowering::{Grain, Product};
use crate::term::{Term, Var};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

const UNLIMITED: u64 = u64::MAX / 2;

impl Evaluator<'_> {
    /// An upper bound on the rank of a matrix whose variables are all fixed, unless it is too large to count.
    pub(in crate::evaluate) fn separator_bound(&mut self, matrix: Term) -> Result<Option<usize>, Stop> {
        let (rows, columns, entry) = self.matrix_parts(matrix);
        let mut bound = 0u128;
        for network in self.lower(entry, Grain::Structure)? {
            bound = bound.saturating_add(self.terms.count(&self.separator(&network, &rows, &columns)?));
        }
        let bound = bound.min(self.terms.count(&rows)).min(self.terms.count(&columns));
        Ok(i64::try_from(bound).ok().map(|bound| bound as usize))
    }

    /// A separating set with few values: a least cut, in which a variable costs the logarithm of its size.
    fn separator(&self, network: &Product, rows: &[Var], columns: &[Var]) -> Result<Vec<Var>, Stop> {
        let variables = [rows, columns, &network.bound].concat();
        // The flow enters a variable at node 2k + 2 and leaves at the next. Nodes 0 and 1 are the source and the sink.
        let entrance: FxHashMap<Var, usize> =
            variables.iter().zip(1..).map(|(&variable, k)| (variable, 2 * k)).collect();
        let first_factor = 2 * variables.len() + 2;
        let mut flow = Flow { edges: Vec::new(), leaving: vec![Vec::new(); first_factor + network.factors.len()] };
        for variable in &variables {
            let cost = ((self.terms.size(*variable) as f64).log2() * 1024.0) as u64;
            flow.connect(entrance[variable], entrance[variable] + 1, cost);
        }
        rows.iter().for_each(|row| flow.connect(0, entrance[row], UNLIMITED));
        columns.iter().for_each(|column| flow.connect(entrance[column] + 1, 1, UNLIMITED));
        for (node, &factor) in (first_factor..).zip(&network.factors) {
            for variable in self.scope(factor) {
                flow.connect(entrance[&variable] + 1, node, UNLIMITED);
                flow.connect(node, entrance[&variable], UNLIMITED);
            }
        }
        loop {
            self.numbers.budget.poll()?;
            let arrivals = flow.reach();
            // Only the edge inside a variable can be full, so every path out of the reached nodes crosses one of these.
            if !flow.augment(&arrivals) {
                let is_cut = |v: &Var| arrivals[entrance[v]].is_some() && arrivals[entrance[v] + 1].is_none();
                return Ok(variables.into_iter().filter(is_cut).collect());
            }
        }
    }
}

struct Flow {
    /// The head and the spare capacity of each edge. Edges 2k and 2k + 1 are each other's reverse.
    edges: Vec<(usize, u64)>,
    leaving: Vec<Vec<usize>>,
}

impl Flow {
    fn connect(&mut self, from: usize, to: usize, capacity: u64) {
        for (from, to, capacity) in [(from, to, capacity), (to, from, 0)] {
            self.leaving[from].push(self.edges.len());
            self.edges.push((to, capacity));
        }
    }

    /// The edge by which the source first reaches each node.
    fn reach(&self) -> Vec<Option<usize>> {
        let mut arrivals = vec![None; self.leaving.len()];
        let mut queue = VecDeque::from([0]);
        while let Some(node) = queue.pop_front() {
            for &edge in &self.leaving[node] {
                let (head, spare) = self.edges[edge];
                if spare > 0 && head != 0 && arrivals[head].is_none() {
                    arrivals[head] = Some(edge);
                    queue.push_back(head);
                }
            }
        }
        arrivals
    }

    /// Sends what fits along the path to the sink, if there is one.
    fn augment(&mut self, arrivals: &[Option<usize>]) -> bool {
        let path: Vec<usize> = std::iter::successors(arrivals[1], |&edge| arrivals[self.edges[edge ^ 1].0]).collect();
        let Some(amount) = path.iter().map(|&edge| self.edges[edge].1).min() else { return false };
        for edge in path {
            self.edges[edge].1 -= amount;
            self.edges[edge ^ 1].1 += amount;
        }
        true
    }
}
