//! Claims about chains of every length: how to read one as an automaton, and the short chains that are left.

use super::prove;
use crate::expression::term_of;
use crate::proof::{by, evaluation};
use certensor_kernel::chain::{Automaton, Plan, Space, TOO_SHORT};
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::Exponent;
use certensor_kernel::term::{Op, Sort, Term, Var};
use certensor_kernel::{Array, Goal, Hint, Rule, Step, Value, work};
use certensor_syntax::Function::Floor;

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
fn size_of(goal: Goal) -> Option<Var> {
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
    let Some(size) = size_of(goal) else { return prove(goal) };
    if goal.context().is_absurd() {
        return evaluation(goal);
    }
    if matches!(claim.node().op, Op::And | Op::If) || matches!(claim.node().op, Op::Fold(..)) && has_loop(claim) {
        return by(goal, Rule::Split, Vec::new(), |_, part| prove_along(part));
    }
    // Either may be hopeless and dear, so each has a little work before it has much.
    let mut tactics: [&dyn Fn() -> Option<Step>; 2] = [&|| by_automaton(goal, size), &|| prove(goal)];
    tactics.rotate_left(usize::from(!has_loop(claim)));
    let first = tactics.iter().find_map(|tactic| work::attempt(FIRST_WORK, tactic).flatten());
    first.or_else(|| work::attempt(work::left() / 4 * 3, tactics[0]).flatten()).or_else(tactics[1])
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

fn by_automaton(goal: Goal, size: Var) -> Option<Step> {
    let (claim, context) = (goal.claim(), goal.context());
    let is_excluded = |least: i64| context.residue(size.term().less(Term::integer(least)), None) == Term::ZERO;
    let least = (-MAX_START..=MAX_START).take_while(|&least| is_excluded(least)).last()?;
    let period = period_of(claim, size);
    let has_weights = claim.free().iter().any(|var| var.variable().arity > 0);
    let first = Plan { size, period, start: least.div_euclid(period), margin: 1, delay: 0, keeps_guards: false };
    let choices =
        [(false, 0), (true, 0), (false, 1), (false, 2)].into_iter().filter(|choice| has_weights || choice.1 == 0);
    choices.into_iter().find_map(|(keeps_guards, delay)| {
        let (plan, space) =
            work::attempt(work::left() / 4 * 3, || closed(goal, Plan { keeps_guards, delay, ..first }))??;
        let short = Goal::new(context.assuming(size.term().less(Term::integer(period * plan.start))), claim)?;
        Some(Step { rule: Rule::Automaton, hints: hints(plan, &space), then: vec![size_by_size(short, size, least)?] })
    })
}

/// A plan like this one under which the ends are apart, and the space that it reaches.
fn closed(goal: Goal, first: Plan) -> Option<(Plan, Space)> {
    let growths = (0..=MAX_GROWTH).flat_map(|margin| (0..=margin).map(move |start| (start, margin)));
    for (start, margin) in growths {
        let plan = Plan { start: first.start + start, margin: first.margin + margin, ..first };
        match Automaton::new(goal, plan) {
            Ok(automaton) => return Some((plan, crate::space::reached(&automaton)?)),
            Err(TOO_SHORT) => {}
            Err(_) => return None,
        }
    }
    None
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
fn size_by_size(goal: Goal, size: Var, least: i64) -> Option<Step> {
    if goal.context().is_absurd() {
        return evaluation(goal);
    }
    let value = Term::integer(least);
    by(goal, Rule::Cases, vec![value.less(size.term()).into()], |place, goal| match place {
        0 => size_by_size(goal, size, least + 1),
        _ => by(goal, Rule::Substitute, vec![size.term().into(), value.into()], |_, goal| prove(goal)),
    })
}
