//! The values of a term at each assignment of its variables.

use crate::budget::{Budget, Stop};
use crate::evaluate::Scalar;
use crate::term::{Terms, Var};
use smallvec::SmallVec;

/// Variables, slowest first.
pub(in crate::evaluate) type Scope = SmallVec<[Var; 4]>;

/// Row-major values over variables that are sorted by age.
#[derive(Clone, Debug)]
pub(in crate::evaluate) struct Table {
    pub scope: Scope,
    pub values: SmallVec<[Scalar; 1]>,
}

impl Table {
    pub fn constant(value: Scalar) -> Table {
        Table { scope: Scope::new(), values: [value].into() }
    }

    /// The values at each assignment of `over`.
    pub fn spread(&self, over: &[Var], terms: &Terms) -> impl Iterator<Item = &Scalar> + use<'_> {
        places(&self.scope, over, terms).into_iter().map(|place| &self.values[place as usize])
    }

    /// The part at which the variables that have a `value` take it.
    pub fn slice(&self, value: impl Fn(Var) -> Option<usize>, terms: &Terms) -> Table {
        let scope: Scope = self.scope.iter().copied().filter(|&variable| value(variable).is_none()).collect();
        let first = self.scope.iter().fold(0, |place, &v| place * terms.size(v) + value(v).unwrap_or(0));
        let values = places(&self.scope, &scope, terms).into_iter().map(|place| &self.values[first + place as usize]);
        Table { values: values.cloned().collect(), scope }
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
        let scope = union(tables.map(|table| &table.scope));
        let places = tables.map(|table| (table.scope != scope).then(|| places(&table.scope, &scope, terms)));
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

/// The variables of several scopes together.
pub(in crate::evaluate) fn union<'a>(scopes: impl IntoIterator<Item = &'a Scope>) -> Scope {
    let mut scope: Scope = scopes.into_iter().flatten().copied().collect();
    scope.sort_unstable();
    scope.dedup();
    scope
}

/// For each assignment of `over`, its place in a table over `scope`. Any other variable of that is taken at 0.
pub(in crate::evaluate) fn places(scope: &[Var], over: &[Var], terms: &Terms) -> SmallVec<[u32; 16]> {
    let mut places = smallvec::smallvec![0; terms.count(over) as usize];
    let mut block = 1;
    for &variable in over.iter().rev() {
        let place = scope.iter().position(|&own| own == variable);
        let stride = place.map_or(0, |place| terms.count(&scope[place + 1..]) as u32);
        let (first, rest) = places[..block * terms.size(variable)].split_at_mut(block);
        for (copy, value) in rest.chunks_mut(block).zip(1..) {
            copy.iter_mut().zip(&*first).for_each(|(place, start)| *place = start + value * stride);
        }
        block *= terms.size(variable);
    }
    places
}
