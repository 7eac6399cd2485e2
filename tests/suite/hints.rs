//! What a verdict that is not as stated tells its reader, and the commands that help to mend a claim.

use crate::support::{command_line, folder};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

/// The JSON of a file's one claim.
fn outcome(text: &str) -> Value {
    let files = folder(&[("a.claims", &format!("import \"std/spin\"\n{text}"))]);
    let report: Value = serde_json::from_str(&command_line(&files, "check a.claims --format json").stdout).unwrap();
    report["claims"][0].clone()
}

#[test]
fn a_hint_names_the_sign_or_the_literal_to_change() {
    for (text, hint) in [
        ("claim a for x in Real: cosh(2*x) == cosh(x)^2 - sinh(x)^2", "+ for the - before `sinh(x)^2` (line 2)"),
        ("claim a for n in range(9): sum(k^2 for k in range(n)) == n*(n - 1)*(2*n - 1)/5", "6 for the 5 in"),
        ("let f(x) = 3*x^2\nclaim a for x in Real: diff(x^3/7, x) == f(x)", "3/7 for the 3 in `3*x^2` (line 2 of `f`)"),
        ("claim a: comm(on(X, 0), on(kron(Y, Z), [0, 3])) == 0", "left - right is 2*i*on([[1, 0], [0, -1]], 0) @ on("),
    ] {
        let found = outcome(text);
        assert!(found["hint"].as_str().is_some_and(|found| found.contains(hint)), "{text}: {found}");
    }
    assert_eq!(outcome("claim a for x in Real: exp(x) == sin(x)")["hint"], Value::Null);
}

#[test]
fn the_entries_that_differ_are_named_with_their_labels() {
    let found = outcome("claim a: [sum(s) for s in {1, -1}^2] == [2, 1/100, 0, 2] within 1/10");
    let worst = json!([{"index": [3], "labels": ["s = [-1, -1]"], "left": "-2", "right": "2"}]);
    assert_eq!(found["differences"], json!({"count": 1, "total": 4, "worst": worst}));
}

#[test]
fn a_long_side_comes_with_its_digits() {
    let found = outcome("let law = sqrt(2)/3 + sqrt(3)/5 + sqrt(5)/7 == 1\nclaim a: law");
    assert!(found["digits"][0].as_str().is_some_and(|digits| digits.starts_with("1.137252964")), "{found}");
    assert_eq!(found["notes"], json!([]));
}

#[test]
fn an_order_gives_its_leading_term_and_existence_its_values() {
    let notes = |text| outcome(text)["notes"][0].clone();
    assert_eq!(notes("claim a for t -> 0: sin(t) == t + O(t^4)"), "the leading term of the difference is -1/6*t^3");
    assert_eq!(notes("claim a exists c in Positive: 2*c^2 == 1"), "with c = sqrt(2)/2");
}

#[test]
fn an_undecided_size_says_what_stood_in_the_way() {
    let found = outcome("claim a for N in at_least(1) for s in {0, 1}^N: sum(s[k]/(k + 1)^2 for k in range(N)) < 2");
    assert!(found["reason"].as_str().unwrap().starts_with("no proof for every size"), "{found}");
    assert!(found["proved_for"].as_str().unwrap().starts_with("N = 1"), "{found}");
}

#[test]
fn eval_prints_closed_forms() {
    for (line, form) in [
        ("'eigenvalues([[1, x], [x, -1]])' --for 'x in Real'", "[-sqrt(x^2 + 1), sqrt(x^2 + 1)]\n"),
        ("'(exp(K) + exp(-K))/x' --for 'K in Real' --for 'x in Complex'", "2*cosh(K)/x\n# except where x = 0\n"),
        ("'k*abs(x)' --for 'x in Real' --for 'k in range(2)'", "k = 0: 0\nk = 1: abs(x)\n"),
    ] {
        assert_eq!(command_line(folder(&[]), &format!("eval {line}")).stdout, form);
    }
    command_line(folder(&[]), "eval N --for 'N in at_least(1)'").ends(3, "needs a value for the integer `N`");
}

#[test]
fn watch_checks_again_when_an_import_is_saved() {
    let files = folder(&[("a.claims", "import \"b.claims\"\nclaim a: x == 2"), ("b.claims", "let x = 1")]);
    let mut command = Command::new(env!("CARGO_BIN_EXE_certensor"));
    let command = command.args(["check", "a.claims", "--watch"]).current_dir(&files);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let lines = |stream: Box<dyn std::io::Read>| BufReader::new(stream).lines().map(Result::unwrap);
    let mut totals = lines(Box::new(child.stdout.take().unwrap())).filter(|line| line.starts_with("1 claim"));
    let (first, mut messages) = (totals.next(), lines(Box::new(child.stderr.take().unwrap())));
    messages.find(|line| line.contains("waiting for a change"));
    // The watcher looks at a file that is new to it just after that message, so one save could come too early.
    let second = std::thread::scope(|scope| {
        let (sender, receiver) = std::sync::mpsc::channel::<()>();
        let path = files.path().join("b.claims");
        scope.spawn(move || {
            while receiver.recv_timeout(std::time::Duration::from_secs(1)).is_err() {
                std::fs::write(&path, "let x = 2").unwrap();
            }
        });
        (totals.next(), sender.send(())).0
    });
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!([first.unwrap(), second.unwrap()], ["1 claim: 1 not as stated", "1 claim: 1 as stated"]);
}

#[test]
fn a_pole_that_the_clauses_rule_out_is_not_listed() {
    let found =
        outcome("claim a for n in at_least(1) for v in Complex^n if v @ conj(v) != 0: v @ conj(v)/(conj(v) @ v) == 1");
    assert_eq!((&found["verdict"], &found["notes"]), (&json!("proved"), &json!([])));
    let found = outcome("claim a for n in at_least(1) for x in Real: sum(x^k for k in range(n)) == (1 - x^n)/(1 - x)");
    assert_eq!((&found["verdict"], &found["notes"]), (&json!("proved"), &json!(["except where 1 - x = 0"])));
}

#[test]
fn a_search_that_meets_a_sum_over_states_ends_without_a_fault() {
    let found = outcome(
        "claim a for N, d, D in at_least(1)^3 for A in Complex^[N, d, D, D]
           if all(sum(dagger(M) @ M for M in A[k]) == eye(D) for k in range(N)):
         sum(norm(prod(A[k, s[k]] for k in range(N)))^2 for s in range(d)^N) == D",
    );
    assert!(found["verdict"] == "proved" || found["reason"].as_str().unwrap().starts_with("no "), "{found}");
}

#[test]
fn a_rank_inside_a_product_of_any_length_stays_under_its_binder() {
    let found = outcome(
        "let w(a, b) = ceil(a/2) * rank([[a, b], [1, -1]])
         claim a for N in at_least(3) for s in {0, 1}^N:
           sum(prod(w(h[j], h[(j + 2) % N]) for j in range(N)) for h in {0, 1}^N)
             == trace([[w(a, b) for b in {0, 1}] for a in {0, 1}]^N)",
    );
    assert!(found["verdict"] == "proved" || found["reason"].as_str().unwrap().starts_with("no "), "{found}");
}
