//! Determinants, inverses and powers: exact while that is wanted or cheap, and else enclosed on products of doubles.

use super::dense::as_cyclotomic;
use crate::budget::{Stop, within_limits};
use crate::evaluate::{Numbers, Scalar};
use crate::linalg::{self, Inverse, Matrix, enclosed};
use crate::network::{Graph, Plan, contract_cyclotomic};
use crate::number::balanced::try_power;
use crate::number::{Ball, Semiring};
use crate::term::MatrixFunction;
use std::num::NonZeroU64;

/// A smaller matrix of balls is worked on entry by entry, which is quick enough and keeps a radius for each.
const LEAST_SIDE: usize = 12;

/// What `enclose` makes of a large matrix, if its entries are balls, or if an enclosure will do and the exact result
/// is dear. The numbers in that result are about `growth` times as long as the entries.
fn enclosed<T>(
    numbers: &Numbers,
    matrix: &Matrix<Scalar>,
    growth: f64,
    enclose: impl FnOnce(&Matrix<Ball>, u32) -> Result<Option<T>, Stop>,
) -> Result<Option<T>, Stop> {
    let (side, entries) = (matrix.rows(), matrix.entries());
    let has_balls = entries.iter().any(|entry| matches!(entry, Scalar::Ball(_) | Scalar::PiTimes(_)));
    let is_inexact = has_balls && numbers.effort.terms == 0 || entries.iter().any(|x| matches!(x, Scalar::Ball(_)));
    let bits = entries.iter().map(Scalar::exact_bits).max().unwrap_or(0) as f64 + (side as f64).log2();
    if side < LEAST_SIDE || !is_inexact && !numbers.is_dear((side as f64).powi(3), growth * bits) {
        return Ok(None);
    }
    let balls = Matrix::new(side, side, entries.iter().map(|entry| numbers.ball(entry).into_owned()).collect());
    let found = enclose(&balls, numbers.effort.precision)?;
    if found.is_some() {
        numbers.note_enclosures(u32::MAX);
        numbers.give_up_exactness();
    }
    Ok(found)
}

fn scalars<T: Into<Scalar>>(matrix: Matrix<T>) -> Vec<Scalar> {
    matrix.into_entries().into_iter().map(T::into).collect()
}

fn has_symbols(matrix: &Matrix<Scalar>) -> bool {
    matrix.entries().iter().any(|entry| matches!(entry, Scalar::Exact(_)))
}

pub(super) fn determinant(numbers: &Numbers, matrix: &Matrix<Scalar>) -> Result<Scalar, Stop> {
    let (growth, budget) = (matrix.rows() as f64, numbers.budget);
    if let Some(value) = enclosed(numbers, matrix, growth, |balls, bits| enclosed::determinant(balls, bits, budget))? {
        return Ok(value.into());
    }
    if let Some(exact) = as_cyclotomic(matrix)
        && let Some(value) = within_limits(linalg::cyclotomic_determinant(&exact, budget))?
    {
        return Ok(value.into());
    }
    // Symbols stay polynomials if nothing is divided.
    if has_symbols(matrix) {
        return linalg::determinant(numbers, matrix, budget);
    }
    linalg::field_determinant(numbers, matrix, budget)
}

/// The entries of a function of a matrix. Any that is left out is not known.
pub(super) fn apply(numbers: &Numbers, function: MatrixFunction, matrix: Matrix<Scalar>) -> Result<Vec<Scalar>, Stop> {
    match function {
        MatrixFunction::Inverse => inverse(numbers, matrix),
        MatrixFunction::Power(exponent) => power(numbers, matrix, exponent),
    }
}

/// The entries of the inverse; none if it is singular.
fn inverse(numbers: &Numbers, matrix: Matrix<Scalar>) -> Result<Vec<Scalar>, Stop> {
    let (growth, budget) = (2.0 * matrix.rows() as f64, numbers.budget);
    if let Some(found) = enclosed(numbers, &matrix, growth, |balls, bits| enclosed::inverse(balls, bits, budget))? {
        return Ok(scalars(found));
    }
    if let Some(exact) = as_cyclotomic(&matrix)
        && let Some(inverse) = within_limits(linalg::cyclotomic_inverse(&exact, budget))?
    {
        return Ok(inverse.map(scalars).unwrap_or_default());
    }
    if has_symbols(&matrix) {
        let scale = linalg::Field::inv(numbers, &determinant(numbers, &matrix)?)?;
        let adjugate = linalg::adjugate(numbers, &matrix, budget)?;
        return adjugate.entries().iter().map(|entry| numbers.mul(entry, &scale)).collect();
    }
    Ok(match linalg::inverse(numbers, &matrix, budget)? {
        Inverse::Found(inverse) => inverse.into_entries(),
        Inverse::Singular | Inverse::Unknown => Vec::new(),
    })
}

/// The entries of a power.
fn power(numbers: &Numbers, matrix: Matrix<Scalar>, exponent: NonZeroU64) -> Result<Vec<Scalar>, Stop> {
    let (side, budget) = (matrix.rows(), numbers.budget);
    let enclose = |balls: &Matrix<Ball>, bits| enclosed::power(balls, exponent, bits, budget);
    if let Some(found) = enclosed(numbers, &matrix, exponent.get() as f64, enclose)? {
        return Ok(scalars(found));
    }
    let graph = Graph { sizes: vec![side; 3], scopes: vec![vec![0, 1], vec![1, 2]], open: vec![0, 2] };
    let plan = Plan::search(&graph, budget)?;
    let product = |a: &Matrix<Scalar>, b: &Matrix<Scalar>| {
        let bits = |x: &Matrix<Scalar>| x.entries().iter().map(Scalar::exact_bits).max().unwrap_or(0);
        if let (Some(a), Some(b), true) = (as_cyclotomic(a), as_cyclotomic(b), bits(a) + bits(b) <= numbers.max_bits())
            && let tables = vec![a.into_entries(), b.into_entries()]
            && numbers.is_small_field(&tables)
        {
            let entries = contract_cyclotomic(&graph, &plan, tables, budget)?;
            return Ok(Matrix::new(side, side, entries.into_iter().map(Scalar::from).collect()));
        }
        a.mul(b, numbers, budget)
    };
    Ok(try_power(matrix, exponent, product)?.into_entries())
}
