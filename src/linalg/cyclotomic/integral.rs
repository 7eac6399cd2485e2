//! A matrix with its denominators cleared, laid out for reduction modulo many primes.

use super::echelon::Echelon;
use super::kernel::{Grid, Kernel, PARALLEL_WORK, PRIME_BITS, TILE_ROWS};
use super::{heights::Heights, map_all};
use crate::budget::{Budget, Stop};
use crate::linalg::Matrix;
use crate::number::cyclotomic::embeddings::Embeddings;
use crate::number::modular::PrimeField;
use crate::number::rational::to_rug;
use crate::number::{Cyclotomic, Rational};
use rug::Integer;
use rug::integer::Order;

/// A plane is stored in full if more than one entry in this many is non-zero.
const DENSE_SHARE: usize = 12;

/// A matrix with each row multiplied by its least common denominator.
///
/// It is held as a sum of planes: matrices of residues, each times a root of unity and a power of 2^24. So its images
/// under several embeddings are one matrix product.
pub(super) struct Integral {
    pub rows: usize,
    pub columns: usize,
    /// The exponents of the root and of 2^24 for each plane.
    planes: Vec<(u64, usize)>,
    /// The planes that are stored in full, and their entries, a plane to a row.
    dense_planes: Vec<usize>,
    dense: Grid,
    sparse: Vec<Limb>,
    /// What each row was multiplied by.
    pub scales: Vec<Integer>,
    pub heights: Heights,
}

/// A non-zero entry of a plane.
struct Limb {
    place: u32,
    plane: u32,
    value: i32,
}

/// The limbs of a matrix, as they are found.
struct Limbs {
    /// The planes of each root, by their power of 2^24.
    planes_of: Vec<Vec<u32>>,
    planes: Vec<(u64, usize)>,
    all: Vec<Limb>,
}

impl Limbs {
    #[inline]
    fn push(&mut self, place: usize, power: u64, shift: usize, value: i32) {
        let planes = &mut self.planes_of[power as usize];
        while planes.len() <= shift {
            self.planes.push((power, planes.len()));
            planes.push(self.planes.len() as u32 - 1);
        }
        self.all.push(Limb { place: place as u32, plane: planes[shift], value });
    }

    /// Writes an integer in base 2^24 with digits of modulus at most 2^23.
    fn push_long(&mut self, place: usize, power: u64, value: &Integer) {
        let (bytes, sign, mut carry) = (value.to_digits::<u8>(Order::Lsf), value.cmp0() as i32, 0);
        for (shift, bytes) in bytes.chunks(PRIME_BITS as usize / 8).chain([&[][..]]).enumerate() {
            let digit = bytes.iter().rfold(0, |digit, &byte| digit << 8 | i32::from(byte)) + carry;
            carry = i32::from(digit > 1 << (PRIME_BITS - 1));
            if digit != carry << PRIME_BITS {
                self.push(place, power, shift, sign * (digit - (carry << PRIME_BITS)));
            }
        }
    }
}

impl Integral {
    /// `order` is a multiple of every conductor.
    pub fn new(matrix: &Matrix<Cyclotomic>, order: u64, budget: &Budget) -> Result<Self, Stop> {
        let (rows, columns, stride) = (matrix.rows(), matrix.columns(), Grid::stride(matrix.columns()));
        if u32::try_from(rows * stride).is_err() {
            return Err(Stop::Limit("a matrix has over 2^32 entries".into()));
        }
        let all = Vec::with_capacity(matrix.entries().iter().map(Cyclotomic::term_count).sum());
        let mut limbs = Limbs { planes_of: vec![Vec::new(); order as usize], planes: Vec::new(), all };
        let (mut scales, mut heights) = (Vec::new(), Heights::new(rows, columns, order));
        for row in 0..rows {
            let scale = common_denominator(matrix.row(row), budget)?;
            let short_scale = scale.to_i64();
            for (column, entry) in matrix.row(row).iter().enumerate().filter(|(_, entry)| !entry.is_zero()) {
                for (power, coefficient) in entry.powers(order) {
                    if let Some(value) = short_scale.and_then(|scale| one_limb(coefficient, scale)) {
                        heights.add_short(value);
                        limbs.push(row * stride + column, power, 0, value);
                        continue;
                    }
                    let value = to_rug(&coefficient.numer()) * (&scale / to_rug(&coefficient.denom()));
                    budget.allow(2 * (size_of::<Limb>() * limbs.all.len()) as u128)?;
                    budget.poll()?;
                    heights.add_long(&value);
                    limbs.push_long(row * stride + column, power, &value);
                }
                heights.end_entry(row, column);
            }
            scales.push(scale);
        }
        let Limbs { planes, all: mut sparse, .. } = limbs;
        let mut counts = vec![0; planes.len()];
        sparse.iter().for_each(|limb| counts[limb.plane as usize] += 1);
        let dense_planes: Vec<_> = (0..planes.len()).filter(|&k| counts[k] * DENSE_SHARE > rows * stride).collect();
        let mut starts = vec![None; planes.len()];
        dense_planes.iter().enumerate().for_each(|(row, &k)| starts[k] = Some(row * Grid::stride(rows * stride)));
        let mut dense = Grid::zeros(dense_planes.len(), rows * stride, budget)?;
        sparse.retain(|limb| {
            starts[limb.plane as usize].map(|start| dense[start + limb.place as usize] = limb.value.into()).is_none()
        });
        sparse.shrink_to_fit();
        Ok(Integral { rows, columns, planes, dense_planes, dense, sparse, scales, heights })
    }

