//! Upper bounds, with a far wider range than doubles have.

use std::ops::{Add, Mul};

/// Beyond this a binary exponent counts as infinite.
pub(crate) const MAX_EXPONENT: i64 = 1 << 40;

/// A number from 0 to infinity. Every operation rounds upwards.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Magnitude {
    /// First, so that the derived order is that of the numbers.
    exponent: i64,
    /// From 1 to below 2, unless the number is 0 or infinite.
    fraction: f64,
}

impl Magnitude {
    /// 0.
    pub const ZERO: Self = Magnitude { exponent: i64::MIN, fraction: 0.0 };
    /// The bound that says nothing.
    pub const INFINITE: Self = Magnitude { exponent: i64::MAX, fraction: f64::INFINITY };

    /// At least `|value| 2^exponent`. NaN gives infinity.
    pub fn new(value: f64, exponent: i64) -> Self {
        if value == 0.0 {
            return Self::ZERO;
        }
        let bits = value.abs().max(f64::MIN_POSITIVE).to_bits();
        let exponent = exponent.saturating_add((bits >> 52) as i64 - 1023).max(-MAX_EXPONENT);
        if !value.is_finite() || exponent > MAX_EXPONENT {
            return Self::INFINITE;
        }
        Magnitude { exponent, fraction: f64::from_bits(bits & ((1 << 52) - 1) | 1023 << 52) }
    }

    /// `2^exponent`.
    pub fn two_to(exponent: i64) -> Self {
        Self::new(1.0, exponent)
    }

    /// Whether it is below infinity.
    pub fn is_finite(self) -> bool {
        self.fraction.is_finite()
    }

    /// A double and the power of two that multiplies it.
    pub fn parts(self) -> (f64, i64) {
        (self.fraction, if self.fraction.is_normal() { self.exponent } else { 0 })
    }

    /// About its binary logarithm.
    pub fn log2(self) -> f64 {
        self.fraction.log2() + self.parts().1 as f64
    }

    /// A double that is no less.
    pub fn to_f64(self) -> f64 {
        let (fraction, exponent) = self.parts();
        if exponent > 1023 { f64::INFINITY } else { fraction * two_to(exponent.max(-1022)) }
    }

    /// `self 2^exponent`.
    pub fn times_two_to(self, exponent: i64) -> Self {
        Self::new(self.fraction, self.parts().1.saturating_add(exponent))
    }

    /// The square root.
    pub fn sqrt(self) -> Self {
        let (fraction, exponent) = self.parts();
        Self::rounded((fraction * two_to(exponent & 1)).sqrt(), exponent >> 1)
    }

    /// The greater.
    pub fn max(self, other: Self) -> Self {
        if self < other { other } else { self }
    }

    /// The lesser.
    pub fn min(self, other: Self) -> Self {
        if self < other { self } else { other }
    }

    /// For a value that was rounded to nearest, and is 0 only if that is exact.
    fn rounded(value: f64, exponent: i64) -> Self {
        if value == 0.0 { Self::ZERO } else { Self::new(value.next_up(), exponent) }
    }
}

impl From<f64> for Magnitude {
    fn from(value: f64) -> Self {
        Self::new(value, 0)
    }
}

impl Add for Magnitude {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (large, small) = (self.max(other), self.min(other));
        if small == Self::ZERO || !large.is_finite() {
            return large;
        }
        Self::rounded(
            large.fraction + small.fraction * two_to((small.exponent - large.exponent).max(-100)),
            large.exponent,
        )
    }
}

impl Mul for Magnitude {
    type Output = Self;

    /// A bound is on a finite number, so 0 times infinity is 0.
    fn mul(self, other: Self) -> Self {
        if self.min(other) == Self::ZERO {
            return Self::ZERO;
        }
        Self::rounded(self.fraction * other.fraction, self.parts().1 + other.parts().1)
    }
}

/// `2^exponent`, which must be a normal double.
pub(crate) const fn two_to(exponent: i64) -> f64 {
    assert!(-1022 <= exponent && exponent <= 1023);
    f64::from_bits(((exponent + 1023) as u64) << 52)
}
