//! Removing roots, by multiplying a number by its conjugates.

use super::{Leaf, prove};
use crate::expression::{Relation, term_of};
use crate::poles::norm;
use crate::proof::{by, evaluation, have};
use certensor_kernel::number::{Exponent, Kind, Signs};
use certensor_kernel::{Rule, Step};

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
