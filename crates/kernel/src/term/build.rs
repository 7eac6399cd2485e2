//! Constructors. They work out what is written in fractions, and what holds for all values of the operands.

use super::{Binding, Fold, Node, Op, Sort, Term, Var, tuples};
use crate::number::rational_power;
use certensor_syntax::Function;
use rug::Rational;

/// Longer sums and products stay nested, or definitions that each use the last twice would double in length.
const MAX_FLATTENED: usize = 16;
/// The most values of a binder, given as a number, for which it is written out.
const MAX_UNROLLED: usize = 1 << 16;

pub(super) fn sort_of(node: &Node) -> Sort {
    use Function::*;
    let widest = |terms: &[Term]| terms.iter().map(|term| term.sort()).max().unwrap_or(Sort::Truth);
    let are_truths = |terms: &[Term]| assert_eq!(widest(terms), Sort::Truth, "a truth is expected");
    match node.parts() {
        (Op::Number(value), _) if *value == 0 || *value == 1 => Sort::Truth,
        (Op::Number(value), _) if value.is_integer() => Sort::Integer,
        (Op::Number(_) | Op::Pi | Op::Gap | Op::Apply(Abs | Arg | Re | Im), _) => Sort::Real,
        (Op::Name(var), indices) => {
            assert!(widest(indices) <= Sort::Integer && indices.len() == var.variable().arity, "indices are expected");
            var.variable().sort
        }
        (Op::Add | Op::Mul | Op::Modulo | Op::Apply(Conj), operands) => widest(operands).max(Sort::Integer),
        (Op::Pow, [base, exponent]) if exponent.as_count().is_some() => base.sort().max(Sort::Integer),
        (Op::Pow, [base, exponent]) if exponent.sort() <= Sort::Integer => base.sort().max(Sort::Real),
        (Op::Pow, [base, exponent]) if base.as_number().is_some_and(|base| base > 0) => exponent.sort(),
        (Op::Apply(Exp | Sin | Cos | Tan | Sinh | Cosh | Tanh | Atan | Asinh), [x]) => x.sort().max(Sort::Real),
        (Op::Apply(Floor) | Op::Factorial | Op::Binomial | Op::Rank, _) => Sort::Integer,
        (Op::I | Op::Pow | Op::Apply(_) | Op::Eigenvalue | Op::Exponential, _) => Sort::Complex,
        (Op::Determinant | Op::Inverse, operands) => operands[0].sort().max(Sort::Real),
        (Op::Select, operands) => widest(&operands[1..]),
        (Op::If, operands) => {
            are_truths(&operands[..1]);
            widest(&operands[1..])
        }
        (Op::Equal | Op::Less | Op::Similar(_) | Op::Bounded(_), _) => Sort::Truth,
        (Op::Not | Op::And | Op::Pole, truths) => {
            are_truths(truths);
            Sort::Truth
        }
        (Op::Fold(Fold::All, _) | Op::Over(Fold::All, _), operands) => {
            are_truths(&operands[..1]);
            Sort::Truth
        }
        (Op::Fold(..) | Op::Over(..) | Op::Chain(_), operands) => operands[0].sort().max(Sort::Integer),
    }
}

impl Term {
    /// The term that `op` makes of `operands`.
    pub fn new(op: Op, operands: Vec<Term>) -> Term {
        match op {
            Op::Add => Term::sum(operands),
            Op::Mul => Term::product(operands),
            Op::And => Term::all(operands),
            Op::Fold(fold, digits) => Term::fold(fold, &digits, operands[0]),
            _ => simplified(&op, &operands).unwrap_or_else(|| Term::intern(Node { op, operands })),
        }
    }

    /// A sum.
    pub fn sum(terms: impl IntoIterator<Item = Term>) -> Term {
        let (constant, rest) = flattened(Op::Add, terms, Term::ZERO, i64::checked_add, |a, b| a + b);
        joined(Op::Add, constant, rest, Term::ZERO)
    }

    /// A product.
    pub fn product(terms: impl IntoIterator<Item = Term>) -> Term {
        let (constant, rest) = flattened(Op::Mul, terms, Term::ONE, i64::checked_mul, |a, b| a * b);
        if constant == Term::ZERO { constant } else { joined(Op::Mul, constant, rest, Term::ONE) }
    }

