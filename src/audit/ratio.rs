//! A measured factor as a short fraction, such as the -1, 1/4 or 10/7 that a slip leaves.

use crate::number::{Ball, Rational, RealBall};
use num_complex::Complex64;
use std::fmt;

/// The greatest numerator or denominator.
const LONGEST: f64 = 1e6;

/// A fraction, or one times i.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Ratio {
    numerator: i64,
    denominator: i64,
    is_imaginary: bool,
}

impl Ratio {
    /// The first convergent of the continued fraction that is within `doubt`.
    pub fn near(value: Complex64, doubt: f64) -> Option<Self> {
        let (doubt, is_imaginary) =
            (doubt * (1.0 + value.norm()) + f64::EPSILON * value.norm(), value.im.abs() > value.re.abs());
        let (along, across) = if is_imaginary { (value.im, value.re) } else { (value.re, value.im) };
        let (mut rest, mut older, mut newer) = (along.abs(), [0.0, 1.0], [1.0, 0.0]);
        while across.abs() <= doubt && doubt < 0.25 {
            (older, newer) = (newer, [0, 1].map(|k| rest.floor() * newer[k] + older[k]));
            newer.iter().all(|&term| term <= LONGEST).then_some(())?;
            if (newer[0] / newer[1] - along.abs()).abs() <= doubt {
                let (numerator, denominator) = (newer[0].copysign(along) as i64, newer[1] as i64);
                return Some(Ratio { numerator, denominator, is_imaginary: is_imaginary && numerator != 0 });
            }
            rest = rest.fract().recip();
        }
        None
    }

    pub fn ball(self, prec: u32) -> Ball {
        let size = RealBall::from_rational(&Rational::new(self.numerator, self.denominator), prec);
        if self.is_imaginary { Ball::imaginary(size) } else { Ball::real(size) }
    }

    /// About how many bits it takes to say which fraction it is.
    pub fn bits(self) -> f64 {
        2.0 * (self.numerator.abs().max(self.denominator) as f64).log2()
    }

    /// The name of the diagnosis for a "term" or the "output", and what happened to that. None for the factor 1.
    pub fn effect(self, of: &str) -> Option<(&'static str, String)> {
        let name = |names: [&'static str; 2]| names[usize::from(of != "term")];
        Some(match (self.numerator, self.denominator, self.is_imaginary) {
            (1, 1, false) => return None,
            (0, ..) => (name(["dropped-term", "dropped-output"]), "left out".into()),
            (-1, 1, false) => (name(["negated-term", "negated-output"]), "negated".into()),
            _ => (name(["scaled-term", "scaled-output"]), format!("multiplied by {self}")),
        })
    }
}

impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", Rational::new(self.numerator, self.denominator), if self.is_imaginary { "*i" } else { "" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_fractions_are_found_and_others_are_not() {
        let near = |re: f64, im: f64| Ratio::near(Complex64::new(re, im), 1e-14).map(|ratio| ratio.to_string());
        let found =
            [near(1.0 / 0.7, 0.0), near(-0.25, 1e-16), near(1e-15, 0.0), near(0.0, 2.0), near(1.0 - 1e-15, 0.0)];
        assert_eq!(found.map(Option::unwrap), ["10/7", "-1/4", "0", "2*i", "1"]);
        assert_eq!(
            [near(2f64.sqrt(), 0.0), near(0.5, 1e-9), near(f64::NAN, 0.0), near(1e300, 0.0)],
            [None, None, None, None]
        );
    }
}
