//! Machines that equal an MPS or a Jastrow state exactly, and the proofs that they do.

mod effects;
mod gadgets;
pub mod jastrow;
pub mod mps;
pub mod table;

pub(super) use gadgets::pair_weights;
