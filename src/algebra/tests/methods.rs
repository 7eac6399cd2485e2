//! Each method of proof on its own.
//!
//! In use, a few sampled values turn most false statements away before a method sees them, which would hide a missing
//! side condition. Here every method sees every statement.

use super::points::{Point, fits, on_grid};
use super::*;
use crate::budget::within_limits;
use std::collections::BTreeSet;

fn entries(table: &str) -> impl Iterator<Item = &str> {
    table.split(['|', '\n']).map(str::trim)
}

/// What each method of `positivity.rs` gives for a real number.
pub fn by_algebra(number: &Exact) -> Vec<Result<Signs, Stop>> {
    positivity::METHODS.map(|method| method(&algebra(), number, 3)).into()
}

type Methods = fn(&Exact) -> Vec<Result<Signs, Stop>>;

/// Checks that the signs from each method fit the values. Returns the places of those that find a half axis.
pub fn check_signs(text: &str, methods: Methods) -> Vec<usize> {
    let grid = on_grid(text);
    let finds_a_sign = |(place, signs): (usize, Result<Signs, Stop>)| {
        let signs = within_limits(signs).unwrap().unwrap_or(Signs::ANY) & Signs::REAL;
        assert!(fits(signs, &grid), "method {place} gives {signs:?} for {text}");
        signs.ray().map(|_| place)
    };
    methods(&exact(text)).into_iter().enumerate().filter_map(finds_a_sign).collect()
}

/// Each of the `count` methods must also be of use for some entry.
#[track_caller]
fn check_table(table: &str, methods: Methods, count: usize) {
    let useful: BTreeSet<_> = entries(table).flat_map(|text| check_signs(text, methods)).collect();
    assert_eq!(useful, (0..count).collect());
}

#[test]
fn signs_of_sums_fit_their_values() {
    let table = "(x - 1)^2*(p + 1) | (x - 1)^3 | (x - 1)^2*(y + 1) | x*(p + 1) | (1 + y^2)/(x - 1) | x*(y - 1)^2 | sin(x)*(p + 1)^2
        1 - u | u + 1 | 1/2 - u | u^2 - 1/4 | u^3 + u + 1 | x^2 - 1 | x^3 + 1 | 1 - x^3 | x^2 - 2*x + 1 | x^2 + x^3 | u*t + 1
        n - sqrt(n) + 1/8 | n - 1 | n + n^2 | 1 - sqrt(n) | u^2 - u^4 | 1/u + 2 | x^4 - x^2 + 1/8 | 1 + x*y + y^2 | x^2*y^2 + x*y + 1/8
        exp(p) - 1 | exp(n) - 1 | 1 - exp(-n) | exp(-p) - 1/2 | 1 - exp(x) | exp(p) - 2 | 1 + atan(x) | 1 + log(p) | 1 + abs(x)*y
        p^2 - 3*p + 2 | p^2 - 2*p + 1 | p^2 - p + 1 | p^3 - 3*p + 1 | p^4 - 4*p + 2 | p^3 - 6*p^2 + 11*p - 6 | p^5 - 5*p^2 + 3
        x^2 + x*y + y^2 | x^2 + 3*x*y + y^2 | x^2 - 2*x*y + y^2 | -x^2 + x - 1 | x^2 + x - 1 | x^2 + x*y - y^2 | y*x^2 + y + x/9
        x^4 + 3*x + 1 | x^4 + x^2 + 3*x^3 + 1 | x^2 + 1 - 3*abs(x) | x + 1 | 1 + x^3/2
        1 + cos(x) | 3/2 + 2*cos(x) | 1 + cos(2*x)/2 + 2*cos(x) | 3 - 2*cosh(x) | 1 + sin(x) + cos(x)
        abs(z)^2 - 2*re(z) + 1 | abs(z)^2 + 3*re(z) + 1 | abs(z)^2 + re(z^3) + 1 | abs(z)^4 + 3*im(z) + 1
        sqrt(x^2 + 1) - x | sqrt(x^2 + 1) - 2*x | abs(x) - x | abs(x) + 2*x | x - abs(x)/2 | sqrt(n) - 1 | sqrt(n) + n | sqrt(n) - n
        x*sqrt(p) + x*sqrt(p + 1) | n*sqrt(p + 1) - n*sqrt(p) | 2*x*sqrt(x^2 + 1) + x | re(sqrt(x)) - 1";
    check_table(table, by_algebra, positivity::METHODS.len());
}

