//! The inputs of an audit.

use super::{Printing, Refusal, State};
use crate::array::Float;
use num_complex::Complex64;
use std::sync::OnceLock;

/// Inputs, each a list of numbers.
#[derive(Clone, Debug, Default)]
pub struct Rows {
    /// The shape of one row.
    pub shape: Vec<usize>,
    /// Row after row. Those of spins are written out only if they are asked for, since they take 16 times the memory.
    numbers: OnceLock<Vec<Complex64>>,
    spins: Option<Spins>,
    /// The type that they were stored in, unless they are integers.
    pub float: Option<Float>,
    /// How they were rounded, if they are text.
    pub(super) printing: Option<Printing>,
    /// Then, half the last unit of each part of each entry.
    pub(super) roundings: Vec<[f64; 2]>,
}

/// The index of each entry among the values of its site.
#[derive(Clone, Debug)]
struct Spins {
    indices: Vec<u8>,
    values: Vec<Vec<f64>>,
}

impl Spins {
    /// The entries of whole configurations, from the place `first` on.
    fn numbers(&self, first: usize) -> impl Iterator<Item = Complex64> {
        let sites = self.indices[first..].iter().zip(self.values.iter().cycle());
        sites.map(|(&index, values)| values[usize::from(index)].into())
    }
}

impl Rows {
    /// Rows of doubles.
    pub(super) fn new(shape: Vec<usize>, rows: impl IntoIterator<Item = Vec<Complex64>>) -> Self {
        Rows { shape, float: Some(Float::Double), ..Rows::default() }.like(rows.into_iter().flatten())
    }

    /// Rows that are made of a state's configurations.
    pub(super) fn of_spins(self, state: &State, entries: impl Iterator<Item = Complex64>) -> Result<Self, Refusal> {
        let spins = Spins { indices: state.indices_of(entries)?, values: state.values.clone() };
        Ok(Rows { numbers: OnceLock::new(), spins: Some(spins), ..self })
    }

    /// Other exact rows of the same shape and type.
    pub(super) fn like(&self, entries: impl IntoIterator<Item = Complex64>) -> Self {
        let numbers = Vec::from_iter(entries).into();
        Rows { shape: self.shape.clone(), numbers, float: self.float, ..Rows::default() }
    }

    pub(super) fn entries(&self) -> &[Complex64] {
        self.numbers.get_or_init(|| self.spins.iter().flat_map(|spins| spins.numbers(0)).collect())
    }

    pub(super) fn width(&self) -> usize {
        self.shape.iter().product()
    }

    pub(super) fn count(&self) -> usize {
        self.spins.as_ref().map_or_else(|| self.entries().len(), |spins| spins.indices.len()) / self.width()
    }

    pub(super) fn row(&self, row: usize) -> &[Complex64] {
        &self.entries()[row * self.width()..][..self.width()]
    }

    /// The same, for which no other row is written out.
    pub(super) fn copy_of_row(&self, row: usize) -> Vec<Complex64> {
        match &self.spins {
            Some(spins) => spins.numbers(row * self.width()).take(self.width()).collect(),
            None => self.row(row).to_vec(),
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &[Complex64]> {
        self.entries().chunks(self.width())
    }

    /// For some rows, the index of each entry among the values that a state has at its site.
    pub(super) fn indices(&self, state: &State, rows: impl Iterator<Item = usize>) -> Result<Vec<u8>, Refusal> {
        let Some(spins) = self.spins.as_ref().filter(|spins| spins.values == state.values) else {
            return state.indices_of(rows.flat_map(|row| self.row(row)).copied());
        };
        let (width, mut indices) = (self.width(), Vec::with_capacity(rows.size_hint().0 * self.width()));
        rows.for_each(|row| indices.extend_from_slice(&spins.indices[row * width..][..width]));
        Ok(indices)
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        let roundings = rows.iter().flat_map(|&row| self.row_roundings(row)).copied().collect();
        Rows { printing: self.printing, roundings, ..self.like(rows.iter().flat_map(|&row| self.copy_of_row(row))) }
    }

    /// At most so many, evenly spaced. The step is odd, so that no site of a full basis keeps one value.
    pub(super) fn thinned(self, most: usize) -> Self {
        let step = self.count().div_ceil(most) | 1;
        if step == 1 { self } else { self.select(&Vec::from_iter((0..self.count()).step_by(step))) }
    }

    /// Nothing for exact rows.
    pub(super) fn row_roundings(&self, row: usize) -> &[[f64; 2]] {
        self.roundings.chunks(self.width()).nth(row).unwrap_or_default()
    }

    /// Whether each number of a row is within the range of a type.
    pub(super) fn fits(&self, row: usize, float: Float) -> bool {
        let fits = |x: f64| x == 0.0 || (float.min_normal()..=float.max_value()).contains(&x.abs());
        self.row(row).iter().all(|z| fits(z.re) && fits(z.im))
    }
}
