//! The products of all pairs of terms of two sums.

use super::split::common_measure;
use super::{Algebra, Exact, Generator, Monomial, Term};
use crate::budget::Stop;
use crate::number::{Cyclotomic, Rational};
use num_bigint::BigInt;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::hash::Hash;

/// The number of pairs from which packing the exponents repays its cost.
const MIN_PACKED_PAIRS: usize = 256;
/// The longest coefficient that is multiplied in machine words. Sums of many products of two such fit in 127 bits.
const WORD_BITS: u32 = 52;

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

/// A measure, and each coefficient as a whole multiple of it, if they are rational and short.
fn whole_coefficients(a: &Exact) -> Option<(Rational, Vec<i64>)> {
    let values = a.terms().iter().map(|term| term.1.as_rational()).collect::<Option<Vec<_>>>()?;
    let measure = common_measure(&values);
    let words =
        values.iter().map(|value| (value / &measure).to_i64().filter(|word| word.unsigned_abs() >> WORD_BITS == 0));
    let words = words.collect::<Option<_>>()?;
    Some((measure, words))
}

impl Algebra {
    /// The terms of `a b`, gathered but not reduced.
    pub(super) fn convolve(&self, a: &Exact, b: &Exact) -> Result<Vec<Term>, Stop> {
        let accumulate = |sum: &mut Option<Cyclotomic>, a: &Cyclotomic, b: &Cyclotomic| {
            let product = a.mul(b, &self.budget)?;
            *sum = Some(sum.as_ref().map_or(product.clone(), |sum| sum.add(&product))).filter(|sum| !sum.is_zero());
            Ok(())
        };
        let is_long = a.size().saturating_mul(b.size()) >= MIN_PACKED_PAIRS;
        let Some(packing) = is_long.then(|| Packing::new([a, b])).flatten() else {
            let sums = self.gather(a.terms(), b.terms(), Monomial::mul, accumulate)?;
            return Ok(sums.filter_map(|(monomial, sum)| Some((monomial, sum?))).collect());
        };
        let packing = &packing;
        let keys = |side: usize| [a, b][side].terms().iter().map(move |term| packing.pack(&term.0, side));
        let mut sums: Vec<(u128, Cyclotomic)> = match (whole_coefficients(a), whole_coefficients(b)) {
            (Some(left), Some(right)) if a.size().min(b.size()).ilog2() < 127 - 2 * WORD_BITS => {
                let measure = &left.0 * &right.0;
                let (left, right): (Vec<_>, Vec<_>) = (keys(0).zip(left.1).collect(), keys(1).zip(right.1).collect());
                let sums = self.gather(
                    &left,
                    &right,
                    |a, b| a + b,
                    |sum: &mut i128, &a, &b| {
                        *sum += i128::from(a) * i128::from(b);
                        Ok(())
                    },
                )?;
                let value = |sum: i128| (&Rational::from(BigInt::from(sum)) * &measure).into();
                sums.filter(|sum| sum.1 != 0).map(|(key, sum)| (key, value(sum))).collect()
            }
            _ => {
                let terms = |side: usize| keys(side).zip([a, b][side].terms().iter().map(|term| term.1.clone()));
                let sums =
                    self.gather(&Vec::from_iter(terms(0)), &Vec::from_iter(terms(1)), |a, b| a + b, accumulate)?;
                sums.filter_map(|(key, sum)| Some((key, sum?))).collect()
            }
        };
        sums.sort_unstable_by_key(|sum| sum.0);
        Ok(sums.into_iter().map(|(key, coefficient)| (packing.unpack(key), coefficient)).collect())
    }

    fn gather<K: Hash + Eq, C, S: Default>(
        &self,
        a: &[(K, C)],
        b: &[(K, C)],
        combine: impl Fn(&K, &K) -> K,
        accumulate: impl Fn(&mut S, &C, &C) -> Result<(), Stop>,
    ) -> Result<std::collections::hash_map::IntoIter<K, S>, Stop> {
        let mut sums = FxHashMap::<K, S>::default();
        for left in a {
            self.budget.poll()?;
            for right in b {
                accumulate(sums.entry(combine(&left.0, &right.0)).or_default(), &left.1, &right.1)?;
            }
            // Terms may yet cancel, so the limit is looser here than on the result.
            self.allow(sums.len() / 4)?;
        }
        Ok(sums.into_iter())
    }
}
