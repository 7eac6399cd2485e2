//! Local terms, which read a few spins near one site or near the ends, and sums of them along the chain.

use super::Reader;
use crate::expand::Marker;
use crate::number::{Function, Rational};
use crate::term::{Fold, Link, Node, Term, Terms, Var};
use std::collections::{BTreeMap, BTreeSet};

/// What a term reads of one chain.
#[derive(Clone, Debug, Default)]
pub(super) struct Reads {
    /// The least and the greatest offset from the site.
    window: Option<(Rational, Rational)>,
    /// The indices of elements near the ends, and for each how many elements it may stand for.
    pins: BTreeMap<Term, u32>,
}

impl Reads {
    /// How many elements must be remembered across a cut: those that sites on both sides read, and those at the ends.
    pub fn memory(&self) -> u32 {
        let span = self.window.as_ref().map_or(0, |(low, high)| ceiling(&(high - low)));
        self.pins.values().fold(span, |sum, &count| sum.saturating_add(count))
    }
}

fn ceiling(value: &Rational) -> u32 {
    (-&(-value).floor()).to_usize().and_then(|count| u32::try_from(count).ok()).unwrap_or(u32::MAX)
}

/// What a term reads of each chain.
#[derive(Clone, Debug, Default)]
pub(super) struct Footprint(pub BTreeMap<Var, Reads>);

impl Footprint {
    pub fn join(mut self, other: &Footprint) -> Footprint {
        for (chain, more) in &other.0 {
            let reads = self.0.entry(*chain).or_default();
            reads.pins.extend(&more.pins);
            reads.window = match (reads.window.take(), more.window.clone()) {
                (Some((a, b)), Some((c, d))) => Some((a.min(c), b.max(d))),
                (one, other) => one.or(other),
            };
        }
        self
    }
}

