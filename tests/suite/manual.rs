//! Runs the examples of the README and of every page under `docs/`. See `docs/internals/testing.md`.

use crate::support::root;
use rayon::prelude::*;
use regex::Regex;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use tempfile::TempDir;

/// What a page's folder starts with.
const GIVEN: [&str; 3] = ["proofs", "examples", "tests/models"];
/// Rustdoc runs this page's Rust, as the crate's front page.
const RUST_PAGE: &str = "rust.md";

struct Block {
    line: usize,
    language: String,
    file: Option<String>,
    text: String,
}

fn pages() -> Vec<PathBuf> {
    let entries = ["docs", "docs/internals"].into_iter().flat_map(|folder| fs::read_dir(root().join(folder)).unwrap());
    let docs = entries.map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|end| end == "md")).chain([root().join("README.md")]).collect()
}

fn blocks(page: &str) -> Vec<Block> {
    let fence = Regex::new(r"(?ms)^```(\w*)(?: file=(\S+))?\n(.*?)^```$").unwrap();
    let block = |found: regex::Captures| Block {
        line: 1 + page[..found.get(0).unwrap().start()].lines().count(),
        language: found[1].to_owned(),
        file: found.get(2).map(|name| name.as_str().to_owned()),
        text: found[3].to_owned(),
    };
    let blocks: Vec<_> = fence.captures_iter(page).map(block).collect();
    let fences = page.lines().filter(|line| line.trim_start().starts_with("```")).count();
    assert_eq!(fences, 2 * blocks.len(), "a fence is indented, unclosed or oddly labelled in:\n{page}");
    blocks
}

/// Whether `printed` is what a session shows, in which a line `...` stands for any lines and `[..]` for any text.
fn fits(shown: &str, printed: &str) -> bool {
    let line = |line: &str| match line.trim() {
        "..." => r"(?:.*\n)*".to_owned(),
        _ => regex::escape(line.trim_end()).replace(&regex::escape("[..]"), ".*") + r" *\n",
    };
    let pattern = format!(r"\A{}\s*\z", shown.trim_end().lines().map(line).collect::<String>());
    Regex::new(&pattern).unwrap().is_match(&format!("{printed}\n"))
}

/// The folder in which one page's examples run.
struct Desk {
    folder: TempDir,
    /// The folder of a Python that has the package.
    python: Option<PathBuf>,
}

impl Desk {
    fn new(python: Option<PathBuf>) -> Self {
        let folder = TempDir::new().unwrap();
        for given in GIVEN {
            let copy = folder.path().join(given);
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            assert!(Command::new("cp").arg("-R").arg(root().join(given)).arg(copy).status().unwrap().success());
        }
        Desk { folder, python }
    }

