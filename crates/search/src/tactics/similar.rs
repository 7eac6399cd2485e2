//! The change of basis that makes two lists of matrices similar: a solution of `U @ A == B @ U` that is invertible.

use super::{Leaf, prove};
use crate::expression::term_of;
use crate::proof::fact;
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::{Form, Signs};
use certensor_kernel::term::{Op, Term};
use certensor_kernel::{Array, Hint, Step, Value};

/// The solution of homogeneous linear equations whose free unknowns have the values `free`, by Gauss and Jordan.
fn solution(context: Context, mut rows: Vec<Vec<Form>>, free: &dyn Fn(usize) -> Form) -> Vec<Form> {
    let (unknowns, mut pivots) = (rows[0].len(), Vec::new());
    for column in 0..unknowns {
        let Some(found) = (pivots.len()..rows.len()).find(|&j| context.signs(&rows[j][column]).within(Signs::NONZERO))
        else {
            continue;
        };
        rows.swap(found, pivots.len());
        let inverse = context.inverse(&rows[pivots.len()][column]);
        let pivot_row = Vec::from_iter(rows[pivots.len()].iter().map(|x| context.normal(&(x * &inverse))));
        for row in &mut rows {
            let factor = row[column].clone();
            row.iter_mut().zip(&pivot_row).for_each(|(x, y)| *x = context.normal(&(x.clone() - &factor * y)));
        }
        rows[pivots.len()] = pivot_row;
        pivots.push(column);
    }
    let value = |column: usize| match pivots.iter().position(|&pivot| pivot == column) {
        Some(row) => -Form::sum((0..unknowns).filter(|k| !pivots.contains(k)).map(|k| &rows[row][k] * &free(k))),
        None => free(column),
    };
    (0..unknowns).map(value).collect()
}

pub(super) fn by_gauge(leaf: &Leaf) -> Option<Step> {
    let (node, context) = (leaf.goal.claim().node(), leaf.goal.context());
    let (&Op::Similar(n), entries) = node.parts() else { return None };
    let (before, after) = entries.split_at(entries.len() / 2);
    let equation = |at: usize| {
        let (start, j, k) = (at / (n * n) * n * n, at / n % n, at % n);
        let coefficient = |unknown: usize| {
            let (row, column) = (unknown / n, unknown % n);
            let left = if row == j { before[start + column * n + k] } else { Term::ZERO };
            context.form(left - if column == k { after[start + j * n + row] } else { Term::ZERO })
        };
        Vec::from_iter((0..n * n).map(coefficient))
    };
    let rows = Vec::from_iter((0..before.len()).map(equation));
    let array = |shape: &[usize], entries: Vec<Term>| Hint::Value(Value::Array(Array::listed(shape, entries)));
    let shape = [before.len() / (n * n), n, n];
    (1..4).find_map(|trial: i32| {
        let gauge = solution(context, rows.clone(), &|k| ((k as i32 + 1).pow(trial as u32 + 1) % 101 + trial).into());
        let sizes = [shape[0], n].map(|size| Hint::from(Term::count(size)));
        let arrays = [
            array(&shape, before.to_vec()),
            array(&shape, after.to_vec()),
            array(&[n, n], gauge.iter().map(term_of).collect()),
        ];
        fact(leaf.goal, "gauge", [&sizes[..], &arrays].concat(), prove)
    })
}
