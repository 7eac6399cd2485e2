//! Chains of every length. Beside each true claim stands the nearest false one, which most often first fails late.

use crate::support::{assert_not_proved, assert_proved, followed, in_kernel};
use certensor_kernel::{Claim, Goal};

const DEFINITIONS: &str = "
let bit = {0, 1}
let pm = {1, -1}
let X = [[0, 1], [1, 0]]
let Y = [[0, -i], [i, 0]]
let Z = [[1, 0], [0, -1]]
let Up = [[0, 1], [0, 0]]
let SS = (kron(X, X) + kron(Y, Y) + kron(Z, Z))/4
let commute(A, B) = A @ B == B @ A
let ring(h, r, N) = sum(on(h, [j, (j + r) % N]) for j in range(N))
let total(M, N) = sum(on(M, j) for j in range(N))
let site(M, j, N) = kron((M if k == j else eye(2)) for k in range(N))
let lower(j) = prod(on(Z, k) for k in range(j)) @ on(Up, j)
";

/// The claim is proved with the first filling for `?`, and not with the second. The case suits both.
#[track_caller]
fn assert_sharp(claim: &str, [right, wrong]: [&str; 2], case: &str) {
    let text = |filling| format!("{DEFINITIONS}claim it {}", claim.replace('?', filling));
    assert_proved(&text(right), case);
    assert_not_proved(&text(wrong), case);
}

#[test]
fn sums_and_products_along_a_chain() {
    let all = "for N in at_least(1) for s in pm^N:";
    for (body, fillings) in [
        ("prod(s[k]*s[(k + ?) % N] for k in range(N)) == 1", ["1", "1 if k < 9 else k"]),
        ("prod(s[k]*s[k + 1] for k in range(N - 1)) == s[0]*s[?]", ["N - 1", "N - 1 if N < 12 else 0"]),
        ("sum(s[k]*s[(k - 2) % N] for k in range(N)) == sum(s[k]*s[(k + ?) % N] for k in range(N))", ["2", "1"]),
        ("sum(s)^2 == N + 2*sum(s[j]*s[k] for k in range(N) for j in range(k) if ?)", ["j < k", "k - j < 9"]),
        ("sum((1 - x)/2 for x in s) % ? == (1 - prod(s))/2", ["2", "4"]),
        ("exp(sum(s)*i*pi/2) == i^N*prod(s[k] for k in range(N) if ?)", ["k >= 0", "k != 11"]),
    ] {
        let fillings = fillings.map(|filling| format!("({filling})"));
        assert_sharp(&format!("{all} {body}"), [&fillings[0], &fillings[1]], "1; [1]");
    }
}

#[test]
fn the_length_and_the_site_as_numbers() {
    for (body, fillings) in [
        ("sum(k^3 for k in range(N + 1)) == (N*(N + 1)/2)^2 + ?", ["0", "prod(N - k for k in range(7))"]),
        ("sum(1 for k in range(0, N, 3)) == (N + ?) // 3", ["2", "1"]),
        ("sum(1 for s in bit^N if sum(s) == 2 or sum(s) == ?) == N*(N - 1)/2", ["-1", "9"]),
        ("sum(sum(k*s[k] for k in range(N))^2 for s in pm^N) == 2^N*sum(k^? for k in range(N))", ["2", "3"]),
        ("sum(1 for k in range(N) if k >= 20 and k < N - ?) == 0", ["N", "20"]),
    ] {
        assert_sharp(&format!("for N in at_least(1): {body}"), fillings, "1");
    }
}

#[test]
fn a_base_may_be_zero() {
    let claim = "for x in Real for N in at_least(1): (1 - x)*sum(x^k for k in range(N)) == 1 - x^N + ?";
    assert_sharp(claim, ["0", "0^((N - 9)^2)"], "2; 1");
    assert_sharp(
        "for x in ? for N in at_least(1): x*x^(N - 1) == x^N and x^N*x^(-N) == 1",
        ["Positive", "Real"],
        "2; 1",
    );
}

#[test]
fn a_guard_is_kept_where_it_is_needed() {
    assert_sharp("for N in at_least(1) if N % ? == 0: sum((-1)^k for k in range(N)) == 0", ["2", "3"], "6");
    let claim =
        "for N in at_least(2) for s in bit^N if all(s[k] == s[k + 1] for k in range(N - 1) if ?): s[0] == s[N - 1]";
    assert_sharp(claim, ["k < N", "k != 7"], "2; [0, 0]");
}

