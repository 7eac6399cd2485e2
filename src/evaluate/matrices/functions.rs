//! Functions of a matrix: exact while that is wanted or cheap, and else enclosed on products of doubles.

use super::dense::as_cyclotomic;
use crate::budget::{Stop, within_limits};
use crate::evaluate::{Effort, Numbers, Scalar};
use crate::linalg::{self, Field, Inverse, Matrix, enclosed};
use crate::network::{Graph, Plan, contract_cyclotomic};
use crate::number::balanced::try_power;
use crate::number::{Ball, Function, Rational, Semiring};
use crate::spectrum::fraction_in;
use crate::term::MatrixFunction;
use std::collections::BTreeSet;
use std::num::NonZeroU64;

/// A smaller matrix of balls is worked on entry by entry, which is quick enough and keeps a radius for each.
const LEAST_SIDE: usize = 12;
/// The most rows of a matrix whose eigenvalues are tested for being fractions.
const MAX_RANKED: usize = 1 << 9;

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
    let found = enclose(&balls(numbers, matrix), numbers.effort.precision)?;
    if found.is_some() {
        numbers.note_enclosures(u32::MAX);
        numbers.give_up_exactness();
    }
    Ok(found)
}

fn balls(numbers: &Numbers, matrix: &Matrix<Scalar>) -> Matrix<Ball> {
    let entries = matrix.entries().iter().map(|entry| numbers.ball(entry).into_owned());
    Matrix::new(matrix.rows(), matrix.columns(), entries.collect())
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
        MatrixFunction::Exponential => exponential(numbers, &matrix),
        MatrixFunction::Eigenvalues => eigenvalues(numbers, &matrix),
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
        let scale = numbers.inv(&determinant(numbers, &matrix)?)?;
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

fn exponential(numbers: &Numbers, matrix: &Matrix<Scalar>) -> Result<Vec<Scalar>, Stop> {
    numbers.note_enclosures(u32::MAX);
    let found = enclosed::exponential(&balls(numbers, matrix), numbers.effort.precision, numbers.budget)?;
    Ok(found.map(scalars).unwrap_or_default())
}

/// Enclosures, and the fractions among them if exact values are sought.
fn eigenvalues(numbers: &Numbers, matrix: &Matrix<Scalar>) -> Result<Vec<Scalar>, Stop> {
    let (side, Effort { precision, terms }, budget) = (matrix.rows(), numbers.effort, numbers.budget);
    let mut is_hermitian = true;
    for (j, k) in (0..side).flat_map(|j| (0..=j).map(move |k| (j, k))) {
        let mirror = || numbers.apply(Function::Conj, &matrix[(k, j)]);
        is_hermitian = is_hermitian && numbers.is_zero(&numbers.sub(&matrix[(j, k)], &mirror()?)?)? == Some(true);
    }
    let found = match is_hermitian {
        true => enclosed::hermitian_eigenvalues(&balls(numbers, matrix), precision, budget)?
            .map(|levels| levels.into_iter().map(Ball::real).collect()),
        false => enclosed::eigenvalues(&balls(numbers, matrix), precision, budget)?,
    };
    let enclosures: Vec<Ball> = found.unwrap_or_default();
    let mut values = Vec::from_iter(enclosures.iter().cloned().map(Scalar::from));
    let Some(exact) = as_cyclotomic(matrix).filter(|_| terms > 0 && side <= MAX_RANKED) else {
        numbers.note_enclosures(1);
        return Ok(values);
    };
    // A fraction with m eigenvectors takes m places, and can take only those whose balls hold it.
    for fraction in BTreeSet::from_iter(enclosures.iter().filter_map(|ball| fraction_in(ball.re()))) {
        let holds = |place: &usize| {
            enclosures[*place].re().contains(&fraction) && enclosures[*place].im().contains(&Rational::ZERO)
        };
        let (places, mut shifted) = (Vec::from_iter((0..side).filter(holds)), exact.clone());
        (0..side).for_each(|j| shifted[(j, j)] = shifted[(j, j)].add(&(-&fraction).into()));
        if !places.is_empty() && within_limits(linalg::cyclotomic_rank(&shifted, budget))? == Some(side - places.len())
        {
            places.into_iter().for_each(|place| values[place] = fraction.clone().into());
        }
    }
    Ok(values)
}
