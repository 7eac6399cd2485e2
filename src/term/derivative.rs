//! Derivatives of terms, with the conditions under which the rules hold.

use super::{Fold, MatrixFunction, Node, Relation, Term, Terms};
use crate::budget::Budget;
use crate::number::Function;
use crate::number::slopes::{Divisor, algebraic_slope};
use rustc_hash::FxHashMap;

/// A derivative, and a truth under which the term is differentiable with that derivative.
///
/// The truth is sufficient and not necessary, and has a value wherever the term has. Where it holds, so has the slope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Smoothness {
    /// The derivative.
    pub slope: Term,
    /// Where it is right.
    pub holds: Term,
}

impl Terms {
    /// The derivative of `term` in `parameter`: along the real line if that is real, and the complex one otherwise.
    /// Once the budget is spent it holds nowhere.
    pub fn derivative(&mut self, term: Term, parameter: Term, budget: &Budget) -> Smoothness {
        let along_reals = self.facts(parameter).real;
        let done = [(parameter, Smoothness { slope: Term::ONE, holds: Term::ONE })].into_iter().collect();
        Differentiator { terms: self, along_reals, done, real: FxHashMap::default(), budget }.visit(term)
    }
}

const CONSTANT: Smoothness = Smoothness { slope: Term::ZERO, holds: Term::ONE };
const NO_RULE: Smoothness = Smoothness { slope: Term::ZERO, holds: Term::ZERO };

struct Differentiator<'a> {
    terms: &'a mut Terms,
    along_reals: bool,
    budget: &'a Budget,
    done: FxHashMap<Term, Smoothness>,
    real: FxHashMap<Term, Term>,
}

