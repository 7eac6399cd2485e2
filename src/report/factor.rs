//! The common factor of an exact tensor.

use crate::algebra::{Algebra, Exact};
use crate::budget::{Budget, Stop};
use crate::number::{Rational, Semiring};
use num_bigint::BigInt;
use num_integer::Integer;

/// An entry longer than this is not tried as a factor: its inverse may be dear, and it would not be simple.
const LONGEST_FACTOR: usize = 40;
const MAX_TERMS: usize = 1 << 12;

/// A factor and the entries divided by it, if that is shorter to write than the entries themselves.
///
/// The candidates are the rational content of the entries, and of the entries divided by the first that is not 0.
pub(super) fn draw_out(entries: &[Exact], budget: &Budget) -> Result<Option<(Exact, Vec<Exact>)>, Stop> {
    let Some(first) = entries.iter().find(|entry| !entry.is_plainly_zero()) else { return Ok(None) };
    let algebra = Algebra::new(budget, MAX_TERMS);
    let (mut best, mut shortest) = (None, length(entries));
    for base in [&Exact::one(), first].into_iter().filter(|base| base.to_string().len() <= LONGEST_FACTOR) {
        match divide(entries, base, &algebra) {
            Ok(Some((factor, rest))) => {
                let candidate = length(&rest) + length(std::slice::from_ref(&factor));
                if candidate < shortest {
                    (best, shortest) = (Some((factor, rest)), candidate);
                }
            }
            Ok(None) | Err(Stop::Limit(_)) => {}
            // These depend on the machine, and the bytes of a snapshot must not.
            Err(stop) => return Err(stop),
        }
    }
    Ok(best)
}

/// Divides by the rational multiple of `base` that leaves cyclotomic integers with no common divisor.
fn divide(entries: &[Exact], base: &Exact, algebra: &Algebra) -> Result<Option<(Exact, Vec<Exact>)>, Stop> {
    let inverse = algebra.inv(base)?;
    let (mut numer, mut denom) = (BigInt::ZERO, BigInt::from(1));
    let mut quotients = Vec::new();
    for entry in entries {
        let quotient = algebra.mul(entry, &inverse)?;
        let Some(number) = quotient.as_cyclotomic() else { return Ok(None) };
        for (_, coefficient) in number.terms() {
            (numer, denom) = (numer.gcd(&coefficient.numer()), denom.lcm(&coefficient.denom()));
        }
        quotients.push(quotient);
    }
    let content = Rational::from_big(if base.to_string().starts_with('-') { -numer } else { numer }, denom);
    let Some(scale) = content.recip().map(Exact::from) else { return Ok(None) };
    let rest = quotients.iter().map(|quotient| algebra.mul(quotient, &scale)).collect::<Result<_, _>>()?;
    Ok(Some((algebra.mul(base, &content.into())?, rest)))
}

/// Signs are free, so that they do not decide between a factor and `i` times it.
fn length(numbers: &[Exact]) -> usize {
    numbers.iter().map(|number| number.to_string().trim_start_matches('-').len()).sum()
}
