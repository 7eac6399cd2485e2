//! Ranks, determinants, inverses and similarity.

pub(super) mod dense;
mod functions;
pub(super) mod separator;
