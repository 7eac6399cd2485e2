//! Positive semidefinite matrices of fractions that meet linear equations.
//!
//! Douglas and Rachford's iteration finds them in floats. Their free entries are then rounded to simple fractions, the
//! others are solved for exactly, and exact elimination shows whether the result is semidefinite (Peyrl and Parrilo).

use crate::simplex::{Row, clear};
use certensor_kernel::number::{Form, Monomial};
use certensor_kernel::work;
use rug::Rational;
use std::collections::BTreeMap;

/// The iterations before each attempt at rounding, and the denominators that are tried in one.
const ROUNDS: [usize; 5] = [1, 10, 30, 90, 270];
const DENOMINATORS: [u32; 8] = [1, 2, 4, 12, 48, 240, 5040, 1 << 20];

/// A positive factor, and the coefficients of the linear form whose square it multiplies.
pub(crate) type Square = (Rational, Vec<Rational>);
/// The place in a row of its right side.
const CONSTANT: usize = usize::MAX;

/// The place of an entry among those on and below the diagonal.
fn place(j: usize, k: usize) -> usize {
    j.max(k) * (j.max(k) + 1) / 2 + j.min(k)
}

/// Squares for each block, whose sum is the target. `blocks[b][j][k]`, for `k <= j`, is the product of two terms of one.
pub(crate) fn squares(blocks: &[Vec<Vec<Form>>], target: &Form) -> Option<Vec<Vec<Square>>> {
    let unit = target.terms().iter().map(|term| term.1.clone().abs()).min()?;
    let (mut rows, mut scales, mut spans) = (BTreeMap::<Monomial, Row>::new(), Vec::new(), Vec::new());
    let mut enter = |unknown: usize, form: Form| {
        form.terms()
            .iter()
            .for_each(|term| drop(rows.entry(term.0.clone()).or_default().insert(unknown, term.1.clone())))
    };
    enter(CONSTANT, target.scaled(&unit.clone().recip()));
    for block in blocks {
        spans.push((scales.len(), block.len()));
        for (j, k) in (0..block.len()).flat_map(|j| (0..=j).map(move |k| (j, k))) {
            // An entry off the diagonal counts twice, in the sum and in the distance between two matrices.
            let times = if j == k { 1 } else { 2 };
            enter(scales.len(), block[j][k].scaled(&times.into()));
            scales.push(f64::from(times).sqrt());
        }
    }
    let solved = eliminated(rows.into_values())?;
    let planes = orthonormal(&solved, &scales);
    let mut point = vec![0.0; scales.len()];
    ROUNDS.into_iter().find_map(|count| {
        let mut near = Vec::new();
        for _ in 0..count {
            near = projected(&planes, point.clone());
            let mut image = Vec::from_iter(near.iter().zip(&point).map(|(near, point)| 2.0 * near - point));
            spans.iter().for_each(|&(start, side)| clip(&mut image[start..], &scales[start..], side));
            (0..point.len()).for_each(|k| point[k] += image[k] - near[k]);
        }
        DENOMINATORS.into_iter().find_map(|denominator| {
            let round = |(x, scale): (&f64, &f64)| {
                Rational::from(((x / scale * f64::from(denominator)).round() as i64, denominator))
            };
            let mut entries = Vec::from_iter(near.iter().zip(&scales).map(round));
            for (&pivot, row) in &solved {
                let term =
                    |(&k, c): (&usize, &Rational)| if k == CONSTANT { c.clone() } else { -c.clone() * &entries[k] };
                entries[pivot] = row.iter().filter(|entry| *entry.0 != pivot).map(term).sum();
            }
            let block =
                |&(start, side): &(usize, usize)| factored(side, |j, k| entries[start + place(j, k)].clone() * &unit);
            spans.iter().map(block).collect()
        })
    })
}

/// Gauss and Jordan's elimination: each row by the unknown that it alone has, unless there is no solution.
fn eliminated(rows: impl Iterator<Item = Row>) -> Option<BTreeMap<usize, Row>> {
    let mut solved = BTreeMap::<usize, Row>::new();
    for mut row in rows {
        solved.iter().for_each(|(&pivot, other)| clear(&mut row, pivot, other));
        let Some((&pivot, leading)) = row.first_key_value() else { continue };
        let leading = (pivot != CONSTANT).then(|| leading.clone())?;
        row.values_mut().for_each(|c| *c /= &leading);
        solved.values_mut().for_each(|other| clear(other, pivot, &row));
        solved.insert(pivot, row);
    }
    Some(solved)
}

