//! Hypotheses that contradict one another: a positive combination of their products is 0 (Farkas, Handelman).
//!
//! The negation of the claim is one of them, and each monomial is an unknown of a linear program. For example
//! `x > 1` and `x*x <= x` give `(x - 1)*(x - 1) + (x - 1) + (x - x*x) == 0`.

use super::factors::{denominators, flipped};
use super::{Leaf, has_sort, linked_names};
use crate::expression::{Relation, closed_parts, comparison, conjuncts, written_out};
use crate::proof::{by, by_signs, evaluated, evaluation, fact, have};
use crate::simplex::{Row, ray};
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::{Form, Kind, Monomial, Signs};
use certensor_kernel::term::{Op, Sort, Term};
use certensor_kernel::{Goal, Rule, Step, work};
use certensor_syntax::Function::{Abs, Acos, Asin, Exp, Log};
use rug::Rational;
use std::collections::{BTreeMap, BTreeSet};

/// The most products of hypotheses, the most terms of one, and the most functions that are replaced by a tangent.
const MAX_PRODUCTS: usize = 500;
const MAX_TERMS: usize = 200;
const MAX_TANGENTS: usize = 16;
const MAX_RANGES: usize = 4;
const RANGES_WORK: u64 = 1 << 18;

/// A number that the signs of its parts show not to be negative.
#[derive(Clone)]
struct Bound {
    term: Term,
    form: Form,
    is_strict: bool,
}

impl Bound {
    /// A number or its negative, if that is one.
    fn of(context: Context, term: Term) -> Option<Bound> {
        let signs = context.signs_of(term);
        let term = term * [(Signs::NONNEGATIVE, 1), (Signs::NONPOSITIVE, -1)].iter().find(|x| signs.within(x.0))?.1;
        let form = Some(context.normal(&context.form(term))).filter(|form| form.terms().len() <= MAX_TERMS)?;
        Some(Bound { term, form, is_strict: signs.within(Signs::NONZERO) })
    }

    fn times(&self, context: Context, other: &Bound) -> Bound {
        let form = context.normal(&(&self.form * &other.form));
        Bound { term: self.term * other.term, form, is_strict: self.is_strict && other.is_strict }
    }

    /// Its multiple without denominators or without a square root, if the factor is seen to have a sign.
    fn cleared(&self, context: Context) -> Option<Bound> {
        let mut factors = denominators(context, &self.form);
        factors.extend(factors.is_empty().then(|| flipped(context, &self.form).map(|x| x.term())).flatten());
        factors.first()?;
        factors.into_iter().try_fold(self.clone(), |bound, x| Some(bound.times(context, &Bound::of(context, x)?)))
    }
}

/// The inequalities among the hypotheses, and among their alternatives, that are linked to the claim; and signs of atoms.
fn bounds(goal: Goal) -> Vec<Bound> {
    let (context, names, mut pending, mut found) =
        (goal.context(), linked_names(goal), conjuncts(goal.context()), Vec::new());
    while let Some(truth) = pending.pop() {
        match (comparison(truth), truth.node().parts()) {
            _ if !names.iter().any(|&name| truth.mentions(name)) => {}
            (Some((number, Relation::Positive | Relation::Nonnegative)), _) => found.extend(Bound::of(context, number)),
            (None, (Op::Not, [inner])) if inner.node().op == Op::And => {
                pending.extend(inner.node().operands.iter().map(|&x| !x))
            }
            (None, (Op::Fold(..), _)) if truth.node().op.bound().len() <= 2 => pending.push(truth.written_out()),
            (None, (Op::And, parts) | (Op::If, [_, parts @ ..])) => pending.extend(parts),
            _ => {}
        }
    }
    found.extend(Vec::from_iter(found.iter().filter_map(|bound| bound.cleared(context))));
    let forms = Vec::from_iter(found.iter().map(|bound| bound.form.clone()));
    let powers = forms.iter().flat_map(Form::terms).flat_map(|term| term.0.powers());
    let atoms = BTreeSet::from_iter(powers.map(|&(atom, q)| (atom, q.fract())).filter(|x| !x.0.data().is_constant));
    let of_atom = |(atom, q): (certensor_kernel::number::Atom, _)| {
        if q == certensor_kernel::number::Exponent::ZERO { atom.term() } else { atom.power_term(q) }
    };
    let coefficients =
        forms.iter().flat_map(|form| form.grouped().map(|term| term.1)).filter(|c| c.as_rational().is_none());
    found.extend(
        atoms.into_iter().map(of_atom).chain(coefficients.map(|c| c.term())).filter_map(|x| Bound::of(context, x)),
    );
    found.sort_by_key(|bound| !bound.is_strict);
    let mut seen = rustc_hash::FxHashSet::default();
    found.retain(|bound| seen.insert(bound.form.clone()));
    found
}

