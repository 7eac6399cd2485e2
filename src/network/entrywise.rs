//! Contraction in any semiring, one entry at a time.

use super::driver::{Arithmetic, Schedule};
use super::meter::Meter;
use super::shape::Shape;
use super::{Graph, Plan};
use crate::budget::{Budget, Stop};
use crate::number::Semiring;
use rayon::prelude::*;

/// The table over `graph.open` of the sum, over all other variables, of the product of `tables`.
///
/// `plan` must have been found for `graph`. The order of the ring's operations depends on the plan and on the memory
/// allowed, never on the number of threads.
pub fn contract<R: Semiring, T: AsRef<[R::Element]>>(
    ring: &R,
    graph: &Graph,
    plan: &Plan,
    tables: impl AsRef<[T]>,
    budget: &Budget,
) -> Result<Vec<R::Element>, Stop> {
    let tables = &graph.borrow_tables(tables.as_ref());
    graph.complete(ring, budget, || {
        let schedule = Schedule::new(plan, &graph.sizes, Entrywise::<R>::ENTRY_BYTES, Entrywise::<R>::SECONDS, budget)?;
        schedule.run(&Entrywise(ring), &graph.scopes, tables, &Meter::new(budget, schedule.cost))
    })
}

/// Tables as slices of a ring's elements.
pub(super) struct Entrywise<'a, R>(pub &'a R);

impl<R: Semiring> Entrywise<'_, R> {
    const ON_HEAP: bool = std::mem::needs_drop::<R::Element>();
    /// A guess at the memory of one entry.
    pub const ENTRY_BYTES: usize = size_of::<R::Element>() + if Self::ON_HEAP { 96 } else { 0 };
    /// No multiply-add is faster than this, even one that is skipped.
    pub const SECONDS: f64 = if Self::ON_HEAP { 4e-9 } else { 1e-9 };
    /// Steps of fewer multiply-adds stay on one thread.
    const WORTH_THREADS: u64 = if Self::ON_HEAP { 1 << 12 } else { 1 << 16 };
    /// The most products between two polls of the budget.
    const POLL_EVERY: u64 = if Self::ON_HEAP { 16 } else { 1024 };

    fn entries(
        &self,
        range: std::ops::Range<usize>,
        shape: &Shape,
        left: &[R::Element],
        right: Option<&[R::Element]>,
        meter: &Meter,
    ) -> Result<Vec<R::Element>, Stop> {
        let ring = self.0;
        let mut entries = Vec::with_capacity(range.len());
        let mut products = 0;
        for entry in range {
            let mut sum = None;
            for (a, b) in shape.products(entry) {
                let (a, b) = (&left[a], right.map(|right| &right[b]));
                if ring.is_plainly_zero(a) || b.is_some_and(|b| ring.is_plainly_zero(b)) {
                    continue;
                }
                sum = Some(match (&sum, b) {
                    (None, None) => a.clone(),
                    (None, Some(b)) => ring.mul(a, b)?,
                    (Some(sum), None) => ring.add(sum, a)?,
                    (Some(sum), Some(b)) => ring.add(sum, &ring.mul(a, b)?)?,
                });
                products += 1;
                if products % Self::POLL_EVERY == 0 {
                    meter.advance(0)?;
                }
            }
            entries.push(sum.unwrap_or_else(|| ring.zero()));
        }
        meter.advance((entries.len() * shape.terms.len()) as u64)?;
        Ok(entries)
    }
}

impl<R: Semiring> Arithmetic for Entrywise<'_, R> {
    type Table = [R::Element];

    fn step(
        &self,
        shape: &Shape,
        left: &[R::Element],
        right: Option<&[R::Element]>,
        meter: &Meter,
    ) -> Result<Vec<R::Element>, Stop> {
        if shape.cost() < Self::WORTH_THREADS {
            return self.entries(0..shape.entries(), shape, left, right, meter);
        }
        let mut result = vec![self.0.zero(); shape.entries()];
        let piece = (Self::WORTH_THREADS as usize / 4).div_ceil(shape.terms.len());
        result.par_chunks_mut(piece).enumerate().try_for_each(|(index, chunk)| {
            let range = index * piece..index * piece + chunk.len();
            chunk.swap_with_slice(&mut self.entries(range, shape, left, right, meter)?);
            Ok(())
        })?;
        Ok(result)
    }

    fn add(&self, mut a: Vec<R::Element>, b: Vec<R::Element>) -> Result<Vec<R::Element>, Stop> {
        for (a, b) in a.iter_mut().zip(b).filter(|(_, b)| !self.0.is_plainly_zero(b)) {
            *a = if self.0.is_plainly_zero(a) { b } else { self.0.add(a, &b)? };
        }
        Ok(a)
    }
}
