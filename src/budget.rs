//! The time and memory that one claim or value may use. Every long loop polls it.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Why work ended before it had an answer. It says nothing about the mathematics.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The deadline passed.
    Time,
    /// It needs at least this many bytes, which exceeds the memory allowed.
    Memory(u128),
    /// A stated limit was reached. The text names it, as a clause: "the number has over 2^26 bits".
    Limit(String),
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Stop::Time => write!(f, "time ran out (see --timeout)"),
            Stop::Memory(bytes) => write!(f, "it needs at least {:.1e} bytes of memory (see --memory)", *bytes as f64),
            Stop::Limit(text) => f.write_str(text),
        }
    }
}

impl std::error::Error for Stop {}

/// `None` in place of a [`Stop::Limit`], for an attempt that may be given up.
pub fn within_limits<T>(result: Result<T, Stop>) -> Result<Option<T>, Stop> {
    match result {
        Err(Stop::Limit(_)) => Ok(None),
        other => other.map(Some),
    }
}

/// The stack that is kept for the calls between two checks of it.
const STACK_MARGIN: usize = 256 << 10;

/// A deadline and a memory allowance. Clones share the progress they report, and are interrupted together.
#[derive(Clone, Debug)]
pub struct Budget {
    deadline: Option<Instant>,
    memory: u64,
    progress: Arc<AtomicU32>,
    is_interrupted: Arc<AtomicBool>,
    gauge: Arc<Gauge>,
}

/// Watches the memory that the process really holds. [`Budget::allow`] sees only estimates, and only those of one task.
#[derive(Debug)]
struct Gauge {
    ceiling: u64,
    start: Instant,
    /// When it was last read, in periods since the start, and the bytes held then.
    last_period: AtomicU64,
    last_bytes: AtomicU64,
    has_tripped: AtomicBool,
}

impl Gauge {
    const PERIOD_MILLISECONDS: u64 = 8;

    fn new(ceiling: u64) -> Arc<Self> {
        let (last_period, has_tripped) = Default::default();
        Arc::new(Gauge { ceiling, start: Instant::now(), last_period, last_bytes: u64::MAX.into(), has_tripped })
    }

    /// Trips only while memory grows: an allocator is slow to give back what an earlier task has freed.
    fn read(&self, now: Instant) -> Result<(), Stop> {
        let period = now.duration_since(self.start).as_millis() as u64 / Self::PERIOD_MILLISECONDS;
        if period > self.last_period.load(Relaxed) {
            self.last_period.store(period, Relaxed);
            let bytes = resident_bytes();
            self.has_tripped.fetch_or(bytes > self.last_bytes.swap(bytes, Relaxed).max(self.ceiling), Relaxed);
        }
        if self.has_tripped.load(Relaxed) { Err(Stop::Memory(self.ceiling.into())) } else { Ok(()) }
    }
}

/// The memory that the process holds, or 0 where that is not known.
pub fn resident_bytes() -> u64 {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem as u64)
}

impl Budget {
    /// A budget whose clock starts now.
    pub fn new(time: Duration, memory: u64) -> Self {
        let (progress, is_interrupted) = Default::default();
        Budget {
            deadline: Instant::now().checked_add(time),
            memory,
            progress,
            is_interrupted,
            gauge: Gauge::new(u64::MAX),
        }
    }

    /// This budget for a new task, which also ends if the whole process grows past `ceiling` bytes.
    pub fn with_ceiling(self, ceiling: u64) -> Self {
        Budget { gauge: Gauge::new(ceiling), ..self }
    }

    /// The size of the process at which it ends.
    pub fn ceiling(&self) -> u64 {
        self.gauge.ceiling
    }

    /// Whether the process has grown past the ceiling, perhaps through another task.
    pub fn has_hit_ceiling(&self) -> bool {
        self.gauge.has_tripped.load(Relaxed)
    }

    /// The budget of a side task that may last `time` from now. It is interrupted with this one.
    pub fn lasting(&self, time: Duration) -> Self {
        Budget { deadline: Instant::now().checked_add(time), progress: Arc::default(), ..self.clone() }
    }

    /// Makes the deadline pass at once. Any thread may call it.
    pub fn interrupt(&self) {
        self.is_interrupted.store(true, Relaxed);
    }

    /// No deadline, and 4 GiB.
    pub fn generous() -> Self {
        Budget::new(Duration::MAX, 4 << 30)
    }

    /// Fails once the deadline has passed, or memory or the stack is nearly used up. It reads the clock, so call it about
    /// once in a microsecond or less often.
    pub fn poll(&self) -> Result<(), Stop> {
        let now = Instant::now();
        if self.is_interrupted.load(Relaxed) || self.deadline.is_some_and(|deadline| deadline <= now) {
            return Err(Stop::Time);
        }
        self.gauge.read(now)?;
        self.allow_stack(0)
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
