//! The tree of a claims file, with every name resolved.
//!
//! Local names are slots in a stack that starts empty in each definition or statement. A definition's parameters come
//! first; each name that a `for` or `where` binds takes the next slot, until its comprehension ends.

use super::{Formula, Function};
use rug::Rational;
use std::hash::{Hash, Hasher};

/// A range of bytes in one of the program's sources.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// Index of the source.
    pub source: u32,
    /// First byte.
    pub start: u32,
    /// One past the last byte.
    pub end: u32,
}

/// `let name(parameters) = body where ...`.
#[derive(Clone, Debug)]
pub struct Definition {
    /// Its name.
    pub name: String,
    /// Where the name is written.
    pub span: Span,
    /// Empty for a plain value.
    pub parameters: Vec<String>,
    /// The `where` clauses that follow the body.
    pub clauses: Vec<Clause>,
    /// What it stands for.
    pub body: Expr,
}

/// What a statement asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// Expected to be proved.
    Claim,
    /// Expected to be refuted.
    Refute,
    /// A value for reports.
    Show,
}

/// A `claim`, `refute` or `show`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Statement {
    /// Its keyword.
    pub role: Role,
    /// Its name.
    pub name: String,
    /// The comment lines directly above it.
    pub description: String,
    /// The whole statement.
    pub span: Span,
    /// The clauses before the colon, then each `where` that follows the body.
    pub clauses: Vec<Clause>,
    /// The truth or value.
    pub body: Expr,
    /// The claims after `using`.
    pub lemmas: Vec<Lemma>,
}

/// A claim further up or in an imported file, which [`crate::Program::lemma`] finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lemma {
    pub(crate) source: u32,
    pub(crate) place: usize,
}

/// One clause of a statement or comprehension.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Clause {
    /// `for x in domain`. Two or more names unpack each element.
    For(Vec<String>, Expr),
    /// `if truth`.
    If(Expr),
    /// `where x = value`.
    Where(String, Expr),
}

impl Clause {
    pub(crate) fn expr_mut(&mut self) -> &mut Expr {
        let (Clause::For(_, expr) | Clause::If(expr) | Clause::Where(_, expr)) = self;
        expr
    }

    /// The names that it binds, if it is a `for`.
    pub fn names(&self) -> &[String] {
        if let Clause::For(names, _) = self { names } else { &[] }
    }
}

/// An expression and its place. The place takes no part in equality.
#[derive(Clone, Debug)]
pub struct Expr {
    /// What it is.
    pub kind: ExprKind,
    /// Where it is written.
    pub span: Span,
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
    }
}

impl Eq for Expr {}

impl Hash for Expr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.kind.hash(state);
    }
}

impl Expr {
    /// Whether it is the literal 0, which can be compared with any array.
    pub fn is_zero(&self) -> bool {
        matches!(&self.kind, ExprKind::Number(value) if value.is_zero())
    }

    /// Visits each expression that is directly inside this one.
    pub fn for_each_child(&mut self, mut visit: impl FnMut(&mut Expr)) {
        use ExprKind::*;
        match &mut self.kind {
            Number(_) | Imaginary(_) | Pi | Continuum(_) | Integers | Local(_) | Load(..) | Undefined(_) => {}
            Derived(_, list) => list.iter_mut().for_each(visit),
            Order(order) => order.clauses.iter_mut().map(Clause::expr_mut).chain(&mut order.parts).for_each(visit),
            Exists(_, whole) => whole.clauses.iter_mut().map(Clause::expr_mut).chain([&mut whole.body]).for_each(visit),
            Defined(_, list) | Call(_, list) | Einsum(_, list) | And(list) | Or(list) | Array(list) | Set(list) => {
                list.iter_mut().for_each(visit)
            }
            Reduce(_, terms) | Operator(terms) | ArrayOf(terms) | SetOf(terms) => {
                terms.clauses.iter_mut().map(Clause::expr_mut).chain([&mut terms.body]).for_each(visit)
            }
            Diff(body, variable, order) => [body, variable].into_iter().chain(order).for_each(|child| visit(child)),
            Negate(operand) | Not(operand) => visit(operand),
            Arithmetic(first, run) => {
                [&mut **first].into_iter().chain(run.iter_mut().map(|step| &mut step.1)).for_each(visit)
            }
            Compare(first, run) => {
                [&mut **first].into_iter().chain(run.iter_mut().map(|step| &mut step.1)).for_each(visit)
            }
            Within(parts) => parts.iter_mut().for_each(visit),
            Conditional(branches, otherwise) => {
                branches.iter_mut().flat_map(|(truth, value)| [truth, value]).chain([&mut **otherwise]).for_each(visit)
            }
            Index(array, subscripts) => {
                visit(array);
                for subscript in subscripts {
                    match subscript {
                        Subscript::At(index) => visit(index),
                        Subscript::Slice(from, to) => from.iter_mut().chain(to).for_each(&mut visit),
                    }
                }
            }
        }
    }
}

