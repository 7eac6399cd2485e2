//! Tables of values over a few variables.

pub(super) mod exponential;
pub(super) mod fractions;
pub(super) mod logarithm;
pub(super) mod table;
