//! Building blocks of proofs.

use crate::tactics::prove;
use certensor_kernel::term::{Op, Term};
use certensor_kernel::{Goal, Hint, Rule, Step};
use std::cell::RefCell;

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

/// Evaluation, and then `rest` on what it leaves.
pub(crate) fn evaluated(goal: Goal, rest: impl Fn(Goal) -> Option<Step>) -> Option<Step> {
    match goal.apply(Rule::Evaluate, &[]).ok()?[..] {
        [left] if left == goal => rest(goal),
        _ => by(goal, Rule::Evaluate, Vec::new(), |_, left| rest(left)),
    }
}

/// A proof by the signs of the parts.
pub(crate) fn by_signs(goal: Goal) -> Option<Step> {
    by(goal, Rule::Signs, Vec::new(), |_, _| None).or_else(|| evaluation(goal))
}

/// A proof of an inequality whose number is equal to a term that shows its sign. Doubled, the two parts stay apart.
pub(crate) fn restated(goal: Goal, term: Term) -> Option<Step> {
    let (number, relation) = crate::expression::comparison(goal.claim())?;
    have(goal, relation.of(term * 2 + (number - term) * 2), by_signs, evaluation)
}

/// A truth, and the way to prove it.
pub(crate) struct Lemma<'a>(pub Term, Box<dyn Fn(Goal) -> Option<Step> + 'a>);

impl<'a> Lemma<'a> {
    pub fn new(truth: Term, proof: impl Fn(Goal) -> Option<Step> + 'a) -> Self {
        Lemma(truth, Box::new(proof))
    }

    /// One for any tactic.
    pub fn open(truth: Term) -> Self {
        Lemma::new(truth, prove)
    }

    /// One that a step with counts for hints takes apart.
    pub fn by(truth: Term, rule: Rule, hints: Vec<usize>) -> Self {
        Lemma::new(truth, move |goal| step(goal, rule, hints.iter().map(|&k| Term::count(k))))
    }
}

/// A proof of each lemma without the others, and then of the goal by `rest`.
pub(crate) fn with_lemmas(goal: Goal, lemmas: &[Lemma], rest: impl FnMut(Goal) -> Option<Step>) -> Option<Step> {
    let one = |goal: Goal| lemmas.iter().find(|lemma| lemma.0 == goal.claim()).and_then(|lemma| lemma.1(goal));
    let each = |goal: Goal| match goal.claim().node().op {
        Op::And => by(goal, Rule::Split, Vec::new(), |_, goal| one(goal)),
        _ => evaluation(goal).filter(|_| goal.claim() == Term::ONE).or_else(|| one(goal)),
    };
    have(goal, Term::all(lemmas.iter().map(|lemma| lemma.0)), each, rest)
}

/// A proof of each lemma from those before it, unless it is known, and then of the goal by `rest`.
pub(crate) fn in_turn(goal: Goal, lemmas: &[Lemma], rest: &dyn Fn(Goal) -> Option<Step>) -> Option<Step> {
    match lemmas.split_first() {
        Some((first, others)) if first.0 == Term::ONE || goal.context().hypotheses().contains(&first.0) => {
            in_turn(goal, others, rest)
        }
        Some((first, others)) => have(goal, first.0, &first.1, |goal| in_turn(goal, others, rest)),
        None => rest(goal),
    }
}

thread_local! {
    /// The tactics that the current goal has come from, and that are not to stand on themselves.
    static BUSY: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) };
}

/// Runs a tactic, unless the goal has come from it.
pub(crate) fn once(name: &'static str, tactic: impl FnOnce() -> Option<Step>) -> Option<Step> {
    deeper(name, 1, tactic)
}

/// Runs a tactic, unless the goal has come from it so many times.
pub(crate) fn deeper(name: &'static str, most: usize, tactic: impl FnOnce() -> Option<Step>) -> Option<Step> {
    BUSY.with_borrow(|busy| busy.iter().filter(|&&other| other == name).count() < most)
        .then(|| without(name, tactic))?
}

/// Runs a tactic whose goals another is not to be tried on.
pub(crate) fn without(name: &'static str, tactic: impl FnOnce() -> Option<Step>) -> Option<Step> {
    struct Done;
    impl Drop for Done {
        fn drop(&mut self) {
            BUSY.with_borrow_mut(Vec::pop);
        }
    }
    BUSY.with_borrow_mut(|busy| busy.push(name));
    let _done = Done;
    tactic()
}
