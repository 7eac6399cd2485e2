//! Equations between long polynomials and their quotients, in [`Packed`] form. Products are kept factored, and a sum
//! multiplies out only the factors that its terms do not share. That also finds the common denominator.
//!
//! Each atom is an unknown here. What does not cancel so becomes a normal form again, which knows how atoms are related.

use super::{Context, Evaluation, Key, contracted};
use crate::number::{Atom, Exponent, Form, Monomial, Packed, Signs};
use crate::term::{Fold, Op, Sort, Term};
use crate::work;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A product of powers of distinct polynomials. One with a negative exponent is not 0 under the hypotheses.
type Factors = Rc<[(Rc<Packed>, i32)]>;

#[derive(Default)]
pub(super) struct Expansion {
    /// The bits of an exponent, or 0 if nothing is to be packed.
    pub width: u32,
    /// Each unknown is the root of some order of an atom.
    unknowns: Vec<(Atom, i64)>,
    known: FxHashMap<(Context, Option<Key>), Option<Factors>>,
}

/// The factors of either product, each with its two exponents combined.
fn zip(a: &Factors, b: &Factors, combine: impl Fn(i64, i64) -> i64) -> Factors {
    work::spend(1 + a.len() * b.len() / 32);
    let exponent = |x: &Factors, u: &Rc<Packed>| x.iter().find(|power| power.0 == *u).map_or(0, |power| power.1.into());
    let all = a.iter().map(|(u, n)| (u, combine((*n).into(), exponent(b, u))));
    let all = all.chain(b.iter().filter(|(u, _)| exponent(a, u) == 0).map(|(u, n)| (u, combine(0, (*n).into()))));
    all.filter(|power| power.1 != 0)
        .map(|(u, n)| (u.clone(), n.try_into().unwrap_or_else(|_| work::give_up())))
        .collect()
}

fn product(factors: impl IntoIterator<Item = Factors>) -> Factors {
    factors.into_iter().reduce(|a, b| zip(&a, &b, |m, n| m + n)).unwrap_or_default()
}

impl Expansion {
    /// A power of a form that is not the form 0: its multiple with integer coefficients, over the multiplier.
    fn packed(&mut self, form: &Form, n: i32) -> Factors {
        let scale = form.denominator();
        let sum = form.terms().iter().fold(Packed::default(), |sum, (monomial, coefficient)| {
            let own = Vec::from_iter(monomial.powers().iter().map(|&(atom, q)| (atom, *q.denom())));
            self.unknowns.extend(Vec::from_iter(own.iter().filter(|unknown| !self.unknowns.contains(unknown))));
            let exponent = |x: &(Atom, i64)| if own.contains(x) { *monomial.exponent(x.0).numer() } else { 0 };
            let exponents = Vec::from_iter(self.unknowns.iter().map(exponent));
            sum.add(&Packed::term((coefficient.clone() * &scale).numer(), &exponents, self.width))
        });
        let powers = [(sum, n), (Packed::term(&scale, &[], self.width), -n)];
        product(powers.into_iter().filter(|power| power.0.terms != [(0, 1)]).map(|(u, n)| [(u.into(), n)].into()))
    }

    /// A product with no negative exponent, multiplied out. The longest factor comes early, since a product with a short
    /// one is a few merges.
    fn expanded(&self, factors: &Factors) -> Rc<Packed> {
        let (mut factors, longest) = (factors.to_vec(), factors.iter().map(|(u, _)| u.terms.len()).max());
        factors.sort_by_key(|(u, _)| (u.terms.len() > 1, Some(u.terms.len()) < longest));
        let each = factors.into_iter().flat_map(|(u, n)| (0..n).map(move |_| u.clone()));
        each.reduce(|a, b| a.mul(&b, self.width).into())
            .unwrap_or_else(|| Packed::term(&1.into(), &[], self.width).into())
    }

