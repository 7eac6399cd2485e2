//! Common factors and division with a remainder.

use super::{Atom, Exponent, Form, Kind, Monomial};
use rug::Rational;
use std::collections::BTreeMap;

impl Monomial {
    /// The quotient, if no exponent falls below 0. The divisor has no root of unity.
    pub fn over(&self, divisor: &Monomial) -> Option<Monomial> {
        let divides = divisor.powers().iter().all(|&(atom, exponent)| self.exponent(atom) >= exponent);
        divides.then(|| self.zip(divisor, |a, b| a - b))
    }

    /// The monomial as a form.
    pub fn form(&self) -> Form {
        Form::new([(self.clone(), 1.into())])
    }
}

impl Form {
    /// The form as the greatest monomial that divides it, times the rest. Roots of unity stay in the rest, where no
    /// exponent is negative.
    pub fn without_content(&self) -> (Monomial, Form) {
        let monomials = self.terms().iter().map(|term| term.0.filtered(|atom| atom != Atom::TURN));
        let content = monomials.reduce(|a, b| a.zip(&b, Exponent::min)).unwrap_or_default();
        if content.powers().is_empty() {
            return (content, self.clone());
        }
        let rest = self.terms().iter().map(|(monomial, value)| (monomial.zip(&content, |a, b| a - b), value.clone()));
        let rest = Form::new(rest);
        (content, rest)
    }

    /// The form as a cyclotomic number, times a form whose greatest monomial has the coefficient 1 if that is feasible.
    /// The form is not 0.
    pub fn monic(&self) -> (Form, Form) {
        let (_, leading) = self.grouped().next().expect("it is not 0");
        match leading.cyclotomic_inverse() {
            _ if leading == Form::from(1) => (leading, self.clone()),
            Some(inverse) => (leading, self * &inverse),
            None => (1.into(), self.clone()),
        }
    }

    /// `q` and `r` such that `self = sum(q[k]*divisors[k]) + r`, where no leading monomial of a monic divisor divides a
    /// term of `r` (Cox, Little and O'Shea, *Ideals, Varieties, and Algorithms*, 2.3).
    ///
    /// Each step moves a term, or subtracts a true multiple, so the identity holds whatever relations the atoms have.
    pub fn divided(&self, divisors: &[Form]) -> (Vec<Form>, Form) {
        let leading = |divisor: &Form| divisor.grouped().next().filter(|lead| lead.1 == 1.into()).map(|lead| lead.0);
        let leads: Vec<Option<Monomial>> = divisors.iter().map(leading).collect();
        let mut pending: BTreeMap<Monomial, Rational> = self.terms().iter().cloned().collect();
        let (mut quotients, mut remainder) = (vec![Vec::new(); divisors.len()], Vec::new());
        while let Some((monomial, coefficient)) = pending.pop_last() {
            crate::work::spend(1 + leads.len() / 8);
            let found = leads.iter().enumerate().find_map(|(k, lead)| Some((k, monomial.over(lead.as_ref()?)?)));
            match found.filter(|_| coefficient != 0) {
                Some((place, factor)) => {
                    let factor = Form::new([(factor, coefficient.clone())]);
                    pending.insert(monomial, coefficient);
                    for (monomial, coefficient) in (&factor * &divisors[place]).terms() {
                        *pending.entry(monomial.clone()).or_default() -= coefficient;
                    }
                    quotients[place].push(factor);
                }
                None => remainder.push((monomial, coefficient)),
            }
        }
        (quotients.into_iter().map(Form::sum).collect(), Form::new(remainder))
    }

    /// A form that gives this one when it is multiplied by `divisor`, which is not 0, if division finds one.
    pub fn quotient(&self, divisor: &Form) -> Option<Form> {
        if self.is_zero() {
            return Some(self.clone());
        }
        let ((above, dividend), (below, divisor)) = (self.without_content(), divisor.without_content());
        let content = above.zip(&below, |a, b| a - b);
        let is_allowed = |&(atom, q): &(Atom, Exponent)| q > Exponent::ZERO || matches!(atom.data().kind, Kind::Exp(_));
        let (scale, divisor) = content.powers().iter().all(is_allowed).then(|| divisor.monic())?;
        let (quotients, remainder) = dividend.divided(&[divisor]);
        remainder.is_zero().then_some(())?;
        Some(&quotients[0] * &(content.form() * scale.cyclotomic_inverse()?))
    }
}
