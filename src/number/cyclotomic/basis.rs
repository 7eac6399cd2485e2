//! Roots of unity, and the only code that knows which of them form the basis: [`Axis`].

use crate::budget::Stop;
use crate::number::Rational;
use crate::number::modular::{inv_mod, mul_mod};
use crate::number::primes::smooth_primes;
use num_integer::Integer;
use smallvec::SmallVec;
use std::ops::SubAssign;

/// The most basis terms that one root of unity may take: the product of p - 1 over the primes of its order.
const MAX_SPREAD: u64 = 1 << 16;
/// Orders stay below this, so that turns are small fractions.
const ORDER_LIMIT: u64 = 1 << 63;

/// exp(2 pi i power/order), with the fraction in [0, 1) and in lowest terms.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Root {
    pub order: u64,
    pub power: u64,
}

/// A multiple of a root.
pub(super) type Term = (Root, Rational);

impl Root {
    pub const ONE: Root = Root { order: 1, power: 0 };

    pub fn new(power: u64, order: u64) -> Self {
        let power = power % order;
        let divisor = power.gcd(&order);
        Root { order: order / divisor, power: power / divisor }
    }

    pub fn from_turns(turns: &Rational) -> Result<Self, Stop> {
        let (power, order) = (turns - &turns.floor()).small().ok_or_else(order_too_large)?;
        Ok(Root { order: order as u64, power: power as u64 })
    }

    pub fn turns(self) -> Rational {
        Rational::new(self.power as i64, self.order as i64)
    }

    /// The exponent of this root as a power of exp(2 pi i/order), for a multiple of its own order.
    pub fn power_in(self, order: u64) -> u64 {
        self.power * (order / self.order)
    }

    pub fn mul(self, other: Self) -> Result<Self, Stop> {
        let order = common_order(self.order, other.order).ok_or_else(order_too_large)?;
        Ok(Root::new(self.power_in(order) + other.power_in(order), order))
    }

    pub fn pow(self, exponent: i128) -> Self {
        let exponent = exponent.rem_euclid(self.order.into()) as u64;
        Root::new(mul_mod(self.power, exponent, self.order), self.order)
    }

    pub fn is_in_basis(self) -> Result<bool, Stop> {
        Ok(primes_of(self.order)?.iter().all(|&prime| !Axis::new(prime, self.order).excludes(self.power)))
    }

    /// Its siblings on an axis whose order is a multiple of its own.
    pub fn siblings(self, axis: &Axis) -> impl Iterator<Item = Root> {
        axis.siblings(self.power_in(axis.order)).map(|power| Root::new(power, axis.order))
    }
}

fn order_too_large() -> Stop {
    Stop::Limit("a root of unity has an order of 2^63 or more".into())
}

/// The least common multiple, if it can be an order.
pub(crate) fn common_order(a: u64, b: u64) -> Option<u64> {
    if a.is_multiple_of(b) { Some(a) } else { (a / a.gcd(&b)).checked_mul(b).filter(|&order| order < ORDER_LIMIT) }
}

/// The primes of an order whose roots take at most [`MAX_SPREAD`] terms.
pub(crate) fn primes_of(order: u64) -> Result<SmallVec<[u64; 6]>, Stop> {
    smooth_primes(order, MAX_SPREAD + 1)
        .filter(|primes| primes.iter().map(|prime| prime - 1).product::<u64>() <= MAX_SPREAD)
        .ok_or_else(|| Stop::Limit(format!("a root of unity of order {order} takes over 2^16 terms")))
}

/// The dimension of the field of `order`-th roots of unity over the rationals.
pub(super) fn degree(order: u64) -> Result<u64, Stop> {
    Ok(primes_of(order)?.iter().fold(order, |degree, prime| degree / prime * (prime - 1)))
}

/// The rule of the basis at one prime p, for the powers of exp(2 pi i/order).
///
/// A power's *siblings* are its products with the other p-th roots of unity. It is minus their sum. Of each such family
/// exactly one member is *excluded* from the basis at p, and all agree at every other prime. So replacing each excluded
/// power by its siblings, once for each prime, rewrites any sum in the basis. The three stores of a sum do just that:
/// [`reduce_sparse`] for a list of roots, [`reduce_dense`] for an array, and the running sums of a contraction.
#[derive(Clone, Copy)]
pub(crate) struct Axis {
    order: u64,
    /// The distance between siblings, order/p.
    stride: u64,
    /// The largest power of the prime that divides the order.
    length: u64,
    /// The inverse of order/length modulo length.
    unit: u64,
    first_excluded: u64,
}

