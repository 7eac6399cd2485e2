//! Exponentials, logarithms and powers.

use super::signs::Signs;
use super::{Algebra, Exact, Generator, Kind, Monomial};
use crate::budget::{Stop, within_limits};
use crate::number::{Cyclotomic, Function, Rational, Semiring};

/// The most terms that a root of unity may have as a cyclotomic number. A longer one stays an exponential.
const MAX_ROOT_TERMS: usize = 1 << 12;

/// The same angle in (-1/2, 1/2].
fn principal_turns(turns: &Rational) -> Rational {
    turns + &(&Rational::new(1, 2) - turns).floor()
}

/// `2 pi i turns`.
pub(super) fn angle(turns: &Rational) -> Exact {
    Exact::term(Monomial::power(Generator::pi(), Rational::ONE), Cyclotomic::i().scale(&(turns + turns)))
}

impl Algebra {
    /// `exp(a)`, as a product over the terms of `a` and the basis roots of their coefficients.
    pub(super) fn exp(&self, a: &Exact) -> Result<Exact, Stop> {
        let parts = a.terms().iter().flat_map(|term| term.1.terms().map(move |(turns, share)| (&term.0, turns, share)));
        self.product_of(parts.map(|(monomial, turns, share)| self.exp_part(monomial, &turns, share)))
    }

    /// `exp(share * exp(2 pi i turns) * monomial)`.
    fn exp_part(&self, monomial: &Monomial, turns: &Rational, share: &Rational) -> Result<Exact, Stop> {
        let is_imaginary = *turns == Rational::new(1, 4);
        let sole = monomial.as_power().filter(|power| power.1.is_one()).map(|power| &power.0.kind);
        let part = || Ok(Exact::term(monomial.clone(), Cyclotomic::root_of_unity(turns)?));
        match sole {
            Some(Kind::Pi) if is_imaginary => self.root_of_unity(&(share * &Rational::new(1, 2))),
            Some(Kind::Apply(Function::Log, operand)) if turns.is_zero() => self.pow_rational(operand, share),
            Some(Kind::Apply(function, operand)) => {
                let unwinds = match function {
                    Function::Asinh | Function::Acosh | Function::Atanh => turns.is_zero(),
                    Function::Asin | Function::Atan | Function::Arg => is_imaginary,
                    _ => false,
                };
                if !unwinds {
                    return self.generator_power(Kind::Exp(part()?), share);
                }
                let logarithms = self.as_logarithms(*function, operand)?;
                self.exp(&self.times(&logarithms, &Cyclotomic::root_of_unity(turns)?.scale(share))?)
            }
            _ => self.generator_power(Kind::Exp(part()?), share),
        }
    }

    /// `exp(2 pi i turns)`.
    pub(super) fn root_of_unity(&self, turns: &Rational) -> Result<Exact, Stop> {
        match within_limits(Cyclotomic::root_of_unity(turns))? {
            Some(root) if root.term_count() <= MAX_ROOT_TERMS => Ok(root.into()),
            _ => self.generator_power(Kind::Exp(angle(&Rational::new(1, 2))), &(&principal_turns(turns) * &2.into())),
        }
    }

    /// The principal logarithm.
    pub(super) fn log(&self, a: &Exact) -> Result<Exact, Stop> {
        let split = self.split(a)?;
        let parts = split.factors.iter().map(|(base, power)| Ok(self.log_whole(base)?.scale(power)));
        self.sum_of(parts.chain([Ok(split.exponent), self.log_rest(&split.rest)]))
    }

    fn log_whole(&self, a: &Exact) -> Result<Exact, Stop> {
        self.generator_power(Kind::Apply(Function::Log, a.clone()), &Rational::ONE)
    }

    fn log_rest(&self, rest: &Exact) -> Result<Exact, Stop> {
        if rest.is_plainly_zero() {
            return Ok(Exact::zero());
        }
        if let Some((generator, power)) = as_contracted_power(rest) {
            return Ok(self.log_whole(&generator.clone().into())?.scale(power));
        }
        self.log_of_unit(rest)?.map_or_else(|| self.log_whole(rest), Ok)
    }

