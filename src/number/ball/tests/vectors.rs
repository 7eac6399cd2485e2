//! The interval standard's test suite and CPython's complex cases.

use super::*;
use std::path::PathBuf;

const PREC: u32 = 200;

fn read(name: &str) -> String {
    let root = PathBuf::from(std::env::var("CERTENSOR_SHARED").expect("CERTENSOR_SHARED is set"));
    std::fs::read_to_string(root.join("vectors").join(name)).unwrap()
}

/// A decimal or C hexadecimal literal, as the nearest double.
fn double(text: &str) -> Option<f64> {
    let text = text.trim().to_lowercase();
    if !text.contains("0x") {
        return text.parse().ok();
    }
    let (mantissa, exponent) = text.split_once('p').unwrap_or((&text, "0"));
    let mantissa = float(Float::parse_radix(mantissa.replace("0x", ""), 16).ok()?);
    Some((mantissa << exponent.parse::<i32>().ok()?).to_f64())
}

/// The ends of `lo, hi] rest`, and the rest.
fn ends(text: &str) -> Option<((f64, f64), &str)> {
    let (inside, rest) = text.split_once(']')?;
    let (lo, hi) = if inside == "entire" { ("-inf", "inf") } else { inside.split_once(',')? };
    Some(((double(lo)?, double(hi)?), rest.trim()))
}

/// The operation in terms of ours, if the language has it.
fn operation(name: &str, args: &[Ball], rest: &str) -> Option<Ball> {
    let (x, number) = (args.first()?, |value: f64| exact(value, 0.0));
    let apply = |function| x.apply(function, PREC);
    let log_base = |base| apply(Log).div(&number(base).apply(Log, PREC), PREC);
    Some(match (name, &args[1..]) {
        ("add", [y]) => x.add(y, PREC),
        ("sub", [y]) => x.sub(y, PREC),
        ("mul", [y]) => x.mul(y, PREC),
        ("div", [y]) => x.div(y, PREC),
        // The standard leaves out negative bases and `0^0`, which the language defines.
        ("pow", [y]) if !x.re().is_nonnegative() || (x.is_exact_zero() && !y.excludes_zero()) => return None,
        ("pow", [y]) => x.pow(y, PREC),
        ("fma", [y, z]) => x.mul(y, PREC).add(z, PREC),
        ("min", [y]) => Ball::real(x.re().min(y.re())),
        ("max", [y]) => Ball::real(x.re().max(y.re())),
        ("atan2", [y]) => Ball::new(y.re().clone(), x.re().clone()).apply(Arg, PREC),
        ("hypot", [y]) => Ball::new(x.re().clone(), y.re().clone()).apply(Abs, PREC),
        ("pown", []) => x.pow_integer(&rest.parse().ok()?, PREC),
        ("pos", []) => x.clone(),
        ("neg", []) => x.neg(),
        ("recip", []) => x.inv(PREC),
        ("sqr", []) => Ball::real(x.re().square(PREC)),
        ("ceil", []) => x.neg().apply(Floor, PREC).neg(),
        ("cbrt", []) => x.pow(&number(3.0).inv(PREC), PREC),
        ("exp2", []) => number(2.0).pow(x, PREC),
        ("exp10", []) => number(10.0).pow(x, PREC),
        ("expm1", []) => x.apply(Exp, REFERENCE_BITS).sub(&Ball::one(), PREC),
        ("logp1", []) => x.add(&Ball::one(), REFERENCE_BITS).apply(Log, PREC),
        ("log2", []) => log_base(2.0),
        ("log10", []) => log_base(10.0),
        ("sec", []) => apply(Cos).inv(PREC),
        ("csc", []) => apply(Sin).inv(PREC),
        ("cot", []) => apply(Tan).inv(PREC),
        ("sech", []) => apply(Cosh).inv(PREC),
        ("csch", []) => apply(Sinh).inv(PREC),
        ("coth", []) => apply(Tanh).inv(PREC),
        ("acoth", []) => x.inv(REFERENCE_BITS).apply(Atanh, PREC),
        (_, []) => apply(FUNCTIONS.into_iter().find(|function| function.name() == name)?),
        _ => return None,
    })
}

