//! The functions of forms. Each rewriting holds on the principal branches, cuts included, under the condition beside it.

use super::Context;
use super::linear::as_quotient;
use crate::number::{Atom, Exponent, Form, Kind, Monomial, Side, Signs};
use crate::term::{Fold, Node, Op, Sort, Term};
use certensor_syntax::Function;
use rug::Rational;
use rustc_hash::FxHashMap;

/// The greatest order of a root of unity that an exponential is written as.
const MAX_ORDER: i64 = 1 << 13;
/// Logarithms of fractions are split over the primes below this.
const MAX_PRIME: u32 = 1000;

fn atom(kind: Kind) -> Form {
    Atom::new(kind).into()
}

fn half_turn() -> Form {
    atom(Kind::Pi) * Form::i()
}

fn as_exponent(q: &Rational) -> Option<Exponent> {
    let [numer, denom] = [q.numer(), q.denom()].map(|part| part.to_i64().filter(|part| part.unsigned_abs() < 1 << 24));
    Some(Exponent::new(numer?, denom?))
}

fn rational(q: Exponent) -> Rational {
    q.into_raw().into()
}

/// The conjugate of a sum, a product, or a function of matrices with real coefficients: the same of the conjugates.
fn conjugated(term: Term) -> Option<Term> {
    let Node { op, operands } = &*term.node();
    let first = match op {
        Op::Determinant | Op::Inverse | Op::Exponential | Op::Over(Fold::Rows, _) => conjugated(operands[0])?,
        Op::Over(Fold::Sum | Fold::Product | Fold::Columns, _) | Op::Chain(_) => operands[0].apply(Function::Conj),
        _ => return None,
    };
    Some(Term::new(op.clone(), [&[first], &operands[1..]].concat()))
}

/// `log(q)`, for a positive fraction.
fn log_of_fraction(q: &Rational) -> Form {
    let mut parts = Vec::new();
    for (mut n, sign) in [(q.numer().clone(), 1), (q.denom().clone(), -1)] {
        for prime in 2..n.to_u32().map_or(MAX_PRIME, |n| MAX_PRIME.min(n.isqrt() + 1)) {
            crate::work::spend(usize::from(prime % 16 == 0) * (1 + n.significant_bits() as usize / 256));
            if n.is_divisible_u(prime) {
                let times = n.remove_factor_mut(&prime.into()) as i32;
                parts.push(atom(Kind::Log((prime as i32).into(), Side::Upper)) * (sign * times).into());
            }
        }
        parts.extend((n != 1).then(|| atom(Kind::Log(Rational::from(n).into(), Side::Upper)) * sign.into()));
    }
    Form::sum(parts)
}

impl Context {
    /// The form as a numerator times a product of inverses that are not 0.
    ///
    /// Where `u` is not 0, `u*(1/u)` is 1, so the terms are brought to one denominator and `u` is cancelled as often as it
    /// divides. The numerator is then replaced by its remainder on division by the equations.
    pub fn fraction(self, form: &Form) -> (Form, Form) {
        let (numerator, scale) = self.over_one_denominator(&self.aligned(form.clone(), true));
        let (numerator, equations) = (self.aligned(numerator, false), self.equations());
        if equations.is_empty() {
            return (numerator, scale);
        }
        let shift = numerator.without_content().0.zip(&Monomial::default(), |q, zero| -q.min(zero));
        let remainder = (numerator * shift.form()).divided(&equations).1;
        (remainder * shift.zip(&shift, |q, _| -q).form(), scale)
    }

    fn over_one_denominator(self, form: &Form) -> (Form, Form) {
        let denominator = |atom: Atom| match &atom.data().kind {
            Kind::Inverse(u) if self.signs(u).within(Signs::NONZERO) => Some((atom, u.clone())),
            _ => None,
        };
        let (mut numerator, mut scale) = (form.clone(), Form::from(1));
        while let Some((inverse, u)) = numerator.atoms().into_iter().find_map(denominator) {
            let exponent = |monomial: &Monomial| monomial.exponent(inverse).to_integer() as u64;
            let mut count = numerator.terms().iter().map(|term| exponent(&term.0)).max().expect("it has a term");
            numerator = Form::sum((0..=count).map(|k| {
                let terms = numerator.filtered(|monomial| exponent(monomial) == k);
                let without =
                    terms.terms().iter().map(|term| (term.0.filtered(|atom| atom != inverse), term.1.clone()));
                Form::new(without) * u.pow(count - k)
            }));
            while let Some(quotient) = (count > 0).then(|| numerator.quotient(&u)).flatten() {
                (numerator, count) = (quotient, count - 1);
            }
            scale = scale * Form::from(inverse).pow(count);
        }
        (numerator, scale)
    }

