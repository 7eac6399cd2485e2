//! How many lengths settle a claim about chains of every length.
//!
//! Fix the parameters. To each way in which the claim can fail or be undefined belongs a number F(N) that is 0 exactly
//! when it does not happen at length N: the count of failing configurations, or the sum of `|left - right|^2` over
//! them. Suppose that every sum and product along the chain reads the spins within a bounded distance of its site, in
//! the same way at each site but for a period M and for some sites near the ends. Then, once the two ends are apart,
//! F(N + M t) is a linear function of the t-th power of one matrix, which carries all that must be remembered across a
//! cut of the chain. By Cayley and Hamilton it obeys a linear recurrence whose order d is the size of that matrix, so if
//! it is 0 for d consecutive t it is 0 for all later ones. Only d, M and the reach of the ends are needed; the lengths
//! themselves are checked as any other claim is.
//!
//! A term that fits none of the forms here gives no bound.

mod affine;
mod automaton;
mod local;
mod position;
mod series;
mod settle;
mod termwise;
#[cfg(test)]
mod tests;

use super::claim::{requirements, truth};
use super::prover::Goal;
use crate::budget::Budget;
use crate::expand::{Expander, Marker, Surveyed};
use crate::number::Rational;
use crate::syntax::{Program, Statement};
use crate::term::{Fold, Node, Relation, Term, Terms, Var};
use rustc_hash::{FxHashMap, FxHashSet};
use series::Series;
pub(super) use settle::settle;

const MAX_LENGTHS: u128 = 5000;
const IRREGULAR: &str = "it depends on the length or on the position in a way that no transfer matrix describes";

/// The lengths that settle something, counted from the least.
#[derive(Clone, Copy)]
pub(super) struct Horizon {
    pub order: usize,
    pub lengths: usize,
}

/// The horizon of a statement, or why there is none.
fn horizon(program: &Program, statement: &Statement, budget: &Budget) -> Result<Horizon, String> {
    let mut expander = Expander::new(program, budget);
    let Surveyed { cases, markers } = expander.survey(statement)?;
    let mut reader = Reader::new(&mut expander.terms, markers, budget);
    let defined = reader.horizon(1, requirements(&cases), "nothing shows that it is defined at every length")?;
    // Falsity fails wherever there is a case, so the horizon also finds one if there is any.
    let goals = cases.cases.iter().flat_map(|case| [truth(case), Term::ZERO].map(|truth| Goal::new(case.guard, truth)));
    reader.horizon(defined.order, goals.collect(), IRREGULAR)
}

/// Reads the form of surveyed terms. `None` means that a term fits no form.
struct Reader<'a> {
    terms: &'a mut Terms,
    markers: FxHashMap<Var, Marker>,
    budget: &'a Budget,
    /// Every offset, end of a loop and exceptional site is within this of an end, in units of the length.
    reach: Rational,
    length_period: u64,
    site_period: u64,
    affines: FxHashMap<Term, Option<affine::Affine>>,
    locals: FxHashMap<Term, bool>,
    series: FxHashMap<Term, Option<Series>>,
    seen: FxHashSet<(Vec<Term>, Term)>,
    atoms: u32,
}

impl<'a> Reader<'a> {
    fn new(terms: &'a mut Terms, markers: FxHashMap<Var, Marker>, budget: &'a Budget) -> Self {
        let (affines, locals, series, seen) = Default::default();
        Reader {
            terms,
            markers,
            budget,
            reach: Rational::ZERO,
            length_period: 1,
            site_period: 1,
            affines,
            locals,
            series,
            seen,
            atoms: 0,
        }
    }

    fn horizon(&mut self, least_order: usize, goals: Vec<Goal>, failure: &str) -> Result<Horizon, String> {
        let mut order = least_order as u128;
        for goal in goals {
            order = order.max(self.failure_order(&[goal.guard], goal.truth).ok_or(failure)?);
        }
        let (start, period) = self.ends().ok_or(IRREGULAR)?;
        match start.saturating_add(order.saturating_mul(period)) {
            lengths @ ..=MAX_LENGTHS => Ok(Horizon { order: order as usize, lengths: lengths as usize }),
            _ => Err(format!("its recurrence would need more than {MAX_LENGTHS} lengths")),
        }
    }

