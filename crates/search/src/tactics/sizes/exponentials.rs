//! Exponentials of matrices of any dimension.

use super::inverses::{Square, about, operands, with_facts};
use super::rewriting::{Equation, rewritten};
use super::{Leaf, is_zero, once};
use certensor_kernel::Step;
use certensor_kernel::evaluate::Context;
use certensor_kernel::term::{Nest, Op, Term};

/// The most exponentials of a goal that are related in pairs.
const MAX_OPERANDS: usize = 4;

/// A matrix without what the laws remove from its entries.
fn reduced(context: Context, equations: &[Equation], Square(nest): &Square) -> Square {
    let inner = context.within(nest.condition(), nest.body);
    Square(Nest { ranges: nest.ranges.clone(), body: rewritten(inner, equations, inner.form(nest.body)).0.term() })
}

/// The exponential of an adjoint is an adjoint, those of commuting matrices multiply, and what intertwines two matrices
/// does their exponentials.
pub(super) fn by_facts(leaf: &Leaf) -> Option<Step> {
    let (goal, context, form) = (leaf.goal, leaf.goal.context(), leaf.comparison.as_ref()?.1.term());
    let mut matrices = Some(operands(form, Op::Exponential)).filter(|found| !found.is_empty())?;
    let (equations, mut facts) = (Equation::all(context), Vec::new());
    let are_equal = |a: &Square, b: &Square| {
        let difference = Square::new(a.side(), |j, k| a.at(j, k) - b.at(j, k));
        is_zero(context, a.side() - b.side()) && reduced(context, &equations, &difference).0.body == Term::ZERO
    };
    for matrix in &mut matrices {
        let plain = reduced(context, &equations, matrix);
        if plain.0.body != reduced(context, &[], matrix).0.body {
            facts.push(about("exponential_of_transpose", &[matrix.clone(), plain.transposed()])?);
            *matrix = plain.transposed();
        }
    }
    matrices.truncate(MAX_OPERANDS);
    let families = form.free().to_vec().into_iter().filter(|var| var.variable().arity == 2);
    for (family, (a, b)) in families
        .flat_map(|var| matrices.iter().flat_map(|a| matrices.iter().map(move |b| (a, b))).map(move |x| (var, x)))
    {
        let between = Square::new(a.side(), |j, k| family.at(&[j, k]));
        if are_equal(&a.times(&between), &between.times(b))
            && !are_equal(&between, &Square::new(a.side(), |_, _| Term::ZERO))
        {
            let (name, values) = about("intertwining", &[a.clone(), b.clone(), between])?;
            facts.push((name, [&values[..1], &values].concat()));
        }
    }
    for (a, b) in matrices
        .iter()
        .enumerate()
        .flat_map(|(j, a)| matrices.iter().enumerate().filter(move |b| b.0 != j).map(move |b| (a, b.1)))
    {
        if are_equal(&a.times(b), &b.times(a)) {
            facts.push(about("exponential_of_sum", &[a.clone(), b.clone()])?);
        }
    }
    (!facts.is_empty()).then(|| once("exponentials", || with_facts(goal, &facts)))?
}
