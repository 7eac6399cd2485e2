//! The findings of an audit, as text and as JSON.

use super::Status;
use super::json::{self, Settings};
use crate::audit::{Exploration, Findings, Tally, Verdict, Worst, briefly, compactly, spelled};
use num_complex::Complex64;
use serde::Serialize;

/// Enough to show where two doubles part.
const DIGITS: u32 = 20;

/// An audit with what a reader needs beside it.
pub struct Audited {
    /// What was audited, with its conventions.
    pub title: String,
    /// The outcome.
    pub findings: Findings,
    /// What else a run found.
    pub exploration: Exploration,
    /// What `--set` gave.
    pub settings: Settings,
    /// The command line that shows the failure again.
    pub reproduce: Option<String>,
}

impl Audited {
    /// What was left out, and what the reader may not expect.
    fn notes(&self) -> Vec<String> {
        let Findings { float, narrower, input_printing, .. } = self.findings;
        let narrower = narrower.filter(|_| self.findings.verdict() == Verdict::Fail).map(|narrower| {
            format!(
                "the outputs are {narrower} and are held to {float}; if that type is meant, give --dtype {narrower}"
            )
        });
        let inputs = input_printing.map(|printing| format!("the inputs are taken to be rounded to {printing} as well"));
        self.exploration.remarks.iter().cloned().chain(narrower).chain(inputs).collect()
    }

    /// The verdict, and how many rows came out each way.
    pub(super) fn headline(&self) -> String {
        let Findings { points, noun, false_alarm_rate, .. } = &self.findings;
        let counts = [
            (Verdict::Fail, "outside the allowance"),
            (Verdict::Undecided, "undecided"),
            (Verdict::Pass, "within the allowance"),
            (Verdict::Skipped, "without a value that the outputs could hold"),
        ];
        let counts = counts.iter().map(|&(verdict, words)| (self.findings.count(verdict), words));
        let counts =
            Vec::from_iter(counts.filter(|&(count, _)| count > 0).map(|(count, words)| format!("{count} {words}")));
        let (total, grounds) = (points.len(), if false_alarm_rate.is_some() { " (statistical)" } else { "" });
        format!(
            "{}{grounds}: of {total} {}, {}",
            name(self.findings.verdict()),
            noun[usize::from(total != 1)],
            counts.join(", ")
        )
    }

