//! What each command writes, and how such a file is told from one that a person or another program wrote.
//!
//! Where a format has no signature, the test is for habits of the writer that nobody has by hand. A wrong "no" costs the
//! user a deletion, and a wrong "yes" a file, so each test is narrow.

use crate::report::markdown;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

/// The bytes that hold any signature or header.
const OPENING_BYTES: u64 = 1 << 14;

#[derive(Clone, Copy)]
pub(crate) enum Product {
    Snapshot,
    Page,
    Array,
    Drawing,
    Conversion,
    Fit,
    Certificates,
}

impl Product {
    /// Whether the command could have written this regular file, or else it is empty.
    pub fn is_in(self, path: &Path) -> io::Result<bool> {
        let start = opening(path)?;
        let whole = || fs::read(path).map(|bytes| String::from_utf8(bytes).unwrap_or_default());
        let is_model = |kinds: &[&str]| {
            let first = |kind| format!("{{\"format\": \"certensor-model\", \"version\": 1, \"kind\": \"{kind}\",\n");
            io::Result::Ok(kinds.iter().any(|kind| start.starts_with(&first(kind))) && has_compact_members(&whole()?))
        };
        Ok(start.is_empty()
            || match self {
                Product::Snapshot => markdown::is_snapshot(&start, None),
                Product::Page => start.starts_with("<!DOCTYPE html>\n") && has_footer(&whole()?),
                Product::Array => is_own_npy(&start),
                Product::Drawing => start.starts_with(r#"<svg xmlns="http://www.w3.org/2000/svg" class="drawing" "#),
                Product::Conversion if start.starts_with("PK") => crate::model::signature(&fs::read(path)?).is_some(),
                Product::Conversion if start.starts_with(['l', '#']) => defines_only_amplitude(&whole()?),
                Product::Conversion => is_model(&["rbm", "mps"])?,
                Product::Certificates => start.starts_with(crate::decide::SIGNATURE),
                Product::Fit => is_model(&["isometric"])?,
            })
    }
}

impl fmt::Display for Product {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Product::Snapshot => "a snapshot that `report` wrote",
            Product::Page => "a page that `report` or `audit` wrote",
            Product::Array => "an array that `eval` wrote",
            Product::Drawing => "a drawing that `inspect` wrote",
            Product::Conversion => "as `convert` wrote it",
            Product::Certificates => "a file of certificates",
            Product::Fit => "a model that `fit` wrote",
        })
    }
}

/// The start of a file as text, with the line endings that Git may have changed put back.
pub(super) fn opening(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(OPENING_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).replace("\r\n", "\n"))
}

fn has_footer(page: &str) -> bool {
    page.trim_end().lines().nth_back(2).is_some_and(|line| line.starts_with("<footer>Written by certensor "))
}

/// NumPy writes no space after the last size. A single number has no sizes, so there the two cannot be told apart.
fn is_own_npy(start: &str) -> bool {
    let header = start.strip_prefix("\u{FFFD}NUMPY").and_then(|rest| rest.split_once("{'descr': '")?.1.split_once('}'));
    header
        .and_then(|(header, _)| header.split_once("', 'fortran_order': False, 'shape': "))
        .is_some_and(|(kind, shape)| matches!(kind, "<f8" | "<c16") && (shape == "(), " || shape.ends_with(", ), ")))
}

/// Whether each line after the first is one member of the object, with no space in its value but inside strings.
fn has_compact_members(json: &str) -> bool {
    json.lines().skip(1).all(|line| {
        let value = line.strip_prefix(" \"").and_then(|member| member.split_once("\": "));
        value.is_some_and(|(_, value)| {
            let value = value.replace("\\\\", "").replace("\\\"", "");
            value.split('"').step_by(2).all(|outside| !outside.contains(char::is_whitespace))
        })
    })
}

/// Whether claims hold nothing but the arrays of a model under their usual names, and last its amplitude in one of the
/// forms of `Model::to_claims`.
fn defines_only_amplitude(claims: &str) -> bool {
    const NAMES: [&str; 13] = ["machine(s)", "d", "a", "a_", "b", "b1_", "W", "W1_", "J", "A", "U", "left", "right"];
    const COMMENTS: [&str; 2] = ["# The values 0, 1, ... of s[k] stand for ", "# Vertex \""];
    const FORMS: [&str; 9] = [
        "machine([",
        "sum(exp(a @ s + b1 @ ",
        "sum(exp(a_0 @ s + b1_0 @ ",
        "exp(a @ s + s @ J @ s)",
        "trace(prod(A0[",
        "left @ prod(A0[",
        "A0[s[0]]",
        "A0[(0 if s[0] == ",
        "A0[0 if s[0] == ",
    ];
    let claims = format!("\n{}", claims.replace("\r\n", "\n"));
    let Some((arrays, amplitude)) = claims.split_once("\nlet amplitude(s) = ") else { return false };
    let is_plain = |text: &str| !text.contains(['#', ':', '"']) && !text.contains("let ");
    let goes_on = |line: &str| line.starts_with("  ") && is_plain(line);
    let defines = |line: &str| {
        line.strip_prefix("let ").and_then(|line| line.split_once(" = ")).is_some_and(|(name, value)| {
            NAMES.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit())) && is_plain(value)
        })
    };
    let is_comment = |line: &str| COMMENTS.iter().any(|start| line.starts_with(start));
    let is_spin_by_spin =
        amplitude.contains("prod([\n  ") && ["\n  sum(exp(h*", "\n  2^"].iter().any(|spin| amplitude.contains(spin));
    arrays.lines().skip(1).all(|line| goes_on(line) || defines(line) || is_comment(line))
        && is_plain(amplitude)
        && amplitude.lines().skip(1).all(goes_on)
        && (FORMS.iter().any(|form| amplitude.contains(form)) || is_spin_by_spin || arrays.contains(COMMENTS[1]))
}
