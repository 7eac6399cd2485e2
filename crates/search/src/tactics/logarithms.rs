//! Linear relations among logarithms, such as Machin's `4*atan(1/5) - atan(1/239) == pi/4`.
//!
//! Digits suggest a combination `L`. Its exponential is a product of the operands, which the normal form shows to be 1, so
//! `L` is 0 once its imaginary part is within `2*pi`. As an equation it then removes one logarithm, from roots too.

use super::real::{by_linear_combination, by_solving, sign_lemma};
use super::{Leaf, prove};
use crate::expression::{Relation, is_zero, rational, term_of};
use crate::lattice::{precision, relations};
use crate::proof::{Lemma, by, deeper, evaluated, evaluation, fact, have, in_turn, once, without};
use crate::sample::Point;
use certensor_kernel::number::{Atom, Exponent, Form, Kind, Monomial, Side, Signs};
use certensor_kernel::term::{Op, Term};
use certensor_kernel::{Goal, Hint, Rule, Step, work};
use certensor_syntax::Function::{Conj, Exp, Im, Log, Re};

/// The most logarithms among which a relation is sought.
const MAX_LOGARITHMS: usize = 24;

/// Logarithms that a goal does not name: the exponents under one, and those of `a` and `b` in `a + b*root == 0`.
fn implied(leaf: &Leaf) -> Vec<Term> {
    let context = leaf.goal.context();
    let operands = leaf.atoms.iter().filter_map(|atom| {
        if let Kind::Log(x, _) | Kind::Root(x, _) = &atom.data().kind { Some(x.clone()) } else { None }
    });
    let mut found = Vec::new();
    for (content, _) in operands.map(|x| x.without_content()) {
        let exponent = |&(atom, q): &(Atom, Exponent)| match &atom.data().kind {
            Kind::Exp(x) => x.term() * rational(q),
            _ => Term::ZERO,
        };
        found.push(Term::i() * Term::sum(content.powers().iter().map(exponent)).apply(Im));
    }
    if let Some((_, form, Relation::Zero)) = &leaf.comparison
        && let Some(root) =
            form.atoms().into_iter().find(|atom| matches!(atom.data().kind, Kind::Root(..)) && !atom.data().is_constant)
    {
        let a = form.filtered(|monomial| monomial.exponent(root) == Exponent::ZERO);
        let b = Form::sum(
            (form.clone() - a.clone()).terms().iter().map(|(x, c)| x.filtered(|atom| atom != root).form().scaled(c)),
        );
        let is_plain = |x: &Form| {
            !x.is_constant()
                && !matches!(x.terms(), [(x, _)] if x.powers().iter().any(|power| !power.1.is_integer()))
                && context.signs(x).within(Signs::NONZERO)
        };
        found.extend([a, b].into_iter().filter(is_plain).map(|x| x.monic().1.term().apply(Log)));
    }
    found.retain(|&x| !is_zero(context, x));
    found
}

/// An inequality between logarithms is more often a bound on a relation than in need of one, so it comes late.
pub(super) fn in_equation(leaf: &Leaf) -> Option<Step> {
    is_plain(leaf).then(|| by_relation(leaf))?
}

pub(super) fn in_inequality(leaf: &Leaf) -> Option<Step> {
    (!is_plain(leaf)).then(|| once("relations", || by_relation(leaf)))?
}

fn is_plain(leaf: &Leaf) -> bool {
    leaf.goal.claim().free().is_empty() || matches!(leaf.comparison, Some((.., Relation::Zero | Relation::Nonzero)))
}

fn by_relation(leaf: &Leaf) -> Option<Step> {
    let (goal, context) = (leaf.goal, leaf.goal.context());
    let mut logarithms = Vec::new();
    for atom in &leaf.atoms {
        if let Kind::Log(x, side) | Kind::Root(x, side) = &atom.data().kind
            && context.signs(x).within(Signs::NONZERO)
        {
            let x = term_of(x);
            logarithms.push(if *side == Side::Upper { x.apply(Log) } else { x.apply(Conj).apply(Log).apply(Conj) });
        }
    }
    logarithms.first()?;
    logarithms.extend(implied(leaf));
    // The square roots of these primes are hidden in the roots of unity.
    logarithms.extend([2, 3, 5].map(|prime| Term::from(prime).apply(Log)));
    logarithms.sort();
    logarithms.dedup();
    logarithms.push(Term::pi() * Term::i());
    let (points, bits) = (Point::several(goal, 4), precision(logarithms.len()));
    if points.is_empty() || logarithms.len() > MAX_LOGARITHMS {
        return None;
    }
    let digits = |&logarithm: &Term| {
        let parts = points.iter().map(|point| point.ball(logarithm, bits + 32)).flat_map(|ball| [ball.re, ball.im]);
        parts.map(|part| part.ends()[0].clone()).collect::<Option<Vec<_>>>()
    };
    let combination =
        |relation: Vec<i32>| Term::sum(logarithms.iter().zip(relation).map(|(&logarithm, n)| logarithm * n));
    let found = relations(&logarithms.iter().map(digits).collect::<Option<Vec<_>>>()?).into_iter().map(combination);
    let fresh: Vec<Term> = found.filter(|&sum| !context.normal(&context.form(sum)).is_zero()).collect();
    // One that is not shown may not be needed.
    fn using(goal: Goal, relations: &[Term], is_changed: bool) -> Option<Step> {
        let Some((&first, rest)) = relations.split_first() else { return is_changed.then(|| prove(goal))? };
        let hints = vec![Hint::Text("exp_is_one".to_owned()), first.into()];
        let [condition, given] = goal.apply(Rule::Fact, &hints).ok()?[..] else { return None };
        let Some(proof) = work::attempt(work::left() / 2, || without("relations", || prove(condition))).flatten()
        else {
            return using(goal, rest, is_changed);
        };
        let then = vec![proof, evaluation(given).or_else(|| using(given, rest, true))?];
        Some(Step { rule: Rule::Fact, hints, then })
    }
    // Whichever logarithm a relation removes, this then ties its operand to the roots of the others.
    let has_root = leaf.atoms.iter().any(|atom| matches!(atom.data().kind, Kind::Root(..)) && !atom.data().is_constant);
    let operands = logarithms.iter().filter(|x| has_root && x.node().op == Op::Apply(Log) && !x.free().is_empty());
    let inverses = Term::all(operands.map(|x| x.apply(Exp).equals(x.node().operands[0])));
    (!fresh.is_empty())
        .then(|| in_turn(goal, &[Lemma::new(inverses, evaluation)], &|goal| using(goal, &fresh, false)))?
}

