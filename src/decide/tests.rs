//! Each route to a proof, by itself. In a whole check a counterexample is often found first, and would hide its faults.

use super::claim::truth;
use super::prover::{Goal, IN_SYMBOLS, Prover};
use crate::budget::Budget;
use crate::evaluate::{Effort, Evaluator};
use crate::expand::Expander;
use crate::syntax::Program;

/// The program of some statements, which may use the domains `bit` and `pm`.
pub(super) fn program(statements: &str) -> Program {
    let text = format!("let bit = {{0, 1}}\nlet pm = {{-1, 1}}\n{statements}");
    Program::from_source("test.claims", &text, &[]).unwrap_or_else(|errors| panic!("{errors}"))
}

/// A way to a proof of a claim's text.
type Route = fn(&Program, &Budget) -> bool;

const BY_CASES: Route = |program, budget| {
    let mut expander = Expander::new(program, budget);
    let Ok(cases) = expander.cases(&program.statements()[0], &[]) else { panic!("it has no meaning") };
    let mut prover = Prover::new(&mut expander.terms, budget);
    cases.cases.iter().all(|case| prover.holds_in_each_case(Goal::new(case.guard, truth(case)), IN_SYMBOLS[0]).unwrap())
};

const BY_KERNEL: Route = |program, budget| {
    let request = super::Request { program, statement: &program.statements()[0], is_kept: false, budget };
    super::by_kernel(request, None, super::recheck::SEARCH_WORK).is_some()
};

