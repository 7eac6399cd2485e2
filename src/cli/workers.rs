//! Runs tasks in parallel, each within its budget, and hands their results over in order.
//!
//! Each thread of one pool takes tasks from a queue, and helps with the parallel loops of the others once the queue is
//! empty. Were the tasks themselves stolen, a thread waiting inside one could start another and stall the first.

use super::Refusal;
use super::console::Console;
use crate::budget::{Budget, Stop};
use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

/// Terms are walked by recursion. Only the pages that are touched cost memory.
const STACK_BYTES: usize = 256 << 20;
/// How often the bar is drawn, and how long work must last to get one.
const TICK: Duration = Duration::from_millis(100);
/// How long past its deadline a task is waited for. One operation on huge numbers cannot be interrupted.
const GRACE: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub(super) struct Limits {
    /// Threads to use [default: all cores]
    #[arg(long, short, global = true, value_name = "N")]
    jobs: Option<NonZeroU16>,
    /// Time for each claim or value
    #[arg(long, global = true, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,
    /// Memory for each claim or value, such as 2GiB [default: half of what there is]
    #[arg(long, global = true, value_name = "SIZE", value_parser = size)]
    memory: Option<u64>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds =
        text.parse().ok().filter(|&seconds: &f64| seconds > 0.0).ok_or("write a positive number of seconds")?;
    Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

fn size(text: &str) -> Result<u64, &'static str> {
    parse_size::parse_size(text).ok().filter(|&bytes| bytes > 0).ok_or("write a size such as 500MB or 2GiB")
}

/// A task's value or the reason why it gave none, and the time that it took.
pub(super) type Finished<T> = (Result<T, String>, Duration);

enum Event<T> {
    Started(Instant, Budget),
    Finished(Finished<T>),
}

impl Limits {
    /// A budget whose clock starts now.
    pub fn budget(&self) -> Budget {
        Budget::new(self.timeout, self.memory.unwrap_or_else(|| installed_memory() / 2))
    }

    fn threads(&self) -> usize {
        self.jobs.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), |jobs| jobs.get().into())
    }

    /// Runs one piece of work that keeps its own budgets.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> Result<T, Refusal> {
        Ok(pool(self.threads())?.install(|| guarded(work))?)
    }

    /// Runs `work` on the index of each name, and calls `deliver` on this thread in the order of the names.
    pub fn run<T: Send + 'static>(
        &self,
        console: &Console,
        names: &[&str],
        work: impl Fn(usize, &Budget) -> T + Send + Sync + 'static,
        mut deliver: impl FnMut(usize, Finished<T>),
    ) -> Result<(), Refusal> {
        let (count, timeout, memory) = (names.len(), self.timeout, self.budget().memory());
        let (sender, events) = mpsc::channel();
        let queue = AtomicUsize::new(0);
        let drain = Arc::new(move || {
            for task in std::iter::repeat_with(|| queue.fetch_add(1, Relaxed)).take_while(|&task| task < count) {
                let (start, budget) = (Instant::now(), Budget::new(timeout, memory));
                // Sending fails only after this task has been given up.
                sender.send((task, Event::Started(start, budget.clone()))).ok();
                sender.send((task, Event::Finished((guarded(|| work(task, &budget)), start.elapsed())))).ok();
            }
        });
        let hire = |threads: usize| {
            let (pool, drain) = (pool(threads)?, drain.clone());
            pool.spawn_broadcast(move |_| drain());
            Ok::<_, Refusal>(pool)
        };
        let mut pools = vec![hire(self.threads())?];

        let (mut running, mut waiting) = (BTreeMap::new(), BTreeMap::new());
        let (mut delivered, mut last_tick) = (0, Instant::now());
        while delivered < count {
            match events.recv_timeout(TICK) {
                Ok((task, Event::Started(start, budget))) => {
                    running.insert(task, (start, budget));
                }
                Ok((task, Event::Finished(finished))) => {
                    waiting.extend(running.remove(&task).map(|_| (task, finished)))
                }
                // Only with no event pending is a task known to be still running.
                Err(_) => {
                    let overdue =
                        |_: &usize, (start, _): &mut (Instant, _)| start.elapsed().saturating_sub(GRACE) > timeout;
                    for (task, (start, _)) in running.extract_if(.., overdue) {
                        waiting.insert(task, (Err(Stop::Time.to_string()), start.elapsed()));
                        pools.push(hire(1)?);
                    }
                }
            }
            while let Some(finished) = waiting.remove(&delivered) {
                deliver(delivered, finished);
                delivered += 1;
            }
            if last_tick.elapsed() >= TICK {
                last_tick = Instant::now();
                let done = delivered + waiting.len();
                let begun: f64 = running.values().map(|(_, budget)| f64::from(budget.progress())).sum();
                let current = running
                    .iter()
                    .map(|(&task, (start, _))| format!("{} {} s", names[task], start.elapsed().as_secs()));
                let message = format!("{done}/{count}  {}", current.collect::<Vec<_>>().join(", "));
                console.show_progress((done as f64 + begun) / count as f64, message);
            }
        }
        Ok(())
    }
}

fn pool(threads: usize) -> Result<rayon::ThreadPool, Refusal> {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
    Ok(builder.build().map_err(|error| format!("cannot start threads (see --jobs): {error}"))?)
}

/// Turns a panic into a reason.
fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        format!("a bug in certensor stopped the work ({})", text.unwrap_or("no message"))
    })
}

/// The memory of the machine, or of its container if that is less. Where neither is known, 8 GiB.
fn installed_memory() -> u64 {
    let total = sysinfo::System::new().ok().map(|mut system| {
        system.refresh_memory();
        system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory).min(system.total_memory())
    });
    total.filter(|&bytes| bytes > 0).unwrap_or(8 << 30)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Barrier;

    fn results(jobs: u16, work: impl Fn(usize) -> usize + Send + Sync + 'static) -> Vec<Result<usize, String>> {
        let limits = Limits { jobs: NonZeroU16::new(jobs), timeout: Duration::from_millis(1), memory: None };
        let mut results = Vec::new();
        limits
            .run(&Console::new(), &["a", "b", "c"], move |task, _| work(task), |_, done| results.push(done.0))
            .unwrap();
        results
    }

    #[test]
    fn results_keep_their_order_when_the_first_finishes_late() {
        let both = Barrier::new(2);
        let work = move |task| {
            if task != 1 {
                both.wait();
            }
            task
        };
        assert_eq!(results(2, work), [Ok(0), Ok(1), Ok(2)]);
    }

    #[test]
    fn a_panic_costs_only_its_own_task() {
        let results = results(1, |task| if task == 1 { panic!("broken") } else { task });
        assert_eq!(results, [Ok(0), Err("a bug in certensor stopped the work (broken)".into()), Ok(2)]);
    }

    #[test]
    fn a_task_that_never_polls_is_given_up() {
        let never = Barrier::new(2);
        let work = move |task| {
            if task == 0 {
                never.wait();
            }
            task
        };
        assert_eq!(results(1, work), [Err(Stop::Time.to_string()), Ok(1), Ok(2)]);
    }
}
