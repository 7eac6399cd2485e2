//! A program's outputs, and how far printing them as text can have moved them.

use crate::array::{Float, Floats, Precision};
use num_complex::Complex64;
use std::fmt;

/// Text with fewer digits and fewer decimals is taken to hold short numbers, and not rounded ones.
const FEWEST_DIGITS: u32 = 4;
/// With this many, text gives back the double.
const ALL_DIGITS: u32 = 17;

/// One value.
#[derive(Clone, Copy)]
pub(super) struct Output {
    pub value: Complex64,
    /// The most that printing can have moved it.
    pub rounding: f64,
    /// Whether its type is complex.
    pub is_complex: bool,
}

/// A value or an array for each row.
#[derive(Default)]
pub(super) struct Outputs {
    pub entries: Vec<Output>,
    /// The shape of one row's.
    pub shape: Vec<usize>,
    /// The type that they were stored in, unless they are integers.
    pub float: Option<Float>,
    pub printing: Option<Printing>,
}

/// How a column of text was rounded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Printing {
    /// The most significant digits of any number.
    digits: u32,
    /// For `%f`, the digits after the point. `%e` and `%g` keep significant digits, though `%g` drops zeros at the end.
    decimals: Option<u32>,
}

impl Outputs {
    /// Two real columns are the parts of complex numbers.
    pub fn new(rows: usize, shape: Vec<usize>, outputs: &Floats) -> Result<Self, String> {
        let count = rows * shape.iter().product::<usize>();
        let (printing, roundings) = roundings(outputs);
        let rounding = |offset: usize| roundings.get(offset).map_or(0.0, |[re, im]| re.hypot(*im));
        let is_paired = outputs.has_two_columns() && outputs.re.len() == 2 * count;
        let is_turned = rows > 1
            && count > rows
            && outputs.shape.len() > 1
            && outputs.shape[0] != rows
            && !is_paired
            && !outputs.shape.ends_with(&shape);
        if outputs.re.len() != count && !is_paired || is_turned || count == 0 {
            let (found, given) = (outputs.re.len(), &outputs.shape);
            let each = if shape.is_empty() { String::new() } else { format!(" of the shape {shape:?}") };
            return Err(format!(
                "{rows} rows of inputs need {rows} outputs{each}, and there are {found} numbers, in shape {given:?}"
            ));
        }
        let entry = |row: usize| match is_paired {
            true => Output {
                value: Complex64::new(outputs.re[2 * row], outputs.re[2 * row + 1]),
                rounding: rounding(2 * row).hypot(rounding(2 * row + 1)),
                is_complex: true,
            },
            false => Output { value: outputs.get(row), rounding: rounding(row), is_complex: outputs.im.is_some() },
        };
        Ok(Outputs { entries: (0..count).map(entry).collect(), shape, float: outputs.float, printing })
    }

    pub fn append(&mut self, other: Outputs) {
        self.entries.extend(other.entries);
        self.shape = other.shape;
        self.float = self.float.into_iter().chain(other.float).min();
        self.printing = self.printing.or(other.printing);
    }

    pub fn is_identical(&self, other: &Outputs) -> bool {
        let bits = |output: &Output| [output.value.re, output.value.im, output.rounding].map(f64::to_bits);
        self.float == other.float && self.entries.iter().map(bits).eq(other.entries.iter().map(bits))
    }
}

impl Floats {
    pub(super) fn has_two_columns(&self) -> bool {
        self.im.is_none() && self.shape.last() == Some(&2)
    }
}

/// How an array was rounded as text, and half the last unit of each part of each entry. Nothing for an exact array.
pub(super) fn roundings(array: &Floats) -> (Option<Printing>, Vec<[f64; 2]>) {
    let printings = |offset: usize| match &array.printed {
        Some(printed) => printed.precision(offset).map(Printing::of_column),
        None => [array.digits.and_then(Printing::of_digits); 2],
    };
    let width = array.shape.get(1).map_or(1, |&columns| columns).min(array.re.len());
    let Some(printing) = (0..width).flat_map(printings).flatten().max_by_key(|printing| printing.digits) else {
        return (None, Vec::new());
    };
    let half_units = |(offset, z): (usize, Complex64)| {
        let [re, im] = printings(offset);
        [(re, z.re), (im, z.im)].map(|(printing, x)| printing.map_or(0.0, |printing| printing.half_unit(x)))
    };
    (Some(printing), array.entries().enumerate().map(half_units).collect())
}

impl Printing {
    fn of_digits(digits: u32) -> Option<Self> {
        (FEWEST_DIGITS..ALL_DIGITS).contains(&digits).then_some(Printing { digits, decimals: None })
    }

    fn of_column(column: Precision) -> Option<Self> {
        if column.column_has_exponent || column.column_place != column.column_coarsest {
            return Printing::of_digits(column.column_digits);
        }
        let decimals = u32::try_from(-column.column_place).ok().filter(|&decimals| decimals > 0)?;
        let printing = Printing { digits: column.column_digits, decimals: Some(decimals) };
        Some(printing).filter(|printing| printing.length() >= FEWEST_DIGITS)
    }

    /// The greater of its counts of digits and of decimals.
    pub(super) fn length(self) -> u32 {
        self.digits.max(self.decimals.unwrap_or(0))
    }

    /// Whether it keeps about as much as the other, so that one program may have printed both.
    pub(super) fn matches(self, other: Printing) -> bool {
        self.length() + 1 >= other.digits.min(other.decimals.unwrap_or(u32::MAX))
    }

    fn half_unit(self, x: f64) -> f64 {
        let place = match self.decimals {
            _ if !x.is_finite() => return 0.0,
            Some(decimals) => -f64::from(decimals),
            None => x.abs().log10().floor() + 1.0 - f64::from(self.digits),
        };
        10f64.powf(place) / 2.0
    }
}

impl fmt::Display for Printing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.decimals {
            Some(decimals) => write!(f, "{decimals} decimals"),
            None => write!(f, "{} digits", self.digits),
        }
    }
}
