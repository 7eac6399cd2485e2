//! The rules for binders whose sizes are terms.

use super::{Applied, Goal};
use crate::term::{Fold, Nest, Op, Range, Term};

impl Goal {
    /// A sum is 0, or not negative, if each term is, and a product is 1, or not 0, if each factor is.
    pub(super) fn termwise(self) -> Applied {
        let is_negated = self.claim.node().op == Op::Not;
        let comparison = if is_negated { !self.claim } else { self.claim }.node();
        let (fold, whole, end) = match (is_negated, comparison.parts()) {
            (false, (Op::Equal, &[a, Term::ZERO])) | (true, (Op::Less, &[a, Term::ZERO])) => (Fold::Sum, a, Term::ZERO),
            (false, (Op::Equal, &[a, end @ Term::ONE])) | (true, (Op::Equal, &[a, end @ Term::ZERO])) => {
                (Fold::Product, a, end)
            }
            _ => return Err("the claim does not go term by term"),
        };
        let Nest { ranges, body } = Nest::of(fold, whole);
        let each = Term::new(comparison.op.clone(), vec![body, end]);
        Ok(vec![self.showing(Nest { ranges, body: if is_negated { !each } else { each } }.closed(Fold::All))])
    }

    /// Two sums, or two products, over the same ranges are equal if their bodies are equal everywhere. The ranges of a
    /// nest may come in any order: the `k`-th on the right is the `order[k]`-th on the left.
    pub(super) fn by_congruence(self, order: &[usize]) -> Applied {
        let (Op::Equal, &[a, b]) = self.claim.node().parts() else { return Err("the claim is no equation") };
        let Op::Over(fold @ (Fold::Sum | Fold::Product), _) = a.node().op else { return Err("it has no binder") };
        let outermost = |term: Term| {
            let Nest { mut ranges, body } = Nest::of(fold, term);
            let inner = (order.len() <= ranges.len()).then(|| ranges.split_off(order.len()))?;
            Some(Nest { ranges, body: Nest { ranges: inner, body }.closed(fold) })
        };
        let (left, right) = outermost(a).zip(outermost(b)).ok_or("a side has too few binders")?;
        let mut are_same = Vec::new();
        for (place, range) in left.ranges.iter().enumerate() {
            let other = &right.ranges[order.iter().position(|&k| k == place).ok_or("the order leaves out a binder")?];
            if range.lengths.len() != other.lengths.len() {
                return Err("the ranges differ");
            }
            are_same.extend(range.sizes().into_iter().zip(other.sizes()).map(|(a, b)| a.equals(b)));
        }
        let body = left.body.equals(right.renamed(order.iter().map(|&k| left.ranges[k].var)));
        let everywhere = Nest { ranges: left.ranges, body }.closed(Fold::All);
        Ok(vec![self.showing(Term::all(are_same.into_iter().chain([everywhere])))])
    }

    /// A law holds at any values. With none given, each law is taken at the entries that the claim has.
    pub(super) fn with_instance(self, hints: &[Term]) -> Applied {
        let Some((place, values)) = hints.split_first() else {
            let instances = self.context.instances(self.claim).into_iter();
            return Ok(vec![self.assuming(Term::all(instances.map(|[condition, body]| condition.implies(body))))]);
        };
        let law = place.as_count().and_then(|place| self.context.laws().into_iter().nth(place));
        let [condition, body] = law.ok_or("there is no such law")?.at(values).ok_or("the values do not fit the law")?;
        Ok(vec![self.showing(condition), self.assuming(body)])
    }

    /// A truth holds for the integers from 0 up to some end if it does for 0, and for `k + 1` wherever it does for `k`.
    pub(super) fn by_induction(self) -> Applied {
        let (Op::Over(Fold::All, _), [_, _]) = self.claim.node().parts() else {
            return Err("it is not about each index");
        };
        let (_, range, body) = Range::of(self.claim).expect("it is a binder");
        let at = |k: Term| body.substitute(&[(range.var, k)]);
        let step = range.resized(|end| end - 1).over(Fold::All, body.implies(at(range.var.term() + 1)));
        Ok(vec![self.showing(range.has(Term::ZERO).implies(at(Term::ZERO))), self.showing(step)])
    }
}
