//! What the form of a term shows about where it has a value.

use super::{Fold, Node, Relation, Term, Terms};
use crate::number::Function;
use rustc_hash::FxHashSet;

impl Terms {
    /// Whether `term` has a value wherever `guard` holds and `other` has a value. `false` says nothing.
    ///
    /// It has if each operation in it either cannot fail, or is evaluated there whichever branches are taken.
    pub fn is_defined_with(&self, term: Term, guard: Term, other: Term) -> bool {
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
        self.subterms(&[term], |part| !evaluated.contains(&part)).into_iter().all(|part| self.cannot_fail(part))
    }

    /// Truths that all hold if this one does, and the conjunctions that they make.
    fn conjuncts(&self, truth: Term) -> Vec<Term> {
        let nested = self.subterms(&[truth], |term| matches!(self.node(term), Node::And(_)));
        nested.into_iter().flat_map(|and| self.node(and).children()).chain([truth]).collect()
    }

    /// Whether the outermost operation of a term has a value wherever its operands have.
    fn cannot_fail(&self, term: Term) -> bool {
        use Function::{Arg, Atan, Atanh, Floor, Log, Tan, Tanh};
        match self.node(term) {
            Node::Number(_) | Node::I | Node::Pi | Node::Parameter(_) | Node::Variable(_) => true,
            Node::Add(_) | Node::Mul(_) | Node::Not(_) | Node::And(_) | Node::If(..) => true,
            Node::Compare(Relation::Equal, ..) | Node::Fold(Fold::Sum | Fold::Product | Fold::All, ..) => true,
            node @ (Node::Compare(..) | Node::Max(_)) => node.children().into_iter().all(|x| self.facts(x).real),
            Node::Pow(base, exponent) => self.facts(*base).nonzero || self.facts(*exponent).nonnegative,
            Node::Apply(Log | Arg, x) => self.facts(*x).nonzero,
            Node::Apply(Atan | Tanh | Floor, x) => self.facts(*x).real,
            Node::Apply(function, _) => !matches!(function, Tan | Atanh),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::number::Region;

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
            (terms.compare(Relation::Less, x, z), false),
        ];
        let total = [(Exp, z), (Sqrt, z), (Acosh, z), (Log, p), (Arg, p), (Atan, x), (Tanh, x), (Floor, x)];
        let partial = [(Log, x), (Arg, x), (Atan, z), (Tanh, z), (Floor, z), (Tan, p), (Atanh, p)];
        cases.extend(total.map(|(function, operand)| (terms.apply(function, operand), true)));
        cases.extend(partial.map(|(function, operand)| (terms.apply(function, operand), false)));
        for (term, has_value) in cases {
            assert_eq!(terms.is_defined_with(term, Term::ONE, Term::ONE), has_value, "{:?}", terms.node(term));
        }
    }
}
