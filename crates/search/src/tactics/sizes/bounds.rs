//! Inequalities: counts, and multiples of a hypothesis.

use super::{Leaf, Lemma, binder, closed_parts, deeper, number, once, prove, with_lemmas};
use crate::expression::{Relation, all_atoms, comparison, conjuncts};
use crate::proof::{by, evaluation, have};
use certensor_kernel::number::{Form, Kind, Signs};
use certensor_kernel::term::{Fold, Nest, Op, Sort, Term};
use certensor_kernel::{Rule, Step};
use certensor_syntax::Function::{Abs, Sqrt};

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

/// `a >= b` if `a >= 0` and `a^2 >= b^2`, which has a square root less. For else `(b - a)*(b + a)` would be positive.
pub(super) fn by_squaring(leaf: &Leaf) -> Option<Step> {
    let (goal, context, (form, Relation::Nonnegative)) = (leaf.goal, leaf.goal.context(), number(leaf)?) else {
        return None;
    };
    let has_root =
        |x: &Form| x.atoms().iter().any(|atom| matches!(atom.data().kind, Kind::Root(..)) && !atom.data().is_constant);
    has_root(&form).then_some(())?;
    // Multiplied out, a radicand no longer shows its sign.
    let radicand = |part: Term| match part.node().parts() {
        (Op::Apply(Abs), _) => Some(Term::ZERO.at_most(part.pow(2))),
        (Op::Apply(Sqrt), &[x]) => Some(Term::ZERO.at_most(x)),
        _ => None,
    };
    let bounds = closed_parts(goal.claim()).filter(|x| x.digits().is_empty()).filter_map(radicand);
    let bounds = Term::all(bounds.filter(|&bound| context.residue(bound, None) == Term::ONE));
    let context = context.assuming(bounds);
    let terms = form.terms().iter().map(|term| term.0.form().scaled(&term.1));
    let a = Form::sum(terms.filter(|term| context.signs(term).within(Signs::NONNEGATIVE)));
    let squares = context.form((a.pow(2) - (a.clone() - form.clone()).pow(2)).term()).term();
    let excess = -form.term() * 2;
    let absurd = |goal| have(goal, Term::ZERO.less(excess * (excess + a.term() * 4)), evaluation, evaluation);
    let each = |k, goal| if k == 0 { evaluation(goal) } else { absurd(goal) };
    let rest = |goal| by(goal, Rule::Cases, vec![Term::ZERO.at_most(form.term()).into()], each);
    (!a.is_zero()).then(|| {
        deeper("squaring", 3, || {
            have(goal, bounds, evaluation, |goal| have(goal, Term::ZERO.at_most(squares), prove, rest))
        })
    })?
}
