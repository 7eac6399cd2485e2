//! The archives that `scipy.sparse.save_npz` writes. Entries at one position add up, as in SciPy.

use super::file::Loaded;
use super::{Matrix, Raw, Reason, members, npy};
use crate::budget::Budget;
use crate::number::Rational;
use num_complex::Complex;
use std::collections::BTreeMap;

/// The row and the column of each stored number, unless it is padding.
type Positions = Vec<Option<[u32; 2]>>;

const DAMAGED: &str = "the parts of its sparse matrix do not fit one another";

struct Archive<'a> {
    members: BTreeMap<String, Vec<u8>>,
    /// A member may have `2^size_bits` entries.
    size_bits: u32,
    budget: &'a Budget,
}

fn fits(holds: bool) -> Result<(), String> {
    super::ensure(holds, || DAMAGED.into())
}

/// The matrix as a dense array of fractions, if the bytes are such an archive.
pub(super) fn load(bytes: &[u8], entry_bytes: u128, budget: &Budget) -> Result<Option<Loaded>, Reason> {
    let Some(archive) = Archive::open(bytes, 24, budget)? else { return Ok(None) };
    let [rows, columns] = archive.shape()?.map(|size| size as usize);
    budget.allow((rows as u128 * columns as u128).saturating_mul(entry_bytes))?;
    let mut entries = vec![Complex::new(Rational::ZERO, Rational::ZERO); rows * columns];
    let placed = archive.positions()?.into_iter().zip(archive.array("data")?.fractions()?);
    for ([row, column], value) in placed.filter_map(|(place, value)| Some((place?, value))) {
        let entry = &mut entries[row as usize * columns + column as usize];
        *entry = Complex::new(&entry.re + &value.re, &entry.im + &value.im);
    }
    Ok(Some((vec![rows, columns], entries)))
}

/// The same as a sparse matrix of doubles.
pub(super) fn matrix(bytes: &[u8], budget: &Budget) -> Result<Option<Matrix>, Reason> {
    let Some(archive) = Archive::open(bytes, 31, budget)? else { return Ok(None) };
    let (shape, positions) = (archive.shape()?.map(|size| size as usize), archive.positions()?);
    let data = archive.array("data")?.floats(budget)?;
    drop(archive);
    budget.allow(64 * positions.len() as u128 + 8 * shape[0] as u128)?;
    Ok(Some(Matrix::from_positions(&shape, |at| positions[at], &data)?))
}

impl<'a> Archive<'a> {
    fn open(bytes: &[u8], size_bits: u32, budget: &'a Budget) -> Result<Option<Self>, Reason> {
        let is_sparse = |names: Vec<String>| {
            ["format.npy", "shape.npy", "data.npy"].iter().all(|own| names.contains(&own.to_string()))
        };
        if !bytes.starts_with(b"PK") || !is_sparse(super::archive::open(bytes)?.1) {
            return Ok(None);
        }
        Ok(Some(Archive { members: members(bytes, budget)?, size_bits, budget }))
    }

    fn array(&self, name: &str) -> Result<Raw<'_>, Reason> {
        let bytes = self.members.get(&format!("{name}.npy"));
        npy::parse(bytes.ok_or_else(|| format!("its sparse matrix has no array {name:?}"))?, self.size_bits)
    }

    fn integers(&self, name: &str) -> Result<Vec<i64>, Reason> {
        let array = self.array(name)?.floats(self.budget)?;
        fits(array.entries().all(|z| z.im == 0.0 && z.re == f64::from(z.re as i32)))?;
        Ok(array.re.into_iter().map(|x| x as i64).collect())
    }

    fn shape(&self) -> Result<[i64; 2], Reason> {
        match self.integers("shape")?[..] {
            [rows, columns] if rows >= 0 && columns >= 0 => Ok([rows, columns]),
            _ => Err("its sparse array is not a matrix".into()),
        }
    }

    /// Each index, with the row or column whose stretch it is in.
    fn compressed(&self) -> Result<impl Iterator<Item = (i64, i64)> + use<>, Reason> {
        let (starts, indices) = (self.integers("indptr")?, self.integers("indices")?);
        fits(starts.is_sorted() && starts.first() == Some(&0) && starts.last() == Some(&(indices.len() as i64)))?;
        let stretch =
            move |line: usize| (starts.get(line + 1)).map(|&end| (starts[line]..end).map(move |_| line as i64));
        Ok((0..).map_while(stretch).flatten().zip(indices))
    }

    fn positions(&self) -> Result<Positions, Reason> {
        let ([rows, columns], data) = (self.shape()?, self.array("data")?.shape);
        let count: usize = data.iter().product();
        self.budget.allow(32 * count as u128)?;
        let inside = |row: i64, column: i64| {
            ((0..rows).contains(&row) && (0..columns).contains(&column)).then_some([row as u32, column as u32])
        };
        // The name is the end of a `.npy` file of bytes, or of text with four bytes to a letter.
        let mut name = Vec::from_iter(self.members["format.npy"].iter().copied().filter(|&byte| byte != 0));
        let name = name.split_off(name.len().saturating_sub(3));
        let positions: Positions = match (&name[..], &data[..]) {
            (b"csr", [_]) => self.compressed()?.map(|(row, column)| inside(row, column)).collect(),
            (b"csc", [_]) => self.compressed()?.map(|(column, row)| inside(row, column)).collect(),
            (b"coo", [_]) => {
                let (rows, columns) = (self.integers("row")?, self.integers("col")?);
                fits(rows.len() == columns.len())?;
                rows.into_iter().zip(columns).map(|(row, column)| inside(row, column)).collect()
            }
            (b"bsr", &[_, height, width]) => {
                let (height, width) = (height as i64, width as i64);
                let block = |(j, k): (i64, i64)| {
                    (0..height * width).map(move |at| inside(j * height + at / width, k * width + at % width))
                };
                self.compressed()?.flat_map(block).take(count + 1).collect()
            }
            (b"dia", &[_, length]) => {
                let diagonal = |offset: i64| (0..length as i64).map(move |column| inside(column - offset, column));
                self.integers("offsets")?.into_iter().flat_map(diagonal).take(count + 1).collect()
            }
            _ => return Err("its sparse format is none of csr, csc, coo, bsr and dia".into()),
        };
        // Only diagonals are padded.
        fits(positions.len() == count && (name == b"dia" || positions.iter().all(Option::is_some)))?;
        Ok(positions)
    }
}
