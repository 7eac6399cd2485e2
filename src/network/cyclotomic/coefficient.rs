//! The integer coefficients of a table: machine words, or GMP's integers.

use super::bound::Bound;
use crate::number::Rational;
use crate::number::rational::from_rug;
use rug::Integer;
use rug::integer::Order;
use smallvec::{SmallVec, smallvec};
use std::ops::{AddAssign, SubAssign};

/// An integer: a machine word, or one of any length.
pub(super) trait Coefficient:
    Clone + Default + PartialEq + Send + Sync + for<'a> AddAssign<&'a Self> + for<'a> SubAssign<&'a Self>
{
    fn add_product(&mut self, a: &Self, b: &Self);
    fn is_zero(&self) -> bool;
    /// The length in bits of the sum of the moduli of the coefficients.
    fn length_bits(terms: &[Term<Self>]) -> u32;
    /// At least the sum of the moduli of the coefficients.
    fn length(terms: &[Term<Self>]) -> Bound;
    /// Signed digits in base 2^32, lowest first. Each has modulus below 2^46.
    fn digits(&self) -> SmallVec<[i64; 2]>;
    fn over(&self, denominator: &Rational) -> Rational;
}

/// A power of the field's root, and its coefficient.
pub(super) type Term<C> = (u32, C);

fn word_length(terms: &[Term<i64>]) -> u128 {
    terms.iter().map(|term| u128::from(term.1.unsigned_abs())).sum()
}

impl Coefficient for i64 {
    #[inline(always)]
    fn add_product(&mut self, a: &i64, b: &i64) {
        *self += a * b;
    }

    #[inline(always)]
    fn is_zero(&self) -> bool {
        *self == 0
    }

    fn length_bits(terms: &[Term<i64>]) -> u32 {
        u128::BITS - word_length(terms).leading_zeros()
    }

    fn length(terms: &[Term<i64>]) -> Bound {
        Bound::above(word_length(terms) as f64, 0)
    }

    #[inline(always)]
    fn digits(&self) -> SmallVec<[i64; 2]> {
        if self.unsigned_abs() < 1 << 46 { smallvec![*self] } else { smallvec![self & 0xffff_ffff, self >> 32] }
    }

    #[inline]
    fn over(&self, denominator: &Rational) -> Rational {
        denominator.to_i64().map_or_else(|| &Rational::from(*self) / denominator, |word| Rational::new(*self, word))
    }
}

fn long_length(terms: &[Term<Integer>]) -> Integer {
    terms.iter().fold(Integer::new(), |sum, term| sum + &*term.1.as_abs())
}

impl Coefficient for Integer {
    fn add_product(&mut self, a: &Integer, b: &Integer) {
        *self += a * b;
    }

    fn is_zero(&self) -> bool {
        Integer::is_zero(self)
    }

    fn length_bits(terms: &[Term<Integer>]) -> u32 {
        long_length(terms).significant_bits()
    }

    fn length(terms: &[Term<Integer>]) -> Bound {
        let (mantissa, exponent) = long_length(terms).to_f64_exp();
        Bound::above(mantissa, exponent.into())
    }

    fn digits(&self) -> SmallVec<[i64; 2]> {
        self.to_digits::<u32>(Order::Lsf).into_iter().map(|digit| self.cmp0() as i64 * i64::from(digit)).collect()
    }

    fn over(&self, denominator: &Rational) -> Rational {
        Rational::from_big(from_rug(self), denominator.numer().into_owned())
    }
}
