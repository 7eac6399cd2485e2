//! Eigenvectors: those of the lemmas, and the plainest product states.

use super::super::chain::allowed_sizes;
use crate::obstacle::aside;
use crate::proof::by;
use crate::tactics::prove_along;
use certensor_kernel::evaluate::{Context, Law};
use certensor_kernel::term::{Binding, Fold, Op, Range, Sort, Term, Var, tuples};
use certensor_kernel::{Goal, Hint, Operator, Rule, Step, work};
use certensor_syntax::Function::Floor;

/// The work for trying a candidate on a short chain.
const TRIAL_WORK: u64 = 300_000;

/// A proof that goes on by `rest` once `value` is shown to be an eigenvalue.
pub(super) fn by_eigenvector(
    goal: Goal,
    operator: &Operator,
    value: Term,
    rest: impl Fn(Goal) -> Option<Step>,
) -> Option<Step> {
    let of_lemmas = goal.context().origin().laws().into_iter().flat_map(|law| of_law(goal, operator, &law));
    of_lemmas.chain(products(operator)).find_map(|amplitude| {
        let hints = Vec::from_iter([Term::ZERO, value, amplitude].map(Hint::from));
        let goals = goal.apply(Rule::Eigenvector, &hints).ok()?;
        work::attempt(TRIAL_WORK, || !fails_soon(goals[0]) && !fails_soon(goals[1])).unwrap_or(true).then_some(())?;
        by(
            goal,
            Rule::Eigenvector,
            hints,
            |place, goal| if place < 2 { aside(|| prove_along(goal)) } else { rest(goal) },
        )
    })
}

/// Whether a goal is false at one of its first two sizes, for some values of its parameters.
fn fails_soon(goal: Goal) -> bool {
    let size = goal.claim().free().iter().copied().find(|var| var.variable().sort == Sort::Integer);
    let at = |size: Var, value: i64| goal.claim().substitute(&[(size, Term::integer(value))]);
    let truths = size.map_or(vec![goal.claim()], |size| {
        allowed_sizes(goal, size).into_iter().flatten().take(2).map(|value| at(size, value)).collect()
    });
    let points = super::sample::Parameters::of(goal).map(|parameters| parameters.points).unwrap_or_default();
    truths.into_iter().any(|truth| points.iter().take(1).any(|point| point.truth(truth) == Some(false)))
}

/// The states whose digits repeat after two sites, and the sums of all states with even signs and with alternating ones.
fn products(operator: &Operator) -> Vec<Term> {
    let site = Range::below(operator.sites());
    let (k, digit) = (site.var.term(), Operator::state().at(&[site.var.term()]));
    let pattern =
        |digits: Vec<usize>| k.modulo(2.into()).equals(0).choose(Term::count(digits[0]), Term::count(digits[1]));
    let of_basis = tuples(vec![operator.radix; 2]).map(|digits| site.over(Fold::All, digit.equals(pattern(digits))));
    let flipped = |is_flipped: Term| site.over(Fold::Product, is_flipped.choose(Term::from(-1).pow(digit), Term::ONE));
    of_basis.chain([Term::ONE, flipped(Term::ONE), flipped(k.modulo(2.into()).equals(0))]).collect()
}

/// The parts of a law that depend on one state of a chain and on no site, for the operator's length and parameters.
fn of_law(goal: Goal, operator: &Operator, law: &Law) -> Vec<Term> {
    let is_family = |var: &Var| var.variable().arity == 1 && var.variable().sort == Sort::Integer;
    let Some(length) = law.vars.iter().find(|var| is_family(&var.0)).and_then(|var| var.1.first().copied()) else {
        return Vec::new();
    };
    let &[size] = &length.free()[..] else { return Vec::new() };
    let at = |value: i32| length.substitute(&[(size, value.into())]);
    let own = Context::empty().form((operator.sites() - at(0)) / (at(1) - at(0))).term().apply(Floor);
    let is_parameter = |var: &Var| var.variable().arity == 0 && var.variable().sort >= Sort::Real;
    let (theirs, ours) =
        (law.vars.iter().map(|var| var.0).filter(is_parameter), goal.names().into_iter().filter(is_parameter));
    let pairs = theirs.zip(ours).filter(|(theirs, ours)| ours.variable().sort <= theirs.variable().sort);
    let values = Vec::from_iter(pairs.map(|(theirs, ours)| (theirs, ours.term())).chain([(size, own)]));
    let state =
        |term: Term| match Vec::from_iter(term.free().iter().copied().filter(|var| values.iter().all(|x| x.0 != *var)))
            [..]
        {
            [state] if is_family(&state) => Some(state),
            _ => None,
        };
    let mut found = Vec::new();
    for part in law.body.subterms().into_iter().filter(|part| matches!(part.node().op, Op::Equal | Op::Mul)) {
        let node = part.node();
        let groups = match node.op {
            Op::Equal if part == law.body => node.operands.iter().rev().map(|&side| vec![side]).collect(),
            Op::Equal => Vec::new(),
            _ => vec![node.operands.clone()],
        };
        for group in groups {
            let factors = group
                .into_iter()
                .flat_map(|x| if x.node().op == Op::Mul { x.node().operands.clone() } else { vec![x] });
            let amplitude = Term::product(factors.filter(|&factor| state(factor).is_some()));
            let renamed =
                |state| amplitude.bind(&[Binding::renaming(state, Operator::state())]).substitute(&values).canonical();
            found.extend(state(amplitude).map(renamed).filter(|amplitude| !found.contains(amplitude)));
        }
    }
    // The image of the state under the operator is a candidate too, and a longer one.
    found.sort_by_key(|amplitude| amplitude.subterms().len());
    found
}
