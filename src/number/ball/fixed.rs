//! `exp` of a narrow ball in 256-bit fixed point, many times faster than MPFR at up to 200 bits.
//!
//! With `x = m log(2) + r` and `y = n pi/2 + t`, `exp(x + iy) = 2^m i^n exp(r) exp(it)`. The first 14 bits of `r`
//! and of `t` are looked up in two tables each, which MPFR fills as they are needed, and a Taylor series does the rest.

use super::rounding::{Down, Dyadic, Nearest, Up};
use super::{Ball, RealBall};
use std::f64::consts::{FRAC_PI_2, LN_2};
use std::sync::{LazyLock, OnceLock};

/// The binary places. A *unit* is `2^-PLACES`, and every value here is below `2^9` in modulus.
const PLACES: u32 = 246;
const MAX_PRECISION: u32 = 200;
/// The bits that one table takes from its argument.
const TABLE_BITS: u32 = 7;
/// The precision of the constants, which leaves each within 2 units.
const CONSTANT_BITS: u32 = 256;

/// A number of units, in two's complement, as its high and low halves.
#[derive(Clone, Copy)]
struct Fixed(i128, u128);

impl Fixed {
    const ZERO: Fixed = Fixed(0, 0);

    /// `2^-bits`, for `bits` up to `PLACES`.
    fn power(bits: u32) -> Self {
        let shift = PLACES - bits;
        if shift >= 128 { Fixed(1 << (shift - 128), 0) } else { Fixed(0, 1 << shift) }
    }

    /// Less than a unit from `value`, which is below `2^9` in modulus.
    fn new(value: &Dyadic) -> Self {
        let size = Fixed::from_words(value.words(PLACES.into()));
        if value.sign().is_lt() { size.neg() } else { size }
    }

    fn from_words([a, b, c, d]: [u64; 4]) -> Self {
        let join = |low: u64, high: u64| u128::from(high) << 64 | u128::from(low);
        Fixed(join(c, d) as i128, join(a, b))
    }

    fn words(self) -> [u64; 4] {
        [self.1 as u64, (self.1 >> 64) as u64, self.0 as u64, (self.0 >> 64) as u64]
    }

    fn add(self, other: Self) -> Self {
        let (low, carry) = self.1.overflowing_add(other.1);
        Fixed(self.0 + other.0 + i128::from(carry), low)
    }

    fn neg(self) -> Self {
        Fixed(!self.0, !self.1).add(Fixed(0, 1))
    }

    fn sub(self, other: Self) -> Self {
        self.add(other.neg())
    }

    fn abs(self) -> Self {
        if self.0 < 0 { self.neg() } else { self }
    }

    /// Less than a unit from the product.
    #[inline]
    fn mul(self, other: Self) -> Self {
        let (a, b, mut full) = (self.words(), other.words(), [0u64; 8]);
        for j in 0..4 {
            let mut carry = 0;
            for k in 0..4 {
                (full[j + k], carry) = a[j].carrying_mul_add(b[k], full[j + k], carry);
            }
            full[j + 4] = carry;
        }
        // Read without its sign, a negative factor is 2^256 too large.
        for (sign, words) in [(self.0 >> 127, b), (other.0 >> 127, a)] {
            let mut borrow = false;
            for k in 0..4 {
                (full[k + 4], borrow) = full[k + 4].borrowing_sub(words[k] & sign as u64, borrow);
            }
        }
        let word = |k: usize| full[k + 3] >> (PLACES - 192) | full[k + 4] << (256 - PLACES);
        Fixed::from_words([word(0), word(1), word(2), word(3)])
    }

    /// `(k, rest)` with `self = k 2^-bits + rest` and `0 <= rest < 2^-bits`, for `bits` up to 100.
    fn split(self, bits: u32) -> (i32, Self) {
        let shift = PLACES - 128 - bits;
        ((self.0 >> shift) as i32, Fixed(self.0 & ((1 << shift) - 1), self.1))
    }

    /// Whether its modulus is below `2^-bits`, for `bits` up to 100.
    fn is_below(self, bits: u32) -> bool {
        self.abs().0 < Fixed::power(bits).0
    }

    /// `(n, self - n period)` with `n` nearest to the quotient. The period's error is multiplied by `|n| <= 93`.
    fn reduce(self, period: Self, approximate_period: f64) -> (i32, Self) {
        let n = (f64::from(self.split(20).0) / f64::from(1 << 20) / approximate_period).round() as i32;
        (n, self.sub(period.mul(Fixed(i128::from(n) << (PLACES - 128), 0))))
    }

    /// Every number within `radius`, times `2^exponent`.
    fn enclose(self, radius: Self, exponent: i32, prec: u32) -> RealBall {
        let end = |x: Fixed, round| Dyadic::from_words(x.0 < 0, x.abs().words(), exponent - PLACES as i32, prec, round);
        RealBall::between(end(self.sub(radius), Down), end(self.add(radius), Up))
    }
}

struct Constants {
    log_two: Fixed,
    half_pi: Fixed,
    inverse_factorials: [Fixed; 16],
}

static CONSTANTS: LazyLock<Constants> = LazyLock::new(|| {
    let quotient = |x: Dyadic, y: f64| Fixed::new(&x.div(&Dyadic::from_f64(y), CONSTANT_BITS, Nearest));
    Constants {
        log_two: Fixed::new(&Dyadic::from(2).log(CONSTANT_BITS, Nearest)),
        half_pi: quotient(Dyadic::pi(CONSTANT_BITS, Nearest), 2.0),
        inverse_factorials: std::array::from_fn(|n| quotient(1.into(), (1..=n).map(|k| k as f64).product())),
    }
});

