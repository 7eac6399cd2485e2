//! A function of a long sum or product with few values, such as `sum(s) == 0`, as a chain of narrow factors.
//!
//! A new variable runs over the values that each partial result can have, and a factor ties it to the one before.
//! For each assignment exactly one chain of values has all those factors 1, and it ends in the true result.
//! That must hold even where the sum is not defined, since it may be in a branch that is not taken.

use super::lowering::{NARROW, Product};
use crate::budget::Stop;
use crate::evaluate::Evaluator;
use crate::number::Rational;
use crate::term::{Node, Term, Var};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// The most entries in the tables of one chain.
const MAX_ENTRIES: usize = 1 << 24;
/// A count that can pass this is carried in digits.
const MANY_STATES: usize = 64;
const RADIX: usize = 8;

impl Evaluator<'_> {
    /// `factor` with a long sum or product replaced by the end of its chain, which is added to `network` if it is new.
    pub(in crate::evaluate) fn accumulate(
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

    fn distinct_fractions(&mut self, term: Term) -> Result<Option<BTreeSet<Rational>>, Stop> {
        self.numbers.budget.poll()?;
        Ok(self.table(term)?.values.iter().map(|value| value.as_rational().cloned()).collect())
    }

    /// The chain of a sum of many steps, each of which exceeds its least value by a few of one unit.
    ///
    /// A table from one partial sum to the next would be large and almost empty, so the count of units is carried in
    /// digits. A digit, plus what comes from below, is the new digit plus a carry times the radix, and that settles both.
    /// The count never passes its greatest value, so nothing is carried out of the top digit.
    fn counter(&mut self, steps: &[Term], network: &mut Product) -> Result<Option<Term>, Stop> {
        let mut sets = Vec::new();
        for &step in steps {
            let Some(values) = self.distinct_fractions(step)? else { return Ok(None) };
            sets.push(Vec::from_iter(values));
        }
        let gaps = sets.iter().flat_map(|set| set.windows(2).map(|pair| &pair[1] - &pair[0]));
        let Some(unit) = gaps.min() else { return Ok(None) };
        let greatest_rise = |set: &Vec<Rational>| {
            let rise = |value| (&(value - &set[0]) / &unit).to_usize().filter(|&rise| rise < RADIX);
            set.iter().try_fold(0, |_, value| rise(value))
        };
        let Some(rises) = sets.iter().map(greatest_rise).collect::<Option<Vec<_>>>() else { return Ok(None) };
        let total: usize = rises.iter().sum();
        if !(MANY_STATES..NARROW as usize).contains(&total) {
            return Ok(None);
        }
        let terms = &mut *self.terms;
        let (radix, per_unit) = (terms.natural(RADIX), terms.number(&Rational::ONE / &unit));
        let (mut digits, mut reach) = (Vec::<Var>::new(), 0);
        for ((&step, set), rise) in steps.iter().zip(&sets).zip(rises).filter(|(_, rise)| *rise > 0) {
            reach += rise;
            let least = terms.number(set[0].clone());
            let excess = terms.sub(step, least);
            let (mut incoming, mut rest, mut next) = (terms.mul(&[excess, per_unit]), reach, Vec::new());
            while rest > 0 {
                let old = digits.get(next.len()).map_or(Term::ZERO, |&digit| terms.variable(digit));
                let (digit, carry) = (terms.fresh(RADIX.min(rest + 1)), (rest >= RADIX).then(|| terms.fresh(2)));
                let outgoing = carry.map_or(Term::ZERO, |carry| terms.variable(carry));
                let parts = [terms.variable(digit), terms.mul(&[radix, outgoing])];
                let (before, after) = (terms.add(&[old, incoming]), terms.add(&parts));
                network.factors.push(terms.equal_as_computed(before, after));
                network.bound.extend(carry.into_iter().chain([digit]));
                next.push(digit);
                (incoming, rest) = (outgoing, rest / RADIX);
            }
            digits = next;
        }
        digits.reverse();
        let least = sets.iter().fold(Rational::ZERO, |sum, set| &sum + &set[0]);
        // Counts that are never reached get a value that is, so that they cannot spoil a table of exact numbers.
        let value = |count: usize| &least + &(&unit * &Rational::from(count.min(total) as i64));
        let values = (0..terms.count(&digits) as usize).map(|count| terms.number(value(count))).collect();
        let count = terms.position(&digits);
        Ok(Some(terms.select(count, values)))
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
        if is_sum && let Some(end) = self.counter(&steps, network)? {
            return Ok(Some(end));
        }
        let mut states = vec![BTreeSet::from([if is_sum { Rational::ZERO } else { Rational::ONE }])];
        let mut entries = 0;
        for &step in &steps {
            let Some(values) = self.distinct_fractions(step)? else { return Ok(None) };
            let before = &states[states.len() - 1];
            let reached = |state| values.iter().map(move |value| if is_sum { state + value } else { state * value });
            let after: BTreeSet<Rational> = before.iter().flat_map(reached).collect();
            entries += before.len() * self.width(step) as usize * after.len();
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
