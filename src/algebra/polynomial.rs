//! Ordinary polynomials, in which generators are independent: division, common factors and repeated factors.

use super::split::common_measure;
use super::{Algebra, Exact, Generator, Monomial};
use crate::budget::Stop;
use crate::number::{Cyclotomic, Rational};
use smallvec::SmallVec;
use std::cell::Cell;
use std::collections::BTreeMap;

/// The highest degree of an input in one variable.
const MAX_DEGREE: usize = 256;
/// The work, in products of words, after which a computation is given up. Remainder sequences can swell without bound.
const MAX_WORK: u64 = 1 << 19;

type Degrees = SmallVec<[u32; 8]>;

/// The non-zero coefficients, in lexicographic order of the degrees.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Polynomial(BTreeMap<Degrees, Cyclotomic>);

impl Polynomial {
    pub fn is_constant(&self) -> bool {
        self.0.keys().all(|degrees| degrees.iter().all(|&degree| degree == 0))
    }

    pub fn degree(&self, variable: usize) -> u32 {
        self.0.keys().map(|degrees| degrees[variable]).max().unwrap_or(0)
    }

    /// The coefficients of a polynomial in one variable, from the constant up.
    pub fn dense(&self) -> Vec<Cyclotomic> {
        let at = |degree| self.0.get([degree].as_slice()).cloned().unwrap_or(Cyclotomic::zero());
        (0..=self.degree(0)).map(at).collect()
    }

    /// The coefficient of each power of a variable that occurs.
    fn by_power(&self, variable: usize) -> BTreeMap<u32, Polynomial> {
        let mut parts = BTreeMap::<u32, Polynomial>::new();
        for (degrees, coefficient) in &self.0 {
            let mut degrees = degrees.clone();
            parts.entry(std::mem::take(&mut degrees[variable])).or_default().0.insert(degrees, coefficient.clone());
        }
        parts
    }

    fn derivative(&self, variable: usize) -> Self {
        let terms = self.0.iter().filter(|term| term.0[variable] > 0).map(|(degrees, coefficient)| {
            let mut lowered = degrees.clone();
            lowered[variable] -= 1;
            (lowered, coefficient.scale(&i64::from(degrees[variable]).into()))
        });
        Polynomial(terms.collect())
    }
}

/// Polynomials whose variables are powers of generators.
pub(super) struct Polynomials<'a> {
    algebra: &'a Algebra,
    /// Each variable, as a generator and its exponent.
    pub variables: Vec<(Generator, Rational)>,
    work: Cell<u64>,
}

impl<'a> Polynomials<'a> {
    /// The ring in which each of `numbers` is a polynomial times a monomial, with degrees as low as can be.
    pub fn of(algebra: &'a Algebra, numbers: &[&Exact]) -> Self {
        let mut steps = BTreeMap::<Generator, Rational>::new();
        for number in numbers {
            let least = number.least_powers();
            for (generator, gap) in number.terms().iter().flat_map(|term| term.0.div(&least).powers().to_vec()) {
                let step = steps.entry(generator).or_insert(Rational::ZERO);
                *step = common_measure([&*step, &gap]);
            }
        }
        Polynomials { algebra, variables: steps.into_iter().collect(), work: Cell::new(0) }
    }

    /// One of the ring's numbers, divided by its least powers.
    pub fn import(&self, number: &Exact) -> Result<Polynomial, Stop> {
        let least = number.least_powers();
        let terms = number.terms().iter().map(|(monomial, coefficient)| {
            let monomial = monomial.div(&least);
            // Terms that differ only in some other generator would overwrite each other.
            if !monomial.powers().iter().all(|power| self.variables.iter().any(|variable| variable.0 == power.0)) {
                return Err(Stop::Limit("a number is not in the ring of polynomials".into()));
            }
            let degree = |(generator, step): &(Generator, Rational)| {
                let degree = (&monomial.exponent(generator) / step).to_usize().filter(|&degree| degree <= MAX_DEGREE);
                degree.map(|degree| degree as u32).ok_or_else(|| Stop::Limit("a degree is too high to factor".into()))
            };
            Ok((self.variables.iter().map(degree).collect::<Result<_, Stop>>()?, coefficient.clone()))
        });
        terms.collect::<Result<_, Stop>>().map(Polynomial)
    }

