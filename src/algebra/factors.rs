//! Sums that are products, such as `cosh(x) cosh(y)` once it is multiplied out.
//!
//! Nothing is factored fully. The operands of one expression are split by each other, which is all that can make their
//! roots and logarithms depend on each other. Every factor is confirmed by exact division.

use super::polynomial::Polynomials;
use super::{Algebra, Exact, Kind, Monomial};
use crate::budget::{Stop, within_limits};
use crate::number::{Function, Rational};

/// The longest operand that is searched for factors.
const MAX_FACTORED: usize = 400;

impl Algebra {
    /// `a/divisor`, if the divisor, which has no common factor, divides `a` as a polynomial.
    pub(super) fn quotient(&self, a: &Exact, divisor: &Exact) -> Result<Option<Exact>, Stop> {
        if divisor.size() < 2 || a.size() < 2 {
            return Ok(None);
        }
        // Only an exponential may be shifted: any other generator could be 0.
        let least = divisor.least_powers();
        if least.powers().iter().any(|power| power.0.as_exp().is_none()) {
            return Ok(None);
        }
        let ring = Polynomials::of(self, &[a, divisor]);
        let divided = within_limits((|| ring.quotient(&ring.import(a)?, &ring.import(divisor)?))())?.flatten();
        divided.map(|quotient| self.shift(&ring.export(&quotient)?, &a.least_powers().div(&least))).transpose()
    }

    /// The known factors of `a` with their multiplicities, and the cofactor.
    pub(super) fn divide_out(&self, a: &Exact) -> Result<(Vec<(Exact, i64)>, Exact), Stop> {
        let (mut found, mut rest) = (Vec::new(), a.clone());
        for factor in self.factors.iter() {
            let mut count = 0;
            while let Some(quotient) = self.quotient(&rest, factor)? {
                (rest, count) = (quotient, count + 1);
            }
            if count > 0 {
                found.push((factor.clone(), count));
            }
        }
        Ok((found, rest))
    }

    /// This algebra, knowing the common and repeated factors of some numbers.
    pub(super) fn knowing_factors_of(&self, numbers: &[Exact]) -> Result<Algebra, Stop> {
        let numbers: Vec<_> = numbers.iter().filter(|number| (2..=MAX_FACTORED).contains(&number.size())).collect();
        let ring = Polynomials::of(self, &numbers);
        let polynomials = numbers.iter().filter_map(|number| ring.import(number).ok()).collect();
        let base = within_limits(ring.coprime_base(polynomials))?.unwrap_or_default();
        let factors = base.iter().map(|factor| Ok(self.factor_content(&ring.export(factor)?)?.1));
        Ok(Algebra { factors: factors.collect::<Result<_, Stop>>()?, ..self.clone() })
    }

    /// The same number, with its roots, logarithms, moduli and denominators over operands that share no factor.
    pub(super) fn refine(&self, a: &Exact) -> Result<Exact, Stop> {
        let mut numbers = Vec::new();
        for generator in a.all_generators() {
            let is_multiplicative =
                matches!(generator.kind, Kind::Base(_) | Kind::Apply(Function::Log | Function::Abs, _));
            for operand in generator.kind.operands() {
                let (numerator, denominator) = self.clear_denominators(operand)?;
                if is_multiplicative || !denominator.is_one() {
                    numbers.push(numerator);
                }
            }
        }
        let factored = self.knowing_factors_of(&numbers)?;
        factored.rebuild(a, &|generator| {
            let Some(operand) = generator.kind.operands().next() else { return Ok(None) };
            let (_, denominator) = self.clear_denominators(operand)?;
            Ok((!denominator.is_one() || !factored.factors.is_empty()).then_some(super::rebuild::Image::Renewed))
        })
    }

    /// The same number over one denominator, without those of its factors that divide the numerator.
    pub(super) fn cancel(&self, a: &Exact) -> Result<Exact, Stop> {
        let (mut numerator, mut denominator) = self.clear_denominators(a)?;
        for (generator, mut count) in denominator.powers().to_vec() {
            let Kind::Base(base) = &generator.kind else { continue };
            while count.sign().is_gt()
                && let Some(quotient) = self.quotient(&numerator, base)?
            {
                numerator = quotient;
                count = &count - &Rational::ONE;
                denominator = denominator.div(&Monomial::power(generator.clone(), Rational::ONE));
            }
        }
        self.shift(&numerator, &denominator.recip())
    }
}
