//! Ratios of an RBM's amplitudes under changes of a few spins, as Monte Carlo needs them.

use super::Number;
use super::rbm::Machine;
use super::scalar::{exp, log_mean};
use num_complex::Complex64;
use std::sync::Arc;

/// A configuration with its hidden spins' fields, so that a move costs one pass over them for each changed spin.
///
/// A move is a list of sites with their new values. If a site is listed twice, the later value holds.
pub struct Walker {
    machine: Arc<Machine>,
    spins: Vec<f64>,
    fields: Vec<Complex64>,
    /// Each hidden spin's term of the log-amplitude.
    terms: Vec<Complex64>,
    /// The moves since the fields were last summed afresh.
    moves: usize,
}

impl Walker {
    pub(super) fn new(machine: Arc<Machine>, spins: Vec<f64>) -> Self {
        let fields = machine.fields.of(spins.iter().copied());
        Walker { terms: terms(&machine, &fields).collect(), machine, spins, fields, moves: 0 }
    }

    /// The present configuration.
    pub fn spins(&self) -> &[f64] {
        &self.spins
    }

    /// The logarithm, modulo `2 pi i`, of the amplitude after the move over the present one.
    pub fn log_ratio<T: Number>(&self, changes: &[(usize, f64)]) -> Result<T, String> {
        let (linear, fields) = self.moved(changes)?;
        let differences = terms(&self.machine, &fields).zip(&self.terms).map(|(new, old)| new - old);
        Ok(T::narrow(linear + differences.sum::<Complex64>()))
    }

    /// The amplitude after the move over the present one, even where both overflow.
    pub fn ratio<T: Number>(&self, changes: &[(usize, f64)]) -> Result<T, String> {
        Ok(T::narrow(exp(self.log_ratio(changes)?)))
    }

    /// Makes the move. The fields are summed afresh once in a sweep, so that rounding errors do not pile up.
    pub fn accept(&mut self, changes: &[(usize, f64)]) -> Result<(), String> {
        self.fields = self.moved(changes)?.1;
        changes.iter().for_each(|&(site, value)| self.spins[site] = value);
        self.moves = (self.moves + 1) % self.spins.len();
        if self.moves == 0 {
            self.fields = self.machine.fields.of(self.spins.iter().copied());
        }
        self.terms = terms(&self.machine, &self.fields).collect();
        Ok(())
    }

    /// The change of `a . s`, and the new fields.
    fn moved(&self, changes: &[(usize, f64)]) -> Result<(Complex64, Vec<Complex64>), String> {
        let (mut linear, mut fields) = (Complex64::ZERO, self.fields.clone());
        for (at, &(site, value)) in changes.iter().enumerate() {
            let present = self.spins.get(site).ok_or_else(|| format!("there is no site {site}"))?;
            let step =
                value - changes[..at].iter().rfind(|change| change.0 == site).map_or(*present, |change| change.1);
            linear += self.machine.linear.row(site)[0] * step;
            fields.iter_mut().zip(self.machine.fields.row(site)).for_each(|(field, weight)| *field += weight * step);
        }
        Ok((linear, fields))
    }
}

fn terms(machine: &Machine, fields: &[Complex64]) -> impl Iterator<Item = Complex64> {
    machine.values.iter().zip(fields).map(|(values, &field)| log_mean(values, field))
}