    pub fn export(&self, polynomial: &Polynomial) -> Result<Exact, Stop> {
        let monomial = |degrees: &Degrees| {
            let powers = self.variables.iter().zip(degrees);
            Monomial::from_sorted(
                powers.map(|((generator, step), &n)| (generator.clone(), step * &i64::from(n).into())),
            )
        };
        self.algebra.reduce(polynomial.0.iter().map(|(degrees, value)| (monomial(degrees), value.clone())).collect())
    }

    /// Adds `factor * x^shift * addend` to `sum`.
    fn add_multiple(
        &self,
        sum: &mut Polynomial,
        addend: &Polynomial,
        shift: &[u32],
        factor: &Cyclotomic,
    ) -> Result<(), Stop> {
        self.algebra.budget.poll()?;
        let words = |value: &Cyclotomic| value.term_count() as u64 * (1 + value.bits() / 64);
        for (degrees, coefficient) in &addend.0 {
            self.work.set(self.work.get().saturating_add(words(coefficient).saturating_mul(words(factor))));
            if self.work.get() > MAX_WORK {
                return Err(Stop::Limit("common factors take too long to find".into()));
            }
            let degrees: Degrees = degrees.iter().zip(shift).map(|(a, b)| a + b).collect();
            let product = coefficient.mul(factor, &self.algebra.budget)?;
            let total = sum.0.remove(&degrees).map_or_else(|| product.clone(), |old| old.add(&product));
            if !total.is_zero() {
                sum.0.insert(degrees, total);
            }
        }
        Ok(())
    }

    fn mul(&self, a: &Polynomial, b: &Polynomial) -> Result<Polynomial, Stop> {
        let mut product = Polynomial::default();
        a.0.iter().try_for_each(|(degrees, coefficient)| self.add_multiple(&mut product, b, degrees, coefficient))?;
        Ok(product)
    }

    fn monic(&self, a: &Polynomial) -> Result<Polynomial, Stop> {
        let mut monic = Polynomial::default();
        if let Some((degrees, leading)) = a.0.last_key_value() {
            self.add_multiple(&mut monic, a, &vec![0; degrees.len()], &self.algebra.inv_coefficient(leading)?)?;
        }
        Ok(monic)
    }

    /// The quotient, and what is left when the leading term of `b` no longer divides the leading term.
    pub fn divide(&self, a: &Polynomial, b: &Polynomial) -> Result<(Polynomial, Polynomial), Stop> {
        let (mut quotient, mut rest) = (Polynomial::default(), a.clone());
        let Some((lead, leading)) = b.0.last_key_value() else { return Ok((quotient, rest)) };
        let scale = self.algebra.inv_coefficient(leading)?;
        while let Some((degrees, coefficient)) = rest.0.last_key_value()
            && let Some(shift) = degrees.iter().zip(lead).map(|(a, b)| a.checked_sub(*b)).collect::<Option<Degrees>>()
        {
            let factor = coefficient.mul(&scale, &self.algebra.budget)?;
            self.add_multiple(&mut rest, b, &shift, &factor.neg())?;
            quotient.0.insert(shift, factor);
        }
        Ok((quotient, rest))
    }

    /// `a/b`, if it is a polynomial.
    pub fn quotient(&self, a: &Polynomial, b: &Polynomial) -> Result<Option<Polynomial>, Stop> {
        if (0..self.variables.len()).any(|variable| a.degree(variable) < b.degree(variable)) {
            return Ok(None);
        }
        let (quotient, rest) = self.divide(a, b)?;
        Ok(rest.0.is_empty().then_some(quotient))
    }