/// A positive number that is a combination of some bounds and of monomials of one sign, and whose form is 0.
fn vanishing(context: Context, mut bounds: Vec<Bound>) -> Option<Term> {
    let is_constant = |monomial: &Monomial| monomial.powers().iter().all(|power| power.0.data().is_constant);
    let monomials = BTreeSet::from_iter(bounds.iter().flat_map(|bound| bound.form.grouped().map(|term| term.0)));
    let others = monomials.iter().filter(|monomial| !is_constant(monomial)).map(Monomial::term).chain([Term::ONE]);
    bounds.extend(Vec::from_iter(others.filter_map(|x| Bound::of(context, x))));
    let mut rows = BTreeMap::<Monomial, Row>::new();
    for (place, (monomial, c)) in
        bounds.iter().enumerate().flat_map(|(k, x)| x.form.terms().iter().map(move |term| (k, term)))
    {
        // Constants are compared by their digits.
        let (key, value) = match is_constant(monomial) {
            true => (Monomial::default(), context.enclosure(&monomial.form(), 64).re.ends()[0].clone()? * c),
            false => (monomial.clone(), c.clone()),
        };
        *rows.entry(key).or_default().entry(place).or_default() += value;
    }
    rows.values_mut().for_each(|row| row.retain(|_, c| *c != 0));
    let weights = ray(rows.into_values().collect(), (0..bounds.len()).filter(|&k| bounds[k].is_strict))?;
    // With no weight 1, the parts of the sum stay apart.
    let scale = Rational::from(2) / weights.values().min()?;
    Some(Term::sum(weights.iter().map(|(&k, weight)| bounds[k].term * (weight.clone() * &scale))))
}

/// A proof from the negation of the claim, by products of up to so many hypotheses.
fn by_contradiction(goal: Goal, degree: usize) -> Option<Step> {
    let absurd = |assumed: Goal| {
        let (context, singles) = (assumed.context(), bounds(assumed));
        // Each product with the place of its last factor.
        let (mut all, mut last) = (singles.clone(), Vec::from_iter(singles.iter().cloned().zip(0..)));
        let sum = (1..=degree).find_map(|factors| {
            if factors > 1 {
                // Among many, a hypothesis is multiplied only by its own names.
                let are_few = last.iter().map(|x| singles.len() - x.1).sum::<usize>() <= MAX_PRODUCTS;
                (are_few || factors == 2).then_some(())?;
                let is_own =
                    |name: &Bound, x: &Bound| name.term.node().op.name().is_some_and(|&name| x.term.mentions(name));
                let is_wanted = |a: &Bound, b: &Bound| are_few || is_own(a, b) || is_own(b, a);
                let longer = |(bound, from): &(Bound, usize)| {
                    let places = (*from..singles.len()).filter(|&k| is_wanted(bound, &singles[k]));
                    Vec::from_iter(places.map(|k| (bound.times(context, &singles[k]), k)))
                };
                last = last.iter().flat_map(longer).collect();
                all.extend(last.iter().map(|x| x.0.clone()));
            }
            (factors > 1 || degree == 1).then(|| vanishing(context, all.clone()))?
        })?;
        // A product whose value is seen to have another sign than its parts give is a contradiction by itself.
        let is_contrary = |part: &Term| !context.signs_of(*part).within(Signs::NONNEGATIVE);
        let contrary =
            (sum.node().op == Op::Add).then(|| sum.node().operands.iter().copied().find(is_contrary)).flatten();
        have(assumed, contrary.map_or(Term::ZERO.less(sum), |part| Term::ZERO.at_most(part)), by_signs, evaluation)
    };
    let cases =
        |goal: Goal, truth: Term, first: &dyn Fn(Goal) -> Option<Step>, second: &dyn Fn(Goal) -> Option<Step>| {
            let each = |place, goal: Goal| {
                if goal.context().is_absurd() {
                    evaluation(goal)
                } else if place == 0 {
                    first(goal)
                } else {
                    second(goal)
                }
            };
            by(goal, Rule::Cases, vec![truth.into()], each)
        };
    match comparison(goal.claim()) {
        _ if goal.claim() == Term::ZERO => absurd(goal),
        Some((x, Relation::Zero)) => {
            let is_plain =
                |part: &Term| !matches!(part.node().op, Op::Over(..) | Op::Chain(_) | Op::Factorial | Op::Binomial);
            let has_bounds =
                x.subterms().iter().all(is_plain) && bounds(goal).iter().any(|bound| bound.form.terms().len() > 1);
            (has_bounds && goal.context().signs_of(x).within(Signs::REAL)).then_some(())?;
            cases(goal, x.less(0), &absurd, &|goal| cases(goal, Term::ZERO.less(x), &absurd, &evaluation))
        }
        _ => cases(goal, comparison(goal.claim()).map(|_| goal.claim())?, &evaluation, &absurd),
    }
}

