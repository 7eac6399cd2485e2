//! Balls around exact numbers.

use super::{Exact, Generator, Kind, Monomial, Parameter};
use crate::number::{Ball, Function, Rational, RealBall};
use rustc_hash::FxHashMap;

impl Exact {
    /// A ball around the value, when each parameter lies in its region and in the ball that `at` gives for it.
    ///
    /// Every step is rounded to a little over `prec` bits, so cancellation costs accuracy.
    pub fn enclose(&self, prec: u32, at: &dyn Fn(&Parameter) -> Ball) -> Ball {
        Encloser::new(prec, at).number(self)
    }

    /// A ball around all its values.
    pub(super) fn range(&self, prec: u32) -> Ball {
        Encloser { is_range: true, ..Encloser::new(prec, &|parameter| parameter.region.hull(prec)) }.number(self)
    }

    /// A ball around the value at the point numbered `trial` of a fixed sequence.
    pub(super) fn sample(&self, trial: u32, prec: u32) -> Ball {
        self.enclose(prec, &|parameter| parameter.sample(trial, prec))
    }
}

/// Evaluates each shared power once.
struct Encloser<'a> {
    prec: u32,
    /// Whether an unknown ball stands for an unbounded set, of which a function may still be bounded.
    is_range: bool,
    at: &'a dyn Fn(&Parameter) -> Ball,
    operands: FxHashMap<Generator, Ball>,
    powers: FxHashMap<(Generator, Rational), Ball>,
}

impl<'a> Encloser<'a> {
    fn new(prec: u32, at: &'a dyn Fn(&Parameter) -> Ball) -> Self {
        Encloser {
            prec: prec.saturating_add(16),
            is_range: false,
            at,
            operands: FxHashMap::default(),
            powers: FxHashMap::default(),
        }
    }

    fn number(&mut self, number: &Exact) -> Ball {
        number.terms().iter().fold(Ball::zero(), |sum, (monomial, coefficient)| {
            sum.add(&self.monomial(monomial).mul(&coefficient.enclose(self.prec), self.prec), self.prec)
        })
    }

    fn monomial(&mut self, monomial: &Monomial) -> Ball {
        // One exponential of the summed exponents neither overflows early nor turns the rectangle many times.
        let (mut product, mut exponent) = (Ball::one(), Ball::zero());
        for power in monomial.powers() {
            if power.0.as_exp().is_some() {
                let share = RealBall::from_rational(&power.1, self.prec);
                exponent = exponent.add(&self.operand(&power.0).scale(&share, self.prec), self.prec);
            } else {
                product = product.mul(&self.power(power), self.prec);
            }
        }
        if self.is_range && !exponent.im().is_finite() {
            exponent = Ball::new(exponent.re().clone(), RealBall::from_bounds(&(-4).into(), &4.into(), self.prec));
        }
        if exponent.is_exact_zero() {
            product
        } else {
            product.mul(&exponent.apply(Function::Exp, self.prec), self.prec)
        }
    }

    fn operand(&mut self, generator: &Generator) -> Ball {
        if let Some(known) = self.operands.get(generator) {
            return known.clone();
        }
        let ball = generator.kind.operands().next().map_or(Ball::unknown(), |operand| self.number(operand));
        let ball = generator.operand_signs.narrow(ball);
        self.operands.insert(generator.clone(), ball.clone());
        ball
    }

    fn power(&mut self, power: &(Generator, Rational)) -> Ball {
        if let Some(known) = self.powers.get(power) {
            return known.clone();
        }
        let (generator, exponent) = power;
        let ball = if exponent.is_one() {
            self.generator(generator)
        } else {
            let base = self.power(&(generator.clone(), Rational::ONE));
            generator.signs.pow(exponent).narrow(match exponent.is_integer() {
                true => base.pow_integer(&exponent.numer(), self.prec),
                false => base.pow(&Ball::from_rational(exponent, self.prec), self.prec),
            })
        };
        self.powers.insert(power.clone(), ball.clone());
        ball
    }

    fn generator(&mut self, generator: &Generator) -> Ball {
        let prec = self.prec;
        generator.signs.narrow(match &generator.kind {
            Kind::Parameter(parameter) => (self.at)(parameter),
            Kind::Pi => Ball::pi(prec),
            Kind::Exp(_) => self.operand(generator).apply(Function::Exp, prec),
            Kind::Base(_) => self.operand(generator),
            Kind::Apply(function, _) => self.operand(generator).apply(*function, prec),
            Kind::Power(_, exponent) => self.operand(generator).pow(&self.number(exponent), prec),
        })
    }
}
