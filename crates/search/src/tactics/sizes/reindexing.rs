//! Other orders and other indices for a sum or a product.
//!
//! The kernel needs no rule for a change of index. `sum(f(k) for k)` is the sum of `f(k) if j == g(k)` over `k` and `j`,
//! and the normal form removes whichever of the two is summed first.

use super::{Leaf, Lemma, binder, closed_parts, is_zero, number, once, prove, replaced, with_lemmas};
use crate::proof::evaluation;
use certensor_kernel::evaluate::Context;
use certensor_kernel::term::{Fold, Nest, Range, Sort, Term, Var};
use certensor_kernel::{Goal, Rule, Step};

/// The greatest distance between the sites of a local term.
const MAX_REACH: i32 = 3;

/// That a nest is the same with its ranges in another order, and that other nest.
fn exchanged<'a>(fold: Fold, nest: &Nest, order: Vec<usize>) -> (Lemma<'a>, Term) {
    let other = Nest { ranges: order.iter().map(|&k| nest.ranges[k].clone()).collect(), body: nest.body }.closed(fold);
    (Lemma::by(nest.closed(fold).equals(other), Rule::Congruence, order), other)
}

/// A proof of `claim`, which is what the lemmas make of the goal's.
fn restated(goal: Goal, mut lemmas: Vec<Lemma>, claim: Term) -> Option<Step> {
    lemmas.push(Lemma::new(claim, prove));
    with_lemmas(goal, &lemmas, evaluation)
}

/// Sums another family of spins first.
pub(super) fn by_exchange(leaf: &Leaf) -> Option<Step> {
    let (goal, context) = (leaf.goal, leaf.goal.context());
    closed_parts(goal.claim()).find_map(|sum| {
        let nest = Nest::of(Fold::Sum, sum);
        let count = nest.ranges.len();
        (0..count.saturating_sub(1)).filter(|&k| !nest.ranges[k].lengths.is_empty()).find_map(|first| {
            let (lemma, other) =
                exchanged(Fold::Sum, &nest, (0..count).filter(|&k| k != first).chain([first]).collect());
            let claim = replaced(goal.claim(), &|part| (part == sum).then_some(other));
            (claim != goal.claim() && !is_zero(context, sum - other)).then_some(())?;
            once("exchange", || restated(goal, vec![lemma], claim))
        })
    })
}

/// The leftmost site at which a body reads its first family, of the sites that depend on one of its names alone.
fn anchor(inner: Context, nest: &Nest, range: &Range) -> Term {
    let is_own = |site: &Term| nest.ranges.iter().all(|other| site.mentions(other.var) == (other == range));
    let is_plain = |site: &Term| site.free().iter().all(|&var| var.variable().arity == 0 && nest.body.mentions(var));
    let mut sites = Vec::new();
    for node in nest.body.subterms().into_iter().map(Term::node) {
        let places = node.operands.iter().copied().enumerate().filter(|place| is_own(&place.1) && is_plain(&place.1));
        sites.extend(places.filter_map(|(place, site)| Some(((*node.op.name()?, place), site))));
    }
    let first = sites.iter().map(|site| site.0).min();
    let sites = Vec::from_iter(sites.into_iter().filter(|site| Some(site.0) == first).map(|site| site.1));
    let follows = |site: Term, other: Term| {
        let ahead = (0..=MAX_REACH).flat_map(|step| [site + step, (site + step).modulo(range.radix)]);
        Vec::from_iter(ahead).into_iter().any(|next| inner.residue(next.equals(other), None) == Term::ONE)
    };
    let leftmost = sites.iter().find(|&&site| sites.iter().all(|&other| follows(site, other)));
    leftmost.or(sites.first()).copied().unwrap_or(range.var.term())
}

/// Gives each binder its anchor for an index, over the longest range that the goal offers.
pub(super) fn by_anchors(leaf: &Leaf) -> Option<Step> {
    let (goal, context, (form, relation)) = (leaf.goal, leaf.goal.context(), number(leaf)?);
    let nests = Vec::from_iter(
        leaf.atoms.iter().filter_map(|&atom| binder(atom)).map(|(fold, term)| (fold, term, Nest::of(fold, term))),
    );
    let sizes =
        nests.iter().flat_map(|nest| &nest.2.ranges).filter(|range| range.lengths.is_empty()).map(|range| range.radix);
    let is_size = |var: &Var| var.variable().sort == Sort::Integer && var.variable().arity == 0;
    let ends = Vec::from_iter(goal.names().into_iter().filter(is_size).map(Var::term).chain(sizes));
    let (mut lemmas, mut images) = (Vec::new(), Vec::new());
    for (fold, term, nest) in nests.iter().filter(|nest| nest.2.ranges.iter().all(|range| range.lengths.is_empty())) {
        let inner = context.within(nest.condition(), Term::ONE);
        let holds = |truth| inner.residue(truth, None) == Term::ONE;
        let (mut both, mut is_there, mut is_changed) = (nest.clone(), Vec::new(), false);
        for range in &nest.ranges {
            let longest = |site: Term| {
                let fitting = ends.iter().copied().filter(|&end| holds(Range::below(end).has(site)));
                Some((site, fitting.reduce(|a, b| if holds(b.at_most(a)) || !holds(a.at_most(b)) { a } else { b })?))
            };
            let (site, end) = longest(anchor(inner, nest, range)).or_else(|| longest(range.var.term()))?;
            is_changed |= site != range.var.term() || !is_zero(context, end - range.radix);
            both.ranges.push(Range::below(end));
            is_there.push(both.ranges[both.ranges.len() - 1].var.term().equals(site));
        }
        both.body = Term::all(is_there).choose(nest.body, Term::combined(*fold, []));
        let count = nest.ranges.len();
        if is_changed {
            let (lemma, other) = exchanged(*fold, &both, (count..2 * count).chain(0..count).collect());
            lemmas.push(lemma);
            images.push((*term, context.form(other).term()));
        }
    }
    let claim =
        relation.of(replaced(form.term(), &|part| images.iter().find(|image| image.0 == part).map(|image| image.1)));
    (!lemmas.is_empty()).then(|| once("anchors", || restated(goal, lemmas, claim)))?
}

/// A sum or a product backwards, if that makes it one that the goal has too.
pub(super) fn by_reflection(leaf: &Leaf) -> Option<Step> {
    let (goal, context) = (leaf.goal, leaf.goal.context());
    let binders = Vec::from_iter(leaf.atoms.iter().filter_map(|&atom| Some((atom, binder(atom)?))));
    binders.iter().filter(|_| binders.len() > 1).find_map(|&(atom, (fold, term))| {
        let mut nest = Nest::of(fold, term);
        let [range] = &nest.ranges.clone()[..] else { return None };
        let mirror = range.lengths.is_empty().then(|| Range::below(range.radix))?;
        nest.body =
            (mirror.var.term() + range.var.term() + 1).equals(range.radix).choose(nest.body, Term::combined(fold, []));
        nest.ranges.push(mirror);
        let (lemma, other) = exchanged(fold, &nest, vec![1, 0]);
        let images = Vec::from_iter(context.form(other).atoms().into_iter().filter(|&image| binder(image).is_some()));
        let is_there = |image: &_| *image != atom && binders.iter().any(|other| other.0 == *image);
        images.iter().any(is_there).then(|| once("reflection", || with_lemmas(goal, &[lemma], prove)))?
    })
}
