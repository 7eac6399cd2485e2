//! Constructors of truths and of choices. They fold by rules that hold wherever the operands are defined.

use super::{Facts, Node, Relation, Term, Terms};
use crate::number::Function;

impl Terms {
    /// A comparison.
    pub fn compare(&mut self, relation: Relation, a: Term, b: Term) -> Term {
        let truth = |holds| if holds { Term::ONE } else { Term::ZERO };
        if let (Some(a), Some(b)) = (self.as_number(a), self.as_number(b)) {
            return truth(relation.holds(a.cmp(b)));
        }
        let is_zero_and =
            |zero: Term, other: Term| if zero == Term::ZERO { self.facts(other) } else { Facts::default() };
        // No modulus is below 0, so this is an equation, for which there are more methods.
        if let (Relation::LessOrEqual, &Node::Apply(Function::Abs, inner), Term::ZERO) = (relation, self.node(a), b) {
            return self.equal(inner, Term::ZERO);
        }
        match relation {
            _ if a == b => truth(relation != Relation::Less),
            Relation::Equal if is_zero_and(a, b).nonzero || is_zero_and(b, a).nonzero => Term::ZERO,
            Relation::Less if is_zero_and(a, b).positive() => Term::ONE,
            Relation::LessOrEqual if is_zero_and(a, b).nonnegative => Term::ONE,
            _ => self.intern(Node::Compare(relation, a, b)),
        }
    }

    /// `a == b`.
    pub fn equal(&mut self, a: Term, b: Term) -> Term {
        self.compare(Relation::Equal, a, b)
    }

    /// `a == b`, to be evaluated even where the operands are not defined and their facts may fail.
    pub fn equal_as_computed(&mut self, a: Term, b: Term) -> Term {
        self.intern(Node::Compare(Relation::Equal, a, b))
    }

    /// `a != 0`.
    pub fn is_nonzero(&mut self, a: Term) -> Term {
        let is_zero = self.equal(a, Term::ZERO);
        self.not(is_zero)
    }

    /// Whether `a` is real.
    pub fn is_real(&mut self, a: Term) -> Term {
        let imaginary = self.apply(Function::Im, a);
        self.equal(imaginary, Term::ZERO)
    }

    /// Whether `a` is an integer.
    pub fn is_integer(&mut self, a: Term) -> Term {
        let floor = self.apply(Function::Floor, a);
        self.equal(a, floor)
    }

    /// `not a`.
    pub fn not(&mut self, a: Term) -> Term {
        match (a, self.node(a)) {
            (Term::ZERO, _) => Term::ONE,
            (Term::ONE, _) => Term::ZERO,
            (_, Node::Not(inner)) => *inner,
            _ => self.intern(Node::Not(a)),
        }
    }

    /// A conjunction, in the order given.
    pub fn and(&mut self, truths: &[Term]) -> Term {
        if truths.contains(&Term::ZERO) {
            return Term::ZERO;
        }
        let mut seen = rustc_hash::FxHashSet::default();
        let rest: Vec<Term> =
            truths.iter().copied().filter(|&truth| truth != Term::ONE && seen.insert(truth)).collect();
        match rest[..] {
            [] => Term::ONE,
            [only] => only,
            _ => self.intern(Node::And(rest.into())),
        }
    }

    /// A disjunction.
    pub fn or(&mut self, truths: &[Term]) -> Term {
        let negated: Vec<Term> = truths.iter().map(|&truth| self.not(truth)).collect();
        let none = self.and(&negated);
        self.not(none)
    }

    /// `a if condition else b`.
    pub fn choose(&mut self, condition: Term, a: Term, b: Term) -> Term {
        match (condition, a, b) {
            (Term::ONE, ..) => a,
            (Term::ZERO, ..) => b,
            (_, Term::ONE, Term::ZERO) => condition,
            _ if a == b => a,
            _ => self.intern(Node::If(condition, a, b)),
        }
    }

    /// Whether `truth` holds if `guard` does.
    pub fn implies(&mut self, guard: Term, truth: Term) -> Term {
        self.choose(guard, truth, Term::ONE)
    }

    /// `truth`, marked with the message for its failure.
    pub fn require(&mut self, message: u32, truth: Term) -> Term {
        if truth == Term::ONE { truth } else { self.intern(Node::Require(message, truth)) }
    }
}
