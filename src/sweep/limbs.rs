//! Real and complex numbers whose parts are unevaluated sums of one, two or three doubles.
//!
//! With `u = 2^-53`, a part is *normal* if each limb is at most `1.01 u` times the one before. Every operation takes and
//! gives normal numbers. The bounds here ignore underflow, which adds under `2^-1060` to the error of an operation.

use crate::number::doubles::{ROUNDING, two_sum};
use crate::number::lanes::{Lanes, outlined};
use fearless_simd::Simd;
use std::ops::{Add, Sub};

/// An `e` with `|computed - xy| <= e |x| |y|`, and `|computed - (x + y)| <= e (|x| + |y|)`.
///
/// A rounding errs by at most `u` times its result, so it is enough to add up the sizes of the results in the last limb,
/// where alone anything is rounded. Sizes are lengths of the pair (real part, imaginary part), in units of `u^(L-1) |x| |y|`.
/// - **One limb.** A product has 2 roundings of size 1 (1 if real). A sum has 1.
/// - **Two limbs.** The cross products come first and round at sizes 1, 1, 2, 2. The errors of the leading products
///   (size 1 each, `sqrt(2)` together) follow at 3 and `2 + sqrt(2)`, and that of their sum at `3 + sqrt(2)`. The low
///   limbs' product, 1, is dropped: 17.9 in all. If real: 1, 2, 3 and 1 dropped. A sum rounds at 1 and 2.
/// - **Three limbs.** A part has at most 16 terms in its last limb. Six are products (3.1 together), four are errors of
///   products (2.1), and six are errors of sums of size 4.1 or less. So no partial sum passes 30, and with the
///   dropped products a part errs by under `16 * 30 + 3`, and the pair by `sqrt(2)` times that.
pub const fn operation_error(limbs: usize, complex: bool) -> f64 {
    let u = ROUNDING;
    match (limbs, complex) {
        (1, false) => u,
        (1, true) => 2.01 * u,
        (2, false) => 7.2 * u * u,
        (2, true) => 18.2 * u * u,
        _ => 750.0 * u * u * u,
    }
}

/// Normal limbs with the same sum.
///
/// With three limbs, if the second step is exact then two non-zero limbs are left, which the rest normalise.
/// Otherwise its operands did not cancel, so after the third step the middle limb is at most `3 u` of the first.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn normal_limbs<T: Copy + Add<Output = T> + Sub<Output = T>, const L: usize>(mut limbs: [T; L]) -> [T; L] {
    let steps: &[usize] = const { [&[] as &[usize], &[0], &[1, 0, 1, 0, 1]][L - 1] };
    for &k in steps {
        (limbs[k], limbs[k + 1]) = two_sum(limbs[k], limbs[k + 1]);
    }
    limbs
}

/// One part, largest limb first.
#[derive(Clone, Copy)]
pub struct Limbs<S: Simd, const W: usize, const L: usize>(pub [Lanes<S, W>; L]);

impl<S: Simd, const W: usize, const L: usize> Limbs<S, W, L> {
    /// Adds a value of the size of limb `level`. Only the last limb is rounded.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add_at(&mut self, level: usize, mut value: Lanes<S, W>) {
        for k in level..L - 1 {
            (self.0[k], value) = two_sum(self.0[k], value);
        }
        self.0[L - 1] = self.0[L - 1] + value;
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add(mut self, other: Self) -> Self {
        if const { L == 1 } {
            return Limbs([self.0[0] + other.0[0]; L]);
        }
        for k in (0..L).rev() {
            self.add_at(k, other.0[k]);
        }
        Limbs(normal_limbs(self.0))
    }

