//! Sums over all configurations, from one Gram matrix.
//!
//! Its columns are the state, H times the state, and the state's derivative with respect to each parameter. With the state
//! normalised, the *covariance* of two columns is `<a|b> - <a|psi> <psi|b>`. That of H's column with itself is the variance,
//! that of a derivative with H's is half the gradient, and those of the derivatives are the geometric tensor.
//!
//! **The allowance.** Let a column have the norm n, and the errors allowed in its entries the norm m. By Cauchy and Schwarz
//! a product of two columns moves by at most `n m' + m n'`, and by `2 m0 n n'` through the norm of the state. The product
//! of the means moves by as much, and a program may weigh ratios by probabilities, which meets each error twice. A sum of
//! K terms adds `8 + K/2` roundings of `n n'`.

use super::{Derived, Of, Warp, narrow};
use crate::audit::circuit::Seed;
use crate::audit::hamiltonian::{Basis, Disc, Hamiltonian};
use crate::audit::open_chain::{OpenChain, swept};
use crate::audit::{PREC, Reference, Refusal, SLACK, State, exponential, summation};
use crate::budget::{Budget, Stop};
use crate::linalg::enclosed::Products;
use crate::model::Mps;
use crate::number::doubles::{ROUNDING, exponent_of, two_to};
use crate::number::{Ball, Rational, RealBall, from_dense};
use certensor_dense::Dense;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::f64::consts::LN_2;

/// The rows, and the entries, that are held in balls at one time.
const ROWS: usize = 1 << 15;
const ENTRIES: usize = 1 << 18;
const MOST_CONFIGURATIONS: f64 = (1 << 24) as f64;
const BITS: u32 = 100;
/// The Gram matrix is enclosed in norm, so each entry is allowed this share of a rounding of its trace.
const OF_TRACE: f64 = 1.0 / 1024.0;

/// A value, and the error allowed in it.
type Allowed = (Disc, f64);

/// Every amplitude, over `2^exponent`.
pub(super) struct Vector {
    basis: Basis,
    amplitudes: Vec<Allowed>,
    exponent: i64,
}

/// The first columns of the Gram matrix, for the normalised state.
struct Gram {
    entries: Vec<Ball>,
    columns: usize,
    /// The norm of each column, and that of its errors.
    norms: Vec<[f64; 2]>,
    /// The roundings of one sum, times the round-off.
    in_sum: f64,
    floor: f64,
    /// H was divided by 2 to this power.
    scale: i64,
}

/// The configurations that a state has, among those of an operator if that has only some.
pub(in crate::audit) fn configurations(
    state: &State,
    hamiltonian: Option<&Hamiltonian>,
    budget: &Budget,
) -> Result<Basis, Stop> {
    let sites = state.model.visible();
    let sizes = Vec::from_iter(sites.iter().map(Vec::len));
    if let Some(basis) = hamiltonian.filter(|own| own.is_restricted).and_then(|own| own.basis.as_ref()) {
        let states = (0..basis.count()).map(|at| basis.state(at)).filter(|row| state.gap(&narrow(row)) == 0.0);
        return Basis::listed(&sizes, states.flatten().collect(), budget);
    }
    if state.count() > MOST_CONFIGURATIONS {
        return Err(Stop::Limit(format!("a full sum has {:.1e} configurations, and may have 2^24", state.count())));
    }
    let Some(total) = state.total() else { return Basis::whole(&sizes) };
    budget.allow(state.count() as u128 * (12 * sites.len() + 128) as u128)?;
    // The sums that the sites from each on can have.
    let mut reach = vec![FxHashSet::from_iter([Rational::ZERO])];
    for values in sites.iter().rev() {
        reach.push(reach[reach.len() - 1].iter().flat_map(|sum| values.iter().map(move |value| sum + value)).collect());
    }
    let (mut states, mut stack) = (Vec::new(), vec![(Vec::new(), total.clone())]);
    while let Some((start, rest)) = stack.pop() {
        let Some(values) = sites.get(start.len()) else {
            states.extend(start);
            continue;
        };
        let steps = values.iter().enumerate().rev().map(|(index, value)| (index as u32, &rest - value));
        let open = steps.filter(|(_, rest)| reach[sites.len() - 1 - start.len()].contains(rest));
        stack.extend(open.map(|(index, rest)| ([&start[..], &[index]].concat(), rest)));
    }
    Basis::listed(&sizes, states, budget)
}

