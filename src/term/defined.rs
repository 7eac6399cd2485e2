//! Where a term has a value. This is the one place that says so.
//!
//! A term has a value where its operands have and they meet its [condition](Terms::condition). `If`, `And` and `Select`
//! evaluate their first operand, and of the others only those that they do not skip. Order and `floor` look at real
//! parts, so on terms they cannot fail; that a claim's operands are real is a requirement of the language.
//!
//! Every result about a term, be it a fact, an exact form or a ball, speaks only of the points where it has a value. So
//! a rewriting must *refine*: wherever the old term has a value, the new one has the same. Three kinds of step can break
//! that, and would take a region out of a claim unseen:
//!
//! - taking a term out from under its guard, as in `guard * value` for `value if guard else 0`;
//! - adding up several cases, of which some may have no value;
//! - bringing in a term, such as a derivative or the root of an equation.
//!
//! Each must show [`Terms::has_value`] of what it exposes, or keep the guard on it.

use super::{Fold, MatrixFunction, Node, Relation, Sparse, Term, Terms};
use crate::number::Function;
use rustc_hash::{FxHashMap, FxHashSet};

impl Terms {
    /// Whether `function` has a value at `x`. If that can fail, it holds wherever its first comparison with 0 does not.
    pub fn is_regular(&mut self, function: Function, x: Term) -> Term {
        use Function::*;
        // The poles of `tan` and `tanh` lie on one axis. Far from it their denominators are too large to enclose.
        let (denominator, off_axis) = match function {
            Log | Arg => (x, Term::ZERO),
            Atan | Atanh => {
                let square = self.square(x);
                let signed = if function == Atan { square } else { self.neg(square) };
                (self.add(&[Term::ONE, signed]), Term::ZERO)
            }
            Tan => (self.apply(Cos, x), self.apply(Im, x)),
            Tanh => (self.apply(Cosh, x), self.apply(Re, x)),
            Exp | Sqrt | Sin | Cos | Sinh | Cosh | Asin | Acos | Asinh | Acosh | Abs | Re | Im | Conj | Floor => {
                return Term::ONE;
            }
        };
        let options = [denominator, off_axis].map(|term| self.is_nonzero(term));
        self.or(&options)
    }

    /// Whether `base^exponent` has a value.
    pub fn has_power(&mut self, base: Term, exponent: Term) -> Term {
        let real_part = self.apply(Function::Re, exponent);
        let is_harmless = if self.facts(exponent).real {
            self.compare(Relation::LessOrEqual, Term::ZERO, exponent)
        } else {
            let options = [self.equal(exponent, Term::ZERO), self.compare(Relation::Less, Term::ZERO, real_part)];
            self.or(&options)
        };
        let options = [self.is_nonzero(base), is_harmless];
        self.or(&options)
    }

    /// Whether `a` is a whole number from 0 up.
    pub fn is_natural(&mut self, a: Term) -> Term {
        let conditions = [self.is_integer(a), self.compare(Relation::LessOrEqual, Term::ZERO, a)];
        self.and(&conditions)
    }

    /// A truth under which the outermost operation of a term has a value, if its operands have.
    fn condition(&mut self, term: Term) -> Term {
        let each = |terms: &mut Terms, items: &[Term], test: fn(&mut Terms, Term) -> Term| {
            let truths: Vec<Term> = items.iter().map(|&item| test(terms, item)).collect();
            terms.and(&truths)
        };
        match self.node(term).clone() {
            Node::Pow(base, exponent) => self.has_power(base, exponent),
            Node::Apply(function, x) => self.is_regular(function, x),
            Node::Factorial(n) => self.is_natural(n),
            Node::Binomial(n, k) => each(self, &[n, k], Terms::is_integer),
            Node::Max(items) => each(self, &items, Terms::is_real),
            Node::Fold(Fold::Max, variables, body) => {
                let is_real = self.is_real(body);
                self.fold(Fold::All, &variables, is_real)
            }
            Node::Of(MatrixFunction::Inverse, matrix, _) => {
                let determinant = self.build(Node::Determinant(matrix));
                self.is_nonzero(determinant)
            }
            // No truth is at hand for these.
            Node::Sparse(Sparse::Ground | Sparse::Energy | Sparse::SquaredOverlap, _) => Term::ZERO,
            Node::Sparse(
                Sparse::Matrix { .. }
                | Sparse::Product
                | Sparse::Entry
                | Sparse::At
                | Sparse::IsSimple
                | Sparse::Digit { .. },
                _,
            )
            | Node::Number(_)
            | Node::I
            | Node::Pi
            | Node::Parameter(_)
            | Node::Variable(_)
            | Node::Select(..)
            | Node::Packed(..)
            | Node::Of(MatrixFunction::Power(_) | MatrixFunction::Exponential | MatrixFunction::Eigenvalues, ..)
            | Node::Add(_)
            | Node::Mul(_)
            | Node::Compare(..)
            | Node::Not(_)
            | Node::And(_)
            | Node::If(..)
            | Node::Require(..)
            | Node::Fold(Fold::Sum | Fold::Product | Fold::All, ..)
            | Node::Matrix(..)
            | Node::Rank(_)
            | Node::Determinant(_)
            | Node::Similar(..) => Term::ONE,
        }
    }

