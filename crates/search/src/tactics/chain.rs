//! Claims about chains of every length: how to read one as an automaton, and the short chains that are left.

use super::{prove, windows, witness};
use crate::expression::{Relation, closed_parts, comparison, replaced, term_of};
use crate::obstacle::{Finding, note};
use crate::proof::{by, deeper, evaluation, have};
use certensor_kernel::chain::{Automaton, Plan, Space, TOO_SHORT, conjuncts};
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::{Exponent, Signs};
use certensor_kernel::term::{Op, Sort, Term, Var};
use certensor_kernel::{Array, Goal, Hint, Rule, Step, Value, work};
use certensor_syntax::Function::Floor;
use std::rc::Rc;

/// `None` if a tactic finds nothing, and `Some(None)` if it finds the goal to be false.
type Attempt = Option<Option<Step>>;

/// The work that the automaton and the other tactics each have at first.
const FIRST_WORK: u64 = 600_000;

/// How much the start or the margin may grow, for the ends to be apart.
const MAX_GROWTH: i64 = 6;
/// The least size is looked for within this distance of 0.
const MAX_START: i64 = 64;
const MAX_PERIOD: i64 = 64;

fn has_loop(term: Term) -> bool {
    term.subterms().iter().any(|term| matches!(term.node().op, Op::Over(..) | Op::Chain(_)))
}

/// The one integer on which the sizes of a claim depend.
pub(crate) fn size_of(goal: Goal) -> Option<Var> {
    let claim = goal.claim();
    let integers = Vec::from_iter(claim.free().iter().copied().filter(|var| var.variable().sort == Sort::Integer));
    let bounds = |var: &Var| {
        let sizes = |term: &Term| {
            if term.node().op.bound().is_empty() { Vec::new() } else { term.node().operands[1..].to_vec() }
        };
        integers.len() == 1 || claim.subterms().iter().flat_map(sizes).any(|size| size.mentions(*var))
    };
    let sizes = Vec::from_iter(integers.iter().copied().filter(bounds));
    if let [size] = sizes[..] { Some(size).filter(|size| size.variable().arity == 0) } else { None }
}

/// A proof in which each part that runs along a chain is first tried as an automaton.
pub fn prove_along(goal: Goal) -> Option<Step> {
    let claim = goal.claim();
    let (size, has_levels) = (size_of(goal), !goal.operators().is_empty());
    if size.is_none() && !has_levels {
        return prove(goal);
    }
    if goal.context().is_absurd() {
        return evaluation(goal);
    }
    if matches!(claim.node().op, Op::And | Op::If) || matches!(claim.node().op, Op::Fold(..)) && has_loop(claim) {
        return by(goal, Rule::Split, Vec::new(), |_, part| prove_along(part));
    }
    if is_hypothesis(goal) {
        return prove(goal);
    }
    let Some(size) = size.filter(|_| !has_levels) else {
        return windows::by_levels(goal).or_else(|| work::attempt(FIRST_WORK, || prove(goal)).flatten());
    };
    if has_loop(claim)
        && least_size(goal, size).is_none()
        && Signs::NEGATIVE.within(goal.context().signs_of(size.term()))
    {
        return deeper("sign of size", 2, || super::floors::by_sign(goal, size));
    }
    if let Some(proof) = by_direction(goal, size) {
        return proof;
    }
    if let Some(proof) = witness::by_witness(goal, size) {
        return Some(proof);
    }
    // Either may be hopeless and dear, so each has a little work before it has much.
    let mut tactics: [&dyn Fn() -> Attempt; 2] = [&|| by_automaton(goal, size), &|| prove(goal).map(Some)];
    tactics.rotate_left(usize::from(!has_loop(claim)));
    let (mut is_hopeless, mut result) = ([false; 2], None);
    for (place, units) in [
        (0, FIRST_WORK),
        (1, FIRST_WORK),
        (0, 4 * FIRST_WORK),
        (1, 8 * FIRST_WORK),
        (0, work::left() / 4 * 3),
        (1, u64::MAX),
    ] {
        if result.is_none() && !is_hopeless[place] {
            let (before, units) = (work::left(), if is_hopeless[1 - place] { u64::MAX } else { units });
            result = work::attempt(units, tactics[place]).flatten();
            // A tactic that runs short in one of its parts ends with some work to spare.
            is_hopeless[place] = units == u64::MAX || before - work::left() < units / 4;
        }
    }
    result.flatten().or_else(|| without_denominator(goal))
}

