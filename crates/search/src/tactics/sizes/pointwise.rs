//! Sums or products over the same ranges, compared at a generic index.
//!
//! The binder with the most ranges gives the frame. Every other one whose ranges are among those is written over the
//! frame, and so is a multiple of their sizes. What does not fit is left for a goal of its own.

use super::{
    Leaf, Lemma, are_distinct, binder, choices, closed_parts, flattened, have_same_sizes, number, once, prove, reduced,
    with_lemmas,
};
use crate::expression::{Relation, all_atoms, rational};
use crate::proof::evaluation;
use crate::sample::Point;
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::{Atom, Exponent, Form, Kind, Monomial, Signs};
use certensor_kernel::term::{Fold, Nest, Op, Range, Term, Var};
use certensor_kernel::{Goal, Rule, Step};
use certensor_syntax::Function::Exp;
use std::collections::{BTreeMap, BTreeSet};

/// The most ranges of a frame over whose orders a sum is averaged.
const MAX_SYMMETRISED: usize = 4;

/// A form as the sums in its terms, each with its coefficient.
fn summands(form: &Form) -> Vec<(Nest, Form)> {
    let mut groups = BTreeMap::<Monomial, Vec<Form>>::new();
    for (monomial, coefficient) in form.terms() {
        let others = flattened(monomial).1;
        groups.entry(monomial.zip(&others, |a, b| a - b)).or_default().push(others.form().scaled(coefficient));
    }
    groups.into_iter().map(|(sums, coefficients)| (flattened(&sums).0, Form::sum(coefficients))).collect()
}

/// The families that a name is an index of, with its place there, and the sides of comparisons that it is on.
fn uses(body: Term, var: Var) -> BTreeSet<(Option<Var>, usize)> {
    let mut uses = BTreeSet::new();
    for node in body.subterms().into_iter().map(Term::node) {
        match node.parts() {
            (&Op::Name(family), at) => {
                uses.extend((0..at.len()).filter(|&k| at[k].mentions(var)).map(|k| (Some(family), k)))
            }
            (Op::Less, &[_, x]) if x.node().op == Op::Add => {
                uses.extend(x.mentions(var).then(|| (None, usize::from(x.node().operands.contains(&var.term())))))
            }
            _ => {}
        }
    }
    uses
}

struct Frame {
    context: Context,
    nest: Nest,
    /// Whether a binder with too few ranges stands on the diagonal.
    has_diagonal: bool,
}

impl Frame {
    fn of<'a>(context: Context, nests: impl Iterator<Item = &'a Nest>, has_diagonal: bool) -> Option<Frame> {
        let nest = nests.max_by_key(|nest| (nest.ranges.len(), nest.body.free().len()))?.clone();
        (!nest.ranges.is_empty()).then_some(Frame { context, nest, has_diagonal })
    }

    /// Each way to give the ranges of a nest distinct places in the frame.
    fn placings(&self, nest: &Nest) -> Vec<Vec<usize>> {
        let ranges = &self.nest.ranges;
        let places =
            |range| Vec::from_iter((0..ranges.len()).filter(|&k| have_same_sizes(self.context, range, &ranges[k])));
        choices(&Vec::from_iter(nest.ranges.iter().map(places)))
            .take(1 << 12)
            .filter(|places| are_distinct(places))
            .collect()
    }

    /// The body of a nest in the names of the frame that are used most as its own are, and the ranges that are left.
    fn placed(&self, nest: &Nest) -> Option<(Term, Vec<&Range>)> {
        let ranges = &self.nest.ranges;
        let [own, theirs] =
            [nest, &self.nest].map(|nest| Vec::from_iter(nest.ranges.iter().map(|x| uses(nest.body, x.var))));
        let likeness = |places: &Vec<usize>| {
            let shared = own.iter().zip(places).flat_map(|(own, &k)| own.intersection(&theirs[k]));
            shared.map(|usage| if usage.0.is_none() { 8 } else { 1 }).sum::<usize>()
        };
        let places = self.placings(nest).into_iter().rev().max_by_key(likeness)?;
        let left = (0..ranges.len()).filter(|k| !places.contains(k)).map(|k| &ranges[k]).collect();
        Some((nest.renamed(places.iter().map(|&k| ranges[k].var)), left))
    }

    /// That each of some ranges has the value of another range of the frame.
    fn diagonal(&self, left: &[&Range]) -> Option<Term> {
        let twin = |range: &&Range| {
            let is_twin = |other: &&Range| !left.contains(other) && have_same_sizes(self.context, range, other);
            let twin = self.nest.ranges.iter().find(is_twin).filter(|_| range.lengths.is_empty())?;
            Some(range.var.term().equals(twin.var.term()))
        };
        left.iter()
            .map(twin)
            .collect::<Option<Vec<Term>>>()
            .map(Term::all)
            .filter(|_| self.has_diagonal || left.is_empty())
    }

    /// A body whose sum over the frame is as much of some summands as fits.
    fn gathered(&self, summands: &[(Nest, Form)]) -> Term {
        let part = |(nest, coefficient): &(Nest, Form)| {
            let (body, left) = self.placed(nest)?;
            let count = self.context.normal(&self.context.form(Term::product(left.iter().map(|range| range.count()))));
            let (scale, count) = (!count.is_zero()).then(|| count.monic())?;
            let (quotient, remainder) = coefficient.divided(&[count]);
            let on_diagonal = self.diagonal(&left).unwrap_or(Term::ZERO);
            Some(body * (quotient[0].term() / scale.term() + remainder.term() * on_diagonal))
        };
        Term::sum(summands.iter().filter_map(part))
    }

    /// The mean of a body over the orders of the frame's names.
    fn symmetrised(&self, body: Term) -> Option<Term> {
        let (nest, ranges) = (Nest { ranges: self.nest.ranges.clone(), body }, &self.nest.ranges);
        let orders =
            (ranges.len() <= MAX_SYMMETRISED).then(|| self.placings(&nest)).filter(|orders| orders.len() > 1)?;
        let images = orders.iter().map(|order| nest.renamed(order.iter().map(|&k| ranges[k].var)));
        Some(Term::sum(images) / Term::count(orders.len()))
    }

    /// That the frame's names have the values which the equations in a body give them.
    fn marked_point(&self, body: Term) -> Option<Term> {
        let names = Vec::from_iter(self.nest.ranges.iter().map(|range| range.var));
        let equations = Vec::from_iter(closed_parts(body).filter(|part| part.node().op == Op::Equal));
        let has_only =
            |part: &Term, var| part.entries().is_empty() && names.iter().all(|&x| part.mentions(x) == (x == var));
        let each = names.iter().map(|&var| equations.iter().copied().find(|part| has_only(part, var)));
        each.collect::<Option<Vec<Term>>>().map(Term::all)
    }

    fn over(&self, fold: Fold, body: Term) -> Term {
        Nest { ranges: self.nest.ranges.clone(), body }.closed(fold)
    }
}

