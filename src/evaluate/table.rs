//! The values of a term at each assignment of its variables.

use super::scalar::Scalar;
use crate::budget::{Budget, Stop};
use crate::term::{Terms, Var};
use smallvec::SmallVec;

/// Variables, slowest first.
pub(super) type Scope = SmallVec<[Var; 4]>;

/// Row-major values over variables that are sorted by age.
#[derive(Clone, Debug)]
pub(super) struct Table {
    pub scope: Scope,
    pub values: SmallVec<[Scalar; 1]>,
}

impl Table {
    pub fn constant(value: Scalar) -> Table {
        Table { scope: Scope::new(), values: [value].into() }
    }

    /// For each assignment of `over`, which has all of the table's variables, the place of its value.
    pub fn places(&self, over: &[Var], terms: &Terms) -> Vec<u32> {
        let mut places = Vec::with_capacity(terms.count(over) as usize);
        places.push(0);
        for &variable in over.iter().rev() {
            let place = self.scope.iter().position(|&own| own == variable);
            let stride = place.map_or(0, |place| terms.count(&self.scope[place + 1..]) as u32);
            let block = places.len();
            for value in 1..terms.size(variable) as u32 {
                places.extend_from_within(..block);
                let start = places.len() - block;
                places[start..].iter_mut().for_each(|place| *place += value * stride);
            }
        }
        places
    }

    /// The values at each assignment of `over`.
    pub fn spread(&self, over: &[Var], terms: &Terms) -> impl Iterator<Item = &Scalar> + use<'_> {
        self.places(over, terms).into_iter().map(|place| &self.values[place as usize])
    }

    /// `combine` of the corresponding values of some tables.
    pub fn zip<const N: usize>(
        tables: [&Table; N],
        terms: &Terms,
        budget: &Budget,
        mut combine: impl FnMut([&Scalar; N]) -> Result<Scalar, Stop>,
    ) -> Result<Table, Stop> {
        if tables.iter().all(|table| table.scope.is_empty()) {
            return combine(tables.map(|table| &table.values[0])).map(Table::constant);
        }
        let mut scope: Scope = tables.iter().flat_map(|table| table.scope.iter().copied()).collect();
        scope.sort_unstable();
        scope.dedup();
        let places = tables.map(|table| (table.scope != scope).then(|| table.places(&scope, terms)));
        let count = terms.count(&scope) as usize;
        let mut values = SmallVec::with_capacity(count);
        for entry in 0..count {
            if entry % 64 == 63 {
                budget.poll()?;
            }
            let value = |k: usize| &tables[k].values[places[k].as_ref().map_or(entry, |places| places[entry] as usize)];
            values.push(combine(std::array::from_fn(value))?);
        }
        Ok(Table { scope, values })
    }
}
