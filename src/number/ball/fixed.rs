//! `exp` of a narrow ball in fixed point of a few words, many times faster than MPFR at up to 520 bits.
//!
//! With `x = m log(2) + r` and `y = n pi/2 + t`, `exp(x + iy) = 2^m i^n exp(r) exp(it)`. The first 14 bits of `r`
//! and of `t` are looked up in two tables each, which MPFR fills as they are needed, and a Taylor series does the rest.

use super::rounding::{Down, Dyadic, Nearest, Up};
use super::{Ball, RealBall};
use crate::number::Function;
use std::f64::consts::{FRAC_PI_2, LN_2};
use std::sync::{LazyLock, OnceLock};

/// The binary places in the highest word. Every value here is below `2^9` in modulus.
const TOP_PLACES: u32 = 54;
/// The places beyond the precision of a result.
const GUARD_PLACES: u32 = 46;
/// The bits that one table takes from its argument.
const TABLE_BITS: u32 = 7;

/// A number of *units* of `2^-PLACES`, in two's complement, least significant word first.
#[derive(Clone, Copy)]
struct Fixed<const N: usize>([u64; N]);

impl<const N: usize> Fixed<N> {
    const PLACES: u32 = 64 * (N as u32 - 1) + TOP_PLACES;
    /// The precision of the constants, which leaves each within 2 units.
    const CONSTANT_BITS: u32 = 64 * N as u32;
    const ZERO: Self = Fixed([0; N]);

    /// `2^-bits`, for `bits` up to `PLACES`.
    fn power(bits: u32) -> Self {
        let (mut words, shift) = ([0; N], Self::PLACES - bits);
        words[shift as usize / 64] = 1 << (shift % 64);
        Fixed(words)
    }

    /// Less than a unit from `value`, which is below `2^9` in modulus.
    fn new(value: &Dyadic) -> Self {
        let size = Fixed(value.words(Self::PLACES.into()));
        if value.sign().is_lt() { size.neg() } else { size }
    }

    fn top(self) -> i64 {
        self.0[N - 1] as i64
    }

    fn with_top(mut self, top: i64) -> Self {
        self.0[N - 1] = top as u64;
        self
    }

    #[inline]
    fn add(mut self, other: Self) -> Self {
        let mut carry = false;
        for (word, other) in self.0.iter_mut().zip(other.0) {
            (*word, carry) = word.carrying_add(other, carry);
        }
        self
    }

    #[inline]
    fn sub(mut self, other: Self) -> Self {
        let mut borrow = false;
        for (word, other) in self.0.iter_mut().zip(other.0) {
            (*word, borrow) = word.borrowing_sub(other, borrow);
        }
        self
    }

    fn neg(self) -> Self {
        Self::ZERO.sub(self)
    }

    fn abs(self) -> Self {
        if self.top() < 0 { self.neg() } else { self }
    }

    /// Less than a unit from the product.
    #[inline]
    fn mul(self, other: Self) -> Self {
        // Each row leaves one finished word, of which only the last is needed.
        let (mut high, mut last) = (Self::ZERO, 0);
        for word in self.0 {
            let mut carry;
            (last, carry) = word.carrying_mul_add(other.0[0], high.0[0], 0);
            for k in 1..N {
                (high.0[k - 1], carry) = word.carrying_mul_add(other.0[k], high.0[k], carry);
            }
            high.0[N - 1] = carry;
        }
        // Read without its sign, a negative factor is 2^(64 N) too large.
        for (sign, factor) in [(self.top() >> 63, other), (other.top() >> 63, self)] {
            high = high.sub(Fixed(factor.0.map(|word| word & sign as u64)));
        }
        let below = |k: usize| if k == 0 { last } else { high.0[k - 1] };
        Fixed(std::array::from_fn(|k| below(k) >> TOP_PLACES | high.0[k] << (64 - TOP_PLACES)))
    }

    /// `(k, rest)` with `self = k 2^-bits + rest` and `0 <= rest < 2^-bits`, for `bits` up to 20.
    fn split(self, bits: u32) -> (i32, Self) {
        let shift = TOP_PLACES - bits;
        ((self.top() >> shift) as i32, self.with_top(self.top() & ((1 << shift) - 1)))
    }

    /// Whether its modulus is below `2^-bits`, for `bits` up to `TOP_PLACES`.
    fn is_below(self, bits: u32) -> bool {
        self.abs().top() < 1 << (TOP_PLACES - bits)
    }

