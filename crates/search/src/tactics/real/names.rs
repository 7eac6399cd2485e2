//! Other names for a goal: the parts of a complex one, a root, the solution of an equation, or a whole subexpression.

use super::survey::lower_bound;
use super::{Leaf, has_sort, inequality, linked_names};
use crate::expression::{Relation, closed_parts, conjuncts, replaced};
use crate::proof::{Lemma, by, deeper, evaluation, have, once, with_lemmas};
use crate::sample::Point;
use crate::tactics::{Attempt, prove};
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::{Atom, Exponent, Form, Kind, Signs};
use certensor_kernel::term::{Derivative, Op, Sort, Term, Var};
use certensor_kernel::{Goal, Rule, Step, work};
use certensor_syntax::Function::{Abs, Floor, Im, Re, Sqrt};

type Prover<'a> = &'a dyn Fn(Goal, &[Term]) -> Option<Step>;

/// A proof in which each of some numbers becomes a name, an integer if it says so. `rest` is told the names.
fn generalising(goal: Goal, numbers: &[(Term, bool)], names: &[Term], rest: Prover) -> Option<Step> {
    let Some((&(number, is_integer), others)) = numbers.split_first() else { return rest(goal, names) };
    let name = goal.unused(Var::fresh(if is_integer { Sort::Integer } else { Sort::Real }, 0)).term();
    by(goal, Rule::Generalise, vec![number.into(), Term::from(is_integer).into()], |place, goal| match place {
        0 => prove(goal),
        _ => generalising(goal, others, &[names, &[name]].concat(), rest),
    })
}

/// A proof in which a name gives way to `value` of names for some numbers. What is assumed of those is kept.
pub(in crate::tactics) fn changing(
    goal: Goal,
    name: Var,
    numbers: &[(Term, bool)],
    value: &dyn Fn(&[Term]) -> Term,
    rest: Prover,
) -> Option<Step> {
    // Written so, a number does not merge with what is done to it.
    let whole = Vec::from_iter(numbers.iter().map(|x| if x.0.node().op == Op::Mul { x.0 + x.0 - x.0 } else { x.0 }));
    let substituted = |goal, names: &[Term]| {
        let hints = vec![name.term().into(), value(names).into()];
        by(goal, Rule::Substitute, hints, |place, goal| if place == 0 { prove(goal) } else { rest(goal, names) })
    };
    have(goal, name.term().equals(value(&whole)), prove, |goal| generalising(goal, numbers, &[], &substituted))
}

/// With the real and the imaginary part of each complex name, for anything but an equation.
pub(in crate::tactics) fn by_complex_parts(leaf: &Leaf) -> Option<Step> {
    const MAX_NAMES: usize = 4;
    fn parted(goal: Goal, names: &[Var]) -> Option<Step> {
        let Some((&z, others)) = names.split_first() else { return prove(goal) };
        let parts = [Re, Im].map(|part| (z.term().apply(part), false));
        changing(goal, z, &parts, &|x| x[0] + Term::i() * x[1], &|goal, _| parted(goal, others))
    }
    let names = Vec::from_iter(linked_names(leaf.goal).into_iter().filter(|&name| has_sort(name, Sort::Complex)));
    let is_equation = matches!(leaf.comparison, Some((.., Relation::Zero)));
    (!is_equation && (1..=MAX_NAMES).contains(&names.len())).then(|| parted(leaf.goal, &names))?
}

/// With the root of a name that is not negative as a name, which may leave a polynomial.
pub(in crate::tactics) fn by_roots_of_names(leaf: &Leaf) -> Option<Step> {
    let (context, form) = (leaf.goal.context(), leaf.goal.context().form(inequality(leaf)?.0));
    let (name, order) = form.atoms().into_iter().find_map(|root| {
        let Kind::Root(x, _) = &root.data().kind else { return None };
        let name = *x.term().node().op.name().filter(|_| context.signs(x).within(Signs::NONNEGATIVE))?;
        let orders = form.terms().iter().map(|term| *term.0.exponent(root).denom());
        has_sort(name, Sort::Real)
            .then(|| (name, Term::integer(orders.fold(1, |a, b| a * Exponent::new(a, b).denom()))))
    })?;
    let root = name.term().pow(Term::ONE / order);
    let sign = if context.signs_of(root) == Signs::POSITIVE { Relation::Positive } else { Relation::Nonnegative };
    let renamed = |goal| changing(goal, name, &[(root, false)], &|t| t[0].pow(order), &|goal, _| prove(goal));
    have(leaf.goal, sign.of(root), evaluation, renamed)
}

