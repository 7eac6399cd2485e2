//! A closed form that a double may stand for: one in which the number, a power of it, or the exponential or the cosine of a
//! multiple of it is the root of a quadratic with small coefficients.

use certensor_kernel::term::Term;
use certensor_syntax::Function::{Acos, Exp, Log, Sqrt};
use std::f64::consts::PI;

/// How far a double may be from its closed form.
const TOLERANCE: f64 = 2e-11;
/// The bounds on the coefficients that are tried, in turn.
const HEIGHTS: [i64; 3] = [8, 40, 200];
const MULTIPLES: [i32; 6] = [1, 2, 4, 8, 3, 6];

fn is_near(a: f64, b: f64) -> bool {
    (a - b).abs() <= TOLERANCE * (1.0 + a.abs())
}

fn fraction(x: f64, height: i64) -> Option<Term> {
    let numerator = |denominator: i64| (x * denominator as f64).round();
    let denominator = (1..=height).find(|&q| x.abs() < 1e6 && is_near(x, numerator(q) / q as f64))?;
    Some(Term::integer(numerator(denominator) as i64) / Term::integer(denominator))
}

/// A root of `a*x^2 + b*x + c`.
fn quadratic(x: f64, height: i64) -> Option<Term> {
    let mut pairs = (1..=height).flat_map(|a| (-height..=height).map(move |b| (a, b)));
    fraction(x, height * height).or_else(|| {
        pairs.find_map(|(a, b)| {
            let c = -((a as f64 * x + b as f64) * x).round();
            let (discriminant, side) = ((b * b) as f64 - 4.0 * a as f64 * c, (2.0 * a as f64 * x + b as f64).signum());
            let is_root = c.abs() < 1e6 && is_near(x, (side * discriminant.sqrt() - b as f64) / (2 * a) as f64);
            let root = || Term::integer(discriminant as i64).apply(Sqrt) * side as i32;
            is_root.then(|| (root() - Term::integer(b)) / Term::integer(2 * a))
        })
    })
}

pub(crate) fn recognised(x: f64) -> Option<Term> {
    let (size, sign) = (x.abs(), if x < 0.0 { -1 } else { 1 });
    let at_height = |height: i64| {
        let of_power = |m: i32| Some(quadratic(size.powi(m), height)?.pow(Term::ONE / m));
        let of_exponential = |m: i32| Some(quadratic((size * f64::from(m)).exp(), height)?.apply(Log) / m);
        let of_cosine = |m: i32| {
            let angle = Some(size * f64::from(m)).filter(|&angle| angle < PI)?;
            Some(quadratic(angle.cos(), height)?.apply(Acos) / m)
        };
        let is_plain = |m: &i32| size * f64::from(*m) > 1e-3;
        let mut multiples = MULTIPLES.into_iter().filter(is_plain);
        quadratic(size, height)
            .or_else(|| Some(fraction(size / PI, height * 4)? * Term::pi()))
            .or_else(|| Some(fraction(size.ln(), height)?.apply(Exp)))
            .or_else(|| multiples.find_map(|m| of_exponential(m).or_else(|| of_cosine(m)).or_else(|| of_power(m))))
    };
    HEIGHTS.into_iter().find_map(at_height).map(|size| size * sign)
}
