//! What contraction and division-free linear algebra ask of a number system.

use crate::budget::Stop;

/// A commutative semiring. It may have no negatives, as when the "sum" of two numbers is the greater. The value holds
/// whatever its elements share: a modulus, a precision, a size limit.
pub trait Semiring: Sync {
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
    /// Whether `a` is zero at a glance, so that work on it can be skipped. `false` says nothing.
    fn is_plainly_zero(&self, a: &Self::Element) -> bool;
}

/// A commutative ring.
pub trait Ring: Semiring {
    /// `-a`.
    fn neg(&self, a: &Self::Element) -> Self::Element;
}
