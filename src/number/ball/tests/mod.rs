//! Containment and tightness, against exact rationals and against the defining formulas at a far higher precision.

mod assumptions;
mod edges;
mod vectors;

use super::{Ball, RealBall};
use crate::number::Function::{self, *};
use crate::number::Rational;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rug::Float;
use rug::float::Constant;

const FUNCTIONS: [Function; 21] = [
    Exp, Log, Sqrt, Sin, Cos, Tan, Sinh, Cosh, Tanh, Asin, Acos, Atan, Asinh, Acosh, Atanh, Abs, Arg, Re, Im, Conj,
    Floor,
];
const REFERENCE_BITS: u32 = 1200;

/// A complex number in plain floating point, which shares no code with balls.
#[derive(Clone, Debug)]
struct Point(Float, Float);

fn float<T>(value: T) -> Float
where
    Float: rug::Assign<T>,
{
    Float::with_val(REFERENCE_BITS, value)
}

impl Point {
    fn new(re: f64, im: f64) -> Self {
        Point(float(re), float(im))
    }

    fn exact(re: &Rational, im: &Rational) -> Self {
        Point(float(re.to_rug()), float(im.to_rug()))
    }

    fn add(&self, other: &Self) -> Self {
        Point(float(&self.0 + &other.0), float(&self.1 + &other.1))
    }

    fn mul(&self, other: &Self) -> Self {
        Point(float(&self.0 * &other.0 - &self.1 * &other.1), float(&self.0 * &other.1 + &self.1 * &other.0))
    }

    fn times(&self, re: f64, im: f64) -> Self {
        self.mul(&Point::new(re, im))
    }

    fn plus(&self, re: f64) -> Self {
        self.add(&Point::new(re, 0.0))
    }

    fn div(&self, other: &Self) -> Self {
        let norm = float(&other.0 * &other.0 + &other.1 * &other.1);
        self.mul(&Point(float(&other.0 / &norm), -float(&other.1 / &norm)))
    }

    /// The formulas of [`Function`], word for word.
    fn apply(&self, function: Function) -> Self {
        let (z, real) = (self, |x: Float| Point(x, float(0)));
        let (iz, minus) = (z.times(0.0, 1.0), |w: &Point| w.times(-1.0, 0.0));
        match function {
            Exp => Point(z.1.clone().cos(), z.1.clone().sin()).mul(&real(z.0.clone().exp())),
            Log => Point(z.apply(Abs).0.ln(), z.apply(Arg).0),
            Sqrt if z.1 == 0 => real(z.0.clone().abs().sqrt()).times((z.0 >= 0).into(), (z.0 < 0).into()),
            Sqrt => z.apply(Log).times(0.5, 0.0).apply(Exp),
            Sin => iz.apply(Sinh).times(0.0, -1.0),
            Cos => iz.apply(Cosh),
            Tan => z.apply(Sin).div(&z.apply(Cos)),
            Sinh => z.apply(Exp).add(&minus(&minus(z).apply(Exp))).times(0.5, 0.0),
            Cosh => z.apply(Exp).add(&minus(z).apply(Exp)).times(0.5, 0.0),
            Tanh => z.apply(Sinh).div(&z.apply(Cosh)),
            Asin => iz.add(&minus(&z.mul(z)).plus(1.0).apply(Sqrt)).apply(Log).times(0.0, -1.0),
            Acos => real(float(Constant::Pi) / 2).add(&minus(&z.apply(Asin))),
            Atan => minus(&iz).plus(1.0).apply(Log).add(&minus(&iz.plus(1.0).apply(Log))).times(0.0, 0.5),
            Asinh => z.add(&z.mul(z).plus(1.0).apply(Sqrt)).apply(Log),
            Acosh => z.add(&z.plus(1.0).apply(Sqrt).mul(&z.plus(-1.0).apply(Sqrt))).apply(Log),
            Atanh => z.plus(1.0).apply(Log).add(&minus(&minus(z).plus(1.0).apply(Log))).times(0.5, 0.0),
            Abs => real(z.0.clone().hypot(&z.1)),
            Arg if z.0 == 0 && z.1 == 0 => real(float(f64::NAN)),
            Arg => real((if z.1 == 0 { float(0) } else { z.1.clone() }).atan2(&z.0)),
            Re => real(z.0.clone()),
            Im => real(z.1.clone()),
            Conj => Point(z.0.clone(), -z.1.clone()),
            Floor => real(z.0.clone().floor()),
        }
    }

