//! That some state of a chain passes a test at every length: a few digits at the front, and then a pattern that repeats.

use super::chain::{allowed_sizes, by_automaton};
use super::{prove, prove_along};
use crate::obstacle::aside;
use crate::proof::{by, evaluation, have};
use certensor_kernel::evaluate::{Context, Law};
use certensor_kernel::number::{Form, Signs};
use certensor_kernel::term::{Fold, Op, Range, Term, Var, tuples};
use certensor_kernel::{Goal, Hint, Rule, Step, work};

const WORK: u64 = 4_000_000;
/// The most digits at the front that leave the pattern.
const MAX_FRONT: usize = 4;

/// A proof of `not all(...)` over states, or that a count of states is not 0.
pub(super) fn by_witness(goal: Goal, size: Var) -> Option<Step> {
    let proof = || match goal.claim().node().parts() {
        (Op::Not, &[all]) if let (Op::Over(Fold::All, _), &[_, radix, _]) = all.node().parts() => {
            by(goal, Rule::Split, Vec::new(), |_, assumed| by_instance(goal, assumed, size, radix.as_count()?))
        }
        (Op::Less, &[Term::ZERO, count]) if let Some((Fold::Sum, states, body)) = Range::of(count) => {
            of_count(goal, size, &states, body)
        }
        _ => None,
    };
    aside(|| work::attempt(WORK, proof)).flatten()
}

/// A digit for each of some families, as a term in the site `i0`. The plainest come first.
fn patterns(families: usize, radix: usize) -> impl Iterator<Item = Vec<Term>> {
    let site = Law::sites(1)[0].term();
    let shapes = (0..=MAX_FRONT).map(|front| (front, 1)).chain([(0, 2), (1, 2)]);
    let mut shapes = Vec::from_iter(shapes);
    shapes.sort_by_key(|&(front, period)| front + period);
    shapes.into_iter().flat_map(move |(front, period)| {
        let family = move |digits: &[usize]| {
            let digit = |place: usize| Term::count(digits[place]);
            let repeated = site.modulo(2.into()).equals(0).choose(digit(front), digit(front + period - 1));
            (0..front).fold(repeated, |others, k| site.equals(Term::count(k)).choose(digit(k), others))
        };
        tuples(vec![radix; families * (front + period)])
            .map(move |digits| digits.chunks(front + period).map(family).collect())
    })
}

/// A guess at a number that is not 0 at the first sizes: a power of the size, or a line in it.
fn closed_form(context: Context, number: Term, size: Var, sizes: &[i64]) -> Option<Term> {
    let value = |&at: &i64| {
        let form = context.normal(&context.form(number.substitute(&[(size, Term::integer(at))])));
        context.signs(&form).within(Signs::NONZERO).then_some(form)
    };
    let values = sizes.iter().take(4).map(value).collect::<Option<Vec<Form>>>().filter(|values| values.len() == 4)?;
    let steps = (size.term() - Term::integer(sizes[0])) / Term::integer(sizes[1] - sizes[0]);
    let holds = |error: fn(&[Form]) -> Form| values.windows(3).all(|three| context.normal(&error(three)).is_zero());
    let [first, second] = [0, 1].map(|k| values[k].term());
    if holds(|x| x[0].clone() + x[2].clone() - x[1].clone() - x[1].clone()) {
        return Some(context.form(first + (second - first) * steps).term());
    }
    holds(|x| &x[0] * &x[2] - x[1].pow(2))
        .then(|| first * context.normal(&context.form(second / first)).term().pow(steps))
}

/// A contradiction from the laws that `assumed` has beyond those of `goal`.
fn by_instance(goal: Goal, assumed: Goal, size: Var, radix: usize) -> Option<Step> {
    let (sizes, context) = (allowed_sizes(goal, size)?, goal.context());
    let laws = assumed.context().laws().into_iter().enumerate().skip(context.laws().len());
    laws.filter(|law| law.1.vars.iter().all(|var| var.1.len() == 1)).find_map(|(place, law)| {
        patterns(law.vars.len(), radix).find_map(|values| {
            let [condition, body] = law.at(&values)?;
            let error = if let (Op::Equal, &[a, b]) = body.node().parts() { a - b } else { !body };
            let value = closed_form(context, error, size, &sizes)?;
            closed_form(context, condition, size, &sizes)?;
            let hints = Vec::from_iter([Term::count(place)].into_iter().chain(values).map(Hint::from));
            by(assumed, Rule::Instance, hints, |place, goal| match place {
                0 => prove_along(goal),
                _ => have(goal, error.equals(value), |goal| by_automaton(goal, size)?, prove),
            })
        })
    })
}

/// A sum of truths is 1 for some state, plus the sum over the others.
fn of_count(goal: Goal, size: Var, states: &Range, body: Term) -> Option<Step> {
    let (&[sites], sizes) = (&states.lengths[..], allowed_sizes(goal, size)?) else { return None };
    let site = Range { var: Law::sites(1)[0], radix: sites, lengths: Vec::new() };
    patterns(1, states.radix.as_count()?).find_map(|digit| {
        let is_it = site.over(Fold::All, states.var.at(&[site.var.term()]).equals(digit[0]));
        closed_form(goal.context(), states.over(Fold::Sum, body * is_it), size, &sizes).filter(|&x| x == Term::ONE)?;
        let others = states.over(Fold::Sum, body * !is_it);
        let is_one_more = states.over(Fold::Sum, body).equals(others + 1);
        have(goal, Term::ZERO.at_most(others), evaluation, |goal| {
            have(goal, is_one_more, |goal| by_automaton(goal, size)?, prove)
        })
    })
}
