//! Signs that follow from a function's rising or falling, such as that of `exp(x) - 1 - x`.
//!
//! These methods make new generators as deep as those of their input, so they serve questions from outside only.

use super::facts::monomial_signs;
use super::signs::Signs;
use super::{Algebra, Bound, Exact, Generator, Kind, Monomial, Parameter, Region};
use crate::budget::{Stop, within_limits};
use crate::number::slopes::algebraic_slope;
use crate::number::{Function, Rational, Semiring};
use rustc_hash::FxHashMap;
use std::cell::Cell;

/// How deep the methods call each other, and so the highest derivative taken.
const MAX_DEPTH: u32 = 5;
/// The most numbers that one method may lead to.
const MAX_STEPS: u32 = 12;
/// The longest sum that is studied, and its most parameters.
const MAX_STUDIED: usize = 24;
const MAX_PARAMETERS: usize = 2;

/// What is left of both limits.
#[derive(Clone, Copy)]
pub(super) struct Fuel<'a> {
    pub depth: u32,
    pub steps: &'a Cell<u32>,
}

type Method = fn(&Algebra, &Exact, Fuel) -> Result<Signs, Stop>;

/// Each gives cells that hold all the values of a real number.
pub(super) const METHODS: [Method; 9] = [
    Algebra::by_halves,
    Algebra::by_exponential,
    Algebra::by_inverse,
    Algebra::by_slope_from_diagonal,
    Algebra::by_slopes,
    Algebra::by_diagonal,
    Algebra::by_numerator,
    Algebra::by_squares,
    Algebra::by_logarithms,
];

impl Algebra {
    /// [`Self::signs`], with more effort.
    pub(super) fn sharp_signs(&self, a: &Exact) -> Result<Signs, Stop> {
        let fuel = Fuel { depth: MAX_DEPTH, steps: &Cell::new(MAX_STEPS) };
        self.limited(self.max_terms.min(4 * MAX_STUDIED)).sharpen(a, self.signs(a)?, fuel)
    }

    fn monotone_signs(&self, a: &Exact, fuel: Fuel) -> Result<Signs, Stop> {
        if a.size() > MAX_STUDIED || fuel.steps.get() == 0 {
            return self.termwise_signs(a);
        }
        self.sharpen(a, self.signs(a)?, fuel)
    }

    fn sharpen(&self, a: &Exact, mut signs: Signs, fuel: Fuel) -> Result<Signs, Stop> {
        let is_open = |signs: Signs| signs.is_real() && signs.ray().is_none();
        let is_spent = fuel.depth == 0 || fuel.steps.get() == 0;
        if !is_open(signs) || is_spent || a.size() > MAX_STUDIED || !a.has_parameters() || a.is_seen_to_change_sign() {
            return Ok(signs);
        }
        fuel.steps.set(fuel.steps.get() - 1);

        for method in METHODS {
            if fuel.depth == MAX_DEPTH {
                fuel.steps.set(MAX_STEPS);
            }
            if is_open(signs) {
                let fuel = Fuel { depth: fuel.depth - 1, ..fuel };
                signs = signs & within_limits(method(self, a, fuel))?.unwrap_or(Signs::ANY);
            }
        }
        Ok(signs)
    }

    /// A parameter under `abs` is taken on each side of 0.
    fn by_halves(&self, a: &Exact, fuel: Fuel) -> Result<Signs, Stop> {
        let operands =
            a.all_generators().into_iter().filter_map(|generator| generator.as_applied(Function::Abs).cloned());
        let Some(parameter) =
            operands.filter_map(|operand| operand.parameters().pop()).find(|p| p.region.signs() == Signs::REAL)
        else {
            return Ok(Signs::ANY);
        };
        let Region::Real { lower, upper } = parameter.region.clone() else { return Ok(Signs::ANY) };
        let origin = || Some(Bound { value: Rational::ZERO, strict: false });
        [(lower, origin()), (origin(), upper)].into_iter().try_fold(Signs::NONE, |signs, (lower, upper)| {
            let half = Exact::parameter(&Parameter { region: Region::Real { lower, upper }, ..parameter.clone() });
            Ok(signs | self.signs_after(a, &parameter, &half, fuel)?)
        })
    }

