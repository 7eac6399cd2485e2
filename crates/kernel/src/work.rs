//! Counted work, and the tables that live as long as one claim is looked at.
//!
//! Work is counted and not timed, so that a claim is rechecked on every run or on none. Running out unwinds to the
//! nearest [`attempt`] or [`session`], as cancellation does in `salsa`. That leaves the arithmetic free of `Result`s, and
//! it cannot give a verdict: a table gains an entry only when the entry is complete.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;

/// The units between two calls of the caller's poll. Every recursion spends one a level, so this bounds the stack too.
const POLL_PERIOD: u64 = 64;

/// The most values that are freed inside one another.
const MAX_FREEING_DEPTH: usize = 64;

/// Why work ended without an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The units were used up, or a number passed what the kernel holds.
    TooDear,
    /// The poll said so.
    Interrupted,
}

/// What one session has made.
#[derive(Default)]
pub(crate) struct Tables {
    pub terms: crate::term::Store,
    pub atoms: crate::number::Store,
    pub contexts: crate::evaluate::Store,
    pub automata: Vec<(crate::Goal, crate::chain::Plan, Rc<crate::chain::Automaton>)>,
    poll: Option<Rc<dyn Fn() -> bool>>,
}

thread_local! {
    static TABLES: RefCell<Tables> = RefCell::default();
    static LEFT: Cell<u64> = const { Cell::new(0) };
    static FREEING_DEPTH: Cell<usize> = const { Cell::new(0) };
    static UNFREED: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
}

pub(crate) fn tables<T>(access: impl FnOnce(&mut Tables) -> T) -> T {
    TABLES.with_borrow_mut(access)
}

/// Runs `work` with empty tables and `units` to spend, for as long as `may_go_on`. No term outlives it.
pub fn session<T>(units: u64, may_go_on: impl Fn() -> bool + 'static, work: impl FnOnce() -> T) -> Result<T, Stop> {
    let outer = (TABLES.replace(Tables { poll: Some(Rc::new(may_go_on)), ..Tables::default() }), LEFT.replace(units));
    let result = catch_unwind(AssertUnwindSafe(|| {
        crate::term::Store::start();
        work()
    }));
    TABLES.set(outer.0);
    LEFT.set(outer.1);
    result.map_err(|payload| *payload.downcast().unwrap_or_else(|panic| resume_unwind(panic)))
}

/// Runs `work`, unless it needs more than `units` of those that are left.
pub fn attempt<T>(units: u64, work: impl FnOnce() -> T) -> Option<T> {
    let kept = left().saturating_sub(units);
    LEFT.set(left() - kept);
    let result = catch_unwind(AssertUnwindSafe(work));
    LEFT.set(left() + kept);
    match result {
        Err(payload) if payload.downcast_ref() != Some(&Stop::TooDear) => resume_unwind(payload),
        result => result.ok(),
    }
}

/// The units that are left.
pub fn left() -> u64 {
    LEFT.get()
}

/// Counts work. A unit is about one product of two short terms.
pub fn spend(units: usize) {
    let before = left();
    let Some(after) = before.checked_sub(units as u64) else { give_up() };
    LEFT.set(after);
    if before / POLL_PERIOD != after / POLL_PERIOD && !tables(|tables| tables.poll.clone()).is_some_and(|poll| poll()) {
        resume_unwind(Box::new(Stop::Interrupted));
    }
}

/// Ends the current attempt.
pub fn give_up() -> ! {
    resume_unwind(Box::new(Stop::TooDear))
}

/// Frees a value in a bounded depth of stack. A long product is a chain of closures, and freeing cannot give up.
pub(crate) fn free(value: impl Any) {
    let depth = FREEING_DEPTH.get();
    if depth == MAX_FREEING_DEPTH {
        return UNFREED.with_borrow_mut(|unfreed| unfreed.push(Box::new(value)));
    }
    FREEING_DEPTH.set(depth + 1);
    drop(value);
    while let Some(deeper) = (depth == 0).then(|| UNFREED.with_borrow_mut(Vec::pop)).flatten() {
        drop(deeper);
    }
    FREEING_DEPTH.set(depth);
}
