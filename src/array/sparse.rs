//! The archives that `scipy.sparse.save_npz` writes, as dense arrays. Entries at one position add up, as in SciPy.

use super::file::Loaded;
use super::{Reason, members, npy};
use crate::budget::Budget;
use crate::number::Rational;
use num_complex::Complex;
use std::collections::BTreeMap;

type Members = BTreeMap<String, Vec<u8>>;

const DAMAGED: &str = "the parts of its sparse matrix do not fit one another";

fn fits(holds: bool) -> Result<(), String> {
    super::ensure(holds, || DAMAGED.into())
}

/// The matrix, if the bytes are such an archive.
pub(super) fn load(bytes: &[u8], entry_bytes: u128, budget: &Budget) -> Result<Option<Loaded>, Reason> {
    let is_sparse =
        |names: Vec<String>| ["format.npy", "shape.npy", "data.npy"].iter().all(|own| names.contains(&own.to_string()));
    if !bytes.starts_with(b"PK") || !is_sparse(super::archive::open(bytes)?.1) {
        return Ok(None);
    }
    let members = members(bytes, budget)?;
    let (data_shape, data) = array(&members, "data")?;
    let (rows, columns) = match integers(&members, "shape")?[..] {
        [rows, columns] if rows >= 0 && columns >= 0 => (rows, columns),
        _ => return Err("its sparse array is not a matrix".into()),
    };
    budget.allow((rows as u128 * columns as u128).saturating_mul(entry_bytes))?;
    let positions = positions(&members, &data_shape, [rows, columns])?;
    fits(positions.len() == data.len())?;
    let mut entries = vec![Complex::new(Rational::ZERO, Rational::ZERO); (rows * columns) as usize];
    for ([row, column], value) in positions.into_iter().zip(data).filter_map(|(place, value)| Some((place?, value))) {
        fits((0..rows).contains(&row) && (0..columns).contains(&column))?;
        let entry = &mut entries[(row * columns + column) as usize];
        *entry = Complex::new(&entry.re + &value.re, &entry.im + &value.im);
    }
    Ok(Some((vec![rows as usize, columns as usize], entries)))
}

fn array(members: &Members, name: &str) -> Result<Loaded, Reason> {
    let bytes =
        members.get(&format!("{name}.npy")).ok_or_else(|| format!("its sparse matrix has no array {name:?}"))?;
    npy::parse(bytes, 24).and_then(|raw| Ok((raw.shape.clone(), raw.fractions()?)))
}

fn integers(members: &Members, name: &str) -> Result<Vec<i64>, Reason> {
    let short = |z: Complex<Rational>| z.re.to_i64().filter(|n| z.im.is_zero() && n.unsigned_abs() < 1 << 31);
    array(members, name)?.1.into_iter().map(short).collect::<Option<_>>().ok_or(DAMAGED.into())
}

/// The row and the column of each number in `data`, unless it is padding.
fn positions(members: &Members, data: &[usize], [rows, columns]: [i64; 2]) -> Result<Vec<Option<[i64; 2]>>, Reason> {
    // Each index, with the row or column whose stretch it is in.
    let compressed = || {
        let (starts, indices) = (integers(members, "indptr")?, integers(members, "indices")?);
        fits(starts.is_sorted() && starts.first() == Some(&0) && starts.last() == Some(&(indices.len() as i64)))?;
        let outer = starts.windows(2).zip(0..).flat_map(|(ends, line)| (ends[0]..ends[1]).map(move |_| line));
        Ok::<_, Reason>(Vec::from_iter(outer.zip(indices)))
    };
    // The name is the end of a `.npy` file of bytes, or of text with four bytes to a letter.
    let mut name = Vec::from_iter(members["format.npy"].iter().copied().filter(|&byte| byte != 0));
    Ok(match (&name.split_off(name.len().saturating_sub(3))[..], data) {
        (b"csr", [_]) => compressed()?.into_iter().map(|(row, column)| Some([row, column])).collect(),
        (b"csc", [_]) => compressed()?.into_iter().map(|(column, row)| Some([row, column])).collect(),
        (b"coo", [_]) => {
            let (rows, columns) = (integers(members, "row")?, integers(members, "col")?);
            fits(rows.len() == columns.len())?;
            rows.into_iter().zip(columns).map(|(row, column)| Some([row, column])).collect()
        }
        (b"bsr", &[count, height, width]) => {
            let (blocks, height, width) = (compressed()?, height as i64, width as i64);
            fits(blocks.len() == count)?;
            let block = |(j, k): (i64, i64)| {
                (0..height * width).map(move |at| Some([j * height + at / width, k * width + at % width]))
            };
            blocks.into_iter().flat_map(block).collect()
        }
        (b"dia", &[count, length]) => {
            let offsets = integers(members, "offsets")?;
            fits(offsets.len() == count)?;
            let is_inside = move |&[row, column]: &[i64; 2]| (0..rows).contains(&row) && column < columns;
            let diagonal =
                |offset: i64| (0..length as i64).map(move |column| Some([column - offset, column]).filter(is_inside));
            offsets.into_iter().flat_map(diagonal).collect()
        }
        _ => return Err("its sparse format is none of csr, csc, coo, bsr and dia".into()),
    })
}
