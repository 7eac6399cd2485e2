//! The shape of a sum of products, apart from its numbers.

use super::shape::{Layout, offsets};
use crate::budget::{Budget, Stop};
use crate::number::Semiring;
use crate::number::balanced::try_balanced;

/// A factor graph. It stands for the table over `open` of the product of all factors, summed over the other variables.
///
/// Every table is row-major: its first variable changes slowest. A variable may be in any number of factors, or in none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Graph {
    /// How many values each variable takes. Variables are indices into this list.
    pub sizes: Vec<usize>,
    /// The distinct variables of each factor.
    pub scopes: Vec<Vec<usize>>,
    /// The distinct variables of the result.
    pub open: Vec<usize>,
}

impl Graph {
    /// The number of entries in a table over `scope`, saturating.
    pub(super) fn entries(&self, scope: &[usize]) -> u128 {
        scope.iter().fold(1, |entries, &variable| entries.saturating_mul(self.sizes[variable] as u128))
    }

    /// Panics unless `tables` has one table of the right length for each factor.
    pub(super) fn borrow_tables<'a, E>(&self, tables: &'a [impl AsRef<[E]>]) -> Vec<&'a [E]> {
        let lengths = tables.iter().map(|table| table.as_ref().len() as u128);
        assert!(lengths.eq(self.scopes.iter().map(|scope| self.entries(scope))), "the tables do not fit the graph");
        tables.iter().map(AsRef::as_ref).collect()
    }

    /// The sizes of the summed variables that no factor has. Each multiplies the result.
    pub(super) fn unused_sizes(&self) -> impl Iterator<Item = usize> {
        let mut sizes = self.sizes.clone();
        self.scopes.iter().flatten().chain(&self.open).for_each(|&variable| sizes[variable] = 1);
        sizes.into_iter().filter(|&size| size != 1)
    }

    /// The result for any graph, given `contract`, which need only handle the variables that factors have.
    ///
    /// `contract` is called only if there is a factor and every variable has a value. It may order its axes freely.
    pub(super) fn complete<R: Semiring>(
        &self,
        ring: &R,
        budget: &Budget,
        contract: impl FnOnce() -> Result<(Layout, Vec<R::Element>), Stop>,
    ) -> Result<Vec<R::Element>, Stop> {
        budget.allow(self.entries(&self.open).saturating_mul(size_of::<R::Element>() as u128 + 8))?;
        if self.sizes.contains(&0) {
            return Ok(vec![ring.zero(); self.entries(&self.open) as usize]);
        }
        let (layout, mut table) =
            if self.scopes.is_empty() { (Layout::default(), vec![ring.one()]) } else { contract()? };
        if let Some(count) = product_of_counts(ring, self.unused_sizes())? {
            table = table.iter().map(|entry| ring.mul(entry, &count)).collect::<Result<_, _>>()?;
        }
        if layout.variables().eq(self.open.iter().copied().filter(|&variable| self.sizes[variable] > 1)) {
            return Ok(table);
        }
        let axes = self.open.iter().map(|&variable| (self.sizes[variable], [layout.stride(variable), 0]));
        Ok(offsets([0, 0], axes).iter().map(|&[place, _]| table[place as usize].clone()).collect())
    }
}

/// The product of positive `counts` as an element of `ring`, unless there are none.
pub(super) fn product_of_counts<R: Semiring>(
    ring: &R,
    counts: impl Iterator<Item = usize>,
) -> Result<Option<R::Element>, Stop> {
    let by_doubling = |count: usize| {
        (0..count.ilog2()).rev().try_fold(ring.one(), |half, bit| {
            let even = ring.add(&half, &half)?;
            if count >> bit & 1 == 1 { ring.add(&even, &ring.one()) } else { Ok(even) }
        })
    };
    try_balanced(counts.map(by_doubling).collect::<Result<Vec<_>, _>>()?, |a, b| ring.mul(&a, &b))
}
