//! Files to arrays.

use super::archive::select;
use super::{Floats, LoadError, Reason, npy, table, text};
use crate::budget::Budget;
use crate::number::Rational;
use num_complex::Complex;
use std::fs;
use std::path::Path;

/// A shape, and the entries in row-major order.
pub(super) type Loaded = (Vec<usize>, Vec<Complex<Rational>>);

/// About the room that one exact entry takes.
const FRACTION_BYTES: u128 = 128;

pub(crate) const PICKLE: &str = "it is a pickle, and loading one can run any code. If you trust it, export its arrays \
    in Python: `numpy.savez(\"weights.npz\", **arrays)`, where `arrays` maps names to the arrays that `pickle.load` or \
    `torch.load` gives";

/// The shape and row-major entries of a `.npy` file, or of the array `key` of an `.npz` file. An archive of one array
/// needs no key, nor does a sparse matrix of SciPy. Each float becomes the fraction that it stores.
pub fn load(path: &Path, key: Option<&str>, budget: &Budget) -> Result<Loaded, LoadError> {
    read_with(path, budget, |bytes| {
        refuse_foreign(bytes)?;
        if let Some(matrix) = key.map_or_else(|| super::sparse::load(bytes, FRACTION_BYTES, budget), |_| Ok(None))? {
            return Ok(matrix);
        }
        let bytes = select(bytes, key, budget)?;
        let raw = npy::parse(&bytes, 24)?;
        budget.allow(raw.shape.iter().product::<usize>() as u128 * FRACTION_BYTES)?;
        Ok((raw.shape.clone(), raw.fractions()?))
    })
}

/// The array that [`load`] reads, if doubles hold all its entries.
pub(crate) fn load_floats(path: &Path, key: Option<&str>, budget: &Budget) -> Option<Floats> {
    let parse = |bytes: &[u8]| {
        refuse_foreign(bytes)?;
        npy::parse(&select(bytes, key, budget)?, 24)?.floats(budget)
    };
    read_with(path, budget, parse).ok()
}

/// The array in a `.npy` file, an `.npz` file of one array, or a text file with a row on each line.
///
/// Every binary value is kept exactly: an integer that no double holds is an error.
pub fn read_floats(path: &Path, budget: &Budget) -> Result<Floats, LoadError> {
    read_with(path, budget, |bytes| parse_floats(bytes, budget))
}

pub(crate) fn parse_floats(bytes: &[u8], budget: &Budget) -> Result<Floats, Reason> {
    refuse_foreign(bytes)?;
    if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\x93N") {
        npy::parse(&select(bytes, None, budget)?, 32)?.floats(budget)
    } else {
        table::parse(&text(bytes)?, budget)
    }
}

/// What `parse` makes of a file's bytes.
pub(crate) fn read_with<T>(
    path: &Path,
    budget: &Budget,
    parse: impl FnOnce(&[u8]) -> Result<T, Reason>,
) -> Result<T, LoadError> {
    contents(path, budget).and_then(|bytes| parse(&bytes)).map_err(|reason| {
        // A formula whose evaluation was cut short gives only a sentence.
        let reason = budget.poll().map_or_else(Reason::from, |()| reason);
        LoadError { path: path.to_owned(), reason }
    })
}

fn contents(path: &Path, budget: &Budget) -> Result<Vec<u8>, Reason> {
    if !fs::exists(path)? {
        return Err("there is no such file".into());
    }
    // Opening a pipe would wait for ever.
    if !path.is_file() {
        return Err("it is not a regular file".into());
    }
    budget.allow(fs::metadata(path)?.len().into())?;
    Ok(fs::read(path)?)
}

/// Fails, with what to do, on the kinds of file that people have and that no reader takes.
pub(crate) fn refuse_foreign(bytes: &[u8]) -> Result<(), Reason> {
    let reason = match bytes {
        _ if is_safetensors(bytes) => return Ok(()),
        [0x80, 2..=5, ..] => PICKLE,
        [0x89, b'H', b'D', b'F', ..] => "it is HDF5; save its arrays with `numpy.savez`",
        [0x1F, 0x8B, ..] => "it is compressed with gzip; unpack it first",
        _ if bytes.starts_with(b"version https://git-lfs.") => "it is a pointer of Git LFS; run `git lfs pull`",
        _ => return Ok(()),
    };
    Err(reason.into())
}

/// Such a file begins with the length of its header, which is below 2^32 and can look like any other format.
pub(crate) fn is_safetensors(bytes: &[u8]) -> bool {
    matches!(bytes, [_, _, _, _, 0, 0, 0, 0, b'{', ..])
}