    /// `(n, self - n period)` with `n` nearest to the quotient. The period's error is multiplied by `|n| <= 93`.
    fn reduce(self, period: Self, approximate_period: f64) -> (i32, Self) {
        let n = (f64::from(self.split(20).0) / f64::from(1 << 20) / approximate_period).round() as i32;
        (n, if n == 0 { self } else { self.sub(period.mul(Self::ZERO.with_top(i64::from(n) << TOP_PLACES))) })
    }

    /// Every number within `radius`, times `2^exponent`.
    fn enclose(self, radius: Self, exponent: i32, prec: u32) -> RealBall {
        let exponent = exponent - Self::PLACES as i32;
        let end = |x: Self, round| Dyadic::from_words(x.top() < 0, &x.abs().0, exponent, prec, round);
        RealBall::between(end(self.sub(radius), Down), end(self.add(radius), Up))
    }

    /// The middle and the width, each within 3 units, of a narrow interval that is neither far from 0 nor very near it.
    fn narrow(part: &RealBall) -> Option<(Self, Self)> {
        let (lo, hi) = part.ends()?;
        if ![lo, hi].iter().all(|end| end.exponent().is_none_or(|e| (-16..=6).contains(&e))) {
            return None;
        }
        let (lo, hi) = (Self::new(lo), Self::new(hi));
        let width = hi.sub(lo);
        width.is_below(40).then(|| (lo.add(width.mul(Self::power(1))), width))
    }
}

/// The values of a function at the multiples of `2^-7` and at those of `2^-14`.
struct Tables<T>([Vec<OnceLock<T>>; 2]);

impl<T: Copy> Tables<T> {
    fn new() -> Self {
        Tables([(); 2].map(|()| (0..2 << TABLE_BITS).map(|_| OnceLock::new()).collect()))
    }

    /// `f` at two numbers and a rest in `[0, 2^-14)`, which add up to `x`, whose modulus is below 1.
    fn look_up<const N: usize>(&self, x: Fixed<N>, f: impl Fn(Dyadic) -> T) -> (T, T, Fixed<N>) {
        let entry = |level: u32, k: i32| {
            let argument = || Dyadic::from_f64(f64::from(k) / f64::from(1 << (TABLE_BITS * (level + 1))));
            *self.0[level as usize][(k + (1 << TABLE_BITS)) as usize].get_or_init(|| f(argument()))
        };
        let (coarse, rest) = x.split(TABLE_BITS);
        let (fine, rest) = rest.split(2 * TABLE_BITS);
        (entry(0, coarse), entry(1, fine), rest)
    }
}

/// The constants and tables for numbers of N words.
struct Exponential<const N: usize> {
    log_two: Fixed<N>,
    half_pi: Fixed<N>,
    inverse_factorials: Vec<Fixed<N>>,
    real: Tables<Fixed<N>>,
    imaginary: Tables<[Fixed<N>; 2]>,
}

impl<const N: usize> Exponential<N> {
    const MAX_PRECISION: u32 = Fixed::<N>::PLACES - GUARD_PLACES;

    fn new() -> Self {
        let bits = Fixed::<N>::CONSTANT_BITS;
        let over = |x: &Dyadic, n: i32| x.div(&n.into(), bits, Nearest);
        let next = |term: &mut Dyadic, n: i32| Some(Fixed::new(&std::mem::replace(term, over(term, n))));
        Exponential {
            log_two: Fixed::new(&Dyadic::from(2).log(bits, Nearest)),
            half_pi: Fixed::new(&over(&Dyadic::pi(bits, Nearest), 2)),
            inverse_factorials: (1..=Self::terms(Self::MAX_PRECISION) as i32).scan(1.into(), next).collect(),
            real: Tables::new(),
            imaginary: Tables::new(),
        }
    }

    /// How many terms of Taylor's series a precision takes.
    fn terms(prec: u32) -> usize {
        (prec + 22).div_ceil(2 * TABLE_BITS) as usize
    }

    /// The sum of `x^j / orders[j]!`.
    fn series(&self, x: Fixed<N>, orders: impl DoubleEndedIterator<Item = usize>) -> Fixed<N> {
        let coefficients = orders.rev().map(|n| self.inverse_factorials[n]);
        coefficients.reduce(|sum, coefficient| sum.mul(x).add(coefficient)).unwrap_or(Fixed::ZERO)
    }

