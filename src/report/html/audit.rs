//! Audits on the page, each with a plot of its errors.

use super::section::Kind;
use super::{labelled, plot, whole};
use crate::audit::Verdict;
use crate::report::audit::{Audited, name};
use crate::report::markup;
use crate::report::text::counted;

const PREFACE: &str = "<p>A row <em>passes</em> if its error is proved to be within what rounding can explain, and \
    <em>fails</em> if it is proved to be beyond that. A test of samples is statistical, and proves nothing.</p>\n";

/// A page of audits.
pub fn audit_page(audits: &[Audited]) -> String {
    let tally = |verdict: Verdict| {
        let count = audits.iter().filter(|audit| audit.findings.verdict() == verdict).count();
        (count > 0).then(|| {
            format!("<li class=\"badge {}\">{}: {}</li>", class(verdict), name(verdict), counted(count, "audit"))
        })
    };
    let headline = [Verdict::Fail, Verdict::Skipped, Verdict::Undecided, Verdict::Pass].into_iter().filter_map(tally);
    whole("Audit", &String::from_iter(headline), PREFACE, &String::from_iter(audits.iter().map(article)))
}

fn class(verdict: Verdict) -> &'static str {
    if verdict == Verdict::Pass { Kind::Proved } else { Kind::NotAsStated }.class()
}

pub(super) fn article(audit: &Audited) -> String {
    let (class, evidence) = (class(audit.findings.verdict()), audit.evidence());
    format!(
        "<article class=\"{class}\">\n<h3>{}</h3>\n<div class=\"verdict\"><strong class=\"badge\">{}</strong></div>\n{}{}</article>\n",
        markup(&audit.title),
        markup(&audit.headline()),
        labelled(evidence.iter().map(|(label, text)| (*label, text.as_str()))),
        plot::errors(&audit.findings.points, audit.findings.noun[0]),
    )
}
