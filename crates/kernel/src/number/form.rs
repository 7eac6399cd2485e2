//! Normal forms: sums of fractions times powers of atoms.
//!
//! Exponents add when powers are multiplied, so exponentials merge. A power that reaches its atom's period gives way to
//! lower atoms, and roots of unity are kept in one basis. For example, `(sqrt(x) + exp(i*pi/3))^2` is
//! `x + 2*sqrt(x)*(1 + w) + w`, with `w = exp(2*pi*i/3)`.
//!
//! Atoms may depend on one another. So the form 0 shows that a number is 0, and no other form shows that it is not.

use super::{Atom, bits, unity};
use crate::work;
use num_rational::Ratio;
use rug::Rational;
use smallvec::SmallVec;
use std::cmp::Ordering;
use std::ops::Mul;
use std::rc::Rc;

/// The exponent of an atom. Its parts stay below 2^31, so that no sum or product of two overflows.
pub type Exponent = Ratio<i64>;

/// A product of powers, with falling atoms and no exponent 0.
#[derive(Clone, Debug, Default, Eq)]
pub struct Monomial(SmallVec<[(Atom, Exponent); 2]>);

/// A sum of terms, with falling monomials and no coefficient 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Form(Rc<[(Monomial, Rational)]>);

impl Monomial {
    /// One power.
    pub fn power(atom: Atom, exponent: Exponent) -> Monomial {
        let mut monomial = Monomial::default();
        monomial.push(atom, exponent);
        monomial
    }

    /// Appends a power of an atom that is below the others.
    fn push(&mut self, atom: Atom, exponent: Exponent) {
        if exponent.numer().unsigned_abs().max(exponent.denom().unsigned_abs()) >= 1 << 31 {
            work::give_up();
        }
        if *exponent.numer() != 0 {
            self.0.push((atom, exponent));
        }
    }

    /// Its powers.
    pub fn powers(&self) -> &[(Atom, Exponent)] {
        &self.0
    }

    /// The exponent of an atom.
    pub fn exponent(&self, atom: Atom) -> Exponent {
        self.0.iter().find(|power| power.0 == atom).map_or(Exponent::ZERO, |power| power.1)
    }

    /// The powers of the atoms that pass a test.
    pub fn filtered(&self, keep: impl Fn(Atom) -> bool) -> Monomial {
        Monomial(self.0.iter().copied().filter(|power| keep(power.0)).collect())
    }

    /// Combines the exponents of each atom. The result need not be a monomial that a form may have.
    pub fn zip(&self, other: &Monomial, combine: impl Fn(Exponent, Exponent) -> Exponent) -> Monomial {
        let (mut left, mut right, mut result) =
            (&self.0[..], &other.0[..], Monomial(SmallVec::with_capacity(self.0.len().max(other.0.len()))));
        while let Some(atom) = left.first().map(|power| power.0).max(right.first().map(|power| power.0)) {
            let [a, b] = [&mut left, &mut right].map(|side| match side.split_first() {
                Some((&(first, exponent), rest)) if first == atom => (*side = rest, exponent).1,
                _ => Exponent::ZERO,
            });
            result.push(atom, combine(a, b));
        }
        result
    }

    fn times(&self, other: &Monomial) -> Monomial {
        self.zip(other, |a, b| match (a.into_raw(), b.into_raw()) {
            ((n, 1), (numer, denom)) | ((numer, denom), (n, 1)) => Exponent::new_raw(numer + n * denom, denom),
            ((p, q), (r, s)) => Exponent::new(p * s + r * q, q * s),
        })
    }

    /// Adds `coefficient` times this monomial to `terms`, with every power below its period.
    fn reduce_into(self, coefficient: Rational, terms: &mut Vec<(Monomial, Rational)>) {
        for &(atom, exponent) in self.0.iter().filter(|power| power.0.has_period()) {
            let replacement = match atom {
                Atom::TURN => super::atom::rewritten_turn(exponent, unity::in_basis),
                _ => atom.data().period.as_ref().and_then(|(period, value)| {
                    (exponent >= *period || *exponent.numer() < 0).then_some(())?;
                    let wholes = (exponent / period).floor();
                    // Only an atom whose value there is 1 has negative exponents.
                    let rest = || Form(Rc::new([(Monomial::power(atom, exponent - wholes * period), 1.into())]));
                    Some(value.pow(wholes.numer().unsigned_abs()) * rest())
                }),
            };
            if let Some(replacement) = replacement {
                work::spend(replacement.0.len());
                let others = self.filtered(|other| other != atom);
                for (monomial, factor) in replacement.terms() {
                    others.times(monomial).reduce_into(coefficient.clone() * factor, terms);
                }
                return;
            }
        }
        terms.push((self, coefficient));
    }
}

