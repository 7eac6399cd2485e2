//! Ranks, determinants, inverses and similarity.

pub(super) mod dense;
pub(super) mod separator;
