//! Tables of numbers as NumPy, Julia, C++, Fortran and spreadsheets write them.

use super::{Float, Floats, Reason, lines};
use crate::budget::Budget;
use std::borrow::Cow;

/// One cell.
#[derive(Clone, Copy)]
pub(crate) struct Number {
    pub re: f64,
    pub im: Option<f64>,
    float: Option<Float>,
    digits: u32,
}

/// Lines with no number in them may come before the first row: a title, or the names of the columns.
pub(super) fn parse(text: &str, budget: &Budget) -> Result<Floats, Reason> {
    let is_heading = |line: &str| {
        let mut words = line.split(|c: char| c.is_whitespace() || ",;\"".contains(c)).filter(|word| !word.is_empty());
        words.all(|word| !looks_like_a_value(word))
    };
    budget.allow(32 * lines(text).count() as u128)?;
    let all: Vec<(usize, &str)> = rows(text).collect();
    let (headings, rows) = all.split_at(all.iter().take_while(|(_, line)| is_heading(line)).count());
    let decimal_comma = has_decimal_commas(rows)?;
    let (mut table, mut width) = (Floats::default(), None);
    for &(line, content) in rows {
        budget.poll()?;
        let content = if decimal_comma { Cow::Owned(content.replace(',', ".")) } else { content.into() };
        let cells = cells(&content);
        let (first, expected) = *width.get_or_insert((line, cells.len()));
        budget.allow(32 * (table.re.len() + cells.len()) as u128)?;
        for cell in &cells {
            table.push(number(cell, line)?);
        }
        if cells.len() != expected {
            return Err(format!("line {line} has {} numbers, and line {first} has {expected}", cells.len()).into());
        }
    }
    let (_, width) = width.ok_or("it holds no numbers")?;
    if width > 1 && headings.last().is_some_and(|(_, names)| has_row_numbers(names, &table.re, width)) {
        return Err(
            "its first column has no name and numbers the rows; leave it out, as `index=False` does in pandas".into()
        );
    }
    table.shape = if width == 1 { vec![rows.len()] } else { vec![rows.len(), width] };
    table.digits = table.digits.filter(|_| table.float.is_some());
    Ok(table)
}

/// Whether the first column is an index, as pandas and R write one. It would be taken for inputs, or for real parts.
fn has_row_numbers(names: &str, entries: &[f64], width: usize) -> bool {
    let counts_from =
        |first: u32| entries.iter().step_by(width).zip(first..).all(|(&entry, row)| entry == f64::from(row));
    names.trim_start_matches('"').starts_with([',', ';', '\t']) && (counts_from(0) || counts_from(1))
}

impl Floats {
    fn push(&mut self, number: Number) {
        if number.im.is_some() || self.im.is_some() {
            self.im.get_or_insert_with(|| vec![0.0; self.re.len()]).push(number.im.unwrap_or(0.0));
        }
        self.re.push(number.re);
        self.float = self.float.into_iter().chain(number.float).min();
        self.digits = self.digits.max(Some(number.digits));
    }
}

/// The lines that have content, with their numbers and without comments.
pub(crate) fn rows(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = lines(text).map(|(number, line)| {
        let comment = line.match_indices('#').find(|&(at, _)| !is_spreadsheet_error(&line[at..]));
        (number, &line[..comment.map_or(line.len(), |(at, _)| at)])
    });
    lines.filter(|(_, line)| line.contains(|c: char| !c.is_whitespace() && !",;\"\x1A".contains(c)))
}

fn is_spreadsheet_error(text: &str) -> bool {
    ["#NUM!", "#DIV/0!", "#N/A", "#VALUE!", "#REF!", "#NAME?", "#INF", "#IND"]
        .iter()
        .any(|error| text.starts_with(error))
}

/// Whether a word is a number, a damaged one or a mark for a missing one. A line with such a word is never skipped.
fn looks_like_a_value(word: &str) -> bool {
    let bare = word.trim_start_matches(|c: char| !c.is_alphanumeric());
    bare.starts_with(char::is_numeric)
        || is_spreadsheet_error(word)
        || ["na", "n/a", "null", "none", "missing"].contains(&bare.to_lowercase().as_str())
        || complex(word).is_some()
}

/// Commas are decimal marks where semicolons or tabs part the cells.
fn has_decimal_commas(rows: &[(usize, &str)]) -> Result<bool, Reason> {
    let anywhere = |marks: &[char]| rows.iter().any(|(_, line)| line.contains(marks));
    if !anywhere(&[',']) || anywhere(&['(']) || anywhere(&['.']) && !anywhere(&[';', '\t']) {
        return Ok(false);
    }
    // The digits on either side of each comma that could be a decimal mark.
    let marks = rows.iter().flat_map(|&(line, content)| {
        content.match_indices(',').map(move |(at, _)| {
            let before = content[..at].rsplit(|c: char| !c.is_ascii_digit()).next().unwrap_or("");
            (line, before, content[at + 1..].split(|c: char| !c.is_ascii_digit()).next().unwrap_or(""))
        })
    });
    if marks.clone().any(|(_, before, after)| before.is_empty() || after.is_empty()) {
        return Ok(false);
    }
    let parted = anywhere(&[';', '\t']) || rows.iter().any(|(_, line)| line.trim().contains(' '));
    let single = rows.iter().all(|(_, line)| line.matches(',').count() <= 1);
    let could_be_thousands =
        |(_, before, after): (_, &str, &str)| before.len() <= 3 && before != "0" && after.len() == 3;
    let doubtful = match parted {
        true => marks.clone().next().filter(|_| anywhere(&['.']) || marks.clone().all(could_be_thousands)),
        false => marks.clone().find(|(_, _, after)| single && after.len() > 1),
    };
    match doubtful {
        Some((line, before, after)) => Err(format!(
            "on line {line}, `{before},{after}` may have a decimal comma or not; use decimal points and no marks for thousands"
        )
        .into()),
        None => Ok(parted),
    }
}

