//! Rank, determinant, inverse and null space, over any ring or field, and fast over the cyclotomic numbers.
//! [`enclosed`] has what is fast for balls.

mod cyclotomic;
mod division_free;
mod elimination;
pub mod enclosed;
mod field;
mod matrix;
mod pivotless;
#[cfg(test)]
mod tests;

pub use cyclotomic::{cyclotomic_determinant, cyclotomic_inverse, cyclotomic_rank};
pub use division_free::{adjugate, characteristic_polynomial, determinant};
pub use elimination::{Inverse, field_determinant, inverse, null_space, rank_bounds};
pub use field::Field;
pub use matrix::Matrix;
