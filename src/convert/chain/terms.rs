//! Arithmetic that records what it does.

use crate::budget::{Budget, Stop};
use crate::convert::Refusal;
use crate::model::Entry;
use crate::number::{Cyclotomic, Function, Rational, Ring, Semiring};

/// The most terms of a cyclotomic number that is worked out.
const MAX_TERMS: usize = 64;
/// The most operations that nest in an exponent whose exponential is worked out.
const MAX_DEPTH: u32 = 12;

/// A number that is worked out where that is cheap, so that zeros show, and is otherwise an expression.
#[derive(Clone)]
pub(super) enum Term {
    Known(Cyclotomic),
    Spelt(Entry),
}

pub(super) struct Terms<'a>(pub &'a Budget);

impl Terms<'_> {
    pub fn exp(&self, exponent: &Entry) -> Term {
        // The exponential of a fraction is transcendental, or 1.
        let (value, is_tried) = (exponent.apply(Function::Exp), (1..=MAX_DEPTH).contains(&exponent.depth()));
        let known = (is_tried || value == Entry::ONE).then(|| value.cyclotomic(self.0)).flatten();
        known.filter(is_short).map_or(Term::Spelt(value), Term::Known)
    }

    /// As a person would write it.
    pub fn entry(&self, term: &Term) -> Result<Entry, Refusal> {
        match term {
            Term::Known(value) if value.conductor() > 4 || value.conductor() == 3 => {
                Ok(Entry::parse_definition(&value.to_string(), &[], self.0)?)
            }
            _ => Ok(term.spelt()),
        }
    }
}

fn is_short(value: &Cyclotomic) -> bool {
    value.term_count() <= MAX_TERMS && value.conductor() <= 1 << 10
}

impl Term {
    fn spelt(&self) -> Entry {
        let root = |turns: Rational| match (&turns * &4.into()).to_usize() {
            Some(quarters) => Entry::product(vec![Entry::I; quarters]),
            None => Entry::half_turns(&(&turns + &turns)).apply(Function::Exp),
        };
        match self {
            Term::Known(value) => Entry::sum(value.terms().map(|(turns, size)| root(turns).times(size))),
            Term::Spelt(entry) => entry.clone(),
        }
    }

    fn of(value: Cyclotomic) -> Self {
        if is_short(&value) { Term::Known(value) } else { Term::Spelt(Term::Known(value).spelt()) }
    }
}

impl Semiring for Terms<'_> {
    type Element = Term;

    fn zero(&self) -> Term {
        Term::Known(Cyclotomic::zero())
    }

    fn one(&self) -> Term {
        Term::Known(Cyclotomic::one())
    }

    fn add(&self, a: &Term, b: &Term) -> Result<Term, Stop> {
        Ok(match (a, b) {
            (Term::Known(a), Term::Known(b)) if a.conductor() * b.conductor() <= 1 << 14 => Term::of(a.add(b)),
            (Term::Spelt(a), Term::Spelt(b)) if *a == b.negated() => self.zero(),
            _ => Term::Spelt(a.spelt().plus(&b.spelt())),
        })
    }

    fn mul(&self, a: &Term, b: &Term) -> Result<Term, Stop> {
        Ok(match (a, b) {
            (Term::Known(a), Term::Known(b)) if a.conductor() * b.conductor() <= 1 << 14 => Term::of(a.mul(b, self.0)?),
            _ => Term::Spelt(Entry::product([a.spelt(), b.spelt()])),
        })
    }

    fn is_plainly_zero(&self, a: &Term) -> bool {
        matches!(a, Term::Known(a) if a.is_zero())
    }
}

impl Ring for Terms<'_> {
    fn neg(&self, a: &Term) -> Term {
        match a {
            Term::Known(a) => Term::Known(a.neg()),
            Term::Spelt(a) => Term::Spelt(a.negated()),
        }
    }
}