    /// The evidence, each line with its label.
    pub(super) fn evidence(&self) -> Vec<(&'static str, String)> {
        let (Audited { findings, exploration, .. }, mut lines) = (self, Vec::new());
        let (mut add, has_failed) =
            (|label: &'static str, text: String| lines.push((label, text)), findings.verdict() == Verdict::Fail);
        let tried = match findings.coverage {
            Some((distinct, all)) if distinct as f64 == all => format!("all {distinct} configurations"),
            Some((distinct, all)) if all < 1e15 => format!("a sample, {distinct} of {all} configurations"),
            Some((distinct, all)) if all.is_finite() => format!("a sample, {distinct} of {all:.1e} configurations"),
            Some((distinct, _)) => format!("a sample of {distinct} configurations"),
            None => findings.tried.clone().unwrap_or("a sample of inputs".into()),
        };
        let digits = findings.printing.map(|printing| format!(" printed to {printing}")).unwrap_or_default();
        match findings.false_alarm_rate {
            None => add("tried", format!("{tried}, as {}{digits}", findings.float)),
            Some(rate) => {
                add("tried", tried);
                let condition = "if the batches are independent and their means about normal";
                add("no proof", format!("a right sampler fails with a chance of at most {rate:e}, {condition}"));
            }
        }
        match &exploration.batches[..] {
            [] | [_] => {}
            batches if has_failed => batches.iter().for_each(|batch| add("", tally(batch))),
            batches => add("", Vec::from_iter(batches.iter().map(|batch| batch.inputs)).join("; ")),
        }
        let vanishing = findings.points.iter().filter(|point| point.vanishes).count();
        if vanishing > 0 {
            add("near zero", format!("in {vanishing} of the rows rounding cannot tell the amplitude from 0"));
        }
        self.notes().into_iter().for_each(|note| add("note", note));
        findings.obstacle.iter().for_each(|obstacle| add("undecided", obstacle.clone()));
        if let Some(worst) = &findings.worst {
            match &worst.entry {
                _ if !worst.input.is_empty() => add("worst row", format!("{}: {}", worst.row, excess(worst))),
                Some(entry) => add("worst", format!("{entry}: {}", excess(worst))),
                None => add("worst", excess(worst)),
            }
            if has_failed || findings.points.len() == 1 {
                details(worst, findings, &mut add);
            }
        }
        for other in &findings.others {
            let (entry, output) = (other.entry.as_deref().unwrap_or_default(), briefly(other.output));
            add("also", format!("{entry}: {output} for {}", briefly(other.point.middle())));
        }
        if let Some(shrunk) = &exploration.shrunk {
            add("plainer", excess(shrunk));
            details(shrunk, findings, &mut add);
        }
        findings.places.iter().for_each(|place| add("where", place.clone()));
        for diagnosis in &findings.diagnoses {
            add(
                if diagnosis.is_alternative { "or" } else { "diagnosis" },
                format!("{}: {}", diagnosis.name, diagnosis.detail),
            );
        }
        if has_failed
            && findings.diagnoses.is_empty()
            && findings.obstacle.is_none()
            && findings.false_alarm_rate.is_none()
        {
            add("diagnosis", "none of the known faults makes the outputs pass".into());
        }
        if let Some((constant, left)) = findings.constant.filter(|(_, left)| left.is_finite()) {
            add("constant", format!("removing {} leaves errors up to {left:.1e}", briefly(constant)));
        }
        self.reproduce.iter().for_each(|line| add("reproduce", line.clone()));
        lines
    }

    /// For a person.
    pub fn text(&self) -> String {
        let evidence = self.evidence().into_iter().map(|(label, text)| format!("  {label:<12} {text}\n"));
        format!("{}\n{}\n{}", self.title, self.headline(), String::from_iter(evidence))
    }

    /// For a script.
    pub fn json(&self) -> String {
        let Audited { title, findings, exploration, .. } = self;
        let constant = |(constant, left): (Complex64, f64)| Constant { im: constant.im, left, re: constant.re };
        let batch = |&Tally { inputs, points, failed, ref worst }| Batch {
            failed,
            inputs,
            points,
            worst: worst.as_ref().map(row),
        };
        json::line(&Audit {
            summary: summary(&[findings]),
            details: findings.diagnoses.iter().map(|diagnosis| diagnosis.detail.as_str()).collect(),
            subject: title,
            float: findings.float.to_string(),
            exhaustive: findings.coverage.is_some_and(|(distinct, all)| distinct as f64 == all),
            constant: findings.constant.map(constant),
            shrunk: exploration.shrunk.as_ref().map(row),
            notes: self.notes().into_iter().chain(findings.obstacle.clone()).collect(),
            batches: exploration.batches.iter().map(batch).collect(),
            reproduce: self.reproduce.as_deref(),
            r#where: &findings.places,
            also: findings.others.iter().map(row).collect(),
            false_alarm_rate: findings.false_alarm_rate,
            set: &self.settings,
        })
    }
}

pub(super) fn name(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Skipped => "error",
        Verdict::Pass => "pass",
        Verdict::Undecided => "undecided",
        Verdict::Fail => "fail",
    }
}

fn tally(Tally { inputs, points, failed, worst }: &Tally) -> String {
    let place = worst.as_ref().map(|worst| format!(", the worst at {}", compactly(&worst.input))).unwrap_or_default();
    format!("{inputs}: {failed} of {points} fail{place}")
}

fn excess(Worst { point, .. }: &Worst) -> String {
    match point.vanishes {
        true => format!("the error in the amplitude is {:.1e} of its allowance", point.error),
        false => format!("error {:.1e}, allowance {:.1e}", point.error, point.allowance),
    }
}

fn expected(worst: &Worst) -> String {
    let ball = &worst.point.expected;
    match ball.rounded(DIGITS) {
        Some(text) => text,
        None if ball.is_finite() => ball.decimal(DIGITS).to_string(),
        None => "the logarithm of an amplitude of 0".into(),
    }
}

