//! What several suites share.

use certensor::budget::Budget;
use certensor::decide::{self, Demand, Failure, Precision, Shown};
use certensor::syntax::{Program, is_claims_file};
use proptest::test_runner::{RngAlgorithm, TestRng};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// The top of the project.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The claims files in a folder of the project.
pub fn claims_files(folder: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(root().join(folder)).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| is_claims_file(path)).collect()
}

/// The seeds of a random test that has `count` cases by default.
pub fn seeds(count: u64) -> Range<u64> {
    let first = setting("CERTENSOR_SEED", 0);
    first..first + count * setting("CERTENSOR_SCALE", 1)
}

/// A number from the environment.
pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a whole number"))
}

pub fn random(seed: u64) -> TestRng {
    TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4))
}

/// Runs `work` with the stack that the engine's recursion needs.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().stack_size(256 << 20).build().expect("threads start").install(work)
}

#[track_caller]
pub fn program(text: &str) -> Program {
    Program::from_source("test.claims", text, &[]).unwrap_or_else(|errors| panic!("{errors}"))
}

/// What `eval` would find.
pub fn value(program: &Program, text: &str, budget: &Budget) -> Result<Shown, Failure> {
    let mut program = program.clone();
    let expr = program.parse_expression(text).unwrap_or_else(|errors| panic!("{errors}"));
    decide::value(&program, &expr, Demand { exact: true, precision: Precision::Enclosed(12) }, budget)
}

/// A temporary folder with these files.
pub fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

/// One run of the binary.
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// The command, its output, its messages and its exit code.
    pub transcript: String,
}

pub fn certensor(folder: impl AsRef<Path>, arguments: &[&str]) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_certensor"));
    let output = command.args(arguments).current_dir(&folder).env("NO_COLOR", "1").output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let (code, line) = (output.status.code(), shlex::try_join(arguments.iter().copied()).unwrap());
    let messages = if stderr.is_empty() { String::new() } else { format!("[stderr]\n{stderr}") };
    let transcript = format!("$ certensor {line}\n{stdout}{messages}[exit {}]\n", code.unwrap_or(-1));
    Run { code, stdout, stderr, transcript }
}

/// [`certensor`], with the arguments as a shell would split them.
pub fn command_line(folder: impl AsRef<Path>, line: &str) -> Run {
    certensor(folder, &shlex::split(line).unwrap().iter().map(String::as_str).collect::<Vec<_>>())
}

impl Run {
    /// This run, if it has this exit code and prints these words on either stream.
    #[track_caller]
    pub fn ends(self, code: i32, words: &str) -> Self {
        let says = self.stdout.contains(words) || self.stderr.contains(words);
        assert!(self.code == Some(code) && says, "expected {code} and {words:?}:\n{}", self.transcript);
        self
    }
}
