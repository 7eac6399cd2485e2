//! The only code that calls MPFR. Each method is one operation on references, rounded once in the direction given.
//!
//! Directed rounding stays true at the edges of the exponent range, about `2^(±2^30)`: an underflow rounds outward
//! to the least positive number and an overflow to infinity, which the caller turns into the unknown ball.

use crate::number::Rational;
use crate::number::rational::{from_rug, to_rug};
use num_bigint::BigInt;
pub use rug::float::Round::{self, Down, Nearest, Up};
use rug::float::{Constant, FreeCache, MiniFloat, Special};
use rug::integer::Order;
use rug::ops::{AddAssignRound, AssignRound, Pow};
use rug::{Float, Integer};
use std::cell::RefCell;
use std::cmp::Ordering;
use std::fmt;
use std::sync::LazyLock;

/// A binary fraction, or an infinity after an overflow. It is never NaN, and the sign of a zero never matters.
#[derive(Clone, PartialEq)]
pub struct Dyadic(Float);

/// 0, to borrow.
pub static ZERO: LazyLock<Dyadic> = LazyLock::new(|| 0.into());
/// 1, to borrow.
pub static ONE: LazyLock<Dyadic> = LazyLock::new(|| 1.into());

/// The largest binary exponent that is written out as an integer or a fraction.
const MAX_EXACT_EXPONENT: i64 = 1 << 22;

/// MPFR keeps constants such as pi for each thread, and does not free them when the thread ends.
struct Caches;

impl Drop for Caches {
    fn drop(&mut self) {
        rug::float::free_cache(FreeCache::Local);
    }
}

fn blank(prec: u32) -> Float {
    thread_local!(static CACHES: Caches = const { Caches });
    // The first use on a thread arranges the drop. It fails only while the thread is ending.
    CACHES.try_with(|_| ()).ok();
    Float::new(prec.clamp(2, rug::float::prec_max()))
}

#[inline]
fn rounded<T>(value: T, prec: u32, round: Round) -> Dyadic
where
    Float: AssignRound<T, Round = Round, Ordering = Ordering>,
{
    let mut result = blank(prec);
    result.assign_round(value, round);
    if result.is_nan() { infinity(round) } else { Dyadic(result) }
}

#[cold]
fn infinity(round: Round) -> Dyadic {
    Dyadic(Float::with_val(2, if round == Down { Special::NegInfinity } else { Special::Infinity }))
}

/// MPFR's fused sum of products can return an invalid number when a product leaves the exponent range.
#[inline]
fn can_fuse(operands: [&Dyadic; 4]) -> bool {
    operands.iter().all(|x| x.exponent().is_none_or(|exponent| exponent.abs() < 1 << 28))
}

macro_rules! rounded_methods {
    ($($name:ident($x:ident $(, $operand:ident)*) = $value:expr;)*) => {$(
        #[inline]
        pub fn $name(&self, $($operand: &Self,)* prec: u32, round: Round) -> Self {
            let ($x, $($operand,)*) = (&self.0, $(&$operand.0,)*);
            rounded($value, prec, round)
        }
    )*};
}

impl Dyadic {
    rounded_methods! {
        with_precision(x) = x;
        add(x, y) = x + y;
        sub(x, y) = x - y;
        mul(x, y) = x * y;
        div(x, y) = x / y;
        pow(x, y) = x.pow(y);
        hypot(x, y) = x.hypot_ref(y);
        // A negative zero would choose the lower side of the cut.
        atan2(y, x) = if y.is_zero() { &ZERO.0 } else { y }.atan2_ref(x);
        sqrt(x) = x.sqrt_ref();
        exp(x) = x.exp_ref();
        log(x) = x.ln_ref();
        log1p(x) = x.ln_1p_ref();
        tan(x) = x.tan_ref();
        sinh(x) = x.sinh_ref();
        cosh(x) = x.cosh_ref();
        tanh(x) = x.tanh_ref();
        asin(x) = x.asin_ref();
        acos(x) = x.acos_ref();
        atan(x) = x.atan_ref();
        asinh(x) = x.asinh_ref();
        acosh(x) = x.acosh_ref();
        atanh(x) = x.atanh_ref();
    }

