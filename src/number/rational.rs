//! Exact fractions that stay in machine words while they fit.

use crate::budget::Stop;
use num_bigint::{BigInt, Sign};
use num_integer::Integer;
use num_rational::{BigRational, Ratio};
use num_traits::{One, Signed, ToPrimitive};
use rug::ops::Pow;
use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, Div, Mul, Neg, Sub};
use std::sync::Arc;

/// A fraction in lowest terms with a positive denominator.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Rational(Form);

/// `Small` is used exactly when both parts have modulus below 2^63, so equality is structural.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Form {
    Small(i64, i64),
    Big(Arc<(BigInt, BigInt)>),
}

impl Rational {
    /// 0.
    pub const ZERO: Rational = Rational(Form::Small(0, 1));
    /// 1.
    pub const ONE: Rational = Rational(Form::Small(1, 1));
    /// The most bits that [`Rational::pow`] gives a numerator or denominator.
    pub const MAX_BITS: u64 = 1 << 24;

    /// `numer/denom`. Panics if `denom` is 0.
    pub fn new(numer: i64, denom: i64) -> Self {
        Self::from_wide(numer.into(), denom.into())
    }

    /// `numer/denom`. Panics if `denom` is 0.
    pub fn from_big(numer: BigInt, denom: BigInt) -> Self {
        assert!(denom.sign() != Sign::NoSign, "zero denominator");
        if denom.is_one() {
            return Self::from_reduced(numer, denom);
        }
        let (numer, denom) = rug::Rational::from((to_rug(&numer), to_rug(&denom))).into_numer_denom();
        Self::from_coprime(&numer, &denom)
    }

    /// The exact value of a finite float.
    pub fn from_f64(value: f64) -> Option<Self> {
        let (mantissa, exponent, sign) = value.is_finite().then(|| num_traits::Float::integer_decode(value))?;
        let zeros = mantissa.trailing_zeros().min(63);
        match (mantissa, i32::from(exponent) + zeros as i32) {
            (0, _) => return Some(Self::ZERO),
            (_, twos @ -62..=9) => {
                let odd = (mantissa >> zeros) as i64 * i64::from(sign);
                return Some(Rational(Form::Small(odd << twos.max(0), 1 << (-twos).max(0))));
            }
            _ => {}
        }
        let numer = BigInt::from(mantissa as i64 * i64::from(sign));
        Some(Self::from_binary(numer << exponent.max(0), exponent.min(0).unsigned_abs().into()))
    }

    /// `numer/2^places`. Floats are such fractions, and their sums and products need no gcd.
    fn from_binary(numer: BigInt, places: u64) -> Self {
        let shared = numer.trailing_zeros().map_or(places, |zeros| zeros.min(places));
        Self::from_reduced(numer >> shared, BigInt::one() << (places - shared))
    }

    /// The exponent of the denominator, if that is a power of two.
    fn binary_places(&self) -> Option<u64> {
        match &self.0 {
            Form::Small(_, d) => (d.count_ones() == 1).then(|| d.ilog2().into()),
            Form::Big(parts) => parts.1.trailing_zeros().filter(|zeros| zeros + 1 == parts.1.bits()),
        }
    }

    fn from_reduced(numer: BigInt, denom: BigInt) -> Self {
        match (numer.to_i64(), denom.to_i64()) {
            (Some(n), Some(d)) if n != i64::MIN => Rational(Form::Small(n, d)),
            _ => Rational(Form::Big(Arc::new((numer, denom)))),
        }
    }

    /// The same number as GMP's.
    pub fn from_rug(value: &rug::Rational) -> Self {
        Self::from_coprime(value.numer(), value.denom())
    }

    fn from_coprime(numer: &rug::Integer, denom: &rug::Integer) -> Self {
        match (numer.to_i64(), denom.to_i64()) {
            (Some(n), Some(d)) if n != i64::MIN => Rational(Form::Small(n, d)),
            _ => Self::from_reduced(from_rug(numer), from_rug(denom)),
        }
    }