    /// If `a` is 0 where two parameters agree, one is traded for their ratio or difference, which has the same region.
    fn by_diagonal(&self, a: &Exact, fuel: Fuel) -> Result<Signs, Stop> {
        let [first, second] = &a.parameters()[..] else { return Ok(Signs::ANY) };
        let (x, y) = (Exact::parameter(first), Exact::parameter(second));
        let value = match &first.region {
            region if *region != second.region => return Ok(Signs::ANY),
            region if *region == Region::LINE => self.add(&x, &y)?,
            region if *region == Region::POSITIVE => self.mul(&x, &y)?,
            _ => return Ok(Signs::ANY),
        };
        let vanishes = self.substitute(a, first, &y)?.is_some_and(|diagonal| !diagonal.sample(0, 64).excludes_zero());
        if vanishes { self.signs_after(a, first, &value, fuel) } else { Ok(Signs::ANY) }
    }

    /// Let x and y share an interval, on which `a` is smooth. By the mean value theorem `a` is its value at `x = y` plus
    /// `x - y` times its slope in x at some u between them. `u - y` has the sign of `x - y`, so that product has a sign
    /// that `x - y` times the slope takes somewhere.
    fn by_slope_from_diagonal(&self, a: &Exact, _: Fuel) -> Result<Signs, Stop> {
        let [first, second] = &a.parameters()[..] else { return Ok(Signs::ANY) };
        if first.region != second.region || first.region == Region::Complex || !a.is_analytic() {
            return Ok(Signs::ANY);
        }
        for (x, y) in [(first, second), (second, first)] {
            let Some(start) = self.substitute(a, x, &Exact::parameter(y))? else { continue };
            let start = self.signs(&start)?;
            let slope = if start.ray().is_some() { self.derivative(a, x)? } else { None };
            let Some(slope) = slope else { continue };
            let change = self.mul(&self.sub(&Exact::parameter(x), &Exact::parameter(y))?, &slope)?;
            let signs = start | start.add(self.signs(&change)?);
            if signs.ray().is_some() {
                return Ok(signs);
            }
        }
        Ok(Signs::ANY)
    }

    fn signs_after(&self, a: &Exact, parameter: &Parameter, value: &Exact, fuel: Fuel) -> Result<Signs, Stop> {
        self.substitute(a, parameter, value)?.map_or(Ok(Signs::ANY), |changed| self.monotone_signs(&changed, fuel))
    }

    /// A fraction has the signs of its numerator, times those of its common factors and of its denominators.
    fn by_numerator(&self, a: &Exact, fuel: Fuel) -> Result<Signs, Stop> {
        let (content, numerator) = self.factor_content(a)?;
        let (divisors, rest) =
            content.partition(|generator, power| power.sign().is_lt() && generator.as_exp().is_none());
        if divisors.is_one() {
            return Ok(Signs::ANY);
        }
        let mut signs = monomial_signs(&rest).mul(self.monotone_signs(&numerator, fuel)?);
        for (generator, power) in divisors.powers() {
            signs = signs.mul(self.monotone_signs(&generator.clone().into(), fuel)?.pow(power));
        }
        Ok(signs)
    }

    /// If u and v are not negative, `u - v` has the sign of `u^2 - v^2`. Here one of them holds a square root or a
    /// modulus, which its square does not.
    fn by_squares(&self, a: &Exact, fuel: Fuel) -> Result<Signs, Stop> {
        let Some(other) = a.generators().iter().find_map(|generator| a.flip_root(generator)) else {
            return Ok(Signs::ANY);
        };
        let (u, v) = (self.signs(&self.add(&other, a)?)?, self.signs(&self.sub(&other, a)?)?);
        let Some(quarters) = (u | v).ray() else { return Ok(Signs::ANY) };
        Ok(self.monotone_signs(&self.mul(a, &other)?, fuel)?.turned(-quarters))
    }

    /// For positive u and v, `u - v` has the sign of `log(u) - log(v)`, whose slope is simpler if one is an exponential.
    fn by_logarithms(&self, a: &Exact, fuel: Fuel) -> Result<Signs, Stop> {
        let (u, v) = a.as_difference();
        let is_exponential = |side: &Exact| side.size() == 1 && side.powers().any(|power| power.0.as_exp().is_some());
        if !(is_exponential(&u) || is_exponential(&v))
            || self.termwise_signs(&u)? | self.termwise_signs(&v)? != Signs::POSITIVE
        {
            return Ok(Signs::ANY);
        }
        self.by_slopes(&self.sub(&self.log(&u)?, &self.log(&v)?)?, fuel)
    }

