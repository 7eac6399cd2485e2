//! Exact rational combinations of roots of unity.
//!
//! Every root of unity is, in one way, a product over primes p of roots exp(2 pi i x) with x in Z[1/p] and 0 <= x < 1.
//! The basis consists of those with x < (p - 1)/p at every prime. For one prime power q these are the first phi(q)
//! powers of exp(2 pi i/q), a basis of that field, and fields of coprime orders are linearly disjoint. So the basis
//! roots whose order divides n are a basis of the field of n-th roots, for every n at once.
//!
//! Hence each number has one form, equality is structural, 1 and i are basis roots, and the least field that holds a
//! number is read off the orders of its terms. For example exp(2 pi i/6) = -exp(2 pi i 2/3) = 1 + exp(2 pi i/3).
//! Polynomials modulo a cyclotomic polynomial would need a search for that field, and would be dense at high orders.

pub(crate) mod basis;
pub(crate) mod circuit;
mod display;
pub(crate) mod embeddings;
mod enclose;
mod inverse;
mod product;
mod surd;
#[cfg(test)]
pub(crate) mod tests;

use super::{Rational, Ring, Semiring};
use crate::budget::{Budget, Stop};
use basis::{Axis, Root, Term, common_order, primes_in, reduce_sparse};
use std::cmp::Ordering;
use std::sync::Arc;

/// A number of the field that all roots of unity generate. `Ord` is structural, and says nothing about size.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cyclotomic(Form);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Form {
    Zero,
    Single(Term),
    /// Two or more terms, sorted by root. No coefficient is 0.
    Sum(Arc<[Term]>),
}

impl Cyclotomic {
    /// 0.
    pub const fn zero() -> Self {
        Cyclotomic(Form::Zero)
    }

    /// 1.
    pub const fn one() -> Self {
        Cyclotomic(Form::Single((Root::ONE, Rational::ONE)))
    }

    /// The imaginary unit.
    pub const fn i() -> Self {
        Cyclotomic(Form::Single((Root { order: 4, power: 1 }, Rational::ONE)))
    }

    /// `exp(2 pi i turns)`. The order must be below 2^63, and the product of p - 1 over its primes at most 2^16.
    pub fn root_of_unity(turns: &Rational) -> Result<Self, Stop> {
        Self::from_root(Root::from_turns(turns)?)
    }

    fn from_root(root: Root) -> Result<Self, Stop> {
        Self::from_term((root, Rational::ONE))
    }

    /// From a non-zero multiple of any root.
    fn from_term(term: Term) -> Result<Self, Stop> {
        if term.0.is_in_basis()? {
            return Ok(Cyclotomic(Form::Single(term)));
        }
        Ok(Self::from_basis(reduce_sparse(vec![term], |_| Ok(()))?))
    }

    /// From sorted, non-zero terms of distinct basis roots.
    fn from_basis(mut terms: Vec<Term>) -> Self {
        Cyclotomic(if terms.len() > 1 { Form::Sum(terms.into()) } else { terms.pop().map_or(Form::Zero, Form::Single) })
    }

    fn from_unsorted_basis(mut terms: Vec<Term>) -> Self {
        terms.sort_unstable_by_key(|term| term.0);
        Self::from_basis(terms)
    }

    /// The inverse of [`Cyclotomic::powers`]: the exponents are distinct, and their roots are in the basis.
    pub(crate) fn from_basis_powers(order: u64, terms: impl Iterator<Item = (u64, Rational)>) -> Self {
        let present = terms.filter(|term| !term.1.is_zero());
        Self::from_unsorted_basis(present.map(|(power, value)| (Root::new(power, order), value)).collect())
    }

    fn slice(&self) -> &[Term] {
        match &self.0 {
            Form::Zero => &[],
            Form::Single(term) => std::slice::from_ref(term),
            Form::Sum(terms) => terms,
        }
    }

    fn coefficient(&self, root: Root) -> Rational {
        let terms = self.slice();
        terms.binary_search_by_key(&root, |term| term.0).map_or(Rational::ZERO, |place| terms[place].1.clone())
    }