    fn is_defined(&self) -> bool {
        self.0.is_finite() && self.1.is_finite()
    }

    /// Whether the ball holds it, but for the reference's own error.
    fn is_in(&self, ball: &Ball) -> bool {
        let slack = (self.apply(Abs).0 + 1) >> 700u32;
        [(&self.0, ball.re()), (&self.1, ball.im())].into_iter().all(|(x, part)| {
            let [lo, hi] = [float(x - &slack), float(x + &slack)].map(|end| end.to_rational().unwrap());
            let below = |end: Rational, limit| end.to_rug() <= limit;
            part.bounds().is_none_or(|(a, b)| below(a, hi) && below(-&b, -lo))
        })
    }
}

fn two_to(exponent: i32) -> Rational {
    Rational::from_f64(2f64.powi(exponent)).unwrap()
}

/// Numbers at, very near and far from the branch points.
fn number() -> impl Strategy<Value = Rational> {
    let offset = prop_oneof![
        2 => Just(Rational::ZERO),
        3 => (-999..999i64, 1..999i64).prop_map(|(a, b)| Rational::new(a, b)),
        2 => (-99..99i64, -90..0).prop_map(|(a, e)| &Rational::from(a) * &two_to(e)),
    ];
    (prop::sample::select(vec![0i64, 0, 0, 1, -1, 2, -3]), offset).prop_map(|(base, offset)| &offset + &base.into())
}

/// A ball and one of its points.
fn interval() -> impl Strategy<Value = (RealBall, Rational)> {
    let reach = || prop_oneof![Just(Rational::ZERO), (-4..4).prop_map(two_to), (-220..0).prop_map(two_to)];
    (number(), reach(), reach(), precision())
        .prop_map(|(x, a, b, prec)| (RealBall::from_bounds(&(&x - &a), &(&x + &b), prec), x))
}

fn rectangle() -> impl Strategy<Value = (Ball, Point)> {
    (interval(), interval()).prop_map(|((re, x), (im, y))| (Ball::new(re, im), Point::exact(&x, &y)))
}

fn precision() -> impl Strategy<Value = u32> {
    prop_oneof![2..6u32, 2..260u32]
}

fn ball(re: &Rational, im: &Rational, prec: u32) -> Ball {
    Ball::new(RealBall::from_rational(re, prec), RealBall::from_rational(im, prec))
}

fn exact(re: f64, im: f64) -> Ball {
    Ball::new(RealBall::from_f64(re), RealBall::from_f64(im))
}

