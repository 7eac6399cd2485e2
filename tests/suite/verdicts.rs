//! The verdicts on `tests/claims`, and on claims that must be neither proved nor refuted.

use crate::support::{certensor, on_large_stack, program, root};
use certensor::budget::Budget;
use certensor::decide::{self, Verdict};
use certensor::evaluate::{Effort, Evaluator};
use certensor::expand::{Case, Expander, Value};
use std::time::Duration;

#[test]
fn every_claim_comes_out_as_stated() {
    let run = certensor(root(), &["check", "tests/claims", "--timeout", "600"]);
    assert_eq!(run.code, Some(0), "{}", run.transcript);
}

fn verdict(claim: &str, time: Duration) -> Verdict {
    let program = program(&format!("let bit = {{0, 1}}\nclaim it {claim}"));
    on_large_stack(|| decide::check(&program, &program.statements()[0], &Budget::new(time, 1 << 30)).verdict)
}

/// Each is false, but only beyond the lengths or the points that are tried.
#[test]
fn a_failure_out_of_reach_is_not_proved() {
    for claim in [
        "for N in at_least(1): (1 if N == 10^9 else 0) == 0",
        "for N in at_least(1): N < 10^6",
        "for N in at_least(1): floor(sqrt(N)/1000) == 0",
        "for N in at_least(1): floor(N^2/10^12) == 0",
        "for N in at_least(1): 2^N != 2^100000",
        "for N in at_least(1): (1 if N % 100003 == 0 else 0) == 0",
        "for N in at_least(1): sum(binomial(k, 10^5) for k in range(N)) == 0",
        "for N in at_least(1): sum(1 for k in range(N) if 2*k == N + 10^6) == 0",
        "for N in at_least(1): sum(1 for k in range(N) for j in range(k) if k - j == 10^5) == 0",
        "for N in at_least(1): 0/(N - 10^6) == 0",
        "for N in at_least(1): 0/(2^N - 2^5000) == 0",
        "for N in at_least(1) for s in bit^N: 0/(sum(s) - 5000) == 0",
        "for N in at_least(1) for s in bit^N if sum(s) == 5000: 1 == 0",
        "for N in at_least(1) for s in bit^N: (put(s, 0, 1)[0] if N > 10^5 else 0) == 0",
        "for N in at_least(1) for s in bit^(N + 1):
            sum(abs(sum((-1)^a[0]*s[k + a[0]] for a in bit^1))/100 for k in range(N)) < 1",
        "for N in at_least(1) for M in at_least(1): (1 if N == M + 10^6 else 0) == 0",
        "for x in Real: exp(-(x - 10^9*exp(1))^2) < 1/2",
        "for x, y in Real^2 if x^5 + y^5 == 1 and x^7 - y == 1/3: x == y",
        "for x, y in Real^2 if x^5 - x == 1 and y^5 - y == 3: x >= y",
        "for x, y in Complex^2 if x^5 - x == 1 and y^5 - y == 1: x == y",
        "for x, y in Real^2 if x^2 + y^2 == 1: 0/(x^5 - y + 1/3) == 0",
        "for x, y in Real^2 if x^2 + y^2 == -1: x == y",
        "for x in Real: 1/(10^12*(x - pi)^2 + 1) < 1/2",
        "for x in Positive: 1/(x + 1) < 1 - 1e-12",
        "for x in Real: x^5 - x - 1 != 0",
        "for x in Real where d = -2*exp(-(x - 10^9*exp(1))^2):
            energy([[0, 1, 1, 0], [1, 0, 0, 0], [1, 0, 0, 0], [0, 0, 0, d]]) == -sqrt(2)",
        "for x in Real where d = exp(-(x - 10^9*exp(1))^2):
            energy([[0, 1, 1, 0], [1, 0, 0, 0], [1, 0, 0, 0], [0, 0, 0, d]]) == -sqrt(2) - d",
        "for N in at_least(1): len(kron(prod(eye(2) for k in range(2) if N < 50), eye(2))) == 4",
        ": len(kron(prod(eye(2) for k in range(0)), eye(2))) == 2",
        "for x in Real: diff(x^2 if x != 0 else 0, x) == 2*x + (1 if x == 0 else 0)",
        "for x in Real: diff(abs(x), x)^2 == 1",
        "for z in Complex: diff(conj(z), z) == 0",
        "for x in interval(0, 1): (1 if cos(x) == x else 0) == 0",
        "for N in at_least(1): 0/(N^2 - 10^12) == 0",
        "for N in at_least(1): N^3 <= 10^6*N^2",
        "for N in at_least(1) for s in bit^N: sum(s) <= N - N/10^6 + 1",
        "for N in at_least(1) for s in bit^N: abs(sum(2*x - 1 for x in s) - N) <= N + 10^6",
        "for N in at_least(1): (-1)^N*N^2 < 160000",
        "for N in at_least(-500): N^2 > 0",
        "for N in at_least(1) for k in {N^2, 160000}: k > 0",
        "for N in at_least(1) for M in at_least(1): N^2 < M^2 + 160000",
        "for N in at_least(1): trace(prod(eye(2) for k in range(2) if N^2 < 160000)) == 2",
        "for x in Real: (exp(x) - 7)^2 + (exp(x)^5 - 7^5)^2 > 0",
        "for x in Real: 1/(1 + (x^5 - x - 1e6)^2) < 1",
        "for x in Positive: 1/(1 + (log(x)^5 - log(x) + 1e6)^2) < 1",
    ] {
        let verdict = verdict(claim, Duration::from_secs(2));
        assert!(!matches!(verdict, Verdict::Proved), "{claim}");
    }
}

