//! A Jastrow state of N spins as a machine of N hidden spins (Eq. 28), and how faithful that is.
//!
//! With `W @ transpose(W) = U`, the mean of `exp(s @ W @ h)` over signs h is `exp(s @ U @ s / 2)` up to terms of the
//! fourth order in W. The weights are doubles, and the fidelity is certified for those that are written.

use super::exact::jastrow::{add_total, prove_total};
use super::piece::{Affine, Assembly, Draft, Piece};
use super::{Output, Refusal, require};
use crate::budget::{Budget, Stop};
use crate::model::{Entry, Jastrow, Layer, Model, Names, Rbm, configurations};
use crate::number::{Ball, Function, Rational};
use num_complex::Complex64;
use std::f64::consts::TAU;

const DIGITS: u32 = 10;

pub(super) fn convert(jastrow: &Jastrow, output: &mut Output, budget: &Budget) -> Result<(), Refusal> {
    let (Layer { values, bias }, count) = (&jastrow.spins, jastrow.spins.bias.len());
    let mut draft = Draft::new(values.clone());
    let whole = |spin| Affine { spin, scale: Rational::ONE, shift: Rational::ZERO };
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
    bias.iter().enumerate().for_each(|(spin, bias)| draft.add_bias(whole(spin), bias));
    for column in columns(&u)? {
        let weights = column.into_iter().map(Entry::from_float).collect::<Option<Vec<_>>>();
        let weights = weights.ok_or_else(|| Stop::Limit("a coupling is too large for a double".into()))?;
        draft.add_unit(vec![1.into(), (-1).into()], Entry::ZERO, (0..count).map(whole).zip(weights));
        draft.factors.push(Rational::new(1, 2).into());
    }
    jastrow.total.iter().try_for_each(|total| add_total(&mut draft, values, total))?;
    let piece = draft.finish();
    let assembly = Assembly { visible: values, factor: &jastrow.factor, parts: vec![(&piece, (0..count).collect())] };

    let mut piece = assembly.pieces_of(&output.write_machine(Model::Rbm(assembly.machine()), budget)?)?.swap_remove(0);
    if let Some(total) = &jastrow.total {
        prove_total(&piece.units.pop().expect("the counts agree"), values, total)?;
    }
    require(piece.units.iter().all(|unit| unit.values == [1.into(), (-1).into()]), || {
        "a hidden spin is no sign".into()
    })?;
    let overlap = overlap(jastrow, &piece, budget)?;
    let per_site = overlap.apply(Function::Log, 64).mul(&Ball::from_rational(&Rational::new(1, count as i64), 64), 64);
    output.note(format!("certified: the normalised states have the overlap {}", overlap.decimal(DIGITS)));
    output.note(format!("certified: the fidelity per site is {}", per_site.apply(Function::Exp, 64).decimal(DIGITS)));
    Ok(())
}

/// Encloses the modulus of the overlap of the normalised states, summing over the configurations with the total.
fn overlap(jastrow: &Jastrow, piece: &Piece, budget: &Budget) -> Result<Ball, Refusal> {
    let (values, count) = (&jastrow.spins.values, jastrow.spins.bias.len());
    let names = Names::new(jastrow.spins.bias.iter().chain(&jastrow.couplings).chain(&piece.bias));
    let Rbm { layers, weights, .. } =
        Assembly { visible: values, factor: &Entry::ONE, parts: vec![(piece, (0..count).collect())] }.machine();
    let (mut clauses, s) = configurations(values, "s");
    clauses.extend(jastrow.total.iter().map(|total| format!(" if sum({s}) == {total}")));
    let definitions = [
        names.to_claims(),
        names.define("a", &[count], &jastrow.spins.bias),
        names.define("J", &[count; 2], &jastrow.couplings),
        names.define("c", &[count], &layers[0].bias),
        names.define("b", &[count], &layers[1].bias),
        names.define("W", &[count; 2], weights[0].iter()),
        "let state(s) = exp(a @ s + s @ J @ s)\n".into(),
        format!("let machine(s) = exp(c @ s) * sum(exp(b @ h + s @ W @ h) for h in {{1, -1}}^{count})\n"),
    ];
    let sum = |term: &str| format!("sum({}{clauses})", term.replace("(s)", &format!("({s})")));
    let [inner, first, second] = ["conj(state(s))*machine(s)", "abs(state(s))^2", "abs(machine(s))^2"].map(sum);
    let overlap = format!("abs({inner})/sqrt({first}*{second})");
    let value = crate::inspect::number(&definitions.concat(), &overlap, false, budget);
    Ok(value.map_err(|reason| Refusal::Undecided(format!("the fidelity is not certified: {reason}")))?.ball)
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
