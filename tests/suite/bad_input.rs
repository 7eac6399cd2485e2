//! Each mistake gets exit code 2 and a message that names its cause.

use crate::support::{certensor, folder};

#[track_caller]
fn refused(files: &[(&str, &str)], arguments: &[&str]) -> String {
    let run = certensor(folder(files), arguments);
    assert_eq!(run.code, Some(2), "{}", run.transcript);
    assert!(run.stderr.contains("error") && !run.stderr.contains("panicked"), "{}", run.transcript);
    run.transcript
}

/// The messages for files that each hold one of these texts.
#[track_caller]
fn messages(texts: &[&str]) -> String {
    texts.iter().map(|text| refused(&[("a.claims", text)], &["check", "a.claims"])).collect::<Vec<_>>().join("\n")
}

#[test]
fn text_that_cannot_be_read() {
    insta::assert_snapshot!(messages(&[
        "claim a: (1 + 2 == 3",
        "claim a: 2pi == 6",
        "let alpha = 1\nclaim a: alhpa == 1",
        "claim a for i in range(3): i == i",
        "let x = 1",
    ]));
}

#[test]
fn undefined_values() {
    insta::assert_snapshot!(messages(&[
        "claim a: 1/0 == 1/0",
        "claim a: 0*(1/0) == 0",
        "claim a for k in range(3): 1/(k - 2) - 1/(k - 2) == 1",
        "claim a: log(sqrt(2)*sqrt(3) - sqrt(6)) == 1",
        "claim a: inv([[1, i], [i, -1]]) == eye(2)",
        "claim a: i < 1",
        "claim a for k in range(4): [1, 2, 3][k] > 0",
        "refute a: 1/0 == 1",
    ]));
}

#[test]
fn clashing_shapes_and_kinds() {
    insta::assert_snapshot!(messages(&[
        "claim a: [[1, 2], [3]] == [[1, 2], [3]]",
        "claim a: [1, 2] == [1, 2, 3]",
        "claim a: eye(2) * eye(2) == eye(2)",
        "claim a: eye(2) + 1 == eye(2)",
        "claim a: exp(eye(2)) == eye(2)",
        "claim a for s in [0, 1]^3: sum(s) < 4",
        "claim a: (1 < 2) + 1 == 2",
        "claim a: 1 + 1",
    ]));
}

#[test]
fn bad_domains() {
    insta::assert_snapshot!(messages(&[
        "claim a for k in range(0): k == 1",
        "claim a for k in range(3) if k > 5: k == 1",
        "claim a for k in {1, 2/2}: k == 1",
        "claim a: sum(x for x in Real) == 0",
    ]));
}

#[test]
fn bad_files() {
    let cycle = [("a.claims", "import \"b.claims\"\nclaim a: true"), ("b.claims", "import \"a.claims\"")];
    let transcripts = [
        refused(&cycle, &["check", "a.claims"]),
        refused(&[], &["check", "absent.claims"]),
        refused(&[], &["check", "."]),
        messages(&["import \"absent.claims\"\nclaim a: true", "claim a: load(\"absent.npy\") == [1]"]),
    ];
    insta::assert_snapshot!(transcripts.join("\n"));
}

#[test]
fn bad_options() {
    let usages: [&[&str]; 8] = [
        &["check", ".", "--set", "M=3"],
        &["check", ".", "--set", "N=3 +"],
        &["check", ".", "--only", "smal"],
        &["check", ".", "--timeout", "0"],
        &["check", ".", "--memory", "lots"],
        &["eval", "1/0"],
        &["eval", "range(3)"],
        &["eval", "1 < 2", "--out", "truth.npy"],
    ];
    let transcripts = usages.map(|arguments| refused(&[("a.claims", "let N = 2\nclaim small: N < 3")], arguments));
    insta::assert_snapshot!(transcripts.join("\n"));
}

#[test]
fn slips_of_newcomers_get_the_fix() {
    let usages: [(&[&str], &str); 7] = [
        (&["a.claims"], "certensor check FILE"),
        (&["check"], "certensor init"),
        (&["check", "a"], "did you mean `a.claims`?"),
        (&["eval", "1", "+", "2"], "in quotes"),
        (&["eval", "N", "--with", "a.claims", "--out", "./a.claims"], "itself an input"),
        (&["eval", "1", "--out", "no/a.npy"], "no such folder"),
        (&["report", "a.claims"], "--html"),
    ];
    for (arguments, fix) in usages {
        let transcript = refused(&[("a.claims", "let N = 2")], arguments);
        assert!(transcript.split_once("[stderr]").unwrap().1.contains(fix), "{transcript}");
    }
}

#[test]
fn a_file_too_large_for_the_memory_is_undecided_and_no_mistake() {
    let text = "ab\n".repeat(20_000);
    let files = folder(&[("a.claims", "claim a: load(\"a.npy\")[0, 0, 0] == 1"), ("a.txt", &text)]);
    certensor::array::save(&files.path().join("a.npy"), &[2, 200, 200], &vec![1.0.into(); 80_000], true).unwrap();
    for command in [
        "check a.claims",
        "inspect a.npy",
        "convert a.npy --sites 2 --to claims --out b.claims",
        "fit a.txt --shape mps --length 2 --bond 1 --out a.json",
    ] {
        for memory in ["10kB", "500kB"] {
            let run = certensor(&files, &Vec::from_iter(command.split(' ').chain(["--memory", memory])));
            assert!(run.code == Some(3) && run.transcript.contains("(see --memory)"), "{}", run.transcript);
        }
    }
}
