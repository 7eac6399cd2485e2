//! Tables of values over a few variables.

mod columns;
pub(super) mod exponential;
pub(super) mod fractions;
pub(super) mod logarithm;
pub(super) mod packed;
pub(super) mod table;
mod vectors;
pub(super) mod waves;
