//! What holds of a number at every point where it is defined.

use super::signs::Signs;
use super::{Algebra, Exact, Kind, Monomial};
use crate::budget::{Stop, within_limits};
use crate::number::{Cyclotomic, Function, Semiring};

/// The precisions at which a constant is enclosed to learn its signs.
const SIGN_BITS: [u32; 3] = [64, 256, 1024];
/// How deep the methods for the sign of a sum call each other.
const EFFORT: u32 = 4;

/// Each field that is true is proved, at every point of the parameters' regions where the number is defined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ExactFacts {
    /// The imaginary part is 0.
    pub real: bool,
    /// The real part is 0.
    pub imaginary: bool,
    /// It is not 0.
    pub nonzero: bool,
    /// It is real and at least 0.
    pub nonnegative: bool,
    /// It is real and at most 0.
    pub nonpositive: bool,
}

impl Algebra {
    /// What can be proved of `a`.
    pub fn facts(&self, a: &Exact) -> Result<ExactFacts, Stop> {
        let signs = self.signs(a)?;
        Ok(ExactFacts {
            real: signs.is_real(),
            imaginary: signs.within(Signs::IMAGINARY),
            nonzero: signs.is_nonzero(),
            nonnegative: signs.within(Signs::NONNEGATIVE),
            nonpositive: signs.within(Signs::NONPOSITIVE),
        })
    }

    /// Whether `a` is proved to be a constant that has a value. `1/(atan(1/2) + atan(1/3) - pi/4)` has none, and so
    /// every fact holds of it.
    ///
    /// Each operation is checked by the signs of its operands, which are true if the operations inside those pass too.
    pub fn is_defined_constant(&self, a: &Exact) -> Result<bool, Stop> {
        let generators = a.all_generators();
        for generator in &generators {
            let has_value = match &generator.kind {
                Kind::Parameter(_) => false,
                Kind::Apply(Function::Log | Function::Arg, _) | Kind::Power(..) => generator.operand_signs.is_nonzero(),
                Kind::Apply(function @ (Function::Atan | Function::Atanh), z) => {
                    let square_at_poles = Exact::integer(if *function == Function::Atan { -1 } else { 1 });
                    self.signs(&self.sub(&self.mul(z, z)?, &square_at_poles)?)?.is_nonzero()
                }
                _ => true,
            };
            if !has_value {
                return Ok(false);
            }
        }
        let mut powers = generators.iter().flat_map(|g| g.kind.operands()).chain([a]).flat_map(Exact::powers);
        Ok(powers.all(|(generator, exponent)| exponent.sign().is_gt() || generator.signs.is_nonzero()))
    }

    /// The cells in which `a` may lie. Each method gives a set that holds them all, and the sets are intersected.
    pub(super) fn signs(&self, a: &Exact) -> Result<Signs, Stop> {
        let mut signs = self.termwise_signs(a)?;
        if signs.is_sharp() {
            return Ok(signs);
        }
        self.budget.poll()?;
        signs = signs & Signs::of_ball(&a.range(SIGN_BITS[0]));
        if signs.is_sharp() {
            return Ok(signs);
        }
        // The conjugate of a lone power may be a new generator, whose study would ask this same question.
        if a.as_power().is_none() {
            signs = signs & within_limits(self.axis(a, signs))?.unwrap_or(Signs::ANY);
        }
        if !a.has_parameters() {
            for prec in &SIGN_BITS[1..] {
                if !signs.is_sharp() {
                    self.budget.poll()?;
                    signs = signs & Signs::of_ball(&a.range(*prec));
                }
            }
        }
        if !signs.is_sharp() && a.has_parameters() {
            signs = within_limits(self.signs_on_axis(a, signs, EFFORT))?.unwrap_or(signs);
        }
        if !signs.is_nonzero() && self.rationalise(a)?.is_some() {
            signs = signs & Signs::NONZERO;
        }
        Ok(signs)
    }

    /// The axis on which `a` lies, if its conjugate is `a` or `-a`.
    pub(super) fn axis(&self, a: &Exact, known: Signs) -> Result<Signs, Stop> {
        if known.is_real() || known.within(Signs::IMAGINARY) {
            return Ok(known);
        }
        let sample = Signs::of_ball(&a.sample(0, SIGN_BITS[0]));
        for (axis, mirrored) in [(Signs::REAL, a.neg()), (Signs::IMAGINARY, a.clone())] {
            if !sample.meets(axis) {
                continue;
            }
            let gap = self.clear_denominators(&self.add(&self.conj(a)?, &mirrored)?)?.0;
            if gap.is_plainly_zero() || self.separate_cheaply(&gap)? == Some(true) {
                return Ok(axis);
            }
        }
        Ok(Signs::ANY)
    }

    pub(super) fn termwise_signs(&self, a: &Exact) -> Result<Signs, Stop> {
        let mut sum = Signs::ZERO;
        for (monomial, coefficient) in a.terms() {
            sum = sum.add(self.product_signs(monomial)?.mul(self.cyclotomic_signs(coefficient)?));
            if sum == Signs::ANY {
                break;
            }
        }
        Ok(sum)
    }

    /// Exponentials that are not real may have a real exponent together, as the two of `exp(sqrt(2) x)` do.
    fn product_signs(&self, monomial: &Monomial) -> Result<Signs, Stop> {
        let (turning, rest) = monomial.partition(|g, _| g.as_exp().is_some() && !g.operand_signs.is_real());
        if turning.powers().iter().filter(|power| !power.0.operand_signs.within(Signs::IMAGINARY)).count() > 1 {
            let exponent = self.exponent_of(&turning)?;
            if within_limits(self.conj(&exponent))? == Some(exponent) {
                return Ok(monomial_signs(&rest));
            }
        }
        Ok(monomial_signs(monomial))
    }