fn parse(text: &str) -> Rational {
    let (mantissa, exponent) = text.split_once('e').map_or((text, 0), |(m, e)| (m, e.parse::<i64>().unwrap()));
    let exponent = exponent - mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i64);
    let base = if exponent < 0 { Rational::new(1, 10) } else { 10.into() };
    &Rational::from_big(mantissa.replace('.', "").parse().unwrap(), 1.into())
        * &base.pow(exponent.unsigned_abs()).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn real_arithmetic_holds_the_exact_value((a, x) in interval(), (b, y) in interval(), prec in precision()) {
        prop_assert!(a.add(&b, prec).contains(&(&x + &y)) && a.sub(&b, prec).contains(&(&x - &y)));
        prop_assert!(a.mul(&b, prec).contains(&(&x * &y)) && a.square(prec).contains(&(&x * &x)));
        let quotient = a.div(&b, prec);
        prop_assert!(y.recip().map_or(!quotient.is_finite(), |inverse| quotient.contains(&(&x * &inverse))));
    }

    #[test]
    fn complex_arithmetic_holds_the_value((a, z) in rectangle(), (b, w) in rectangle(), n in -40..40, prec in precision()) {
        prop_assert!(z.mul(&w).is_in(&a.mul(&b, prec)));
        let base = if n < 0 { Point::new(1.0, 0.0).div(&z) } else { z.clone() };
        let power = (0..i32::abs(n)).fold(Point::new(1.0, 0.0), |power, _| power.mul(&base));
        for (value, ball) in [(z.div(&w), a.div(&b, prec)), (power, a.pow_integer(&n.into(), prec))] {
            prop_assert!(if value.is_defined() { value.is_in(&ball) } else { !ball.is_finite() }, "{ball:?}");
        }
        let power = w.mul(&z.apply(Log)).apply(Exp);
        prop_assert!(!power.is_defined() || power.is_in(&a.pow(&b, prec)));
    }

    #[test]
    fn functions_hold_the_value((a, z) in rectangle(), prec in precision()) {
        for function in FUNCTIONS {
            let (value, ball) = (z.apply(function), a.apply(function, prec));
            prop_assert!(if value.is_defined() { value.is_in(&ball) } else { !ball.is_finite() }, "{function:?} {ball:?}");
        }
    }

    #[test]
    fn functions_of_points_are_tight(x in number(), y in number(), prec in precision()) {
        for function in FUNCTIONS {
            let (value, ball) = (Point::exact(&x, &y).apply(function), ball(&x, &y, 500).apply(function, prec));
            if value.is_defined() {
                prop_assert!(value.is_in(&ball), "{function:?} {ball:?}");
                prop_assert!(ball.accuracy_bits() >= i64::from(prec) - 4, "{function:?} {ball:?}");
            }
        }
    }

    #[test]
    fn the_fixed_point_exp_holds_every_corner(x in -63.0..63.0, y in -63.0..63.0, width in -260..-41, prec in 2..=200u32) {
        let ends = |x: f64| Rational::from_f64(x).map(|x| [&x + &two_to(width), x]).unwrap();
        let (xs, ys, zero) = (ends(x), ends(y), [Rational::ZERO; 2]);
        for (xs, ys) in [(&xs, &ys), (&xs, &zero), (&zero, &ys)] {
            let [re, im] = [xs, ys].map(|[a, b]| RealBall::from_bounds(a, b, 400));
            let ball = Ball::new(re, im).apply_if_narrow(Exp, prec);
            prop_assume!(ball.is_some());
            let ball = ball.unwrap();
            prop_assert!(ball.accuracy_bits() >= i64::from(prec).min((-width).into()) - 6);
            prop_assert!(xs.iter().all(|x| ys.iter().all(|y| Point::exact(x, y).apply(Exp).is_in(&ball))));
        }
    }

    #[test]
    fn doubles_hold_the_ball((a, _) in rectangle()) {
        let doubles = a.to_doubles().unwrap();
        let [re, im] = [doubles.re, doubles.im].map(|x| RealBall::from_doubles(&x, doubles.radius, doubles.exponent, 400));
        let back = Ball::new(re, im);
        prop_assert!(back.encloses(&a));
        prop_assert!(a.accuracy_bits() < 8 || back.accuracy_bits() >= a.accuracy_bits().min(155) - 4);
    }

    #[test]
    fn printed_balls_hold_the_ball((a, _) in rectangle(), digits in 1..50u32) {
        let text = a.decimal(digits);
        for (text, part) in [(&text.re, a.re()), (&text.im, a.im())] {
            let ((lo, hi), mid, rad) = (part.bounds().unwrap(), parse(&text.mid), parse(&text.rad));
            prop_assert!(&mid - &rad <= lo && hi <= &mid + &rad, "{text}");
            let allowed = a.abs(64).bounds_f64().1 / 10f64.powi(digits as i32);
            prop_assert!(a.accuracy_bits() < 4 * i64::from(digits) + 8 || rad.to_f64() <= allowed, "{text}");
        }
    }

    #[test]
    fn rounded_text_is_what_the_standard_library_prints(x in prop::num::f64::NORMAL, digits in 1..30usize) {
        let text = exact(x, 0.0).rounded(digits as u32).unwrap();
        prop_assert_eq!(parse(&text), parse(&format!("{x:.*e}", digits - 1)));
    }

    #[test]
    fn roots_of_unity_are_held_tightly(numer in -200..200i64, denom in 1..61i64, prec in precision()) {
        let ball = Ball::root_of_unity(&Rational::new(numer, denom), prec);
        prop_assert!(Point(float(0), float(Constant::Pi) * 2 * numer / denom).apply(Exp).is_in(&ball));
        prop_assert!(ball.accuracy_bits() >= i64::from(prec) - 4);
    }
}