impl Vector {
    /// Without a round-off, no time is spent on allowances.
    fn new(state: &State, hamiltonian: Option<&Hamiltonian>, u: Option<f64>, budget: &Budget) -> Result<Self, Refusal> {
        let (basis, mut found) = (configurations(state, hamiltonian, budget)?, Vec::new());
        budget.allow(128 * basis.count() as u128)?;
        for start in (0..basis.count()).step_by(ROWS) {
            let rows = Vec::from_iter((start..basis.count().min(start + ROWS)).flat_map(|at| narrow(&basis.state(at))));
            let split = |reference: Reference| {
                let (amplitude, level) = match reference {
                    Reference::Known { value, allowance } => {
                        (exponential(&value), value.re().mid_f64() + allowance.exp_m1().ln())
                    }
                    Reference::Vanishing { amplitude, level } => (amplitude, level),
                    Reference::Open(reason) => return Err(Stop::Limit(reason)),
                    _ => (Ball::unknown(), 0.0),
                };
                Ok((Disc::split(&amplitude).ok_or(Stop::Limit("an amplitude has no enclosure".into()))?, level))
            };
            let references = state.references(&rows, u.unwrap_or(ROUNDING), Some(&|_, _, _| u.is_none()), budget)?;
            budget.poll()?;
            found.extend(references.into_par_iter().map(split).collect::<Result<Vec<_>, _>>()?);
            budget.report_progress(found.len() as f32 / basis.count() as f32);
        }
        let exponent = found.iter().map(|((_, exponent), _)| *exponent).max().filter(|&top| top > i64::MIN / 2);
        let exponent = exponent.ok_or_else(|| "the state is 0, so it cannot be normalised".to_owned())?;
        let scaled = |((disc, own), level): ((Disc, i64), f64)| {
            (disc.times_two_to(own - exponent), (level - exponent as f64 * LN_2).exp())
        };
        Ok(Vector { basis, amplitudes: found.into_iter().map(scaled).collect(), exponent })
    }

    /// An entry of H times the state, and the sum of the moduli in its row.
    fn applied(&self, hamiltonian: &Hamiltonian, row: usize, u: f64) -> Result<(Allowed, f64), Refusal> {
        let (state, own) = (self.basis.state(row), self.amplitudes[row].0.size());
        let (mut sum, mut error, mut terms, mut count) = (Disc::default(), u * hamiltonian.floor * own, 0.0, 0);
        let (mut moduli, mut leaves) = (0.0, false);
        hamiltonian.row(&state, |changes, entry, roundings| match self.basis.after(&state, row, changes) {
            Some(column) => {
                let (amplitude, allowed) = self.amplitudes[column];
                (sum, error) =
                    (sum + entry * amplitude, error + entry.size() * allowed + u * roundings * amplitude.size());
                (terms, count, moduli) = (terms + entry.size() * amplitude.size(), count + 1, moduli + entry.size());
            }
            None => leaves |= !entry.may_be_zero(),
        });
        if leaves {
            return Err("the Hamiltonian leads out of the state's sector, or out of its own basis".to_owned().into());
        }
        Ok(((sum, error + u * (SLACK + summation(count)) * terms), moduli))
    }
}

