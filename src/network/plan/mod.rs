//! The order of contraction: a tree of pairwise products, and the search for a cheap one.

mod anneal;
mod order;
#[cfg(test)]
mod tests;
mod tree;

use super::Graph;
use crate::budget::{Budget, Stop};
use anneal::Annealer;
use smallvec::SmallVec;
use std::fmt;
use tree::Tree;

/// The variables of a table, in increasing order, without those of size one.
pub(super) type Scope = SmallVec<[u32; 4]>;

/// The order in which to multiply the factors of one graph.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The scope of every factor. Factors are the first nodes, and the results of steps follow.
    inputs: Vec<Scope>,
    /// In post-order.
    steps: Vec<Step>,
    cost: f64,
    width: f64,
    peak: f64,
}

/// The product of two nodes, or one node alone, summed down to a scope.
#[derive(Clone, Debug)]
pub(super) struct Step {
    /// The larger operand.
    pub left: usize,
    pub right: Option<usize>,
    pub scope: Scope,
}

/// What a plan takes.
#[derive(Default)]
pub(super) struct Measure {
    /// Multiply-adds.
    pub cost: f64,
    /// The most entries that are held at once, apart from the factors.
    pub peak: f64,
    /// The entries of all results of steps.
    pub written: f64,
}

/// The number of entries over some variables. It may be infinite.
pub(super) fn entries<'a>(variables: impl IntoIterator<Item = &'a u32>, sizes: &[usize]) -> f64 {
    variables.into_iter().map(|&variable| sizes[variable as usize] as f64).product()
}

/// The variables of two increasing lists, in increasing order.
fn union<'a>(mut a: &'a [u32], mut b: &'a [u32]) -> impl Iterator<Item = &'a u32> {
    std::iter::from_fn(move || {
        let least = a.first().into_iter().chain(b.first()).min()?;
        a = &a[usize::from(a.first() == Some(least))..];
        b = &b[usize::from(b.first() == Some(least))..];
        Some(least)
    })
}

/// How many rotations, of about 100 ns each, to spend on a tree with this score.
fn worthwhile_moves(score: f64) -> f64 {
    match score {
        ..1e14 => (score / 100.0).min(12.0 * score.sqrt()).max(score / 500.0).min(1.6e7),
        // Only a great gain would bring it within reach, and a refusal should come at once.
        ..1e18 => 1e6,
        _ => 0.0,
    }
}

impl Plan {
    /// Finds a plan, the same on every run. The effort follows the cost that a better plan might save.
    pub fn search(graph: &Graph, budget: &Budget) -> Result<Plan, Stop> {
        let start = Tree::new(graph);
        let neighbours = start.neighbours();
        let mut best = start.clone().eliminate(&order::smallest_first(&neighbours, graph, budget)?, budget)?;
        let scopes: Vec<&[u32]> = start.roots().map(|root| &start.node(root).scope[..]).collect();
        if scopes.len() > 2 && best.score() >= 2000.0 * graph.scopes.len() as f64 {
            for layers in order::layers(&scopes, graph.sizes.len()) {
                budget.poll()?;
                let tree = start.clone().absorb(&layers);
                if tree.score() < best.score() {
                    best = tree;
                }
            }
        }
        for seed in 0..16 {
            if best.score() < 2000.0 * (seed + 1) as f64 * graph.scopes.len() as f64 {
                break;
            }
            let tree = start.clone().eliminate(&order::sweep(&neighbours, graph, seed), budget)?;
            if tree.score() < best.score() {
                best = tree;
            }
        }
        // Each round is twice as long as the last and starts from the best tree so far.
        let (mut annealer, steps) = (Annealer::new(&start), (best.nodes.len() - start.nodes.len()) as f64);
        let (mut spent, mut moves, mut heat, mut idle) = (0.0, 8.0 * steps, 0.0, 0);
        while steps > 1.0 && idle < 2 && spent + moves <= worthwhile_moves(best.score()) {
            let mut tree = best.clone();
            annealer.run(&mut tree, moves, heat, budget)?;
            // Two long rounds that gain little end the search.
            idle = if moves > 5e5 && tree.score() > 0.9 * best.score() { idle + 1 } else { 0 };
            if tree.score() < best.score() {
                best = tree;
            }
            (spent, moves, heat) = (spent + moves, 2.0 * moves, 0.3);
        }
        Ok(best.into_plan().checked(&graph.scopes, graph))
    }

