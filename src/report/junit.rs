//! JUnit XML: a suite for each file and a case for each claim, or a case for each audit.

use super::audit::{Audited, name};
use super::{Checked, Status, by_file};
use crate::syntax::{Errors, printable};
use quick_junit::{NonSuccessKind, Property, Report, TestCase, TestCaseStatus, TestSuite};

/// The claims, and an error for each file that could not be read. An undecided claim fails: as a skipped test it
/// would leave a dashboard green.
pub fn claims(claims: &[Checked], unread: &[Errors]) -> String {
    let mut report = Report::new("certensor");
    for file in by_file(claims) {
        let mut suite = TestSuite::new(printable(&file[0].file()));
        for (name, text) in file[0].program.settings() {
            suite.add_property(Property::new(format!("set {name}"), printable(text)));
        }
        suite.add_test_cases(file.iter().map(case));
        report.add_test_suite(suite);
    }
    for errors in unread {
        let mut suite = TestSuite::new(printable(&errors.path().to_string_lossy()));
        let status = failed(NonSuccessKind::Error, "error", errors.message(), &errors.to_string());
        suite.add_test_case(TestCase::new("(reading the file)", status));
        report.add_test_suite(suite);
    }
    written(&report)
}

/// Audits as one suite. An undecided one fails, as a claim does.
pub fn audits(audits: &[Audited]) -> String {
    let (mut report, mut suite) = (Report::new("certensor"), TestSuite::new("audit"));
    for audit in audits {
        let (verdict, text) = (audit.findings.verdict(), audit.text());
        let failure = |kind| failed(kind, name(verdict), &audit.headline(), &text);
        let status = match verdict.into() {
            Status::AsStated => TestCaseStatus::success(),
            Status::Opposite | Status::Undecided => failure(NonSuccessKind::Failure),
            Status::Error => failure(NonSuccessKind::Error),
        };
        let mut case = TestCase::new(printable(&audit.title), status);
        case.set_classname("audit").set_system_out(printable(&text));
        suite.add_test_case(case);
    }
    report.add_test_suite(suite);
    written(&report)
}

fn written(report: &Report) -> String {
    // A CI runner would take these for its commands. They occur only in text, where a reference means the same.
    report.to_string().expect("writing to memory succeeds").replace("::", ":&#58;").replace("##[", "##&#91;")
}

fn case(claim: &Checked) -> TestCase {
    let failure = |kind| failed(kind, claim.verdict(), &claim.headline(), &claim.details());
    let status = match claim.status() {
        Status::AsStated => TestCaseStatus::success(),
        Status::Opposite | Status::Undecided => failure(NonSuccessKind::Failure),
        Status::Error => failure(NonSuccessKind::Error),
    };
    let mut case = TestCase::new(&claim.statement.name, status);
    case.set_classname(printable(&claim.file())).set_time(claim.time);
    if claim.status() == Status::AsStated && !claim.outcome.notes.is_empty() {
        case.set_system_out(printable(&claim.details()));
    }
    case
}

fn failed(kind: NonSuccessKind, verdict: &str, message: &str, details: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(kind);
    status.set_type(verdict).set_message(printable(message)).set_description(printable(details));
    status
}
