//! Goals that hold because of what their guards say: `dagger(u) @ u == eye(2)`, `sum(p) == 1`, `x < y`.
//!
//! At a counterexample the guard is true and the truth is false. Follow their evaluation there: a true conjunction has
//! all its parts defined and true, and a false one has a first false part, which is defined. So a counterexample meets
//! every condition of one *branch*, a choice of one part of each false conjunction, and all their numbers are defined at
//! it. If the conditions of each branch contradict each other, there is none. A part that has no exact form is left out,
//! which can only make a branch easier to meet.

use super::points::Point;
use super::prover::{Goal, IN_SYMBOLS, Method, Prover, Witness};
use crate::algebra::{Condition, Conditions, Exact};
use crate::budget::{Stop, within_limits};
use crate::evaluate::{Effort, Evaluator, Scalar};
use crate::number::Function;
use crate::term::{Fold, Node, Relation, Term};
use std::ops::Range;

/// The most values of a conjunction's variables, and the most branches.
const MAX_INSTANCES: u128 = 1 << 10;
const MAX_BRANCHES: usize = 1 << 11;

/// What a truth's having some value says about the parameters.
enum Formula {
    Condition(Exact, Condition),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

impl Formula {
    fn constant(is_met: bool) -> Formula {
        if is_met { Formula::All(Vec::new()) } else { Formula::Any(Vec::new()) }
    }

    /// A formula that is met wherever `truth` is defined and has the value `wanted`.
    fn of(evaluator: &mut Evaluator, truth: Term, wanted: bool) -> Result<Formula, Stop> {
        let terms = &mut *evaluator.terms;
        let parts = match terms.node(truth).clone() {
            _ if !terms.has_parameters(truth) => {
                return Ok(Formula::constant(evaluator.value(truth)?.truth() != Some(!wanted)));
            }
            Node::Not(inner) => return Formula::of(evaluator, inner, !wanted),
            Node::Require(_, inner) => vec![inner],
            Node::And(items) => items.to_vec(),
            Node::Fold(Fold::All, bound, body) if terms.count(&bound) <= MAX_INSTANCES => terms.instances(body, &bound),
            Node::If(condition, a, b) => {
                let mut side = |is_taken, value| {
                    let parts = [Formula::of(evaluator, condition, is_taken)?, Formula::of(evaluator, value, wanted)?];
                    Ok::<_, Stop>(Formula::All(parts.into()))
                };
                return Ok(Formula::Any(vec![side(true, a)?, side(false, b)?]));
            }
            Node::Compare(relation, a, b) => {
                let (difference, condition) = match (relation, wanted) {
                    (Relation::Equal, true) => (terms.sub(a, b), Condition::Zero),
                    (Relation::Equal, false) => (terms.sub(a, b), Condition::Nonzero),
                    (Relation::Less, true) => (terms.sub(b, a), Condition::Positive),
                    (Relation::Less, false) => (terms.sub(a, b), Condition::Nonnegative),
                    (Relation::LessOrEqual, true) => (terms.sub(b, a), Condition::Nonnegative),
                    (Relation::LessOrEqual, false) => (terms.sub(a, b), Condition::Positive),
                };
                let part = if relation == Relation::Equal { difference } else { terms.apply(Function::Re, difference) };
                let value = evaluator.value(part)?;
                let exact = evaluator.numbers.exact(&value);
                return Ok(exact.map_or(Formula::constant(true), |exact| Formula::Condition(exact, condition)));
            }
            _ => Vec::new(),
        };
        if parts.is_empty() {
            return Ok(Formula::constant(true));
        }
        let parts = parts.into_iter().map(|part| Formula::of(evaluator, part, wanted)).collect::<Result<_, _>>()?;
        Ok(if wanted { Formula::All(parts) } else { Formula::Any(parts) })
    }

    /// Adds the conditions that every branch has, and the choices that are left.
    fn gather<'f>(&'f self, conditions: &mut Vec<(Exact, Condition)>, choices: &mut Vec<&'f [Formula]>) {
        match self {
            Formula::Condition(number, condition) => conditions.push((number.clone(), *condition)),
            Formula::All(parts) => parts.iter().for_each(|part| part.gather(conditions, choices)),
            Formula::Any(parts) => choices.push(parts),
        }
    }
}

