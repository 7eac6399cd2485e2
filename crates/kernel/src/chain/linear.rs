//! Terms as linear combinations, and the bounds on them that follow from the ranges of the names.

use super::names::Names;
use crate::term::{Fold, Op, Sort, Term};
use certensor_syntax::Function::{Abs, Floor};
use rug::Rational;

/// A constant plus multiples of distinct terms, in the order in which they first occur.
#[derive(Clone, Default)]
pub(super) struct Linear {
    pub constant: Rational,
    pub parts: Vec<(Term, Rational)>,
}

impl Linear {
    pub fn of(term: Term) -> Linear {
        let mut linear = Linear::default();
        linear.add(term, &1.into());
        linear.parts.retain(|part| part.1 != 0);
        linear
    }

    fn add(&mut self, term: Term, factor: &Rational) {
        crate::work::spend(1 + self.parts.len() / 32);
        match term.node().parts() {
            (Op::Number(value), _) => self.constant += value.clone() * factor,
            (Op::Add, terms) => terms.iter().for_each(|&term| self.add(term, factor)),
            (Op::Mul, [first, rest @ ..]) if let Some(first) = first.as_number() => {
                self.add(Term::product(rest.to_vec()), &(first * factor))
            }
            _ => match self.parts.iter_mut().find(|part| part.0 == term) {
                Some(part) => part.1 += factor,
                None => self.parts.push((term, factor.clone())),
            },
        }
    }

    pub fn term(&self) -> Term {
        Term::sum(self.parts.iter().map(|(term, factor)| *term * factor.clone()).chain([self.constant.clone().into()]))
    }

    /// With each integer multiple of `modulus` that can be seen taken out.
    pub fn reduced(mut self, modulus: &Rational) -> Linear {
        let of_integers = self.parts.iter_mut().filter(|part| part.0.sort() <= Sort::Integer).map(|part| &mut part.1);
        for factor in of_integers.chain([&mut self.constant]) {
            *factor -= (factor.clone() / modulus).floor() * modulus;
        }
        self
    }
}

/// A sum with its like terms collected.
pub(crate) fn collected_sum(term: Term) -> Term {
    Linear::of(term).term()
}

/// Where the length lies: at one value, or from one on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Lengths {
    pub least: i64,
    pub is_exact: bool,
}

/// The ranges of the names. A site is never negative, and a digit lies below its radix.
#[derive(Clone, Copy)]
pub(super) struct Ranges<'a> {
    pub names: &'a Names,
    pub lengths: Lengths,
    /// Whether a step is under way. A loop then has at most the sites that it had at the length before.
    pub is_stepping: bool,
}

impl Ranges<'_> {
    /// A lower bound, if the term is real and one is found.
    pub fn least(self, term: Term) -> Option<Rational> {
        let Linear { constant: mut total, parts } = Linear::of(term);
        let mut slope = Rational::new();
        for (part, factor) in parts {
            let with = |smaller: Term| self.least(term - part * factor.clone() + smaller);
            match part.node().parts() {
                (&Op::Name(var), _) if var == self.names.length => slope += factor,
                (Op::Name(var), _) if self.names.sites.contains_key(var) && factor > 0 => {}
                (Op::Name(var), _) if let Some(extent) = self.names.sites.get(var) => {
                    slope += factor.clone() * extent.rate;
                    total += factor * (extent.offset - 1 + extent.rate * i64::from(self.is_stepping));
                }
                // A sum is at least its least term, times the number of its terms.
                (Op::Over(Fold::Sum, _), &[body, count]) => {
                    let each = self.least(body * factor.clone())?;
                    let is_exact =
                        || count.sort() <= Sort::Integer && self.least(count).is_some_and(|least| least >= 0);
                    return if each >= 0 || is_exact() { with(count * each) } else { None };
                }
                (Op::Apply(Abs), &[x]) if factor < 0 => {
                    return Some(with(x * factor.clone())?.min(with(-x * factor.clone())?));
                }
                _ => total += self.least_of_part(part, factor.cmp0() as i32)? * factor.abs(),
            }
        }
        (slope >= 0 || self.lengths.is_exact).then(|| total + slope * self.lengths.least)
    }

    /// A lower bound on `sign*term`, where the term is no sum.
    fn least_of_part(self, term: Term, sign: i32) -> Option<Rational> {
        let up_to = |top: Rational| Some(if sign > 0 { Rational::new() } else { -top });
        let least = |term: &Term| self.least(*term * sign);
        let is_natural = |term: &Term| self.least(*term).is_some_and(|least| least >= 0);
        match term.node().parts() {
            _ if term.sort() == Sort::Complex => None,
            _ if term.sort() == Sort::Truth => up_to(1.into()),
            (Op::Name(var), _) => up_to((var.radix().or(self.names.families.get(var).map(|f| f.radix))? - 1).into()),
            (Op::Select, [place, items @ ..]) => {
                let is_inside = place.sort() <= Sort::Integer && self.is_below(*place, Term::count(items.len()));
                items.iter().chain((!is_inside).then_some(&Term::ZERO)).map(least).min()?
            }
            (Op::If, [_, a, b]) => Some(least(a)?.min(least(b)?)),
            (Op::Modulo, [_, modulus]) => up_to(modulus.as_number().filter(|modulus| *modulus > 0)?),
            (Op::Apply(Floor), [x]) => least(x).map(|least| if sign > 0 { least.floor() } else { least.ceil() }),
            (Op::Apply(Abs), _) => (sign > 0).then(Rational::new),
            (Op::Mul, factors) if sign > 0 && factors.iter().all(is_natural) => Some(Rational::new()),
            (Op::Mul, [first, rest @ ..]) => {
                let [a, b] =
                    [*first * sign, Term::product(rest.to_vec())].map(|x| Some([self.least(x)?, -self.least(-x)?]));
                let (a, b) = (a?, b?);
                a.iter().flat_map(|a| b.iter().map(move |b| a.clone() * b)).min()
            }
            (Op::Pow, &[x, n]) if let Some(n @ ..=4) = n.as_count() => least(&Term::product(vec![x; n])),
            _ => None,
        }
    }

    /// Whether a real number is seen to lie from 0 up and below `end`.
    pub fn is_below(self, term: Term, end: Term) -> bool {
        self.is_positive(-term) == Some(false) && self.is_positive(end - term) == Some(true)
    }

    /// Whether a real number is above 0, if that is the same all over the ranges.
    pub fn is_positive(self, term: Term) -> Option<bool> {
        match self.least(term) {
            Some(least) if least > 0 => Some(true),
            _ => (self.least(-term)? >= 0).then_some(false),
        }
    }
}
