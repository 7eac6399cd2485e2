//! Spaces of vectors over the fractions of the coefficients, and the check that one is invariant.
//!
//! Nothing is divided. A vector counts as in the space if some product of pivots times it is a combination of the basis,
//! so the value of each word, times such a product, is 0. That makes the value 0 for one of two reasons:
//!
//! - No pivot is 0 anywhere under the hypotheses.
//! - No equation is assumed, so forms are a ring in which a sum of products is 0 only if it is for all values of the atoms.
//!   That ring is free over the polynomials in the atoms without a period, and one of those is no divisor of zero. Then the
//!   value is the form 0, at the zeros of the pivots too.

use super::Automaton;
use super::series::collected;
use crate::evaluate::Context;
use crate::number::{Form, Signs};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// The entries that are not 0, by state.
pub type Vector = BTreeMap<usize, Form>;

/// The span of some vectors, each of which has a pivot.
pub struct Space {
    context: Context,
    /// Each vector, after the state of its pivot. Vectors are reduced best if none has the pivot of an earlier one.
    pub basis: Vec<(usize, Vector)>,
    places: FxHashMap<usize, usize>,
}

/// One vector for each letter.
pub(super) fn by_letter(edges: impl IntoIterator<Item = (usize, usize, Form)>) -> Vec<Vector> {
    let mut vectors = BTreeMap::<usize, Vector>::new();
    for ((letter, state), form) in collected(edges.into_iter().map(|(letter, state, form)| ((letter, state), form))) {
        vectors.entry(letter).or_default().insert(state, form);
    }
    vectors.into_values().collect()
}

impl Space {
    /// The space of 0 alone.
    pub fn new(context: Context) -> Space {
        Space { context, basis: Vec::new(), places: FxHashMap::default() }
    }

    /// Adds a vector that has an entry at `pivot`.
    pub fn push(&mut self, pivot: usize, vector: Vector) {
        self.places.insert(pivot, self.basis.len());
        self.basis.push((pivot, vector));
    }

    fn pivots_that_may_vanish(&self) -> impl Iterator<Item = &Form> {
        let pivots = self.basis.iter().map(|(pivot, vector)| &vector[pivot]);
        pivots.filter(|pivot| !self.context.signs(pivot).within(Signs::NONZERO))
    }

    /// A pivot that may be 0, unless one of the two reasons above applies.
    pub fn doubtful_pivot(&self) -> Option<&Form> {
        let is_regular = |(pivot, vector): &(usize, Vector)| {
            let numerator = self.context.fraction(&vector[pivot]).0;
            !numerator.is_zero() && numerator.atoms().into_iter().all(|atom| atom.data().period.is_none())
        };
        let first = self.pivots_that_may_vanish().next();
        first.filter(|_| !self.context.equations().is_empty() || !self.basis.iter().all(is_regular))
    }

    /// A product of pivots times the vector, less a combination of the basis.
    pub fn reduced(&self, mut vector: Vector) -> Vector {
        let mut pending = BTreeSet::from_iter(vector.keys().filter_map(|state| self.places.get(state).copied()));
        while let Some(place) = pending.pop_first() {
            let (pivot, row) = &self.basis[place];
            let Some(mut factor) = vector.remove(pivot).map(|entry| -entry) else { continue };
            match &row[pivot] {
                lead if lead.as_rational().is_some_and(|lead| lead == 1) => {}
                lead if let Some(quotient) = factor.quotient(lead).filter(|quotient| quotient * lead == factor) => {
                    factor = quotient
                }
                lead => vector.values_mut().for_each(|entry| *entry = &*entry * lead),
            }
            for (&state, entry) in row.iter().filter(|entry| entry.0 != pivot) {
                let sum = Form::sum(vector.remove(&state).into_iter().chain([&factor * entry]));
                vector.extend((!sum.is_zero()).then_some((state, sum)));
                pending.extend(self.places.get(&state).filter(|&&later| later > place));
            }
        }
        let entries = vector.into_iter().map(|(state, entry)| (state, self.context.normal(&entry)));
        entries.filter(|entry| !entry.1.is_zero()).collect()
    }
}

impl Automaton {
    /// How many states it has.
    pub fn size(&self) -> usize {
        self.edges.len()
    }

    /// What each letter makes of a vector, but for those that make it 0.
    pub fn images(&self, vector: &Vector) -> Vec<Vector> {
        let steps = vector.iter().flat_map(|(&state, x)| self.edges[state].iter().map(move |edge| (edge, x)));
        by_letter(steps.map(|((letter, to, c), x)| (*letter, *to, x * c)))
    }

    /// The value of a vector, if the chain ends here.
    pub fn value(&self, vector: &Vector) -> Form {
        let ending = vector.iter().filter(|entry| !self.ends[*entry.0].is_zero());
        self.context.normal(&Form::sum(ending.map(|(&state, entry)| entry * &self.ends[state])))
    }

    /// Whether the space shows that each word has the value 0.
    pub(crate) fn check(&self, space: &Space) -> Result<(), &'static str> {
        let context = self.context;
        if space.doubtful_pivot().is_some() {
            return Err("a pivot may be 0");
        }
        let never_vanish = space.pivots_that_may_vanish().next().is_none();
        let vectors = || space.basis.iter().map(|row| &row.1);
        if vectors().any(|vector| vector.keys().any(|&state| state >= self.size())) {
            return Err("there is no such state");
        }
        let is_zero = |value: Form| value.is_zero() || never_vanish && context.signs(&value) == Signs::ZERO;
        if !vectors().all(|vector| is_zero(self.value(vector))) {
            return Err("a vector of the space has a value");
        }
        let mut reached = self.starts.iter().cloned().chain(vectors().flat_map(|vector| self.images(vector)));
        reached.all(|vector| space.reduced(vector).is_empty()).then_some(()).ok_or("the space is not invariant")
    }
}
