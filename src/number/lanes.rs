//! Vectors of doubles. Each lane is computed alike at every SIMD level, so results do not depend on the level.
//!
//! Code on them gets the level's instructions by being inlined. That is forced only in release builds: with debug
//! assertions it would take minutes to compile.

use fearless_simd::prelude::*;
use fearless_simd::{f64x2, f64x8, u64x8};
use std::ops::{Add, Mul, Neg, Sub};

/// `8 W` doubles. The `W` vectors are independent, which hides the latency of a chain of operations.
#[derive(Clone, Copy)]
pub struct Lanes<S: Simd, const W: usize>([f64x8<S>; W]);

/// Evaluates an expression with `$simd` bound to the token of a level. Levels between the baseline and AVX2 gain nothing.
macro_rules! dispatch {
    ($level:expr, $simd:ident => $value:expr) => {{
        let level: fearless_simd::Level = $level;
        cfg_select! {
            target_arch = "x86_64" => {
                if let Some($simd) = level.as_avx512() {
                    $crate::number::lanes::outlined!($simd, $value)
                } else if let Some($simd) = level.as_avx2() {
                    $crate::number::lanes::outlined!($simd, $value)
                } else {
                    let $simd = level.as_sse2().expect("part of x86-64");
                    $value
                }
            }
            _ => fearless_simd::dispatch!(level, $simd => $value),
        }
    }};
}

/// Evaluates an expression in a function of its own that has the level's instructions. The compiler optimises that once
/// and may then inline it, which is far quicker than optimising a copy at every use.
macro_rules! outlined {
    ($simd:expr, $value:expr) => {
        fearless_simd::Simd::vectorize(
            $simd,
            #[inline(always)]
            || $value,
        )
    };
}

pub(crate) use {dispatch, outlined};

const EXPONENT_MASK: u64 = 0x7ff << 52;
/// `2^52`. An integer below it, added to it, is the low bits of the sum.
const SHIFTER: f64 = (1u64 << 52) as f64;

/// Applies an expression to each of the `W` vectors. A closure might be compiled without the level's instructions.
macro_rules! each {
    ($first:ident $(, $other:ident)* => $value:expr) => {{
        let mut result = $first;
        for k in 0..W {
            let ($first, $($other,)*) = (result.0[k], $($other.0[k],)*);
            result.0[k] = $value;
        }
        result
    }};
}

impl<S: Simd, const W: usize> Lanes<S, W> {
    pub const COUNT: usize = 8 * W;

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn splat(simd: S, value: f64) -> Self {
        Lanes([f64x8::splat(simd, value); W])
    }

    /// `value` in every lane, at the level of `self`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn constant(self, value: f64) -> Self {
        Self::splat(self.simd(), value)
    }

    /// The first `8 W` of `values`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn load(simd: S, values: &[f64]) -> Self {
        let (mut lanes, values) = (Self::splat(simd, 0.0), &values[..Self::COUNT]);
        for k in 0..W {
            lanes.0[k] = f64x8::from_slice(simd, &values[8 * k..][..8]);
        }
        lanes
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn store(self, values: &mut [f64]) {
        let values = &mut values[..Self::COUNT];
        for k in 0..W {
            self.0[k].store_slice(&mut values[8 * k..][..8]);
        }
    }

    /// The `k`th 8 lanes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn vector(self, k: usize) -> Lanes<S, 1> {
        Lanes([self.0[k]])
    }

    /// Each vector rotated by one lane.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn turned(self) -> Self {
        let x = self;
        each!(x => x.rotate_elements_left::<1>())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn first(self) -> f64 {
        self.0[0][0]
    }

    /// `self * factor + term`, rounded once.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn fma(self, factor: Self, term: Self) -> Self {
        // Without the instruction this is a long routine, and inlining it takes the compiler many minutes.
        if const { size_of::<S::f64s>() > 16 || cfg!(target_arch = "aarch64") } {
            let x = self;
            each!(x, factor, term => x.mul_add_precise(factor, term))
        } else {
            self.emulated_fma(factor, term)
        }
    }

    #[inline(never)]
    fn emulated_fma(self, factor: Self, term: Self) -> Self {
        let x = self;
        each!(x, factor, term => x.mul_add_precise(factor, term))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn simd(self) -> S {
        self.0[0].simd
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn abs(self) -> Self {
        let x = self;
        each!(x => x.abs())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn sqrt(self) -> Self {
        let x = self;
        each!(x => x.sqrt())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn max(self, other: Self) -> Self {
        let x = self;
        each!(x, other => x.max(other))
    }

    /// The modulus of `self` with the sign of `other`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn copysign(self, other: Self) -> Self {
        let x = self;
        each!(x, other => x.copysign(other))
    }

    /// `floor(log2(self))` for positive normal numbers, and -1023 for 0.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn exponent(self) -> Self {
        let x = self;
        each!(x => {
            let field: u64x8<S> = (x.to_bits() & EXPONENT_MASK) >> 52u32;
            f64x8::from_bits(field | SHIFTER.to_bits()) - (SHIFTER + 1023.0)
        })
    }

    /// `2^self` for integers up to 1023, or 0 if that is not a normal number.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn exp2(self) -> Self {
        let x = self.max(self.constant(-1023.0));
        each!(x => f64x8::from_bits((x + (SHIFTER + 1023.0)).to_bits() << 52u32))
    }

    /// The rounded product and its error, which is exact unless it underflows.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn two_product(self, other: Self) -> (Self, Self) {
        let product = self * other;
        (product, self.fma(other, -product))
    }
}

impl<S: Simd> Lanes<S, 1> {
    /// Double `k` of the entry of each lane.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn gather(simd: S, entries: &[&[f64]; 8], k: usize) -> Self {
        let mut picked = [0.0; 8];
        for lane in 0..8 {
            picked[lane] = entries[lane][k];
        }
        Self::load(simd, &picked)
    }

    /// Doubles `k` and `k + 1` of the entry of each lane, with half as many loads.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn gather_two(simd: S, entries: &[&[f64]; 8], k: usize) -> (Self, Self) {
        let mut pairs = [f64x2::splat(simd, 0.0); 8];
        for lane in 0..8 {
            pairs[lane] = f64x2::from_slice(simd, &entries[lane][k..k + 2]);
        }
        let [a, b, c, d, e, f, g, h] = pairs;
        let (first, second) = a.combine(b).combine(c.combine(d)).deinterleave(e.combine(f).combine(g.combine(h)));
        (Lanes([first]), Lanes([second]))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        impl<S: Simd, const W: usize> $trait for Lanes<S, W> {
            type Output = Self;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn $method(self, other: Self) -> Self {
                let x = self;
                each!(x, other => x.$method(other))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul);

impl<S: Simd, const W: usize> Neg for Lanes<S, W> {
    type Output = Self;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn neg(self) -> Self {
        let x = self;
        each!(x => -x)
    }
}
