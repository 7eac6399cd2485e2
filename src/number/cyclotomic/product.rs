//! Products: term by term when sparse, and as integer polynomials over one denominator when dense.

use super::Cyclotomic;
use super::basis::{Root, Term, common_order, merge, primes_of, reduce_dense, reduce_sparse};
use crate::budget::{Budget, Stop};
use crate::number::Rational;
use crate::number::rational::{from_rug, to_rug};
use rug::integer::Order;
use rug::{Complete, Integer};

/// The most terms in a product, or on the way to it.
const MAX_TERMS: u64 = 1 << 22;
/// The most bits in one multiplication by GMP, which cannot be interrupted.
const MAX_PACKED_BITS: u64 = 1 << 29;
/// Up to this many products of words are cheaper one by one than packed.
const MAX_WORD_PAIRS: u64 = 1 << 18;

impl Cyclotomic {
    /// `self * other`.
    pub fn mul(&self, other: &Self, budget: &Budget) -> Result<Self, Stop> {
        let bits = self.bits() + other.bits();
        if bits > 2 * Rational::MAX_BITS {
            return Err(Stop::Limit("an exact number would have over 2^25 bits".into()));
        }
        let pairs = self.term_count() as u64 * other.term_count() as u64;
        if pairs.saturating_mul(bits) > 1 << 12 {
            budget.poll()?;
            budget.allow(self.term_count().max(other.term_count()) as u128 * u128::from(bits / 8))?;
        }
        match (self.as_rational(), other.as_rational()) {
            (Some(factor), _) => return Ok(other.scale(&factor)),
            (_, Some(factor)) => return Ok(self.scale(&factor)),
            _ => {}
        }
        if let ([a], [b]) = (self.slice(), other.slice()) {
            return Self::from_term((a.0.mul(b.0)?, &a.1 * &b.1));
        }
        let order = self.checked_conductor().zip(other.checked_conductor()).and_then(|(a, b)| common_order(a, b));
        match order {
            Some(order) if order <= (8 * pairs).min(MAX_TERMS) && primes_of(order).is_ok() => {
                dense_product(self.slice(), other.slice(), order, budget)
            }
            _ => sparse_product(self.slice(), other.slice(), bits, budget),
        }
    }

    /// `self^exponent`, with `0^0 = 1`.
    pub fn pow(&self, exponent: u64, budget: &Budget) -> Result<Self, Stop> {
        if let Some(value) = self.as_rational() {
            return Ok(value.pow(exponent)?.into());
        }
        if let Some((modulus, turns)) = self.as_scaled_root() {
            let root = Root::from_turns(&turns)?.pow(exponent.into());
            return Self::from_root(root)?.mul(&modulus.pow(exponent)?.into(), budget);
        }
        let mut power = Self::one();
        for bit in (0..u64::BITS - exponent.leading_zeros()).rev() {
            power = power.mul(&power, budget)?;
            if exponent >> bit & 1 == 1 {
                power = power.mul(self, budget)?;
            }
        }
        Ok(power)
    }
}

pub(super) fn allow_terms(count: u64, bits: u64, budget: &Budget) -> Result<(), Stop> {
    if count > MAX_TERMS {
        return Err(Stop::Limit("an exact number would have over 2^22 roots of unity".into()));
    }
    budget.allow(u128::from(count) * (2 * size_of::<Term>() as u128 + u128::from(bits / 8)))?;
    if count > 64 { budget.poll() } else { Ok(()) }
}

fn sparse_product(left: &[Term], right: &[Term], bits: u64, budget: &Budget) -> Result<Cyclotomic, Stop> {
    let (mut terms, mut merged) = (Vec::new(), 1 << 12);
    for (root, coefficient) in left {
        if terms.len() > 2 * merged {
            merge(&mut terms);
            merged = merged.max(terms.len());
        }
        allow_terms((terms.len() + right.len()) as u64, bits, budget)?;
        for (other_root, other_coefficient) in right {
            if bits > 1 << 12 {
                budget.poll()?;
            }
            terms.push((root.mul(*other_root)?, coefficient * other_coefficient));
        }
    }
    Ok(Cyclotomic::from_basis(reduce_sparse(terms, |count| allow_terms(count, bits, budget))?))
}

fn dense_product(left: &[Term], right: &[Term], order: u64, budget: &Budget) -> Result<Cyclotomic, Stop> {
    if left.len() as u64 * right.len() as u64 <= MAX_WORD_PAIRS
        && let (Some(left), Some(right)) = (Words::new(left, order), Words::new(right, order))
        && let Some(product) = left.mul(&right, order as usize)
    {
        return product;
    }
    let (left, right) = (Integers::new(left, budget)?, Integers::new(right, budget)?);
    let mut numerators = left.mul(&right, order, budget)?;
    reduce_dense(&mut numerators)?;
    let denominator = from_rug(&(left.denominator * right.denominator));
    let mut terms = Vec::new();
    for (power, numerator) in numerators.iter().enumerate().filter(|(_, numerator)| !numerator.is_zero()) {
        budget.poll()?;
        terms.push((Root::new(power as u64, order), Rational::from_big(from_rug(numerator), denominator.clone())));
    }
    Ok(Cyclotomic::from_unsorted_basis(terms))
}