    /// `self + other`.
    pub fn add(&self, other: &Self) -> Self {
        let (mut left, mut right) = match (self.slice(), other.slice()) {
            ([], _) => return other.clone(),
            (_, []) => return self.clone(),
            ([a], [b]) if a.0 == b.0 => {
                let sum = &a.1 + &b.1;
                return Cyclotomic(if sum.is_zero() { Form::Zero } else { Form::Single((a.0, sum)) });
            }
            both => both,
        };
        let mut terms = Vec::with_capacity(left.len() + right.len());
        while let ([a, left_rest @ ..], [b, right_rest @ ..]) = (left, right) {
            let term;
            (term, left, right) = match a.0.cmp(&b.0) {
                Ordering::Less => (a.clone(), left_rest, right),
                Ordering::Greater => (b.clone(), left, right_rest),
                Ordering::Equal => ((a.0, &a.1 + &b.1), left_rest, right_rest),
            };
            if !term.1.is_zero() {
                terms.push(term);
            }
        }
        terms.extend(left.iter().chain(right).cloned());
        Self::from_basis(terms)
    }

    /// `self - other`.
    pub fn sub(&self, other: &Self) -> Self {
        self.add(&other.neg())
    }

    /// `-self`.
    pub fn neg(&self) -> Self {
        self.map_coefficients(|coefficient| -coefficient)
    }

    /// `self * factor`.
    pub fn scale(&self, factor: &Rational) -> Self {
        match factor.to_i64() {
            Some(0) => Self::zero(),
            Some(1) => self.clone(),
            _ => self.map_coefficients(|coefficient| coefficient * factor),
        }
    }

    /// `map` must not give 0.
    fn map_coefficients(&self, map: impl Fn(&Rational) -> Rational) -> Self {
        Cyclotomic(match &self.0 {
            Form::Zero => Form::Zero,
            Form::Single((root, coefficient)) => Form::Single((*root, map(coefficient))),
            Form::Sum(terms) => Form::Sum(terms.iter().map(|(root, coefficient)| (*root, map(coefficient))).collect()),
        })
    }

    /// `map` must keep orders.
    fn map_roots(&self, map: impl Fn(Root) -> Root) -> Self {
        self.map_roots_within(map, |_| Ok(())).expect("the orders were accepted before")
    }

    fn map_roots_within(
        &self,
        map: impl Fn(Root) -> Root,
        allow: impl Fn(u64) -> Result<(), Stop>,
    ) -> Result<Self, Stop> {
        if self.slice().last().is_none_or(|term| term.0 == Root::ONE) {
            return Ok(self.clone());
        }
        let terms = self.slice().iter().map(|(root, coefficient)| (map(*root), coefficient.clone())).collect();
        Ok(Self::from_basis(reduce_sparse(terms, allow)?))
    }

    /// The complex conjugate, within the limits of a product. It can have up to 2^16 times as many terms.
    pub fn checked_conj(&self, budget: &Budget) -> Result<Self, Stop> {
        self.map_roots_within(|root| root.pow(-1), |count| product::allow_terms(count, self.bits(), budget))
    }

    /// The complex conjugate. For a number of unchecked size see [`Cyclotomic::checked_conj`].
    pub fn conj(&self) -> Self {
        self.map_roots(|root| root.pow(-1))
    }

    /// The image when each root of unity is raised to `exponent`, or `None` unless that is coprime to the conductor.
    pub fn galois(&self, exponent: i64) -> Option<Self> {
        let raise = |root: Root| root.pow(exponent.into());
        self.slice().iter().all(|term| raise(term.0).order == term.0.order).then(|| self.map_roots(raise))
    }

    /// Whether it is 0.
    pub fn is_zero(&self) -> bool {
        matches!(self.0, Form::Zero)
    }

    /// Whether it is 1.
    pub fn is_one(&self) -> bool {
        *self == Self::one()
    }

    /// Whether it is real.
    pub fn is_real(&self) -> bool {
        *self == self.conj()
    }

    /// The value, if it is rational.
    pub fn as_rational(&self) -> Option<Rational> {
        match &self.0 {
            Form::Zero => Some(Rational::ZERO),
            Form::Single((Root::ONE, value)) => Some(value.clone()),
            _ => None,
        }
    }

