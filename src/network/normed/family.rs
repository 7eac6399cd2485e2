//! A sum of networks that each differ from one *base* in a few factors, as the terms of a local energy do.
//!
//! A variant's changes lie below one node of the base's plan, its *anchor*, and above that node it is the base. Since
//! contraction is linear in each table, the variants below a node are added up there, and travel on as one table. So all
//! of them cost about three times the base, as a matrix product operator would.

use super::table::{Pass, Table};
use crate::budget::{Budget, Stop};
use crate::network::{Graph, Plan};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// The most factors that a variant adds to the base and removes from it.
const MAX_CHANGES: usize = 16;

/// A network whose tables are given by their numbers in a list. Equal numbers mean equal tables.
#[derive(Clone)]
pub struct Addend {
    /// Its shape.
    pub graph: Graph,
    /// The table of each factor.
    pub tables: Vec<usize>,
}

/// The variables of a factor, and the number of its table.
type Factor = (Vec<usize>, usize);

impl Addend {
    fn factors(&self) -> impl Iterator<Item = Factor> {
        self.graph.scopes.iter().cloned().zip(self.tables.iter().copied())
    }
}

#[derive(Default)]
struct Variant {
    /// Places among the base's factors. Some factor is added for them, and each of their variables is in one.
    removed: Vec<usize>,
    added: Vec<Factor>,
}

/// The sum of some variants of one network.
pub struct Family {
    /// The network that is planned. It need not be in the sum.
    pub base: Addend,
    variants: Vec<Variant>,
}

/// A variant's part below its anchor, as a network of its own.
pub(super) struct Patch {
    anchor: usize,
    /// Its first factors are these nodes of the base.
    nodes: Vec<usize>,
    added: Vec<Factor>,
    plan: Plan,
}

impl Family {
    /// One network.
    pub fn of(base: Addend) -> Family {
        Family { base, variants: vec![Variant::default()] }
    }

    /// The family around the factors that most of the networks have, and the places of the networks that are left out.
    pub fn gather(addends: &[Addend]) -> Option<(Family, Vec<usize>)> {
        let Graph { sizes, open, .. } = &addends[addends.len() / 2].graph;
        let is_alike = |addend: &&Addend| addend.graph.sizes == *sizes && addend.graph.open == *open;
        // A repeated factor counts as another each time.
        let numbered = |addend: &Addend| {
            let mut seen = FxHashMap::<Factor, usize>::default();
            let number = |factor: Factor| (factor.clone(), *seen.entry(factor).and_modify(|n| *n += 1).or_default());
            addend.factors().map(number).collect::<Vec<_>>()
        };
        let lists: Vec<_> = addends.iter().map(|addend| Some(addend).filter(is_alike).map(numbered)).collect();
        let (mut counts, mut shared) = (FxHashMap::<_, usize>::default(), Vec::new());
        let majority = lists.iter().flatten().count() / 2 + 1;
        for factor in lists.iter().flatten().flatten() {
            let count = counts.entry(factor).or_default();
            *count += 1;
            shared.extend((*count == majority).then_some(factor));
        }
        let places: FxHashMap<_, usize> = shared.iter().copied().zip(0..).collect();
        let variant = |list: &Vec<(Factor, usize)>| {
            let (mut is_removed, mut added) = (vec![true; shared.len()], Vec::new());
            for factor in list {
                match places.get(factor) {
                    Some(&place) => is_removed[place] = false,
                    None => added.push(factor.0.clone()),
                }
            }
            let removed: Vec<usize> = (0..shared.len()).filter(|&place| is_removed[place]).collect();
            let is_added = |variable: &usize| added.iter().any(|factor| factor.0.contains(variable));
            let fits = removed.len() + added.len() <= MAX_CHANGES
                && (removed.is_empty() || !added.is_empty())
                && removed.iter().all(|&place| shared[place].0.0.iter().all(is_added));
            fits.then_some(Variant { removed, added })
        };
        let (mut variants, mut others) = (Vec::new(), Vec::new());
        for (place, list) in lists.iter().enumerate() {
            match list.as_ref().and_then(variant) {
                Some(variant) => variants.push(variant),
                None => others.push(place),
            }
        }
        let (scopes, tables): (Vec<_>, _) = shared.into_iter().map(|(factor, _)| factor.clone()).unzip();
        let has_all = (0..sizes.len()).eq(scopes.iter().flatten().copied().collect::<BTreeSet<_>>());
        let base = Addend { graph: Graph { sizes: sizes.clone(), scopes, open: open.clone() }, tables };
        (has_all && variants.len() > 1 && !base.tables.is_empty()).then_some((Family { base, variants }, others))
    }

    /// How many networks it has.
    pub fn count(&self) -> usize {
        self.variants.len()
    }

    /// The numbers of all its tables.
    pub(super) fn tables(&self) -> impl Iterator<Item = usize> {
        let added = self.variants.iter().flat_map(|variant| &variant.added).map(|factor| factor.1);
        self.base.tables.iter().copied().chain(added)
    }

