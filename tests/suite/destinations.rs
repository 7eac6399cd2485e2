//! A command replaces its own output and nothing else.
#![cfg(unix)]

use crate::support::{command_line, folder, root};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

/// A line for each kind of output, which it writes to `out/a.md`.
const WRITERS: [&str; 6] = [
    "report a.claims --out out",
    "report a.claims --html out/a.md",
    "eval [1,2] --out out/a.md",
    "inspect aklt.json --svg out/a.md",
    "convert aklt.json --to mps --out out/a.md",
    "fit a.txt --shape mps --length 2 --bond 1 --out out/a.md",
];

fn project() -> TempDir {
    let model = fs::read_to_string(root().join("examples/models/aklt.json")).unwrap();
    folder(&[("a.claims", "claim a: 1 == 1"), ("a.txt", "a \"\nb\\\n"), ("aklt.json", &model), ("out/a.md", "")])
}

#[track_caller]
fn assert_spares(folder: impl AsRef<Path>, line: &str, name: &str, words: &str) {
    let before = fs::read(folder.as_ref().join(name)).unwrap();
    command_line(&folder, line).ends(2, words);
    assert_eq!(fs::read(folder.as_ref().join(name)).unwrap(), before, "{line}");
}

#[test]
fn each_command_replaces_its_own_output_and_no_others() {
    for own in WRITERS {
        let files = project();
        command_line(&files, own).ends(0, "");
        for other in WRITERS.into_iter().filter(|&other| other != own) {
            assert_spares(&files, other, "out/a.md", "delete it first");
        }
        command_line(&files, own).ends(0, "");
        // Git may change the ends of lines.
        if let Ok(text) = fs::read_to_string(files.path().join("out/a.md")) {
            fs::write(files.path().join("out/a.md"), text.replace('\n', "\r\n")).unwrap();
            command_line(&files, own).ends(0, "");
        }
    }
}

#[test]
fn files_of_the_right_format_that_others_wrote_are_kept() {
    let files = project();
    let numpy = fs::read(root().join("tests/models/netket3/rbm_f64_tfi_logpsi.npy")).unwrap();
    let spaced = "{\"format\": \"certensor-model\", \"version\": 1, \"kind\": \"mps\",\n \"values\": [1, -1]}\n";
    let theirs: [(usize, &[u8]); 10] = [
        (0, b"# a.claims\n\nMy notes. Written by `certensor report`. \n"),
        (1, b"<!DOCTYPE html>\n<html lang=\"en\">\n<footer>Mine</footer>\n</body>\n</html>\n"),
        (2, &numpy),
        (3, b"<svg xmlns=\"http://www.w3.org/2000/svg\"></svg>"),
        (4, &fs::read(files.path().join("aklt.json")).unwrap()),
        (4, spaced.as_bytes()),
        (4, b"let a = [1, 2]\nlet amplitude(s) = exp(a @ s)\n"),
        (4, b"let U0 = 2\nlet amplitude(s) = prod([\n  U0*s[0]])\n"),
        (4, b"let a = 1\n"),
        (5, b"\xFF\xFEa\0"),
    ];
    for (writer, bytes) in theirs {
        fs::write(files.path().join("out/a.md"), bytes).unwrap();
        assert_spares(&files, WRITERS[writer], "out/a.md", "delete it first");
    }
}

#[test]
fn converted_claims_are_replaced_until_someone_adds_to_them() {
    let files = project();
    command_line(&files, "fit a.txt --shape mps --length 2 --bond 1 --out fit.json").ends(0, "");
    let given =
        ["examples/models/aklt_rbm.json", "examples/models/cft.json", "tests/models/other/tenpy_singlets_B.npz"];
    let netket =
        ["rbm_f64_tfi", "rbmmodphase_heis"].map(|name| root().join(format!("tests/models/netket3/{name}.mpack")));
    let models = given.map(|path| root().join(path)).into_iter().chain(netket);
    for model in models.chain(["fit.json", "aklt.json", "aklt.json"].map(Into::into)) {
        command_line(&files, &format!("convert '{}' --to claims --out m.claims", model.display())).ends(0, "wrote");
    }
    let own = fs::read_to_string(files.path().join("m.claims")).unwrap();
    for added in ["claim mine: true", "  show mine: 1", "let mine = 1", "# Mine."] {
        for text in [format!("{own}{added}\n"), own.replace("let amplitude", &format!("{added}\nlet amplitude"))] {
            fs::write(files.path().join("m.claims"), text).unwrap();
            assert_spares(&files, "convert aklt.json --to claims --out m.claims", "m.claims", "delete it first");
        }
    }
}

