//! Complex enclosures, as rectangles. A result holds the value of the term for every choice of points in the operands.

use super::{Interval, Signs};
use certensor_syntax::Function;
use rug::Rational;

/// The numbers whose two parts lie in two intervals.
#[derive(Clone, Debug)]
pub struct Ball {
    /// The real part.
    pub re: Interval,
    /// The imaginary part. It stays exactly 0 in real arithmetic.
    pub im: Interval,
}

conversion! { Ball: |re: Interval| Ball { im: re.constant(0), re } }

impl Ball {
    /// Around a fraction.
    pub fn around(value: &Rational, bits: u32) -> Ball {
        Interval::around(value, bits).into()
    }

    /// All numbers.
    pub fn plane(bits: u32) -> Ball {
        Ball { re: Interval::line(bits), im: Interval::line(bits) }
    }

    /// The signs of its points.
    pub fn signs(&self) -> Signs {
        match self.im.signs() {
            Signs::ZERO => self.re.signs(),
            signs if signs.within(Signs::NONZERO) => Signs::NOT_REAL,
            _ => self.re.signs() | Signs::NOT_REAL,
        }
    }

    /// A smaller ball, for a number that is known to have these signs.
    pub fn narrowed(self, signs: Signs) -> Ball {
        if signs.within(Signs::REAL) { self.re.restricted(signs, &self.re.constant(0)).into() } else { self }
    }

    /// The least ball that holds both.
    pub fn hull(&self, other: &Ball) -> Ball {
        Ball { re: self.re.hull(&other.re), im: self.im.hull(&other.im) }
    }

    /// A ball that holds what both do.
    pub fn meet(&self, other: &Ball) -> Ball {
        Ball { re: self.re.restricted(Signs::ZERO, &other.re), im: self.im.restricted(Signs::ZERO, &other.im) }
    }

    /// The conjugate.
    pub fn conj(&self) -> Ball {
        Ball { re: self.re.clone(), im: self.im.neg() }
    }

    /// `x + y`.
    pub fn add(&self, other: &Ball) -> Ball {
        crate::work::spend(2);
        Ball { re: self.re.add(&other.re), im: self.im.add(&other.im) }
    }

    /// `x*y`.
    pub fn mul(&self, other: &Ball) -> Ball {
        if self.is_real() && other.is_real() {
            crate::work::spend(2);
            return self.re.mul(&other.re).into();
        }
        crate::work::spend(8);
        Ball {
            re: self.re.mul(&other.re).add(&self.im.mul(&other.im).neg()),
            im: self.re.mul(&other.im).add(&self.im.mul(&other.re)),
        }
    }

    fn is_real(&self) -> bool {
        self.im.signs() == Signs::ZERO
    }

    fn norm(&self) -> Interval {
        self.re.pow(2).add(&self.im.pow(2))
    }

    /// `1/x`.
    pub fn inverse(&self) -> Ball {
        if self.is_real() { self.re.inverse().into() } else { self.conj().mul(&self.norm().inverse().into()) }
    }

    /// `exp(x)`.
    pub fn exp(&self) -> Ball {
        let real = |part: &Interval, function| part.apply(function).expect("it is entire");
        let turn = || Ball { re: real(&self.im, Function::Cos), im: real(&self.im, Function::Sin) };
        let modulus = Ball::from(real(&self.re, Function::Exp));
        if self.is_real() { modulus } else { modulus.mul(&turn()) }
    }

    /// The principal `log(x)`.
    pub fn log(&self) -> Ball {
        let (bits, half) = (self.re.bits(), Interval::around(&(1, 2).into(), self.re.bits()));
        let pi = Interval::pi(bits);
        let argument = match self.signs() {
            Signs::NEGATIVE => pi,
            signs if signs & Signs::NONPOSITIVE == Signs::NONE => Interval::argument(&self.im, &self.re),
            _ => pi.hull(&pi.neg()),
        };
        let modulus = match self.is_real() {
            true => self.re.abs().apply(Function::Log),
            false => self.norm().apply(Function::Log).map(|twice| twice.mul(&half)),
        };
        Ball { re: modulus.unwrap_or_else(|| Interval::line(bits)), im: argument }
    }

    /// `x^y`, for any exponent.
    pub fn pow(&self, exponent: &Ball) -> Ball {
        let power = self.log().mul(exponent).exp();
        if self.signs() & Signs::ZERO == Signs::NONE {
            return power;
        }
        // A power of 0 is 0 or 1. Near 0, a positive power is at most that of the greatest modulus.
        let (zero, modulus) = (self.re.constant(0), self.abs());
        let bound = modulus.ends()[1].clone().filter(|high| *high > 0 && exponent.signs() == Signs::POSITIVE);
        let Some(bound) = bound.map(|high| Ball::around(&high, zero.bits()).pow(exponent).re) else {
            return Ball::plane(zero.bits());
        };
        match self.signs().within(Signs::NONNEGATIVE) {
            true => bound.hull(&zero).into(),
            false => Ball { re: bound.hull(&bound.neg()), im: bound.hull(&bound.neg()) },
        }
    }

    /// `x^q`.
    pub fn pow_rational(&self, q: &Rational) -> Ball {
        let one = Ball::from(self.re.constant(1));
        match q.numer().clone().abs().to_u32().filter(|_| q.is_integer()) {
            Some(0) => one,
            Some(_) if *q < 0 => self.pow_rational(&-q.clone()).inverse(),
            Some(n) if self.is_real() => self.re.pow(n).into(),
            Some(n) => (0..=n.ilog2()).rev().fold(one, |half, bit| {
                let square = half.mul(&half);
                if n >> bit & 1 == 1 { square.mul(self) } else { square }
            }),
            None if self.signs() == Signs::ZERO => self.clone(),
            None => self.pow(&Ball::around(q, self.re.bits())),
        }
    }

    /// `abs(x)`.
    pub fn abs(&self) -> Interval {
        if self.is_real() { self.re.abs() } else { self.norm().apply(Function::Sqrt).expect("a norm is not negative") }
    }

    /// A function, unless it is to be worked out from its definition.
    pub fn apply(&self, function: Function) -> Option<Ball> {
        Some(match function {
            Function::Exp => self.exp(),
            Function::Log => self.log(),
            Function::Conj => self.conj(),
            Function::Re => self.re.clone().into(),
            Function::Im => self.im.clone().into(),
            Function::Abs => self.abs().into(),
            Function::Floor => self.re.apply(function)?.into(),
            _ => self.is_real().then(|| self.re.apply(function))??.into(),
        })
    }
}
