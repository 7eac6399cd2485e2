//! One cyclotomic field, and sums of products of its integers.

use super::coefficient::{Coefficient, Term};
use crate::number::Cyclotomic;
use crate::number::cyclotomic::basis::{Axis, common_order, primes_of};

/// The field of the `order`-th roots of unity. Its integers are lists of terms in the basis of [`Cyclotomic`].
pub(super) struct Field {
    pub order: usize,
    primes: Vec<Prime>,
}

/// A prime of the order.
struct Prime {
    value: usize,
    axis: Axis,
    /// A bit for each power that it keeps out of the basis.
    excluded: Vec<u64>,
}

impl Field {
    /// A [`Sum`] has a place for every power, which beyond this order costs more than it saves.
    const MAX_ORDER: u64 = 1 << 14;

    /// The least field that holds the numbers, unless its order is too large.
    pub fn holding<'a>(mut numbers: impl Iterator<Item = &'a Cyclotomic>, largest_order: u64) -> Option<Self> {
        let is_small = |order: &u64| *order <= largest_order.min(Self::MAX_ORDER);
        let order = numbers.try_fold(1, |order, number| common_order(order, number.conductor()).filter(is_small))?;
        let prime = |prime: u64| {
            let (axis, mut excluded) = (Axis::new(prime, order), vec![0; order.div_ceil(64) as usize]);
            axis.excluded_powers().for_each(|power| excluded[power as usize / 64] |= 1 << (power % 64));
            Prime { value: prime as usize, axis, excluded }
        };
        Some(Field { order: order as usize, primes: primes_of(order).ok()?.into_iter().map(prime).collect() })
    }

    /// The primes of the order.
    pub fn primes(&self) -> impl Iterator<Item = usize> {
        self.primes.iter().map(|prime| prime.value)
    }

    /// The number of basis roots.
    pub fn degree(&self) -> usize {
        self.primes().fold(self.order, |degree, prime| degree / prime * (prime - 1))
    }
}

/// A running sum of multiples of any powers of the field's root. It is 0 again after [`Sum::drain`].
///
/// A power has coefficients 0 and ±1 at each stage of its reduction to the basis. So no coefficient ever exceeds the
/// sum of the moduli of what was added, and the caller need only see that this sum fits in `C`.
pub(super) struct Sum<'a, C> {
    field: &'a Field,
    coefficients: Vec<C>,
    /// A bit for each power whose coefficient may not be 0.
    touched: Vec<u64>,
}

impl<'a, C: Coefficient> Sum<'a, C> {
    pub fn new(field: &'a Field) -> Self {
        Sum { field, coefficients: vec![C::default(); field.order], touched: vec![0; field.order.div_ceil(64)] }
    }

    /// The coefficient of a power below twice the order.
    #[inline(always)]
    pub fn at(&mut self, power: usize) -> &mut C {
        let power = power.min(power.wrapping_sub(self.coefficients.len()));
        self.touched[power / 64] |= 1 << (power % 64);
        &mut self.coefficients[power]
    }

    /// Adds `a * b`.
    #[inline(always)]
    pub fn add_product(&mut self, a: &[Term<C>], b: &[Term<C>]) {
        for (j, x) in a {
            for (k, y) in b {
                self.at((j + k) as usize).add_product(x, y);
            }
        }
    }

    /// Hands over the non-zero terms of the sum in the basis.
    #[inline]
    pub fn drain(&mut self, mut take: impl FnMut(Term<C>)) {
        for Prime { axis, excluded, .. } in &self.field.primes {
            for (word, excluded) in excluded.iter().enumerate() {
                let powers = self.touched[word] & excluded;
                self.touched[word] ^= powers;
                for power in ones(word, powers) {
                    let value = std::mem::take(&mut self.coefficients[power]);
                    axis.siblings(power as u64).for_each(|sibling| *self.at(sibling as usize) -= &value);
                }
            }
        }
        for (word, touched) in self.touched.iter_mut().enumerate() {
            for power in ones(word, std::mem::take(touched)) {
                if !self.coefficients[power].is_zero() {
                    take((power as u32, std::mem::take(&mut self.coefficients[power])));
                }
            }
        }
    }
}

/// The places of the set bits of one word of a bit set.
#[inline(always)]
fn ones(word: usize, mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| 64 * word + bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        place
    })
}
