//! Discs in the complex plane whose centres are sums of two doubles.

use crate::number::doubles::{ROUNDING, two_sum, two_to};
use crate::number::{Ball, RealBall};

/// Makes up for 2^34 roundings of positive numbers.
const UPWARDS: f64 = 1.0 + 1.0 / (1 << 18) as f64;
/// Makes up for 2^64 underflows, each of at most 2^-1074.
const TINY: f64 = two_to(-1000);
/// The most products between two normalisations of a sum.
const BATCH: usize = 16;
/// The precision of conversions. Any would be sound.
pub(super) const PRECISION: u32 = 192;

/// The number `high + low`.
#[derive(Clone, Copy, Debug, Default)]
struct Pair {
    high: f64,
    low: f64,
}

impl Pair {
    /// Exactly `a + b`, with `|low| <= u |high|` for the relative error u of one rounding.
    #[inline(always)]
    fn sum(a: f64, b: f64) -> Pair {
        let (high, low) = two_sum(a, b);
        Pair { high, low }
    }

    #[inline(always)]
    fn add_product(&mut self, a: Pair, b: Pair) {
        let product = a.high * b.high;
        let rest = a.low.mul_add(b.high, a.high.mul_add(b.low, a.high.mul_add(b.high, -product)));
        let sum = Pair::sum(self.high, product);
        *self = Pair { high: sum.high, low: self.low + (sum.low + rest) };
    }

    /// A pair near the centre of a ball, and a bound on its distance from any point of the ball.
    fn near(ball: &RealBall) -> (Pair, f64) {
        let less = |ball: &RealBall, part: f64| ball.sub(&RealBall::from_f64(part), PRECISION);
        let high = ball.mid_f64();
        let rest = less(ball, high);
        let low = rest.mid_f64();
        let (least, most) = less(&rest, low).bounds_f64();
        (Pair::sum(high, low), least.abs().max(most.abs()))
    }
}

/// The numbers within `radius` of a centre whose parts come from [`Pair::sum`]. The default is exactly 0.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Disc {
    re: Pair,
    im: Pair,
    pub radius: f64,
    /// At least the modulus of every point, and 0 only for the exact 0. Callers keep products of sizes below 2^200.
    pub size: f64,
}

impl Disc {
    #[inline(always)]
    fn new(re: Pair, im: Pair, radius: f64) -> Disc {
        let (radius, length) = (radius * UPWARDS + TINY, re.high.abs() + im.high.abs());
        // The squares of smaller numbers underflow.
        let is_square_safe = im.high != 0.0 && length > two_to(-400);
        let modulus = if is_square_safe { (re.high * re.high + im.high * im.high).sqrt() } else { length };
        Disc { re, im, radius, size: (modulus + radius) * UPWARDS }
    }

    /// A disc that holds a finite ball.
    pub fn around(ball: &Ball) -> Disc {
        if ball.is_exact_zero() {
            return Disc::default();
        }
        let ((re, across), (im, up)) = (Pair::near(ball.re()), Pair::near(ball.im()));
        Disc::new(re, im, across + up)
    }

    /// A disc that holds 2 to a power of at most 1000.
    pub fn power_of_two(exponent: i64) -> Disc {
        // A power that is flushed to 0 is within the least radius, `TINY`.
        Disc::new(Pair { high: two_to(exponent), low: 0.0 }, Pair::default(), 0.0)
    }

    /// A ball that holds `2^exponent` times the disc, or only its real points.
    pub fn ball(&self, exponent: i64, is_real: bool) -> Ball {
        let part = |Pair { high, low }| RealBall::from_doubles(&[low, high], self.radius, exponent, PRECISION);
        match (self.size == 0.0, is_real) {
            (true, _) => Ball::zero(),
            (_, true) => Ball::real(part(self.re)),
            _ => Ball::new(part(self.re), part(self.im)),
        }
    }