    /// The sum of the products of `N` pairs.
    #[allow(clippy::needless_range_loop, reason = "the index is the limb of one factor and fixes that of the other")]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn dot<const N: usize>(x: [Self; N], y: [Self; N]) -> Self {
        let mut sum = Limbs([x[0].0[0].constant(0.0); L]);
        for j in 0..L {
            for n in 0..N {
                let (a, b) = (x[n].0[j], y[n].0[L - 1 - j]);
                sum.0[L - 1] = if j + n == 0 { a * b } else { a.fma(b, sum.0[L - 1]) };
            }
        }
        if const { L == 1 } {
            return sum;
        }
        for level in (0..L - 1).rev() {
            let mut carries = [[sum.0[0]; N]; L];
            for j in 0..=level {
                for n in 0..N {
                    let (product, error) = x[n].0[j].two_product(y[n].0[level - j]);
                    sum.add_at(level + 1, error);
                    carries[j][n] = product;
                }
            }
            sum.0[level] = carries[0][0];
            for k in 1..(level + 1) * N {
                sum.add_at(level, carries[k / N][k % N]);
            }
        }
        Limbs(normal_limbs(sum.0))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn scaled(mut self, power_of_two: Lanes<S, W>) -> Self {
        for k in 0..L {
            self.0[k] = self.0[k] * power_of_two;
        }
        self
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn neg(mut self) -> Self {
        for k in 0..L {
            self.0[k] = -self.0[k];
        }
        self
    }
}

/// A number in each of `8 W` lanes, with `L` limbs to a part, and complex if `C`.
///
/// In memory it is the limbs of the real part, then those of the imaginary part.
#[derive(Clone, Copy)]
pub struct Number<S: Simd, const W: usize, const L: usize, const C: bool> {
    pub re: Limbs<S, W, L>,
    /// Unused, and 0, unless `C`.
    pub im: Limbs<S, W, L>,
}

/// Builds a number from an expression for its `k`th double.
macro_rules! from_doubles {
    ($simd:expr, $k:ident => $value:expr) => {{
        let mut number = Self::real(Lanes::splat($simd, 0.0));
        for $k in 0..Self::DOUBLES {
            if $k < L { number.re.0[$k] = $value } else { number.im.0[$k - L] = $value }
        }
        number
    }};
}

impl<S: Simd, const W: usize, const L: usize, const C: bool> Number<S, W, L, C> {
    /// The doubles in one lane.
    pub const DOUBLES: usize = if C { 2 * L } else { L };

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn real(value: Lanes<S, W>) -> Self {
        let zero = Limbs([value.constant(0.0); L]);
        let mut re = zero;
        re.0[0] = value;
        Number { re, im: zero }
    }

    /// One number in every lane.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn splat(simd: S, doubles: &[f64]) -> Self {
        let doubles = &doubles[..Self::DOUBLES];
        from_doubles!(simd, k => Lanes::splat(simd, doubles[k]))
    }

    /// Reads double `k` of the lanes at `k * stride`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn load(simd: S, doubles: &[f64], stride: usize) -> Self {
        from_doubles!(simd, k => Lanes::load(simd, &doubles[k * stride..]))
    }

    /// Writes double `k` of the lanes at `k * stride`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn store(self, doubles: &mut [f64], stride: usize) {
        for k in 0..Self::DOUBLES {
            (if k < L { self.re.0[k] } else { self.im.0[k - L] }).store(&mut doubles[k * stride..]);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn add(self, other: Self) -> Self {
        if const { L == 1 } { self.sum(other) } else { outlined!(self.re.0[0].simd(), self.sum(other)) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn mul(self, other: Self) -> Self {
        if const { L == 1 } { self.product(other) } else { outlined!(self.re.0[0].simd(), self.product(other)) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn sum(self, other: Self) -> Self {
        Number { re: self.re.add(other.re), im: if const { C } { self.im.add(other.im) } else { self.im } }
    }

    /// [`Number::mul`], always inlined.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn product(self, other: Self) -> Self {
        let (Number { re: a, im: b }, Number { re: c, im: d }) = (self, other);
        if const { C } {
            Number { re: Limbs::dot([a, b.neg()], [c, d]), im: Limbs::dot([a, b], [d, c]) }
        } else {
            Number { re: Limbs::dot([a], [c]), im: b }
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn conj(self) -> Self {
        Number { re: self.re, im: if C { self.im.neg() } else { self.im } }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn scaled(self, power_of_two: Lanes<S, W>) -> Self {
        Number { re: self.re.scaled(power_of_two), im: if C { self.im.scaled(power_of_two) } else { self.im } }
    }

    /// The modulus, to a relative `4 u`, if it is between `2^-500` and `2^500`. Below that it errs by under `2^-499`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn modulus(self) -> Lanes<S, W> {
        let (re, im) = (self.re.0[0], self.im.0[0]);
        if C { re.fma(re, im * im).sqrt() } else { re.abs() }
    }

    /// From the modulus to `sqrt(2)` times that, to a relative `4 u`. It needs no root.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn taxicab(self) -> Lanes<S, W> {
        if C { self.re.0[0].abs() + self.im.0[0].abs() } else { self.re.0[0].abs() }
    }
}

impl<S: Simd, const L: usize, const C: bool> Number<S, 1, L, C> {
    /// The entries at 8 places of a table that holds one number after another.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn gather(simd: S, table: &[f64], places: &[u32; 8]) -> Self {
        let mut entries = [table; 8];
        for lane in 0..8 {
            let start = places[lane] as usize * Self::DOUBLES;
            entries[lane] = &table[start..start + Self::DOUBLES];
        }
        let mut doubles = [Lanes::splat(simd, 0.0); 6];
        for k in 0..Self::DOUBLES / 2 {
            (doubles[2 * k], doubles[2 * k + 1]) = Lanes::gather_two(simd, &entries, 2 * k);
        }
        if const { Self::DOUBLES % 2 == 1 } {
            doubles[Self::DOUBLES - 1] = Lanes::gather(simd, &entries, Self::DOUBLES - 1);
        }
        from_doubles!(simd, k => doubles[k])
    }
}
