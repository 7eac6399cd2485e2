//! Inequalities: counts, and multiples of a hypothesis.

use super::{Leaf, Lemma, binder, number, once, prove, with_lemmas};
use crate::expression::{Relation, all_atoms, comparison, conjuncts};
use crate::proof::{evaluation, have};
use certensor_kernel::Step;
use certensor_kernel::number::{Form, Signs};
use certensor_kernel::term::{Fold, Nest, Op, Sort, Term};

/// A sum of truths lies between 0 and the number of its terms.
pub(super) fn of_counts(leaf: &Leaf) -> Option<Step> {
    let (goal, context) = (leaf.goal, leaf.goal.context());
    let comparisons = context.hypotheses().into_iter().chain([goal.claim()]).filter_map(comparison);
    let forms = Vec::from_iter(comparisons.map(|comparison| context.form(comparison.0)));
    let sums = all_atoms(&forms)
        .into_iter()
        .filter_map(binder)
        .filter(|sum| sum.0 == Fold::Sum && sum.1.sort() == Sort::Integer);
    let mut lemmas = Vec::new();
    for Nest { ranges, body } in sums.map(|sum| Nest::of(Fold::Sum, sum.1)) {
        let bounds = [body, Term::ONE - body]
            .map(|body| Term::ZERO.at_most(Nest { ranges: ranges.clone(), body }.closed(Fold::Sum)));
        if bounds.iter().all(|&bound| context.residue(bound, None) == Term::ONE) {
            lemmas.extend(bounds.map(|bound| Lemma::new(bound, evaluation)));
        }
    }
    (!lemmas.is_empty()).then(|| once("counts", || with_lemmas(goal, &lemmas, prove)))?
}

/// A positive multiple of a number whose sign is known, plus one whose sign is seen. The known ones are the inequalities
/// among the hypotheses, and the sides of the equations.
pub(super) fn by_hypothesis(leaf: &Leaf) -> Option<Step> {
    let (goal, context) = (leaf.goal, leaf.goal.context());
    let (form, relation @ (Relation::Positive | Relation::Nonnegative)) = number(leaf)? else { return None };
    let numbers = conjuncts(context).into_iter().flat_map(|truth| match truth.node().parts() {
        (Op::Equal, sides) => sides.to_vec(),
        _ => Vec::from_iter(comparison(truth).map(|comparison| comparison.0)),
    });
    Vec::from_iter(numbers).into_iter().filter(|&x| context.signs_of(x).within(Signs::NONNEGATIVE)).find_map(|known| {
        let own = context.form(known);
        own.terms().iter().filter(|term| !term.0.powers().is_empty()).find_map(|(monomial, coefficient)| {
            let multiples = form.terms().iter().filter_map(|term| Some(term.0.over(monomial)?.form().scaled(&term.1)));
            let factor = Form::sum(multiples).scaled(&coefficient.clone().recip());
            let rest = form.clone() - &factor * &own;
            let sum = relation.of(known * factor.term() * 2 + rest.term() * 2);
            (context.residue(sum, None) == Term::ONE).then(|| have(goal, sum, evaluation, evaluation))?
        })
    })
}
