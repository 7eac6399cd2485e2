//! A claim's text to the kernel's verdict.
//!
//! A text is a file whose last statement is meant, or only what follows `claim name`, as in `for x in Real: x^2 >= 0`.
//! A case is a value for each name of the `for` clauses, with `;` between them.

use certensor_kernel::work::{self, Stop};
use certensor_kernel::{Claim, Hint, Rejection, Step};
use certensor_search::{Lead, Miss};
use certensor_syntax::Program;

/// The units of work of one session.
const WORK: u64 = 24_000_000;

/// Runs `task` in a session of the kernel, which ends before the stack does.
pub fn session<T: Send>(units: u64, task: impl FnOnce() -> T + Send) -> Result<T, Stop> {
    session_with_stack(units, 64 << 20, task)
}

pub fn session_with_stack<T: Send>(units: u64, bytes: usize, task: impl FnOnce() -> T + Send) -> Result<T, Stop> {
    fn depth() -> usize {
        let marker = 0u8;
        std::ptr::from_ref(std::hint::black_box(&marker)).addr()
    }
    let run = || {
        let start = depth();
        work::session(units, move || depth().abs_diff(start) < bytes / 2, task)
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(bytes).spawn_scoped(scope, run);
        thread.expect("a thread starts").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

#[track_caller]
pub fn program(text: &str) -> Program {
    let source = if text.contains("claim ") { text.to_owned() } else { format!("claim it {text}") };
    Program::from_source("test.claims", &source, &[]).unwrap_or_else(|errors| panic!("{errors}"))
}

/// Runs `task` on the kernel's reading of a claim.
#[track_caller]
pub fn in_kernel<T: Send>(text: &str, task: impl FnOnce(&Claim) -> T + Send) -> Result<T, Stop> {
    let program = program(text);
    let statement = program.statements().last().expect("there is a claim");
    session(WORK, || task(&Claim::new(&program, statement, &|_, _, _| None)))
}

pub fn lead(is_proved: bool, case: &str) -> Lead {
    let case = case.split(';').map(str::trim).filter(|value| !value.is_empty()).map(String::from).collect();
    Lead { is_proved, case, has_poles: false }
}

/// Whether the search finds a certificate for the lead, which the kernel then accepts.
#[track_caller]
pub fn certified(text: &str, lead: &Lead) -> Result<(), Miss> {
    let verdict = in_kernel(text, |claim| {
        let theorem = claim.verify(&certensor_search::certify(claim, lead)?).map_err(Miss::Rejected)?;
        assert_eq!(theorem.is_proved(), lead.is_proved);
        Ok(())
    });
    verdict.unwrap_or(Err(Miss::TooDear))
}

#[track_caller]
pub fn assert_proved(text: &str, case: &str) {
    assert_eq!(certified(text, &lead(true, case)), Ok(()), "{text}");
}

#[track_caller]
pub fn assert_refuted(text: &str, case: &str) {
    assert_eq!(certified(text, &lead(false, case)), Ok(()), "{text}");
}

/// The search is told that a false or meaningless claim is true, and that poles may be left out.
#[track_caller]
pub fn assert_not_proved(text: &str, case: &str) {
    for has_poles in [false, true] {
        assert!(certified(text, &Lead { has_poles, ..lead(true, case) }).is_err(), "{text}");
    }
}

#[track_caller]
pub fn assert_not_refuted(text: &str, case: &str) {
    assert!(certified(text, &lead(false, case)).is_err(), "{text}");
}

/// The parts of a text between the separators that stand in no brackets.
fn outermost(text: &str, separator: char) -> Vec<&str> {
    let mut depth = 0;
    let ends = |c| {
        depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
        depth == 0 && c == separator
    };
    text.split(ends).map(str::trim).filter(|part| !part.is_empty()).collect()
}

/// A certificate that is written `rule{hint; hint} (step, step)`, where either bracket may be left out.
pub fn steps(script: &str) -> Step {
    let (head, then) = match outermost(script, ' ')[..] {
        [head] => (head, ""),
        [head, then] => (head, &then[1..then.len() - 1]),
        _ => panic!("`{script}` is no step"),
    };
    let (rule, hints) = head.strip_suffix('}').map_or((head, ""), |head| head.split_once('{').expect("it is opened"));
    Step {
        rule: certensor_search::rule_named(rule).expect("it is a rule"),
        hints: outermost(hints, ';').into_iter().map(|hint| Hint::Text(hint.to_owned())).collect(),
        then: outermost(then, ',').into_iter().map(steps).collect(),
    }
}

/// Whether these [`steps`] prove the claim or refute it.
#[track_caller]
pub fn followed(text: &str, script: &str) -> Result<bool, Rejection> {
    let verdict = in_kernel(text, |claim| claim.verify(&steps(script)).map(|theorem| theorem.is_proved()));
    verdict.unwrap_or(Err(Rejection(None, "the work ran out")))
}

/// The seeds of a random test that has `count` cases by default.
pub fn seeds(count: u64) -> std::ops::Range<u64> {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().expect("a whole number"));
    let first = setting("CERTENSOR_SEED", 0);
    first..first + count * setting("CERTENSOR_SCALE", 1)
}

/// The steps prove the first claim, and fail on the others.
#[track_caller]
pub fn assert_sharp(script: &str, claim: &str, near_misses: &[&str]) {
    assert_eq!(followed(claim, script), Ok(true), "{claim}");
    for near_miss in near_misses {
        assert!(followed(near_miss, script).is_err(), "{near_miss}");
    }
}

/// The steps of a theorem with no poles, whose case and needs evaluation settles.
pub fn theorem(case: &str, steps: &str) -> String {
    format!("theorem{{{case}}} (evaluate, evaluate, {steps})")
}
