//! The kernel's reading against the definitions of the manual.

use crate::support::*;
use certensor_kernel::Hint;
use certensor_kernel::evaluate::Context;
use certensor_kernel::term::{Sort, Term, Var};

#[test]
fn an_entry_that_was_read_with_another_length_is_not_used_again() {
    let entry = "((zeros([N, N]) + A)[1, 1] if N == 2 else A[1, 1])";
    let claim = |value| format!("for A in (Real^2)^2 for N in at_least(2) if N == 3: {entry} == {value}");
    assert_not_proved(&claim("0"), "[[0, 0], [0, 0]]; 3");
    assert_proved(&claim("trace(A) - A[0, 0]"), "[[0, 0], [0, 0]]; 3");
}

#[test]
fn a_range_with_a_fractional_end_has_a_whole_length() {
    assert_not_proved("for k in at_least(0) if k <= 2: len(range(k, 5/2)) == 5/2 - k", "0");
    assert_not_proved("for k in at_least(0) if k <= 2: len(range(k, 5/2)) != 3 - k or k == 0", "0");
    assert_proved("for k in at_least(0) if k <= 2: len(range(k, 5/2)) == 3 - k", "0");
}

#[test]
fn the_columns_of_a_rank_are_not_cut_short_where_their_count_has_a_name() {
    let matrix = "[[j^(2*k + a[0]) for a in {0, 1}^1 for k in range(N)] for j in range(1, 5)]";
    assert_not_proved(&format!("for N in at_least(1): rank({matrix}) <= 2"), "1");
}

#[test]
fn a_witness_can_do_no_more_than_an_element_of_its_domain() {
    assert_not_refuted("for x in Real: eye(2) + x == eye(2)", "prod(1 for k in range(0))");
    let operator = "operator(on(eye(2), 0) for s in {0, 1}^1)";
    assert_not_refuted("for H in (Real^2)^2: len(basis(H)) == 0", operator);
    assert_not_refuted("for x in Real^0: len(transpose(x)) == 0", "zeros([0, 3])");
}

#[test]
fn huge_and_deep_values_exhaust_neither_memory_nor_stack() {
    for hint in [
        "len(({0}^0)^4000000000)",
        "sum(1 for s in ({0}^0)^4000000000)",
        "sum(diff(y, y, 4000000000) for y in {1})",
        "prod(A for A in {[[1]]} for k in range(9000))[0, 0]",
        "len([prod(A for A in {[[1]]} for k in range(9000) where A = on(A, 0))])",
    ] {
        let read = || Hint::Text(hint.into()).value(&[]).is_some();
        assert_ne!(session_with_stack(400_000, 256 << 10, read), Ok(true), "{hint}");
    }
}