    /// `exp(r)`, from the Taylor terms of degree below `terms`.
    fn real_exp(&self, r: Fixed<N>, terms: usize) -> Fixed<N> {
        let (coarse, fine, rest) = self.real.look_up(r, |x| Fixed::new(&x.exp(Fixed::<N>::CONSTANT_BITS, Nearest)));
        coarse.mul(fine).mul(self.series(rest, 0..terms))
    }

    /// `[cos(t), sin(t)]`, from the Taylor terms of degree below `terms`.
    fn imaginary_exp(&self, t: Fixed<N>, terms: usize) -> [Fixed<N>; 2] {
        let (coarse, fine, rest) = self.imaginary.look_up(t, |x| {
            let [sin, cos] = x.sin_cos_bounds(Fixed::<N>::CONSTANT_BITS);
            [Fixed::new(&cos.0), Fixed::new(&sin.0)]
        });
        let turn = |[a, b]: [Fixed<N>; 2], [c, d]: [Fixed<N>; 2]| [a.mul(c).sub(b.mul(d)), a.mul(d).add(b.mul(c))];
        let square = rest.mul(rest).neg();
        let series = |first: usize| self.series(square, (first..terms).step_by(2));
        turn(turn(coarse, fine), [series(0), series(1).mul(rest)])
    }

    /// Those parts of `exp(x + iy)` that are `wanted`, and 0 for the others.
    ///
    /// Here `|r| < 0.35`, so the mantissa `exp(r + it)` and its derivative are below 1.5 in modulus. Its error is at most
    /// - `1.5 (width_x + width_y)/2` from the distance to the middle;
    /// - `2^12` units from rounding: under 200 in each reduced argument, and a few in each of under 100 steps;
    /// - `1.5 * 2 * 2^(-14 terms)` from the two series, whose tails are below their first power.
    fn at(&self, [re, im]: [&RealBall; 2], wanted: [bool; 2], prec: u32) -> Option<Ball> {
        let ((x, x_width), (y, y_width)) = (Fixed::narrow(re)?, Fixed::narrow(im)?);
        let terms = Self::terms(prec);
        let tails = Fixed::power(2 * TABLE_BITS * terms as u32 - 2);
        let radius = x_width.add(y_width).add(Fixed::power(Fixed::<N>::PLACES - 12)).add(tails);
        let (doublings, r) = x.reduce(self.log_two, LN_2);
        let modulus = (!re.is_exact_zero()).then(|| self.real_exp(r, terms));
        if im.is_exact_zero() {
            return Some(Ball::real(modulus?.enclose(radius, doublings, prec)));
        }
        let (quarter_turns, t) = y.reduce(self.half_pi, FRAC_PI_2);
        if t.is_below(16) {
            return None;
        }
        let [cos, sin] = self.imaginary_exp(t, terms).map(|part| modulus.map_or(part, |size| size.mul(part)));
        let cycle = [cos, sin.neg(), cos.neg(), sin];
        let part = |part: usize| match wanted[part] {
            true => cycle[(quarter_turns - part as i32).rem_euclid(4) as usize].enclose(radius, doublings, prec),
            false => RealBall::zero(),
        };
        Some(Ball::new(part(0), part(1)))
    }
}

/// [`Exponential::at`] in the fewest words that suffice.
fn exponential(parts: [&RealBall; 2], wanted: [bool; 2], prec: u32) -> Option<Ball> {
    macro_rules! first_of {
        ($($words:literal)*) => {$(
            if prec <= Exponential::<$words>::MAX_PRECISION {
                static EXPONENTIAL: LazyLock<Exponential<$words>> = LazyLock::new(Exponential::new);
                return EXPONENTIAL.at(parts, wanted, prec);
            }
        )*};
    }
    first_of!(3 4 5 7 9);
    None
}

impl Ball {
    /// The exponential, or the sine or cosine of a real ball, if the ball is narrow and absolute accuracy gives each part
    /// of the result relative accuracy.
    pub(super) fn apply_if_narrow(&self, function: Function, prec: u32) -> Option<Self> {
        let turned = |wanted| self.is_real().then(|| exponential([&self.im, &self.re], wanted, prec)).flatten();
        match function {
            Function::Exp => exponential([&self.re, &self.im], [true; 2], prec),
            Function::Cos => turned([true, false]),
            Function::Sin => turned([false, true]).map(|value| Ball::real(value.im)),
            _ => None,
        }
    }
}
