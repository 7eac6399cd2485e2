//! Whether an algebraic constant is 0, by an enclosure below the least modulus that it could otherwise have.
//!
//! A non-zero algebraic number of degree at most D and absolute logarithmic height at most h has modulus at least
//! `exp(-D h)` (Liouville). Heights obey `h(x^q) = |q| h(x)` and vanish on roots of unity. A sum of integer multiples of
//! monomials, over an integer denominator, has a height of at most the logarithm of the larger of that denominator and
//! the sum of the integers' moduli, plus each variable's height times the span of its exponents and 0.

use super::exponential::angle;
use super::split::common_measure;
use super::{Algebra, Exact, Generator, Kind};
use crate::budget::Stop;
use crate::number::{Rational, primes};
use num_bigint::BigInt;
use num_integer::Integer;
use rustc_hash::{FxHashMap, FxHashSet};

/// The longest separation bound that is tried before symbolic methods.
const CHEAP_BITS: u32 = 1 << 13;

impl Generator {
    /// Whether it is built from roots of unity by arithmetic and roots.
    pub(super) fn is_algebraic(&self) -> bool {
        let (mut pending, mut seen) = (vec![self], FxHashSet::default());
        while let Some(generator) = pending.pop() {
            match &generator.kind {
                _ if !seen.insert(generator) => {}
                Kind::Base(base) => pending.extend(base.powers().map(|power| &power.0)),
                Kind::Exp(exponent) if *exponent == angle(&Rational::new(1, 2)) => {}
                _ => return false,
            }
        }
        true
    }
}

/// A bound on the height in bits, given those of the generators.
fn height(a: &Exact, heights: &FxHashMap<Generator, Rational>) -> Rational {
    let coefficients = || a.terms().iter().flat_map(|term| term.1.coefficients());
    let denominator = Rational::from(common_measure(coefficients()).denom().into_owned());
    let length = &coefficients().fold(Rational::ZERO, |sum, value| &sum + &value.abs()) * &denominator;
    let spans = a
        .greatest_powers()
        .combine(&a.least_powers(), |high, low| high.max(&Rational::ZERO) - low.min(&Rational::ZERO));
    let own = Rational::from(length.max(denominator).bits() as i64);
    spans.powers().iter().fold(own, |sum, (generator, span)| &sum + &(span * &heights[generator]))
}

impl Exact {
    /// A b such that the modulus is 0 or at least `2^-b`, if the number is plainly algebraic.
    pub(super) fn separation_bits(&self) -> Option<Rational> {
        if !self.generators().iter().all(Generator::is_algebraic) {
            return None;
        }
        let generators = self.all_generators();
        let bases = generators.iter().filter(|generator| matches!(generator.kind, Kind::Base(_)));
        let numbers: Vec<&Exact> = bases.flat_map(|generator| generator.kind.operands()).chain([self]).collect();
        let mut heights = FxHashMap::default();
        for generator in generators.iter().rev() {
            let own = if let Kind::Base(base) = &generator.kind { height(base, &heights) } else { Rational::ZERO };
            heights.insert(generator.clone(), own);
        }
        // The field is that of the coefficients, extended by one root of each base. `exp(pi i q)` is a root of -1.
        let mut indices = FxHashMap::<&Generator, BigInt>::default();
        for (generator, exponent) in numbers.iter().flat_map(|number| number.powers()) {
            let index = indices.entry(generator).or_insert(1.into());
            *index = index.lcm(&exponent.denom());
        }
        let roots = numbers.iter().flat_map(|number| number.terms()).flat_map(|term| term.1.terms());
        let conductor = roots.fold(BigInt::from(1), |order, (turns, _)| order.lcm(&turns.denom()));
        let totient = primes::factor(&conductor).iter().fold(conductor.clone(), |count, (prime, _)| {
            if prime.bits() <= 64 { count / prime * (prime - 1) } else { count }
        });
        let degree = indices.into_values().product::<BigInt>() * totient;
        Some(&(&Rational::from(degree) * &height(self, &heights)).floor() + &Rational::ONE)
    }
}

impl Algebra {
    /// Whether `a` is 0, if it is an algebraic constant with a mild separation bound.
    pub(super) fn separate_cheaply(&self, a: &Exact) -> Result<Option<bool>, Stop> {
        let is_mild = a.separation_bits().is_some_and(|bits| bits < i64::from(CHEAP_BITS).into());
        if is_mild { self.separate(a, 2 * CHEAP_BITS) } else { Ok(None) }
    }

    /// Whether a constant is 0, by enclosures of up to `max_bits`. Only an algebraic one can be found to be 0.
    pub(super) fn separate(&self, a: &Exact, max_bits: u32) -> Result<Option<bool>, Stop> {
        let bound = a.separation_bits().and_then(|bits| bits.to_i64());
        let mut prec = 128;
        while prec <= max_bits {
            // One enclosure cannot be interrupted, and the next takes at least twice as long.
            let third = self.budget.lasting(self.budget.remaining() / 3);
            let ball = a.range(prec);
            if ball.excludes_zero() {
                return Ok(Some(false));
            }
            if ball.is_finite() && bound.is_some_and(|bits| ball.log2_upper() <= -bits) {
                return Ok(Some(true));
            }
            // A ball that stays wide straddles a cut or a pole, which no precision mends.
            if prec >= 1 << 14 && ball.log2_upper() > 0 {
                break;
            }
            prec *= 2;
            if prec <= max_bits {
                third.poll()?;
            }
        }
        Ok(None)
    }
}
