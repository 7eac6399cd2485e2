//! Terms: numbers and truths with names in them. A claim is read into terms, and goals and hints are terms.
//!
//! Every term has a value for all values of its names, as in HOL: `1/0` and `log(0)` are 0. Whether a claim may use such
//! a value is a separate truth, which the reader collects. So no rule has to ask whether a term is defined, and a rule
//! that needs `x != 0` must find that among its hypotheses. A truth is the number 0 or 1.

mod build;
mod derivative;
mod functions;
mod range;
mod square;
mod substitute;

pub use derivative::Derivative;
pub use functions::definition;
pub(crate) use functions::{has_power, is_regular};
pub use range::{Nest, Range};
pub use square::{Square, characteristic, determinant};
pub use substitute::Binding;

use crate::work::{self, tables};
use certensor_syntax::Function;
use rug::Rational;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A term. Equal structure gives the same one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

/// A name for a number, or for a family of numbers that is indexed by integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(u32);

/// The sets of numbers that a term is known to lie in by its form, each within the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "they are their names")]
pub enum Sort {
    Truth,
    Integer,
    Real,
    Complex,
}

/// What a name stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    /// How hints write it.
    pub name: String,
    /// Where its values lie.
    pub sort: Sort,
    /// How many indices it takes.
    pub arity: usize,
    /// For a *digit*, the number of its values 0, 1, ... Only digits are enumerated.
    pub radix: Option<u32>,
}

/// How a binder combines the values of its body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the plain ones are their names")]
pub enum Fold {
    Sum,
    Product,
    All,
    /// Not a number, but the rows of the matrix under a [`Op::Rank`].
    Rows,
    /// Its columns.
    Columns,
}

/// What a term does with its operands. A binder binds in its first operand only.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A fraction.
    Number(Rational),
    /// The imaginary unit.
    I,
    /// Pi.
    Pi,
    /// The value of a name. The operands are its indices.
    Name(Var),
    /// A sum.
    Add,
    /// A product.
    Mul,
    /// `[x, y]`: `exp(y*log(x))`. A power of 0 is 0, except that `0^0` is 1.
    Pow,
    /// `[x]`: a function, by its [`definition`]. `floor` looks at the real part.
    Apply(Function),
    /// `[a, b]`: `a - b*floor(a/b)`.
    Modulo,
    /// `[n]`: `n!` for a natural number, and else 0.
    Factorial,
    /// `[n, k]`: the binomial coefficient for integers with `0 <= k <= n`, and else 0.
    Binomial,
    /// `[k, items...]`: the item at the place `k`, or 0 if there is none.
    Select,
    /// `[condition, a, b]`.
    If,
    /// `[a, b]`.
    Equal,
    /// `[a, b]`: whether the real part of `a` is below that of `b`.
    Less,
    /// `[truth]`.
    Not,
    /// A conjunction.
    And,
    /// `[truth]`: that truth, marked as one that fails only at a pole.
    Pole,
    /// `[body]`, over all values of some digits.
    Fold(Fold, Vec<Var>),
    /// `[body, radix, lengths...]`, over the integers `0 <= k < radix`. With lengths it runs over all families of such
    /// integers whose indices lie below those, and which are 0 elsewhere.
    Over(Fold, Var),
    /// `[entry, length, side, row, column]`: an entry of the product, over the sites `0 <= k < length` in order, of the
    /// matrices with that side and the `entry` at `(a, b)`. It binds `[k, a, b]`, and is 0 outside the matrix.
    Chain([Var; 3]),
    /// `[matrix]`: the determinant of a square matrix, which has one binder for its rows and one for its columns.
    Determinant,
    /// `[matrix, row, column]`: an entry of its inverse, or 0 if there is none.
    Inverse,
    /// `[matrix]`: its rank. The entry stands under binders of [`Fold::Rows`], then of [`Fold::Columns`].
    Rank,
    /// `[matrix, k]`, with a square matrix as under a rank: its eigenvalue at the place `k`, or 0 if there is none. They
    /// count with multiplicity, and rise by real part and then by imaginary part.
    Eigenvalue,
    /// `[matrix]`: from the least real part of an eigenvalue to the next different one, or 0 if there is none.
    Gap,
    /// `[matrix, row, column]`: an entry of its exponential, or 0 if there is none.
    Exponential,
    /// `[x]`: whether `x` stays bounded as a real name falls to 0.
    Bounded(Var),
    /// The entries of two lists of square matrices of this side: whether one change of basis takes one to the other.
    Similar(usize),
}