    /// The parts for GMP, whose products and gcds of long numbers are far faster than those of `num-bigint`.
    fn rug_parts(&self) -> (rug::Integer, rug::Integer) {
        match &self.0 {
            Form::Small(n, d) => ((*n).into(), (*d).into()),
            Form::Big(parts) => (to_rug(&parts.0), to_rug(&parts.1)),
        }
    }

    #[inline]
    pub(crate) fn from_wide(numer: i128, denom: i128) -> Self {
        assert!(denom != 0, "zero denominator");
        match (i64::try_from(numer), i64::try_from(denom)) {
            (Ok(n), Ok(1)) if n != i64::MIN => Rational(Form::Small(n, 1)),
            _ if denom > 0 && denom.count_ones() == 1 => {
                let shared = (numer | denom).trailing_zeros();
                match (i64::try_from(numer >> shared), i64::try_from(denom >> shared)) {
                    (Ok(n), Ok(d)) if n != i64::MIN => Rational(Form::Small(n, d)),
                    _ => Self::from_reduced((numer >> shared).into(), (denom >> shared).into()),
                }
            }
            (Ok(n), Ok(d)) if n != i64::MIN && d != i64::MIN => {
                let (n, d) = Ratio::new(n, d).into_raw();
                Rational(Form::Small(n, d))
            }
            _ => Self::from_big(numer.into(), denom.into()),
        }
    }

    /// The numerator and denominator, if both fit in a word.
    #[inline]
    pub fn small(&self) -> Option<(i64, i64)> {
        match self.0 {
            Form::Small(n, d) => Some((n, d)),
            Form::Big(_) => None,
        }
    }

    /// The numerator.
    pub fn numer(&self) -> Cow<'_, BigInt> {
        match &self.0 {
            Form::Small(n, _) => Cow::Owned((*n).into()),
            Form::Big(parts) => Cow::Borrowed(&parts.0),
        }
    }

    /// The denominator.
    pub fn denom(&self) -> Cow<'_, BigInt> {
        match &self.0 {
            Form::Small(_, d) => Cow::Owned((*d).into()),
            Form::Big(parts) => Cow::Borrowed(&parts.1),
        }
    }

    /// The value, if it is an integer that fits in a word.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        self.small().and_then(|(n, d)| (d == 1).then_some(n))
    }

    /// The value, if it is an integer that can count or index.
    pub fn to_usize(&self) -> Option<usize> {
        self.to_i64()?.try_into().ok()
    }

    /// The nearest double.
    pub fn to_f64(&self) -> f64 {
        self.to_big().to_f64().expect("a fraction is not NaN")
    }

    /// The same number for `num`.
    pub fn to_big(&self) -> BigRational {
        BigRational::new_raw(self.numer().into_owned(), self.denom().into_owned())
    }

    /// The same number for MPFR.
    pub fn to_rug(&self) -> rug::Rational {
        self.rug_parts().into()
    }

    /// Whether it is 0.
    #[inline]
    pub fn is_zero(&self) -> bool {
        matches!(self.0, Form::Small(0, _))
    }

    /// Whether it is 1.
    #[inline]
    pub fn is_one(&self) -> bool {
        matches!(self.0, Form::Small(1, 1))
    }

    /// Whether the denominator is 1.
    #[inline]
    pub fn is_integer(&self) -> bool {
        match &self.0 {
            Form::Small(_, d) => *d == 1,
            Form::Big(parts) => parts.1.is_one(),
        }
    }

    /// How it compares with 0.
    pub fn sign(&self) -> Ordering {
        match &self.0 {
            Form::Small(n, _) => n.cmp(&0),
            Form::Big(parts) => parts.0.sign().cmp(&Sign::NoSign),
        }
    }

    /// The length of the longer of numerator and denominator.
    pub fn bits(&self) -> u64 {
        match &self.0 {
            Form::Small(n, d) => u64::from(64 - (n.abs() | d).leading_zeros()),
            Form::Big(parts) => parts.0.bits().max(parts.1.bits()),
        }
    }

    /// The modulus.
    pub fn abs(&self) -> Self {
        if self.sign().is_lt() { -self } else { self.clone() }
    }

    /// The largest integer that is not above it.
    pub fn floor(&self) -> Self {
        match &self.0 {
            Form::Small(n, d) => n.div_euclid(*d).into(),
            Form::Big(parts) => parts.0.div_floor(&parts.1).into(),
        }
    }

    /// `1/self`, unless it is 0.
    pub fn recip(&self) -> Option<Self> {
        match &self.0 {
            Form::Small(0, _) => None,
            Form::Small(n, d) => Some(Rational(Form::Small(d * n.signum(), n.abs()))),
            Form::Big(parts) => Some(Self::from_reduced(&parts.1 * parts.0.signum(), parts.0.abs())),
        }
    }

    /// `self^exponent`, within [`Rational::MAX_BITS`].
    pub fn pow(&self, exponent: u64) -> Result<Self, Stop> {
        // 0, 1 and -1 have any power.
        let exponent = if self.bits() <= 1 && exponent > 2 { 2 - exponent % 2 } else { exponent };
        if (self.bits() - 1).saturating_mul(exponent) > Self::MAX_BITS {
            return Err(Stop::Limit("an exact number would have over 2^24 bits".into()));
        }
        let exponent = exponent as u32;
        if let Some((n, d)) = self.small()
            && let (Some(n), Some(d)) = (n.checked_pow(exponent), d.checked_pow(exponent))
        {
            return Ok(Self::new(n, d));
        }
        let (numer, denom) = self.rug_parts();
        Ok(Self::from_coprime(&numer.pow(exponent), &denom.pow(exponent)))
    }
}

