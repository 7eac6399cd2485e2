//! Proofs by cases: on the condition of a branch, on the sign of an operand, and on the parts of a hypothesis.

use super::Leaf;
use super::real::sign_lemma;
use crate::expression::{Relation, closed_parts, term_of};
use crate::proof::{have, step};
use crate::sample::Point;
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::{Form, Kind, Signs};
use certensor_kernel::term::{Op, Sort, Term};
use certensor_kernel::{Goal, Rule, Step};
use certensor_syntax::Function::Abs;

/// The first comparison in a truth.
pub(crate) fn first_comparison(truth: Term) -> Option<Term> {
    match truth.node().parts() {
        (Op::Equal | Op::Less, _) => Some(truth),
        (Op::Not | Op::And | Op::If, parts) => parts.iter().find_map(|&part| first_comparison(part)),
        _ => None,
    }
}

/// On the condition of a branch that evaluation could not take.
pub(super) fn on_branch(leaf: &Leaf) -> Option<Step> {
    let context = leaf.goal.context();
    let condition = leaf.atoms.iter().find_map(|atom| {
        let Kind::Opaque(term) = atom.data().kind else { return None };
        let condition = match term.node().parts() {
            _ if term.sort() == Sort::Truth => term,
            (Op::If, &[condition, ..]) => condition,
            (Op::Select, [place, items @ ..]) => (0..items.len())
                .map(|k| context.residue(place.equals(Term::count(k)), None))
                .find(|&open| open != Term::ZERO)?,
            _ => return None,
        };
        first_comparison(context.residue(condition, None))
    })?;
    step(leaf.goal, Rule::Cases, [condition])
}

/// The comparison that would tell the sign of a real number, if that is open.
pub(crate) fn open_sign(context: Context, x: &Form) -> Option<Term> {
    match context.signs(x) {
        signs if signs.is_single() || x.is_constant() || !signs.within(Signs::REAL) => None,
        signs if Signs::POSITIVE.within(signs) => Some(Term::ZERO.less(term_of(x))),
        _ => Some(term_of(x).equals(0)),
    }
}

/// Cases on a comparison, unless the sign that it asks for can be shown.
pub(crate) fn on_comparison(goal: Goal, condition: Term) -> Option<Step> {
    goal.context().residue(condition, None).as_number().is_none().then_some(())?;
    let known = match condition.node().parts() {
        (Op::Less, &[Term::ZERO, x]) if !x.is_sized() && goal.context().signs_of(x) == Signs::REAL => {
            sign_lemma(goal, &Point::with_corners(goal, 8), x)
        }
        _ => None,
    };
    match known {
        Some((truth, proof)) => have(goal, truth, |_| Some(proof.clone()), super::prove),
        None => step(goal, Rule::Cases, [condition]),
    }
}

/// On the sign of a real operand of `abs`.
pub(super) fn on_modulus(leaf: &Leaf) -> Option<Step> {
    let context = leaf.goal.context();
    let operands = closed_parts(leaf.goal.claim()).filter_map(|term| match term.node().parts() {
        (Op::Apply(Abs), &[x]) if x.digits().is_empty() => Some(x),
        _ => None,
    });
    let forms = Vec::from_iter(operands).into_iter().rev().map(|x| context.form(x));
    on_comparison(leaf.goal, forms.filter(|x| context.signs(x) == Signs::REAL).find_map(|x| open_sign(context, &x))?)
}

/// On the sign of a real operand of a root, a logarithm or a factorial, or of a factor of one, or on whether a base is 0.
pub(super) fn on_sign(leaf: &Leaf) -> Option<Step> {
    let (context, is_equation) = (leaf.goal.context(), matches!(leaf.comparison, Some((.., Relation::Zero))));
    let may_vanish = |x: &Form| !x.is_constant() && Signs::ZERO.within(context.signs(x));
    let condition = leaf.atoms.iter().find_map(|atom| match &atom.data().kind {
        Kind::Root(x, _) | Kind::Log(x, _) => {
            let (content, primitive) = x.without_content();
            let factors = Vec::from_iter(content.powers().iter().map(|power| Form::from(power.0)).chain([primitive]));
            let is_zero = || Some(term_of(factors.iter().find(|x| is_equation && may_vanish(x))?).equals(0));
            factors.iter().find_map(|x| open_sign(context, x)).or_else(is_zero)
        }
        Kind::Call(Op::Pow, operands) => Some(term_of(&operands[0]).equals(0)),
        Kind::Call(Op::Factorial, n) if Signs::NEGATIVE.within(context.signs(&n[0])) => Some(term_of(&n[0]).less(0)),
        Kind::Inverse(x) if may_vanish(x) => Some(term_of(x).equals(0)),
        _ => None,
    })?;
    on_comparison(leaf.goal, condition)
}

/// On a comparison in a disjunction or an implication that is assumed.
pub(super) fn on_hypothesis(leaf: &Leaf) -> Option<Step> {
    let context = leaf.goal.context();
    let mut pending = context.hypotheses();
    while let Some(hypothesis) = pending.pop() {
        let node = hypothesis.node();
        let parts = match node.parts() {
            (Op::And | Op::Pole, parts) => {
                pending.extend(parts);
                continue;
            }
            (Op::Not, [all]) if all.node().op == Op::And => all.node().operands.clone(),
            (Op::If, &[condition, a, b]) => {
                vec![!condition, a, b].into_iter().take(if b == Term::ONE { 2 } else { 1 }).map(|x| !x).collect()
            }
            _ => continue,
        };
        let open: Vec<Term> = parts.into_iter().map(|part| context.residue(part, None)).collect();
        if let Some(condition) =
            open.iter().find_map(|&part| first_comparison(part)).filter(|_| !open.contains(&Term::ZERO))
        {
            return step(leaf.goal, Rule::Cases, [condition]);
        }
    }
    None
}
