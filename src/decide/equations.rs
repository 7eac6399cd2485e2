//! Points that meet the equations of a guard, such as `dagger(u) @ u == eye(2)` or `sum(p) == 1`.

use super::points::Point;
use super::prover::{Goal, IN_SYMBOLS, Prover, Witness};
use crate::algebra::Exact;
use crate::budget::{Stop, within_limits};
use crate::evaluate::{Effort, Evaluator, Scalar};
use crate::term::{Fold, Node, Relation, Term};
use std::ops::Range;

/// The most values of a conjunction's variables.
const MAX_INSTANCES: u128 = 1 << 10;

/// Adds the numbers that are 0 wherever a truth holds.
fn add_zeros(evaluator: &mut Evaluator, truth: Term, zeros: &mut Vec<Exact>) -> Result<(), Stop> {
    let terms = &mut *evaluator.terms;
    let parts = match terms.node(truth).clone() {
        _ if !terms.has_parameters(truth) => Vec::new(),
        Node::Require(_, inner) => vec![inner],
        Node::And(items) => items.to_vec(),
        Node::Fold(Fold::All, bound, body) if terms.count(&bound) <= MAX_INSTANCES => terms.instances(body, &bound),
        Node::Compare(Relation::Equal, a, b) if terms.free(truth).is_empty() => {
            let difference = terms.sub(a, b);
            let value = evaluator.value(difference)?;
            zeros.extend(evaluator.numbers.exact(&value));
            Vec::new()
        }
        _ => Vec::new(),
    };
    parts.into_iter().try_for_each(|part| add_zeros(evaluator, part, zeros))
}

impl Prover<'_> {
    /// A counterexample among points that are made to meet the equations of the guard.
    pub(super) fn try_solutions(&mut self, goal: Goal, trials: Range<usize>) -> Result<Option<Witness>, Stop> {
        if !self.terms.has_parameters(goal.guard) {
            return Ok(None);
        }
        let (mut evaluator, mut zeros) = (self.evaluator(IN_SYMBOLS[0], &Vec::new()), Vec::new());
        within_limits(add_zeros(&mut evaluator, goal.guard, &mut zeros))?;
        let algebra = evaluator.numbers.algebra.clone();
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
