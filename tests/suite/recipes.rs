//! The recipes that `init` writes, and the command that installs the program.
#![cfg(unix)]

use crate::support::{command_line, folder, root};
use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

const SOURCE: &str = "--git file:///srv/certensor --rev abc123";

#[test]
fn githubs_recipe_needs_no_variable_and_saves_a_pinned_build_before_it_checks() {
    let files = folder(&[]);
    command_line(&files, "init bare").ends(0, "set CERTENSOR_GIT to");
    command_line(&files, "init --git '${{ secrets.KEY }}'").ends(2, "only letters");
    command_line(&files, &format!("init {SOURCE}")).ends(0, "wrote");
    let read = |folder: &str| fs::read_to_string(files.path().join(folder).join(".github/workflows/certensor.yml"));
    assert!(read("bare").unwrap().contains(&format!("CERTENSOR_REV: \"{}\"", env!("CERTENSOR_COMMIT"))));
    let recipe = read(".").unwrap();
    let steps = [
        "GIT: \"file:///srv/certensor\"",
        "REV: \"abc123\"",
        "--rev \"$CERTENSOR_REV\"",
        "cache/save",
        "certensor check",
    ];
    assert!(steps.map(|step| recipe.find(step).expect(step)).is_sorted() && !recipe.contains("vars."), "{recipe}");
}

#[test]
fn gitlabs_recipe_fails_with_a_claim_and_still_reports_and_caches() {
    for (claim, code) in [("claim a: 1 == 1", 0), ("claim a: 1 == 2", 1)] {
        let files = folder(&[("proofs/a.claims", claim), (".certensor/bin/README", "")]);
        symlink(env!("CARGO_BIN_EXE_certensor"), files.path().join(".certensor/bin/certensor")).unwrap();
        command_line(&files, &format!("init --ci gitlab {SOURCE}")).ends(0, "wrote");
        let read = |name: &str| fs::read_to_string(files.path().join(name)).unwrap();
        let recipe = read(".gitlab-ci.yml");
        let lines = || recipe.lines().map(str::trim);
        let variables =
            lines().filter(|line| line.starts_with("CERTENSOR_")).map(|line| line.replace(": ", "=") + "\n");
        let steps = lines().filter_map(|line| line.strip_prefix("- ")).map(|step| format!("{step}\n"));
        let script = format!("cargo() {{ echo \"$@\" > installed; }}\n{}", variables.chain(steps).collect::<String>());
        let run = Command::new("sh").args(["-ec", &script]).current_dir(&files).output().unwrap();
        assert_eq!(run.status.code(), Some(code), "{run:?}");
        assert!(read("installed").contains(SOURCE) && read("certensor.xml").contains(&format!("failures=\"{code}\"")));
        assert!(read("report.html").contains("</html>") && recipe.contains("[.certensor]\n    when: always"));
    }
}

/// `cargo install --git` looks at every package of a repository, in its workspace or not.
#[test]
fn only_one_package_has_a_binary() {
    let mut binaries = Vec::new();
    // The packed crate has no fuzzer.
    for manifest in ["Cargo.toml", "tests/fuzz/Cargo.toml"].into_iter().filter(|path| root().join(path).exists()) {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["metadata", "--no-deps", "--format-version", "1", "--manifest-path"]).arg(root().join(manifest));
        let metadata: serde_json::Value = serde_json::from_slice(&cargo.output().unwrap().stdout).unwrap();
        let targets =
            metadata["packages"].as_array().unwrap().iter().flat_map(|each| each["targets"].as_array().unwrap());
        binaries.extend(targets.filter(|target| target["kind"][0] == "bin").map(|target| target["name"].clone()));
    }
    assert_eq!(binaries, ["certensor"]);
}
