//! Eigenvalues, exponentials of matrices, limits and `exists`, each beside a near claim that is false.

use crate::support::*;

const PAULI: &str = "import \"std/spin\"\nclaim it ";

/// Each line is the clauses and body of a true claim, a case, and a change of its text that makes it false there.
#[track_caller]
fn assert_sharp(lines: &[(&str, &str, [&str; 2])]) {
    let mut failures = Vec::new();
    for (text, case, [old, new]) in lines {
        assert!(text.contains(old), "{text}");
        let [right, wrong] = [text.to_string(), text.replacen(old, new, 1)].map(|text| format!("{PAULI}{text}"));
        let found = [certified(&right, &lead(true, case)), certified(&wrong, &lead(false, case))];
        failures.extend((found != [Ok(()); 2]).then(|| format!("{text}: {found:?}")));
        assert_not_proved(&wrong, case);
        assert_not_refuted(&right, case);
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn eigenvalues_rise_and_count_with_multiplicity() {
    assert_sharp(&[
        (
            ": eigenvalues([[1, 2], [3, 4]]) == [5 - sqrt(33), 5 + sqrt(33)]/2",
            "",
            ["5 - sqrt(33), 5 +", "5 + sqrt(33), 5 -"],
        ),
        (": eigenvalues(4*exchange(1/2)) == [-3, 1, 1, 1]", "", ["-3, 1", "-3, -3"]),
        (": eigenvalues(exchange(1)) == [-2, -1, -1, -1, 1, 1, 1, 1, 1]", "", ["-1, 1,", "1, 1,"]),
        (
            ": eigenvalues([[0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [1, 0, 0, 0]]) == [-1, -i, i, 1]",
            "",
            ["-i, i", "i, -i"],
        ),
        (
            ": eigenvalues([[1 if abs(j - k) == 1 else 0 for k in range(6)] for j in range(6)])[5] == 2*cos(pi/7)",
            "",
            ["[5]", "[4]"],
        ),
        ("for a, b in Real^2: eigenvalues(a*X + b*Z) == [-1, 1]*sqrt(a^2 + b^2)", "1; 2", ["[-1, 1]", "[1, -1]"]),
        ("for x in Real: eigenvalues(x*Sx(1)) == [-abs(x), 0, abs(x)]", "-1", ["-abs(x), 0, abs(x)", "-x, 0, x"]),
        (
            "for h in Positive: energy(kron(Z, Z) + h*kron(X, eye(2)) + h*kron(eye(2), X)) == -sqrt(1 + 4*h^2)",
            "1",
            ["4*", "2*"],
        ),
        (
            "for J, h in Positive^2 if h > J: energy(J*exchange(1/2) + h*diag([1, 0, 0, -1])) == J/4 - h",
            "1; 2",
            ["/4", "/2"],
        ),
        (": singular_values([[1, i, 0], [0, 1, i]]) == [sqrt(3), 1]", "", ["sqrt(3), 1", "1, sqrt(3)"]),
        (": opnorm([[1, 1], [0, 1]]) == (1 + sqrt(5))/2", "", ["1 +", "3 +"]),
        (": gap(-kron(Z, Z) + 1e-30*kron(X, X)) == 2e-30", "", ["2e-30", "2"]),
        (": entropy([[1, 0, 0], [0, 1, 1], [0, 1, 1]]/3) == log(3) - 2/3*log(2)", "", ["2/3", "1/3"]),
    ]);
}

#[test]
fn squares_bound_the_eigenvalues() {
    assert_sharp(&[
        (": energy([[2, 1, i], [1, 3, 1], [-i, 1, 7]]) > 1.1", "", ["1.1", "1.2"]),
        (": energy([[0, 1, 3], [1, 0, 7], [3, 7, 0]]) < 0", "", ["<", ">="]),
        (": psd([[1, 1, 1], [1, 1, 1], [1, 1, 1 - 0]])", "", ["- 0", "- 1e-40"]),
        ("for J in Complex^[3, 2]: psd(dagger(J) @ J - 0*eye(2))", "zeros([3, 2])", ["0*", "1e-9*"]),
        ("for v in Real^3: psd(outer(v, v) + 1*eye(3))", "[0, 0, 0]", ["+ 1", "- 1"]),
    ]);
}

#[test]
fn exponentials_have_closed_forms() {
    assert_sharp(&[
        ("for x in Complex: expm(x*X) == cosh(x)*eye(2) + sinh(x)*X", "1", ["+ sinh", "- sinh"]),
        (
            "for a in Complex: expm([[a, 1, 0], [0, a, 1], [0, 0, a]]) == exp(a)*[[1, 1, 1/2], [0, 1, 1], [0, 0, 1]]",
            "1",
            ["1/2", "1"],
        ),
        ("for t in Real: expm(-i*t*Sy(1))[1, 1] == cos(t)", "1", ["cos(t)", "cos(t/2)"]),
        ("for a, b in Real^2: trace(expm(a*X + b*Z)) == 2*cosh(sqrt(a^2 + b^2))", "1; 1", ["a^2 +", "a^2 -"]),
        ("for a, b in Real^2: det(expm([[a, 1], [0, b]])) == exp(a + b)", "1; 1", ["a + b", "a*b"]),
        (": expm([[1, 1, 0], [0, 1, 1], [0, 0, 2]])[0, 2] == exp(2) - 2*exp(1)", "", ["2*exp", "exp"]),
        ("for b in Real: sum(expm(s*b*X)[0, 0] for s in {-1, 1}) == 2*cosh(b)", "1", ["2*", "3*"]),
    ]);
}

#[test]
fn a_series_gives_the_order_and_no_higher_one() {
    assert_sharp(&[
        ("for t -> 0: sin(t) == t - t^3/6 + O(t^5)", "", ["t^5", "t^(11/2)"]),
        ("for x in Real for t -> 0: log(cosh(x + t)) == log(cosh(x)) + t*tanh(x) + O(t^2)", "0", ["t^2", "t^3"]),
        ("for d in Real for t -> 0: sqrt(d^2 + t^2) == abs(d) + O(t)", "0", ["O(t)", "O(t^2)"]),
        ("for t -> 0: t*log(t) == O(t^(99/100))", "", ["99/100", "1"]),
        ("for t -> 0: t^t == 1 + t*log(t) + O(t^(3/2))", "", ["3/2", "2"]),
        ("for t -> 0: acos(1 - t) == sqrt(2*t) + O(t^(3/2))", "", ["3/2", "2"]),
        ("for t -> 0: sqrt(-1 - t) == i + O(t)", "", ["== i", "== -i"]),
        ("for x -> inf: (1 + 1/x)^x == exp(1)*(1 - 1/(2*x)) + O(1/x^2)", "", ["x^2", "x^3"]),
        ("for x -> inf: log(2*cosh(x)) == x + O(1/x^9)", "", ["2*cosh", "cosh"]),
        ("for x -> inf: x^9*exp(-x) == O(1/x)", "", ["-x", "x/9"]),
        ("for t -> 0: (t if t < 1e-50 else 1) == O(t)", "", ["t <", "t >"]),
        ("for t -> 0: inv(eye(2) - t*X) == eye(2) + t*X + O(t^2)", "", ["+ t*X", "- t*X"]),
        (
            "for A, B in (Complex^[2, 2])^2 for t -> 0: expm(t*A/2) @ expm(t*B) @ expm(t*A/2) == expm(t*(A + B)) + O(t^3)",
            "[[0, 1], [1, 0]]; [[1, 0], [0, -1]]",
            ["t^3", "t^4"],
        ),
        ("for U -> inf: energy([[0, -2], [-2, U]]) == -4/U + 16/U^3 + O(1/U^5)", "", ["U^5", "U^6"]),
        ("for t -> 0: energy([[0, t, t], [t, 1, t], [t, t, 3]]) == -4/3*t^2 + 2/3*t^3 + O(t^4)", "", ["2/3", "1/3"]),
        ("for t -> 0: entropy(diag([1 - t, t])) == t - t*log(t) + O(t^2)", "", ["- t*log(t)", ""]),
        (
            "for N in at_least(1) for w in Real^N for t -> 0: sum(log(cosh(t*x)) for x in w) == t^2/2*(w @ w) + O(t^4)",
            "1; [1]",
            ["t^4", "t^5"],
        ),
        (
            "for d in at_least(1) for A, B in (Complex^[d, d])^2 for t -> 0: expm(t*A) @ expm(t*B) == expm(t*(A + B)) + t^2/2*comm(A, B) + O(t^3)",
            "2; [[0, 1], [1, 0]]; [[1, 0], [0, -1]]",
            ["+ t^2", "- t^2"],
        ),
    ]);
}

#[test]
fn a_series_does_not_cross_a_cut_or_a_level() {
    assert_not_proved("for t -> 0: sqrt(-1 - i*t) == i + O(t)", "");
    assert_not_proved("for t -> 0: log(-1 - i*t^9) == i*pi + O(t)", "");
    assert_not_proved("for t -> 0: eigenvalues(diag([i - t, -i + t]))[0] == -i + O(t)", "");
    assert_not_proved("for t -> 0: energy([[1, t], [t, 1]]) == 1 + O(t^2)", "");
    assert_not_proved("for t -> 0: t/(sin(t)^2 + cos(t)^2 - 1) == O(t)", "");
    assert_not_proved("for t -> 0: t*sin(1/t) == O(t^2)", "");
    assert_not_proved("for t -> 0: floor(1 - t) == 1 + O(t)", "");
    assert_not_proved("for t -> 0: expm([[1 + t]]) == [[1]] + O(t)", "");
    assert_not_refuted("for t -> 0: t*sin(1/t) == O(t)", "");
}

#[test]
fn exists_needs_a_value_in_its_domain_and_is_refuted_only_for_all() {
    assert_proved("exists c in Real for x in Real: (x + 1)^2 == x^2 + c*x + 1", "2; 0");
    assert_not_proved("exists c in Real for x in Real: (x + 1)^2 == x^2 + c*x + 1", "3; 0");
    assert_not_proved("exists c in Real: c^2 == -1", "i");
    assert_not_proved("exists c in Real if c > 1: c^2 == 1", "1");
    assert_refuted("exists c in Real: c^2 == -1", "");
    assert_refuted("exists c in Real for x in Real: x^2 == c*x", "1; 2");
    assert_refuted("exists c in Real for x in {1, 2}: x^2 == c*x", "_");
    assert_not_refuted("exists c in Real for x in Positive: abs(x) == c*x", "1; -1");
    assert_not_refuted("exists c in Real for x in Real: (x^2 - 1)/(x - 1) == x + c", "1");
    assert!(followed("exists c in Real: c == 1", "counterexample{0} (evaluate)").is_err());
    assert!(followed("for c in Real: c == c", "never (evaluate)").is_err());
}

#[test]
fn solutions_are_exact() {
    let first = |text: &str, names: usize| {
        let found = in_kernel(text, |claim| certensor_search::solutions(claim, &vec![("0".to_owned(), true); names]));
        let case = found.expect("there is work enough").first().unwrap_or_else(|| panic!("{text}")).join("; ");
        assert_proved(&text.replace("for", "exists"), &case);
        case
    };
    assert_eq!(first("for a, b in Real^2: a + pi*b == 1 and a == b*pi", 2), "1/2; 1/2*pi^-1");
    first("for x in Real: x^2 == x + 1 and x^3 == 2*x + 1", 1);
    first("for a, b in Complex^2: cosh(a + b) == 2 and cosh(a - b) == 1/2", 2);
    first("for w, c in Complex^2: 2*c*cosh(2*w) == 2 and 2*c == 1/2", 2);
    first("for x, y in Real^2: x^2 + y^2 == 3", 2);
}
