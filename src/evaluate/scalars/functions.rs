//! Powers, functions and comparisons of scalars. Those that stay cyclotomic are done here, without symbols.

use crate::budget::{Stop, within_limits};
use crate::evaluate::{Numbers, Scalar};
use crate::linalg::Field;
use crate::number::balanced::try_power;
use crate::number::{Ball, Cyclotomic, Function, Rational, RealBall, Ring, Semiring};
use crate::term::Relation;
use num_bigint::BigInt;
use std::cmp::Ordering;
use std::num::NonZeroU64;

/// The largest order of a root of unity that the least effort holds exactly, and the factor for each doubling.
const ORDER_PER_BIT: u64 = 64;

impl Numbers<'_> {
    /// `exp(2 pi i turns)`, unless its field is too large for this effort.
    pub(in crate::evaluate) fn root_of_unity(&self, turns: &Rational) -> Option<Cyclotomic> {
        let order = u64::try_from(&*turns.denom()).ok()?;
        let is_cheap = order <= ORDER_PER_BIT * u64::from(self.effort.precision) || order.is_power_of_two();
        (is_cheap && self.is_patient_with(order / 3)).then(|| Cyclotomic::root_of_unity(turns).ok()).flatten()
    }

    /// A principal power.
    pub fn pow(&self, base: &Scalar, exponent: &Scalar) -> Result<Scalar, Stop> {
        if let Scalar::Rational(exponent) = exponent
            && let Some(power) = self.cyclotomic_power(base, exponent)?
        {
            return Ok(power);
        }
        let in_balls = |[base, power]: [std::borrow::Cow<Ball>; 2], bits| match exponent {
            Scalar::Rational(n) if n.is_integer() => base.pow_integer(&n.numer(), bits),
            _ => base.pow(&power, bits),
        };
        self.generic([base, exponent], |algebra, [base, exponent]| algebra.pow(&base, &exponent), in_balls)
    }

    fn cyclotomic_power(&self, base: &Scalar, exponent: &Rational) -> Result<Option<Scalar>, Stop> {
        if exponent.is_zero() || exponent.is_one() {
            return Ok(Some(if exponent.is_zero() { Scalar::ONE } else { base.clone() }));
        }
        if self.is_plainly_zero(base) {
            return Ok(Some(Scalar::ZERO));
        }
        if exponent.to_i64() == Some(-1) {
            return self.inv(base).map(Some);
        }
        if let (Scalar::Rational(base), Some(n)) = (base, exponent.to_i64()) {
            let power = self.rational_power(base, n);
            if power.is_some() {
                return Ok(power.map(Scalar::Rational));
            }
        }
        let Some(base) = base.as_cyclotomic() else { return Ok(None) };
        // (r exp(2 pi i t))^q = r^q exp(2 pi i t q), for t in (-1/2, 1/2].
        if let Some((modulus, turns)) = base.as_scaled_root() {
            let turns = if turns > Rational::new(1, 2) { &turns - &Rational::ONE } else { turns };
            let Some(phase) = self.root_of_unity(&(&turns * exponent)) else { return Ok(None) };
            let modulus = if modulus.is_one() { Some(Scalar::ONE) } else { self.positive_power(&modulus, exponent)? };
            return modulus.map(|modulus| self.mul(&modulus, &phase.into())).transpose();
        }
        let Some(n) = exponent.to_i64() else { return Ok(None) };
        if (base.bits() + base.term_count().ilog2() as u64 + 1).saturating_mul(n.unsigned_abs()) > self.max_bits() {
            return Ok(None);
        }
        let copies = NonZeroU64::new(n.unsigned_abs()).expect("the exponent is not 0");
        let power = try_power(Scalar::from(base.into_owned()), copies, |a, b| self.mul(a, b))?;
        Ok(Some(if n < 0 { self.inv(&power)? } else { power }))
    }

    fn rational_power(&self, base: &Rational, n: i64) -> Option<Rational> {
        let fits = base.bits().saturating_mul(n.unsigned_abs()) <= self.max_bits();
        let power = fits.then(|| base.pow(n.unsigned_abs()).ok())??;
        if n < 0 { power.recip() } else { Some(power) }
    }

    /// A power of a positive fraction that is a fraction or a square root of one.
    fn positive_power(&self, base: &Rational, exponent: &Rational) -> Result<Option<Scalar>, Stop> {
        let Some((numer, denom)) = exponent.small() else { return Ok(None) };
        let Ok(degree) = u32::try_from(if denom % 2 == 0 { denom / 2 } else { denom }) else { return Ok(None) };
        let root = |n: &BigInt| Some(n.nth_root(degree)).filter(|root| root.pow(degree) == *n);
        let (Some(top), Some(bottom)) = (root(&base.numer()), root(&base.denom())) else { return Ok(None) };
        let root = Rational::from_big(top, bottom);
        if denom % 2 == 1 {
            return Ok(self.rational_power(&root, numer).map(Scalar::Rational));
        }
        if self.is_tired() && !(is_square(&root.numer()) && is_square(&root.denom())) {
            return Ok(None);
        }
        let (whole, surd) = (self.rational_power(&root, numer.div_euclid(2)), within_limits(Cyclotomic::sqrt(&root))?);
        Ok(whole.zip(surd).map(|(whole, surd)| self.counted(surd.scale(&whole).into())))
    }

    /// `function(x)`.
    pub fn apply(&self, function: Function, x: &Scalar) -> Result<Scalar, Stop> {
        if let Some(value) = self.cyclotomic_function(function, x)? {
            return Ok(value);
        }
        if let (Function::Exp, 0, Some(exponent)) = (function, self.effort.terms, x.as_cyclotomic())
            && let Some(value) = self.known_balls.exp(&exponent)
        {
            self.note_enclosures(1);
            return Ok(value.into());
        }
        let value =
            self.generic([x], |algebra, [x]| algebra.apply(function, &x), |[x], bits| x.apply(function, bits))?;
        Ok(match (function, &value) {
            (Function::Floor, Scalar::Ball(ball)) if ball.is_exact() => {
                ball.re().bounds().map_or(value.clone(), |(integer, _)| integer.into())
            }
            _ => value,
        })
    }

    fn cyclotomic_function(&self, function: Function, x: &Scalar) -> Result<Option<Scalar>, Stop> {
        use Function::*;
        let half = Rational::new(1, 2);
        Ok(match (function, x) {
            (Conj | Re, Scalar::Rational(_)) => Some(x.clone()),
            (Im, Scalar::Rational(_)) => Some(Scalar::ZERO),
            (Abs, Scalar::Rational(x)) => Some(x.abs().into()),
            (Floor, Scalar::Rational(x)) => Some(x.floor().into()),
            (Exp | Cos | Cosh, Scalar::Rational(x)) if x.is_zero() => Some(Scalar::ONE),
            (Sin | Sinh | Tan | Tanh | Asin | Asinh | Atan | Atanh, Scalar::Rational(x)) if x.is_zero() => {
                Some(Scalar::ZERO)
            }
            (Sqrt, _) => self.cyclotomic_power(x, &half)?,
            (Conj | Re | Im, Scalar::Cyclotomic(z) | Scalar::PiTimes(z)) => {
                let part = within_limits(z.checked_conj(self.budget))?.map(|conjugate| match function {
                    Conj => Ok(conjugate),
                    Re => Ok(z.add(&conjugate).scale(&half)),
                    _ => conjugate.sub(z).scale(&half).mul(&Cyclotomic::i(), self.budget),
                });
                let wrap = if let Scalar::PiTimes(_) = x { Scalar::pi_times } else { Scalar::from };
                part.map(within_limits).transpose()?.flatten().map(wrap)
            }
            (Abs, Scalar::Cyclotomic(z) | Scalar::PiTimes(z)) if z.is_real() => {
                self.ball(x).re().sign().map(|sign| if sign == Ordering::Less { self.neg(x) } else { x.clone() })
            }
            (Abs, Scalar::Cyclotomic(_)) => self.cyclotomic_power(&self.norm(x)?, &half)?,
            (Log | Arg, Scalar::Rational(_) | Scalar::Cyclotomic(_)) => {
                let polar = x.as_cyclotomic().and_then(|z| z.as_scaled_root());
                polar.filter(|(modulus, _)| function == Arg || modulus.is_one()).map(|(_, turns)| {
                    let turns = if turns > half { &turns - &Rational::ONE } else { turns };
                    let unit = if function == Arg { Cyclotomic::one() } else { Cyclotomic::i() };
                    Scalar::pi_times(unit.scale(&(&turns + &turns)))
                })
            }
            (Exp | Sinh | Cosh | Tanh | Sin | Cos | Tan, Scalar::PiTimes(z)) => self.at_rational_angle(function, z)?,
            _ => None,
        })
    }

    /// An exponential or circular function at `pi z`, if that is a rational angle.
    fn at_rational_angle(&self, function: Function, z: &Cyclotomic) -> Result<Option<Scalar>, Stop> {
        use Function::*;
        let is_circular = matches!(function, Sin | Cos | Tan);
        let over_i = |z: &Cyclotomic| within_limits(z.mul(&Cyclotomic::i().neg(), self.budget));
        let angle = if is_circular { z.as_rational() } else { over_i(z)?.and_then(|z| z.as_rational()) };
        let Some(turns) = angle.map(|angle| &angle * &Rational::new(1, 2)) else { return Ok(None) };
        let Some(root) = self.root_of_unity(&turns) else { return Ok(None) };
        if function == Exp {
            return Ok(Some(root.into()));
        }
        let Some(inverse) = self.root_of_unity(&-&turns) else { return Ok(None) };
        let [even, odd] = [root.add(&inverse), root.sub(&inverse)].map(|sum| sum.scale(&Rational::new(1, 2)));
        let Some(odd) = (if is_circular { over_i(&odd)? } else { Some(odd) }) else { return Ok(None) };
        Ok(Some(match function {
            Cos | Cosh => even.into(),
            Sin | Sinh => odd.into(),
            _ => self.mul(&odd.into(), &self.inv(&even.into())?)?,
        }))
    }

    /// `|x|^2`, with no square root on the way.
    pub(in crate::evaluate) fn norm(&self, x: &Scalar) -> Result<Scalar, Stop> {
        match x {
            Scalar::Ball(ball) => Ok(Ball::real(ball.abs_squared(self.effort.precision)).into()),
            _ => self.mul(x, &self.apply(Function::Conj, x)?),
        }
    }

    /// Whether the relation holds, if that can be told.
    pub fn compare(&self, relation: Relation, a: &Scalar, b: &Scalar) -> Result<Option<bool>, Stop> {
        if let (Scalar::Rational(a), Scalar::Rational(b)) = (a, b) {
            return Ok(Some(relation.holds(a.cmp(b))));
        }
        let difference = self.sub(a, b)?;
        if relation == Relation::Equal {
            return self.is_zero(&difference);
        }
        // An order holds for all signs in a range if it holds at both ends, and likewise fails.
        let (least, greatest) = self.sign_range(&difference)?;
        Ok(Some(relation.holds(least)).filter(|&holds| holds == relation.holds(greatest)))
    }

    /// `a` where `condition` holds and `b` elsewhere.
    pub(in crate::evaluate) fn choose(&self, condition: &Scalar, a: &Scalar, b: &Scalar) -> Result<Scalar, Stop> {
        Ok(match condition.truth() {
            Some(true) => a.clone(),
            Some(false) => b.clone(),
            None => self.either(a, b),
        })
    }

    /// A value that stands for both. Symbols are not compared: each may be defined only where it is chosen.
    pub(in crate::evaluate) fn either(&self, a: &Scalar, b: &Scalar) -> Scalar {
        match (a.as_cyclotomic(), b.as_cyclotomic()) {
            (Some(x), Some(y)) if x == y => a.clone(),
            _ => self.ball(a).union(&self.ball(b)).into(),
        }
    }

    pub(in crate::evaluate) fn max(&self, a: &Scalar, b: &Scalar) -> Result<Scalar, Stop> {
        if self.compare(Relation::LessOrEqual, a, b)? == Some(true) {
            return Ok(b.clone());
        }
        if self.compare(Relation::LessOrEqual, b, a)? == Some(true) {
            return Ok(a.clone());
        }
        if matches!(a, Scalar::Ball(_)) || matches!(b, Scalar::Ball(_)) {
            return Ok(Ball::real(self.ball(a).re().max(self.ball(b).re())).into());
        }
        let gap = self.apply(Function::Abs, &self.sub(a, b)?)?;
        self.mul(&self.add(&self.add(a, b)?, &gap)?, &Rational::new(1, 2).into())
    }

    pub(in crate::evaluate) fn and(&self, a: &Scalar, b: &Scalar) -> Result<Scalar, Stop> {
        Ok(if a.truth() == Some(false) || b.truth() == Some(true) { a.clone() } else { b.clone() })
    }

    /// `binomial(n, k)`.
    pub(in crate::evaluate) fn binomial(&self, n: &Scalar, k: &Scalar) -> Result<Scalar, Stop> {
        let (Some(n), Some(k)) = (n.as_rational(), k.as_rational()) else { return Ok(unknown_real()) };
        if k.sign() == Ordering::Less || k > n {
            return Ok(Scalar::ZERO);
        }
        let fewer = k.clone().min(n - k);
        if let Some((n, fewer)) = self.small_factors(n, &fewer) {
            return Ok(Rational::from_rug(&rug::Integer::from(rug::Integer::binomial_u(n, fewer)).into()).into());
        }
        self.mul(&self.falling(n, &fewer)?, &self.inv(&self.falling(&fewer, &fewer)?)?)
    }

    pub(in crate::evaluate) fn factorial(&self, n: &Scalar) -> Result<Scalar, Stop> {
        let Some(n) = n.as_rational() else { return Ok(unknown_real()) };
        match self.small_factors(n, n) {
            Some((n, _)) => Ok(Rational::from_rug(&rug::Integer::from(rug::Integer::factorial(n)).into()).into()),
            None => self.falling(n, n),
        }
    }

    /// Both as words, if `count` factors up to `n` make a number that GMP finds in a moment.
    fn small_factors(&self, n: &Rational, count: &Rational) -> Option<(u32, u32)> {
        let [n, count] = [n, count].map(|value| u32::try_from(value.to_i64()?).ok());
        n.zip(count).filter(|&(n, count)| u64::from(count) * u64::from(n.max(1).ilog2() + 1) <= 1 << 17)
    }

    /// `n (n - 1) ...`, with `count` factors.
    fn falling(&self, n: &Rational, count: &Rational) -> Result<Scalar, Stop> {
        let Some(count) = count.to_i64().filter(|&count| count <= 1 << 22) else { return Ok(unknown_real()) };
        let factors = (0..count).map(|k| Scalar::Rational(n - &Rational::from(k)));
        Ok(self.balanced(factors, Self::mul)?.unwrap_or(Scalar::ONE))
    }
}

fn is_square(n: &BigInt) -> bool {
    n.sqrt().pow(2) == *n
}

fn unknown_real() -> Scalar {
    Ball::real(RealBall::unknown()).into()
}
