//! Long sums, products and maxima: lowered to networks, then contracted, swept, merged or enumerated.

pub(super) mod accumulator;
pub(super) mod contraction;
pub(super) mod extremes;
pub(super) mod fold;
pub(super) mod lowering;
pub(super) mod merged;
pub(super) mod rows;
mod sources;
pub(super) mod sweeping;