    /// The same number over one denominator.
    pub(super) fn cancelled(self, form: &Form) -> Form {
        let (numerator, scale) = self.over_one_denominator(form);
        if scale == 1.into() { numerator } else { numerator * scale }
    }

    /// The same number as the operand of an atom has it.
    pub fn normal(self, form: &Form) -> Form {
        let (numerator, scale) = if form.is_cyclotomic() { return form.clone() } else { self.fraction(form) };
        if scale.as_rational().is_some() { numerator } else { numerator * scale }
    }

    /// The form with the sign of one square root changed, and its product with the form, if that lacks the root.
    pub(super) fn flipped(self, form: &Form) -> Option<(Form, Form)> {
        let is_root = |&atom: &Atom| matches!(atom.data().kind, Kind::Root(..));
        let root = form.atoms().into_iter().find(is_root).filter(|_| (2..=16).contains(&form.terms().len()))?;
        let with_root = form.filtered(|monomial| monomial.exponent(root) != Exponent::ZERO);
        let flipped = form.clone() - with_root * 2.into();
        let norm = self.normal(&(form * &flipped));
        (flipped.grouped().count() > 1 && !norm.atoms().contains(&root)).then_some((flipped, norm))
    }

    /// The same, if that product has one term.
    pub(super) fn rationalised(self, form: &Form) -> Option<(Form, Form)> {
        self.flipped(form).filter(|(_, norm)| norm.grouped().count() == 1)
    }

    /// `1/x`. Since `1/0` is 0, the inverse of a product is the product of the inverses everywhere.
    pub fn inverse(self, form: &Form) -> Form {
        let (numerator, scale) = self.fraction(form);
        if numerator.is_zero() {
            return numerator;
        }
        let (content, primitive) = numerator.without_content();
        let of_primitive = match self.rationalised(&primitive) {
            Some((flipped, norm)) if self.signs(&norm).within(Signs::NONZERO) => flipped * self.inverse(&norm),
            _ => match primitive.monic() {
                (leading, monic) if monic == 1.into() => leading.cyclotomic_inverse().expect("it made the form monic"),
                (leading, monic) => {
                    leading.cyclotomic_inverse().expect("it made the form monic") * atom(Kind::Inverse(monic))
                }
            },
        };
        let of_power = |&(atom, q): &(Atom, Exponent)| match (&atom.data().kind, &atom.data().period) {
            (Kind::Exp(_), _) => Form::power(atom, -q),
            (Kind::Root(..), Some((period, value))) => Form::power(atom, period - q) * self.inverse(value),
            (Kind::Inverse(u), _) => u.pow(q.to_integer() as u64),
            _ => Form::power(Atom::new(Kind::Inverse(atom.into())), q),
        };
        Form::product(content.powers().iter().chain(scale.terms()[0].0.powers()).map(of_power).chain([of_primitive]))
    }

    /// `exp(x)`, a term of `x` at a time. `exp(q*log(u))` is `u^q` where `u` is not 0.
    pub fn exp(self, form: &Form) -> Form {
        let half_turn = half_turn();
        let of_term = |(monomial, coefficient): &(Monomial, Rational)| {
            let unit = monomial.form();
            let turn = || as_exponent(&(coefficient.clone() / 2u32).fract_floor(rug::Integer::new()).0);
            match (monomial.powers(), as_exponent(coefficient)) {
                _ if unit == half_turn
                    && let Some(turn) = turn().filter(|turn| *turn.denom() <= MAX_ORDER) =>
                {
                    Form::power(Atom::TURN, turn)
                }
                (&[(log, n)], Some(q))
                    if let Kind::Log(u, side) = &log.data().kind
                        && n == Exponent::ONE
                        && q.to_integer().abs() <= 1 << 12
                        && self.signs(u).within(Signs::NONZERO) =>
                {
                    self.root(u, *side, q)
                }
                (_, Some(q)) => Form::power(Atom::new(Kind::Exp(unit)), q),
                (_, None) => {
                    let sign = coefficient.cmp0() as i64;
                    Form::power(Atom::new(Kind::Exp(unit.scaled(&coefficient.clone().abs()))), sign.into())
                }
            }
        };
        // Each term drops what it can of the common denominator, so that `exp(x + y/n)` has the factor `exp(x)`.
        let exponent = self.normal(form);
        let terms = exponent.terms().iter().map(|term| self.cancelled(&Form::new([term.clone()])));
        Form::product(Form::sum(terms).terms().iter().map(of_term))
    }

    /// `u^q`, for `q` not 0. With `n` the floor of `q` it is `u^n*u^(q - n)`, at 0 too.
    fn root(self, u: &Form, side: Side, q: Exponent) -> Form {
        let whole = q.floor().to_integer();
        let base = if whole < 0 { self.inverse(u) } else { u.clone() };
        base.pow(whole.unsigned_abs()) * Form::power(Atom::new(Kind::Root(u.clone(), side)), q - q.floor())
    }