pub(super) fn compared(leaf: &Leaf) -> Option<Step> {
    let (form, relation) = number(leaf)?;
    super::without("induction", || match relation {
        Relation::Zero => of_sums(leaf.goal, &form, relation).or_else(|| of_products(leaf.goal, &form)),
        Relation::Nonnegative => of_sums(leaf.goal, &form, relation),
        Relation::Nonzero => of_factors(leaf.goal, &form),
        Relation::Positive => None,
    })
}

fn of_sums(goal: Goal, form: &Form, relation: Relation) -> Option<Step> {
    let (context, summands, mut tried) = (goal.context(), summands(form), Vec::new());
    [(false, false), (false, true), (true, false), (true, true)].into_iter().find_map(
        |(has_diagonal, is_symmetrised)| {
            let frame = Frame::of(context, summands.iter().map(|summand| &summand.0), has_diagonal)?;
            let body = frame.gathered(&summands);
            let body = if is_symmetrised { frame.symmetrised(body)? } else { body };
            (!tried.contains(&body)).then(|| tried.push(body))?;
            let (sum, each) = (frame.over(Fold::Sum, body), frame.over(Fold::All, relation.of(body)));
            let rest = form.clone() - context.form(sum);
            (rest.terms().len() < form.terms().len()
                && !Point::refutes(goal, Term::all([each, relation.of(rest.term())])))
            .then_some(())?;
            let termwise = Lemma::by(relation.of(sum), Rule::Termwise, Vec::new());
            match relation {
                Relation::Zero => reduced(goal, &[termwise], &[sum], Lemma::open(relation.of(rest.term()))),
                _ => {
                    let whole = relation.of(sum * 2 + rest.term() * 2);
                    let parts = [termwise, Lemma::new(relation.of(rest.term()), prove)];
                    with_lemmas(goal, &[Lemma::new(whole, |goal| with_lemmas(goal, &parts, evaluation))], evaluation)
                }
            }
        },
    )
}

/// A product is not 0 if no factor is.
fn of_factors(goal: Goal, form: &Form) -> Option<Step> {
    let is_open = |atom: &Atom| !goal.context().atom_signs(*atom).within(Signs::NONZERO);
    let products =
        form.atoms().into_iter().filter(is_open).filter_map(binder).filter(|binder| binder.0 == Fold::Product);
    let lemmas = Vec::from_iter(products.map(|binder| Lemma::by(!binder.1.equals(0), Rule::Termwise, Vec::new())));
    (!lemmas.is_empty()).then(|| once("factors", || with_lemmas(goal, &lemmas, prove)))?
}

