//! Numbers in lanes that carry their own error bounds and exponents.

use super::limbs::{Limbs, Number};
use crate::number::lanes::{Lanes, outlined};
use fearless_simd::Simd;

/// A computed value times `2^exponent`, with a running bound of its absolute errors.
///
/// For factors `x` that each err by at most `d`, `size` is `prod(|x| + d)` and `error` is `size - prod(|x|)`, which bounds
/// the error of the product. Errors that are relative to `size` are the same in every row, and are counted elsewhere.
#[derive(Clone, Copy)]
pub struct Tracked<S: Simd, const W: usize, const L: usize, const C: bool> {
    pub value: Number<S, W, L, C>,
    pub size: Lanes<S, W>,
    pub error: Lanes<S, W>,
    pub exponent: Lanes<S, W>,
}

/// The exponent of 0, so that it never hides another number.
pub const NO_EXPONENT: f64 = -1e13;

impl<S: Simd, const W: usize, const L: usize, const C: bool> Tracked<S, W, L, C> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn exact(value: Lanes<S, W>, exponent: f64) -> Self {
        Tracked {
            value: Number::real(value),
            size: value,
            error: value.constant(0.0),
            exponent: value.constant(exponent),
        }
    }

    /// An assignment that leaves out the unused imaginary part, and the exponent unless it is `scaled`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn set(&mut self, other: Self, scaled: bool) {
        (self.value.re, self.size, self.error) = (other.value.re, other.size, other.error);
        if C {
            self.value.im = other.value.im;
        }
        if scaled {
            self.exponent = other.exponent;
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn conjugated(&self, is_conjugated: bool) -> Self {
        let value = if C && is_conjugated { self.value.conj() } else { self.value };
        Tracked { value, size: self.size, error: self.error, exponent: self.exponent }
    }

    /// Multiplies by a factor that errs by at most `error`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn times(&mut self, factor: Number<S, W, L, C>, error: Lanes<S, W>) {
        let (modulus, growth) = (factor.modulus(), self.size * error);
        self.value = self.value.mul(factor);
        self.size = self.size.fma(modulus, growth);
        self.error = self.error.fma(modulus, growth);
    }

    /// `|xy - x'y'| <= |x - x'| |y| + |x'| |y - y'|`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn mul(self, other: Self) -> Self {
        Tracked {
            value: self.value.mul(other.value),
            size: self.size * other.size,
            error: self.error.fma(other.size, self.size * other.error),
            exponent: self.exponent + other.exponent,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn with_exponent(self, exponent: Lanes<S, W>) -> Self {
        let scale = (self.exponent - exponent).exp2();
        Tracked { value: self.value.scaled(scale), size: self.size * scale, error: self.error * scale, exponent }
    }

    /// The same with a size of 0 or in `[1, 2)`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn rescaled(self) -> Self {
        outlined!(self.size.simd(), self.rescaled_inline())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn rescaled_inline(self) -> Self {
        let mut result = self.with_exponent(self.exponent + self.size.exponent());
        let is_zero = (self.size.constant(1.0) - result.size).max(self.size.constant(0.0));
        result.exponent =
            is_zero.fma(self.size.constant(NO_EXPONENT), result.exponent).max(self.size.constant(NO_EXPONENT));
        result
    }

    /// If `scaled`, sizes are 0 or at least 1, so whatever alignment flushes to 0 is under `2^-900` of the sum's size.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn add(mut self, mut other: Self, scaled: bool) -> Self {
        if scaled {
            let exponent = self.exponent.max(other.exponent);
            (self, other) = (self.with_exponent(exponent), other.with_exponent(exponent));
        }
        Tracked {
            value: self.value.add(other.value),
            size: self.size + other.size,
            error: self.error + other.error,
            ..self
        }
    }

    /// The `k`th vector, in three limbs.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn widened(&self, k: usize) -> Tracked<S, 1, 3, C> {
        let size = self.size.vector(k);
        let mut value = Number::real(size.constant(0.0));
        for limb in 0..L {
            (value.re.0[limb], value.im.0[limb]) = (self.value.re.0[limb].vector(k), self.value.im.0[limb].vector(k));
        }
        Tracked { value, size, error: self.error.vector(k), exponent: self.exponent.vector(k) }
    }
}

/// The sum of one summand over a tile, with the meaning of [`Tracked`].
#[derive(Clone, Copy)]
pub struct Total {
    pub parts: [[f64; 3]; 2],
    pub size: f64,
    pub error: f64,
    pub exponent: f64,
}

impl<S: Simd, const C: bool> Tracked<S, 1, 3, C> {
    /// [`Tracked::add`] in a function of its own, as totals are seldom added.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn join(self, other: Self, scaled: bool) -> Self {
        outlined!(self.size.simd(), self.add(other, scaled))
    }

    /// The sum of the lanes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn total(mut self, scaled: bool) -> Total {
        let mut turned = self;
        for _ in 1..Lanes::<S, 1>::COUNT {
            for k in 0..3 {
                (turned.value.re.0[k], turned.value.im.0[k]) =
                    (turned.value.re.0[k].turned(), turned.value.im.0[k].turned());
            }
            (turned.size, turned.error, turned.exponent) =
                (turned.size.turned(), turned.error.turned(), turned.exponent.turned());
            self = self.join(turned, scaled);
        }
        let parts = [self.value.re, self.value.im].map(|Limbs(limbs)| limbs.map(Lanes::first));
        Total { parts, size: self.size.first(), error: self.error.first(), exponent: self.exponent.first() }
    }
}
