//! Plans and contracts the networks that lowering gives.

use super::lowering::Product;
use crate::budget::{Stop, within_limits};
use crate::evaluate::{Evaluator, Scalar};
use crate::network::{Graph, Plan, contract, contract_balls, contract_cyclotomic};
use crate::number::{Ball, Cyclotomic, Semiring};
use crate::term::{Term, Var};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// What one entry of a factor's table costs, in multiply-adds of a contraction.
const ENTRY_COST: f64 = 20.0;
/// The multiply-adds that a contraction in symbols may take, for each term that the effort allows.
const SYMBOLIC_COST: f64 = 256.0;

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
        let tables = self.factor_tables(network)?;
        let (Network { graph, plan, .. }, budget) = (network, self.numbers.budget);
        let cyclotomic = convert(&tables, |value| value.as_cyclotomic().map(std::borrow::Cow::into_owned));
        if let Some(tables) = cyclotomic.filter(|tables| self.is_small_field(tables)) {
            self.explain(network, "cyclotomic numbers".to_owned());
            // Balls are slower still, so a plan that is too long for these is too long.
            return Ok(contract_cyclotomic(graph, plan, tables, budget)?.into_iter().map(Scalar::from).collect());
        }
        let is_affordable = plan.cost() <= self.numbers.effort.terms as f64 * SYMBOLIC_COST;
        if is_affordable && !tables.iter().flatten().any(|value| matches!(value, Scalar::Ball(_))) {
            self.explain(network, "symbols".to_owned());
            if let Some(values) = within_limits(contract(&self.numbers, graph, plan, &tables, budget))? {
                return Ok(values);
            }
        }
        let precision = self.numbers.effort.precision;
        self.numbers.note_enclosures(plan.cost() as u32);
        self.explain(network, format!("balls of {precision} bits"));
        let tables: Vec<Vec<Ball>> =
            convert(&tables, |value| Some(self.numbers.ball(value).into_owned())).expect("all are");
        Ok(contract_balls(precision, graph, plan, tables, budget)?.into_iter().map(Scalar::from).collect())
    }

    /// Whether one field of moderate degree holds all the entries.
    fn is_small_field(&self, tables: &[Vec<Cyclotomic>]) -> bool {
        let limit = 64 * u64::from(self.numbers.effort.precision);
        let join = |order: u64, value: &Cyclotomic| {
            let conductor = Some(value.conductor()).filter(|&conductor| conductor <= limit)?;
            Some(if order.is_multiple_of(conductor) { order } else { num_integer::lcm(order, conductor) })
                .filter(|&n| n <= limit)
        };
        tables.iter().flatten().try_fold(1, join).is_some()
    }

    pub(in crate::evaluate) fn explain(&mut self, Network { graph, plan, .. }: &Network, system: String) {
        if self.explanation.len() < 32 {
            let (variables, factors, width, cost) = (graph.sizes.len(), graph.scopes.len(), plan.width(), plan.cost());
            self.explanation.push(format!(
                "contracted {factors} factors over {variables} variables in {system}: width {width:.1}, {cost:.2e} multiply-adds"
            ));
        }
    }
}

pub(in crate::evaluate) fn convert<T>(
    tables: &[Vec<Scalar>],
    each: impl Fn(&Scalar) -> Option<T>,
) -> Option<Vec<Vec<T>>> {
    tables.iter().map(|table| table.iter().map(&each).collect()).collect()
}
