//! The arithmetic of scalars at one effort.
//!
//! Every operation is total. Where the result is undefined it is some number; where an exact form would be too long,
//! or is not sought, it is a ball.

use crate::algebra::{Algebra, Exact};
use crate::budget::{Budget, Stop, within_limits};
use crate::evaluate::Scalar;
use crate::linalg::Field;
use crate::number::balanced::try_balanced;
use crate::number::{Ball, Cyclotomic, Rational, Ring, Semiring};
use std::borrow::Cow;
use std::cmp::Ordering;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// An exact number of so many words, or roots of unity, costs about what a ball does.
const SHORT: u64 = 8;

/// How hard an evaluation tries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effort {
    /// The bits of a ball. The longest exact numbers grow with it.
    pub precision: u32,
    /// The most terms in a symbolic number. With 0, only cyclotomic numbers and their multiples of pi are exact.
    pub terms: usize,
}

impl Effort {
    /// The first to try.
    pub const LEAST: Effort = Effort::balls(64);

    /// Balls, wherever numbers are not cyclotomic.
    pub const fn balls(precision: u32) -> Effort {
        Effort { precision, terms: 0 }
    }

    /// From cheap to dear: enclosures settle inequalities, and symbols settle identities.
    pub const LADDER: [Effort; 10] = [
        Effort::LEAST,
        Effort { precision: 128, terms: 300 },
        Effort::balls(512),
        Effort::balls(4096),
        Effort { precision: 4096, terms: 5000 },
        Effort::balls(1 << 14),
        Effort { precision: 1 << 14, terms: 100_000 },
        Effort::balls(1 << 16),
        Effort::balls(1 << 18),
        Effort::balls(1 << 20),
    ];
}

/// Arithmetic on scalars at one effort.
pub struct Numbers<'a> {
    /// The budget that it polls.
    pub budget: &'a Budget,
    /// How hard it tries.
    pub effort: Effort,
    /// The arithmetic of symbolic numbers.
    pub algebra: Algebra,
    enclosures: AtomicU64,
    /// The words of long exact numbers that were worked on, and how many of those are allowed.
    exact_work: AtomicU64,
    pub(in crate::evaluate) patience: u64,
    pub(in crate::evaluate) known_balls: super::known::KnownBalls,
}

impl<'a> Numbers<'a> {
    /// Arithmetic at this effort.
    pub fn new(effort: Effort, budget: &'a Budget) -> Self {
        Numbers {
            budget,
            effort,
            algebra: Algebra::new(budget, effort.terms.max(1)),
            enclosures: 0.into(),
            exact_work: 0.into(),
            patience: u64::MAX,
            known_balls: super::known::KnownBalls::new(effort.precision),
        }
    }

    /// How many operations so far were done in balls.
    pub fn enclosures(&self) -> u64 {
        self.enclosures.load(Relaxed)
    }

    pub(in crate::evaluate) fn note_enclosures(&self, count: u32) {
        self.enclosures.fetch_add(count.into(), Relaxed);
    }

    /// Whether patience has run out, so that only short numbers stay exact.
    pub fn is_tired(&self) -> bool {
        self.exact_work.load(Relaxed) > self.patience
    }

    /// Whether enclosures will probably do.
    pub(in crate::evaluate) fn may_enclose(&self) -> bool {
        self.patience < u64::MAX
    }

    /// Whether enclosures will do, and so many multiply-adds on exact numbers of so many bits are more than patience allows.
    pub(in crate::evaluate) fn is_dear(&self, multiply_adds: f64, bits: f64) -> bool {
        /// Residues in vectors take about so many multiply-adds of words in the time of one word of a fraction.
        const PER_WORD: f64 = 256.0;
        self.may_enclose() && multiply_adds * (1.0 + bits / 64.0) > self.patience as f64 * PER_WORD
    }

    /// Records that an enclosure has taken the place of long exact work, if enclosures will do.
    pub(in crate::evaluate) fn give_up_exactness(&self) {
        if self.may_enclose() {
            self.exact_work.fetch_add(self.patience + 1, Relaxed);
        }
    }

