//! An enclosure of a form, for all values of the names within the bounds that the hypotheses give.

use super::Context;
use crate::number::{Atom, Ball, Exponent, Form, Interval, Kind, Monomial, Side, Signs};
use crate::term::{Op, Sort};
use certensor_syntax::Function;

impl Context {
    /// A ball that holds the form, and is real if the form is seen to be.
    pub fn enclosure(self, form: &Form, bits: u32) -> Ball {
        let ball = self.rough_enclosure(form, bits);
        match ball.im.signs() {
            signs if signs.is_single() => ball,
            _ if self.is_real(form) => ball.re.into(),
            _ if self.is_real(&(form * &Form::i())) => Ball { re: ball.re.constant(0), im: ball.im },
            _ => ball,
        }
    }

    pub(super) fn rough_enclosure(self, form: &Form, bits: u32) -> Ball {
        let term = |(monomial, coefficient): &(Monomial, rug::Rational)| {
            let is_exp = |atom: Atom| matches!(atom.data().kind, Kind::Exp(_));
            let others = monomial.powers().iter().filter(|power| !is_exp(power.0));
            let powers = others.map(|&(atom, q)| Monomial::power(atom, q)).chain([monomial.filtered(is_exp)]);
            let powers = powers.filter(|power| !power.powers().is_empty());
            powers.fold(Ball::around(coefficient, bits), |all, power| all.mul(&self.power_enclosure(power, bits)))
        };
        form.terms().iter().map(term).reduce(|a, b| a.add(&b)).unwrap_or_else(|| Ball::around(&0.into(), bits))
    }

    /// Of one power, or of a product of exponentials.
    fn power_enclosure(self, power: Monomial, bits: u32) -> Ball {
        if let Some(known) = self.data().facts.borrow().enclosures.get(&(power.clone(), bits)) {
            return known.clone();
        }
        let (atom, q) = power.powers()[0];
        let rational = rug::Rational::from(q.into_raw());
        let on_side = |x: &Form, side: &Side, function: &dyn Fn(Ball) -> Ball| {
            let operand = self.enclosure(x, bits).narrowed(self.signs(x));
            if *side == Side::Upper { function(operand) } else { function(operand.conj()).conj() }
        };
        let ball = match &atom.data().kind {
            Kind::Turn if q == Exponent::new(1, 4) => {
                Ball { re: Interval::around(&0.into(), bits), im: Interval::around(&1.into(), bits) }
            }
            Kind::Turn => {
                let angle = Interval::pi(bits).mul(&Interval::around(&(rational * 2), bits));
                Ball { re: angle.constant(0), im: angle }.exp()
            }
            Kind::Exp(_) => self.enclosure(&self.exponent_of(&power), bits).exp(),
            Kind::Root(x, side) => on_side(x, side, &|x| x.pow_rational(&rational)),
            _ if q != Exponent::ONE => {
                self.power_enclosure(Monomial::power(atom, Exponent::ONE), bits).pow_rational(&rational)
            }
            Kind::Pi => Interval::pi(bits).into(),
            Kind::Inverse(x) => on_side(x, &Side::Upper, &|x| x.inverse()),
            Kind::Log(x, side) => on_side(x, side, &|x| x.log()),
            Kind::Conj(other) => self.enclosure(&Form::from(*other), bits).conj(),
            Kind::Call(Op::Pow, x) => on_side(&x[0], &Side::Upper, &|base| base.pow(&self.enclosure(&x[1], bits))),
            Kind::Call(Op::Apply(Function::Floor), x) => {
                self.enclosure(&x[0], bits).apply(Function::Floor).expect("it has one")
            }
            Kind::Opaque(truth) if truth.sort() == Sort::Truth => {
                Ball::around(&0.into(), bits).hull(&Ball::around(&1.into(), bits))
            }
            Kind::Name(..) | Kind::Call(..) | Kind::Opaque(_) => Ball::plane(bits).narrowed(self.atom_signs(atom)),
        };
        // If `x + c` is real, and so is `c`, that bounds `x`.
        let within = |ball: Ball, (offset, signs): (Form, Signs)| match self.enclosure(&-offset, bits) {
            bound if (signs | bound.signs()).within(Signs::REAL) => ball.re.restricted(signs, &bound.re).into(),
            _ => ball,
        };
        let bounds = if atom.data().is_constant { Vec::new() } else { self.bounds(&power.form()) };
        let ball = bounds.into_iter().fold(ball, within);
        self.data().facts.borrow_mut().enclosures.insert((power, bits), ball.clone());
        ball
    }
}
