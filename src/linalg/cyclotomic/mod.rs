//! Exact linear algebra over the cyclotomic numbers, through their images in prime fields.
//!
//! Denominators are cleared, the matrix is reduced modulo every ideal above enough primes for a proved bound, and each
//! image is eliminated in vectors of doubles. Tiny matrices, and fields too large for that, use the generic routines.

mod echelon;
mod heights;
mod integral;
mod kernel;
mod lift;
mod rank;
mod solve;
#[cfg(test)]
mod tests;

pub use rank::cyclotomic_rank;
pub use solve::{cyclotomic_determinant, cyclotomic_inverse};

use super::Matrix;
use crate::budget::{Budget, Stop};
use crate::number::Cyclotomic;
use crate::number::cyclotomic::basis::common_order;
use crate::number::cyclotomic::embeddings::Embeddings;
use crate::number::modular::PrimeField;
use rayon::prelude::*;
use rug::Integer;

/// Past this order, too few of the kernel's primes hold its roots of unity.
const MAX_ORDER: u64 = 1 << 18;
/// From this many images on, it pays to look for embeddings that repeat.
const MANY_IMAGES: usize = 1024;

/// The conductor of the field that the entries generate, or `u64::MAX` if it is 2^63 or more.
fn common_conductor(matrix: &Matrix<Cyclotomic>) -> u64 {
    matrix.entries().iter().try_fold(1, |order, entry| common_order(order, entry.conductor())).unwrap_or(u64::MAX)
}

fn distinct_embeddings(
    matrix: &Matrix<Cyclotomic>,
    order: u64,
    primes: usize,
    budget: &Budget,
) -> Result<Embeddings, Stop> {
    let mut embeddings = Embeddings::all(order);
    if order > 1 && embeddings.degree() * primes >= MANY_IMAGES {
        embeddings.merge(matrix.entries(), budget)?;
    }
    Ok(embeddings)
}

/// Whether a bound is so long for a matrix of this side that GMP's fast products beat a quadratic cost in the primes.
fn is_too_long(bound: &Integer, side: usize) -> bool {
    bound.significant_bits() as usize > (6000 * side * side).min(1 << 22)
}

/// Multiplies `modulus` by further primes until it exceeds `bound`, and lists them. `None` if they run out.
fn take_primes(
    primes: &mut impl Iterator<Item = PrimeField>,
    modulus: &mut Integer,
    bound: &Integer,
    budget: &Budget,
) -> Result<Option<Vec<PrimeField>>, Stop> {
    let mut taken = Vec::new();
    while *modulus <= *bound {
        budget.poll()?;
        let Some(field) = primes.next() else { return Ok(None) };
        *modulus *= field.prime();
        taken.push(field);
    }
    Ok(Some(taken))
}

/// The results in order, on all threads if `parallel`.
fn map_all<A: Sync, B: Send>(
    items: &[A],
    parallel: bool,
    map: impl Fn(&A) -> Result<B, Stop> + Sync,
) -> Result<Vec<B>, Stop> {
    if parallel { items.par_iter().map(&map).collect() } else { items.iter().map(map).collect() }
}