/// Our result and the expected ends, for a bare row with bounded inputs.
fn interval_row(line: &str) -> Option<(Ball, (f64, f64))> {
    let (left, right) = line.split_once('=').filter(|_| !line.contains("]_"))?;
    let mut pieces = left.split('[');
    let name = pieces.next()?.trim();
    let inputs = pieces.map(ends).collect::<Option<Vec<_>>>()?;
    let bounded = |&((lo, hi), _): &((f64, f64), &str)| {
        Some(Ball::real(RealBall::from_f64(lo).union(&RealBall::from_f64(hi)))).filter(Ball::is_finite)
    };
    let args = inputs.iter().map(bounded).collect::<Option<Vec<_>>>()?;
    Some((operation(name, &args, inputs.last()?.1)?, ends(right.split_once('[')?.1)?.0))
}

#[test]
#[ignore = "needs CERTENSOR_SHARED"]
fn intervals_hold_the_tightest_results() {
    let (mut tight, mut outside_domain, mut skipped, mut failures) = (0, 0, 0, Vec::new());
    for file in ["atan2", "fi_lib", "libieeep1788_bool", "libieeep1788_elem", "libieeep1788_num", "mpfi"] {
        let text = read(&format!("itf1788/{file}.itl"));
        for line in text.lines().map(str::trim).filter(|l| l.contains('=') && l.contains(';') && !l.starts_with("//")) {
            let Some((ball, (lo, hi))) = interval_row(line) else {
                skipped += 1;
                continue;
            };
            let (ours_lo, ours_hi) = ball.re().bounds_f64();
            if ours_lo > lo || ours_hi < hi {
                failures.push(format!("unsound: {line} {ball:?}"));
            } else if !ball.is_finite() || !ball.is_real() {
                outside_domain += 1;
            } else if ours_lo >= lo.next_down() && ours_hi <= hi.next_up() {
                tight += 1;
            } else {
                failures.push(format!("loose: {line} {ball:?}"));
            }
        }
    }
    println!("{tight} tight, {outside_domain} not finite or not real, {skipped} skipped");
    assert!(failures.is_empty() && tight > 2000, "{}", failures.join("\n"));
}

#[test]
#[ignore = "needs CERTENSOR_SHARED"]
fn complex_functions_agree_with_cpython() {
    let (mut agreed, mut other_side, mut skipped, mut failures) = (0, 0, 0, Vec::new());
    for line in read("cpython/cmath_testcases.txt").lines().filter(|l| l.contains("->") && !l.starts_with("--")) {
        let words: Vec<&str> = line.split_whitespace().collect();
        let [x, y, re, im] = [2, 3, 5, 6].map(|k| words[k].parse::<f64>().unwrap());
        let z = exact(x, y);
        let ours = match words[1] {
            "polar" if !z.is_exact_zero() => Some(Ball::new(z.abs(PREC), z.apply(Arg, PREC).re().clone())),
            "rect" => Some(exact(0.0, y).apply(Exp, PREC).mul(&exact(x, 0.0), PREC)),
            name => operation(name, std::slice::from_ref(&z), ""),
        };
        let Some(ours) = ours.filter(|_| z.is_finite() && exact(re, im).is_finite()) else {
            skipped += 1;
            continue;
        };
        let near = |part: &RealBall, expected: f64| {
            let (lo, hi) = part.bounds_f64();
            expected.next_down().next_down() <= lo && hi <= expected.next_up().next_up()
        };
        // There the sign of a zero picks the side of a cut. Here the defining formula does, which the other tests check.
        let mirrored = (y == 0.0 && near(ours.re(), re) && near(ours.im(), -im))
            || (x == 0.0 && near(ours.re(), -re) && near(ours.im(), im));
        if near(ours.re(), re) && near(ours.im(), im) {
            agreed += 1;
        } else if mirrored {
            other_side += 1;
        } else {
            failures.push(format!("{line} {ours:?}"));
        }
    }
    println!("{agreed} agree, {other_side} take the other side of a cut, {skipped} skipped");
    assert!(failures.is_empty() && agreed > 1000, "{}", failures.join("\n"));
}