#[test]
fn a_value_that_was_left_out_causes_no_error() {
    for claim in [
        "for x in interval(-1, 1) for k in bit: (1/k if sin(x)/x < 1/2 else 1) == 1",
        "for b in bit: len(kron(prod(eye(2) for k in range(1) if b == 1), eye(2))) == 4",
        "for x in Real: 0/(abs(x^2 - 1) + floor(x)^2 - 1) == 0",
        "for x in {0}: 1/diff(x if x != 0 else 0, x) == 1",
    ] {
        let verdict = verdict(claim, Duration::from_secs(2));
        assert!(matches!(verdict, Verdict::Proved | Verdict::Undecided(_)), "{claim}: {verdict:?}");
    }
}

/// Solving for x divides by a number that is 0 though its form is not, or takes its logarithm.
#[test]
fn a_root_without_a_value_is_no_witness() {
    for zero in ["(atan(1/2) + atan(1/3) - pi/4)", "(sqrt(3 + 2*sqrt(2)) - 1 - sqrt(2))"] {
        let verdict = |claim: &str| verdict(&claim.replace("ZERO", zero), Duration::from_secs(1));
        for claim in [
            "for x in Real: ZERO*x + 1 > 0",
            "for x in Complex: ZERO*x^2 + 1 != 0",
            "for x in Complex: exp(x) != ZERO",
            "for x in Complex if ZERO*x == 1 or x == 0: x == 0",
        ] {
            assert!(matches!(verdict(claim), Verdict::Proved | Verdict::Undecided(_)), "{claim} with {zero}");
        }
        let without_a_case = verdict("for x in Complex if ZERO*x == 1: x == x");
        assert!(matches!(without_a_case, Verdict::Error(_) | Verdict::Undecided(_)), "{zero}");
    }
}

#[test]
fn clauses_that_allow_only_a_pole_name_it() {
    let reason = |claim| verdict(claim, Duration::MAX).reason().map(str::to_owned);
    let on_the_pole = reason("for x, y in Real^2 if x <= y and y <= x: (x^2 - y^2)/(x - y) == x + y");
    assert_eq!(on_the_pole.as_deref(), Some("division by zero"));
    let nowhere = reason("for x in Real if 1/x > 0 and x <= 0: 1/(x - 1) == 0");
    assert_eq!(nowhere.as_deref(), Some("there is no case to check"));
}