/// The cells of a line. Spaces, commas and semicolons part them, except in brackets and around a complex number's sign.
pub(crate) fn cells(line: &str) -> Vec<&str> {
    let (mut spans, mut start) = (Vec::<(usize, usize)>::new(), None);
    let (mut depth, mut quoted, mut is_empty) = (0, false, true);
    let line = line.trim_end_matches(|c: char| c.is_whitespace() || c == ',' || c == ';');
    for (at, c) in line.char_indices() {
        depth += i32::from(c == '(') - i32::from(c == ')');
        quoted ^= c == '"';
        let is_mark = c == ',' || c == ';';
        if depth > 0 || quoted || !is_mark && !c.is_whitespace() {
            (start, is_empty) = (start.or(Some(at)), false);
            continue;
        }
        spans.extend(start.take().map(|start| (start, at)));
        if is_mark && std::mem::replace(&mut is_empty, true) {
            spans.push((at, at));
        }
    }
    spans.extend(start.map(|start| (start, line.len())));
    let (mut cells, mut rest) = (Vec::with_capacity(spans.len()), &spans[..]);
    while let Some(&(start, end)) = rest.first() {
        let (end, used) = match *rest {
            [_, (from, to), (_, last), ..] if matches!(&line[from..to], "+" | "-") => (last, 3),
            _ => (end, 1),
        };
        cells.push(&line[start..end]);
        rest = &rest[used..];
    }
    cells
}

/// The value of a cell on a line.
pub(crate) fn number(cell: &str, line: usize) -> Result<Number, Reason> {
    complex(cell).ok_or_else(|| match cell {
        "" => format!("line {line} has an empty cell").into(),
        _ => format!("on line {line}, {:?} is not a number", cell.chars().take(60).collect::<String>()).into(),
    })
}

fn complex(cell: &str) -> Option<Number> {
    if let Some(number) = real(cell) {
        return Some(number);
    }
    let cell = cell.trim_matches('"').trim().to_lowercase().replace('−', "-");
    let bracketed = cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let (re, im) = match bracketed.and_then(|inside| inside.split_once(',')) {
        Some((re, im)) => (real(re.trim())?, real(im.trim())?),
        None => {
            let inside = bracketed.unwrap_or(&cell);
            let Some(parts) = ["*im", "im", "j", "i"].iter().find_map(|unit| inside.trim().strip_suffix(unit)) else {
                // In accounts, (1.5) is negative.
                return real(&cell);
            };
            let parts = parts.replace(" + ", "+").replace(" - ", "-").replace("+-", "-");
            let is_exponent = |at| parts[..at].ends_with(['e', 'd', 'f']) && !parts[..at].ends_with("inf");
            match parts.rmatch_indices(['+', '-']).find(|&(at, _)| at > 0 && !is_exponent(at)) {
                // Spreadsheets write 1 + 1i as `1+i`.
                Some((at, sign)) if at + 1 == parts.len() => (real(&parts[..at])?, real(&format!("{sign}1"))?),
                Some((at, _)) => (real(&parts[..at])?, real(&parts[at..])?),
                None => (real("0")?, real(&parts)?),
            }
        }
    };
    let float = re.float.into_iter().chain(im.float).min();
    Some(Number { re: re.re, im: Some(im.re), float, digits: re.digits.max(im.digits) })
}

fn real(text: &str) -> Option<Number> {
    let mantissa = text.bytes().take_while(|byte| !byte.is_ascii_alphabetic()).filter(u8::is_ascii_digit);
    let digits = mantissa.skip_while(|&digit| digit == b'0').count() as u32;
    let (re, float) = match text.parse::<f64>() {
        Ok(value) => (value, (digits > 15 || text.parse::<i64>().is_err()).then_some(Float::Double)),
        Err(_) if text == "true" || text == "false" => (f64::from(text == "true"), None),
        // Fortran's `1d0`, then Julia's `Inf32` and `1f0`.
        Err(_) if text.contains('d') => (text.replace('d', "e").parse().ok()?, Some(Float::Double)),
        Err(_) if text.contains('n') => (text.strip_suffix("32")?.parse().ok()?, Some(Float::Single)),
        Err(_) => (text.replace('f', "e").parse::<f32>().ok()?.into(), Some(Float::Single)),
    };
    Some(Number { re, im: None, float, digits })
}
