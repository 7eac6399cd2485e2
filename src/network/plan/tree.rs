//! Builds a tree of pairwise products from an order of elimination.

use super::{Plan, Scope, Step, entries, union};
use crate::budget::{Budget, Stop};
use crate::network::Graph;
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// What writing one entry, and reading it again, costs in multiply-adds.
pub(super) const ENTRY_COST: f64 = 4.0;

/// A few nodes or variables.
pub(super) type List = SmallVec<[u32; 8]>;

/// A forest of products, which becomes one tree as variables are eliminated. Factors are the first nodes.
#[derive(Clone)]
pub(super) struct Tree<'a> {
    pub graph: &'a Graph,
    pub nodes: Vec<Node>,
    /// For each variable, the number of roots that have it, and one more if it is open.
    holders: Vec<u32>,
    score: f64,
}

#[derive(Clone)]
pub(super) struct Node {
    /// In increasing order until the tree is complete.
    pub scope: Scope,
    pub entries: f64,
    /// The multiply-adds of the step that makes it.
    pub cost: f64,
    /// None for a factor, one for a plain sum, or two.
    pub operands: SmallVec<[u32; 2]>,
    is_root: bool,
}

impl<'a> Tree<'a> {
    /// The factors, after the steps that no plan regrets: a variable in one factor is summed, and a factor is
    /// multiplied into another that has all its variables.
    pub fn new(graph: &'a Graph) -> Self {
        let mut holders = vec![0; graph.sizes.len()];
        graph.scopes.iter().flatten().chain(&graph.open).for_each(|&variable| holders[variable] += 1);
        let mut nodes = Vec::with_capacity(2 * graph.scopes.len() + 2);
        nodes.extend(graph.scopes.iter().map(|scope| {
            let mut scope: Scope = scope.iter().filter(|&&v| graph.sizes[v] > 1).map(|&v| v as u32).collect();
            scope.sort_unstable();
            Node { entries: entries(&scope, &graph.sizes), scope, cost: 0.0, operands: SmallVec::new(), is_root: true }
        }));
        let mut tree = Tree { graph, nodes, holders, score: 0.0 };
        for factor in 0..graph.scopes.len() as u32 {
            if tree.node(factor).scope.iter().any(|&variable| tree.holders[variable as usize] == 1) {
                tree.join(factor, None);
            }
        }
        let mut roots: Vec<u32> = tree.roots().collect();
        roots.sort_by(|&a, &b| tree.node(a).scope.cmp(&tree.node(b).scope));
        let alike: Vec<List> =
            roots.chunk_by(|&a, &b| tree.node(a).scope == tree.node(b).scope).map(List::from).collect();
        alike.iter().for_each(|group| _ = tree.join_smallest_first(group));
        tree.absorb_subsets();
        tree
    }

    fn absorb_subsets(&mut self) {
        const MOST_TRIED: usize = 32;
        let lists = self.roots_by_variable();
        let mut roots: Vec<u32> = self.roots().collect();
        roots.sort_by_key(|&root| self.node(root).scope.len());
        // The product that each of these roots has become part of, as the larger operand.
        let mut current: Vec<u32> = (0..self.nodes.len() as u32).collect();
        for root in roots {
            let guest = current[root as usize];
            let scope = &self.node(guest).scope;
            let Some(list) = scope.iter().map(|&v| &lists[v as usize]).min_by_key(|list| list.len()) else { continue };
            let node = |host: u32| self.node(current[host as usize]);
            let hosts = list.iter().copied().take(MOST_TRIED).filter(|&host| {
                host != root && node(host).is_root && scope.iter().all(|variable| node(host).scope.contains(variable))
            });
            if let Some(host) = hosts.min_by(|&a, &b| node(a).entries.total_cmp(&node(b).entries)) {
                current[host as usize] = self.join(current[host as usize], Some(guest));
            }
        }
    }

    pub fn node(&self, node: u32) -> &Node {
        &self.nodes[node as usize]
    }

    pub fn roots(&self) -> impl Iterator<Item = u32> {
        (0..self.nodes.len() as u32).filter(|&node| self.node(node).is_root)
    }

