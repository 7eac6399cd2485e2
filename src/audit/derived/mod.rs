//! What a variational code computes from a state. Nothing here knows one kind of model from another: all comes from the
//! state's amplitudes, and from the derivatives of its circuit.

mod local;
mod sums;

pub(super) use sums::configurations;
pub use sums::moments;

use super::circuit::{Circuit, Seed};
use super::hamiltonian::Hamiltonian;
use super::provoke::Draw;
use super::{Reference, Refusal, Rows, State, walk};
use crate::budget::Budget;
use crate::model::{Model, Parameters, Quantity};
use num_complex::Complex64;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

/// About how many products the rows that are chosen for a program may take, in a circuit and in amplitudes.
const CIRCUIT_WORK: usize = 1 << 19;
const AMPLITUDE_WORK: usize = 1 << 28;
const FEWEST_ROWS: usize = 8;

/// What is audited of a model, in place of its amplitudes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Of {
    /// The derivatives of log psi: a row for each configuration, and a column for each parameter
    LogDerivatives,
    /// (H psi)(s)/psi(s) for each configuration
    LocalEnergy,
    /// psi(after)/psi(before), for inputs of the shape [rows, 2, sites]
    Ratios,
    /// The logarithms of those, modulo 2 pi i
    LogRatios,
    /// The mean of H in the normalised state, by a full sum
    Energy,
    /// The variance of H, by a full sum
    Variance,
    /// The gradient of the energy, by a full sum
    EnergyGradient,
    /// The covariance of the log-derivatives, by a full sum
    GeometricTensor,
    /// A sampler's configurations, by a statistical test
    Samples,
}

/// A quantity of a state.
#[derive(Clone)]
pub struct Derived {
    pub(super) of: Of,
    pub(super) state: Arc<State>,
    pub(super) hamiltonian: Option<Hamiltonian>,
    pub(super) parameters: Option<Arc<Parameters>>,
    circuit: Option<Arc<Circuit>>,
    warp: Warp,
    /// What depends on the state alone, and so serves each Hamiltonian that a diagnosis tries.
    memo: Arc<Memo>,
    /// The references of a full sum, which are found together.
    entries: Arc<OnceLock<Vec<Reference>>>,
}

#[derive(Default)]
struct Memo {
    amplitudes: Mutex<FxHashMap<Vec<u8>, Reference>>,
    vector: OnceLock<sums::Vector>,
}

/// A wrong way to make the quantity of the amplitudes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Warp {
    None,
    /// Each ratio of amplitudes is raised to a power.
    Power(f64),
    Modulus,
    Conjugate,
    /// A covariance lacks the product of the means.
    Uncentred,
}

impl Of {
    /// Whether it is of a Hamiltonian.
    pub fn needs_hamiltonian(self) -> bool {
        matches!(self, Of::LocalEnergy | Of::Energy | Of::Variance | Of::EnergyGradient)
    }

    /// Whether it is a sum over all configurations, and so has no inputs.
    pub fn is_full_sum(self) -> bool {
        matches!(self, Of::Energy | Of::Variance | Of::EnergyGradient | Of::GeometricTensor)
    }

    /// Whether an input is two configurations.
    pub fn takes_pairs(self) -> bool {
        matches!(self, Of::Ratios | Of::LogRatios)
    }

    fn needs_derivatives(self) -> bool {
        matches!(self, Of::LogDerivatives | Of::EnergyGradient | Of::GeometricTensor)
    }
}

impl fmt::Display for Of {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(clap::ValueEnum::to_possible_value(self).expect("none is hidden").get_name())
    }
}

impl Derived {
    /// `parameters` is called if the quantity needs them.
    pub fn new(
        of: Of,
        state: State,
        hamiltonian: Option<Hamiltonian>,
        parameters: impl FnOnce() -> Result<Parameters, Refusal>,
        budget: &Budget,
    ) -> Result<Self, Refusal> {
        let parameters = of.needs_derivatives().then(parameters).transpose()?.map(Arc::new);
        let circuit = of.needs_derivatives().then(|| Circuit::new(&state.model, budget)).transpose()?.map(Arc::new);
        let (memo, entries) = Default::default();
        Ok(Derived { of, state: state.into(), hamiltonian, parameters, circuit, warp: Warp::None, memo, entries })
    }

    /// The same quantity of a state whose parts have the same shapes.
    pub(super) fn with_state(&self, state: State, budget: &Budget) -> Option<Self> {
        let circuit = self.circuit.as_ref().map(|_| Circuit::new(&state.model, budget)).transpose().ok()?.map(Arc::new);
        Some(Derived { state: state.into(), circuit, memo: Arc::default(), entries: Arc::default(), ..self.clone() })
    }

    pub(super) fn with_hamiltonian(&self, hamiltonian: Hamiltonian) -> Self {
        Derived { hamiltonian: Some(hamiltonian), entries: Arc::default(), ..self.clone() }
    }

    pub(super) fn with_warp(&self, warp: Warp) -> Self {
        Derived { warp, entries: Arc::default(), ..self.clone() }
    }

