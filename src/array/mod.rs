//! Shaped data, and reading and writing it as NumPy does.

mod read;
pub use read::{LoadError, load};

mod write;
pub use write::save;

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
