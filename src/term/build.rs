//! Constructors of numbers. They fold fractions and flatten, by rules that hold wherever the operands are defined.

use super::{Fold, Node, Term, Terms, Var};
use crate::number::{Function, Rational};
use num_bigint::BigInt;
use smallvec::SmallVec;
use std::rc::Rc;

/// Longer sums and products stay nested, or a chain of definitions that each use the last twice would explode.
const FLATTEN: usize = 16;

impl Terms {
    /// A fraction.
    pub fn number(&mut self, value: Rational) -> Term {
        self.intern(Node::Number(value))
    }

    /// `re + i im`.
    pub fn complex(&mut self, re: Rational, im: Rational) -> Term {
        let re = self.number(re);
        if im.is_zero() {
            return re;
        }
        let im = self.number(im);
        let im = self.mul(&[im, Term::I]);
        self.add(&[re, im])
    }

    /// A count or position.
    pub fn natural(&mut self, value: usize) -> Term {
        self.number(i64::try_from(value).map_or_else(|_| BigInt::from(value).into(), Rational::from))
    }

    /// A small fraction.
    pub fn fraction(&mut self, numer: i64, denom: i64) -> Term {
        self.number(Rational::new(numer, denom))
    }

    /// The value of a variable.
    pub fn variable(&mut self, variable: Var) -> Term {
        if self.size(variable) == 1 { Term::ZERO } else { self.intern(Node::Variable(variable)) }
    }

    /// The row-major position that some variables spell.
    pub fn position(&mut self, variables: &[Var]) -> Term {
        let mut stride = Rational::ONE;
        let mut parts = Vec::new();
        for &variable in variables.iter().rev() {
            let factors = [self.number(stride.clone()), self.variable(variable)];
            parts.push(self.mul(&factors));
            stride = &stride * &Rational::from(self.size(variable) as i64);
        }
        self.add(&parts)
    }

    /// `items[index]`.
    pub fn select(&mut self, index: Term, items: Rc<[Term]>) -> Term {
        if let Some(position) = self.as_number(index) {
            return position.to_usize().and_then(|position| items.get(position).copied()).unwrap_or(Term::ZERO);
        }
        if items.iter().all(|item| *item == items[0]) {
            return items.first().copied().unwrap_or(Term::ZERO);
        }
        self.intern(Node::Select(index, items))
    }

    /// A sum.
    pub fn add(&mut self, terms: &[Term]) -> Term {
        let mut constant = Rational::ZERO;
        let mut rest = SmallVec::<[Term; 8]>::new();
        for term in terms {
            let parts = match self.node(*term) {
                Node::Add(parts) if parts.len() <= FLATTEN => parts,
                _ => std::slice::from_ref(term),
            };
            for &part in parts {
                match self.as_number(part) {
                    Some(value) => constant = &constant + value,
                    None => rest.push(part),
                }
            }
        }
        rest.sort_unstable();
        if !constant.is_zero() || rest.is_empty() {
            rest.insert(0, self.number(constant));
        }
        if let [only] = rest[..] { only } else { self.intern(Node::Add(rest[..].into())) }
    }

    /// A sum in which addends that differ only in their rational factor are merged. Without that, the derivatives of a
    /// product would multiply in length with each order.
    pub(super) fn add_collecting(&mut self, terms: &[Term]) -> Term {
        let mut factors = std::collections::BTreeMap::<Term, Rational>::new();
        for &term in terms {
            let addends = if let Node::Add(addends) = self.node(term) { addends.clone() } else { [term].into() };
            for &addend in addends.iter() {
                let (factor, rest) = match self.node(addend).clone() {
                    Node::Mul(parts) if let Some(factor) = self.as_number(parts[0]).cloned() => {
                        (factor, self.mul(&parts[1..]))
                    }
                    _ => (Rational::ONE, addend),
                };
                let total = factors.entry(rest).or_insert(Rational::ZERO);
                *total = &*total + &factor;
            }
        }
        let scaled = |(rest, factor)| {
            let factor = self.number(factor);
            self.mul(&[factor, rest])
        };
        let addends: Vec<Term> = factors.into_iter().map(scaled).collect();
        self.add(&addends)
    }

    /// A product.
    pub fn mul(&mut self, terms: &[Term]) -> Term {
        let mut constant = Rational::ONE;
        let mut units = 0;
        let mut rest = SmallVec::<[Term; 8]>::new();
        for term in terms {
            let parts = match self.node(*term) {
                Node::Mul(parts) if parts.len() <= FLATTEN => parts,
                _ => std::slice::from_ref(term),
            };
            for &part in parts {
                match self.node(part) {
                    Node::Number(value) if constant.bits() < Rational::MAX_BITS => constant = &constant * value,
                    Node::I => units += 1,
                    _ => rest.push(part),
                }
            }
        }
        if constant.is_zero() {
            return Term::ZERO;
        }
        rest.extend((units % 2 == 1).then_some(Term::I));
        rest.sort_unstable();
        if units % 4 >= 2 {
            constant = -&constant;
        }
        if !constant.is_one() || rest.is_empty() {
            rest.insert(0, self.number(constant));
        }
        if let [only] = rest[..] { only } else { self.intern(Node::Mul(rest[..].into())) }
    }

    /// `-a`.
    pub fn neg(&mut self, a: Term) -> Term {
        self.mul(&[Term::MINUS_ONE, a])
    }

    /// `a - b`.
    pub fn sub(&mut self, a: Term, b: Term) -> Term {
        if a == b {
            return Term::ZERO;
        }
        let negated = self.neg(b);
        self.add(&[a, negated])
    }

