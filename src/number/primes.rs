//! Splitting integers into primes, with bounded effort.

use super::rational::{from_rug, to_rug};
use num_bigint::BigInt;
use rug::integer::IsPrime;
use rug::{Complete, Integer};
use smallvec::SmallVec;

/// Primes up to here are found by division.
const TRIAL_LIMIT: u32 = 1 << 16;
/// Longer cofactors are neither tested for primality nor split.
const MAX_SPLIT_BITS: u32 = 1024;

/// Pairwise coprime factors of `|value|` with their exponents; none for 0 and 1.
///
/// The primes come first, in rising order. The last entry may be a cofactor that was not split, though never for a
/// number below 2^64 or one whose primes are below 2^16. Such a cofactor is reduced if it is a perfect power.
pub fn factor(value: &BigInt) -> Vec<(BigInt, u32)> {
    let mut rest = to_rug(value).abs();
    let mut factors = remove_small_primes(&mut rest);
    let mut unsplit = None;
    while rest > 1 {
        let (base, exponent) = as_power(rest.clone());
        let Some(prime) = prime_divisor(base.clone()) else {
            unsplit = Some((base, exponent));
            break;
        };
        let exponent = rest.remove_factor_mut(&prime);
        factors.push((prime, exponent));
    }
    factors.sort();
    factors.into_iter().chain(unsplit).map(|(base, exponent)| (from_rug(&base), exponent)).collect()
}

/// The primes of `value` in rising order, or `None` if one of them is above `limit`.
pub(crate) fn smooth_primes(mut value: u64, limit: u64) -> Option<SmallVec<[u64; 6]>> {
    let mut primes = SmallVec::new();
    let mut divisor = 2;
    while value > 1 {
        if divisor * divisor > value {
            divisor = value;
        }
        if divisor > limit {
            return None;
        }
        if value.is_multiple_of(divisor) {
            primes.push(divisor);
            while value.is_multiple_of(divisor) {
                value /= divisor;
            }
        }
        divisor += 1 + divisor % 2;
    }
    Some(primes)
}

fn remove_small_primes(rest: &mut Integer) -> Vec<(Integer, u32)> {
    // One gcd spares a long number thousands of long divisions.
    let long = rest.significant_bits() > MAX_SPLIT_BITS;
    let screen = if long { Integer::primorial(TRIAL_LIMIT).complete().gcd(rest) } else { rest.clone() };
    let mut factors = Vec::new();
    for divisor in std::iter::once(2).chain((3..TRIAL_LIMIT).step_by(2)) {
        if *rest < divisor * divisor {
            break;
        }
        if screen.is_divisible_u(divisor) && rest.is_divisible_u(divisor) {
            factors.push((divisor.into(), rest.remove_factor_mut(&divisor.into())));
        }
    }
    factors
}

/// `value > 1` as a power. The exponents tried are fewer for a very long number.
fn as_power(mut value: Integer) -> (Integer, u32) {
    let (mut exponent, mut degree) = (1, 2);
    let most = ((1 << 27) / value.significant_bits()).min(value.significant_bits());
    let mut is_power = value.is_perfect_power();
    while is_power && degree <= most {
        let (root, remainder) = value.root_rem_ref(degree).complete();
        if remainder == 0 {
            (value, exponent) = (root, exponent * degree);
            is_power = value.is_perfect_power();
        } else {
            degree += 1 + degree % 2;
        }
    }
    (value, exponent)
}

fn prime_divisor(mut value: Integer) -> Option<Integer> {
    if value.significant_bits() > MAX_SPLIT_BITS {
        return None;
    }
    // GMP runs the Baillie-PSW test, which has no exception below 2^64 and none known above.
    while value.is_probably_prime(25) == IsPrime::No {
        value = as_power(proper_divisor(&value)?).0;
    }
    Some(value)
}

/// Pollard's rho method with Brent's cycle search.
fn proper_divisor(value: &Integer) -> Option<Integer> {
    let steps: u32 = if value.significant_bits() <= 66 { 1 << 22 } else { 1 << 15 };
    // A walk that meets every prime in the same batch is run again with another shift and shorter batches.
    'walks: for shift in 1..16u32 {
        let batch = if shift == 1 { 64 } else { 1 };
        let (mut walker, mut anchor, mut product) = (Integer::from(2), Integer::from(2), Integer::from(1));
        for step in 1..=steps {
            walker = (walker.square() + shift) % value;
            product = product * (&walker - &anchor).complete() % value;
            if step % batch == 0 {
                match product.gcd_ref(value).complete() {
                    divisor if divisor == *value => continue 'walks,
                    divisor if divisor > 1 => return Some(divisor),
                    _ => {}
                }
            }
            if step.is_power_of_two() {
                anchor.clone_from(&walker);
            }
        }
        break;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn recovers(factors: &[(BigInt, u32)]) {
        let product: BigInt = factors.iter().map(|(base, exponent)| base.pow(*exponent)).product();
        assert_eq!(factor(&product), factors);
        assert_eq!(factor(&-product), factors);
    }

    #[test]
    fn splits_words_and_smooth_numbers() {
        let cases: [&[(u64, u32)]; 7] = [
            &[],
            &[(3, 1)],
            &[(2, 1000), (5, 1000)],
            &[(65521, 2), (65537, 1)],
            &[(65537, 1), (65539, 2)],
            &[(4294967279, 1), (4294967291, 1)],
            &[(7, 3), (1000003, 500)],
        ];
        for case in cases {
            recovers(&case.iter().map(|&(prime, exponent)| (prime.into(), exponent)).collect::<Vec<_>>());
        }
        assert_eq!(factor(&0.into()), []);
        let factorial = factor(&(1..=200).map(BigInt::from).product());
        assert_eq!((factorial.len(), &factorial[0]), (46, &(2.into(), 197)));
    }

    #[test]
    fn leaves_a_hard_cofactor_last() {
        let mersenne = |exponent| (BigInt::from(1) << exponent) - 1;
        for exponent in [1, 5, 6] {
            recovers(&[(3.into(), 2), (mersenne(89u32) * mersenne(107), exponent)]);
        }
    }

    #[test]
    fn smoothness_has_a_limit() {
        assert_eq!(smooth_primes(2 * 2 * 9 * 101, 101).unwrap()[..], [2, 3, 101]);
        assert_eq!(smooth_primes(2 * 2 * 9 * 101, 100), None);
    }
}
