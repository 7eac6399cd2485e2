//! What a call may use.

use crate::budget::Budget;
use std::num::NonZeroU16;
use std::sync::LazyLock;
use std::time::Duration;

// Finding these reads several files, which takes longer than a small claim does.
static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
static MEMORY: LazyLock<u64> = LazyLock::new(installed_memory);

/// The command's `--jobs`, `--timeout` and `--memory`, with the same defaults.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The threads to use; by default one for each core.
    pub jobs: Option<NonZeroU16>,
    /// The time for each claim or value; by default a minute.
    pub timeout: Duration,
    /// The bytes for each claim or value; by default half of what the machine or its container has.
    pub memory: Option<u64>,
}

impl Default for Limits {
    fn default() -> Self {
        Limits { jobs: None, timeout: Duration::from_secs(60), memory: None }
    }
}

impl Limits {
    /// A timeout as a user gives it.
    pub(crate) fn seconds(seconds: f64) -> Result<Duration, &'static str> {
        let timeout = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
        if seconds > 0.0 { Ok(timeout) } else { Err("write a positive number of seconds") }
    }

    /// An amount of memory as a user gives it.
    pub(crate) fn size(text: &str) -> Result<u64, &'static str> {
        parse_size::parse_size(text).ok().filter(|&bytes| bytes > 0).ok_or("write a size such as 500MB or 2GiB")
    }

    /// A budget whose clock starts now.
    pub(crate) fn budget(&self) -> Budget {
        Budget::new(self.timeout, self.memory.unwrap_or_else(|| *MEMORY / 2))
    }

    /// A budget with no deadline, through which those of all the tasks of a call are interrupted.
    pub(super) fn whole_call(&self) -> Budget {
        self.budget().lasting(Duration::MAX)
    }

    pub(crate) fn threads(&self) -> usize {
        self.jobs.map_or_else(|| *CORES, |jobs| jobs.get().into())
    }
}

/// The memory of the machine, or of its container if that is less. Where neither is known, 8 GiB.
fn installed_memory() -> u64 {
    let total = sysinfo::System::new().ok().map(|mut system| {
        system.refresh_memory();
        system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory).min(system.total_memory())
    });
    total.filter(|&bytes| bytes > 0).unwrap_or(8 << 30)
}
