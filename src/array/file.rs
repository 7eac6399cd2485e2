//! Files and archives to arrays.

use super::{Floats, npy, table};
use crate::budget::Budget;
use crate::number::Rational;
use num_complex::Complex;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::error::Error;
use std::fmt;
use std::fs;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use zip::ZipArchive;

/// A shape, and the entries in row-major order.
type Loaded = (Vec<usize>, Vec<Complex<Rational>>);
pub(crate) type Reason = Box<dyn Error + Send + Sync>;
type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

/// About the room that one exact entry takes.
const FRACTION_BYTES: u128 = 128;

pub(crate) const PICKLE: &str = "it is a pickle, and loading one can run any code. If you trust it, export its arrays \
    in Python: `numpy.savez(\"weights.npz\", **arrays)`, where `arrays` maps names to the arrays that `pickle.load` or \
    `torch.load` gives";

/// Why a file gave no array or model.
#[derive(Debug)]
pub struct LoadError {
    path: PathBuf,
    reason: Reason,
}

impl LoadError {
    pub(crate) fn new(path: &Path, reason: Reason) -> Self {
        LoadError { path: path.to_owned(), reason }
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot load {}: {}", self.path.display(), self.reason)
    }
}

impl Error for LoadError {}

/// The shape and row-major entries of a `.npy` file, or of the array `key` of an `.npz` file. An archive of one array
/// needs no key. Each float becomes the fraction that it stores.
pub fn load(path: &Path, key: Option<&str>, budget: &Budget) -> Result<Loaded, LoadError> {
    let loaded = contents(path, budget).and_then(|bytes| {
        let bytes = select(&bytes, key, budget)?;
        let raw = npy::parse(&bytes, 24)?;
        budget.allow(raw.shape.iter().product::<usize>() as u128 * FRACTION_BYTES)?;
        Ok((raw.shape.clone(), raw.fractions()?))
    });
    loaded.map_err(|reason| LoadError::new(path, reason))
}

/// The array in a `.npy` file, an `.npz` file of one array, or a text file with a row on each line.
///
/// Every binary value is kept exactly: an integer that no double holds is an error.
pub fn read_floats(path: &Path, budget: &Budget) -> Result<Floats, LoadError> {
    let floats = contents(path, budget).and_then(|bytes| parse_floats(&bytes, budget));
    floats.map_err(|reason| LoadError::new(path, reason))
}

pub(crate) fn parse_floats(bytes: &[u8], budget: &Budget) -> Result<Floats, Reason> {
    refuse_pickle(bytes)?;
    if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\x93N") {
        npy::parse(&select(bytes, None, budget)?, 32)?.floats(budget)
    } else {
        table::parse(&text(bytes)?, budget)
    }
}

pub(crate) fn contents(path: &Path, budget: &Budget) -> Result<Vec<u8>, Reason> {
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

pub(crate) fn refuse_pickle(bytes: &[u8]) -> Result<(), Reason> {
    // A safetensors file begins with a length, whose high bytes are 0.
    let is_length = matches!(bytes, [_, _, _, _, 0, 0, 0, 0, b'{', ..]);
    if matches!(bytes, [0x80, 2..=5, ..]) && !is_length { Err(PICKLE.into()) } else { Ok(()) }
}

/// UTF-8, or UTF-16 with its byte-order mark, as PowerShell and spreadsheets write it.
pub(crate) fn text(bytes: &[u8]) -> Result<Cow<'_, str>, Reason> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') { Err("it is neither text nor a binary format that is known".into()) } else { Ok(text) }
}

/// Every member of a zip archive, by name.
pub(crate) fn members(bytes: &[u8], budget: &Budget) -> Result<BTreeMap<String, Vec<u8>>, Reason> {
    let (mut archive, names) = open(bytes)?;
    budget.allow(archive.decompressed_size().unwrap_or(0))?;
    names.into_iter().map(|name| member(&mut archive, &name, budget).map(|bytes| (name, bytes))).collect()
}

fn open(bytes: &[u8]) -> Result<(Archive<'_>, Vec<String>), Reason> {
    let archive =
        ZipArchive::new(Cursor::new(bytes)).map_err(|e| format!("the archive is cut short or damaged ({e})"))?;
    let names = archive.file_names().flatten().map(|name| name.to_string()).collect();
    Ok((archive, names))
}

fn member(archive: &mut Archive, name: &str, budget: &Budget) -> Result<Vec<u8>, Reason> {
    let (member, mut bytes) = (archive.by_name(name)?, Vec::new());
    let size = member.size();
    budget.allow(size.into())?;
    // Asking for one byte more reaches the member's end, where its checksum is compared.
    member.take(size.saturating_add(1)).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The bytes of the one array that a file and a key name.
fn select<'a>(bytes: &'a [u8], key: Option<&str>, budget: &Budget) -> Result<Cow<'a, [u8]>, Reason> {
    if !bytes.starts_with(b"PK") {
        return match key {
            Some(_) if bytes.starts_with(npy::MAGIC) => {
                Err("it holds one array without a name; leave the name out".into())
            }
            _ => Ok(bytes.into()),
        };
    }
    let (mut archive, names) = open(bytes)?;
    let mut keys: Vec<&str> = names.iter().filter_map(|name| name.strip_suffix(".npy")).collect();
    keys.sort();
    let key = match (key, &keys[..]) {
        (_, []) => return Err("the archive holds no array".into()),
        (None, [only]) => only,
        (None, _) => return Err(format!("name one of its arrays: {keys:?}").into()),
        (Some(key), _) if keys.contains(&key) => key,
        (Some(key), _) => return Err(format!("it has no array {key:?}, only {keys:?}").into()),
    };
    Ok(member(&mut archive, &format!("{key}.npy"), budget)?.into())
}