    /// The plan with these steps.
    pub(super) fn new(inputs: Vec<Scope>, steps: Vec<Step>, graph: &Graph) -> Plan {
        let bits = |variable: usize| (graph.sizes[variable].max(1) as f64).log2();
        let result = graph.open.iter().fold(0.0, |sum, &variable| sum + bits(variable));
        let scopes = inputs.iter().chain(steps.iter().map(|step| &step.scope));
        let width = scopes.fold(result, |width: f64, scope| match entries(scope, &graph.sizes) {
            finite if finite.is_finite() => width.max(finite.log2()),
            _ => width.max(scope.iter().map(|&variable| bits(variable as usize)).sum()),
        });
        let plan = Plan { inputs, steps, cost: 0.0, width, peak: 0.0 };
        let Measure { cost, peak, .. } = plan.measure(&graph.sizes);
        Plan { cost, peak, ..plan }
    }

    /// Panics unless the plan contracts factors over `scopes`, so that no fault of the search can change a result.
    pub(super) fn checked(self, scopes: &[Vec<usize>], graph: &Graph) -> Plan {
        assert!(self.contracts(scopes, graph), "the plan does not contract its graph");
        self
    }

    /// Each table must be used once, and one be left. A step may sum a variable only if that is not open and no other
    /// table has it, for then it may be summed first, by the distributive law.
    fn contracts(&self, scopes: &[Vec<usize>], Graph { open, sizes, .. }: &Graph) -> bool {
        let mut holders = vec![0u32; sizes.len()];
        open.iter().for_each(|&variable| holders[variable] += 1);
        let is_increasing = |scope: &[u32]| scope.is_sorted_by(|a, b| a < b);
        for (input, scope) in self.inputs.iter().zip(scopes) {
            let mut expected: Scope = scope.iter().filter(|&&v| sizes[v] > 1).map(|&v| v as u32).collect();
            expected.sort_unstable();
            if *input != expected || !is_increasing(input) {
                return false;
            }
            input.iter().for_each(|&variable| holders[variable as usize] += 1);
        }
        let mut is_unused = vec![true; self.inputs.len()];
        for step in &self.steps {
            for operand in [step.left].into_iter().chain(step.right) {
                if !is_unused.get_mut(operand).is_some_and(std::mem::take) {
                    return false;
                }
                self.scope(operand).iter().for_each(|&variable| holders[variable as usize] -= 1);
            }
            let met = union(self.scope(step.left), step.right.map_or(&[], |right| self.scope(right)));
            let mut kept = step.scope.iter().peekable();
            let is_sound = met.into_iter().all(|v| kept.next_if_eq(&v).is_some() || holders[*v as usize] == 0);
            if !is_sound || kept.next().is_some() {
                return false;
            }
            step.scope.iter().for_each(|&variable| holders[variable as usize] += 1);
            is_unused.push(true);
        }
        let ends_well = is_unused.pop().is_none()
            || self.scope(is_unused.len()).iter().all(|&variable| holders[variable as usize] == 2);
        self.inputs.len() == scopes.len() && ends_well && !is_unused.contains(&true)
    }

    /// The number of multiply-adds. It is infinite beyond the range of a float.
    pub fn cost(&self) -> f64 {
        self.cost
    }

    /// The binary logarithm of the number of entries in the largest table.
    pub fn width(&self) -> f64 {
        self.width
    }

