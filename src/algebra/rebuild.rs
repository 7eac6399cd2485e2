//! Evaluating a form again with some of its generators replaced.

use super::{Algebra, Exact, Generator, Kind, Parameter};
use crate::budget::Stop;
use crate::number::{Function, Rational};
use rustc_hash::FxHashMap;

/// What becomes of a generator.
#[derive(Clone)]
pub(super) enum Image {
    /// This number takes its place. For an exponential it takes the place of the exponent.
    Value(Exact),
    /// The exponential of this, its principal logarithm, takes its place.
    Logarithm(Exact),
    /// It is computed again, even if its operands are unchanged.
    Renewed,
    /// An inverse function gives way to its logarithms, and a power to `exp(exponent log(base))`.
    Expanded,
}

/// Chooses the images. A generator without one is computed again if an operand changes.
pub(super) type Rule<'a> = &'a dyn Fn(&Generator) -> Result<Option<Image>, Stop>;

/// The reason given when a replacement makes a denominator, or the operand of a logarithm, 0.
const UNDEFINED: &str = "an exact value is undefined";

struct Rebuilder<'a> {
    algebra: &'a Algebra,
    rule: Rule<'a>,
    /// The value or logarithm of each generator that changed.
    values: FxHashMap<Generator, Option<Image>>,
}

impl Rebuilder<'_> {
    fn number(&mut self, a: &Exact) -> Result<Exact, Stop> {
        let mut has_changed = false;
        for generator in a.generators() {
            has_changed |= self.changes(&generator)?;
        }
        if !has_changed {
            return Ok(a.clone());
        }
        self.algebra.map_terms(
            a,
            |value| Ok(value.clone().into()),
            |generator, exponent| self.power(generator, exponent),
        )
    }

    fn power(&self, generator: &Generator, exponent: &Rational) -> Result<Exact, Stop> {
        match &self.values[generator] {
            Some(Image::Logarithm(logarithm)) => self.algebra.exp(&logarithm.scale(exponent)),
            Some(Image::Value(value)) if value.is_plainly_zero() && exponent.sign().is_lt() => {
                Err(Stop::Limit(UNDEFINED.into()))
            }
            Some(Image::Value(value)) => self.algebra.pow_rational(value, exponent),
            _ => self.algebra.monomial(super::Monomial::power(generator.clone(), exponent.clone())),
        }
    }

    fn changes(&mut self, generator: &Generator) -> Result<bool, Stop> {
        if !self.values.contains_key(generator) {
            let image = match (self.rule)(generator)? {
                given @ Some(Image::Value(_) | Image::Logarithm(_)) => given,
                image => self.compute(generator, image)?.map(Image::Value),
            };
            let image = image.map(|image| match image {
                Image::Value(exponent) if generator.as_exp().is_some() => Image::Logarithm(exponent),
                other => other,
            });
            self.values.insert(generator.clone(), image);
        }
        Ok(self.values[generator].is_some())
    }

    fn compute(&mut self, generator: &Generator, image: Option<Image>) -> Result<Option<Exact>, Stop> {
        let algebra = self.algebra;

        let mut operands =
            generator.kind.operands().map(|operand| self.number(operand)).collect::<Result<Vec<_>, _>>()?;
        match image {
            None if operands.iter().eq(generator.kind.operands()) => return Ok(None),
            Some(Image::Renewed) => operands = operands.iter().map(|a| algebra.cancel(a)).collect::<Result<_, _>>()?,
            _ => {}
        }
        let is_expanded = matches!(image, Some(Image::Expanded));
        Ok(Some(match (&generator.kind, operands.as_slice()) {
            (Kind::Apply(Function::Log | Function::Arg, _), [a]) if a.is_plainly_zero() => {
                return Err(Stop::Limit(UNDEFINED.into()));
            }
            (Kind::Apply(function, _), [a]) if is_expanded => algebra.as_logarithms(*function, a)?,
            (Kind::Apply(function, _), [a]) => algebra.apply(*function, a)?,
            (_, [base, exponent]) if is_expanded => algebra.pow_nonzero(base, exponent)?,
            (_, [base, exponent]) => algebra.pow(base, exponent)?,
            (_, [a]) => a.clone(),
            _ => return Ok(None),
        }))
    }
}

impl Algebra {
    pub(super) fn rebuild(&self, a: &Exact, rule: Rule) -> Result<Exact, Stop> {
        Rebuilder { algebra: self, rule, values: FxHashMap::default() }.number(a)
    }

    /// `a` with `value` in the place of one generator, at every depth.
    pub(super) fn replace(&self, a: &Exact, old: &Generator, value: &Exact) -> Result<Exact, Stop> {
        self.rebuild(a, &|generator| Ok((generator == old).then(|| Image::Value(value.clone()))))
    }

    /// What [`Self::replace`] takes for a generator whose first operand becomes `new`.
    pub(super) fn with_operand(&self, generator: &Generator, new: &Exact) -> Result<Exact, Stop> {
        match &generator.kind {
            Kind::Apply(function, _) => self.apply(*function, new),
            Kind::Power(_, exponent) => self.pow(new, exponent),
            _ => Ok(new.clone()),
        }
    }

    /// `a` at a value of a parameter that lies in its region, or `None` if `a` is plainly undefined there.
    pub fn substitute(&self, a: &Exact, parameter: &Parameter, value: &Exact) -> Result<Option<Exact>, Stop> {
        match self.replace(a, &Generator::parameter(parameter), value) {
            Err(Stop::Limit(reason)) if reason == UNDEFINED => Ok(None),
            other => other.map(Some),
        }
    }

    /// The same number with logarithms in the place of inverse functions and `arg`.
    pub(super) fn expand_inverses(&self, a: &Exact) -> Result<Exact, Stop> {
        use Function::{Acosh, Arg, Asin, Asinh, Atan, Atanh};
        self.rebuild(a, &|generator| {
            let is_inverse = matches!(generator.kind, Kind::Apply(Asin | Atan | Asinh | Acosh | Atanh | Arg, _));
            Ok(is_inverse.then_some(Image::Expanded))
        })
    }
}
