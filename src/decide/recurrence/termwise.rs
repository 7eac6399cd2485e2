//! Inequalities that hold at all long lengths because they hold term by term, as `abs(sum(s)) <= N` does.
//!
//! A sum along the chain is at least its number of sites times the least value of its term. That bounds the gap between
//! the sides from below by `a N + b`. If a is positive the inequality holds once N passes `-b/a`, and if a is 0 and b is
//! large enough it holds as soon as no loop has a negative length. Both lie within the reach, so the shorter lengths are
//! checked.

use super::Reader;
use super::affine::Affine;
use crate::number::{Function, Rational};
use crate::term::{Fold, Node, Relation, Term};

impl Reader<'_> {
    /// Succeeds if a truth without sites holds at every length beyond the reach.
    pub(super) fn holds_termwise(&mut self, truth: Term) -> Option<()> {
        let Node::Compare(relation @ (Relation::Less | Relation::LessOrEqual), a, b) = *self.terms.node(truth) else {
            return None;
        };
        self.sites(truth).is_empty().then_some(())?;
        let gap = self.terms.sub(b, a);
        let least = self.least(gap, &Rational::ONE)?;
        if least.per_length > Rational::ZERO {
            self.reach_to(&least.low, &least.per_length);
            return Some(());
        }
        (least.per_length.is_zero() && relation.holds(Rational::ZERO.cmp(&least.low))).then_some(())
    }

    /// A bound such that `scale * term` is a fraction, and at least `per_length * N + low` for N beyond the reach.
    fn least(&mut self, term: Term, scale: &Rational) -> Option<Affine> {
        self.budget.poll().ok()?;
        if let Some(affine) = self.affine(term) {
            return Some(affine.scaled(scale));
        }
        match self.terms.node(term).clone() {
            Node::Add(items) => items[1..]
                .iter()
                .try_fold(self.least(items[0], scale)?, |sum, &item| sum.plus(&self.least(item, scale)?)),
            Node::Mul(items) if let (2, Some(factor)) = (items.len(), self.terms.as_number(items[0])) => {
                self.least(items[1], &(scale * factor))
            }
            // The modulus is the number or its negative, and N is positive.
            Node::Apply(Function::Abs, inner) => {
                let (a, b) = (self.least(inner, scale)?, self.least(inner, &-scale)?);
                Some(Affine { per_length: a.per_length.min(b.per_length), low: a.low.min(b.low), ..a })
            }
            Node::Fold(Fold::Sum, variables, body)
                if let [site] = variables[..]
                    && self.sites(body) == [site] =>
            {
                let step = self.least_value(body, scale)?;
                Some(self.extent(site)?.scaled(&step))
            }
            _ => self.least_value(term, scale).map(|value| Affine::between(value.clone(), value)),
        }
    }

    fn least_value(&mut self, term: Term, scale: &Rational) -> Option<Rational> {
        self.values(term)?.iter().map(|value| value * scale).min()
    }
}
