//! Polynomials and matrices of normal forms.

use certensor_kernel::evaluate::Context;
use certensor_kernel::number::Form;

pub(crate) type Matrix = Vec<Vec<Form>>;

pub(crate) fn from_fn(side: usize, entry: impl Fn(usize, usize) -> Form) -> Matrix {
    (0..side).map(|j| (0..side).map(|k| entry(j, k)).collect()).collect()
}

pub(super) fn identity(side: usize) -> Matrix {
    from_fn(side, |j, k| i32::from(j == k).into())
}

/// `scale*(a - shift)`.
pub(super) fn shifted(a: &[Vec<Form>], shift: &Form, scale: &Form) -> Matrix {
    from_fn(a.len(), |j, k| scale * &(a[j][k].clone() - if j == k { shift.clone() } else { 0.into() }))
}

pub(crate) fn product(context: Context, a: &Matrix, b: &Matrix) -> Matrix {
    let filled = |j: usize| (0..a.len()).filter(move |&l| !a[j][l].is_zero());
    from_fn(a.len(), |j, k| context.normal(&Form::sum(filled(j).map(|l| &a[j][l] * &b[l][k]))))
}

/// The sets of rows that lead to one another, where a row leads to each column that `is_linked` to it.
pub(super) fn blocks(side: usize, is_linked: impl Fn(usize, usize) -> bool) -> Vec<Vec<usize>> {
    let mut leads = Vec::from_iter((0..side).map(|j| Vec::from_iter((0..side).map(|k| j == k || is_linked(j, k)))));
    // Warshall's closure.
    for (via, j, k) in (0..side.pow(3)).map(|at| (at / side / side, at / side % side, at % side)) {
        leads[j][k] |= leads[j][via] && leads[via][k];
    }
    let block = |j: usize| Vec::from_iter((0..side).filter(|&k| leads[j][k] && leads[k][j]));
    (0..side).map(block).enumerate().filter(|(j, block)| block[0] == *j).map(|found| found.1).collect()
}

pub(super) fn part(matrix: &[Vec<Form>], block: &[usize]) -> Matrix {
    from_fn(block.len(), |j, k| matrix[block[j]][block[k]].clone())
}

/// The quotient of two monic polynomials, if there is no remainder. Coefficients run from the highest down.
pub(super) fn quotient(context: Context, dividend: &[Form], divisor: &[Form]) -> Option<Vec<Form>> {
    let (mut rest, length) = (dividend.to_vec(), (dividend.len() + 1).checked_sub(divisor.len()).filter(|&n| n > 0)?);
    for (place, k) in (0..length).flat_map(|place| (1..divisor.len()).map(move |k| (place, k))) {
        rest[place + k] = context.normal(&(rest[place + k].clone() - &rest[place] * &divisor[k]));
    }
    rest.split_off(length).iter().all(Form::is_zero).then_some(rest)
}
