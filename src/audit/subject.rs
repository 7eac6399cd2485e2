//! What outputs are values of, and how each kind of subject takes its rows and gives their references.

use super::judge::Judge;
use super::outputs::{self, Output};
use super::{Derived, Function, Of, Reference, Refusal, Rows, State, paced};
use crate::array::{Floats, position};
use crate::budget::Budget;
use crate::model::Quantity;
use num_complex::Complex64;
use std::f64::consts::TAU;
use std::sync::Arc;

/// The rows of the first batch, and the same where a sweep takes them, which is quick once it has its tables.
const FIRST_BATCH: usize = 64;
const FIRST_SWEEP: usize = 1 << 13;
/// The rows times the weights of a sweep that takes a fraction of a second.
const QUICK_SWEEP: usize = 1 << 30;

/// What the outputs are meant to be values of.
#[derive(Clone)]
pub enum Subject {
    /// A model's amplitude, or its logarithm.
    State(Arc<State>),
    /// Another quantity of a model.
    Derived(Box<Derived>),
    /// A function of a claims file.
    Function(Function),
}

impl Subject {
    /// Cuts an array into this subject's rows. For a function the outputs tell which axes are the argument's.
    pub fn rows(&self, inputs: &Floats, outputs: Option<&Floats>, budget: &Budget) -> Result<Rows, Refusal> {
        if let Some(sum) = self.full_sum() {
            return match inputs.re.is_empty() {
                true => Ok(sum.places()),
                false => Err(format!("the {} is a sum over all configurations, and takes no inputs", sum.of).into()),
            };
        }
        if inputs.re.is_empty() {
            return Err("there are no inputs".to_owned().into());
        }
        if let Some(place) = inputs.entries().position(|entry| !entry.is_finite()) {
            return Err(format!("the input at {:?} is infinite or NaN", position(place, &inputs.shape)).into());
        }
        let (shape, (printing, roundings)) = match self {
            Subject::Function(function) => (function.row_shape(inputs, outputs, budget)?, outputs::roundings(inputs)),
            _ => (self.row_shape(), Default::default()),
        };
        let mut rows = Rows::new(shape, []);
        rows.float = inputs.float;
        let Some(state) = self.state() else {
            let mut rows = rows.like(inputs.entries());
            (rows.printing, rows.roundings) = (printing, roundings);
            return Ok(rows);
        };
        match rows.shape[..] {
            [2, sites] if !inputs.shape.ends_with(&rows.shape) && inputs.shape.last() != Some(&(2 * sites)) => {
                let found = &inputs.shape;
                return Err(format!("ratios need inputs of the shape [rows, 2, {sites}], not {found:?}").into());
            }
            [2, _] => {}
            _ => drop(state.row_shape(&inputs.shape)?),
        }
        rows.of_spins(state, inputs.entries())
    }

    /// Whether these outputs are an array for each row, or a full sum, so that their columns are no table's.
    pub fn gives_arrays(&self, inputs: &Floats, outputs: &Floats, budget: &Budget) -> bool {
        match self {
            Subject::State(_) => false,
            Subject::Derived(derived) => derived.of != Of::LocalEnergy,
            Subject::Function(_) => {
                self.rows(inputs, Some(outputs), budget).is_ok_and(|rows| !self.value_shape(&rows, budget).is_empty())
            }
        }
    }

    /// For a model, the shape of one input.
    pub(super) fn row_shape(&self) -> Vec<usize> {
        let pair = self.derived().filter(|derived| derived.of.takes_pairs()).map(|_| 2);
        pair.into_iter().chain(self.state().map(|state| state.values.len())).collect()
    }

    /// The shape of the outputs for one row.
    pub(super) fn value_shape(&self, rows: &Rows, budget: &Budget) -> Vec<usize> {
        match self {
            Subject::Derived(derived) if !derived.of.is_full_sum() => derived.shape(),
            Subject::Function(function) => function.value_shape(&rows.shape, rows.row(0), budget).unwrap_or_default(),
            _ => Vec::new(),
        }
    }

    /// The state whose configurations the rows are made of.
    pub(super) fn state(&self) -> Option<&State> {
        match self {
            Subject::State(state) => Some(state),
            Subject::Derived(derived) if !derived.of.is_full_sum() => Some(&derived.state),
            _ => None,
        }
    }

