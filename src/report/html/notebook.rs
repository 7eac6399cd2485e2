//! Pieces of the page, for the output of a notebook's cell.

use super::{STYLE, Section, audit, labelled, values};
use crate::budget::{Budget, Stop};
use crate::decide::Shown;
use crate::report::audit::Audited;
use crate::report::tables::tables;
use crate::report::{Checked, markup};

/// The page's style is nested under one class, so that it leaves the notebook alone.
fn styled(body: &str) -> String {
    let style = STYLE.replace(":root {", "& {").replace("body {", "& {");
    format!(
        "<div class=\"certensor\"><style>.certensor {{\n{style}& {{ margin: 0; padding: 0.2rem 0.6rem; }}\n}}</style>\n{body}</div>\n"
    )
}

/// Claims, typeset with their verdicts. It recurses, so call it on a thread with a large stack.
pub fn claims(claims: &[Checked], budget: &Budget) -> Result<String, Stop> {
    let article = |claim: &Checked| {
        let Section { kind, verdict, body, source, .. } = Section::claim(claim, budget)?;
        let (class, name) = (kind.class(), markup(&claim.statement.name));
        Ok(format!(
            "<article class=\"{class}\">\n<h3>{name}</h3>\n<div class=\"verdict\">{verdict}</div>\n{body}{source}</article>\n"
        ))
    };
    Ok(styled(&claims.iter().map(article).collect::<Result<String, Stop>>()?))
}

/// A value, exactly or correctly rounded. It recurses too.
pub fn value(shown: &Shown, digits: u32, budget: &Budget) -> Result<String, Stop> {
    Ok(styled(&values::values(&tables(&[(Vec::new(), shown.clone())], digits, budget)?)))
}

/// An audit, with its plot.
pub fn audit(audit: &Audited) -> String {
    styled(&audit::article(audit))
}

/// Lines of plain text, each after its label.
pub fn lines(lines: &[(String, String)]) -> String {
    styled(&labelled(lines.iter().map(|(label, text)| (label.as_str(), text.as_str()))))
}
