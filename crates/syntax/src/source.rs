//! Source texts, and the one place where they are read from files.

use super::Span;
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
}

impl Source {
    pub fn new(path: &Path, text: &str) -> Result<Self, String> {
        check_size(text.len())?;
        let text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n");
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Ok(Source { path: path.to_owned(), text: text.into(), line_starts })
    }

    /// Reads a file. One named `.claims` must really be such a file, since messages quote it: a link to anything
    /// else would let its author have that printed.
    pub fn read(path: &Path) -> Result<Self, String> {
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
        let mut bytes = Vec::new();
        File::open(path).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)).map_err(reason)?;
        check_size(bytes.len())?;
        let text = str::from_utf8(&bytes).map_err(|error| {
            if !is_claims_file(path) {
                return "it is not UTF-8 text, and its name does not end in `.claims`".to_owned();
            }
            let line = 1 + bytes[..error.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count();
            format!("line {line} is not UTF-8 text; save the file as UTF-8")
        })?;
        Source::new(path, text)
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

    /// From the start of this span to the end of a later one.
    pub(super) fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }
}
