//! The exact operations on IEEE doubles that error bounds are built from. All need rounding to nearest.

use std::ops::{Add, Sub};

/// `u = 2^-53`, the largest relative error of one rounding that does not underflow.
pub const ROUNDING: f64 = f64::EPSILON / 2.0;

/// `1.5 * 2^52`. The doubles within `2^51` of it are the integers, so adding it and taking it away rounds to one.
pub const ROUNDER: f64 = (3u64 << 51) as f64;

/// `2^exponent`, or 0 or infinity outside the normal range.
#[inline]
pub const fn two_to(exponent: i64) -> f64 {
    match exponent {
        ..-1022 => 0.0,
        1024.. => f64::INFINITY,
        _ => f64::from_bits(((exponent + 1023) as u64) << 52),
    }
}

/// `floor(log2(|value|))` for a normal number. It is -1023 for a smaller one, and 1024 for infinity and NaN.
#[inline]
pub const fn exponent_of(value: f64) -> i64 {
    (value.abs().to_bits() >> 52) as i64 - 1023
}

/// Divides by the power of two that brings the largest part into [1, 2), or as near as doubles go, and returns it.
#[inline]
pub fn normalise(values: &mut [impl bytemuck::Pod]) -> i64 {
    let parts: &mut [f64] = bytemuck::cast_slice_mut(values);
    let twos = parts.iter().map(|&part| exponent_of(part)).max().unwrap_or(i64::MIN).clamp(-1022, 1022);
    parts.iter_mut().for_each(|part| *part *= two_to(-twos));
    twos
}

/// The rounded sum and its exact error, of doubles or of vectors of them (Knuth).
#[inline(always)]
pub fn two_sum<T: Copy + Add<Output = T> + Sub<Output = T>>(a: T, b: T) -> (T, T) {
    let sum = a + b;
    let share = sum - a;
    (sum, (a - (sum - share)) + (b - share))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn powers_of_two_end_with_the_normal_range() {
        assert_eq!([-1023, -1022, 3, 1024].map(two_to), [0.0, f64::MIN_POSITIVE, 8.0, f64::INFINITY]);
        assert_eq!([5e-324, f64::MIN_POSITIVE, -15.9, f64::MAX].map(exponent_of), [-1023, -1022, 3, 1023]);
    }
}
