//! Keeps work on one model within its memory, in the steps that cannot poll too: writing it as a tree or as text.

use super::Model;
use crate::budget::{Budget, Stop, resident_bytes};

/// Short texts are parsed however little memory is left.
const LEAST_BYTES: u64 = 1 << 20;
/// The code, stacks and allocator's pages that any work touches.
const THREAD_BYTES: u64 = 8 << 20;
/// What one number takes on its way into text, as a string or a JSON value and then in the whole.
const WRITTEN_BYTES: u128 = 256;

/// The budget of a task that runs alone. The process may grow by its memory, and not by a share for each thread.
pub(crate) fn alone(budget: &Budget) -> Budget {
    let ceiling = (resident_bytes() + THREAD_BYTES).saturating_add(budget.memory());
    budget.clone().with_ceiling(ceiling.min(budget.ceiling()))
}

/// What the task may still take, after all that it holds.
pub(crate) fn room(budget: &Budget) -> u64 {
    budget.memory().min(budget.ceiling().saturating_sub(resident_bytes())).max(LEAST_BYTES)
}

/// Fails unless `bytes` fit beside what the task holds already.
pub(crate) fn reserve(bytes: u128, budget: &Budget) -> Result<(), Stop> {
    budget.allow(bytes)?;
    if bytes <= u128::from(LEAST_BYTES) {
        return Ok(());
    }
    let lacking = bytes.saturating_sub(room(budget).into());
    if lacking > 0 { Err(Stop::Memory(u128::from(budget.memory()) + lacking)) } else { Ok(()) }
}

impl Model {
    /// Fails unless there is room to write it as JSON or as claims.
    pub(crate) fn reserve_text(&self, budget: &Budget) -> Result<(), Stop> {
        reserve(WRITTEN_BYTES * self.entries().count() as u128, budget)
    }
}