    fn roots_by_variable(&self) -> Vec<List> {
        let mut lists = vec![List::new(); self.holders.len()];
        for root in self.roots() {
            self.node(root).scope.iter().for_each(|&variable| lists[variable as usize].push(root));
        }
        lists
    }

    /// For each variable, the others that share a root with it, in increasing order.
    pub fn neighbours(&self) -> Vec<List> {
        let mut neighbours = vec![List::new(); self.holders.len()];
        for scope in self.roots().map(|root| &self.node(root).scope) {
            scope.iter().for_each(|&a| neighbours[a as usize].extend(scope.iter().copied().filter(|&b| b != a)));
        }
        for list in &mut neighbours {
            list.sort_unstable();
            list.dedup();
        }
        neighbours
    }

    /// The multiply-adds so far, and [`ENTRY_COST`] for each entry written. The search makes this small.
    pub fn score(&self) -> f64 {
        self.score
    }

    /// Counts the score again, after nodes were changed.
    pub fn rescore(&mut self) {
        self.score =
            self.nodes[self.graph.scopes.len()..].iter().map(|node| node.cost + ENTRY_COST * node.entries).sum();
    }

    /// Multiplies two roots, or takes one alone, and sums every variable that no other root has.
    pub fn join(&mut self, left: u32, right: Option<u32>) -> u32 {
        let operands: SmallVec<[u32; 2]> = [left].into_iter().chain(right).collect();
        for &operand in &operands {
            let node = &mut self.nodes[operand as usize];
            node.is_root = false;
            node.scope.iter().for_each(|&variable| self.holders[variable as usize] -= 1);
        }
        let other = right.map_or(&[][..], |right| &self.nodes[right as usize].scope);
        let (mut scope, mut cost, mut entries) = (Scope::new(), 1.0, 1.0);
        for &variable in union(&self.nodes[left as usize].scope, other) {
            let size = self.graph.sizes[variable as usize] as f64;
            cost *= size;
            if self.holders[variable as usize] > 0 {
                self.holders[variable as usize] += 1;
                scope.push(variable);
                entries *= size;
            }
        }
        self.score += cost + ENTRY_COST * entries;
        self.nodes.push(Node { scope, entries, cost, operands, is_root: true });
        self.nodes.len() as u32 - 1
    }

    /// Multiplies `roots`, always the two smallest and, among equals, the oldest. Equal tables form a balanced tree.
    fn join_smallest_first(&mut self, roots: &[u32]) -> Option<u32> {
        if roots.len() < 2 {
            return roots.first().copied();
        }
        let key = |tree: &Self, root: u32| Reverse((tree.node(root).entries.to_bits(), root));
        let mut heap: BinaryHeap<_> = roots.iter().map(|&root| key(self, root)).collect();
        loop {
            let Reverse((_, first)) = heap.pop()?;
            let Some(Reverse((_, second))) = heap.pop() else { return Some(first) };
            let product = self.join(first, Some(second));
            heap.push(key(self, product));
        }
    }

