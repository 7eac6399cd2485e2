//! Many numbers in base `B = 2^22`, one digit of each in a plane.
//!
//! Plane k has the weight `B^-k`. All planes but the last hold integers. Planes are *carried* if no modulus is above
//! `B/2 + 1`. Errors are in the Euclidean norm over all entries, and in units of plane 0.

use crate::Magnitude;
use crate::magnitude::two_to;
use fearless_simd::{Level, dispatch};
use std::borrow::Cow;

/// The bits of a digit.
pub const DIGIT_BITS: u32 = 22;
pub(crate) const STEP: i64 = DIGIT_BITS as i64;
const BASE: f64 = two_to(STEP);
/// `u = 2^-53`, the largest relative error of one rounding.
pub(crate) const ROUNDING: f64 = f64::EPSILON / 2.0;
/// Adding this and taking it away rounds a number below `2^51` to an integer.
const ROUNDER: f64 = 1.5 * two_to(52);
/// What a product keeps of its last plane's 53 bits, once its bound has counted some hundred roundings in each sum.
const LAST_BITS: u32 = 40;

/// The planes with which a product has about so many good bits.
pub fn planes_for(bits: u32) -> usize {
    1 + bits.saturating_sub(LAST_BITS).div_ceil(DIGIT_BITS) as usize
}

/// About the good bits of a product with so many planes.
pub fn bits_in(planes: usize) -> u32 {
    LAST_BITS + DIGIT_BITS * (planes as u32 - 1)
}

/// Compiles a loop for the widest vectors that the machine has. No result depends on their width.
macro_rules! vectorised {
    ($work:expr) => {
        dispatch!(Level::new(), _simd => $work)
    };
}

#[inline(always)]
fn nearest_integer(value: f64) -> f64 {
    (value + ROUNDER) - ROUNDER
}

/// Running results, which the compiler keeps in vectors.
#[inline(always)]
fn in_lanes(values: &[f64], step: impl Fn(f64, f64) -> f64) -> [f64; 16] {
    let ((groups, rest), mut lanes) = (values.as_chunks::<16>(), [0.0; 16]);
    vectorised!(for group in groups {
        for lane in 0..16 {
            lanes[lane] = step(lanes[lane], group[lane]);
        }
    });
    lanes.iter_mut().zip(rest).for_each(|(lane, &value)| *lane = step(*lane, value));
    lanes
}

/// The greatest modulus of finite numbers.
pub(crate) fn largest(values: &[f64]) -> f64 {
    in_lanes(values, |most, x| if x.abs() > most { x.abs() } else { most }).into_iter().fold(0.0, f64::max)
}

/// About the sum of the squares.
pub(crate) fn squares(values: &[f64]) -> f64 {
    in_lanes(values, |sum, x| sum + x * x).iter().sum()
}

/// At least the norm of `count` numbers whose [`squares`] were added up.
///
/// Each square passes through at most `count + 16` roundings, and loses at most `2^-1074` if it underflows. The second
/// term is also far more than any operation here loses by underflow, wherever a multiple of a norm bounds its roundings.
pub(crate) fn root(squares: f64, count: usize) -> Magnitude {
    (Magnitude::from(squares * (1.0 + (count + 32) as f64 * f64::EPSILON)) + Magnitude::two_to(-900)).sqrt()
}

pub(crate) fn norm(values: &[f64]) -> Magnitude {
    root(squares(values), values.len())
}

/// The most by which the plane at `place` errs, if each of its entries was rounded once.
pub(crate) fn rounding_error(plane: &[f64], place: usize) -> Magnitude {
    (norm(plane) * ROUNDING.into()).times_two_to(-STEP * place as i64)
}

/// Multiplies by `scale`, a power of two from 1 up, and leaves at most `B/2` in every plane but the first.
///
/// It is exact if the scaled entries are below `2^53 - 2^32`: what moves up is an integer below `2^32`, and the
/// difference between a double and the nearest multiple of B is a double.
pub(crate) fn carry<P: AsMut<[f64]>>(planes: &mut [P], scale: f64) {
    for place in (1..planes.len()).rev() {
        let own_scale = if place + 1 == planes.len() { scale } else { 1.0 };
        let (above, own) = planes.split_at_mut(place);
        let pairs = above[place - 1].as_mut().iter_mut().zip(own[0].as_mut());
        vectorised!(for (high, low) in pairs {
            let moved = nearest_integer(*low * (own_scale / BASE));
            (*high, *low) = (*high * scale + moved, *low * own_scale - moved * BASE);
        });
    }
}

/// `high + low/B`, rounded once.
pub(crate) fn merged(high: &[f64], low: &[f64]) -> Vec<f64> {
    let mut sums = high.to_vec();
    vectorised!(for (sum, low) in sums.iter_mut().zip(low) {
        *sum += low * (1.0 / BASE);
    });
    sums
}

/// Leaves at most `count` carried planes, with integers in all that come before plane `count - 1`. Returns the error.
pub(crate) fn resize(planes: &mut Vec<Cow<[f64]>>, count: usize) -> Magnitude {
    let mut error = Magnitude::ZERO;
    while planes.len() > count {
        let (low, place) = (planes.pop().expect("there are two"), planes.len() - 1);
        planes[place] = merged(&planes[place], &low).into();
        error = error + rounding_error(&planes[place], place);
    }
    while planes.len() < count
        && let Some(last) = planes.last_mut()
        && last.iter().any(|&x| x != nearest_integer(x))
    {
        let (mut rest, whole) = (vec![0.0; last.len()], last.to_mut());
        vectorised!(for (x, rest) in whole.iter_mut().zip(&mut rest) {
            (*x, *rest) = (nearest_integer(*x), (*x - nearest_integer(*x)) * BASE);
        });
        planes.push(rest.into());
    }
    error
}

/// Carries planes that [`carry`] takes, or one plane of any finite doubles, and fills the first. None is left of zeros.
///
/// Returns the binary exponent of the new plane 0, and the error in the old units.
pub(crate) fn normalise(planes: &mut Vec<Vec<f64>>) -> (i64, Magnitude) {
    let mut exponent = 0;
    carry(planes, 1.0);
    loop {
        let Some(top) = planes.first().map(|plane| largest(plane)) else { return (0, Magnitude::ZERO) };
        let room = |most: f64| STEP - 2 - Magnitude::from(most).parts().1;
        if top == 0.0 {
            planes.remove(0);
            exponent -= STEP;
        } else if let [only] = &mut planes[..] {
            // Two steps, since the whole scale may be no double. Only a step down can underflow.
            let shift = room(top);
            let [first, second] = [shift / 2, shift - shift / 2].map(two_to);
            let least = two_to((-1022 - shift).max(-1022));
            let mut underflows = false;
            vectorised!(for x in only.iter_mut() {
                underflows |= (*x != 0.0) & (x.abs() < least);
                *x = *x * first * second;
            });
            let is_exact = shift >= 0 || !underflows;
            return (
                exponent - shift,
                if is_exact { Magnitude::ZERO } else { Magnitude::two_to(exponent - shift - 1000) },
            );
        } else if top > BASE / 2.0 {
            planes.insert(0, vec![0.0; planes[0].len()]);
            carry(&mut planes[..2], 1.0);
            exponent += STEP;
        } else {
            // The planes below add less than 1 to the first, which thus stays within `B/2`.
            let shift = room(top + 0.75).max(0);
            if shift > 0 {
                carry(planes, two_to(shift));
            }
            return (exponent - shift, Magnitude::ZERO);
        }
    }
}