    /// A conjunction.
    pub fn all(truths: impl IntoIterator<Item = Term>) -> Term {
        let (mut seen, mut rest) = (rustc_hash::FxHashSet::default(), Vec::new());
        for truth in truths {
            if truth == Term::ZERO {
                return truth;
            }
            rest.extend((truth != Term::ONE && seen.insert(truth)).then_some(truth));
        }
        joined(Op::And, Term::ONE, rest, Term::ONE)
    }

    /// A disjunction.
    pub fn any(truths: impl IntoIterator<Item = Term>) -> Term {
        !Term::all(truths.into_iter().map(|truth| !truth))
    }

    /// Some terms, combined as a binder would.
    pub fn combined(fold: Fold, terms: impl IntoIterator<Item = Term>) -> Term {
        match fold {
            Fold::Sum => Term::sum(terms),
            Fold::Product => Term::product(terms),
            Fold::All => Term::all(terms),
            Fold::Rows | Fold::Columns => unreachable!("a matrix is not written out"),
        }
    }

    /// `body` combined over all values of `digits`.
    pub fn fold(fold: Fold, digits: &[Var], body: Term) -> Term {
        let distinct: rustc_hash::FxHashSet<Var> = digits.iter().copied().filter(|d| d.radix() > Some(0)).collect();
        assert!(distinct.len() == digits.len(), "distinct digits that have values are expected");
        let is_matrix = matches!(fold, Fold::Rows | Fold::Columns);
        let (used, idle): (Vec<Var>, Vec<Var>) = digits.iter().partition(|&&digit| is_matrix || body.mentions(digit));
        let inner = match body.node().parts() {
            _ if used.is_empty() && !is_matrix => body,
            // The outer digits are free in the body, so they differ from the inner ones.
            (Op::Fold(inner, more), operands) if *inner == fold && !is_matrix => {
                Term::intern(Node { op: Op::Fold(fold, [&used[..], more].concat()), operands: operands.to_vec() })
            }
            _ => Term::intern(Node { op: Op::Fold(fold, used), operands: vec![body] }),
        };
        let repeats = || Term::product(super::radices(&idle).into_iter().map(Term::count));
        match fold {
            Fold::Sum => repeats() * inner,
            Fold::Product => inner.pow(repeats()),
            _ => inner,
        }
    }

    /// `a() if self else b()`, without making a side that is seen not to be taken.
    pub(crate) fn choose_with(self, a: impl FnOnce() -> Term, b: impl FnOnce() -> Term) -> Term {
        self.choose(if self == Term::ZERO { self } else { a() }, if self == Term::ONE { self } else { b() })
    }

    /// A binder over digits with its body at each of their values. Any other term stays as it is.
    pub fn written_out(self) -> Term {
        if let Op::Fold(fold, _) = self.node().op { Term::combined(fold, self.instances()) } else { self }
    }

    /// The body of a binder over digits, at each of their values.
    pub(crate) fn instances(self) -> impl Iterator<Item = Term> {
        let (digits, body) = (self.node().op.bound().to_vec(), self.node().operands[0]);
        let each = tuples(super::radices(&digits)).map(|values| values.into_iter().map(Term::count));
        each.map(move |values| body.substitute(&Vec::from_iter(digits.iter().copied().zip(values))))
    }

    /// A count or a position.
    pub fn count(count: usize) -> Term {
        i64::try_from(count).map_or_else(|_| Rational::from(count).into(), Term::integer)
    }

    /// The imaginary unit.
    pub fn i() -> Term {
        Term::new(Op::I, Vec::new())
    }

    /// Pi.
    pub fn pi() -> Term {
        Term::new(Op::Pi, Vec::new())
    }

    /// `self^exponent`.
    pub fn pow(self, exponent: impl Into<Term>) -> Term {
        Term::new(Op::Pow, vec![self, exponent.into()])
    }

    /// `function(self)`.
    pub fn apply(self, function: Function) -> Term {
        Term::new(Op::Apply(function), vec![self])
    }

    /// `self % divisor`.
    pub fn modulo(self, divisor: Term) -> Term {
        Term::new(Op::Modulo, vec![self, divisor])
    }

    /// `items[self]`.
    pub fn select(self, items: impl IntoIterator<Item = Term>) -> Term {
        Term::new(Op::Select, [self].into_iter().chain(items).collect())
    }

