//! `.npy` and `.npz` files to exact numbers.

use super::position;
use crate::number::Rational;
use npyz::{DType, Endianness, NpyHeader, TypeChar, TypeStr};
use num_bigint::BigInt;
use num_complex::Complex;
use std::error::Error;
use std::fmt;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use zip::ZipArchive;

/// The most entries that a file may hold.
const MAX_ENTRIES: u64 = 1 << 24;
/// NumPy's own limit.
const MAX_HEADER_BYTES: u64 = 10_000;
const MAGIC: &[u8] = b"\x93NUMPY";

/// A shape, and the entries in row-major order.
type Loaded = (Vec<usize>, Vec<Complex<Rational>>);
type Reason = Box<dyn Error + Send + Sync>;

/// Why a file gave no array.
#[derive(Debug)]
pub struct LoadError {
    path: PathBuf,
    reason: Reason,
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot load {}: {}", self.path.display(), self.reason)
    }
}

impl Error for LoadError {}

/// The shape and row-major entries of a `.npy` file, or of the array `key` of an `.npz` file. An archive of one array
/// needs no key. Each float becomes the fraction that it stores.
pub fn load(path: &Path, key: Option<&str>) -> Result<Loaded, LoadError> {
    read_file(path, key).map_err(|reason| LoadError { path: path.to_owned(), reason })
}

fn read_file(path: &Path, key: Option<&str>) -> Result<Loaded, Reason> {
    if !fs::exists(path)? {
        return Err("there is no such file".into());
    }
    // Opening a pipe would wait for ever.
    if !path.is_file() {
        return Err("it is not a regular file".into());
    }
    let mut file = BufReader::new(File::open(path)?);
    if !file.fill_buf()?.starts_with(b"PK") {
        let array = read_array(file)?;
        return if key.is_some() {
            Err("it holds one array without a name; leave the name out".into())
        } else {
            Ok(array)
        };
    }
    let mut archive = ZipArchive::new(file)?;
    let names = archive.file_names().flatten();
    let mut keys: Vec<String> = names.filter_map(|name| name.strip_suffix(".npy").map(str::to_owned)).collect();
    keys.sort();
    let key = match (key, &keys[..]) {
        (_, []) => return Err("the archive holds no array".into()),
        (None, [only]) => only,
        (None, _) => return Err(format!("name one of its arrays: {keys:?}").into()),
        (Some(key), _) if keys.iter().any(|known| known == key) => key,
        (Some(key), _) => return Err(format!("it has no array {key:?}, only {keys:?}").into()),
    };
    read_array(archive.by_name(&format!("{key}.npy"))?)
}

fn read_array(mut reader: impl Read) -> Result<Loaded, Reason> {
    let header = read_header(&mut reader)?;
    let DType::Plain(kind) = header.dtype() else { return Err(NOT_NUMBERS.into()) };
    let (width, parts) = layout(&kind)?;
    // An empty array's other axes are bounded too: it still has that many rows.
    if header.shape().iter().map(|&size| size.max(1)).product::<u64>() > MAX_ENTRIES {
        return Err(TOO_LARGE.into());
    }
    let (count, stride) = (header.len() as usize, width * parts);
    // Asking for one byte more reaches the end of an archive's member, where its checksum is compared.
    let data = read_up_to(&mut reader, (count * stride + 1) as u64)?;
    if data.len() < count * stride {
        return Err(format!("it ends after {} of its {count} entries", data.len() / stride).into());
    }
    let shape: Vec<usize> = header.shape().iter().map(|&size| size as usize).collect();
    let entry = |offset| {
        let index = position(offset, &shape);
        let stored: usize = index.iter().zip(header.strides()).map(|(&at, &step)| at * step as usize).sum();
        let mut parts = data[stored * stride..][..stride].chunks(width).map(|bytes| decode(&kind, bytes));
        let mut next = || parts.next().unwrap_or(Some(Rational::ZERO));
        let (re, im) = next().zip(next()).ok_or_else(|| format!("its entry {index:?} is infinite or NaN"))?;
        Ok(Complex { re, im })
    };
    let entries = (0..count).map(entry).collect::<Result<_, Reason>>()?;
    Ok((shape, entries))
}