    /// `self * b + c * d`.
    #[inline]
    pub fn mul_add_mul(&self, b: &Self, c: &Self, d: &Self, prec: u32, round: Round) -> Self {
        if can_fuse([self, b, c, d]) {
            rounded(self.0.mul_add_mul_ref(&b.0, &c.0, &d.0), prec, round)
        } else {
            self.mul(b, prec, round).add(&c.mul(d, prec, round), prec, round)
        }
    }

    /// `self * b - c * d`.
    #[inline]
    pub fn mul_sub_mul(&self, b: &Self, c: &Self, d: &Self, prec: u32, round: Round) -> Self {
        if can_fuse([self, b, c, d]) {
            rounded(self.0.mul_sub_mul_ref(&b.0, &c.0, &d.0), prec, round)
        } else {
            self.mul_add_mul(b, &c.neg(), d, prec, round)
        }
    }

    pub fn from_rational(value: &Rational, prec: u32, round: Round) -> Self {
        match value.small() {
            Some((numer, denom)) if denom.count_ones() == 1 => {
                let mut value = rounded(numer, prec, round);
                value.0 >>= denom.ilog2();
                value
            }
            Some((numer, denom)) => rounded(MiniFloat::from(numer).borrow_excl() / denom, prec, round),
            None => rounded(&value.to_rug(), prec, round),
        }
    }

    pub fn from_integer(value: &BigInt, prec: u32, round: Round) -> Self {
        rounded(&to_rug(value), prec, round)
    }

    pub fn from_f64(value: f64) -> Self {
        rounded(value, f64::MANTISSA_DIGITS, Nearest)
    }

    /// `±words * 2^exponent`, least significant word first. The result must be far inside the exponent range.
    pub fn from_words(negative: bool, words: &[u64], exponent: i32, prec: u32, round: Round) -> Self {
        thread_local!(static SCRATCH: RefCell<Integer> = const { RefCell::new(Integer::new()) });
        let mut value = SCRATCH.with_borrow_mut(|integer| {
            integer.assign_digits(words, Order::Lsf);
            if negative { rounded(&*integer.as_neg(), prec, round) } else { rounded(&*integer, prec, round) }
        });
        value.0 <<= exponent;
        value
    }

    /// The low words of `floor(|self| * 2^shift)`, least significant first.
    #[inline]
    pub fn words<const N: usize>(&self, shift: i64) -> [u64; N] {
        let (Some(significand), Some(exponent)) = (self.0.get_significand(), self.exponent()) else { return [0; N] };
        let limbs = significand.as_limbs();
        let limb_bits = 8 * size_of_val(&limbs[0]) as i64;
        // Bit `k` of the result is bit `first + k` of the significand.
        let first = limbs.len() as i64 * limb_bits - exponent - shift;
        let mut words = [0; N];
        for (index, &limb) in limbs.iter().enumerate().rev() {
            let place = index as i64 * limb_bits - first;
            if place <= -limb_bits {
                break;
            }
            let shifted = u128::from(limb) << (place & 63);
            for (word, bits) in [(place >> 6, shifted as u64), ((place >> 6) + 1, (shifted >> 64) as u64)] {
                if let Some(word) = words.get_mut(word as usize) {
                    *word |= bits;
                }
            }
        }
        words
    }

    /// `sum(digits[k] 2^(exponent - bits k))`, by Horner's rule, with each step rounded the same way.
    pub fn from_digits(digits: &[f64], bits: u32, exponent: i64, prec: u32, round: Round) -> Self {
        let mut sum = blank(prec);
        for &digit in digits.iter().rev() {
            sum >>= bits;
            sum.add_assign_round(digit, round);
        }
        Dyadic(sum).times_two_to(exponent, prec, round)
    }

    /// `(first + sum(others)) 2^exponent` for finite doubles, with each step rounded the same way.
    pub fn from_sum(first: f64, others: &[f64], exponent: i64, prec: u32, round: Round) -> Self {
        let mut sum = rounded(first, prec, round);
        others.iter().for_each(|&other| _ = sum.0.add_assign_round(other, round));
        if exponent == 0 { sum } else { sum.times_two_to(exponent, prec, round) }
    }