/// Each piece, then the same piece with no value.
const NEEDS: &[(&str, &[&str])] = &[
    ("eye(2)", &["eye(1/2)", "eye(-1)", "eye(i)", "zeros([2, -1])", "zeros([[2]])", "{0}^(1/2)"]),
    ("trace([[1]])", &["trace([[1, 2]])", "trace([1])", "det([[1, 2]])", "[[1, 2]]^0", "on([[1, 2]], 0)"]),
    ("trace(sum([[1]] for k in range(0)))", &["trace(prod([[1]] for k in range(0)))"]),
    ("[1] + [2]", &["[1] + [1, 2]", "[1] + [[1]]", "[1] + 1", "[1] == [1, 1]", "[[1], [1, 2]]", "[1]*[1]", "exp([1])"]),
    (
        "[[1]] + prod(2 for k in range(0))",
        &["[[1, 2]] + prod(2 for k in range(0))", "[[1]] + prod(2 for k in range(1))"],
    ),
    (
        "[[1]] + sum(2 for k in range(0))",
        &["[[1]] + (sum(2 for k in range(0)) + 0)", "[[1]] + sum(0 for k in range(1))"],
    ),
    ("1 == 1 within 0", &["1 == 1 within -1", "1 == 1 within 1 + i", "true == true within 1"]),
    ("0 < 1", &["i < 1", "1 <= i", "max(i, 1)", "interval(i, 1)", "interval(0, i)", "1 % i", "i // 1", "floor(i)"]),
    ("0^0 + 0^(1 + i)", &["1/0", "0^-1", "0^i", "1 // 0", "1 % 0", "asech(0)", "0*(1/sin(pi))", "[1, 1/0][0]"]),
    ("inv([[1, 2], [3, 4]])", &["inv([[1, 2], [2, 4]])", "[[0]]^-1", "[[1]]^(1/2)", "[[1]]**2", "[[1]]^(-1/2)"]),
    ("overlap([1], [1])", &["overlap([0], [1])", "overlap([[1]], [[1]])"]),
    ("[1, 2][sqrt(1)]", &["[1, 2][2]", "[1, 2][-1]", "[1, 2][1/2]", "[1, 2][i]", "[1, 2][0, 0]", "put([1], 1, 0)"]),
    ("[1, 2][0:2]", &["[1, 2][0:3]", "[1, 2][-1:1]", "[1, 2][1/2:1]", "put([[1]], 0, 1)", "put([[1]], 0, [1, 2])"]),
    ("range(1/2, 3, 1/2)", &["range(pi)", "range(i)", "range(0, 1, 0)", "at_least(1/2)", "len(Real)", "sum(Real)"]),
    ("{1, 2}", &["{1, 1}", "{1, sin(pi/2)}", "{k^2 for k in range(-1, 2)}", "{{1}}", "{on([[1]], 0)}"]),
    (
        "sum(1/k for k in range(1, 3))",
        &["sum(1/k for k in range(3))", "sum(1/k for k in {1, 0})", "{1/k for k in {0}}"],
    ),
    ("sum(1/sum(s) for s in {-1, 1}^3)", &["sum(1/sum(s) for s in {-1, 1}^4)", "[1/sum(s) for s in {-1, 1}^2]"]),
    ("[a for a, b in [[1, 2]]]", &["[a for a, b in [[1, 2, 3]]]", "[a for a, b in [1, 2]]"]),
    (
        "log(-1) + arg(i)",
        &["log(0)", "arg(0)", "tan(pi/2)", "tanh(i*pi/2)", "atan(i)", "atan(-i)", "atanh(1)", "atanh(-1)"],
    ),
    ("factorial(0)", &["factorial(-1)", "factorial(1/2)", "binomial(1/2, 1)", "binomial(2, 1/2)"]),
    ("similar([[1]], [[2]])", &["similar([[1, 2]], [[1, 2]])", "similar([1], [1])", "similar(eye(0), eye(0))"]),
    ("concat([[1]], [], [[2]])", &["concat([[1]], [[1, 2]])", "concat([1], [[1]])", "concat([[1]], [1])"]),
    ("[1, 2] @ [[1], [2]]", &["[1, 2] @ [[1]]", "[1] @ [1, 2]", "2 @ [1]", "[[[1]]] @ [1]", "prod([[1], [2]])"]),
    (
        "einsum(\"ij,j\", [[1]], [1])",
        &["einsum(\"ij,j\", [[1]], [1, 2])", "einsum(\"i,j\", [[1]], [1])", "einsum(\"i->j\", [1])"],
    ),
    (
        "einsum(\"ii->i\", [[1]])",
        &["einsum(\"i->ii\", [1])", "einsum(\"i,j\", [1])", "einsum(\"1\", [1])", "einsum(\"i\", [])"],
    ),
    ("reshape([1, 2], [-1, 1])", &["reshape([1, 2], [3])", "reshape([1, 2, 3], [-1, 2])", "reshape([1], [-1, -1])"]),
    ("kron([1], [[1]])", &["kron(prod(eye(2) for k in range(0)), [[1]])", "kron([], [1])", "kron(true, [1])"]),
    ("max(k for k in range(1))", &["max(k for k in range(0))", "max(s[0] for s in {0, 1}^1 if s[0] > 1)"]),
    (
        "true or 1/0 == 1",
        &["false or 1/0 == 1", "true and 1/0 == 1", "0 < 1 < 1/0", "not 1", "1 + true", "all(1 for k in {1})"],
    ),
    (
        "1 if true else 1/0",
        &["1 if false else 1/0", "1/0 if 1 < pi else 1", "1 if 1 else 0", "[1][1] if 1 < pi else 1"],
    ),
    ("[diff(abs(x), x) for x in {1}]", &["[diff(abs(x), x) for x in {0}]", "[diff(conj(x), x) for x in {i}]"]),
    (
        "[diff(x^2, x, 2) for x in {0}]",
        &["[diff(x/x, x) for x in {0}]", "[diff([0, 1][x], x) for x in {0}]", "[diff(x, x, -1) for x in {0}]"],
    ),
    (
        "[diff(x*abs(x), x, 2) for x in {1}]",
        &["[diff(x*abs(x), x, 2) for x in {0}]", "[diff(x if x == 0 else 1/0, x) for x in {0}]"],
    ),
    (
        "[diff(len(eye(2)), x) for x in {1}]",
        &["[diff(eye(x), x) for x in {1}]", "[diff(0*factorial(x), x) for x in {1}]"],
    ),
    (
        "operator(on([[0, 1], [1, 0]], 1) for s in {0, 1}^2 if s[0] == 0)",
        &[
            "operator(on([[0, 1], [1, 0]], 0) for s in {0, 1}^2 if s[0] == 0)",
            "operator(on(eye(2), 0) for s in {0, 1}^2 if s[0] == 2)",
            "operator(on(eye(2), 0) for s in {0, 1}^2 if 0/s[0] == 0)",
            "operator(on(eye(2), 0)/0 for s in {0, 1}^2)",
            "operator(on(eye(2), 2) for s in {0, 1}^2)",
            "operator(on(eye(2), 1/2) for s in {0, 1}^2)",
            "operator(on(eye(3), 0) for s in {0, 1}^2)",
            "operator(on(eye(4), [0, 0]) for s in {0, 1}^2)",
            "operator(on(eye(2), 0) @ on(eye(2), 2) for s in {0, 1}^2)",
            "operator(on(eye(2), 2) @ on(eye(2), 0) for s in {0, 1}^2)",
            "operator(s[0]*on(eye(2), 0) for s in {0, 1}^2)",
            "operator(1 for s in {0, 1}^0)",
            "operator(on(eye(2), 3) for s in ({0, 1}^2)^2)",
            "basis(eye(2))",
        ],
    ),
];

