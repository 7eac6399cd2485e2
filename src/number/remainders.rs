//! From residues modulo several primes back to integers and fractions.

use super::modular::PrimeField;
use rug::{Complete, Integer};

/// Recovers integers from their residues modulo distinct primes, along a balanced tree of products.
pub(crate) struct Remainders {
    modulus: Integer,
    node: Node,
}

enum Node {
    /// A prime, its place in the list, and the inverse of the product of all the others.
    Leaf {
        field: PrimeField,
        place: usize,
        weight: u64,
    },
    Pair(Box<[Remainders; 2]>),
}

impl Remainders {
    /// Panics if there is no prime.
    pub fn new(fields: &[PrimeField]) -> Self {
        let mut tree = Self::tree(fields, 0);
        tree.set_weights(Integer::from(1));
        tree
    }

    fn tree(fields: &[PrimeField], place: usize) -> Self {
        assert!(!fields.is_empty(), "there is no prime");
        if let [field] = *fields {
            return Remainders { modulus: field.prime().into(), node: Node::Leaf { field, place, weight: 1 } };
        }
        let (left, right) = fields.split_at(fields.len() / 2);
        let halves = [Self::tree(left, place), Self::tree(right, place + left.len())];
        Remainders { modulus: (&halves[0].modulus * &halves[1].modulus).complete(), node: Node::Pair(halves.into()) }
    }

    fn set_weights(&mut self, others: Integer) {
        let others = others % &self.modulus;
        match &mut self.node {
            Node::Leaf { field, weight, .. } => *weight = field.inverse(others.to_u64_wrapping()),
            Node::Pair(halves) => {
                let [left, right] = &mut **halves;
                left.set_weights((&others * &right.modulus).complete());
                right.set_weights(others * &left.modulus);
            }
        }
    }

    /// The product of the primes.
    pub fn modulus(&self) -> &Integer {
        &self.modulus
    }

    /// The integer of least modulus that is congruent to `residue(k)` modulo the k-th prime.
    pub fn combine(&self, residue: &impl Fn(usize) -> i64) -> Integer {
        self.centre(self.weighted_sum(residue))
    }

    /// The congruent integer of least modulus.
    pub fn centre(&self, value: Integer) -> Integer {
        value.div_rem_round_ref(&self.modulus).complete().1
    }

    fn weighted_sum(&self, residue: &impl Fn(usize) -> i64) -> Integer {
        match &self.node {
            Node::Leaf { field, place, weight } => {
                field.product(residue(*place).rem_euclid(field.prime() as i64) as u64, *weight).into()
            }
            Node::Pair(halves) => {
                let [left, right] = &**halves;
                left.weighted_sum(residue) * &right.modulus + &right.weighted_sum(residue) * &left.modulus
            }
        }
    }

    /// A positive multiplier, small if any is, that takes `value` to within `bound` of a multiple of the modulus.
    pub fn denominator(&self, value: &Integer, bound: &Integer) -> Integer {
        // Euclid's algorithm: each remainder is congruent to plus or minus its multiplier times the value.
        let (mut last, mut next) = ((self.modulus.clone(), Integer::new()), (value.clone().abs(), Integer::from(1)));
        while next.0 > *bound {
            let (quotient, remainder) = last.0.div_rem_ref(&next.0).complete();
            let multiplier = last.1 + quotient * &next.1;
            (last, next) = (next, (remainder, multiplier));
        }
        next.1
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::number::Rational;

    #[test]
    fn integers_and_fractions_come_back() {
        for count in 1..8 {
            let fields: Vec<_> = PrimeField::splitting(4, 24).take(count).collect();
            let remainders = Remainders::new(&fields);
            assert_eq!(
                *remainders.modulus(),
                fields.iter().map(|field| Integer::from(field.prime())).product::<Integer>()
            );
            let half = (remainders.modulus() / 2u32).complete();
            for value in [Integer::new(), Integer::from(-7), -half.clone(), half] {
                assert_eq!(remainders.combine(&|place| value.mod_u(fields[place].prime() as u32).into()), value);
            }
            let fraction =
                remainders.combine(&|place| fields[place].residue(&Rational::new(-355, 113)).unwrap() as i64);
            assert_eq!(remainders.denominator(&fraction, &1000.into()), 113);
        }
    }
}
