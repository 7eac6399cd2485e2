//! How far rounding may move the amplitude of a Jastrow state or a deep RBM.

use super::{Refusal, SLACK, summation};
use crate::budget::Budget;
use crate::model::{Entry, Jastrow, Layer, Rbm};
use crate::number::Function;
use num_complex::Complex64;

/// A sum over hidden spins is taken to have at most this many terms in a row.
const LONGEST_SUM: f64 = 65536.0;

pub(super) fn doubles(entries: &[Entry], budget: &Budget) -> Result<Vec<Complex64>, Refusal> {
    Ok(entries.iter().map(|entry| entry.to_float(budget)).collect::<Result<_, _>>()?)
}

/// The sum of the moduli of the terms of `x . weights . y`, with every spin at its greatest.
fn reach(x: &[f64], weights: &[Entry], y: &[f64], budget: &Budget) -> Result<f64, Refusal> {
    let spins = x.iter().flat_map(|x| y.iter().map(move |y| x * y));
    Ok(doubles(weights, budget)?.iter().zip(spins).map(|(weight, spins)| weight.norm() * spins).sum())
}

fn greatest(layer: &Layer) -> Vec<f64> {
    layer.values.iter().map(|values| values.iter().map(|value| value.to_f64().abs()).fold(0.0, f64::max)).collect()
}

/// The roundings allowed in a log-amplitude.
pub(super) fn jastrow(Jastrow { spins, couplings, .. }: &Jastrow, budget: &Budget) -> Result<f64, Refusal> {
    let s = greatest(spins);
    let terms = s.len() + couplings.iter().filter(|&coupling| *coupling != Entry::ZERO).count();
    let size = reach(&s, couplings, &s, budget)? + reach(&[1.0], &spins.bias, &s, budget)?;
    Ok((SLACK + summation(terms)) * size)
}

/// The machine whose amplitude is the sum of the moduli of this one's terms, and the roundings allowed in each term.
pub(super) fn deep(rbm: &Rbm, budget: &Budget) -> Result<(Rbm, f64), Refusal> {
    let spins: Vec<Vec<f64>> = rbm.layers.iter().map(greatest).collect();
    let mut size = 1.0;
    for (k, layer) in rbm.layers.iter().enumerate() {
        size += reach(&[1.0], &layer.bias, &spins[k], budget)?;
    }
    for k in 0..rbm.weights.len() {
        for (row, column, weight) in rbm.couplings(k) {
            size += weight.to_float(budget)?.norm() * spins[k][row] * spins[k + 1][column];
        }
    }
    let terms: f64 = rbm.layers[1..].iter().flat_map(|layer| &layer.values).map(|values| values.len() as f64).product();
    let real = |entry: &Entry| entry.fraction().map_or_else(|| entry.apply(Function::Re), |z| z.re.clone().into());
    let mut moduli = Rbm { weights: rbm.weights.iter().map(|weights| weights.map(real)).collect(), ..rbm.clone() };
    moduli.layers.iter_mut().flat_map(|layer| &mut layer.bias).for_each(|bias| *bias = real(bias));
    Ok((moduli, SLACK * size + summation(terms.min(LONGEST_SUM) as usize)))
}
