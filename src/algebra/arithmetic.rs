//! Sums, products and whole powers, within a budget and a limit on size.

use super::generator::Relation;
use super::{Exact, Generator, Kind, Monomial, Term};
use crate::budget::{Budget, Stop, within_limits};
use crate::number::{Cyclotomic, Function, Rational, Ring, Semiring};
use std::sync::Arc;

/// The deepest nesting of generators, which bounds every recursion over them.
const MAX_DEPTH: u32 = 48;
/// The size limit while a new generator is studied. It is fixed, so that what is learnt does not depend on who asked.
const STUDY_TERMS: usize = 1 << 12;
/// The square root of a prime up to this is a cyclotomic number. Larger ones would make coefficients long.
pub(super) const MAX_CYCLOTOMIC_SURD: i64 = 13;
/// About what a term occupies.
const TERM_BYTES: u128 = 256;

/// Arithmetic on [`Exact`] numbers.
#[derive(Clone, Debug)]
pub struct Algebra {
    pub(super) budget: Budget,
    pub(super) max_terms: usize,
    /// Sums that are taken out of any operand that they divide.
    pub(super) factors: Arc<[Exact]>,
    /// How many new generators are being studied, one for the sake of another.
    pub(super) studies: u32,
}

impl Algebra {
    /// An algebra in which a result of more than `max_terms` terms is a [`Stop::Limit`].
    pub fn new(budget: &Budget, max_terms: usize) -> Self {
        Algebra { budget: budget.clone(), max_terms, factors: Arc::default(), studies: 0 }
    }

    /// The same budget with another limit, and no known factors.
    pub(super) fn limited(&self, max_terms: usize) -> Self {
        Algebra { studies: self.studies, ..Algebra::new(&self.budget, max_terms) }
    }

    pub(super) fn allow(&self, terms: usize) -> Result<(), Stop> {
        if terms > self.max_terms {
            return Err(Stop::Limit(format!("an exact expression has over {} terms", self.max_terms)));
        }
        self.budget.allow(terms as u128 * TERM_BYTES)
    }

    /// The sum of all.
    pub fn sum(&self, summands: &[Exact]) -> Result<Exact, Stop> {
        match summands {
            [] => Ok(Exact::zero()),
            [only] => Ok(only.clone()),
            _ => {
                if summands.len() > 64 {
                    self.budget.poll()?;
                }
                let (left, right) = summands.split_at(summands.len() / 2);
                self.add(&self.sum(left)?, &self.sum(right)?)
            }
        }
    }

    /// `a - b`.
    pub fn sub(&self, a: &Exact, b: &Exact) -> Result<Exact, Stop> {
        self.add(a, &b.neg())
    }

    pub(super) fn sum_of(&self, summands: impl IntoIterator<Item = Result<Exact, Stop>>) -> Result<Exact, Stop> {
        self.sum(&summands.into_iter().collect::<Result<Vec<_>, _>>()?)
    }

    pub(super) fn product_of(&self, factors: impl IntoIterator<Item = Result<Exact, Stop>>) -> Result<Exact, Stop> {
        factors.into_iter().try_fold(Exact::one(), |product, factor| self.mul(&product, &factor?))
    }

    /// `a * factor`.
    pub(super) fn times(&self, a: &Exact, factor: &Cyclotomic) -> Result<Exact, Stop> {
        self.mul(a, &factor.clone().into())
    }

    /// `a * monomial`, for a monomial that need not be reduced.
    pub(super) fn shift(&self, a: &Exact, monomial: &Monomial) -> Result<Exact, Stop> {
        self.reduce(a.terms().iter().map(|term| (term.0.mul(monomial), term.1.clone())).collect())
    }

    /// The number that any monomial stands for.
    pub(super) fn monomial(&self, monomial: Monomial) -> Result<Exact, Stop> {
        self.reduce(vec![(monomial, Cyclotomic::one())])
    }

    /// `a^exponent` for a whole exponent, with `0^0 = 1`.
    pub(super) fn pow_integer(&self, a: &Exact, exponent: &Rational) -> Result<Exact, Stop> {
        debug_assert!(exponent.is_integer());
        if exponent.is_zero() {
            return Ok(Exact::one());
        }
        if exponent.sign().is_lt() {
            return self.pow_integer(&self.inv(a)?, &-exponent);
        }
        if exponent.is_one() || a.is_plainly_zero() {
            return Ok(a.clone());
        }
        let too_large = || Stop::Limit("an exact power has an exponent of over 2^63".into());
        let count = exponent.to_i64().map(i64::unsigned_abs).ok_or_else(too_large);
        if let Some((monomial, coefficient)) = a.as_term() {
            let coefficient = match coefficient.as_scaled_root() {
                Some((modulus, turns)) if modulus.is_one() => Cyclotomic::root_of_unity(&(&turns * exponent))?,
                _ => coefficient.pow(count?, &self.budget)?,
            };
            return self.reduce(vec![(monomial.map_exponents(|_, own| own * exponent), coefficient)]);
        }
        let count = count?;
        (0..count.ilog2()).rev().try_fold(a.clone(), |power, bit| {
            let square = self.mul(&power, &power)?;
            if count >> bit & 1 == 1 { self.mul(&square, a) } else { Ok(square) }
        })
    }

