//! What the commands print, and their exit codes.

use crate::support::{certensor, command_line, folder, root};
use certensor::number::Rational;
use serde_json::Value;
use std::fs;
use std::path::Path;

const MIXED: &str = "\
let N = 3
claim gauss: sum(k for k in range(N + 1)) == 6
refute squares for k in range(N): k^2 == k
claim sign for s in {-1, 1}^2: s[0]*s[1] == -prod(s)
claim transposed: [[1, 2], [3, 4]] == [[1, 3], [2, 4]]
refute true_after_all: 0.1 + 0.2 == 0.3
claim removable for x in Complex: (x^2 - 1)/(x - 1) == x + 1
show skipped: 1/0
";

const SHOWN: &str = "\
let scale = sqrt(2)
# A *tensor* with a common factor.
show tensor for s in {-1, 1}: [[scale*i/3 * (s + l + 2*r) for r in {0, 1}] for l in {0, 1}]
show grid for n in {1, 2} for x in {0, 1/2}: n*cos(pi*x/2)
show inexact: log(1 + exp(1))
claim small: scale < 2
refute odd for k in range(3): k % 2 == 0
";

fn transcripts(folder: impl AsRef<Path>, lines: &[&str]) -> String {
    lines.iter().map(|line| command_line(&folder, line).transcript).collect::<Vec<_>>().join("\n")
}

#[test]
fn check_as_text() {
    let lines = ["check", "check --only gauss --only squares", "check --only gauss --set N=4", "check --shard 2/4"];
    insta::assert_snapshot!(transcripts(folder(&[("proofs/a.claims", MIXED)]), &lines));
}

#[test]
fn check_for_machines() {
    let lines = ["json", "junit", "github"].map(|format| format!("check . --format {format}"));
    let files = folder(&[("a.claims", MIXED), ("b.claims", "claim broken: 1 +")]);
    insta::with_settings!({filters => vec![(r#"(seconds": |time=")[\d.]+"#, "${1}0")]}, {
        insta::assert_snapshot!(transcripts(files, &lines.each_ref().map(String::as_str)));
    });
}

#[test]
fn the_gravest_result_gives_the_exit_code() {
    let slow = "claim slow: sum(sin(k^2) for k in range(10^15)) > 0\n";
    let (wrong, undefined) = ("claim wrong: 1 == 2\n", "claim undefined: 1/0 == 2\n");
    for (text, code) in [(slow.to_owned(), 3), ([slow, wrong].concat(), 1), ([slow, undefined, wrong].concat(), 2)] {
        let run = certensor(folder(&[("a.claims", &text)]), &["check", ".", "--timeout", "1"]);
        assert_eq!(run.code, Some(code), "{}", run.transcript);
    }
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let files = folder(&[("a.claims", MIXED), ("b.claims", SHOWN)]);
    let [one, many] = ["1", "5"].map(|jobs| certensor(&files, &["check", ".", "--jobs", jobs]).stdout);
    assert!(one.contains("8 claims"), "{one}");
    assert_eq!(one, many);
}

#[test]
fn explain_names_the_steps() {
    let run = certensor(root(), &["check", "--only", "eq11_layers", "--explain", "--format", "json"]);
    let output: Value = serde_json::from_str(&run.stdout).unwrap();
    assert!(output["claims"][0]["explanation"][0].is_string(), "{}", run.transcript);
}

#[test]
fn eval_prints_values() {
    let lines = [
        "eval '-6*sqrt(-6)'",
        "eval 'exp(2*pi*i/7) + 1/2'",
        "eval 'inv([[1, 2], [3, 4]])'",
        "eval 'log(1 + exp(1))' --digits 30",
        "eval '1 < pi'",
        "eval '[i/3, 2]' --format json",
        "eval 'aklt([0 for k in range(n)]) where n = 4' --with proofs/aklt.claims",
        "eval c --with proofs/aklt.claims --set c=1/2",
        "eval 'fidelity(4, 0.1)' --with proofs/fidelity.claims",
    ];
    insta::assert_snapshot!(transcripts(root(), &lines));
}

#[test]
fn printed_values_read_back_exactly() {
    for text in
        ["sqrt(-2/3)", "cos(pi/5) + i/7", "(1 + exp(2*pi*i/9))^-2", "-pi/3", "2^(1/3)/5", "sqrt(1000003)", "1e-30"]
    {
        let printed = certensor(root(), &["eval", text]).stdout;
        let run = certensor(root(), &["eval", &format!("({printed}) == ({text})")]);
        assert_eq!(run.stdout, "true\n", "{}", run.transcript);
    }
}

#[test]
fn saved_doubles_are_the_nearest() {
    let files = folder(&[]);
    assert_eq!(certensor(&files, &["eval", "[1/3, pi]", "--out", "x.npy"]).code, Some(0));
    let [third, pi] = [1.0 / 3.0, std::f64::consts::PI].map(|x| Rational::from_f64(x).unwrap());
    assert_eq!(certensor(&files, &["eval", "load(\"x.npy\")"]).stdout, format!("[{third}, {pi}]\n"));
}

#[test]
fn report_writes_snapshots_and_names_what_changed() {
    let files = folder(&[("proofs/a.claims", SHOWN)]);
    let lines = ["report --out saved", "report --out saved --check", "report --out saved --check --set scale=3/2"];
    let printed = transcripts(&files, &lines);
    insta::assert_snapshot!(printed + "\n" + &fs::read_to_string(files.path().join("saved/a.md")).unwrap());
}

#[test]
fn report_writes_nothing_when_time_runs_out() {
    let files =
        folder(&[("proofs/a.claims", SHOWN), ("proofs/b.claims", "show slow: sum(sin(k^2) for k in range(10^15))")]);
    assert_eq!(certensor(&files, &["report", "--out", "saved", "--timeout", "1"]).code, Some(3));
    assert!(!files.path().join("saved").exists());
}
