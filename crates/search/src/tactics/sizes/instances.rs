//! Instances of what is known for all values of some names: hypotheses about every index, and the claims after `using`.

use super::matching::Guess;
use super::{Attempt, Leaf, choices, closed_parts, once, prove};
use crate::expression::comparison;
use crate::proof::{by, step};
use certensor_kernel::evaluate::Law;
use certensor_kernel::term::{Op, Sort, Term, Var};
use certensor_kernel::{Goal, Hint, Rule, Step};

/// The most guesses that are tested for one law, and the most instances that are taken of all.
const MAX_TESTED: usize = 64;
const MAX_TAKEN: usize = 12;

/// A proof that takes the law at a place with some values, and goes on by `rest`.
pub(super) fn instance(
    goal: Goal,
    place: usize,
    values: &[Term],
    mut rest: impl FnMut(Goal) -> Option<Step>,
) -> Option<Step> {
    let hints = [Term::count(place)].iter().chain(values).map(|&hint| Hint::from(hint)).collect();
    by(goal, Rule::Instance, hints, |place, goal| if place == 0 { prove(goal) } else { rest(goal) })
}

/// A proof that opens so many more binders of its claim, and goes on by `rest` with their names.
pub(super) fn at_indices(
    goal: Goal,
    count: usize,
    names: Vec<Var>,
    rest: &dyn Fn(Goal, &[Var]) -> Option<Step>,
) -> Option<Step> {
    if count == 0 {
        return rest(goal, &names);
    }
    let names = [names, vec![goal.unused(*goal.claim().node().op.bound().first()?)]].concat();
    by(goal, Rule::Split, Vec::new(), |_, goal| at_indices(goal, count - 1, names.clone(), rest))
}

/// What the hypotheses say of the entries in the claim.
pub(super) fn of_entries(leaf: &Leaf) -> Attempt {
    let (goal, context) = (leaf.goal, leaf.goal.context());
    let holds = |truth: Term| context.residue(truth, None) == Term::ONE;
    let is_new = |&[condition, body]: &[Term; 2]| holds(condition) && !holds(body);
    let instances = context.instances(goal.claim());
    let all = Term::all(instances.iter().map(|&[condition, body]| condition.implies(body)));
    (!context.hypotheses().contains(&all) && instances.iter().any(is_new)).then(|| step(goal, Rule::Instance, []))
}

/// Values at which a side of a law has the outline of a part of the claim. Names that this leaves open, or all of them,
/// are given the goal's own.
fn guesses(goal: Goal, law: &Law) -> Vec<Vec<Term>> {
    let open = Guess::new(law.vars.iter().map(|var| var.0));
    let parts = Vec::from_iter(closed_parts(goal.claim()).filter(|part| part.digits().is_empty()));
    let is_telling = |part: &Term| !part.node().operands.is_empty() && !matches!(part.node().op, Op::Name(_) | Op::Not);
    let mut patterns = Vec::from_iter(closed_parts(law.body).filter(|&part| is_telling(&part) && open.is_open(part)));
    patterns.sort_by_cached_key(|pattern| std::cmp::Reverse(pattern.subterms().len()));
    let matches = patterns
        .into_iter()
        .take(4)
        .flat_map(|pattern| Vec::from_iter(parts.iter().flat_map(|&part| open.matched(pattern, part))));
    let names = goal.names();
    let own = |&(var, value): &(Var, Option<Term>)| {
        let kind = |var: Var| (var.variable().arity, var.variable().sort > Sort::Integer);
        let is_like = |name: &&Var| kind(**name) == kind(var) && name.variable().sort <= var.variable().sort;
        let sites = Vec::from_iter(Law::sites(var.variable().arity).into_iter().map(Var::term));
        match value {
            Some(value) => vec![value],
            None if !sites.is_empty() && !law.body.mentions(var) => vec![Term::ZERO],
            None => names.iter().filter(is_like).map(|name| name.at(&sites)).collect(),
        }
    };
    let mut found = Vec::new();
    for guess in [open.clone()].into_iter().chain(matches.take(MAX_TESTED)) {
        for values in choices(&Vec::from_iter(guess.0.iter().map(own))).take(MAX_TESTED) {
            found.extend((!found.contains(&values)).then_some(values));
        }
    }
    found
}

/// The laws that the entries of the claim do not call up: lemmas, and inequalities with no entry in them.
pub(super) fn of_lemmas(leaf: &Leaf) -> Option<Step> {
    let (goal, context) = (leaf.goal, leaf.goal.context());
    let (lemmas, mut taken) = (context.origin().laws().len(), Vec::<(usize, Vec<Term>, Term)>::new());
    let holds = |truth: Term| context.residue(truth, None) == Term::ONE;
    let has_binders = leaf.atoms.iter().any(|&atom| super::binder(atom).is_some());
    fn taking(goal: Goal, instances: &[(usize, Vec<Term>, Term)]) -> Option<Step> {
        let Some(((place, values, _), rest)) = instances.split_first() else { return prove(goal) };
        instance(goal, *place, values, |goal| taking(goal, rest))
    }
    once(if has_binders { "lemmas" } else { "lemmas at an index" }, || {
        for (place, law) in context.laws().iter().enumerate() {
            let is_missed = !has_binders && law.body.entries().is_empty() && comparison(law.body).is_some();
            for values in if place < lemmas || is_missed { guesses(goal, law) } else { Vec::new() }
                .into_iter()
                .take(3 * MAX_TESTED)
            {
                let Some([condition, body]) = law.at(&values) else { continue };
                let is_new = taken.len() < MAX_TAKEN && taken.iter().all(|other| other.2 != body);
                // An identity that the normal form sees may still be written so as to show a sign.
                if is_new && holds(condition) && (!holds(body) || place < lemmas && body.node().op == Op::Equal) {
                    taken.push((place, values, body));
                }
            }
        }
        (!taken.is_empty()).then(|| taking(goal, &taken))?
    })
}
