//! What a claims file can reach, and which files a folder stands for.
#![cfg(unix)]

use crate::support::{command_line, folder};
use certensor::{Claims, Engine, Status};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use tempfile::TempDir;

const SECRET: &str = "987654321";

/// A folder `project` with these files, beside a folder `home` with secrets. The link `project/out` leads there.
fn beside_a_home(files: &[(&str, &str)]) -> (TempDir, PathBuf) {
    let private = format!("let q = {SECRET}\nclaim private: q == 0");
    let top = folder(&[&[("home/private.claims", private.as_str()), ("project/README", "")], files].concat());
    command_line(&top, &format!("eval [{SECRET}] --out home/w.npy")).ends(0, "");
    let project = top.path().join("project");
    symlink("../home", project.join("out")).unwrap();
    (top, project)
}

#[test]
fn a_file_reaches_outside_only_where_it_is_allowed() {
    let (top, project) = beside_a_home(&[]);
    symlink("../home/w.npy", project.join("w.npy")).unwrap();
    symlink("../home/private.claims", project.join("link.claims")).unwrap();
    let absolute = format!("let q = load(\"{}/home/w.npy\")[0]", top.path().display());
    for definition in [
        &absolute,
        "let q = load(\"../home/w.npy\")[0]",
        "let q = load(\"out/w.npy\")[0]",
        "let q = load(\"out/../home/w.npy\")[0]",
        "let q = load(\"w.npy\")[0]",
        "import \"../home/private.claims\"",
        "import \"link.claims\"",
    ] {
        fs::write(project.join("lib.claims"), definition).unwrap();
        fs::write(project.join("a.claims"), "import \"lib.claims\"\nlet f(x) = q*x\nrefute a: q == 0\nshow s: q")
            .unwrap();
        fs::write(project.join("x.txt"), "1\n").unwrap();
        for (line, code) in [
            ("check a.claims --only a", 0),
            ("eval q --with a.claims", 0),
            ("report a.claims --html /dev/stdout", 0),
            ("audit --with a.claims --function f --inputs x.txt --outputs x.txt", 1),
        ] {
            let refused = command_line(&project, line).ends(2, "leads out of the project");
            assert!(!refused.transcript.contains(SECRET), "{}", refused.transcript);
            command_line(&project, &format!("{line} --allow ../home")).ends(code, "");
        }
        let claims = Claims::path(project.join("a.claims"));
        let status = |claims: &Claims| Engine::default().check(claims).map_or(Status::Error, |report| report.status());
        assert_eq!([status(&claims), status(&claims.allow(top.path()))], [Status::Error, Status::AsStated]);
    }
}

#[test]
fn a_refusal_does_not_tell_what_exists_outside() {
    let (_top, project) = beside_a_home(&[]);
    let [present, absent] = ["private", "privat_"].map(|name| {
        fs::write(project.join("a.claims"), format!("import \"../home/{name}.claims\"")).unwrap();
        command_line(&project, "check a.claims").transcript.replace(name, "")
    });
    assert_eq!(present, absent);
}

#[test]
fn a_file_reaches_its_own_folder_and_work_tree_and_the_user_anything() {
    let (top, project) = beside_a_home(&[
        ("paper/lib.claims", "let q = 1"),
        ("paper/proofs/a.claims", "import \"../lib.claims\"\nclaim a: q == 1"),
    ]);
    command_line(&project, "eval q --with ../home/private.claims").ends(0, SECRET);
    command_line(&project, "eval 'load(\"../home/w.npy\")'").ends(0, SECRET);
    command_line(&project, "eval q --with ../paper/lib.claims --set 'q=load(\"out/w.npy\")'").ends(0, SECRET);
    command_line(&project, "check ../paper").ends(0, "1 as stated");
    command_line(&project, "check ../paper/proofs/a.claims").ends(2, "--allow");
    command_line(&project, "check ../paper/proofs/a.claims --allow ../papr").ends(2, "no such folder");
    fs::create_dir(top.path().join("paper/.git")).unwrap();
    command_line(&project, "check ../paper/proofs/a.claims").ends(0, "1 as stated");
}

#[test]
fn what_one_file_may_reach_is_not_lent_to_the_next() {
    let (_top, project) = beside_a_home(&[
        ("project/lib.claims", "import \"../home/private.claims\""),
        ("project/a.claims", "import \"lib.claims\"\nclaim a: q == 0"),
        ("home/mine.claims", "import \"../project/lib.claims\"\nclaim mine: q > 0"),
    ]);
    let run = command_line(&project, "check ../home/mine.claims a.claims").ends(2, "1 as stated; 1 file could not");
    assert!(!run.transcript.contains(SECRET), "{}", run.transcript);
}

#[test]
fn a_library_that_is_linked_into_two_folders_reads_the_files_of_each() {
    let files = folder(&[
        ("lib.claims", "import \"n.claims\"\nlet twice = 2*n"),
        ("a/n.claims", "let n = 1"),
        ("b/n.claims", "let n = 2"),
        ("a/c.claims", "import \"lib.claims\"\nclaim c: twice == 2"),
        ("b/c.claims", "import \"lib.claims\"\nclaim c: twice == 4"),
    ]);
    ["a", "b"].iter().for_each(|name| symlink("../lib.claims", files.path().join(name).join("lib.claims")).unwrap());
    command_line(&files, "check a/c.claims b/c.claims").ends(0, "2 as stated");
}

#[test]
fn a_saved_snapshot_cannot_load() {
    let (_top, project) = beside_a_home(&[("project/a.claims", "show m: sqrt(2)*[[1, 2], [3, 5]]")]);
    command_line(&project, "report a.claims --out .").ends(0, "wrote");
    let saved = fs::read_to_string(project.join("a.md")).unwrap();
    fs::write(project.join("a.md"), saved.replace("`5`", "`load(\"out/w.npy\")[0]`")).unwrap();
    let run = command_line(&project, "report a.claims --out . --check").ends(1, "changed: m[");
    assert!(!run.transcript.contains(SECRET), "{}", run.transcript);
}

#[test]
fn linked_folders_are_checked_once_or_refused() {
    let (top, project) = beside_a_home(&[
        ("project/proofs/real/a.claims", "claim a: 1 == 1"),
        ("project/common/b.claims", "claim b: 1 == 2"),
        ("scratch/data.txt", ""),
    ]);
    let link = |target: &str, name: &str| symlink(target, project.join("proofs").join(name)).unwrap();
    link("real", "alias");
    link(".", "loop");
    link("../../scratch", "data");
    command_line(&project, "check").ends(0, "proofs/real/a.claims").ends(0, "1 claim:");
    link("../common", "common");
    command_line(&project, "check").ends(1, "2 claims: 1 as stated, 1 not as stated");
    for (target, name) in [("../../home", "home"), ("../../home/private.claims", "c.claims")] {
        link(target, name);
        let run = command_line(&project, "check").ends(2, &format!("proofs/{name}: it is a link that leads out"));
        assert!(!run.transcript.contains("private"), "{}", run.transcript);
        command_line(&project, &format!("check --allow {}", top.path().display())).ends(1, "3 claims");
        fs::remove_file(project.join("proofs").join(name)).unwrap();
    }
}
