//! An account of the memory that reading takes. A failed allocation aborts the process, so each step asks first.

use std::cell::Cell;

/// For each byte of text: the text, the copies made while it is decoded, and the names and comments that are kept.
pub(super) const TEXT_BYTES: u64 = 4;
/// For each line: where it starts, and what drawing it in a message takes.
pub(super) const LINE_BYTES: u64 = 128;
/// For each token: itself, its part of the tree, and the spare room of the list that grows to hold that part.
pub(super) const TOKEN_BYTES: u64 = 128;

#[derive(Clone, Debug)]
pub(super) struct Meter {
    allowed: u64,
    spent: Cell<u64>,
}

impl Meter {
    pub fn new(allowed: u64) -> Self {
        Meter { allowed, spent: Cell::new(0) }
    }

    pub fn room(&self) -> u64 {
        self.allowed.saturating_sub(self.spent.get())
    }

    /// Once this has failed, it always does.
    pub fn spend(&self, bytes: u64) -> Result<(), String> {
        self.spent.set(self.spent.get().saturating_add(bytes));
        if self.spent.get() <= self.allowed {
            return Ok(());
        }
        Err(format!("reading takes over {:.1e} bytes of memory (see --memory)", self.allowed as f64))
    }
}
