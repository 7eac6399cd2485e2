//! Taking non-negative factors out of a number.
//!
//! For r > 0 and any w other than 0, `log(r w) = log(r) + log(w)`, since r does not change the argument. So
//! `(r w)^q = r^q w^q`, which for q > 0 holds at r = 0 and at w = 0 too. No other factor may be taken out.

use super::signs::Signs;
use super::{Algebra, Exact, Generator, Kind, Monomial};
use crate::budget::Stop;
use crate::number::{Cyclotomic, Function, Rational, Semiring, primes};
use num_bigint::BigInt;
use num_integer::Integer;

/// A number as `exp(exponent) * prod(base^power) * rest`, where the exponent is real and no base is negative.
pub(super) struct Split {
    pub exponent: Exact,
    pub factors: Vec<(Exact, Rational)>,
    pub rest: Exact,
}

/// The largest rational of which all are whole multiples.
pub(super) fn common_measure<'a>(values: impl IntoIterator<Item = &'a Rational>) -> Rational {
    let (numer, denom) = values.into_iter().fold((BigInt::ZERO, BigInt::from(1)), |(numer, denom), value| {
        (numer.gcd(&value.numer()), denom.lcm(&value.denom()))
    });
    Rational::from_big(numer, denom)
}

/// `i^quarters`.
pub(super) fn quarter_turns(quarters: i64) -> Cyclotomic {
    Cyclotomic::root_of_unity(&Rational::new(quarters, 4)).expect("the order is small")
}

impl Split {
    /// Takes in `value^power` for a positive value, prime by prime.
    fn push_rational(&mut self, value: &Rational, power: &Rational) {
        for (part, sign) in [(value.numer(), 1), (value.denom(), -1)] {
            for (prime, count) in primes::factor(&part) {
                self.factors.push((Rational::from(prime).into(), power * &(sign * i64::from(count)).into()));
            }
        }
    }
}

impl Algebra {
    /// The rest is 0, a root of unity, or has no factor known to lie on a half axis.
    pub(super) fn split(&self, a: &Exact) -> Result<Split, Stop> {
        let (content, primitive) = self.factor_content(a)?;
        let mut split = Split { exponent: Exact::zero(), factors: Vec::new(), rest: Exact::zero() };
        if primitive.is_plainly_zero() {
            return Ok(split);
        }
        let (known, primitive) = self.divide_out(&primitive)?;
        let primitive = self.mul(&primitive, &self.push_known(known, &mut split)?)?;
        let (shift, primitive) = self.factor_content(&primitive)?;
        let content = content.mul(&shift);
        let (exponentials, others) = content.partition(|generator, _| generator.as_exp().is_some());
        let (mut quarters, mut kept) = (0, Monomial::ONE);
        for (generator, power) in others.powers() {
            let is_even = (power * &Rational::new(1, 2)).is_integer();
            let ray = generator.signs.ray();
            match (ray, power.to_i64()) {
                (Some(0), _) => self.push_nonnegative(generator, 0, power, &mut split)?,
                (Some(turn), Some(count)) => {
                    quarters += turn * (count % 4);
                    self.push_nonnegative(generator, turn, power, &mut split)?;
                }
                _ if is_even && generator.signs.is_real() => {
                    let modulus = self.generator(Kind::Apply(Function::Abs, generator.clone().into()))?;
                    split.factors.push((modulus.into(), power.clone()));
                }
                _ => kept = kept.mul(&Monomial::power(generator.clone(), power.clone())),
            }
        }
        let (real, complex) = exponentials.partition(|generator, _| generator.operand_signs.is_real());
        let real = match self.signs(&self.exponent_of(&complex)?)?.is_real() {
            true => exponentials,
            false => {
                kept = kept.mul(&complex);
                real
            }
        };
        split.exponent = self.add(&split.exponent, &self.exponent_of(&real)?)?;
        let primitive = self.times(&primitive, &quarter_turns(quarters))?;
        let unit = self.split_primitive(&primitive, &mut split)?;
        split.rest = self.shift(&unit, &kept)?;
        if !kept.is_one()
            && let Some(turn) = self.signs(&split.rest)?.ray()
        {
            split.factors.push((self.times(&split.rest, &quarter_turns(-turn))?, Rational::ONE));
            split.rest = quarter_turns(turn).into();
        }
        Ok(split)
    }

