//! A Jastrow state of N spins as a machine of N hidden spins (Eq. 28), and how faithful that is.
//!
//! With `W @ transpose(W) = U`, the mean of `exp(s @ W @ h)` over signs h is `exp(s @ U @ s / 2)` up to terms of the
//! fourth order in W. The weights are doubles, and the fidelity is certified for those that are written.

use super::exact::jastrow::add_total;
use super::lemmas::Lemmas;
use super::piece::{Affine, Draft};
use super::{Output, Refusal};
use crate::budget::{Budget, Stop};
use crate::decide::{self, Demand, Precision, Shown};
use crate::entry::{Script, undecided};
use crate::model::{Entry, Jastrow, Layer, Model};
use crate::number::{Function, Rational};
use crate::syntax::Expr;
use num_complex::Complex64;
use std::f64::consts::TAU;

const DIGITS: u32 = 10;

pub(super) fn convert(jastrow: &Jastrow, output: &mut Output, budget: &Budget) -> Result<(), Refusal> {
    let (Layer { values, bias }, count) = (&jastrow.spins, jastrow.spins.bias.len());
    let mut draft = Draft::new(values.clone());
    let mut u = vec![vec![Complex64::ZERO; count]; count];
    for (at, coupling) in jastrow.couplings.iter().enumerate() {
        let (j, k) = (at / count, at % count);
        // The square of a spin with the values a and b is `(a + b)*s - a*b`.
        if let ([a, b], true) = (&values[j][..], j == k) {
            draft.add_bias(Affine { spin: j, scale: a + b, shift: -&(a * b) }, coupling);
        } else {
            let coupling = coupling.to_float(budget)?;
            u[j][k] += coupling;
            u[k][j] += coupling;
        }
    }
    bias.iter().enumerate().for_each(|(spin, bias)| draft.add_bias(Affine::whole(spin), bias));
    for column in columns(&u)? {
        let weights = column.into_iter().map(Entry::from_float).collect::<Option<Vec<_>>>();
        let weights = weights.ok_or_else(|| Stop::Limit("a coupling is too large for a double".into()))?;
        draft.add_unit(vec![1.into(), (-1).into()], Entry::ZERO, (0..count).map(Affine::whole).zip(weights));
        draft.factors.push(Rational::new(1, 2).into());
    }
    // The spin that fixes the total gives 1 in its sector and 0 elsewhere, so the sums are over that sector without it.
    let machine = Model::Rbm(draft.clone().finish().machine(count, &Entry::ONE));
    jastrow.total.iter().try_for_each(|total| add_total(&mut draft, values, total, &Lemmas::new(budget)))?;
    output.write_machine(draft.finish().machine(count, &jastrow.factor), budget)?;
    let state = Model::Jastrow(Jastrow { total: None, factor: Entry::ONE, ..jastrow.clone() });
    let mut script = Script::new(state.entries().chain(machine.entries()));
    let ([first, second], total) =
        ([&state, &machine].map(|model| model.define(&mut script, None)), jastrow.total.as_ref());
    let inner =
        state.summed(total, |s| Expr::defined(first, [s.clone()]).apply(Function::Conj) * Expr::defined(second, [s]));
    let norms = state.squared_norm(first, total) * state.squared_norm(second, total);
    let overlap = script.builder.define("overlap", inner.apply(Function::Abs) / norms.apply(Function::Sqrt));
    let both = Expr::list([overlap.clone(), overlap.pow(&Rational::new(1, count as i64))]);
    let demand = Demand { exact: false, precision: Precision::Enclosed(DIGITS + 2) };
    let found = decide::value(&script.builder.finish(), &both, demand, budget)
        .map_err(|failure| Refusal::Undecided(format!("the fidelity is not certified: {}", undecided(failure))))?;
    let Shown::Numbers(found) = found else { unreachable!("they are numbers") };
    let [overlap, per_site] = [0, 1].map(|at| found.entries[at].ball.decimal(DIGITS));
    output.note(format!("certified: the normalised states have the overlap {overlap}"));
    output.note(format!("certified: the fidelity per site is {per_site}"));
    Ok(())
}

/// The columns of W: eigenvectors of the symmetric matrix `u`, each times the square root of its eigenvalue.
///
/// The fidelity depends a little on the basis. A circulant matrix gets the real Fourier modes, and any other complex
/// one the vectors of Takagi's factorisation.
fn columns(u: &[Vec<Complex64>]) -> Result<Vec<Vec<Complex64>>, Stop> {
    let (n, size) = (u.len(), u.iter().flatten().map(|z| z.norm()).fold(0.0, f64::max));
    let scaled = |value: Complex64, vector: Vec<Complex64>| vector.into_iter().map(|x| x * value.sqrt()).collect();
    let lifted = |vector: Vec<f64>| vector.into_iter().map(Complex64::from).collect();
    if (0..n * n).all(|at| (u[at / n][at % n] - u[0][(at % n + n - at / n) % n]).norm() <= 1e-14 * size) {
        let angle = |j: usize, k: usize| TAU * (j * k % n) as f64 / n as f64;
        let mode = |k: usize| {
            let norm = (if (2 * k).is_multiple_of(n) { 1.0 } else { 2.0 } / n as f64).sqrt();
            let vector = (0..n).map(|j| norm * if 2 * k <= n { angle(j, k).cos() } else { angle(j, k).sin() });
            scaled((0..n).map(|j| u[0][j] * angle(j, k).cos()).sum(), lifted(vector.collect()))
        };
        return Ok((0..n).map(mode).collect());
    }
    if u.iter().flatten().all(|z| z.im == 0.0) {
        let pairs = eigenpairs(n, |j, k| u[j][k].re)?;
        return Ok(pairs.into_iter().map(|(value, vector)| scaled(value.into(), lifted(vector))).collect());
    }
    // An eigenvector (x, y) of [[re, im], [im, -re]] has `u @ conj(z) = value*z` for z = x + i*y.
    let entry = |j: usize, k: usize| [u[j % n][k % n].re, u[j % n][k % n].im, -u[j % n][k % n].re][j / n + k / n];
    let pairs = eigenpairs(2 * n, entry)?;
    let column =
        |(value, xy): (f64, Vec<f64>)| scaled(value.into(), (0..n).map(|j| Complex64::new(xy[j], xy[n + j])).collect());
    Ok(pairs.into_iter().take(n).map(column).collect())
}

/// The eigenvalues of a symmetric matrix from the highest down, with their vectors.
fn eigenpairs(side: usize, entry: impl Fn(usize, usize) -> f64) -> Result<Vec<(f64, Vec<f64>)>, Stop> {
    let found = certensor_dense::Floats::from_fn(side, side, &|j, k| entry(j, k).into()).hermitian_eigenpairs();
    let (values, vectors) = found.ok_or_else(|| Stop::Limit("the couplings are too large to diagonalise".into()))?;
    Ok((0..side).rev().map(|k| (values[k], (0..side).map(|j| vectors.at(j, k).re).collect())).collect())
}