/// A unit normal, and the distance of its plane from 0.
type Plane = (Vec<(usize, f64)>, f64);

/// The same equations with orthogonal normals, by Gram and Schmidt.
fn orthonormal(rows: &BTreeMap<usize, Row>, scales: &[f64]) -> Vec<Plane> {
    let mut planes = Vec::<Plane>::new();
    for row in rows.values() {
        let mut normal =
            Vec::from_iter(scales.iter().enumerate().map(|(k, s)| row.get(&k).map_or(0.0, |c| c.to_f64() / s)));
        let mut distance = row.get(&CONSTANT).map_or(0.0, Rational::to_f64);
        for (other, offset) in &planes {
            work::spend(1 + other.len() / 32);
            let share: f64 = other.iter().map(|&(k, c)| c * normal[k]).sum();
            other.iter().for_each(|&(k, c)| normal[k] -= share * c);
            distance -= share * offset;
        }
        let length = normal.iter().map(|c| c * c).sum::<f64>().sqrt();
        let entries = normal.into_iter().map(|c| c / length).enumerate().filter(|entry| entry.1 != 0.0);
        planes.push((entries.collect(), distance / length));
    }
    planes
}

fn projected(planes: &[Plane], mut point: Vec<f64>) -> Vec<f64> {
    for (normal, distance) in planes {
        work::spend(1 + normal.len() / 32);
        let excess = normal.iter().map(|&(k, c)| c * point[k]).sum::<f64>() - distance;
        normal.iter().for_each(|&(k, c)| point[k] -= excess * c);
    }
    point
}

/// Replaces a matrix by the nearest semidefinite one, whose eigenvectors Jacobi's rotations find.
fn clip(entries: &mut [f64], scales: &[f64], side: usize) {
    const MAX_SWEEPS: usize = 12;
    let table = |entry: &dyn Fn(usize, usize) -> f64| {
        Vec::from_iter((0..side).map(|j| Vec::from_iter((0..side).map(|k| entry(j, k)))))
    };
    let mut matrix = table(&|j, k| entries[place(j, k)] / scales[place(j, k)]);
    let mut vectors = table(&|j, k| f64::from(u8::from(j == k)));
    for (p, q) in (0..MAX_SWEEPS).flat_map(|_| (0..side).flat_map(|p| (0..p).map(move |q| (p, q)))) {
        if matrix[p][q].abs() < 1e-12 {
            continue;
        }
        work::spend(1 + side / 16);
        let (sin, cos) = ((2.0 * matrix[p][q] / (matrix[p][p] - matrix[q][q])).atan() / 2.0).sin_cos();
        let turned = |a: f64, b: f64| (cos * a + sin * b, cos * b - sin * a);
        matrix.iter_mut().chain(&mut vectors).for_each(|row| (row[p], row[q]) = turned(row[p], row[q]));
        (0..side).for_each(|k| (matrix[p][k], matrix[q][k]) = turned(matrix[p][k], matrix[q][k]));
    }
    for (j, k) in (0..side).flat_map(|j| (0..=j).map(move |k| (j, k))) {
        let entry: f64 = (0..side).map(|l| matrix[l][l].max(0.0) * vectors[j][l] * vectors[k][l]).sum();
        entries[place(j, k)] = entry * scales[place(j, k)];
    }
}

/// A quadratic form as a sum of squares, by completing one after another, unless it is negative somewhere.
fn factored(side: usize, entry: impl Fn(usize, usize) -> Rational) -> Option<Vec<Square>> {
    let mut found = Vec::<Square>::new();
    for j in 0..side {
        work::spend(1 + side * found.len() / 2);
        let taken =
            |k: usize| found.iter().map(|(factor, form)| factor.clone() * &form[j] * &form[k]).sum::<Rational>();
        let row = Vec::from_iter((0..side).map(|k| entry(j, k) - taken(k)));
        if row.iter().any(|c| *c != 0) {
            let pivot = Some(row[j].clone()).filter(|pivot| *pivot > 0)?;
            found.push((pivot.clone(), row.into_iter().map(|c| c / &pivot).collect()));
        }
    }
    Some(found)
}
