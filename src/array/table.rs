//! Tables of numbers as programs and spreadsheets write them.

use super::cells::{Line, cells, commas, delimiter, fields, is_mark, is_spreadsheet_error, rows};
use super::numeral::{Numeral, complex, numeral};
use super::printed::{Heading, Printed};
use super::{Floats, Reason, lines};
use crate::budget::Budget;

/// What pandas calls its row numbers.
const INDEX_NAMES: [&str; 3] = ["", "index", "Unnamed: 0"];

/// Titles and the names of the columns may come before the first row.
pub(super) fn parse(text: &str, budget: &Budget) -> Result<Floats, Reason> {
    budget.allow(2 * text.len() as u128 + 48 * lines(text).count() as u128)?;
    let all: Vec<Line> = rows(text).collect();
    let is_empty_cell = |line: &str| line.trim() == "\"\"";
    let leading = all.iter().take_while(|(_, line)| is_heading(line)).count();
    let mut start = all[..leading].iter().rposition(|(_, line)| !is_empty_cell(line)).map_or(0, |last| last + 1);
    if start == all.len() {
        let cause = all.iter().rfind(|(_, line)| words(line).any(looks_like_a_value)).map(|(line, content)| {
            let word = words(content).find(|word| is_prose(word)).unwrap_or_default();
            format!("every line has words, as line {line} has {word:?}; leave out the columns of text")
        });
        return Err(cause.unwrap_or("it holds no numbers".into()).into());
    }
    start += usize::from(all.get(start + 1).is_some_and(|next| is_numbered_heading(all[start].1, next.1)));
    let (headings, rows) = all.split_at(start);
    let delimiter = delimiter(rows);
    let names = headings.last().map_or(Ok(Vec::new()), |&heading| names(heading, delimiter))?;
    let (delimiter, decimal_comma) = single_column(rows, delimiter, &names)?;

    let (mut numerals, mut width, mut marks) = (Vec::<Numeral>::new(), None, DecimalMarks::default());
    cells(rows, delimiter, |line, cells| {
        budget.poll()?;
        budget.allow(3 * (size_of::<Numeral>() * (numerals.len() + cells.len())) as u128)?;
        for cell in cells {
            numerals.push(marks.read(cell, line)?);
        }
        match *width.get_or_insert((line, cells.len())) {
            (_, expected) if expected == cells.len() => Ok(()),
            (first, expected) => {
                Err(format!("line {line} has {} numbers, and line {first} has {expected}", cells.len()).into())
            }
        }
    })?;
    marks.check()?;
    let width = numerals.len() / rows.len();
    if let Some(&(line, _)) = headings.last().filter(|_| names.len() == width) {
        refuse_damaged_row(&names, line)?;
    }

    let has_index = width > 1 && names.len() == width && INDEX_NAMES.contains(&names[0].as_str());
    let last_words = lines(text).take(rows[0].0 - 1).filter(|(_, line)| !line.trim().is_empty()).last();
    let heading = Heading::new(&names[usize::from(has_index)..], last_words.map_or("", |(_, line)| line));
    let table = Printed::table(&numerals, width, heading, decimal_comma);
    Ok(if has_index { table.without(0, 1) } else { table })
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c| is_mark(c) || c == '"').filter(|word| !word.is_empty())
}

/// Whether a line has a word that is no value, as `Table 1: outputs` does, or has no value at all.
fn is_heading(line: &str) -> bool {
    words(line).any(is_prose) || !words(line).any(looks_like_a_value)
}

fn is_prose(word: &str) -> bool {
    word.contains(char::is_alphabetic) && !looks_like_a_value(word) && word != "I"
}

/// Whether a word is a number, a damaged one or a mark for a missing one.
fn looks_like_a_value(word: &str) -> bool {
    let bare = word.trim_start_matches(|c: char| !c.is_alphanumeric());
    bare.starts_with(char::is_numeric)
        || is_spreadsheet_error(word)
        || word.starts_with("Complex(")
        || ["na", "n/a", "null", "none", "missing"].contains(&bare.to_lowercase().as_str())
        || !["i", "j", "im"].contains(&word.to_lowercase().as_str()) && complex(word).is_some()
}

