//! What a person reads in a terminal.

use super::{Checked, Status, bindings, formula};
use crate::array::nested_with;
use crate::decide::{Number, Shown};
use crate::syntax::printable;
use anstyle::{AnsiColor, Style};

/// Longer values are cut in the middle; the JSON form has them whole.
const LONGEST_VALUE: usize = 600;

/// How claims are laid out.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// The width of the column of names.
    pub name_width: usize,
    /// Whether to use a terminal's colours.
    pub colour: bool,
    /// Whether to give the time and the steps taken.
    pub explain: bool,
}

impl Layout {
    /// The line above a file's claims.
    pub fn heading(&self, claim: &Checked) -> String {
        self.paint(Style::new().bold(), &inert(&one_line(&claim.file()))) + "\n"
    }

    /// A line for the claim and, unless it is as stated, its source and the evidence.
    pub fn claim(&self, claim: &Checked) -> String {
        let (mark, colour) = match claim.status() {
            Status::AsStated => ("ok  ", AnsiColor::Green),
            Status::Undecided => ("?   ", AnsiColor::Yellow),
            Status::Opposite | Status::Error => ("FAIL", AnsiColor::Red),
        };
        let mut headline = claim.headline();
        let mut below = Vec::new();
        if claim.status() == Status::AsStated {
            if !claim.outcome.witness.is_empty() {
                headline += &format!(" at {}", bindings(&claim.outcome.witness));
            }
            below.extend(claim.outcome.notes.iter().map(|note| labelled("note", note)));
        } else {
            below.push(format!("--> {}:{}", one_line(&claim.file()), claim.line()));
            below.extend(claim.program.text(claim.statement.span).lines().map(|line| format!("| {line}")));
            below.extend(claim.evidence().iter().map(|(label, value)| labelled(label, value)));
        }
        headline.extend(claim.grounds().map(|grounds| format!(" ({grounds})")));
        if self.explain {
            below.extend(claim.outcome.explanation.iter().map(|step| labelled("step", step)));
            below.extend(claim.outcome.proof.iter().map(|step| labelled("proof", step)));
            below.push(labelled("time", &format!("{:.3} s", claim.time.as_secs_f64())));
        }
        let (mark, name) = (self.paint(colour.on_default().bold(), mark), &claim.statement.name);
        let first = format!("  {mark} {name:0$}  {1}\n", self.name_width, inert(&one_line(&headline)));
        below
            .iter()
            .flat_map(|text| text.lines())
            .fold(first, |all, line| all + "       " + &inert(&printable(line)) + "\n")
    }

    fn paint(&self, style: Style, text: &str) -> String {
        if self.colour { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }
}

/// Text that a CI runner which reads the log cannot take for one of its commands, such as `::error` or `##[error]`.
pub fn inert(text: &str) -> String {
    let line =
        |line: &str| if line.trim_start().starts_with("::") { line.replacen("::", "\\::", 1) } else { line.into() };
    text.split_inclusive('\n').map(line).collect::<String>().replace("##[", "##\\[")
}

pub(super) fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n")
}

fn labelled(label: &str, value: &str) -> String {
    let characters: Vec<char> = value.chars().collect();
    let value = match characters.len().checked_sub(LONGEST_VALUE) {
        Some(excess @ 100..) if matches!(label, "left" | "right") => {
            let (head, tail) = (&characters[..LONGEST_VALUE / 2], &characters[LONGEST_VALUE / 2 + excess..]);
            format!("{} ...({excess} characters)... {}", String::from_iter(head), String::from_iter(tail))
        }
        _ => value.to_owned(),
    };
    format!("{:9}{}", format!("{label}:"), value.trim_end().replace('\n', "\n         "))
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The closing line: how many claims came out each way.
pub fn summary(claims: &[Checked], unread_files: usize) -> String {
    let kinds = [
        (Status::AsStated, "as stated"),
        (Status::Opposite, "not as stated"),
        (Status::Undecided, "undecided"),
        (Status::Error, "in error"),
    ];
    let counts = kinds.map(|(status, words)| (claims.iter().filter(|claim| claim.status() == status).count(), words));
    let parts: Vec<_> =
        counts.iter().filter(|part| part.0 > 0).map(|(count, words)| format!("{count} {words}")).collect();
    let mut line = counted(claims.len(), "claim");
    if !parts.is_empty() {
        line += &format!(": {}", parts.join(", "));
    }
    if unread_files > 0 {
        line += &format!("; {} could not be read", counted(unread_files, "file"));
    }
    line + "\n"
}

/// A value, exact where it has a legible form, and otherwise enclosed to `digits`.
pub fn value(value: &Shown, digits: u32) -> String {
    let tensor = match value {
        Shown::Truth(truth) => return format!("{truth}\n"),
        Shown::Numbers(tensor) => tensor,
    };
    let entry = |number: &Number| formula(number).unwrap_or_else(|| number.ball.decimal(digits).to_string());
    let entries: Vec<_> = tensor.entries.iter().map(entry).collect();
    let separator =
        |axes| if axes == 0 { ", ".into() } else { format!(",\n{}", " ".repeat(tensor.shape.len() - axes)) };
    nested_with(&tensor.shape, &entries, &separator) + "\n"
}