/// With a real name in place of an integer that is no size.
pub(in crate::tactics) fn by_relaxing(leaf: &Leaf) -> Option<Step> {
    let is_plain = |part: &Term| !matches!(part.node().op, Op::Over(..) | Op::Chain(_) | Op::Factorial | Op::Binomial);
    (!matches!(leaf.comparison, Some((.., Relation::Zero))) && leaf.goal.claim().subterms().iter().all(is_plain))
        .then_some(())?;
    let names = linked_names(leaf.goal).into_iter().filter(|&name| has_sort(name, Sort::Integer));
    let integers = Some(Vec::from_iter(names.map(|name| (name.term(), false)))).filter(|x| !x.is_empty())?;
    // An integer that is above another is so by 1.
    let is_strict =
        |truth: &Term| truth.node().op == Op::Less && truth.node().operands.iter().all(|x| x.sort() <= Sort::Integer);
    let strict = conjuncts(leaf.goal.context()).into_iter().filter(is_strict).map(|truth| truth.node());
    let bounds = Term::all(strict.map(|node| (node.operands[0] + 1).at_most(node.operands[1])));
    once("relaxing", || {
        have(leaf.goal, bounds, evaluation, |goal| generalising(goal, &integers, &[], &|goal, _| prove(goal)))
    })
}

/// With the value that an equation gives to a name in which it is linear or quadratic.
pub(in crate::tactics) fn by_solving(leaf: &Leaf) -> Option<Step> {
    let (goal, context, linked) = (leaf.goal, leaf.goal.context(), linked_names(leaf.goal));
    let solutions = |equation: &Form, atom: Atom| {
        let Kind::Name(name, _) = atom.data().kind else { return None };
        let coefficient = |n: i64| {
            let terms = equation.terms().iter().filter(|term| term.0.exponent(atom) == n.into());
            Form::sum(terms.map(|(monomial, c)| monomial.filtered(|other| other != atom).form().scaled(c))).term()
        };
        let [c, b, a] = [0, 1, 2].map(coefficient);
        let is_solved = equation.terms().iter().all(|term| term.0.exponent(atom) <= 2.into())
            && ![a, b, c].iter().any(|x| x.mentions(name));
        let is_nonzero = context.signs_of(if a == Term::ZERO { b } else { a }).within(Signs::NONZERO);
        let is_real = has_sort(name, Sort::Real) && [a, b, c].iter().all(|&x| context.signs_of(x).within(Signs::REAL));
        let is_linear = [Sort::Real, Sort::Complex].iter().any(|&sort| has_sort(name, sort)) && a == Term::ZERO;
        (is_solved && is_nonzero && linked.contains(&name) && (is_real || is_linear)).then_some((
            a != Term::ZERO,
            name,
            [a, b, c],
        ))
    };
    let equations = context.equations();
    let all = equations.iter().flat_map(|x| x.atoms().into_iter().filter_map(move |atom| solutions(x, atom)));
    let (is_quadratic, name, [a, b, c]) =
        all.min_by_key(|found| (found.0, !context.signs_of(found.1.term()).within(Signs::NONNEGATIVE)))?;
    let put = |goal, value: Term| {
        let value = if has_sort(name, Sort::Real) { value.apply(Re) } else { value };
        by(goal, Rule::Substitute, vec![name.term().into(), value.into()], |_, goal| prove(goal))
    };
    deeper("solving", 6, || match is_quadratic {
        false => put(goal, context.form(-c / b).term()),
        true => {
            let (middle, offset) = (-b / a / 2, name.term() + b / a / 2);
            let square = context.form(middle * middle - c / a).term();
            let each = |place, goal: Goal| match goal.context().is_absurd() {
                true => evaluation(goal),
                false => put(goal, middle + square.apply(Sqrt) * (2 * place as i32 - 1)),
            };
            let lemmas = [Lemma::new(
                Term::ZERO.at_most(offset.pow(2) * 2 + (square - offset.pow(2)) * 2),
                crate::proof::by_signs,
            )];
            with_lemmas(goal, &lemmas, |goal| by(goal, Rule::Cases, vec![offset.less(0).into()], each))
        }
    })
}

/// The innermost operand of a function outside which the claim has no name, unless it is linear in a real name.
fn enclosing(claim: Term) -> Option<Term> {
    let operand = |part: Term| match part.node().parts() {
        (Op::Apply(Re | Im), &[z]) if z.node().op.name().is_some() => Some(part),
        (Op::Apply(Re | Im | Abs | Floor), _) => None,
        (Op::Apply(_) | Op::Pow, &[x, ..]) => Some(x),
        _ => None,
    };
    let encloses = |part: &Term| {
        let is_linear = |&name: &Var| {
            has_sort(name, Sort::Real) && Derivative::new(name, Vec::new()).slope(*part).free().is_empty()
        };
        let is_like = |x: Term| {
            x.free() == part.free() && x.sort() > Sort::Truth && Context::empty().form(x - *part).is_constant()
        };
        let is_plain = part.node().op.name().is_some() || matches!(&part.free()[..], [name] if is_linear(name));
        let is_whole = || {
            replaced(claim, &|x| (x == *part || x.node().op == Op::Add && is_like(x)).then(Term::pi)).free().is_empty()
        };
        part.free() == claim.free() && !is_plain && is_whole()
    };
    let mut operands = Vec::from_iter(
        closed_parts(claim).filter_map(operand).filter(|x| x.digits().is_empty() && !x.free().is_empty()),
    );
    operands.sort_by_cached_key(|part| part.subterms().len());
    operands.into_iter().find(encloses)
}

