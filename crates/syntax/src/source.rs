//! Source texts, and the one place where they are read from files.

use super::meter::{LINE_BYTES, Meter, TEXT_BYTES};
use super::reach::folder_of;
use super::{Diagnostic, Reach, Span, Statement};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The largest source, in bytes. It keeps every offset within a [`Span`].
const MAX_BYTES: usize = 64 << 20;

/// A text with `\n` for every line ending and no byte-order mark.
#[derive(Clone, Debug)]
pub(super) struct Source {
    pub path: PathBuf,
    pub text: Arc<str>,
    line_starts: Vec<usize>,
    /// The index of the definition of each of its own `let`s.
    pub names: BTreeMap<String, usize>,
    /// Its claims and `show`s in order, and the place of each by its name.
    pub statements: Vec<Statement>,
    pub places: BTreeMap<String, usize>,
    /// For each `import`: the path as written, its place, and the source that it led to.
    pub imports: Vec<(String, Span, u32)>,
    is_argument: bool,
    /// Whether it is a file of the standard library, whose names any other file may hide.
    pub is_standard: bool,
}

impl Source {
    pub fn new(path: &Path, text: &str, meter: &Meter) -> Result<Self, String> {
        check_size(text.len())?;
        let lines = text.bytes().filter(|byte| b"\r\n".contains(byte)).count();
        meter.spend(text.len() as u64 * TEXT_BYTES + lines as u64 * LINE_BYTES)?;
        let text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n");
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let (names, statements, places, imports) = Default::default();
        Ok(Source {
            path: path.to_owned(),
            text: text.into(),
            line_starts,
            names,
            statements,
            places,
            imports,
            is_argument: false,
            is_standard: false,
        })
    }

    /// The same text, as one that the user gave in person.
    pub fn into_argument(self) -> Self {
        Source { is_argument: true, ..self }
    }

    /// Reads a file. One named `.claims` must really be such a file, since messages quote it: a link to anything
    /// else would let its author have that printed.
    pub fn read(path: &Path, meter: &Meter) -> Result<Self, String> {
        let reason = |error: std::io::Error| match error.kind() {
            std::io::ErrorKind::NotFound => "there is no such file".to_owned(),
            _ => error.to_string(),
        };
        if is_claims_file(path) {
            let target = fs::canonicalize(path).map_err(reason)?;
            if !target.is_file() {
                return Err("it is not a regular file".into());
            }
            if !is_claims_file(&target) {
                return Err("it is a link to a file whose name does not end in `.claims`".into());
            }
        }
        let (mut bytes, most) = (Vec::new(), (meter.room() / TEXT_BYTES).min(MAX_BYTES as u64));
        let file = File::open(path).map_err(reason)?;
        check_size(file.metadata().map_err(reason)?.len() as usize)?;
        let length = file.take(most + 1).read_to_end(&mut bytes).map_err(reason)?;
        check_size(length)?;
        if length as u64 > most {
            meter.spend(u64::MAX)?;
        }
        let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        if !is_malformed {
            return Source::new(path, &text, meter);
        }
        let name = encoding.name();
        if !is_claims_file(path) {
            return Err(format!("it is not {name} text, and its name does not end in `.claims`"));
        }
        let line = 1 + text.chars().take_while(|&c| c != char::REPLACEMENT_CHARACTER).filter(|&c| c == '\n').count();
        Err(format!("line {line} is not {name} text; save the file as UTF-8"))
    }

    /// The file that is named as `written` at a place in this source.
    pub fn locate(&self, span: Span, written: &str, reach: &Reach) -> Result<PathBuf, Diagnostic> {
        let path = folder_of(&self.path).join(written);
        if self.is_argument || reach.holds(&path) {
            return Ok(path);
        }
        Err(Diagnostic::new(span, format!("{} leads out of the project", path.display())).with_help(
            "a file reaches the working folder, its own folder and its Git work tree; add another with --allow DIR",
        ))
    }

    /// The line that holds a byte, counted from 1.
    pub fn line(&self, offset: u32) -> usize {
        self.line_starts.partition_point(|&start| start <= offset as usize)
    }

    /// The bytes of the whole lines that a span touches.
    pub fn lines_around(&self, span: Span) -> Range<usize> {
        let end = self.line_starts.get(self.line(span.end)).map_or(self.text.len(), |next| next - 1);
        self.line_starts[self.line(span.start) - 1]..end
    }
}

/// The comment lines directly above the last line of a text.
pub(super) fn comment_above(text: &str) -> String {
    let comments = text.rsplit('\n').skip(1).map_while(|line| line.trim().strip_prefix('#'));
    let mut lines: Vec<_> = comments.map(|line| line.trim_start_matches('#').trim()).collect();
    lines.reverse();
    lines.join("\n").trim().to_owned()
}

fn check_size(bytes: usize) -> Result<(), String> {
    if bytes > MAX_BYTES { Err(format!("it is larger than {} MiB", MAX_BYTES >> 20)) } else { Ok(()) }
}

/// Whether the name ends in `.claims`.
pub fn is_claims_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "claims")
}

impl Span {
    pub(super) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Whether another span lies within it.
    pub fn contains(self, other: Span) -> bool {
        self.source == other.source && self.start <= other.start && other.end <= self.end
    }

    /// From the start of this span to the end of a later one.
    pub(super) fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }
}
