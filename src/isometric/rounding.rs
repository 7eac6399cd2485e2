//! From isometries in doubles to nearby ones that are exact and rational.
//!
//! An isometry is the first columns of a product of reflections `1 - 2 v v*/(v* v)`, times a phase for each column. A
//! reflection is unitary for any `v`, and `z^2/|z|^2` is a phase for any `z`, so rounding those to Gaussian integers
//! keeps the product exactly isometric. Column `k` needs only `k + 1` reflections and has a real denominator, so the
//! numbers are about a quarter as long as a Cayley transform's.

use super::{Quiver, Tensors, transposed};
use crate::budget::{Budget, Stop};
use crate::entry::Entry;
use crate::number::Rational;
use num_complex::{Complex, Complex64};
use rayon::prelude::*;
use rug::Integer;

/// Each reflection is kept to about this many bits in a large vertex, whose file grows with them, and in a small one.
const BITS: [i32; 2] = [10, 20];
/// The most entries of a small vertex.
const SMALL: usize = 1 << 9;

/// The tensors, each of which must be nearly isometric, rounded to exact isometries.
pub(super) fn exact_isometries(quiver: &Quiver, tensors: &Tensors, budget: &Budget) -> Result<Vec<Vec<Entry>>, Stop> {
    let bytes = |at| quiver.matrix(at).map(|size| size as u128).iter().product::<u128>() * quiver.matrix(at)[1] as u128;
    budget.allow((0..tensors.len()).map(|at| 100 * bytes(at)).sum())?;
    tensors.par_iter().enumerate().map(|(at, tensor)| exact_isometry(tensor, quiver.matrix(at), budget)).collect()
}

fn exact_isometry(u: &[Complex64], [rows, columns]: [usize; 2], budget: &Budget) -> Result<Vec<Entry>, Stop> {
    let scale = 2f64.powi(BITS[usize::from(u.len() <= SMALL)]) * (rows as f64).sqrt().min(1024.0) / 2.0;
    let round = |z: Complex64| Complex64::new((z.re * scale).round(), (z.im * scale).round());
    let mut rest: Vec<Complex64> = transposed(u, columns).copied().collect();
    let (mut mirrors, mut phases) = (Vec::new(), Vec::new());
    for at in 0..columns {
        budget.poll()?;
        let (column, later) = rest[at * rows..].split_at_mut(rows);
        // The reflection takes the column to `-phase` times a unit vector; this sign leaves nothing to cancel.
        let phase =
            Some(column[at] / column[at].norm_sqr().sqrt()).filter(|phase| phase.is_normal()).unwrap_or(Complex64::ONE);
        column[at] += phase;
        let mirror: Vec<Complex64> = column[at..].iter().map(|&entry| round(entry)).collect();
        let norm: f64 = mirror.iter().map(Complex64::norm_sqr).sum();
        for column in later.chunks_exact_mut(rows) {
            let share = 2.0 / norm * mirror.iter().zip(&column[at..]).map(|(v, x)| v.conj() * x).sum::<Complex64>();
            column[at..].iter_mut().zip(&mirror).for_each(|(entry, v)| *entry -= share * v);
        }
        mirrors.push(mirror.into_iter().map(integers).collect::<Vec<_>>());
        // A square root of `-phase`, up to a real factor.
        phases.push(integers(round(if phase.re <= 0.0 { 1.0 - phase } else { Complex64::I * (1.0 + phase) })));
    }
    let column = |at: usize| {
        let (z, mut column) = (&phases[at], vec![Complex::<Integer>::default(); rows]);
        column[at] = Complex::new(Integer::from(z.re * z.re - z.im * z.im), Integer::from(2 * z.re * z.im));
        let mut denominator = Integer::from(z.norm_sqr());
        for mirror in mirrors[..=at].iter().rev() {
            budget.poll()?;
            denominator *= reflect(&mut column, mirror);
        }
        let fraction = |part| Rational::from_rug(&rug::Rational::from((part, &denominator)));
        Ok(column.into_iter().map(|z| Entry::Fraction(Complex::new(fraction(z.re), fraction(z.im)))).collect())
    };
    let by_columns: Vec<Vec<Entry>> = (0..columns).into_par_iter().map(column).collect::<Result<_, Stop>>()?;
    Ok(transposed(&by_columns.concat(), rows).cloned().collect())
}

/// The parts are below 2^31, and the squares of a mirror's add up to less than 2^62.
fn integers(z: Complex64) -> Complex<i64> {
    Complex::new(z.re as i64, z.im as i64)
}

/// Makes `x` into `(v* v) x - 2 v (v* x)` and returns `v* v`, where `v` is zeros followed by `mirror`.
fn reflect(x: &mut [Complex<Integer>], mirror: &[Complex<i64>]) -> i64 {
    let (start, norm) = (x.len() - mirror.len(), mirror.iter().map(Complex::norm_sqr).sum::<i64>());
    let (mut re, mut im) = (Integer::new(), Integer::new());
    for (x, v) in x[start..].iter().zip(mirror) {
        re += &x.re * (2 * v.re);
        re += &x.im * (2 * v.im);
        im += &x.im * (2 * v.re);
        im -= &x.re * (2 * v.im);
    }
    x.iter_mut().flat_map(|x| [&mut x.re, &mut x.im]).for_each(|part| *part *= norm);
    for (x, v) in x[start..].iter_mut().zip(mirror) {
        x.re -= &re * v.re;
        x.re += &im * v.im;
        x.im -= &im * v.re;
        x.im -= &re * v.im;
    }
    norm
}
