//! Sums, maxima and searches whose cases [merge](Merging), where that may beat what would be done otherwise.

use super::contraction::Network;
use super::lowering::Product;
use crate::budget::Stop;
use crate::evaluate::{Evaluator, Scalar, Search};
use crate::term::{Merging, Outcome, Term, Var};
use std::rc::Rc;

/// Work of fewer seconds than this is just done.
const SHORT: f64 = 0.01;
/// The terms that an attempt may make for each second that it could save. Making them takes about a fifth of it.
const BYTES_PER_SECOND: f64 = 1e8;
const MAX_BYTES: u64 = 2 << 30;
/// About the time of one case in an enumeration, and of one multiply-add in a long contraction.
const CASE_SECONDS: f64 = 1e-7;
const PLAN_SECONDS: f64 = 1e-9;
/// A plan of fewer multiply-adds than this is run without a look at other methods.
pub(in crate::evaluate) const LONG_PLAN: f64 = 5e8;

impl Evaluator<'_> {
    /// What a search for a plan may cost. It is dear only if many accumulators, which merging needs none of, overlap.
    pub(in crate::evaluate) fn planning_work(&self, products: &[Product], variables: &[Var], body: Term) -> f64 {
        let has_many_more = products.iter().any(|product| product.bound.len() > 3 * variables.len());
        if has_many_more && !self.terms.has_binders(body) { LONG_PLAN } else { 0.0 }
    }

    /// The multiply-adds of some networks, with the making of their tables; infinite if there are none to be had.
    pub(in crate::evaluate) fn work_with_tables(&self, networks: Option<&[Network]>) -> f64 {
        let work = |network: &Network| {
            let entries: f64 = network.factors.iter().map(|&factor| self.width(factor) as f64).sum();
            network.plan.cost() + entries * CASE_SECONDS / PLAN_SECONDS
        };
        networks.map_or(f64::INFINITY, |networks| networks.iter().map(work).sum())
    }

    /// The sum of `body`, in place of a plan of `work` multiply-adds, which is infinite if there is none.
    pub(in crate::evaluate) fn merged_sum(
        &mut self,
        variables: &[Var],
        body: Term,
        work: f64,
    ) -> Result<Option<Scalar>, Stop> {
        let Some(outcomes) = self.outcomes(body, variables, true, work)? else { return Ok(None) };
        let addends: Vec<Term> = outcomes.iter().map(|each| self.terms.mul(&[each.weight, each.rest])).collect();
        let total = self.terms.add(&addends);
        self.value(total).map(Some)
    }

    pub(in crate::evaluate) fn merged_max(&mut self, variables: &[Var], body: Term) -> Result<Option<Scalar>, Stop> {
        let Some(outcomes) = self.outcomes(body, variables, false, f64::INFINITY)? else { return Ok(None) };
        let greatest = self.terms.max(&outcomes.iter().map(|each| each.rest).collect::<Vec<_>>());
        self.value(greatest).map(Some)
    }

    /// A truth holds in every case if each term that a case leaves does.
    pub(in crate::evaluate) fn merged_search(
        &mut self,
        variables: &[Var],
        claim: Term,
        work: f64,
    ) -> Result<Option<Search>, Stop> {
        let Some(outcomes) = self.outcomes(claim, variables, false, work)? else { return Ok(None) };
        let mut result = Search::None;
        for outcome in outcomes.iter() {
            if self.value(outcome.rest)?.truth() != Some(true) {
                result = self.confirmed(claim, variables.iter().copied().zip(outcome.first.clone()).collect())?;
                if matches!(result, Search::Found(_)) {
                    break;
                }
            }
        }
        Ok(Some(result))
    }

    fn outcomes(&mut self, term: Term, over: &[Var], is_sum: bool, work: f64) -> Result<Option<Rc<[Outcome]>>, Stop> {
        let budget = self.numbers.budget;
        let seconds = (self.terms.count(over) as f64 * CASE_SECONDS).min(work * PLAN_SECONDS);
        if seconds < SHORT || work < LONG_PLAN {
            return Ok(None);
        }
        let bytes = ((seconds * BYTES_PER_SECOND) as u64).min(MAX_BYTES).min(budget.memory() / 4).into();
        let outcomes = self.terms.outcomes(Merging { term, variables: over.to_vec(), is_sum, bytes }, budget)?;
        if outcomes.is_some() && self.explanation.len() < 32 {
            self.explanation.push(format!("merged the cases of {} variables, taken one at a time", over.len()));
        }
        self.has_contracted |= outcomes.is_some();
        Ok(outcomes)
    }
}
