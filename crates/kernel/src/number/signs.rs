//! Sets of signs, and what arithmetic does to them.

use std::ops::{Add, Mul};

/// Which of four parts of the plane a number may lie in: the negative axis, 0, the positive axis, and the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Signs(u8);

#[allow(missing_docs, reason = "they are their names")]
impl Signs {
    pub const NONE: Signs = Signs(0);
    pub const NEGATIVE: Signs = Signs(1);
    pub const ZERO: Signs = Signs(2);
    pub const POSITIVE: Signs = Signs(4);
    pub const NOT_REAL: Signs = Signs(8);
    pub const NONPOSITIVE: Signs = Signs(3);
    pub const NONNEGATIVE: Signs = Signs(6);
    pub const REAL: Signs = Signs(7);
    pub const NONZERO: Signs = Signs(13);
    pub const ANY: Signs = Signs(15);

    /// The sign of a real number, given how it compares with 0.
    pub fn of(order: std::cmp::Ordering) -> Signs {
        Signs(1 << (order as i8 + 1))
    }

    /// Whether each of its signs is one of `other`'s.
    pub fn within(self, other: Signs) -> bool {
        self & other == self
    }

    /// Whether nothing more could be learned of it.
    pub fn is_single(self) -> bool {
        self.0.count_ones() <= 1
    }

    /// The signs of `x^n`, for an integer `n` that is not 0. They are those of `1/x^n` too.
    pub fn pow(self, n: i64) -> Signs {
        self.combined(Signs::POSITIVE, |x, _| match x {
            Signs::NEGATIVE if n % 2 == 0 => Signs::POSITIVE,
            Signs::NOT_REAL if n.abs() > 1 => Signs::NONZERO,
            _ => x,
        })
    }

    /// The union of `rule` over each pair of single signs.
    fn combined(self, other: Signs, rule: impl Fn(Signs, Signs) -> Signs) -> Signs {
        let each = |set: Signs| [1, 2, 4, 8].map(Signs).into_iter().filter(move |sign| sign.within(set));
        each(self).flat_map(|a| each(other).map(move |b| (a, b))).fold(Signs::NONE, |all, (a, b)| all | rule(a, b))
    }
}

impl Add for Signs {
    type Output = Signs;
    fn add(self, other: Signs) -> Signs {
        self.combined(other, |a, b| match (a, b) {
            (Signs::ZERO, sign) | (sign, Signs::ZERO) => sign,
            (Signs::NOT_REAL, Signs::NOT_REAL) => Signs::ANY,
            (Signs::NOT_REAL, _) | (_, Signs::NOT_REAL) => Signs::NOT_REAL,
            _ if a == b => a,
            _ => Signs::REAL,
        })
    }
}

impl Mul for Signs {
    type Output = Signs;
    fn mul(self, other: Signs) -> Signs {
        self.combined(other, |a, b| match (a, b) {
            (Signs::ZERO, _) | (_, Signs::ZERO) => Signs::ZERO,
            (Signs::NOT_REAL, Signs::NOT_REAL) => Signs::NONZERO,
            (Signs::NOT_REAL, _) | (_, Signs::NOT_REAL) => Signs::NOT_REAL,
            _ if a == b => Signs::POSITIVE,
            _ => Signs::NEGATIVE,
        })
    }
}

operator! { Neg::neg for Signs: |a| a * Signs::NEGATIVE }
operator! { BitAnd::bitand for Signs: |a, b| Signs(a.0 & b.0) }
operator! { BitOr::bitor for Signs: |a, b| Signs(a.0 | b.0) }
operator! { Not::not for Signs: |a| Signs(!a.0 & Signs::ANY.0) }
