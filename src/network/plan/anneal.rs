//! Improves a tree by rotations: `(a b) c` becomes `(a c) b`, which changes only the inner product.
//!
//! Besides finding narrower trees, this multiplies small tables together before they meet a large one whenever that
//! saves writing the large one again.

use super::Scope;
use super::tree::{ENTRY_COST, Tree};
use crate::budget::{Budget, Stop};

/// The steps whose operands can change, and a stream of choices that is the same on every run.
pub(super) struct Annealer {
    /// Nodes below this were made by steps that no plan regrets.
    first: usize,
    random: u64,
    /// For each variable, which of the tables in a rotation have it. It is 0 between rotations.
    marks: Vec<u8>,
}

impl Annealer {
    pub fn new(start: &Tree) -> Self {
        Annealer { first: start.nodes.len(), random: 1, marks: vec![0; start.graph.sizes.len()] }
    }

    fn next(&mut self) -> u32 {
        self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.random >> 32) as u32
    }

    /// Tries about `moves` rotations. At first one may multiply the cost of its two steps by about `1 + heat`, and at
    /// last only those that cost nothing pass.
    pub fn run(&mut self, tree: &mut Tree, moves: f64, heat: f64, budget: &Budget) -> Result<(), Stop> {
        let rounds = (moves / (tree.nodes.len() - self.first).max(1) as f64) as usize;
        for round in 0..rounds {
            let heat = heat * (0.9 - round as f64 / rounds as f64).max(0.0);
            for node in self.first..tree.nodes.len() {
                let choice = self.next();
                // The leading zeros of a random word have a geometric distribution.
                let tolerance = (0..(choice << 8).leading_zeros()).fold(1.0, |product, _| product * (1.0 + heat));
                self.rotate(tree, node, choice as usize >> 30, tolerance);
            }
            budget.poll()?;
        }
        tree.rescore();
        Ok(())
    }

    fn rotate(&mut self, tree: &mut Tree, outer: usize, choice: usize, tolerance: f64) {
        const A: u8 = 1;
        const B: u8 = 2;
        const C: u8 = 4;
        const RESULT: u8 = 8;
        let is_movable = |node: u32| node as usize >= self.first && tree.node(node).operands.len() == 2;
        let [left, right] = tree.nodes[outer].operands[..] else { return };
        let (inner, c) = match (is_movable(left), is_movable(right)) {
            (false, false) => return,
            (true, other) if !other || choice & 2 == 0 => (left, right),
            _ => (right, left),
        };
        let (a, b) = (tree.node(inner).operands[choice & 1], tree.node(inner).operands[!choice & 1]);
        let tables = [(a, A), (b, B), (c, C), (outer as u32, RESULT)];
        for (node, mark) in tables {
            tree.node(node).scope.iter().for_each(|&variable| self.marks[variable as usize] |= mark);
        }
        let is_kept = |mark: u8| mark & (A | C) != 0 && mark & (B | RESULT) != 0;
        let (mut inner_cost, mut entries, mut outer_cost, mut kept) = (1.0, 1.0, 1.0, Scope::new());
        for node in [a, c, b] {
            for &variable in &tree.node(node).scope {
                let mark = std::mem::take(&mut self.marks[variable as usize]);
                let size = tree.graph.sizes[variable as usize] as f64;
                inner_cost *= if mark & (A | C) != 0 { size } else { 1.0 };
                outer_cost *= if is_kept(mark) || mark & B != 0 { size } else { 1.0 };
                if is_kept(mark) {
                    entries *= size;
                    kept.push(variable);
                }
            }
        }
        let before = tree.node(inner).cost + ENTRY_COST * tree.node(inner).entries + tree.nodes[outer].cost;
        if inner_cost + ENTRY_COST * entries + outer_cost <= before * tolerance {
            let node = &mut tree.nodes[inner as usize];
            (node.scope, node.entries, node.cost, node.operands) = (kept, entries, inner_cost, [a, c].into());
            (tree.nodes[outer].cost, tree.nodes[outer].operands) = (outer_cost, [inner, b].into());
        }
    }
}