impl Axis {
    /// `prime` divides the order.
    pub fn new(prime: u64, order: u64) -> Self {
        let mut rest = order;
        while rest.is_multiple_of(prime) {
            rest /= prime;
        }
        let (length, stride) = (order / rest, order / prime);
        Axis { order, stride, length, unit: inv_mod(rest, length), first_excluded: length - length / prime }
    }

    /// Write power/order as `position/length + k/rest` modulo 1, with `rest = order/length`. The power is excluded if
    /// the first part is (p - 1)/p or more.
    pub fn excludes(&self, power: u64) -> bool {
        mul_mod(power, self.unit, self.length) >= self.first_excluded
    }

    /// Every excluded power.
    pub fn excluded_powers(&self) -> impl Iterator<Item = u64> {
        let rest = self.order / self.length;
        let at = move |position: u64| (0..rest).map(move |k| self.wrapped(position * rest + k * self.length));
        (self.first_excluded..self.length).flat_map(at)
    }

    /// The p - 1 siblings of a power.
    #[inline(always)]
    pub fn siblings(&self, power: u64) -> impl Iterator<Item = u64> {
        let next = move |power: u64| self.wrapped(power + self.stride);
        std::iter::successors(Some(next(power)), move |&sibling| Some(next(sibling)).filter(|&other| other != power))
    }

    /// The remainder of a power below twice the order.
    #[inline(always)]
    fn wrapped(&self, power: u64) -> u64 {
        power.min(power.wrapping_sub(self.order))
    }
}

/// The exponents of the powers of exp(2 pi i/order) that are in the basis.
pub(crate) fn basis_powers(order: u64) -> Result<Vec<u64>, Stop> {
    let axes: Vec<_> = primes_of(order)?.into_iter().map(|prime| Axis::new(prime, order)).collect();
    Ok((0..order).filter(|&power| !axes.iter().any(|axis| axis.excludes(power))).collect())
}

/// Sorts, adds up terms of one root and drops zeros.
pub(super) fn merge(terms: &mut Vec<Term>) {
    terms.sort_by_key(|term| term.0);
    terms.dedup_by(|next, kept| {
        let same = next.0 == kept.0;
        if same {
            kept.1 = &kept.1 + &next.1;
        }
        same
    });
    terms.retain(|term| !term.1.is_zero());
}

/// The primes of the orders of sorted terms.
pub(super) fn primes_in(terms: &[Term]) -> Result<SmallVec<[u64; 6]>, Stop> {
    let mut primes = SmallVec::<[u64; 6]>::new();
    for run in terms.chunk_by(|a, b| a.0.order == b.0.order) {
        primes.extend(primes_of(run[0].0.order)?);
    }
    primes.sort_unstable();
    primes.dedup();
    Ok(primes)
}

/// Rewrites any terms in the basis, sorted. `allow` is asked before the list grows to a given length.
pub(super) fn reduce_sparse(mut terms: Vec<Term>, allow: impl Fn(u64) -> Result<(), Stop>) -> Result<Vec<Term>, Stop> {
    merge(&mut terms);
    for prime in primes_in(&terms)? {
        let mut excluded = Vec::new();
        for run in terms.chunk_by_mut(|a, b| a.0.order == b.0.order).filter(|run| run[0].0.order % prime == 0) {
            let axis = Axis::new(prime, run[0].0.order);
            for (root, coefficient) in run.iter_mut().filter(|term| axis.excludes(term.0.power)) {
                excluded.push((*root, axis, -&std::mem::replace(coefficient, Rational::ZERO)));
            }
        }
        if !excluded.is_empty() {
            allow(terms.len() as u64 + excluded.len() as u64 * (prime - 1))?;
            for (root, axis, coefficient) in excluded {
                terms.extend(root.siblings(&axis).map(|sibling| (sibling, coefficient.clone())));
            }
            merge(&mut terms);
        }
    }
    Ok(terms)
}

/// The same for the coefficients of all powers of one root, in place. Each prime at most doubles their size.
pub(crate) fn reduce_dense<T: Default + PartialEq + for<'a> SubAssign<&'a T>>(
    coefficients: &mut [T],
) -> Result<(), Stop> {
    let order = coefficients.len() as u64;
    for prime in primes_of(order)? {
        let axis = Axis::new(prime, order);
        axis.excluded_powers().for_each(|power| {
            let excluded = std::mem::take(&mut coefficients[power as usize]);
            if excluded != T::default() {
                axis.siblings(power).for_each(|sibling| coefficients[sibling as usize] -= &excluded);
            }
        });
    }
    Ok(())
}
