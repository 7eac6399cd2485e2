//! Finds the first assignment at which a sum of networks is not zero, without tabulating it.
//!
//! The sum is nowhere negative, so it is non-zero somewhere under a partial assignment exactly when its total over
//! the remaining variables is non-zero. The variables are therefore fixed one by one, each to the first value whose
//! total is non-zero.
//!
//! Each visible variable gets a *probe*, a factor that is 1 on the values still allowed. The plan is read as a tree
//! without a root. Each edge holds the contraction of the side that lies away from one leaf, the *focus*. The edge of
//! a probe in focus holds the totals for its variable, changing that probe spoils nothing, and moving the focus
//! recomputes only the edges on the way.

use super::driver::multiply;
use super::entrywise::Entrywise;
use super::graph::product_of_counts;
use super::meter::Meter;
use super::shape::{Layout, MAX_ENTRIES};
use super::{Graph, Plan};
use crate::budget::{Budget, Stop};
use crate::number::Ring;
use std::borrow::Cow;

/// The lexicographically first assignment of the open variables at which the sum of `networks` is not zero.
///
/// Every graph lists the same visible variables in `open`, in the same order, and the sum must be a real number that
/// is at least 0 at each assignment of them.
pub fn first_nonzero<R: Ring, T: AsRef<[R::Element]>>(
    ring: &R,
    networks: &[(&Graph, &[T])],
    is_nonzero: impl Fn(&R::Element) -> Result<bool, Stop>,
    budget: &Budget,
) -> Result<Option<Vec<usize>>, Stop> {
    let networks: Vec<_> = networks.iter().filter(|(graph, _)| !graph.sizes.contains(&0)).collect();
    let Some((first, _)) = networks.first() else { return Ok(None) };
    // A last variable of size one makes a network with no visible variable like any other.
    let sizes: Vec<usize> = first.open.iter().map(|&variable| first.sizes[variable]).chain([1]).collect();
    let mut bytes = 0;
    let mut trees = Vec::new();
    for (graph, tables) in networks {
        trees.push(FocusedTree::new(ring, graph, tables, &mut bytes, budget)?);
    }
    let mut assignment = Vec::new();
    for (place, &size) in sizes.iter().enumerate() {
        let mut totals = vec![ring.zero(); size];
        for tree in &mut trees {
            let part = tree.totals(place)?;
            for (total, part) in totals.iter_mut().zip(part.iter().cycle()) {
                *total = ring.add(total, part)?;
            }
        }
        let mut value = 0;
        while !is_nonzero(&totals[value])? {
            value += 1;
            if value == size {
                return Ok(None);
            }
        }
        trees.iter_mut().for_each(|tree| tree.fix(value));
        assignment.push(value);
        budget.report_progress(place as f32 / sizes.len() as f32);
    }
    assignment.pop();
    Ok(Some(assignment))
}

struct FocusedTree<'a, R: Ring> {
    ring: &'a R,
    meter: Meter<'a>,
    /// The network with its probes as the last factors, and nothing open.
    graph: Graph,
    first_probe: usize,
    nodes: Vec<Node<'a, R::Element>>,
    focus: usize,
}

struct Node<'a, T: Clone> {
    /// Each neighbour, with the variables that occur on both sides of the edge to it.
    edges: Vec<(usize, Vec<u32>)>,
    /// The neighbour on the way to the focus, unless this is the focus or the root of a plan not yet focused.
    toward_focus: Option<usize>,
    /// The contraction of this node and of all behind it, as seen from the focus.
    layout: Layout,
    table: Cow<'a, [T]>,
}

