//! Rigorous enclosures of real and complex numbers, at any precision.
//!
//! **The contract.** A result holds the true value for every point of the inputs at which the operation is defined.
//! No operation fails: where an input may hold a pole or a logarithm of 0, or a value passes about `2^(2^30)`, the
//! result is not finite. A predicate is true only when it is proved. Precisions are in bits.
//!
//! A [`RealBall`] is two endpoints and a [`Ball`] is a rectangle. A midpoint and a radius would halve the work at high
//! precision, but would overestimate the wide intervals of a subdivision, and could not say that `x^2` is at least 0.
//! Discs would multiply better, but could not say that a number is exactly real, which settles the side of a cut:
//! `sqrt(-4)` is exactly `2i`, while the root of a ball around -4 must hold both `2i` and `-2i`.

mod complex;
mod decimal;
mod dense;
mod doubles;
mod fixed;
mod functions;
mod power;
mod real;
mod real_functions;
mod rounding;
#[cfg(test)]
mod tests;

pub use complex::{Ball, Balls};
pub use decimal::{Decimal, DecimalPart};
pub use dense::{entry_of_dense, from_dense, to_dense};
pub use real::RealBall;

/// The precision for the steps of a formula whose result is wanted to `prec` bits.
fn guarded(prec: u32) -> u32 {
    prec.saturating_add(12)
}
