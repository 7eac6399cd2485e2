//! What the form of a term shows about its values, wherever it is defined.

use super::{Fold, MatrixFunction, Node, Sparse, Term, Terms};
use crate::algebra::Region;
use crate::number::{Function, Rational};
use std::cmp::Ordering;

/// Each field is true only if that holds for all values of the variables and parameters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are their names")]
pub struct Facts {
    pub real: bool,
    pub integer: bool,
    pub nonnegative: bool,
    pub nonzero: bool,
}

impl Facts {
    pub(super) const NONE: Facts = Facts { real: false, integer: false, nonnegative: false, nonzero: false };
    pub(super) const REAL: Facts = Facts { real: true, ..Facts::NONE };
    const POSITIVE: Facts = Facts { nonnegative: true, nonzero: true, ..Facts::REAL };
    pub(super) const NATURAL: Facts = Facts { integer: true, nonnegative: true, ..Facts::REAL };

    /// Real and above 0.
    pub fn positive(self) -> bool {
        self.nonnegative && self.nonzero
    }

    fn and(self, other: Facts) -> Facts {
        Facts {
            real: self.real && other.real,
            integer: self.integer && other.integer,
            nonnegative: self.nonnegative && other.nonnegative,
            nonzero: self.nonzero && other.nonzero,
        }
    }
}

impl Terms {
    /// The facts that all of `terms` share. Each is kept by products, and by a choice among them.
    fn shared_facts(&self, terms: &[Term]) -> Facts {
        terms.iter().fold(Facts { integer: true, ..Facts::POSITIVE }, |facts, &term| facts.and(self.facts(term)))
    }

    fn sum_facts(&self, terms: &[Term]) -> Facts {
        let shared = self.shared_facts(terms);
        Facts { nonzero: shared.nonnegative && terms.iter().any(|&term| self.facts(term).nonzero), ..shared }
    }

    pub(super) fn derive_facts(&self, node: &Node) -> Facts {
        match node {
            Node::Number(value) => Facts {
                real: true,
                integer: value.is_integer(),
                nonnegative: value.sign() != Ordering::Less,
                nonzero: !value.is_zero(),
            },
            Node::I => Facts { nonzero: true, ..Facts::NONE },
            Node::Pi => Facts::POSITIVE,
            Node::Parameter(id) => match &self.parameter(*id).region {
                Region::Complex => Facts::NONE,
                Region::Real { lower: Some(bound), .. } if bound.value >= Rational::ZERO => {
                    Facts { nonzero: bound.strict || !bound.value.is_zero(), ..Facts::POSITIVE }
                }
                Region::Real { .. } => Facts::REAL,
            },
            Node::Select(_, items) | Node::Mul(items) | Node::Max(items) => self.shared_facts(items),
            Node::If(_, a, b) => self.shared_facts(&[*a, *b]),
            Node::Packed(array, _) => self.packed(*array).facts,
            Node::Add(items) => {
                let facts = self.sum_facts(items);
                Facts { nonzero: facts.nonzero || self.has_no_algebraic_zero(node), ..facts }
            }
            Node::Fold(Fold::Sum, _, body) => self.sum_facts(&[*body]),
            Node::Fold(_, _, body) => self.facts(*body),
            Node::Pow(base, exponent) => self.power_facts(*base, *exponent),
            Node::Apply(function, argument) => {
                let facts = function_facts(*function, self.facts(*argument));
                Facts { nonzero: facts.nonzero || self.has_no_algebraic_zero(node), ..facts }
            }
            Node::Sparse(form, parts) => form.facts(parts.iter().map(|&part| self.facts(part))),
            Node::Factorial(_) => Facts { nonzero: true, ..Facts::NATURAL },
            Node::Variable(_)
            | Node::Binomial(..)
            | Node::Compare(..)
            | Node::Not(_)
            | Node::And(_)
            | Node::Require(..)
            | Node::Rank(_)
            | Node::Similar(..) => Facts::NATURAL,
            Node::Of(MatrixFunction::Eigenvalues, ..) => Facts::NONE,
            Node::Matrix(_, _, entry)
            | Node::Determinant(entry)
            | Node::Of(MatrixFunction::Inverse | MatrixFunction::Power(_) | MatrixFunction::Exponential, entry, _) => {
                Facts { real: self.facts(*entry).real, ..Facts::NONE }
            }
        }
    }

    /// Whether the node is algebraic if its operands are.
    pub(super) fn keeps_algebraic(&self, node: &Node) -> bool {
        use Function::*;
        match node {
            Node::Number(_) | Node::I | Node::Variable(_) | Node::Select(..) | Node::Packed(..) => true,
            Node::Add(_) | Node::Mul(_) | Node::Fold(..) | Node::Sparse(Sparse::Digit { .. }, _) => true,
            Node::If(..) | Node::Compare(..) | Node::Not(_) | Node::And(_) => true,
            Node::Apply(function, _) => matches!(function, Sqrt | Abs | Re | Im | Conj | Floor),
            Node::Pow(_, exponent) => self.as_number(*exponent).is_some() || self.facts(*exponent).integer,
            _ => false,
        }
    }

