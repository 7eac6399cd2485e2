//! GitHub Actions annotations. A file's text appears only inside them, escaped, so it cannot issue a command.

use super::{Checked, Status};
use crate::syntax::{Errors, printable};

/// An annotation, unless the claim is as stated and no note qualifies it.
pub fn claim(claim: &Checked) -> String {
    let level = match claim.status() {
        Status::AsStated if claim.outcome.notes.is_empty() => return String::new(),
        Status::AsStated => "notice",
        Status::Undecided => "warning",
        Status::Opposite | Status::Error => "error",
    };
    let title = format!("{}: {}", claim.statement.name, claim.headline());
    annotation(level, &claim.file(), claim.line(), &title, &claim.details())
}

/// The annotation for a file that could not be read.
pub fn unread(errors: &Errors) -> String {
    let file = errors.path().to_string_lossy();
    annotation("error", &file, errors.line().unwrap_or(1), errors.message(), &errors.to_string())
}

fn annotation(level: &str, file: &str, line: usize, title: &str, message: &str) -> String {
    let data = |text| printable(text).replace('%', "%25").replace('\n', "%0A").replace("##[", "##\\[");
    let property = |text| data(text).replace(':', "%3A").replace(',', "%2C");
    format!("::{level} file={},line={line},title={}::{}\n", property(file), property(title), data(message))
}
