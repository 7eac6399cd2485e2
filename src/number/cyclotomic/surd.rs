//! Square roots of rationals: building them from Gauss sums, and recognising their combinations.

use super::Cyclotomic;
use super::basis::{Root, degree, primes_of, reduce_sparse};
use crate::budget::Stop;
use crate::number::Rational;
use crate::number::rational::{from_rug, to_rug};

/// The largest product of p - 1 over the primes p left under a square root.
const MAX_DEGREE: u64 = 1 << 10;

impl Cyclotomic {
    /// The principal square root. It fails if the product of p - 1 over the primes p left under the root exceeds 2^10.
    pub fn sqrt(value: &Rational) -> Result<Self, Stop> {
        if value.is_zero() {
            return Ok(Self::zero());
        }
        let too_large = || Stop::Limit("a square root needs too large a field of roots of unity".into());
        // sqrt(a/b) = sqrt(a b)/b.
        let mut square = to_rug(&value.numer()).abs() * to_rug(&value.denom());
        let (mut rest, mut radicand) = (square.clone(), 1u64);
        for divisor in 2..=MAX_DEGREE as u32 + 1 {
            if rest.is_divisible_u(divisor) && rest.remove_factor_mut(&divisor.into()) % 2 == 1 {
                radicand = radicand.checked_mul(divisor.into()).ok_or_else(too_large)?;
            } else if rest == 1 {
                break;
            }
        }
        if !rest.is_perfect_square() || !degree(radicand).is_ok_and(|degree| degree <= MAX_DEGREE) {
            return Err(too_large());
        }
        square /= radicand;
        let factor = Rational::from_big(from_rug(&square.sqrt()), value.denom().into_owned());
        Ok(surd(radicand as i64 * value.sign() as i64)?.scale(&factor))
    }

    /// The pairs (d, c), with d square-free, for which the number is the sum of c sqrt(d), if there are such.
    ///
    /// The highest order among the terms of sqrt(d) is its conductor. At most two square roots share a conductor, and
    /// their terms of that order are orthogonal, so projecting on them from the highest order down finds each c.
    pub(super) fn as_surds(&self) -> Option<Vec<(i64, Rational)>> {
        let (mut rest, mut surds) = (self.clone(), Vec::new());
        while let Some(&(Root { order, .. }, _)) = rest.slice().last() {
            let odd = primes_of(order).ok()?.iter().filter(|&&prime| prime != 2).product::<u64>() as i64;
            let signed = if odd % 4 == 1 { odd } else { -odd };
            let radicands = match order / odd as u64 {
                1 => vec![signed],
                4 => vec![-signed],
                8 => vec![2 * odd, -2 * odd],
                _ => return None,
            };
            for radicand in radicands {
                let root = surd(radicand).ok()?;
                let (mut overlap, mut norm) = (Rational::ZERO, Rational::ZERO);
                for (basis_root, coefficient) in root.slice().iter().filter(|term| term.0.order == order) {
                    overlap = &overlap + &(coefficient * &rest.coefficient(*basis_root));
                    norm = &norm + &(coefficient * coefficient);
                }
                if !overlap.is_zero() {
                    let coefficient = &overlap / &norm;
                    rest = rest.sub(&root.scale(&coefficient));
                    surds.push((radicand, coefficient));
                }
            }
            if rest.slice().last().is_some_and(|term| term.0.order >= order) {
                return None;
            }
        }
        Some(surds)
    }
}

/// The principal square root of a square-free integer.
///
/// For an odd prime p the sum of exp(2 pi i k^2/p) over k mod p is sqrt(p) if p = 1 mod 4 and i sqrt(p) otherwise
/// (Gauss), and sqrt(2) is 2 cos(pi/4).
fn surd(radicand: i64) -> Result<Cyclotomic, Stop> {
    let primes = primes_of(radicand.unsigned_abs())?;
    let quarter_turns = u64::from(radicand < 0) + 3 * primes.iter().filter(|&prime| prime % 4 == 3).count() as u64;
    let mut terms = vec![(Root::new(quarter_turns, 4), Rational::ONE)];
    for prime in primes {
        let factor: Vec<(Root, Rational)> = match prime {
            2 => vec![(Root::new(1, 8), Rational::ONE), (Root::new(7, 8), Rational::ONE)],
            // k and -k have one square.
            _ => (0..=prime / 2).map(|k| (Root::new(k * k, prime), (1 + i64::from(k > 0)).into())).collect(),
        };
        let pairs = terms.iter().flat_map(|a| factor.iter().map(move |b| Ok((a.0.mul(b.0)?, &a.1 * &b.1))));
        terms = pairs.collect::<Result<_, Stop>>()?;
    }
    Ok(Cyclotomic::from_basis(reduce_sparse(terms, |_| Ok(()))?))
}
