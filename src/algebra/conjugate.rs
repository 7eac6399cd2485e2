//! Complex conjugates and moduli.

use super::signs::Signs;
use super::{Algebra, Exact, Generator, Kind, Monomial};
use crate::budget::Stop;
use crate::number::{Function, Rational, Semiring};
use rustc_hash::FxHashMap;

impl Algebra {
    /// The sum of the terms with each coefficient and each power replaced.
    pub(super) fn map_terms(
        &self,
        a: &Exact,
        coefficient: impl Fn(&crate::number::Cyclotomic) -> Result<Exact, Stop>,
        mut power: impl FnMut(&Generator, &Rational) -> Result<Exact, Stop>,
    ) -> Result<Exact, Stop> {
        let mut images = FxHashMap::default();
        for factor in a.powers() {
            if !images.contains_key(factor) {
                self.budget.poll()?;
                images.insert(factor, power(&factor.0, &factor.1)?);
            }
        }
        self.sum_of(a.terms().iter().map(|term| {
            self.budget.poll()?;
            term.0
                .powers()
                .iter()
                .try_fold(coefficient(&term.1)?, |product, factor| self.mul(&product, &images[factor]))
        }))
    }

    pub(super) fn conj(&self, a: &Exact) -> Result<Exact, Stop> {
        let coefficient = |value: &crate::number::Cyclotomic| Ok(value.checked_conj(&self.budget)?.into());
        self.map_terms(a, coefficient, |generator, exponent| self.conj_power(generator, exponent))
    }

    fn conj_power(&self, generator: &Generator, exponent: &Rational) -> Result<Exact, Stop> {
        let own = || self.monomial(Monomial::power(generator.clone(), exponent.clone()));
        if let Some(operand) = generator.as_exp() {
            return if generator.operand_signs.is_real() {
                own()
            } else {
                self.exp(&self.conj(operand)?.scale(exponent))
            };
        }
        let signs = generator.signs.pow(exponent);
        if signs.is_real() {
            return own();
        }
        if signs.within(Signs::IMAGINARY) {
            return Ok(own()?.neg());
        }
        // A power commutes with conjugation except on the cut.
        if exponent.is_integer() || !generator.signs.meets(Signs::NEGATIVE) {
            return self.pow_rational(&self.conj_generator(generator)?, exponent);
        }
        if generator.signs.is_nonzero() || exponent.sign().is_lt() {
            let norm = self.pow_rational(&self.abs(&generator.clone().into())?, &(exponent + exponent))?;
            return self.shift(&norm, &Monomial::power(generator.clone(), -exponent));
        }
        // g^(n + k/d) = g^n (g^(1/d))^k.
        let whole = exponent.floor();
        let step = Rational::from_big(1.into(), exponent.denom().into_owned());
        let root = self.monomial(Monomial::power(generator.clone(), step.clone()))?;
        let fraction = self.generator_power(Kind::Apply(Function::Conj, root), &(&(exponent - &whole) / &step))?;
        self.mul(&self.pow_integer(&self.conj_generator(generator)?, &whole)?, &fraction)
    }

    fn conj_generator(&self, generator: &Generator) -> Result<Exact, Stop> {
        let own = Exact::from(generator.clone());
        let operand_signs = generator.operand_signs;
        match &generator.kind {
            _ if generator.signs.is_real() => Ok(own),
            Kind::Base(operand) => self.conj(operand),
            Kind::Apply(Function::Conj, operand) => Ok(operand.clone()),
            Kind::Apply(Function::Log, operand) if !operand_signs.meets(Signs::NEGATIVE) => {
                self.log(&self.conj(operand)?)
            }
            // The real part of a logarithm is that of the modulus.
            Kind::Apply(Function::Log, operand) => self.sub(&self.log(&self.abs(operand)?)?.scale(&2.into()), &own),
            // The cuts of these lie on one axis, off which they commute with conjugation.
            Kind::Apply(function @ (Function::Asin | Function::Acosh | Function::Atanh), operand)
                if !operand_signs.meets(Signs::REAL) =>
            {
                self.apply(*function, &self.conj(operand)?)
            }
            Kind::Apply(function @ (Function::Asinh | Function::Atan), operand)
                if !operand_signs.meets(Signs::IMAGINARY) =>
            {
                self.apply(*function, &self.conj(operand)?)
            }
            _ => self.generator_power(Kind::Apply(Function::Conj, own), &Rational::ONE),
        }
    }

    /// The modulus is multiplicative, and `|g^q| = |g|^q` for a principal power.
    pub(super) fn abs(&self, a: &Exact) -> Result<Exact, Stop> {
        if let Some(quarters) = self.signs(a)?.ray() {
            return self.times(a, &super::split::quarter_turns(-quarters));
        }
        let (content, primitive) = self.factor_content(a)?;
        let (known, primitive) = self.divide_out(&primitive)?;
        let (shift, primitive) = self.factor_content(&primitive)?;
        let content = content.mul(&shift);
        let known = known.iter().map(|(factor, count)| self.pow_integer(&self.abs_whole(factor)?, &(*count).into()));
        let (_, others) = content.partition(|generator, _| generator.as_exp().is_some());
        let growth = self.exp(&self.apply(Function::Re, &self.exponent_of(&content)?)?);
        let powers = others.powers().iter().map(|(generator, exponent)| {
            let base = generator.as_applied(Function::Conj).cloned().unwrap_or_else(|| generator.clone().into());
            let modulus = match &generator.kind {
                Kind::Base(_) | Kind::Apply(Function::Conj, _) => self.abs(&base)?,
                _ => self.abs_whole(&base)?,
            };
            self.pow_rational(&modulus, exponent)
        });
        self.product_of(powers.chain(known).chain([growth, self.abs_whole(&primitive)]))
    }

    fn abs_whole(&self, a: &Exact) -> Result<Exact, Stop> {
        if let Some(quarters) = self.signs(a)?.ray() {
            return self.times(a, &super::split::quarter_turns(-quarters));
        }
        if !a.has_parameters() {
            return self.sqrt(&self.mul(a, &self.conj(a)?)?);
        }
        // A number and its conjugate share one generator.
        let conjugate = self.conj(a)?;
        let is_simpler = |b: &Exact| (b.size(), b.all_generators().len()) < (a.size(), a.all_generators().len());
        if is_simpler(&conjugate) {
            return self.abs(&conjugate);
        }
        let (scale, normal) = self.normalise(a)?;
        let modulus = self.generator_power(Kind::Apply(Function::Abs, normal), &Rational::ONE)?;
        self.mul(&modulus, &self.abs_whole(&self.inv_coefficient(&scale)?.into())?)
    }
}