    /// A real `u - v` has the sign of `exp(u) - exp(v)`, for real v.
    fn by_exponential(&self, a: &Exact, fuel: Fuel) -> Result<Signs, Stop> {
        match a.as_difference_of_logarithms() {
            Some((u, v)) if self.signs(&v)?.is_real() => {
                self.monotone_signs(&self.sub(&self.exp(&u)?, &self.exp(&v)?)?, fuel)
            }
            _ => Ok(Signs::ANY),
        }
    }

    /// The real `asin` and `atan` rise from `-pi/2` to `pi/2`, so each compares with a constant as its operand does with
    /// the sine or tangent.
    fn by_inverse(&self, a: &Exact, fuel: Fuel) -> Result<Signs, Stop> {
        let mut groups = a.coefficients_of(|generator| generator.has_parameters);
        let constant = groups.remove(&Monomial::ONE).unwrap_or_else(Exact::zero);
        let Some((key, slope)) = groups.pop_first().filter(|_| groups.is_empty()) else { return Ok(Signs::ANY) };
        let Some((generator, _)) = key.as_power().filter(|power| power.1.is_one() && power.0.signs.is_real()) else {
            return Ok(Signs::ANY);
        };
        let (direct, operand) = match &generator.kind {
            Kind::Apply(Function::Asin, operand) => (Function::Sin, operand),
            Kind::Apply(Function::Atan, operand) => (Function::Tan, operand),
            _ => return Ok(Signs::ANY),
        };
        let scale = self.signs(&slope)?;
        if !scale.is_nonzero() {
            return Ok(Signs::ANY);
        }
        let (level, right_angle) = (self.div(&constant.neg(), &slope)?, Exact::pi().scale(&Rational::new(1, 2)));
        let (above, below) =
            (self.signs(&self.sub(&level, &right_angle)?)?, self.signs(&self.add(&level, &right_angle)?)?);
        // Only `asin` reaches its ends, and only where its operand is 1 or -1.
        let at_end = |end: i64| {
            let is_missed =
                direct == Function::Tan || self.signs(&self.sub(operand, &Exact::integer(end))?)?.is_nonzero();
            Ok::<_, Stop>(if is_missed { Signs::NONE } else { Signs::ZERO })
        };
        let signs = if above.within(Signs::NONNEGATIVE) {
            Signs::NEGATIVE | above & at_end(1)?
        } else if below.within(Signs::NONPOSITIVE) {
            Signs::POSITIVE | below & at_end(-1)?
        } else if above == Signs::NEGATIVE && below == Signs::POSITIVE {
            self.monotone_signs(&self.sub(operand, &self.apply(direct, &level)?)?, fuel)?
        } else {
            Signs::ANY
        };
        Ok(signs.mul(scale))
    }

    /// By the mean value theorem, a smooth `a` at x is its value at c plus `x - c` times a value of its derivative in
    /// between. The anchor c is 0, 1, or an end or the middle of the interval.
    fn by_slopes(&self, a: &Exact, fuel: Fuel) -> Result<Signs, Stop> {
        let parameters = a.parameters();
        if parameters.len() > MAX_PARAMETERS {
            return Ok(Signs::ANY);
        }
        for parameter in &parameters {
            let Region::Real { lower, upper } = &parameter.region else { continue };
            let ends = lower.iter().chain(upper).map(|end| end.value.clone());
            let mut anchors: Vec<_> = ends.chain([Rational::ZERO, Rational::ONE]).collect();
            anchors.sort();
            anchors.dedup();
            let middle = lower.as_ref().zip(upper.as_ref()).map(|(a, b)| &(&a.value + &b.value) * &Rational::new(1, 2));
            anchors.extend(middle.filter(|middle| !anchors.contains(middle)));
            for anchor in anchors {
                if let Some(signs) = self.signs_from_anchor(a, parameter, &anchor, fuel)?.filter(|s| s.ray().is_some())
                {
                    return Ok(signs);
                }
            }
        }
        Ok(Signs::ANY)
    }