/// A multiple of the number is 0 if its exponential is 1, which other tactics may show.
pub(super) fn by_exponential(leaf: &Leaf) -> Option<Step> {
    let (goal, (_, form, Relation::Zero)) = (leaf.goal, leaf.comparison.as_ref()?) else { return None };
    let is_logarithm =
        |monomial: &Monomial| matches!(monomial.powers(), [(atom, _)] if matches!(atom.data().kind, Kind::Log(..)));
    let (_, scale) = form.grouped().find(|term| is_logarithm(&term.0))?;
    let number = (form * &goal.context().inverse(&scale)).term();
    let by_fact = |goal| fact(goal, "exp_is_one", vec![number.into()], prove);
    once("exponential", || have(goal, number.apply(Exp).equals(1), prove, by_fact))
}

/// The complex numbers whose logarithms an inequality has, without their conjugates.
fn complex_operands(leaf: &Leaf) -> Option<Vec<Term>> {
    let (context, (.., Relation::Positive | Relation::Nonnegative)) = (leaf.goal.context(), leaf.comparison.as_ref()?)
    else {
        return None;
    };
    let operand = |atom: &Atom| match &atom.data().kind {
        Kind::Log(x, side) if !context.signs(x).within(Signs::REAL) && context.signs(x).within(Signs::NONZERO) => {
            Some(if *side == Side::Upper { x.clone() } else { context.normal(&context.conj(x)) })
        }
        _ => None,
    };
    let mut operands = Vec::new();
    for x in leaf.atoms.iter().filter_map(operand) {
        operands
            .extend((!operands.contains(&x) && !operands.contains(&context.normal(&context.conj(&x)))).then_some(x));
    }
    (!operands.is_empty()).then(|| operands.iter().map(Form::term).collect())
}

/// A bound on a sum of arguments, by the half planes in which their operands lie.
pub(super) fn by_half_planes(leaf: &Leaf) -> Option<Step> {
    let is_argument = |atom: &Atom| {
        atom.data().is_constant || matches!(atom.data().kind, Kind::Log(..) | Kind::Name(..) | Kind::Conj(_))
    };
    let operands = leaf.comparison.as_ref()?.1.atoms().iter().all(is_argument).then(|| complex_operands(leaf))??;
    let parts = Vec::from_iter([Re, Im].into_iter().flat_map(|part| operands.iter().map(move |x| x.apply(part))));
    deeper("arguments", 3, || placing(leaf.goal, &parts, &operands))
}

/// Any other inequality, given the range of each argument.
pub(super) fn by_arguments(leaf: &Leaf) -> Option<Step> {
    let operands = complex_operands(leaf)?;
    once("ranges", || without("relations", || bounding(leaf.goal, &operands, &prove)))
}

/// Takes the fact `argument` at each operand.
fn bounding(goal: Goal, operands: &[Term], rest: &dyn Fn(Goal) -> Option<Step>) -> Option<Step> {
    let Some((&first, others)) = operands.split_first() else { return rest(goal) };
    fact(goal, "argument", vec![first.into()], |goal| bounding(goal, others, rest))
}

/// Shows the signs of those of some parts that have one. If they do not bound the arguments, it takes cases on a half plane.
fn placing(goal: Goal, parts: &[Term], operands: &[Term]) -> Option<Step> {
    evaluated(goal, |goal| {
        let (context, points) = (goal.context(), Point::with_corners(goal, 12));
        let is_open = |part: &Term| !context.signs_of(*part).is_single();
        for (place, &part) in parts.iter().enumerate().filter(|part| is_open(part.1)) {
            if let Some((truth, proof)) = sign_lemma(goal, &points, part) {
                return have(goal, truth, |_| Some(proof.clone()), |goal| placing(goal, &parts[place + 1..], operands));
            }
        }
        bounding(goal, operands, &|goal| evaluated(goal, |goal| by_linear_combination(&Leaf::of(goal)))).or_else(|| {
            let heights = Vec::from_iter(operands.iter().map(|x| x.apply(Im)));
            let height =
                heights.iter().copied().filter(is_open).min_by_key(|&x| context.form(x).term().subterms().len())?;
            let off_axis =
                |goal| by(goal, Rule::Cases, vec![height.less(0).into()], |_, goal| placing(goal, &heights, operands));
            let each = |place, goal| {
                if place == 0 {
                    off_axis(goal)
                } else {
                    evaluated(goal, |goal| by_solving(&Leaf::of(goal)).or_else(|| prove(goal)))
                }
            };
            deeper("half planes", 4, || by(goal, Rule::Cases, vec![(!height.equals(0)).into()], each))
        })
    })
}