/// Whether these are 0, 1, 2, ..., which is what pandas calls columns that have no names.
fn are_labels<'a>(names: impl Iterator<Item = &'a str>) -> bool {
    names.enumerate().all(|(column, name)| name == column.to_string())
}

/// Whether a line is pandas' `,0,1`, with a blank above the row numbers.
fn is_numbered_heading(line: &str, next: &str) -> bool {
    let is_blank_first = |line: &str| line.trim_start_matches('"').starts_with([',', ';', '\t']);
    is_blank_first(line) && !is_blank_first(next) && are_labels(words(line))
}

fn names(heading: Line, delimiter: u8) -> Result<Vec<String>, Reason> {
    let mut names = Vec::new();
    // A quotation that spans lines is a title, and names no column.
    if heading.1.matches('"').count().is_multiple_of(2) {
        fields(&[heading], delimiter, |_, record| {
            names.extend(record.iter().map(|name| name.trim().to_owned()));
            Ok(())
        })?;
    }
    names.retain(|name| !name.is_empty() || delimiter != b' ');
    while names.pop_if(|name| name.is_empty()).is_some() {}
    Ok(names)
}

/// Fails if a heading as wide as the table is mostly numbers, or has a fraction: it is a row with a slip in it.
fn refuse_damaged_row(names: &[String], line: usize) -> Result<(), Reason> {
    let numbers = names.iter().filter(|name| looks_like_a_value(name)).filter_map(|name| complex(name));
    let is_row = 2 * numbers.clone().count() > names.len() || numbers.clone().any(|number| number.re.float.is_some());
    if is_row && !are_labels(names[1..].iter().map(String::as_str)) {
        names.iter().try_for_each(|name| numeral(name, line).map(drop))?;
    }
    Ok(())
}

fn doubtful_comma(line: usize, cell: &str) -> String {
    format!(
        "on line {line}, `{cell}` may have a decimal comma or not; use decimal points and no marks for thousands, \
         or name each column in a first line"
    )
}

/// Lines such as `2,5` may be one column. Gives the delimiter to use, and any doubt that is left: pairs of single digits
/// are common as spins, so what they are is left to their use.
fn single_column(rows: &[Line], delimiter: u8, names: &[String]) -> Result<(u8, Option<String>), Reason> {
    let is_one_number = |(_, line): &Line| {
        !line.contains(['.', '"', '(']) && commas(line).count() < 2 && commas(line).all(|digits| !digits.contains(&""))
    };
    if delimiter != b',' || names.len() == 2 || !rows.iter().all(is_one_number) {
        return Ok((delimiter, None));
    }
    let decimals = |(_, line): &Line| commas(line).next().map(|[_, after]| (after.len(), after.starts_with('0')));
    if rows.iter().any(|row| matches!(decimals(row), None | Some((2.., true)))) {
        return Ok((b' ', None));
    }
    match rows.iter().find(|row| matches!(decimals(row), Some((2.., _)))) {
        Some(&(line, content)) => Err(doubtful_comma(line, content.trim()).into()),
        None => Ok((delimiter, Some(doubtful_comma(rows[0].0, rows[0].1.trim())))),
    }
}

/// The points and commas within cells.
#[derive(Default)]
struct DecimalMarks {
    first_comma: Option<(usize, String)>,
    has_point: bool,
    /// Whether some comma cannot mark thousands.
    has_decimal_comma: bool,
}

impl DecimalMarks {
    fn read(&mut self, cell: &str, line: usize) -> Result<Numeral, Reason> {
        self.has_point |= cell.contains('.');
        if !cell.contains(',') || cell.contains('(') {
            return numeral(cell, line);
        }
        self.first_comma.get_or_insert_with(|| (line, cell.to_owned()));
        self.has_decimal_comma |=
            commas(cell).any(|[before, after]| before.len() > 3 || before == "0" || after.len() != 3);
        complex(&cell.replace(',', ".")).ok_or_else(|| doubtful_comma(line, cell).into())
    }

    fn check(self) -> Result<(), Reason> {
        match self.first_comma {
            Some((line, cell)) if self.has_point || !self.has_decimal_comma => Err(doubtful_comma(line, &cell).into()),
            _ => Ok(()),
        }
    }
}