impl Differentiator<'_> {
    fn visit(&mut self, term: Term) -> Smoothness {
        if !self.terms.has_parameters(term) {
            return CONSTANT;
        }
        if let Some(&known) = self.done.get(&term) {
            return known;
        }
        if self.terms.poll(self.budget).is_err() {
            return NO_RULE;
        }
        let node = self.terms.node(term).clone();
        let parts: Vec<Smoothness> = node.children().into_iter().map(|child| self.visit(child)).collect();
        let is_constant = parts.iter().all(|part| part.slope == Term::ZERO && part.holds == Term::ONE);
        let result = if is_constant { CONSTANT } else { self.combine(term, &node, &parts) };
        self.done.insert(term, result);
        result
    }

    fn combine(&mut self, term: Term, node: &Node, parts: &[Smoothness]) -> Smoothness {
        let slopes: Vec<Term> = parts.iter().map(|part| part.slope).collect();
        let conditions: Vec<Term> = parts.iter().map(|part| part.holds).collect();
        let t = &mut *self.terms;
        let holds = t.where_evaluated(node, &conditions);
        let (slope, also) = match *node {
            Node::Add(_) => (t.add_collecting(&slopes), Term::ONE),
            Node::Mul(ref factors) => {
                let varying = (0..factors.len()).filter(|&k| slopes[k] != Term::ZERO);
                let products: Vec<Term> =
                    varying.map(|k| t.mul(&[&factors[..k], &[slopes[k]], &factors[k + 1..]].concat())).collect();
                (t.add(&products), Term::ONE)
            }
            Node::Pow(base, exponent) => self.power(term, base, exponent, &slopes),
            Node::Apply(function, argument) => self.function(term, function, argument, slopes[0]),
            Node::Select(index, _) if slopes[0] == Term::ZERO => (t.select(index, slopes[1..].into()), Term::ONE),
            Node::Compare(..) if slopes == [Term::ZERO; 2] => (Term::ZERO, Term::ONE),
            Node::Compare(relation, a, b) => (Term::ZERO, self.is_steady(relation, a, b)),
            Node::Require(_, truth) if let Node::Not(failure) = *t.node(truth) => {
                return Smoothness { slope: Term::ZERO, holds: self.stays_false(failure) };
            }
            Node::Not(_) | Node::And(_) | Node::Require(..) => (Term::ZERO, Term::ONE),
            Node::If(condition, ..) => (t.choose(condition, slopes[1], slopes[2]), Term::ONE),
            Node::Max(ref items) => {
                let (first, rest) = items.split_at(items.len() / 2);
                let (first, rest) = (t.max(first), t.max(rest));
                let first_wins = t.compare(Relation::Less, rest, first);
                let choice = t.choose(first_wins, first, rest);
                return self.visit(choice);
            }
            Node::Fold(fold, ref variables, body) => {
                return match fold {
                    Fold::Sum => Smoothness { slope: t.fold(Fold::Sum, variables, slopes[0]), holds },
                    Fold::All => Smoothness { slope: Term::ZERO, holds },
                    Fold::Product | Fold::Max if t.count(variables) <= 1 << 12 => {
                        let items = t.instances(body, variables);
                        let unrolled = if fold == Fold::Max { t.max(&items) } else { t.mul(&items) };
                        self.visit(unrolled)
                    }
                    Fold::Product | Fold::Max => NO_RULE,
                };
            }
            Node::Matrix(ref rows, ref columns, _) => {
                return Smoothness { slope: t.build(Node::Matrix(rows.clone(), columns.clone(), slopes[0])), holds };
            }
            Node::Determinant(matrix) => (self.determinant(matrix, slopes[0]), Term::ONE),
            Node::Of(MatrixFunction::Inverse, ..) if slopes[1] != Term::ZERO => return NO_RULE,
            Node::Of(MatrixFunction::Inverse, ..) if slopes[0] == Term::ZERO => (Term::ZERO, Term::ONE),
            Node::Of(MatrixFunction::Inverse, matrix, position) => {
                (self.inverse(matrix, slopes[0], position), Term::ONE)
            }
            _ => return NO_RULE,
        };
        Smoothness { slope, holds: self.terms.and(&[holds, also]) }
    }

    /// Whether the failure of a requirement, which is taken to be met at the point, stays false near it.
    fn stays_false(&mut self, failure: Term) -> Term {
        match self.terms.node(failure).clone() {
            // Continuous sides that differ at the point do so nearby.
            Node::Compare(Relation::Equal, a, b) => {
                let conditions = [self.visit(a).holds, self.visit(b).holds];
                self.terms.and(&conditions)
            }
            Node::And(items) => {
                let mut is_steadily_false = |&item: &Term| {
                    let conditions = [self.terms.has_value(item), self.terms.not(item), self.visit(item).holds];
                    self.terms.and(&conditions)
                };
                let options: Vec<Term> = items.iter().map(&mut is_steadily_false).collect();
                self.terms.or(&options)
            }
            _ => self.visit(failure).holds,
        }
    }

    /// Whether a comparison of continuous sides has one value near the point: where what it looks at differs, or where
    /// it says that a number is real, and that stays so.
    fn is_steady(&mut self, relation: Relation, a: Term, b: Term) -> Term {
        let stays_real = match (relation, self.terms.node(a), b) {
            (Relation::Equal, &Node::Apply(Function::Im, u), Term::ZERO) => self.stays_real(u),
            _ => Term::ZERO,
        };
        let t = &mut *self.terms;
        let [a, b] = [a, b].map(|side| if relation == Relation::Equal { side } else { t.apply(Function::Re, side) });
        let equal = t.equal(a, b);
        t.implies(equal, stays_real)
    }

    /// Whether a term that is differentiable at the point is real all around it.
    fn stays_real(&mut self, term: Term) -> Term {
        use Function::*;
        if let Some(&known) = self.real.get(&term) {
            return known;
        }
        if self.terms.facts(term).real || self.visit(term) == CONSTANT {
            return self.terms.is_real(term);
        }
        let node = self.terms.node(term).clone();
        let operands: Vec<Term> = node.children().into_iter().map(|operand| self.stays_real(operand)).collect();
        let t = &mut *self.terms;
        let is_inside = match node {
            Node::Add(_) | Node::Mul(_) | Node::If(..) | Node::Select(..) | Node::Fold(..) | Node::Max(_) => Term::ONE,
            Node::Apply(Exp | Sin | Cos | Tan | Sinh | Cosh | Tanh | Atan | Asinh | Conj, _) => Term::ONE,
            Node::Pow(_, exponent) if t.facts(exponent).integer => Term::ONE,
            Node::Pow(u, _) | Node::Apply(Log | Sqrt, u) => t.compare(Relation::Less, Term::ZERO, u),
            Node::Apply(Acosh, u) => t.compare(Relation::Less, Term::ONE, u),
            Node::Apply(Asin | Acos | Atanh, u) => {
                let square = t.square(u);
                t.compare(Relation::Less, square, Term::ONE)
            }
            _ => Term::ZERO,
        };
        let parts = [t.where_evaluated(&node, &operands), is_inside];
        *self.real.entry(term).or_insert(t.and(&parts))
    }

    /// Whether `log(u)` is smooth here: `u` is off the cut, or is not 0 and moves along the real line.
    fn off_cut(&mut self, u: Term) -> Term {
        let t = &mut *self.terms;
        if self.along_reals && t.facts(u).real {
            return t.is_nonzero(u);
        }
        let modulus = t.apply(Function::Abs, u);
        let gap = t.add(&[u, modulus]);
        t.is_nonzero(gap)
    }

    fn power(&mut self, term: Term, base: Term, exponent: Term, slopes: &[Term]) -> (Term, Term) {
        let is_polynomial = self.terms.facts(exponent).integer && slopes[1] == Term::ZERO;
        let holds = match () {
            _ if is_polynomial => Term::ONE,
            _ if slopes[0] == Term::ZERO => self.terms.is_nonzero(base),
            _ => self.off_cut(base),
        };
        let t = &mut *self.terms;
        let lowered = t.sub(exponent, Term::ONE);
        let lower_power = t.pow(base, lowered);
        // `0^0` has a value, and `0^-1` has none.
        let is_constant =
            if is_polynomial && !t.facts(base).nonzero { t.equal(exponent, Term::ZERO) } else { Term::ZERO };
        let lower_power = t.choose(is_constant, Term::ZERO, lower_power);
        let log = t.apply(Function::Log, base);
        let parts = [t.mul(&[exponent, lower_power, slopes[0]]), t.mul(&[term, log, slopes[1]])];
        (t.add(&parts), holds)
    }

    fn function(&mut self, term: Term, function: Function, u: Term, du: Term) -> (Term, Term) {
        use Function::*;
        let t = &mut *self.terms;
        // Each outer derivative, and the numbers that must stay off the cut of the logarithm.
        let (outer, cuts) = match function {
            _ if let Some((sign, divisors)) = algebraic_slope(function) => {
                let (mut factors, mut cuts) = (Vec::new(), Vec::new());
                for &Divisor { constant, coefficient, degree, is_root } in divisors {
                    let degree = t.natural(degree);
                    let monomial = [t.fraction(coefficient, 1), t.pow(u, degree)];
                    let parts = [t.fraction(constant, 1), t.mul(&monomial)];
                    let polynomial = t.add(&parts);
                    cuts.push(polynomial);
                    factors.push(if is_root { t.apply(Sqrt, polynomial) } else { polynomial });
                }
                let (sign, product) = (t.fraction(sign, 1), t.mul(&factors));
                (t.div(sign, product), cuts)
            }
            Exp => (term, vec![]),
            Sqrt => {
                let twice = t.add(&[term, term]);
                (t.inv(twice), vec![u])
            }
            Sin => (t.apply(Cos, u), vec![]),
            Cos => {
                let sine = t.apply(Sin, u);
                (t.neg(sine), vec![])
            }
            Sinh => (t.apply(Cosh, u), vec![]),
            Cosh => (t.apply(Sinh, u), vec![]),
            Tan | Tanh => {
                let square = t.square(term);
                (if function == Tan { t.add(&[Term::ONE, square]) } else { t.sub(Term::ONE, square) }, vec![])
            }
            _ => return self.real_function(term, function, u, du),
        };
        let conditions: Vec<Term> = cuts.into_iter().map(|x| self.off_cut(x)).collect();
        (self.terms.mul(&[outer, du]), self.terms.and(&conditions))
    }

    /// The functions that have a derivative along the real line only.
    fn real_function(&mut self, term: Term, function: Function, u: Term, du: Term) -> (Term, Term) {
        if !self.along_reals {
            return (NO_RULE.slope, NO_RULE.holds);
        }
        let t = &mut *self.terms;
        let relative = t.div(du, u);
        match function {
            Function::Abs => {
                let growth = t.apply(Function::Re, relative);
                (t.mul(&[term, growth]), t.is_nonzero(u))
            }
            Function::Arg => (t.apply(Function::Im, relative), self.off_cut(u)),
            Function::Floor => {
                let real_part = t.apply(Function::Re, u);
                let on_step = t.equal(real_part, term);
                (Term::ZERO, t.not(on_step))
            }
            Function::Re | Function::Im | Function::Conj => (t.apply(function, du), Term::ONE),
            _ => (NO_RULE.slope, NO_RULE.holds),
        }
    }

    fn matrix_parts(&self, matrix: Term) -> (Vec<super::Var>, Vec<super::Var>, Term) {
        match self.terms.node(matrix) {
            Node::Matrix(rows, columns, entry) => (rows.to_vec(), columns.to_vec(), *entry),
            _ => unreachable!("the operand is a matrix"),
        }
    }

    /// A determinant is linear in each row, so its derivative is the sum of those with one row differentiated.
    fn determinant(&mut self, matrix: Term, slopes: Term) -> Term {
        let (rows, columns, entry) = self.matrix_parts(matrix);
        let (.., slope) = self.matrix_parts(slopes);
        let t = &mut *self.terms;
        let chosen = t.fresh_like(&rows);
        let positions = [t.position(&rows), t.position(&chosen)];
        let is_chosen = t.equal(positions[0], positions[1]);
        let entry = t.choose(is_chosen, slope, entry);
        let changed = t.build(Node::Matrix(rows.into(), columns.into(), entry));
        let determinant = t.build(Node::Determinant(changed));
        t.fold(Fold::Sum, &chosen, determinant)
    }

    /// The derivative of `inv(A)` is `-inv(A) A' inv(A)`.
    fn inverse(&mut self, matrix: Term, slopes: Term, position: Term) -> Term {
        let (rows, columns, slope) = self.matrix_parts(slopes);
        let t = &mut *self.terms;
        let (left, right) = (t.fresh_like(&rows), t.fresh_like(&columns));
        let inner = [&left[..], &right].concat();
        let slope = t.rename(slope, &[&rows[..], &columns].concat(), &inner);
        let order = t.natural(t.count(&rows) as usize);
        let (row, column) = (t.floor_div(position, order), t.modulo(position, order));
        let entries = [(row, t.position(&left)), (t.position(&right), column)].map(|(row, column)| {
            let start = t.mul(&[row, order]);
            let position = t.add(&[start, column]);
            t.build(Node::Of(MatrixFunction::Inverse, matrix, position))
        });
        let product = t.mul(&[Term::MINUS_ONE, entries[0], slope, entries[1]]);
        t.fold(Fold::Sum, &inner, product)
    }
}