    /// Whether it is `cos(x)`, `cosh(x)` or `1 + exp(x)` of an algebraic x. Their zeros are odd multiples of `pi/2`,
    /// `i pi/2` and `i pi`, and pi is not algebraic (Lindemann).
    fn has_no_algebraic_zero(&self, node: &Node) -> bool {
        let argument = match node {
            Node::Apply(Function::Cos | Function::Cosh, x) => *x,
            Node::Add(items) if let [Term::ONE, other] = items[..] => match *self.node(other) {
                Node::Apply(Function::Exp, x) => x,
                _ => return false,
            },
            _ => return false,
        };
        self.entry(argument).is_algebraic
    }

    fn power_facts(&self, base: Term, exponent: Term) -> Facts {
        let is_even = self.as_number(exponent).and_then(Rational::to_i64).is_some_and(|n| n % 2 == 0);
        let (base, exponent) = (self.facts(base), self.facts(exponent));
        let nonnegative = base.nonnegative && exponent.real || base.real && is_even;
        Facts {
            real: nonnegative || base.real && exponent.integer,
            integer: base.integer && exponent.integer && exponent.nonnegative,
            nonnegative,
            nonzero: base.nonzero,
        }
    }
}

fn function_facts(function: Function, x: Facts) -> Facts {
    use Function::*;
    match function {
        Exp | Cosh if x.real => Facts::POSITIVE,
        Exp => Facts { nonzero: true, ..Facts::NONE },
        Sqrt => Facts { real: x.nonnegative, integer: false, ..x },
        Log if x.nonnegative => Facts::REAL,
        Sin | Cos | Tan if x.real => Facts::REAL,
        // On the real line these keep the sign of their argument.
        Sinh | Tanh | Atan | Asinh if x.real => Facts { integer: false, ..x },
        Abs => Facts { real: true, nonnegative: true, ..x },
        Conj => x,
        Arg | Re | Im => Facts::REAL,
        Floor => Facts { nonnegative: x.nonnegative, ..Facts::NATURAL },
        Log | Sin | Cos | Tan | Sinh | Cosh | Tanh | Asin | Acos | Atan | Asinh | Acosh | Atanh => Facts::NONE,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::number::{Ball, RealBall};

    const BITS: u32 = 128;

    /// Numbers of every kind that the facts tell apart, each as a term with all its facts and as a ball.
    fn operands(terms: &mut Terms) -> Vec<(Term, Ball)> {
        let fractions = [(-2, 1), (-1, 1), (-1, 2), (0, 1), (1, 2), (1, 1), (2, 1), (3, 1), (5, 2)];
        let mut operands = Vec::new();
        for value in fractions.map(|(numer, denom)| Rational::new(numer, denom)) {
            let (term, real) = (terms.number(value.clone()), Ball::from_rational(&value, BITS));
            let imaginary = Ball::new(RealBall::zero(), real.re().clone());
            operands.extend([(term, real), (terms.mul(&[term, Term::I]), imaginary)]);
        }
        operands
    }

    #[track_caller]
    fn assert_possible(terms: &Terms, node: Node, value: Ball) {
        let (facts, zero) = (terms.derive_facts(&node), Ball::zero());
        let floor = value.apply(Function::Floor, BITS);
        let is_negative = value.re().neg().is_positive();
        let holds = !value.is_finite()
            || !(facts.real && !value.im().overlaps(zero.re())
                || facts.integer && !value.overlaps(&floor)
                || facts.nonnegative && (is_negative || !facts.real)
                || facts.nonzero && value.overlaps(&zero));
        let operands: Vec<&Node> = node.children().into_iter().map(|operand| terms.node(operand)).collect();
        assert!(holds, "{facts:?} of {node:?} with {operands:?}");
    }

    #[test]
    fn no_fact_contradicts_a_value() {
        use Function::*;
        let mut terms = Terms::default();
        let operands = operands(&mut terms);
        for (a, x) in &operands {
            let circular = [Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh];
            for function in [Exp, Log, Sqrt, Abs, Arg, Re, Im, Conj, Floor].into_iter().chain(circular) {
                assert_possible(&terms, Node::Apply(function, *a), x.apply(function, BITS));
            }
            for (b, y) in &operands {
                assert_possible(&terms, Node::Pow(*a, *b), x.pow(y, BITS));
                assert_possible(&terms, Node::Add([*a, *b].into()), x.add(y, BITS));
                assert_possible(&terms, Node::Mul([*a, *b].into()), x.mul(y, BITS));
                assert_possible(&terms, Node::If(Term::ZERO, *a, *b), y.clone());
                assert_eq!(terms.facts(*a).positive(), x.is_real() && x.re().is_positive());
            }
        }
    }
}