#[test]
fn a_polynomial_has_a_sign_just_if_it_has_no_root() {
    let rootless = ["p + 1", "p^2 - p + 1", "p^2 - 4*p + 5", "p^3 - 2*p + 2", "-p^4 + p - 1"];
    let others = ["p - 1", "2*p - 3", "p^2 - 2", "p^2 - 5*p + 5", "p^3 - p - 1"];
    for first in rootless.iter().chain(&others) {
        for second in rootless.iter().chain(&others).filter(|second| *second < first) {
            let text = format!("({first})*({second})");
            let has_sign = by_algebra(&exact(&text)).into_iter().any(|signs| signs.unwrap().ray().is_some());
            assert_eq!(has_sign, rootless.contains(first) && rootless.contains(second), "{text}");
        }
    }
}

#[test]
fn the_bounds_of_a_parameter_are_its_own() {
    for (text, lower, upper) in
        [("sqrt(x) - 5/2", 4, 9), ("x - 2*sqrt(x) - 1", 4, 9), ("(x + 5/2)^2 - 1/8", -3, -2), ("x^2 - 5", 2, 3)]
    {
        let end = |value: i64| Some(Bound { value: value.into(), strict: false });
        let bounded = Parameter { region: Region::Real { lower: end(lower), upper: end(upper) }, ..parameter("x") };
        let number = algebra().substitute(&exact(text), &parameter("x"), &Exact::parameter(&bounded)).unwrap().unwrap();
        for signs in by_algebra(&number).into_iter().flatten() {
            assert!((Signs::POSITIVE | Signs::NEGATIVE | Signs::ZERO).within(signs), "{text}");
        }
    }
}

#[test]
fn only_zeros_are_proved_zero() {
    let zeros = "n^p*n^q - n^(p + q) | x*(sqrt(3 + 2*sqrt(2)) - 1 - sqrt(2)) | log(1 + p) + log(1 + q) - log((1 + p)*(1 + q))
        sqrt(1 + p)*sqrt(1 + q) - sqrt((1 + p)*(1 + q)) | (1 + p)^(1/3)*(1 + q)^(1/3) - ((1 + p)*(1 + q))^(1/3)
        sqrt(n + 1 + 2*sqrt(n)) - 1 - sqrt(n) | cosh(abs(x - y)) - cosh(x - y) | abs(abs(x - y) + x - y) - abs(x - y) - x + y
        abs(sinh(x)) - sinh(abs(x)) | abs(sinh(re(z))) - sinh(abs(re(z)))";
    let others = "n^n*n^p - n^(n + p) + 0^n | n^n - exp(n*log(n)) + 1 | (n^n)^2 - n^n*p^n | x^n*y^n - (x*y)^n | (x - 1)^p - (x - 1)^q
        x*(sqrt(3 + 2*sqrt(2)) - 1 - sqrt(2)) + y | log(x) + log(y) - log(x*y) | log(1 + z) + log(1 - z) - log(1 - z^2) + 2*pi*i
        log(z^2) - 2*log(z) | log(exp(z)) - z | log(exp(i*x)) - i*x | log(p + i) + log(p - i) - log(p^2 + 1) + 2*pi*i
        log(z^2)/2 - log(z) | log(u + i)*4 - log((u + i)^4)
        sqrt(x^2 + 2*x + 1) - x - 1 | sqrt(x^2 + 2*x + 1) + x + 1 | sqrt(z^2) - z | sqrt(z^2) + z | sqrt(x)*sqrt(y) - sqrt(x*y)
        sqrt(1 + p)*sqrt(1 + q) + sqrt((1 + p)*(1 + q)) | sqrt(p^2 + 2*p + 1) + p + 1 | (z^3)^(1/3) - z
        ((p + i)^3)^(1/3) - (p + i)*exp(2*pi*i/3) | ((1 + p)^3)^(1/3) - (p + 1)*exp(2*pi*i/3) | ((1 + p)^9)^(1/9) - (p + 1)*exp(2*pi*i/9)
        abs(x) - x | abs(x) + x | abs(z) - z | abs(x - y) - x + y | abs(x - y) + x - y | abs(p - q) - p + q | abs(p + x) - p - x
        abs(u + t - 1) + u + t - 1 | abs(u - t + 1) - u + t - 1 | abs(n - 1) + n - 1 | abs(n - 1) - n + 1 | abs(x + x*y) - abs(x)
        floor(u) + 1/2 - u/abs(u)/2 | floor(u/2 + 1/2) | floor(1 - u^2) | floor(1/(1 + x^2)) | 0^n | conj(z) - z | abs(z) - abs(re(z))";
    let algebra = algebra();
    let verdicts = |text: &str| {
        let number = exact(text);
        let proves = |method: fn(&_, &Exact) -> _| within_limits(method(&zero::ZeroTest::new(&algebra), &number));
        zero::ZeroTest::METHODS.map(|method| proves(method).unwrap() == Some(true))
    };
    let proofs: Vec<_> = entries(zeros).map(verdicts).collect();
    let idle: Vec<_> = (0..proofs[0].len()).filter(|&place| proofs.iter().all(|proved| !proved[place])).collect();
    assert!(idle.is_empty(), "the methods {idle:?} prove nothing");
    each_line(&others.replace('|', "\n"), |text| !verdicts(text).contains(&true));
}