type Tables<T> = [[OnceLock<T>; 2 << TABLE_BITS]; 2];

/// `f` at two numbers and a rest in `[0, 2^-14)`, which add up to `x`, whose modulus is below 1.
fn look_up<T: Copy>(tables: &Tables<T>, x: Fixed, f: impl Fn(Dyadic) -> T) -> (T, T, Fixed) {
    let entry = |level: u32, k: i32| {
        let argument = || Dyadic::from_f64(f64::from(k) / f64::from(1 << (TABLE_BITS * (level + 1))));
        *tables[level as usize][(k + (1 << TABLE_BITS)) as usize].get_or_init(|| f(argument()))
    };
    let (coarse, rest) = x.split(TABLE_BITS);
    let (fine, rest) = rest.split(2 * TABLE_BITS);
    (entry(0, coarse), entry(1, fine), rest)
}

/// The sum of `x^j / orders[j]!`.
fn series(x: Fixed, orders: impl DoubleEndedIterator<Item = usize>) -> Fixed {
    let coefficients = &CONSTANTS.inverse_factorials;
    orders.rev().map(|n| coefficients[n]).reduce(|sum, coefficient| sum.mul(x).add(coefficient)).unwrap_or(Fixed::ZERO)
}

/// `exp(r)`, from the Taylor terms of degree below `terms`.
fn real_exp(r: Fixed, terms: usize) -> Fixed {
    static TABLES: Tables<Fixed> = [const { [const { OnceLock::new() }; _] }; _];
    let (coarse, fine, rest) = look_up(&TABLES, r, |x| Fixed::new(&x.exp(CONSTANT_BITS, Nearest)));
    coarse.mul(fine).mul(series(rest, 0..terms))
}

/// `[cos(t), sin(t)]`, from the Taylor terms of degree below `terms`.
fn imaginary_exp(t: Fixed, terms: usize) -> [Fixed; 2] {
    static TABLES: Tables<[Fixed; 2]> = [const { [const { OnceLock::new() }; _] }; _];
    let (coarse, fine, rest) = look_up(&TABLES, t, |x| {
        let [sin, cos] = x.sin_cos_bounds(CONSTANT_BITS);
        [Fixed::new(&cos.0), Fixed::new(&sin.0)]
    });
    let turn = |[a, b]: [Fixed; 2], [c, d]: [Fixed; 2]| [a.mul(c).sub(b.mul(d)), a.mul(d).add(b.mul(c))];
    let square = rest.mul(rest).neg();
    turn(turn(coarse, fine), [series(square, (0..terms).step_by(2)), series(square, (1..terms).step_by(2)).mul(rest)])
}

/// The middle and the width, each within 3 units, of a narrow interval that is neither far from 0 nor very near it.
fn narrow(part: &RealBall) -> Option<(Fixed, Fixed)> {
    let (lo, hi) = part.ends()?;
    if ![lo, hi].iter().all(|end| end.exponent().is_none_or(|e| (-16..=6).contains(&e))) {
        return None;
    }
    let (lo, hi) = (Fixed::new(lo), Fixed::new(hi));
    let width = hi.sub(lo);
    width.is_below(40).then(|| (lo.add(width.mul(Fixed::power(1))), width))
}

impl Ball {
    /// `exp(self)`, if the ball is narrow and absolute accuracy gives each part of the result relative accuracy.
    ///
    /// Here `|r| < 0.35`, so the mantissa `exp(r + it)` and its derivative are below 1.5 in modulus. Its error is at most
    /// - `1.5 (width_x + width_y)/2` from the distance to the middle;
    /// - `2^12` units from rounding: under 200 in each reduced argument, and a few in each of under 50 steps;
    /// - `1.5 * 2 * 2^(-14 terms)` from the two series, whose tails are below their first power.
    pub(super) fn exp_if_narrow(&self, prec: u32) -> Option<Self> {
        if prec > MAX_PRECISION || self.is_exact_zero() {
            return None;
        }
        let ((x, x_width), (y, y_width)) = (narrow(&self.re)?, narrow(&self.im)?);
        let terms = (prec + 22).div_ceil(2 * TABLE_BITS);
        let tails = Fixed::power(2 * TABLE_BITS * terms - 2);
        let radius = x_width.add(y_width).add(Fixed::power(PLACES - 12)).add(tails);
        let (doublings, r) = x.reduce(CONSTANTS.log_two, LN_2);
        let modulus = (!self.is_imaginary()).then(|| real_exp(r, terms as usize));
        if self.is_real() {
            return Some(Ball::real(modulus?.enclose(radius, doublings, prec)));
        }
        let (quarter_turns, t) = y.reduce(CONSTANTS.half_pi, FRAC_PI_2);
        if t.is_below(16) {
            return None;
        }
        let [cos, sin] = imaginary_exp(t, terms as usize).map(|part| modulus.map_or(part, |size| size.mul(part)));
        let cycle = [cos, sin.neg(), cos.neg(), sin];
        let part = |turns: i32| cycle[turns.rem_euclid(4) as usize].enclose(radius, doublings, prec);
        Some(Ball::new(part(quarter_turns), part(quarter_turns - 1)))
    }
}
