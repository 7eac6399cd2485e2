//! The syntax tree to terms, by the definitions of the manual.
//!
//! Reading an expression gives a value and its *needs*: the truth that evaluating it step by step would meet no undefined
//! operation. Wherever the needs hold, the expression has that value. They are a list in the order of evaluation, each
//! under the guards and binders around it, and are taken from the operands before anything is multiplied or cancelled.
//! They may ask for more than the language does, which can only make a claim harder to prove.

mod array;
mod axis;
mod builtin;
mod clauses;
mod derivative;
mod domain;
mod expression;
mod limit;
mod local;
mod log;
mod matrix;
mod reduction;
mod sites;
mod sized;
mod spectral;
mod statement;
mod value;

pub use array::Array;
pub(crate) use log::Log;
pub use statement::read_truth;
pub(crate) use statement::{Instance, Reading};
pub use value::Value;

use crate::evaluate::Context;
use crate::term::{Op, Sort, Term};
use certensor_syntax::{Expr, Program, Span};
use rustc_hash::FxHashMap;

/// The work that is spent on finding whether a constant is a fraction.
const SETTLING_WORK: u64 = 1 << 16;

/// Gives the array that `load` reads, from the place of the call and its two arguments. The file's numbers are input, as
/// the text of the claim is.
pub type Loader<'a> = &'a dyn Fn(Span, &str, Option<&str>) -> Option<Array>;

/// Why an expression was not read.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Unread {
    /// It has no value, or none that the kernel knows of.
    Meaningless,
    /// Its shape or kind depends on the value of this term. A clause that binds one of its names may try each value.
    Open(Term),
}

pub(crate) type Read<T> = Result<T, Unread>;

/// A local name's value and, for a `where`, the expression that `diff` must see through.
type Slot<'p> = (Value, Option<&'p Expr>);

/// A call's value and needs. Its arguments are kept alive, so that their addresses stay theirs.
type Call = (Value, Term, Vec<Value>);

/// What tells the arguments of one call from those of another.
#[derive(PartialEq, Eq, Hash)]
enum Argument {
    Number(Term),
    Array(usize),
}

/// Reads the expressions of one program.
pub(crate) struct Reader<'p> {
    program: &'p Program,
    load: Loader<'p>,
    slots: Vec<Slot<'p>>,
    /// Those of the innermost guard or binder.
    needs: Vec<Term>,
    calls: FxHashMap<(usize, Vec<Argument>), Call>,
    /// The definitions that an enclosing `diff` varies.
    varied: Vec<(usize, Value)>,
    /// The number of values of each name that has run over a finite domain.
    counts: FxHashMap<crate::term::Var, Term>,
    /// The names that run over all integers.
    signed: Vec<crate::term::Var>,
    /// What was read where, if that is wanted.
    pub log: Option<Log>,
}

impl<'p> Reader<'p> {
    pub fn new(program: &'p Program, load: Loader<'p>) -> Self {
        let (slots, needs, calls, varied, counts, signed, log) = Default::default();
        Reader { program, load, slots, needs, calls, varied, counts, signed, log }
    }

    fn need(&mut self, truth: Term) -> Read<()> {
        self.needs.extend((truth != Term::ONE).then_some(truth));
        if truth == Term::ZERO { Err(Unread::Meaningless) } else { Ok(()) }
    }

    /// Runs `work`, and hands back its needs in place of keeping them.
    fn apart<T>(&mut self, work: impl FnOnce(&mut Self) -> Read<T>) -> Read<(T, Term)> {
        let (start, depth) = (self.needs.len(), self.slots.len());
        let result = work(self);
        self.slots.truncate(depth);
        let needs = Term::all(self.needs.split_off(start));
        Ok((result?, needs))
    }

    /// Runs `work` where `guard` holds. If it has no meaning there, the guard needs never to hold.
    fn under<T>(&mut self, guard: Term, work: impl FnOnce(&mut Self) -> Read<T>) -> Read<Option<T>> {
        let (result, needs) = match (guard != Term::ZERO).then(|| self.apart(work)) {
            Some(Ok((result, needs))) => (Some(result), needs),
            Some(Err(open @ Unread::Open(_))) => return Err(open),
            _ => (None, Term::ZERO),
        };
        self.need(guard.implies(needs)).map(|()| result)
    }

    /// The fraction that a constant is, if that is quickly found, and else the term.
    fn settled(&self, term: Term) -> Term {
        let value = || match term.sort() {
            Sort::Truth => Context::empty().residue(term, None).as_number(),
            _ => Context::empty().normal(&Context::empty().form(term)).as_rational(),
        };
        let is_worth_it = term.free().is_empty() && term.as_number().is_none();
        is_worth_it.then(|| crate::work::attempt(SETTLING_WORK, value)).flatten().flatten().map_or(term, Term::from)
    }

    /// A number on which a shape depends, so that it may have no digit in it.
    fn size(&mut self, term: Term) -> Read<Term> {
        if term.digits().is_empty() { Ok(self.settled(term)) } else { Err(Unread::Open(term)) }
    }

    /// A size that must be a natural number.
    fn count(&mut self, term: Term) -> Read<Term> {
        let count = self.size(term)?;
        self.need(Term::all([is_whole(count), Term::ZERO.at_most(count)])).map(|()| count)
    }
}

/// A truth under which a size such as `2^N` is an integer.
fn is_whole(size: Term) -> Term {
    match size.node().parts() {
        (Op::Pow, &[base, n]) if base.sort().max(n.sort()) <= Sort::Integer && !n.is_number() => Term::ZERO.at_most(n),
        _ => size.is_integer(),
    }
}
