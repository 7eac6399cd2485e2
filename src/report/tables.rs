//! The values of a `show` as tables whose row and column say which entry each is.

use super::{factor, formula};
use crate::algebra::Exact;
use crate::array::position;
use crate::budget::{Budget, Stop};
use crate::decide::{Number, Row, Shown, Tensor};

/// The heading of the only column.
pub(super) const VALUE: &str = "value";

/// Names, and their values as source text.
type Bindings = [(String, String)];

/// The cases with one value each that stand together, or the array of one case.
pub(super) struct Table<'a> {
    /// The case and its array, if it is one array.
    pub array: Option<(&'a Bindings, &'a Tensor)>,
    /// What every cell is to be multiplied by.
    pub factor: Option<String>,
    pub rows: Vec<Label>,
    pub columns: Vec<Label>,
    /// Row by row.
    pub cells: Vec<Cell>,
}

#[derive(PartialEq)]
pub(super) enum Label {
    Bindings(Vec<(String, String)>),
    Words(String),
}

/// One value as source text, in one form at least. A formula that is not cyclotomic comes with its digits, since its
/// size is hard to see.
pub(super) struct Cell {
    pub exact: Option<String>,
    pub rounded: Option<String>,
}

impl Cell {
    fn exact(value: impl ToString) -> Self {
        Cell { exact: Some(value.to_string()), rounded: None }
    }

    fn new(number: &Number, digits: u32) -> Result<Self, Stop> {
        if let Some(exact) = number.exact.as_ref().filter(|exact| exact.as_cyclotomic().is_some()) {
            return Ok(Cell::exact(exact));
        }
        let unsettled = || Stop::Limit(format!("a value could not be rounded to {digits} digits"));
        Ok(Cell { exact: formula(number), rounded: Some(number.ball.rounded(digits).ok_or_else(unsettled)?) })
    }
}

/// The tables of all the cases, in order.
pub(super) fn tables<'a>(cases: &'a [Row], digits: u32, budget: &Budget) -> Result<Vec<Table<'a>>, Stop> {
    let (mut tables, mut single_values) = (Vec::new(), Vec::new());
    for (case, value) in cases {
        budget.poll()?;
        match value {
            Shown::Truth(truth) => single_values.push((&case[..], Cell::exact(truth))),
            Shown::Numbers(tensor) if tensor.shape.is_empty() => {
                single_values.push((&case[..], Cell::new(&tensor.entries[0], digits)?));
            }
            Shown::Numbers(tensor) => {
                tables.extend(of_cases(std::mem::take(&mut single_values)));
                tables.push(of_array(case, tensor, digits, budget)?);
            }
        }
    }
    tables.extend(of_cases(single_values));
    Ok(tables)
}

/// The last name runs along the columns if the cases form a grid, and otherwise each case is a row.
fn of_cases(values: Vec<(&Bindings, Cell)>) -> Option<Table<'static>> {
    let (cases, cells): (Vec<_>, Vec<_>) = values.into_iter().unzip();
    let last = cases.first()?.len().saturating_sub(1);
    let label = |bindings: &Bindings| Label::Bindings(bindings.to_vec());
    let lines: Vec<_> = cases.chunk_by(|a, b| a.get(..last) == b.get(..last)).collect();
    let along = |line: &[&Bindings]| line.iter().map(|case| label(case.get(last..).unwrap_or_default())).collect();
    let columns: Vec<Label> = along(lines[0]);
    let (rows, columns) = if last > 0 && lines.iter().all(|line| along(line) == columns) {
        (lines.iter().map(|line| label(&line[0][..last])).collect(), columns)
    } else {
        (cases.into_iter().map(label).collect(), vec![Label::Words(VALUE.into())])
    };
    Some(Table { array: None, factor: None, rows, columns, cells })
}

fn of_array<'a>(case: &'a Bindings, tensor: &'a Tensor, digits: u32, budget: &Budget) -> Result<Table<'a>, Stop> {
    let Tensor { shape, entries, .. } = tensor;
    let exact: Option<Vec<Exact>> = entries.iter().map(|entry| entry.exact.clone()).collect();
    let (factor, cells): (_, Vec<_>) = match exact.map(|exact| factor::draw_out(&exact, budget)).transpose()?.flatten()
    {
        Some((factor, rest)) => (Some(factor.to_string()), rest.iter().map(Cell::exact).collect()),
        None => (None, entries.iter().map(|entry| Cell::new(entry, digits)).collect::<Result<_, _>>()?),
    };
    let label = |first: usize, place: &[usize]| match (&tensor.axes.get(first), shape.len()) {
        (None | Some(None), 1) => Label::Words(format!("entry {}", place[0])),
        (None | Some(None), 2) => Label::Words(format!("{} {}", ["row", "column"][first], place[0])),
        _ => Label::Bindings((first..).zip(place).map(|(axis, &at)| on_axis(tensor, axis, at)).collect()),
    };
    let row_shape = &shape[..(shape.len() - 1).max(1)];
    let columns = match shape.get(row_shape.len()).filter(|_| !cells.is_empty()) {
        Some(&count) => (0..count).map(|at| label(row_shape.len(), &[at])).collect(),
        None => vec![Label::Words(VALUE.into())],
    };
    let rows = (0..cells.len() / columns.len()).map(|row| label(0, &position(row, row_shape))).collect();
    Ok(Table { array: Some((case, tensor)), factor, rows, columns, cells })
}

/// The name of an axis, and its value at a position.
pub(super) fn on_axis(tensor: &Tensor, axis: usize, at: usize) -> (String, String) {
    match tensor.axes.get(axis) {
        Some(Some(named)) => (named.name.clone(), named.labels[at].clone()),
        _ => (format!("index{axis}"), at.to_string()),
    }
}
