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
