//! Dense matrices at any precision, multiplied at the speed of doubles, with a proved bound on every error.
//!
//! A [`Dense`] is a centre and one radius, in the Frobenius norm. The centre is a sum of *planes* of doubles, each 22 bits
//! below the last. All planes but the lowest hold small integers, so their products are exact in whatever order a library
//! adds them (Ozaki, Ogita, Oishi and Rump, *Error-free transformations of matrix multiplication*, 2012). With n planes a
//! product takes n (n + 1)/2 products of doubles, and keeps about 22 n + 20 bits of the norm.
//!
//! A radius for each entry was rejected: it follows the moduli, which along a chain of products grow exponentially faster
//! than the product does.
//!
//! ```
//! use certensor_dense::{Dense, planes_for};
//!
//! let turn = Dense::from_floats([1, 2, 2], &[0.6, -0.8, 0.8, 0.6], None);
//! let square = turn.times(&turn, planes_for(200), &|| true).unwrap();
//! assert!(square.radius().log2() < -200.0);
//! ```
//!
//! [`Floats`] has the factorisations that only guess, and [`SparseSymmetric`] the one that shows a matrix to be positive.

mod dense;
mod floats;
mod magnitude;
mod planes;
mod product;
mod sparse;
#[cfg(test)]
mod tests;

pub use dense::Dense;
pub use floats::Floats;
pub use magnitude::Magnitude;
pub use planes::{DIGIT_BITS, bits_in, planes_for};
pub use product::GoesOn;
pub use sparse::SparseSymmetric;