    /// The sum of terms whose exponents may lie outside the ranges of their generators' relations.
    pub(super) fn reduce(&self, terms: Vec<Term>) -> Result<Exact, Stop> {
        if terms.iter().all(|term| term.0.is_reduced()) {
            return Ok(Exact::from_terms(terms));
        }
        let mut by_excess = std::collections::BTreeMap::<Monomial, Vec<Term>>::new();
        for (monomial, coefficient) in terms {
            let excess = monomial.map_exponents(|generator, exponent| match &generator.relation {
                Some(Relation { period, .. }) if !generator.is_reduced(exponent) => {
                    &(exponent / period).floor() * period
                }
                _ => Rational::ZERO,
            });
            let rest = monomial.div(&excess);
            by_excess.entry(excess).or_default().push((rest, coefficient));
        }
        self.sum_of(by_excess.into_iter().map(|(excess, terms)| {
            self.budget.poll()?;
            excess.powers().iter().try_fold(Exact::from_terms(terms), |product, (generator, exponent)| {
                let Relation { period, value } = generator.relation.as_ref().expect("only a relation gives an excess");
                self.mul(&product, &self.pow_integer(value, &(exponent / period))?)
            })
        }))
    }

    /// The generator of this kind, whose operands must be in their normal forms.
    pub(super) fn generator(&self, kind: Kind) -> Result<Generator, Stop> {
        if let Some(known) = Generator::find(&kind) {
            return Ok(known);
        }
        self.budget.poll()?;
        if kind.depth().max(self.studies) > MAX_DEPTH {
            return Err(Stop::Limit(format!("an exact expression nests over {MAX_DEPTH} functions")));
        }
        let study = Algebra { studies: self.studies + 1, ..self.limited(STUDY_TERMS) };
        let (signs, operand_signs) = study.generator_signs(&kind)?;
        let relation = within_limits(study.relation(&kind))?.flatten();
        Ok(Generator::new(kind, relation, signs, operand_signs))
    }

    /// `g^exponent` for the generator of this kind.
    pub(super) fn generator_power(&self, kind: Kind, exponent: &Rational) -> Result<Exact, Stop> {
        self.monomial(Monomial::power(self.generator(kind)?, exponent.clone()))
    }

    /// `g^(q + n) = g^q g^n` holds for a principal power with whole n, and for a positive g with any n.
    fn relation(&self, kind: &Kind) -> Result<Option<Relation>, Stop> {
        let (period, value) = match kind {
            Kind::Base(base) => match base.as_rational() {
                Some(prime) if prime.is_integer() && prime > Rational::ONE && prime <= MAX_CYCLOTOMIC_SURD.into() => {
                    (Rational::new(1, 2), Cyclotomic::sqrt(&prime)?.into())
                }
                _ => (Rational::ONE, base.clone()),
            },
            Kind::Apply(Function::Abs, operand) => (2.into(), self.mul(operand, &self.conj(operand)?)?),
            _ => return Ok(None),
        };
        Ok(Some(Relation { period, value }))
    }
}

impl Semiring for Algebra {
    type Element = Exact;

    fn zero(&self) -> Exact {
        Exact::zero()
    }

    fn one(&self) -> Exact {
        Exact::one()
    }

    fn add(&self, a: &Exact, b: &Exact) -> Result<Exact, Stop> {
        if a.is_plainly_zero() || b.is_plainly_zero() {
            return Ok(if a.is_plainly_zero() { b } else { a }.clone());
        }
        if a.size() + b.size() > 256 {
            self.budget.poll()?;
        }
        // The sort finds the two runs and merges them.
        let sum = Exact::from_terms([a.terms(), b.terms()].concat());
        self.allow(sum.size())?;
        Ok(sum)
    }

    fn mul(&self, a: &Exact, b: &Exact) -> Result<Exact, Stop> {
        let (short, long) = if a.size() <= b.size() { (a, b) } else { (b, a) };
        let terms = match short.terms() {
            [] => return Ok(Exact::zero()),
            [(monomial, coefficient)] if monomial.is_one() && coefficient.is_one() => return Ok(long.clone()),
            [(monomial, coefficient)] => {
                let product = |term: &Term| Ok((term.0.mul(monomial), term.1.mul(coefficient, &self.budget)?));
                long.terms().iter().map(product).collect::<Result<_, Stop>>()?
            }
            _ => self.convolve(short, long)?,
        };
        let product = self.reduce(terms)?;
        self.allow(product.size())?;
        Ok(product)
    }

    fn is_plainly_zero(&self, a: &Exact) -> bool {
        a.is_plainly_zero()
    }
}

impl Ring for Algebra {
    fn neg(&self, a: &Exact) -> Exact {
        a.neg()
    }
}
