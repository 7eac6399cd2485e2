//! The state of the processor's floating point, which is shared with whatever else the process has loaded.

use super::Error;
use std::hint::black_box;

/// Fails unless this thread rounds to nearest and keeps subnormal numbers, as every bound on doubles assumes.
/// The threads that it starts inherit both settings.
pub(super) fn check_standard() -> Result<(), Error> {
    let (one, tiny, least) = black_box((1.0, f64::EPSILON / 8.0, f64::from_bits(1)));
    // Bits are compared, since a processor that drops subnormal operands does so in comparisons too.
    let cause = if one + tiny != one || one - tiny != one {
        "changed the rounding mode"
    } else if (least + least).to_bits() != 2 {
        "turned off subnormal numbers, as loading a library built with -ffast-math can"
    } else {
        return Ok(());
    };
    Err(Error::Input(format!("no bound would hold: something in this process has {cause}")))
}
