//! Evaluation under hypotheses: a number to its normal form or an enclosure, and a truth to what is left of it.
//!
//! The contract of every result: it has the value of the term for all values of the names that meet the hypotheses.
//! Digits are enumerated, and each result is kept by the values of the digits in its term alone. So a sum whose
//! factors have been moved outwards by [`contracted`] costs what a contraction does.

mod binders;
mod boxes;
mod contraction;
mod enclosure;
mod expansion;
mod factorials;
mod facts;
mod folds;
mod laws;
mod limit;
mod linear;
mod normal;
mod number;
mod oracle;
mod rank;
mod series;
mod spectral;
mod truth;

pub(crate) use binders::is_matrix;
pub use boxes::{Boxes, Cell};
pub use contraction::{Network, contracted, networks};
pub use laws::Law;
pub use number::Number;
pub use series::{Scale, Stuck};

use crate::number::Form;
use crate::term::{Term, Var, radices, tuples};
use crate::work::{self, tables};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

/// Some hypotheses, and what has been worked out under them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Context(u32);

/// A term, the values of its digits as one number, and the precision.
type Key = (Term, u64, Option<u32>);

#[derive(Default)]
struct Data {
    /// The context with one hypothesis less, and that hypothesis.
    parent: Option<(Context, Term)>,
    facts: RefCell<facts::Facts>,
    results: RefCell<Results>,
}

#[derive(Default)]
struct Results {
    numbers: FxHashMap<Key, Number>,
    truths: FxHashMap<Key, Term>,
    structural_signs: FxHashMap<Key, crate::number::Signs>,
    fold_signs: FxHashMap<Term, crate::number::Signs>,
    matrices: FxHashMap<Term, Term>,
    series: FxHashMap<(Term, i64), series::Series>,
    children: FxHashMap<Term, Context>,
    additions: FxHashMap<Term, Context>,
}

/// The contexts of a session, the contraction of each sum, and the binders that have become atoms.
#[derive(Default)]
pub(crate) struct Store {
    contexts: Vec<Rc<Data>>,
    contractions: FxHashMap<Term, Term>,
    binders: FxHashMap<binders::Signature, Vec<Term>>,
}

impl Context {
    /// No hypothesis.
    pub fn empty() -> Context {
        if tables(|tables| tables.contexts.contexts.is_empty()) { Context::add(Data::default()) } else { Context(0) }
    }

    fn add(data: Data) -> Context {
        tables(|tables| {
            tables.contexts.contexts.push(data.into());
            Context(tables.contexts.contexts.len() as u32 - 1)
        })
    }

    fn data(self) -> Rc<Data> {
        tables(|tables| tables.contexts.contexts[self.0 as usize].clone())
    }

    /// Its hypotheses, the first first.
    pub fn hypotheses(self) -> Vec<Term> {
        let steps = std::iter::successors(self.data().parent, |step| step.0.data().parent);
        Vec::from_iter(steps.map(|step| step.1)).into_iter().rev().collect()
    }

    /// With one more hypothesis, which has no free digit.
    pub fn assuming(self, truth: Term) -> Context {
        let data = self.data();
        let known = data.results.borrow().children.get(&truth).copied();
        if let Some(known) = known.or((truth == Term::ONE).then_some(self)) {
            return known;
        }
        let facts = RefCell::new(data.facts.borrow().inherited());
        let child = Context::add(Data { parent: Some((self, truth)), facts, results: RefCell::default() });
        child.take_in(truth);
        data.results.borrow_mut().children.insert(truth, child);
        child
    }

    /// The normal form of a term that has no free digit.
    pub fn form(self, term: Term) -> Form {
        Evaluation::new(self, None).form(term)
    }

    /// The same, at some values of its digits.
    pub fn form_at(self, term: Term, values: &[(Var, usize)]) -> Form {
        let digits = values.iter().map(|&(digit, value)| (digit, (value, radices(&[digit])[0]))).collect();
        Evaluation { digits, ..Evaluation::new(self, None) }.form(term)
    }

    /// The normal forms of the entries of a matrix whose sides are numbers.
    pub(crate) fn entries(self, matrix: Term) -> Option<Vec<Vec<Form>>> {
        Evaluation::new(self, None).entries(matrix, usize::MAX)
    }

