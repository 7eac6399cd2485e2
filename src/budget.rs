//! The time and memory that one claim or value may use. Every long loop polls it.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Why work ended before it had an answer. It says nothing about the mathematics.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The deadline passed.
    Time,
    /// One allocation of this many bytes would exceed the memory allowed.
    Memory(u128),
    /// A stated limit was reached. The text names it, as a clause: "the number has over 2^26 bits".
    Limit(String),
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Stop::Time => write!(f, "time ran out (see --timeout)"),
            Stop::Memory(bytes) => write!(f, "it needs {:.3e} bytes of memory (see --memory)", *bytes as f64),
            Stop::Limit(text) => f.write_str(text),
        }
    }
}

impl std::error::Error for Stop {}

/// The stack that is kept for the calls between two checks of it.
const STACK_MARGIN: usize = 256 << 10;

/// A deadline and a memory allowance. Clones share the progress they report, and are interrupted together.
#[derive(Clone, Debug)]
pub struct Budget {
    deadline: Option<Instant>,
    memory: u64,
    progress: Arc<AtomicU32>,
    is_interrupted: Arc<AtomicBool>,
}

impl Budget {
    /// A budget whose clock starts now.
    pub fn new(time: Duration, memory: u64) -> Self {
        let (progress, is_interrupted) = Default::default();
        Budget { deadline: Instant::now().checked_add(time), memory, progress, is_interrupted }
    }

    /// The budget of a side task that may last `time` from now. It is interrupted with this one.
    pub fn lasting(&self, time: Duration) -> Self {
        Budget { is_interrupted: self.is_interrupted.clone(), ..Budget::new(time, self.memory) }
    }

    /// Makes the deadline pass at once. Any thread may call it.
    pub fn interrupt(&self) {
        self.is_interrupted.store(true, Relaxed);
    }

    /// No deadline, and 4 GiB.
    pub fn generous() -> Self {
        Budget::new(Duration::MAX, 4 << 30)
    }

    /// Fails once the deadline has passed, or the stack is nearly used up. It reads the clock, so call it about once in a
    /// microsecond or less often.
    pub fn poll(&self) -> Result<(), Stop> {
        if self.remaining().is_zero() { Err(Stop::Time) } else { self.allow_stack(0) }
    }

    /// The time left.
    pub fn remaining(&self) -> Duration {
        if self.is_interrupted.load(Relaxed) {
            return Duration::ZERO;
        }
        self.deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()))
    }

    /// The memory allowed, in bytes.
    pub fn memory(&self) -> u64 {
        self.memory
    }

    /// Fails unless `bytes` fit. A failed allocation aborts the process, so ask first.
    pub fn allow(&self, bytes: u128) -> Result<(), Stop> {
        if bytes > u128::from(self.memory) { Err(Stop::Memory(bytes)) } else { Ok(()) }
    }

    /// Fails unless this thread has `bytes` of stack to spare. An overflow would abort the process.
    pub fn allow_stack(&self, bytes: usize) -> Result<(), Stop> {
        match stacker::remaining_stack() {
            Some(left) if left < bytes + STACK_MARGIN => {
                Err(Stop::Limit("written out, it is nested too deeply".into()))
            }
            _ => Ok(()),
        }
    }

    /// Records the share of the current long step that is done, from 0 to 1.
    pub fn report_progress(&self, share: f32) {
        self.progress.store(share.to_bits(), Relaxed);
    }

    /// The share last reported.
    pub fn progress(&self) -> f32 {
        f32::from_bits(self.progress.load(Relaxed))
    }
}
