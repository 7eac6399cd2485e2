//! The exponential of a sum with many logarithms, such as a log-amplitude, as a product.
//!
//! Wherever y has a value, `exp(log(y)) = y` and `exp(conj(y)) = conj(exp(y))`. For a fraction q,
//! `exp(q re(y)) = abs(exp(y))^q`, and `exp(q y) = exp(y)^q` if q is an integer or y is real.

use super::{Fold, Node, Term, Terms, Var};
use crate::number::Function;

/// Fewer logarithms than this are left as they are.
const MANY: u128 = 8;
/// The most addends that are looked at, since a nested sum may be shared many times over.
const MAX_ADDENDS: usize = 1 << 13;
/// A multiple of a sum counts as so many, which bounds the depth.
const MULTIPLE: usize = 1 << 7;

impl Terms {
    /// `exp(exponent)` with no logarithm, if it has many.
    pub(super) fn without_logarithms(&mut self, exponent: Term) -> Option<Term> {
        self.exp_of_sum(exponent, &mut { MAX_ADDENDS })
    }

    fn exp_of_sum(&mut self, exponent: Term, room: &mut usize) -> Option<Term> {
        let (mut pending, mut logarithms, mut rest, mut count) = (vec![exponent], Vec::new(), Vec::new(), 0u128);
        let mut powers = Vec::new();
        while let Some(addend) = pending.pop() {
            let (variables, inner) = match self.node(addend) {
                Node::Add(items) if items.len() <= *room => {
                    *room -= items.len();
                    pending.extend(items.iter());
                    continue;
                }
                Node::Fold(Fold::Sum, variables, body) => (&variables[..], *body),
                _ => (&[][..], addend),
            };
            if let Node::Apply(Function::Log, argument) = *self.node(inner) {
                count = count.saturating_add(self.count(variables));
                logarithms.push((variables.to_vec(), argument));
            } else if let Some(power) = self.exp_of_multiple(addend, room) {
                powers.push(power);
            } else {
                rest.push(addend);
            }
        }
        (count >= MANY || !powers.is_empty()).then_some(())?;
        let product = |(variables, argument): (Vec<Var>, Term)| self.fold(Fold::Product, &variables, argument);
        let mut factors: Vec<Term> = logarithms.into_iter().map(product).chain(powers).collect();
        let rest = self.add(&rest);
        factors.extend((rest != Term::ZERO).then(|| self.intern(Node::Apply(Function::Exp, rest))));
        Some(self.mul(&factors))
    }

    /// The same for a multiple of such a sum, of its real part or of its conjugate.
    fn exp_of_multiple(&mut self, exponent: Term, room: &mut usize) -> Option<Term> {
        let (factor, inner) = match self.node(exponent) {
            Node::Mul(items) if items.len() == 2 && self.as_number(items[0]).is_some() => (items[0], items[1]),
            _ => (Term::ONE, exponent),
        };
        let is_plain = self.facts(factor).integer || self.facts(inner).real;
        let (sum, outer) = match *self.node(inner) {
            Node::Apply(Function::Re, sum) => (sum, Some(Function::Abs)),
            Node::Apply(Function::Conj, sum) if is_plain => (sum, Some(Function::Conj)),
            Node::Add(_) | Node::Fold(..) if is_plain && factor != Term::ONE => (inner, None),
            _ => return None,
        };
        *room = room.checked_sub(MULTIPLE)?;
        let product = self.exp_of_sum(sum, room)?;
        let base = outer.map_or(product, |function| self.apply(function, product));
        Some(self.pow(base, factor))
    }
}