#[test]
fn what_has_no_value_gets_no_verdict() {
    for (defined, undefined) in NEEDS {
        assert_proved(&format!("where v = ({defined}): true"), "");
        for piece in *undefined {
            // The parser refuses a few of these itself.
            let claim = |body| format!("claim it where v = ({piece}): {body}");
            if certensor_syntax::Program::from_source("", &claim("true"), &[]).is_ok() {
                assert!(followed(&claim("true"), "theorem (evaluate)").is_err(), "{piece}");
                assert!(followed(&claim("false"), "counterexample (evaluate)").is_err(), "{piece}");
            }
        }
    }
}

#[test]
fn each_form_has_the_value_that_the_manual_gives() {
    for truth in [
        "-2^2 == -4 and -7 // 2 == -4 and -7 % 3 == 2 and 0^0 == 1 and 2^-1 == 0.5 and 2j == 2*i",
        "sqrt(-4) == 2*i and log(-1) == pi*i and (-8)^(1/3) == 1 + sqrt(3)*i and asech(1/2) == acosh(2)",
        "binomial(5, 2) == 10 and binomial(2, 3) == 0 and binomial(-1, 0) == 0 and binomial(2, -1) == 0",
        "3 > 2 >= 2 > 1 and not 1 < 1 and [1, 2] != [1, 3] and [1, i] == [1, 0] within 1 and not 0 == 2 within 1",
        "[x for x in {0, 1}^2] == [[0, 0], [0, 1], [1, 0], [1, 1]] and len(({0, 1}^2)^3) == 64",
        "[k for k in range(-3/2, 1)] == [-3/2, -1/2, 1/2] and [k for k in range(5, 0, -2)] == [5, 3, 1] and len(range(2, 1)) == 0",
        "[10*a + b for a in {1, 2} for b in range(a) if a + b < 3] == [10, 20] and [a - b for a, b in [[5, 3]]] == [2]",
        "[sum(s) for s in {0, 1}^3 if s[0] == 1] == [1, 2, 2, 3] and sum(len(range(s[0])) for s in {2, 3}^2) == 10",
        "[[1, 2], [3, 4]][:, 1] == [2, 4] and [1, 2, 3][1:] == [2, 3] and len([1, 2][2:1]) == 0 and put([1, 2], 1, 5) == [1, 5]",
        "inv([[1, 2], [3, 4]]) == [[-2, 1], [3/2, -1/2]] and det([[0, 1, 0], [0, 0, 2], [3, 0, 0]]) == 6",
        "[[1, 1], [0, 1]]^5 == [[1, 5], [0, 1]] and [[1, 1], [0, 1]]^-2 == [[1, -2], [0, 1]] and [[0]]^0 == [[1]]",
        "rank([[1, i], [i, -1]]) == 1 and rank(kron(eye(2), [[1, 2, 3], [1, 2, 4]])) == 4",
        "kron([1, 2], [1, 3]) == [1, 3, 2, 6] and kron([1, 2], [[1], [3]]) == [[1, 2], [3, 6]]",
        "[1, i] @ [[1, 2], [3, 4]] == [1 + 3*i, 2 + 4*i] and dagger([[1, i]]) == [[1], [-i]]",
        "prod([[k, 1], [1, 0]] for k in range(1, 3)) == [[3, 1], [2, 1]] and [1, 2] @ prod(eye(3) for k in range(0)) == [1, 2]",
        "sum([[1, 2], [3, 4]]) == [4, 6] and max(1, 3, 2) == 3 and min(-s[0] for s in {1, 2, 3}^1 if s[0] < 3) == -2",
        "max(-s[0] for s in {1, 2}^1 if s[0] > 1) == -2 and any(s[0] > s[1] for s in {0, 1}^2) and all(false for k in [])",
        "diag([1, 2]) == [[1, 0], [0, 2]] and diag([[1, 2, 3], [4, 5, 6]]) == [1, 5] and concat([1], [2, 3]) == [1, 2, 3]",
        "reshape(kron([1, 2], [1, 3, 5]), [3, -1]) == [[1, 3], [5, 2], [6, 10]] and zeros([1, 2]) == [[0, 0]]",
        "reshape(kron([1, 2], [1, 3, 5]), [2, 3]) == [[1, 3, 5], [2, 6, 10]] and reshape([7], [1, 1]) == [[7]]",
        "einsum(\"ji\", [[1, 2]]) == [[1], [2]] and einsum(\"ij,jk->ki\", [[1, 2]], [[1, 0], [1, 1]]) == [[3], [2]]",
        "proportional([1, i], [i, -1]) and not proportional([0], [1]) and not proportional([1], [0])",
        "not proportional([1, i], [1, -i]) and overlap([1, i], [2, 0]) == 1/sqrt(2)",
        "[diff(y*x, x, 2) for x in {3} where y = x^2] == [18] and [diff(v[0]*v[1]^2, v) for v in {[2, 3]}] == [[9, 12]]",
        "sum(([1] if s[0] == 1 else [1, 2])[0] for s in {0, 1}^2) == 4 and sum([s[0]] for s in {0, 1}^2 if s[1] == 1) == [1]",
        "operator(on([[1, 2], [3, 4]], 1) + 5 for s in {0, 1}^2) == kron(eye(2), [[6, 2], [3, 9]])",
        "operator(on(kron([[0, 1], [0, 0]], diag([1, 2])), [1, 0]) for s in {0, 1}^2) == kron(diag([1, 2]), [[0, 1], [0, 0]])",
        "operator(dagger(on([[0, i], [0, 0]], 0)) @ on([[0, 1], [0, 0]], 0) for s in {0, 1}^1) == diag([0, -i])",
        "einsum(\"i,ij,j\", kron([1, 2], [3, 5]), eye(4), [1, 2, 3, 4]) == 71 and einsum(\"ij,j\", [[1, 2]], [1, 1]) == [3]",
        "inv([[2]]) == [[1/2]] and any(true for k in {0}) and not any(false for k in {0})",
        "basis(operator(1 for s in {1, -1}^2 if sum(s) == 0)) == [[1, -1], [-1, 1]]",
    ] {
        assert_proved(&format!(": {truth}"), "");
    }
}

