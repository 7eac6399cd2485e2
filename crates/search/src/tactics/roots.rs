//! Removing roots, by multiplying a number by its conjugates.

use super::real::sign_lemma;
use super::{Leaf, prove};
use crate::expression::{Relation, is_zero, term_of};
use crate::factors::square_root;
use crate::poles::norm;
use crate::proof::{by, by_signs, deeper, evaluation, have};
use crate::sample::Point;
use certensor_kernel::number::{Exponent, Kind, Side, Signs};
use certensor_kernel::term::Term;
use certensor_kernel::{Goal, Rule, Step};
use certensor_syntax::Function::Sqrt;

/// A number is not 0 if a multiple of it is not.
pub(super) fn by_norm(leaf: &Leaf) -> Option<Step> {
    let (Some((_, form, Relation::Nonzero)), context) = (&leaf.comparison, leaf.goal.context()) else { return None };
    let primitive = form.without_content().1;
    let (_, cofactor) = norm(context, &primitive)
        .filter(|(norm, _)| *norm != primitive && context.signs(norm).within(Signs::NONZERO))?;
    have(leaf.goal, !(term_of(&primitive) * term_of(&cofactor)).equals(0), evaluation, prove)
}

/// `a + b` is 0 if `a^2 == b^2`, unless `a - b` is 0. Here `b` holds the terms with one square root.
///
/// For example `sqrt(p + q + 2*sqrt(p*q)) - sqrt(p) - sqrt(q)`, whose `a - b` is positive.
pub(super) fn by_conjugate(leaf: &Leaf) -> Option<Step> {
    let (Some((_, form, Relation::Zero)), context) = (&leaf.comparison, leaf.goal.context()) else { return None };
    let form = form.without_content().1;
    let root = form.atoms().into_iter().find(|atom| matches!(atom.data().kind, Kind::Root(..)))?;
    let order = form.terms().iter().map(|term| *term.0.exponent(root).denom()).max().filter(|order| order % 2 == 0)?;
    let b = form
        .filtered(|monomial| monomial.exponent(root) != Exponent::ZERO && *monomial.exponent(root).denom() == order);
    let (a, b) = (form - b.clone(), b);
    let (sum, difference) = (term_of(&(a.clone() + b.clone())), term_of(&(a.clone() - b.clone())));
    let product = sum * difference;
    let by_division = |goal| have(goal, product.equals(0), prove, prove);
    match context.signs(&(a.clone() - b.clone())).within(Signs::NONZERO) {
        true => by_division(leaf.goal),
        // Numbers of opposite signs are equal only where both are 0.
        false => (context.signs(&a) & context.signs(&b)).within(Signs::ZERO).then(|| {
            let both_zero = |goal| have(goal, term_of(&a).equals(0), prove, prove);
            let next = |place, goal| if place == 0 { both_zero(goal) } else { by_division(goal) };
            by(leaf.goal, Rule::Cases, vec![difference.equals(0).into()], next)
        })?,
    }
}

/// The root of a square is one of two numbers, by the sign of its real part: `sqrt(1 - sin(x)^2)` is `cos(x)` or `-cos(x)`.
pub(super) fn by_perfect_square(leaf: &Leaf) -> Option<Step> {
    let (goal, context) = (leaf.goal, leaf.goal.context());
    let (root, value) = leaf.atoms.iter().find_map(|atom| {
        let Kind::Root(x, Side::Upper) = &atom.data().kind else { return None };
        let value = (x.terms().len() > 1 && !atom.data().is_constant).then(|| square_root(context, x))??;
        let root = x.term().apply(Sqrt);
        (context.signs(&value).within(Signs::REAL)
            && !is_zero(context, root - value.term())
            && !is_zero(context, root + value.term()))
        .then_some((root, value.term()))
    })?;
    let known = |goal, value: Term| {
        // Their product is 0, and their sum is 0 only if both are.
        let equal = |goal| {
            by(goal, Rule::Cases, vec![value.equals(0).into()], |place, goal| match place {
                0 => have(goal, value.pow(2).equals(0), by_signs, evaluation),
                _ => have(goal, Term::ZERO.less(root * 2 + value * 2), by_signs, |goal| {
                    have(goal, ((root + value) * (root - value)).equals(0), evaluation, evaluation)
                }),
            })
        };
        have(goal, Term::ZERO.at_most(value.pow(2)), by_signs, |goal| have(goal, root.equals(value), equal, prove))
    };
    deeper("perfect square", 4, || match sign_lemma(goal, &Point::several(goal, 8), value) {
        Some((truth, proof)) => have(
            goal,
            truth,
            |_| Some(proof.clone()),
            |goal: Goal| {
                known(goal, if goal.context().signs_of(value).within(Signs::NONNEGATIVE) { value } else { -value })
            },
        ),
        None => {
            by(goal, Rule::Cases, vec![value.less(0).into()], |place, goal| known(goal, value * (2 * place as i32 - 1)))
        }
    })
}