    /// Multiplies `roots`. If they are few, the cheapest product is always the next.
    fn join_all(&mut self, mut roots: List) -> Option<u32> {
        while (2..=6).contains(&roots.len()) {
            let scope = |place: usize| &self.node(roots[place]).scope[..];
            let pairs = (1..roots.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
            let cost = |&(a, b): &(usize, usize)| entries(union(scope(a), scope(b)), &self.graph.sizes).to_bits();
            let (a, b) = if roots.len() == 2 { (0, 1) } else { pairs.min_by_key(cost)? };
            let second = roots.remove(b);
            roots[a] = self.join(roots[a], Some(second));
        }
        self.join_smallest_first(&roots)
    }

    /// Completes the tree: for each variable in `order`, multiplies the roots that have it, and then all that remain.
    pub fn eliminate(mut self, order: &[u32], budget: &Budget) -> Result<Self, Stop> {
        let mut rank = vec![u32::MAX; self.holders.len()];
        (0..).zip(order).for_each(|(place, &variable)| rank[variable as usize] = place);
        // A root waits for the first of its variables. The last bucket is for roots that have only open ones.
        let mut buckets = vec![List::new(); order.len() + 1];
        let bucket = |node: &Node| node.scope.iter().map(|&v| rank[v as usize] as usize).fold(order.len(), usize::min);
        self.roots().for_each(|root| buckets[bucket(self.node(root))].push(root));
        for place in 0..order.len() {
            if let Some(product) = self.join_all(std::mem::take(&mut buckets[place])) {
                buckets[bucket(self.node(product))].push(product);
            }
            if place % 64 == 63 {
                budget.poll()?;
            }
        }
        // Taking the open variables in turn keeps all but the last products smaller than the result.
        let mut rest: Vec<_> =
            buckets[order.len()].iter().map(|&root| (self.node(root).scope.last().copied(), root)).collect();
        rest.sort_unstable();
        let mut product = None;
        for group in rest.chunk_by(|a, b| a.0 == b.0) {
            let part = self.join_all(group.iter().map(|member| member.1).collect());
            product = self.join_all(product.into_iter().chain(part).collect());
        }
        if let Some(factor) = product.filter(|&root| self.node(root).operands.is_empty()) {
            self.join(factor, None);
        }
        Ok(self)
    }

    /// Completes the tree as one table that takes in the roots layer by layer, next the one that leaves it smallest.
    pub fn absorb(mut self, layers: &[u32]) -> Self {
        /// The most roots that are compared at one step.
        const MOST_TRIED: usize = 16;
        let mut waiting: Vec<(u32, u32)> = layers.iter().copied().zip(self.roots()).collect();
        waiting.sort_unstable();
        let mut table: Option<u32> = None;
        for layer in waiting.chunk_by_mut(|a, b| a.0 == b.0) {
            for done in 0..layer.len() {
                let own = table.map_or(&[][..], |table| &self.node(table).scope);
                let left = |place: &usize| {
                    let other = &self.node(layer[*place].1).scope;
                    let inside = |v: &u32| u32::from(own.binary_search(v).is_ok()) + u32::from(other.contains(v));
                    let kept = union(own, other).filter(|v| self.holders[**v as usize] > inside(v));
                    entries(kept, &self.graph.sizes).to_bits()
                };
                let next = (done..layer.len().min(done + MOST_TRIED)).min_by_key(left).expect("one is left");
                layer[done..=next].rotate_right(1);
                table = Some(table.map_or(layer[done].1, |table| self.join(table, Some(layer[done].1))));
            }
        }
        self
    }

    /// The steps of a complete tree. Of two operands, the one that needs more memory is made first.
    pub fn into_plan(mut self) -> Plan {
        let factors = self.graph.scopes.len();
        let mut needs = vec![0.0; self.nodes.len()];
        let mut downwards: Vec<u32> = self.roots().collect();
        for place in 0..self.nodes.len() {
            downwards.extend_from_slice(&self.node(downwards[place]).operands);
        }
        for place in downwards.into_iter().rev().map(|place| place as usize).filter(|&place| place >= factors) {
            let node = &self.nodes[place];
            needs[place] = node.operands.iter().map(|&operand| needs[operand as usize]).fold(node.entries, f64::max);
        }
        let mut backwards = Vec::with_capacity(self.nodes.len() - factors);
        let mut pending: List = self.roots().collect();
        while let Some(node) = pending.pop() {
            backwards.push(node as usize);
            let mut operands = self.node(node).operands.clone();
            operands.sort_by(|&a, &b| needs[b as usize].total_cmp(&needs[a as usize]));
            pending.extend(operands.into_iter().filter(|&operand| operand as usize >= factors));
        }
        let mut renamed: Vec<usize> = (0..self.nodes.len()).collect();
        let mut steps = Vec::with_capacity(backwards.len());
        for node in backwards.into_iter().rev() {
            renamed[node] = factors + steps.len();
            let mut operands = self.nodes[node].operands.clone();
            operands.sort_by(|&a, &b| self.node(b).entries.total_cmp(&self.node(a).entries));
            let (left, right) = (renamed[operands[0] as usize], operands.get(1).map(|&right| renamed[right as usize]));
            self.nodes[node].scope.sort_unstable();
            steps.push(Step { left, right, scope: std::mem::take(&mut self.nodes[node].scope) });
        }
        self.nodes.truncate(factors);
        Plan::new(self.nodes.into_iter().map(|node| node.scope).collect(), steps, self.graph)
    }
}