    /// `self * 2^exponent`.
    pub fn times_two_to(&self, exponent: i64, prec: u32, round: Round) -> Self {
        // A clamped exponent overflows or underflows as the true one would.
        rounded(&self.0 << exponent.clamp(-i64::from(i32::MAX), i32::MAX.into()) as i32, prec, round)
    }

    pub fn pi(prec: u32, round: Round) -> Self {
        rounded(Constant::Pi, prec, round)
    }

    pub fn pow_u32(&self, exponent: u32, prec: u32, round: Round) -> Self {
        rounded((&self.0).pow(exponent), prec, round)
    }

    /// Lower and upper bounds of the sine, then of the cosine. The time grows with the exponent: check it first.
    pub fn sin_cos_bounds(&self, prec: u32) -> [(Self, Self); 2] {
        let (mut sin, mut cos) = (blank(prec), blank(prec));
        (&mut sin, &mut cos).assign_round(self.0.sin_cos_ref(), Down);
        [sin, cos].map(|lower| {
            let mut upper = lower.clone();
            if !self.is_zero() {
                upper.next_up();
            }
            (Dyadic(lower), Dyadic(upper))
        })
    }

    pub fn neg(&self) -> Self {
        Dyadic(-self.0.clone())
    }

    pub fn abs(&self) -> Self {
        Dyadic(self.0.clone().abs())
    }

    /// Exact: the floor never needs more bits than its argument.
    pub fn floor(&self) -> Self {
        Dyadic(self.0.clone().floor())
    }

    pub fn precision(&self) -> u32 {
        self.0.prec()
    }

    #[inline]
    pub fn is_finite(&self) -> bool {
        self.0.is_finite()
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        self.0.is_zero()
    }

    pub fn is_integer(&self) -> bool {
        self.0.is_integer()
    }

    #[inline]
    pub fn sign(&self) -> Ordering {
        self.0.cmp0().expect("never NaN")
    }

    /// The `e` with `2^(e - 1) <= |self| < 2^e`; none for 0 and infinity.
    pub fn exponent(&self) -> Option<i64> {
        self.0.get_exp().map(i64::from)
    }

    pub fn compare_rational(&self, other: &Rational) -> Ordering {
        self.0.partial_cmp(&other.to_rug()).expect("never NaN")
    }

    pub fn to_f64(&self, round: Round) -> f64 {
        // Adding 0 clears the sign of a zero.
        self.0.to_f64_round(round) + 0.0
    }

    /// The exact value, unless it would be absurdly long.
    pub fn to_rational(&self) -> Option<Rational> {
        if self.exponent().is_some_and(|exponent| exponent.abs() > MAX_EXACT_EXPONENT) {
            return None;
        }
        let value = self.0.to_rational()?;
        Some(Rational::from_big(from_rug(value.numer()), from_rug(value.denom())))
    }

    /// The nearest integer, ties to even, unless it would be far longer than the precision.
    pub fn nearest_integer(&self) -> Option<BigInt> {
        if self.exponent().is_some_and(|exponent| exponent > MAX_EXACT_EXPONENT + i64::from(self.precision())) {
            return None;
        }
        self.0.to_integer().as_ref().map(|integer: &Integer| from_rug(integer))
    }

    /// The first `count` decimal digits, and the power of ten of the first; none for 0 and infinity.
    pub fn leading_digits(&self, count: u32, round: Round) -> Option<(String, i64)> {
        let (_, digits, exponent) = self.0.to_sign_string_exp_round(10, Some(count.max(1) as usize), round);
        Some((digits, i64::from(exponent?) - 1))
    }
}

impl From<i32> for Dyadic {
    fn from(value: i32) -> Self {
        rounded(value, i32::BITS, Nearest)
    }
}

impl Eq for Dyadic {}

impl Ord for Dyadic {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.partial_cmp(&other.0).expect("never NaN")
    }
}

impl PartialOrd for Dyadic {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Debug for Dyadic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}
