//! Runs tasks in parallel, each within its budget, and hands their results over in order.
//!
//! Each thread of one pool takes tasks from a queue, and helps with the parallel loops of the others once the queue is
//! empty. Were the tasks themselves stolen, a thread waiting inside one could start another and stall the first.

use super::{Engine, Error, Limits, Progress};
use crate::budget::{Budget, Stop};
use std::collections::{BTreeMap, BTreeSet};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

/// How often the watcher is called, and how long work must last before it is.
pub(super) const TICK: Duration = Duration::from_millis(100);
/// How long past its deadline a task is waited for. One operation on huge numbers cannot be interrupted.
const GRACE: Duration = Duration::from_millis(600);

/// A task's value or the reason why it gave none, and the time that it took.
pub(crate) type Finished<T> = (Result<T, String>, Duration);

enum Event<T> {
    Started(Instant, Budget),
    Finished(Finished<T>),
}

impl Engine<'_> {
    /// Runs one piece of work that keeps its own budgets.
    pub(crate) fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> Result<T, Error> {
        self.limits.pool(self.limits.threads())?.install(|| guarded(work)).map_err(Error::Undecided)
    }

    /// Runs one task within one budget.
    pub(crate) fn run_one<T: Send + 'static>(
        &self,
        name: &str,
        work: impl Fn(&Budget) -> Result<T, Error> + Send + Sync + 'static,
    ) -> Result<T, Error> {
        let mut results = Vec::new();
        self.run(&[name], move |_, budget| work(budget), |_, (result, _)| results.push(result))?;
        results.remove(0).map_err(Error::Undecided)?
    }

    /// Runs `work` on the index of each name, and calls `deliver` on this thread in the order of the names.
    pub(crate) fn run<T: Send + 'static>(
        &self,
        names: &[&str],
        work: impl Fn(usize, &Budget) -> T + Send + Sync + 'static,
        mut deliver: impl FnMut(usize, Finished<T>),
    ) -> Result<(), Error> {
        let (count, limits, whole) = (names.len(), self.limits, self.limits.whole_call());
        let (parent, ceiling) = (whole.clone(), whole.ceiling());
        let (sender, events) = mpsc::channel();
        let perform = Arc::new(move |task: usize| {
            let (start, budget) = (Instant::now(), parent.lasting(limits.timeout).with_ceiling(ceiling));
            // Sending fails only after this task has been given up.
            sender.send((task, Event::Started(start, budget.clone()))).ok();
            sender.send((task, Event::Finished((guarded(|| work(task, &budget)), start.elapsed())))).ok();
        });
        let queue = Arc::new(AtomicUsize::new(0));
        let hire = |threads: usize| {
            let (pool, perform, queue, whole) = (limits.pool(threads)?, perform.clone(), queue.clone(), whole.clone());
            pool.spawn_broadcast(move |_| {
                let tasks = std::iter::repeat_with(|| queue.fetch_add(1, Relaxed));
                tasks.take_while(|&task| task < count && !whole.remaining().is_zero()).for_each(&*perform);
            });
            Ok::<_, Error>(pool)
        };
        let mut pools = vec![hire(limits.threads())?];

        let (mut running, mut waiting) = (BTreeMap::<_, (Instant, Budget)>::new(), BTreeMap::new());
        // Tasks that ran out of memory in company. Each is tried again alone, when the others are done.
        let (mut crowded_out, mut is_shared) = (BTreeSet::new(), count > 1 && limits.threads() > 1);
        let (mut delivered, mut last_tick) = (0, Instant::now());
        while delivered < count {
            if delivered + waiting.len() + crowded_out.len() == count
                && let Some(task) = crowded_out.pop_first()
            {
                let (pool, perform) = (limits.pool(limits.threads())?, perform.clone());
                pool.spawn(move || perform(task));
                is_shared = false;
            }
            match events.recv_timeout(TICK) {
                Ok((task, Event::Started(start, budget))) => {
                    running.insert(task, (start, budget));
                }
                Ok((task, Event::Finished(finished))) => match running.remove(&task) {
                    Some((_, budget)) if is_shared && budget.has_hit_ceiling() => drop(crowded_out.insert(task)),
                    known => waiting.extend(known.map(|_| (task, finished))),
                },
                // Only with no event pending is a task known to be still running.
                Err(_) => {
                    let overdue = |_: &usize, (start, _): &mut (Instant, _)| {
                        start.elapsed().saturating_sub(GRACE) > limits.timeout
                    };
                    for (task, (start, _)) in running.extract_if(.., overdue) {
                        waiting.insert(task, (Err(Stop::Time.to_string()), start.elapsed()));
                        // With no room for another thread, the queue waits for the old ones.
                        pools.extend(hire(1));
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
                self.watch(&Progress { share: (done as f64 + begun) / count as f64, message }, &whole)?;
            }
        }
        Ok(())
    }
}

impl Limits {
    /// Threads with the largest stacks for which there is room.
    pub(super) fn pool(&self, threads: usize) -> Result<rayon::ThreadPool, Error> {
        super::arithmetic::check_standard()?;
        let builder = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(self.stack_bytes());
        builder.build().map_err(|error| Error::Input(format!("cannot start threads (see --jobs): {error}")))
    }
}

/// Runs brief work that recurses, whatever stack the caller has.
pub(super) fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    Limits::default().pool(1)?.install(|| guarded(work)).map_err(Error::Undecided)
}

/// Turns a panic into a reason.
pub(super) fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        format!("a bug in certensor stopped the work ({})", text.unwrap_or("no message"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::num::NonZeroU16;
    use std::ops::ControlFlow;
    use std::sync::Barrier;

    fn results(jobs: u16, work: impl Fn(usize) -> usize + Send + Sync + 'static) -> Vec<Result<usize, String>> {
        let limits = Limits { jobs: NonZeroU16::new(jobs), timeout: Duration::from_millis(1), memory: None };
        let mut results = Vec::new();
        Engine::new(limits).run(&["a", "b", "c"], move |task, _| work(task), |_, done| results.push(done.0)).unwrap();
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
    fn a_watcher_ends_the_call_and_the_work() {
        let (sender, ended) = mpsc::channel();
        let engine = Engine::new(Limits { timeout: Duration::MAX, ..Limits::default() });
        let result = engine.watched_by(|_| ControlFlow::Break(())).run_one("endless", move |budget| {
            while budget.poll().is_ok() {
                std::thread::yield_now();
            }
            Ok(sender.send(()))
        });
        assert!(matches!(result, Err(Error::Interrupted)));
        assert_eq!(ended.recv(), Ok(()));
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