    /// Whether one field of moderate degree holds all the entries.
    pub(in crate::evaluate) fn is_small_field(&self, tables: &[Vec<Cyclotomic>]) -> bool {
        let limit = 64 * u64::from(self.effort.precision);
        let join = |order: u64, value: &Cyclotomic| {
            let conductor = Some(value.conductor()).filter(|&conductor| conductor <= limit)?;
            Some(if order.is_multiple_of(conductor) { order } else { num_integer::lcm(order, conductor) })
                .filter(|&n| n <= limit)
        };
        tables.iter().flatten().try_fold(1, join).is_some()
    }

    /// Counts an exact number towards the patience, if it is long.
    pub(in crate::evaluate) fn counted(&self, value: Scalar) -> Scalar {
        let words = match &value {
            _ if self.patience == u64::MAX => 0,
            Scalar::Rational(value) => value.bits() / 64,
            Scalar::Cyclotomic(value) => value.term_count() as u64 * (1 + value.bits() / 64),
            _ => 0,
        };
        if words > SHORT {
            self.exact_work.fetch_add(words, Relaxed);
        }
        value
    }

    /// The longest numerator or denominator that stays exact.
    pub(in crate::evaluate) fn max_bits(&self) -> u64 {
        let shift = if self.is_tired() { 2 } else { 11 };
        (u64::from(self.effort.precision) << shift).min(Rational::MAX_BITS)
    }

    /// Whether work on so many roots of unity is still done exactly.
    pub(in crate::evaluate) fn is_patient_with(&self, roots: u64) -> bool {
        roots <= SHORT || !self.is_tired()
    }

    /// The most products of terms in one product of cyclotomic numbers.
    pub(in crate::evaluate) fn max_products(&self) -> usize {
        if self.is_tired() { 2 * SHORT as usize } else { (self.effort.precision as usize) << 11 }
    }