    fn reach_to(&mut self, distance: &Rational, slope: &Rational) {
        self.reach = self.reach.clone().max((distance / slope).abs());
    }

    /// How many lengths come before the two ends are apart, and the period from then on.
    ///
    /// A loop starts within the reach of an end and reads within the reach of its site, so each end disturbs twice the reach.
    fn ends(&mut self) -> Option<(u128, u128)> {
        let mut markers: Vec<(Var, Marker)> = self.markers.clone().into_iter().collect();
        markers.sort_by_key(|pair| pair.0);
        let mut least = None;
        for (variable, marker) in markers {
            match marker {
                Marker::Length(start) => least = least.into_iter().chain([start]).min(),
                Marker::Site(_) | Marker::Chain { .. } => drop(self.extent(variable)?),
            }
        }
        let period = u128::from(self.length_period * self.site_period);
        let apart = &(&self.reach.floor() + &Rational::ONE) * &Rational::from(4);
        let before = (&apart - &least?).max(Rational::ZERO).to_usize()? as u128;
        Some((before + 2 * period, period))
    }

    /// The greatest order among the ways in which `truth` can fail where the guards hold.
    fn failure_order(&mut self, guards: &[Term], truth: Term) -> Option<u128> {
        self.budget.poll().ok()?;
        if truth == Term::ONE || !self.seen.insert((guards.to_vec(), truth)) {
            return Some(0);
        }
        match self.terms.node(truth).clone() {
            Node::Require(_, inner) | Node::Fold(Fold::All, _, inner) => self.failure_order(guards, inner),
            Node::If(guard, inner, Term::ONE) => self.failure_order(&[guards, &[guard]].concat(), inner),
            Node::And(items) if !self.is_local(truth) => {
                items.iter().try_fold(0, |order, &item| Some(order.max(self.failure_order(guards, item)?)))
            }
            _ => self.leaf_order(guards, truth).or_else(|| self.holds_termwise(truth).map(|()| 0)),
        }
    }

    fn leaf_order(&mut self, guards: &[Term], truth: Term) -> Option<u128> {
        let mut pending = [guards, &[truth]].concat();
        let variables = self.terms.free_in_any(&pending);
        let chains: Vec<(Var, usize)> =
            variables.iter().filter_map(|&chain| Some((chain, self.states(chain)?))).collect();
        let mut weight = match self.terms.node(truth).clone() {
            _ if !self.sites(truth).is_empty() => Series::unit(),
            Node::Compare(Relation::Equal, a, b) if self.automaton(truth).is_none() => {
                pending.pop();
                let difference = self.terms.sub(a, b);
                // Denominators are required not to be 0. With one configuration nothing can cancel.
                let numerator = self.series(difference)?.numerator();
                if chains.is_empty() { numerator } else { numerator.times(&numerator.conjugate())? }
            }
            _ => {
                pending.pop();
                self.whole_series(truth)?.or(&Series::unit())
            }
        };
        let mut at_sites = Vec::new();
        while let Some(part) = pending.pop() {
            match self.terms.node(part) {
                _ if self.sites(part).is_empty() => weight = weight.times(&self.whole_series(part)?)?,
                Node::And(items) => pending.extend(items.iter()),
                _ => at_sites.push(part),
            }
        }
        if !at_sites.is_empty() {
            // It happens at some site unless it is avoided at all.
            let event = self.terms.and(&at_sites);
            let [site] = self.sites(event)[..] else { return None };
            let footprint = self.at_each_site(site, event)?;
            weight = weight.times(&self.atom(event, 1, footprint).or(&Series::unit()))?;
        }
        for (chain, states) in chains {
            weight = weight.summed_over_chain(chain, states, &mut self.atoms);
        }
        Some(weight.order())
    }
}
