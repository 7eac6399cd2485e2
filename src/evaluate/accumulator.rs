//! A function of a long sum or product with few values, such as `sum(s) == 0`, as a chain of narrow factors.
//!
//! A new variable runs over the values that each partial result can have, and a factor ties it to the one before.
//! For each assignment exactly one chain of values has all those factors 1, and it ends in the true result.
//! That must hold even where the sum is not defined, since it may be in a branch that is not taken.

use super::Evaluator;
use super::lowering::{NARROW, Product};
use crate::budget::Stop;
use crate::number::Rational;
use crate::term::{Node, Term};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// The most entries in the tables of one chain.
const MAX_ENTRIES: usize = 1 << 24;

impl Evaluator<'_> {
    /// `factor` with a long sum or product replaced by the end of its chain, which is added to `network` if it is new.
    pub(super) fn accumulate(
        &mut self,
        factor: Term,
        known: &mut FxHashMap<Term, Term>,
        network: &mut Product,
    ) -> Result<Option<Term>, Stop> {
        let is_open = |term| self.width(term) > NARROW && self.terms.node(term).bound().is_empty();
        for candidate in self.terms.subterms(&[factor], is_open) {
            let end = match known.get(&candidate) {
                Some(&end) => end,
                None => match self.chain(candidate, network)? {
                    Some(end) => *known.entry(candidate).or_insert(end),
                    None => continue,
                },
            };
            return Ok(Some(self.terms.replace(factor, &[(candidate, end)])));
        }
        Ok(None)
    }

    fn chain(&mut self, term: Term, network: &mut Product) -> Result<Option<Term>, Stop> {
        let (items, is_sum) = match self.terms.node(term) {
            Node::Add(items) => (items.clone(), true),
            Node::Mul(items) => (items.clone(), false),
            _ => return Ok(None),
        };
        let join = if is_sum { crate::term::Terms::add } else { crate::term::Terms::mul };
        let steps: Vec<Term> = self.by_scope(&items).iter().map(|group| join(self.terms, group)).collect();
        if steps.len() < 3 || steps.iter().any(|&step| self.width(step) > NARROW) {
            return Ok(None);
        }
        let mut states = vec![BTreeSet::from([if is_sum { Rational::ZERO } else { Rational::ONE }])];
        let mut entries = 0;
        for &step in &steps {
            self.numbers.budget.poll()?;
            let table = self.table(step)?;
            let Some(values) = table.values.iter().map(|value| value.as_rational()).collect::<Option<BTreeSet<_>>>()
            else {
                return Ok(None);
            };
            let before = &states[states.len() - 1];
            let reached = |state| values.iter().map(move |&value| if is_sum { state + value } else { state * value });
            let after: BTreeSet<Rational> = before.iter().flat_map(reached).collect();
            entries += before.len() * table.values.len() * after.len();
            if after.len() as u128 > NARROW || entries > MAX_ENTRIES {
                return Ok(None);
            }
            states.push(after);
        }
        let mut previous = if is_sum { Term::ZERO } else { Term::ONE };
        for (&step, values) in steps.iter().zip(&states[1..]) {
            let variable = self.terms.fresh(values.len());
            let position = self.terms.variable(variable);
            let values = values.iter().map(|value| self.terms.number(value.clone())).collect();
            let (reached, state) = (join(self.terms, &[previous, step]), self.terms.select(position, values));
            network.bound.push(variable);
            network.factors.push(self.terms.equal_as_computed(reached, state));
            previous = state;
        }
        Ok(Some(previous))
    }
}
