//! Cases that random numbers miss: ends that touch, balls across 0 and the cuts, and values on a rounding boundary.

use super::*;
use itertools::{Itertools, iproduct};

fn between(low: f64, high: f64) -> RealBall {
    RealBall::from_f64(low).union(&RealBall::from_f64(high))
}

/// Every interval between two of these rising ends, and each end alone.
fn spans(ends: &[f64]) -> Vec<(f64, f64)> {
    ends.iter().copied().combinations_with_replacement(2).map(|pair| (pair[0], pair[1])).collect()
}

/// Every rectangle with corners on a grid, and the places in `grid` of the points that it holds.
fn rectangles(ends: &[f64]) -> (Vec<Point>, Vec<(Ball, Vec<usize>)>) {
    let grid = iproduct!(ends, ends).collect_vec();
    let rectangle = |((a, b), (c, d)): ((f64, f64), (f64, f64))| {
        let held = grid.iter().positions(|(x, y)| (a..=b).contains(*x) && (c..=d).contains(*y));
        (Ball::new(between(a, b), between(c, d)), held.collect())
    };
    let rectangles = iproduct!(spans(ends), spans(ends)).map(rectangle).collect();
    (grid.iter().map(|(x, y)| Point::new(**x, **y)).collect(), rectangles)
}

/// Whether the ball holds the value, or is unknown if there is none. The ball's ends must be doubles.
fn answers_for(ball: &Ball, value: &Point) -> bool {
    let holds = |part: &RealBall, x: &Float| {
        let (low, high) = part.bounds_f64();
        low - 1e-99 <= x.to_f64() && x.to_f64() <= high + 1e-99
    };
    if value.is_defined() { holds(ball.re(), &value.0) && holds(ball.im(), &value.1) } else { !ball.is_finite() }
}

#[test]
fn relations_between_intervals_follow_their_ends() {
    let ends = [-3.0, -1.0, 0.0, 2.0, 5.0];
    for ((a, b), (c, d)) in iproduct!(spans(&ends), spans(&ends)) {
        let (x, y, both) = (between(a, b), between(c, d), Ball::new(between(a, b), between(c, d)));
        let shared = (a <= d && c <= b).then_some((a.max(c), b.min(d)));
        assert_eq!(x.contains(&Rational::from_f64(c).unwrap()), a <= c && c <= b);
        assert_eq!((x.encloses(&y), x.overlaps(&y)), (a <= c && d <= b, shared.is_some()));
        assert_eq!(x.intersection(&y).map(|ball| ball.bounds_f64()), shared);
        assert_eq!(both.is_exact(), a == b && c == d);
        let swapped = Ball::new(y.clone(), x.clone());
        assert_eq!(both.encloses(&swapped), (a, b) == (c, d));
        let products = [a * c, a * d, b * c, b * d].into_iter().minmax().into_option();
        assert_eq!(Some(x.mul(&y, 53).bounds_f64()), products);
    }
}

#[test]
fn accuracy_is_never_overstated() {
    for (low, width) in iproduct!([1.0, 1.4, 1.99], [0.001, 0.124, 0.249, 7.0]) {
        let ball = Ball::new(between(low, low + width), between(0.0, width));
        assert!(width / 2f64.sqrt() <= low * 0.5f64.powi(ball.accuracy_bits() as i32), "{ball:?}");
    }
    assert_eq!(Ball::unknown().accuracy_bits(), -Ball::INFINITE_BITS);
    assert_eq!(Ball::zero().log2_upper(), -Ball::INFINITE_BITS);
}

#[test]
fn functions_of_wide_rectangles_hold_every_point() {
    let (grid, rectangles) = rectangles(&[-2.0, 0.0, 0.5, 1.5]);
    for function in FUNCTIONS {
        let values = grid.iter().map(|z| z.apply(function)).collect_vec();
        for (z, held) in &rectangles {
            let ball = z.apply(function, 30);
            assert!(held.iter().all(|&place| answers_for(&ball, &values[place])), "{function:?} {z:?}: {ball:?}");
        }
    }
}

