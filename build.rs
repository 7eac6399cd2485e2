//! Records the commit that is built, to which `certensor init` pins its recipes.

use std::process::Command;

fn main() {
    // A commit that changes none of these builds the same program, and need not cause another build.
    for input in ["src", "crates", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={input}");
    }
    // Naming `.git` keeps a packed crate from taking the commit of a repository that it was unpacked in.
    let output = Command::new("git").args(["--git-dir", ".git", "rev-parse", "--verify", "--quiet", "HEAD"]).output();
    let commit = output.map(|output| String::from_utf8_lossy(&output.stdout).trim().to_owned());
    println!("cargo::rustc-env=CERTENSOR_COMMIT={}", commit.unwrap_or_default());
}
