//! Verdicts and values as text, JSON, JUnit, GitHub annotations, Markdown, HTML and SVG.

pub mod audit;
pub mod diff;
pub mod drawing;
mod factor;
pub mod fitting;
pub mod github;
pub mod html;
pub mod inspection;
pub mod json;
pub mod junit;
pub mod markdown;
mod math;
mod network;
mod tables;
pub mod text;

use crate::decide::bindings;
use crate::decide::{Number, Outcome, Verdict};
use crate::syntax::{Errors, Program, Role, Statement, printable};
use std::time::Duration;

/// The most characters, digits aside, of a formula that tells a reader more than its digits would.
const LONGEST_FORMULA: usize = 80;

/// How a claim or a whole run came out. Of two, the greater is the one to report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// Everything is as stated.
    #[default]
    AsStated,
    /// Something was not settled.
    Undecided,
    /// A claim is opposite to what its file says, or a snapshot differs.
    Opposite,
    /// Wrong usage, unreadable input, or a claim with no meaning.
    Error,
}

impl Status {
    /// The gravest of the causes for which files were not read.
    pub(crate) fn of_unread(unread: &[Errors]) -> Self {
        let status = |errors: &Errors| if errors.is_limit() { Status::Undecided } else { Status::Error };
        unread.iter().map(status).max().unwrap_or_default()
    }

    /// The exit code of the process.
    pub fn exit_code(self) -> u8 {
        match self {
            Status::AsStated => 0,
            Status::Opposite => 1,
            Status::Error => 2,
            Status::Undecided => 3,
        }
    }
}

/// A claim, and what came of it.
#[derive(Clone, Debug)]
pub struct Checked<'a> {
    /// The file that states it.
    pub program: &'a Program,
    /// The claim.
    pub statement: &'a Statement,
    /// Its verdict and evidence.
    pub outcome: Outcome,
    /// How long that took.
    pub time: Duration,
}

impl Checked<'_> {
    /// How the verdict compares with what the file says.
    pub fn status(&self) -> Status {
        match (&self.outcome.verdict, self.statement.role) {
            (Verdict::Proved, Role::Claim) | (Verdict::Refuted, Role::Refute) => Status::AsStated,
            (Verdict::Proved | Verdict::Refuted, _) => Status::Opposite,
            (Verdict::Undecided(_), _) => Status::Undecided,
            (Verdict::Error(_), _) => Status::Error,
        }
    }

    fn file(&self) -> String {
        self.program.path(self.statement.span).display().to_string()
    }

    fn line(&self) -> usize {
        self.program.line(self.statement.span)
    }

    fn expected(&self) -> &'static str {
        if self.statement.role == Role::Refute { "refuted" } else { "proved" }
    }

    fn verdict(&self) -> &'static str {
        match self.outcome.verdict {
            Verdict::Proved => "proved",
            Verdict::Refuted => "refuted",
            Verdict::Undecided(_) => "undecided",
            Verdict::Error(_) => "error",
        }
    }

    /// Why there is no verdict of truth.
    fn reason(&self) -> Option<&str> {
        self.outcome.verdict.reason()
    }

    /// The verdict, with what is amiss if anything is.
    fn headline(&self) -> String {
        match self.reason() {
            Some(reason) => format!("{}: {reason}", self.verdict()),
            None if self.status() == Status::Opposite => {
                format!("{}, but expected to be {}", self.verdict(), self.expected())
            }
            None => self.verdict().to_owned(),
        }
    }

    /// How a verdict of truth was reached, and what it rests on.
    fn grounds(&self) -> Option<String> {
        let method = self.outcome.method.filter(|_| self.reason().is_none())?;
        Some(if self.outcome.is_rechecked { format!("{method}, rechecked") } else { format!("trusts {method}") })
    }

    /// The evidence, each piece with its label.
    fn evidence(&self) -> Vec<(&'static str, String)> {
        let Outcome { witness, sides, digits, differences, hint, notes, proved_for, .. } = &self.outcome;
        let witness = (!witness.is_empty()).then(|| ("witness", bindings(witness)));
        let sides = ["left", "right"].into_iter().zip(sides.iter().flatten().cloned());
        let hint = hint.iter().map(|hint| ("hint", hint.clone()));
        let sizes = proved_for.iter().map(|sizes| ("holds", format!("for {sizes}")));
        witness
            .into_iter()
            .chain(sides)
            .chain(digits.iter().map(|digits| ("digits", digits.join(" and "))))
            .chain(differences.iter().map(|differences| ("differ", differences.to_string())))
            .chain(hint)
            .chain(sizes)
            .chain(notes.iter().map(|note| ("note", note.clone())))
            .collect()
    }

    /// The source and the evidence, for formats that take one block of plain text.
    fn details(&self) -> String {
        let source = match &self.outcome.verdict {
            Verdict::Error(diagnostic) => self.program.render(diagnostic),
            _ => self.program.text(self.statement.span).to_owned(),
        };
        self.evidence().iter().fold(source, |text, (label, value)| format!("{text}\n{label}: {value}"))
    }
}

/// The claims of each file.
fn by_file<'c, 'p>(claims: &'c [Checked<'p>]) -> impl Iterator<Item = &'c [Checked<'p>]> {
    claims.chunk_by(|a, b| std::ptr::eq(a.program, b.program))
}

/// The exact form, if it is cyclotomic or short.
fn formula(number: &Number) -> Option<String> {
    let exact = number.exact.as_ref()?;
    let text = exact.to_string();
    let is_short = text.chars().filter(|c| !c.is_ascii_digit()).count() <= LONGEST_FORMULA;
    (is_short || exact.as_cyclotomic().is_some()).then_some(text)
}

/// Text that stays text in XML and HTML, between tags or in a quoted attribute.
fn markup(text: &str) -> String {
    quick_xml::escape::escape(printable(text)).into_owned()
}
