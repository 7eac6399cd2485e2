//! Steps on coefficient vectors: in machine words while they provably fit, and in GMP's integers beyond.

use super::coefficient::Coefficient;
use super::field::{Field, Sum};
use super::table::{Entries, Numerators, Table};
use crate::budget::Stop;
use crate::network::driver::Arithmetic;
use crate::network::meter::Meter;
use crate::network::shape::Shape;
use crate::number::Rational;
use rayon::prelude::*;
use rug::Integer;
use std::cell::RefCell;
use std::ops::Range;

/// No multiply-add is faster than this, even one that is skipped.
pub(super) const LEAST_SECONDS: f64 = 1e-9;
/// The products of words between two polls of the budget, and in one task of a thread.
const PIECE: usize = 1 << 14;

pub(super) struct Vectors<'a> {
    pub field: &'a Field,
    one: Table,
    /// Kept from step to step, as most steps are tiny.
    pub words: RefCell<Sum<'a, i64>>,
}

impl<'a> Vectors<'a> {
    pub fn new(field: &'a Field) -> Self {
        Vectors { field, one: Table::one(), words: RefCell::new(Sum::new(field)) }
    }
}

impl Arithmetic for Vectors<'_> {
    type Table = Table;

    fn step(&self, shape: &Shape, left: &Table, right: Option<&Table>, meter: &Meter) -> Result<Table, Stop> {
        let right = right.unwrap_or(&self.one);
        // The moduli of all products of coefficients in one entry sum to less than 2 to this power.
        let bits = left.bits() + right.bits() + shape.terms.len().next_power_of_two().ilog2();
        if u64::from(bits).max(left.denominator.bits() + right.denominator.bits()) > 2 * Rational::MAX_BITS {
            return Err(Stop::Limit("an exact number would have over 2^25 bits".into()));
        }
        let numerators = match (&left.numerators, &right.numerators) {
            (Numerators::Words(left), Numerators::Words(right)) if bits < i64::BITS => {
                let product = Product { field: self.field, shape, left, right, weight: 1, meter };
                Numerators::Words(product.all(&mut self.words.borrow_mut())?)
            }
            _ => {
                let (left, right, weight) = (&*left.long(), &*right.long(), 8 + bits as usize / 16);
                Product { field: self.field, shape, left, right, weight, meter }.all(&mut Sum::new(self.field))?.into()
            }
        };
        Ok(Table { numerators, denominator: &left.denominator * &right.denominator })
    }

    /// Both denominators are the product of those of all factors.
    fn add(&self, a: Table, b: Table) -> Result<Table, Stop> {
        let (mut sum, mut entries) = (Sum::<Integer>::new(self.field), Entries::with_capacity(a.len()));
        for (a, b) in a.long().iter().zip(b.long().iter()) {
            a.iter().chain(b).for_each(|(power, value)| *sum.at(*power as usize) += value);
            sum.drain(|term| entries.terms.push(term));
            entries.end_entry();
        }
        Ok(Table { numerators: entries.into(), denominator: a.denominator })
    }
}

/// One step, in one type of coefficient.
struct Product<'a, C> {
    field: &'a Field,
    shape: &'a Shape,
    left: &'a Entries<C>,
    right: &'a Entries<C>,
    /// About the time of a product of two coefficients, in products of words.
    weight: usize,
    meter: &'a Meter<'a>,
}

impl<C: Coefficient> Product<'_, C> {
    fn all(&self, sum: &mut Sum<C>) -> Result<Entries<C>, Stop> {
        let density = |entries: &Entries<C>| entries.terms.len().div_ceil(entries.len()).max(1);
        let work = self.shape.terms.len() * density(self.left) * density(self.right) * self.weight;
        let (count, piece) = (self.shape.entries(), PIECE.div_ceil(work));
        if count <= 8 * piece {
            return self.entries(0..count, sum);
        }
        // Memory is checked between rounds, since the length of the numbers is only known afterwards.
        let mut entries = Entries::with_capacity(count);
        let round = piece * 64.max(4 * rayon::current_num_threads());
        for first in (0..count).step_by(round) {
            let starts = (first..count.min(first + round)).into_par_iter().step_by(piece);
            let part = |sum: &mut Sum<C>, start: usize| self.entries(start..count.min(start + piece), sum);
            let parts: Vec<_> = starts.map_init(|| Sum::new(self.field), part).collect::<Result<_, _>>()?;
            parts.into_iter().for_each(|part| entries.append(part));
            self.meter.budget.allow(entries.bytes() as u128)?;
        }
        Ok(entries)
    }

    fn entries(&self, range: Range<usize>, sum: &mut Sum<C>) -> Result<Entries<C>, Stop> {
        let (mut entries, mut work) = (Entries::with_capacity(range.len()), 0);
        for entry in range {
            for (a, b) in self.shape.products(entry) {
                let (a, b) = (self.left.get(a), self.right.get(b));
                let size = a.len() * b.len() * self.weight;
                if size > 64 * PIECE {
                    a.chunks(1).try_for_each(|term| self.meter.advance(0).map(|()| sum.add_product(term, b)))?;
                    continue;
                }
                sum.add_product(a, b);
                work += size;
                if work > PIECE {
                    work = 0;
                    self.meter.advance(0)?;
                }
            }
            sum.drain(|term| entries.terms.push(term));
            entries.end_entry();
        }
        self.meter.advance((entries.len() * self.shape.terms.len()) as u64)?;
        Ok(entries)
    }
}