    /// `a if self else b`.
    pub fn choose(self, a: Term, b: Term) -> Term {
        Term::new(Op::If, vec![self, a, b])
    }

    /// Whether `conclusion` holds if `self` does.
    pub fn implies(self, conclusion: Term) -> Term {
        self.choose(conclusion, Term::ONE)
    }

    /// `self == other`.
    pub fn equals(self, other: impl Into<Term>) -> Term {
        Term::new(Op::Equal, vec![self, other.into()])
    }

    /// `re(self) < re(other)`.
    pub fn less(self, other: impl Into<Term>) -> Term {
        Term::new(Op::Less, vec![self, other.into()])
    }

    /// `re(self) <= re(other)`.
    pub fn at_most(self, other: impl Into<Term>) -> Term {
        !other.into().less(self)
    }

    /// Whether it is real.
    pub fn is_real(self) -> Term {
        self.apply(Function::Im).equals(0)
    }

    /// Whether it is an integer.
    pub fn is_integer(self) -> Term {
        self.equals(self.apply(Function::Floor))
    }

    /// Whether it is an integer from 0 up and below `length`.
    pub fn is_index(self, length: Term) -> Term {
        Term::all([self.is_integer(), Term::ZERO.at_most(self), self.less(length)])
    }
}

/// The fractions among the operands of a sum or a product, combined in words or at length, and the other operands.
fn flattened(
    op: Op,
    terms: impl IntoIterator<Item = Term>,
    neutral: Term,
    in_words: fn(i64, i64) -> Option<i64>,
    at_length: fn(Rational, &Rational) -> Rational,
) -> (Term, Vec<Term>) {
    let (mut constant, mut rest) = (neutral, Vec::new());
    for term in terms {
        crate::work::spend(1);
        let node = term.node();
        let is_flattened = node.op == op && node.operands.len() <= MAX_FLATTENED;
        for &part in if is_flattened { &node.operands[..] } else { std::slice::from_ref(&term) } {
            match &part.node().op {
                Op::Number(_) if constant == neutral => constant = part,
                Op::Number(value) => {
                    let short = constant.as_integer().zip(part.as_integer()).and_then(|(a, b)| in_words(a, b));
                    let long = || at_length(constant.as_number().expect("it is one"), value).into();
                    constant = short.map_or_else(long, Term::integer)
                }
                _ => rest.push(part),
            }
        }
    }
    (constant, rest)
}

fn joined(op: Op, constant: Term, mut operands: Vec<Term>, neutral: Term) -> Term {
    if constant != neutral || operands.is_empty() {
        operands.insert(0, constant);
    }
    if let [only] = operands[..] { only } else { Term::intern(Node { op, operands }) }
}

fn simplified(op: &Op, operands: &[Term]) -> Option<Term> {
    use Function::{Abs, Conj, Floor, Im, Re};
    Some(match (op, operands) {
        (Op::Pow, [_, Term::ZERO] | [Term::ONE, _]) => Term::ONE,
        (Op::Pow, &[base, Term::ONE]) => base,
        (Op::Pow, [base, exponent]) => rational_power(&base.as_number()?, &exponent.as_number()?)?.into(),
        (Op::Apply(Re | Conj), &[x]) if x.sort() <= Sort::Real => x,
        (Op::Apply(Im), [x]) if x.sort() <= Sort::Real => Term::ZERO,
        (Op::Apply(Floor), &[x]) if x.sort() <= Sort::Integer => x,
        (Op::Apply(Floor), [x]) => x.as_number()?.floor().into(),
        (Op::Apply(Abs), [x]) => x.as_number()?.abs().into(),
        (Op::Modulo, &[a, b]) if a.is_number() && b.is_number() => a - b * (a / b).apply(Floor),
        (Op::Select, [place, items @ ..]) if place.is_number() => {
            place.as_count().and_then(|place| items.get(place).copied()).unwrap_or(Term::ZERO)
        }
        (Op::If, &[Term::ONE, a, _] | &[Term::ZERO, _, a] | &[a, Term::ONE, Term::ZERO]) => a,
        (Op::If, &[_, a, b]) if a == b => a,
        (Op::Equal, [a, b]) if a == b => Term::ONE,
        (Op::Equal, [a, b]) if a.is_number() && b.is_number() => Term::ZERO,
        (Op::Less, [a, b]) if let Some((a, b)) = a.as_integer().zip(b.as_integer()) => (a < b).into(),
        (Op::Less, [a, b]) => (a != b && a.as_number()? < b.as_number()?).into(),
        (Op::Not, &[truth @ (Term::ZERO | Term::ONE)]) => (truth == Term::ZERO).into(),
        (Op::Not, [truth]) if truth.node().op == Op::Not => truth.node().operands[0],
        (Op::Pole, [Term::ONE]) | (Op::Over(Fold::All, _), [Term::ONE, ..]) => Term::ONE,
        (&Op::Bounded(var), [x]) if !x.mentions(var) => Term::ONE,
        (Op::Over(Fold::Sum, _), [Term::ZERO, ..]) => Term::ZERO,
        (&Op::Over(fold @ (Fold::Sum | Fold::Product | Fold::All), var), &[body, radix, ref lengths @ ..]) => {
            let lengths = lengths.iter().copied().map(count_below).collect::<Option<_>>()?;
            unrolled(fold, var, body, count_below(radix)?, lengths)?
        }
        (&Op::Chain(vars), &[entry, length, side, row, column]) => {
            unrolled_chain(vars, entry, count_below(length)?, count_below(side)?, [row, column])?
        }
        _ => return None,
    })
}

