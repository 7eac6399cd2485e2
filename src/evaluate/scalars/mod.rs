//! One number at a time: its forms, its arithmetic and its functions.

pub(super) mod functions;
pub(super) mod known;
pub(super) mod numbers;
pub(super) mod scalar;
