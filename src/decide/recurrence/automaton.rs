//! Terms that a finite automaton can work out as it reads the chain: `sum(s) % 2`, `sum(s) == 1`, `prod(s) == 1`.
//!
//! The transitions at a site make a matrix of zeros and ones, so any function of the last state is a series whose one
//! strand has a row for each state.

use super::Reader;
use super::local::Footprint;
use crate::evaluate::{Effort, Evaluator};
use crate::number::Rational;
use crate::term::{Fold, Link, Node, Term, Var};
use num_bigint::BigInt;
use num_integer::Integer;

const MAX_STATES: usize = 1 << 10;

/// A sum of fractions along the chain, plus a part at the ends.
#[derive(Default)]
struct Tally {
    /// Every value that one step can add.
    steps: Vec<Rational>,
    ends: Vec<Term>,
    footprint: Footprint,
}

impl Tally {
    /// How many multiples of the steps' common unit lie from 0 up to `bound`.
    fn multiples(&self, bound: &Rational) -> Option<usize> {
        let unit = self.steps.iter().chain([bound]).fold(BigInt::from(1), |all, step| all.lcm(&step.denom()));
        (&bound.abs() * &unit.into()).to_usize()
    }
}

impl Reader<'_> {
    /// The number of states, and what is read, if the term is a function of the last state and of the ends.
    pub(super) fn automaton(&mut self, term: Term) -> Option<(usize, Footprint)> {
        self.budget.poll().ok()?;
        if self.is_local(term) {
            return Some((1, Footprint::default()));
        }
        match self.terms.node(term).clone() {
            Node::Chain(Link::Wrap, parts) => {
                let (modulus, tally) = (self.terms.as_number(parts[1])?.clone(), self.tally(parts[0])?);
                tally.ends.iter().all(|&end| self.is_local(end) || self.repeats_modulo(end, &modulus)).then_some(())?;
                Some((tally.multiples(&modulus)?, tally.footprint))
            }
            Node::Fold(Fold::Product | Fold::All, variables, body) => {
                let footprint = self.at_each_site(self.only_marker(&variables)?, body)?;
                let is_sign = |value: &Rational| value.is_zero() || value.abs().is_one();
                self.values(body)?.iter().all(is_sign).then_some((3, footprint))
            }
            Node::Compare(_, a, b) if let Some(counter) = self.counter(a, b) => Some(counter),
            Node::Fold(..) | Node::Chain(..) | Node::Variable(_) | Node::Matrix(..) => None,
            node => node.children().into_iter().try_fold((1usize, Footprint::default()), |(states, all), child| {
                let (more, footprint) = self.automaton(child)?;
                Some((states.checked_mul(more)?, all.join(&footprint)))
            }),
        }
        .filter(|(states, _)| *states <= MAX_STATES)
    }

    fn repeats_modulo(&mut self, term: Term, modulus: &Rational) -> bool {
        self.affine(term).zip(modulus.recip()).and_then(|(value, scale)| self.repeats(&value.scaled(&scale))).is_some()
    }

    /// A tally whose steps have one sign need not be followed once it has passed all that the ends can take back.
    fn counter(&mut self, a: Term, b: Term) -> Option<(usize, Footprint)> {
        let difference = self.terms.sub(a, b);
        let tally = self.tally(difference)?;
        let has = |sign| tally.steps.iter().any(|step| step.sign() == sign);
        (!has(std::cmp::Ordering::Less) || !has(std::cmp::Ordering::Greater)).then_some(())?;
        let ends = Some(self.terms.add(&tally.ends)).filter(|&ends| self.is_local(ends))?;
        let furthest = self.values(ends)?.iter().map(Rational::abs).max()?;
        Some((tally.multiples(&furthest)?.checked_add(2)?, tally.footprint))
    }

    fn tally(&mut self, term: Term) -> Option<Tally> {
        let mut tally = Tally::default();
        let mut pending = vec![(Rational::ONE, term)];
        while let Some((scale, term)) = pending.pop() {
            match self.terms.node(term).clone() {
                Node::Add(items) => pending.extend(items.iter().map(|&item| (scale.clone(), item))),
                Node::Mul(items) if let (2, Some(factor)) = (items.len(), self.terms.as_number(items[0])) => {
                    pending.push((&scale * factor, items[1]));
                }
                Node::Fold(Fold::Sum, variables, body) if let Some(site) = self.only_marker(&variables) => {
                    tally.footprint = tally.footprint.join(&self.at_each_site(site, body)?);
                    tally.steps.extend(self.values(body)?.iter().map(|value| value * &scale));
                }
                _ => {
                    let scale = self.terms.number(scale);
                    tally.ends.push(self.terms.mul(&[scale, term]));
                }
            }
        }
        Some(tally)
    }

    /// Fractions among which are all the values of a term that reads spins and has no other marker.
    pub(super) fn values(&mut self, term: Term) -> Option<Vec<Rational>> {
        let parts = self.terms.subterms(&[term], |term| self.terms.has_markers(term));
        let bound: Vec<Var> = parts.iter().flat_map(|&part| self.terms.node(part).bound()).collect();
        let mut replacements = Vec::new();
        for digit in parts {
            let Node::Chain(Link::Digit { radix, .. }, _) = *self.terms.node(digit) else { continue };
            // Under a sum that moves its index a digit is several spins, for which one variable cannot stand.
            self.terms.free(digit).iter().all(|variable| !bound.contains(variable)).then_some(())?;
            let variable = self.terms.fresh(radix);
            replacements.push((digit, self.terms.variable(variable)));
        }
        let term = self.terms.replace(term, &replacements);
        self.fractions(term)
    }

    /// The values of a term without markers, if they are a few fractions.
    pub(super) fn fractions(&mut self, term: Term) -> Option<Vec<Rational>> {
        let variables = self.terms.free(term).clone();
        if self.terms.has_markers(term) || self.terms.has_parameters(term) || self.terms.count(&variables) > 1 << 12 {
            return None;
        }
        let values = Evaluator::new(self.terms, Effort::LEAST, self.budget).tabulate(term, &variables).ok()?;
        values.iter().map(|value| value.as_rational().cloned()).collect()
    }
}