    /// The state whose amplitudes the outputs are.
    pub(super) fn amplitudes(&self) -> Option<&State> {
        if let Subject::State(state) = self { Some(state) } else { None }
    }

    pub(super) fn derived(&self) -> Option<&Derived> {
        if let Subject::Derived(derived) = self { Some(derived) } else { None }
    }

    pub(super) fn full_sum(&self) -> Option<&Derived> {
        self.derived().filter(|derived| derived.of.is_full_sum())
    }

    /// The state of any quantity of a model.
    pub(super) fn model(&self) -> Option<&State> {
        self.amplitudes().or(self.derived().map(|derived| &*derived.state))
    }

    /// What the outputs are, if the references are logarithms.
    pub(super) fn quantity(&self) -> Option<Quantity> {
        self.amplitudes().map(|state| state.quantity).or(self.derived().and_then(Derived::quantity))
    }

    /// The place of an output among those of its row, or of a full sum.
    pub(super) fn column(&self, row: &[Complex64], entry: usize) -> usize {
        if self.full_sum().is_some() { row[0].re as usize } else { entry }
    }

    /// A name for that place, if there is more than one.
    pub(super) fn label(&self, column: usize, shape: &[usize]) -> Option<String> {
        match self {
            Subject::Derived(derived) => derived.label(column),
            _ => (!shape.is_empty()).then(|| format!("{:?}", position(column, shape))),
        }
    }

    /// A number for the kind of place, which a slip may well be confined to: an array of parameters, or a diagonal.
    pub(super) fn region(&self, column: usize) -> usize {
        match self.derived().map(|derived| (derived.of, &derived.parameters)) {
            Some((Of::GeometricTensor, Some(parameters))) => {
                usize::from(!column.is_multiple_of(parameters.count() + 1))
            }
            Some((_, Some(parameters))) => parameters.block(column).places.start,
            _ => column,
        }
    }

    pub(super) fn region_words(&self, region: usize, shape: &[usize]) -> String {
        match self.derived().map(|derived| (derived.of, &derived.parameters)) {
            Some((Of::GeometricTensor, _)) => ["on the diagonal", "off the diagonal"][region].into(),
            Some((_, Some(parameters))) => format!("for {}", parameters.block(region).name),
            _ => format!("at {:?}", position(region, shape)),
        }
    }

    /// One for each output. The row `first` is done first. Those that the budget does not reach are open.
    pub(super) fn references(
        &self,
        rows: &Rows,
        judge: &Judge,
        outputs: &[Output],
        first: usize,
        budget: &Budget,
    ) -> Result<Vec<Reference>, Refusal> {
        let (width, u) = (judge.width, judge.float.unit_roundoff());
        budget.allow(outputs.len() as u128 * 1024)?;
        if let Some(sum) = self.full_sum() {
            return sum.references(rows, u, budget);
        }
        let length = match self.amplitudes().filter(|state| state.is_swept()) {
            Some(state) => FIRST_SWEEP.max(QUICK_SWEEP / state.model.entries().count()),
            None => FIRST_BATCH,
        };
        paced::references([rows.count(), width], first, length, budget, |batch, budget| {
            let outputs = Vec::from_iter(batch.iter().flat_map(|&row| &outputs[row * width..][..width]).copied());
            match self {
                Subject::State(state) => {
                    // This is in doubles, and only chooses which allowance the judge is given.
                    let is_enough = |row: usize, log: Complex64, allowance: f64| {
                        let (output, gap) = (outputs[row].value, outputs[row].value - log);
                        let gap = gap.re.abs() + (gap.im - TAU * (gap.im / TAU).round()).abs();
                        gap + 4.0 * f64::EPSILON * (output.l1_norm() + log.l1_norm()) < allowance
                    };
                    let indices = rows.indices(state, batch.iter().copied())?;
                    state.references(&indices, u, judge.is_hasty.then_some(&is_enough), budget)
                }
                Subject::Derived(derived) => derived.references(&rows.select(batch), u, budget),
                Subject::Function(function) => Ok(function.references(&rows.select(batch), judge, &outputs, budget)),
            }
        })
    }
}
