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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::number::RealBall;
    use itertools::iproduct;

    const BITS: u32 = 600;

    fn exact(bound: Bound) -> RealBall {
        assert!((1.0..2.0).contains(&bound.mantissa), "{bound:?}");
        RealBall::from_f64(bound.mantissa).times_two_to(bound.exponent)
    }

    #[track_caller]
    fn is_just_above(bound: Bound, value: RealBall) {
        let ratio = exact(bound).div(&value, BITS).sub(&RealBall::one(), 53);
        assert!(ratio.is_nonnegative() && ratio.log2_upper() < -49, "{bound:?} for {value:?}");
        assert_eq!(bound.bits() as i64, exact(bound).log2_upper());
    }

    #[test]
    fn every_operation_rounds_up_and_no_further() {
        let starts: Vec<_> = iproduct!([1.0, 1.1, 1.5, 2f64.next_down()], [0, 1, 2, 53, 59, 200]).collect();
        for (&(x, j), &(y, k)) in iproduct!(&starts, &starts) {
            let (a, b) = (Bound::above(x, j), Bound::above(y / 8.0, k + 3));
            is_just_above(a, RealBall::from_f64(x).times_two_to(j));
            is_just_above(b, RealBall::from_f64(y).times_two_to(k));
            is_just_above(a.times(b), exact(a).mul(&exact(b), BITS));
            is_just_above(a.plus(b), exact(a).add(&exact(b), BITS));
            is_just_above(a.sqrt(), exact(a).sqrt(BITS));
            is_just_above(a.max(b), exact(a).max(&exact(b)));
            is_just_above(a.min(b), exact(a).min(&exact(b)));
        }
        for (value, exponent) in [(0.0, 0), (0.0, 2000), (0.7, 0), (1.5, -9)] {
            is_just_above(Bound::above(value, exponent), RealBall::one());
        }
    }
}
