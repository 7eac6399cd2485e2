//! Balls as decimal text.
//!
//! A part is divided by a power of ten in ball arithmetic and rounded to an integer, so the cost depends on the
//! digits wanted and not on the size of the number.

use super::rounding::{Down, Dyadic, Nearest, Up};
use super::{Ball, RealBall};
use num_bigint::BigInt;
use num_traits::{Signed, Zero};
use std::fmt;

/// A complex enclosure in decimal. It displays as `0.816496580927726 ± 4e-17`, or `(a ± r) + (b ± s)*i`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decimal {
    /// The real part.
    pub re: DecimalPart,
    /// The imaginary part.
    pub im: DecimalPart,
}

/// The numbers within `rad` of `mid`, both read exactly as printed.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct DecimalPart {
    /// The midpoint.
    pub mid: String,
    /// The radius: `0` if the midpoint is exact, `inf` if the part is unknown.
    pub rad: String,
}

impl Ball {
    /// An enclosure of this ball, whose radius is at most `10^-digits` of the modulus if the ball is a few times
    /// narrower than that. That takes up to two more digits; a wider ball prints only the digits it knows.
    pub fn decimal(&self, digits: u32) -> Decimal {
        self.decimal_if_narrow(digits).unwrap_or_else(|wide| wide)
    }

    /// The same, as an error if its radius is more than that.
    pub fn decimal_if_narrow(&self, digits: u32) -> Result<Decimal, Decimal> {
        let digits = digits.max(1);
        let size = |part: &RealBall| part.abs().ends().and_then(|(_, far)| decade(far));
        let first = size(&self.re).max(size(&self.im)).unwrap_or(0);
        let mut count = digits;
        loop {
            let last = first + 1 - i64::from(count);
            let ((re, re_radius), (im, im_radius)) = (self.re.printed(last, count), self.im.printed(last, count));
            let allowed = self.abs(64).shifted(-i64::from(digits), 64);
            if allowed.sub(&re_radius.hypot(&im_radius, 64), 64).is_nonnegative() {
                return Ok(Decimal { re, im });
            }
            if count - digits == 2 {
                return Err(Decimal { re, im });
            }
            count += 1;
        }
    }

    /// Source text such as `0.8165` or `1.5 - 0.25*i`, if every point gives the same.
    ///
    /// The larger part is rounded to `digits` significant digits, ties to even, and the other at the same place. So
    /// a part that is 0 but only enclosed near 0 settles, and the text does not depend on the precision.
    pub fn rounded(&self, digits: u32) -> Option<String> {
        if self.is_exact_zero() {
            return Some("0".into());
        }
        let digits = digits.max(1);
        // The place is read after rounding, or a value such as 1 would never settle.
        let place = |x: &Dyadic| x.leading_digits(digits, Nearest).map(|(_, first)| first + 1 - i64::from(digits));
        let last = self.larger_part().ends().and_then(|(lo, hi)| agreed(place(lo), place(hi)))?;
        let settle = |part: &RealBall| {
            let scaled = part.shifted(-last, part.printing_precision(digits));
            let units = scaled.ends().and_then(|(lo, hi)| agreed(lo.nearest_integer(), hi.nearest_integer()))?;
            Some(literal(&units, last, digits))
        };
        let (re, im) = (settle(&self.re)?, settle(&self.im)?);
        Some(complex_text(&re, &im))
    }
}

impl RealBall {
    /// The text with its last digit at `10^last` or above, and the radius printed.
    fn printed(&self, last: i64, digits: u32) -> (DecimalPart, RealBall) {
        let unknown = || (DecimalPart { mid: "0".into(), rad: "inf".into() }, RealBall::unknown());
        self.printed_if_finite(last, digits).unwrap_or_else(unknown)
    }

    fn printed_if_finite(&self, last: i64, digits: u32) -> Option<(DecimalPart, RealBall)> {
        let last = decade(&self.width()?).map_or(last, |noise| last.max(noise - 1));
        let prec = self.printing_precision(digits);
        let scaled = self.shifted(-last, prec);
        let units = scaled.midpoint()?.nearest_integer()?;
        let error = scaled.sub(&RealBall::from_integer(&units, prec), 64).abs();
        let (radius, place) = match error.ends()?.1.leading_digits(1, Up) {
            Some((digit, place)) => (digit.parse().expect("a digit"), place + last),
            None => (0, 0),
        };
        let part = DecimalPart { mid: literal(&units, last, digits), rad: literal(&radius.into(), place, 1) };
        Some((part, RealBall::from(radius).shifted(place, 64)))
    }

    /// Enough bits that shifting by a power of ten is exact whenever the result is a tie or has `digits` digits.
    fn printing_precision(&self, digits: u32) -> u32 {
        self.precision().saturating_add(digits.saturating_mul(4)).saturating_add(64)
    }

    /// `self * 10^places`, in two steps so that the power of ten stays in range.
    fn shifted(&self, places: i64, prec: u32) -> Self {
        [places / 2, places - places / 2].into_iter().fold(self.clone(), |value, step| {
            let power = Ball::real(10.into()).pow_integer(&step.abs().into(), prec).re;
            if step < 0 { value.div(&power, prec) } else { value.mul(&power, prec) }
        })
    }
}

/// `floor(log10(x))` for positive `x`.
fn decade(x: &Dyadic) -> Option<i64> {
    x.leading_digits(1, Down).map(|(_, first)| first)
}

fn agreed<T: PartialEq>(a: Option<T>, b: Option<T>) -> Option<T> {
    if a == b { a } else { None }
}

/// `units * 10^last` without trailing zeros. It takes an exponent when tiny, or longer than `digits` before the point.
fn literal(units: &BigInt, last: i64, digits: u32) -> String {
    if units.is_zero() {
        return "0".into();
    }
    let sign = if units.is_negative() { "-" } else { "" };
    let all = crate::number::rational::to_rug(units).abs().to_string();
    let first = last + all.len() as i64 - 1;
    let figures = all.trim_end_matches('0');
    let with_point = |whole: usize| match figures.split_at_checked(whole) {
        Some((whole, fraction)) if !fraction.is_empty() => format!("{whole}.{fraction}"),
        _ => format!("{figures}{}", "0".repeat(whole - figures.len())),
    };
    match first {
        -4..0 => format!("{sign}0.{}{figures}", "0".repeat((-first - 1) as usize)),
        0.. if first < i64::from(digits) => format!("{sign}{}", with_point(first as usize + 1)),
        _ => format!("{sign}{}e{first}", with_point(1)),
    }
}

/// `re + im*i` without the terms that are `0` and the factor that is `1`.
fn complex_text(re: &str, im: &str) -> String {
    let (sign, size) = im.strip_prefix('-').map_or(("+", im), |size| ("-", size));
    let term = if size == "1" { "i".into() } else { format!("{size}*i") };
    match (re, im, sign) {
        (_, "0", _) => re.into(),
        ("0", _, "+") => term,
        ("0", _, _) => format!("-{term}"),
        _ => format!("{re} {sign} {term}"),
    }
}

impl fmt::Display for DecimalPart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rad == "0" { f.write_str(&self.mid) } else { write!(f, "{} ± {}", self.mid, self.rad) }
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let grouped = |part: &DecimalPart| if part.rad == "0" { part.to_string() } else { format!("({part})") };
        match grouped(&self.im).as_str() {
            "0" => self.re.fmt(f),
            im => f.write_str(&complex_text(&grouped(&self.re), im)),
        }
    }
}
