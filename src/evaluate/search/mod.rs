//! The search for an assignment at which a truth fails.

pub(super) mod counterexample;
pub(super) mod factorwise;
mod unity;