/// The same integer for GMP.
pub(crate) fn to_rug(value: &BigInt) -> rug::Integer {
    let (sign, digits) = value.to_u64_digits();
    let modulus = rug::Integer::from_digits(&digits, rug::integer::Order::Lsf);
    if sign == Sign::Minus { -modulus } else { modulus }
}

/// The same integer, back from GMP.
pub(crate) fn from_rug(value: &rug::Integer) -> BigInt {
    let sign = if value.is_negative() { Sign::Minus } else { Sign::Plus };
    BigInt::new(sign, value.to_digits(rug::integer::Order::Lsf))
}

/// The greatest common divisor of two integers, not both 0, which are left divided by it.
fn cancel(a: &mut rug::Integer, b: &mut rug::Integer) -> rug::Integer {
    let divisor = rug::Integer::from(a.gcd_ref(b));
    a.div_exact_mut(&divisor);
    b.div_exact_mut(&divisor);
    divisor
}

impl From<i64> for Rational {
    #[inline]
    fn from(value: i64) -> Self {
        Self::from_wide(value.into(), 1)
    }
}

impl From<BigInt> for Rational {
    fn from(value: BigInt) -> Self {
        Self::from_reduced(value, BigInt::one())
    }
}

impl From<BigRational> for Rational {
    fn from(value: BigRational) -> Self {
        let (numer, denom) = value.into_raw();
        Self::from_big(numer, denom)
    }
}

impl Add for &Rational {
    type Output = Rational;
    #[inline]
    fn add(self, other: Self) -> Rational {
        match (self.small(), other.small()) {
            (Some((a, b)), Some((c, d))) if b == d => Rational::from_wide(i128::from(a) + i128::from(c), b.into()),
            (Some((a, b)), Some((c, d))) => {
                let [a, b, c, d] = [a, b, c, d].map(i128::from);
                Rational::from_wide(a * d + c * b, b * d)
            }
            _ if let Some((j, k)) = self.binary_places().zip(other.binary_places()) => {
                let places = j.max(k);
                Rational::from_binary((&*self.numer() << (places - j)) + (&*other.numer() << (places - k)), places)
            }
            _ => {
                // Only a factor that the denominators share can cancel, so a short term needs no long gcd.
                let ((a, mut b), (c, mut d)) = (self.rug_parts(), other.rug_parts());
                let mut shared = cancel(&mut b, &mut d);
                let mut numer = a * &d + c * &b;
                cancel(&mut numer, &mut shared);
                Rational::from_coprime(&numer, &(b * d * shared))
            }
        }
    }
}