fn details(worst: &Worst, findings: &Findings, add: &mut impl FnMut(&'static str, String)) {
    if !worst.input.is_empty() {
        add("  input", compactly(&worst.input));
        worst.entry.iter().for_each(|entry| add("  entry", entry.clone()));
    }
    add("  output", spelled(&[worst.output]));
    match findings.false_alarm_rate {
        None => add("  certified", expected(worst)),
        Some(_) => add("  expected", briefly(worst.point.middle())),
    }
    if let Some(spin) = worst.hidden {
        add("  hidden", format!("spin {}, whose field is {}", spin.index, briefly(spin.field)));
    }
}

/// The checks of `audit --builtin`, a line for each.
pub fn checks_as_text(checks: &[Audited]) -> String {
    let line = |Audited { title: check, findings, .. }: &Audited| {
        let (verdict, rows) = (name(findings.verdict()), findings.points.len());
        let detail = findings.obstacle.clone().or(findings.worst.as_ref().map(excess)).unwrap_or_default();
        format!("{verdict:<9} {check:<46} {rows:>5} rows, {detail}\n")
    };
    checks.iter().map(line).collect()
}

/// The same as one audit of all their rows, with the checks listed under `checks`.
pub fn checks_as_json(checks: &[Audited]) -> String {
    let each = |Audited { title: check, findings, .. }: &Audited| Check {
        name: check.clone(),
        points: findings.points.len(),
        verdict: name(findings.verdict()),
        worst: findings.worst.as_ref().map(row),
    };
    let all: Vec<&Findings> = checks.iter().map(|check| &check.findings).collect();
    json::line(&Checks { summary: summary(&all), checks: checks.iter().map(each).collect() })
}

#[derive(Serialize)]
struct Audit<'a> {
    #[serde(flatten)]
    summary: Summary,
    details: Vec<&'a str>,
    subject: &'a str,
    float: String,
    exhaustive: bool,
    constant: Option<Constant>,
    shrunk: Option<Row>,
    notes: Vec<String>,
    batches: Vec<Batch>,
    reproduce: Option<&'a str>,
    r#where: &'a [String],
    also: Vec<Row>,
    #[serde(skip_serializing_if = "Option::is_none")]
    false_alarm_rate: Option<f64>,
    #[serde(skip_serializing_if = "Settings::is_empty")]
    set: &'a Settings,
}

#[derive(Serialize)]
struct Constant {
    im: f64,
    left: f64,
    re: f64,
}

#[derive(Serialize)]
struct Batch {
    failed: usize,
    inputs: &'static str,
    points: usize,
    worst: Option<Row>,
}

#[derive(Serialize)]
struct Checks {
    #[serde(flatten)]
    summary: Summary,
    checks: Vec<Check>,
}

#[derive(Serialize)]
struct Check {
    name: String,
    points: usize,
    verdict: &'static str,
    worst: Option<Row>,
}

/// The keys that every audit has.
#[derive(Serialize)]
struct Summary {
    schema: u32,
    verdict: Option<&'static str>,
    points: usize,
    failed: usize,
    undecided: usize,
    skipped: usize,
    worst: Option<Row>,
    diagnosis: Vec<&'static str>,
}

fn summary(all: &[&Findings]) -> Summary {
    let count = |verdict| all.iter().map(|findings| findings.count(verdict)).sum();
    let worst =
        all.iter().flat_map(|findings| &findings.worst).max_by(|a, b| a.point.gravity().total_cmp(&b.point.gravity()));
    Summary {
        schema: json::SCHEMA,
        verdict: all.iter().map(|findings| findings.verdict()).max().map(name),
        points: all.iter().map(|findings| findings.points.len()).sum(),
        failed: count(Verdict::Fail),
        undecided: count(Verdict::Undecided),
        skipped: count(Verdict::Skipped),
        worst: worst.map(row),
        diagnosis: all.iter().flat_map(|findings| &findings.diagnoses).map(|diagnosis| diagnosis.name).collect(),
    }
}

#[derive(Serialize)]
struct Row {
    allowance: f64,
    entry: Option<String>,
    /// An infinite one is the greatest double.
    error: f64,
    expected: String,
    hidden_spin: Option<usize>,
    input: String,
    near_zero: bool,
    output: String,
    row: usize,
}

fn row(worst: &Worst) -> Row {
    Row {
        allowance: worst.point.allowance,
        entry: worst.entry.clone(),
        error: worst.point.error.min(f64::MAX),
        expected: expected(worst),
        hidden_spin: worst.hidden.map(|spin| spin.index),
        input: spelled(&worst.input),
        near_zero: worst.point.vanishes,
        output: spelled(&[worst.output]),
        row: worst.row,
    }
}

impl From<Verdict> for Status {
    /// An audit in which every row was skipped checked nothing.
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Skipped => Status::Error,
            Verdict::Pass => Status::AsStated,
            Verdict::Undecided => Status::Undecided,
            Verdict::Fail => Status::Opposite,
        }
    }
}