/// Cases on whether a power of a matrix is one of its inverse, until each has one form.
fn by_direction(goal: Goal, size: Var) -> Attempt {
    let is_power = |x: Term| matches!(x.node().op, Op::Chain(_));
    let (power, test, [a, b]) = closed_parts(goal.claim()).find_map(|part| match part.node().parts() {
        (Op::If, &[test, a, b]) if is_power(a) && is_power(b) && test.free()[..] == [size] => {
            Some((part, test, [a, b]))
        }
        _ => None,
    })?;
    let (context, least) = (goal.context(), least_size(goal, size)?);
    Some(match context.residue(test, None).as_count() {
        _ if context.residue(size.term().less(Term::integer(least + MAX_GROWTH)), None) == Term::ONE => {
            size_by_size(goal, size, least)
        }
        Some(holds) => have(
            goal,
            replaced(goal.claim(), &|part| (part == power).then_some([b, a][holds])),
            prove_along,
            evaluation,
        ),
        None => by(goal, Rule::Cases, vec![test.into()], |_, goal| prove_along(goal)),
    })
}

/// Whether a truth about all values of a binder is assumed as it stands.
fn is_hypothesis(goal: Goal) -> bool {
    let is_like = |truth: &Term| matches!(truth.node().op, Op::Over(..)) && truth.free() == goal.claim().free();
    let hypotheses = goal.context().hypotheses().into_iter().flat_map(conjuncts);
    is_like(&goal.claim()) && hypotheses.filter(is_like).any(|truth| truth.canonical() == goal.claim().canonical())
}

/// An equation of quotients, as that of their numerators.
fn without_denominator(goal: Goal) -> Option<Step> {
    let (number, Relation::Zero) = comparison(goal.claim())? else { return None };
    let (context, size) = (goal.context(), size_of(goal)?);
    let (numerator, scale) = context.fraction(&context.form(number));
    let lemma = scale.term().mentions(size).then(|| numerator.term().equals(0))?;
    have(goal, lemma, |goal| by_automaton(goal, size)?, evaluation)
}

/// The least period of the size in which each number of sites and each quotient grows by a whole number.
fn period_of(claim: Term, size: Var) -> i64 {
    let growing = |term: Term| match term.node().parts() {
        (Op::Apply(Floor), &[x]) => vec![x],
        (Op::Over(..) | Op::Chain(_), [_, sizes @ ..]) => {
            let quotient = |part: Term| if let (Op::Modulo, &[x, m]) = part.node().parts() { x / m } else { part };
            sizes.iter().flat_map(|size| size.subterms()).map(quotient).collect()
        }
        _ => Vec::new(),
    };
    let own_period = |x: Term| {
        let slope = Context::empty().form(x.substitute(&[(size, size.term() + 1)]) - x).as_rational()?;
        slope.denom().to_i64().filter(|&period| period <= MAX_PERIOD)
    };
    let periods =
        claim.subterms().into_iter().flat_map(growing).filter(|x| x.free()[..] == [size]).filter_map(own_period);
    periods.fold(1, |period, own| (period * Exponent::new(period, own).denom()).min(MAX_PERIOD))
}

/// The least size that the hypotheses allow.
pub(super) fn least_size(goal: Goal, size: Var) -> Option<i64> {
    let is_excluded = |least: i64| goal.context().residue(size.term().less(Term::integer(least)), None) == Term::ZERO;
    let sizes = Vec::from_iter(-MAX_START..=MAX_START);
    sizes[..sizes.partition_point(|&least| is_excluded(least))].last().copied()
}

/// The first sizes that the hypotheses on the size alone allow.
pub(super) fn allowed_sizes(goal: Goal, size: Var) -> Option<Vec<i64>> {
    let hypotheses = goal.context().hypotheses().into_iter().flat_map(conjuncts);
    let is_on_size = |truth: &Term| truth.free()[..] == [size] && !has_loop(*truth);
    let (least, allowed) = (least_size(goal, size)?, Term::all(hypotheses.filter(is_on_size)));
    let is_allowed = |&value: &i64| allowed.substitute(&[(size, Term::integer(value))]) != Term::ZERO;
    Some((least..least + MAX_START).filter(is_allowed).collect())
}

/// The plan that is tried first.
fn first_plan(claim: Term, size: Var, least: i64) -> Plan {
    let period = period_of(claim, size);
    Plan { size, period, start: least.div_euclid(period), margin: 1, delay: 0, keeps_guards: false }
}

