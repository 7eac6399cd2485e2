//! A claim about the real roots of a polynomial. They lie within Cauchy's bound, and boxes close in on each.

use super::{BOXES_ON_LINE, Leaf, boxes, real_names};
use crate::proof::{by, by_signs, evaluation, have};
use certensor_kernel::term::{Derivative, Term};
use certensor_kernel::{Goal, Rule, Step};

/// Past that bound lie no roots of the derivatives either, so the terms of the Taylor series there have one sign.
pub(in crate::tactics) fn by_isolation(leaf: &Leaf) -> Option<Step> {
    let ([name], context) = (<[_; 1]>::try_from(real_names(leaf)?).ok()?, leaf.goal.context());
    let x = name.term();
    let equation =
        context.equations().into_iter().find(|form| matches!(form.atoms()[..], [atom] if atom.term() == x))?;
    let degree = equation.terms()[0].0.powers()[0].1.to_integer() as i32;
    let bound = Term::from(equation.terms().iter().map(|term| term.1.clone().abs()).max()?.ceil() + 1u32);
    let beyond = |goal: Goal, sign: i32| {
        let (mut derivative, mut terms) = (equation.term() * sign.pow(degree as u32), Vec::new());
        for k in 0..=degree {
            terms.push(derivative.substitute(&[(name, bound * sign)]) * (x * sign - bound).pow(k));
            derivative = Derivative::new(name, Vec::new()).slope(derivative) * sign / (k + 1);
        }
        have(goal, Term::ZERO.less(Term::sum(terms)), by_signs, evaluation)
    };
    let within = |goal: Goal, sign: i32, rest: &dyn Fn(Goal) -> Option<Step>| {
        let each = |place, goal: Goal| match place {
            _ if goal.context().is_absurd() => evaluation(goal),
            0 => beyond(goal, sign),
            _ => rest(goal),
        };
        by(goal, Rule::Cases, vec![bound.less(x * sign).into()], each)
    };
    within(leaf.goal, 1, &|goal| within(goal, -1, &|goal| boxes::cover(goal, &[name], BOXES_ON_LINE).proof()))
}
