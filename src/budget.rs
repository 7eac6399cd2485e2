//! The time and memory that one claim or value may use. Every long loop polls it.

use cpu_time::ThreadTime;
use std::cell::Cell;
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
    extension: Option<Extension>,
}

/// Lets a side task pass its deadline until the processor has given it as much time as it was promised.
#[derive(Clone, Debug)]
struct Extension {
    /// The deadline of the whole task, which nothing extends.
    limit: Option<Instant>,
    /// The nanoseconds that threads have worked on the whole task, and their count at which the side task ends.
    worked: Arc<AtomicU64>,
    promised: u64,
}

impl Extension {
    /// Reading a thread's clock is a system call, so it is done this often.
    const PERIOD: Duration = Duration::from_millis(1);

    /// Credits this task with the work of this thread since its clock was last read, as a sampling profiler would.
    fn count_work(&self, now: Instant) {
        thread_local!(static LAST: Cell<Option<(Instant, ThreadTime)>> = const { Cell::new(None) });
        let last = LAST.get();
        if last.is_none_or(|(read, _)| now >= read + Self::PERIOD) {
            let clock = ThreadTime::now();
            LAST.set(Some((now, clock)));
            let work = last.map_or(Duration::ZERO, |(_, earlier)| clock.duration_since(earlier));
            self.worked.fetch_add(work.as_nanos() as u64, Relaxed);
        }
    }

    fn lasting(&self, time: Duration) -> Self {
        self.count_work(Instant::now());
        let promised = self.worked.load(Relaxed).saturating_add(time.as_nanos().try_into().unwrap_or(u64::MAX));
        Extension { promised, ..self.clone() }
    }

    fn remaining(&self, now: Instant) -> Duration {
        self.count_work(now);
        Duration::from_nanos(self.promised.saturating_sub(self.worked.load(Relaxed))).min(until(self.limit, now))
    }
}

fn until(deadline: Option<Instant>, now: Instant) -> Duration {
    deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(now))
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
            extension: None,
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
        let extension = self.extension.as_ref().map(|extension| extension.lasting(time));
        Budget { deadline: Instant::now().checked_add(time), progress: Arc::default(), extension, ..self.clone() }
    }

    /// This budget, for work whose result is kept and compared. A side task then makes up for the time that it waited
    /// for a processor, so the machine's load does not decide whether it finishes. The deadline of the whole stays.
    pub fn steady(&self) -> Self {
        Budget {
            extension: Some(Extension { limit: self.deadline, worked: Arc::default(), promised: 0 }),
            ..self.clone()
        }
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
        let is_extended = self.extension.as_ref().is_some_and(|extension| !extension.remaining(now).is_zero());
        if self.is_interrupted.load(Relaxed) || !is_extended && self.deadline.is_some_and(|deadline| deadline <= now) {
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
        let now = Instant::now();
        until(self.deadline, now)
            .max(self.extension.as_ref().map_or(Duration::ZERO, |extension| extension.remaining(now)))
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

#[cfg(test)]
mod tests {
    use super::*;

    const SHARE: Duration = Duration::from_millis(100);

    #[test]
    fn waiting_uses_up_no_share_of_a_steady_budget_and_work_does() {
        let wholes = [Budget::generous(), Budget::generous().steady(), Budget::new(SHARE, 0).steady()];
        let [plain, steady, overdue] = wholes.map(|whole| whole.lasting(SHARE));
        std::thread::sleep(2 * SHARE);
        assert_eq!([plain.poll(), steady.poll(), overdue.poll()], [Err(Stop::Time), Ok(()), Err(Stop::Time)]);
        assert_eq!(std::iter::repeat_with(|| steady.poll()).find(Result::is_err), Some(Err(Stop::Time)));
    }
}
