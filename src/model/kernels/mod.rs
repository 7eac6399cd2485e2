//! Models evaluated in floating point.