    /// The patch of each variant, for this plan of the base.
    ///
    /// A leaf is *marked* if it is removed, or is picked to hold a variable that only added factors bring. No subtree
    /// without a mark has then summed a variable of the patch, and the anchor has kept those that are met outside it.
    pub(super) fn patches(&self, plan: &Plan, budget: &Budget) -> Result<Vec<Patch>, Stop> {
        let Graph { sizes, scopes, .. } = &self.base.graph;
        let (mut parents, mut children) = (FxHashMap::default(), FxHashMap::default());
        for (node, step) in plan.steps() {
            let operands: Vec<usize> = [step.left].into_iter().chain(step.right).collect();
            parents.extend(operands.iter().map(|&operand| (operand, node)));
            children.insert(node, operands);
        }
        let root = scopes.len() + children.len() - 1;
        let patch = |Variant { removed, added }: &Variant| {
            let mut marked: BTreeSet<usize> = removed.iter().copied().collect();
            for variable in added.iter().flat_map(|factor| &factor.0) {
                if !marked.iter().any(|&leaf| scopes[leaf].contains(variable)) {
                    marked.extend(scopes.iter().position(|scope| scope.contains(variable)));
                }
            }
            let mut nodes: Vec<usize> = marked.iter().copied().filter(|leaf| !removed.contains(leaf)).collect();
            // A node comes after its operands, so the paths meet if the lowest always climbs.
            let mut climbers = marked.clone();
            while climbers.len() > 1 {
                let parent = parents[&climbers.pop_first().expect("there are two")];
                climbers.insert(parent);
                marked.insert(parent);
            }
            nodes.extend(marked.iter().filter_map(|node| children.get(node)).flatten().filter(|n| !marked.contains(n)));
            nodes.extend(marked.is_empty().then_some(root));
            let anchor = climbers.first().copied().unwrap_or(root);
            let scope = |node: usize| Vec::from_iter(plan.scope(node).iter().map(|&variable| variable as usize));
            let scopes = nodes.iter().map(|&node| scope(node)).chain(added.iter().map(|factor| factor.0.clone()));
            let graph = Graph { sizes: sizes.clone(), scopes: scopes.collect(), open: scope(anchor) };
            Ok(Patch { anchor, nodes, added: added.clone(), plan: Plan::search(&graph, budget)? })
        };
        self.variants.iter().map(patch).collect()
    }

    /// The sum of the variants. `leaf` gives a table, by its number, over some variables.
    pub(super) fn run(
        &self,
        plan: &Plan,
        patches: &[Patch],
        pass: &Pass,
        leaf: &dyn Fn(&[usize], usize) -> Table,
    ) -> Result<Table, Stop> {
        let count = self.base.tables.len() + plan.steps().count();
        // How often each table of the base will still be read.
        let (mut reads, mut anchored) = (vec![1usize; count], vec![Vec::new(); count]);
        for patch in patches {
            patch.nodes.iter().for_each(|&node| reads[node] += 1);
            anchored[patch.anchor].push(patch);
        }
        let mut tables: Vec<Option<Table>> =
            self.base.factors().map(|(scope, table)| Some(leaf(&scope, table))).collect();
        let (mut sums, mut steps) = (Vec::<Option<Table>>::new(), plan.steps());
        for (node, anchored) in anchored.into_iter().enumerate() {
            let (mut parts, mut used) = (Vec::new(), Vec::new());
            if node == tables.len() {
                let (_, step) = steps.next().expect("it makes this node");
                let base = |node: usize| tables[node].as_ref().expect("it is still to be read");
                let product = |left: &Table, right: Option<&Table>| run_step(pass, left, right, &step.scope);
                let (left, right) = (base(step.left), step.right.map(base));
                parts.extend(sums[step.left].take().map(|sum| product(&sum, right)).transpose()?);
                let other = step.right.and_then(|right| sums[right].take());
                parts.extend(other.map(|sum| product(left, Some(&sum))).transpose()?);
                let table = product(left, right)?;
                tables.push(Some(table));
                used.extend([step.left].into_iter().chain(step.right));
            }
            for patch in anchored {
                let own = patch.nodes.iter().map(|&node| tables[node].clone().expect("it is still to be read"));
                let mut operands: Vec<Table> =
                    own.chain(patch.added.iter().map(|(scope, n)| leaf(scope, *n))).collect();
                for (_, step) in patch.plan.steps() {
                    let table = run_step(pass, &operands[step.left], step.right.map(|at| &operands[at]), &step.scope)?;
                    operands.push(table);
                }
                parts.push(operands.pop().expect("a patch has an operand"));
                used.extend(&patch.nodes);
            }
            for node in used {
                reads[node] -= 1;
                tables[node].take_if(|_| reads[node] == 0);
            }
            sums.push(parts.into_iter().reduce(|a, b| pass.plus(&a, &b)));
        }
        Ok(sums.pop().flatten().expect("there is a variant"))
    }
}

fn run_step(pass: &Pass, left: &Table, right: Option<&Table>, scope: &[u32]) -> Result<Table, Stop> {
    let kept = |variable: usize| scope.contains(&(variable as u32));
    match right {
        Some(right) => pass.times(left, right, &kept),
        None => Ok(pass.summed(left, &kept)?.unwrap_or_else(|| left.clone())),
    }
}
