//! Inverses, by norms down a tower of fields.

use super::Cyclotomic;
use super::basis::{Root, degree, primes_of};
use crate::budget::{Budget, Stop};

/// The largest degree of a field in which any number is inverted. Inverses are dense, with long coefficients.
const MAX_DEGREE: u64 = 1 << 11;

impl Cyclotomic {
    /// `1/self`, or `None` for 0.
    pub fn inv(&self, budget: &Budget) -> Result<Option<Self>, Stop> {
        if self.is_zero() { Ok(None) } else { self.invert(budget).map(Some) }
    }

    /// Each step uses 1/x = y/(x y) with a non-zero y for which x y lies in a smaller field.
    fn invert(&self, budget: &Budget) -> Result<Self, Stop> {
        if let Some(value) = self.as_rational() {
            return Ok(value.recip().expect("a product of non-zero numbers is not zero").into());
        }
        if let Some((modulus, turns)) = self.as_scaled_root() {
            return Self::root_of_unity(&-&turns)?.mul(&Self::from(modulus).invert(budget)?, budget);
        }
        let fits = |order: u64| degree(order).is_ok_and(|degree| degree <= MAX_DEGREE);
        let cofactor = if fits(self.conductor()) {
            self.other_conjugates(budget)?
        } else {
            // A root of high order times a number of a small field still has a short inverse.
            let root = Self::from_root(self.slice()[0].0.pow(-1))?;
            if !fits(self.mul(&root, budget)?.conductor()) {
                return Err(Stop::Limit("an exact inverse needs a field of degree over 2^11".into()));
            }
            root
        };
        cofactor.mul(&self.mul(&cofactor, budget)?.invert(budget)?, budget)
    }

    /// The product of the other conjugates over the field of conductor n/p, for the largest prime p of the conductor n.
    fn other_conjugates(&self, budget: &Budget) -> Result<Self, Stop> {
        let order = self.conductor();
        let prime = *primes_of(order)?.last().expect("the number is irrational");
        // The automorphisms that fix the smaller field form a cyclic group, of the exponents 1 mod n/p.
        let step = order / prime;
        let size = if step.is_multiple_of(prime) { prime } else { prime - 1 } as usize;
        let orbit = |exponent: u64| {
            let powers = std::iter::successors(Some(exponent), move |power| Some(power * exponent % order));
            powers.take_while(|&power| power != 1).take(size).collect::<Vec<_>>()
        };
        let exponents = (1..prime)
            .map(|multiple| orbit(1 + multiple * step))
            .find(|orbit| orbit.len() == size - 1)
            .expect("a cyclic group has a generator");
        let image = |value: &Self, times: usize| value.map_roots(|root: Root| root.pow(exponents[times - 1].into()));
        // `product` is that of the first `count` images; doubling reaches all of them in few multiplications.
        let (mut product, mut count) = (image(self, 1), 1);
        for bit in (0..exponents.len().ilog2()).rev() {
            product = product.mul(&image(&product, count), budget)?;
            count *= 2;
            if exponents.len() >> bit & 1 == 1 {
                count += 1;
                product = product.mul(&image(self, count), budget)?;
            }
        }
        Ok(product)
    }
}
