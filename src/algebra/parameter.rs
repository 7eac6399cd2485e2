//! Continuous variables and the sets over which they range.

use super::signs::Signs;
use crate::number::{Ball, Rational, RealBall};

/// A variable. Two are the same when all their fields agree.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Parameter {
    /// Tells apart variables of one name, and orders them in print.
    pub id: u32,
    /// How it is printed.
    pub name: String,
    /// Its values.
    pub region: Region,
}

/// A connected set of numbers.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Region {
    /// The plane.
    Complex,
    /// An interval.
    Real {
        /// The left end, if there is one.
        lower: Option<Bound>,
        /// The right end, if there is one.
        upper: Option<Bound>,
    },
}

/// An end of an interval.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bound {
    /// Where it lies.
    pub value: Rational,
    /// Whether the end itself is left out.
    pub strict: bool,
}

impl Region {
    /// The real line.
    pub const LINE: Region = Region::Real { lower: None, upper: None };
    /// The reals above 0.
    pub const POSITIVE: Region =
        Region::Real { lower: Some(Bound { value: Rational::ZERO, strict: true }), upper: None };

    pub(super) fn signs(&self) -> Signs {
        let Region::Real { lower, upper } = self else { return Signs::ANY };
        let above = |value: &Rational, strict: bool| match value.sign() {
            std::cmp::Ordering::Less => Signs::REAL,
            std::cmp::Ordering::Equal if !strict => Signs::NONNEGATIVE,
            _ => Signs::POSITIVE,
        };
        let from_lower = lower.as_ref().map_or(Signs::REAL, |bound| above(&bound.value, bound.strict));
        let from_upper = upper.as_ref().map_or(Signs::REAL, |bound| above(&-&bound.value, bound.strict).turned(2));
        from_lower & from_upper
    }

    /// A ball around the whole region.
    pub fn hull(&self, prec: u32) -> Ball {
        match self {
            Region::Complex => Ball::unknown(),
            Region::Real { lower: Some(lower), upper: Some(upper) } => {
                Ball::real(RealBall::from_bounds(&lower.value, &upper.value, prec))
            }
            Region::Real { .. } => Ball::real(RealBall::unknown()),
        }
    }
}

impl Parameter {
    /// A ball around the point numbered `trial` of a fixed scattered sequence inside the region.
    pub(super) fn sample(&self, trial: u32, prec: u32) -> Ball {
        let share = |salt: u64| {
            let seed = (u64::from(self.id) << 20 | u64::from(trial) << 1 | salt).wrapping_add(1);
            let mixed = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let mixed = (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            Rational::new((mixed >> 44) as i64 | 1, 1 << 20)
        };
        let reach = Rational::from(1 + i64::from(trial * trial) / 3);
        let centred = |salt| &(&share(salt) - &Rational::new(1, 2)) * &(&reach + &reach);
        let real = |value: Rational| RealBall::from_rational(&value, prec);
        match &self.region {
            Region::Complex => Ball::new(real(centred(0)), real(centred(1))),
            Region::Real { lower, upper } => Ball::real(real(match (lower, upper) {
                (None, None) => centred(0),
                (Some(lower), None) => &lower.value + &(&share(0) * &reach),
                (None, Some(upper)) => &upper.value - &(&share(0) * &reach),
                (Some(lower), Some(upper)) => &lower.value + &(&share(0) * &(&upper.value - &lower.value)),
            })),
        }
    }
}