/// Lexicographic, so that the order is kept by products and the terms that differ only in a root of unity are adjacent.
impl Ord for Monomial {
    fn cmp(&self, other: &Monomial) -> Ordering {
        let (mut left, mut right) = (self.0.iter(), other.0.iter());
        loop {
            return match (left.next(), right.next()) {
                (Some((a, p)), Some((b, q))) if a == b && p.into_raw() == q.into_raw() => continue,
                (Some((a, p)), Some((b, q))) if a == b => (p.numer() * q.denom()).cmp(&(q.numer() * p.denom())),
                (Some((a, p)), b) if Some(a) > b.map(|power| &power.0) => p.numer().cmp(&0),
                (_, Some((_, q))) => 0.cmp(q.numer()),
                (_, None) => Ordering::Equal,
            };
        }
    }
}

impl PartialEq for Monomial {
    fn eq(&self, other: &Monomial) -> bool {
        self.cmp(other).is_eq()
    }
}

/// Exponents are in lowest terms, so their parts can be hashed as they are.
impl std::hash::Hash for Monomial {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.iter().for_each(|(atom, exponent)| (atom, exponent.into_raw()).hash(state));
    }
}

impl PartialOrd for Monomial {
    fn partial_cmp(&self, other: &Monomial) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The units of work that writing some terms takes. A long monomial counts as several.
fn weight(terms: &[(Monomial, Rational)]) -> usize {
    terms.iter().map(|term| 1 + term.0.0.len() / 4).sum()
}

impl Form {
    /// The sum of some terms. Only `Turn` and `Exp` may have negative exponents, and only those and `Root` fractions.
    pub(crate) fn new(terms: impl IntoIterator<Item = (Monomial, Rational)>) -> Form {
        let mut reduced = Vec::new();
        terms.into_iter().for_each(|(monomial, coefficient)| monomial.reduce_into(coefficient, &mut reduced));
        Form::collected(reduced)
    }

    fn collected(mut terms: Vec<(Monomial, Rational)>) -> Form {
        work::spend(1 + weight(&terms));
        terms.sort_by(|a, b| b.0.cmp(&a.0));
        terms.dedup_by(|later, first| (later.0 == first.0).then(|| first.1 += &later.1).is_some());
        terms.retain(|term| term.1 != 0);
        Form(terms.into())
    }

    /// A power of an atom, with an exponent that its kind takes.
    pub(crate) fn power(atom: Atom, exponent: Exponent) -> Form {
        Form::new([(Monomial::power(atom, exponent), 1.into())])
    }

    /// An atom that is still being made.
    pub(super) fn bare(atom: Atom) -> Form {
        Form(Rc::new([(Monomial::power(atom, Exponent::ONE), 1.into())]))
    }

    /// The imaginary unit.
    pub fn i() -> Form {
        Form::power(Atom::TURN, Exponent::new(1, 4))
    }

    /// The sum of many.
    pub fn sum(forms: impl IntoIterator<Item = Form>) -> Form {
        let mut terms = Vec::new();
        forms.into_iter().for_each(|form| terms.extend_from_slice(&form.0));
        Form::collected(terms)
    }

    /// The product of many. Those with one term are multiplied first, and reduced once.
    pub fn product(forms: impl IntoIterator<Item = Form>) -> Form {
        let (mut monomial, mut coefficient, mut others) = (Monomial::default(), Rational::from(1), Vec::new());
        for form in forms {
            work::spend(1 + form.bits() / 512);
            match form.terms() {
                [(factor, value)] => (monomial, coefficient) = (monomial.times(factor), coefficient * value),
                _ => others.push(form),
            }
        }
        others.into_iter().fold(Form::new([(monomial, coefficient)]), |a, b| a * b)
    }

    /// A power, by squaring.
    pub fn pow(&self, exponent: u64) -> Form {
        match exponent {
            0 => 1.into(),
            1 => self.clone(),
            _ if exponent % 2 == 1 => self * &self.pow(exponent - 1),
            _ => (self * self).pow(exponent / 2),
        }
    }

