//! Doubles that carry what rounding may do to them, to first order.
//!
//! Each sum of n terms is given an error of `8 + n/2` roundings of the sum of their moduli, and each function one of 8
//! roundings, with a random phase. The errors are carried on linearly, so they cancel where the values do; bounds on their
//! moduli would exceed the amplitudes of a long chain exponentially. This is Vignes's stochastic arithmetic (Math. Comput.
//! Simul. 35, 233). The mean square of [`PROBES`] draws falls 100 times short with a chance of about 1e-7, which the root
//! and the 8 roundings absorb.

use super::Arithmetic;
use crate::audit::provoke::Draw;
use crate::audit::{SLACK, summation};
use crate::number::Ball;
use crate::number::doubles::{ROUNDING, exponent_of, two_to};
use num_complex::Complex64;
use std::f64::consts::{LN_2, TAU};
use std::sync::LazyLock;

const PROBES: usize = 4;
/// The exponent of an exact 0, and the most that any other may have.
const LOWEST: i64 = -1 << 50;

static PHASES: LazyLock<[Complex64; 256]> =
    LazyLock::new(|| std::array::from_fn(|k| Complex64::cis(TAU * k as f64 / 256.0)));

/// A value, and some draws of its error in units of the round-off, all times `2^exponent`.
#[derive(Clone, Copy)]
pub(super) struct Noisy {
    value: Complex64,
    errors: [Complex64; PROBES],
    exponent: i64,
}

#[derive(Default)]
pub(super) struct Noise(Draw);

impl Noisy {
    pub fn exact(ball: &Ball) -> Self {
        let (value, exponent) = ball
            .to_doubles()
            .map_or((f64::NAN.into(), 0), |doubles| (Complex64::new(doubles.re[0], doubles.im[0]), doubles.exponent));
        Noisy { value, errors: Default::default(), exponent }.normalised()
    }

    fn times(self, factor: Complex64) -> Self {
        Noisy { value: self.value * factor, errors: self.errors.map(|error| error * factor), ..self }
    }

    /// The same with its value, or else its errors, near 1.
    fn normalised(self) -> Self {
        let size = self.errors.iter().fold(self.value.l1_norm(), |size, error| size + ROUNDING * error.l1_norm());
        let twos = exponent_of(size).clamp(-1000, 1000);
        let exponent = if size == 0.0 { LOWEST } else { (self.exponent + twos).clamp(LOWEST, -LOWEST) };
        Noisy { exponent, ..self.times(two_to(-twos).into()) }
    }

    fn spread(&self) -> f64 {
        (self.errors.iter().map(Complex64::norm_sqr).sum::<f64>() / PROBES as f64).sqrt()
    }

    /// The logarithm of its error in units of the round-off, with `more` roundings of the value itself.
    pub fn log_roundings(&self, more: f64) -> f64 {
        (self.spread() + more * self.value.l1_norm()).ln() + self.exponent as f64 * LN_2
    }

    pub fn relative_roundings(&self) -> f64 {
        self.spread() / self.value.norm()
    }
}

impl Noise {
    fn disturbed(&mut self, mut number: Noisy, size: f64) -> Noisy {
        let phases = (self.0.below(u32::MAX as usize) as u32).to_le_bytes();
        number.errors.iter_mut().zip(phases).for_each(|(error, phase)| *error += size * PHASES[usize::from(phase)]);
        number.normalised()
    }
}

impl Arithmetic for Noise {
    type Number = Noisy;

    /// The sum that it enters rounds for it.
    fn mul(&mut self, a: &Noisy, b: &Noisy) -> Noisy {
        // The last term counts where both values are pure rounding.
        let error = |k: usize| a.value * b.errors[k] + a.errors[k] * (b.value + ROUNDING * b.errors[k]);
        Noisy { value: a.value * b.value, errors: std::array::from_fn(error), exponent: a.exponent + b.exponent }
    }

    fn sum(&mut self, terms: Vec<Noisy>) -> Noisy {
        let exponent = terms.iter().map(|term| term.exponent).max().unwrap_or(LOWEST);
        let (mut sum, mut moduli) = (Noisy { value: Complex64::ZERO, errors: Default::default(), exponent }, 0.0);
        for term in &terms {
            let scale = two_to(term.exponent - exponent);
            (sum.value, moduli) = (sum.value + scale * term.value, moduli + scale * term.value.l1_norm());
            sum.errors.iter_mut().zip(term.errors).for_each(|(sum, error)| *sum += scale * error);
        }
        self.disturbed(sum, (SLACK + summation(terms.len())) * moduli)
    }

    fn exp(&mut self, x: &Noisy) -> Noisy {
        let x = x.times(two_to(x.exponent).into());
        let twos = (x.value.re / LN_2).round().clamp(LOWEST as f64, -LOWEST as f64);
        let value = (x.value - twos * LN_2).exp();
        self.disturbed(Noisy { value, exponent: twos as i64, ..x.times(value) }, SLACK * value.norm())
    }

    fn log(&mut self, x: &Noisy) -> Noisy {
        let value = x.value.ln() + x.exponent as f64 * LN_2;
        self.disturbed(Noisy { value, exponent: 0, ..x.times(x.value.inv()) }, SLACK * value.norm())
    }

    fn inverse(&mut self, x: &Noisy) -> Noisy {
        let value = x.value.inv();
        self.disturbed(Noisy { value, exponent: -x.exponent, ..x.times(-value * value) }, SLACK * value.norm())
    }

    fn two_to(&mut self, exponent: i64) -> Noisy {
        Noisy { value: Complex64::ONE, errors: Default::default(), exponent }
    }
}