const NOT_NUMBERS: &str = "its entries are not plain numbers";
const TOO_LARGE: &str = "it has more than 2^24 entries";

/// `npyz` trusts a header's length, nesting and sizes, so they are checked first.
fn read_header(reader: &mut impl Read) -> Result<NpyHeader, Reason> {
    let start = read_up_to(reader, 8)?;
    let Some([version, _]) = start.strip_prefix(MAGIC) else {
        return Err("it is not a NumPy file; write it with `numpy.save` or `numpy.savez`".into());
    };
    let length_field = read_up_to(reader, if *version == 1 { 2 } else { 4 })?;
    let length = unsigned(length_field.iter().rev());
    if length > MAX_HEADER_BYTES {
        return Err(format!("its header is longer than {MAX_HEADER_BYTES} bytes").into());
    }
    let text = read_up_to(reader, length)?;
    if text.iter().filter(|byte| b"([{".contains(byte)).count() > 2 {
        return Err(NOT_NUMBERS.into());
    }
    let numbers = text.split(|byte| !byte.is_ascii_digit()).filter_map(|digits| str::from_utf8(digits).ok());
    if numbers.filter_map(|digits| digits.parse::<f64>().ok()).map(|size| size.max(1.0)).product::<f64>() > 1e18 {
        return Err(TOO_LARGE.into());
    }
    NpyHeader::from_reader(&[start, length_field, text].concat()[..]).map_err(|_| "its header is damaged".into())
}

fn read_up_to(reader: &mut impl Read, limit: u64) -> Result<Vec<u8>, Reason> {
    let mut bytes = Vec::new();
    reader.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The bytes in each real part of an entry, and the number of parts.
fn layout(kind: &TypeStr) -> Result<(usize, usize), Reason> {
    match (kind.type_char(), kind.size_field() as usize) {
        (TypeChar::Bool | TypeChar::Int | TypeChar::Uint | TypeChar::Float, size @ 1..=8) => Ok((size, 1)),
        (TypeChar::Complex, size @ (8 | 16)) => Ok((size / 2, 2)),
        (TypeChar::Float | TypeChar::Complex, _) => {
            Err("it holds long doubles, and does not say which machine's; save them as float64".into())
        }
        _ => Err(NOT_NUMBERS.into()),
    }
}

/// From the most significant byte down.
fn unsigned<'a>(bytes: impl Iterator<Item = &'a u8>) -> u64 {
    bytes.fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// One real number, unless it is infinite or NaN.
fn decode(kind: &TypeStr, bytes: &[u8]) -> Option<Rational> {
    let bits = if kind.endianness() == Endianness::Big { unsigned(bytes.iter()) } else { unsigned(bytes.iter().rev()) };
    let unused = 64 - 8 * bytes.len();
    match (kind.type_char(), bytes.len()) {
        (TypeChar::Bool, _) => Some(i64::from(bits != 0).into()),
        (TypeChar::Uint, _) => Some(BigInt::from(bits).into()),
        (TypeChar::Int, _) => Some(((bits << unused) as i64 >> unused).into()),
        (_, 2) => half(bits),
        (_, 4) => Rational::from_f64(f32::from_bits(bits as u32).into()),
        _ => Rational::from_f64(f64::from_bits(bits)),
    }
}

/// IEEE binary16: a sign, 5 bits of exponent and 10 of fraction. The least step is 2^-24.
fn half(bits: u64) -> Option<Rational> {
    let (exponent, fraction) = (bits >> 10 & 31, bits as i64 & 1023);
    let steps = match exponent {
        31 => return None,
        0 => fraction,
        _ => (1024 + fraction) << (exponent - 1),
    };
    Some(Rational::new(if bits >> 15 == 1 { -steps } else { steps }, 1 << 24))
}