/// What the reading for every `N` says at some: whether all is defined, and whether the claim holds.
#[track_caller]
fn at_sizes(claim: &str, sizes: std::ops::Range<i32>) -> Option<Vec<[bool; 2]>> {
    let read = |claim: &certensor_kernel::Claim| {
        let truths = claim.truths()?;
        let at = |size: i32| {
            truths.map(|truth| {
                let sized = truth.substitute(&Vec::from_iter(truth.free().iter().map(|&var| (var, size.into()))));
                Context::empty().residue(sized, None) == Term::ONE
            })
        };
        Some(sizes.map(at).collect())
    };
    in_kernel(&format!("for N in at_least(-1) {claim}"), read).unwrap()
}

#[test]
fn a_reading_for_every_size_is_right_at_each() {
    for claim in [
        ": sum(2^sum(s[k]*s[(k + 1) % N] for k in range(N)) for s in {-1, 1}^N) == (5/2)^N + (3/2)^N",
        ": [s[0] for s in {0, 1}^N][2^(N - 1)] == 1 and sum([sum(s) for s in {0, 1}^N]) == N*2^(N - 1)",
        ": sum(s[0, 1] for s in ({0, 1}^2)^N) == 4^N/2 and sum(s[0, 0] for s in ({0, 1}^N)^N) == 2^(N^2 - 1)",
        ": [[1, 1], [0, 1]]^N == [[1, N], [0, 1]] and prod([[1, k], [0, 2]] for k in range(N))[0, 1] == 2^N - N - 1",
        ": kron([1, k + 2] for k in range(N))[1] == N + 1 and trace(kron([[1, 0], [0, 2]] for k in range(N))) == 3^N",
        "for s in {0, 1}^N for k in range(N): put(s, k, 2)[k] == 2 and concat(s, [3])[N] == 3 and s[k:][0] == s[k]",
        ": trace(operator(sum(on(diag([0, 1]), k) for k in range(N)) for s in {0, 1}^N)) == N*2^(N - 1)",
        ": sum(k for k in range(N, 3*N, 2)) == 2*N^2 - N and diag([k for k in range(N)])[N - 1, 0] == 0",
        ": [sum(s) for s in {0, 1}^N] @ [k for k in range(2^N)] == (2^N - 1)*2^(N - 2)*(N + 1)",
        "for x in {2}: diff(sum(k*x^2 for k in range(N)), x) == 2*N*(N - 1)",
        "for x in {2}: diff(prod(x + k for k in range(N)), x) == factorial(N + 1)*sum(1/(2 + k) for k in range(N))",
    ] {
        assert_eq!(at_sizes(claim, 1..4), Some(vec![[true; 2]; 3]), "{claim}");
    }
}

