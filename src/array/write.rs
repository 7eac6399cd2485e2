//! Writing files.

use super::Floats;
use npyz::{DType, WriteOptions, WriterBuilder};
use num_complex::Complex64;
use std::io::Write;
use std::path::Path;
use std::{fs, io};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

/// Writes row-major entries as `complex128`, or as `float64` if `real` is set.
pub fn save(path: &Path, shape: &[usize], entries: &[Complex64], real: bool) -> io::Result<()> {
    write_whole(path, npy(shape, entries, real)?)
}

/// The bytes of an `.npz` file with a comment.
pub(crate) fn npz(arrays: &[(String, Floats)], comment: String) -> io::Result<Vec<u8>> {
    let mut archive = ZipWriter::new(io::Cursor::new(Vec::new()));
    for (name, array) in arrays {
        archive.start_file(
            format!("{name}.npy"),
            SimpleFileOptions::default().compression_method(CompressionMethod::Stored),
        )?;
        archive.write_all(&npy(&array.shape, &Vec::from_iter(array.entries()), array.im.is_none())?)?;
    }
    archive.set_comment(comment)?;
    Ok(archive.finish()?.into_inner())
}

fn npy(shape: &[usize], entries: &[Complex64], real: bool) -> io::Result<Vec<u8>> {
    let kind = DType::parse(if real { "'<f8'" } else { "'<c16'" })?;
    let shape: Vec<u64> = shape.iter().map(|&size| size as u64).collect();
    let mut bytes = Vec::new();
    WriteOptions::new_header_only().dtype(kind).shape(&shape).writer(&mut bytes).write_header_only()?;
    let parts = entries.iter().flat_map(|entry| [entry.re, entry.im].into_iter().take(if real { 1 } else { 2 }));
    bytes.extend(parts.flat_map(f64::to_le_bytes));
    Ok(bytes)
}

/// Writes a file whole or not at all: whatever fails, an older file keeps its contents.
///
/// A link is followed, and an older file's permissions are kept. A device or a pipe is written directly.
pub fn write_whole(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    let older = fs::metadata(path).ok();
    if older.as_ref().is_some_and(|found| !found.is_file()) {
        return fs::write(path, contents);
    }
    if older.is_some() {
        // Renaming would replace even a file that may not be written.
        fs::OpenOptions::new().write(true).open(path)?;
    }
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let create = |draft: &Path| fs::File::create_new(draft);
    let mut draft = tempfile::Builder::new().make_in(target.parent().unwrap_or(&target), create)?;
    older.map_or(Ok(()), |found| draft.as_file().set_permissions(found.permissions()))?;
    draft.as_file_mut().write_all(contents.as_ref())?;
    draft.as_file().sync_all()?;
    draft.persist(target).map(drop).map_err(|failure| failure.error)
}
