//! What contraction and division-free linear algebra ask of a number system.

use crate::budget::Stop;

/// A commutative ring. The value holds whatever its elements share: a modulus, a precision, a size limit.
pub trait Ring: Sync {
    /// One number.
    type Element: Clone + Send + Sync;

    /// The additive identity.
    fn zero(&self) -> Self::Element;
    /// The multiplicative identity.
    fn one(&self) -> Self::Element;
    /// `a + b`.
    fn add(&self, a: &Self::Element, b: &Self::Element) -> Result<Self::Element, Stop>;
    /// `a * b`.
    fn mul(&self, a: &Self::Element, b: &Self::Element) -> Result<Self::Element, Stop>;
    /// `-a`.
    fn neg(&self, a: &Self::Element) -> Self::Element;
    /// Whether `a` is zero at a glance, so that work on it can be skipped. `false` says nothing.
    fn is_plainly_zero(&self, a: &Self::Element) -> bool;
}

/// What contraction asks: a [`Ring`] that may have no negatives, as when the "sum" of two numbers is the greater.
#[allow(missing_docs, reason = "they are those of a ring")]
pub trait Semiring: Sync {
    type Element: Clone + Send + Sync;

    fn zero(&self) -> Self::Element;
    fn one(&self) -> Self::Element;
    fn add(&self, a: &Self::Element, b: &Self::Element) -> Result<Self::Element, Stop>;
    fn mul(&self, a: &Self::Element, b: &Self::Element) -> Result<Self::Element, Stop>;
    fn is_plainly_zero(&self, a: &Self::Element) -> bool;
}

impl<R: Ring> Semiring for R {
    type Element = R::Element;

    fn zero(&self) -> R::Element {
        Ring::zero(self)
    }

    fn one(&self) -> R::Element {
        Ring::one(self)
    }

    fn add(&self, a: &R::Element, b: &R::Element) -> Result<R::Element, Stop> {
        Ring::add(self, a, b)
    }

    fn mul(&self, a: &R::Element, b: &R::Element) -> Result<R::Element, Stop> {
        Ring::mul(self, a, b)
    }

    fn is_plainly_zero(&self, a: &R::Element) -> bool {
        Ring::is_plainly_zero(self, a)
    }
}