/// Whether each branch that extends `conditions` by one part of each choice is contradictory.
fn is_closed(
    tester: &mut Conditions,
    conditions: &[(Exact, Condition)],
    choices: &[&[Formula]],
    fuel: &mut usize,
) -> Result<bool, Stop> {
    let Some(left) = fuel.checked_sub(1) else { return Ok(false) };
    *fuel = left;
    let Some(shortest) = (0..choices.len()).min_by_key(|&place| choices[place].len()) else {
        return tester.are_contradictory(conditions);
    };
    for part in choices[shortest] {
        let (mut conditions, mut choices) = (conditions.to_vec(), choices.to_vec());
        choices.remove(shortest);
        part.gather(&mut conditions, &mut choices);
        if !is_closed(tester, &conditions, &choices, fuel)? {
            return Ok(false);
        }
    }
    Ok(true)
}

impl Prover<'_> {
    /// Whether the goal is shown to follow from its guard. `false` says nothing.
    pub(super) fn follows_from_guard(&mut self, goal: Goal, effort: Effort) -> Result<bool, Stop> {
        let is_disjunction = matches!(self.terms.node(goal.truth), Node::Not(_) | Node::If(..));
        let is_logarithm = |&term: &Term| matches!(self.terms.node(term), Node::Apply(Function::Log, _));
        let bounds_logarithms =
            matches!(self.terms.node(goal.truth), Node::Compare(Relation::Less | Relation::LessOrEqual, ..))
                && self.terms.subterms(&[goal.truth], |term| self.terms.has_parameters(term)).iter().any(is_logarithm);
        if !(self.terms.has_parameters(goal.guard) || is_disjunction || bounds_logarithms) {
            return Ok(false);
        }
        let claim = self.terms.implies(goal.guard, goal.truth);
        let variables = self.terms.free(claim).clone();
        let claim = self.terms.fold(Fold::All, &variables, claim);
        let mut evaluator = self.evaluator(effort, &Vec::new());
        let Some(failure) = within_limits(Formula::of(&mut evaluator, claim, false))? else { return Ok(false) };
        let mut tester = Conditions::new(&evaluator.numbers.algebra);
        let holds = is_closed(&mut tester, &[], &[std::slice::from_ref(&failure)], &mut MAX_BRANCHES.clone())?;
        drop(tester);
        if holds {
            self.method = self.method.max(Method::Hypotheses);
        }
        Ok(holds)
    }

    /// A counterexample among points that are made to meet the equations of the guard.
    pub(super) fn try_solutions(&mut self, goal: Goal, trials: Range<usize>) -> Result<Option<Witness>, Stop> {
        if !self.terms.has_parameters(goal.guard) {
            return Ok(None);
        }
        // The parts of the guard that do not depend on a finite variable.
        let parts = self.terms.subterms(&[goal.guard], |term| matches!(self.terms.node(term), Node::And(_)));
        let mut parts: Vec<Term> = parts.iter().flat_map(|&and| self.terms.node(and).children()).collect();
        parts.push(goal.guard);
        parts.retain(|&part| self.terms.free(part).is_empty());
        let guard = self.terms.and(&parts);
        let mut evaluator = self.evaluator(IN_SYMBOLS[0], &Vec::new());
        let Some(formula) = within_limits(Formula::of(&mut evaluator, guard, true))? else { return Ok(None) };
        let (algebra, mut conditions) = (evaluator.numbers.algebra.clone(), Vec::new());
        formula.gather(&mut conditions, &mut Vec::new());
        let mut zeros: Vec<Exact> =
            conditions.into_iter().filter(|each| each.1 == Condition::Zero).map(|each| each.0).collect();
        zeros.sort();
        zeros.dedup();
        if zeros.is_empty() {
            return Ok(None);
        }
        let bases = self.simple_points(goal, trials.end)?;
        'trials: for trial in trials {
            let Some(values) = algebra.common_zero(&zeros, trial as u64)? else { continue };
            let mut point: Point = bases[trial % bases.len()].clone();
            for (term, value) in &mut point {
                let parameter = self.parameter_of(*term);
                if let Some((_, solved)) = values.iter().find(|each| each.0 == parameter) {
                    let Some(inside) = self.inside(&parameter.region, vec![Scalar::from(solved.clone())])?.pop() else {
                        continue 'trials;
                    };
                    *value = inside;
                }
            }
            if let Some(witness) = self.try_point(goal, &point, &[Effort::LEAST, IN_SYMBOLS[0]])? {
                return Ok(Some(witness));
            }
        }
        Ok(None)
    }
}
