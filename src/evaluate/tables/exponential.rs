//! Tables of exponentials. Most exponents are one constant times fractions, of which the same few come again and again.

use super::table::Table;
use crate::budget::Stop;
use crate::evaluate::{Evaluator, Scalar};
use crate::number::{Function, Semiring};
use crate::term::{Node, Term};

/// The most exponentials that are remembered.
const MAX_KNOWN: usize = 1 << 14;

impl Evaluator<'_> {
    pub(in crate::evaluate) fn exponential(&mut self, exponent: Term) -> Result<Table, Stop> {
        let factors = match self.terms.node(exponent) {
            Node::Mul(factors) => factors.to_vec(),
            _ => vec![exponent],
        };
        let is_fraction = |term| self.terms.as_number(term).is_some() || !self.terms.free(term).is_empty();
        let (mut fractions, mut constants): (Vec<Term>, Vec<Term>) =
            factors.iter().partition(|&&term| is_fraction(term));
        let is_periodic = constants == [Term::I, Term::PI];
        if is_periodic {
            constants.push(self.terms.fraction(2, 1));
            fractions.push(self.terms.fraction(1, 2));
        }
        let Some(multiples) = self.product_of_fractions(&fractions) else {
            return self.zip([exponent], |numbers, [x]| numbers.apply(Function::Exp, x));
        };
        let constant = self.terms.mul(&constants);
        let (unit, numbers, known) = (self.value(constant)?, &self.numbers, &mut self.exponentials);
        multiples.map(is_periodic, |multiple| {
            let key = (constant, multiple);
            if let Some(value) = known.get(&key) {
                return Ok(value.clone());
            }
            numbers.budget.poll()?;
            let value = numbers.apply(Function::Exp, &numbers.mul(&unit, &Scalar::Rational(key.1.clone()))?)?;
            known.extend((known.len() < MAX_KNOWN).then(|| (key, value.clone())));
            Ok(value)
        })
    }
}