    /// An enclosure.
    pub fn ball<'s>(&self, value: &'s Scalar) -> Cow<'s, Ball> {
        let precision = self.effort.precision;
        Cow::Owned(match value {
            Scalar::Rational(value) => Ball::from_rational(value, precision),
            Scalar::Cyclotomic(value) => self.known_balls.enclosure(value),
            Scalar::PiTimes(factor) => factor.enclose(precision).mul(&Ball::pi(precision), precision),
            Scalar::Exact(value) => value.enclose(precision, &|parameter| parameter.region.hull(precision)),
            Scalar::Ball(ball) => return Cow::Borrowed(ball),
        })
    }

    /// The exact form, if it has one.
    pub fn exact(&self, value: &Scalar) -> Option<Exact> {
        match value {
            Scalar::Rational(value) => Some(value.clone().into()),
            Scalar::Cyclotomic(value) => Some(value.clone().into()),
            Scalar::PiTimes(factor) => self.algebra.mul(&factor.clone().into(), &Exact::pi()).ok(),
            Scalar::Exact(value) => Some(value.clone()),
            Scalar::Ball(_) => None,
        }
    }

    /// An operation in symbols if they are sought and suffice, and otherwise in balls.
    pub(in crate::evaluate) fn generic<const N: usize>(
        &self,
        operands: [&Scalar; N],
        in_symbols: impl FnOnce(&Algebra, [Exact; N]) -> Result<Exact, Stop>,
        in_balls: impl FnOnce([Cow<Ball>; N], u32) -> Ball,
    ) -> Result<Scalar, Stop> {
        if self.effort.terms > 0
            && let Some(exact) = operands.iter().map(|operand| self.exact(operand)).collect::<Option<Vec<_>>>()
            && let Ok(exact) = <[Exact; N]>::try_from(exact)
            && let Some(result) = within_limits(in_symbols(&self.algebra, exact))?
        {
            return Ok(result.into());
        }
        self.note_enclosures(1);
        if self.effort.precision > 4096 {
            self.budget.poll()?;
        }
        Ok(in_balls(operands.map(|operand| self.ball(operand)), self.effort.precision).into())
    }

    /// `a - b`.
    pub fn sub(&self, a: &Scalar, b: &Scalar) -> Result<Scalar, Stop> {
        self.add(a, &self.neg(b))
    }

    /// The sum of many.
    pub fn sum(&self, values: impl IntoIterator<Item = Scalar>) -> Result<Scalar, Stop> {
        Ok(self.balanced(values, Self::add)?.unwrap_or(Scalar::ZERO))
    }

    /// Combines values in a balanced tree, which keeps exact operands of like length and balls narrow.
    pub(in crate::evaluate) fn balanced(
        &self,
        values: impl IntoIterator<Item = Scalar>,
        combine: impl Fn(&Self, &Scalar, &Scalar) -> Result<Scalar, Stop>,
    ) -> Result<Option<Scalar>, Stop> {
        let mut steps = 0usize;
        try_balanced(values, |a, b| {
            steps += 1;
            if steps.is_multiple_of(256) {
                self.budget.poll()?;
            }
            combine(self, &a, &b)
        })
    }

    fn cyclotomic_product(&self, a: &Scalar, b: &Cyclotomic) -> Result<Option<Cyclotomic>, Stop> {
        match a {
            Scalar::Rational(a) if a.bits() + b.bits() <= self.max_bits() => Ok(Some(b.scale(a))),
            Scalar::Cyclotomic(a)
                if a.term_count() * b.term_count() <= self.max_products() && a.bits() + b.bits() <= self.max_bits() =>
            {
                within_limits(a.mul(b, self.budget))
            }
            _ => Ok(None),
        }
    }

    /// How the real part compares with 0: the least and the greatest that it may be.
    pub(in crate::evaluate) fn sign_range(&self, value: &Scalar) -> Result<(Ordering, Ordering), Stop> {
        if let Scalar::Rational(value) = value {
            return Ok((value.sign(), value.sign()));
        }
        let ball = self.ball(value);
        if let Some(sign) = ball.re().sign() {
            return Ok((sign, sign));
        }
        let (mut nonnegative, mut nonpositive) = (ball.re().is_nonnegative(), ball.re().is_nonpositive());
        let mut nonzero = false;
        if let Scalar::Exact(value) = value
            && let Some(real) = within_limits(self.algebra.apply(crate::number::Function::Re, value))?
        {
            if within_limits(self.algebra.is_zero(&real))? == Some(Some(true)) {
                return Ok((Ordering::Equal, Ordering::Equal));
            }
            if let Some(facts) = within_limits(self.algebra.facts(&real))? {
                nonnegative |= facts.nonnegative;
                nonpositive |= facts.nonpositive;
                nonzero = facts.nonzero;
            }
        }
        let end = |is_excluded: bool, side: Ordering| match (is_excluded, nonzero) {
            (false, _) => side,
            (true, false) => Ordering::Equal,
            (true, true) => side.reverse(),
        };
        Ok((end(nonnegative, Ordering::Less), end(nonpositive, Ordering::Greater)))
    }
}