/// Powers of one root with numerators over one denominator, all in machine words.
struct Words {
    terms: Vec<(usize, i64)>,
    denominator: i64,
}

impl Words {
    fn new(terms: &[Term], order: u64) -> Option<Self> {
        let denominator = terms.iter().try_fold(1, |all, term| common_order(all, term.1.small()?.1 as u64))? as i64;
        let scaled = |(root, coefficient): &Term| {
            let (numer, denom) = coefficient.small()?;
            Some((root.power_in(order) as usize, numer.checked_mul(denominator / denom)?))
        };
        Some(Words { terms: terms.iter().map(scaled).collect::<Option<_>>()?, denominator })
    }

    fn length(&self) -> u128 {
        self.terms.iter().map(|term| u128::from(term.1.unsigned_abs())).sum()
    }

    /// `None` if a sum might overflow. A root has coefficients 0 and ±1 at each stage of the reduction, so no value
    /// exceeds the product of the two sums of moduli.
    fn mul(&self, other: &Self, order: usize) -> Option<Result<Cyclotomic, Stop>> {
        i128::try_from(self.length().checked_mul(other.length())?).ok()?;
        let mut sums = vec![0i128; order];
        for &(j, a) in &self.terms {
            for &(k, b) in &other.terms {
                sums[if j + k < order { j + k } else { j + k - order }] += i128::from(a) * i128::from(b);
            }
        }
        let denominator = i128::from(self.denominator) * i128::from(other.denominator);
        Some(reduce_dense(&mut sums).map(|()| {
            let present = (0..).zip(sums).filter(|term| term.1 != 0);
            Cyclotomic::from_basis_powers(
                order as u64,
                present.map(|(power, sum)| (power, Rational::from_wide(sum, denominator))),
            )
        }))
    }
}

/// Roots with numerators of any size over one denominator.
struct Integers {
    terms: Vec<(Root, Integer)>,
    denominator: Integer,
}

impl Integers {
    fn new(terms: &[Term], budget: &Budget) -> Result<Self, Stop> {
        let mut denominator = Integer::from(1);
        for (_, coefficient) in terms.iter().filter(|term| !term.1.is_integer()) {
            denominator.lcm_mut(&to_rug(&coefficient.denom()));
            allow_terms(terms.len() as u64, denominator.significant_bits().into(), budget)?;
        }
        let scaled = |value: &Rational| to_rug(&value.numer()) * (&denominator / to_rug(&value.denom()));
        Ok(Integers { terms: terms.iter().map(|(root, value)| (*root, scaled(value))).collect(), denominator })
    }

    fn bits(&self) -> u64 {
        self.terms.iter().map(|term| term.1.significant_bits()).max().unwrap_or(0).into()
    }

    /// The coefficients of the product at each power of exp(2 pi i/order).
    fn mul(&self, other: &Self, order: u64, budget: &Budget) -> Result<Vec<Integer>, Stop> {
        // A coefficient is a sum of at most 2^22 products, so it fits in a slot with its sign.
        let slot = (self.bits() + other.bits() + 24).div_ceil(64);
        allow_terms(order, 8 * 64 * slot, budget)?;
        let mut sums = vec![Integer::new(); order as usize];
        let pairs = self.terms.len() as u64 * other.terms.len() as u64;
        if pairs <= 24 * order || 2 * 64 * slot * order > MAX_PACKED_BITS {
            for (root, a) in &self.terms {
                for (count, (other_root, b)) in other.terms.iter().enumerate() {
                    if count % 256 == 0 || slot > 256 {
                        budget.poll()?;
                    }
                    sums[((root.power_in(order) + other_root.power_in(order)) % order) as usize] += a * b;
                }
            }
            return Ok(sums);
        }
        // Kronecker substitution. Adding half a slot to each coefficient makes them all positive, so none borrows.
        let (order, slot) = (order as usize, slot as usize);
        let mut digits = vec![0u64; 2 * order * slot];
        digits.chunks_mut(slot).for_each(|chunk| chunk[slot - 1] = 1 << 63);
        let product = self.pack(order, slot) * other.pack(order, slot) + Integer::from_digits(&digits, Order::Lsf);
        product.write_digits(&mut digits, Order::Lsf);
        let half = Integer::u_pow_u(2, 64 * slot as u32 - 1).complete();
        for (power, chunk) in digits.chunks(slot).enumerate() {
            sums[power % order] += Integer::from_digits(chunk, Order::Lsf) - &half;
        }
        Ok(sums)
    }

    /// The polynomial's value at 2^(64 slot).
    fn pack(&self, order: usize, slot: usize) -> Integer {
        let mut parts = [vec![0u64; order * slot], vec![0u64; order * slot]];
        for (root, numerator) in &self.terms {
            let start = root.power_in(order as u64) as usize * slot;
            numerator.write_digits(&mut parts[usize::from(numerator.is_negative())][start..start + slot], Order::Lsf);
        }
        let [positive, negative] = parts.map(|digits| Integer::from_digits(&digits, Order::Lsf));
        positive - negative
    }
}
