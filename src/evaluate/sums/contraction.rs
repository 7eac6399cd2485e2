//! Plans and contracts the networks that lowering gives.

use super::lowering::Product;
use super::sources::{Source, Sources, WORTH_SHARING};
use crate::budget::{Stop, within_limits};
use crate::evaluate::{Evaluator, Scalar};
use crate::network::{Addend, Family, Graph, Plan, Wish, support};
use crate::network::{contract, contract_balls, contract_cyclotomic, contract_normed};
use crate::number::{Ball, Semiring};
use crate::term::{Term, Var};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// What one entry of a factor's table costs, in multiply-adds of a contraction.
const ENTRY_COST: f64 = 20.0;
/// The multiply-adds that a contraction in symbols may take, for each term that the effort allows.
const SYMBOLIC_COST: f64 = 256.0;
/// An exact contraction of fewer seconds than this is done though an enclosure would do.
const EXACT_SECONDS: f64 = 5e-3;
/// With so many factors, a result that has lost its digits is sought again with errors in norm.
const LONG_CHAIN: usize = 16;
/// So many networks are compared for the factors that they share, if none of those has more entries than this.
const MANY_NETWORKS: usize = 4;
const MAX_SHARED: u128 = 1 << 20;

/// A network with its variables numbered.
pub(in crate::evaluate) struct Network {
    pub graph: Graph,
    pub factors: Vec<Term>,
    pub plan: Plan,
}