impl Gram {
    /// `more` gives the entries of a row beyond those of the state and of H. Only so many `columns` are formed.
    fn new(
        vector: &Vector,
        hamiltonian: Option<&Hamiltonian>,
        (count, more): (usize, &(dyn Fn(usize) -> Result<Vec<Allowed>, Stop> + Sync)),
        columns: usize,
        u: f64,
        budget: &Budget,
    ) -> Result<Self, Refusal> {
        let (rows, products) = (vector.amplitudes.len(), Products::new(BITS, budget));
        let apply =
            |own| (0..rows).into_par_iter().map(|row| vector.applied(own, row, u)).collect::<Result<Vec<_>, _>>();
        let applied = hamiltonian.map(apply).transpose()?.unwrap_or_default();
        let scale = exponent_of(applied.iter().map(|(_, moduli)| *moduli).fold(1e-200, f64::max));
        let width = 1 + usize::from(hamiltonian.is_some()) + count;
        budget.allow((width * columns) as u128 * 1024)?;
        let (mut sum, mut squares): (Option<Dense>, _) = (None, vec![[0.0; 2]; width]);
        let step = (ENTRIES / width).max(64);
        for start in (0..rows).step_by(step) {
            let line = |row: usize| {
                let of_energy =
                    applied.get(row).map(|((entry, error), _)| (entry.times_two_to(-scale), error * two_to(-scale)));
                Ok([vector.amplitudes[row]].into_iter().chain(of_energy).chain(more(row)?).collect())
            };
            let lines: Vec<Vec<Allowed>> =
                (start..rows.min(start + step)).into_par_iter().map(line).collect::<Result<_, Stop>>()?;
            for (at, (entry, error)) in lines.iter().flat_map(|line| line.iter().enumerate()) {
                squares[at] = [squares[at][0] + entry.high.norm_sqr(), squares[at][1] + error * error];
            }
            let block = |count: usize| {
                let entries = Vec::from_iter(lines.iter().flat_map(|line| &line[..count]).map(|(entry, _)| *entry));
                Disc::dense([lines.len(), count], &entries, products.planes)
            };
            let part = products.times(&block(width).adjoint(), &block(columns))?;
            sum = Some(sum.map_or(part.clone(), |sum| products.plus(&sum, &part)));
        }
        let entries = Vec::from_iter(from_dense(&sum.expect("the state has a configuration"), PREC));
        let (inverse, weight) = (RealBall::one().div(entries[0].re(), PREC), squares[0][0]);
        let entries = entries.iter().map(|entry| entry.scale(&inverse, PREC)).collect();
        let floor = OF_TRACE * u * squares.iter().map(|[square, _]| square).sum::<f64>() / weight;
        let norms = squares.into_iter().map(|pair| pair.map(|square| (square / weight).sqrt())).collect();
        Ok(Gram { entries, columns, norms, in_sum: u * (SLACK + summation(rows)), floor, scale })
    }

    fn product(&self, a: usize, b: usize) -> &Ball {
        &self.entries[a * self.columns + b]
    }

    fn covariance(&self, a: usize, b: usize) -> Ball {
        self.product(a, b).sub(&self.product(a, 0).mul(&self.product(b, 0).conj(), PREC), PREC)
    }

    fn allowance(&self, a: usize, b: usize) -> f64 {
        let [[n, m], [other_n, other_m], [_, of_state]] = [a, b, 0].map(|column| self.norms[column]);
        4.0 * (n * other_m + m * other_n + m * other_m)
            + (4.0 * of_state + 2.0 * self.in_sum) * n * other_n
            + self.floor
    }

    fn energy(&self) -> RealBall {
        self.product(0, 1).re().times_two_to(self.scale)
    }

    fn variance(&self) -> RealBall {
        self.covariance(1, 1).re().max(&RealBall::zero()).times_two_to(2 * self.scale)
    }
}

/// The mean and the variance of a Hermitian operator in a state.
pub fn moments(state: &State, hamiltonian: &Hamiltonian, budget: &Budget) -> Result<[RealBall; 2], Refusal> {
    let vector = Vector::new(state, Some(hamiltonian), None, budget)?;
    let gram = Gram::new(&vector, Some(hamiltonian), (0, &|_| Ok(Vec::new())), 2, ROUNDING, budget)?;
    Ok([gram.energy(), gram.variance()])
}

