//! Proofs by cases: on the condition of a branch, on the sign of an operand, and on the parts of a hypothesis.

use super::Leaf;
use crate::expression::term_of;
use crate::proof::step;
use certensor_kernel::number::{Form, Kind, Signs};
use certensor_kernel::term::{Op, Sort, Term};
use certensor_kernel::{Rule, Step};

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

/// On the sign of a real operand of a root or a logarithm, or of a factor of one, or on whether a base is 0.
pub(super) fn on_sign(leaf: &Leaf) -> Option<Step> {
    let context = leaf.goal.context();
    let open_sign = |x: &Form| match context.signs(x) {
        signs if signs.is_single() || x.is_constant() => None,
        signs if signs.within(Signs::REAL) && Signs::POSITIVE.within(signs) => Some(Term::ZERO.less(term_of(x))),
        signs if signs.within(Signs::REAL) => Some(term_of(x).equals(0)),
        _ => None,
    };
    let moduli = leaf.goal.claim().subterms().into_iter().filter_map(|term| match term.node().parts() {
        (Op::Apply(certensor_syntax::Function::Abs), &[x])
            if x.digits().is_empty() && x.free().iter().all(|&var| leaf.goal.claim().mentions(var)) =>
        {
            Some(x)
        }
        _ => None,
    });
    let of_moduli = Vec::from_iter(moduli)
        .into_iter()
        .rev()
        .map(|x| context.form(x))
        .filter(|x| context.signs(x) == Signs::REAL)
        .find_map(|x| open_sign(&x));
    let condition = of_moduli.or_else(|| {
        leaf.atoms.iter().find_map(|atom| match &atom.data().kind {
            Kind::Root(x, _) | Kind::Log(x, _) => {
                let (content, primitive) = x.without_content();
                let factors = content.powers().iter().map(|power| Form::from(power.0)).chain([primitive]);
                Vec::from_iter(factors).iter().find_map(open_sign)
            }
            Kind::Call(Op::Pow, operands) => Some(term_of(&operands[usize::from(operands[0].is_zero())]).equals(0)),
            Kind::Inverse(x) if Signs::ZERO.within(context.signs(x)) => Some(term_of(x).equals(0)),
            _ => None,
        })
    })?;
    (context.residue(condition, None).as_number().is_none()).then(|| step(leaf.goal, Rule::Cases, [condition]))?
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
