//! Claims with unbounded names: the smallest sizes are tried, the kernel is asked for a proof, and more sizes are tried.

use super::recheck::Request;
use super::trials::Trials;
use super::{Outcome, Verdict, claim, recheck};
use std::time::Duration;

/// How long sizes are tried before a proof is sought, once there is a case, and how many.
const FIRST_LOOK: (Duration, usize) = (Duration::from_millis(100), 8);
/// The same after a brief search for a proof.
const MIDDLE_LOOK: (Duration, usize) = (Duration::from_millis(800), 64);
/// The same after no proof was found.
const SECOND_LOOK: (Duration, usize) = (Duration::from_secs(3), 300);
/// The same if an automaton has shown that some size fails.
const LONG_LOOK: (Duration, usize) = (Duration::MAX, 5000);
/// The same after a counterexample, in search of an undefined case.
const LAST_LOOK: (Duration, usize) = (Duration::from_millis(400), 64);

/// The verdict on a statement with at least so many unbounded names.
pub(super) fn check(request: Request, names: usize) -> Outcome {
    let Request { program, statement, budget, .. } = request;
    let mut trials = Trials::new(program, statement, names);
    let look = |trials: &mut Trials, (time, count): (Duration, usize)| {
        trials.run(time, budget, |trials| trials.fault.is_none() && trials.count < count);
    };
    trials.run(SECOND_LOOK.0, budget, |trials| {
        trials.fault.is_none() && trials.count < SECOND_LOOK.1 && !trials.has_case()
    });
    look(&mut trials, FIRST_LOOK);
    // Among several names a small counterexample comes late, and should not wait for a long search for a proof.
    if let (None, Some(guess), 2..) = (&trials.fault, trials.guess(), names) {
        match request.prove(guess, recheck::SEARCH_WORK) {
            Ok(proof) => return proof,
            Err(_) => look(&mut trials, MIDDLE_LOOK),
        }
    }
    let (mut reason, mut second_look) = ("no size was found at which it has a case".to_owned(), SECOND_LOOK);
    if let (None, Some(guess)) = (&trials.fault, trials.guess()) {
        match request.prove(guess, recheck::PROVING_WORK) {
            Ok(proof) => return proof,
            Err(failure) if failure.fails_late => (reason, second_look) = (failure.reason, LONG_LOOK),
            Err(failure) => reason = failure.reason,
        }
    } else if trials.fault.is_none() && recheck::has_no_case(program, statement, budget) {
        return claim::without_case(statement);
    }
    trials.look_closely();
    look(&mut trials, second_look);
    trials.run(LAST_LOOK.0, budget, |trials| trials.fault.is_some() && trials.count < LAST_LOOK.1);
    let proved_for = trials.proved_for();
    let doubt = trials.doubt.filter(|_| proved_for.is_none());
    trials.fault.unwrap_or_else(|| Outcome { proved_for, ..doubt.unwrap_or(Verdict::Undecided(reason).into()) })
}
