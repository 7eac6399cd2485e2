//! One page for a reader, with no scripts and nothing to fetch. Like a snapshot, it holds no times.

mod audit;
mod chapter;
mod curves;
pub mod notebook;
mod plot;
mod section;
mod values;

pub use audit::audit_page;
pub use section::Section;

use super::text::counted;
use super::{drawing, markup};
use crate::syntax::Program;
use section::Kind;

const STYLE: &str = include_str!("style.css");

/// A claims file, with a section for each of its statements.
pub struct Chapter<'a> {
    /// The file's name.
    pub name: String,
    /// What it holds.
    pub program: &'a Program,
    /// In the order of the statements.
    pub sections: Vec<Section>,
}

/// The whole page. It recurses, so call it on a thread with a large stack.
pub fn page(title: &str, chapters: &[Chapter], settings: &[(String, String)], digits: u32) -> String {
    let mut drawn = Default::default();
    let body: String = chapters.iter().map(|chapter| chapter.html(&mut drawn)).collect();
    let settings =
        settings.iter().map(|(name, value)| format!("<code>{}</code>", markup(&format!("{name} = {value}"))));
    let settings = settings.collect::<Vec<_>>().join(", ");
    let settings = if settings.is_empty() { settings } else { format!("<p>Set on the command line: {settings}.</p>") };
    let contents = chapters.iter().map(contents).collect::<String>();
    let preface = format!(include_str!("preface.html"), digits = digits, settings = settings, contents = contents);
    whole(title, &headline(chapters), &preface, &body)
}

fn whole(title: &str, headline: &str, preface: &str, body: &str) -> String {
    format!(
        include_str!("page.html"),
        title = markup(title),
        style = [STYLE, drawing::STYLE].concat(),
        headline = headline,
        preface = preface,
        body = body,
        version = env!("CARGO_PKG_VERSION"),
    )
}

fn headline(chapters: &[Chapter]) -> String {
    let count = |kind| chapters.iter().flat_map(|chapter| &chapter.sections).filter(|each| each.kind == kind).count();
    let tallies = [
        (Kind::NotAsStated, format!("{} not as stated", counted(count(Kind::NotAsStated), "claim"))),
        (Kind::Proved, format!("{} proved", counted(count(Kind::Proved), "claim"))),
        (Kind::Refuted, format!("{} refuted, as expected", count(Kind::Refuted))),
        (Kind::Shown, format!("{} of certified values", counted(count(Kind::Shown), "table"))),
    ];
    let tally = |(kind, words): (Kind, String)| format!("<li class=\"badge {}\">{words}</li>", kind.class());
    tallies.into_iter().filter(|(kind, _)| count(*kind) > 0).map(tally).collect()
}

/// A link to each statement, coloured and marked by its verdict.
fn contents(chapter: &Chapter) -> String {
    let link = |(statement, section): (&crate::syntax::Statement, &Section)| {
        let (anchor, name) = (chapter.anchor(&statement.name), markup(&statement.name));
        format!("<a class=\"{}\" href=\"#{anchor}\">{name}</a> ", section.kind.class())
    };
    let links: String = chapter.program.statements().iter().zip(&chapter.sections).map(link).collect();
    format!("<dt><a href=\"#{}\">{}</a></dt><dd>{links}</dd>\n", chapter.anchor(""), markup(&chapter.name))
}

/// Lines of plain text, each after its label.
fn labelled<'a>(lines: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let line = |(label, text): (&str, &str)| {
        format!("<dt>{}</dt><dd class=\"code\">{}</dd>\n", markup(label.trim()), markup(text))
    };
    format!("<dl>\n{}</dl>\n", String::from_iter(lines.into_iter().map(line)))
}

/// A comment as a paragraph, with `code` where it has backticks.
fn paragraph(text: &str) -> String {
    let is_paired = text.matches('`').count().is_multiple_of(2);
    let parts = text.split('`').enumerate().map(|(at, part)| match at {
        _ if is_paired && at % 2 == 1 => format!("<code>{}</code>", markup(part)),
        1.. if !is_paired => format!("`{}", markup(part)),
        _ => markup(part),
    });
    if text.is_empty() { String::new() } else { format!("<p>{}</p>\n", parts.collect::<String>()) }
}