    /// `a` and `u` such that the number is `exp(a)*u`, and its logarithm is `a + log(u)` unless it is 0.
    ///
    /// A positive factor keeps the argument, so it always comes out. A root of unity does if the rest is not negative.
    pub(super) fn polar(self, form: &Form) -> (Form, Form) {
        let (numerator, scale) = self.fraction(form);
        if numerator.is_zero() {
            return (0.into(), numerator);
        }
        let (content, mut rest) = numerator.without_content();
        let exponent = self.exponent_of(&content);
        let growth = (self.conj(&exponent) + exponent.clone()).scaled(&(1, 2).into());
        rest = rest * self.exp(&(exponent - growth.clone()));
        let mut logarithms = vec![growth];
        for &(factor, q) in content.powers().iter().chain(scale.terms()[0].0.powers()) {
            // The power is `base^times`.
            let (base, times) = match &factor.data().kind {
                Kind::Exp(_) => continue,
                Kind::Root(u, _) => (u.clone(), q),
                Kind::Inverse(u) => (u.clone(), -q),
                _ => (factor.into(), q),
            };
            let modulus = match self.signs(&base) {
                Signs::POSITIVE => base.clone(),
                Signs::NEGATIVE if q.is_integer() => -base.clone(),
                _ => {
                    rest = rest * Form::power(factor, q);
                    continue;
                }
            };
            if modulus != base && q.to_integer() % 2 != 0 {
                rest = -rest;
            }
            let parts = if base.atoms() == [factor] { (0.into(), modulus) } else { self.polar(&modulus) };
            logarithms.push(self.log(parts).scaled(&rational(times)));
        }
        let leading = rest.grouped().next().expect("it is not 0").1;
        let mut turn = self.turn_of(&leading).unwrap_or_default();
        let (back, half) = (Form::power(Atom::TURN, -turn), Exponent::new(1, 2));
        let (leading, unturned) = (leading * back.clone(), rest * back);
        let (logarithm, divisor) = match (leading.pow(2).as_rational(), leading.cyclotomic_inverse()) {
            (Some(square), Some(inverse)) if self.signs(&leading) == Signs::POSITIVE => {
                (log_of_fraction(&square).scaled(&(1, 2).into()), inverse)
            }
            _ => (
                log_of_fraction(&leading.terms()[0].1.clone().abs()),
                leading.terms()[0].1.clone().abs().recip().into(),
            ),
        };
        rest = unturned * divisor;
        match self.signs(&rest) {
            signs if signs.within(Signs::NONNEGATIVE) => {}
            signs if signs.within(Signs::NONPOSITIVE) => (rest, turn) = (-rest, turn + half),
            _ => (rest, turn) = (rest * Form::power(Atom::TURN, turn), Exponent::ZERO),
        }
        logarithms.extend([logarithm, half_turn().scaled(&rational((turn - (turn - half).ceil()) * 2))]);
        (Form::sum(logarithms), rest)
    }

    /// The fraction of a turn that takes a positive number to this cyclotomic one, if there is one. Digits only guess it.
    fn turn_of(self, number: &Form) -> Option<Exponent> {
        if let [(monomial, coefficient)] = number.terms() {
            return Some(monomial.exponent(Atom::TURN) + Exponent::new(i64::from(*coefficient < 0), 2));
        }
        let (order, angle) = (2 * number.order(), self.enclosure(number, 64).log().im.ends()[1].clone()?);
        let turn = Exponent::new((angle.to_f64() / std::f64::consts::TAU * order as f64).round() as i64, order);
        (self.signs(&(number * &Form::power(Atom::TURN, -turn))) == Signs::POSITIVE).then_some(turn)
    }

    /// `a + log(u)`.
    pub(super) fn log(self, (logarithm, u): (Form, Form)) -> Form {
        if u == 1.into() || u.is_zero() { logarithm } else { logarithm + atom(Kind::Log(u, Side::Upper)) }
    }

    /// `x^y`, where `x` is given by [`Self::polar`].
    pub(super) fn power(self, (logarithm, u): (Form, Form), y: &Form) -> Form {
        let y = self.normal(y);
        let of_rest = match y.as_rational().as_ref().and_then(as_exponent) {
            _ if y.is_zero() || u == 1.into() => 1.into(),
            _ if u.is_zero() => self.form(y.term().equals(0)),
            _ if self.signs(&u).within(Signs::NONZERO) => self.exp(&(&y * &self.log((0.into(), u)))),
            Some(q) => self.root(&u, Side::Upper, q),
            None if let Some(fewer) = self.before(y.term()).filter(|_| y.is_integer()) => {
                self.power((0.into(), u.clone()), &self.form(fewer)) * u
            }
            None => atom(Kind::Call(Op::Pow, vec![u, y.clone()])),
        };
        of_rest * self.exp(&(y * logarithm))
    }