/// Truths that may hold of a number, each to be tried if those before it are not shown: that it lies above a simple constant.
fn lower_bounds(goal: Goal, number: Term, points: &[Point]) -> Vec<Term> {
    let bounds = |end: Term| [end.less(number), end.at_most(number)];
    if let [name] = linked_names(goal)[..]
        && has_sort(name, Sort::Real)
    {
        let constants = [-Term::pi(), -Term::pi() / 2, (-1).into(), Term::ZERO, Term::ONE];
        let guess = lower_bound(goal.context(), name, number, &constants);
        let is_bounded_by_name = |x: &Term| !x.mentions(name) || x.subterms().len() <= 6 || x.node().op != Op::Less;
        if guess.is_some() || conjuncts(goal.context()).iter().all(is_bounded_by_name) {
            return guess.map_or(Vec::new(), |(end, is_reached)| bounds(end)[usize::from(is_reached)..].to_vec());
        }
    }
    let is_plausible = |truth: &Term| points.iter().all(|point| point.truth(*truth) != Some(false));
    [1, 0, -1].into_iter().flat_map(|end| bounds(end.into())).filter(is_plausible).collect()
}

/// A proof of the first of each list of truths that is shown, and then of the goal by `rest`.
fn with_some(goal: Goal, lists: &[Vec<Term>], rest: &dyn Fn(Goal) -> Option<Step>) -> Option<Step> {
    let Some((truths, others)) = lists.split_first() else { return rest(goal) };
    let proved =
        |&truth: &Term| Some((truth, work::attempt(work::left() / 8, || prove(Goal::new(goal.context(), truth)?))??));
    match truths.iter().find_map(proved).filter(|found| found.0 != Term::ONE) {
        Some((truth, proof)) => have(goal, truth, |_| Some(proof.clone()), |goal| with_some(goal, others, rest)),
        None => with_some(goal, others, rest),
    }
}

/// With a name for a subexpression that holds all occurrences of its own, between simple constants that bound it.
pub(in crate::tactics) fn by_stand_in(leaf: &Leaf) -> Option<Step> {
    const MAX_SUBTERMS: usize = 300;
    let goal =
        Some(leaf.goal).filter(|goal| goal.claim().subterms().len() <= MAX_SUBTERMS && !goal.claim().is_sized())?;
    let (inner, points) = (enclosing(goal.claim())?, Point::with_corners(goal, 12));
    let values = Vec::from_iter(points.iter().map(|point| point.ball(inner, 64)));
    let seems_constant =
        values.len() > 2 && values.iter().all(|x| Signs::ZERO.within(x.re.add(&values[0].re.neg()).signs()));
    // A name would forget a constant that only an identity shows.
    let is_equation = matches!(leaf.comparison, Some((.., Relation::Zero)));
    (values.iter().all(|x| Signs::ZERO.within(x.im.signs())) && !(is_equation && seems_constant)).then_some(())?;
    let [above, below] = [inner, -inner].map(|number| lower_bounds(goal, number, &points));
    // The name is to stand for the number itself, and not for its negative.
    let turned = |truth: &Term| match (truth.node().parts(), (!*truth).node().parts()) {
        ((Op::Less, &[end, _]), _) => inner.less(-end),
        (_, (Op::Less, &[_, end])) => inner.at_most(-end),
        _ => *truth,
    };
    let lists = [vec![inner.is_real()], above, below.iter().map(turned).collect()];
    with_some(goal, &lists, &|goal| generalising(goal, &[(inner, false)], &[], &|goal, _| prove(goal)))
}

/// The claim as its normal form has it, if that has lost a name.
pub(in crate::tactics) fn without_idle_names(leaf: &Leaf) -> Attempt {
    let (goal, &(number, _, relation)) = (leaf.goal, leaf.comparison.as_ref()?);
    let tidy = goal.context().form(number).term();
    let is_plain = |part: &Term| part.node().op.bound().is_empty();
    (tidy.free().len() < number.free().len()
        && !tidy.free().is_empty()
        && goal.context().equations().is_empty()
        && number.subterms().iter().all(is_plain))
    .then(|| have(goal, relation.of(tidy), prove, evaluation))
}