/// Whether an atom is a product over a range, or the exponential of a sum or of a multiple of a size.
fn is_extensive(atom: Atom) -> bool {
    let is_size = |atom: &Atom| matches!(&atom.data().kind, Kind::Name(_, at) if at.is_empty() && atom.is_integer());
    match &atom.data().kind {
        Kind::Exp(x) => x.atoms().iter().any(|inner| binder(*inner).is_some() || is_size(inner)),
        _ => binder(atom).is_some_and(|binder| binder.0 == Fold::Product),
    }
}

/// For `p*left + q*right`, where the two are products over ranges. Their common factors stay in `p` and `q`.
fn of_products(goal: Goal, form: &Form) -> Option<Step> {
    let context = goal.context();
    let kinds = BTreeSet::from_iter(form.terms().iter().map(|term| term.0.filtered(is_extensive)));
    let [first, second] = <[Monomial; 2]>::try_from(Vec::from_iter(kinds)).ok()?;
    let ratio = first.zip(&second, |a, b| a - b);
    let exponent = |&(atom, q): &(Atom, Exponent)| match &atom.data().kind {
        Kind::Exp(x) => Some(x.scaled(&rational(q))),
        _ => None,
    };
    let exponents = summands(&Form::sum(ratio.powers().iter().filter_map(exponent)));
    let nest = |&(atom, q): &(Atom, Exponent)| Some((Nest::of(Fold::Product, binder(atom)?.1), q.to_integer()));
    let (products, mut tried) = (Vec::from_iter(ratio.powers().iter().filter_map(nest)), Vec::new());
    [false, true].into_iter().find_map(|has_diagonal| {
        let nests = exponents.iter().map(|summand| &summand.0).chain(products.iter().map(|product| &product.0));
        let frame = Frame::of(context, nests, has_diagonal)?;
        let mut sides = [frame.gathered(&exponents).apply(Exp), Term::ONE];
        for (nest, times) in &products {
            let Some((body, left)) = frame.placed(nest) else { continue };
            let factor = frame.diagonal(&left).map_or(Term::ONE, |is_there| is_there.choose(body, Term::ONE));
            let side = &mut sides[usize::from(*times < 0)];
            *side = *side * factor.pow(Term::integer(times.abs()));
        }
        (!tried.contains(&sides)).then(|| tried.push(sides))?;
        let [left, right] = sides.map(|side| frame.over(Fold::Product, side));
        let cofactor = |kind: &Monomial, side: Term| {
            form.filtered(|monomial| monomial.filtered(is_extensive) == *kind)
                .quotient(&context.form(side))
                .map(|x| x.term())
        };
        let (p, q) = (cofactor(&first, left)?, cofactor(&second, right)?);
        let congruent = |sides: [Term; 2], rest: Term| {
            let each = frame.over(Fold::All, sides[0].equals(sides[1]));
            let [left, right] = sides.map(|side| frame.over(Fold::Product, side));
            let order = (0..frame.nest.ranges.len()).collect();
            let lemmas = [Lemma::by(left.equals(right), Rule::Congruence, order), Lemma::new(rest.equals(0), prove)];
            (!Point::refutes(goal, Term::all([each, rest.equals(0)]))).then_some((lemmas, right - left))
        };
        let apart = || {
            let (lemmas, difference) = congruent(sides, p + q)?;
            reduced(goal, &lemmas, &[(p + q) * left, difference * q], Lemma::open(Term::ONE))
        };
        // A factor that one side has taken out of its product goes back to its place.
        let at_point = || {
            let is_there = frame.marked_point(sides[0] * sides[1])?;
            let sides = [(sides[0], p), (sides[1], -q)].map(|(side, factor)| side * is_there.choose(factor, Term::ONE));
            with_lemmas(goal, &congruent(sides, Term::ZERO)?.0, evaluation)
        };
        apart().or_else(at_point)
    })
}

/// Two sums or products of the same families, at any depth, may be equal.
pub(super) fn in_pairs(leaf: &Leaf) -> Option<Step> {
    let (form, _) = number(leaf)?;
    let binders = Vec::from_iter(all_atoms([&form]).into_iter().filter_map(binder));
    let families = |term: Term| Vec::from_iter(term.free().iter().copied().filter(|var| var.variable().arity > 0));
    let mut pairs = binders.iter().enumerate().flat_map(|(k, a)| binders[..k].iter().map(move |b| (*a, *b)));
    (form.atoms().into_iter().filter_map(binder).count() < binders.len()).then_some(())?;
    let (a, b) = pairs
        .find(|(a, b)| a.0 == b.0 && families(a.1) == families(b.1) && !Point::refutes(leaf.goal, a.1.equals(b.1)))?;
    with_lemmas(leaf.goal, &[Lemma::new(a.1.equals(b.1), |goal| once("pairs", || prove(goal)))], prove)
}
