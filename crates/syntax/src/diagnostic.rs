//! Messages that point at source text.

use super::Span;
use super::meter::Meter;
use super::source::Source;
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use std::fmt;
use std::path::{Path, PathBuf};

/// A mistake at a place in a program. [`Program::render`](super::Program::render) draws it.
#[derive(Clone, Debug)]
pub struct Diagnostic(Box<Parts>);

/// Boxed, to keep the `Result`s of deep recursions small.
#[derive(Clone, Debug)]
struct Parts {
    span: Span,
    message: String,
    related: Option<(Span, String)>,
    help: Option<String>,
}

impl Diagnostic {
    /// What is wrong, as a clause without a full stop.
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Diagnostic(Box::new(Parts { span, message: message.into(), related: None, help: None }))
    }

    /// Adds the likely fix.
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Adds the likely fix, if there is one.
    pub(super) fn with_any_help(mut self, help: Option<impl Into<String>>) -> Self {
        self.0.help = help.map(Into::into);
        self
    }

    /// Points at a second place too, such as the other half of a clash.
    pub fn with_related(mut self, span: Span, label: impl Into<String>) -> Self {
        self.0.related = Some((span, label.into()));
        self
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The likely fix.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// Where it is wrong.
    pub fn span(&self) -> Span {
        self.0.span
    }

    pub(super) fn render(&self, sources: &[Source], renderer: &Renderer) -> String {
        let Parts { span, message, related, help } = &*self.0;
        let mut marks = vec![(*span, AnnotationKind::Primary, None)];
        marks.extend(related.iter().map(|(span, label)| (*span, AnnotationKind::Context, Some(label.as_str()))));
        let snippets = marks.chunk_by(|a, b| a.0.source == b.0.source).map(|marks| {
            let source = &sources[marks[0].0.source as usize];
            let hull = marks.iter().fold(marks[0].0, |hull, (span, ..)| Span {
                start: hull.start.min(span.start),
                end: hull.end.max(span.end),
                ..hull
            });
            let lines = source.lines_around(hull);
            let annotations = marks.iter().map(|(span, kind, label)| {
                kind.span(span.start as usize - lines.start..span.end as usize - lines.start).label(*label)
            });
            Snippet::source(&source.text[lines.clone()])
                .path(printable(&source.path.to_string_lossy()))
                .line_start(source.line(hull.start))
                .annotations(annotations)
        });
        let group = Level::ERROR.primary_title(message).elements(snippets);
        draw(group.elements(help.iter().map(|help| Level::HELP.message(printable(help)))), renderer)
    }
}

/// The renderer replaces the ASCII controls of titles and sources, so each escape that is left begins one of its colours.
fn draw(group: Group, renderer: &Renderer) -> String {
    renderer.render(&[group]).split('\x1b').map(printable).collect::<Vec<_>>().join("\x1b")
}

/// Why a text could not be read: one or more mistakes, which `Display` draws with their source lines.
#[derive(Clone)]
pub struct Errors {
    message: String,
    path: PathBuf,
    line: Option<usize>,
    plain: String,
    styled: String,
    is_limit: bool,
}

impl Errors {
    /// Panics without a diagnostic.
    pub(super) fn new(diagnostics: &[Diagnostic], sources: &[Source]) -> Self {
        let render =
            |renderer| diagnostics.iter().map(|each| each.render(sources, &renderer)).collect::<Vec<_>>().join("\n\n");
        let first = &diagnostics[0];
        let source = &sources[first.span().source as usize];
        Errors {
            message: first.message().into(),
            path: source.path.clone(),
            line: Some(source.line(first.span().start)),
            plain: render(Renderer::plain()),
            styled: render(Renderer::styled()),
            is_limit: false,
        }
    }

    /// A file or folder that cannot be read at all.
    pub fn unreadable(path: &Path, reason: impl fmt::Display) -> Self {
        let message = format!("cannot read {}: {reason}", path.display());
        let title = Group::with_title(Level::ERROR.primary_title(&message));
        let [plain, styled] = [Renderer::plain(), Renderer::styled()].map(|renderer| draw(title.clone(), &renderer));
        Errors { message, path: path.to_owned(), line: None, plain, styled, is_limit: false }
    }

    /// These mistakes, unless memory ran out while `path` was read, which may have caused them.
    pub(super) fn unless_spent(self, path: &Path, meter: &Meter) -> Self {
        meter.spend(0).map_or_else(|reason| Errors { is_limit: true, ..Errors::unreadable(path, reason) }, |()| self)
    }

    /// Whether the cause is too little memory, and so no fault of the text.
    pub fn is_limit(&self) -> bool {
        self.is_limit
    }

    /// What the first mistake is.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The file of the first mistake.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The line of the first mistake.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// What `Display` gives, in a terminal's colours.
    pub fn styled(&self) -> &str {
        &self.styled
    }
}

impl fmt::Display for Errors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.plain)
    }
}

impl fmt::Debug for Errors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Errors {}

/// Whether a character would steer a terminal, reorder a line or break XML.
pub fn steers(c: char) -> bool {
    c.is_control() && c != '\n' && c != '\t'
        || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FFFE}' | '\u{FFFF}')
}

/// Text that is safe to show: each character that [`steers`] is written as an escape.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    text.chars().for_each(|c| if steers(c) { safe.extend(c.escape_unicode()) } else { safe.push(c) });
    safe
}