    /// A truth under which `term` has a value. The truth itself has one everywhere.
    pub fn has_value(&mut self, term: Term) -> Term {
        self.has_value_given(term, &mut FxHashMap::default())
    }

    /// `known` holds the answers so far.
    fn has_value_given(&mut self, term: Term, known: &mut FxHashMap<Term, Term>) -> Term {
        if let Some(&truth) = known.get(&term) {
            return truth;
        }
        let node = self.node(term).clone();
        let operands: Vec<Term> = node.children().into_iter().map(|child| self.has_value_given(child, known)).collect();
        let parts = [self.where_evaluated(&node, &operands), self.condition(term)];
        let truth = self.and(&parts);
        known.insert(term, truth);
        truth
    }

    /// Given a truth for each operand of `node`, that those of the operands which it evaluates hold.
    pub(super) fn where_evaluated(&mut self, node: &Node, truths: &[Term]) -> Term {
        match node {
            Node::If(condition, ..) => {
                let chosen = self.choose(*condition, truths[1], truths[2]);
                self.and(&[truths[0], chosen])
            }
            Node::Select(index, _) => {
                let chosen = self.select(*index, truths[1..].into());
                self.and(&[truths[0], chosen])
            }
            Node::And(items) => items.iter().zip(truths).rev().fold(Term::ONE, |later, (&item, &own)| {
                let rest = self.implies(item, later);
                self.and(&[own, rest])
            }),
            Node::Fold(..) | Node::Matrix(..) => self.fold(Fold::All, &node.bound(), truths[0]),
            _ => self.and(truths),
        }
    }

    /// Whether its form shows that `term` has a value wherever `guard` holds and `other` has one. `false` says nothing.
    pub fn is_defined_with(&mut self, term: Term, guard: Term, other: Term) -> bool {
        // Every part of a true conjunction is evaluated, and of any other only the first is sure to be.
        let mut pending = self.conjuncts(guard);
        pending.push(other);
        let mut evaluated = FxHashSet::default();
        while let Some(next) = pending.pop() {
            if evaluated.insert(next) {
                let node = self.node(next);
                let skips = matches!(node, Node::If(..) | Node::And(_) | Node::Select(..));
                pending.extend(node.children().into_iter().take(if skips { 1 } else { usize::MAX }));
            }
        }
        self.has_value_given(term, &mut evaluated.into_iter().map(|part| (part, Term::ONE)).collect()) == Term::ONE
    }

    /// Truths that all hold if this one does, and the conjunctions that they make.
    fn conjuncts(&self, truth: Term) -> Vec<Term> {
        let nested = self.subterms(&[truth], |term| matches!(self.node(term), Node::And(_)));
        nested.into_iter().flat_map(|and| self.node(and).children()).chain([truth]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::algebra::Region;

    #[test]
    fn what_can_fail_has_no_value_for_sure() {
        use Function::*;
        let mut terms = Terms::default();
        let regions = [Region::Complex, Region::LINE, Region::POSITIVE];
        let [z, x, p] = regions.map(|region| terms.fresh_parameter(String::new(), region));
        let mut cases = vec![
            (terms.pow(z, p), true),
            (terms.pow(p, z), true),
            (terms.pow(x, x), false),
            (terms.max(&[x, p]), true),
            (terms.max(&[x, z]), false),
            (terms.equal(x, z), true),
        ];
        let total = [(Exp, z), (Sqrt, z), (Acosh, z), (Log, p), (Arg, p), (Atan, x), (Tanh, x), (Floor, x)];
        let partial = [(Log, x), (Arg, x), (Atan, z), (Tanh, z), (Tan, p), (Atanh, p)];
        cases.extend(total.map(|(function, operand)| (terms.apply(function, operand), true)));
        cases.extend(partial.map(|(function, operand)| (terms.apply(function, operand), false)));
        for (term, has_value) in cases {
            assert_eq!(terms.is_defined_with(term, Term::ONE, Term::ONE), has_value, "{:?}", terms.node(term));
        }
    }
}
