//! `fit`, `sample` and `inspect` on isometric networks.

use crate::support::{certensor, folder};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

const GHZ: &str = r#"{"format": "certensor-model", "version": 1, "kind": "isometric",
 "symbols": ["a", "b"], "outputs": ["s0", "s1"],
 "vertices": [{"name": "top", "outputs": ["e"], "tensor": ["1/sqrt(3)", "i*sqrt(2/3)"]},
              {"name": "copy", "outputs": ["s0", "s1"], "inputs": ["e"], "tensor": [[[1, 0], [0, 0]], [[0, 0], [0, 1]]]}]}"#;

fn run(folder: &Path, line: &str) -> crate::support::Run {
    certensor(folder, &line.split(' ').collect::<Vec<_>>())
}

#[track_caller]
fn output(folder: &Path, line: &str) -> String {
    let done = run(folder, line);
    assert_eq!(done.code, Some(0), "{}", done.transcript);
    done.stdout
}

#[test]
fn inspect_and_sample_say_what_holds_and_what_is_wrong() {
    let ring = r#"{"format": "certensor-model", "version": 1, "kind": "network",
        "vertices": [{"name": "A", "outputs": ["x"], "inputs": ["x"], "tensor": [["1/2", 5], [7, "i"]]}]}"#;
    let files = folder(&[
        ("ghz.json", GHZ),
        ("bent.json", &GHZ.replace("[0, 1]]]", "[0, \"1 + 10^-40\"]]]")),
        ("ring.json", ring),
        ("cycle.json", &ring.replace("network", "isometric")),
        ("seen.txt", "\u{feff}aa\r\n\r\nbb \r\nbb\r\naaa\r\n"),
        ("unseen.txt", "aa\nab\nba\n"),
        ("foreign.txt", "aa\nac\n"),
        ("short.txt", "a\n"),
        ("empty.txt", "\n \n"),
    ]);
    let lines = [
        "inspect ghz.json --data seen.txt",
        "inspect ghz.json --data unseen.txt --format json",
        "inspect bent.json",
        "inspect ring.json",
        "inspect cycle.json",
        "inspect ghz.json --data foreign.txt",
        "inspect ghz.json --data short.txt",
        "inspect ghz.json --data empty.txt",
        "sample ghz.json --count 2 --prefix b --seed 1",
        "sample ghz.json --prefix ab",
        "sample ghz.json --prefix c",
        "sample ghz.json --prefix aaa",
        "sample ring.json",
        "fit empty.txt --shape mps --length 2 --bond 2 --out new.json",
        "fit unseen.txt --shape mps --length 1 --bond 2 --out new.json",
        "fit unseen.txt --shape mps --length 2 --bond 2 --out unseen.txt",
        "fit unseen.txt --shape mera --length 64 --bond 40 --out new.json --memory 1MB",
    ];
    insta::assert_snapshot!(lines.map(|line| run(files.path(), line).transcript).join("\n"));
    assert!(!files.path().join("new.json").exists());
}

#[test]
fn an_exact_fit_of_words_is_proved_and_gives_back_its_lines() {
    let lines = ["the cat sat", "the dog", "a café sat"];
    let files = folder(&[("lines.txt", &lines.join("\n").replace('é', "e\u{301}"))]);
    let at = files.path();
    output(at, "fit lines.txt --words --exact --shape tree --length 3 --bond 3 --out model.json");
    let found: Value =
        serde_json::from_str(&output(at, "inspect model.json --data lines.txt --format json --svg model.svg")).unwrap();
    assert_eq!([&found["isometry"], &found["norm"]["exact"]], [&json!("proved"), &json!("1")]);
    assert!(found["data"]["kl_divergence"]["mid"].as_str().unwrap().parse::<f64>().unwrap() < 1e-3);
    assert!(fs::read_to_string(at.join("model.svg")).unwrap().contains("<svg"));
    assert_eq!(BTreeSet::from_iter(output(at, "sample model.json --count 40 --seed 1").lines()), lines.into());
    assert_eq!(run(at, "sample model.json --count 100000000000 --timeout 0.3").code, Some(3));
    assert_eq!(output(at, "sample model.json --count 2 --prefix a --seed 1"), "a café sat\n".repeat(2));
}

#[test]
fn a_seed_gives_the_same_bytes_on_any_threads() {
    // Enough distinct lines for several batches.
    let text: String = (0..1500u32).map(|number| format!("{:o}\n", number * number % 30011)).collect();
    let files = folder(&[("squares.txt", &text)]);
    let fit = |options: &str| {
        let line =
            format!("fit squares.txt --shape mera --length 5 --bond 2 --effort 0.002 --out model.json {options}");
        let scores: Value = serde_json::from_str(&output(files.path(), &format!("{line} --format json"))).unwrap();
        assert!(scores["log_likelihood"]["training"].as_f64().unwrap() > scores["tree"]["training"].as_f64().unwrap());
        let samples = output(files.path(), &format!("sample model.json --count 50 {options}"));
        (fs::read(files.path().join("model.json")).unwrap(), samples)
    };
    let first = fit("--seed 3 --jobs 1");
    assert!(first == fit("--seed 3 --jobs 3") && first.0 != fit("--seed 4 --jobs 1").0);
}