pub(in crate::tactics) fn by_linear_combination(leaf: &Leaf) -> Option<Step> {
    (!leaf.goal.context().hypotheses().is_empty()).then(|| by_contradiction(leaf.goal, 1))?
}

pub(in crate::tactics) fn by_products(leaf: &Leaf) -> Option<Step> {
    (!leaf.goal.context().hypotheses().is_empty())
        .then(|| work::attempt(work::left() / 3, || by_contradiction(leaf.goal, 4)))??
}

/// A proof by products of up to so many hypotheses, given some facts at some values.
fn given(goal: Goal, facts: &[(&str, Term)], degree: usize) -> Option<Step> {
    match facts.split_first() {
        Some((&(name, x), rest)) => fact(goal, name, vec![x.into()], |goal| given(goal, rest, degree)),
        None => evaluated(goal, |goal| by_contradiction(goal, degree)),
    }
}

/// Given the ranges of complex square roots, of the parts of a complex number, and of the inverse sine and cosine.
pub(in crate::tactics) fn by_ranges(leaf: &Leaf) -> Option<Step> {
    let (context, &(number, _, relation)) = (leaf.goal.context(), leaf.comparison.as_ref()?);
    let sines = closed_parts(number).filter_map(|part| match part.node().parts() {
        (Op::Apply(Asin | Acos), &[x]) if x.digits().is_empty() && !x.free().is_empty() => Some(("inverse_sine", x)),
        _ => None,
    });
    let roots = leaf.atoms.iter().filter_map(|atom| match &atom.data().kind {
        Kind::Root(x, _) if !context.signs(x).within(Signs::REAL) && relation != Relation::Zero => {
            Some(("square_root", x.term()))
        }
        _ => None,
    });
    let all = Term::all([leaf.goal.context().hypotheses(), vec![leaf.goal.claim()]].concat());
    let moduli = closed_parts(all).filter_map(|part| match part.node().parts() {
        (Op::Apply(Abs), &[x])
            if x.digits().is_empty() && !context.signs_of(x).within(Signs::REAL) && relation != Relation::Zero =>
        {
            Some(("modulus", x))
        }
        _ => None,
    });
    let facts = Vec::from_iter(sines.chain(roots).chain(moduli));
    (1..=MAX_RANGES)
        .contains(&facts.len())
        .then(|| work::attempt(RANGES_WORK.min(work::left() / 3), || given(leaf.goal, &facts, 1)))??
}

/// Given the tangents of the real exponentials and logarithms: at a point with equal names where the claim is tight, if
/// one is found, and else at 0 and 1.
pub(in crate::tactics) fn by_tangents(leaf: &Leaf) -> Option<Step> {
    let (context, (number, _), names) = (leaf.goal.context(), super::inequality(leaf)?, leaf.goal.names());
    names.iter().all(|&name| has_sort(name, Sort::Real) || !number.mentions(name)).then_some(())?;
    let at =
        |term: Term, value: Term| term.substitute(&Vec::from_iter(number.free().iter().map(|&name| (name, value))));
    let is_tight = Term::all([context.hypotheses(), vec![number.equals(0)]].concat());
    let mut values = (1..=names.len()).map(|n| Term::ONE / Term::count(n)).filter(|_| !context.equations().is_empty());
    let tight = values.find(|&value| Context::empty().residue(at(is_tight, value), None) == Term::ONE);
    let from_tight = |x: Term| tight.map_or(x, |value| x - at(x, value));
    let points = |part: Term| match part.node().parts() {
        _ if !part.digits().is_empty() || part.free().is_empty() => Vec::new(),
        (Op::Apply(Log), &[x]) if context.signs_of(x) == Signs::POSITIVE => vec![from_tight(part), -from_tight(part)],
        (Op::Apply(Exp), &[x]) if context.signs_of(x).within(Signs::REAL) => vec![from_tight(x), -from_tight(x)],
        _ => Vec::new(),
    };
    let facts = Vec::from_iter(closed_parts(written_out(number)).flat_map(points).map(|x| ("tangent", x)));
    (1..=2 * MAX_TANGENTS)
        .contains(&facts.len())
        .then(|| work::attempt(work::left() / 2, || given(leaf.goal, &facts, 2)))??
}
