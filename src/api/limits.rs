//! What a call may use.

use crate::budget::{Budget, resident_bytes};
use std::num::NonZeroU16;
use std::sync::LazyLock;
use std::time::Duration;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

// Finding these reads several files, which takes longer than a small claim does.
static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
static MEMORY: LazyLock<u64> = LazyLock::new(installed_memory);

/// The most stack for a thread. Terms are walked by recursion, and only the pages that are touched cost memory.
const STACK_BYTES: u64 = 256 << 20;
/// The least address space for a thread, an eighth of which is its stack.
const SPACE_PER_THREAD: u64 = 64 << 20;
/// What a call may take beyond the allowances of its tasks.
const OVERHEAD_BYTES: u64 = 256 << 20;
/// What reading may take however little a claim may. The program itself is larger.
const LEAST_READING_BYTES: u64 = 4 << 20;

/// The command's `--jobs`, `--timeout` and `--memory`, with the same defaults.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The threads to use; by default one for each core.
    pub jobs: Option<NonZeroU16>,
    /// The time for each claim or value; by default a minute.
    pub timeout: Duration,
    /// The bytes for each claim or value, and for reading; by default half of what the machine, container or job has.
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
        Budget::new(self.timeout, self.memory()).with_ceiling(self.ceiling())
    }

    fn memory(&self) -> u64 {
        self.memory.unwrap_or_else(|| usable_memory() / 2).min(usable_memory())
    }

    /// The memory for all the claims files of a call.
    pub(super) fn reading_memory(&self) -> u64 {
        self.memory().max(LEAST_READING_BYTES)
    }

    /// The size of the process at which work that starts now is stopped.
    fn ceiling(&self) -> u64 {
        let allowed = self.memory().saturating_mul(self.threads() as u64);
        allowed.saturating_add(resident_bytes() + OVERHEAD_BYTES).min(usable_memory() / 8 * 7)
    }

    /// A budget with no deadline, through which those of all the tasks of a call are interrupted.
    pub(super) fn whole_call(&self) -> Budget {
        self.budget().lasting(Duration::MAX)
    }

    pub(crate) fn threads(&self) -> usize {
        let wanted = self.jobs.map_or_else(|| *CORES, |jobs| jobs.get().into());
        (wanted as u64).min(address_space() / SPACE_PER_THREAD).max(1) as usize
    }

    pub(super) fn stack_bytes(&self) -> usize {
        let space = address_space();
        // The allocator may have reserved most of it already.
        let taken = (space < u64::MAX).then(memory_stats::memory_stats).flatten().map_or(0, |stats| stats.virtual_mem);
        let room = (space / 8).min(space.saturating_sub(taken as u64) / 2);
        STACK_BYTES.min(room / self.threads() as u64) as usize
    }
}

/// Most of a limited address space goes to stacks, the allocator's gaps and the spare capacity of growing tables.
fn usable_memory() -> u64 {
    (*MEMORY).min(address_space() / 3)
}

/// What `ulimit -v` and `ulimit -d` allow.
fn address_space() -> u64 {
    #[cfg(unix)]
    let limits = [rlimit::Resource::AS, rlimit::Resource::DATA].map(|resource| resource.get_soft().ok());
    #[cfg(not(unix))]
    let limits: [Option<u64>; 0] = [];
    limits.into_iter().flatten().min().unwrap_or(u64::MAX)
}

/// The memory of the machine, or the least that any control group around the process allows, as those of a container
/// and of a SLURM job do. Where none of that is known, 8 GiB.
fn installed_memory() -> u64 {
    let total = System::new().ok().map(|mut system| {
        system.refresh_memory();
        let nested = sysinfo::get_current_pid().ok().and_then(|pid| {
            let nothing = ProcessRefreshKind::nothing().without_tasks();
            system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing);
            system.process(pid)?.cgroup_limits()
        });
        let groups = nested.into_iter().chain(system.cgroup_limits());
        groups.map(|limits| limits.total_memory).fold(system.total_memory(), u64::min)
    });
    total.filter(|&bytes| bytes > 0).unwrap_or(8 << 30)
}
