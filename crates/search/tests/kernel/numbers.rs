//! The kernel's arithmetic: intervals against MPFR at a higher precision, and exact forms against doubles.

use crate::doubles::{Point, is_close};
use crate::support::{assert_not_proved, assert_proved, seeds, session};
use crate::terms::FUNCTIONS;
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::{Ball, Interval, Signs};
use certensor_kernel::term::Term;
use certensor_syntax::Function::{self, *};
use rug::{Float, Rational};

/// An interval of a few bits, and a fraction in it, which is often an end.
fn around_a_point(random: &mut fastrand::Rng, bits: u32) -> (Interval, Rational) {
    let mut fraction = || Rational::from((random.i32(-12..=12), [1, 1, 2, 3, 8, 13][random.usize(..6)]));
    let (a, b) = (fraction(), fraction());
    let b = if random.bool() { b } else { b / 16 + &a };
    let point = Rational::from((random.i32(-2..=6).clamp(0, 4), 4)) * (b.clone() - &a) + &a;
    let interval = Interval::around(&a, bits).hull(&Interval::around(&b, bits));
    let half_line =
        Interval::line(bits).restricted(if random.bool() { Signs::NONNEGATIVE } else { Signs::NONPOSITIVE }, &interval);
    (if random.u32(..12) == 0 { half_line } else { interval }, point)
}

#[track_caller]
fn assert_holds(interval: &Interval, value: &Float, case: &dyn std::fmt::Debug) {
    let [low, high] = interval.ends();
    let slack = || Float::with_val(200, Float::i_exp(1, -150)) * (value.clone().abs() + 1);
    let is_inside = low.is_none_or(|low| value + slack() >= low) && high.is_none_or(|high| value - slack() <= high);
    assert!(is_inside, "{value:.20} is outside {interval:?}: {case:?}");
}

fn precise(function: Function, x: Float) -> Float {
    match function {
        Re | Conj => x,
        Im => Float::new(x.prec()),
        Abs => x.abs(),
        Floor => x.floor(),
        Exp => x.exp(),
        Log => x.ln(),
        Sqrt => x.sqrt(),
        Sinh => x.sinh(),
        Cosh => x.cosh(),
        Tanh => x.tanh(),
        Sin => x.sin(),
        Cos => x.cos(),
        Tan => x.tan(),
        Asin => x.asin(),
        Acos => x.acos(),
        Atan => x.atan(),
        Asinh => x.asinh(),
        Acosh => x.acosh(),
        Atanh => x.atanh(),
        Arg => Float::new(x.prec()).atan2(&x),
    }
}

#[test]
fn an_interval_holds_the_value_at_each_of_its_points() {
    let check = |seed| {
        let (random, float) = (&mut fastrand::Rng::with_seed(seed), |value: Rational| Float::with_val(200, value));
        let bits = random.u32(2..40);
        let ((a, x), (b, y), n) = (around_a_point(random, bits), around_a_point(random, bits), random.u32(1..5));
        let case = (&a, &b, &x, &y);
        assert!(Signs::of(x.cmp0()).within(a.signs()), "{case:?}");
        assert_holds(&Interval::pi(bits), &Float::with_val(200, rug::float::Constant::Pi), &case);
        assert_holds(&a.add(&b), &float(x.clone() + &y), &case);
        assert_holds(&a.mul(&b), &float(x.clone() * &y), &case);
        assert_holds(&a.pow(n), &float(rug::ops::Pow::pow(x.clone(), n)), &case);
        assert_holds(&a.inverse(), &float(if x == 0 { x.clone() } else { x.clone().recip() }), &case);
        assert_holds(&a.restricted(Signs::of(x.cmp(&y)), &b), &float(x.clone()), &case);
        assert!(!a.is_below(n.into()) || x.clone().abs() * (1 << n) < 1, "{case:?}");
        for function in FUNCTIONS {
            if let Some(values) = a.apply(function) {
                let value = precise(function, float(x.clone()));
                assert!(value.is_finite(), "{function:?} has no real value: {case:?}");
                assert_holds(&values, &value, &(function, case));
            }
        }
        let ([re, im], logarithm) =
            ([&x, &y].map(|part| float(part.clone())), Ball { re: a.clone(), im: b.clone() }.log());
        assert_holds(&logarithm.im, &im.clone().atan2(&re), &case);
        assert_holds(&logarithm.re, &if x == 0 && y == 0 { re } else { re.hypot(&im).ln() }, &case);
    };
    session(u64::MAX, || seeds(1500).for_each(check)).unwrap();
}

#[test]
fn a_function_of_a_short_interval_is_short() {
    let check = |function| {
        let point = Rational::from(if function == Acosh { (7, 3) } else { (1, 3) });
        let ball =
            Context::empty().enclosed(Term::from(point).apply(Sqrt).apply(function), 100).ball(Context::empty(), 100);
        let [low, high] = ball.re.ends().map(Option::unwrap);
        assert!(high - low < 1e-27, "{function:?}");
    };
    session(u64::MAX, || FUNCTIONS.into_iter().for_each(check)).unwrap();
}

#[test]
fn equal_cyclotomic_numbers_have_one_form() {
    let check = |order: i32| {
        let (context, root) = (Context::empty(), |k: i32| (Term::pi() * Term::i() * 2 * k / order).apply(Exp));
        assert!(context.form(Term::sum((0..order).map(root))).is_zero(), "{order}");
        let number = root(1) + root(order / 3) * 2 + 4;
        let form = context.form(number);
        assert!(is_close(Point::default().value(number).unwrap(), Point::default().form(&form).unwrap()), "{order}");
        assert_eq!(&form * &context.inverse(&form), 1.into(), "{order}");
    };
    session(u64::MAX, || (2..=24).chain([30, 36, 60]).for_each(check)).unwrap();
}

#[test]
fn an_algebraic_number_is_zero_only_if_it_is_closer_than_any_other() {
    let nested = "sqrt(36 + 2*sqrt(323)) - sqrt(17) - sqrt(19)";
    assert_proved(&format!(": {nested} == 0"), "");
    for near in [format!("{nested} + 1e-200"), format!("{nested} + 1e-200*i"), "sqrt(10^80 + 1) - 10^40".into()] {
        assert_not_proved(&format!(": {near} == 0"), "");
    }
    assert_not_proved(": (sqrt(17) - 4)^60 == 0", "");
    assert_not_proved(": exp(-10^6) == 0", "");
    assert_not_proved(": exp(pi*sqrt(163)) == 640320^3 + 744", "");
}