impl Mul for &Rational {
    type Output = Rational;
    #[inline]
    fn mul(self, other: Self) -> Rational {
        match (self.small(), other.small()) {
            (Some((a, b)), Some((c, d))) => {
                Rational::from_wide(i128::from(a) * i128::from(c), i128::from(b) * i128::from(d))
            }
            _ if self.bits().min(other.bits()) < 1 << 10
                && let Some((j, k)) = self.binary_places().zip(other.binary_places()) =>
            {
                Rational::from_binary(&*self.numer() * &*other.numer(), j + k)
            }
            _ => {
                let ((mut a, mut b), (mut c, mut d)) = (self.rug_parts(), other.rug_parts());
                cancel(&mut a, &mut d);
                cancel(&mut c, &mut b);
                Rational::from_coprime(&(a * c), &(b * d))
            }
        }
    }
}

impl Neg for &Rational {
    type Output = Rational;
    #[inline]
    fn neg(self) -> Rational {
        match &self.0 {
            Form::Small(n, d) => Rational(Form::Small(-n, *d)),
            Form::Big(parts) => Rational::from_reduced(-&parts.0, parts.1.clone()),
        }
    }
}

impl Sub for &Rational {
    type Output = Rational;
    #[inline]
    fn sub(self, other: Self) -> Rational {
        self + &-other
    }
}

impl Div for &Rational {
    type Output = Rational;
    /// Panics if `other` is 0.
    fn div(self, other: Self) -> Rational {
        self.mul(&other.recip().expect("division by zero"))
    }
}

impl Ord for Rational {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self.small(), other.small()) {
            (Some((a, b)), Some((c, d))) => (i128::from(a) * i128::from(d)).cmp(&(i128::from(c) * i128::from(b))),
            _ => (&*self.numer() * &*other.denom()).cmp(&(&*other.numer() * &*self.denom())),
        }
    }
}

impl PartialOrd for Rational {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Rational {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.to_rug())
    }
}

impl fmt::Debug for Rational {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// Fractions on both sides of the word boundary.
    fn fraction() -> impl Strategy<Value = BigRational> {
        let part = || {
            (0..70u32, -2..3i64, any::<bool>())
                .prop_map(|(shift, near, negative)| ((BigInt::one() << shift) + near) * if negative { -1 } else { 1 })
        };
        (part(), part())
            .prop_filter_map("zero", |(n, d): (BigInt, BigInt)| (d.bits() > 0).then(|| BigRational::new(n, d)))
    }

    #[test]
    fn zero_and_the_units_have_powers_past_the_limit() {
        for (exponent, sign) in [(1 << 32, 1), ((1 << 32) + 1, -1)] {
            assert_eq!([0, 1, -1].map(|x| Rational::from(x).pow(exponent)), [0, 1, sign].map(|x| Ok(x.into())));
            assert!(Rational::from(2).pow(exponent).is_err());
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 4000, ..Default::default() })]
        #[test]
        fn a_float_is_read_exactly(value in proptest::num::f64::ANY) {
            prop_assert_eq!(Rational::from_f64(value), BigRational::from_float(value).map(Rational::from));
        }

        #[test]
        fn agrees_with_big_fractions(a in fraction(), b in fraction(), exponent in 0..5u8) {
            let (x, y) = (Rational::from(a.clone()), Rational::from(b.clone()));
            prop_assert_eq!(&x + &y, (&a + &b).into());
            prop_assert_eq!(&x - &y, (&a - &b).into());
            prop_assert_eq!(&x * &y, (&a * &b).into());
            prop_assert_eq!((&x - &x, &x * &Rational::ZERO), (Rational::ZERO, Rational::ZERO));
            prop_assert_eq!(x.cmp(&y), a.cmp(&b));
            prop_assert_eq!(x.floor(), a.floor().into());
            prop_assert_eq!(x.pow(exponent.into()).unwrap(), BigRational::pow(&a, exponent.into()).into());
            if !y.is_zero() {
                prop_assert_eq!(&x / &y, (&a / &b).into());
            }
        }
    }
}
