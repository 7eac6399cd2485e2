//! Sums, products and matrices of any size. `tests/claims/any_size.claims` has each claim with its nearest false one.

use crate::support::{followed, program, session};
use certensor_kernel::{Claim, Goal, Hint, Rejection, Step};
use certensor_search::{as_text, prove_along};
use certensor_syntax::{Program, Role, Statement};

/// The work after which the search for a proof of a false claim is ended, and that for a true one.
const WORK: [u64; 2] = [1_500_000, 24_000_000];

/// That all a claim evaluates has a value, and that it holds.
fn goals(claim: &Claim) -> Option<[Goal; 2]> {
    Some(claim.truths()?.map(|truth| Goal::new(claim.context(), truth).expect("it is closed")))
}

/// A step with its hints as text, which outlives its session.
struct Written(certensor_kernel::Rule, Vec<String>, Vec<Written>);

impl Written {
    fn new(step: &Step) -> Written {
        let hints = step.hints.iter().map(|hint| as_text(hint).expect("it can be written"));
        Written(step.rule, hints.collect(), step.then.iter().map(Written::new).collect())
    }

    fn follow(&self, goal: Goal) -> Result<(), Rejection> {
        let goals = goal.apply(self.0, &Vec::from_iter(self.1.iter().cloned().map(Hint::Text)))?;
        let mut steps = self.2.iter().cycle();
        goals
            .into_iter()
            .try_for_each(|goal| steps.next().ok_or(Rejection(Some(self.0), "a goal is left"))?.follow(goal))
    }
}

/// Whether the search finds a proof. Its text must then serve in another session.
pub fn is_proved(program: &Program, statement: &Statement, work: u64) -> bool {
    let goals = || goals(&Claim::new(program, statement, &|_, _, _| None));
    let search =
        || goals()?.into_iter().map(|goal| prove_along(goal).as_ref().map(Written::new)).collect::<Option<Vec<_>>>();
    let Ok(Some(steps)) = session(work, search) else { return false };
    let follow = || goals().unwrap().into_iter().zip(&steps).try_for_each(|(goal, step)| step.follow(goal));
    assert_eq!(session(4 * work, follow), Ok(Ok(())), "{}", program.text(statement.span));
    true
}

/// The names of the true claims of a file that are not proved, and of the false ones that are.
pub fn misjudged(text: &str) -> Vec<String> {
    let program = program(text);
    let is_wrong = |statement: &&Statement| {
        let is_true = statement.role == Role::Claim;
        is_proved(&program, statement, WORK[usize::from(is_true)]) != is_true
    };
    program.statements().iter().filter(is_wrong).map(|statement| statement.name.clone()).collect()
}

#[test]
fn the_true_claims_are_proved_and_their_neighbours_are_not() {
    assert_eq!(misjudged(include_str!("../../../../tests/claims/any_size.claims")), [""; 0]);
}

/// The steps prove the claim, and fail on each of the others.
#[track_caller]
fn assert_sharp(case: &str, steps: &str, clauses: &str, claim: &str, others: &[&str]) {
    let script = format!("theorem{{{case}}} (evaluate, evaluate, evaluate (split ({steps})))");
    assert_eq!(followed(&format!("{clauses}: {claim}"), &script), Ok(true));
    for other in others {
        assert!(followed(&format!("{clauses}: {other}"), &script).is_err(), "{other}");
    }
}

#[test]
fn an_induction_needs_its_start_and_each_step() {
    let claim = |body: &str| format!("all({body} for m in range(n))");
    let others = ["sum(2*k for k in range(m)) == m^2 - m + 1", "sum(2*k for k in range(m)) == m^3 - m"].map(claim);
    let steps = "induction (evaluate, split (split (evaluate)))";
    let gauss = claim("sum(2*k for k in range(m)) == m^2 - m");
    assert_sharp("1", steps, "for n in at_least(1)", &gauss, &others.each_ref().map(String::as_str));
}

#[test]
fn congruence_needs_the_same_ranges_in_a_true_order() {
    let claim = |end: &str| format!("sum(sum(1 if j == k else 0 for j in range(n)) for k in range(n^2)) == {end}");
    let exchanged = claim("sum(sum(1 if j == k else 0 for k in range(n^2)) for j in range(n))");
    let other = claim("sum(sum(1 if j == k else 0 for k in range(n^2)) for j in range(n^3))");
    assert_sharp("1", "congruence{1; 0} (evaluate)", "for n in at_least(1)", &exchanged, &[&other]);
    for order in ["0; 1", "0; 0", "1; 1", "1; 2", "1; 0; 2"] {
        let script = format!("theorem{{1}} (evaluate, evaluate, evaluate (split (congruence{{{order}}} (evaluate))))");
        assert!(followed(&format!("for n in at_least(1): {other}"), &script).is_err(), "{order}");
    }
}

#[test]
fn an_instance_must_lie_in_the_range_of_its_law() {
    let clauses = |end| format!("for n in at_least(2) for x in Real^n if all(x[k] == 0 for k in range({end}))");
    let script = "theorem{2; [0, 0]} (evaluate, evaluate, evaluate (split (split (instance{0; n_s0 - 1} (evaluate)))))";
    assert_eq!(followed(&format!("{}: x[n - 1] == 0", clauses("n")), script), Ok(true));
    assert!(followed(&format!("{}: x[n - 1] == 0", clauses("n - 1")), script).is_err());
}
