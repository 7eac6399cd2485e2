//! The networks of a statement's sums: which spins meet in a factor.

use crate::budget::{Budget, Stop, within_limits};
use crate::evaluate::{Effort, Evaluator};
use crate::expand::{Expander, Sketch, Sum};
use crate::syntax::{Program, Span, Statement};
use crate::term::Var;
use std::collections::{BTreeMap, BTreeSet};

/// Of the sizes at which a sum occurs, the largest with this many factors at most is chosen, or else the smallest.
const LEGIBLE: usize = 40;
const MAX_FACTORS: usize = 2000;
/// The most evaluations of one sum that are looked at.
const MAX_INSTANCES: usize = 64;

/// A sum of products, at one size.
#[derive(Clone, Debug)]
pub struct Network {
    /// The body of the sum in the source.
    pub span: Span,
    /// The whole numbers that local names had.
    pub sizes: Vec<(String, String)>,
    /// Its variables.
    pub spins: Vec<Spin>,
    /// The spins of each factor that has two or more.
    pub factors: Vec<Vec<usize>>,
    /// How many evaluations of the sum it joins, by the free spins that they share.
    pub copies: usize,
}

/// A variable of a network.
#[derive(Clone, Debug)]
pub struct Spin {
    /// Its name in the source.
    pub name: String,
    /// Its place, if the name is an array.
    pub place: Option<usize>,
    /// Whether it is summed over, and not free.
    pub is_summed: bool,
}

/// Evaluations of one sum that share free spins.
#[derive(Default)]
struct Group<'s> {
    sums: Vec<&'s Sum>,
    free: BTreeSet<Var>,
    factors: BTreeSet<Vec<Var>>,
}

/// A network for each `sum` over spins that a statement reaches. It recurses, so call it on a large stack.
pub fn networks(program: &Program, statement: &Statement, budget: &Budget) -> Result<Vec<Network>, Stop> {
    let mut expander = Expander::new(program, budget);
    let sketch = expander.sketch(statement)?;
    let mut by_place = BTreeMap::<_, Vec<&Sum>>::new();
    sketch.sums.iter().for_each(|sum| by_place.entry((sum.span.source, sum.span.start)).or_default().push(sum));
    let mut networks = Vec::new();
    for sums in by_place.values() {
        let (mut groups, mut seen) = (Vec::<Group>::new(), BTreeSet::new());
        for &sum in sums {
            let free = expander.terms.free(sum.summand).iter().copied().filter(|spin| !sum.variables.contains(spin));
            let free: BTreeSet<Var> = free.collect();
            if seen.len() == MAX_INSTANCES || !seen.insert((free.clone(), sum.variables.len())) {
                continue;
            }
            let factors = Evaluator::new(&mut expander.terms, Effort::LEAST, budget).factor_scopes(sum.summand);
            let factors = within_limits(factors)?.flatten();
            let factors = factors.into_iter().flatten().filter(|scope| scope.len() > 1).collect();
            let mut group = Group { sums: vec![sum], free, factors };
            for other in groups.extract_if(.., |other| !other.free.is_disjoint(&group.free)).collect::<Vec<_>>() {
                group.sums.extend(other.sums);
                group.free.extend(other.free);
                group.factors.extend(other.factors);
            }
            groups.push(group);
        }
        // A factor of every spin leaves no structure to see.
        let is_whole = |group: &Group| {
            let spins: BTreeSet<&Var> = group.factors.iter().flatten().collect();
            group.factors.iter().any(|factor| factor.len() == spins.len())
        };
        groups.retain(|group| (2..=MAX_FACTORS).contains(&group.factors.len()) && !is_whole(group));
        let legible = groups.iter().filter(|group| group.factors.len() <= LEGIBLE).max_by_key(|g| g.factors.len());
        let chosen = legible.or(groups.iter().min_by_key(|group| group.factors.len()));
        networks.extend(chosen.and_then(|group| network(group, &sketch)));
    }
    Ok(networks)
}

/// None if a variable has no name in the source, as the index of a matrix product has none.
fn network(group: &Group, sketch: &Sketch) -> Option<Network> {
    let summed = group.sums.iter().flat_map(|sum| &sum.variables);
    let variables: Vec<Var> = group.free.iter().chain(summed).copied().collect::<BTreeSet<_>>().into_iter().collect();
    let spin = |variable: &Var| {
        let (name, place) = sketch.names.get(variable)?.clone();
        Some(Spin { name, place, is_summed: !group.free.contains(variable) })
    };
    let factor = |scope: &Vec<Var>| scope.iter().map(|variable| variables.binary_search(variable).ok()).collect();
    let shared = group.sums[0].sizes.iter().filter(|size| group.sums.iter().all(|sum| sum.sizes.contains(size)));
    Some(Network {
        span: group.sums[0].span,
        sizes: shared.map(|(name, value)| (name.clone(), value.to_string())).collect(),
        spins: variables.iter().map(spin).collect::<Option<_>>()?,
        factors: group.factors.iter().map(factor).collect::<Option<_>>()?,
        copies: group.sums.len(),
    })
}