    /// What the outputs are, if the references are logarithms.
    pub(super) fn quantity(&self) -> Option<Quantity> {
        self.of.takes_pairs().then_some(if self.of == Of::Ratios { Quantity::Amplitude } else { Quantity::Log })
    }

    fn parameter_count(&self) -> usize {
        self.parameters.as_ref().map_or(0, |parameters| parameters.count())
    }

    /// The shape of the outputs for one input, or of a full sum.
    pub(super) fn shape(&self) -> Vec<usize> {
        vec![
            self.parameter_count();
            usize::from(self.of.needs_derivatives()) + usize::from(self.of == Of::GeometricTensor)
        ]
    }

    /// The entries of a full sum stand for its rows, each with its own place as the input.
    pub(super) fn places(&self) -> Rows {
        Rows::new(Vec::new(), (0..self.shape().iter().product()).map(|place: usize| vec![(place as f64).into()]))
    }

    /// The parameters that a place among the outputs of [`Self::shape`] belongs to.
    pub(super) fn label(&self, place: usize) -> Option<String> {
        let labels = crate::array::position(place, &self.shape())
            .into_iter()
            .map(|at| Some(self.parameters.as_ref()?.label(at)));
        labels.collect::<Option<Vec<_>>>().filter(|labels| !labels.is_empty()).map(|labels| labels.join(" and "))
    }

    /// About how many operations on balls one row takes, or a full sum.
    pub(super) fn cost(&self) -> f64 {
        let (terms, gates) = (
            self.hamiltonian.as_ref().map_or(1, Hamiltonian::row_length),
            self.circuit.as_ref().map_or(0, |circuit| circuit.size),
        );
        if self.swept().is_some() {
            16.0 * self.state.model.entries().count() as f64
        } else if self.of.is_full_sum() {
            self.state.count() * (terms / 8 + gates + 16) as f64
        } else {
            (16 * terms + gates) as f64
        }
    }

    /// Of configurations that provoke faults, as many as are quick to certify, as rows for this quantity.
    pub(super) fn chosen(&self, mut rows: Rows) -> Result<Rows, Refusal> {
        let (state, hamiltonian) = (&self.state, self.hamiltonian.as_ref());
        if let Some(basis) = hamiltonian.filter(|own| own.is_restricted).and_then(|own| own.basis.as_ref()) {
            let states = (0..basis.count()).step_by(basis.count().div_ceil(1 << 12)).map(|at| narrow(&basis.state(at)));
            let spins = |row: Vec<u8>| state.spins(&row).map(Complex64::from).collect();
            rows = Rows::new(rows.shape, states.filter(|row| state.has(row)).map(spins));
        }
        let most = match (&self.circuit, hamiltonian) {
            (Some(circuit), _) => CIRCUIT_WORK / circuit.size,
            (_, Some(own)) => AMPLITUDE_WORK / (own.row_length() + 1) / (state.model.entries().count() + (1 << 12)),
            _ => usize::MAX,
        };
        let rows = rows.thinned(most.max(FEWEST_ROWS));
        if !self.of.takes_pairs() {
            return Ok(rows);
        }
        let (mut draw, indices) = (Draw::default(), state.indices(rows.entries())?);
        let pair = |before: &[u8]| {
            let after = walk::step(state, before, &mut draw)?;
            Some(state.spins(before).chain(state.spins(&after)).map(Complex64::from).collect())
        };
        Ok(Rows::new(vec![2, rows.width()], indices.chunks(rows.width()).filter_map(pair)))
    }

    pub(super) fn references(&self, rows: &Rows, u: f64, budget: &Budget) -> Result<Vec<Reference>, Refusal> {
        if self.of.is_full_sum() {
            if self.entries.get().is_none() {
                self.entries.set(self.full_sums(u, budget)?).ok();
            }
            let entries = self.entries.get().expect("it was just set");
            return Ok(rows.entries().iter().map(|place| entries[place.re as usize].clone()).collect());
        }
        let indices = self.state.indices(rows.entries())?;
        match (&self.hamiltonian, &self.circuit, &self.parameters) {
            (Some(hamiltonian), ..) => self.local_energies(hamiltonian, &indices, u, budget),
            (_, Some(circuit), Some(parameters)) => {
                let has_zeros = matches!(&self.state.model, Model::Jastrow(jastrow) if jastrow.total.is_some());
                let each = |row: &[u8]| match circuit.derivatives(row, Seed::Logarithm, parameters, u, budget) {
                    Ok(Some(found)) if !has_zeros || self.state.gap(row) == 0.0 => {
                        found.into_iter().map(|(value, allowance)| Reference::known(value, allowance)).collect()
                    }
                    Ok(_) => vec![Reference::Excused; parameters.count()],
                    Err(stop) => vec![Reference::Open(stop.to_string()); parameters.count()],
                };
                Ok(indices.par_chunks(rows.width()).flat_map_iter(each).collect())
            }
            _ => self.ratios(&indices, u, budget),
        }
    }
}

fn narrow(state: &[u32]) -> Vec<u8> {
    state.iter().map(|&index| index as u8).collect()
}

pub(super) fn wide(row: &[u8]) -> Vec<u32> {
    row.iter().map(|&index| index.into()).collect()
}
