//! Shaped data, and reading and writing it as NumPy does.

mod file;
pub use file::{LoadError, load, read_floats};
pub(crate) use file::{PICKLE, Reason, contents, members, parse_floats, refuse_pickle, text};

mod floats;
pub use floats::{Float, Floats};

mod npy;

mod raw;
pub(crate) use raw::{Element, Raw};

mod table;
pub(crate) use table::{cells, lines, number};

mod write;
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

/// Row-major entries as nested lists. With no axes it is the one entry.
pub fn nested(shape: &[usize], entries: &[String]) -> String {
    let Some((&length, rest)) = shape.split_first() else { return entries[0].clone() };
    let stride = entries.len().checked_div(length).unwrap_or(0);
    let rows: Vec<String> = (0..length).map(|row| nested(rest, &entries[row * stride..(row + 1) * stride])).collect();
    format!("[{}]", rows.join(", "))
}