    /// A multiple.
    pub fn scaled(&self, factor: &Rational) -> Form {
        self * &Form::from(factor.clone())
    }

    /// Its terms.
    pub fn terms(&self) -> &[(Monomial, Rational)] {
        &self.0
    }

    /// The terms that pass a test.
    pub fn filtered(&self, keep: impl Fn(&Monomial) -> bool) -> Form {
        Form(self.0.iter().filter(|term| keep(&term.0)).cloned().collect())
    }

    /// The distinct atoms of its monomials, falling.
    pub fn atoms(&self) -> Vec<Atom> {
        work::spend(self.0.len() / 4);
        let mut atoms = Vec::from_iter(self.0.iter().flat_map(|term| term.0.powers()).map(|power| power.0));
        atoms.sort_unstable_by(|a, b| b.cmp(a));
        atoms.dedup();
        atoms
    }

    /// Its monomials without their roots of unity, each with its cyclotomic coefficient.
    pub fn grouped(&self) -> impl Iterator<Item = (Monomial, Form)> {
        let plain = |monomial: &Monomial| monomial.filtered(|atom| atom != Atom::TURN);
        self.0.chunk_by(move |a, b| plain(&a.0) == plain(&b.0)).map(move |group| {
            let turns = group.iter().map(|term| (term.0.filtered(|atom| atom == Atom::TURN), term.1.clone()));
            (plain(&group[0].0), Form(turns.collect()))
        })
    }

    /// Whether it is the form 0.
    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    /// The fraction that it is.
    pub fn as_rational(&self) -> Option<Rational> {
        match &self.0[..] {
            [] => Some(Rational::new()),
            [(monomial, value)] if monomial.0.is_empty() => Some(value.clone()),
            _ => None,
        }
    }

    /// Whether it has no atom but the roots of unity. Such a form is canonical.
    pub fn is_cyclotomic(&self) -> bool {
        self.0.iter().all(|term| term.0.powers().iter().all(|power| power.0 == Atom::TURN))
    }

    /// Whether it has no name in it.
    pub fn is_constant(&self) -> bool {
        self.atoms().iter().all(|atom| atom.data().is_constant)
    }

    /// Whether it is a polynomial in integers with integer coefficients.
    pub fn is_integer(&self) -> bool {
        self.0.iter().all(|term| term.1.is_integer()) && self.atoms().iter().all(|atom| atom.is_integer())
    }

    /// The least common denominator of its coefficients.
    pub(crate) fn denominator(&self) -> rug::Integer {
        self.0.iter().fold(1.into(), |common: rug::Integer, term| common.lcm(term.1.denom()))
    }

    /// The length of its longest coefficient.
    pub fn bits(&self) -> usize {
        self.0.iter().map(|term| bits(&term.1)).max().unwrap_or(0)
    }
}

conversion! { Form: |value: Rational| Form((value != 0).then(|| (Monomial::default(), value)).into_iter().collect()) }
conversion! { Form: |value: i32| Rational::from(value).into() }
conversion! { Form: |atom: Atom| Form::power(atom, Exponent::ONE) }

impl Mul for &Form {
    type Output = Form;
    fn mul(self, other: &Form) -> Form {
        let words = 1 + (self.bits() + other.bits()) / 512;
        let pairs = weight(&self.0).saturating_mul(other.0.len()).max(weight(&other.0).saturating_mul(self.0.len()));
        work::spend(pairs.saturating_mul(words * (1 + words.ilog2() as usize)));
        let mut terms = Vec::with_capacity(self.0.len() * other.0.len());
        for (a, b) in self.0.iter().flat_map(|a| other.0.iter().map(move |b| (a, b))) {
            a.0.times(&b.0).reduce_into(Rational::from(&a.1 * &b.1), &mut terms);
        }
        Form::collected(terms)
    }
}

operator! { Mul::mul for Form: |a, b| &a * &b }
operator! { Add::add for Form: |a, b| Form::sum([a, b]) }
operator! { Sub::sub for Form: |a, b| Form::sum([a, -b]) }
operator! { Neg::neg for Form: |a| Form(a.0.iter().map(|(monomial, c)| (monomial.clone(), -c.clone())).collect()) }
