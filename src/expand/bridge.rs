//! Terms to the kernel's and back, so that its closed forms can stand in a claim. It lives within one session.
//!
//! What the kernel need not look into is a name to it. Its terms are total, so on the way back a quotient or a logarithm
//! keeps its value at 0 unless the conditions around it rule that out.

use crate::algebra::Region;
use crate::number::{Function, Rational};
use crate::term::{Fold, Node, Relation, Term, Terms};
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::Signs;
use certensor_kernel::term::{Op, Sort, Term as Plain, Var};
use certensor_kernel::work;
use rustc_hash::FxHashMap;

/// The most terms of a sum or a product that is written out for the kernel.
const MAX_WRITTEN: u128 = 1 << 10;

pub(super) struct Bridge<'t> {
    terms: &'t mut Terms,
    there: FxHashMap<Term, Plain>,
    back: FxHashMap<(Plain, Vec<Plain>), Term>,
    names: FxHashMap<Var, Term>,
    /// What is known of the names.
    pub context: Context,
}

impl<'t> Bridge<'t> {
    pub fn new(terms: &'t mut Terms) -> Self {
        let (there, back, names) = Default::default();
        Bridge { terms, there, back, names, context: Context::empty() }
    }

    pub fn plain(&mut self, term: Term) -> Plain {
        if let Some(&known) = self.there.get(&term) {
            return known;
        }
        work::spend(1);
        let plain = match self.terms.node(term).clone() {
            Node::Number(value) => value.to_rug().into(),
            Node::I => Plain::i(),
            Node::Pi => Plain::pi(),
            Node::Add(terms) => Plain::sum(self.each(&terms)),
            Node::Mul(factors) => Plain::product(self.each(&factors)),
            Node::Pow(base, exponent) => self.plain(base).pow(self.plain(exponent)),
            Node::Apply(function, x) => self.plain(x).apply(function),
            Node::Fold(fold @ (Fold::Sum | Fold::Product), over, body) if self.terms.count(&over) <= MAX_WRITTEN => {
                let parts = self.terms.instances(body, &over);
                if fold == Fold::Sum { Plain::sum(self.each(&parts)) } else { Plain::product(self.each(&parts)) }
            }
            _ => self.name(term),
        };
        *self.there.entry(term).or_insert(plain)
    }

    pub fn each(&mut self, terms: &[Term]) -> Vec<Plain> {
        terms.iter().map(|&term| self.plain(term)).collect()
    }

    fn name(&mut self, term: Term) -> Plain {
        let facts = self.terms.facts(term);
        let var = Var::named(format!("x{}", self.names.len()), if facts.real { Sort::Real } else { Sort::Complex }, 0);
        self.names.insert(var, term);
        let x = var.term();
        let mut known = vec![Plain::from(facts.nonnegative).implies(Plain::ZERO.at_most(x))];
        known.extend(facts.nonzero.then(|| !x.equals(0)));
        if let Node::Parameter(id) = *self.terms.node(term)
            && let Region::Real { lower, upper } = &self.terms.parameter(id).region
        {
            known.extend(lower.iter().map(|end| Plain::from(end.value.to_rug()).at_most(x)));
            known.extend(upper.iter().map(|end| x.at_most(end.value.to_rug())));
        }
        self.context = self.context.assuming(Plain::all(known));
        x
    }

    /// A term with the same value wherever the terms that became names have one.
    pub fn term(&mut self, plain: Plain) -> Option<Term> {
        self.under(plain, &[])
    }

    /// The same, where some conditions hold.
    fn under(&mut self, plain: Plain, taken: &[Plain]) -> Option<Term> {
        if let Some(&known) = self.back.get(&(plain, taken.to_vec())) {
            return Some(known);
        }
        work::spend(1);
        let node = plain.node();
        let term = match node.parts() {
            (Op::If, &[condition, a, b]) => {
                let [a, b] =
                    [(a, condition), (b, !condition)].map(|(x, more)| self.under(x, &[taken, &[more]].concat()));
                let condition = self.under(condition, taken)?;
                self.terms.choose(condition, a?, b?)
            }
            (op, operands) => {
                let parts = operands.iter().map(|&operand| self.under(operand, taken)).collect::<Option<Vec<_>>>()?;
                let may_vanish = |x: Plain| {
                    let context = taken.iter().copied().fold(self.context, Context::assuming);
                    !context.signs_of(x).within(Signs::NONZERO)
                };
                let has_pole = match (op, operands) {
                    (Op::Pow, &[base, y]) => y.as_number().is_none_or(|y| y < 0) && may_vanish(base),
                    (Op::Apply(Function::Log), &[x]) => may_vanish(x),
                    _ => false,
                };
                self.operation(op, &parts, has_pole)?
            }
        };
        Some(*self.back.entry((plain, taken.to_vec())).or_insert(term))
    }

    fn operation(&mut self, op: &Op, parts: &[Term], has_pole: bool) -> Option<Term> {
        let terms = &mut *self.terms;
        let value = match (op, parts) {
            (Op::Number(value), _) => terms.number(Rational::from_rug(value)),
            (Op::I, _) => Term::I,
            (Op::Pi, _) => Term::PI,
            (Op::Name(var), _) => terms.with_fresh_binders(*self.names.get(var)?),
            (Op::Add, _) => terms.add(parts),
            (Op::Mul, _) => terms.mul(parts),
            (Op::Pow, &[base, exponent]) => terms.pow(base, exponent),
            (&Op::Apply(function), &[x]) if function == Function::Log || terms.is_regular(function, x) == Term::ONE => {
                terms.apply(function, x)
            }
            (Op::Equal, &[a, b]) => terms.equal(a, b),
            (Op::Less, &[a, b]) => terms.compare(Relation::Less, a, b),
            (Op::Not, &[truth]) => terms.not(truth),
            (Op::And | Op::Pole, _) => terms.and(parts),
            _ => return None,
        };
        if !has_pole {
            return Some(value);
        }
        let vanishes = terms.equal(parts[0], Term::ZERO);
        let at_zero = parts.get(1).map_or(Term::ZERO, |&exponent| terms.equal(exponent, Term::ZERO));
        Some(terms.choose(vanishes, at_zero, value))
    }
}
