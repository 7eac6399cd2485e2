//! Each [`Function`] of an exact number.

use super::signs::Signs;
use super::{Algebra, Exact, Kind};
use crate::budget::{Stop, within_limits};
use crate::number::{Cyclotomic, Function, Rational, Semiring};

impl Algebra {
    /// The function's principal value.
    pub fn apply(&self, function: Function, a: &Exact) -> Result<Exact, Stop> {
        let half = Rational::new(1, 2);
        let i = Cyclotomic::i();
        let turned = |g| self.apply(g, &self.times(a, &i)?);
        match function {
            Function::Exp => self.exp(a),
            Function::Log => self.log(a),
            Function::Sqrt => self.sqrt(a),
            Function::Sinh => Ok(self.sub(&self.exp(a)?, &self.exp(&a.neg())?)?.scale(&half)),
            Function::Cosh => Ok(self.add(&self.exp(a)?, &self.exp(&a.neg())?)?.scale(&half)),
            Function::Tanh => {
                let square = self.exp(&a.scale(&2.into()))?;
                self.div(&self.sub(&square, &Exact::one())?, &self.add(&square, &Exact::one())?)
            }
            Function::Sin => self.times(&turned(Function::Sinh)?, &i.neg()),
            Function::Cos => turned(Function::Cosh),
            Function::Tan => self.times(&turned(Function::Tanh)?, &i.neg()),
            Function::Acos => self.sub(&Exact::pi().scale(&half), &self.apply(Function::Asin, a)?),
            Function::Asin | Function::Atan | Function::Asinh | Function::Acosh | Function::Atanh | Function::Arg => {
                self.inverse_function(function, a)
            }
            Function::Abs => self.abs(a),
            Function::Conj => self.conj(a),
            Function::Re => Ok(self.add(a, &self.conj(a)?)?.scale(&half)),
            Function::Im => self.times(&self.sub(a, &self.conj(a)?)?, &i.scale(&-&half)),
            Function::Floor => self.floor(&self.apply(Function::Re, a)?),
        }
    }

    /// The value stays a generator, which prints well and is known to be real, unless its logarithms all resolve.
    fn inverse_function(&self, function: Function, a: &Exact) -> Result<Exact, Stop> {
        let is_logarithm = |generator: &super::Generator| generator.as_applied(Function::Log).is_some();
        let inner = a.all_generators().iter().filter(|generator| is_logarithm(generator)).count();
        if let Some(value) = within_limits(self.as_logarithms(function, a))?
            && value.all_generators().iter().filter(|generator| is_logarithm(generator)).count() <= inner
            && value.generators().iter().all(|generator| !is_logarithm(generator) || !generator.has_parameters)
        {
            return Ok(value);
        }
        // These are odd, on their cuts too, by their formulas: (z + sqrt(z^2 + 1))(-z + sqrt(z^2 + 1)) = 1, and the
        // factors have no negative real part.
        let is_odd = !matches!(function, Function::Acosh | Function::Arg);
        if is_odd && self.looks_negative(a)? {
            return Ok(self.generator_power(Kind::Apply(function, a.neg()), &Rational::ONE)?.neg());
        }
        self.generator_power(Kind::Apply(function, a.clone()), &Rational::ONE)
    }

    /// True for just one of `a` and `-a`, unless they are 0.
    pub(super) fn looks_negative(&self, a: &Exact) -> Result<bool, Stop> {
        Ok(match self.signs(a)?.ray() {
            Some(quarters) => !(0..2).contains(&quarters),
            None => a.terms().last().and_then(|term| term.1.coefficients().next()).is_some_and(|c| c.sign().is_lt()),
        })
    }

    /// The formula that defines an inverse function or `arg`. Any other function is just applied.
    pub(super) fn as_logarithms(&self, function: Function, z: &Exact) -> Result<Exact, Stop> {
        let (one, i, half) = (Exact::one(), Cyclotomic::i(), Rational::new(1, 2));
        let turned = |g| self.times(&self.as_logarithms(g, &self.times(z, &i)?)?, &i.neg());
        match function {
            Function::Asinh => self.log(&self.add(z, &self.sqrt(&self.add(&self.mul(z, z)?, &one)?)?)?),
            Function::Acosh => {
                let (above, below) = (self.add(z, &one)?, self.sub(z, &one)?);
                // When z + 1 is not negative it may go under the other root.
                let root = match self.signs(&above)?.within(Signs::NONNEGATIVE) {
                    true => self.sqrt(&self.mul(&above, &below)?)?,
                    false => self.mul(&self.sqrt(&above)?, &self.sqrt(&below)?)?,
                };
                self.log(&self.add(z, &root)?)
            }
            // For imaginary z, 1 - z is the conjugate of 1 + z, and neither is on the cut.
            Function::Atanh if self.signs(z)?.within(Signs::IMAGINARY) => {
                let norm = self.sub(&one, &self.mul(z, z)?)?;
                self.sub(&self.log(&self.add(&one, z)?)?, &self.log(&norm)?.scale(&half))
            }
            Function::Atanh => {
                Ok(self.sub(&self.log(&self.add(&one, z)?)?, &self.log(&self.sub(&one, z)?)?)?.scale(&half))
            }
            Function::Asin => turned(Function::Asinh),
            Function::Atan => turned(Function::Atanh),
            Function::Arg => self.times(&self.sub(&self.log(z)?, &self.log(&self.abs(z)?)?)?, &i.neg()),
            _ => self.apply(function, z),
        }
    }

    fn floor(&self, real: &Exact) -> Result<Exact, Stop> {
        if let Some(value) = self.constant_floor(real)? {
            return Ok(value.into());
        }
        let constant = real.terms().iter().find(|term| term.0.is_one()).and_then(|term| term.1.as_rational());
        let whole = Exact::from(constant.map_or(Rational::ZERO, |constant| constant.floor()));
        self.add(&whole, &self.generator_power(Kind::Apply(Function::Floor, self.sub(real, &whole)?), &Rational::ONE)?)
    }

    /// The floor of a real number, if it is found to be the same at every point.
    pub(super) fn constant_floor(&self, real: &Exact) -> Result<Option<Rational>, Stop> {
        if let Some(value) = real.as_rational() {
            return Ok(Some(value.floor()));
        }
        let size = real.sample(0, 64).log2_upper().clamp(0, 1 << 16) as u32;
        let Some((_, high)) = real.sample(0, 64 + size).re().bounds() else { return Ok(None) };
        for guess in [high.floor(), &high.floor() - &Rational::ONE] {
            let excess = self.sub(real, &guess.clone().into())?;
            if self.signs(&excess)?.re().within(Signs::NONNEGATIVE)
                && self.signs(&self.sub(&excess, &Exact::one())?)?.re().within(Signs::NEGATIVE)
            {
                return Ok(Some(guess));
            }
        }
        Ok(None)
    }
}
