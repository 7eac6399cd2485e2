//! Roots of unity, written as fractions of a turn.
//!
//! A fraction of a turn is a sum of one part `c/p^k` for each prime `p`. The basis holds those in which no `c` has the
//! leading digit `p - 1` in base `p`. It does not depend on the field, and the others are removed by the one relation that
//! the `p` roots `t + j/p` add up to 0 (compare Zumbroich's basis, which GAP uses). So `exp(2*pi*i*2/3)` is
//! `-1 - exp(2*pi*i/3)`, and half a turn is -1.

use super::{Atom, Exponent, Form, Monomial};
use crate::work;
use num_integer::Integer;

/// The primes whose square roots are written in roots of unity.
const SURDS: [i64; 6] = [2, 3, 5, 7, 11, 13];

/// Each prime that divides `n`, with its greatest power that does.
fn prime_powers(mut n: i64) -> impl Iterator<Item = (i64, i64)> {
    std::iter::from_fn(move || {
        let prime = (2..=n.isqrt()).find(|p| n % p == 0).or((n > 1).then_some(n))?;
        work::spend(prime.min(n.isqrt()) as usize / 32);
        let before = n;
        while n % prime == 0 {
            n /= prime;
        }
        Some((prime, before / n))
    })
}

/// The root of unity in the basis, unless it is there already.
pub(super) fn in_basis(turn: Exponent) -> Option<Form> {
    let root = |turn: Exponent, sign: i32| (Monomial::power(Atom::TURN, turn), sign.into());
    let (numer, denom) = turn.into_raw();
    if !(0..denom).contains(&numer) {
        return Some(Form::new([root(turn - turn.floor(), 1)]));
    }
    let part = |power: i64| (numer % power * (denom / power).extended_gcd(&power).x).rem_euclid(power);
    let (prime, _) = prime_powers(denom).find(|&(prime, power)| part(power) / (power / prime) == prime - 1)?;
    work::spend(prime as usize);
    Some(Form::new((1..prime).map(|j| root(turn - Exponent::new(j, prime), -1))))
}

/// The positive square root of a small prime, as Gauss's sum. That is `i*sqrt(p)` where `p % 4` is 3.
pub(crate) fn gauss_sum(radicand: &Form) -> Option<Form> {
    let prime = SURDS.into_iter().find(|&prime| *radicand == Form::from(prime as i32))?;
    let turns: Vec<Exponent> = match prime {
        2 => vec![Exponent::new(1, 8), Exponent::new(-1, 8)],
        _ => (0..prime).map(|k| Exponent::new(k * k, prime) - Exponent::new(prime % 4 / 3, 4)).collect(),
    };
    Some(Form::sum(turns.into_iter().map(|turn| Form::power(Atom::TURN, turn))))
}

impl Form {
    /// A multiple of the orders of all its roots of unity.
    pub(crate) fn order(&self) -> i64 {
        let join = |order: i64, other: i64| if order < 1 << 31 { order.lcm(&other) } else { work::give_up() };
        self.terms().iter().map(|term| *term.0.exponent(Atom::TURN).denom()).fold(2, join)
    }

    /// The image of a cyclotomic number when each root of unity is raised to the power `k`.
    pub(crate) fn galois(&self, k: i64) -> Form {
        let image = |monomial: &Monomial| Monomial::power(Atom::TURN, monomial.exponent(Atom::TURN) * k);
        Form::new(self.terms().iter().map(|(monomial, coefficient)| (image(monomial), coefficient.clone())))
    }

    /// The inverse of a cyclotomic number that is not 0, unless its field is large.
    ///
    /// It is multiplied by conjugates until a fraction is left: by those under one automorphism after another, so that the
    /// product lies in ever smaller fields.
    pub(crate) fn cyclotomic_inverse(&self) -> Option<Form> {
        if let [(monomial, coefficient)] = self.terms() {
            return Some(Form::power(Atom::TURN, -monomial.exponent(Atom::TURN)).scaled(&coefficient.clone().recip()));
        }
        let order = Some(self.order()).filter(|&order| order <= 256)?;
        let (mut norm, mut cofactor) = (self.clone(), Form::from(1));
        for k in (2..order).rev().filter(|k| k.gcd(&order) == 1) {
            if norm.as_rational().is_none() {
                let orbit = std::iter::successors(Some(norm.galois(k)), |image| Some(image.galois(k)));
                let others = orbit.take_while(|image| *image != norm).fold(Form::from(1), |a, b| a * b);
                (norm, cofactor) = (&norm * &others, cofactor * others);
            }
        }
        Some(cofactor.scaled(&norm.as_rational().filter(|norm| *norm != 0)?.recip()))
    }
}
