//! Values for the names of a pattern that may make it a given term. They are guesses, which the caller must test.

use super::are_distinct;
use certensor_kernel::evaluate::{Context, Law};
use certensor_kernel::term::{Binding, Op, Sort, Term, Var};
use certensor_kernel::work;
use certensor_syntax::Function::{Floor, Re};

/// The most guesses that are kept.
const MAX_GUESSES: usize = 24;

/// The unknown names, each with its value once it has one. That of a family is written in [`Law::sites`].
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Guess(pub Vec<(Var, Option<Term>)>);

impl Guess {
    pub fn new(unknowns: impl IntoIterator<Item = Var>) -> Guess {
        Guess(unknowns.into_iter().map(|var| (var, None)).collect())
    }

    pub fn is_open(&self, term: Term) -> bool {
        self.0.iter().any(|&(var, value)| value.is_none() && term.mentions(var))
    }

    pub fn values(&self) -> Option<Vec<Term>> {
        self.0.iter().map(|unknown| unknown.1).collect()
    }

    /// A term with the values that are known.
    pub fn applied(&self, term: Term) -> Term {
        let binding = |&(var, value): &(Var, Option<Term>)| {
            Some(Binding { var, sites: Law::sites(var.variable().arity), value: value? })
        };
        term.bind(&Vec::from_iter(self.0.iter().filter_map(binding)))
    }

    /// With a value for an unknown, cut down to its sort.
    pub fn with(&self, var: Var, value: Term) -> Guess {
        let value = match var.variable().sort {
            Sort::Complex => value,
            Sort::Real => value.apply(Re),
            _ => value.apply(Floor),
        };
        Guess(self.0.iter().map(|&unknown| if unknown.0 == var { (var, Some(value)) } else { unknown }).collect())
    }

    /// The extensions under which the pattern has the outline of the term. Parts with no open name are not compared.
    pub fn matched(&self, pattern: Term, term: Term) -> Vec<Guess> {
        work::spend(1);
        if !self.is_open(pattern) {
            return vec![self.clone()];
        }
        let (ours, theirs) = (pattern.node(), term.node());
        let is_like = match (&ours.op, &theirs.op) {
            (Op::Over(a, _), Op::Over(b, _)) => a == b,
            (Op::Chain(_), Op::Chain(_)) => true,
            (a, b) => a == b,
        };
        match ours.parts() {
            (&Op::Name(var), at) if self.0.contains(&(var, None)) => self.abstracted(var, at, term),
            (&Op::Name(var), at) if self.0.iter().any(|unknown| unknown.0 == var) && !at.is_empty() => {
                self.matched(self.applied(pattern), term)
            }
            // A name plus a known offset.
            (Op::Add, parts)
                if let [open] = Vec::from_iter(parts.iter().copied().filter(|&part| self.is_open(part)))[..]
                    && let (&Op::Name(var), []) = open.node().parts() =>
            {
                let offset = Term::sum(parts.iter().copied().filter(|&part| part != open));
                vec![self.with(var, Context::empty().form(term - self.applied(offset)).term())]
            }
            (Op::Add | Op::Mul, parts) if is_like => self.in_turn(parts.iter(), |guess, &part| {
                let each = theirs.operands.iter().flat_map(|&other| guess.matched(part, other));
                if guess.is_open(part) { each.collect() } else { vec![guess.clone()] }
            }),
            _ if is_like && ours.operands.len() == theirs.operands.len() => {
                let names = Vec::from_iter(ours.op.bound().iter().map(|var| var.renewed()));
                let pairs = pattern.opened_as(&names).into_iter().zip(term.opened_as(&names)).rev();
                let mut found = self.in_turn(pairs, |guess, (part, other)| guess.matched(part, other));
                found.retain(|guess| {
                    !guess.0.iter().filter_map(|x| x.1).any(|value| names.iter().any(|&var| value.mentions(var)))
                });
                found
            }
            _ => Vec::new(),
        }
    }

    /// A family at distinct names is any term in them (Miller's patterns). At unknown indices it may be another family.
    fn abstracted(&self, var: Var, at: &[Term], term: Term) -> Vec<Guess> {
        let (node, sites) = (term.node(), Vec::from_iter(Law::sites(at.len()).into_iter().map(Var::term)));
        let name =
            |index: &Term| self.applied(*index).node().op.name().copied().filter(|var| var.variable().arity == 0);
        match at.iter().map(name).collect::<Option<Vec<Var>>>() {
            Some(names) if are_distinct(&names) && !at.iter().any(|&index| self.is_open(index)) => {
                vec![self.with(var, term.substitute(&Vec::from_iter(names.into_iter().zip(sites))))]
            }
            _ if let (&Op::Name(family), indices) = node.parts()
                && indices.len() == at.len() =>
            {
                self.with(var, family.at(&sites)).in_turn(at.iter().zip(indices), |guess, (&a, &b)| guess.matched(a, b))
            }
            _ => Vec::new(),
        }
    }

    /// Extended by each of some items.
    pub fn in_turn<T: Copy>(
        &self,
        items: impl Iterator<Item = T>,
        extended: impl Fn(&Guess, T) -> Vec<Guess>,
    ) -> Vec<Guess> {
        items.fold(vec![self.clone()], |guesses, item| {
            let mut distinct = Vec::new();
            for guess in guesses.iter().flat_map(|guess| extended(guess, item)) {
                distinct.extend((distinct.len() < MAX_GUESSES && !distinct.contains(&guess)).then_some(guess));
            }
            distinct
        })
    }
}