    /// Takes in `(generator/i^quarters)^power`, whose base is not negative. A sum may have factors of its own.
    fn push_nonnegative(
        &self,
        generator: &Generator,
        quarters: i64,
        power: &Rational,
        split: &mut Split,
    ) -> Result<(), Stop> {
        let base = self.times(&generator.clone().into(), &quarter_turns(-quarters))?;
        if base.size() > 1 {
            let inner = self.split(&base)?;
            if inner.rest == Exact::one() {
                split.exponent = self.add(&split.exponent, &inner.exponent.scale(power))?;
                split.factors.extend(inner.factors.into_iter().map(|(base, own)| (base, &own * power)));
                return Ok(());
            }
        }
        split.factors.push((base, power.clone()));
        Ok(())
    }

    /// Takes in the factors that lie on a half axis, and the even powers of those on an axis. Returns the rest.
    fn push_known(&self, known: Vec<(Exact, i64)>, split: &mut Split) -> Result<Exact, Stop> {
        self.product_of(known.into_iter().map(|(factor, count)| {
            let signs = self.signs(&factor)?;
            let measure = factor.measure();
            let whole = factor.scale(&(&Rational::ONE / &measure));
            let axis = (0..2).find(|&quarters| signs.within(Signs::REAL.turned(quarters)));
            let quarters = match (signs.ray(), axis) {
                (Some(quarters), _) => {
                    split.push_rational(&measure, &count.into());
                    split.factors.push((self.times(&whole, &quarter_turns(-quarters))?, count.into()));
                    quarters
                }
                (None, Some(quarters)) if count % 2 == 0 => {
                    let modulus = self.limited(self.max_terms).abs(&factor)?;
                    split.factors.push((modulus, count.into()));
                    quarters
                }
                _ => return self.pow_integer(&factor, &count.into()),
            };
            Ok(quarter_turns(quarters * count).into())
        }))
    }

    /// The w for which the exponentials of the monomial multiply to `exp(w)`.
    pub(super) fn exponent_of(&self, monomial: &Monomial) -> Result<Exact, Stop> {
        let parts = monomial.powers().iter().filter_map(|(generator, power)| Some(generator.as_exp()?.scale(power)));
        self.sum(&parts.collect::<Vec<_>>())
    }

    /// Takes what it can from a number without common factors, and returns the rest.
    fn split_primitive(&self, primitive: &Exact, split: &mut Split) -> Result<Exact, Stop> {
        let measure = primitive.measure();
        split.push_rational(&measure, &Rational::ONE);
        let primitive = primitive.scale(&(&Rational::ONE / &measure));
        if let Some(value) = primitive.as_cyclotomic() {
            return Ok(self.split_cyclotomic(value, split)?.into());
        }
        let Some(turn) = self.signs(&primitive)?.ray() else { return Ok(primitive) };
        split.factors.push((self.times(&primitive, &quarter_turns(-turn))?, Rational::ONE));
        Ok(quarter_turns(turn).into())
    }

    fn split_cyclotomic(&self, value: Cyclotomic, split: &mut Split) -> Result<Cyclotomic, Stop> {
        if value.as_scaled_root().is_some() {
            return Ok(value);
        }
        let conjugate = value.checked_conj(&self.budget)?;
        let Some(unit) = self.direction(&value, &conjugate)? else { return Ok(value) };
        let modulus = value.mul(&unit.conj(), &self.budget)?;
        match modulus.mul(&modulus, &self.budget)?.as_rational() {
            Some(square) => split.push_rational(&square, &Rational::new(1, 2)),
            None => split.factors.push((modulus.into(), Rational::ONE)),
        }
        Ok(unit)
    }

    /// `value/|value|`, if that is a root of unity. Its square then lies in the field, so the argument is a multiple of
    /// a turn over four times the conductor. The nearest such is guessed, and checked exactly.
    fn direction(&self, value: &Cyclotomic, conjugate: &Cyclotomic) -> Result<Option<Cyclotomic>, Stop> {
        let unit = if value == conjugate {
            Cyclotomic::one()
        } else {
            let Some(steps) = i32::try_from(value.conductor()).ok().map(|order| 4 * i64::from(order)) else {
                return Ok(None);
            };
            let angle = value.enclose(128).apply(Function::Arg, 64).re().mid_f64();
            let position = angle / std::f64::consts::TAU * steps as f64;
            if position.is_nan() || (position - position.round()).abs() > 1e-4 {
                return Ok(None);
            }
            let Ok(unit) = Cyclotomic::root_of_unity(&Rational::new(position.round() as i64, steps)) else {
                return Ok(None);
            };
            unit
        };
        let signs = self.cyclotomic_signs(&value.mul(&unit.conj(), &self.budget)?)?;
        Ok((signs == Signs::POSITIVE).then(|| unit.clone()).or((signs == Signs::NEGATIVE).then(|| unit.neg())))
    }
}
