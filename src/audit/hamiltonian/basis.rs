//! An ordered list of states, each given by the index of every site's value.

use crate::budget::{Budget, Stop};
use crate::spectrum::Pattern;
use rustc_hash::FxHashMap;

/// A site, and the index of its new value.
pub type Change = (usize, u32);

pub struct Basis {
    sizes: Vec<usize>,
    form: Form,
}

enum Form {
    /// All states, with the first site slowest. These are the sites' strides.
    Whole(Vec<usize>),
    /// The states end to end, and the place of each.
    Listed(Vec<u32>, FxHashMap<Box<[u32]>, u32>),
}

impl Basis {
    pub fn whole(sizes: &[usize]) -> Result<Self, Stop> {
        if sizes.iter().map(|&size| size as f64).product::<f64>() > Pattern::MAX_SIDE as f64 {
            return Err(Pattern::too_large());
        }
        let strides = (0..sizes.len()).map(|site| sizes[site + 1..].iter().product()).collect();
        Ok(Basis { sizes: sizes.into(), form: Form::Whole(strides) })
    }

    pub fn listed(sizes: &[usize], states: Vec<u32>, budget: &Budget) -> Result<Self, Stop> {
        budget.allow(8 * states.len() as u128 + 64 * (states.len() / sizes.len()) as u128)?;
        let places = states.chunks(sizes.len()).map(Box::from).zip(0..).collect();
        Ok(Basis { sizes: sizes.into(), form: Form::Listed(states, places) })
    }

    pub fn count(&self) -> usize {
        match &self.form {
            Form::Whole(_) => self.sizes.iter().product(),
            Form::Listed(states, _) => states.len() / self.sizes.len(),
        }
    }

    pub fn state(&self, place: usize) -> Vec<u32> {
        match &self.form {
            Form::Whole(strides) => strides
                .iter()
                .zip(&self.sizes)
                .map(|(&stride, &size)| place as u32 / stride as u32 % size as u32)
                .collect(),
            Form::Listed(states, _) => states[place * self.sizes.len()..][..self.sizes.len()].into(),
        }
    }

    pub fn find(&self, state: &[u32]) -> Option<usize> {
        match &self.form {
            Form::Whole(strides) => {
                Some(state.iter().zip(strides).map(|(&index, stride)| index as usize * stride).sum())
            }
            Form::Listed(_, places) => places.get(state).map(|&place| place as usize),
        }
    }

    /// Where some changes lead from the state at a place.
    pub fn after(&self, state: &[u32], place: usize, changes: &[Change]) -> Option<usize> {
        let Form::Whole(strides) = &self.form else { return self.find(&changed(state, changes)) };
        let step =
            |place, &(site, to): &Change| place + to as usize * strides[site] - state[site] as usize * strides[site];
        Some(changes.iter().fold(place, step))
    }
}

pub fn changed(state: &[u32], changes: &[Change]) -> Vec<u32> {
    let mut state = state.to_vec();
    changes.iter().for_each(|&(site, to)| state[site] = to);
    state
}
