//! An MPS at many configurations: its amplitudes in balls, and how far rounding may move them.

use super::sensitivity::doubles;
use super::{GOOD_BITS, PREC, Refusal, SLACK, summation};
use crate::budget::Budget;
use crate::model::{Entry, Mps};
use crate::network::{Graph, contract_balls_at};
use crate::number::Ball;
use num_complex::{Complex64, ComplexFloat};

/// The rows that are contracted together. If time runs out, those that are done still count.
const BATCH: usize = 1 << 12;

/// The amplitude at each row, given by the index of each site's value, or the unknown ball if terms cancel too far.
pub(super) fn amplitudes(mps: &Mps, rows: &[u8], budget: &Budget) -> Vec<Ball> {
    let sites = mps.values.len();
    let mut found = vec![Ball::unknown(); rows.len() / sites];
    let Some((graph, factors)) = network(mps) else { return found };
    let settings: Vec<u32> = rows.iter().map(|&index| index.into()).collect();
    // Enclosures widen by a few bits at each site.
    for bits in [PREC, 2 * PREC + 4 * sites as u32] {
        let open: Vec<usize> = (0..found.len()).filter(|&row| !found[row].is_finite()).collect();
        let balls = |entries: &&[Entry]| entries.iter().map(|entry| entry.enclose(bits, budget).ok()).collect();
        let tables = (!open.is_empty()).then(|| factors.iter().map(balls).collect::<Option<Vec<Vec<Ball>>>>());
        let Some(tables) = tables.flatten() else { break };
        for batch in open.chunks(BATCH) {
            let rows: Vec<&[u32]> = batch.iter().map(|row| &settings[row * sites..][..sites]).collect();
            let Ok(values) = contract_balls_at(bits, &graph, &rows, &tables, budget) else { return found };
            for (&row, value) in batch.iter().zip(values) {
                if value.is_exact_zero() || value.accuracy_bits() >= i64::from(GOOD_BITS) {
                    found[row] = value;
                }
            }
        }
    }
    found
}

/// The graph, whose variables are the sites and then the bonds, and the entries of its factors. A ring of one site has
/// none.
fn network(mps: &Mps) -> Option<(Graph, Vec<&[Entry]>)> {
    let sites = mps.values.len();
    let bonds = sites + usize::from(mps.ends.is_some());
    let tensors = || (0..sites).map(|site| mps.tensor(site));
    let mut graph = Graph {
        sizes: [0, 1].into_iter().flat_map(|axis| tensors().map(move |tensor| tensor.shape[axis])).collect(),
        scopes: (0..sites).map(|site| vec![site, sites + site, sites + (site + 1) % bonds]).collect(),
        open: (0..sites).collect(),
    };
    let mut factors: Vec<&[Entry]> = tensors().map(|tensor| &tensor.entries[..]).collect();
    if let Some([left, right]) = &mps.ends {
        graph.sizes.push(right.len());
        graph.scopes.extend([vec![sites], vec![2 * sites]]);
        factors.extend([&left[..], right]);
    }
    graph.scopes.push(Vec::new());
    factors.push(std::slice::from_ref(&mps.factor));
    (bonds > 1).then_some((graph, factors))
}

/// A row-major matrix times `exp(log_scale)`.
#[derive(Clone)]
struct Matrix<T> {
    columns: usize,
    entries: Vec<T>,
    log_scale: f64,
}

impl<T: ComplexFloat<Real = f64> + std::ops::Div<f64, Output = T>> Matrix<T> {
    fn new(columns: usize, mut entries: Vec<T>, log_scale: f64) -> Self {
        let top = entries.iter().map(T::l1_norm).fold(0.0, f64::max);
        entries.iter_mut().filter(|_| top > 0.0).for_each(|entry| *entry = *entry / top);
        Matrix { columns, entries, log_scale: log_scale + top.ln() }
    }

