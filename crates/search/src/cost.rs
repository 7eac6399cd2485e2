//! What evaluating a term would cost at least, so that a hopeless one is not begun.

use certensor_kernel::evaluate::{Context, contracted};
use certensor_kernel::term::{Fold, Op, Term, radices};
use certensor_kernel::{Goal, Rule, work};
use rustc_hash::FxHashSet;

/// The units that one entry of a table takes, for short numbers.
const ENTRY: f64 = 3.0;

fn cases(digits: &[certensor_kernel::term::Var]) -> f64 {
    radices(digits).into_iter().map(|radix| radix as f64).product()
}

/// The entries of all tables, and the steps of each elimination.
pub(crate) fn estimate(term: Term) -> f64 {
    let (mut seen, mut pending, mut total) = (FxHashSet::default(), vec![term], 0.0);
    while let Some(term) = pending.pop().filter(|_| total < 1e12) {
        if !seen.insert(term) {
            continue;
        }
        let node = term.node();
        match node.parts() {
            (Op::Fold(Fold::Sum, _), _) if contracted(term) != term => pending.push(contracted(term)),
            // Evaluation takes these apart.
            (Op::Fold(Fold::All, digits), &[body]) if body.node().op == Op::And => {
                pending.extend(body.node().operands.iter().map(|&part| Term::fold(Fold::All, digits, part)));
            }
            (Op::Rank, _) if term.free().len() > term.digits().len() => {}
            (Op::Fold(Fold::Rows, rows), &[row]) => {
                let (rows, columns) = (cases(rows), cases(row.node().op.bound()));
                total += cases(&term.digits()) * rows * columns * rows.min(columns) / 3.0;
                pending.push(row);
            }
            _ => {
                total += cases(&term.digits());
                pending.extend(&node.operands);
            }
        }
    }
    total * ENTRY
}

pub(crate) fn is_affordable(term: Term) -> bool {
    estimate(term) <= work::left() as f64
}

/// What the rule `squares` makes of a truth.
pub(crate) fn as_squares(truth: Term) -> Term {
    let goals = Goal::new(Context::empty(), truth).and_then(|goal| goal.apply(Rule::Squares, &[]).ok());
    goals.map_or(truth, |goals| goals[0].claim())
}