    /// The monic greatest common divisor, by primitive remainder sequences.
    pub fn gcd(&self, a: &Polynomial, b: &Polynomial) -> Result<Polynomial, Stop> {
        if a.0.is_empty() || b.0.is_empty() {
            return self.monic(if a.0.is_empty() { b } else { a });
        }
        if a.is_constant() || b.is_constant() {
            return self.monic(if a.is_constant() { a } else { b });
        }
        let degrees =
            |variable| (a.degree(variable).min(b.degree(variable)), a.degree(variable).max(b.degree(variable)));
        let occurring = (0..self.variables.len()).filter(|&variable| degrees(variable).1 > 0);
        let variable = occurring.min_by_key(|&variable| degrees(variable)).expect("neither is constant");
        let ((content_a, mut a), (content_b, mut b)) = (self.primitive(a, variable)?, self.primitive(b, variable)?);
        while !b.0.is_empty() {
            let remainder = self.pseudo_remainder(a, &b, variable)?;
            (a, b) = (b, self.primitive(&remainder, variable)?.1);
        }
        self.monic(&self.mul(&self.gcd(&content_a, &content_b)?, &a)?)
    }

    /// The common divisor of the coefficients of a variable's powers, and the monic quotient by it.
    fn primitive(&self, a: &Polynomial, variable: usize) -> Result<(Polynomial, Polynomial), Stop> {
        let mut parts: Vec<_> = a.by_power(variable).into_values().collect();
        parts.sort_by_key(|part| part.0.len());
        let content = parts.iter().try_fold(Polynomial::default(), |content, part| self.gcd(&content, part))?;
        let primitive = self.monic(&self.divide(a, &content)?.0)?;
        Ok((content, primitive))
    }

    fn pseudo_remainder(&self, mut a: Polynomial, b: &Polynomial, variable: usize) -> Result<Polynomial, Stop> {
        let Some((degree, leading)) = b.by_power(variable).pop_last() else { return Ok(a) };
        while let Some((top, coefficient)) = a.by_power(variable).pop_last().filter(|top| top.0 >= degree) {
            a = self.mul(&a, &leading)?;
            for (mut shift, factor) in coefficient.0 {
                shift[variable] = top - degree;
                self.add_multiple(&mut a, b, &shift, &factor.neg())?;
            }
        }
        Ok(a)
    }

    /// Monic polynomials, without common or repeated factors, of whose powers each input is a product.
    pub fn coprime_base(&self, mut pending: Vec<Polynomial>) -> Result<Vec<Polynomial>, Stop> {
        let mut base: Vec<Polynomial> = Vec::new();
        // Short ones first, since trial division by them is cheaper than a remainder sequence.
        pending.sort_by_key(|polynomial| std::cmp::Reverse(polynomial.0.len()));
        'next: while let Some(mut candidate) = pending.pop() {
            for known in &base {
                while let Some(quotient) = self.quotient(&candidate, known)? {
                    candidate = quotient;
                }
            }
            let Some(variable) = (0..self.variables.len()).find(|&variable| candidate.degree(variable) > 0) else {
                continue;
            };
            for place in 0..=base.len() {
                let other = base.get(place).cloned().unwrap_or_else(|| candidate.derivative(variable));
                let common = self.gcd(&candidate, &other)?;
                if !common.is_constant() {
                    if place < base.len() {
                        pending.push(self.divide(&base.remove(place), &common)?.0);
                    }
                    pending.extend([self.divide(&candidate, &common)?.0, common]);
                    continue 'next;
                }
            }
            base.push(self.monic(&candidate)?);
        }
        Ok(base)
    }

    /// Sturm's sequence of a polynomial in one variable.
    pub fn sturm_sequence(&self, a: &Polynomial) -> Result<Vec<Polynomial>, Stop> {
        let mut sequence = vec![a.clone(), a.derivative(0)];
        while let [.., before, last] = sequence.as_slice()
            && !last.is_constant()
        {
            let remainder = self.divide(before, last)?.1;
            sequence.push(Polynomial(remainder.0.into_iter().map(|(degrees, value)| (degrees, value.neg())).collect()));
        }
        Ok(sequence)
    }
}