/// In each claim, `?` stands for a text that makes it true, and then for one that makes it false.
#[track_caller]
fn assert_tells_apart(route: Route, claims: &[(&str, &str, &str)]) {
    let mut faults = Vec::new();
    for (claim, right, wrong) in claims {
        for (claim, is_true) in [(claim.replace('?', right), true), (claim.replace('?', wrong), false)] {
            faults.extend(
                (route(&program(&format!("claim it {claim}")), &Budget::generous()) != is_true).then_some(claim),
            );
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn images_decide_sums_of_roots_of_unity() {
    const BY_IMAGES: Route = |program, budget| {
        let mut expander = Expander::new(program, budget);
        let Ok(cases) = expander.cases(&program.statements()[0], &[]) else { panic!("it has no meaning") };
        let mut evaluator = Evaluator::new(&mut expander.terms, Effort::LEAST, budget);
        evaluator.holds_by_images(truth(&cases.cases[0])).unwrap().is_some()
    };
    assert_tells_apart(
        BY_IMAGES,
        &[
            (": sum(1/sin(pi*k/1001)^2 for k in range(?, 1001)) == 334000", "1", "2"),
            (": sum(exp(2*pi*i*k^2/211) for k in range(211)) == ?*sqrt(211)", "i", "-i"),
            (": sum(abs(1 + exp(2*pi*i*k/300))^4 for k in range(300)) == 1800 + ?", "0", "1e-30"),
            (": prod(2*cos(pi*k/211) for k in range(1, 211)) == ?", "-1", "1"),
            (": sum(im(exp(2*pi*i*j*k/101))^2 for j in range(101) for k in range(101)) == ?", "5000 + 50", "5000"),
        ],
    );
}

#[test]
fn cases_cover_the_domain() {
    assert_tells_apart(
        BY_CASES,
        &[
            ("for x in interval(-1, 3): abs(x + 1/2) ? 7/2", "<=", "<"),
            ("for x in interval(-3, 1): abs(x - 1/2) ? 7/2", "<=", "<"),
            ("for x in interval(-3, 2) if x <= 1: x > ?", "-4", "-2"),
            ("for x in interval(-3, 2) if x < ?: x > 1", "-4", "-2"),
            ("for x in interval(2, 3): abs(x - 2) + x ? 2", ">=", ">"),
            ("for x in Real: abs(x) >= 0 and abs(x - 1) ? x - 1", ">=", ">"),
            ("for x in Real: all(abs(x - s[0]) ? s[0] - x for s in bit^1)", ">=", ">"),
            ("for x, y in Positive^2: abs(x - y) ? x - y", ">=", "=="),
            ("for x, y in Positive^2: abs(x - y) ? y - x", ">=", "=="),
            ("for x, y in Positive^2 if x ? y: abs(x - y) > 0", "!=", "<="),
            ("for z in Complex if 2*(3*z + 1) == 8: z == ?", "1", "9"),
            ("for z, w in Complex^2 if w != 1 and z - 2*w == 2: z/2 == w + ?", "1", "2"),
            ("for z, w in Complex^2 if ? == 2: z == 1", "2*z", "2*z*w"),
            ("for z in Complex if z ? 2: z^2 == 4", "==", "!="),
            ("for x in Real: (1 if sin(x) > 0 else 2) ? 1", ">=", "=="),
            ("for x in Real: (1 if sin(x) > 0 else 2) ? 2", "<=", "=="),
            ("for x in Real: (sin(x) if cos(x) > 0 else 0)^2 == ?", "(sin(x)^2 if cos(x) > 0 else 0)", "sin(x)^4"),
        ],
    );
}

#[test]
fn hypotheses_are_all_that_is_assumed() {
    assert_tells_apart(
        BY_KERNEL,
        &[
            ("for x, y in Real^2 if all(x*y == s[0]^2 for s in pm^1): x^2*y^2 == ?", "1", "2"),
            ("for x, y in Real^2 if any(x*y == s[0] for s in ?^1): x^2*y^2 == 1", "pm", "bit"),
            ("for x in Real if x^5 - 3*x + 2 == 0: x > ?", "-1.447", "-1.446"),
            ("for x, y in Real^2 if x*y == 1: all(x^2*y^2 ? s[0] for s in bit^1)", ">=", ">"),
        ],
    );
}

#[test]
fn boxes_leave_no_gap() {
    assert_tells_apart(
        BY_KERNEL,
        &[
            // A failure at one end only, far from the centre of the expansion.
            ("for x in interval(1, 1.4): exp(x) - 2*x < ?", "1.2553", "1.2551"),
            ("for x in interval(-1.4, -1): exp(-x) + 2*x < ?", "1.2553", "1.2551"),
            ("for x in interval(0.6, 1): x*exp(-x) > ?", "0.3292", "0.3293"),
            ("for x in interval(-1, -0.6): -x*exp(x) > ?", "0.3292", "0.3293"),
            ("for x in interval(0, 1): abs(sin(x) - x) <= ?", "0.1586", "0.1585"),
            ("for x in interval(0, 1): abs(cos(x) - 2) - x^2/2 <= ?", "1", "0.9999"),
            ("for x in interval(0.5, 1): abs(sin(x) - x) <= ?*x^3", "0.18", "0.1645"),
            ("for x in interval(-1, 1): exp(x) >= 1 + x + ?*x^2", "0.36", "0.37"),
            ("for x, y in interval(1, 2)^2: x*y - x - y/2 < ?", "1.001", "0.999"),
            // Taylor's theorem does not reach across a jump, a kink, or a pole that the clauses leave out.
            ("for x in interval(0, 1.001): floor(x) - x/2 < ?", "0.6", "0.4999"),
            ("for x in interval(0, 1): abs(x - 0.99) + x < ?", "1.02", "1.005"),
            ("for x in interval(0, 1) if abs(x - 0.3) > ?: 1/(x - 0.3)^2 < 1e4", "0.02", "0.009"),
        ],
    );
}

#[test]
fn tails_meet_the_box() {
    assert_tells_apart(
        BY_KERNEL,
        &[
            ("for x in Real: x*exp(-x^2) < ?", "0.43", "0.4288"),
            ("for x in Real: x*exp(-x^2) > -?", "0.43", "0.4288"),
            ("for x in Positive: x*log(x) > -?", "0.3679", "0.3678"),
            ("for x in Positive: 1/(x + 1) < ?", "1", "1 - 1e-9"),
            ("for x in Positive: x/(x + 1) < ?", "1", "1 - 1e-9"),
            ("for x in Real: tanh(x) > ?", "-1", "1e-9 - 1"),
            ("for x in Positive: (x - 4)^2 ? 0", ">=", ">"),
            ("for x in Positive: (x - 1/4)^2 ? 0", ">=", ">"),
            ("for x in Positive: (x - 3.9)^2 > ?", "-0.001", "0.001"),
            ("for x in Positive: (x - 0.26)^2 > ?", "-1e-5", "1e-5"),
        ],
    );
}

#[test]
fn a_stand_in_takes_every_value() {
    assert_tells_apart(
        BY_KERNEL,
        &[
            ("for z in Complex: exp(im(z)) ? 1 + im(z)", ">=", ">"),
            ("for z in Complex: sinh(abs(z)) ? abs(z)", ">=", ">"),
            ("for z in Complex: cos(im(z))^2 ? 1", "<=", "<"),
            ("for z in Complex: cos(im(z)) + 1 ? 0", ">=", ">"),
            ("for z in Complex: log(cosh(im(z))) ? 0", ">=", ">"),
            ("for z in Complex: 1 - exp(im(z)) ? 1", "<", ">"),
            ("for z in Complex: ?^2 == abs(?)^2", "im(z)", "exp(z)"),
            ("for z in Complex: sum((2*s[0] - 1)*exp(im(z) + ?) for s in bit^1) == 0", "1", "s[0]"),
        ],
    );
}

#[test]
fn an_integer_starts_at_the_least_and_excuses_no_pole() {
    assert_tells_apart(
        BY_KERNEL,
        &[
            ("for N in at_least(?): N^2 > N", "2", "1"),
            ("for N in at_least(?): 0/(N^2 - 4) == 0", "3", "1"),
            ("for N in at_least(?): log(N) < sqrt(N) - 1/2", "1", "0"),
        ],
    );
}
