//! Building blocks of proofs.

use crate::tactics::prove;
use certensor_kernel::term::Term;
use certensor_kernel::{Goal, Hint, Rule, Step};

/// A step, with each goal that it leaves proved by `next`, which is also told the goal's place.
pub(crate) fn by(
    goal: Goal,
    rule: Rule,
    hints: Vec<Hint>,
    mut next: impl FnMut(usize, Goal) -> Option<Step>,
) -> Option<Step> {
    let goals = goal.apply(rule, &hints).ok()?;
    let mut then: Vec<Step> =
        goals.into_iter().enumerate().map(|(place, goal)| next(place, goal)).collect::<Option<_>>()?;
    let is_plain = |step: &Step| step.rule == Rule::Evaluate && step.then.is_empty();
    if then.iter().all(is_plain) {
        then.truncate(1);
    }
    Some(Step { rule, hints, then })
}

/// A step, with each goal that it leaves proved by any tactic.
pub(crate) fn step(goal: Goal, rule: Rule, hints: impl IntoIterator<Item = Term>) -> Option<Step> {
    by(goal, rule, hints.into_iter().map(Hint::from).collect(), |_, goal| prove(goal))
}

/// A proof by evaluation alone.
pub(crate) fn evaluation(goal: Goal) -> Option<Step> {
    by(goal, Rule::Evaluate, Vec::new(), |_, _| None)
}

/// A proof that first shows `lemma` by `first`, and then goes on by `rest`.
pub(crate) fn have(
    goal: Goal,
    lemma: Term,
    mut first: impl FnMut(Goal) -> Option<Step>,
    mut rest: impl FnMut(Goal) -> Option<Step>,
) -> Option<Step> {
    by(goal, Rule::Have, vec![lemma.into()], |place, goal| if place == 0 { first(goal) } else { rest(goal) })
}

/// A proof that takes a fact of the kernel's table at some values, and then goes on by `rest`.
pub(crate) fn fact(
    goal: Goal,
    name: &str,
    values: Vec<Hint>,
    mut rest: impl FnMut(Goal) -> Option<Step>,
) -> Option<Step> {
    let hints = [vec![Hint::Text(name.to_owned())], values].concat();
    by(goal, Rule::Fact, hints, |place, goal| if place == 0 { prove(goal) } else { rest(goal) })
}
