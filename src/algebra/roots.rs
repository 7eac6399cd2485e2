//! Guessing where a number vanishes, for a search for witnesses. Nothing here needs to be right.

use super::polynomial::Polynomials;
use super::{Algebra, Exact, Generator, Kind, Parameter};
use crate::budget::{Stop, within_limits};
use crate::number::{Cyclotomic, Function, Rational, Semiring};
use num_complex::Complex64;

/// The most guesses returned.
const MAX_GUESSES: usize = 12;
/// How many equations deep the search goes.
const MAX_NESTING: u32 = 8;
/// The longest equation that is solved.
const MAX_TERMS: usize = 256;
/// The highest degree at which rational roots are sought.
const MAX_DEGREE: usize = 24;

struct Solver<'a> {
    algebra: &'a Algebra,
    parameter: &'a Parameter,
    found: Vec<Exact>,
}

impl Algebra {
    /// Guesses at values of the parameter for which `a` is 0. They may lie outside its region, or hold other parameters.
    pub fn roots(&self, a: &Exact, parameter: &Parameter) -> Result<Vec<Exact>, Stop> {
        let mut solver = Solver { algebra: &self.limited(self.max_terms.min(MAX_TERMS)), parameter, found: Vec::new() };
        solver.solve(a, MAX_NESTING)?;
        Ok(solver.found)
    }
}

impl Solver<'_> {
    fn depends(&self, generator: &Generator) -> bool {
        generator.has_parameters && Exact::from(generator.clone()).parameters().contains(self.parameter)
    }

    fn solve(&mut self, a: &Exact, nesting: u32) -> Result<(), Stop> {
        if nesting > 0 && self.found.len() < MAX_GUESSES && a.size() <= MAX_TERMS {
            within_limits(self.solve_product(a, nesting - 1))?;
        }
        Ok(())
    }

    fn solve_product(&mut self, a: &Exact, nesting: u32) -> Result<(), Stop> {
        let algebra = self.algebra;
        let (content, primitive) = algebra.factor_content(a)?;
        for (generator, exponent) in content.powers() {
            if exponent.sign().is_gt() && generator.as_exp().is_none() && self.depends(generator) {
                self.invert(generator, &Rational::ONE, &Exact::zero(), nesting)?;
            }
        }
        let (factors, rest) = algebra.knowing_factors_of(std::slice::from_ref(&primitive))?.divide_out(&primitive)?;
        factors.iter().map(|factor| &factor.0).chain([&rest]).try_for_each(|factor| self.solve_sum(factor, nesting))
    }

    fn solve_sum(&mut self, a: &Exact, nesting: u32) -> Result<(), Stop> {
        let algebra = self.algebra;
        let a = &algebra.shift(a, &a.least_powers().recip())?;
        let variables = Polynomials::of(algebra, &[a]).variables;
        let dependent: Vec<_> = variables.iter().filter(|variable| self.depends(&variable.0)).collect();
        let [(generator, step)] = dependent[..] else {
            if let Some(other) = dependent.iter().find_map(|variable| a.flip_root(&variable.0)) {
                self.solve(&algebra.mul(a, &other)?, nesting)?;
            }
            return Ok(());
        };
        let mut coefficients = Vec::new();
        for (power, coefficient) in a.coefficients_of(|other| other == generator) {
            let Some(degree) = (&power.exponent(generator) / step).to_usize().filter(|&degree| degree <= MAX_DEGREE)
            else {
                return Ok(());
            };
            coefficients.resize(degree, Exact::zero());
            coefficients.push(coefficient);
        }
        self.polynomial_roots(coefficients)?.iter().try_for_each(|value| self.invert(generator, step, value, nesting))
    }

    /// Gaussian rational roots are divided out until a formula applies.
    fn polynomial_roots(&self, mut coefficients: Vec<Exact>) -> Result<Vec<Exact>, Stop> {
        let algebra = self.algebra;
        let mut roots = Vec::new();
        for guess in if coefficients.len() > 3 { rational_guesses(&coefficients) } else { Vec::new() } {
            let mut horner = vec![Exact::zero()];
            for coefficient in coefficients.iter().rev() {
                horner.push(algebra.add(&algebra.mul(&horner[horner.len() - 1], &guess)?, coefficient)?);
            }
            if horner.pop().is_some_and(|value| value.is_plainly_zero()) {
                coefficients = horner.drain(1..).rev().collect();
                roots.push(guess);
            }
        }
        match coefficients.as_slice() {
            [c, b] => roots.push(algebra.div(&c.neg(), b)?),
            [c, b, a] => {
                let root = algebra.sqrt(&algebra.sub(&algebra.mul(b, b)?, &algebra.mul(a, c)?.scale(&4.into()))?)?;
                for root in [root.clone(), root.neg()] {
                    roots.push(algebra.div(&algebra.sub(&root, b)?, &a.scale(&2.into()))?);
                }
            }
            _ => {}
        }
        Ok(roots)
    }

    /// Solves `generator^step = value`.
    fn invert(&mut self, generator: &Generator, step: &Rational, value: &Exact, nesting: u32) -> Result<(), Stop> {
        let algebra = self.algebra;
        let share = &Rational::ONE / step;
        if let Some(exponent) = generator.as_exp() {
            for turns in [0, -1, 1].into_iter().filter(|_| !value.is_plainly_zero()) {
                let logarithm = algebra.add(&algebra.log(value)?, &super::exponential::angle(&turns.into()))?;
                self.solve(&algebra.sub(exponent, &logarithm.scale(&share))?, nesting)?;
            }
            return Ok(());
        }
        let principal = algebra.pow_rational(value, &share)?;
        for turns in 0..step.to_i64().unwrap_or(1).min(4) {
            let value = algebra.mul(&principal, &algebra.root_of_unity(&(&share * &turns.into()))?)?;
            let targets = match &generator.kind {
                Kind::Apply(Function::Abs, _) => vec![value.clone(), value.neg()],
                Kind::Apply(Function::Arg, _) => vec![algebra.exp(&algebra.times(&value, &Cyclotomic::i())?)?],
                Kind::Apply(function, _) => vec![algebra.apply(inverse_of(*function), &value)?],
                Kind::Power(_, exponent) if !value.is_plainly_zero() => {
                    vec![algebra.pow(&value, &algebra.inv(exponent)?)?]
                }
                _ => vec![value],
            };
            for target in targets {
                match generator.kind.operands().next() {
                    Some(operand) => self.solve(&algebra.sub(operand, &target)?, nesting)?,
                    None if self.found.len() < MAX_GUESSES && !self.found.contains(&target) => self.found.push(target),
                    None => {}
                }
            }
        }
        Ok(())
    }
}

