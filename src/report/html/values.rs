//! The values of a `show`, as matrices and tables.

use crate::array::position;
use crate::decide::Tensor;
use crate::report::tables::{Cell, Label, Table, on_axis};
use crate::report::{markup, math};

/// A larger matrix is a table with headings.
const LONGEST_SIDE: usize = 16;
/// Further values are left to the snapshot.
const MOST_CELLS: usize = 4096;
/// A longer formula is left out of a matrix or a table, if its digits are there.
const LONGEST_FORMULA: usize = 24;

pub(super) fn values(tables: &[Table]) -> String {
    let (mut html, mut room) = (String::new(), MOST_CELLS);
    for table in tables {
        if room == 0 {
            break;
        }
        html += &match table.array {
            Some((_, tensor)) if table.cells.is_empty() => {
                format!("<p>An empty array of shape {:?}.</p>", tensor.shape)
            }
            Some((case, tensor)) if table.cells.len() <= room && tensor.shape.iter().rev().take(2).all(is_short) => {
                matrices(table, case, tensor)
            }
            None if table.rows == [Label::Bindings(Vec::new())] => {
                format!(
                    "<div class=\"formula\">{}</div>",
                    cell(table.cells[0].exact.as_deref(), table.cells[0].rounded.as_deref())
                )
            }
            _ => with_headings(table, room),
        };
        room = room.saturating_sub(table.cells.len());
    }
    let count: usize = tables.iter().map(|table| table.cells.len()).sum();
    let mut notes = String::new();
    if let Some((_, tensor)) = tables[0].array
        && tables.iter().all(|table| table.array.is_some_and(|(_, other)| axes(other) == axes(tensor)))
    {
        notes = axes(tensor);
    }
    if count > MOST_CELLS {
        notes += &format!("There are {count} values. The Markdown snapshot has them all.");
    }
    let notes = if notes.is_empty() { notes } else { format!("<p class=\"aside\">{notes}</p>\n") };
    format!("<div class=\"values\">\n{html}</div>\n{notes}")
}

fn is_short(side: &usize) -> bool {
    *side <= LONGEST_SIDE
}

/// What runs along the rows and the columns.
fn axes(tensor: &Tensor) -> String {
    let roles = if tensor.shape.len() == 1 { &["Entries"][..] } else { &["Rows", "Columns"] };
    let last = tensor.axes.iter().skip(tensor.shape.len() - roles.len());
    let named = roles.iter().zip(last).filter_map(|(role, axis)| {
        let axis = axis.as_ref().filter(|axis| (1..=LONGEST_SIDE).contains(&axis.labels.len()))?;
        let text = format!("{} = {}", math::symbol(&axis.name), axis.labels.join(", ").replace('-', "−"));
        Some(format!("{role}: {}. ", markup(&text)))
    });
    named.collect()
}

/// One matrix for each value of all axes but the last two. A vector is a row.
fn matrices(table: &Table, case: &[(String, String)], tensor: &Tensor) -> String {
    let (outer, sides) = tensor.shape.split_at(tensor.shape.len().saturating_sub(2));
    let matrix = |(offset, cells): (usize, &[Cell])| {
        let place = position(offset, outer).into_iter().enumerate().map(|(axis, at)| on_axis(tensor, axis, at));
        let label = math::bindings(&case.iter().cloned().chain(place).collect::<Vec<_>>());
        let typeset = |entries: Vec<String>| math::matrix(table.factor.as_deref(), &entries, sides[sides.len() - 1]);
        let exact = cells.iter().map(|cell| short_formula(cell).map(str::to_owned)).collect::<Option<_>>().map(typeset);
        let digits = cells.iter().filter_map(|cell| cell.rounded.clone().or(cell.exact.clone()));
        let rounded = cells.iter().any(|cell| cell.rounded.is_some()).then(|| typeset(digits.collect()));
        let label = if case.is_empty() && outer.is_empty() {
            String::new()
        } else {
            format!("<figcaption>{label}</figcaption>")
        };
        format!("<figure>{label}<div class=\"formula\">{}</div></figure>\n", both(exact, rounded))
    };
    table.cells.chunks(sides.iter().product()).enumerate().map(matrix).collect()
}

fn both(exact: Option<String>, rounded: Option<String>) -> String {
    exact.into_iter().chain(rounded.map(|digits| format!("<span class=\"about\">≈</span>{digits}"))).collect()
}

fn short_formula(cell: &Cell) -> Option<&str> {
    cell.exact.as_deref().filter(|formula| cell.rounded.is_none() || formula.len() <= LONGEST_FORMULA)
}

fn cell(exact: Option<&str>, rounded: Option<&str>) -> String {
    both(exact.map(math::value), rounded.map(math::value))
}

fn with_headings(table: &Table, room: usize) -> String {
    let heading = |label: &Label| match label {
        Label::Bindings(pairs) => format!("<th>{}</th>", math::bindings(pairs)),
        Label::Words(words) => format!("<th>{}</th>", markup(words)),
    };
    let case = table.array.filter(|(case, _)| !case.is_empty()).map(|(case, _)| math::bindings(case));
    let factor = table.factor.as_deref().map(|factor| format!("each times {}", math::value(factor)));
    let caption = case.into_iter().chain(factor).collect::<Vec<_>>().join(", ");
    let shown = table.columns.len().min(room);
    let row = |(label, cells): (&Label, &[Cell])| {
        let cells: String = cells[..shown]
            .iter()
            .map(|each| format!("<td>{}</td>", cell(short_formula(each), each.rounded.as_deref())))
            .collect();
        format!("<tr>{}{cells}</tr>\n", heading(label))
    };
    let rows: String =
        table.rows.iter().zip(table.cells.chunks(table.columns.len())).take(room / shown).map(row).collect();
    let head: String = table.columns[..shown].iter().map(heading).collect();
    format!(
        "<figure><figcaption>{caption}</figcaption><div class=\"scroll\"><table>\n\
         <thead><tr><th></th>{head}</tr></thead>\n{rows}</table></div></figure>\n"
    )
}
