//! What elimination asks of a number system.

use crate::budget::Stop;
use crate::number::modular::PrimeField;
use crate::number::{Cyclotomic, Cyclotomics, Ring};

/// A ring in which elements proved non-zero can be inverted.
pub trait Field: Ring {
    /// Whether `a` is zero, or `None` if that cannot be told.
    fn is_zero(&self, a: &Self::Element) -> Result<Option<bool>, Stop>;

    /// `1/a`, for an element proved non-zero.
    fn inv(&self, a: &Self::Element) -> Result<Self::Element, Stop>;

    /// Pivots of lower cost are preferred: short exact values, or enclosures of large modulus.
    fn pivot_cost(&self, _: &Self::Element) -> i64 {
        0
    }
}

impl Field for Cyclotomics<'_> {
    fn is_zero(&self, a: &Cyclotomic) -> Result<Option<bool>, Stop> {
        Ok(Some(a.is_zero()))
    }

    fn inv(&self, a: &Cyclotomic) -> Result<Cyclotomic, Stop> {
        Ok(a.inv(self.0)?.expect("the element is not zero"))
    }

    fn pivot_cost(&self, a: &Cyclotomic) -> i64 {
        a.term_count() as i64 * a.bits() as i64
    }
}

impl Field for PrimeField {
    fn is_zero(&self, a: &u64) -> Result<Option<bool>, Stop> {
        Ok(Some(*a == 0))
    }

    fn inv(&self, a: &u64) -> Result<u64, Stop> {
        Ok(self.inverse(*a))
    }
}