    /// The sum of at most 2^32 products. With `REAL`, every centre must be real.
    ///
    /// Moving two points to their centres changes their product by at most each radius times the other size.
    ///
    /// Let T be the sum of the products of sizes. It bounds the sum of the moduli of the real products p in either part,
    /// and a batch has m <= 2 [`BATCH`] of those. Each `rest` is at most 3u|p| and errs by at most 6u^2|p|. Each two-sum
    /// leaves at most uT, so `low` stays below (m + 4)uT, and the two additions to it err by u^2(T + 3|p|) and
    /// (m + 4)u^2 T. So a batch errs by less than (m + 4)^2 u^2 T in each part. Doubling that covers both parts and
    /// the terms of higher order in u.
    #[inline(always)]
    pub fn dot<'a, const REAL: bool>(pairs: impl Iterator<Item = (&'a Disc, &'a Disc)>) -> Disc {
        let (mut re, mut im) = (Pair::default(), Pair::default());
        let (mut radius, mut total, mut count, mut is_zero) = (0.0, 0.0, 0usize, true);
        for (a, b) in pairs {
            re.add_product(a.re, b.re);
            if !REAL {
                re.add_product(Pair { high: -a.im.high, low: -a.im.low }, b.im);
                im.add_product(a.re, b.im);
                im.add_product(a.im, b.re);
            }
            radius += a.radius * b.size + a.size * b.radius;
            total += a.size * b.size;
            is_zero &= (a.size == 0.0) | (b.size == 0.0);
            count += 1;
            if count.is_multiple_of(BATCH) {
                (re, im) = (Pair::sum(re.high, re.low), Pair::sum(im.high, im.low));
            }
        }
        if is_zero {
            return Disc::default();
        }
        let roundings = 2 * count.div_ceil(BATCH) * (2 * count.min(BATCH) + 4).pow(2);
        let rounding = roundings as f64 * (ROUNDING * ROUNDING) * total;
        Disc::new(Pair::sum(re.high, re.low), Pair::sum(im.high, im.low), radius + rounding)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::network::tests::Random;

    const BITS: u32 = 600;

    fn centre(disc: &Disc) -> Ball {
        let part = |Pair { high, low }| RealBall::from_doubles(&[low, high], 0.0, 0, BITS);
        Ball::new(part(disc.re), part(disc.im))
    }

    /// The sum of the products of `point` of each disc must lie in the result. Returns the share of the radius it takes.
    #[track_caller]
    fn share_taken(pairs: &[(Disc, Disc)], point: impl Fn(&Disc) -> Ball) -> f64 {
        let found = Disc::dot::<false>(pairs.iter().map(|(a, b)| (a, b)));
        let exact = pairs.iter().fold(Ball::zero(), |sum, (a, b)| sum.add(&point(a).mul(&point(b), BITS), BITS));
        let distance = exact.sub(&centre(&found), BITS).abs(64).bounds_f64().1;
        assert!(distance <= found.radius && exact.abs(64).bounds_f64().1 <= found.size, "{distance} from {found:?}");
        distance / found.radius
    }

    /// The centres are exact, so the whole radius is the allowance for rounding.
    #[test]
    fn roundings_stay_within_the_radius() {
        for (count, mut random) in (1..40).chain([1000]).zip((0..).map(Random::new)) {
            let mut part = || {
                let [high, low] = [(); 2].map(|()| random.below(1 << 52) as f64 * two_to(-52));
                Pair::sum(1.0 + high, low * ROUNDING)
            };
            let mut disc = || Disc::new(part(), part(), 0.0);
            let pairs: Vec<_> = (0..count).map(|_| (disc(), disc())).collect();
            assert!(share_taken(&pairs, centre) > 0.0);
        }
    }

    #[test]
    fn the_far_edges_of_narrow_discs_attain_the_radius() {
        let disc = |high: f64, radius: f64| Disc::new(Pair { high, low: 0.0 }, Pair::default(), radius);
        let far_edge = |disc: &Disc| centre(disc).add(&Ball::real(RealBall::from_f64(disc.radius)), BITS);
        for (count, left, right) in itertools::iproduct!([1, 40], [0.0, 1e-9, 1e-20], [1e-9, 1e-20]) {
            for pair in [(disc(3.0, left), disc(0.2, right)), (disc(3.0, right), disc(0.2, left))] {
                assert!(share_taken(&vec![pair; count], far_edge) > 0.999);
            }
        }
    }
}