/// Relations are guessed at one point, where many of these hold by chance or to many digits.
#[test]
fn rewritings_keep_the_values() {
    let table = "exp(abs(x) - x) | exp(abs(x) + x) | acosh(abs(x) + 2) + 2*acosh(2 + x) | acosh(abs(x) + 2) + 2*acosh(2 - x)
        atan(x) - 2*asinh(x)
        exp(sqrt(1 + p)*sqrt(1 + q) - sqrt((1 + p)*(1 + q))) | acosh(sqrt(3 + 2*sqrt(2)) - 1 - sqrt(2))
        atan(sqrt(3 + 2*sqrt(2))) + x*atan(1 + sqrt(2)) + asinh(1 + sqrt(2)) | floor(abs(x) - x) | floor(abs(x) + x)
        log(z^2) - 2*log(z) | log(1 + x) + log(1 + y) - log((1 + x)*(1 + y)) | log(exp(i*x)) | log(3 + 2*sqrt(2)) + log(1 + sqrt(2))
        exp(x/(x + 1))*exp(1/(x + 1)) | exp(sqrt(x^2 + 2*x + 1))*exp(x) | sqrt(x^2 + 2*x + 1) | sqrt(n + n^2) + sqrt(1 + n)
        sqrt(1 + p)*sqrt(1 + q) + sqrt((1 + p)*(1 + q)) | sqrt(u + i) + ((u + i)^3)^(1/4) | sqrt(1 - u) + sqrt(1 + u) + sqrt(1 - u^2)";
    let algebra = algebra();
    let mut useful = BTreeSet::new();
    for text in entries(table) {
        let (number, grid) = (exact(text), on_grid(text));
        for (place, rewrite) in zero::ZeroTest::REWRITINGS.into_iter().enumerate() {
            let form = rewrite(&zero::ZeroTest::new(&algebra), &number).unwrap();
            useful.extend((form != number).then_some(place));
            let is_kept = |(point, value): &(Point, Ball)| point.enclose(&form).overlaps(value);
            assert!(grid.iter().all(is_kept), "rewriting {place} makes {form} of {text}");
        }
    }
    assert_eq!(useful, (0..zero::ZeroTest::REWRITINGS.len()).collect());
}
