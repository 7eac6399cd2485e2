//! Equations between long polynomials and their quotients, multiplied out in [`Packed`] form.
//!
//! Each atom is an unknown here. What does not cancel so becomes a normal form again, which knows how atoms are related.

use super::{Context, Evaluation, Key, contracted};
use crate::number::{Atom, Exponent, Form, Monomial, Packed};
use crate::term::{Fold, Op, Sort, Term};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::rc::Rc;

/// A polynomial, over powers of others that are not 0 under the hypotheses.
type Quotient = (Rc<Packed>, BTreeMap<Rc<Packed>, u32>);

#[derive(Default)]
pub(super) struct Expansion {
    /// The bits of an exponent, or 0 if nothing is to be packed.
    pub width: u32,
    /// Each unknown is the root of some order of an atom.
    unknowns: Vec<(Atom, i64)>,
    known: FxHashMap<(Context, Option<Key>), Quotient>,
}

impl Expansion {
    /// A form's multiple with integer coefficients, and the factor.
    fn packed(&mut self, form: &Form) -> [Packed; 2] {
        let scale = form.terms().iter().fold(rug::Integer::from(1), |scale, term| scale.lcm(term.1.denom()));
        let sum = form.terms().iter().fold(Packed::default(), |sum, (monomial, coefficient)| {
            let own = Vec::from_iter(monomial.powers().iter().map(|&(atom, q)| (atom, *q.denom())));
            self.unknowns.extend(Vec::from_iter(own.iter().filter(|unknown| !self.unknowns.contains(unknown))));
            let exponent = |x: &(Atom, i64)| if own.contains(x) { *monomial.exponent(x.0).numer() } else { 0 };
            let exponents = Vec::from_iter(self.unknowns.iter().map(exponent));
            sum.add(&Packed::term((coefficient.clone() * &scale).numer(), &exponents, self.width))
        });
        [sum, Packed::term(&scale, &[], self.width)]
    }

    fn sum(&self, (a, mut below): Quotient, (b, others): Quotient) -> Quotient {
        if a.terms.is_empty() || b.terms.is_empty() {
            return if a.terms.is_empty() { (b, others) } else { (a, below) };
        }
        let raised = |x: Rc<Packed>, own: &BTreeMap<_, u32>, wanted: &BTreeMap<Rc<Packed>, u32>| {
            let lacking = wanted.iter().flat_map(|(u, &n)| (own.get(u).copied().unwrap_or(0)..n).map(move |_| u));
            lacking.fold(x, |x, u| x.mul(u, self.width).into())
        };
        let sum = raised(a, &below, &others).add(&raised(b, &others, &below));
        below.extend(Vec::from_iter(others.into_iter().filter(|(u, n)| below.get(u) < Some(n))));
        (sum.into(), below)
    }

    fn product(&self, (a, mut below): Quotient, (b, others): Quotient) -> Quotient {
        for (u, n) in others {
            let times = below.entry(u).or_default();
            *times = times.checked_add(n).unwrap_or_else(|| crate::work::give_up());
        }
        (a.mul(&b, self.width).into(), below)
    }
}

impl Evaluation {
    /// A form that is 0 just where the term is.
    pub(super) fn numerator(&mut self, term: Term) -> Form {
        let (polynomial, Expansion { unknowns, width, .. }) = (self.quotient(term).0, &self.expansion);
        Form::new(polynomial.terms.iter().map(|&(key, coefficient)| {
            crate::work::spend(4 + unknowns.len());
            let powers = unknowns.iter().zip(polynomial.exponents(key, *width));
            let powers = powers.map(|(&(atom, order), n)| Monomial::power(atom, Exponent::new(n, order)));
            (powers.fold(Monomial::default(), |a, b| a.zip(&b, |p, q| p + q)), coefficient.into())
        }))
    }

    fn quotient(&mut self, term: Term) -> Quotient {
        let key = (self.context, self.key(term));
        if let Some(known) = self.expansion.known.get(&key).filter(|_| key.1.is_some()) {
            return known.clone();
        }
        let unless_zero = |this: &mut Self, x: Term| Some(this.quotient(x)).filter(|x| !x.0.terms.is_empty());
        let (is_sum, parts): (bool, Option<Vec<Quotient>>) = match term.node().parts() {
            (Op::Add, terms) => (true, Some(terms.iter().map(|&x| self.quotient(x)).collect())),
            (Op::Mul, factors) => (false, factors.iter().map(|&x| unless_zero(self, x)).collect()),
            (Op::Pow, &[x, n]) if let Some(n @ ..=1024) = n.as_count() => (false, Some(vec![self.quotient(x); n])),
            (Op::Fold(Fold::Sum, _), _) if contracted(term) != term => {
                (true, Some(vec![self.quotient(contracted(term))]))
            }
            (Op::Fold(Fold::Sum, digits), &[x]) => (true, self.each(digits, |this| Some(this.quotient(x)))),
            (Op::Fold(Fold::Product, digits), &[x]) => (false, self.each(digits, |this| unless_zero(this, x))),
            (Op::Select, [k, items @ ..]) if let Some(x) = self.selected(*k, items) => {
                (true, Some(vec![self.quotient(x)]))
            }
            (Op::If, &[test, a, b])
                if term.sort() > Sort::Truth
                    && let Some(holds) = self.truth(test).as_count() =>
            {
                (true, Some(vec![self.quotient([b, a][holds])]))
            }
            _ => {
                let form = self.form(term);
                let (numerator, scale) = self.context.fraction(&form);
                let quotient = |[a, b]: [Packed; 2]| (a.into(), BTreeMap::from([(b.into(), 1)]));
                let mut factors = vec![quotient(self.expansion.packed(&numerator))];
                for &(inverse, n) in scale.terms()[0].0.powers() {
                    let [u, factor] = self.expansion.packed(&inverse.data().kind.operands()[0]);
                    factors.extend(vec![quotient([factor, u]); n.to_integer() as usize]);
                }
                factors.iter_mut().for_each(|x: &mut Quotient| x.1.retain(|u, _| u.terms != [(0, 1)]));
                (false, Some(factors))
            }
        };
        let combine = if is_sum { Expansion::sum } else { Expansion::product };
        let result = parts.into_iter().flatten().reduce(|a, b| combine(&self.expansion, a, b)).unwrap_or_default();
        self.expansion.known.insert(key, result.clone());
        result
    }
}
