//! The rank, from ranks modulo prime ideals.
//!
//! No image has a higher rank than the matrix. If none of the images modulo some primes has a rank above r, each minor
//! of size r + 1 is a multiple of their product, and so is 0 once that product exceeds a proved bound.

use super::integral::Integral;
use super::kernel::PRIME_BITS;
use super::lift::short_relation;
use super::{MAX_ORDER, common_conductor, distinct_embeddings, is_too_long, take_primes};
use crate::budget::{Budget, Stop};
use crate::linalg::pivotless::{bounds_without_pivots, largest_matching};
use crate::linalg::{Matrix, rank_bounds};
use crate::number::cyclotomic::embeddings::Embeddings;
use crate::number::modular::PrimeField;
use crate::number::{Cyclotomic, Cyclotomics};
use rug::Integer;

/// Up to this many entries, the minors themselves are cheapest.
const MAX_EXPANDED_ENTRIES: usize = 12;
/// Past this degree, lifting a relation costs more than it can save.
const MAX_RELATION_DEGREE: usize = 512;

/// The rank.
pub fn cyclotomic_rank(matrix: &Matrix<Cyclotomic>, budget: &Budget) -> Result<usize, Stop> {
    if matrix.entries().len() <= MAX_EXPANDED_ENTRIES
        && let Some(rank) = rank_by_minors(matrix, budget)?
    {
        return Ok(rank);
    }
    // The longer side goes down, so that the relations among columns are the fewer.
    if matrix.rows() < matrix.columns() {
        return cyclotomic_rank(&matrix.transpose(), budget);
    }
    let order = common_conductor(matrix);
    if order <= MAX_ORDER
        && let Some(rank) = modular_rank(matrix, order, budget)?
    {
        return Ok(rank);
    }
    let field = Cyclotomics(budget);
    if let Some(rank) = rank_of_one_image(matrix, order, budget)?
        && rank == largest_matching(&field, matrix, budget)?
    {
        return Ok(rank);
    }
    match rank_bounds(&field, matrix, budget) {
        Err(limit @ Stop::Limit(_)) => rank_by_minors(matrix, budget)?.ok_or(limit),
        bounds => Ok(bounds?.0),
    }
}

fn rank_by_minors(matrix: &Matrix<Cyclotomic>, budget: &Budget) -> Result<Option<usize>, Stop> {
    let (lower, upper) = bounds_without_pivots(&Cyclotomics(budget), matrix, budget)?;
    Ok((lower == upper).then_some(lower))
}

/// `None` if it would take too many primes.
fn modular_rank(matrix: &Matrix<Cyclotomic>, order: u64, budget: &Budget) -> Result<Option<usize>, Stop> {
    let (integral, width) = (Integral::new(matrix, order, budget)?, matrix.columns());
    let highest_rank = |fields: &[PrimeField], embeddings: &Embeddings| {
        let ranks = integral.eliminate(fields, embeddings, width, budget, |_, echelon| echelon.rank)?;
        Ok::<_, Stop>(ranks.into_iter().flatten().max().unwrap_or(0))
    };
    let mut primes = PrimeField::splitting(order, PRIME_BITS);
    let Some(first) = primes.clone().next() else { return Ok(None) };
    let mut rank = highest_rank(&[first], &Embeddings::first(order))?;
    let (mut modulus, mut embeddings) = (Integer::from(1), None);
    while rank < width {
        let bound = integral.heights.vanishing_bound(rank + 1);
        if is_too_long(&bound, width) {
            return Ok(None);
        }
        let Some(fields) = take_primes(&mut primes, &mut modulus, &bound, budget)? else { return Ok(None) };
        if fields.is_empty() {
            break;
        }
        let embeddings = match &mut embeddings {
            Some(embeddings) => &*embeddings,
            unset => {
                let embeddings = unset.insert(distinct_embeddings(matrix, order, fields.len(), budget)?);
                match rank_by_relation(matrix, &integral, embeddings, &fields, budget) {
                    Ok(None) | Err(Stop::Memory(_)) => &*embeddings,
                    settled => return settled,
                }
            }
        };
        rank = rank.max(highest_rank(&fields, embeddings)?);
    }
    Ok(Some(rank))
}

/// Spends a small share of the primes on the hope that columns, or else rows, are related by short numbers.
fn rank_by_relation(
    matrix: &Matrix<Cyclotomic>,
    integral: &Integral,
    embeddings: &Embeddings,
    fields: &[PrimeField],
    budget: &Budget,
) -> Result<Option<usize>, Stop> {
    if embeddings.degree() > MAX_RELATION_DEGREE {
        return Ok(None);
    }
    let rank = |integral: &Integral, count: usize| {
        let relation = short_relation(integral, embeddings, &fields[..count], integral.columns, budget)?;
        Ok(relation.map(|relation| relation.pivots.len()))
    };
    match rank(integral, fields.len() / 16)? {
        None if fields.len() >= 48 => {
            rank(&Integral::new(&matrix.transpose(), embeddings.order, budget)?, fields.len() / 48)
        }
        found => Ok(found),
    }
}

/// A lower bound from a prime as long as a word, for orders that no short prime serves.
fn rank_of_one_image(matrix: &Matrix<Cyclotomic>, order: u64, budget: &Budget) -> Result<Option<usize>, Stop> {
    let Some(field) = PrimeField::splitting(order, 63).next() else { return Ok(None) };
    let (root, mut entries) = (field.root_of_unity(order), Vec::new());
    for entry in matrix.entries() {
        budget.poll()?;
        let image = entry.powers(order).try_fold(0, |sum, (power, coefficient)| {
            Some((sum + field.product(field.residue(coefficient)?, field.power(root, power))) % field.prime())
        });
        let Some(image) = image else { return Ok(None) };
        entries.push(image);
    }
    Ok(Some(rank_bounds(&field, &Matrix::new(matrix.rows(), matrix.columns(), entries), budget)?.0))
}
