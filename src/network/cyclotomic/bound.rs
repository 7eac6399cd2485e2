//! Upper bounds of any size, as a double and an exponent.

use crate::number::doubles::{exponent_of, two_to};

/// A number `mantissa * 2^exponent` that is only ever rounded up. The mantissa is in [1, 2), so `<` compares values.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) struct Bound {
    exponent: i64,
    mantissa: f64,
}

impl Bound {
    /// At least `x * 2^exponent` for every x that rounds, in any direction, to `value`. A bound below 1 is raised to 1,
    /// which is the least house of an integer other than 0.
    pub fn above(value: f64, exponent: i64) -> Self {
        let shift = exponent_of(value.next_up());
        if exponent + shift < 0 || value == 0.0 {
            return Bound { exponent: 0, mantissa: 1.0 };
        }
        Bound { exponent: exponent + shift, mantissa: value.next_up() * two_to(-shift) }
    }

    /// It is below 2 to this power.
    pub fn bits(self) -> u64 {
        self.exponent as u64 + 1
    }

    pub fn times(self, other: Self) -> Self {
        Bound::above(self.mantissa * other.mantissa, self.exponent + other.exponent)
    }

    pub fn plus(self, other: Self) -> Self {
        let (large, small) = (self.max(other), self.min(other));
        let shift = (large.exponent - small.exponent).min(60);
        Bound::above(large.mantissa + small.mantissa * two_to(-shift), large.exponent)
    }

    pub fn sqrt(self) -> Self {
        Bound::above((self.mantissa * (1 + self.exponent % 2) as f64).sqrt(), self.exponent / 2)
    }

    pub fn max(self, other: Self) -> Self {
        if self < other { other } else { self }
    }

    pub fn min(self, other: Self) -> Self {
        if self < other { self } else { other }
    }
}