    /// `None` is 0.
    fn sum(&self, terms: &[Factors]) -> Option<Factors> {
        let [_, _, ..] = terms else { return terms.first().cloned() };
        let halves = <[_; 2]>::from(terms.split_at(terms.len() / 2)).map(|half| self.sum(half));
        let [Some(a), Some(b)] = halves else { return halves.into_iter().flatten().next() };
        let shared = zip(&a, &b, i64::min);
        let [a, b] = [a, b].map(|x| self.expanded(&zip(&x, &shared, |m, n| m - n)));
        Some(a.add(&b)).filter(|rest| !rest.terms.is_empty()).map(|rest| product([shared, [(rest.into(), 1)].into()]))
    }

    fn form(&self, polynomial: &Packed) -> Form {
        Form::new(polynomial.terms.iter().map(|&(key, coefficient)| {
            work::spend(4 + self.unknowns.len());
            let powers = self.unknowns.iter().zip(polynomial.exponents(key, self.width));
            let powers = powers.map(|(&(atom, order), n)| Monomial::power(atom, Exponent::new(n, order)));
            (powers.fold(Monomial::default(), |a, b| a.zip(&b, |p, q| p + q)), coefficient.into())
        }))
    }
}

impl Evaluation {
    /// Whether a factor of the term is seen to be 0.
    pub(super) fn cancels(&mut self, term: Term) -> bool {
        let Some(factors) = self.factors(term) else { return true };
        factors.iter().any(|(u, n)| *n > 0 && self.context.signs(&self.expansion.form(u)) == Signs::ZERO)
    }

    /// `None` is 0.
    fn factors(&mut self, term: Term) -> Option<Factors> {
        let node = term.node();
        // The products under a sum over digits are many, and quickly made again.
        if node.op == Op::Mul && !term.digits().is_empty() {
            work::spend(1);
            return node.operands.iter().map(|&x| self.factors(x)).collect::<Option<Vec<_>>>().map(product);
        }
        let key = (self.context, self.key(term));
        if let Some(known) = self.expansion.known.get(&key).filter(|_| key.1.is_some()) {
            return known.clone();
        }
        let sum =
            |terms: Vec<Option<Factors>>, this: &Self| this.expansion.sum(&Vec::from_iter(terms.into_iter().flatten()));
        let result = match node.parts() {
            (Op::Add, terms) => sum(terms.iter().map(|&x| self.factors(x)).collect(), self),
            (Op::Mul, factors) => factors.iter().map(|&x| self.factors(x)).collect::<Option<Vec<_>>>().map(product),
            (Op::Pow, &[x, n]) if let Some(n @ 1..=1024) = n.as_count() => {
                self.factors(x).map(|x| zip(&x, &x, |m, _| m * n as i64))
            }
            (Op::Fold(Fold::Sum, _), _) if contracted(term) != term => self.factors(contracted(term)),
            (Op::Fold(Fold::Sum, digits), &[x]) => sum(self.each(digits, |this| Some(this.factors(x)))?, self),
            (Op::Fold(Fold::Product, digits), &[x]) => self.each(digits, |this| this.factors(x)).map(product),
            (Op::Select, [k, items @ ..]) if let Some(x) = self.selected(*k, items) => self.factors(x),
            (Op::If, &[test, a, b])
                if term.sort() > Sort::Truth
                    && let Some(holds) = self.truth(test).as_count() =>
            {
                self.factors([b, a][holds])
            }
            _ => {
                let form = self.form(term);
                let (numerator, scale) = self.context.fraction(&form);
                let below =
                    scale.terms()[0].0.powers().iter().map(|(x, n)| (x.data().kind.operands().remove(0), -*n.numer()));
                let powers = (!numerator.is_zero()).then(|| below.chain([(numerator, 1)]));
                powers.map(|powers| product(powers.map(|(u, n)| self.expansion.packed(&u, n as i32))))
            }
        };
        self.expansion.known.insert(key, result.clone());
        result
    }
}