#[test]
fn a_size_at_which_a_claim_is_false_or_has_no_value_is_not_passed_over() {
    for (claim, size) in [
        (": len(range(N)) == N", -1),
        (": len(eye(N)) == N", -1),
        (": len([1, 2][N:1]) == 1 - N", 2),
        (": len(range(0, N, 2)) == N", 2),
        (": len(range(1/2, N)) == N - 1/2", 2),
        (": sum(0/(k - 1) for k in range(N)) == 0", 2),
        (": sum(0/sum(s) for s in {0, 1}^N) == 0", 1),
        ("for k in range(N): 0/(k - 1) == 0", 2),
        ("for s in {1, 0/(N - 1)}^N: true", 1),
        ("for s in {[1], [1, 2]}^N: len(s[0]) == 1", 1),
        ("for s in ({0}^2)^N: len(transpose(s)) == 2", 0),
        ("for A in (Real^2)^N: len(transpose(A)) == 2", 0),
        (": len(transpose([[1, 2] for k in range(N)])) == 2", 0),
        (": len(sum([1, 2] for k in range(N))) == 2", 0),
        (": len(sum([1, 2] for k in range(2) if k < N)) == 2", 0),
        (": len([1, 2] if N > 0 else sum([1, 2] for k in range(0))) == 2", 0),
        (": eye(2) + (1 if N > 0 else sum(1 for k in range(0))) != 2*eye(2)", 0),
        (": trace(eye(2) + (1 if N > 0 else sum(1 for k in range(0)))) >= 2", 1),
        (": len(kron([1, 2] for k in range(N))) == 2^N", 0),
        (": len(kron(zeros(N - 1) for k in range(N))) >= 0", 1),
        (": len([j for k in range(N) for j in range(k)]) == 0", 2),
        (": len([zeros(k) for k in range(N)]) == N", 2),
        (": len(sum(zeros(k + 1) for k in range(N))) >= 0", 2),
        (": prod([[1, k]] for k in range(N))[0, 0] >= 0", 2),
        (": prod([[1, 1], [s[0], 0]] for s in {0, 1}^N)[0, 0] == 1", 1),
        (": max(k for k in range(2) if k < N) >= 0", 0),
        (": max(i*k for k in range(2) if k < N) == 0 or true", 2),
        (": (eye(2) + eye(N))[0, 0] == 2", 3),
        (": ([1] if N == 1 else [1, 2])[0] == len([1] if N == 1 else [1, 2])", 2),
        (": [[2]]^N != [[1/2]]", -1),
        (": rank(zeros([0, 2])) == 1", 0),
        (": sum(1 for s in range(N - 1)^N) == 1", 1),
        (": trace(eye(N - 1)^N) == 1", 1),
        (": len(sum([1, 2] for j in {0} if N >= 0 for k in range(N))) == 2", 0),
        (": len(sum(zeros(1 + j*k) for k in range(N) for j in range(2))) == 1", 2),
        (": max(k for k in range(3) if k < N) == 2", 1),
        (": max(k for k in range(3) if k < N if k < N + 5) == 2", 1),
        ("for x in {2}: diff(prod(x for s in {0, 1}^N), x) == 2^N", 1),
        (": operator(on(eye(2), 0) for s in ({0, 1}^N)^1)[0, 0] == 1", 2),
        (": operator(sum(on(eye(2), k + 1) for k in range(N)) for s in {0, 1}^N)[0, 0] == N", 1),
        (": operator(on(eye(2), 0) if N > 1 else on(eye(3), 0) for s in {0, 1}^2)[0, 0] == 1", 1),
    ] {
        assert_ne!(at_sizes(claim, size..size + 1), Some(vec![[true; 2]]), "{claim}");
    }
}

