//! `floor` and `%`: cases where they take few values, and else a quotient and a remainder in place of a name.

use super::chain::size_by_size;
use super::real::changing;
use super::{Leaf, prove, prove_along};
use crate::expression::{all_atoms, closed_parts, comparison, conjuncts};
use crate::proof::{by, deeper, evaluation, fact, have, once, step};
use certensor_kernel::number::{Atom, Exponent, Form, Kind, Signs};
use certensor_kernel::term::{Derivative, Op, Range, Sort, Term, Var};
use certensor_kernel::{Goal, Rule, Step};
use certensor_syntax::Function::{Floor, Re};

/// The most values of a floor, and the most remainders, that are taken one by one.
const MAX_VALUES: i32 = 64;
const MAX_MODULUS: i64 = 360;

fn operand(atom: Atom) -> Option<Form> {
    if let Kind::Call(Op::Apply(Floor), x) = &atom.data().kind { Some(x[0].clone()) } else { None }
}

/// The atoms of the claim, and then those of the hypotheses.
fn atoms(leaf: &Leaf) -> Vec<Atom> {
    let context = leaf.goal.context();
    let has_floor =
        |truth: &Term| closed_parts(*truth).any(|part| matches!(part.node().op, Op::Modulo | Op::Apply(Floor)));
    let assumed = conjuncts(context).into_iter().filter(has_floor).filter_map(comparison).map(|x| context.form(x.0));
    [leaf.atoms.clone(), all_atoms(&Vec::from_iter(assumed))].concat()
}

fn lcm(a: i64, b: i64) -> i64 {
    (a * Exponent::new(a, b).denom()).min(MAX_MODULUS + 1)
}

/// That of the terms of a form that are products of integers.
fn denominator(form: &Form) -> i64 {
    let is_discrete =
        |powers: &[(Atom, Exponent)]| !powers.is_empty() && powers.iter().all(|power| power.0.is_integer());
    let terms = form.terms().iter().filter(|term| is_discrete(term.0.powers()));
    terms.fold(1, |all, term| lcm(all, term.1.denom().to_i32().map_or(1, i64::from)))
}

/// The floor of a real number.
pub(super) fn of_reals(leaf: &Leaf) -> Option<Step> {
    let (goal, context) = (leaf.goal, leaf.goal.context());
    let is_real = |x: &Form| x.term().free().iter().any(|name| name.variable().sort >= Sort::Real);
    let x = leaf.atoms.iter().filter_map(|&atom| operand(atom)).find(is_real)?;
    let number = x.term().apply(Re);
    if let [Some(low), Some(high)] = context.enclosure(&x, 64).re.ends()
        && high.clone() - &low < MAX_VALUES
    {
        let steps =
            std::iter::successors(Some(low.floor() + 1u32), |k| Some(k.clone() + 1u32)).take_while(|k| *k <= high);
        let is_open = |truth: &Term| !context.residue(*truth, None).is_number();
        return step(goal, Rule::Cases, [steps.map(|k| number.less(k)).find(is_open)?]);
    }
    (denominator(&x) == 1).then_some(())?;
    let linear = |&name: &Var| {
        let slope = (name.variable().sort == Sort::Real)
            .then(|| context.form(Derivative::new(name, Vec::new()).slope(number)))?;
        (!slope.term().mentions(name) && context.signs(&slope).within(Signs::NONZERO)).then(|| (name, slope.term()))
    };
    let (whole, part) = (number.apply(Floor), number.modulo(Term::ONE));
    let by_fact = |goal| fact(goal, "floor", vec![number.into()], prove);
    let Some((name, slope)) = number.free().iter().find_map(linear) else { return once("floor", || by_fact(goal)) };
    let value = |x: &[Term]| ((x[0] + x[1] - number.substitute(&[(name, Term::ZERO)])) / slope).apply(Re);
    let renamed = |goal| changing(goal, name, &[(part, false), (whole, true)], &value, &|goal, _| prove(goal));
    deeper("floors", 4, || have(goal, Range::below(Term::ONE).has(part), by_fact, renamed))
}

/// A proof for each remainder of an integer name.
fn by_remainders(goal: Goal, name: Var, modulus: Term) -> Option<Step> {
    let (quotient, remainder) = ((name.term() / modulus).apply(Floor), name.term().modulo(modulus));
    let each = |goal, names: &[Term]| size_by_size(goal, *names[0].node().op.name()?, 0);
    have(goal, Range::below(modulus).has(remainder), evaluation, |goal| {
        changing(goal, name, &[(remainder, true), (quotient, true)], &|x| x[0] + x[1] * modulus, &each)
    })
}

/// Polynomials in integers, modulo a number or as the exponent of a root of unity.
pub(super) fn of_integers(leaf: &Leaf) -> Option<Step> {
    let (context, form) = (leaf.goal.context(), leaf.comparison.as_ref().map_or(0.into(), |x| x.1.clone()));
    let has_loop =
        leaf.goal.claim().subterms().iter().any(|part| matches!(part.node().op, Op::Over(..) | Op::Chain(_)));
    (!has_loop && leaf.goal.names().iter().all(|name| name.variable().arity == 0)).then_some(())?;
    let period = |atom: Atom| match (operand(atom), &atom.data().kind) {
        (Some(x), _) => Some(denominator(&x)).filter(|&period| period > 1),
        (_, Kind::Exp(_)) if atom.data().period.is_some() => {
            Some(form.terms().iter().map(|term| *term.0.exponent(atom).denom()).fold(1, lcm).max(2))
        }
        _ => None,
    };
    let periodic = Vec::from_iter(atoms(leaf).into_iter().filter_map(|atom| Some((atom.term(), period(atom)?))));
    let is_integer = |name: &&Var| name.variable().sort == Sort::Integer && name.variable().arity == 0;
    let is_open = |name: &&Var| !context.enclosed(name.term(), 64).ball(context, 64).re.is_point();
    let name = *periodic
        .iter()
        .flat_map(|x| x.0.free().to_vec())
        .collect::<Vec<_>>()
        .iter()
        .filter(is_integer)
        .find(is_open)?;
    let modulus = periodic.iter().filter(|x| x.0.mentions(name)).map(|x| x.1).fold(1, lcm);
    (2..=MAX_MODULUS)
        .contains(&modulus)
        .then(|| deeper("remainders", 3, || by_remainders(leaf.goal, name, Term::integer(modulus))))?
}

/// A size that may be negative, by its sign.
pub(super) fn by_sign(goal: Goal, size: Var) -> Option<Step> {
    let negated = |goal| changing(goal, size, &[(-size.term(), true)], &|x| -x[0], &|goal, _| prove_along(goal));
    by(
        goal,
        Rule::Cases,
        vec![size.term().less(0).into()],
        |place, goal| if place == 0 { negated(goal) } else { prove_along(goal) },
    )
}