fn inverse_of(function: Function) -> Function {
    match function {
        Function::Log => Function::Exp,
        Function::Asin => Function::Sin,
        Function::Atan => Function::Tan,
        Function::Asinh => Function::Sinh,
        Function::Acosh => Function::Cosh,
        Function::Atanh => Function::Tanh,
        other => other,
    }
}

/// Simple fractions near the roots, which the Durand-Kerner iteration finds.
fn rational_guesses(coefficients: &[Exact]) -> Vec<Exact> {
    let float = |ball: crate::number::Ball| Complex64::new(ball.re().mid_f64(), ball.im().mid_f64());
    let floats: Vec<_> = coefficients.iter().rev().map(|coefficient| float(coefficient.sample(0, 64))).collect();
    let mut roots: Vec<_> = (1..floats.len()).map(|k| Complex64::new(0.4, 0.9).powu(k as u32)).collect();
    for place in (0..roots.len()).cycle().take(300 * roots.len()) {
        let root = roots[place];
        let value = floats.iter().fold(Complex64::ZERO, |value, coefficient| value * root + coefficient);
        let gaps: Complex64 = roots.iter().filter(|&&other| other != root).map(|other| root - other).product();
        roots[place] -= value / (floats[0] * gaps);
    }
    let fraction = |x: f64| {
        let scaled = (1..=10_000).map(|denom| (x * denom as f64, denom));
        scaled
            .into_iter()
            .find(|(numer, _)| (numer - numer.round()).abs() < 1e-6 && numer.abs() < 1e15)
            .map(|(numer, denom)| Rational::new(numer.round() as i64, denom))
    };
    let exact =
        |root: &Complex64| Some(Cyclotomic::i().scale(&fraction(root.im)?).add(&fraction(root.re)?.into()).into());
    roots.iter().filter_map(exact).collect()
}
