//! Goals whose parameters occur only inside some subexpressions, as x does in `exp(im(x)) >= 1 + im(x)`.
//!
//! A new parameter stands in for such a subexpression u, and ranges over an interval that is proved to hold every value of
//! u. If the goal holds for all values of the stand-in, it holds at the one that u takes. Where u has no value and the
//! goal has, u is in a branch that is skipped, and any value serves. The intervals are found from the inside out, each
//! with the help of the stand-ins before it.

use super::prover::{Goal, IN_SYMBOLS, Method, Prover};
use crate::algebra::{Bound, Region};
use crate::budget::{Stop, within_limits};
use crate::number::Rational;
use crate::term::{Node, Relation, Term};

/// The most subterms with parameters in a goal that is tried.
const MAX_SUBTERMS: usize = 120;
/// How many of the latest stand-ins are in turn left out, since the interval of an outer one may have lost too much.
const MAX_LEFT_OUT: usize = 4;

/// Subexpressions, inner ones first, and the parameters that stand in for them.
type StandIns = [(Term, Term)];

impl Prover<'_> {
    /// Whether the goal is shown to hold. `false` says nothing.
    pub(super) fn holds_by_substitution(&mut self, goal: Goal) -> Result<bool, Stop> {
        let goal = Goal::new(goal.guard, goal.truth);
        let mut stand_ins = Vec::new();
        for subterm in self.enclosing_subterms(goal) {
            if let Some(region) = self.range_of(subterm, &stand_ins)? {
                stand_ins.push((subterm, self.terms.fresh_parameter("u".to_owned(), region)));
            }
        }
        for count in (1..=stand_ins.len()).rev() {
            let general = goal.map(|term| self.terms.replace(term, &stand_ins[..count]));
            if self.is_shown(general)? {
                self.method = self.method.max(Method::Substitution);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The subexpressions outside which their parameters do not occur, inner ones first.
    fn enclosing_subterms(&self, goal: Goal) -> Vec<Term> {
        let terms = &*self.terms;
        let mut subterms = terms.subterms(&goal.terms(), |term| terms.has_parameters(term));
        if subterms.len() > MAX_SUBTERMS {
            return Vec::new();
        }
        subterms.retain(|&subterm| {
            let is_number =
                matches!(terms.node(subterm), Node::Add(_) | Node::Mul(_) | Node::Pow(..) | Node::Apply(..));
            let outside = terms.subterms(&goal.terms(), |term| term != subterm && terms.has_parameters(term));
            let is_enclosed = |parameter: &Term| !outside.contains(parameter);
            is_number && terms.free(subterm).is_empty() && terms.parameters_in(&[subterm]).iter().all(is_enclosed)
        });
        // A term is younger than its subterms.
        subterms.sort_unstable();
        subterms
    }

    /// An interval with more than one point that holds every value of a term, if that is shown to be real.
    fn range_of(&mut self, term: Term, stand_ins: &StandIns) -> Result<Option<Region>, Stop> {
        let counts = (0..=stand_ins.len()).rev().take(1 + MAX_LEFT_OUT);
        let mut forms: Vec<Term> = counts.map(|count| self.terms.replace(term, &stand_ins[..count])).collect();
        forms.dedup();
        if !self.is_shown_of_any(&forms, |this, form| this.terms.is_real(form))? {
            return Ok(None);
        }
        let negated: Vec<Term> = forms.iter().map(|&form| self.terms.neg(form)).collect();
        let lower = self.lower_bound(&forms)?;
        let upper = self.lower_bound(&negated)?.map(|end| Bound { value: -&end.value, ..end });
        let is_wide = lower.as_ref().zip(upper.as_ref()).is_none_or(|(lower, upper)| lower.value < upper.value);
        Ok(is_wide.then_some(Region::Real { lower, upper }))
    }

    /// The greatest of -1, 0 and 1 that is shown to bound one of the forms from below.
    fn lower_bound(&mut self, forms: &[Term]) -> Result<Option<Bound>, Stop> {
        let mut best = None;
        for value in [-1, 0, 1].map(Rational::from) {
            let end = self.terms.number(value.clone());
            let mut is_above =
                |relation| self.is_shown_of_any(forms, |this, form| this.terms.compare(relation, end, form));
            if is_above(Relation::Less)? {
                best = Some(Bound { value, strict: true });
            } else {
                return Ok(is_above(Relation::LessOrEqual)?.then_some(Bound { value, strict: false }).or(best));
            }
        }
        Ok(best)
    }

    fn is_shown_of_any(&mut self, forms: &[Term], truth: impl Fn(&mut Self, Term) -> Term) -> Result<bool, Stop> {
        for &form in forms {
            let goal = Goal::new(Term::ONE, truth(self, form));
            if within_limits(self.holds_at_once(goal, IN_SYMBOLS[0]))? == Some(true) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
