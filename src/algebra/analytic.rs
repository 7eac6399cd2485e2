//! What one point tells of a whole region.
//!
//! A real-analytic function on a connected region that is not 0 at one point vanishes on no open set.

use super::rebuild::Image;
use super::signs::Signs;
use super::{Algebra, Bound, Exact, Generator, Kind, Parameter, Region};
use crate::budget::{Stop, within_limits};
use crate::number::{Ball, Function, Rational, RealBall};
use num_integer::Integer;
use num_traits::ToPrimitive;
use rustc_hash::{FxHashMap, FxHashSet};

/// The most combinations of branches that are evaluated.
const MAX_BRANCHES: u64 = 256;
/// The points tried, each with the precision.
const TRIALS: [(u32, u32); 6] = [(0, 64), (3, 64), (6, 128), (1, 256), (9, 256), (2, 4096)];

/// Whether the principal logarithm of an analytic function with these signs is analytic. In the closed upper half
/// plane it agrees with a branch whose cut points down.
fn avoids_cut(signs: Signs) -> bool {
    signs.is_nonzero() && (!signs.meets(Signs::NEGATIVE) || signs.im().within(Signs::NONNEGATIVE))
}

/// The generators known to be defined and real-analytic throughout the region. Only then are their signs true everywhere.
pub(super) struct Analytic(FxHashSet<Generator>);

impl Analytic {
    pub fn within(a: &Exact) -> Self {
        let mut known = Analytic(FxHashSet::default());
        for generator in a.all_generators().into_iter().rev() {
            let operand = generator.operand_signs;
            let is_smooth = match &generator.kind {
                Kind::Apply(Function::Log | Function::Arg, _) => avoids_cut(operand),
                Kind::Apply(Function::Abs, _) => operand.is_nonzero(),
                Kind::Apply(Function::Atan | Function::Asinh, _) => operand.is_real(),
                Kind::Apply(function, _) => *function == Function::Conj,
                Kind::Power(..) => false,
                _ => true,
            };
            if !generator.has_parameters || is_smooth && generator.kind.operands().all(|operand| known.holds(operand)) {
                known.0.insert(generator);
            }
        }
        known
    }

    pub fn holds(&self, a: &Exact) -> bool {
        a.powers().all(|(generator, exponent)| self.holds_power(generator, exponent))
    }

    fn holds_power(&self, generator: &Generator, exponent: &Rational) -> bool {
        let is_smooth = match exponent.is_integer() {
            _ if !generator.has_parameters || generator.as_exp().is_some() => true,
            true => exponent.sign().is_ge() || generator.signs.is_nonzero(),
            false => avoids_cut(generator.signs),
        };
        is_smooth && self.0.contains(generator)
    }
}

impl Exact {
    pub(super) fn is_analytic(&self) -> bool {
        Analytic::within(self).holds(self)
    }

    /// Whether an enclosure at one of a few points excludes 0.
    pub(super) fn is_nonzero_somewhere(&self) -> bool {
        TRIALS[..4].iter().any(|&(trial, prec)| self.sample(trial, prec).excludes_zero())
    }

    /// Whether every value in the form is a single-valued function of the parameters and their conjugates.
    fn is_single_valued(&self, analytic: &Analytic) -> bool {
        let is_whole =
            |a: &Exact| a.powers().all(|(g, q)| q.is_integer() || g.as_exp().is_some() || analytic.holds_power(g, q));
        let is_plain = |generator: &Generator| {
            let is_smooth = matches!(generator.kind, Kind::Exp(_) | Kind::Base(_) | Kind::Apply(Function::Conj, _));
            analytic.0.contains(generator) || is_smooth && generator.kind.operands().all(is_whole)
        };
        is_whole(self) && self.all_generators().iter().all(is_plain)
    }
}

/// One choice of a branch for every root, evaluated at one point. A logarithm takes all its branches at once.
struct Continuation<'a> {
    analytic: &'a Analytic,
    sheets: FxHashMap<&'a Generator, i64>,
    values: FxHashMap<Generator, Ball>,
    trial: u32,
    prec: u32,
}

impl Continuation<'_> {
    /// `None` if the point may be singular.
    fn number(&mut self, a: &Exact) -> Option<Ball> {
        a.terms().iter().try_fold(Ball::zero(), |sum, (monomial, coefficient)| {
            let mut product = coefficient.enclose(self.prec);
            for (generator, exponent) in monomial.powers() {
                product = product.mul(&self.power(generator, exponent)?, self.prec);
            }
            Some(sum.add(&product, self.prec))
        })
    }

    fn power(&mut self, generator: &Generator, exponent: &Rational) -> Option<Ball> {
        let prec = self.prec;
        if self.analytic.holds_power(generator, exponent) {
            let power = super::Monomial::power(generator.clone(), exponent.clone());
            return Some(Exact::term(power, crate::number::Cyclotomic::one()).sample(self.trial, prec));
        }
        let (value, share) = (self.value(generator)?, Ball::from_rational(exponent, prec));
        if generator.as_exp().is_some() {
            return Some(value.mul(&share, prec).apply(Function::Exp, prec));
        }
        if exponent.is_one() && !self.sheets.contains_key(generator) {
            return Some(value);
        }
        let is_polynomial = exponent.is_integer() && exponent.sign().is_ge();
        let turns = &Rational::from(self.sheets.get(generator).copied().unwrap_or(0)) * &winding(generator, exponent);
        (is_polynomial || value.excludes_zero())
            .then(|| value.pow(&share, prec).mul(&Ball::root_of_unity(&turns, prec), prec))
    }

    /// The generator's value, or its exponent if it is an exponential.
    fn value(&mut self, generator: &Generator) -> Option<Ball> {
        if let Some(known) = self.values.get(generator) {
            return Some(known.clone());
        }
        let prec = self.prec;
        let value = match &generator.kind {
            Kind::Exp(operand) | Kind::Base(operand) => self.number(operand)?,
            _ if self.analytic.0.contains(generator) => Exact::from(generator.clone()).sample(self.trial, prec),
            Kind::Apply(Function::Log, operand) => {
                let modulus = Ball::real(self.number(operand).filter(Ball::excludes_zero)?.abs(prec));
                Ball::new(modulus.apply(Function::Log, prec).re().clone(), RealBall::unknown())
            }
            // Otherwise the operand and its conjugate could be continued to unrelated branches.
            Kind::Apply(function @ (Function::Abs | Function::Conj), operand)
                if operand.is_single_valued(self.analytic) =>
            {
                self.number(operand).filter(Ball::excludes_zero)?.apply(*function, prec)
            }
            _ => return None,
        };
        self.values.insert(generator.clone(), value.clone());
        Some(value)
    }
}

