//! Products over a lattice in which a few sites are changed. Each is the product over the other sites, which is the same
//! for all, times its factors near those.

use super::instances::at_indices;
use super::{Leaf, Lemma, choices, closed_parts, is_zero, once, prove, reduced, replaced};
use crate::proof::{by, evaluation};
use crate::sample::Point;
use certensor_kernel::evaluate::Context;
use certensor_kernel::term::{Fold, Nest, Op, Range, Term, Var};
use certensor_kernel::{Goal, Rule, Step};

/// The most sites whose factors come out, and the most changed entries on whose values cases are taken.
const MAX_SITES: usize = 16;
const MAX_ENTRIES: usize = 6;

/// The equations in a body that fix one of its indices, each with the place of that index and its value.
fn marks(nest: &Nest) -> Vec<(Term, usize, Term)> {
    let solved = |truth: Term| {
        let (Op::Equal, &[a, b]) = truth.node().parts() else { return None };
        let mut used = nest.ranges.iter().enumerate().filter(|range| truth.mentions(range.1.var));
        let (place, Range { var, .. }) = used.next().filter(|_| used.next().is_none() && truth.entries().is_empty())?;
        let (own, value) = if b.mentions(*var) { (b, a) } else { (a, b) };
        let (shifted, period) = if let (Op::Modulo, &[x, n]) = own.node().parts() { (x, Some(n)) } else { (own, None) };
        let site = Context::empty().form(value - shifted + var.term()).term();
        (!site.mentions(*var)).then(|| (truth, place, period.map_or(site, |n| site.modulo(n))))
    };
    closed_parts(nest.body).filter(|part| part.digits().is_empty()).filter_map(solved).collect()
}

/// A proof by cases on each index: it is one of its marked values, which is then put in, or none.
fn by_sites(goal: Goal, names: &[Var], values: &[Vec<Term>]) -> Option<Step> {
    let Some((own, later)) = values.split_first() else { return prove(goal) };
    let Some((&value, others)) = own.split_first() else { return by_sites(goal, &names[1..], later) };
    let (name, others) = (names[0].term(), [&[others.to_vec()], later].concat());
    let there = |k, goal| if k == 0 { evaluation(goal) } else { by_sites(goal, &names[1..], later) };
    by(goal, Rule::Cases, vec![name.equals(value).into()], |k, goal| match k {
        0 => by(goal, Rule::Substitute, vec![name.into(), value.into()], there),
        _ => by_sites(goal, names, &others),
    })
}

/// A proof by cases on some spins.
fn by_spins(goal: Goal, entries: &[Term]) -> Option<Step> {
    let Some((entry, others)) = entries.split_first() else { return prove(goal) };
    by(goal, Rule::Cases, vec![entry.equals(1).into()], |_, goal| by_spins(goal, others))
}

pub(super) fn by_sites_near(leaf: &Leaf) -> Option<Step> {
    let (goal, context, (number, _, relation)) = (leaf.goal, leaf.goal.context(), leaf.comparison.clone()?);
    let products = closed_parts(number).map(|term| (term, Nest::of(Fold::Product, term)));
    let mut products =
        Vec::from_iter(products.filter(|x| !x.1.ranges.is_empty() && x.1.ranges.iter().all(|k| k.lengths.is_empty())));
    let mut values = vec![Vec::<Term>::new(); products.iter().map(|x| x.1.ranges.len()).max()?];
    products.retain(|x| x.1.ranges.len() == values.len());
    for (_, place, value) in products.iter().flat_map(|x| marks(&x.1)) {
        let is_new = values[place].iter().all(|&known| !is_zero(context, known - value));
        values[place].extend(is_new.then_some(value));
    }
    (1..=MAX_SITES).contains(&values.iter().map(Vec::len).product::<usize>()).then_some(())?;
    // A value counts only if it is in its range, and is none of those before it.
    let counted = |(range, values): (&Range, &Vec<Term>)| {
        let counts =
            |k: usize| Term::all(values[..k].iter().map(|x| !x.equals(values[k])).chain([range.has(values[k])]));
        Vec::from_iter((0..values.len()).map(|k| (values[k], context.residue(counts(k), None))))
    };
    let (mut lemmas, mut parts, mut rest) = (Vec::new(), Vec::new(), number);
    for (product, nest) in &products {
        let (marks, names) = (marks(nest), Vec::from_iter(nest.ranges.iter().map(|range| range.var)));
        let plain = replaced(nest.body, &|part| marks.iter().any(|mark| mark.0 == part).then_some(Term::ZERO));
        let is_near =
            names.iter().zip(&values).map(|(k, values)| Term::any(values.iter().map(|&x| k.term().equals(x))));
        let mut factors = vec![Term::all(is_near).choose(Term::ONE, plain)];
        let mut whole = Nest { ranges: nest.ranges.clone(), body: factors[0] }.closed(Fold::Product);
        for site in choices(&Vec::from_iter(nest.ranges.iter().zip(&values).map(counted))) {
            let at = Vec::from_iter(names.iter().copied().zip(site.iter().map(|x| x.0)));
            let factor = Term::all(site.iter().map(|x| x.1)).choose(nest.body.substitute(&at), Term::ONE);
            factors.push(Term::all(at.iter().map(|(k, x)| k.term().equals(*x))).choose(factor, Term::ONE));
            whole = whole * factor;
        }
        let spread = Nest { ranges: nest.ranges.clone(), body: Term::product(factors) }.closed(Fold::Product);
        (!Point::refutes(goal, product.equals(whole))).then_some(())?;
        let values = &values;
        lemmas.push(Lemma::new(product.equals(spread), move |goal| {
            let order = (0..values.len()).map(|k| Term::count(k).into()).collect();
            by(goal, Rule::Congruence, order, |_, goal| {
                at_indices(goal, values.len(), Vec::new(), &|goal, names| by_sites(goal, names, values))
            })
        }));
        let with = |value: Term| replaced(rest, &|part| (part == *product).then_some(value));
        parts.push((*product - spread) * (with(Term::ONE) - with(Term::ZERO)));
        rest = with(whole);
    }
    let is_spin =
        |entry: &Term| context.within(Term::ONE, *entry).residue(Range::below(2.into()).has(*entry), None) == Term::ONE;
    let spins = Vec::from_iter(number.entries().into_iter().filter(is_spin).take(MAX_ENTRIES));
    let by_changes = |goal| by(goal, Rule::Instance, Vec::new(), |_, goal| by_spins(goal, &spins));
    once("locality", || reduced(goal, &lemmas, &parts, Lemma::new(relation.of(rest), by_changes)))
}
