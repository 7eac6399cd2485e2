//! Eigenvalues and `psd`, as statements about entries.

use super::chains::array;
use super::inverses::Square;
use super::rewriting::{Equation, rewritten, subtracting};
use super::{Leaf, Lemma, closed_parts, number, once, prove, with_lemmas};
use crate::expression::{Relation, comparison, conjuncts};
use crate::proof::{evaluation, fact};
use certensor_kernel::number::{Form, Kind};
use certensor_kernel::term::{Fold, Nest, Op, Range, Sort, Term, Var};
use certensor_kernel::{Goal, Step};
use certensor_syntax::Function::Re;

/// A proof that takes from the goal's number the multiple of the last hypothesis that cancels an eigenvalue.
fn cancelling(goal: Goal, form: &Form, eigenvalue: Term, relation: Relation) -> Option<Step> {
    let context = goal.context();
    let last = *context.hypotheses().last()?;
    let known = comparison(if last.node().op == Op::And { last.node().operands[0] } else { last })?.0;
    let own = context.form(eigenvalue.apply(Re)).atoms();
    let [ours, theirs] = [form, &context.normal(&context.form(known))]
        .map(|x| x.filtered(|term| term.powers().iter().any(|power| own.contains(&power.0))));
    let multiple = known * (!theirs.is_zero()).then(|| ours.quotient(&theirs))??.term();
    let rest = context.form(form.term() - multiple);
    let rest = if rest.atoms().iter().any(|atom| own.contains(atom)) { context.normal(&rest) } else { rest }.term();
    let whole = |goal| with_lemmas(goal, &[Lemma::new(relation.of(rest), prove)], evaluation);
    with_lemmas(goal, &[Lemma::new(relation.of(multiple * 2 + rest * 2), whole)], evaluation)
}

/// An eigenvalue is at least some expectation value, and the lowest is at most each.
pub(super) fn by_expectation(leaf: &Leaf) -> Option<Step> {
    let (goal, (form, relation @ (Relation::Positive | Relation::Nonnegative))) = (leaf.goal, number(leaf)?) else {
        return None;
    };
    let is_eigenvalue = |term: &Term| term.node().op == Op::Eigenvalue;
    let opaque = |atom: &certensor_kernel::number::Atom| {
        if let Kind::Opaque(term) = atom.data().kind { Some(term) } else { None }
    };
    let eigenvalue = form.atoms().iter().filter_map(opaque).find(is_eigenvalue)?;
    let (matrix, place) = (Square::of(eigenvalue.node().operands[0])?, eigenvalue.node().operands[1]);
    let (hints, rest) =
        (vec![matrix.side().into(), array(&matrix.0)?], |goal| cancelling(goal, &form, eigenvalue, relation));
    let from_above = |var: Var| {
        let site = Range::below(matrix.side());
        let state = array(&Nest { body: var.at(&[site.var.term()]), ranges: vec![site] })?;
        fact(goal, "variational", [hints.clone(), vec![state]].concat(), rest)
    };
    let mut states = goal
        .claim()
        .free()
        .to_vec()
        .into_iter()
        .filter(|var| var.variable().arity == 1 && var.variable().sort >= Sort::Real);
    states
        .find_map(from_above)
        .or_else(|| fact(goal, "eigenvector", [hints.clone(), vec![place.into()]].concat(), rest))
}

/// The matrices that a hypothesis says to be `psd`, as a list.
fn semidefinite(hypothesis: Term) -> Option<Nest> {
    let Nest { ranges, body } = Nest::of(Fold::All, hypothesis);
    let parts = Vec::from_iter(closed_parts(body));
    let is_bounded = |x: &&Term| x.node().op == Op::Eigenvalue && parts.contains(&Term::ZERO.at_most(x.apply(Re)));
    let Square(matrix) = Square::of(parts.iter().find(is_bounded)?.node().operands[0])?;
    let list = if let [one] = &ranges[..] { one.clone() } else { Range::below(Term::ONE) };
    (ranges.len() <= 1).then(|| Nest { ranges: [vec![list], matrix.ranges].concat(), body: matrix.body })
}

/// Each matrix that is assumed to be `psd` is `dagger(R) @ R`. The hypotheses on it are then restated of `R`.
pub(super) fn by_roots(leaf: &Leaf) -> Option<Step> {
    let (goal, (_, Relation::Positive | Relation::Nonnegative)) = (leaf.goal, number(leaf)?) else { return None };
    let is_used =
        |list: &Nest| list.body.free().iter().any(|&var| var.variable().arity > 0 && goal.claim().mentions(var));
    let hypotheses = conjuncts(goal.context());
    let lists = Vec::from_iter(hypotheses.iter().copied().filter_map(semidefinite).filter(is_used));
    fn taking(goal: Goal, lists: &[Nest], hypotheses: &[Term]) -> Option<Step> {
        let Some((list, others)) = lists.split_first() else {
            let (context, equations) = (goal.context(), Equation::all(goal.context()));
            let restated = |hypothesis: &Term| {
                let (number, Relation::Zero) = comparison(*hypothesis)? else { return None };
                let (rest, multiples) = rewritten(context, &equations, context.form(number));
                let is_changed = !multiples.is_empty();
                let proof = move |goal| subtracting(goal, &multiples, &0.into(), Relation::Zero);
                is_changed.then(|| Lemma::new(rest.term().equals(0), proof))
            };
            return with_lemmas(goal, &Vec::from_iter(hypotheses.iter().filter_map(restated)), prove);
        };
        let hints = vec![list.ranges[1].radix.into(), list.ranges[0].radix.into(), array(list)?];
        fact(goal, "roots", hints, |goal| taking(goal, others, hypotheses))
    }
    (!lists.is_empty()).then(|| once("roots", || taking(goal, &lists, &hypotheses)))?
}
