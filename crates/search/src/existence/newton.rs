//! Common zeros of normal forms in real unknowns, in doubles, by the method of Levenberg and Marquardt.

use certensor_kernel::number::{Atom, Form, Kind};
use certensor_kernel::term::Var;
use certensor_kernel::work;
use num_complex::Complex64;
use std::f64::consts::{PI, TAU};

const STARTS: u64 = 24;
const MAX_STEPS: usize = 120;
/// The most zeros that are handed back.
const MAX_ZEROS: usize = 6;
/// The length of the residuals at a zero.
const TOLERANCE: f64 = 1e-11;
/// What an unknown is set to, if the others can make up for that.
const SIMPLE: [f64; 5] = [0.0, 1.0, -1.0, 0.5, 2.0];

struct System<'s> {
    forms: &'s [Form],
    unknowns: &'s [Var],
}

impl System<'_> {
    fn value(&self, form: &Form, point: &[f64]) -> Complex64 {
        work::spend(form.terms().len() / 8);
        let power = |atom: Atom, q: f64| match &atom.data().kind {
            Kind::Turn => Complex64::cis(TAU * q),
            Kind::Exp(x) => (self.value(x, point) * q).exp(),
            Kind::Root(x, _) => self.value(x, point).powf(q),
            kind => self.plain(kind, point).powi(q as i32),
        };
        let term = |(monomial, factor): &(certensor_kernel::number::Monomial, rug::Rational)| {
            let powers = monomial.powers().iter().map(|&(atom, q)| power(atom, *q.numer() as f64 / *q.denom() as f64));
            powers.product::<Complex64>() * factor.to_f64()
        };
        form.terms().iter().map(term).sum()
    }

    fn plain(&self, kind: &Kind, point: &[f64]) -> Complex64 {
        match kind {
            Kind::Pi => PI.into(),
            Kind::Name(var, _) if let Some(place) = self.unknowns.iter().position(|x| x == var) => point[place].into(),
            Kind::Inverse(x) => self.value(x, point).inv(),
            Kind::Log(x, _) => self.value(x, point).ln(),
            Kind::Conj(atom) => self.value(&Form::from(*atom), point).conj(),
            _ => f64::NAN.into(),
        }
    }

    fn residuals(&self, point: &[f64]) -> Vec<f64> {
        self.forms.iter().map(|form| self.value(form, point)).flat_map(|z| [z.re, z.im]).collect()
    }

    /// A zero near `point`, reached by changing the `free` unknowns.
    fn descended(&self, mut point: Vec<f64>, free: &[usize]) -> Option<Vec<f64>> {
        let (mut residuals, mut damping) = (self.residuals(&point), 1e-2);
        for _ in 0..MAX_STEPS {
            let slope = |&place: &usize| {
                let mut near = point.clone();
                near[place] += 1e-7;
                Vec::from_iter(self.residuals(&near).iter().zip(&residuals).map(|(a, b)| (a - b) / 1e-7))
            };
            let mut next = point.clone();
            let steps = damped_step(&Vec::from_iter(free.iter().map(slope)), &residuals, damping);
            free.iter().zip(steps).for_each(|(&place, step)| next[place] -= step);
            let (found, size) = (self.residuals(&next), dot(&residuals, &residuals));
            if dot(&found, &found) < size * 0.9999 {
                (point, residuals, damping) = (next, found, (damping / 8.0).max(1e-13));
            } else if size < TOLERANCE.powi(2) || damping > 1e6 {
                break;
            } else {
                damping *= 16.0;
            }
        }
        (dot(&residuals, &residuals) < TOLERANCE.powi(2)).then_some(point)
    }

    /// A zero in which as many unknowns as can be are simple numbers, so that the others are isolated.
    fn simplified(&self, mut point: Vec<f64>) -> Vec<f64> {
        let mut free = Vec::from_iter(0..point.len());
        for value in SIMPLE {
            for place in free.clone().into_iter().rev() {
                let (mut start, others) = (point.clone(), Vec::from_iter(free.iter().copied().filter(|&x| x != place)));
                start[place] = value;
                if let Some(found) = self.descended(start, &others) {
                    (point, free) = (found, others);
                }
            }
        }
        point
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(x, y)| x * y).sum()
}

/// Solves `(J^T J + damping) step = J^T r`, given the columns of J. That matrix is positive, so it needs no pivoting.
fn damped_step(columns: &[Vec<f64>], residuals: &[f64], damping: f64) -> Vec<f64> {
    let n = columns.len();
    work::spend(1 + n * n * (n + residuals.len()) / 256);
    let row = |a: &Vec<f64>| Vec::from_iter(columns.iter().map(|b| dot(a, b)).chain([dot(a, residuals)]));
    let mut rows = Vec::from_iter(columns.iter().map(row));
    (0..n).for_each(|j| rows[j][j] += damping);
    for (j, k) in (0..n).flat_map(|j| (0..n).filter(move |&k| k != j).map(move |k| (j, k))) {
        let (pivot, factor) = (rows[j].clone(), rows[k][j] / rows[j][j]);
        rows[k].iter_mut().zip(pivot).for_each(|(x, y)| *x -= factor * y);
    }
    (0..n).map(|j| rows[j][n] / rows[j][j]).collect()
}

/// A few zeros, from starts that are the same on every run.
pub(super) fn zeros(forms: &[Form], unknowns: &[Var]) -> Vec<Vec<f64>> {
    let (system, mut found) = (System { forms, unknowns }, Vec::<Vec<f64>>::new());
    for trial in 0..STARTS {
        let scale = [1.0, 2.0, 0.5, 5.0][trial as usize % 4];
        let start = (0..unknowns.len()).map(|place| (2.0 * crate::sample::share(place, trial).to_f64() - 1.0) * scale);
        let all = Vec::from_iter(0..unknowns.len());
        let search = || system.descended(start.collect(), &all).map(|zero| system.simplified(zero));
        let Some(zero) = work::attempt(work::left() / 4, search).flatten() else { continue };
        if !found.iter().any(|known| known.iter().zip(&zero).all(|(a, b)| (a - b).abs() < 1e-6)) {
            found.push(zero);
        }
        if found.len() == MAX_ZEROS {
            break;
        }
    }
    // Small values, and among them positive ones, read best.
    let size = |zero: &Vec<f64>| zero.iter().map(|x| x.abs() - x / 64.0).sum::<f64>();
    found.sort_by(|a, b| size(a).total_cmp(&size(b)));
    found
}