/// How many integers from 0 up are below a bound that is written as a number, if they are few.
fn count_below(bound: Term) -> Option<usize> {
    bound.as_number()?.ceil().numer().max(&rug::Integer::ZERO).to_usize().filter(|&count| count <= MAX_UNROLLED)
}

/// A binder whose sizes are numbers: a family becomes digits, and an integer takes each of its values.
fn unrolled(fold: Fold, var: Var, body: Term, radix: usize, lengths: Vec<usize>) -> Option<Term> {
    if lengths.is_empty() {
        return Some(Term::combined(fold, (0..radix).map(|k| body.substitute(&[(var, Term::count(k))]))));
    }
    fn table(lengths: &[usize], sites: &[Var], radix: u32, digits: &mut Vec<Var>) -> Term {
        let Some((&length, rest)) = lengths.split_first() else {
            digits.push(Var::digit(radix));
            return digits[digits.len() - 1].term();
        };
        sites[0].term().select((0..length).map(|_| table(rest, &sites[1..], radix, digits)).collect::<Vec<_>>())
    }
    let (sites, mut digits) = (Vec::from_iter(lengths.iter().map(|_| Var::fresh(Sort::Integer, 0))), Vec::new());
    let value = table(&lengths, &sites, u32::try_from(radix).ok().filter(|&radix| radix > 0)?, &mut digits);
    Some(Term::fold(fold, &digits, body.bind(&[Binding { var, sites, value }])))
}

/// A product of a given number of matrices, as a sum over the bonds between them.
fn unrolled_chain([k, a, b]: [Var; 3], entry: Term, length: usize, side: usize, ends: [Term; 2]) -> Option<Term> {
    let bonds: Vec<Var> = (0..=length).map(|_| (side > 0).then(|| Var::digit(side as u32))).collect::<Option<_>>()?;
    let at =
        |site: usize| entry.substitute(&[(k, Term::count(site)), (a, bonds[site].term()), (b, bonds[site + 1].term())]);
    let ends = [bonds[0].term().equals(ends[0]), bonds[length].term().equals(ends[1])];
    let factors = tuples(vec![length]).map(|site| at(site[0])).chain(ends);
    Some(Term::fold(Fold::Sum, &bonds, Term::product(factors)))
}

conversion! { Term: |value: Rational| Term::intern(Node { op: Op::Number(value), operands: Vec::new() }) }
conversion! { Term: |value: i32| Term::integer(value.into()) }
conversion! { Term: |truth: bool| if truth { Term::ONE } else { Term::ZERO } }

operator! { Add::add for Term: |a, b: impl Into| Term::sum([a, b]) }
operator! { Sub::sub for Term: |a, b: impl Into| Term::sum([a, -b]) }
operator! { Mul::mul for Term: |a, b: impl Into| Term::product([a, b]) }
operator! { Div::div for Term: |a, b: impl Into| Term::product([a, b.pow(-1)]) }
operator! { Neg::neg for Term: |a| a * -1 }
operator! { Not::not for Term: |truth| Term::new(Op::Not, vec![truth]) }
