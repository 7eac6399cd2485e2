//! Determinants and inverses, from enough images to fix every coefficient.

use super::integral::Integral;
use super::kernel::PRIME_BITS;
use super::lift::{Lift, short_relation};
use super::{common_conductor, cyclotomic_rank, distinct_embeddings, is_too_long, map_all, take_primes};
use crate::budget::{Budget, Stop};
use crate::linalg::elimination::inverse_by_cofactors;
use crate::linalg::{Inverse, Matrix, determinant, field_determinant, inverse};
use crate::number::cyclotomic::embeddings::Embeddings;
use crate::number::modular::PrimeField;
use crate::number::rational::from_rug;
use crate::number::{Cyclotomic, Cyclotomics, Rational};
use rug::Integer;

/// Up to this side, expanding by minors is cheapest.
const MAX_EXPANDED_SIDE: usize = 4;
/// Interpolation takes time quadratic in the order, for each prime.
const MAX_LIFTED_ORDER: u64 = 1 << 14;
/// The primes whose images are held at once.
const PRIMES_AT_ONCE: usize = 8;

/// The determinant. Panics unless the matrix is square.
pub fn cyclotomic_determinant(matrix: &Matrix<Cyclotomic>, budget: &Budget) -> Result<Cyclotomic, Stop> {
    let field = Cyclotomics(budget);
    if matrix.side() <= MAX_EXPANDED_SIDE {
        return determinant(&field, matrix, budget);
    }
    if let Some(value) = modular_determinant(matrix, budget)? {
        return Ok(value);
    }
    match field_determinant(&field, matrix, budget) {
        Err(Stop::Limit(_)) => determinant(&field, matrix, budget),
        value => value,
    }
}

/// `None` if the order is too high or it would take too many primes.
fn modular_determinant(matrix: &Matrix<Cyclotomic>, budget: &Budget) -> Result<Option<Cyclotomic>, Stop> {
    let (side, order) = (matrix.side(), common_conductor(matrix));
    if order > MAX_LIFTED_ORDER {
        return Ok(None);
    }
    if cyclotomic_rank(matrix, budget)? < side {
        return Ok(Some(Cyclotomic::zero()));
    }
    let integral = Integral::new(matrix, order, budget)?;
    let (mut primes, bound) = (PrimeField::splitting(order, PRIME_BITS), integral.heights.coefficient_bound(side) * 2);
    if is_too_long(&bound, side) {
        return Ok(None);
    }
    let Some(fields) = take_primes(&mut primes, &mut Integer::from(1), &bound, budget)? else { return Ok(None) };
    let embeddings = distinct_embeddings(matrix, order, fields.len(), budget)?;
    let images = integral.eliminate(&fields, &embeddings, side, budget, |kernel, echelon| {
        vec![kernel.reduce(echelon.determinant() as f64)]
    })?;
    let mut lift = Lift::new(&embeddings);
    for (&field, images) in fields.iter().zip(&images) {
        lift.push(field, images, budget)?;
    }
    let scale = Rational::from_big(1.into(), from_rug(&integral.scales.iter().product()));
    Ok(Some(lift.numbers(&Integer::from(1), budget)?[0].scale(&scale)))
}

/// The inverse, or `None` if the matrix is singular. Panics unless it is square.
pub fn cyclotomic_inverse(matrix: &Matrix<Cyclotomic>, budget: &Budget) -> Result<Option<Matrix<Cyclotomic>>, Stop> {
    let (side, field) = (matrix.side(), Cyclotomics(budget));
    let result = if side <= MAX_EXPANDED_SIDE {
        inverse_by_cofactors(&field, matrix, budget)?
    } else if cyclotomic_rank(matrix, budget)? < side {
        Inverse::Singular
    } else if let Some(entries) = modular_inverse(matrix, budget)? {
        Inverse::Found(Matrix::new(side, side, entries))
    } else {
        inverse(&field, matrix, budget)?
    };
    Ok(match result {
        Inverse::Found(inverse) => Some(inverse),
        Inverse::Singular => None,
        Inverse::Unknown => unreachable!("cyclotomic numbers are zero or not"),
    })
}

/// The entries of the inverse of an invertible matrix A, as the relation among the columns of `[A 1]`. `None` if the
/// order is too high or it would take too many primes.
fn modular_inverse(matrix: &Matrix<Cyclotomic>, budget: &Budget) -> Result<Option<Vec<Cyclotomic>>, Stop> {
    let (side, order) = (matrix.side(), common_conductor(matrix));
    if order > MAX_LIFTED_ORDER {
        return Ok(None);
    }
    let integral = Integral::new(&matrix.beside_identity(&Cyclotomics(budget)), order, budget)?;
    let bound = integral.heights.coefficient_bound(side) * 2u32;
    if is_too_long(&bound, side) {
        return Ok(None);
    }
    let expected = bound.significant_bits().div_ceil(PRIME_BITS) as usize;
    let embeddings = distinct_embeddings(matrix, order, expected, budget)?;
    let few: Vec<_> = PrimeField::splitting(order, PRIME_BITS).take(expected.div_ceil(4).min(64)).collect();
    if let Some(relation) = short_relation(&integral, &embeddings, &few, side, budget)? {
        return relation.solution.numbers(&relation.denominator, budget).map(Some);
    }
    let Some(mut minors) = cramer_minors(&integral, &embeddings, &bound, budget)? else { return Ok(None) };
    let determinant = minors.pop().expect("the determinant comes last");
    let scale = determinant.inv(budget)?.expect("the determinant has a non-zero image");
    budget.allow(minors.len() as u128 * scale.term_count() as u128 * u128::from(scale.bits() / 4))?;
    map_all(&minors, side >= 16, |minor| minor.mul(&scale, budget)).map(Some)
}

/// For `[A B]` with A square, the entries of `det(A) A^-1 B` and then `det(A)`. By Cramer's rule each is a largest
/// minor, up to sign, and `bound` is twice the most that their coefficients can be.
fn cramer_minors(
    matrix: &Integral,
    embeddings: &Embeddings,
    bound: &Integer,
    budget: &Budget,
) -> Result<Option<Vec<Cyclotomic>>, Stop> {
    let mut primes = PrimeField::splitting(embeddings.order, PRIME_BITS);
    let (mut lift, mut modulus) = (Lift::new(embeddings), Integer::from(1));
    let at_once = PRIMES_AT_ONCE.div_ceil(embeddings.exponents.len());
    while modulus <= *bound {
        let Some(fields) = take_primes(&mut primes, &mut modulus, bound, budget)? else { return Ok(None) };
        for fields in fields.chunks(at_once) {
            let images = matrix.eliminate(fields, embeddings, matrix.rows, budget, |kernel, echelon| {
                let determinant = echelon.determinant() as f64;
                let solution = (determinant != 0.0).then(|| echelon.solution().1)?;
                Some(solution.into_iter().chain([1.0]).map(|entry| kernel.reduce(entry * determinant)).collect())
            })?;
            for (&field, images) in fields.iter().zip(images) {
                match images.into_iter().collect::<Option<Vec<_>>>() {
                    Some(images) => lift.push(field, &images, budget)?,
                    // A singular image says nothing of the other minors, so this prime does not count.
                    None => modulus /= field.prime(),
                }
            }
        }
    }
    lift.numbers(&Integer::from(1), budget).map(Some)
}