impl Semiring for Numbers<'_> {
    type Element = Scalar;

    fn zero(&self) -> Scalar {
        Scalar::ZERO
    }

    fn one(&self) -> Scalar {
        Scalar::ONE
    }

    fn add(&self, a: &Scalar, b: &Scalar) -> Result<Scalar, Stop> {
        match (a, b) {
            (Scalar::Rational(a), Scalar::Rational(b)) if a.bits().max(b.bits()) <= self.max_bits() => {
                Ok(self.counted((a + b).into()))
            }
            (zero, other) | (other, zero) if self.is_plainly_zero(zero) => Ok(other.clone()),
            (Scalar::PiTimes(a), Scalar::PiTimes(b)) => Ok(Scalar::pi_times(a.add(b))),
            _ => match (a.as_cyclotomic(), b.as_cyclotomic()) {
                (Some(a), Some(b))
                    if a.bits().max(b.bits()) <= self.max_bits()
                        && self.is_patient_with(a.term_count().max(b.term_count()) as u64) =>
                {
                    Ok(self.counted(a.add(&b).into()))
                }
                _ => self.generic([a, b], |algebra, [a, b]| algebra.add(&a, &b), |[a, b], bits| a.add(&b, bits)),
            },
        }
    }

    fn mul(&self, a: &Scalar, b: &Scalar) -> Result<Scalar, Stop> {
        let product = match (a, b) {
            (Scalar::Rational(a), Scalar::Rational(b)) if a.bits() + b.bits() <= self.max_bits() => {
                Some((a * b).into())
            }
            (zero, _) | (_, zero) if self.is_plainly_zero(zero) => Some(Scalar::ZERO),
            (Scalar::Rational(one), other) | (other, Scalar::Rational(one)) if one.is_one() => Some(other.clone()),
            (Scalar::PiTimes(factor), other) | (other, Scalar::PiTimes(factor)) => {
                self.cyclotomic_product(other, factor)?.map(Scalar::pi_times)
            }
            (Scalar::Cyclotomic(factor), other) | (other, Scalar::Cyclotomic(factor)) => {
                self.cyclotomic_product(other, factor)?.map(Scalar::from)
            }
            _ => None,
        };
        match product {
            Some(product) => Ok(self.counted(product)),
            None => self.generic([a, b], |algebra, [a, b]| algebra.mul(&a, &b), |[a, b], bits| a.mul(&b, bits)),
        }
    }

    fn is_plainly_zero(&self, a: &Scalar) -> bool {
        a.as_rational().is_some_and(Rational::is_zero)
    }
}

impl Ring for Numbers<'_> {
    fn neg(&self, a: &Scalar) -> Scalar {
        match a {
            Scalar::Rational(a) => Scalar::Rational(-a),
            Scalar::Cyclotomic(a) => Scalar::Cyclotomic(a.neg()),
            Scalar::PiTimes(a) => Scalar::PiTimes(a.neg()),
            Scalar::Exact(a) => Scalar::Exact(a.neg()),
            Scalar::Ball(a) => a.neg().into(),
        }
    }
}

impl Field for Numbers<'_> {
    /// With parameters, an answer holds at all their points.
    fn is_zero(&self, a: &Scalar) -> Result<Option<bool>, Stop> {
        Ok(match a {
            Scalar::Rational(a) => Some(a.is_zero()),
            Scalar::Cyclotomic(_) | Scalar::PiTimes(_) => Some(false),
            _ if self.ball(a).excludes_zero() => Some(false),
            Scalar::Exact(a) => within_limits(self.algebra.is_zero(a))?.flatten(),
            Scalar::Ball(_) => None,
        })
    }

    fn inv(&self, a: &Scalar) -> Result<Scalar, Stop> {
        match a {
            Scalar::Rational(a) => return Ok(a.recip().unwrap_or(Rational::ZERO).into()),
            // The inverse of a short sum can fill its whole field.
            Scalar::Cyclotomic(a)
                if a.term_count() == 1
                    || a.conductor() <= 16 * u64::from(self.effort.precision)
                        && self.is_patient_with(a.conductor()) =>
            {
                self.exact_work.fetch_add((a.term_count() as u64).pow(2), Relaxed);
                if let Some(inverse) = within_limits(a.inv(self.budget))?.flatten() {
                    return Ok(inverse.into());
                }
            }
            _ => {}
        }
        self.generic([a], |algebra, [a]| algebra.inv(&a), |[a], bits| a.inv(bits))
    }

    fn pivot_cost(&self, a: &Scalar) -> i64 {
        match a {
            Scalar::Rational(a) => a.bits() as i64,
            Scalar::Cyclotomic(a) | Scalar::PiTimes(a) => a.term_count() as i64 * a.bits() as i64,
            Scalar::Exact(a) => 1024 * a.size() as i64,
            Scalar::Ball(a) => Ball::INFINITE_BITS - a.log2_upper(),
        }
    }
}
