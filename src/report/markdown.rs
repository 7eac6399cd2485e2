//! Snapshots. They hold nothing that depends on the machine: no times, no methods, no enclosures.
//!
//! Every value stands in a table whose row and column say which entry it is, so that [`diff`](super::diff) can name it.

use super::{Checked, Status, bindings, factor, formula};
use crate::array::position;
use crate::budget::{Budget, Stop};
use crate::decide::{Number, Shown, Tensor};
use crate::number::Exact;
use crate::syntax::{Program, Statement, printable};

pub(super) const FACTOR: &str = "Common factor: ";
pub(super) const VALUE: &str = "value";
/// The mark of a number that is rounded.
const ROUNDED: &str = "≈ ";

/// The start of the snapshot of the file `name`.
pub fn title(name: &str, digits: u32) -> String {
    let legend = format!("Values marked {ROUNDED}are correctly rounded to {digits} digits; all others are exact.");
    format!("# {}\n\nWritten by `certensor report`. {legend}\n", escaped(&name.replace('\n', " ")))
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

/// The section of a `show`, from the bindings and value of each case.
pub fn show(
    program: &Program,
    statement: &Statement,
    cases: &[(Vec<(String, String)>, Shown)],
    digits: u32,
    budget: &Budget,
) -> Result<String, Stop> {
    let mut text = opening(program, statement);
    // Neighbouring cases with one value each share a table.
    let mut single_values = Vec::new();
    for (case, value) in cases {
        budget.poll()?;
        match value {
            Shown::Truth(truth) => single_values.push((&case[..], truth.to_string())),
            Shown::Numbers(tensor) if tensor.shape.is_empty() => {
                single_values.push((&case[..], number(&tensor.entries[0], digits)?));
            }
            Shown::Numbers(tensor) => {
                text += &case_table(&std::mem::take(&mut single_values));
                if !case.is_empty() {
                    text += &format!("\n### `{}`\n", bindings(case));
                }
                text += &tensor_table(tensor, digits, budget)?;
            }
        }
    }
    Ok(text + &case_table(&single_values))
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

/// A formula that is not cyclotomic comes with its digits, since its size is hard to see.
fn number(number: &Number, digits: u32) -> Result<String, Stop> {
    let rounded = || number.ball.rounded(digits).map(|text| format!("{ROUNDED}{text}"));
    let text = match formula(number) {
        Some(form) if number.exact.as_ref().and_then(Exact::as_cyclotomic).is_some() => Some(form),
        Some(form) => rounded().map(|rounded| format!("{form} {rounded}")),
        None => rounded(),
    };
    text.ok_or_else(|| Stop::Limit(format!("a value could not be rounded to {digits} digits")))
}

/// The last name runs along the columns if the cases form a grid, and otherwise each case is a row.
fn case_table(cases: &[(&[(String, String)], String)]) -> String {
    let Some(last) = cases.first().map(|case| case.0.len().saturating_sub(1)) else { return String::new() };
    let rows: Vec<_> = cases.chunk_by(|a, b| a.0.get(..last) == b.0.get(..last)).collect();
    let labels = |row: &[(&[(String, String)], String)]| -> Vec<_> {
        row.iter().map(|case| bindings(case.0.get(last..).unwrap_or_default())).collect()
    };
    let values: Vec<_> = cases.iter().map(|case| case.1.clone()).collect();
    if last > 0 && rows.iter().all(|row| labels(row) == labels(rows[0])) {
        table(rows.iter().map(|row| bindings(&row[0].0[..last])), &labels(rows[0]), &values)
    } else {
        table(cases.iter().map(|case| bindings(case.0)), &[VALUE.into()], &values)
    }
}

fn tensor_table(tensor: &Tensor, digits: u32, budget: &Budget) -> Result<String, Stop> {
    let Tensor { shape, axes, entries } = tensor;
    if entries.is_empty() {
        return Ok(format!("\nAn empty array of shape `{shape:?}`.\n"));
    }
    let exact: Option<Vec<_>> = entries.iter().map(|entry| entry.exact.clone()).collect();
    let (heading, values) = match exact.map(|exact| factor::draw_out(&exact, budget)).transpose()?.flatten() {
        Some((factor, rest)) => (format!("\n{FACTOR}`{factor}`\n"), rest.iter().map(ToString::to_string).collect()),
        None => (String::new(), entries.iter().map(|entry| number(entry, digits)).collect::<Result<Vec<_>, _>>()?),
    };
    let label = |axis: usize, at: usize| match (axes.get(axis).and_then(Option::as_ref), shape.len()) {
        (Some(named), _) => format!("{} = {}", named.name, named.labels[at]),
        (None, 1) => format!("entry {at}"),
        (None, 2) => format!("{} {at}", ["row", "column"][axis]),
        (None, _) => format!("index{axis} = {at}"),
    };
    let row_shape = &shape[..(shape.len() - 1).max(1)];
    let columns = match shape.get(row_shape.len()) {
        Some(&count) => (0..count).map(|at| label(row_shape.len(), at)).collect(),
        None => vec![VALUE.to_owned()],
    };
    let rows = (0..values.len() / columns.len()).map(|row| {
        position(row, row_shape)
            .into_iter()
            .enumerate()
            .map(|(axis, at)| label(axis, at))
            .collect::<Vec<_>>()
            .join(", ")
    });
    Ok(heading + &table(rows, &columns, &values))
}

/// Labels and values are in the claim language, which has no `|` and no backtick.
fn table(rows: impl Iterator<Item = String>, columns: &[String], values: &[String]) -> String {
    let line = |label: &str, cells: &[String]| {
        let label = if label.is_empty() { String::new() } else { format!("`{label}` ") };
        cells.iter().fold(format!("| {label}|"), |line, cell| format!("{line} `{cell}` |")) + "\n"
    };
    let head = format!("\n{}|{}\n", line("", columns), " --- |".repeat(columns.len() + 1));
    rows.zip(values.chunks(columns.len())).fold(head, |text, (label, cells)| text + &line(&label, cells))
}