#[test]
fn a_ball_across_a_cut_holds_both_sides_and_one_on_it_only_its_own() {
    let across = Ball::new((-4).into(), RealBall::from_f64(1e-30).symmetric()).apply(Sqrt, 64);
    assert!(across.im().contains(&2.into()) && across.im().contains(&(-2).into()));
    let on = exact(-4.0, 0.0).apply(Sqrt, 64);
    assert!(on.is_exact() && on.is_imaginary() && on.im().contains(&2.into()));
}

#[test]
fn huge_and_tiny_arguments_end_and_agree_between_precisions() {
    let power = |exponent: i64| RealBall::from_doubles(&[1.5], 0.0, exponent, 8);
    let sizes = [-(1 << 30) + 2, -500_000_000, -3000, 0, 29, 3000, 500_000_000, (1 << 30) - 3].map(power);
    let mut parts = vec![RealBall::zero(), RealBall::one(), RealBall::unknown(), sizes[0].union(&sizes[7])];
    parts.extend(sizes.iter().flat_map(|size| [size.clone(), size.neg()]));
    for z in parts.iter().flat_map(|re| parts.iter().map(|im| Ball::new(re.clone(), im.clone()))) {
        for function in FUNCTIONS {
            assert!(z.apply(function, 2).overlaps(&z.apply(function, 90)), "{function:?} {z:?}");
        }
        for w in [exact(3.0, 0.0), exact(0.3, -2.0), exact(-1e300, 0.0), z.clone()] {
            assert!(z.pow(&w, 2).overlaps(&z.pow(&w, 90)) && w.pow(&z, 2).overlaps(&w.pow(&z, 90)), "{z:?} {w:?}");
            assert!(z.div(&w, 2).overlaps(&z.div(&w, 90)) && z.mul(&w, 2).overlaps(&z.mul(&w, 90)), "{z:?} {w:?}");
        }
        assert!(z.decimal(10).to_string().len() < 120 && z.rounded(10).is_none_or(|text| text.len() < 60));
    }
}

#[test]
fn texts() {
    let third = ball(&Rational::new(1, 3), &Rational::new(-2, 3), 100);
    assert_eq!(third.rounded(4).unwrap(), "0.3333 - 0.6667*i");
    assert_eq!(third.decimal(3).to_string(), "(0.333 ± 0.0004) + (-0.667 ± 0.0004)*i");
    assert_eq!(exact(0.0, -1.0).rounded(5).unwrap(), "-i");
    assert_eq!(exact(0.0, 2.5).rounded(5).unwrap(), "2.5*i");
    assert_eq!(exact(0.125, 0.0).rounded(2).unwrap(), "0.12");
    assert_eq!(exact(1e6, 0.0).apply(Exp, 64).rounded(5).unwrap(), "3.0332e434294");
    assert_eq!(Ball::pi(10).rounded(9), None);
    assert_eq!(Ball::real(RealBall::unknown()).decimal(5).to_string(), "0 ± inf");
}