    /// The logarithm of a root of unity times `exp(w)`, if it is the same branch throughout.
    ///
    /// It is w plus the root's angle, less a whole number of turns, which an enclosure over the whole region may fix.
    fn log_of_unit(&self, unit: &Exact) -> Result<Option<Exact>, Stop> {
        let Some((monomial, coefficient)) = unit.as_term() else { return Ok(None) };
        let Some((_, turns)) = coefficient.as_scaled_root().filter(|root| root.0.is_one()) else { return Ok(None) };
        if monomial.is_one() {
            return Ok(Some(angle(&principal_turns(&turns))));
        }
        if monomial.powers().iter().any(|power| power.0.as_exp().is_none()) {
            return Ok(None);
        }
        let candidate = self.add(&self.exponent_of(monomial)?, &angle(&turns))?;
        let height = self.apply(Function::Im, &candidate)?;
        // With y the imaginary part, floor((pi - y)/(2 pi)) turns bring y into (-pi, pi].
        let position = self.div(&self.sub(&Exact::pi(), &height)?, &Exact::pi().scale(&2.into()))?;
        let Some(sheet) = self.constant_floor(&position)? else { return Ok(None) };
        self.add(&candidate, &angle(&sheet)).map(Some)
    }

    /// The principal power, with `0^0 = 1` and `0^y = 0` for `re(y) > 0`.
    pub fn pow(&self, base: &Exact, exponent: &Exact) -> Result<Exact, Stop> {
        if let Some(exponent) = exponent.as_rational() {
            return self.pow_rational(base, &exponent);
        }
        let exponent_signs = self.signs(exponent)?;
        if base.is_plainly_zero() && exponent_signs.is_nonzero() {
            return Ok(Exact::zero());
        }
        // Where the power is defined, a base of 0 needs the exponent 0 or one with a positive real part.
        let allows_zero = exponent_signs.meets(Signs::such_that(|re, im| re > 0 || (re, im) == (0, 0)));
        if !allows_zero || self.signs(base)?.is_nonzero() {
            return self.pow_nonzero(base, exponent);
        }
        self.generator_power(Kind::Power(base.clone(), exponent.clone()), &Rational::ONE)
    }

    /// The principal power, wherever the base is not 0.
    pub(super) fn pow_nonzero(&self, base: &Exact, exponent: &Exact) -> Result<Exact, Stop> {
        self.exp(&self.mul(exponent, &self.log(base)?)?)
    }

    pub(super) fn pow_rational(&self, base: &Exact, exponent: &Rational) -> Result<Exact, Stop> {
        if exponent.is_integer() {
            return self.pow_integer(base, exponent);
        }
        let split = self.split(base)?;
        let parts = split.factors.iter().map(|(base, power)| self.pow_whole(base, &(power * exponent)));
        self.product_of(parts.chain([self.exp(&split.exponent.scale(exponent)), self.pow_rest(&split.rest, exponent)]))
    }

    pub(super) fn sqrt(&self, a: &Exact) -> Result<Exact, Stop> {
        self.pow_rational(a, &Rational::new(1, 2))
    }

    /// The principal power of a base that is not taken apart.
    pub(super) fn pow_whole(&self, base: &Exact, exponent: &Rational) -> Result<Exact, Stop> {
        match as_contracted_power(base) {
            _ if exponent.is_integer() => self.pow_integer(base, exponent),
            Some((generator, power)) => self.monomial(Monomial::power(generator.clone(), power * exponent)),
            None => self.generator_power(Kind::Base(base.clone()), exponent),
        }
    }

    fn pow_rest(&self, rest: &Exact, exponent: &Rational) -> Result<Exact, Stop> {
        if rest.is_plainly_zero() {
            return Ok(Exact::zero());
        }
        match self.log_of_unit(rest)? {
            Some(logarithm) => self.exp(&logarithm.scale(exponent)),
            None => self.pow_whole(rest, exponent),
        }
    }
}

/// `(g, q)` if the form is a principal power `g^q` with q in (-1, 1]. Then `q arg(g)` is in (-pi, pi], so the
/// logarithm is `q log(g)`.
fn as_contracted_power(a: &Exact) -> Option<(&Generator, &Rational)> {
    a.as_power().filter(|(generator, power)| generator.as_exp().is_none() && (power.is_one() || power.abs() < 1.into()))
}
