//! Printing as source text, in the form a person would choose.

use super::Cyclotomic;
use super::basis::{Axis, Root, Term, merge, primes_in};
use crate::number::Rational;
use std::collections::BTreeMap;
use std::fmt;

/// `coefficient * factor`, and then `* i` if imaginary. The factor may be empty.
struct Summand {
    coefficient: Rational,
    factor: String,
    imaginary: bool,
}

impl Summand {
    fn surd((radicand, coefficient): (i64, Rational)) -> Self {
        let factor = if radicand.abs() == 1 { String::new() } else { format!("sqrt({})", radicand.abs()) };
        Summand { coefficient, factor, imaginary: radicand < 0 }
    }

    fn root((root, coefficient): Term) -> Self {
        let factor = match (root.power, root.order) {
            (_, 1 | 4) => String::new(),
            (1, order) => format!("exp(2*pi*i/{order})"),
            (power, order) => format!("exp(2*pi*i*{power}/{order})"),
        };
        let negated = (root.power, root.order) == (3, 4);
        Summand { coefficient: if negated { -&coefficient } else { coefficient }, factor, imaginary: root.order == 4 }
    }

    /// The text without its sign.
    fn modulus(&self) -> String {
        let size = self.coefficient.abs();
        let (numer, denom) = (Rational::from(size.numer().into_owned()), Rational::from(size.denom().into_owned()));
        let bare_i = self.imaginary && self.factor.is_empty() && numer.is_one();
        let mut text = match self.factor.as_str() {
            _ if bare_i => "i".to_string(),
            "" => numer.to_string(),
            factor if numer.is_one() => factor.to_string(),
            factor => format!("{numer}*{factor}"),
        };
        if !denom.is_one() {
            text += &format!("/{denom}");
        }
        if self.imaginary && !bare_i {
            text += "*i";
        }
        text
    }
}

impl Cyclotomic {
    fn summands(&self) -> Vec<Summand> {
        let scaled_root = self.as_scaled_root();
        if let Some(mut surds) = self.as_surds().filter(|surds| surds.len() <= 2 || scaled_root.is_none()) {
            surds.sort_by_key(|(radicand, _)| (*radicand < 0, radicand.abs()));
            return surds.into_iter().map(Summand::surd).collect();
        }
        let terms = match scaled_root.map(|(modulus, turns)| (Root::from_turns(&turns), modulus)) {
            Some((Ok(root), modulus)) => vec![(root, modulus)],
            _ => shorten(self.slice().to_vec()),
        };
        terms.into_iter().map(Summand::root).collect()
    }
}

/// The same sum, often in fewer terms: a root and its siblings sum to 0, so their commonest coefficient can be taken
/// from all of them.
fn shorten(mut terms: Vec<Term>) -> Vec<Term> {
    for prime in primes_in(&terms).unwrap_or_default().into_iter().rev().filter(|&prime| prime > 2) {
        // Siblings are the roots with one p-th power.
        let mut families = BTreeMap::<Root, Vec<Term>>::new();
        for term in &terms {
            families.entry(term.0.pow(prime.into())).or_default().push(term.clone());
        }
        for mut family in families.into_values() {
            family.sort_by(|a, b| a.1.cmp(&b.1));
            let commonest = family.chunk_by(|a, b| a.1 == b.1).max_by_key(|run| run.len()).unwrap_or_default();
            if commonest.len() > prime as usize - family.len()
                && let Some(&(root, _)) = family.iter().find(|term| term.0.order % prime == 0)
            {
                let axis = Axis::new(prime, root.order);
                terms.extend(root.siblings(&axis).chain([root]).map(|root| (root, -&commonest[0].1)));
            }
        }
        merge(&mut terms);
    }
    terms
}

impl fmt::Display for Cyclotomic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_zero() {
            return f.write_str("0");
        }
        for (place, summand) in self.summands().iter().enumerate() {
            let sign = match (place, summand.coefficient.sign().is_lt()) {
                (0, false) => "",
                (0, true) => "-",
                (_, false) => " + ",
                (_, true) => " - ",
            };
            write!(f, "{sign}{}", summand.modulus())?;
        }
        Ok(())
    }
}

impl fmt::Debug for Cyclotomic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