impl<'a, R: Ring> FocusedTree<'a, R> {
    /// Contracts the network, keeping every table. `bytes` counts the memory of all trees.
    fn new(
        ring: &'a R,
        network: &Graph,
        tables: &'a [impl AsRef<[R::Element]>],
        bytes: &mut u128,
        budget: &'a Budget,
    ) -> Result<Self, Stop> {
        let mut graph = Graph { open: Vec::new(), ..network.clone() };
        let mut tables: Vec<_> = network.borrow_tables(tables).into_iter().map(Cow::Borrowed).collect();
        graph.scopes.push(Vec::new());
        tables.push(Cow::Owned(vec![product_of_counts(ring, network.unused_sizes())?.unwrap_or_else(|| ring.one())]));
        let first_probe = tables.len();
        graph.scopes.extend(network.open.iter().map(|&variable| vec![variable]).chain([Vec::new()]));
        for scope in &graph.scopes[first_probe..] {
            budget.allow(graph.entries(scope) * Entrywise::<R>::ENTRY_BYTES as u128)?;
            tables.push(Cow::Owned(vec![ring.one(); graph.entries(scope) as usize]));
        }

        let plan = Plan::search(&graph, budget)?;
        plan.check_time(2.0 * plan.cost(), Entrywise::<R>::SECONDS, budget)?;
        let entries = plan.measure(&graph.sizes).written;
        *bytes = bytes.saturating_add((entries * Entrywise::<R>::ENTRY_BYTES as f64) as u128);
        budget.allow(*bytes)?;
        if entries > MAX_ENTRIES {
            return Err(Stop::Memory(*bytes));
        }

        let leaf = |(scope, table): (&Vec<usize>, _)| {
            let layout = Layout::row_major(scope.iter().copied(), &graph.sizes);
            Node { edges: Vec::new(), toward_focus: None, layout, table }
        };
        let nodes = graph.scopes.iter().zip(tables).map(leaf).collect();
        let mut tree = FocusedTree { ring, meter: Meter::new(budget, 0.0), graph, first_probe, nodes, focus: 0 };
        for (node, step) in plan.steps() {
            let mut edges = Vec::new();
            for child in [step.left].into_iter().chain(step.right) {
                let scope: Vec<u32> = tree.nodes[child].layout.variables().map(|variable| variable as u32).collect();
                tree.nodes[child].edges.push((node, scope.clone()));
                tree.nodes[child].toward_focus = Some(node);
                edges.push((child, scope));
            }
            let (layout, table) = tree.gather(&edges, None, &step.scope)?;
            tree.nodes.push(Node { edges, toward_focus: None, layout, table: Cow::Owned(table) });
            tree.focus = node;
        }
        Ok(tree)
    }

    /// The product of the tables at the far ends of `edges`, but for that of `except`, summed down to `scope`.
    fn gather(
        &self,
        edges: &[(usize, Vec<u32>)],
        except: Option<usize>,
        scope: &[u32],
    ) -> Result<(Layout, Vec<R::Element>), Stop> {
        let sources = edges.iter().filter(|edge| Some(edge.0) != except);
        let mut sources = sources.map(|edge| (&self.nodes[edge.0].layout, &*self.nodes[edge.0].table));
        let left = sources.next().expect("a step has an operand, and the root has two");
        multiply(&Entrywise(self.ring), left, sources.next(), scope, &self.graph.sizes, &self.meter)
    }

    /// For each value of the visible variable at `place`, the total over all variables not yet fixed.
    /// If the network does not depend on that variable, there is one total for all values.
    fn totals(&mut self, place: usize) -> Result<&[R::Element], Stop> {
        let probe = self.first_probe + place;
        let path: Vec<usize> = std::iter::successors(Some(probe), |&node| self.nodes[node].toward_focus).collect();
        for pair in path.windows(2).rev() {
            let (next, node) = (pair[0], pair[1]);
            // The table of a factor is the same from wherever it is seen.
            if node >= self.graph.scopes.len() {
                let edges = &self.nodes[node].edges;
                let scope = &edges.iter().find(|edge| edge.0 == next).expect("the path follows edges").1;
                let (layout, table) = self.gather(edges, Some(next), scope)?;
                (self.nodes[node].layout, self.nodes[node].table) = (layout, Cow::Owned(table));
            }
            self.nodes[node].toward_focus = Some(next);
        }
        self.nodes[probe].toward_focus = None;
        self.focus = probe;
        Ok(&self.nodes[self.nodes[probe].edges[0].0].table)
    }

    /// Allows only `value` for the variable whose totals were last asked for.
    fn fix(&mut self, value: usize) {
        let table = self.nodes[self.focus].table.to_mut();
        table.fill(self.ring.zero());
        table[value] = self.ring.one();
    }
}