#[test]
fn operators_however_they_are_spelled() {
    let claim = "for N in at_least(2) for D in Real: commute(ring(SS + D*kron(Z, Z), 1, N), total(?, N))";
    assert_sharp(claim, ["Z", "X"], "2; 0");
    assert_sharp("for N in at_least(3): commute(ring(SS, 1, N), ?)", ["total(X, N)", "ring(SS, 2, N)"], "3");
    let claim =
        "for N in at_least(1): sum(site(X, j, N) for j in range(N) if ?) == operator(total(X, N) for s in pm^N)";
    assert_sharp(claim, ["j < N", "j < 8"], "1");
    let claim = "for N in at_least(3) where H = operator(ring(kron(Z, Z), 1, N) for s in pm^N): trace(H^?) == N*2^N";
    assert_sharp(&claim.replace("N*2^N", "2^N*N"), ["2", "4"], "3");
}

#[test]
fn fermions_at_marked_sites() {
    let claim = "for N in at_least(1) for j in range(N) for k in range(N):
        lower(j) @ dagger(lower(k)) + dagger(lower(k)) @ lower(j) == (1 if j == k ? else 0)";
    assert_sharp(claim, ["", "or j == k + 9"], "1; 0; 0");
}

#[test]
fn the_sites_of_a_term_do_not_move_with_its_own_loop() {
    let has_value = |term: &str| {
        let claim = format!("{DEFINITIONS}claim it for N in at_least(1) where P = {term}: P @ P == N^(2*N)");
        let goal = |claim: &Claim| Goal::new(claim.context(), claim.truths()?[0]);
        in_kernel(&claim, |claim| goal(claim).and_then(certensor_search::prove_along).is_some()) == Ok(true)
    };
    assert!(has_value("prod(sum(on(Z, k) for j in range(N)) for k in range(N))"));
    assert!(!has_value("prod(sum(on(Z, k + j % 2) for j in range(N)) for k in range(N))"));
    assert!(!has_value("sum(on(Z, j^2) for j in range(N))"));
}

#[test]
fn weights_that_differ_from_site_to_site() {
    let claim = "for N in at_least(1) for J in Complex^N: sum(exp(sum(J[k]*s[k]*s[(k + 1) % N] for k in range(N))) for s in pm^N)
        == prod(2*cosh(x) for x in J) + prod(2*sinh(J[?]) for k in range(N))";
    assert_sharp(claim, ["k", "k if k < 6 else 0"], "1; [0]");
    let claim = "for N in at_least(1) for T in (Real^N)^N: sum(T[j, k]? for j in range(N) for k in range(N))
        == sum(T[k, j]? for j in range(N) for k in range(N))";
    assert_sharp(claim, ["", "*j"], "1; [[0]]");
    // This holds for every T of rank 1.
    let minors = "for N in at_least(1) for T in (Real^N)^N: trace(T @ T) == trace(T)^2";
    assert_not_proved(minors, "1; [[0]]");
}

#[test]
fn a_space_must_be_invariant_and_have_no_value() {
    let rejection = |claim: &str, case: &str, space: &str| {
        let script = format!(
            "theorem{{{case}}} (evaluate, evaluate, split (automaton{{N_s0; 1; 1; 1; 0; 0; {space}}} (evaluate)))"
        );
        followed(claim, &script).expect_err("the claim is false").1
    };
    let claim = "for N in at_least(1): 2^N == 2";
    assert_eq!(rejection(claim, "1", "[[0, 0, 1]]"), "the space is not invariant");
    assert_eq!(rejection(claim, "1", "[[0, 0, 0]]"), "a pivot may be 0");
    assert_eq!(rejection(claim, "1", "[[0, 99, 1]]"), "there is no such state");
    assert_eq!(rejection(claim, "1", "[[k, k, 1] for k in range(4)]"), "a vector of the space has a value");
    // This pivot times `sqrt(x^2) + x` is the form 0.
    let claim = "for N in at_least(1) for x in Real: 2^N == 2";
    assert_eq!(rejection(&claim.replace("2^N", "x^N"), "1; 2", "[[0, 0, sqrt(x_s1^2) - x_s1]]"), "a pivot may be 0");
}
