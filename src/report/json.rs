//! What scripts read. Keys keep the order of the manual, and a witness that of its clauses.

use super::{Checked, by_file};
use crate::array::nested;
use crate::decide::{Number, Shown};
use crate::number::DecimalPart;
use crate::syntax::{Errors, Program, steers};
use serde_json::json;
use std::collections::BTreeMap;

/// A key, and a value that is JSON already.
pub type Member = (&'static str, String);

/// An object, from keys and values that are JSON already. Its strings keep their values, and are spelled so that they
/// cannot steer a terminal or a CI runner.
pub(super) fn object<'a>(members: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let members: Vec<_> = members.into_iter().map(|(key, value)| format!("{}: {value}", json!(key))).collect();
    let mut text = String::from('{');
    for c in members.join(", ").chars() {
        if steers(c) || c == '[' && text.ends_with("##") {
            text += &format!("\\u{:04x}", u32::from(c));
        } else {
            text.push(c);
        }
    }
    text + "}"
}

/// The member `set`, if `--set` changed any of the programs.
pub fn settings<'a>(programs: impl IntoIterator<Item = &'a Program>) -> Option<Member> {
    let settings: BTreeMap<_, _> = programs.into_iter().flat_map(Program::settings).collect();
    (!settings.is_empty())
        .then(|| ("set", object(settings.iter().map(|(name, text)| (*name, json!(text).to_string())))))
}

fn one_on_each_line(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.map(|item| format!("\n  {item}")).collect::<Vec<_>>().join(","))
}

/// The claims, and the files that could not be read.
pub fn claims(claims: &[Checked], unread: &[Errors], explain: bool) -> String {
    let error = |errors: &Errors| {
        object([
            ("file", json!(errors.path().display().to_string()).to_string()),
            ("line", json!(errors.line()).to_string()),
            ("message", json!(errors.message()).to_string()),
        ])
    };
    let settings = settings(by_file(claims).map(|file| file[0].program));
    let claims = one_on_each_line(claims.iter().map(|each| claim(each, explain)));
    let members = [("schema", "1".into()), ("claims", claims), ("errors", one_on_each_line(unread.iter().map(error)))];
    object(members.into_iter().chain(settings)) + "\n"
}

fn claim(claim: &Checked, explain: bool) -> String {
    let outcome = &claim.outcome;
    let witness = if claim.verdict() == "refuted" || !outcome.witness.is_empty() {
        object(outcome.witness.iter().map(|(name, value)| (name.as_str(), json!(value).to_string())))
    } else {
        "null".into()
    };
    let members = [
        ("file", json!(claim.file()).to_string()),
        ("line", claim.line().to_string()),
        ("name", json!(claim.statement.name).to_string()),
        ("expected", json!(claim.expected()).to_string()),
        ("verdict", json!(claim.verdict()).to_string()),
        ("method", json!(outcome.method).to_string()),
        ("rechecked", outcome.is_rechecked.to_string()),
        ("trusts", json!(outcome.trusts()).to_string()),
        ("witness", witness),
        ("sides", json!(outcome.sides).to_string()),
        ("hint", json!(outcome.hint).to_string()),
        ("reason", json!(claim.reason()).to_string()),
        ("notes", json!(outcome.notes).to_string()),
        ("proved_for", json!(outcome.proved_for).to_string()),
        ("seconds", format!("{:.6}", claim.time.as_secs_f64())),
    ];
    let steps = [("explanation", &outcome.explanation), ("proof", &outcome.proof)];
    object(
        members
            .into_iter()
            .chain(steps.into_iter().filter(|_| explain).map(|(key, lines)| (key, json!(lines).to_string()))),
    )
}

/// A number, enclosed to `digits`.
pub(super) fn number(number: &Number, digits: u32) -> String {
    let part =
        |part: &DecimalPart| object([("mid", json!(part.mid).to_string()), ("rad", json!(part.rad).to_string())]);
    let (exact, decimal) = (number.exact.as_ref().map(ToString::to_string), number.ball.decimal(digits));
    object([("exact", json!(exact).to_string()), ("re", part(&decimal.re)), ("im", part(&decimal.im))])
}

/// A value, each number enclosed to `digits`.
pub fn value(value: &Shown, digits: u32, settings: Option<Member>) -> String {
    let entry = |entry| number(entry, digits);
    let value = match value {
        Shown::Truth(truth) => truth.to_string(),
        Shown::Numbers(tensor) => nested(&tensor.shape, &tensor.entries.iter().map(entry).collect::<Vec<_>>()),
    };
    object([("schema", "1".into()), ("value", value)].into_iter().chain(settings)) + "\n"
}