#[test]
fn a_witness_lies_in_its_domain() {
    for (domain, inside, outside) in [
        ("range(1, 9, 3)", "7", &["5", "10", "-2", "4 + i"][..]),
        ("Complex", "i", &["[1]", "true", "Real"]),
        ("Real", "-1", &["i"]),
        ("Positive", "pi", &["0", "1 + i"]),
        ("interval(0, 1)", "1", &["-1/9", "10/9", "i"]),
        ("at_least(2)", "2", &["1", "5/2", "2 + i"]),
        ("{1, sqrt(2)}", "2/sqrt(2)", &["2", "[1]"]),
        ("{[1, 2]}", "[1, 2]", &["[1]", "[1, 2, 3]", "[1, 3]", "1"]),
        ("[[1, 2], [3, 4]]", "[3, 4]", &["[1, 4]", "1"]),
        ("Positive^2", "[1, 2]", &["[1, -2]", "[1]", "[1, 2, 3]", "[[1], [2]]", "1"]),
    ] {
        let claim = format!("for x in {domain}: false");
        assert_refuted(&claim, inside);
        outside.iter().for_each(|value| assert_not_refuted(&claim, value));
    }
    assert_not_refuted("for x, y in Real^3: false", "1; 2");
    assert_not_proved("for x, y in Real^3: true", "1; 2");
    assert_not_refuted("for N in at_least(1) for x in {zeros(N)}: false", "2; [0]");
}

#[test]
fn a_name_runs_over_all_of_its_domain() {
    for (claim, case) in [
        ("for x in Positive: x >= 1", "1"),
        ("for x in interval(0, 1): x > 0", "1"),
        ("for x in interval(0, 1): x < 1", "0"),
        ("for x in interval(0, 1): x == floor(x)", "0"),
        ("for z in Complex: z == conj(z)", "0"),
        ("for n in at_least(0): n > 0", "1"),
        ("for x in Real for x in Real where y = x for x in Real: x == y", "0; 0; 0"),
        ("for v in Real^2: v[0] == v[1]", "[0, 0]"),
        ("for N in at_least(2) for v in Real^N: v[0] == v[1]", "2; [0, 0]"),
        ("for x in Real if 1/floor(x) > 0: true", "1"),
        ("for x in Real where y = 1/floor(x): true", "1"),
        ("for x in Real for y in {1/floor(x)}: true", "1; 1"),
        ("for s in {0, 1}^2 where y = 1/s[0]: true", "[1, 1]"),
        ("for k in {2, 3} for x, y in Real^k: true", "2; 0; 0"),
    ] {
        assert_not_proved(claim, case);
    }
}

