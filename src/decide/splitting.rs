//! Cases, which tell a pole from a region without values. A goal holds if it holds in each of some cases that together cover its domain.

use super::prover::{Goal, Prover};
use crate::algebra::{Bound, Region};
use crate::budget::Stop;
use crate::evaluate::Effort;
use crate::number::Rational;
use crate::term::{Fold, Node, Relation, Term, Var};

/// The most goals that one proof by cases looks at.
const MAX_GOALS: usize = 600;
/// The most values of variables that are taken one at a time.
const MAX_INSTANCES: u128 = 256;

/// A part of the parameters' domain, as the term that takes the place of one parameter.
struct Change {
    parameter: Term,
    value: Term,
    is_thick: bool,
}

/// A goal on a part of the parameters' domain.
pub(super) struct Piece {
    pub goal: Goal,
    /// Whether it has an interior.
    pub is_thick: bool,
}

impl Prover<'_> {
    /// Whether the goal is shown to hold. `false` says nothing.
    pub(super) fn holds_in_each_case(&mut self, goal: Goal, effort: Effort) -> Result<bool, Stop> {
        self.holds_by_splitting(goal, effort, &mut MAX_GOALS.clone())
    }

    fn holds_by_splitting(&mut self, goal: Goal, effort: Effort, fuel: &mut usize) -> Result<bool, Stop> {
        let Some(cases) = self.cases_of(goal)? else { return Ok(false) };
        for case in cases {
            let Some(left) = fuel.checked_sub(1) else { return Ok(false) };
            *fuel = left;
            if !self.holds_at_once(case, effort)? && !self.holds_by_splitting(case, effort, fuel)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn cases_of(&mut self, goal: Goal) -> Result<Option<Vec<Goal>>, Stop> {
        if let Some(parts) = self.conjuncts(goal) {
            return Ok(Some(parts));
        }
        if let Some(pieces) = self.pieces(goal)? {
            return Ok(Some(pieces.into_iter().map(|piece| piece.goal).collect()));
        }
        // A comparison is true or false. Each case forgets why, which only makes it harder to prove.
        let atoms = self.terms.subterms(&[goal.guard, goal.truth], |term| self.terms.has_parameters(term));
        let is_condition = |&&term: &&Term| {
            matches!(self.terms.node(term), Node::Compare(..)) && self.terms.free(term).is_empty() && term != goal.truth
        };
        let Some(&atom) = atoms.iter().find(is_condition) else { return Ok(None) };
        Ok(Some(
            [Term::ONE, Term::ZERO].map(|truth| goal.map(|term| self.terms.replace(term, &[(atom, truth)]))).to_vec(),
        ))
    }

    /// The goals of which this one is the conjunction, if it has variables or parts.
    pub(super) fn conjuncts(&mut self, goal: Goal) -> Option<Vec<Goal>> {
        let variables: Vec<Var> = self.terms.free_in_any(&goal.terms()).to_vec();
        if !variables.is_empty() {
            return (self.terms.count(&variables) <= MAX_INSTANCES).then(|| {
                let [guards, truths, defined] = goal.terms().map(|term| self.terms.instances(term, &variables));
                (0..guards.len()).map(|k| Goal { guard: guards[k], truth: truths[k], defined: defined[k] }).collect()
            });
        }
        let truths = match self.terms.node(goal.truth).clone() {
            Node::And(items) => items.to_vec(),
            Node::Fold(Fold::All, bound, body) if self.terms.count(&bound) <= MAX_INSTANCES => {
                self.terms.instances(body, &bound)
            }
            _ => return None,
        };
        Some(truths.into_iter().map(|truth| Goal { truth, ..goal }).collect())
    }

    /// Cuts the domain where a critical term that is linear in some parameter is 0, so that its sign is plain.
    pub(super) fn pieces(&mut self, goal: Goal) -> Result<Option<Vec<Piece>>, Stop> {
        for critical in self.critical_terms(goal) {
            let parameters = self.terms.parameters_in(&[critical]);
            if !self.terms.free(critical).is_empty() || parameters.len() > 8 {
                continue;
            }
            self.budget.poll()?;
            for &parameter in parameters.iter().rev() {
                if let Some(changes) = self.cut(goal, critical, parameter) {
                    let piece = |Change { parameter, value, is_thick }| Piece {
                        goal: goal.map(|term| self.terms.replace(term, &[(parameter, value)])),
                        is_thick,
                    };
                    return Ok(Some(changes.into_iter().map(piece).collect()));
                }
            }
        }
        Ok(None)
    }

    /// Parts that together cover the domain, or all of it that the guard allows.
    fn cut(&mut self, goal: Goal, critical: Term, parameter: Term) -> Option<Vec<Change>> {
        let Some(slope) = self.slope(critical, parameter).filter(|slope| !slope.is_zero()) else {
            // A square or a product changes its sign where a parameter does.
            let is_open = !self.terms.facts(parameter).nonnegative && !self.is_equation_for(goal.truth, critical);
            return is_open.then(|| self.cut_at(parameter, Term::ZERO)).flatten();
        };
        let (at_zero, scale) =
            (self.terms.replace(critical, &[(parameter, Term::ZERO)]), self.terms.number(-&slope.recip()?));
        let root = self.terms.mul(&[scale, at_zero]);
        if self.parameter_of(parameter).region == Region::Complex {
            // Where the guard demands that the term is 0, the parameter is its root.
            let guards = match self.terms.node(goal.guard) {
                Node::And(items) => items.to_vec(),
                _ => vec![goal.guard],
            };
            let is_fixed = guards.into_iter().any(|guard| self.is_equation_for(guard, critical));
            return is_fixed.then(|| vec![Change { parameter, value: root, is_thick: false }]);
        }
        if let Some(orders) = self.cut_by_order(parameter, root) {
            return Some(orders);
        }
        // Where the root has no value, as `1/y` in a branch that is skipped at y = 0, the pieces would say nothing.
        let has_value = self.terms.is_defined_with(critical, goal.guard, goal.truth);
        has_value.then(|| self.cut_at(parameter, root)).flatten()
    }

    /// Whether `truth` says that `difference` is 0.
    fn is_equation_for(&mut self, truth: Term, difference: Term) -> bool {
        let Node::Compare(Relation::Equal, a, b) = *self.terms.node(truth) else { return false };
        self.terms.sub(a, b) == difference
    }

    /// Two parameters on one half line are equal, or either is the other plus a positive distance.
    fn cut_by_order(&mut self, first: Term, second: Term) -> Option<Vec<Change>> {
        let region = self.parameter_of(first).region;
        let is_alike =
            matches!(self.terms.node(second), Node::Parameter(_)) && self.parameter_of(second).region == region;
        (is_alike && matches!(region, Region::Real { lower: Some(_), upper: None })).then_some(())?;
        let distance = self.terms.fresh_parameter("t".to_owned(), Region::POSITIVE);
        let mut above =
            |parameter, other| Change { parameter, value: self.terms.add(&[other, distance]), is_thick: true };
        Some(vec![
            Change { parameter: first, value: second, is_thick: false },
            above(first, second),
            above(second, first),
        ])
    }

    fn cut_at(&mut self, parameter: Term, root: Term) -> Option<Vec<Change>> {
        let Region::Real { lower, upper } = self.parameter_of(parameter).region else { return None };
        let strictly = |value: &Rational| Some(Bound { value: value.clone(), strict: true });
        let (below, above) = match self.terms.as_number(root).cloned() {
            Some(at) => {
                let is_end = |end: &Option<Bound>| end.as_ref().is_some_and(|end| end.value == at && !end.strict);
                let has_below = lower.as_ref().is_none_or(|end| end.value < at);
                let has_above = upper.as_ref().is_none_or(|end| at < end.value);
                if !(has_below && has_above || is_end(&lower) || is_end(&upper)) {
                    return None;
                }
                let reach =
                    |end: &Option<Bound>| end.as_ref().map(|end| Bound { value: (&end.value - &at).abs(), ..*end });
                (has_below.then(|| reach(&lower)), has_above.then(|| reach(&upper)))
            }
            None if lower.is_none() && upper.is_none() && self.terms.facts(root).real => (Some(None), Some(None)),
            None => return None,
        };
        let mut changes = vec![Change { parameter, value: root, is_thick: false }];
        for (reach, sign) in [(above, Term::ONE), (below, Term::MINUS_ONE)] {
            let Some(upper) = reach else { continue };
            let distance =
                self.terms.fresh_parameter("t".to_owned(), Region::Real { lower: strictly(&Rational::ZERO), upper });
            let offset = self.terms.mul(&[sign, distance]);
            changes.push(Change { parameter, value: self.terms.add(&[root, offset]), is_thick: true });
        }
        Some(changes)
    }

    /// The fraction c, if the term is written as c times the parameter plus something without it.
    fn slope(&self, term: Term, parameter: Term) -> Option<Rational> {
        match self.terms.node(term) {
            _ if term == parameter => Some(Rational::ONE),
            _ if !self.terms.parameters_in(&[term]).contains(&parameter) => Some(Rational::ZERO),
            Node::Add(items) => {
                items.iter().try_fold(Rational::ZERO, |sum, &item| Some(&sum + &self.slope(item, parameter)?))
            }
            Node::Mul(items) if items.len() == 2 => {
                Some(self.terms.as_number(items[0])? * &self.slope(items[1], parameter)?)
            }
            _ => None,
        }
    }
}