    /// The two operands of each product, for a contraction made elsewhere. Factors are the first nodes, and products follow.
    pub fn pairs(&self) -> Vec<[usize; 2]> {
        let (mut nodes, mut pairs): (Vec<usize>, _) = ((0..self.inputs.len()).collect(), Vec::new());
        for step in &self.steps {
            pairs.extend(step.right.map(|right| [nodes[step.left], nodes[right]]));
            nodes.push(step.right.map_or(nodes[step.left], |_| self.inputs.len() + pairs.len() - 1));
        }
        pairs
    }

    /// See [`Measure::peak`].
    pub(super) fn peak(&self) -> f64 {
        self.peak
    }

    /// Each step, with the node that it makes.
    pub(super) fn steps(&self) -> impl Iterator<Item = (usize, &Step)> {
        (self.inputs.len()..).zip(&self.steps)
    }

    /// The variables of a node.
    pub(super) fn scope(&self, node: usize) -> &[u32] {
        self.inputs.get(node).unwrap_or_else(|| &self.steps[node - self.inputs.len()].scope)
    }

    /// The multiply-adds of one step.
    pub(super) fn step_cost(&self, step: &Step, sizes: &[usize]) -> f64 {
        entries(union(self.scope(step.left), step.right.map_or(&[], |right| self.scope(right))), sizes)
    }

    /// What the plan takes if the variables have these `sizes`.
    pub(super) fn measure(&self, sizes: &[usize]) -> Measure {
        let mut measure = Measure::default();
        let mut held = 0.0;
        for step in &self.steps {
            let result = entries(&step.scope, sizes);
            measure.cost += self.step_cost(step, sizes);
            measure.written += result;
            measure.peak = measure.peak.max(held + result);
            let used = [step.left].into_iter().chain(step.right).filter(|&node| node >= self.inputs.len());
            held += result - used.map(|node| entries(self.scope(node), sizes)).sum::<f64>();
        }
        measure
    }

    /// The summed variable whose fixing does most to shrink the large tables, and then least to repeat work.
    pub(super) fn best_slice(&self, sizes: &[usize]) -> Option<usize> {
        let mut scores = vec![0.0; sizes.len()];
        for step in &self.steps {
            let size = entries(&step.scope, sizes);
            let weight = size * (size + self.step_cost(step, sizes) / 16.0);
            step.scope.iter().for_each(|&variable| scores[variable as usize] += weight);
        }
        self.steps.last()?.scope.iter().for_each(|&open| scores[open as usize] = 0.0);
        let useful = (0..sizes.len()).filter(|&variable| sizes[variable] > 1 && scores[variable] > 0.0);
        useful.max_by(|&a, &b| scores[a].total_cmp(&scores[b]))
    }

    /// Fails if `cost` multiply-adds, of at least `seconds` each on one thread, cannot finish in time.
    pub(super) fn check_time(&self, cost: f64, seconds: f64, budget: &Budget) -> Result<(), Stop> {
        let needed = cost * seconds;
        // Asking for the number of threads starts them, which a small plan should not pay for.
        if needed > 0.01 && needed / rayon::current_num_threads() as f64 > budget.remaining().as_secs_f64() {
            let (width, cost) = (self.width, Count(cost));
            return Err(Stop::Limit(format!(
                "the best contraction found has width {width:.1} and takes {cost} multiply-adds, too many for the \
                 time allowed (see --timeout)"
            )));
        }
        Ok(())
    }
}

/// A count that may be huge.
struct Count(f64);

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            count if count < 1e6 => write!(f, "{count}"),
            count if count.is_finite() => write!(f, "{count:.1e}"),
            _ => write!(f, "over 1e308"),
        }
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let factors = self.inputs.len();
        let plural = if factors == 1 { "" } else { "s" };
        write!(f, "{factors} factor{plural}, width {:.1}, {} multiply-adds", self.width, Count(self.cost))
    }
}
