//! What `report --check` notices.

use crate::support::{command_line, folder, root};
use std::fs;

#[test]
fn a_snapshot_holds_only_under_the_settings_that_made_it() {
    let files = folder(&[("proofs/a.claims", "let N = 3\nclaim a: N > 0"), ("proofs/b.claims", "claim b: true")]);
    let settings = ["", "--set N=4", "--set N=5"];
    for made in settings {
        command_line(&files, &format!("report --out saved {made}")).ends(0, "wrote saved/a.md");
        for checked in settings {
            command_line(&files, &format!("report --out saved --check {checked}")).ends((made != checked).into(), "");
        }
    }
    let read = |name: &str| fs::read_to_string(files.path().join("saved").join(name)).unwrap();
    assert!(read("a.md").contains("line: N = 5.") && read("b.md").contains("line: nothing."));
}

#[test]
fn a_snapshot_of_the_first_release_stands_until_its_claims_change() {
    let saved = fs::read_to_string(root().join("tests/released/a.md")).unwrap();
    let files = folder(&[("a.claims", "let N = 3\nclaim a: 1 == 1"), ("a.md", &saved)]);
    for options in ["--check", "--check --set N=4", ""] {
        assert_eq!(command_line(&files, &format!("report a.claims --out . {options}")).ends(0, "").stderr, "");
    }
    fs::write(files.path().join("a.claims"), "claim a: 2 == 2").unwrap();
    command_line(&files, "report a.claims --out . --check").ends(1, "differs");
    command_line(&files, "report a.claims --out .").ends(0, "wrote");
}

#[test]
fn a_snapshot_without_its_claims_file_fails_the_check_and_is_kept() {
    for gone in ["c", "sub/c"] {
        let names = ["proofs/a.claims", "proofs/b.claims", "proofs/c.claims", "proofs/sub/c.claims", "other/d.claims"];
        let files =
            folder(&[&names.map(|name| (name, "claim a: true"))[..], &[("saved/README.md", "# Mine")]].concat());
        let report = |line: &str| command_line(&files, &format!("report {line}"));
        report("other --out saved/other").ends(0, "wrote");
        report("--out saved").ends(0, "wrote");
        report("--out saved --check").ends(0, "");
        fs::remove_file(files.path().join(format!("proofs/{gone}.claims"))).unwrap();
        let stale = format!("saved/{gone}.md is the snapshot of a claims file that is gone");
        report("--out saved").ends(0, &stale);
        assert_eq!(report("--out saved --check").ends(1, &stale).stderr.lines().count(), 1);
        // All the files of a folder stand for it, and some of them do not.
        report("proofs/a.claims proofs/b.claims --out saved --check").ends((gone == "c").into(), "");
    }
}

#[test]
fn a_check_shows_nothing_of_a_file_that_is_no_snapshot() {
    let files = folder(&[("proofs/a.claims", "claim a: true"), ("notes/a.md", "hunter2")]);
    let run = command_line(&files, "report --out notes --check").ends(1, "notes/a.md is not a snapshot");
    assert!(!run.transcript.contains("hunter2"), "{}", run.transcript);
}
