//! The products of all pairs of terms of two sums.

use super::split::common_measure;
use super::{Algebra, Exact, Generator, Monomial, Term};
use crate::budget::Stop;
use crate::number::{Cyclotomic, Rational};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::hash::Hash;

/// The number of pairs from which packing the exponents repays its cost.
const MIN_PACKED_PAIRS: usize = 256;

/// The exponents of a monomial as the digits of one integer, so that a product is an addition with no carries.
struct Packing {
    /// Outermost first, and so most significant first.
    digits: Vec<Digit>,
}

struct Digit {
    generator: Generator,
    /// The exponent that one unit stands for.
    step: Rational,
    /// The exponent at 0, in each factor.
    least: [Rational; 2],
    shift: u32,
}

impl Packing {
    /// `None` if the digits do not fit.
    fn new(factors: [&Exact; 2]) -> Option<Self> {
        let mut exponents = BTreeMap::<&Generator, Rational>::new();
        let distinct: rustc_hash::FxHashSet<_> = factors.iter().flat_map(|factor| factor.powers()).collect();
        for (generator, exponent) in distinct {
            let step = exponents.entry(generator).or_insert(Rational::ZERO);
            *step = common_measure([&*step, exponent]);
        }
        let (least, greatest) = (factors.map(Exact::least_powers), factors.map(Exact::greatest_powers));
        let spans = greatest[0].mul(&greatest[1]).div(&least[0].mul(&least[1]));
        let (mut digits, mut shift) = (Vec::new(), 0);
        for (generator, step) in exponents.into_iter().rev() {
            let width = i64::BITS - (&spans.exponent(generator) / &step).to_i64()?.leading_zeros();
            let least = [0, 1].map(|side| least[side].exponent(generator));
            digits.push(Digit { generator: generator.clone(), step, least, shift });
            shift = Some(shift + width).filter(|&end| end < u128::BITS)?;
        }
        digits.reverse();
        Some(Packing { digits })
    }

    fn pack(&self, monomial: &Monomial, side: usize) -> u128 {
        let mut powers = monomial.powers().iter().peekable();
        self.digits.iter().fold(0, |key, digit| {
            let exponent =
                powers.next_if(|power| power.0 == digit.generator).map_or(Rational::ZERO, |power| power.1.clone());
            let count = (&(&exponent - &digit.least[side]) / &digit.step).to_i64().expect("within the span");
            key | (count as u128) << digit.shift
        })
    }

    fn unpack(&self, mut key: u128) -> Monomial {
        Monomial::from_sorted(self.digits.iter().map(|digit| {
            let count = key >> digit.shift;
            key -= count << digit.shift;
            (digit.generator.clone(), &(&digit.least[0] + &digit.least[1]) + &(&digit.step * &(count as i64).into()))
        }))
    }
}

impl Algebra {
    /// The terms of `a b`, gathered but not reduced.
    pub(super) fn convolve(&self, a: &Exact, b: &Exact) -> Result<Vec<Term>, Stop> {
        let is_long = a.size().saturating_mul(b.size()) >= MIN_PACKED_PAIRS;
        let Some(packing) = is_long.then(|| Packing::new([a, b])).flatten() else {
            return self.gather(a.terms(), b.terms(), Monomial::mul);
        };
        let [a, b] = [(a, 0), (b, 1)].map(|(factor, side)| {
            factor.terms().iter().map(|term| (packing.pack(&term.0, side), term.1.clone())).collect::<Vec<_>>()
        });
        let mut sums = self.gather(&a, &b, |a, b| a + b)?;
        sums.sort_unstable_by_key(|sum| sum.0);
        Ok(sums.into_iter().map(|(key, coefficient)| (packing.unpack(key), coefficient)).collect())
    }

    fn gather<K: Hash + Eq>(
        &self,
        a: &[(K, Cyclotomic)],
        b: &[(K, Cyclotomic)],
        combine: impl Fn(&K, &K) -> K,
    ) -> Result<Vec<(K, Cyclotomic)>, Stop> {
        let mut sums = FxHashMap::<K, Cyclotomic>::default();
        for left in a {
            self.budget.poll()?;
            for right in b {
                let sum = sums.entry(combine(&left.0, &right.0)).or_insert(Cyclotomic::zero());
                *sum = sum.add(&left.1.mul(&right.1, &self.budget)?);
            }
            // Terms may yet cancel, so the limit is looser here than on the result.
            self.allow(sums.len() / 4)?;
        }
        Ok(sums.into_iter().filter(|term| !term.1.is_zero()).collect())
    }
}
