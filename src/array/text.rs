//! Bytes to lines of text.

use super::Reason;
use std::borrow::Cow;

/// UTF-8, or UTF-16 with its byte-order mark, as PowerShell and spreadsheets write it.
pub(crate) fn text(bytes: &[u8]) -> Result<Cow<'_, str>, Reason> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') { Err("it is neither text nor a binary format that is known".into()) } else { Ok(text) }
}

/// Lines with their numbers. They may end in LF, CRLF or CR.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r')))
}