#[test]
fn sines_and_cosines_reach_an_extreme_only_where_one_is_passed() {
    for (start, length) in iproduct!(-7..7, 1..8) {
        let (low, high) = (f64::from(start) + 0.1, f64::from(start + length));
        let turning = (-5..10).map(|k| f64::from(k) * std::f64::consts::FRAC_PI_2).filter(|x| (low..high).contains(x));
        let places = turning.chain([low, high]).collect_vec();
        let (sin, cos) = between(low, high).sin_cos(53);
        for (ball, f) in [(sin, f64::sin as fn(f64) -> f64), (cos, f64::cos)] {
            let (least, greatest) = places.iter().map(|&x| f(x)).minmax().into_option().unwrap();
            let (below, above) = ball.bounds_f64();
            assert!((below - least).abs() + (above - greatest).abs() < 1e-14, "{low} to {high}: {ball:?}");
        }
    }
}

#[test]
fn powers_of_rectangles_around_zero_hold_every_point() {
    let (grid, rectangles) = rectangles(&[-2.0, 0.0, 0.5, 3.0]);
    let plain = [(0.3, 0.0), (0.5, 0.0), (3.0, 0.0), (19.0, 0.0), (-0.3, 0.0), (0.3, -2.0), (0.0, 1.0)];
    let exponents = plain.map(|(re, im)| (exact(re, im), Point::new(re, im))).into_iter();
    let unsettled = [(0.0, 0.0), (0.0, 0.3), (-0.3, -0.3)];
    for (exponent, w) in exponents.chain(unsettled.map(|(low, w)| (Ball::real(between(low, 0.3)), Point::new(w, 0.0))))
    {
        let power = |z: &Point| match z.0 == 0 && z.1 == 0 {
            true if w.0 > 0 => Point::new(0.0, 0.0),
            true if w.0 == 0 && w.1 == 0 => Point::new(1.0, 0.0),
            true => Point::new(f64::NAN, 0.0),
            false => w.mul(&z.apply(Log)).apply(Exp),
        };
        let values = grid.iter().map(power).collect_vec();
        for (z, held) in &rectangles {
            let ball = z.pow(&exponent, 30);
            assert!(held.iter().all(|&place| answers_for(&ball, &values[place])), "{z:?} {exponent:?}: {ball:?}");
            assert_eq!(ball.is_finite(), held.iter().all(|&place| values[place].is_defined()), "{z:?} {exponent:?}");
        }
    }
}

/// Rounding outward hides an error far below the precision, unless the true value is just past a short binary fraction.
#[test]
fn the_fixed_point_exp_holds_values_on_a_rounding_boundary() {
    for (numer, side, prec) in iproduct!(33..64, [1, -1], [6, 20, 48, 118, 136, 188, 200, 264, 392, 520]) {
        let value = &Rational::new(numer, 64) + &(&two_to(-40 - prec as i32) * &side.into());
        let [x, unit] = [&value, &Rational::ONE].map(|x| RealBall::from_rational(x, 640));
        let exp = |z: Ball| z.apply_if_narrow(Exp, prec).unwrap();
        assert!(exp(Ball::real(x.log(640))).re().contains(&value), "{value} at {prec}");
        assert!(exp(Ball::real(x.log(640).neg())).re().overlaps(&unit.div(&x, 640)), "{value} at {prec}");
        assert!(exp(Ball::imaginary(x.acos(640))).re().contains(&value), "{value} at {prec}");
        assert!(exp(Ball::imaginary(x.asin(640).neg())).im().contains(&-&value), "{value} at {prec}");
        for (function, angle) in [(Sin, x.asin(640)), (Cos, x.acos(640))] {
            let found = Ball::real(angle).apply_if_narrow(function, prec).unwrap();
            assert!(found.is_real() && found.re().contains(&value), "{function:?} is {value} at {prec}");
        }
        assert!(exp(Ball::new(x.log(640), x.acos(640))).accuracy_bits() >= i64::from(prec) - 4, "{value} at {prec}");
    }
}

#[test]
fn doubles_hold_a_number_with_more_bits_than_they_have() {
    for denom in [3, -7, 11] {
        let number = Ball::from_rational(&Rational::new(1, denom), 400);
        let doubles = number.to_doubles().unwrap();
        assert!(RealBall::from_doubles(&doubles.re, doubles.radius, doubles.exponent, 500).encloses(number.re()));
    }
}
