//! The kernel's own arithmetic: exact forms, enclosures and signs. Nothing here depends on a hypothesis.

mod atom;
mod ball;
mod division;
mod form;
mod interval;
mod packed;
mod separation;
mod signs;
mod term;
mod unity;

pub(crate) use atom::Store;
pub use atom::{Atom, Kind, Side};
pub use ball::Ball;
pub use form::{Exponent, Form, Monomial};
pub use interval::Interval;
pub(crate) use packed::Packed;
pub(crate) use separation::separation_bits;
pub use signs::Signs;
pub use term::all_atoms;
use unity::gauss_sum;

use rug::Rational;
use rug::ops::Pow;

/// The longest power of a fraction that is worked out.
const MAX_POWER_BITS: usize = 1 << 20;

/// The length of a fraction.
pub fn bits(value: &Rational) -> usize {
    (value.numer().significant_bits() + value.denom().significant_bits()) as usize
}

/// `base^exponent` for an integer exponent, unless that is too long. `1/0` is 0.
pub(crate) fn rational_power(base: &Rational, exponent: &Rational) -> Option<Rational> {
    let n = exponent.numer().to_i32().filter(|_| exponent.is_integer())?;
    let fits = bits(base).checked_mul(n.unsigned_abs() as usize)? <= MAX_POWER_BITS;
    fits.then(|| if *base == 0 && n != 0 { Rational::new() } else { base.pow(n).into() })
}
