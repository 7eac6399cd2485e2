//! Shaped data, and reading and writing it as NumPy does.

mod archive;
pub(crate) use archive::{comment, members};

mod cells;
pub(crate) use cells::{cells, delimiter, rows};

mod error;
pub use error::{LoadError, Reason};
pub(crate) use error::{ensure, within};

mod file;
pub(crate) use file::{PICKLE, is_safetensors, load_floats, parse_floats, read_with, refuse_foreign};
pub use file::{load, read_floats};

mod floats;
pub use floats::{Float, Floats};

mod npy;
pub(crate) use npy::MAGIC as NPY_MAGIC;

mod numeral;
pub(crate) use numeral::numeral;

mod printed;
pub use printed::{Precision, Printed};

mod raw;
pub(crate) use raw::{Element, Raw};

mod reconcile;
pub(crate) use reconcile::reconcile;

mod sparse;

mod square;
pub use square::{Matrix, read_matrix};

mod table;

mod text;
pub(crate) use text::{lines, text};

mod write;
pub(crate) use write::npz;
pub use write::{save, write_whole};

#[cfg(test)]
mod tests;

/// The index of the entry at `offset` in a row-major array.
pub fn position(mut offset: usize, shape: &[usize]) -> Vec<usize> {
    let mut index = vec![0; shape.len()];
    for (coordinate, &size) in index.iter_mut().zip(shape).rev() {
        (*coordinate, offset) = (offset % size, offset / size);
    }
    index
}

/// Row-major entries as nested lists. `separator` is told how many axes each item of a list has.
pub fn nested_with(shape: &[usize], entries: &[String], separator: &impl Fn(usize) -> String) -> String {
    let Some((&length, inner)) = shape.split_first() else { return entries[0].clone() };
    let size = entries.len().checked_div(length).unwrap_or(0);
    let items: Vec<_> = (0..length).map(|at| nested_with(inner, &entries[at * size..][..size], separator)).collect();
    format!("[{}]", items.join(&separator(inner.len())))
}

/// The same on one line. With no axes it is the one entry.
pub fn nested(shape: &[usize], entries: &[String]) -> String {
    nested_with(shape, entries, &|_| ", ".into())
}
