//! Arithmetic modulo primes that fit in a word.

use super::primes::smooth_primes;
use super::{Rational, Ring, Semiring};
use crate::budget::Stop;
use num_bigint::BigInt;
use num_integer::Integer as _;
use rug::Integer;
use rug::integer::IsPrime;

/// `a * b % modulus`.
#[inline]
pub(crate) fn mul_mod(a: u64, b: u64, modulus: u64) -> u64 {
    a.checked_mul(b).map_or_else(|| (u128::from(a) * u128::from(b) % u128::from(modulus)) as u64, |c| c % modulus)
}

/// The inverse of a unit, for a modulus below 2^63.
pub(crate) fn inv_mod(unit: u64, modulus: u64) -> u64 {
    (unit as i64).extended_gcd(&(modulus as i64)).x.rem_euclid(modulus as i64) as u64
}

/// The integers modulo a prime below 2^63, each as its least non-negative residue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PrimeField(u64);

impl PrimeField {
    /// The field of a prime below 2^63. GMP runs the Baillie-PSW test, which has no exception there.
    pub fn new(prime: u64) -> Option<Self> {
        (prime < 1 << 63 && Integer::from(prime).is_probably_prime(24) != IsPrime::No).then_some(PrimeField(prime))
    }

    /// The fields that hold a root of unity of this order, for primes from `2^bits` down to 2^6. `bits` is at most 63.
    ///
    /// Such a prime splits completely: reducing modulo its ideals is sending `exp(2 pi i/order)` to each primitive root
    /// in the field, and a cyclotomic integer that all of these send to 0 is a multiple of the prime.
    pub fn splitting(order: u64, bits: u32) -> impl Iterator<Item = Self> + Clone {
        let step = if order.is_multiple_of(2) { order } else { order.saturating_mul(2) };
        let candidates = (1..=((1 << bits) - 2) / step).rev().map(move |multiple| multiple * step + 1);
        candidates.take_while(|&candidate| candidate > 64).filter_map(PrimeField::new)
    }

    /// The prime.
    pub fn prime(self) -> u64 {
        self.0
    }

    /// `a * b`.
    #[inline]
    pub fn product(self, a: u64, b: u64) -> u64 {
        mul_mod(a, b, self.0)
    }

    /// `base^exponent`.
    pub fn power(self, base: u64, exponent: u64) -> u64 {
        (0..u64::BITS - exponent.leading_zeros()).rev().fold(1, |power, bit| {
            let square = self.product(power, power);
            if exponent >> bit & 1 == 1 { self.product(square, base) } else { square }
        })
    }

    /// `1, base, base^2` and so on.
    pub fn powers(self, base: u64) -> impl Iterator<Item = u64> {
        std::iter::successors(Some(1), move |&power| Some(self.product(power, base)))
    }

    /// `1/a`, for a non-zero `a`.
    pub fn inverse(self, a: u64) -> u64 {
        inv_mod(a, self.0)
    }

    /// The residue of a fraction, unless the prime divides its denominator.
    pub fn residue(self, value: &Rational) -> Option<u64> {
        let reduce = |part: &BigInt| u64::try_from(part.mod_floor(&self.0.into())).expect("a residue is a word");
        let denominator = reduce(&value.denom());
        (denominator != 0).then(|| self.product(reduce(&value.numer()), self.inverse(denominator)))
    }

    /// A primitive root of unity. Panics unless `order` divides p - 1.
    pub fn root_of_unity(self, order: u64) -> u64 {
        assert!((self.0 - 1).is_multiple_of(order), "the field has no root of this order");
        let primes = smooth_primes(order, u64::MAX).expect("no prime is above the limit");
        let is_primitive = |&root: &u64| primes.iter().all(|prime| self.power(root, order / prime) != 1);
        (1..self.0).map(|base| self.power(base, (self.0 - 1) / order)).find(is_primitive).expect("the group is cyclic")
    }
}

impl Semiring for PrimeField {
    type Element = u64;

    fn zero(&self) -> u64 {
        0
    }

    fn one(&self) -> u64 {
        1
    }

    fn add(&self, a: &u64, b: &u64) -> Result<u64, Stop> {
        Ok((a + b) % self.0)
    }

    fn mul(&self, a: &u64, b: &u64) -> Result<u64, Stop> {
        Ok(self.product(*a, *b))
    }

    fn is_plainly_zero(&self, a: &u64) -> bool {
        *a == 0
    }
}

impl Ring for PrimeField {
    fn neg(&self, a: &u64) -> u64 {
        (self.0 - a) % self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splitting_primes_hold_primitive_roots() {
        let primes: Vec<_> = PrimeField::splitting(15, 9).map(PrimeField::prime).collect();
        assert_eq!(primes, [421, 331, 271, 241, 211, 181, 151]);
        for (order, bits) in [(1, 24), (2, 24), (60, 24), (1009, 63), (1 << 12, 63)] {
            for field in PrimeField::splitting(order, bits).take(3) {
                let root = field.root_of_unity(order);
                assert_eq!(field.powers(root).skip(1).position(|power| power == 1), Some(order as usize - 1));
                assert_eq!(field.inverse(root), field.power(root, order - 1));
            }
        }
        assert_eq!(PrimeField::splitting(16, 8).next(), Some(PrimeField(241)));
        assert_eq!(PrimeField::splitting(u64::MAX, 63).next(), None);
    }

    #[test]
    fn fractions_have_residues() {
        assert_eq!(PrimeField(101).residue(&Rational::new(-1, 2)), Some(50));
        assert_eq!(PrimeField(101).residue(&Rational::new(1, 202)), None);
    }
}