    /// Its value, with what is not cyclotomic enclosed at this precision.
    pub fn enclosed(self, term: Term, bits: u32) -> Number {
        Evaluation::new(self, Some(bits)).number(term)
    }

    /// The signs that it may have.
    pub fn signs_of(self, term: Term) -> crate::number::Signs {
        Evaluation::new(self, None).signs(term)
    }

    /// Those that the signs of its parts allow.
    pub(crate) fn signs_by_parts(self, term: Term) -> crate::number::Signs {
        Evaluation::new(self, None).signs_by_parts(term)
    }

    /// What is left of a truth once its equations are multiplied out, with so many bits for each exponent.
    pub(crate) fn expanded(self, truth: Term, width: u32) -> Term {
        let mut evaluation = Evaluation::new(self, None);
        evaluation.expansion.width = width;
        evaluation.truth(truth)
    }

    /// What is left of a truth once its comparisons are made, in forms or with enclosures of some precision.
    pub fn residue(self, truth: Term, bits: Option<u32>) -> Term {
        Evaluation::new(self, bits).truth(truth)
    }
}

/// One walk over terms.
struct Evaluation {
    context: Context,
    data: Rc<Data>,
    /// The precision of enclosures, if they are wanted in place of atoms.
    bits: Option<u32>,
    /// The value and the radix of each digit that is bound.
    digits: FxHashMap<Var, (usize, usize)>,
    expansion: expansion::Expansion,
}

impl Evaluation {
    fn new(context: Context, bits: Option<u32>) -> Evaluation {
        assert!(bits.is_none_or(|bits| (2..=1 << 24).contains(&bits)), "a precision is expected");
        Evaluation { context, data: context.data(), bits, digits: FxHashMap::default(), expansion: Default::default() }
    }

    /// `None` if the term has too many digits for its result to be asked for again.
    fn key(&self, term: Term) -> Option<Key> {
        work::spend(1);
        let append = |place: u64, digit: &Var| {
            let (value, radix) = self.digits[digit];
            place.checked_mul(radix as u64)?.checked_add(value as u64)
        };
        Some((term, term.digits().iter().try_fold(0, append)?, self.bits))
    }

    /// `compute`, unless its result is in the table.
    fn remembered<T: Clone>(
        &mut self,
        term: Term,
        table: fn(&mut Results) -> &mut FxHashMap<Key, T>,
        compute: impl FnOnce(&mut Self, Option<Key>) -> T,
    ) -> T {
        let key = self.key(term);
        if let Some(known) = key.and_then(|key| table(&mut self.data.results.borrow_mut()).get(&key).cloned()) {
            return known;
        }
        let result = compute(self, key);
        table(&mut self.data.results.borrow_mut()).extend(key.map(|key| (key, result.clone())));
        result
    }

    /// `visit` at each value of some digits, until it gives `None`.
    fn each<T>(&mut self, digits: &[Var], mut visit: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let sizes = radices(digits);
        if sizes.iter().fold(work::left(), |left, &size| left / size as u64) == 0 {
            work::give_up();
        }
        let outer: Vec<_> = digits.iter().filter_map(|digit| Some((*digit, *self.digits.get(digit)?))).collect();
        let results = tuples(sizes.clone()).map(|values| {
            self.digits.extend(digits.iter().copied().zip(values.into_iter().zip(sizes.iter().copied())));
            visit(self)
        });
        let results = results.collect();
        self.digits.extend(outer);
        results
    }

    /// Runs `work` with one more hypothesis.
    fn under<T>(&mut self, truth: Term, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.context;
        self.context = if truth.is_sized() { outer.adding(truth) } else { outer.assuming(truth) };
        self.data = self.context.data();
        let result = work(self);
        (self.context, self.data) = (outer, outer.data());
        result
    }

    /// The term with the values of its digits written in.
    fn closed(&self, term: Term) -> Term {
        term.substitute(&Vec::from_iter(term.digits().iter().map(|digit| (*digit, Term::count(self.digits[digit].0)))))
    }
}
