//! Doubles to a `.npy` file.

use npyz::{DType, WriteOptions, WriterBuilder};
use num_complex::Complex64;
use std::path::Path;
use std::{fs, io};

/// Writes row-major entries as `complex128`, or as `float64` if `real` is set.
pub fn save(path: &Path, shape: &[usize], entries: &[Complex64], real: bool) -> io::Result<()> {
    let kind = DType::parse(if real { "'<f8'" } else { "'<c16'" })?;
    let shape: Vec<u64> = shape.iter().map(|&size| size as u64).collect();
    let mut bytes = Vec::new();
    WriteOptions::new_header_only().dtype(kind).shape(&shape).writer(&mut bytes).write_header_only()?;
    let parts = entries.iter().flat_map(|entry| [entry.re, entry.im].into_iter().take(if real { 1 } else { 2 }));
    bytes.extend(parts.flat_map(f64::to_le_bytes));
    fs::write(path, bytes)
}