/// The clauses allow two lines, and the denominator is 0 on all of one.
#[test]
fn a_pole_along_a_line_of_the_domain_is_not_excused() {
    for guard in ["x*y == 0", "x*y == 0 and y < 5", "x*y == 0 or x*y == 1", "all(x*y*s[0] == 0 for s in bit^1)"] {
        let verdict = verdict(&format!("for x, y in Real^2 if {guard}: x/x == 1"), Duration::from_secs(2));
        assert!(!matches!(verdict, Verdict::Proved), "{guard}");
    }
    let off_the_lines = verdict("for x, y in Real^2 if x*y != 1: (x^2 - 2)/(x^2 - 2) == 1", Duration::MAX);
    assert!(matches!(off_the_lines, Verdict::Proved), "{off_the_lines:?}");
}

#[test]
fn a_pole_excuses_nothing_in_another_case() {
    let claim = "for x in Real for n in {1, 2} where A = eye(n):
        (0/(x - 1) if len(A) == 1 else 0*floor(i if x == 1 else 0)) == 0";
    let verdict = verdict(claim, Duration::MAX);
    assert!(matches!(verdict, Verdict::Error(_)), "{verdict:?}");
}

#[test]
fn the_poles_of_every_length_are_listed_once() {
    let program = program(
        "claim it for x in Real for N in at_least(1):
        sum(1/(x - 1) for k in range(N - 1)) == (N - 1)*(1/(x - 1) if N > 1 else 0)",
    );
    let outcome = on_large_stack(|| decide::check(&program, &program.statements()[0], &Budget::generous()));
    assert!(matches!(outcome.verdict, Verdict::Proved), "{:?}", outcome.verdict);
    assert_eq!(outcome.notes, ["except where x - 1 = 0"]);
}

#[test]
fn a_function_of_an_index_has_no_derivative() {
    for claim in [
        "for x in {2}: diff([k^2 for k in range(10^6)][x], x) == 4",
        "for x in {2}: diff(x + [5, 5, 5][x], x) == 1",
        "for x in {2}: diff(x + 0*factorial(x), x) == 1",
    ] {
        let verdict = verdict(claim, Duration::MAX);
        assert!(matches!(verdict, Verdict::Undecided(_)), "{claim}: {verdict:?}");
    }
}

#[test]
fn there_is_no_derivative_at_a_kink_or_across_a_cut() {
    for (function, point) in [
        ("sqrt(x)", "0"),
        ("x^(1/3)", "0"),
        ("0^x", "0"),
        ("abs(x)", "0"),
        ("floor(x)", "1"),
        ("max(x, 1)", "1"),
        ("max(x*s[0] for s in bit^1)", "0"),
        ("(x if x > 0 else 0)", "0"),
        ("(1 if all(x > s[0] for s in bit^1) else 0)", "1"),
        ("sum(abs(x - s[0]) for s in bit^1)", "1"),
        ("det([[abs(x), 0], [0, 1]])", "0"),
        ("log(-1 + i*x)", "0"),
        ("(-1 + i*x)^(1/2)", "0"),
        ("arg(-1 + i*x)", "0"),
        ("log(i*x)", "i"),
        ("asin(2 + i*x)", "0"),
        ("acos(2 + i*x)", "0"),
        ("atanh(2 + i*x)", "0"),
        ("acosh(i*x)", "0"),
        ("asinh(2*i + x)", "0"),
        ("atan(2*i + x)", "0"),
        ("re(x)", "i"),
        ("rank([[x]])", "0"),
    ] {
        let verdict = verdict(&format!("for x in {{{point}}}: abs(diff({function}, x)) < 1000"), Duration::MAX);
        assert!(matches!(verdict, Verdict::Undecided(_)), "{function} at {point}: {verdict:?}");
    }
}

