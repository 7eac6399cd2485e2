//! Work of many steps, between which the calling thread has a part to play.

use super::workers::{TICK, guarded};
use super::{Engine, Error, Progress};
use crate::budget::{Budget, Stop};
use std::ops::Range;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

/// The calling thread, as the work sees it. It answers questions of type `Q` with an `A`.
pub(super) struct Caller<Q, A, T> {
    messages: Sender<Message<Q, A, T>>,
    timeout: Duration,
    whole: Budget,
}

enum Message<Q, A, T> {
    Question(Q, Sender<A>),
    Done(Result<T, Error>),
}

impl<Q, A, T> Caller<Q, A, T> {
    /// A budget whose clock starts now.
    pub fn budget(&self) -> Budget {
        self.whole.lasting(self.timeout)
    }

    /// Waits for the answer. It fails if the caller has gone.
    pub fn ask(&self, question: Q) -> Result<A, Stop> {
        let (reply, answer) = mpsc::channel();
        self.messages.send(Message::Question(question, reply)).ok().and_then(|()| answer.recv().ok()).ok_or(Stop::Time)
    }
}

impl Engine<'_> {
    /// Runs work that keeps its own budgets, and answers its questions on this thread.
    pub(super) fn converse<Q: Send + 'static, A: Send + 'static, T: Send + 'static>(
        &self,
        name: &str,
        mut answer: impl FnMut(Q) -> A,
        work: impl FnOnce(&Caller<Q, A, T>) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let ((messages, inbox), whole, start) = (mpsc::channel(), self.limits.whole_call(), Instant::now());
        let caller = Caller { messages, timeout: self.limits.timeout, whole: whole.clone() };
        let pool = self.limits.pool(self.limits.threads())?;
        pool.spawn(move || {
            let result = guarded(|| work(&caller)).unwrap_or_else(|reason| Err(Error::Undecided(reason)));
            // Sending fails only after an interrupt.
            caller.messages.send(Message::Done(result)).ok();
        });
        let watch =
            || self.watch(&Progress { share: 0.0, message: format!("{name} {} s", start.elapsed().as_secs()) }, &whole);
        loop {
            match inbox.recv_timeout(TICK) {
                Ok(Message::Done(result)) => return result,
                Ok(Message::Question(question, reply)) => {
                    let answer = answer(question);
                    // Whatever cut the answer short must end the work before the work can use it.
                    watch()?;
                    reply.send(answer).ok();
                }
                Err(_) => watch()?,
            }
        }
    }

    /// Runs `work` with all the threads on ranges that cover `0..count`, within one budget. The ranges start at `least`
    /// long, and grow while they take little time.
    pub(super) fn in_steps(
        &self,
        count: usize,
        least: usize,
        mut work: impl FnMut(Range<usize>) -> Result<(), Error> + Send,
    ) -> Result<(), Error> {
        let (pool, budget) = (self.limits.pool(self.limits.threads())?, self.limits.budget());
        let (mut done, mut length, mut last_tick) = (0, least, Instant::now());
        while done < count {
            budget.poll()?;
            if last_tick.elapsed() >= TICK {
                last_tick = Instant::now();
                self.watch(
                    &Progress { share: done as f64 / count as f64, message: format!("{done}/{count}") },
                    &budget,
                )?;
            }
            let (start, end) = (Instant::now(), count.min(done + length));
            pool.install(|| guarded(|| work(done..end))).map_err(Error::Undecided)??;
            done = end;
            length *= if start.elapsed() < TICK / 8 { 8 } else { 1 };
        }
        Ok(())
    }
}