    fn save(&self, name: &str, text: &str) {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// The exit code of a line for the shell, and both of its streams.
    fn shell(&self, line: &str) -> (i32, String) {
        let ours = Path::new(env!("CARGO_BIN_EXE_certensor")).parent().map(Path::to_owned);
        let system = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths(ours.into_iter().chain(self.python.clone()).chain(env::split_paths(&system)));
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec 2>&1\n{line}")]).current_dir(&self.folder);
        let output = shell.env("PATH", path.unwrap()).env("NO_COLOR", "1").output().unwrap();
        (output.status.code().unwrap_or(-1), String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn succeeds(&self, line: &str) -> Result<(), String> {
        match self.shell(line) {
            (0, _) => Ok(()),
            (code, printed) => Err(format!("`{line}` ended with {code}:\n{printed}")),
        }
    }

    fn session(&self, text: &str) -> Result<(), String> {
        let text = format!("\n{}", text.replace("\\\n", ""));
        let mut steps = text.split("\n$ ").skip(1).map(|step| step.split_once('\n').unwrap_or((step, ""))).peekable();
        steps.peek().ok_or("the session has no line that begins with `$ `")?;
        while let Some((line, shown)) = steps.next() {
            let stated = steps.next_if(|(line, _)| *line == "echo $?").map_or("0", |(_, code)| code.trim());
            let (code, printed) = self.shell(line);
            if code.to_string() != stated || !fits(shown, &printed) {
                return Err(format!("`{line}` ended with {code} ({stated} is stated) and printed:\n{printed}"));
            }
        }
        Ok(())
    }

    /// Has the command read the options of each line that calls it, and do nothing.
    fn usage(&self, text: &str) -> Result<(), String> {
        text.replace("\\\n", "").lines().filter(|line| line.starts_with("certensor ")).try_for_each(|line| {
            let words = shlex::split(line).ok_or("a quote is left open")?;
            let words = words.iter().map(String::as_str).take_while(|word| !word.starts_with(['>', '|', '&']));
            self.succeeds(&shlex::try_join(words.chain(["--help"])).unwrap())
        })
    }

    fn run(&self, block: &Block, later: &[Block], page: &Path) -> Result<(), String> {
        if let Some(name) = &block.file {
            self.save(name, &block.text);
            let is_used = later.iter().any(|block| block.text.contains(name));
            return if is_used { Ok(()) } else { Err(format!("no later block uses {name}")) };
        }
        match block.language.as_str() {
            "" | "claims" => {
                // With a statement added, a block of definitions alone is still read.
                self.save("block.claims", &format!("{}\nshow end_of_block: 0\n", block.text));
                self.succeeds("certensor report block.claims --out block")
            }
            "console" => self.session(&block.text),
            "sh" => self.usage(&block.text),
            "python" => {
                self.save("block.py", &block.text);
                self.succeeds("python block.py")
            }
            "pycon" if later.iter().all(|block| block.language != "pycon") => {
                let page = fs::read_to_string(page).unwrap();
                self.save("page.txt", &page.replace("\n```", "\n"));
                self.succeeds("python -m doctest -o ELLIPSIS -o NORMALIZE_WHITESPACE page.txt")
            }
            "rust" if !page.ends_with(RUST_PAGE) => Err(format!("only the Rust of docs/{RUST_PAGE} is run")),
            _ => Ok(()),
        }
    }
}

/// Runs the pages that need Python if one is given, and else the others.
fn run_pages(python: Option<PathBuf>) {
    let run = |page: &PathBuf| {
        let blocks = blocks(&fs::read_to_string(page).unwrap());
        if blocks.iter().any(|block| block.language.starts_with("py")) != python.is_some() {
            return None;
        }
        let desk = Desk::new(python.clone());
        let failure = |(at, block): (usize, &Block)| {
            let reason = desk.run(block, &blocks[at + 1..], page).err()?;
            Some(format!("{}:{}: {reason}\n", page.display(), block.line))
        };
        Some(blocks.iter().enumerate().filter_map(failure).collect::<String>())
    };
    let failures: Vec<_> = pages().par_iter().filter_map(run).collect();
    assert!(!failures.is_empty(), "no page was run");
    assert!(failures.concat().is_empty(), "{}", failures.concat());
}

#[test]
fn examples_run() {
    run_pages(None);
}

#[test]
#[ignore = "needs CERTENSOR_VENV, an environment with the Python package"]
fn examples_with_python_run() {
    run_pages(Some(root().join(env::var_os("CERTENSOR_VENV").expect("CERTENSOR_VENV is set")).join("bin")));
}

#[test]
fn links_lead_to_files() {
    let link = Regex::new(r"\]\(([\w./-]+)[#)]").unwrap();
    for page in pages() {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            assert!(page.with_file_name(&found[1]).exists(), "{} links to {}", page.display(), &found[1]);
        }
    }
}

#[test]
fn a_wrong_example_is_noticed() {
    let desk = Desk::new(None);
    let runs = |page: &str| desk.run(&blocks(page)[0], &[], Path::new("a.md")).is_ok();
    assert!(runs("```console\n$ certensor eval '[[1], [22], [3]]'\n[[1[..]\n...\n$ false\n$ echo $?\n1\n```"));
    for wrong in [
        "```console\n$ certensor eval 1+1\n3\n```",
        "```console\n$ certensor eval 1+1\n```",
        "```console\n$ false\n```",
        "```claims\nclaim wrong: 1 == 2\n```",
        "```sh\ncertensor check --no-such-flag\n```",
        "```claims file=unused.claims\n```",
    ] {
        assert!(!runs(wrong), "{wrong}");
    }
}
