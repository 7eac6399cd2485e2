//! Balls to and from a [`Dense`], which has one radius for all its entries.

use super::rounding::{Down, Dyadic, Up};
use super::{Ball, RealBall};
use certensor_dense::{DIGIT_BITS, Dense, Magnitude};
use std::borrow::Borrow;

/// What holds every choice of points from the balls, with digits enough for products in so many `planes`. None if a ball
/// is not finite.
///
/// The centre has the lower end of each part, cut off after its last digit.
pub fn to_dense<B: Borrow<Ball>>(shape: [usize; 3], balls: &[B], planes: usize) -> Option<Dense> {
    let balls = || balls.iter().map(Borrow::borrow);
    balls().all(Ball::is_finite).then_some(())?;
    let top = balls().filter_map(Ball::exponent).max().unwrap_or(0);
    let (is_complex, step, count) = (!balls().all(Ball::is_real), i64::from(DIGIT_BITS), planes + 2);
    let parts = || balls().map(Ball::re).chain(balls().filter(|_| is_complex).map(Ball::im));
    let (mut planes, mut squares) = (vec![Vec::with_capacity(parts().count()); count], Magnitude::ZERO);
    for part in parts() {
        let (lower, upper) = part.ends()?;
        for (plane, place) in planes.iter_mut().zip(1..) {
            let [word] = lower.words(step * place - top);
            plane.push((word % (1 << DIGIT_BITS)) as f64 * f64::from(lower.sign() as i8));
        }
        let width = (lower != upper).then(|| part.width()?.exponent()).flatten();
        let error = Magnitude::two_to(top - step * count as i64) + width.map_or(Magnitude::ZERO, Magnitude::two_to);
        squares = if part.is_exact_zero() { squares } else { squares + error * error };
    }
    while planes.last().is_some_and(|plane| plane.iter().all(|&digit| digit == 0.0)) {
        planes.pop();
    }
    Some(Dense::from_planes(shape, is_complex, planes, top - step).widened(squares.sqrt()))
}

/// A ball around each entry.
pub fn from_dense(dense: &Dense, prec: u32) -> impl ExactSizeIterator<Item = Ball> {
    (0..dense.size()).map(entry_of_dense(dense, prec))
}

/// A ball around the entry at each row-major place.
pub fn entry_of_dense(dense: &Dense, prec: u32) -> impl Fn(usize) -> Ball {
    let ((planes, exponent), error) = (dense.planes(), RealBall::within(dense.radius()));
    let part = move |place: usize| {
        let digits: smallvec::SmallVec<[f64; 16]> = planes.iter().map(|plane| plane[place]).collect();
        let [lower, upper] = [Down, Up].map(|round| Dyadic::from_digits(&digits, DIGIT_BITS, exponent, prec, round));
        RealBall::between(lower, upper).add(&error, prec)
    };
    move |at| Ball::new(part(at), if dense.is_real() { RealBall::zero() } else { part(dense.size() + at) })
}

impl RealBall {
    /// The numbers whose modulus is at most `bound`.
    pub fn within(bound: Magnitude) -> Self {
        let (fraction, exponent) = bound.parts();
        RealBall::from_f64(fraction).symmetric().times_two_to(exponent)
    }
}

impl Ball {
    /// An `e` such that both parts are below `2^e` in modulus, unless it is exactly 0 or not finite.
    pub(crate) fn exponent(&self) -> Option<i64> {
        (self.is_finite() && !self.is_exact_zero()).then(|| self.re.log2_upper().max(self.im.log2_upper()))
    }

    /// At least the modulus of every point.
    pub fn magnitude(&self) -> Magnitude {
        match self.log2_upper() {
            _ if self.is_exact_zero() => Magnitude::ZERO,
            _ if !self.is_finite() => Magnitude::INFINITE,
            top => Magnitude::new(self.times_two_to(-top).abs(53).bounds_f64().1, top),
        }
    }
}