/// The turns that `g^exponent` makes from one sheet to the next. A modulus is itself a square root.
fn winding(generator: &Generator, exponent: &Rational) -> Rational {
    if generator.as_applied(Function::Abs).is_some() { exponent * &Rational::new(1, 2) } else { exponent.clone() }
}

impl Parameter {
    /// The parameter without the ends of its interval, if that changes it and leaves any point.
    pub(super) fn interior(&self) -> Option<Parameter> {
        let Region::Real { lower, upper } = &self.region else { return None };
        if lower.as_ref().zip(upper.as_ref()).is_some_and(|(lower, upper)| lower.value >= upper.value) {
            return None;
        }
        let open = |bound: &Option<Bound>| bound.clone().map(|bound| Bound { strict: true, ..bound });
        let region = Region::Real { lower: open(lower), upper: open(upper) };
        (region != self.region).then(|| Parameter { region, ..self.clone() })
    }
}

impl Algebra {
    /// Whether it is proved that the zeros of `a` have no interior in the parameters' regions.
    pub fn vanishes_rarely(&self, a: &Exact) -> Result<bool, Stop> {
        if self.signs(a)?.is_nonzero() {
            return Ok(true);
        }
        if !a.has_parameters() {
            return Ok(self.is_zero(a)? == Some(false));
        }
        if self.is_nonzero_on_every_branch(a)? {
            return Ok(true);
        }
        let Some(plain) = within_limits(self.on_dense_set(a))? else { return Ok(false) };
        if plain != *a && self.is_nonzero_on_every_branch(&plain)? {
            return Ok(true);
        }
        // Finitely many sets without interior, each closed on a dense open set, have none together.
        let Some((content, primitive)) = within_limits(self.factor_content(&plain))? else { return Ok(false) };
        let mut factors = content.powers().iter().filter(|power| power.1.sign().is_gt() && !power.0.signs.is_nonzero());
        Ok(self.is_nonzero_on_every_branch(&primitive)?
            && factors.try_fold(true, |all, (generator, _)| {
                Ok::<_, Stop>(all && self.is_nonzero_on_every_branch(&generator.clone().into())?)
            })?)
    }

    /// A form in exponentials, roots and logarithms that equals `a` on a dense open part of the region.
    fn on_dense_set(&self, a: &Exact) -> Result<Exact, Stop> {
        let inner = self.rebuild(a, &|generator| match &generator.kind {
            Kind::Parameter(parameter) => Ok(parameter.interior().map(|inner| Image::Value(Exact::parameter(&inner)))),
            Kind::Power(base, _) => Ok(self.vanishes_rarely(base)?.then_some(Image::Expanded)),
            _ => Ok(None),
        })?;
        self.expand_inverses(&inner)
    }

    /// Suppose that `a` is 0 on an open set. On a smaller one each root and logarithm follows one analytic branch.
    /// Continue these, through complex values of the parameters close to the region, to a point that is singular for
    /// no branch. `a` stays 0, so it is 0 there for some choice of branches. Hence a point where no choice gives 0
    /// shows that there is no such set. What is analytic on the whole region keeps its principal value on the way.
    fn is_nonzero_on_every_branch(&self, a: &Exact) -> Result<bool, Stop> {
        let analytic = Analytic::within(a);
        let generators = a.all_generators();
        let mut counts = std::collections::BTreeMap::<&Generator, u64>::new();
        let numbers = generators.iter().flat_map(|generator| generator.kind.operands()).chain([a]);
        for (generator, exponent) in numbers.flat_map(Exact::powers) {
            if generator.as_exp().is_none() && !analytic.holds_power(generator, exponent) {
                let sheets = winding(generator, exponent).denom().to_u64().filter(|&sheets| sheets <= MAX_BRANCHES);
                let count = counts.entry(generator).or_insert(1);
                let Some(sheets) = sheets.filter(|_| *count <= MAX_BRANCHES) else { return Ok(false) };
                *count = count.lcm(&sheets);
            }
        }
        let total = counts.values().fold(1u64, |total, &count| total.saturating_mul(count));
        if total > MAX_BRANCHES {
            return Ok(false);
        }
        'points: for (trial, prec) in TRIALS {
            for mut choice in 0..total {
                self.budget.poll()?;
                let mut sheets = FxHashMap::default();
                for (&generator, &count) in counts.iter().filter(|entry| *entry.1 > 1) {
                    sheets.insert(generator, (choice % count) as i64);
                    choice /= count;
                }
                let value =
                    Continuation { analytic: &analytic, sheets, values: FxHashMap::default(), trial, prec }.number(a);
                if !value.is_some_and(|value| value.re().excludes_zero() || value.im().excludes_zero()) {
                    continue 'points;
                }
            }
            return Ok(true);
        }
        Ok(false)
    }
}
