//! Products of rational powers of generators.

use super::Generator;
use crate::number::Rational;
use std::cmp::Ordering;

/// The factors in the order of their generators, with no exponent 0.
///
/// Monomials compare lexicographically by their exponents, so multiplying two by a third keeps their order.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Monomial(Vec<(Generator, Rational)>);

impl Monomial {
    pub const ONE: Monomial = Monomial(Vec::new());

    pub fn power(generator: Generator, exponent: Rational) -> Self {
        Self::from_sorted([(generator, exponent)])
    }

    /// From powers of distinct generators, in order.
    pub fn from_sorted(powers: impl IntoIterator<Item = (Generator, Rational)>) -> Self {
        Monomial(powers.into_iter().filter(|power| !power.1.is_zero()).collect())
    }

    pub fn powers(&self) -> &[(Generator, Rational)] {
        &self.0
    }

    pub fn is_one(&self) -> bool {
        self.0.is_empty()
    }

    pub fn as_power(&self) -> Option<(&Generator, &Rational)> {
        if let [(generator, exponent)] = self.powers() { Some((generator, exponent)) } else { None }
    }

    pub fn is_reduced(&self) -> bool {
        self.0.iter().all(|(generator, exponent)| generator.is_reduced(exponent))
    }

    pub fn exponent(&self, generator: &Generator) -> Rational {
        self.0.iter().find(|power| power.0 == *generator).map_or(Rational::ZERO, |power| power.1.clone())
    }

    /// The factors that pass the test, and the others.
    pub fn partition(&self, test: impl Fn(&Generator, &Rational) -> bool) -> (Self, Self) {
        let (passed, failed) = self.0.iter().cloned().partition(|power| test(&power.0, &power.1));
        (Monomial(passed), Monomial(failed))
    }

    pub fn map_exponents(&self, map: impl Fn(&Generator, &Rational) -> Rational) -> Self {
        Self::from_sorted(self.0.iter().map(|(generator, exponent)| (generator.clone(), map(generator, exponent))))
    }

    pub fn recip(&self) -> Self {
        self.map_exponents(|_, exponent| -exponent)
    }

    pub fn mul(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a + b)
    }

    pub fn div(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a - b)
    }

    /// Each generator to the power that `merge` makes of its two exponents.
    pub fn combine(&self, other: &Self, merge: impl Fn(&Rational, &Rational) -> Rational) -> Self {
        Self::from_sorted(self.align(other).map(|(generator, a, b)| (generator.clone(), merge(a, b))))
    }

    /// The generators of either, in order, each with both its exponents.
    fn align<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (&'a Generator, &'a Rational, &'a Rational)> {
        static ZERO: Rational = Rational::ZERO;
        let (mut left, mut right) = (self.0.iter().peekable(), other.0.iter().peekable());
        std::iter::from_fn(move || {
            let order = match (left.peek(), right.peek()) {
                (Some(a), Some(b)) => a.0.cmp(&b.0),
                (Some(_), None) => Ordering::Less,
                (None, _) => Ordering::Greater,
            };
            let (a, b) = (left.next_if(|_| order.is_le()), right.next_if(|_| order.is_ge()));
            Some((&a.or(b)?.0, a.map_or(&ZERO, |power| &power.1), b.map_or(&ZERO, |power| &power.1)))
        })
    }
}

impl Ord for Monomial {
    fn cmp(&self, other: &Self) -> Ordering {
        self.align(other).find(|(_, a, b)| a != b).map_or(Ordering::Equal, |(_, a, b)| a.cmp(b))
    }
}

impl PartialOrd for Monomial {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
