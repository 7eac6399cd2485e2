//! Claims with unbounded names: the smallest sizes are tried, the kernel is asked for a proof, and more sizes are tried.

use super::trials::Trials;
use super::{Outcome, Verdict, real_length, recheck, recurrence};
use crate::budget::Budget;
use crate::syntax::{Program, Statement};
use std::time::Duration;

/// How long sizes are tried before a proof is sought, once there is a case, and how many.
const FIRST_LOOK: (Duration, usize) = (Duration::from_millis(100), 8);
/// The same after no proof was found.
const SECOND_LOOK: (Duration, usize) = (Duration::from_secs(3), 300);
/// The same after a counterexample, in search of an undefined case.
const LAST_LOOK: (Duration, usize) = (Duration::from_millis(400), 64);

/// The verdict on a statement with at least so many unbounded names. If `is_kept`, a certificate is kept as text.
pub(super) fn check(program: &Program, statement: &Statement, names: usize, is_kept: bool, budget: &Budget) -> Outcome {
    let mut trials = Trials::new(program, statement, names);
    let look = |trials: &mut Trials, (time, count): (Duration, usize), enough_cases: usize| {
        let is_wanted = |trials: &Trials| trials.count < count && trials.cases() < enough_cases;
        trials.run(time, budget, |trials| trials.fault.is_none() && is_wanted(trials));
    };
    look(&mut trials, SECOND_LOOK, 1);
    look(&mut trials, FIRST_LOOK, usize::MAX);
    let mut reason = "no size was found at which it has a case and holds".to_owned();
    if let (None, Some(total)) = (&trials.fault, trials.total.as_ref().filter(|total| total.has_case)) {
        let lead = Outcome { example: total.outcome.example.clone(), ..Verdict::Proved.into() };
        match recheck::prove(program, statement, lead.except_at(total.exceptions.clone()), is_kept, budget) {
            Ok(proof) => return proof,
            Err(miss) => reason = format!("no proof for every size: {miss}"),
        }
    }
    if trials.all_hold() {
        let brief = || budget.lasting(budget.remaining().min(SECOND_LOOK.0));
        match recurrence::settle(program, statement, &mut trials, budget) {
            Some(Outcome { verdict: Verdict::Undecided(why), .. }) => reason = why,
            Some(outcome) => return outcome,
            None => {
                if let Some(proof) = real_length::prove(program, statement, &brief()).filter(|_| trials.cases() > 0) {
                    return proof;
                }
            }
        }
    }
    look(&mut trials, SECOND_LOOK, usize::MAX);
    trials.run(LAST_LOOK.0, budget, |trials| trials.fault.is_some() && trials.count < LAST_LOOK.1);
    let proved_for = trials.proved_for();
    trials.fault.unwrap_or_else(|| Outcome { proved_for, ..trials.doubt.unwrap_or(Verdict::Undecided(reason).into()) })
}