impl Evaluator<'_> {
    /// The networks of the sum of `products` over `summed`, unless plain enumeration is as cheap. In each graph the first
    /// variables are `open` and then `summed`.
    pub(in crate::evaluate) fn networks(
        &mut self,
        products: &[Product],
        summed: &[Var],
        open: &[Var],
    ) -> Result<Option<Vec<Network>>, Stop> {
        let outer = [open, summed].concat();
        let cases: f64 = outer.iter().map(|&variable| self.terms.size(variable) as f64).product();
        let factors = || products.iter().flat_map(|product| &product.factors);
        let tabulating: f64 = factors().map(|&factor| self.width(factor) as f64).sum();
        let has_inner_sums = products.iter().any(|product| !product.bound.is_empty());
        // Each case of an enumeration repeats the sums inside it.
        let enumerating = cases * if has_inner_sums { factors().count() as f64 } else { 1.0 };
        if tabulating >= enumerating || factors().any(|&factor| self.width(factor) > u128::from(u32::MAX)) {
            return Ok(None);
        }
        let mut networks = Vec::new();
        let mut cost = tabulating * ENTRY_COST;
        for product in products {
            let graph = self.graph(product, &outer, open.len());
            let plan = Plan::search(&graph, self.numbers.budget)?;
            cost += plan.cost();
            networks.push(Network { graph, factors: product.factors.clone(), plan });
        }
        let is_cheaper = cost < cases * factors().count() as f64 * ENTRY_COST || cases.is_infinite();
        Ok(is_cheaper.then_some(networks))
    }

    /// About the fewest multiply-adds that a plan can take. Some variable must be summed before all others of a
    /// set, so some table is over it and its neighbours in the set; the best such set is found by peeling.
    pub(in crate::evaluate) fn least_work(&self, products: &[Product]) -> f64 {
        let densest = |product: &Product| {
            let mut neighbours = FxHashMap::<Var, FxHashSet<Var>>::default();
            for scope in product.factors.iter().map(|&factor| self.scope(factor)).filter(|scope| scope.len() <= 64) {
                scope.iter().for_each(|&variable| neighbours.entry(variable).or_default().extend(&scope));
            }
            let mut queue: BTreeSet<(usize, Var)> = neighbours.iter().map(|(&v, set)| (set.len(), v)).collect();
            let mut work = 1f64;
            while let Some((_, variable)) = queue.pop_first() {
                let set = neighbours.remove(&variable).unwrap_or_default();
                work = work.max(set.iter().map(|&other| self.terms.size(other) as f64).product());
                for (other, rest) in
                    set.iter().filter_map(|other| Some((*other, neighbours.remove(other)?))).collect::<Vec<_>>()
                {
                    queue.remove(&(rest.len(), other));
                    queue.insert((rest.len() - 1, other));
                    neighbours.entry(other).or_insert(rest).remove(&variable);
                }
            }
            work
        };
        products.iter().map(densest).fold(1.0, f64::max)
    }

    fn graph(&self, product: &Product, outer: &[Var], open: usize) -> Graph {
        let variables = || outer.iter().chain(&product.bound);
        let numbers: FxHashMap<Var, usize> = variables().copied().zip(0..).collect();
        let scope = |&factor: &Term| self.scope(factor).iter().map(|variable| numbers[variable]).collect();
        Graph {
            sizes: variables().map(|&variable| self.terms.size(variable)).collect(),
            scopes: product.factors.iter().map(scope).collect(),
            open: (0..open).collect(),
        }
    }

    pub(in crate::evaluate) fn factor_tables(&mut self, network: &Network) -> Result<Vec<Vec<Scalar>>, Stop> {
        network.factors.iter().map(|&factor| self.tabulate(factor, &self.scope(factor))).collect()
    }

    /// The sum of some networks, at each assignment of their open variables.
    pub(in crate::evaluate) fn contract(&mut self, networks: &[Network]) -> Result<Vec<Scalar>, Stop> {
        self.has_contracted = true;
        let mut total: Option<Vec<Scalar>> = None;
        for network in networks {
            let values = self.contract_one(network)?;
            total = Some(match total {
                None => values,
                Some(total) => {
                    total.iter().zip(&values).map(|(a, b)| self.numbers.add(a, b)).collect::<Result<_, _>>()?
                }
            });
        }
        Ok(total.expect("lowering gives a network"))
    }

    fn contract_one(&mut self, network: &Network) -> Result<Vec<Scalar>, Stop> {
        let (Network { graph, plan, factors }, budget) = (network, self.numbers.budget);
        let (mut sources, precision) = (Sources::default(), self.numbers.effort.precision);
        let source = |&factor: &Term| self.source(factor, &mut sources, WORTH_SHARING);
        let places: Vec<usize> = factors.iter().map(source).collect::<Result<_, _>>()?;
        let entries = factors.iter().map(|&factor| self.width(factor) as f64).sum::<f64>();
        let family = || Family::of(Addend { graph: graph.clone(), tables: places.clone() });
        let exact = self.numbers.may_enclose().then(|| exact_seconds(graph, plan, &places, &sources));
        let seconds_in_balls = |each: f64| plan.cost() * each + entries * 1e-6;
        let in_mpfr = seconds_in_balls(1e-7 * (1.0 + f64::from(precision) / 256.0));
        let in_balls = if precision <= 128 { seconds_in_balls(3e-9) } else { in_mpfr };
        let is_affordable = plan.cost() <= self.numbers.effort.terms as f64 * SYMBOLIC_COST;
        let is_exact = || sources.tables.iter().all(|source| source.exact_size().is_some());
        let rival = match exact {
            Some(Some(seconds)) => Some(seconds + entries * 2e-7).filter(|&seconds| seconds > EXACT_SECONDS),
            _ => (!is_affordable && !is_exact()).then_some(in_balls),
        };
        if let Some(seconds) = rival
            && let Some(values) = self.contract_in_norm(&family(), plan, &sources, seconds)?
        {
            return Ok(values);
        }
        let table = |(&factor, &place): (&Term, &usize)| match &sources.tables[place] {
            Source::Scalars(values) => Ok(values.clone()),
            Source::Doubles(_) => self.tabulate(factor, &self.scope(factor)),
        };
        let tables = factors.iter().zip(&places).map(table).collect::<Result<Vec<_>, _>>()?;
        let cyclotomic = convert(&tables, |value| value.as_cyclotomic().map(std::borrow::Cow::into_owned));
        if let Some(tables) = cyclotomic.filter(|tables| self.numbers.is_small_field(tables)) {
            self.explain(network, "cyclotomic numbers".to_owned());
            // Balls are slower still, so a plan that is too long for these is too long.
            return Ok(contract_cyclotomic(graph, plan, tables, budget)?.into_iter().map(Scalar::from).collect());
        }
        if is_affordable && !tables.iter().flatten().any(|value| matches!(value, Scalar::Ball(_))) {
            self.explain(network, "symbols".to_owned());
            if let Some(values) = within_limits(contract(&self.numbers, graph, plan, &tables, budget))? {
                return Ok(values);
            }
        }
        self.numbers.note_enclosures(plan.cost() as u32);
        self.explain(network, format!("balls of {precision} bits"));
        let tables: Vec<Vec<Ball>> =
            convert(&tables, |value| Some(self.numbers.ball(value).into_owned())).expect("all are");
        let balls = contract_balls(precision, graph, plan, tables, budget)?;
        // Along a chain, a radius for each entry may have outgrown them all.
        if factors.len() >= LONG_CHAIN
            && balls.iter().all(|ball| !ball.is_exact_zero() && ball.accuracy_bits() < i64::from(self.aim))
            && let Some(values) = self.contract_in_norm(&family(), plan, &sources, 4.0 * in_mpfr)?
        {
            let narrower = |(value, ball): (Scalar, Ball)| {
                if self.numbers.ball(&value).encloses(&ball) { ball.into() } else { value }
            };
            return Ok(values.into_iter().zip(balls).map(narrower).collect());
        }
        Ok(balls.into_iter().map(Scalar::from).collect())
    }

    /// The table of a family on products of doubles, unless that would take more than so many seconds.
    fn contract_in_norm(
        &mut self,
        family: &Family,
        plan: &Plan,
        sources: &Sources,
        seconds: f64,
    ) -> Result<Option<Vec<Scalar>>, Stop> {
        let (Addend { graph, tables }, budget) = (&family.base, self.numbers.budget);
        let (source, bits) = (|table: usize, planes| sources.tables[table].dense(planes, &self.numbers), self.aim + 6);
        let Some(mut balls) = contract_normed(family, plan, &source, Wish { bits, seconds }, budget)? else {
            return Ok(None);
        };
        if family.count() == 1 && !balls.iter().all(Ball::excludes_zero) {
            let tables: Vec<Vec<bool>> = tables.iter().map(|&table| sources.tables[table].support()).collect();
            if tables.iter().any(|table| table.contains(&false)) {
                let zeros = balls.iter_mut().zip(support(graph, plan, &tables, budget)?).filter(|pair| !pair.1);
                zeros.for_each(|(ball, _)| *ball = Ball::zero());
            }
        }
        let variants = if family.count() > 1 { format!(", with {} variants", family.count()) } else { String::new() };
        self.explain_plan(graph, plan, format!("products of doubles to {bits} bits{variants}"));
        self.numbers.note_enclosures(u32::MAX);
        self.numbers.give_up_exactness();
        Ok(Some(balls.into_iter().map(Scalar::from).collect()))
    }

    /// The sum of many networks over `summed`, if most differ in a few factors and an enclosure is called for.
    pub(in crate::evaluate) fn family_sum(
        &mut self,
        products: &[Product],
        summed: &[Var],
    ) -> Result<Option<Scalar>, Stop> {
        let factors = || products.iter().flat_map(|product| &product.factors);
        if products.len() < MANY_NETWORKS || factors().any(|&factor| self.width(factor) > MAX_SHARED) {
            return Ok(None);
        }
        let mut sources = Sources::default();
        let mut addend = |this: &mut Self, product: &Product| {
            let tables = product.factors.iter().map(|&factor| this.source(factor, &mut sources, 1));
            let tables = tables.collect::<Result<_, Stop>>()?;
            Ok::<_, Stop>(Addend { graph: this.graph(product, summed, 0), tables })
        };
        // A network that comes many times is taken once, so that it neither outvotes the others nor is repeated.
        let (mut places, mut distinct) = (FxHashMap::default(), Vec::new());
        for product in products {
            let own = addend(self, product)?;
            let key = (own.graph.sizes.clone(), own.graph.scopes.clone(), own.tables.clone());
            let place = *places.entry(key).or_insert(distinct.len());
            distinct.extend((place == distinct.len()).then(|| (product.clone(), own, 0)));
            distinct[place].2 += 1;
        }
        for (product, own, copies) in distinct.iter_mut().filter(|each| each.2 > 1) {
            product.factors.push(self.terms.natural(*copies));
            *own = addend(self, product)?;
        }
        let (products, addends): (Vec<_>, Vec<_>) = distinct.into_iter().map(|each| (each.0, each.1)).unzip();
        let Some((family, others)) = Family::gather(&addends) else { return Ok(None) };
        let (Addend { graph, tables }, count) = (&family.base, family.count() as f64);
        let plan = Plan::search(graph, self.numbers.budget)?;
        let seconds = match exact_seconds(graph, &plan, tables, &sources) {
            Some(seconds) if !self.numbers.may_enclose() || count * seconds < EXACT_SECONDS => return Ok(None),
            exact => count * (exact.unwrap_or(plan.cost() * 1e-8) + tables.len() as f64 * 1e-5),
        };
        let Some(mut parts) = self.contract_in_norm(&family, &plan, &sources, seconds)? else { return Ok(None) };
        self.has_contracted = true;
        for place in others {
            let (graph, factors) = (addends[place].graph.clone(), products[place].factors.clone());
            let plan = Plan::search(&graph, self.numbers.budget)?;
            parts.extend(self.contract_one(&Network { graph, factors, plan })?);
        }
        self.numbers.sum(parts).map(Some)
    }

    pub(in crate::evaluate) fn explain(&mut self, Network { graph, plan, .. }: &Network, system: String) {
        self.explain_plan(graph, plan, system);
    }

    fn explain_plan(&mut self, graph: &Graph, plan: &Plan, system: String) {
        if self.explanation.len() < 32 {
            let (variables, factors, width, cost) = (graph.sizes.len(), graph.scopes.len(), plan.width(), plan.cost());
            self.explanation.push(format!(
                "contracted {factors} factors over {variables} variables in {system}: width {width:.1}, {cost:.2e} multiply-adds"
            ));
        }
    }
}

/// About the time of a contraction in residues, if its tables are cyclotomic: a vector holds 376 bits of the result.
fn exact_seconds(graph: &Graph, plan: &Plan, tables: &[usize], sources: &Sources) -> Option<f64> {
    let sizes: Vec<(u64, u64)> = sources.tables.iter().map(Source::exact_size).collect::<Option<_>>()?;
    let bits = tables.iter().map(|&table| sizes[table].0 as f64).sum::<f64>()
        + graph.sizes.iter().map(|&size| (size as f64).log2()).sum::<f64>();
    let degree = sizes.iter().map(|size| size.1.div_ceil(2)).max()? as f64;
    Some(plan.cost() * (degree * bits / 376.0).max(1.0) * 5e-10)
}

pub(in crate::evaluate) fn convert<T>(
    tables: &[Vec<Scalar>],
    each: impl Fn(&Scalar) -> Option<T>,
) -> Option<Vec<Vec<T>>> {
    tables.iter().map(|table| table.iter().map(&each).collect()).collect()
}