    /// `1/a`.
    pub fn inv(&mut self, a: Term) -> Term {
        self.pow(a, Term::MINUS_ONE)
    }

    /// `a/b`.
    pub fn div(&mut self, a: Term, b: Term) -> Term {
        let inverse = self.inv(b);
        self.mul(&[a, inverse])
    }

    /// `a // b`.
    pub fn floor_div(&mut self, a: Term, b: Term) -> Term {
        let quotient = self.div(a, b);
        self.apply(Function::Floor, quotient)
    }

    /// `a % b`.
    pub fn modulo(&mut self, a: Term, b: Term) -> Term {
        if let (Some(a), Some(b)) = (self.as_number(a), self.as_number(b))
            && !b.is_zero()
        {
            return self.number(a - &(b * &(a / b).floor()));
        }
        let quotient = self.floor_div(a, b);
        let whole = self.mul(&[b, quotient]);
        self.sub(a, whole)
    }

    /// `base^exponent`.
    pub fn pow(&mut self, base: Term, exponent: Term) -> Term {
        if exponent == Term::ZERO || base == Term::ONE {
            return Term::ONE;
        }
        if exponent == Term::ONE {
            return base;
        }
        if let (Some(base), Some(n)) = (self.as_number(base), self.as_number(exponent).and_then(Rational::to_i64))
            && let Ok(power) = base.pow(n.unsigned_abs())
        {
            return self.number(if n < 0 { power.recip().unwrap_or(Rational::ZERO) } else { power });
        }
        self.intern(Node::Pow(base, exponent))
    }

    /// `a^2`.
    pub fn square(&mut self, a: Term) -> Term {
        let two = self.natural(2);
        self.pow(a, two)
    }

    /// `|a|^2`.
    pub fn norm(&mut self, a: Term) -> Term {
        let modulus = self.apply(Function::Abs, a);
        self.square(modulus)
    }

    /// `function(a)`.
    pub fn apply(&mut self, function: Function, a: Term) -> Term {
        let facts = self.facts(a);
        match (function, self.node(a)) {
            (Function::Conj | Function::Re, _) if facts.real => a,
            (Function::Im, _) if facts.real => Term::ZERO,
            (Function::Abs, _) if facts.nonnegative => a,
            (Function::Floor, _) if facts.integer => a,
            (Function::Conj, Node::Apply(Function::Conj, inner)) => *inner,
            (Function::Abs, Node::Number(value)) => self.number(value.abs()),
            (Function::Floor, Node::Number(value)) => self.number(value.floor()),
            (Function::Exp, _) if a == Term::ZERO => Term::ONE,
            (Function::Exp, _) => self.without_logarithms(a).unwrap_or_else(|| self.intern(Node::Apply(function, a))),
            _ => self.intern(Node::Apply(function, a)),
        }
    }

    /// The greatest of at least one number.
    pub fn max(&mut self, terms: &[Term]) -> Term {
        let greatest = terms.iter().filter_map(|&term| Some((self.as_number(term)?, term))).max();
        let others = terms.iter().copied().filter(|&term| self.as_number(term).is_none());
        let mut rest: Vec<Term> = others.chain(greatest.map(|(_, term)| term)).collect();
        rest.sort_unstable();
        rest.dedup();
        if let [only] = rest[..] { only } else { self.intern(Node::Max(rest.into())) }
    }

    /// `body` combined over all values of `variables`.
    pub fn fold(&mut self, fold: Fold, variables: &[Var], body: Term) -> Term {
        let free = self.free(body).clone();
        let counts_repeats = matches!(fold, Fold::Sum | Fold::Product);
        let stays = |v: &&Var| free.binary_search(v).is_ok();
        let (mut used, unused): (Vec<Var>, Vec<Var>) = variables.iter().partition(stays);
        let inner = match self.node(body) {
            _ if used.is_empty() => body,
            Node::Fold(inner_fold, more, inner) if *inner_fold == fold => {
                used.extend(more.iter());
                self.intern(Node::Fold(fold, used.into(), *inner))
            }
            _ => self.intern(Node::Fold(fold, used.into(), body)),
        };
        if unused.is_empty() || !counts_repeats {
            return inner;
        }
        let sizes: Vec<Term> = unused.iter().map(|&variable| self.natural(self.size(variable))).collect();
        let repeats = self.mul(&sizes);
        if fold == Fold::Sum { self.mul(&[repeats, inner]) } else { self.pow(inner, repeats) }
    }

    /// Any form, through its constructor.
    pub fn build(&mut self, node: Node) -> Term {
        match node {
            Node::Variable(variable) => self.variable(variable),
            Node::Select(index, items) => self.select(index, items),
            Node::Packed(array, indices) => self.packed_entry(array, indices),
            Node::Add(items) => self.add(&items),
            Node::Mul(items) => self.mul(&items),
            Node::Pow(base, exponent) => self.pow(base, exponent),
            Node::Apply(function, a) => self.apply(function, a),
            Node::Max(items) => self.max(&items),
            Node::Compare(relation, a, b) => self.compare(relation, a, b),
            Node::Sparse(form, parts) => self.sparse(form, &parts),
            Node::Not(a) => self.not(a),
            Node::And(items) => self.and(&items),
            Node::If(condition, a, b) => self.choose(condition, a, b),
            Node::Require(message, truth) => self.require(message, truth),
            Node::Fold(fold, variables, body) => self.fold(fold, &variables, body),
            _ => self.intern(node),
        }
    }
}