#[test]
fn a_value_of_the_wrong_kind_or_shape_is_an_error() {
    for (value, cause) in [
        ("1/eye(2)", "no division by an array"),
        ("eye(2)**2", "could mean two things"),
        ("[1, 2] + [1, 2, 3]", "cannot be added"),
        ("[1, 2] + prod(eye(2) for k in range(0))", "cannot be added"),
        ("arg(0)", "no argument"),
        ("atan(i)", "undefined at i"),
        ("atanh(-1)", "undefined at 1"),
        ("max(i, 1)", "must be real"),
        ("sum(1 for x in Real)", "infinite domain"),
        ("sum(1 for x in Real^2)", "infinite domain"),
        ("{sqrt(2)^2, 2}", "repeated"),
        ("{2, sqrt(2)^2}", "repeated"),
        ("[1, 2] @ [1, 2, 3]", "cannot multiply"),
        ("zeros([1, 1, 1]) @ [1]", "`einsum` for more axes"),
        ("prod([[s[0], 1]] for s in bit^1 for k in bit)", "cannot multiply"),
        ("einsum(\"i\", eye(2))", "do not fit"),
        ("einsum(\"ij->k\", eye(2))", "in no operand"),
        ("rank([1, 2])", "expected a matrix"),
        ("zeros(eye(2))", "expected a number"),
        ("prod([1, 2] for k in range(2))", "numbers or matrices"),
        ("prod((eye(2) if k > 0 else 2) for k in range(2))", "mixes numbers and matrices"),
        ("similar([[1, 2]], [[1, 2]])", "square matrices"),
        ("similar(zeros([0, 2, 2]), zeros([0, 2, 2]))", "square matrices"),
        ("einsum(\"ij->ii\", eye(2))", "repeated"),
        ("[a for a, b in bit^3]", "cannot unpack"),
        ("[a for a, b in [[1, 2, 3]]]", "cannot unpack"),
        ("[a for a in 1 < 2]", "found a truth"),
        ("[1, 2][0:3]", "the slice reaches 3"),
        ("[1, 2][1/2]", "not whole"),
        ("[[1, 2][s[0]] for s in range(3)^1]", "outside the array"),
        ("[[][s[0]] for s in bit^1]", "no entry"),
        ("on(eye(2), [[0]])", "a list of sites"),
        ("on(eye(2), 0) * on(eye(2), 1)", "write `A @ B`"),
        ("on(eye(2), 0) @ eye(2)", "until it has a basis"),
        ("re(on(eye(2), 0))", "until it has a basis"),
    ] {
        let verdict = verdict(&format!("where value = {value}: true"), Duration::MAX);
        assert!(
            matches!(&verdict, Verdict::Error(error) if format!("{error:?}").contains(cause)),
            "{value}: {verdict:?}"
        );
    }
}

#[test]
fn an_undefined_case_is_an_error() {
    for claim in [
        "for N in at_least(1): 0/(N - 30) == 0",
        "for N in at_least(1): 1/(N - 30) == 0",
        "for N in at_least(1): 0/(3*abs(prod(k - 40 for k in range(N)))^2) == 0",
        "for N in at_least(1) for s in bit^N: sum(s[k + 1] for k in range(N)) >= 0",
        "for N in at_least(1) if N < 0: 1 == 1",
        "for N in at_least(1) where M = [[1, 1], [1, 1]]: M^(20 - N) == M^(20 - N)",
        "for N in at_least(1): 1/(N^2 - 100) == 5",
        "for N in at_least(1): len(range(0, 0, N - 20)) == 0",
        "for N in at_least(1) where D = bit^(20 - N): N > 0",
        "for N in at_least(1): (range(N + 1)[0] if N > 50 else 0) == 0",
        "for N in at_least(1): ({0, 1}[0] if N > 50 else 0) == 0",
        "for N in at_least(1): trace(prod(eye(2) for k in range(2) if N < 50)) == 2",
        "for N in at_least(1): trace(prod(eye(2) for k in range(N) if k + N < 50)) == 2",
        "for N in at_least(1): len(sum([0, 0] for k in range(2) if N^2 < 2500)) == 2",
        "for N in at_least(1): len(eye(2) if N < 50 else prod(eye(2) for k in range(0))) == 2",
        "for N in at_least(1) where P = prod(eye(2) for k in range(2) if N % 2 == 0): N < 50 or trace(P) == 2",
        "for N in at_least(1): (0*(range(N) @ range(N)) if N > 50 else 0) == 0",
        "for N in at_least(1): (0*len([range(N), range(N)]) if N > 50 else 0) == 0",
        "for N in at_least(1): N <= 50 or all(x == x for x in range(N + pi, 2*N + pi))",
        "for N in at_least(1): N <= 50 or all(s == s for s in bit^1 for t in bit^(N/2))",
        "for N in at_least(1) for s in bit^N: (0*sum(t[0] for t in s^2) if N > 50 else 0) == 0",
        ": len(concat(zeros([0, 3]), zeros([1, 2]))) == 1",
        ": len(concat(zeros([0, 3]), [1, 2])) == 2",
        "for x, y in Real^2 if x == y: x/(abs(x) + x) == 1/2",
        "for s in bit^50: 0/(sum(s) - 50) == 0",
        "for s in bit^50 if sum(s) == 51: 1 == 1",
        "for x in Real: x/(abs(x) + x) == 1/2",
        "for x in Real: 1/(x - x) == 1/(x - x)",
        "for x in Real: sqrt(x) >= 0",
        "for x in interval(0, 1) if x <= 0: 0/(x*x - x^2) == 0",
        "for x in Real if x^2 <= 0: (x*x - x^2)/(x*x - x^2) == 1",
        "for x in Real for s in bit^1 if s[0] == 1 or x^2 <= 0: 0/(s[0]*exp(x)) == 0",
        "for x in Real if x^2 < 0: 1 == 1",
        "for x in interval(1, 0): x == x",
        "for x in Complex for s in bit: x/s == x/s",
        ": 0*log(sqrt(2)^2 - 2) == 0",
        ": 0*tanh(i*pi/2) == 0",
        ": 0*tan(pi/2 + i*(sqrt(2)^2 - 2)) == 0",
    ] {
        let verdict = verdict(claim, Duration::MAX);
        assert!(matches!(verdict, Verdict::Error(_)), "{claim}: {verdict:?}");
    }
}