    /// `read` of the echelon form of every image, by prime and then by embedding. Pivots lie in `width` columns.
    pub fn eliminate<T: Send>(
        &self,
        fields: &[PrimeField],
        embeddings: &Embeddings,
        width: usize,
        budget: &Budget,
        read: impl Fn(&Kernel, &Echelon) -> T + Sync,
    ) -> Result<Vec<Vec<T>>, Stop> {
        let size = self.rows * Grid::stride(self.columns);
        let batches: Vec<_> = embeddings.exponents.chunks(TILE_ROWS).collect();
        let work = (fields.len() * embeddings.exponents.len()).saturating_mul(size * (self.rows + self.planes.len()));
        let one_job = fields.len() * batches.len() == 1;
        let parallel = !one_job && work >= PARALLEL_WORK;
        map_all(fields, parallel, |&field| {
            let kernel = Kernel::new(field, one_job, budget);
            let roots: Vec<_> = embeddings.roots(kernel.field).into_iter().map(|root| root as u32).collect();
            let results = map_all(&batches, parallel, |exponents| {
                budget.poll()?;
                let mut images = self.images(&kernel, &roots, exponents)?;
                let echelons = images.chunks_mut(Grid::stride(size));
                let echelons = echelons.map(|image| Echelon::new(kernel, &mut image[..size], self.columns, width));
                echelons.map(|echelon| Ok(read(&kernel, &echelon?))).collect::<Result<Vec<_>, Stop>>()
            })?;
            Ok(results.into_iter().flatten().collect())
        })
    }

    /// The images under some embeddings, one to a row.
    fn images(&self, kernel: &Kernel, roots: &[u32], exponents: &[u64]) -> Result<Grid, Stop> {
        let size = self.rows * Grid::stride(self.columns);
        let mut images = Grid::zeros(exponents.len(), size, kernel.budget)?;
        let longest = self.planes.iter().map(|plane| plane.1 + 1).max().unwrap_or(0);
        let shifts: Vec<_> = kernel.field.powers(1 << PRIME_BITS).take(longest).collect();
        let mut negated = Vec::new();
        for (image, exponent) in images.chunks_mut(Grid::stride(size)).zip(exponents) {
            let weight = |&(power, shift): &(u64, usize)| {
                kernel.reduce(f64::from(roots[(power * exponent % roots.len() as u64) as usize]) * shifts[shift] as f64)
            };
            let weights: Vec<_> = self.planes.iter().map(weight).collect();
            for limb in &self.sparse {
                let entry = &mut image[limb.place as usize];
                *entry = kernel.reduce(*entry + weights[limb.plane as usize] * f64::from(limb.value));
            }
            negated.extend(self.dense_planes.iter().map(|&plane| -weights[plane]));
        }
        kernel.subtract_product(&mut images, &negated, &self.dense, Grid::stride(size), 0..size)?;
        Ok(images)
    }
}

fn common_denominator(row: &[Cyclotomic], budget: &Budget) -> Result<Integer, Stop> {
    budget.poll()?;
    let mut common = Integer::from(1);
    for coefficient in row.iter().flat_map(Cyclotomic::coefficients).filter(|value| !value.is_integer()) {
        if let Some(denominator) = coefficient.small().and_then(|parts| u32::try_from(parts.1).ok()) {
            common.lcm_u_mut(denominator);
        } else {
            budget.poll()?;
            common.lcm_mut(&to_rug(&coefficient.denom()));
        }
    }
    Ok(common)
}

/// `value * scale`, for a multiple of its denominator, if that is short enough to be a residue.
#[inline]
fn one_limb(value: &Rational, scale: i64) -> Option<i32> {
    let (numerator, denominator) = value.small()?;
    let scaled = numerator.checked_mul(if denominator == 1 { scale } else { scale / denominator })?;
    (scaled.unsigned_abs() <= 1 << (PRIME_BITS - 1)).then_some(scaled as i32)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The kernel is exact only on such residues, and longer ones would round only in rare sums.
    #[test]
    fn every_limb_is_a_residue() {
        for (shift, near, sign) in itertools::iproduct!([23, 24, 25, 47, 48, 49], -1..=1, [1, -1]) {
            let value = sign * ((1i64 << shift) + near);
            let matrix = Matrix::new(1, 1, vec![Rational::from(value).into()]);
            let integral = Integral::new(&matrix, 1, &Budget::generous()).unwrap();
            let limbs = integral.dense_planes.iter().zip(integral.dense.iter().step_by(Grid::stride(1)));
            let limbs: Vec<_> = limbs.map(|(&plane, &limb)| (integral.planes[plane].1 as u32, limb as i64)).collect();
            assert!(limbs.iter().all(|(_, limb)| limb.abs() <= 1 << (PRIME_BITS - 1)), "{value}: {limbs:?}");
            assert_eq!(limbs.iter().map(|(shift, limb)| limb << (PRIME_BITS * shift)).sum::<i64>(), value);
        }
    }
}
