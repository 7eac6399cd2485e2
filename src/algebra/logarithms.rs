//! Linear relations between logarithms, such as Machin's formula, and between exponents.

use super::exponential::angle;
use super::rebuild::Image;
use super::split::common_measure;
use super::zero::ZeroTest;
use super::{Exact, Generator, Kind, lattice};
use crate::budget::Stop;
use crate::number::{Function, Rational};
use std::collections::BTreeSet;

/// The most numbers among which relations are sought.
const MAX_RELATED: usize = 24;

fn is_logarithm(generator: &Generator) -> bool {
    generator.as_applied(Function::Log).is_some()
}

impl Exact {}

impl ZeroTest<'_> {
    /// Proves a sum 0 whose logarithms all have rational coefficients, once it is divided by the first of them.
    pub fn by_exponentiating(&self, a: &Exact) -> Result<bool, Stop> {
        let algebra = self.algebra;
        let mut groups = a.coefficients_of(is_logarithm);
        groups.remove(&super::Monomial::ONE);
        let is_linear = groups.keys().all(|key| key.as_power().is_some_and(|power| power.1.is_one()));
        let Some(scale) = groups.values().next().and_then(Exact::as_cyclotomic).filter(|_| is_linear) else {
            return Ok(false);
        };
        let scale = algebra.inv_coefficient(&scale)?;
        let share = |group: &Exact| Ok(algebra.times(group, &scale)?.as_rational());
        let Some(shares) = groups.values().map(share).collect::<Result<Option<Vec<_>>, Stop>>()? else {
            return Ok(false);
        };
        self.proves_by_exp(&algebra.times(a, &scale.scale(&(&Rational::ONE / &common_measure(&shares))))?)
    }

    /// If `exp(a) = 1`, then `a` is a whole multiple of `2 pi i` at each point. The multiple is 0 if `a` is real, if its
    /// imaginary part is small throughout, or if `a` is continuous and small at one point of the connected region.
    fn proves_by_exp(&self, a: &Exact) -> Result<bool, Stop> {
        let algebra = self.algebra;
        let is_small = |ball: crate::number::Ball| ball.im().abs().sub(&6.into(), 64).is_negative();
        if !(a.is_analytic() && is_small(a.sample(0, 256)) || algebra.signs(a)?.is_real() || is_small(a.range(64))) {
            return Ok(false);
        }
        // Subtracted logarithms go to the other side, which spares an inverse.
        let (added, subtracted) = a.as_difference();
        self.proves_equal(&algebra.exp(&added)?, &algebra.exp(&subtracted)?)
    }

    /// Replaces one logarithm by a combination of others, of exponents and of `pi i`.
    pub fn relate_logarithms(&self, a: &Exact) -> Result<Exact, Stop> {
        let logarithms: Vec<_> = a.all_generators().into_iter().filter(is_logarithm).collect();
        let inner = logarithms.iter().flat_map(|logarithm| logarithm.kind.operands()).flat_map(Exact::all_generators);
        let exponents: Vec<_> = inner.filter_map(|generator| generator.as_exp().cloned()).collect();
        self.relate(a, &logarithms, exponents, |sum| self.proves_by_exp(sum))
    }

    /// Replaces one exponent by a combination of others, of 1 and of `pi i`, as `x/(x + 1)` by `1 - 1/(x + 1)`.
    pub fn relate_exponents(&self, a: &Exact) -> Result<Exact, Stop> {
        let exponentials: Vec<_> = a.all_generators().into_iter().filter(|g| g.as_exp().is_some()).collect();
        if !exponentials.iter().filter_map(Generator::as_exp).any(Exact::may_hide_a_value) {
            return Ok(a.clone());
        }
        self.relate(a, &exponentials, vec![Exact::one()], |sum| self.proves(sum))
    }

    /// Replaces the roots of one base by those of others, if their logarithms are related.
    pub fn relate_roots(&self, a: &Exact) -> Result<Exact, Stop> {
        let roots =
            a.powers().filter(|power| !power.1.is_integer() && power.0.signs.is_nonzero()).map(|power| &power.0);
        let bases: BTreeSet<_> = roots.filter(|generator| matches!(generator.kind, Kind::Base(_))).cloned().collect();
        if bases.iter().filter(|base| Exact::from((*base).clone()).as_rational().is_none()).count() < 2 {
            return Ok(a.clone());
        }
        // The square roots of small primes are hidden in the coefficients.
        let primes = [2, 3, 5].into_iter().map(|prime| self.algebra.log(&Exact::integer(prime)));
        self.relate(a, &Vec::from_iter(bases), primes.collect::<Result<_, _>>()?, |sum| self.proves_by_exp(sum))
    }

    /// Eliminates the first that it can of some generators, which are outermost first. An exponential or a base stands
    /// for its logarithm. A relation is guessed from the digits at one point, and then proved.
    fn relate(
        &self,
        a: &Exact,
        generators: &[Generator],
        others: Vec<Exact>,
        proves: impl Fn(&Exact) -> Result<bool, Stop>,
    ) -> Result<Exact, Stop> {
        let algebra = self.algebra;
        let number = |generator: &Generator| match &generator.kind {
            Kind::Exp(exponent) => Ok(exponent.clone()),
            Kind::Base(base) => algebra.log(base),
            _ => Ok(generator.clone().into()),
        };
        let mut numbers = generators.iter().map(number).collect::<Result<Vec<_>, Stop>>()?;
        for other in others.into_iter().chain([angle(&Rational::new(1, 2))]) {
            if !numbers.contains(&other) {
                numbers.push(other);
            }
        }
        if generators.is_empty() || numbers.len() > MAX_RELATED {
            return Ok(a.clone());
        }
        let prec = lattice::precision(numbers.len());
        let values: Vec<_> = numbers.iter().map(|number| number.sample(0, prec)).collect();
        for relation in lattice::relations(&values, &algebra.budget)? {
            let Some(place) = relation[..generators.len()].iter().position(|share| !share.is_zero()) else { continue };
            let sum = algebra.sum_of(numbers.iter().zip(&relation).map(|(number, share)| Ok(number.scale(share))))?;
            if proves(&sum)? {
                let value = algebra.sub(&numbers[place], &sum.scale(&(&Rational::ONE / &relation[place])))?;
                let image =
                    if is_logarithm(&generators[place]) { Image::Value(value) } else { Image::Logarithm(value) };
                return algebra.rebuild(a, &|generator| Ok((*generator == generators[place]).then(|| image.clone())));
            }
        }
        Ok(a.clone())
    }
}