/// Multiplied from left to right, these rectangles would lose all their bits.
#[test]
fn a_long_written_product_is_enclosed_at_the_first_effort() {
    let factors: String = (0..300).map(|k| format!("*exp((1 + {k}/999)*i)*3/exp(i/{})", k + 5)).collect();
    let (mut program, budget) = (program(""), Budget::new(Duration::MAX, 1 << 30));
    let expr = program.parse_expression(&format!("1{factors}")).unwrap_or_else(|errors| panic!("{errors}"));
    let mut expander = Expander::new(&program, &budget);
    let Ok(Case { body: Value::Number(product), .. }) = expander.expression(&expr) else { panic!("it is a number") };
    let mut evaluator = Evaluator::new(&mut expander.terms, Effort::LEAST, &budget);
    let value = evaluator.value(product).unwrap();
    assert!(evaluator.numbers.ball(&value).accuracy_bits() > 40);
}

#[test]
fn what_has_no_value_in_one_case_is_an_error_on_every_route() {
    for claim in [
        ": diff(a if a == 0 else 1/0, a) == 1 where a = 0",
        "for a in {0, 1}^1 where b = a[0]: diff(2*b if b == a[0] else log(0), b) == 2",
        "for s in bit^14: trace(prod(eye(2) for k in range(14) if s[k] == 1)) == 2",
        "for s in bit^2: len(sum([1, 2] for k in range(2) if s[k] == 1)) == 2",
        "for N in at_least(1): trace(prod(eye(2) for k in range(N) if N < 9)) == 2",
    ] {
        let verdict = verdict(claim, Duration::from_secs(60));
        assert!(matches!(verdict, Verdict::Error(_)), "{claim}: {verdict:?}");
    }
}

#[test]
fn a_value_on_a_cut_is_found() {
    for (expression, value) in [("acos(acosh(cosh(cosh(1) + i)) - i)", "i"), ("sqrt(atan(tan(i - 1)) - i)", "i")] {
        assert_eq!(certensor(root(), &["eval", expression]).stdout.trim(), value);
    }
}

#[test]
fn a_long_range_gives_its_first_witness_in_a_block_or_in_the_rest() {
    for (failures, first) in [("m == 1 and k == 4097", ["1", "4097"]), ("m*k == 5 or k == 69999", ["0", "69999"])] {
        let program =
            program(&format!("claim it for m in range(2) for k in range(70000): 0 == (1 if {failures} else 0)"));
        let outcome = on_large_stack(|| decide::check(&program, &program.statements()[0], &Budget::generous()));
        assert_eq!(outcome.witness.iter().map(|pair| &pair.1).collect::<Vec<_>>(), first);
    }
}
