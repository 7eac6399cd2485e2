//! Sparse matrices, their bases, and their lowest levels.

pub(super) mod basis;
pub(super) mod eigenvalue;
pub(super) mod exact_levels;
pub(super) mod sparse;
pub(super) mod zeros;