/// The outermost operation of a term.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Node {
    /// What it does.
    pub op: Op,
    /// To what.
    pub operands: Vec<Term>,
}

impl Node {
    /// Both, to be matched.
    pub fn parts(&self) -> (&Op, &[Term]) {
        (&self.op, &self.operands)
    }
}

impl Op {
    /// The name whose value it is.
    pub fn name(&self) -> Option<&Var> {
        if let Op::Name(var) = self { Some(var) } else { None }
    }

    /// The names that it binds.
    pub fn bound(&self) -> &[Var] {
        match self {
            Op::Fold(_, digits) => digits,
            Op::Over(_, var) | Op::Bounded(var) => std::slice::from_ref(var),
            Op::Chain(vars) => vars,
            _ => &[],
        }
    }
}

struct Entry {
    node: Rc<Node>,
    sort: Sort,
    /// The integer that it is written as, if that is short.
    integer: Option<i64>,
    /// The free names, and the digits among them, oldest first.
    free: Rc<[Var]>,
    digits: Rc<[Var]>,
}

/// The terms and names of a session.
#[derive(Default)]
pub(crate) struct Store {
    entries: Vec<Entry>,
    known: FxHashMap<Rc<Node>, Term>,
    integers: FxHashMap<i64, Term>,
    variables: Vec<Rc<Variable>>,
    named: FxHashMap<Rc<Variable>, Var>,
}

impl Store {
    /// Makes the terms that [`Term::ZERO`] and [`Term::ONE`] refer to.
    pub fn start() {
        assert_eq!([0, 1].map(Term::from), [Term::ZERO, Term::ONE]);
    }

    /// The names that `select` lists for the operands of `node`, less those that it binds.
    fn free_in(&self, node: &Node, select: impl Fn(&Entry) -> &Rc<[Var]>, own: Option<Var>) -> Rc<[Var]> {
        let sets = || node.operands.iter().map(|operand| select(&self.entries[operand.0 as usize]));
        let mut free = Vec::from_iter(own);
        for (place, set) in sets().enumerate() {
            free.extend(set.iter().filter(|var| place > 0 || !node.op.bound().contains(var)));
        }
        free.sort();
        free.dedup();
        sets().find(|set| set[..] == free).cloned().unwrap_or_else(|| free.into())
    }
}

impl Var {
    /// A name that no term has yet.
    pub fn fresh(sort: Sort, arity: usize) -> Var {
        Var::add(Variable { name: String::new(), sort, arity, radix: None }.into())
    }

    /// A fresh digit.
    pub fn digit(radix: u32) -> Var {
        Var::add(Variable { name: String::new(), sort: Sort::Integer, arity: 0, radix: Some(radix) }.into())
    }

    /// The one name that is written so and has this sort and arity.
    pub fn named(name: String, sort: Sort, arity: usize) -> Var {
        Var::interned(Variable { name, sort, arity, radix: None }.into())
    }

    /// The one name of the same kind that is written so.
    pub fn renamed(self, name: String) -> Var {
        Var::interned(Variable { name, ..Variable::clone(&self.variable()) }.into())
    }

    fn interned(variable: Rc<Variable>) -> Var {
        tables(|tables| tables.terms.named.get(&variable).copied()).unwrap_or_else(|| {
            let var = Var::add(variable.clone());
            tables(|tables| *tables.terms.named.entry(variable).or_insert(var))
        })
    }

    /// A fresh name of the same kind.
    pub fn renewed(self) -> Var {
        Var::add(Variable { name: String::new(), ..Variable::clone(&self.variable()) }.into())
    }

    fn add(variable: Rc<Variable>) -> Var {
        work::spend(1);
        tables(|tables| {
            tables.terms.variables.push(variable);
            Var(tables.terms.variables.len() as u32 - 1)
        })
    }

    /// What it stands for.
    pub fn variable(self) -> Rc<Variable> {
        tables(|tables| tables.terms.variables[self.0 as usize].clone())
    }

    /// The number of a digit's values.
    pub fn radix(self) -> Option<u32> {
        tables(|tables| tables.terms.variables[self.0 as usize].radix)
    }

    /// Its place in the order in which names were made.
    pub fn number(self) -> usize {
        self.0 as usize
    }

    /// Its value at some indices.
    pub fn at(self, indices: &[Term]) -> Term {
        Term::new(Op::Name(self), indices.to_vec())
    }

