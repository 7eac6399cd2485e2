//! Terms that grow evenly with the length and with one site.

use super::Reader;
use crate::expand::Marker;
use crate::number::{Function, Rational};
use crate::term::{Node, Term, Var};
use num_integer::Integer;

const MAX_PERIOD: u64 = 1 << 16;

/// `per_length * N + per_site * k + r`, where r is a fraction from `low` to `high` that depends only on finite variables
/// and on the remainders of N and k.
#[derive(Clone, Debug)]
pub(super) struct Affine {
    pub per_length: Rational,
    pub per_site: Rational,
    pub site: Option<Var>,
    pub low: Rational,
    pub high: Rational,
}

impl Affine {
    pub fn between(low: Rational, high: Rational) -> Affine {
        Affine { per_length: Rational::ZERO, per_site: Rational::ZERO, site: None, low, high }
    }

    pub fn is_bounded(&self) -> bool {
        self.per_length.is_zero() && self.per_site.is_zero()
    }

    /// The greatest modulus of the remainder.
    pub fn slack(&self) -> Rational {
        self.low.abs().max(self.high.abs())
    }

    pub fn plus(&self, other: &Affine) -> Option<Affine> {
        if self.site.zip(other.site).is_some_and(|(a, b)| a != b) {
            return None;
        }
        Some(Affine {
            per_length: &self.per_length + &other.per_length,
            per_site: &self.per_site + &other.per_site,
            site: self.site.or(other.site),
            low: &self.low + &other.low,
            high: &self.high + &other.high,
        })
    }

    pub fn scaled(&self, factor: &Rational) -> Affine {
        let (a, b) = (&self.low * factor, &self.high * factor);
        let (per_length, per_site) = (&self.per_length * factor, &self.per_site * factor);
        Affine { per_length, per_site, site: self.site, low: a.clone().min(b.clone()), high: a.max(b) }
    }
}

impl Reader<'_> {
    pub(super) fn affine(&mut self, term: Term) -> Option<Affine> {
        if let Some(known) = self.affines.get(&term) {
            return known.clone();
        }
        let affine = self.read_affine(term);
        self.affines.insert(term, affine.clone());
        affine
    }

    fn read_affine(&mut self, term: Term) -> Option<Affine> {
        if !self.terms.has_markers(term) {
            let values = self.fractions(term)?;
            return Some(Affine::between(values.iter().min()?.clone(), values.iter().max()?.clone()));
        }
        let zero = Affine::between(Rational::ZERO, Rational::ZERO);
        match self.terms.node(term).clone() {
            Node::Variable(variable) => match self.markers.get(&variable)? {
                Marker::Length(start) => Some(Affine { per_length: Rational::ONE, ..Affine::between(-start, -start) }),
                Marker::Site(_) => Some(Affine { per_site: Rational::ONE, site: Some(variable), ..zero }),
                Marker::Chain { .. } => None,
            },
            Node::Add(items) => items.iter().try_fold(zero, |sum, &item| sum.plus(&self.affine(item)?)),
            Node::Mul(items) if items.len() == 2 => {
                let factor = self.terms.as_number(items[0])?.clone();
                Some(self.affine(items[1])?.scaled(&factor))
            }
            Node::Apply(Function::Floor, inner) => {
                let inner = self.affine(inner)?;
                self.repeats(&inner)?;
                Some(Affine { low: &inner.low - &Rational::ONE, ..inner })
            }
            _ => None,
        }
    }

    /// Makes the periods such that `value` changes by whole numbers.
    pub(super) fn repeats(&mut self, value: &Affine) -> Option<()> {
        for (period, slope) in [(&mut self.length_period, &value.per_length), (&mut self.site_period, &value.per_site)]
        {
            *period = period.lcm(&u64::from(u16::try_from(&*slope.denom()).ok()?));
            (*period <= MAX_PERIOD).then_some(())?;
        }
        Some(())
    }

    /// The number of sites of a loop, or of elements of a chain. It must grow with the length, and with nothing else.
    pub(super) fn extent(&mut self, marker: Var) -> Option<Affine> {
        let (Marker::Site(length) | Marker::Chain { length, .. }) = *self.markers.get(&marker)? else { return None };
        let extent =
            self.affine(length).filter(|extent| extent.site.is_none() && extent.per_length > Rational::ZERO)?;
        self.repeats(&extent)?;
        self.reach_to(&extent.slack(), &extent.per_length);
        Some(extent)
    }

    /// Checks that `value`, which is not bounded, keeps one sign at all sites but those near an end, from some length on.
    pub(super) fn settles_in_sign(&mut self, value: &Affine) -> Option<()> {
        let Some(site) = value.site.filter(|_| !value.per_site.is_zero()) else {
            self.reach_to(&value.slack(), &value.per_length);
            return Some(());
        };
        let extent = self.extent(site)?;
        // Its growth with the length at the first site, from there to the last, and at the last.
        let across = &value.per_site * &extent.per_length;
        let (first, last) = (&value.per_length, &value.per_length + &across);
        if (first * &last) < Rational::ZERO {
            return None;
        }
        let slack = &value.slack() + &(&value.per_site.abs() * &extent.slack());
        [first, &across, &last]
            .into_iter()
            .filter(|slope| !slope.is_zero())
            .for_each(|slope| self.reach_to(&slack, slope));
        Some(())
    }
}