/// Why a truth has no automaton from some size on, if it has none.
pub(crate) fn without_automaton(truth: Term, size: Var, least: i64) -> Option<&'static str> {
    let goal = Goal::new(Context::empty(), truth)?;
    built(goal, Plan { keeps_guards: true, ..first_plan(truth, size, least) }).err()
}

pub(super) fn by_automaton(goal: Goal, size: Var) -> Attempt {
    let (claim, context, least) = (goal.claim(), goal.context(), least_size(goal, size)?);
    let is_factorial = |part: &Term| matches!(part.node().op, Op::Factorial | Op::Binomial) && part.mentions(size);
    (!claim.subterms().iter().any(is_factorial)).then_some(())?;
    let has_weights = claim.free().iter().any(|var| var.variable().arity > 0);
    let first = first_plan(claim, size, least);
    let is_all_read =
        !has_weights && context.hypotheses().iter().all(|truth| truth.free().iter().all(|&var| var == size));
    for (keeps_guards, delay) in
        [(false, 0), (true, 0), (false, 1), (false, 2)].into_iter().take(if has_weights { 4 } else { 2 })
    {
        let Ok((plan, automaton)) = built(goal, Plan { keeps_guards, delay, ..first }) else { continue };
        match crate::space::reached(&automaton) {
            Ok(ref space) if let Some(pivot) = space.doubtful_pivot() => {
                let is_zero = Some(pivot.term().equals(0)).filter(|truth| !context.hypotheses().contains(truth))?;
                return by(goal, Rule::Cases, vec![is_zero.into()], |_, goal| prove_along(goal)).map(Some);
            }
            Ok(space) => {
                let short =
                    Goal::new(context.assuming(size.term().less(Term::integer(plan.period * plan.start))), claim)?;
                let then = vec![size_by_size(short, size, least)?];
                return Some(Some(Step { rule: Rule::Automaton, hints: hints(plan, &space), then }));
            }
            Err(value) if keeps_guards && is_all_read && value.atoms().iter().all(|atom| atom.data().is_entire) => {
                note(Finding::FailsLate);
                return Some(None);
            }
            // Roots and logarithms may hide a 0 that other tactics see.
            Err(value) if !value.atoms().iter().all(|atom| atom.data().is_entire) => {
                let is_zero = Some(value.term().equals(0)).filter(|truth| !context.hypotheses().contains(truth))?;
                let proof = work::attempt(FIRST_WORK, || prove(Goal::new(context, is_zero)?)).flatten();
                if let Some(proof) = proof {
                    return have(goal, is_zero, |_| Some(proof.clone()), prove_along).map(Some);
                }
            }
            Err(_) => {}
        }
    }
    None
}

/// A plan like this one under which the ends are apart, and its automaton.
fn built(goal: Goal, first: Plan) -> Result<(Plan, Rc<Automaton>), &'static str> {
    let growths = (0..=MAX_GROWTH).flat_map(|margin| (0..=margin).map(move |start| (start, margin)));
    let plans =
        growths.map(|(start, margin)| Plan { start: first.start + start, margin: first.margin + margin, ..first });
    let mut automata = plans.map(|plan| Automaton::new(goal, plan).map(|automaton| (plan, automaton)));
    automata.find(|built| !matches!(built, Err(TOO_SHORT))).unwrap_or(Err(TOO_SHORT))
}

fn hints(plan: Plan, space: &Space) -> Vec<Hint> {
    let mut rows = Vec::new();
    for (place, (pivot, vector)) in space.basis.iter().enumerate() {
        for state in [pivot].into_iter().chain(vector.keys().filter(|&state| state != pivot)) {
            rows.extend([Term::count(place), Term::count(*state), term_of(&vector[state])]);
        }
    }
    let numbers = [plan.period, plan.start, plan.margin, plan.delay, plan.keeps_guards.into()].map(Term::integer);
    let basis = (!rows.is_empty()).then(|| Hint::Value(Value::Array(Array::listed(&[rows.len() / 3, 3], rows))));
    [plan.size.term()].into_iter().chain(numbers).map(Hint::from).chain(basis).collect()
}

/// A goal whose hypotheses leave a few sizes, from `least` on.
pub(super) fn size_by_size(goal: Goal, size: Var, least: i64) -> Option<Step> {
    if goal.context().is_absurd() {
        return evaluation(goal);
    }
    let value = Term::integer(least);
    by(goal, Rule::Cases, vec![value.less(size.term()).into()], |place, goal| match place {
        0 => size_by_size(goal, size, least + 1),
        _ => by(goal, Rule::Substitute, vec![size.term().into(), value.into()], |_, goal| prove_along(goal)),
    })
}
