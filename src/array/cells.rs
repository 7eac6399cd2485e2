//! Lines of text to cells.

use super::{Reason, lines};
use csv::{ReaderBuilder, StringRecord};

/// A line's number, and its content.
pub(super) type Line<'a> = (usize, &'a str);

/// The lines that have content, without comments or the brackets of a list. Of empty cells, only a lone `""` is a row:
/// pandas writes it for NaN.
pub(crate) fn rows(text: &str) -> impl Iterator<Item = Line<'_>> {
    let lines = lines(text).map(|(number, line)| {
        let comment = line.match_indices('#').find(|&(at, _)| !is_spreadsheet_error(&line[at..]));
        let line = &line[..comment.map_or(line.len(), |(at, _)| at)];
        let inside = |(open, close)| line.trim().strip_prefix(open)?.strip_suffix(close);
        (number, [('{', '}'), ('[', ']')].into_iter().find_map(inside).unwrap_or(line))
    });
    lines.filter(|(_, line)| line.trim() == "\"\"" || line.contains(|c: char| !is_mark(c) && !"\"\x1A".contains(c)))
}

pub(super) fn is_spreadsheet_error(text: &str) -> bool {
    ["#NUM!", "#DIV/0!", "#N/A", "#VALUE!", "#REF!", "#NAME?", "#INF", "#IND"]
        .iter()
        .any(|error| text.starts_with(error))
}

/// Whether a character can part two cells.
pub(super) fn is_mark(c: char) -> bool {
    c.is_whitespace() || c == ',' || c == ';'
}

/// The digits on either side of each comma that is not in brackets.
pub(super) fn commas(line: &str) -> impl Iterator<Item = [&str; 2]> {
    let is_other = |c: char| !c.is_ascii_digit();
    let outside = line.split('(').map(|piece| piece.split_once(')').map_or(piece, |(_, after)| after));
    outside.flat_map(move |piece| {
        piece.match_indices(',').map(move |(at, _)| {
            [piece[..at].rsplit(is_other).next(), piece[at + 1..].split(is_other).next()].map(Option::unwrap_or_default)
        })
    })
}

/// What parts the cells of these lines. A comma does not if it can be a decimal mark and something else parts them.
pub(crate) fn delimiter(rows: &[Line]) -> u8 {
    let anywhere = |mark: char| rows.iter().any(|(_, line)| line.trim_matches(is_mark).contains(mark));
    let mut commas = rows.iter().flat_map(|(_, line)| commas(line)).peekable();
    let has_commas = commas.peek().is_some();
    match () {
        _ if anywhere(';') => b';',
        _ if commas.any(|digits| digits.contains(&"")) => b',',
        _ if anywhere('\t') => b'\t',
        _ if has_commas && (anywhere('.') || !anywhere(' ')) => b',',
        _ => b' ',
    }
}

/// Gives `each` the number and the fields of every line, unquoted.
pub(super) fn fields(
    rows: &[Line],
    delimiter: u8,
    mut each: impl FnMut(Line, &StringRecord) -> Result<(), Reason>,
) -> Result<(), Reason> {
    let text: String = rows.iter().flat_map(|&(_, line)| [line, "\n"]).collect();
    let mut reader =
        ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let mut record = StringRecord::new();
    for &row in rows {
        reader.read_record(&mut record)?;
        if record.as_slice().contains('\n') {
            return Err(format!("on line {}, a quotation mark is not closed", row.0).into());
        }
        each(row, &record)?;
    }
    Ok(())
}

/// Gives `each` the cells of every line. Spaces part a field further, except within a complex number.
pub(crate) fn cells(
    rows: &[Line],
    delimiter: u8,
    mut each: impl FnMut(usize, &[String]) -> Result<(), Reason>,
) -> Result<(), Reason> {
    let mut cells = Vec::<String>::new();
    fields(rows, delimiter, |(number, _), record| {
        cells.clear();
        let is_open = |cell: &str| cell.contains('(') && !cell.contains(')');
        // Spaces and tabs also pad, so between two of them there is no cell.
        let is_spaced = delimiter.is_ascii_whitespace();
        for field in record {
            if field.trim().is_empty() && !is_spaced {
                cells.push(String::new());
            }
            for (place, word) in field.split_whitespace().enumerate() {
                let gap = if place > 0 || is_spaced { ' ' } else { char::from(delimiter) };
                // The csv crate leaves the quotes on a field that a space precedes.
                let word = word.trim_matches('"');
                let goes_on = |cell: &str| {
                    let is_joint = matches!(word, "+" | "-") || word == "I" && (place > 0 || delimiter == b' ');
                    is_open(cell) || gap == ' ' && (is_joint || cell.ends_with(" +") || cell.ends_with(" -"))
                };
                match cells.last_mut() {
                    Some(cell) if goes_on(cell) => cell.extend([gap].into_iter().chain(word.chars())),
                    _ => cells.push(word.to_owned()),
                }
            }
        }
        while cells.pop_if(|cell| cell.trim_end_matches(is_mark).is_empty()).is_some() {}
        match cells.last_mut() {
            Some(last) => last.truncate(last.trim_end_matches(is_mark).len()),
            None => cells.push(String::new()),
        }
        each(number, &cells)
    })
}
