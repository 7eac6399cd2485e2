//! Machines that equal an MPS or a Jastrow state exactly, and the claims that show it.

pub mod gadgets;
pub mod jastrow;
pub mod mps;
pub mod table;

use crate::budget::{Budget, Stop};
use crate::entry::Entry;

/// An entry, or 0 if the engine finds it to be.
fn settled(entry: Entry, budget: &Budget) -> Result<Entry, Stop> {
    let is_plain = entry.fraction().is_some() || entry.ball(gadgets::PRECISION, budget)?.excludes_zero();
    Ok(if is_plain { entry } else { entry.folded(budget) })
}