    fn times(&self, other: &Self) -> Self {
        let mut entries = vec![T::zero(); self.entries.len() / self.columns * other.columns];
        for (sums, row) in entries.chunks_mut(other.columns).zip(self.entries.chunks(self.columns)) {
            for (&a, others) in row.iter().zip(other.entries.chunks(other.columns)) {
                sums.iter_mut().zip(others).for_each(|(sum, &b)| *sum = *sum + a * b);
            }
        }
        Matrix::new(other.columns, entries, self.log_scale + other.log_scale)
    }
}

/// A product of matrices, and the moduli of its entries.
#[derive(Clone)]
struct Product {
    value: Matrix<Complex64>,
    moduli: Matrix<f64>,
}

impl Product {
    fn new(value: Matrix<Complex64>) -> Self {
        let modulus = |z: &Complex64| if z.im == 0.0 { z.re.abs() } else { z.norm() };
        let entries = value.entries.iter().map(modulus).collect();
        Product { moduli: Matrix { columns: value.columns, entries, log_scale: value.log_scale }, value }
    }

    /// The product, and its moduli, each raised by `u` times the moduli of its terms, since it may be pure rounding.
    fn times(&self, other: &Product, u: f64) -> (Product, Matrix<f64>) {
        let (product, terms) = (Product::new(self.value.times(&other.value)), self.moduli.times(&other.moduli));
        let scale = if terms.log_scale.is_finite() { (product.value.log_scale - terms.log_scale).exp() } else { 0.0 };
        let entries = product.moduli.entries.iter().zip(&terms.entries).map(|(entry, size)| scale * entry + u * size);
        let bound = Matrix::new(terms.columns, entries.collect(), terms.log_scale);
        (product, bound)
    }
}

/// An MPS in doubles.
pub(super) struct Chain {
    /// By tensor and physical index.
    matrices: Vec<Vec<Product>>,
    ends: [Product; 2],
    log_factor: f64,
}

impl Chain {
    pub fn new(mps: &Mps, budget: &Budget) -> Result<Self, Refusal> {
        let matrix = |columns, entries| Product::new(Matrix::new(columns, entries, 0.0));
        let mut matrices = Vec::new();
        for tensor in &mps.tensors {
            let ([_, left, right], entries) = (tensor.shape, doubles(&tensor.entries, budget)?);
            matrices.push(entries.chunks(left * right).map(|entries| matrix(right, entries.to_vec())).collect());
        }
        let ends = match &mps.ends {
            Some([left, right]) => [matrix(left.len(), doubles(left, budget)?), matrix(1, doubles(right, budget)?)],
            None => {
                let bond = mps.tensor(0).shape[1];
                let identity = (0..bond * bond).map(|place| f64::from(place % (bond + 1) == 0).into()).collect();
                let identity = matrix(bond, identity);
                [identity.clone(), identity]
            }
        };
        Ok(Chain { matrices, ends, log_factor: mps.factor.to_float(budget)?.norm().ln() })
    }

    /// The logarithm of the error allowed in an amplitude: the sum over the sites of `trace(|L| |A| |R|)`, with the
    /// products L and R on either side, times the roundings of one matrix product.
    pub fn level(&self, row: &[u8], u: f64) -> f64 {
        let matrix = |site: usize| &self.matrices[site % self.matrices.len()][usize::from(row[site])];
        let (mut right, mut bounds) = (self.ends[1].clone(), vec![self.ends[1].moduli.clone()]);
        for site in (1..row.len()).rev() {
            let (product, bound) = matrix(site).times(&right, u);
            bounds.push(bound);
            right = product;
        }
        let (mut left, mut bound, mut logs) = (self.ends[0].clone(), self.ends[0].moduli.clone(), Vec::new());
        for (site, right) in bounds.iter().rev().enumerate() {
            let whole = bound.times(&matrix(site).moduli).times(right);
            let trace: f64 = whole.entries.iter().step_by(whole.columns + 1).sum();
            logs.push(whole.log_scale + (trace * (SLACK + summation(matrix(site).value.columns))).ln());
            (left, bound) = left.times(matrix(site), u);
        }
        let top = logs.iter().copied().fold(f64::MIN, f64::max);
        self.log_factor + u.ln() + top + logs.iter().map(|log| (log - top).exp()).sum::<f64>().ln()
    }
}