/// The forms of expression. Runs of operators are flat, so a sum of 100,000 terms is not deep.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ExprKind {
    /// `3`, `0.1`, `1e-30`. One that is built may be any fraction.
    Number(Rational),
    /// `2j`, and `i`.
    Imaginary(Rational),
    /// `pi`.
    Pi,
    /// `Real`, `Positive` or `Complex`.
    Continuum(Continuum),
    /// `Integer`.
    Integers,
    /// A parameter, or a name bound by a clause, by its slot.
    Local(usize),
    /// A definition by its index in the program, with as many arguments as it has parameters.
    Defined(usize, Vec<Expr>),
    /// A built-in function with a number of arguments that it accepts.
    Call(Builtin, Vec<Expr>),
    /// A built-in function that the language defines, with as many arguments as it has parameters.
    Derived(Box<Formula>, Vec<Expr>),
    /// `undefined("why")`.
    Undefined(String),
    /// `for t -> 0: a == b + O(g)`. It is only ever the whole body of a claim.
    Order(Box<Order>),
    /// The whole of a claim that begins with `exists`: how many clauses come before its first `for`, and the same claim
    /// with `for` in the place of each `exists`. The statement around it has no clauses.
    Exists(usize, Box<Statement>),
    /// `sum(body clauses)` and its like.
    Reduce(Reduction, Box<Comprehension>),
    /// `operator(terms for s in D^N if guard)`.
    Operator(Box<Comprehension>),
    /// `diff(body, x, order)`, where `x` is a `Local` or a `Defined` without arguments.
    Diff(Box<Expr>, Box<Expr>, Option<Box<Expr>>),
    /// `einsum("ij,jk->ik", A, B)`.
    Einsum(String, Vec<Expr>),
    /// `load("w.npz", "W")`.
    Load(String, Option<String>),
    /// `-x`.
    Negate(Box<Expr>),
    /// A first operand, then operators of one precedence applied from left to right.
    Arithmetic(Box<Expr>, Vec<(Operator, Expr)>),
    /// A chain of comparisons.
    Compare(Box<Expr>, Vec<(Comparison, Expr)>),
    /// `a == b within eps`.
    Within(Box<[Expr; 3]>),
    /// `not x`.
    Not(Box<Expr>),
    /// `a and b and ...`.
    And(Vec<Expr>),
    /// `a or b or ...`.
    Or(Vec<Expr>),
    /// `a if p else b if q else c`: each condition with its value, then the last value.
    Conditional(Vec<(Expr, Expr)>, Box<Expr>),
    /// `[a, b]`.
    Array(Vec<Expr>),
    /// `[body clauses]`.
    ArrayOf(Box<Comprehension>),
    /// `{a, b}`.
    Set(Vec<Expr>),
    /// `{body clauses}`.
    SetOf(Box<Comprehension>),
    /// `A[j, a:b]`.
    Index(Box<Expr>, Vec<Subscript>),
}

/// A body under clauses, the first of which is a `for`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Comprehension {
    /// The clauses, outermost first.
    pub clauses: Vec<Clause>,
    /// The value for each case.
    pub body: Expr,
}

/// That `abs(a - b)/g` is defined and bounded as a name tends to a limit.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Order {
    /// The name, which takes the next slot.
    pub name: String,
    /// Where it tends, through positive numbers.
    pub limit: Limit,
    /// The `where` clauses after it.
    pub clauses: Vec<Clause>,
    /// `a`, `b` and `g`. In `a == O(g)`, `b` is 0.
    pub parts: [Expr; 3],
}

/// Where a name tends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "they are their names")]
pub enum Limit {
    Zero,
    Infinity,
}

/// A domain of complex matrices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "they are their names")]
pub enum MatrixKind {
    Hermitian,
    Unitary,
    Isometry,
    Projector,
    Invertible,
    Density,
}

/// One position between square brackets.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Subscript {
    /// `j`.
    At(Expr),
    /// `a:b`, with either end optional.
    Slice(Option<Expr>, Option<Expr>),
}

/// A continuous domain with a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "they are their names")]
pub enum Continuum {
    Real,
    Positive,
    Complex,
}

/// A binary operator on numbers, arrays or domains.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the plain ones are their names")]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Modulo,
    /// `@`.
    MatrixProduct,
    /// `^`.
    Power,
    /// `**`, which is `^` except that arrays refuse it.
    StarPower,
}

/// How tightly a form binds, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Conditional,
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Unary,
    Power,
    Atom,
}

impl Operator {
    pub(crate) fn level(self) -> Level {
        match self {
            Operator::Add | Operator::Subtract => Level::Sum,
            Operator::Power | Operator::StarPower => Level::Power,
            _ => Level::Product,
        }
    }
}

/// A comparison operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "they are their names")]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// A function that folds many values into one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "they are their names")]
pub enum Reduction {
    Sum,
    Prod,
    All,
    Any,
    Min,
    Max,
    Kron,
}

/// A built-in function of values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the plain ones are their names")]
pub enum Builtin {
    /// A function of one number.
    Scalar(Function),
    /// Over an array's first axis; `min`, `max` and `kron` also over two or more arguments.
    Reduce(Reduction),
    Asech,
    Factorial,
    Binomial,
    Range,
    Interval,
    AtLeast,
    Trace,
    Transpose,
    Dagger,
    Eye,
    Inv,
    Det,
    Rank,
    Len,
    Diag,
    Concat,
    Zeros,
    Reshape,
    Put,
    Proportional,
    Similar,
    On,
    Basis,
    Energy,
    Ground,
    Overlap,
    Norm,
    Expm,
    Eigenvalues,
    RankMod,
    /// The matrices of a kind, with so many rows and columns.
    Matrices(MatrixKind),
}
