//! Exact linear algebra over the cyclotomic numbers.

use super::{Inverse, Matrix, field_determinant, inverse, rank_bounds};
use crate::budget::{Budget, Stop};
use crate::number::{Cyclotomic, Cyclotomics};

/// The rank.
pub fn cyclotomic_rank(matrix: &Matrix<Cyclotomic>, budget: &Budget) -> Result<usize, Stop> {
    Ok(rank_bounds(&Cyclotomics(budget), matrix, budget)?.0)
}

/// The determinant. Panics unless the matrix is square.
pub fn cyclotomic_determinant(matrix: &Matrix<Cyclotomic>, budget: &Budget) -> Result<Cyclotomic, Stop> {
    field_determinant(&Cyclotomics(budget), matrix, budget)
}

/// The inverse, or `None` if the matrix is singular. Panics unless it is square.
pub fn cyclotomic_inverse(matrix: &Matrix<Cyclotomic>, budget: &Budget) -> Result<Option<Matrix<Cyclotomic>>, Stop> {
    Ok(match inverse(&Cyclotomics(budget), matrix, budget)? {
        Inverse::Found(inverse) => Some(inverse),
        Inverse::Singular => None,
        Inverse::Unknown => unreachable!("cyclotomic numbers are zero or not"),
    })
}
