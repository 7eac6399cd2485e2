//! Linear relations between logarithms, such as Machin's formula.

use super::exponential::angle;
use super::split::common_measure;
use super::zero::Prover;
use super::{Exact, Generator, lattice};
use crate::budget::Stop;
use crate::number::{Cyclotomic, Function, Rational, Ring};

/// The most numbers among which relations are sought.
const MAX_RELATED: usize = 24;

fn is_logarithm(generator: &Generator) -> bool {
    generator.as_applied(Function::Log).is_some()
}

impl Prover<'_> {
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
        let sides = a.group_by(|term| (term.1.as_rational().is_some_and(|share| share.sign().is_lt()), term.clone()));
        let side = |is_subtracted| sides.get(&is_subtracted).cloned().unwrap_or_else(Exact::zero);
        self.proves_equal(&algebra.exp(&side(false))?, &algebra.exp(&side(true).neg())?)
    }

    /// Replaces one logarithm by a combination of others, of exponents and of `pi i`. The relation is guessed from
    /// the digits at one point, and then proved.
    pub fn relate_logarithms(&self, a: &Exact) -> Result<Exact, Stop> {
        let algebra = self.algebra;
        let generators = a.all_generators();
        let logarithms: Vec<_> = generators.iter().filter(|generator| is_logarithm(generator)).collect();
        let mut numbers: Vec<Exact> = logarithms.iter().map(|&generator| generator.clone().into()).collect();
        let inner = logarithms.iter().flat_map(|logarithm| logarithm.kind.operands()).flat_map(Exact::all_generators);
        for exponent in inner.filter_map(|generator| generator.as_exp().cloned()).chain([angle(&Rational::new(1, 2))]) {
            if !numbers.contains(&exponent) {
                numbers.push(exponent);
            }
        }
        if logarithms.is_empty() || numbers.len() > MAX_RELATED {
            return Ok(a.clone());
        }
        let prec = lattice::precision(numbers.len());
        let values: Vec<_> = numbers.iter().map(|number| number.sample(0, prec)).collect();
        for relation in lattice::relations(&values, &algebra.budget)? {
            let Some(place) = relation[..logarithms.len()].iter().position(|share| !share.is_zero()) else { continue };
            let sum = algebra.sum_of(numbers.iter().zip(&relation).map(|(number, share)| Ok(number.scale(share))))?;
            if self.proves_by_exp(&sum)? {
                let correction = algebra.times(&sum, &Cyclotomic::from(&Rational::from(-1) / &relation[place]))?;
                return algebra.replace(a, logarithms[place], &algebra.add(&numbers[place], &correction)?);
            }
        }
        Ok(a.clone())
    }
}