impl Derived {
    /// The MPS and the Hamiltonian, if this is a mean or a variance that a sweep gives.
    pub(super) fn swept(&self) -> Option<(&Mps, &Hamiltonian)> {
        let hamiltonian = self.hamiltonian.as_ref().filter(|_| matches!(self.of, Of::Energy | Of::Variance))?;
        Some((swept(&self.state.model, self.state.sector.as_ref(), hamiltonian)?, hamiltonian))
    }

    pub(super) fn full_sums(&self, u: f64, budget: &Budget) -> Result<Vec<Reference>, Refusal> {
        let (hamiltonian, count) = (self.hamiltonian.as_ref(), self.parameter_count());
        if let Some((mps, hamiltonian)) = self.swept() {
            let chain = OpenChain::new(mps, self.state.sector.as_ref(), budget)?;
            let ([energy, variance], norm) = (chain.moments(hamiltonian)?, hamiltonian.norm());
            // A variance is a difference of two means of operators whose norm is the square.
            let (value, size) = match (self.of, self.warp) {
                (Of::Energy, _) => (energy, norm),
                (_, Warp::Uncentred) => (variance.add(&energy.square(PREC), PREC), norm * norm),
                _ => (variance, 2.0 * norm * norm),
            };
            return Ok(vec![Reference::known(Ball::real(value), u * chain.roundings(mps) * size)]);
        }
        if self.memo.vector.get().is_none() {
            self.memo.vector.set(Vector::new(&self.state, hamiltonian, Some(u), budget)?).ok();
        }
        let vector = self.memo.vector.get().expect("it was just set");
        let derivatives = |row: usize| {
            let (Some(circuit), Some(parameters)) = (&self.circuit, &self.parameters) else { return Ok(Vec::new()) };
            let state = narrow(&vector.basis.state(row));
            let found = circuit.derivatives(&state, Seed::Scaled(vector.exponent), parameters, u, budget)?;
            // A program has a derivative as the amplitude times that of its logarithm.
            let (amplitude, allowed) = vector.amplitudes[row];
            let share = (allowed / amplitude.high.norm()).min(1.0);
            let each =
                |(slope, error): (Ball, f64)| Disc::of(&slope).map(|slope| (slope, error + share * slope.size()));
            let found = found.and_then(|found| found.into_iter().map(each).collect());
            found.ok_or(Stop::Limit("a derivative has no enclosure within the range of doubles".into()))
        };
        let columns = if self.of == Of::GeometricTensor { 1 + count } else { 2 };
        let gram = Gram::new(vector, hamiltonian, (count, &derivatives), columns, u, budget)?;
        let is_real = |at: usize| self.parameters.as_ref().is_some_and(|parameters| parameters.block(at).is_real);
        // The covariance of two columns times a power of two, and its real part if they are for real parameters.
        let entry = |a: usize, b: usize, twos: i64, is_real: bool| {
            let value = if self.warp == Warp::Uncentred { gram.product(a, b).clone() } else { gram.covariance(a, b) };
            let value = if is_real { Ball::real(value.re().clone()) } else { value };
            Reference::known(value.times_two_to(twos), gram.allowance(a, b) * two_to(twos))
        };
        Ok(match self.of {
            Of::Energy => vec![Reference::known(Ball::real(gram.energy()), gram.allowance(0, 1) * two_to(gram.scale))],
            Of::Variance => vec![entry(1, 1, 2 * gram.scale, true)],
            Of::EnergyGradient => (0..count).map(|at| entry(2 + at, 1, gram.scale + 1, is_real(at))).collect(),
            _ => (0..count * count)
                .into_par_iter()
                .map(|at| entry(1 + at / count, 1 + at % count, 0, is_real(at / count) && is_real(at % count)))
                .collect(),
        })
    }
}
