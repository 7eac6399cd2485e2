//! Denominators: making them, and clearing them.

use super::split::common_measure;
use super::{Algebra, Exact, Generator, Kind, Monomial};
use crate::budget::{Stop, within_limits};
use crate::number::{Cyclotomic, Rational, Semiring};

/// The longest sum whose square roots an inverse tries to remove.
const MAX_RATIONALISED: usize = 16;

impl Exact {
    /// The largest rational of which all coefficients, on the basis roots, are whole multiples.
    pub(super) fn measure(&self) -> Rational {
        common_measure(self.terms().iter().flat_map(|term| term.1.coefficients()))
    }

    /// The monomial with each generator's least exponent among the terms.
    pub(super) fn least_powers(&self) -> Monomial {
        self.extreme_powers(|a, b| a.min(b).clone())
    }

    /// The monomial with each generator's greatest exponent among the terms.
    pub(super) fn greatest_powers(&self) -> Monomial {
        self.extreme_powers(|a, b| a.max(b).clone())
    }

    fn extreme_powers(&self, choose: impl Fn(&Rational, &Rational) -> Rational) -> Monomial {
        let Some((first, rest)) = self.terms().split_first() else { return Monomial::ONE };
        rest.iter().fold(first.0.clone(), |extreme, term| extreme.combine(&term.0, &choose))
    }

    /// The common factor of the terms. An exponential that is not real is centred, so that `cos(x)` stays real.
    pub(super) fn content(&self) -> Monomial {
        let least = self.least_powers();
        let spread = self.greatest_powers().div(&least);
        least.mul(&spread.map_exponents(|generator, width| match generator.as_exp() {
            Some(_) if !generator.operand_signs.is_real() => width * &Rational::new(1, 2),
            _ => Rational::ZERO,
        }))
    }

    /// The form with the sign of one square root changed, if a generator occurs in halves of its period only.
    pub(super) fn flip_root(&self, generator: &Generator) -> Option<Exact> {
        let period = generator.relation.as_ref().map_or(Rational::ONE, |relation| relation.period.clone());
        let halves = |monomial: &Monomial| &(&monomial.exponent(generator) / &period) * &2.into();
        if generator.as_exp().is_some() || !self.terms().iter().all(|term| halves(&term.0).is_integer()) {
            return None;
        }
        let flip = |(monomial, coefficient): &super::Term| {
            let is_even = (&halves(monomial) * &Rational::new(1, 2)).is_integer();
            (monomial.clone(), if is_even { coefficient.clone() } else { coefficient.neg() })
        };
        Some(Exact(self.terms().iter().map(flip).collect())).filter(|flipped| flipped != self)
    }
}

impl Algebra {
    /// `1/a`.
    pub fn inv(&self, a: &Exact) -> Result<Exact, Stop> {
        if let Some((monomial, coefficient)) = a.as_term() {
            return self.times(&self.monomial(monomial.recip())?, &self.inv_coefficient(coefficient)?);
        }
        let (factor, primitive) = self.factor_content(a)?;
        let (known, primitive) = self.divide_out(&primitive)?;
        let plain = self.limited(self.max_terms);
        let known = self.product_of(known.iter().map(|(factor, count)| plain.pow_integer(factor, &(-count).into())))?;
        let inverse = match primitive.terms() {
            [] => return Ok(Exact::zero()),
            [_] => self.inv(&primitive)?,
            _ => match self.rationalise(&primitive)? {
                Some((cofactor, norm)) => self.mul(&cofactor, &self.inv(&norm)?)?,
                None => {
                    let (scale, normal) = self.normalise(&primitive)?;
                    self.times(&self.generator_power(Kind::Base(normal), &(-1).into())?, &scale)?
                }
            },
        };
        self.shift(&self.mul(&inverse, &known)?, &factor.recip())
    }

    pub(super) fn div(&self, a: &Exact, b: &Exact) -> Result<Exact, Stop> {
        self.mul(a, &self.inv(b)?)
    }

