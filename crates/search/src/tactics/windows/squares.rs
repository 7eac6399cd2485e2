//! A positive matrix as a sum of squares, for all values of its parameters.

use super::floats::blocks;
use super::strings::{Row, Table};
use crate::spectra::inertia::{self, WeightedSquare};
use crate::spectra::polynomial::{Matrix, from_fn, product};
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::{Form, Signs};
use certensor_kernel::term::{Sort, Term, Var};

/// The most states of a block with parameters that is eliminated.
const MAX_SYMBOLIC: usize = 8;

/// Weights `w`, none of them negative, and vectors `v`. The matrix is the sum of each `w*outer(conj(v), v)`.
pub(super) type Squares = Vec<(Form, Row)>;

pub(super) fn squares(context: Context, table: &Table) -> Option<Squares> {
    let mut all = Vec::new();
    for block in blocks(table.len(), |j, k| table[j].contains_key(&k)) {
        let entry = |j: usize, k: usize| table[block[j]].get(&block[k]).map_or(0.into(), |x| context.normal(x));
        let row = |vector: Vec<Form>| block.iter().copied().zip(vector).filter(|entry| !entry.1.is_zero()).collect();
        all.extend(of_block(context, &from_fn(block.len(), entry))?.into_iter().map(|(weight, x)| (weight, row(x))));
    }
    Some(all)
}

fn mapped(matrix: &Matrix, change: impl Fn(&Form) -> Form) -> Matrix {
    from_fn(matrix.len(), |j, k| change(&matrix[j][k]))
}

fn of_block(context: Context, matrix: &Matrix) -> Option<Vec<WeightedSquare>> {
    let are_added =
        |squares: &Vec<WeightedSquare>| squares.iter().all(|x| context.signs(&x.0).within(Signs::NONNEGATIVE));
    let eliminated = || inertia::squares(context, matrix.clone()).filter(are_added);
    let names = matrix.iter().flatten().filter(|entry| !entry.is_constant()).map(|entry| entry.term().free());
    match names.filter_map(|names| names.first().copied()).min() {
        None => eliminated(),
        // Its sign is left to the proof.
        Some(_) if matrix.len() == 1 => Some(vec![(matrix[0][0].clone(), vec![1.into()])]),
        Some(name) => between_ends(context, matrix, name)
            .or_else(|| as_projector(context, matrix))
            .or_else(|| inertia::over_monomials(context, matrix).filter(are_added))
            .or_else(|| (matrix.len() <= MAX_SYMBOLIC).then(eliminated)?),
    }
}

/// A positive multiple of a projector is its own square, over that multiple.
fn as_projector(context: Context, matrix: &Matrix) -> Option<Vec<WeightedSquare>> {
    let (trace, square) =
        (Form::sum((0..matrix.len()).map(|k| matrix[k][k].clone())), product(context, matrix, matrix));
    let mut multiples = (1..=matrix.len()).map(|rank| trace.scaled(&(1, rank).into()));
    let multiple = multiples.find(|multiple| mapped(matrix, |entry| context.normal(&(entry * multiple))) == square)?;
    let weight = (context.signs(&multiple) == Signs::POSITIVE).then(|| context.inverse(&multiple))?;
    Some(matrix.iter().map(|row| (weight.clone(), row.clone())).collect())
}

/// A matrix that is affine in a name is positive if it is at both ends of the name's range, of which one may be infinite.
fn between_ends(context: Context, matrix: &Matrix, name: Var) -> Option<Vec<WeightedSquare>> {
    (name.variable().sort == Sort::Real && name.variable().arity == 0).then_some(())?;
    let (x, at) = (name.term(), |entry: &Form, x: Term| context.form(entry.term().substitute(&[(name, x)])));
    let slope = |entry: &Form| at(entry, Term::ONE) - at(entry, Term::ZERO);
    let is_affine = |entry: &Form| *entry == at(entry, Term::ZERO) + slope(entry) * context.form(x);
    matrix.iter().flatten().all(is_affine).then_some(())?;
    let bounds = context.bounds(&context.form(x));
    let end = |signs: Signs| bounds.iter().rfind(|bound| bound.1.within(signs)).map(|bound| -bound.0.term());
    let at_end = |end: Term| mapped(matrix, |entry| at(entry, end));
    let parts = match (end(Signs::NONNEGATIVE), end(Signs::NONPOSITIVE)) {
        (Some(low), Some(high)) => [((high - x) / (high - low), at_end(low)), ((x - low) / (high - low), at_end(high))],
        (Some(low), None) => [(Term::ONE, at_end(low)), (x - low, mapped(matrix, slope))],
        (None, Some(high)) => [(Term::ONE, at_end(high)), (high - x, mapped(matrix, |entry| -slope(entry)))],
        (None, None) => return None,
    };
    let mut all = Vec::new();
    for (share, part) in parts {
        all.extend(of_block(context, &part)?.into_iter().map(|(weight, row)| (weight * context.form(share), row)));
    }
    Some(all)
}
