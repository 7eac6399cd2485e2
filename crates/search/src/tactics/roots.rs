//! Removing roots, by multiplying a number by its conjugates.

use super::real::sign_lemma;
use super::{Leaf, prove};
use crate::expression::{Relation, is_zero, replaced, term_of};
use crate::factors::square_root;
use crate::poles::norm;
use crate::proof::{Lemma, by, by_signs, deeper, evaluation, have, in_turn, once};
use crate::sample::Point;
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::{Exponent, Form, Kind, Side, Signs};
use certensor_kernel::term::{Sort, Term, Var};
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

/// A form whose square this one is, perhaps in the root of a name that it has too.
fn root_of(context: Context, square: &Form) -> Option<Term> {
    let of_name = square.atoms().into_iter().find_map(|atom| match &atom.data().kind {
        Kind::Root(x, Side::Upper) if x.term().node().op.name().is_some() => Some(x.term()),
        _ => None,
    });
    let Some(name) = of_name else { return square_root(context, square).map(|root| root.term()) };
    let (root, t) = (name.pow(Term::ONE / 2), Var::fresh(Sort::Complex, 0));
    let in_t =
        replaced(square.term(), &|x| if x == root { Some(t.term()) } else { (x == name).then(|| t.term().pow(2)) });
    Some(square_root(context, &context.form(in_t))?.term().substitute(&[(t, root)]))
}

/// A principal root is the one of the two that lies in the right half of the plane.
pub(super) fn by_complex_square(leaf: &Leaf) -> Option<Step> {
    let (goal, context) = (leaf.goal, leaf.goal.context());
    leaf.atoms.iter().find_map(|atom| {
        let Kind::Root(x, Side::Upper) = &atom.data().kind else { return None };
        (x.terms().len() > 1 && !atom.data().is_constant && !context.signs(x).within(Signs::REAL)).then_some(())?;
        let (root, value) = (x.term().apply(Sqrt), root_of(context, x)?);
        let points = Point::several(goal, 8);
        let is_root = |value: &Term| points.iter().all(|point| point.truth(Term::ZERO.less(*value)) == Some(true));
        let value = [value, -value].into_iter().find(is_root).filter(|&value| !is_zero(context, root - value))?;
        let lemmas = [
            Lemma::open(Term::ZERO.less(root + value)),
            Lemma::open(!(root + value).equals(0)),
            Lemma::new(((root + value) * (root - value)).equals(0), evaluation),
        ];
        let equal = |goal| in_turn(goal, &lemmas, &evaluation);
        once("complex square", || have(goal, root.equals(value), equal, prove))
    })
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
