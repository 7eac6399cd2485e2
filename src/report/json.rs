//! What scripts read. Each object is a struct, whose fields keep the order of the manual.

use super::{Checked, by_file};
use crate::decide::{self, Shown};
use crate::number::DecimalPart;
use crate::syntax::{Errors, Program, steers};
use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;
use std::collections::BTreeMap;
use std::io::{self, Write};

/// The version of every object's keys. Adding a key does not change it.
pub(super) const SCHEMA: u32 = 1;

/// The text that `--set` gave for each name.
pub type Settings = BTreeMap<String, String>;

/// Those of some programs.
pub fn settings<'a>(programs: impl IntoIterator<Item = &'a Program>) -> Settings {
    programs.into_iter().flat_map(Program::settings).map(|(name, text)| (name.into(), text.into())).collect()
}

/// Writes JSON with a space after each comma and colon. Strings keep their values, and are spelled so that they cannot
/// steer a terminal or a CI runner.
#[derive(Default)]
struct Layout {
    /// Whether each item of an outermost list begins a line.
    has_lines: bool,
    open_lists: usize,
}

impl Formatter for Layout {
    fn begin_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.open_lists += 1;
        out.write_all(b"[")
    }

    fn end_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.open_lists -= 1;
        out.write_all(b"]")
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, out: &mut W, is_first: bool) -> io::Result<()> {
        match self.has_lines && self.open_lists == 1 {
            true => out.write_all(if is_first { b"\n  " } else { b",\n  " }),
            false => self.begin_object_key(out, is_first),
        }
    }

    fn begin_object_key<W: ?Sized + Write>(&mut self, out: &mut W, is_first: bool) -> io::Result<()> {
        out.write_all(if is_first { b"" } else { b", " })
    }

    fn begin_object_value<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }

    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, text: &str) -> io::Result<()> {
        text.char_indices().try_for_each(|(at, c)| match steers(c) || c == '[' && text[..at].ends_with("##") {
            true => write!(out, "\\u{:04x}", u32::from(c)),
            false => write!(out, "{c}"),
        })
    }
}

impl Layout {
    fn written(self, object: &impl Serialize) -> String {
        let mut serializer = serde_json::Serializer::with_formatter(Vec::new(), self);
        object.serialize(&mut serializer).expect("every key is a string");
        String::from_utf8(serializer.into_inner()).expect("JSON is UTF-8") + "\n"
    }
}

/// An object on one line.
pub(super) fn line(object: &impl Serialize) -> String {
    Layout::default().written(object)
}

#[derive(Serialize)]
struct Verdicts<'a> {
    schema: u32,
    claims: Vec<Claim<'a>>,
    errors: Vec<UnreadFile>,
    #[serde(skip_serializing_if = "Settings::is_empty")]
    set: Settings,
}

#[derive(Serialize)]
struct UnreadFile {
    file: String,
    line: Option<usize>,
    message: String,
}

#[derive(Serialize)]
struct Claim<'a> {
    file: String,
    line: usize,
    name: &'a str,
    expected: &'static str,
    verdict: &'static str,
    method: Option<&'static str>,
    rechecked: bool,
    trusts: Vec<&'static str>,
    witness: Option<Case<'a>>,
    sides: &'a Option<[String; 2]>,
    digits: &'a Option<[String; 2]>,
    differences: &'a Option<decide::Differences>,
    hint: &'a Option<String>,
    reason: Option<&'a str>,
    notes: &'a [String],
    proved_for: &'a Option<String>,
    seconds: f64,
    #[serde(flatten)]
    steps: Option<Steps<'a>>,
}

/// What `--explain` adds.
#[derive(Serialize)]
struct Steps<'a> {
    explanation: &'a [String],
    proof: &'a [String],
}

/// The value of each name, in the order of the clauses.
struct Case<'a>(&'a [(String, String)]);

impl Serialize for Case<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

impl<'a> Claim<'a> {
    fn of(claim: &'a Checked, explain: bool) -> Self {
        let outcome = &claim.outcome;
        Claim {
            file: claim.file(),
            line: claim.line(),
            name: &claim.statement.name,
            expected: claim.expected(),
            verdict: claim.verdict(),
            method: outcome.method,
            rechecked: outcome.is_rechecked,
            trusts: outcome.trusts(),
            witness: (claim.verdict() == "refuted" || !outcome.witness.is_empty()).then_some(Case(&outcome.witness)),
            sides: &outcome.sides,
            digits: &outcome.digits,
            differences: &outcome.differences,
            hint: &outcome.hint,
            reason: claim.reason(),
            notes: &outcome.notes,
            proved_for: &outcome.proved_for,
            seconds: claim.time.as_micros() as f64 / 1e6,
            steps: explain.then_some(Steps { explanation: &outcome.explanation, proof: &outcome.proof }),
        }
    }
}

/// The claims, and the files that could not be read, one on each line.
pub fn claims(claims: &[Checked], unread: &[Errors], explain: bool) -> String {
    let error = |errors: &Errors| UnreadFile {
        file: errors.path().display().to_string(),
        line: errors.line(),
        message: errors.message().to_string(),
    };
    Layout { has_lines: true, ..Layout::default() }.written(&Verdicts {
        schema: SCHEMA,
        claims: claims.iter().map(|claim| Claim::of(claim, explain)).collect(),
        errors: unread.iter().map(error).collect(),
        set: settings(by_file(claims).map(|file| file[0].program)),
    })
}

#[derive(Serialize)]
pub(super) struct Number {
    exact: Option<String>,
    re: DecimalPart,
    im: DecimalPart,
}

impl Number {
    pub fn enclosed(number: &decide::Number, digits: u32) -> Number {
        let decimal = number.ball.decimal(digits);
        Number { exact: number.exact.as_ref().map(ToString::to_string), re: decimal.re, im: decimal.im }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Value {
    Truth(bool),
    Number(Number),
    Rows(Vec<Value>),
}

impl Value {
    fn nested(shape: &[usize], entries: &mut impl Iterator<Item = Number>) -> Value {
        match shape.split_first() {
            Some((&length, inner)) => Value::Rows((0..length).map(|_| Value::nested(inner, entries)).collect()),
            None => Value::Number(entries.next().expect("the entries fill the shape")),
        }
    }
}

#[derive(Serialize)]
struct Evaluated<'a> {
    schema: u32,
    value: Value,
    #[serde(skip_serializing_if = "Settings::is_empty")]
    set: &'a Settings,
}

/// A value, each number enclosed to `digits`.
pub fn value(value: &Shown, digits: u32, set: &Settings) -> String {
    let value = match value {
        Shown::Truth(truth) => Value::Truth(*truth),
        Shown::Numbers(tensor) => {
            Value::nested(&tensor.shape, &mut tensor.entries.iter().map(|entry| Number::enclosed(entry, digits)))
        }
    };
    line(&Evaluated { schema: SCHEMA, value, set })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_string_keeps_its_value_and_steers_nothing() {
        let text = "##[error] \u{1b}[2J \u{9b} \u{202e} \"π\"";
        let written = super::line(&[text]);
        assert_eq!(written, "[\"##\\u005berror] \\u001b[2J \\u009b \\u202e \\\"π\\\"\"]\n");
        assert_eq!(serde_json::from_str::<[String; 1]>(&written).unwrap(), [text]);
    }
}