    /// The value of a name that takes no indices.
    pub fn term(self) -> Term {
        self.at(&[])
    }
}

impl Term {
    /// 0, and falsity.
    pub const ZERO: Term = Term(0);
    /// 1, and truth.
    pub const ONE: Term = Term(1);

    fn intern(node: Node) -> Term {
        let bits = if let Op::Number(value) = &node.op { crate::number::bits(value) } else { 0 };
        work::spend(1 + node.operands.len() / 4 + bits / 256);
        if let Some(known) = tables(|tables| tables.terms.known.get(&node).copied()) {
            return known;
        }
        let (sort, node) = (build::sort_of(&node), Rc::new(node));
        let own = if let Op::Name(var) = node.op { Some(var) } else { None };
        let integer =
            if let Op::Number(value) = &node.op { value.numer().to_i64().filter(|_| value.is_integer()) } else { None };
        let own_digit = own.filter(|var| var.radix().is_some());
        let (term, names) = tables(|tables| {
            let store = &mut tables.terms;
            let free = store.free_in(&node, |entry| &entry.free, own);
            let digits = store.free_in(&node, |entry| &entry.digits, own_digit);
            let (term, names) = (Term(store.entries.len() as u32), free.len());
            store.entries.push(Entry { node: node.clone(), sort, integer, free, digits });
            store.known.insert(node, term);
            (term, names)
        });
        work::spend(1 + names / 16);
        term
    }

    fn entry<T>(self, read: impl FnOnce(&Entry) -> T) -> T {
        tables(|tables| read(&tables.terms.entries[self.0 as usize]))
    }

    /// Its outermost operation.
    pub fn node(self) -> Rc<Node> {
        self.entry(|entry| entry.node.clone())
    }

    /// Where its values lie.
    pub fn sort(self) -> Sort {
        self.entry(|entry| entry.sort)
    }

    /// Its free names, oldest first.
    pub fn free(self) -> Rc<[Var]> {
        self.entry(|entry| entry.free.clone())
    }

    /// The digits among its free names.
    pub fn digits(self) -> Rc<[Var]> {
        self.entry(|entry| entry.digits.clone())
    }

    /// Whether a name is free in it.
    pub fn mentions(self, var: Var) -> bool {
        self.entry(|entry| entry.free.binary_search(&var).is_ok())
    }

    /// Whether it is written as a fraction.
    pub fn is_number(self) -> bool {
        self.entry(|entry| matches!(entry.node.op, Op::Number(_)))
    }

    /// The fraction that it is written as.
    pub fn as_number(self) -> Option<Rational> {
        self.entry(|entry| if let Op::Number(value) = &entry.node.op { Some(value.clone()) } else { None })
    }

    /// The integer that it is written as, if that is short.
    pub fn as_integer(self) -> Option<i64> {
        self.entry(|entry| entry.integer)
    }

    /// The natural number that it is written as, if that is below 2^32.
    pub fn as_count(self) -> Option<usize> {
        u32::try_from(self.as_integer()?).ok().map(|count| count as usize)
    }

    /// An integer.
    pub fn integer(value: i64) -> Term {
        tables(|tables| tables.terms.integers.get(&value).copied()).unwrap_or_else(|| {
            let term = Rational::from(value).into();
            tables(|tables| *tables.terms.integers.entry(value).or_insert(term))
        })
    }

    /// Its subterms, itself included, each once and parents first.
    pub fn subterms(self) -> Vec<Term> {
        let (mut seen, mut found, mut pending) = (rustc_hash::FxHashSet::default(), Vec::new(), vec![self]);
        while let Some(term) = pending.pop() {
            work::spend(1);
            if seen.insert(term) {
                found.push(term);
                pending.extend(term.node().operands.iter().rev());
            }
        }
        found
    }
}

/// Each list of numbers below `radices`, the last changing fastest.
pub fn tuples(radices: Vec<usize>) -> impl Iterator<Item = Vec<usize>> {
    let first = (!radices.contains(&0)).then(|| vec![0; radices.len()]);
    std::iter::successors(first, move |tuple| {
        work::spend(1);
        let place = (0..tuple.len()).rfind(|&place| tuple[place] + 1 < radices[place])?;
        let mut next = tuple.clone();
        next[place] += 1;
        next[place + 1..].fill(0);
        Some(next)
    })
}

/// The number of values of each digit.
pub fn radices(digits: &[Var]) -> Vec<usize> {
    digits.iter().map(|digit| digit.radix().expect("it is a digit") as usize).collect()
}
