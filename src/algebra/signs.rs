//! Where in the plane a number may lie, as far as the signs of its two parts tell.

use crate::number::{Ball, Rational, RealBall};
use std::ops::{BitAnd, BitOr};

/// A set of the nine cells into which the axes cut the plane.
///
/// Bit d < 8 is the cell in the direction of d eighths of a turn: an open half axis for even d, an open quadrant for
/// odd d. Bit 8 is the origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Signs(u16);

/// The signs of the real and imaginary parts in each cell.
const CELLS: [(i8, i8); 9] = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (0, 0)];
const ORIGIN: usize = 8;

impl Signs {
    pub const NONE: Signs = Signs(0);
    pub const ZERO: Signs = Signs(1 << ORIGIN);
    pub const POSITIVE: Signs = Signs(1);
    pub const NEGATIVE: Signs = Signs(1 << 4);
    pub const NONNEGATIVE: Signs = Signs(0x101);
    pub const NONPOSITIVE: Signs = Signs(0x110);
    pub const REAL: Signs = Signs(0x111);
    pub const IMAGINARY: Signs = Signs(0x144);
    pub const NONZERO: Signs = Signs(0xff);
    pub const ANY: Signs = Signs(0x1ff);

    /// The cells whose signs of the real and imaginary parts pass the test.
    pub fn such_that(test: impl Fn(i8, i8) -> bool) -> Self {
        Signs(CELLS.iter().enumerate().filter(|(_, cell)| test(cell.0, cell.1)).map(|(bit, _)| 1 << bit).sum())
    }

    pub fn of_rational(value: &Rational) -> Self {
        [Self::NEGATIVE, Self::ZERO, Self::POSITIVE][(value.sign() as i8 + 1) as usize]
    }

    pub fn of_ball(ball: &Ball) -> Self {
        let allows = |part: &RealBall, sign: i8| match sign {
            1 => !part.is_nonpositive(),
            0 => !part.excludes_zero(),
            _ => !part.is_nonnegative(),
        };
        Self::such_that(|re, im| allows(ball.re(), re) && allows(ball.im(), im))
    }

    pub fn within(self, other: Self) -> bool {
        self & other == self
    }

    pub fn meets(self, other: Self) -> bool {
        self & other != Self::NONE
    }

    pub fn is_real(self) -> bool {
        self.within(Self::REAL)
    }

    pub fn is_nonzero(self) -> bool {
        self.within(Self::NONZERO)
    }

    /// Whether it is one cell, so that nothing more can be learnt.
    pub fn is_sharp(self) -> bool {
        self.0.count_ones() <= 1
    }

    /// The k in -1..=2 for which every point is i^k times a number that is at least 0.
    pub fn ray(self) -> Option<i64> {
        [0, 2, 1, -1].into_iter().find(|&quarters| self.within(Self::NONNEGATIVE.turned(quarters)))
    }

    fn cells(self) -> impl Iterator<Item = usize> + Clone {
        (0..CELLS.len()).filter(move |bit| self.0 >> bit & 1 == 1)
    }

    /// Times `i^quarters`.
    pub fn turned(self, quarters: i64) -> Self {
        Signs(u16::from((self.0 as u8).rotate_left(2 * quarters.rem_euclid(4) as u32))) | self & Self::ZERO
    }

    pub fn conj(self) -> Self {
        Signs(u16::from((self.0 as u8).reverse_bits().rotate_left(1))) | self & Self::ZERO
    }

    /// The signs of the real part.
    pub fn re(self) -> Self {
        Self::such_that(|re, im| im == 0 && self.cells().any(|cell| CELLS[cell].0 == re))
    }

    /// The signs of the imaginary part.
    pub fn im(self) -> Self {
        self.turned(-1).re()
    }

    pub fn add(self, other: Self) -> Self {
        let may_give = |a: i8, b: i8, sum: i8| a * b < 0 || (a + b).signum() == sum;
        let pairs = self.cells().flat_map(|a| other.cells().map(move |b| (CELLS[a], CELLS[b])));
        Self::such_that(|re, im| pairs.clone().any(|(a, b)| may_give(a.0, b.0, re) && may_give(a.1, b.1, im)))
    }

    pub fn mul(self, other: Self) -> Self {
        let of_cells = |a: usize, b: usize| match () {
            _ if a == ORIGIN || b == ORIGIN => Self::ZERO,
            _ if a & b & 1 == 1 => Signs(u16::from(0b111u8.rotate_left((a + b - 1) as u32))),
            _ => Signs(1 << ((a + b) % 8)),
        };
        self.cells().flat_map(|a| other.cells().map(move |b| of_cells(a, b))).fold(Self::NONE, BitOr::bitor)
    }

    /// The principal power, where it is defined: it multiplies the argument by the exponent, which is not 0.
    pub fn pow(self, exponent: &Rational) -> Self {
        if exponent.is_one() {
            return self;
        }
        let direction = |angle: &Rational| {
            let eighth = Rational::new(1, 8);
            (angle - &(&(angle * &eighth).floor() * &8.into())).floor().to_i64().expect("below 8")
        };
        let of_cell = |cell: usize| {
            if cell == ORIGIN {
                return if exponent.sign().is_gt() { Self::ZERO } else { Self::NONE };
            }
            // Angles are in eighths of a turn. A quadrant is the open interval within 1 of its middle.
            let middle = &Rational::from(if cell > 4 { cell as i64 - 8 } else { cell as i64 }) * exponent;
            let radius = if cell % 2 == 1 { exponent.abs() } else { Rational::ZERO };
            let (start, half) = (&middle - &radius, Rational::new(1, 2));
            let first = direction(&start);
            if radius.is_zero() && (&start * &half).is_integer() {
                return Signs(1 << first);
            }
            let (lower, upper) = (&start * &half, &(&middle + &radius) * &half);
            let axes_crossed = &(&upper.floor() - &lower.floor()) - &i64::from(upper.is_integer()).into();
            let count = axes_crossed.to_i64().map_or(8, |axes| 2 * axes.clamp(0, 4) + 1).min(8);
            Signs(u16::from((((1u16 << count) - 1) as u8).rotate_left(first as u32 | 1)))
        };
        self.cells().map(of_cell).fold(Self::NONE, BitOr::bitor)
    }

    /// The ball without the part that an axis rules out, so that the side of a cut is settled.
    pub fn narrow(self, ball: Ball) -> Ball {
        let part = |part: &RealBall, signs: Signs| match () {
            _ if signs.within(Self::ZERO) => RealBall::zero(),
            _ if signs.within(Self::NONNEGATIVE) && part.is_finite() => part.max(&RealBall::zero()),
            _ if signs.within(Self::NONPOSITIVE) && part.is_finite() => part.min(&RealBall::zero()),
            _ => part.clone(),
        };
        Ball::new(part(ball.re(), self.re()), part(ball.im(), self.im()))
    }
}

impl BitAnd for Signs {
    type Output = Signs;

    fn bitand(self, other: Self) -> Self {
        Signs(self.0 & other.0)
    }
}

impl BitOr for Signs {
    type Output = Signs;

    fn bitor(self, other: Self) -> Self {
        Signs(self.0 | other.0)
    }
}
