//! What follows from the equations among the hypotheses, by Buchberger's algorithm.
//!
//! The kernel divides by the equations that it has. Where that leaves a remainder, new equations are made by cancelling
//! the leading terms of two, until the goal's number is divisible. Each is stated as a combination of earlier ones.

use super::{Leaf, prove};
use crate::expression::{Relation, term_of};
use crate::poles::norm;
use crate::proof::{Lemma, by_signs, evaluation, have, in_turn, once};
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::{Exponent, Form, Monomial};
use certensor_kernel::term::Term;
use certensor_kernel::{Goal, Step};
use std::collections::BTreeSet;

/// The most equations that are made.
const MAX_EQUATIONS: usize = 200;

/// Equations, each with the multiples of earlier ones that make it.
struct Basis {
    equations: Vec<Form>,
    origins: Vec<Vec<(usize, Form)>>,
}

fn leading(form: &Form) -> Monomial {
    form.grouped().next().expect("it is not 0").0
}

impl Basis {
    /// The remainder of a combination, and the multiples whose sum it is.
    fn reduced(&self, form: &Form, mut origin: Vec<(usize, Form)>) -> (Form, Vec<(usize, Form)>) {
        let (quotients, remainder) = form.divided(&self.equations);
        origin.extend(quotients.into_iter().enumerate().filter(|(_, q)| !q.is_zero()).map(|(place, q)| (place, -q)));
        (remainder, origin)
    }

    fn combination(&self, origin: &[(usize, Form)]) -> Term {
        Term::sum(origin.iter().map(|(place, multiple)| term_of(&self.equations[*place]) * term_of(multiple)))
    }

    /// The equations that were made and that `origin` rests on, in order.
    fn needed(&self, origin: &[(usize, Form)]) -> Vec<usize> {
        let mut needed = BTreeSet::from_iter(origin.iter().map(|part| part.0));
        for place in (0..self.equations.len()).rev() {
            if needed.contains(&place) {
                needed.extend(self.origins[place].iter().map(|part| part.0));
            }
        }
        needed.into_iter().filter(|&place| !self.origins[place].is_empty()).collect()
    }
}

pub(super) fn by_membership(leaf: &Leaf) -> Option<Step> {
    let (context, equations) = (leaf.goal.context(), leaf.goal.context().equations());
    let target = match &leaf.comparison {
        Some((_, form, Relation::Zero)) => form.clone(),
        _ => 1.into(),
    };
    let mut basis = Basis { origins: vec![Vec::new(); equations.len()], equations };
    let (mut pairs, mut paired) = (BTreeSet::new(), 0);
    while basis.equations.len() < MAX_EQUATIONS {
        for (j, k) in (paired..basis.equations.len()).flat_map(|j| (0..j).map(move |k| (j, k))) {
            let [a, b] = [j, k].map(|place| leading(&basis.equations[place]));
            let multiple = a.zip(&b, Exponent::max);
            // Leading terms with no common atom give nothing new.
            if multiple != a.zip(&b, |p, q| p + q) {
                pairs.insert((multiple.powers().iter().map(|power| power.1).sum::<Exponent>(), multiple, j, k));
            }
        }
        paired = basis.equations.len();
        let (_, multiple, j, k) = pairs.pop_first()?;
        let factor = |place: usize| Some(context.form(multiple.over(&leading(&basis.equations[place]))?.term()));
        let origin = vec![(j, factor(j)?), (k, -factor(k)?)];
        let (remainder, origin) =
            basis.reduced(&Form::sum(origin.iter().map(|(place, x)| x * &basis.equations[*place])), origin);
        if remainder.is_zero() {
            continue;
        }
        let (scale, monic) = remainder.monic();
        let inverse = context.inverse(&scale);
        basis.origins.push(origin.into_iter().map(|(place, x)| (place, &x * &inverse)).collect());
        basis.equations.push(monic);
        let (remainder, origin) = basis.reduced(&target, Vec::new());
        if remainder.is_zero() {
            let lemmas = basis.needed(&origin).into_iter().map(|place| basis.combination(&basis.origins[place]));
            return stating(leaf.goal, &Vec::from_iter(lemmas.chain([basis.combination(&origin)])));
        }
    }
    None
}

/// States that each combination is 0, and goes on.
fn stating(goal: Goal, combinations: &[Term]) -> Option<Step> {
    match combinations.split_first().filter(|_| !goal.context().is_absurd()) {
        Some((first, rest)) => {
            evaluation(goal).or_else(|| have(goal, first.equals(0), evaluation, |goal| stating(goal, rest)))
        }
        None => prove(goal),
    }
}

/// A factor of an equation is 0 if the other is not, as `exp(x) - 2` is where `exp(2*x) == 4`.
pub(super) fn by_cofactor(leaf: &Leaf) -> Option<Step> {
    let (goal, (_, form, Relation::Zero)) = (leaf.goal, leaf.comparison.as_ref()?) else { return None };
    let form = Some(form.without_content().1).filter(|rest| !rest.is_constant()).unwrap_or(form.clone());
    goal.context().equations().iter().find_map(|equation| {
        let other = (!form.is_constant()).then(|| equation.quotient(&form))??.term();
        let product = |goal| have(goal, (other * form.term()).equals(0), evaluation, evaluation);
        once("cofactor", || have(goal, !other.equals(0), prove, product))
    })
}

/// An equation with square roots in it has a multiple without them, as `abs(z) == 1` has `z*conj(z) == 1`.
pub(super) fn without_roots(leaf: &Leaf) -> Option<Step> {
    let context = leaf.goal.context();
    let multiple = |equation: &Form| {
        let (norm, cofactor) = norm(Context::empty(), equation)?;
        (!context.normal(&norm).is_zero()).then(|| equation.term() * cofactor.term())
    };
    let lemmas =
        Vec::from_iter(context.equations().iter().filter_map(multiple).map(|x| Lemma::new(x.equals(0), by_signs)));
    (!lemmas.is_empty()).then(|| once("norms", || in_turn(leaf.goal, &lemmas, &prove)))?
}
