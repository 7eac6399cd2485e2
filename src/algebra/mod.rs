//! Exact symbolic numbers: sums of cyclotomic multiples of products of rational powers of generators.
//!
//! A generator is pi, a parameter, an exponential, a base under a root or a fraction bar, or a function's value.
//! Circular and hyperbolic functions are sums of exponentials, so their identities need no rules: `cosh(x)^2 - sinh(x)^2`
//! multiplies out to 1. Generators may depend on each other, as `sqrt(x^2 - 1)` does on `sqrt(x - 1)` and `sqrt(x + 1)`.
//! So the form 0 proves that a number is 0, and any other form proves nothing; [`Algebra::is_zero`] looks further.
//!
//! **The contract.** At every point of the parameters' regions at which an operation and its operands are defined, the
//! resulting form is defined and has the right value, on principal branches. It may be defined at more points: `x/x` is 1.
//! An undefined operation gives an arbitrary form.

mod algebraic;
mod analytic;
mod arithmetic;
mod cases;
mod conjugate;
mod display;
mod enclose;
mod exponential;
mod factors;
mod facts;
mod fraction;
mod functions;
mod generator;
mod lattice;
mod logarithms;
mod monomial;
mod parameter;
mod polynomial;
mod positivity;
mod product;
mod rebuild;
mod roots;
mod signs;
mod simplify;
mod solutions;
mod split;
mod zero;

#[cfg(test)]
mod tests;

pub use arithmetic::Algebra;
pub use facts::ExactFacts;
pub use parameter::{Bound, Parameter, Region};

use crate::number::{Cyclotomic, Rational};
use generator::{Generator, Kind};
use monomial::Monomial;
use rustc_hash::FxHashSet;
use std::sync::Arc;

type Term = (Monomial, Cyclotomic);

/// An exact number, or a function of parameters. `Eq` and `Ord` compare forms, not values.
///
/// The terms are in rising order of their monomials, which are reduced, and no coefficient is 0.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Exact(Arc<[Term]>);

impl Exact {
    /// 0.
    pub fn zero() -> Self {
        Exact(Arc::default())
    }

    /// 1.
    pub fn one() -> Self {
        Cyclotomic::one().into()
    }

    /// Pi.
    pub fn pi() -> Self {
        Generator::pi().into()
    }

    /// A parameter as a number.
    pub fn parameter(parameter: &Parameter) -> Self {
        Generator::parameter(parameter).into()
    }

    /// `-self`.
    pub fn neg(&self) -> Self {
        self.scale(&(-1).into())
    }

    /// The value, if the form is a rational number.
    pub fn as_rational(&self) -> Option<Rational> {
        self.as_cyclotomic()?.as_rational()
    }

    /// The value, if the form has no generator.
    pub fn as_cyclotomic(&self) -> Option<Cyclotomic> {
        match self.terms() {
            [] => Some(Cyclotomic::zero()),
            [(monomial, coefficient)] if monomial.is_one() => Some(coefficient.clone()),
            _ => None,
        }
    }

    /// Whether the form is 0. `false` says nothing about the value.
    pub fn is_plainly_zero(&self) -> bool {
        self.0.is_empty()
    }

    /// The number of terms.
    pub fn size(&self) -> usize {
        self.0.len()
    }

    /// Whether a parameter occurs, at any depth.
    pub fn has_parameters(&self) -> bool {
        self.powers().any(|(generator, _)| generator.has_parameters)
    }

    fn integer(value: i64) -> Self {
        Rational::from(value).into()
    }

    /// One term. The monomial must be reduced.
    fn term(monomial: Monomial, coefficient: Cyclotomic) -> Self {
        if coefficient.is_zero() { Self::zero() } else { Exact(Arc::new([(monomial, coefficient)])) }
    }

    /// The sum of terms in any order. The monomials must be reduced.
    fn from_terms(mut terms: Vec<Term>) -> Self {
        terms.sort_by(|a, b| a.0.cmp(&b.0));
        terms.dedup_by(|next, kept| {
            next.0 == kept.0 && {
                kept.1 = kept.1.add(&next.1);
                true
            }
        });
        terms.retain(|term| !term.1.is_zero());
        Exact(terms.into())
    }

    fn terms(&self) -> &[Term] {
        &self.0
    }

    fn as_term(&self) -> Option<&Term> {
        if let [term] = self.terms() { Some(term) } else { None }
    }

    /// `(g, q)` if the form is `g^q`.
    fn as_power(&self) -> Option<(&Generator, &Rational)> {
        self.as_term().filter(|term| term.1.is_one())?.0.as_power()
    }

    fn scale(&self, factor: &Rational) -> Self {
        if factor.is_zero() {
            return Self::zero();
        }
        Exact(self.0.iter().map(|(monomial, coefficient)| (monomial.clone(), coefficient.scale(factor))).collect())
    }

    /// `(u, v)` with `self = u - v`, where v has the terms whose coefficients are negative rationals.
    fn as_difference(&self) -> (Self, Self) {
        let is_added = |term: &Term| term.1.as_rational().is_none_or(|value| value.sign().is_gt());
        let (added, subtracted): (Vec<_>, Vec<_>) = self.0.iter().cloned().partition(is_added);
        (Exact(added.into()), Exact(subtracted.into()).neg())
    }

    /// Every factor of every term.
    fn powers(&self) -> impl Iterator<Item = &(Generator, Rational)> {
        self.0.iter().flat_map(|term| term.0.powers())
    }

    /// The generators of the terms, outermost first.
    fn generators(&self) -> Vec<Generator> {
        let distinct: FxHashSet<_> = self.powers().map(|power| &power.0).collect();
        let mut generators: Vec<_> = distinct.into_iter().cloned().collect();
        generators.sort();
        generators
    }

    /// The generators at every depth, outermost first.
    fn all_generators(&self) -> Vec<Generator> {
        let mut pending = self.generators();
        let mut seen = std::collections::BTreeSet::new();
        while let Some(generator) = pending.pop() {
            if seen.insert(generator.clone()) {
                pending.extend(generator.kind.operands().flat_map(Exact::generators));
            }
        }
        seen.into_iter().collect()
    }

    /// The parameters at every depth.
    fn parameters(&self) -> Vec<Parameter> {
        let of = |generator: Generator| match &generator.kind {
            Kind::Parameter(parameter) => Some(parameter.clone()),
            _ => None,
        };
        self.all_generators().into_iter().filter_map(of).collect()
    }
}

impl From<Cyclotomic> for Exact {
    fn from(value: Cyclotomic) -> Self {
        Exact::term(Monomial::ONE, value)
    }
}

impl From<Rational> for Exact {
    fn from(value: Rational) -> Self {
        Cyclotomic::from(value).into()
    }
}
