//! The forms that a term can have.

use super::{Sparse, Term, Var};
use crate::number::{Function, Rational};
use smallvec::SmallVec;
use std::num::NonZeroU64;
use std::rc::Rc;

/// A function of a square matrix whose entries are all found at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MatrixFunction {
    /// Its inverse.
    Inverse,
    /// Its product with itself, with so many factors.
    Power(NonZeroU64),
    /// Its exponential.
    Exponential,
    /// Its eigenvalues, which rise by real part and then by imaginary part.
    Eigenvalues,
}

/// How two numbers are compared. An order looks at real parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "they are their names")]
pub enum Relation {
    Equal,
    Less,
    LessOrEqual,
}

impl Relation {
    /// Whether the relation holds between two numbers in this order.
    pub fn holds(self, order: std::cmp::Ordering) -> bool {
        match self {
            Relation::Equal => order.is_eq(),
            Relation::Less => order.is_lt(),
            Relation::LessOrEqual => order.is_le(),
        }
    }
}

/// How a binder combines the values of its body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "they are their names")]
pub enum Fold {
    Sum,
    Product,
    All,
    Max,
}

/// The forms of term.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// A fraction.
    Number(Rational),
    /// The imaginary unit.
    I,
    /// Pi.
    Pi,
    /// A continuous parameter, by its id.
    Parameter(u32),
    /// The value of a finite variable.
    Variable(Var),
    /// The item at a position, or 0 if there is none.
    Select(Term, Rc<[Term]>),
    /// The entry of a [packed](super::Packed) array, by its number, at one index for each axis; 0 if there is none.
    Packed(u32, Rc<[Term]>),
    /// A sum, its rational part first.
    Add(Rc<[Term]>),
    /// A product, its rational part first.
    Mul(Rc<[Term]>),
    /// A principal power.
    Pow(Term, Term),
    /// A function of one number.
    Apply(Function, Term),
    /// The factorial of a natural number.
    Factorial(Term),
    /// `binomial(n, k)` for integers.
    Binomial(Term, Term),
    /// The greatest of some real numbers.
    Max(Rc<[Term]>),
    /// A comparison.
    Compare(Relation, Term, Term),
    /// Negation.
    Not(Term),
    /// Conjunction.
    And(Rc<[Term]>),
    /// A condition, the value where it holds and the value elsewhere.
    If(Term, Term, Term),
    /// A truth on which the meaning of a claim depends, with the index of the message for its failure.
    Require(u32, Term),
    /// The body combined over all values of the variables.
    Fold(Fold, Rc<[Var]>, Term),
    /// Not a number, but the operand of the forms below: row variables, column variables, and the entry.
    Matrix(Rc<[Var]>, Rc<[Var]>, Term),
    /// The rank of a matrix.
    Rank(Term),
    /// The determinant of a square matrix.
    Determinant(Term),
    /// The entry at a row-major position of a function of a square matrix.
    Of(MatrixFunction, Term, Term),
    /// Whether two stacks of square matrices, one above the other, are simultaneously similar.
    Similar(Term, Term),
    /// A sparse matrix, or something found from one.
    Sparse(Sparse, Rc<[Term]>),
}

impl Node {
    /// The variables that it binds.
    pub fn bound(&self) -> Vec<Var> {
        match self {
            Node::Fold(_, variables, _) => variables.to_vec(),
            Node::Matrix(rows, columns, _) => [&rows[..], columns].concat(),
            _ => Vec::new(),
        }
    }

    /// The direct subterms.
    pub fn children(&self) -> SmallVec<[Term; 4]> {
        match self {
            Node::Number(_) | Node::I | Node::Pi | Node::Parameter(_) | Node::Variable(_) => SmallVec::new(),
            Node::Select(index, items) => std::iter::once(*index).chain(items.iter().copied()).collect(),
            Node::Add(items) | Node::Mul(items) | Node::Max(items) | Node::And(items) => SmallVec::from_slice(items),
            Node::Sparse(_, parts) | Node::Packed(_, parts) => SmallVec::from_slice(parts),
            Node::Apply(_, a)
            | Node::Factorial(a)
            | Node::Not(a)
            | Node::Require(_, a)
            | Node::Fold(_, _, a)
            | Node::Matrix(_, _, a)
            | Node::Rank(a)
            | Node::Determinant(a) => SmallVec::from_slice(&[*a]),
            Node::Pow(a, b)
            | Node::Binomial(a, b)
            | Node::Compare(_, a, b)
            | Node::Of(_, a, b)
            | Node::Similar(a, b) => SmallVec::from_slice(&[*a, *b]),
            Node::If(a, b, c) => SmallVec::from_slice(&[*a, *b, *c]),
        }
    }
}