    fn signs_from_anchor(
        &self,
        a: &Exact,
        parameter: &Parameter,
        anchor: &Rational,
        fuel: Fuel,
    ) -> Result<Option<Signs>, Stop> {
        let Region::Real { lower, upper } = &parameter.region else { return Ok(None) };
        if lower.as_ref().is_some_and(|end| end.value > *anchor)
            || upper.as_ref().is_some_and(|end| end.value < *anchor)
        {
            return Ok(None);
        }
        let at_anchor = |strict| Some(Bound { value: anchor.clone(), strict });
        let is_anchor = |end: &Option<Bound>| end.as_ref().is_some_and(|end| end.value == *anchor);
        let over = |lower, upper| Parameter { region: Region::Real { lower, upper }, ..parameter.clone() };
        let sides = |strict| {
            let left = (!is_anchor(lower)).then(|| (over(lower.clone(), at_anchor(strict)), 2));
            left.into_iter().chain((!is_anchor(upper)).then(|| (over(at_anchor(strict), upper.clone()), 0)))
        };
        // The anchor may lie just outside the region. Any form that agrees with `a` inside and is smooth up to it serves,
        // so both its value there and its slope are taken from the form on the closed side.
        let is_outside = [lower, upper].iter().any(|end| **end == at_anchor(true));
        let mut signs = Signs::NONE;
        for ((closed, quarters), (open, _)) in sides(false).zip(sides(true)) {
            let part = self.substitute(a, parameter, &Exact::parameter(&closed))?;
            let Some(part) = part.filter(Exact::is_analytic) else { return Ok(None) };
            let on = |value: Exact| self.substitute(&part, &closed, &value);
            let (Some(start), Some(inner)) = (on(anchor.clone().into())?, on(Exact::parameter(&open))?) else {
                return Ok(None);
            };
            let start = self.monotone_signs(&start, fuel)?;
            let slope = if start.ray().is_some() { self.derivative(&inner, &open)? } else { None };
            let Some(slope) = slope else { return Ok(None) };
            let mut change = self.monotone_signs(&slope, fuel)?.turned(quarters);
            // An analytic slope in one parameter has isolated zeros, if any, so they cannot make its integral 0.
            if change.ray().is_some() && part.parameters().len() == 1 && slope.is_nonzero_somewhere() {
                change = change & Signs::NONZERO;
            }
            signs = signs | start.add(change);
            if !is_outside {
                signs = signs | start;
            }
        }
        Ok(Some(signs).filter(|&signs| signs != Signs::NONE))
    }

    /// The derivative of an analytic form in a real parameter, unless a conjugate, a modulus or the like depends on it.
    fn derivative(&self, a: &Exact, parameter: &Parameter) -> Result<Option<Exact>, Stop> {
        let mut slopes = FxHashMap::<Generator, Exact>::default();
        let of = |number: &Exact, slopes: &FxHashMap<Generator, Exact>| {
            let factors = number.terms().iter().flat_map(|term| term.0.powers().iter().map(move |power| (term, power)));
            self.sum_of(factors.map(|((monomial, coefficient), (generator, exponent))| {
                let lowering = if generator.as_exp().is_some() { Rational::ZERO } else { Rational::ONE };
                let outer = self.times(&slopes[generator], &coefficient.scale(exponent))?;
                self.shift(&outer, &monomial.div(&Monomial::power(generator.clone(), lowering)))
            }))
        };
        for generator in a.all_generators().into_iter().rev() {
            let inner = generator.kind.operands().next().map(|operand| of(operand, &slopes)).transpose()?;
            let slope = match (&generator.kind, inner) {
                (Kind::Parameter(own), _) => Exact::integer(i64::from(own == parameter)),
                _ if !generator.has_parameters => Exact::zero(),
                (Kind::Exp(_) | Kind::Base(_), Some(inner)) => inner,
                (Kind::Apply(function, z), Some(inner)) if let Some((sign, divisors)) = algebraic_slope(*function) => {
                    divisors.iter().try_fold(inner.scale(&sign.into()), |slope, divisor| {
                        let start = Exact::integer(divisor.coefficient);
                        let monomial = (0..divisor.degree).try_fold(start, |power, _| self.mul(&power, z))?;
                        let polynomial = self.add(&monomial, &Exact::integer(divisor.constant))?;
                        self.div(&slope, &if divisor.is_root { self.sqrt(&polynomial)? } else { polynomial })
                    })?
                }
                _ => return Ok(None),
            };
            slopes.insert(generator, slope);
        }
        of(a, &slopes).map(Some)
    }
}
