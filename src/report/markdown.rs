//! Snapshots. They hold nothing that depends on the machine: no times, no methods, no enclosures.
//!
//! Every value stands in a table whose row and column say which entry it is, so that [`diff`](super::diff) can name it.

use super::tables::{Cell, Label, Table, tables};
use super::{Checked, Status, bindings};
use crate::budget::{Budget, Stop};
use crate::decide::Row;
use crate::syntax::{Program, Statement, printable};

pub(super) const FACTOR: &str = "Common factor: ";
const SIGNATURE: &str = "Written by `certensor report`. ";
/// The mark of a number that is rounded.
const ROUNDED: &str = "≈ ";

/// The start of the snapshot of the file `name`.
pub fn title(name: &str, digits: u32) -> String {
    let legend = format!("Values marked {ROUNDED}are correctly rounded to {digits} digits; all others are exact.");
    format!("{}\n\n{SIGNATURE}{legend}\n", heading(name))
}

/// The paragraph after the title, which says what `--set` changed.
pub fn settings(program: &Program) -> String {
    let settings = program.settings().into_iter().map(|(name, text)| format!("{name} = {}", text.replace('\n', " ")));
    let settings = escaped(&settings.collect::<Vec<_>>().join(", "));
    format!("\nSet on the command line: {}.\n", if settings.is_empty() { "nothing" } else { &settings })
}

/// Whether a text begins as a snapshot does, and if a name is given, as that of this file.
pub fn is_snapshot(text: &str, name: Option<&str>) -> bool {
    let Some((first, rest)) = text.split_once("\n\n") else { return false };
    let is_titled = name.map_or(first.starts_with("# ") && !first.contains('\n'), |name| first == heading(name));
    is_titled && rest.starts_with(SIGNATURE)
}

fn heading(name: &str) -> String {
    format!("# {}", escaped(&name.replace('\n', " ")))
}

/// The section of a claim that is proved or refuted.
pub fn claim(claim: &Checked) -> String {
    let mut text = opening(claim.program, claim.statement) + &format!("\n**{}**", claim.verdict());
    if !claim.outcome.witness.is_empty() {
        text += &format!(" at `{}`", bindings(&claim.outcome.witness));
    }
    if claim.status() == Status::Opposite {
        text += &format!(", but expected to be {}", claim.expected());
    }
    claim.outcome.notes.iter().fold(text, |text, note| text + "; " + &escaped(&note.replace('\n', " "))) + "\n"
}

/// The values at which a saved snapshot refutes a claim that is still refuted, at these names.
pub fn saved_witness(saved: &str, claim: &Checked) -> Option<Vec<(String, String)>> {
    let (_, rest) = saved.split_once(&format!("{}\n**refuted** at `", opening(claim.program, claim.statement)))?;
    let mut rest = rest.split_once('`')?.0;
    let mut witness = Vec::new();
    for (name, _) in claim.outcome.witness.iter().rev() {
        let (before, value) = rest.rsplit_once(&format!("{name} = "))?;
        witness.insert(0, (name.clone(), value.to_owned()));
        rest = before.strip_suffix(", ").unwrap_or(before);
    }
    (rest.is_empty() && !witness.is_empty()).then_some(witness)
}

/// The section of a `show`, from the bindings and value of each case.
pub fn show(
    program: &Program,
    statement: &Statement,
    cases: &[Row],
    digits: u32,
    budget: &Budget,
) -> Result<String, Stop> {
    Ok(opening(program, statement) + &tables(cases, digits, budget)?.iter().map(table).collect::<String>())
}

fn opening(program: &Program, statement: &Statement) -> String {
    let source = printable(program.text(statement.span));
    let fence = "`".repeat(source.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    let description: String = statement.description.lines().map(|line| escaped(line) + "\n").collect();
    let gap = if description.is_empty() { "" } else { "\n" };
    format!("\n## `{}`\n\n{description}{gap}{fence}\n{source}\n{fence}\n", statement.name)
}

/// One line of text that Markdown shows as it is.
fn escaped(line: &str) -> String {
    let line = printable(line);
    // What follows any leading digits could start a list or underline a heading.
    let start = line.find(|c: char| !c.is_ascii_digit());
    let special = |at, c| "\\`*_[]<>#|&~$".contains(c) || Some(at) == start && "-+=.):".contains(c);
    line.char_indices().flat_map(|(at, c)| special(at, c).then_some('\\').into_iter().chain([c])).collect()
}

/// Labels and values are in the claim language, which has no `|` and no backtick.
fn table(Table { array, factor, rows, columns, cells }: &Table) -> String {
    let mut text = String::new();
    if let Some((case, tensor)) = array {
        if !case.is_empty() {
            text += &format!("\n### `{}`\n", bindings(case));
        }
        if cells.is_empty() {
            return text + &format!("\nAn empty array of shape `{:?}`.\n", tensor.shape);
        }
    }
    text.extend(factor.iter().map(|factor| format!("\n{FACTOR}`{factor}`\n")));
    let label = |label: &Label| match label {
        Label::Bindings(pairs) => bindings(pairs),
        Label::Words(words) => words.clone(),
    };
    let cell = |Cell { exact, rounded }: &Cell| {
        let rounded = rounded.iter().map(|digits| format!("{ROUNDED}{digits}"));
        exact.iter().cloned().chain(rounded).collect::<Vec<_>>().join(" ")
    };
    let line = |label: String, cells: Vec<String>| {
        let label = if label.is_empty() { label } else { format!("`{label}` ") };
        cells.iter().fold(format!("| {label}|"), |line, cell| format!("{line} `{cell}` |")) + "\n"
    };
    let head = line(String::new(), columns.iter().map(label).collect());
    text += &format!("\n{head}|{}\n", " --- |".repeat(columns.len() + 1));
    let lines = rows.iter().zip(cells.chunks(columns.len()));
    lines.fold(text, |text, (row, cells)| text + &line(label(row), cells.iter().map(cell).collect()))
}