#[test]
fn a_call_that_is_not_read_again_still_has_its_needs() {
    let claim = |last| format!("let f(x) = 0/x claim it for x in Real: (f(x) if x > 1 else 0) == {last}");
    assert_proved(&claim("0"), "1");
    assert!(certified(&claim("f(x)"), &lead(true, "1")).is_err());
}

#[test]
fn a_value_with_a_name_in_its_shape_must_fit_its_domain() {
    let is_case = |claim, array: &str| {
        let at_two = |claim: &certensor_kernel::Claim| {
            let n = Var::named("n".into(), Sort::Integer, 0);
            let values = ["n", array].map(|text| Hint::Value(Hint::Text(text.into()).value(&[n]).unwrap()));
            let [is_case, defined, _] = claim.at(&values).unwrap();
            Context::empty().residue(Term::all([is_case, defined]).substitute(&[(n, 2.into())]), None) == Term::ONE
        };
        in_kernel(claim, at_two).unwrap()
    };
    for claim in
        ["for N in at_least(1) for A in (Real^N)^N: true", "for N in at_least(1) for A in {zeros([N, N])}: true"]
    {
        assert!(is_case(claim, "zeros([n, n])") && !is_case(claim, "zeros([n, n + 1])"), "{claim}");
    }
    assert_proved("for v in Real^1: v[0]^2 >= 0", "[0]");
}

#[test]
fn an_axis_whose_sizes_are_negative_does_not_leave_its_guard() {
    let lets = "let grid(n) = [1 for a in range(n) for b in range(n)] let flat(n) = [1 for k in range(n*n)]";
    for zero in [
        "sum(grid(40 - N) if N <= 40 else flat(40 - N))",
        "sum(sum((grid(40 - N) if k == 0 else flat(40 - N)) for k in range(2) if k == 1 or N <= 40))",
        "flat(40 - N) @ (prod(diag(grid(40 - N)) for k in range(1) if N <= 40) @ flat(40 - N))",
        "flat(40 - N) @ (prod(diag(grid(40 - N)) for k in range(1 if N <= 40 else 0)) @ flat(40 - N))",
    ] {
        assert_not_proved(&format!("{lets} claim it for N in at_least(0): N <= 40 or {zero} == 0"), "0");
    }
    assert_proved(&format!("{lets} claim it for N in at_least(0): sum(grid(N) if N <= 40 else flat(N)) == N^2"), "0");
}

#[test]
fn a_local_term_has_its_needs_wherever_it_is_written() {
    let claim = |rest: &str, site| format!("for N in at_least(0) where X = [[0, 1], [1, 0]] {rest}").replace('#', site);
    for (rest, good, bad) in [
        (": on(X, #)^0 == on(eye(2), 0)", "N", "1000 - N"),
        ("where A = on(X, #): N >= 0", "2*N", "N/2"),
        ("where A = on(kron(X, X), [N, #]): N >= 0", "N + 1", "1000"),
        ("where H = sum(on(X, 0) for k in range(1) if N != #) + 1: dagger(H) == H", "-1", "1000"),
        ("where H = sum(on(X, 0) for k in range(1) if N != #): H @ 2 == 2*H", "-1", "1000"),
    ] {
        assert_proved(&claim(rest, good), "0");
        assert_not_proved(&claim(rest, bad), "0");
    }
    assert_not_proved("for N in at_least(1): rank(operator(on(eye(2), 0) for s in {1, -1}^N if s[0] == 1)) == 0", "1");
}

#[test]
fn an_element_of_a_set_has_the_kind_that_it_has_there() {
    let claim = "for x in {prod(2 for k in range(n)) for n in range(3)}: norm([x]) <= 3";
    assert_refuted(claim, "4");
    assert_not_refuted(claim, "eye(25)");
    assert_not_proved("exists x in {2}: x @ x == 4", "2*on(eye(2), 0)");
}
