//! What the page says of one claim or `show`.

use super::{curves, paragraph, plot, values};
use crate::budget::{Budget, Stop};
use crate::decide::{Row, Verdict};
use crate::inspect::{self, Network};
use crate::report::math::{self, Typesetter};
use crate::report::tables::tables;
use crate::report::{Checked, Status, markup};
use crate::syntax::{Program, Statement};
use std::collections::BTreeSet;

const LONGEST_AXIS_TITLE: usize = 36;

/// How a statement came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Proved,
    Refuted,
    NotAsStated,
    Shown,
}

/// A statement, typeset with its verdict or its values.
#[derive(Clone, Debug)]
pub struct Section {
    pub(super) kind: Kind,
    /// The HTML of the verdict and the witness.
    pub(super) verdict: String,
    /// The HTML of the formula and all that follows it.
    pub(super) body: String,
    /// The HTML of its source text.
    pub(super) source: String,
    pub(super) networks: Vec<Network>,
    /// The definitions that it names.
    pub(super) used: BTreeSet<usize>,
}

impl Section {
    /// The section of a claim. It recurses, so call it on a thread with a large stack.
    pub fn claim(claim: &Checked, budget: &Budget) -> Result<Self, Stop> {
        let outcome = &claim.outcome;
        let kind = match (claim.status(), &outcome.verdict) {
            (Status::AsStated, Verdict::Proved) => Kind::Proved,
            (Status::AsStated, _) => Kind::Refuted,
            _ => Kind::NotAsStated,
        };
        let words = if kind == Kind::Refuted { "refuted, as expected".to_owned() } else { claim.headline() };
        let method = claim.grounds().map(|grounds| format!("<span class=\"aside\">{}</span>", markup(&grounds)));
        let verdict = format!(
            "{}<strong class=\"badge {}\">{}</strong>",
            method.unwrap_or_default(),
            kind.class(),
            markup(&words)
        );

        let witness = (!outcome.witness.is_empty()).then(|| ("Witness", math::bindings(&outcome.witness)));
        let sides =
            ["Left side", "Right side"].into_iter().zip(outcome.sides.iter().flatten().map(|side| math::value(side)));
        let digits = outcome.digits.iter().map(|digits| ("Digits", markup(&digits.join(" and "))));
        let differences =
            outcome.differences.iter().map(|found| ("Differ", markup(&found.to_string()).replace('\n', "<br>")));
        let hint = outcome.hint.iter().map(|hint| ("Hint", markup(hint)));
        let notes = outcome
            .notes
            .iter()
            .map(|note| ("Note", math::note(note, claim.statement).unwrap_or_else(|| markup(note))));
        let row = |(label, value)| format!("<dt>{label}</dt><dd class=\"formula\">{value}</dd>\n");
        let evidence: String = witness
            .into_iter()
            .chain(sides)
            .chain(digits)
            .chain(differences)
            .chain(hint)
            .chain(notes)
            .map(row)
            .collect();
        let evidence = if evidence.is_empty() { evidence } else { format!("<dl>\n{evidence}</dl>\n") };
        Section::new(claim.program, claim.statement, kind, verdict, evidence + &proof(&outcome.proof), budget)
    }

    /// The section of a `show`, from the bindings and value of each case. It recurses too.
    pub fn show(
        program: &Program,
        statement: &Statement,
        cases: &[Row],
        digits: u32,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let body = program.text(statement.body.span);
        let quantity = if body.len() <= LONGEST_AXIS_TITLE && !body.starts_with('[') { body } else { &statement.name };
        let plots = curves::curves(cases, budget).map(|curves| plot::figures(&curves, &math::with_symbols(quantity)));
        let shown = plots.unwrap_or_default() + &values::values(&tables(cases, digits, budget)?);
        let verdict = "<strong class=\"badge shown\">certified values</strong>".to_owned();
        Section::new(program, statement, Kind::Shown, verdict, shown, budget)
    }

    fn new(
        program: &Program,
        statement: &Statement,
        kind: Kind,
        verdict: String,
        below: String,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let (mut typesetter, mut body) = (Typesetter::new(program), paragraph(&statement.description));
        let source = program.text(statement.span);
        if source.len() <= math::LONGEST {
            let [clauses, formula] = typesetter.statement(statement);
            if !clauses.is_empty() {
                body += &format!("<div class=\"formula clauses\">{clauses}</div>\n");
            }
            body += &format!("<div class=\"formula main\">{formula}</div>\n");
        }
        let (open, line) = (if source.len() > math::LONGEST { " open" } else { "" }, program.line(statement.span));
        let source =
            format!("<details{open}><summary>Source, line {line}</summary><pre>{}</pre></details>\n", markup(source));
        let networks = inspect::networks(program, statement, budget)?;
        Ok(Section { kind, verdict, body: body + &below, source, networks, used: typesetter.used })
    }
}

/// The kernel's steps, folded away. Formulas stand between backticks.
fn proof(steps: &[String]) -> String {
    let part = |(place, text): (usize, &str)| {
        if place % 2 == 1 { format!("<code>{}</code>", markup(text)) } else { markup(text) }
    };
    let items: String = steps
        .iter()
        .map(|step| format!("<li>{}</li>", String::from_iter(step.split('`').enumerate().map(part))))
        .collect();
    if steps.is_empty() { items } else { format!("<details><summary>Proof</summary><ol>{items}</ol></details>\n") }
}

impl Kind {
    pub fn class(self) -> &'static str {
        match self {
            Kind::Proved => "proved",
            Kind::Refuted => "refuted",
            Kind::NotAsStated => "opposite",
            Kind::Shown => "shown",
        }
    }
}
