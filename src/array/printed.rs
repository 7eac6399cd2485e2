//! What a table of text says beside its values.

use super::Floats;
use super::numeral::{Numeral, Real};

/// How the numbers of a table were written, and what its columns were called.
#[derive(Clone, Debug, PartialEq)]
pub struct Printed {
    /// For each entry, of its real and its imaginary part.
    written: Vec<[Written; 2]>,
    /// For each column, what its real parts share, and what its imaginary parts do.
    columns: Vec<[Precision; 2]>,
    pub(super) heading: Heading,
    /// What to say if two columns of single digits, which may be one with decimal commas, have no use as two.
    pub(super) decimal_comma: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Written {
    digits: u16,
    last_place: i16,
    is_integer: bool,
    has_exponent: bool,
}

/// How finely one real number was printed. With `%f` a column has one place, and with `%g` one number of digits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Precision {
    /// The power of ten of its last digit: -3 for `0.250` and for `2.50e-1`.
    pub last_place: i32,
    /// The most significant digits that a number of its column has.
    pub column_digits: u32,
    /// The least `last_place` of the finite numbers in its column.
    pub column_place: i32,
    /// The greatest.
    pub column_coarsest: i32,
    /// Whether one of them has an exponent, so that the column is not in fixed decimals.
    pub column_has_exponent: bool,
}

/// The line above the numbers.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Heading {
    /// It names real and imaginary parts, in that order.
    Parts,
    /// A name for each column, or the pieces of a title, or nothing.
    Names(Vec<String>),
}

impl Heading {
    /// `line` may be a comment, which is where `numpy.savetxt` puts the names.
    pub fn new(names: &[String], line: &str) -> Self {
        let line = line.to_lowercase();
        let find = |stems: [&str; 2]| {
            line.split(|c: char| !c.is_alphabetic()).position(|word| word == stems[0] || word.starts_with(stems[1]))
        };
        let is_parts = matches!((find(["re", "real"]), find(["im", "imag"])), (Some(re), Some(im)) if re < im);
        let differ_so =
            matches!(names, [re, im] if re != im && re.to_lowercase().replacen("re", "im", 1) == im.to_lowercase());
        if is_parts || differ_so { Heading::Parts } else { Heading::Names(names.to_vec()) }
    }
}

impl Printed {
    /// The array of these rows. It has one axis if there is one column.
    pub(super) fn table(numerals: &[Numeral], width: usize, heading: Heading, decimal_comma: Option<String>) -> Floats {
        let parts = |numeral: &Numeral| [numeral.re, numeral.im.unwrap_or(Real::ZERO)];
        let values = |part: usize| numerals.iter().map(|numeral| parts(numeral)[part].value).collect();
        let written = |real: Real| Written {
            digits: real.digits.try_into().unwrap_or(u16::MAX),
            last_place: real.last_place,
            is_integer: real.float.is_none(),
            has_exponent: real.has_exponent,
        };
        let written = numerals.iter().map(|numeral| parts(numeral).map(written)).collect();
        let table = Floats {
            shape: vec![numerals.len() / width, width],
            re: values(0),
            im: numerals.iter().any(|numeral| numeral.im.is_some()).then(|| values(1)),
            float: numerals.iter().flat_map(parts).filter_map(|real| real.float).min(),
            digits: None,
            printed: Some(Printed { written, columns: Vec::new(), heading, decimal_comma }),
        };
        table.without(0, 0)
    }

    /// Of the real and the imaginary part of the entry at a row-major offset.
    pub fn precision(&self, offset: usize) -> [Precision; 2] {
        let (column, written) = (self.columns[offset % self.columns.len()], self.written[offset]);
        [0, 1].map(|part| Precision { last_place: written[part].last_place.into(), ..column[part] })
    }

    /// Whether it still describes the array, whose fields anyone may change.
    pub(super) fn describes(&self, table: &Floats) -> bool {
        let width = self.columns.len();
        self.written.len() == table.re.len()
            && (table.shape == [table.re.len() / width, width] || width == 1 && table.shape.len() == 1)
    }

    /// Whether the entry has no point and no exponent.
    pub(super) fn is_integer(&self, offset: usize) -> bool {
        self.written[offset].iter().all(|part| part.is_integer)
    }
}

impl Floats {
    /// A table without some first rows and columns.
    pub(super) fn without(mut self, rows: usize, columns: usize) -> Self {
        fn cut<T>(entries: &mut Vec<T>, width: usize, rows: usize, columns: usize) {
            let mut offsets = 0..;
            entries.retain(|_| offsets.next().is_some_and(|at| at / width >= rows && at % width >= columns));
        }
        let width = self.re.len() / self.shape[0];
        self.im.iter_mut().chain([&mut self.re]).for_each(|part| cut(part, width, rows, columns));
        let (height, kept) = (self.shape[0] - rows, width - columns);
        self.shape = if kept == 1 { vec![height] } else { vec![height, kept] };
        if let Some(printed) = &mut self.printed {
            cut(&mut printed.written, width, rows, columns);
            let summary = |column: usize, part: usize| {
                let values = self.im.as_ref().filter(|_| part == 1).unwrap_or(&self.re);
                let finite = (column..values.len()).step_by(kept).filter(|&offset| values[offset].is_finite());
                let written = finite.map(|offset| printed.written[offset][part]);
                let places = written.clone().map(|number| i32::from(number.last_place));
                Precision {
                    last_place: 0,
                    column_has_exponent: written.clone().any(|number| number.has_exponent),
                    column_digits: written.map(|number| number.digits.into()).max().unwrap_or(0),
                    column_place: places.clone().min().unwrap_or(0),
                    column_coarsest: places.max().unwrap_or(0),
                }
            };
            printed.columns = (0..kept).map(|column| [0, 1].map(|part| summary(column, part))).collect();
            self.digits = self.float.and(printed.columns.iter().flatten().map(|column| column.column_digits).max());
        }
        self
    }
}
