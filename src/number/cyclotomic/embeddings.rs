//! The maps from a cyclotomic field to a prime field, and the way back from the images.

use super::Cyclotomic;
use super::basis::{basis_powers, reduce_dense};
use crate::budget::{Budget, Stop};
use crate::number::modular::PrimeField;
use num_integer::Integer;
use rustc_hash::FxHashSet;

/// The maps that send `exp(2 pi i/order)` to `w^k`, for a primitive root w and each k coprime to the order.
///
/// Those whose k differ by a factor in `symmetries` agree on the numbers at hand, so one of each class is enough.
pub(crate) struct Embeddings {
    pub order: u64,
    /// One k of each class.
    pub exponents: Vec<u64>,
    symmetries: Vec<u64>,
}

impl Embeddings {
    pub fn all(order: u64) -> Self {
        let exponents = (0..order).filter(|exponent| exponent.gcd(&order) == 1).collect();
        Embeddings { order, exponents, symmetries: vec![1 % order] }
    }

    /// Only the first map, which is enough for a lower bound on a rank.
    pub fn first(order: u64) -> Self {
        Embeddings { order, exponents: vec![1], symmetries: vec![1] }
    }

    /// Drops the maps that repeat on these numbers, as most do when they are sums of square roots.
    pub fn merge(&mut self, numbers: &[Cyclotomic], budget: &Budget) -> Result<(), Stop> {
        let mut seen = FxHashSet::default();
        let mut numbers: Vec<_> = numbers.iter().filter(|&number| seen.insert(number)).collect();
        self.merge_by(|exponent| {
            // Most other maps will move that number too.
            Ok(first_moved(&numbers, exponent, budget)?.inspect(|&place| numbers.swap(0, place)).is_none())
        })
    }

    /// The same, given whether raising every root to an exponent `fixes` all the numbers.
    pub fn merge_by(&mut self, mut fixes: impl FnMut(u64) -> Result<bool, Stop>) -> Result<(), Stop> {
        let (order, mut settled) = (self.order, vec![false; self.order as usize]);
        settled[1 % order as usize] = true;
        for &exponent in &self.exponents {
            if settled[exponent as usize] {
                continue;
            }
            let powers = std::iter::successors(Some(exponent), |power| Some(power * exponent % order));
            let powers: Vec<_> = powers.take_while(|&power| power != 1).collect();
            if !fixes(exponent)? {
                // The other generators of this cyclic group move the same number.
                let generators = (1..).zip(&powers).filter(|(k, _)| k.gcd(&(powers.len() + 1)) == 1);
                generators.for_each(|(_, &power)| settled[power as usize] = true);
            } else {
                let group: FxHashSet<_> = self.symmetries.iter().copied().collect();
                for power in powers.iter().take_while(|power| !group.contains(power)) {
                    self.symmetries.extend_from_within(..group.len());
                    self.symmetries.iter_mut().rev().take(group.len()).for_each(|k| *k = *k * power % order);
                }
                self.symmetries.iter().for_each(|&k| settled[k as usize] = true);
            }
        }
        let mut taken = vec![false; order as usize];
        self.exponents.retain(|&exponent| {
            let is_new = !taken[exponent as usize];
            if is_new {
                self.symmetries.iter().for_each(|k| taken[(k * exponent % order) as usize] = true);
            }
            is_new
        });
        Ok(())
    }

    /// The degree of the whole cyclotomic field.
    pub fn degree(&self) -> usize {
        self.exponents.len() * self.symmetries.len()
    }

    /// The powers of w.
    pub fn roots(&self, field: PrimeField) -> Vec<u64> {
        field.powers(field.root_of_unity(self.order)).take(self.order as usize).collect()
    }

    /// Row by row, the matrix that takes the images of a number to its coefficients in the basis. The prime times the
    /// order must be below 2^63.
    ///
    /// With n the order, the polynomial with coefficients `w^(-k j)/n` is 1 at `w^k` and 0 at the other n-th roots.
    pub fn interpolation(&self, field: PrimeField, budget: &Budget) -> Result<Vec<u64>, Stop> {
        let (order, basis, prime) = (self.order, basis_powers(self.order)?, field.prime() as i64);
        budget.allow(8 * basis.len() as u128 * self.exponents.len() as u128)?;
        let scale = field.inverse(order);
        let roots: Vec<_> = self.roots(field).into_iter().map(|root| field.product(root, scale) as i64).collect();
        let mut weights = vec![0; basis.len() * self.exponents.len()];
        for (column, exponent) in self.exponents.iter().enumerate() {
            let mut sums = vec![0i64; roots.len()];
            for symmetry in &self.symmetries {
                budget.poll()?;
                let (step, mut place) = ((order - exponent * symmetry % order) as usize, 0);
                for sum in &mut sums {
                    *sum += roots[place];
                    place = if place + step < roots.len() { place + step } else { place + step - roots.len() };
                }
            }
            sums.iter_mut().filter(|sum| **sum >= prime).for_each(|sum| *sum %= prime);
            reduce_dense(&mut sums)?;
            for (row, &power) in weights.chunks_mut(self.exponents.len()).zip(&basis) {
                row[column] = sums[power as usize].rem_euclid(prime) as u64;
            }
        }
        Ok(weights)
    }
}

fn first_moved(numbers: &[&Cyclotomic], exponent: u64, budget: &Budget) -> Result<Option<usize>, Stop> {
    for (place, &number) in numbers.iter().enumerate() {
        budget.poll()?;
        if number.galois(exponent as i64).as_ref() != Some(number) {
            return Ok(Some(place));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;
    use itertools::{Itertools, iproduct};

    /// The units modulo `order` that two of them generate.
    fn subgroup(order: u64, a: u64, b: u64) -> FxHashSet<u64> {
        let powers = |k: u64| std::iter::successors(Some(k), move |&power| (power != 1).then(|| power * k % order));
        iproduct!(powers(a), powers(b)).map(|(a, b)| a * b % order).collect()
    }

    #[test]
    fn merging_leaves_one_map_of_each_class() {
        for order in [3, 8, 13, 16, 21, 24, 40] {
            let units = Embeddings::all(order).exponents;
            for [&a, &b] in units.iter().array_combinations() {
                let (group, mut merged) = (subgroup(order, a, b), Embeddings::all(order));
                merged.merge_by(|exponent| Ok(group.contains(&exponent))).unwrap();
                let covered = iproduct!(&merged.exponents, &group).map(|(k, h)| k * h % order).sorted().collect_vec();
                assert_eq!((&covered, merged.degree()), (&units, units.len()), "{a} and {b} modulo {order}");
            }
        }
    }
}