    /// `(s, s a)`, where `s a` is the same for all cyclotomic multiples of `a`: its coefficients are whole and share no
    /// factor, and the leading one is a positive integer.
    pub(super) fn normalise(&self, a: &Exact) -> Result<(Cyclotomic, Exact), Stop> {
        let Some((_, leading)) = a.terms().last() else { return Ok((Cyclotomic::one(), Exact::zero())) };
        let scale = self.inv_coefficient(leading)?;
        let monic = self.times(a, &scale)?;
        let share = &Rational::ONE / &monic.measure();
        Ok((scale.scale(&share), monic.scale(&share)))
    }

    /// A form that is 0 wherever `a` is, and that is shared by the multiples of `a` by constants, exponentials and
    /// reciprocals. It is 1 if the numerator of `a` is itself such a multiple of 1.
    pub fn zero_set(&self, a: &Exact) -> Result<Exact, Stop> {
        let cleared = self.clear_denominators(a)?.0;
        let divisor = cleared.least_powers().partition(|g, exponent| exponent.sign().is_lt() || g.signs.is_nonzero()).0;
        Ok(self.normalise(&self.shift(&cleared, &divisor.recip())?)?.1)
    }

    pub(super) fn inv_coefficient(&self, coefficient: &Cyclotomic) -> Result<Cyclotomic, Stop> {
        Ok(coefficient.inv(&self.budget)?.unwrap_or(Cyclotomic::zero()))
    }

    /// `(m, p)` with `a = m p`, where p has no denominator and its terms no common factor. m need not be reduced.
    pub(super) fn factor_content(&self, a: &Exact) -> Result<(Monomial, Exact), Stop> {
        if let Some((monomial, coefficient)) = a.as_term() {
            return Ok((monomial.clone(), coefficient.clone().into()));
        }
        let (numerator, denominator) = self.clear_denominators(a)?;
        let content = numerator.content();
        Ok((content.div(&denominator), self.shift(&numerator, &content.recip())?))
    }

    /// `(n, d)` with `a = n/d`, where no generator with a relation has a negative exponent in n.
    ///
    /// Each factor of d divides something in `a`, so it is not 0 where `a` is defined. The outermost goes first, since
    /// multiplying it out may bring in others.
    pub(super) fn clear_denominators(&self, a: &Exact) -> Result<(Exact, Monomial), Stop> {
        let (mut numerator, mut denominator) = (a.clone(), Monomial::ONE);
        loop {
            let divides = |power: &&(Generator, Rational)| power.1.sign().is_lt() && power.0.relation.is_some();
            let Some((generator, exponent)) = numerator.powers().filter(divides).min() else {
                return Ok((numerator, denominator));
            };
            let period = &generator.relation.as_ref().expect("chosen for its relation").period;
            let factor = Monomial::power(generator.clone(), -&(&(exponent / period).floor() * period));
            numerator = self.shift(&numerator, &factor)?;
            denominator = denominator.mul(&factor);
        }
    }

    /// `(c, n)` with `a c = n`, where n is one term that is never 0, found by changing the signs of square roots.
    pub(super) fn rationalise(&self, a: &Exact) -> Result<Option<(Exact, Exact)>, Stop> {
        let (mut cofactor, mut norm) = (Exact::one(), a.clone());
        for _ in 0..4 {
            let flipped = || norm.generators().iter().find_map(|generator| norm.flip_root(generator));
            let Some(other) = (norm.size() <= MAX_RATIONALISED).then(flipped).flatten() else { break };
            let Some(products) = within_limits((|| Ok((self.mul(&cofactor, &other)?, self.mul(&norm, &other)?)))())?
            else {
                break;
            };
            (cofactor, norm) = products;
            if let Some((monomial, _)) = norm.as_term() {
                let never_zero = monomial.powers().iter().all(|power| power.0.signs.is_nonzero());
                return Ok(never_zero.then_some((cofactor, norm)));
            }
        }
        Ok(None)
    }
}