impl Reader<'_> {
    /// The free markers of a term that are neither the length nor a chain.
    pub(super) fn sites(&self, term: Term) -> Vec<Var> {
        let is_site = |variable: &Var| {
            self.terms.size(*variable) == Terms::MARKER
                && matches!(self.markers.get(variable), Some(Marker::Site(_)) | None)
        };
        self.terms.free(term).iter().copied().filter(is_site).collect()
    }

    pub(super) fn states(&self, chain: Var) -> Option<usize> {
        if let Marker::Chain { states, .. } = self.markers.get(&chain)? { Some(*states) } else { None }
    }

    /// Whether, away from the ends, a term depends only on the spins that it reads and on remainders of site and length.
    pub(super) fn is_local(&mut self, term: Term) -> bool {
        if !self.terms.has_markers(term) {
            return true;
        }
        if let Some(&known) = self.locals.get(&term) {
            return known;
        }
        let is_local = self.is_regular(term).is_some() || {
            let node = self.terms.node(term).clone();
            let is_plain =
                !matches!(node, Node::Variable(_) | Node::Chain(..)) || matches!(node, Node::Chain(Link::Tuple, _));
            is_plain
                && node.bound().iter().all(|&variable| self.terms.size(variable) != Terms::MARKER)
                && node.children().into_iter().all(|child| self.is_local(child))
        };
        self.locals.insert(term, is_local);
        is_local
    }

    /// Succeeds for the local terms whose operands are not local.
    fn is_regular(&mut self, term: Term) -> Option<()> {
        match self.terms.node(term).clone() {
            Node::Chain(Link::Digit { .. }, _) => self.read(term).map(drop),
            // An index that wraps is the plain one but near the ends, where it is one length more or less.
            Node::Compare(_, a, b) if let Node::Chain(Link::Wrap, parts) = self.terms.node(a).clone() => {
                let (index, length, other) = (self.affine(parts[0])?, self.affine(parts[1])?, self.affine(b)?);
                let pace = Some(&index.per_site * &self.extent(index.site?)?.per_length)
                    .filter(|pace| *pace > Rational::ZERO)?;
                (index.per_length.is_zero() && pace == length.per_length && length.site.or(other.site).is_none())
                    .then_some(())?;
                self.settles_in_sign(&index)?;
                self.settles_in_sign(&index.plus(&length.scaled(&-&Rational::ONE))?)?;
                let difference = index.plus(&other.scaled(&-&Rational::ONE))?;
                (-1..=1).try_for_each(|laps| self.settles_in_sign(&difference.plus(&length.scaled(&laps.into()))?))
            }
            Node::Compare(_, a, b) => {
                let difference = self.terms.sub(a, b);
                let difference = self.affine(difference)?;
                if difference.is_bounded() { Some(()) } else { self.settles_in_sign(&difference) }
            }
            Node::Pow(Term::MINUS_ONE, half_turns) => self.turns_evenly(half_turns),
            Node::Apply(function @ (Function::Exp | Function::Cos | Function::Sin), angle) => {
                let Node::Mul(factors) = self.terms.node(angle) else { return None };
                let mut rest = factors.to_vec();
                for unit in [Term::PI].into_iter().chain((function == Function::Exp).then_some(Term::I)) {
                    rest.remove(rest.iter().position(|&factor| factor == unit)?);
                }
                let half_turns = self.terms.mul(&rest);
                self.turns_evenly(half_turns)
            }
            Node::And(items) => {
                let constants: Vec<Term> = items.iter().copied().filter(|&item| self.terms.is_constant(item)).collect();
                let constant = self.terms.and(&constants);
                crate::evaluate::settle(self.terms, constant, self.budget).ok()??.is_zero().then_some(())
            }
            _ => self.affine(term)?.is_bounded().then_some(()),
        }
    }

    fn turns_evenly(&mut self, half_turns: Term) -> Option<()> {
        let turns = self.affine(half_turns)?.scaled(&Rational::new(1, 2));
        self.repeats(&turns)
    }

    /// The chain and the place that a digit is read from. A loop must run along the whole chain, in its direction.
    fn read(&mut self, digit: Term) -> Option<Footprint> {
        let Node::Chain(_, operands) = self.terms.node(digit).clone() else { return None };
        let Node::Variable(chain) = *self.terms.node(operands[0]) else { return None };
        let (extent, Marker::Chain { length, .. }) = (self.extent(chain)?, self.markers.get(&chain)?.clone()) else {
            return None;
        };
        let index = match self.terms.node(operands[1]).clone() {
            Node::Chain(Link::Wrap, parts) if parts[1] == length => {
                let index = self.affine(parts[0])?;
                let laps = Some(&index.per_length / &extent.per_length).filter(Rational::is_integer)?;
                index.plus(&extent.scaled(&-&laps))?
            }
            _ => self.affine(operands[1])?,
        };
        self.reach_to(&index.slack(), &extent.per_length);
        let mut reads = Reads::default();
        match index.site {
            Some(site) if !index.per_site.is_zero() => {
                let pace = &index.per_site * &self.extent(site)?.per_length;
                (index.per_length.is_zero() && pace == extent.per_length).then_some(())?;
                reads.window = Some((index.low, index.high));
            }
            _ => {
                (index.per_length.is_zero() || index.per_length == extent.per_length).then_some(())?;
                reads.pins.insert(operands[1], ceiling(&(&index.high - &index.low)).saturating_add(1));
            }
        }
        Some(Footprint([(chain, reads)].into()))
    }

    /// What a local term reads.
    pub(super) fn footprint(&mut self, term: Term) -> Option<Footprint> {
        self.is_local(term).then_some(())?;
        let mut digits = self.terms.subterms(&[term], |term| self.terms.has_markers(term));
        digits.retain(|&term| matches!(self.terms.node(term), Node::Chain(Link::Digit { .. }, _)));
        digits.into_iter().try_fold(Footprint::default(), |all, digit| Some(all.join(&self.read(digit)?)))
    }

    /// What `body` reads, if it is local and has no site but this.
    pub(super) fn at_each_site(&mut self, site: Var, body: Term) -> Option<Footprint> {
        matches!(self.markers.get(&site)?, Marker::Site(_)).then_some(())?;
        self.sites(body).iter().all(|&other| other == site).then_some(())?;
        self.footprint(body)
    }

    /// The one marker among the variables of a fold, if the others are finite.
    pub(super) fn only_marker(&self, variables: &[Var]) -> Option<Var> {
        let markers: BTreeSet<Var> =
            variables.iter().copied().filter(|&v| self.terms.size(v) == Terms::MARKER).collect();
        markers.first().copied().filter(|_| markers.len() == 1)
    }

    /// What the sites read, if a term without sites is a sum of local terms along the chain, plus one at the ends.
    pub(super) fn additive(&mut self, term: Term) -> Option<Footprint> {
        self.budget.poll().ok()?;
        if self.is_local(term) || self.affine(term).is_some() {
            return Some(Footprint::default());
        }
        let (scales, parts): (Vec<Term>, Vec<Term>) = match self.terms.node(term).clone() {
            Node::Add(items) => (Vec::new(), items.to_vec()),
            Node::Mul(items) => Some(items.iter().partition(|&&item| self.is_local(item)))
                .filter(|(_, parts): &(_, Vec<_>)| parts.len() == 1)?,
            Node::If(condition, a, b) => (vec![condition], vec![a, b]),
            Node::Select(index, items) => (vec![index], items.to_vec()),
            Node::Apply(Function::Conj | Function::Re | Function::Im, inner) => (Vec::new(), vec![inner]),
            Node::Fold(Fold::Sum, variables, body)
                if variables.iter().all(|&v| self.terms.size(v) != Terms::MARKER) =>
            {
                (Vec::new(), vec![body])
            }
            Node::Fold(Fold::Sum, variables, body) => return self.at_each_site(self.only_marker(&variables)?, body),
            _ => return None,
        };
        let all =
            scales.into_iter().try_fold(Footprint::default(), |all, scale| Some(all.join(&self.footprint(scale)?)))?;
        parts.into_iter().try_fold(all, |all, part| Some(all.join(&self.additive(part)?)))
    }
}