    /// The conjugate. A root or a logarithm changes sides, which matters only on the negative axis.
    pub fn conj(self, form: &Form) -> Form {
        let mut known = FxHashMap::default();
        let of_power = |factor: Atom, q: Exponent| match &factor.data().kind {
            Kind::Turn => Form::power(factor, -q),
            Kind::Exp(x) => self.exp(&self.conj(x).scaled(&rational(q))),
            Kind::Root(u, _) | Kind::Log(u, _) if self.signs(u).within(Signs::NONNEGATIVE) => Form::power(factor, q),
            Kind::Root(u, side) | Kind::Log(u, side) => {
                let (image, signs) = (self.normal(&self.conj(u)), self.signs(u));
                let is_root = matches!(factor.data().kind, Kind::Root(..));
                match (*side == Side::Upper && Signs::NEGATIVE.within(signs), is_root) {
                    (true, true) => self.root(&image, Side::Lower, q),
                    (true, false) => Form::power(Atom::new(Kind::Log(image, Side::Lower)), q),
                    (false, true) => self.power(self.polar(&image), &rational(q).into()),
                    (false, false) if signs.within(Signs::NONZERO) => {
                        self.log(self.polar(&image)).pow(q.to_integer() as u64)
                    }
                    (false, false) => self.log((0.into(), image)).pow(q.to_integer() as u64),
                }
            }
            Kind::Inverse(u) if self.conj(u) != *u => self.inverse(&self.conj(u)).pow(q.to_integer() as u64),
            Kind::Inverse(_) => Form::power(factor, q),
            Kind::Conj(other) => Form::power(*other, q),
            Kind::Opaque(term) if term.sort() <= Sort::Real => Form::power(factor, q),
            Kind::Opaque(term) if let Some(image) = conjugated(*term) => self.form(image).pow(q.to_integer() as u64),
            _ if self.atom_signs(factor).within(Signs::REAL) => Form::power(factor, q),
            _ => Form::power(Atom::new(Kind::Conj(factor)), q),
        };
        let of_term = |(monomial, coefficient): &(Monomial, Rational)| {
            let image = |&(factor, q): &(Atom, Exponent)| {
                known.entry((factor, q.into_raw())).or_insert_with(|| of_power(factor, q)).clone()
            };
            Form::product(monomial.powers().iter().map(image).chain([coefficient.clone().into()]))
        };
        Form::sum(form.terms().iter().map(of_term))
    }

    /// The floor of a real number. Whole multiples of integers come out, and the rest may be seen to lie in `[k, k + 1)`.
    pub(super) fn floor(self, form: &Form) -> Form {
        let mut form = self.normal(form);
        if let Some((a, u)) =
            as_quotient(&form).filter(|(_, u)| !u.is_constant() && self.signs(u).within(Signs::NONZERO))
        {
            let (mut quotient, remainder) = a.divided(std::slice::from_ref(&u));
            form = quotient.remove(0) + remainder * self.inverse(&u);
        }
        let is_integer = |term: &&(Monomial, Rational)| term.0.powers().iter().all(|power| power.0.is_integer());
        let whole =
            Form::new(form.terms().iter().filter(is_integer).map(|term| (term.0.clone(), term.1.clone().floor())));
        let rest = form - whole.clone();
        let size = self.enclosure(&rest, 64).re.abs().ends()[1].as_ref().map_or(0, crate::number::bits);
        let top =
            self.enclosure(&rest, 64 + size as u32).re.ends()[1].clone().map_or(Rational::from(1), Rational::floor);
        let fits = |k: &Form| {
            self.signs(&(rest.clone() - k.clone())).within(Signs::NONNEGATIVE)
                && self.signs(&(rest.clone() - k.clone() - 1.into())) == Signs::NEGATIVE
        };
        let found = [0, 1, 2].map(|below| Form::from(top.clone() - below)).into_iter().find(fits);
        let floor = |x: &Form| atom(Kind::Call(Op::Apply(Function::Floor), vec![x.clone()]));
        // What is left of the constant lies in `[0, 1)`, so it does not count beside an integer, such as half an even one.
        let varying = rest.filtered(|monomial| !monomial.powers().is_empty());
        let is_whole = || !self.equations().is_empty() && self.normal(&(floor(&varying) - varying.clone())).is_zero();
        whole + found.unwrap_or_else(|| floor(if is_whole() { &varying } else { &rest }))
    }
}