#[test]
fn an_input_is_kept_though_the_command_wrote_it() {
    let files = project();
    fs::write(files.path().join("out/w.claims"), "let w = load(\"../w.npy\")\nlet v = [3]").unwrap();
    symlink("w.npy", files.path().join("link.npy")).unwrap();
    command_line(&files, "eval [1] --out w.npy").ends(0, "");
    for line in [
        "eval '2*load(\"w.npy\")' --out ./w.npy",
        "eval '2*load(\"link.npy\")' --out w.npy",
        "eval 2*w --with out/w.claims --out link.npy",
        "eval v --with out/w.claims --set 'v=2*load(\"w.npy\")' --out w.npy",
    ] {
        assert_spares(&files, line, "w.npy", "itself an input");
    }
    command_line(&files, "eval v --with out/w.claims --out link.npy").ends(0, "");
    command_line(&files, "eval 'load(\"w.npy\")'").ends(0, "[3]");
    command_line(&files, "convert aklt.json --to mps --out m.json").ends(0, "wrote");
    assert_spares(&files, "convert m.json --to claims --out out/../m.json", "m.json", "itself an input");
}

#[test]
fn no_link_leads_a_command_out_of_its_folder() {
    for line in WRITERS {
        let files = project();
        fs::rename(files.path().join("out/a.md"), files.path().join("empty")).unwrap();
        symlink("../empty", files.path().join("out/a.md")).unwrap();
        assert_spares(&files, line, "empty", "the link out/a.md");
        fs::remove_file(files.path().join("empty")).unwrap();
        command_line(&files, line).ends(2, "the link out/a.md");
    }
    let files = folder(&[("proofs/sub/deep/a.claims", "claim a: true"), ("out/README", ""), ("home/README", "")]);
    ["sub", "proofs"].iter().for_each(|name| symlink("../home", files.path().join("out").join(name)).unwrap());
    for line in ["report --out out", "report --out out --check", "init out"] {
        command_line(&files, line).ends(2, "does not lead to a place in out");
    }
    assert_eq!(fs::read_dir(files.path().join("home")).unwrap().count(), 1);
    command_line(&files, "report --out out/sub").ends(0, "wrote out/sub/sub/deep/a.md");
}

#[test]
fn a_stream_keeps_what_it_held() {
    for (name, redirection) in [("stdout", ">>"), ("stderr", "2>>"), ("fd/3", "3>>")] {
        let files = project();
        let script =
            format!("echo earlier > log; \"$0\" convert aklt.json --to claims --out /dev/{name} {redirection} log");
        let mut shell = Command::new("sh");
        let run = shell.args(["-c", &script, env!("CARGO_BIN_EXE_certensor")]).current_dir(&files).output().unwrap();
        let log = fs::read_to_string(files.path().join("log")).unwrap();
        assert!(run.status.success() && log.starts_with("earlier\n") && log.contains("\nlet amplitude(s)"), "{log}");
    }
}

/// The files of `tests/released` were written by version 0.1.0, from the inputs of [`project`].
#[test]
fn the_outputs_of_the_first_release_are_the_commands_own() {
    let names = ["a.md", "a.html", "a.npy", "a.svg", "mps.json", "fit.json", "a.claims"];
    for (name, line) in names.into_iter().zip(WRITERS.into_iter().chain([WRITERS[4]])) {
        let files = project();
        fs::copy(root().join("tests/released").join(name), files.path().join("out/a.md")).unwrap();
        command_line(&files, line).ends(0, "");
    }
}
