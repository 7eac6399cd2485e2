//! Counts the work of a contraction against its budget.

use crate::budget::{Budget, Stop};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Multiply-adds done so far, out of a known total. Threads share it.
pub(super) struct Meter<'a> {
    pub budget: &'a Budget,
    total: f64,
    done: AtomicU64,
}

impl<'a> Meter<'a> {
    /// Progress is reported only for at least this many multiply-adds, so that a small contraction inside a long
    /// loop leaves the loop's progress alone.
    const WORTH_REPORTING: f64 = 1e6;

    /// A meter for `total` multiply-adds.
    pub fn new(budget: &'a Budget, total: f64) -> Self {
        Meter { budget, total, done: AtomicU64::new(0) }
    }

    /// Records `work` more multiply-adds, and fails if time has run out.
    pub fn advance(&self, work: u64) -> Result<(), Stop> {
        if self.total >= Self::WORTH_REPORTING {
            let done = self.done.fetch_add(work, Relaxed) + work;
            self.budget.report_progress((done as f64 / self.total).min(1.0) as f32);
        }
        self.budget.poll()
    }
}
