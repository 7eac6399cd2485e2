//! The pairwise products that give a network's entries at many settings of its boundary.
//!
//! Every table has a row for each distinct setting of the boundary edges that it has absorbed, so what sequences share is
//! computed once. A vertex is such a table from the start. Each step is then a matrix product for each row of its right
//! operand, and each table is laid out as the step that uses it wants.

use crate::budget::{Budget, Stop};
use crate::isometric::Quiver;
use crate::network::{Graph, Plan};

/// The batch for which an order is planned.
const PLANNED_ROWS: usize = 64;
/// A table is rescaled once it is a product of this many vertices, or of rescaled tables.
const RESCALE_EVERY: usize = 16;
/// The entries of a row that is worth keeping in cache.
const LONG_ROW: usize = 64;

pub(super) struct Program {
    /// The first nodes.
    pub leaves: Vec<Leaf>,
    /// The other nodes. The last node has one entry in each row.
    pub steps: Vec<Step>,
}

/// A vertex as a table.
pub(super) struct Leaf {
    /// The column of a setting and the size, for each digit of a row's index.
    pub digits: Vec<[usize; 2]>,
    /// Where each entry of the table is in the vertex's tensor.
    pub places: Vec<u32>,
}

/// For each row, a `[height, depth]` matrix of the left node times a `[depth, width]` matrix of the right one.
pub(super) struct Step {
    pub left: usize,
    pub right: usize,
    pub height: usize,
    pub depth: usize,
    pub width: usize,
    /// Where each entry of a row is in the product, unless it is in its place.
    pub places: Option<Vec<u32>>,
    pub rescales: bool,
    /// Whether its rows are long and the next step takes them as they are, so that a few at a time will do.
    pub is_streamed: bool,
}

impl Program {
    /// Output `k` and input `k` of an acyclic network both take column `k` of a setting.
    pub fn new(quiver: &Quiver, budget: &Budget) -> Result<Self, Stop> {
        let mut columns = vec![None; quiver.edges().len()];
        for boundary in [quiver.outputs(), quiver.inputs()] {
            boundary.iter().enumerate().for_each(|(column, &edge)| columns[edge] = Some(column));
        }
        let inner = quiver.vertices().iter().map(|vertex| vertex.legs().filter(|&e| columns[e].is_none()).collect());
        let mut scopes: Vec<Vec<usize>> = inner.collect();
        let (count, is_tree) = (scopes.len(), quiver.is_forest() && quiver.inputs().is_empty());
        let mut pairs = if is_tree { pull_back(quiver) } else { planned(quiver, &scopes, budget)? };
        let (mut factors, mut rescales) = (vec![1; count], Vec::new());
        for pair in &mut pairs {
            let [left, right] = pair.map(|node| &scopes[node]);
            let scope = [without(left, right), without(right, left)].concat();
            budget.allow(64 * quiver.volume(&scope) as u128)?;
            if quiver.volume(&scope) > u32::MAX as usize {
                return Err(Stop::Limit("a table on the way has over 2^32 entries".into()));
            }
            // The right operand's own edges fill the vectors.
            if quiver.volume(left) > quiver.volume(right) {
                pair.reverse();
            }
            scopes.push(scope);
            let total = factors[pair[0]] + factors[pair[1]];
            rescales.push(total >= RESCALE_EVERY);
            factors.push(if total >= RESCALE_EVERY { 1 } else { total });
        }
        // From the last step back, each orders the edges of its operands.
        let mut steps: Vec<Step> = Vec::new();
        for (at, &[left, right]) in pairs.iter().enumerate().rev() {
            budget.poll()?;
            let wanted = &scopes[count + at];
            let (rows, columns) = (without(wanted, &scopes[right]), without(wanted, &scopes[left]));
            let (terms, made) = (without(&scopes[left], wanted), [&rows[..], &columns].concat());
            let places = (made != *wanted).then(|| places(quiver, &made, wanted));
            let [height, depth, width] = [&rows, &terms, &columns].map(|edges| quiver.volume(edges));
            let feeds_next = steps.last().is_some_and(|next| next.right == count + at && !next.is_streamed);
            let is_streamed = feeds_next && places.is_none() && !rescales[at] && height * width >= LONG_ROW;
            steps.push(Step { left, right, height, depth, width, places, rescales: rescales[at], is_streamed });
            (scopes[left], scopes[right]) = ([&rows[..], &terms].concat(), [terms, columns].concat());
        }
        steps.reverse();
        let leaves = quiver.vertices().iter().zip(&scopes).map(|(vertex, scope)| {
            let legs: Vec<usize> = vertex.legs().collect();
            let fixed = without(&legs, scope);
            let digits = fixed.iter().filter_map(|&edge| Some([columns[edge]?, quiver.edges()[edge].size])).collect();
            Leaf { digits, places: places(quiver, &legs, &[&fixed[..], scope].concat()) }
        });
        Ok(Program { leaves: leaves.collect(), steps })
    }

    /// The entries in one row of each step's result.
    pub fn row_sizes(&self) -> impl Iterator<Item = usize> {
        self.steps.iter().map(|step| step.height * step.width)
    }
}

fn without(edges: &[usize], others: &[usize]) -> Vec<usize> {
    edges.iter().copied().filter(|edge| !others.contains(edge)).collect()
}

/// For each entry of a row-major table over `wanted`, its place in one over the same edges in the order `given`.
fn places(quiver: &Quiver, given: &[usize], wanted: &[usize]) -> Vec<u32> {
    wanted.iter().fold(vec![0], |outer, edge| {
        let after = given.iter().position(|other| other == edge).expect("the same edges") + 1;
        let (size, stride) = (quiver.edges()[*edge].size as u32, quiver.volume(&given[after..]) as u32);
        outer.iter().flat_map(|&base| (0..size).map(move |value| base + value * stride)).collect()
    })
}

/// In a tree a sequence pulls back to a product state: a vector on each edge, from those on the edges below it.
fn pull_back(quiver: &Quiver) -> Vec<[usize; 2]> {
    let (count, mut pairs) = (quiver.vertices().len(), Vec::new());
    let mut join = |a: usize, b: usize| {
        pairs.push([b, a]);
        count + pairs.len() - 1
    };
    let (mut pulled, mut roots) = (vec![0; count], Vec::new());
    for at in quiver.layers().expect("it is acyclic").into_iter().rev().flatten() {
        let vertex = &quiver.vertices()[at];
        pulled[at] = vertex.outputs.iter().filter_map(|&edge| Some(pulled[quiver.target(edge)?])).fold(at, &mut join);
        roots.extend(vertex.inputs.is_empty().then_some(pulled[at]));
    }
    roots.into_iter().reduce(join);
    pairs
}

/// The engine's order, for a graph in which one more variable stands for the rows.
fn planned(quiver: &Quiver, scopes: &[Vec<usize>], budget: &Budget) -> Result<Vec<[usize; 2]>, Stop> {
    let row = quiver.edges().len();
    let mut graph = Graph { sizes: vec![1; row], scopes: scopes.to_vec(), open: vec![row] };
    scopes.iter().flatten().for_each(|&edge| graph.sizes[edge] = quiver.edges()[edge].size);
    graph.sizes.push(PLANNED_ROWS);
    for (scope, vertex) in graph.scopes.iter_mut().zip(quiver.vertices()) {
        scope.extend((scope.len() < vertex.legs().count()).then_some(row));
    }
    Ok(Plan::search(&graph, budget)?.pairs())
}
