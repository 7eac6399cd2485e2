//! How far rounding may move the amplitude of an MPS, a Jastrow state or a deep RBM.

use super::{Refusal, SLACK, summation};
use crate::budget::Budget;
use crate::model::{Entry, Jastrow, Layer, Mps, Rbm};
use crate::number::Function;
use num_complex::Complex64;

/// A sum over hidden spins is taken to have at most this many terms in a row.
const LONGEST_SUM: f64 = 65536.0;

fn doubles(entries: &[Entry], budget: &Budget) -> Result<Vec<Complex64>, Refusal> {
    Ok(entries.iter().map(|entry| entry.to_float(budget)).collect::<Result<_, _>>()?)
}

/// The sum of the moduli of the terms of `x . weights . y`, with every spin at its greatest.
fn reach(x: &[f64], weights: &[Entry], y: &[f64], budget: &Budget) -> Result<f64, Refusal> {
    let spins = x.iter().flat_map(|x| y.iter().map(move |y| x * y));
    Ok(doubles(weights, budget)?.iter().zip(spins).map(|(weight, spins)| weight.norm() * spins).sum())
}

fn greatest(layer: &Layer) -> Vec<f64> {
    layer.values.iter().map(|values| values.iter().map(|value| value.to_f64().abs()).fold(0.0, f64::max)).collect()
}

/// The roundings allowed in a log-amplitude.
pub(super) fn jastrow(Jastrow { spins, couplings, .. }: &Jastrow, budget: &Budget) -> Result<f64, Refusal> {
    let s = greatest(spins);
    let terms = s.len() + couplings.iter().filter(|&coupling| *coupling != Entry::ZERO).count();
    let size = reach(&s, couplings, &s, budget)? + reach(&[1.0], &spins.bias, &s, budget)?;
    Ok((SLACK + summation(terms)) * size)
}

/// The machine whose amplitude is the sum of the moduli of this one's terms, and the roundings allowed in each term.
pub(super) fn deep(rbm: &Rbm, budget: &Budget) -> Result<(Rbm, f64), Refusal> {
    let spins: Vec<Vec<f64>> = rbm.layers.iter().map(greatest).collect();
    let mut size = 1.0;
    for (k, layer) in rbm.layers.iter().enumerate() {
        size += reach(&[1.0], &layer.bias, &spins[k], budget)?;
    }
    for k in 0..rbm.weights.len() {
        for (row, column, weight) in rbm.couplings(k) {
            size += weight.to_float(budget)?.norm() * spins[k][row] * spins[k + 1][column];
        }
    }
    let terms: f64 = rbm.layers[1..].iter().flat_map(|layer| &layer.values).map(|values| values.len() as f64).product();
    let real = |entry: &Entry| entry.fraction().map_or_else(|| entry.apply(Function::Re), |z| z.re.clone().into());
    let mut moduli = Rbm { weights: rbm.weights.iter().map(|weights| weights.map(real)).collect(), ..rbm.clone() };
    moduli.layers.iter_mut().flat_map(|layer| &mut layer.bias).for_each(|bias| *bias = real(bias));
    Ok((moduli, SLACK * size + summation(terms.min(LONGEST_SUM) as usize)))
}

/// A row-major matrix times `exp(log_scale)`.
#[derive(Clone)]
struct Matrix {
    columns: usize,
    entries: Vec<Complex64>,
    log_scale: f64,
}

impl Matrix {
    fn new(columns: usize, mut entries: Vec<Complex64>, log_scale: f64) -> Self {
        let top = entries.iter().map(Complex64::l1_norm).fold(0.0, f64::max);
        entries.iter_mut().filter(|_| top > 0.0).for_each(|entry| *entry /= top);
        Matrix { columns, entries, log_scale: log_scale + top.ln() }
    }

    fn times(&self, other: &Matrix) -> Matrix {
        let entry = |row: &[Complex64], column: usize| -> Complex64 {
            row.iter().zip(other.entries[column..].iter().step_by(other.columns)).map(|(a, b)| a * b).sum()
        };
        let rows = self.entries.chunks(self.columns);
        let entries = rows.flat_map(|row| (0..other.columns).map(move |column| entry(row, column))).collect();
        Matrix::new(other.columns, entries, self.log_scale + other.log_scale)
    }

    fn moduli(&self) -> Matrix {
        Matrix { entries: self.entries.iter().map(|entry| entry.norm().into()).collect(), ..*self }
    }

    /// The moduli of `self * other`, each raised by `u` times the moduli of its terms, since it may be pure rounding.
    fn product_bound(&self, other: &Matrix, u: f64) -> Matrix {
        let (product, terms) = (self.times(other), self.moduli().times(&other.moduli()));
        let scale = if terms.log_scale.is_finite() { (product.log_scale - terms.log_scale).exp() } else { 0.0 };
        let entries = product.entries.iter().zip(&terms.entries).map(|(entry, size)| scale * entry.norm() + u * size);
        Matrix::new(terms.columns, entries.collect(), terms.log_scale)
    }
}

/// An MPS in doubles.
pub(super) struct Chain {
    /// By tensor and physical index.
    matrices: Vec<Vec<Matrix>>,
    ends: [Matrix; 2],
    log_factor: f64,
}

impl Chain {
    pub fn new(mps: &Mps, budget: &Budget) -> Result<Self, Refusal> {
        let mut matrices = Vec::new();
        for tensor in &mps.tensors {
            let ([_, left, right], entries) = (tensor.shape, doubles(&tensor.entries, budget)?);
            matrices
                .push(entries.chunks(left * right).map(|entries| Matrix::new(right, entries.to_vec(), 0.0)).collect());
        }
        let ends = match &mps.ends {
            Some([left, right]) => {
                [Matrix::new(left.len(), doubles(left, budget)?, 0.0), Matrix::new(1, doubles(right, budget)?, 0.0)]
            }
            None => {
                let bond = mps.tensor(0).shape[1];
                let identity = (0..bond * bond).map(|place| f64::from(place % (bond + 1) == 0).into()).collect();
                let identity = Matrix::new(bond, identity, 0.0);
                [identity.clone(), identity]
            }
        };
        Ok(Chain { matrices, ends, log_factor: mps.factor.to_float(budget)?.norm().ln() })
    }

    /// The logarithm of the error allowed in an amplitude: the sum over the sites of `trace(|L| |A| |R|)`, with the
    /// products L and R on either side, times the roundings of one matrix product.
    pub fn level(&self, row: &[u8], u: f64) -> f64 {
        let matrix = |site: usize| &self.matrices[site % self.matrices.len()][usize::from(row[site])];
        let (mut right, mut bounds) = (self.ends[1].clone(), vec![self.ends[1].moduli()]);
        for site in (1..row.len()).rev() {
            bounds.push(matrix(site).product_bound(&right, u));
            right = matrix(site).times(&right);
        }
        let (mut left, mut bound, mut logs) = (self.ends[0].clone(), self.ends[0].moduli(), Vec::new());
        for (site, right) in bounds.iter().rev().enumerate() {
            let whole = bound.times(&matrix(site).moduli()).times(right);
            let trace: f64 = whole.entries.iter().step_by(whole.columns + 1).map(|entry| entry.re).sum();
            logs.push(whole.log_scale + (trace * (SLACK + summation(matrix(site).columns))).ln());
            (bound, left) = (left.product_bound(matrix(site), u), left.times(matrix(site)));
        }
        let top = logs.iter().copied().fold(f64::MIN, f64::max);
        self.log_factor + u.ln() + top + logs.iter().map(|log| (log - top).exp()).sum::<f64>().ln()
    }
}
