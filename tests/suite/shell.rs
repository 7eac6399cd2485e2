//! The command among other programs: new projects, shards, completions, colour and pipes.

use crate::support::{certensor, folder, root};
use std::fs;
use std::process::Command;

fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_certensor"));
    command.args(arguments).env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
    command
}

#[test]
fn init_gives_a_project_that_passes_and_overwrites_nothing() {
    let files = folder(&[(".gitlab-ci.yml", "mine")]);
    let read = |name: &str| fs::read_to_string(files.path().join(name)).unwrap();
    assert_eq!(certensor(&files, &["init"]).code, Some(0));
    let recipe = read(".github/workflows/certensor.yml");
    let steps: Vec<_> = recipe.lines().filter_map(|line| line.split_once("run: certensor ")).collect();
    assert_eq!(steps.len(), 2);
    for (_, line) in steps {
        let run = certensor(&files, &line.split(' ').collect::<Vec<_>>());
        assert_eq!(run.code, Some(0), "{}", run.transcript);
    }
    fs::write(files.path().join("proofs/first.claims"), "edited").unwrap();
    let run = certensor(&files, &["init", "--ci", "gitlab"]);
    assert_eq!(run.stderr.matches("kept").count(), 2, "{}", run.transcript);
    assert_eq!([read("proofs/first.claims"), read(".gitlab-ci.yml")], ["edited", "mine"]);
}

#[test]
fn shards_hold_each_claim_once() {
    let claims = |letter| (0..4).map(|k| format!("claim {letter}{k}: 1 == 1\n")).collect::<String>();
    let files = folder(&[("proofs/a.claims", &claims('a')), ("proofs/b.claims", &claims('b'))]);
    let mut names = Vec::new();
    for shard in ["1/3", "2/3", "3/3"] {
        let text = certensor(&files, &["check", "--shard", shard]).stdout;
        names.extend(text.lines().filter_map(|line| Some(line.strip_prefix("  ok   ")?[..2].to_owned())));
    }
    names.sort();
    assert_eq!(names.concat(), "a0a1a2a3b0b1b2b3");
}

#[test]
fn completions_know_the_options() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = certensor(root(), &["completions", shell]).stdout;
        assert!(script.contains("inspect") && script.contains("shard"), "{shell}");
    }
}

#[test]
fn no_color_outranks_a_request_for_colour() {
    let files = folder(&[("proofs/a.claims", "claim wrong: 1 == 2\nclaim none: 1/0 == 1")]);
    for arguments in [&["check"][..], &["--help"], &["eval", "1 +"]] {
        let is_coloured = |variables: &[&str]| {
            let variables = variables.iter().map(|name| (name, "1"));
            let output = command(arguments).current_dir(&files).envs(variables).output().unwrap();
            [output.stdout, output.stderr].concat().contains(&0x1b)
        };
        let settings = [&[][..], &["CLICOLOR_FORCE"], &["CLICOLOR_FORCE", "NO_COLOR"]];
        assert_eq!(settings.map(is_coloured), [false, true, false], "{arguments:?}");
    }
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_exit_code() {
    let files = folder(&[("proofs/a.claims", "claim wrong: 1 == 2\nlet f(x) = x"), ("x.txt", "1\n2\n")]);
    let model = root().join("tests/models/other/tenpy_singlets_B.npz");
    let lines = [
        &["--help"][..],
        &["check"],
        &["check", "--format", "junit"],
        &["eval", "pi"],
        &["report", "--out", "saved", "--check"],
        &["audit", "--with", "proofs/a.claims", "--function", "f", "--inputs", "x.txt", "--outputs", "x.txt"],
        &["inspect", model.to_str().unwrap()],
        &["convert", model.to_str().unwrap(), "--to", "claims", "--out", "model.claims"],
        &["fit", "x.txt", "--shape", "mps", "--length", "2", "--bond", "2", "--out", "fitted.json"],
        &["sample", "fitted.json", "--count", "1000", "--seed", "1"],
        &["completions", "bash"],
    ];
    for arguments in lines {
        let open = command(arguments).current_dir(&files).output().unwrap();
        let closed = command(arguments).current_dir(&files).stdout(std::io::pipe().unwrap().1).output().unwrap();
        assert!(!open.stdout.is_empty(), "{arguments:?}");
        assert_eq!((closed.status, closed.stderr), (open.status, open.stderr), "{arguments:?}");
    }
}
