//! One number, as Python, Julia, C++, Fortran, Mathematica and spreadsheets print it.

use super::{Float, Reason};

/// A real number, and how it was written.
#[derive(Clone, Copy)]
pub(crate) struct Real {
    pub value: f64,
    /// None for an integer that has no point and no exponent.
    pub(super) float: Option<Float>,
    /// Significant digits.
    pub(super) digits: u32,
    /// The power of ten of the last digit.
    pub(super) last_place: i16,
    pub(super) has_exponent: bool,
}

impl Real {
    pub(super) const ZERO: Real = Real { value: 0.0, float: None, digits: 0, last_place: 0, has_exponent: false };
}

/// The contents of a cell.
#[derive(Clone, Copy)]
pub(crate) struct Numeral {
    pub re: Real,
    pub im: Option<Real>,
}

/// The value of a cell on a line.
pub(crate) fn numeral(cell: &str, line: usize) -> Result<Numeral, Reason> {
    complex(cell).ok_or_else(|| match cell {
        "" => format!("line {line} has an empty cell; for NaN write `nan`, as `na_rep=\"nan\"` does in pandas").into(),
        _ => format!("on line {line}, {:?} is not a number", cell.chars().take(60).collect::<String>()).into(),
    })
}

pub(super) fn complex(cell: &str) -> Option<Numeral> {
    if let Some(re) = decimal(cell) {
        return Some(Numeral { re, im: None });
    }
    let cell = cell.to_lowercase().replace('−', "-");
    let bracketed = cell.trim_start_matches("complex").strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    if let Some((re, im)) = bracketed.and_then(|inside| inside.split_once(',')) {
        return Some(Numeral { re: real(re.trim())?, im: Some(real(im.trim())?) });
    }
    let inside = bracketed.unwrap_or(&cell).trim();
    let Some(parts) = ["im", "j", "i"].iter().find_map(|unit| inside.strip_suffix(unit)) else {
        // In accounts, (1.5) is negative.
        return Some(Numeral { re: real(&cell)?, im: None });
    };
    let parts = parts.replace(" + ", "+").replace(" - ", "-").replace("+-", "-");
    let parts = parts.trim_end_matches(['*', ' ']);
    let is_exponent = |at| parts[..at].ends_with(['e', 'd', 'f', '^']) && !parts[..at].ends_with("inf");
    let sign = parts.rmatch_indices(['+', '-']).find(|&(at, _)| at > 0 && !is_exponent(at));
    let (re, im) = parts.split_at(sign.map_or(0, |(at, _)| at));
    let re = if re.is_empty() { Real::ZERO } else { real(re)? };
    // Spreadsheets and Mathematica write 1 + 1i as `1+i`.
    let im = if matches!(im, "" | "+" | "-") { real(&format!("{im}1"))? } else { real(im)? };
    Some(Numeral { re, im: Some(im) })
}

/// A real number in lower case.
fn real(text: &str) -> Option<Real> {
    let single = |found: Real, value: f32| Real { value: value.into(), float: Some(Float::Single), ..found };
    match text {
        "true" => decimal("1"),
        "false" => decimal("0"),
        "indeterminate" => decimal("nan"),
        "complexinfinity" => decimal("inf"),
        _ if text.contains(['`', '^']) => {
            // Mathematica's 1.5`20.*^-7 has a mark of precision, then a power of ten.
            let (marked, power) = text.split_once("*^").or(text.split_once("*10^")).unwrap_or((text, "0"));
            let (mantissa, mark) = marked.split_once('`').unwrap_or((marked, ""));
            let is_mark = mark.trim_start_matches('`').chars().all(|c| c.is_ascii_digit() || c == '.');
            decimal(&format!("{mantissa}e{power}")).filter(|_| is_mark)
        }
        // Julia's `Inf32` and `1f0`, and Fortran's `1d0`.
        _ if text.contains('n') => decimal(text).or_else(|| {
            let found = decimal(text.strip_suffix("32")?)?;
            Some(single(found, found.value as f32))
        }),
        _ if text.contains('f') => {
            let text = text.replace('f', "e");
            Some(single(decimal(&text)?, text.parse().ok()?))
        }
        _ => decimal(&text.replace('d', "e")),
    }
}

/// What C's `strtod` reads, but for hexadecimal.
fn decimal(text: &str) -> Option<Real> {
    let value = text.parse().ok()?;
    let (mantissa, power) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let digits = mantissa.bytes().filter(u8::is_ascii_digit).skip_while(|&digit| digit == b'0').count() as u32;
    let decimals = mantissa.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    // The cast saturates.
    let last_place = (power.parse::<f64>().ok()? - decimals as f64) as i16;
    let float = (digits > 15 || text.parse::<i64>().is_err()).then_some(Float::Double);
    Some(Real { value, float, digits, last_place, has_exponent: mantissa.len() < text.len() })
}
