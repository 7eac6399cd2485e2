//! Gives variables their values one at a time, and merges the cases that leave the same term.
//!
//! Constructors fold fractions, so cases that agree in their partial sums leave one term. That makes short work of a
//! walk that must stay above 0, or of any function of `sum(s)`, though their factors are too wide to contract.

use super::{Node, Term, Terms, Var};
use crate::budget::{Budget, Stop};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// An attempt is given up once it has so many outcomes, if they are still over half as many as the cases.
const UNMERGED: usize = 512;
/// The most factors into which a product is taken apart. Shared ones could be exponentially many.
const MAX_FACTORS: usize = 1 << 16;

/// An attempt to merge the cases of a term.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Merging {
    /// The term.
    pub term: Term,
    /// The variables that get values, slowest first.
    pub variables: Vec<Var>,
    /// Whether only the sum over the cases matters, so that factors without those variables may go into the weights.
    pub is_sum: bool,
    /// The most that it may add to the terms.
    pub bytes: u128,
}

/// The cases that leave one term.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// That term.
    pub rest: Term,
    /// The sum, over those cases, of the product of the factors that were taken out of it.
    pub weight: Term,
    /// The values of the variables in the first of them.
    pub first: Vec<usize>,
}

impl Terms {
    /// The outcomes, in the order of their first cases, unless too few cases merge.
    pub fn outcomes(&mut self, merging: Merging, budget: &Budget) -> Result<Option<Rc<[Outcome]>>, Stop> {
        if let Some(known) = self.merged.get(&merging) {
            return Ok(known.clone());
        }
        let outcomes = self.merge_cases(&merging, budget)?;
        Ok(self.merged.entry(merging).or_insert(outcomes).clone())
    }

    fn merge_cases(&mut self, merging: &Merging, budget: &Budget) -> Result<Option<Rc<[Outcome]>>, Stop> {
        let Merging { term, variables, is_sum, bytes } = merging;
        let (most_bytes, own) = (self.bytes() + bytes, variables.iter().copied().collect());
        let mut outcomes = vec![Outcome { rest: *term, weight: Term::ONE, first: Vec::new() }];
        let mut cases = 1usize;
        for &variable in variables {
            let (mut next, mut places) = (Vec::<Outcome>::new(), FxHashMap::default());
            let size = self.size(variable);
            cases = cases.saturating_mul(size);
            for (before, value) in outcomes.iter().flat_map(|before| (0..size).map(move |value| (before, value))) {
                self.poll(budget)?;
                if self.bytes() > most_bytes || next.len().max(size) > UNMERGED.max(cases / 2) {
                    return Ok(None);
                }
                let digit = self.natural(value);
                let rest = self.substitute(before.rest, &[(variable, digit)]);
                let (taken, rest) = if *is_sum { self.factors_without(&own, rest) } else { (Term::ONE, rest) };
                let weight = self.mul(&[before.weight, taken]);
                if weight == Term::ZERO {
                    continue;
                }
                let place = *places.entry(rest).or_insert(next.len());
                match next.get_mut(place) {
                    Some(outcome) => outcome.weight = self.add(&[outcome.weight, weight]),
                    None => next.push(Outcome { rest, weight, first: [&before.first[..], &[value]].concat() }),
                }
            }
            outcomes = next;
        }
        Ok(Some(outcomes.into()))
    }

    /// The product of a term's factors that have none of `variables`, and that of the others. A guard is a factor.
    ///
    /// What it guards may have no value, but is only ever multiplied, by the guard too, and an exact 0 leaves no trace of it.
    fn factors_without(&mut self, variables: &FxHashSet<Var>, term: Term) -> (Term, Term) {
        let (mut pending, mut settled, mut open) = (vec![term], Vec::new(), Vec::new());
        while let Some(factor) = pending.pop() {
            match self.node(factor) {
                _ if !self.free(factor).iter().any(|variable| variables.contains(variable)) => settled.push(factor),
                _ if settled.len() + open.len() > MAX_FACTORS => open.push(factor),
                Node::Mul(items) | Node::And(items) => pending.extend(items.iter()),
                Node::If(guard, value, Term::ZERO) => pending.extend([guard, value]),
                _ => open.push(factor),
            }
        }
        (self.mul(&settled), self.mul(&open))
    }
}
