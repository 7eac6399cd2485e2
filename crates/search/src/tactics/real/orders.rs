//! Polynomials in names that are not negative: in each order of the names, all coefficients in the least and in the
//! differences may be positive (Yang's difference substitution). So `x^2 - x*y + y^2` is `x^2 + x*d + d^2` at `y = x + d`.

use super::{Leaf, has_sort, inequality};
use crate::proof::{by, evaluated, restated};
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::{Kind, Signs};
use certensor_kernel::term::{Sort, Term, Var};
use certensor_kernel::{Goal, Rule, Step};

const MAX_NAMES: usize = 5;

/// A number in the differences of some names, if it then has no negative coefficient.
fn in_differences(number: Term, rising: &[Var]) -> Option<Term> {
    let steps = Vec::from_iter(rising.iter().map(|name| name.renewed()));
    let sums = (0..rising.len()).map(|k| (rising[k], Term::sum(steps[..=k].iter().map(|step| step.term()))));
    let form = Context::empty().form(number.substitute(&Vec::from_iter(sums)));
    form.terms().iter().all(|term| term.1 > 0).then_some(())?;
    let below = |k: usize| if k == 0 { Term::ZERO } else { rising[k - 1].term() };
    Some(form.term().substitute(&Vec::from_iter((0..rising.len()).map(|k| (steps[k], rising[k].term() - below(k))))))
}

/// Cases that insert each of the other names among the sorted ones, from a place on.
fn inserting(goal: Goal, number: Term, sorted: &[Var], others: &[Var], place: usize) -> Option<Step> {
    let Some((&next, rest)) = others.split_first() else { return restated(goal, in_differences(number, sorted)?) };
    let here = |goal| inserting(goal, number, &[&sorted[..place], &[next], &sorted[place..]].concat(), rest, 0);
    let Some(neighbour) = sorted.get(place) else { return here(goal) };
    by(goal, Rule::Cases, vec![next.term().less(neighbour.term()).into()], |case, goal| match case {
        _ if goal.context().is_absurd() => evaluated(goal, |_| None),
        0 => here(goal),
        _ => inserting(goal, number, sorted, others, place + 1),
    })
}

pub(in crate::tactics) fn by_order(leaf: &Leaf) -> Option<Step> {
    let (context, form) = (leaf.goal.context(), leaf.goal.context().form(inequality(leaf)?.0));
    let name = |atom: certensor_kernel::number::Atom| match atom.data().kind {
        Kind::Name(var, _) if has_sort(var, Sort::Real) && context.atom_signs(atom).within(Signs::NONNEGATIVE) => {
            Some(var)
        }
        _ => None,
    };
    let names = form.atoms().into_iter().map(name).collect::<Option<Vec<Var>>>()?;
    (2..=MAX_NAMES).contains(&names.len()).then(|| inserting(leaf.goal, form.term(), &[], &names, 0))?
}
