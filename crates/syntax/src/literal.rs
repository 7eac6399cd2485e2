//! Decimal literals as exact fractions.

use rug::Integer;
use rug::Rational;

/// The most digits that a literal may have, and the largest power of ten that it may ask for.
pub(super) const MAX_DIGITS: usize = 1_000_000;

/// The value of a number token, unless it is past a million digits.
pub fn decimal(text: &str) -> Option<Rational> {
    if let Ok(small) = text.parse::<i64>() {
        return Some(small.into());
    }
    let text = text.replace('_', "").replace('−', "-");
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((&text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent: i32 = exponent.parse().ok()?;
    if exponent.unsigned_abs() as usize > MAX_DIGITS || whole.len() + fraction.len() > MAX_DIGITS {
        return None;
    }
    let digits: Integer = format!("{whole}{fraction}").parse().ok()?;
    let exponent = exponent - fraction.len() as i32;
    let scale = Integer::from(Integer::u_pow_u(10, exponent.unsigned_abs()));
    let (numer, denom) = if exponent < 0 { (digits, scale) } else { (digits * scale, Integer::from(1)) };
    Some(Rational::from((numer, denom)))
}