    pub(super) fn cyclotomic_signs(&self, value: &Cyclotomic) -> Result<Signs, Stop> {
        if let Some(rational) = value.as_rational() {
            return Ok(Signs::of_rational(&rational));
        }
        self.budget.poll()?;
        let signs = Signs::of_ball(&value.enclose(SIGN_BITS[0])) & Signs::NONZERO;
        if signs.is_sharp() {
            return Ok(signs);
        }
        Ok(match within_limits(value.sign(&self.budget))?.flatten() {
            Some(sign) => Signs::of_rational(&(sign as i64).into()),
            None => signs,
        })
    }

    /// The signs of a new generator, and of its first operand.
    pub(super) fn generator_signs(&self, kind: &Kind) -> Result<(Signs, Signs), Stop> {
        let Some(operand) = kind.operands().next() else { return Ok((Signs::ANY, Signs::ANY)) };
        let signs_of =
            |a: Result<Exact, Stop>| Ok(within_limits(a.and_then(|a| self.signs(&a)))?.unwrap_or(Signs::ANY));
        let inner = signs_of(Ok(operand.clone()))?;
        let offset = |by: i64| signs_of(self.add(operand, &Exact::integer(by)));
        let within_one =
            || Ok::<_, Stop>(offset(1)?.within(Signs::NONNEGATIVE) && offset(-1)?.within(Signs::NONPOSITIVE));
        let zero_with_operand = if inner.is_nonzero() { Signs::NONZERO } else { Signs::ANY };
        let own = match kind {
            Kind::Exp(_) if inner.is_real() => Signs::POSITIVE,
            Kind::Exp(_) => Signs::NONZERO,
            Kind::Base(_) => inner,
            Kind::Power(_, exponent)
                if inner.within(Signs::NONNEGATIVE) && signs_of(Ok(exponent.clone()))?.is_real() =>
            {
                Signs::NONNEGATIVE
            }
            Kind::Apply(function, _) => match function {
                Function::Conj => inner.conj(),
                Function::Abs => Signs::NONNEGATIVE & zero_with_operand,
                Function::Floor if inner.within(Signs::NONNEGATIVE) => Signs::NONNEGATIVE,
                Function::Floor => Signs::REAL,
                Function::Arg => argument_signs(inner),
                Function::Log if inner.within(Signs::NONNEGATIVE) => offset(-1)? & Signs::REAL,
                Function::Log => {
                    let only_at_one = if offset(-1)?.is_nonzero() { Signs::NONZERO } else { Signs::ANY };
                    argument_signs(inner).turned(1).add(Signs::REAL) & only_at_one
                }
                Function::Atan | Function::Asinh if inner.is_real() => inner,
                Function::Atanh | Function::Asin if inner.within(Signs::IMAGINARY) => inner,
                Function::Atanh | Function::Asin if inner.is_real() && within_one()? => inner,
                Function::Acosh if offset(-1)?.within(Signs::NONNEGATIVE) => offset(-1)?,
                Function::Acosh if inner.is_real() && within_one()? => offset(-1)?.turned(-1),
                Function::Acosh => Signs::such_that(|re, _| re >= 0),
                Function::Atan | Function::Asinh | Function::Atanh | Function::Asin => zero_with_operand,
                _ => Signs::ANY,
            },
            _ => Signs::ANY,
        };
        let enclosed = match kind {
            Kind::Apply(function, _) if !own.is_sharp() => {
                Signs::of_ball(&inner.narrow(operand.range(SIGN_BITS[0])).apply(*function, SIGN_BITS[0]))
            }
            _ => Signs::ANY,
        };
        // No cell is left when it is nowhere defined.
        Ok((if own.meets(enclosed) { own & enclosed } else { Signs::ANY }, inner))
    }
}

/// The signs of the argument, which is pi on the negative axis.
fn argument_signs(signs: Signs) -> Signs {
    let upper = Signs::such_that(|re, im| im > 0 || (re, im) == (-1, 0));
    let cases =
        [(upper, Signs::POSITIVE), (Signs::POSITIVE, Signs::ZERO), (Signs::such_that(|_, im| im < 0), Signs::NEGATIVE)];
    cases.into_iter().filter(|case| signs.meets(case.0)).fold(Signs::NONE, |all, case| all | case.1)
}

pub(super) fn monomial_signs(monomial: &Monomial) -> Signs {
    let (mut product, mut rest) = (Signs::POSITIVE, monomial.clone());
    // A whole power of a number times that of its conjugate is a power of its modulus. A conjugate may itself be the
    // number in such a pair, and each factor can be spent only once.
    for (generator, exponent) in monomial.powers().iter().filter(|power| power.1.is_integer()) {
        if let Some((base, share)) = generator.as_applied(Function::Conj).and_then(Exact::as_power)
            && rest.exponent(generator) == *exponent
            && rest.exponent(base) == share * exponent
        {
            rest = rest.partition(|other, _| other == generator || other == base).1;
            let is_nonzero = generator.signs.is_nonzero() || exponent.sign().is_lt();
            product = product.mul(if is_nonzero { Signs::POSITIVE } else { Signs::NONNEGATIVE });
        }
    }
    rest.powers().iter().fold(product, |product, (generator, exponent)| {
        product.mul(if generator.as_exp().is_some() { generator.signs } else { generator.signs.pow(exponent) })
    })
}
