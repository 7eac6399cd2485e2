//! How a snapshot has changed: the lines, and then each entry by name.

use super::markdown::FACTOR;
use super::tables::VALUE;
use crate::budget::Budget;
use crate::decide::{self, Demand, Precision, Shown};
use crate::syntax::Program;
use rustc_hash::FxHashMap;
use similar::TextDiff;

/// A unified diff of the snapshot at `path`, then a line for each verdict or entry that changed.
pub fn snapshot(path: &str, old: &str, new: &str, budget: &Budget) -> String {
    let lines = TextDiff::configure().timeout(budget.remaining()).diff_lines(old, new);
    let mut text = lines.unified_diff().header(&format!("{path} (saved)"), &format!("{path} (now)")).to_string();
    let saved: FxHashMap<_, _> = entries(old).into_iter().collect();
    for (name, now) in entries(new) {
        if let Some(before) = saved.get(&name).filter(|&before| *before != now) {
            let (before, now) = (before.whole(budget), now.whole(budget));
            if before != now {
                text += &format!("changed: {name}: {before} -> {now}\n");
            }
        }
    }
    text
}

#[derive(PartialEq)]
struct Entry<'a> {
    factor: Option<&'a str>,
    cell: &'a str,
}

impl Entry<'_> {
    /// The factor is multiplied back in, or a change of it would seem to change every entry.
    fn whole(&self, budget: &Budget) -> String {
        let Some(factor) = self.factor else { return self.cell.to_owned() };
        let product = format!("({factor})*({})", self.cell);
        let simplified = || {
            let mut program = Program::default();
            let expr = program.parse_expression(&product).ok()?;
            let demand = Demand { exact: true, precision: Precision::Enclosed(1) };
            let Shown::Numbers(tensor) = decide::value(&program, &expr, demand, budget).ok()? else { return None };
            Some(tensor.entries.first()?.exact.as_ref()?.to_string())
        };
        simplified().unwrap_or(product)
    }
}

/// The verdicts and the cells of the tables, each with its name.
fn entries(snapshot: &str) -> Vec<(String, Entry<'_>)> {
    let mut entries = Vec::new();
    let (mut statement, mut case, mut factor, mut columns) = ("", "", None, Vec::new());
    let mut lines = snapshot.lines();
    while let Some(line) = lines.next() {
        if line.starts_with("```") {
            lines.find(|&later| later == line);
        } else if let Some(name) = line.strip_prefix("## ") {
            (statement, case, factor) = (bare(name), "", None);
        } else if let Some(bindings) = line.strip_prefix("### ") {
            (case, factor) = (bare(bindings), None);
        } else if let Some(text) = line.strip_prefix(FACTOR).filter(|text| text.starts_with('`')) {
            factor = Some(bare(text));
        } else if let Some(verdict) = line.strip_prefix("**").and_then(|rest| rest.split('*').next()) {
            entries.push((statement.to_owned(), Entry { factor: None, cell: verdict }));
        } else if let Some(row) = line.strip_prefix('|').and_then(|row| row.strip_suffix('|')) {
            let cells: Vec<_> = row.split('|').map(bare).collect();
            if columns.is_empty() {
                columns = cells;
                lines.next();
                continue;
            }
            for (&column, &cell) in columns.iter().zip(&cells).skip(1) {
                let place = [case, cells[0], column].into_iter().filter(|&part| !part.is_empty() && part != VALUE);
                let name = format!("{statement}[{}]", place.collect::<Vec<_>>().join(", "));
                entries.push((name.trim_end_matches("[]").to_owned(), Entry { factor, cell }));
            }
        } else if !columns.is_empty() {
            (case, factor, columns) = ("", None, Vec::new());
        }
    }
    entries
}

fn bare(code: &str) -> &str {
    code.trim().trim_matches('`')
}