    /// The least n for which the n-th roots of unity generate a field that holds the number, or `u64::MAX` if that n is
    /// 2^63 or more, as it can be for a sum.
    pub fn conductor(&self) -> u64 {
        self.checked_conductor().unwrap_or(u64::MAX)
    }

    fn checked_conductor(&self) -> Option<u64> {
        let mut runs = self.slice().chunk_by(|a, b| a.0.order == b.0.order).rev();
        runs.try_fold(1, |order, run| common_order(order, run[0].0.order))
    }

    /// The number of basis roots with a non-zero coefficient.
    pub fn term_count(&self) -> usize {
        self.slice().len()
    }

    /// The basis roots, as turns in [0, 1), with their non-zero coefficients. The rational part comes first.
    pub fn terms(&self) -> impl ExactSizeIterator<Item = (Rational, &Rational)> {
        self.slice().iter().map(|(root, coefficient)| (root.turns(), coefficient))
    }

    /// The coefficients of the terms.
    pub fn coefficients(&self) -> impl ExactSizeIterator<Item = &Rational> {
        self.slice().iter().map(|term| &term.1)
    }

    /// The terms, each root as its exponent k in `exp(2 pi i k/order)`. The conductor must divide `order`.
    pub fn powers(&self, order: u64) -> impl ExactSizeIterator<Item = (u64, &Rational)> {
        self.slice().iter().map(move |(root, coefficient)| {
            assert!(order.is_multiple_of(root.order), "the number lies outside the field");
            (root.power_in(order), coefficient)
        })
    }

    /// The length of the longest numerator or denominator.
    pub fn bits(&self) -> u64 {
        self.slice().iter().map(|term| term.1.bits()).max().unwrap_or(0)
    }

    /// `(r, turns)` with r > 0 and turns in [0, 1), if the number is `r * exp(2 pi i turns)`.
    pub fn as_scaled_root(&self) -> Option<(Rational, Rational)> {
        let terms = self.slice();
        let (mut root, mut factor) = terms.last()?.clone();
        if terms.iter().any(|term| term.1 != factor) {
            return None;
        }
        if terms.len() > 1 {
            // At each odd prime a root is either in the basis or minus the sum of its siblings. In the second case the
            // term of highest order has a sibling among the terms. The guess is then checked.
            let last = root;
            for prime in primes_in(terms).ok()?.into_iter().filter(|&prime| prime > 2 && last.order % prime == 0) {
                let axis = Axis::new(prime, last.order);
                if last.siblings(&axis).take(2).any(|sibling| !self.coefficient(sibling).is_zero()) {
                    root = root.siblings(&axis).find(|sibling| axis.excludes(sibling.power_in(last.order)))?;
                    factor = -&factor;
                }
            }
            if Self::from_root(root).ok()?.scale(&factor) != *self {
                return None;
            }
        }
        let root = if factor.sign().is_lt() { root.mul(Root::new(1, 2)).ok()? } else { root };
        Some((factor.abs(), root.turns()))
    }
}

impl From<Rational> for Cyclotomic {
    fn from(value: Rational) -> Self {
        Cyclotomic(if value.is_zero() { Form::Zero } else { Form::Single((Root::ONE, value)) })
    }
}

/// The cyclotomic numbers as a ring whose products answer to a budget.
#[derive(Clone, Copy, Debug)]
pub struct Cyclotomics<'a>(pub &'a Budget);

impl Semiring for Cyclotomics<'_> {
    type Element = Cyclotomic;

    fn zero(&self) -> Cyclotomic {
        Cyclotomic::zero()
    }

    fn one(&self) -> Cyclotomic {
        Cyclotomic::one()
    }

    fn add(&self, a: &Cyclotomic, b: &Cyclotomic) -> Result<Cyclotomic, Stop> {
        Ok(a.add(b))
    }

    fn mul(&self, a: &Cyclotomic, b: &Cyclotomic) -> Result<Cyclotomic, Stop> {
        a.mul(b, self.0)
    }

    fn is_plainly_zero(&self, a: &Cyclotomic) -> bool {
        a.is_zero()
    }
}

impl Ring for Cyclotomics<'_> {
    fn neg(&self, a: &Cyclotomic) -> Cyclotomic {
        a.neg()
    }
}
