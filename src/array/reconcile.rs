//! What a table's first row and first column are, where only its use can tell.
//!
//! `0,1.5` may be a row's number and a value, an input and its value, or a complex number. A first line `0` may be a
//! value, or the name that pandas gives a column. Each reading that the shapes do not settle is refused.

use super::Floats;
use super::printed::Heading;
use std::collections::BTreeSet;

const NAME_THE_PARTS: &str =
    "If the two columns are real and imaginary parts, put `re,im` in a first line, or save complex numbers";

/// Inputs and outputs without their headings and row numbers. `width` is how many numbers an input has, if that is fixed.
pub(crate) fn reconcile(inputs: Floats, outputs: Floats, width: Option<usize>) -> Result<(Floats, Floats), String> {
    let [inputs, outputs] = [inputs, outputs].map(|mut table| {
        table.printed = table.printed.take().filter(|printed| printed.describes(&table));
        table
    });
    let is_numbered = |table: &Floats| table.counts_rows() && table.has_fractions();
    let has_index = |table: &Floats| is_numbered(table) && table.names().len() + 1 == table.width();
    let has_extra_column = width.is_some_and(|width| inputs.width() == width + 1 && inputs.counts_rows());
    let (index_in, index_out) = (has_extra_column || width.is_none() && has_index(&inputs), has_index(&outputs));
    let inputs = if index_in { inputs.without(0, 1) } else { inputs };
    let outputs = if index_out { outputs.without(0, 1) } else { outputs };
    let (inputs, outputs) = without_labels(inputs, outputs, width)?;

    for (what, table) in [("inputs", &inputs), ("outputs", &outputs)].into_iter().skip(usize::from(width.is_some())) {
        if let Some(doubt) = table.printed.as_ref().and_then(|printed| printed.decimal_comma.as_ref()) {
            return Err(format!("in the {what}, {doubt}"));
        }
        if is_numbered(table) && !table.names_parts() {
            return Err(row_numbers(what));
        }
    }
    let is_pairs = outputs.im.is_none()
        && outputs.shape == [count(&inputs, width), 2]
        && (width.is_some() || inputs.shape != outputs.shape);
    if outputs.width() == 2 && !outputs.names_parts() && (is_pairs || outputs.printed.is_some()) {
        refuse_other_columns(&inputs, &outputs, is_pairs)?;
    }
    Ok((inputs, outputs))
}

fn row_numbers(what: &str) -> String {
    format!(
        "the first column of the {what} seems to number the rows; leave it out, as `index=False` does in pandas. \
         {NAME_THE_PARTS}"
    )
}

fn count(inputs: &Floats, width: Option<usize>) -> usize {
    width.map_or(inputs.height(), |width| inputs.re.len() / width.max(1))
}

/// Leaves out a first row 0, 1, ... that is one row too many.
fn without_labels(inputs: Floats, outputs: Floats, width: Option<usize>) -> Result<(Floats, Floats), String> {
    let (given, found) = (count(&inputs, width), outputs.height());
    match (inputs.may_have_labels(), outputs.may_have_labels()) {
        (true, _) if given == found + 1 && found > 1 => Ok((inputs.without(1, 0), outputs)),
        (_, true) if found == given + 1 => Ok((inputs, outputs.without(1, 0))),
        (true, true) if inputs.float.or(outputs.float).is_some() => {
            Err("the first line of the inputs and of the outputs may be a row, or the `0` that pandas writes above a \
                 column; write `0.0` for a row, or leave the line out, as `header=False` does"
                .into())
        }
        _ => Ok((inputs, outputs)),
    }
}

/// Fails if two columns of outputs show that they are something else than values, or than the parts of `is_pairs`.
fn refuse_other_columns(inputs: &Floats, outputs: &Floats, is_pairs: bool) -> Result<(), String> {
    let is_comparable = inputs.im.is_none() && inputs.height() == outputs.height() && inputs.height() > 1;
    let repeats_inputs = |column| {
        // As near as `%f` or `%g` would print them.
        let is_near = |(x, y): (f64, f64)| (x - y).abs() <= 1e-5 * x.abs().max(0.1);
        is_comparable && inputs.column(0).zip(outputs.column(column)).all(is_near) && outputs.is_distinct(column)
    };
    if let Some(place) = (0..2).find(|&column| repeats_inputs(column)).map(|column| ["first", "second"][column]) {
        return Err(format!(
            "the {place} column of the outputs repeats the inputs; save the values alone. {NAME_THE_PARTS}"
        ));
    }
    let is_placeholder = |name: &String| name.ends_with(|c: char| c.is_ascii_digit());
    match outputs.names() {
        _ if !is_pairs => Ok(()),
        _ if outputs.counts_rows() || outputs.has_fractions() && outputs.is_distinct(0) => Err(row_numbers("outputs")),
        names @ [first, second] if !names.iter().all(is_placeholder) => Err(format!(
            "the outputs have two columns, {first:?} and {second:?}; save the values alone. {NAME_THE_PARTS}"
        )),
        _ => Ok(()),
    }
}

impl Floats {
    fn height(&self) -> usize {
        self.shape.first().copied().unwrap_or(1)
    }

    /// Arrays of other than two axes count as one column.
    fn width(&self) -> usize {
        if let [_, width @ 1..=usize::MAX] = self.shape[..] { width } else { 1 }
    }

    fn column(&self, column: usize) -> impl Iterator<Item = f64> {
        self.re.iter().copied().skip(column).step_by(self.width())
    }

    fn names(&self) -> &[String] {
        match self.printed.as_ref().map(|printed| &printed.heading) {
            Some(Heading::Names(names)) => names,
            _ => &[],
        }
    }

    fn names_parts(&self) -> bool {
        self.printed.as_ref().is_some_and(|printed| printed.heading == Heading::Parts)
    }

    /// Whether the numbers of a column, from some row on, are written as integers.
    fn integers(&self, row: usize, column: usize) -> impl Iterator<Item = bool> {
        let offsets = (row * self.width() + column..self.re.len()).step_by(self.width());
        offsets.map(|offset| self.printed.as_ref().is_some_and(|printed| printed.is_integer(offset)))
    }

    /// Whether the first of several columns is 0, 1, ... or 1, 2, ....
    fn counts_rows(&self) -> bool {
        let counts_from = |first: u32| self.column(0).zip(first..).all(|(entry, row)| entry == f64::from(row));
        self.width() > 1 && self.height() > 1 && (counts_from(0) || counts_from(1))
    }

    /// Whether the first column is written as integers, and another is not.
    fn has_fractions(&self) -> bool {
        self.float.is_some() && self.integers(0, 0).all(|is_integer| is_integer)
    }

    fn is_distinct(&self, column: usize) -> bool {
        self.height() > 1 && self.column(column).map(f64::to_bits).collect::<BTreeSet<_>>().len() == self.height()
    }

    /// Whether the first row is 0, 1, ... above columns that are each of one type, as pandas would write them.
    fn may_have_labels(&self) -> bool {
        let is_labelled = |column: usize| {
            let is_label = self.re[column] == column as f64 && self.integers(0, column).next() == Some(true);
            is_label && self.integers(1, column).collect::<BTreeSet<_>>().len() == 1
        };
        self.printed.is_some() && self.names().len() != self.width() && (0..self.width()).all(is_labelled)
    }
}
