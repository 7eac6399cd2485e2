//! What terms and forms mean, in doubles and with none of the kernel's arithmetic. `None` says that doubles cannot tell.

use certensor_kernel::number::{Atom, Form, Kind, Side, Signs};
use certensor_kernel::term::{Fold, Op, Term, Var, radices, tuples};
use certensor_syntax::Function::{self, *};
use num_complex::Complex64;
use std::f64::consts::{PI, TAU};

pub type Answer = Option<Complex64>;

const I: Complex64 = Complex64::I;
const ONE: Complex64 = Complex64::ONE;
const ZERO: Complex64 = Complex64::ZERO;

/// A part that is only rounding beside `scale` is 0, so that a number which lies on a cut or a pole is seen to.
fn tidy(z: Complex64, scale: f64) -> Answer {
    let part = |x: f64| match x.abs() {
        size if size <= 1e-11 * scale => Some(0.0),
        size => (size > 1e-5 && size < 1e5).then_some(x),
    };
    Some(Complex64::new(part(z.re)?, part(z.im)?)).filter(|_| scale.is_finite())
}

fn add(a: Complex64, b: Complex64) -> Answer {
    tidy(a + b, a.norm() + b.norm())
}

fn mul(a: Complex64, b: Complex64) -> Answer {
    tidy(a * b, (a * b).norm())
}

fn exp(z: Complex64) -> Answer {
    tidy(z.exp(), z.re.exp()).filter(|&value| value != ZERO)
}

fn log(z: Complex64) -> Answer {
    if z == ZERO { Some(z) } else { tidy(Complex64::new(z.norm().ln(), (z.im + 0.0).atan2(z.re)), 1.0) }
}

fn pow(x: Complex64, y: Complex64) -> Answer {
    if x == ZERO { Some(truth(y == ZERO)) } else { exp(y * log(x)?) }
}

fn div(a: Complex64, b: Complex64) -> Answer {
    mul(a, pow(b, -ONE)?)
}

fn floor(z: Complex64) -> Answer {
    Some(if add(z.re.into(), (-z.re.round()).into())? == ZERO { z.re.round() } else { z.re.floor() }.into())
}

/// The natural number that it is, if any.
fn natural(z: Complex64) -> Option<Option<usize>> {
    let whole = floor(z)?;
    Some((add(z, -whole)? == ZERO && whole.re >= 0.0).then_some(whole.re as usize))
}

/// How many integers from 0 up are below it.
fn count(bound: Complex64) -> Option<usize> {
    Some(-floor(-bound)?.re as usize).filter(|&count| count < 64)
}

fn truth(holds: bool) -> Complex64 {
    f64::from(holds).into()
}

/// By the table of the manual.
pub fn apply(function: Function, z: Complex64) -> Answer {
    let sqrt = |z| pow(z, 0.5.into());
    match function {
        Exp => exp(z),
        Log => log(z),
        Sqrt => sqrt(z),
        Conj => Some(z.conj()),
        Re => Some(z.re.into()),
        Im => Some(z.im.into()),
        Abs => Some(z.norm().into()),
        Arg => Some(log(z)?.im.into()),
        Floor => floor(z),
        Sinh => add(exp(z)? / 2.0, -exp(-z)? / 2.0),
        Cosh => add(exp(z)? / 2.0, exp(-z)? / 2.0),
        Tanh => div(apply(Sinh, z)?, apply(Cosh, z)?),
        Sin => Some(-I * apply(Sinh, I * z)?),
        Cos => apply(Cosh, I * z),
        Tan => div(apply(Sin, z)?, apply(Cos, z)?),
        Asin => Some(-I * log(add(I * z, sqrt(add(ONE, -mul(z, z)?)?)?)?)?),
        Acos => add((PI / 2.0).into(), -apply(Asin, z)?),
        Atan => Some(I / 2.0 * add(log(add(ONE, -I * z)?)?, -log(add(ONE, I * z)?)?)?),
        Asinh => log(add(z, sqrt(add(mul(z, z)?, ONE)?)?)?),
        Acosh => log(add(z, mul(sqrt(add(z, ONE)?)?, sqrt(add(z, -ONE)?)?)?)?),
        Atanh => Some(add(log(add(ONE, z)?)?, -log(add(ONE, -z)?)?)? / 2.0),
    }
}

fn combined(fold: Fold, mut values: impl Iterator<Item = Answer>) -> Answer {
    match fold {
        Fold::Sum => values.try_fold(ZERO, |sum, value| add(sum, value?)),
        _ => values.try_fold(ONE, |product, value| mul(product, value?)),
    }
}

/// An operation that looks at all of its operands and binds nothing.
fn operate(op: &Op, operands: &[Complex64]) -> Answer {
    let factorial = |n: usize| (1..=n).map(|k| k as f64).product::<f64>();
    match (op, operands) {
        (Op::Number(value), _) => tidy(value.to_f64().into(), 0.0),
        (Op::I, _) => Some(I),
        (Op::Pi, _) => Some(PI.into()),
        (Op::Add, _) => combined(Fold::Sum, operands.iter().copied().map(Some)),
        (Op::Mul | Op::And | Op::Pole, _) => combined(Fold::Product, operands.iter().copied().map(Some)),
        (Op::Pow, &[x, y]) => pow(x, y),
        (&Op::Apply(function), &[x]) => apply(function, x),
        (Op::Modulo, &[a, b]) => add(a, -mul(b, floor(div(a, b)?)?)?),
        (Op::Factorial, &[n]) => tidy(natural(n)?.map_or(0.0, factorial).into(), 0.0),
        (Op::Binomial, &[n, k]) => match natural(n)?.zip(natural(k)?).filter(|(n, k)| k <= n) {
            Some((n, k)) => tidy((factorial(n) / factorial(k) / factorial(n - k)).into(), 0.0),
            None => Some(ZERO),
        },
        (Op::Select, [place, items @ ..]) => Some(*natural(*place)?.and_then(|k| items.get(k)).unwrap_or(&ZERO)),
        (Op::If, &[condition, a, b]) => Some(if condition == ONE { a } else { b }),
        (Op::Equal, &[a, b]) => Some(truth(add(a, -b)? == ZERO)),
        (Op::Less, &[a, b]) => Some(truth(add(a, -b)?.re < 0.0)),
        (Op::Not, &[opposite]) => Some(ONE - opposite),
        _ => None,
    }
}

/// A value for each name, of which the last counts.
#[derive(Clone, Default)]
pub struct Point(pub Vec<(Var, Complex64)>);

impl Point {
    pub fn with(&self, values: impl IntoIterator<Item = (Var, Complex64)>) -> Point {
        Point(self.0.iter().copied().chain(values).collect())
    }

    fn name(&self, var: Var) -> Answer {
        self.0.iter().rfind(|named| named.0 == var).map(|named| named.1)
    }

    fn at_integers(&self, vars: &[Var], values: &[usize], body: Term) -> Answer {
        self.with(vars.iter().zip(values).map(|(&var, &value)| (var, (value as f64).into()))).value(body)
    }

    pub fn value(&self, term: Term) -> Answer {
        let node = term.node();
        let over =
            |fold, sizes, body| combined(fold, tuples(sizes).map(|at| self.at_integers(node.op.bound(), &at, body)));
        match node.parts() {
            (&Op::Name(var), []) => self.name(var),
            (Op::Fold(fold, digits), &[body]) => over(*fold, radices(digits), body),
            (Op::Over(fold, _), &[body, radix]) => over(*fold, vec![count(self.value(radix)?)?], body),
            (Op::Chain(vars), &[entry, length, side, row, column]) => {
                let (side, row) = (count(self.value(side)?)?, natural(self.value(row)?)?);
                let mut vector = Vec::from_iter((0..side).map(|a| truth(Some(a) == row)));
                for k in 0..count(self.value(length)?)? {
                    let part = |a: usize, b| mul(vector[a], self.at_integers(vars, &[k, a, b], entry)?);
                    vector =
                        (0..side).map(|b| combined(Fold::Sum, (0..side).map(|a| part(a, b)))).collect::<Option<_>>()?;
                }
                Some(*natural(self.value(column)?)?.and_then(|column| vector.get(column)).unwrap_or(&ZERO))
            }
            (op, operands) => operate(op, &operands.iter().map(|&x| self.value(x)).collect::<Option<Vec<_>>>()?),
        }
    }

    pub fn holds(&self, truth: Term) -> Option<bool> {
        self.value(truth).map(|value| value == ONE)
    }

    pub fn form(&self, form: &Form) -> Answer {
        let terms = form.terms().iter().map(|(monomial, coefficient)| {
            let powers =
                monomial.powers().iter().map(|&(atom, q)| self.power(atom, *q.numer() as f64 / *q.denom() as f64));
            combined(Fold::Product, powers.chain([tidy(coefficient.to_f64().into(), 0.0)]))
        });
        combined(Fold::Sum, terms)
    }

    fn power(&self, atom: Atom, q: f64) -> Answer {
        let on_side = |x: &Form, side: Side, function: &dyn Fn(Complex64) -> Answer| match side {
            Side::Upper => function(self.form(x)?),
            Side::Lower => Some(function(self.form(x)?.conj())?.conj()),
        };
        let base = match &atom.data().kind {
            Kind::Turn => return exp(TAU * I * q),
            Kind::Exp(x) => return exp(self.form(x)? * q),
            Kind::Root(x, side) => return on_side(x, *side, &|x| pow(x, q.into())),
            Kind::Pi => PI.into(),
            Kind::Name(var, _) => self.name(*var)?,
            Kind::Inverse(x) => div(ONE, self.form(x)?)?,
            Kind::Log(x, side) => on_side(x, *side, &log)?,
            Kind::Conj(other) => self.power(*other, 1.0)?.conj(),
            Kind::Call(op, operands) => {
                operate(op, &operands.iter().map(|x| self.form(x)).collect::<Option<Vec<_>>>()?)?
            }
            Kind::Opaque(term) => self.value(*term)?,
        };
        assert!(q > 0.0 && q.fract() == 0.0, "only a natural number can be its exponent");
        pow(base, q.into())
    }
}

pub fn sign(z: Complex64) -> Signs {
    if z.im == 0.0 { Signs::of((z.re + 0.0).total_cmp(&0.0)) } else { Signs::NOT_REAL }
}

pub fn is_close(a: Complex64, b: Complex64) -> bool {
    (a - b).norm() <= 1e-7 * (1.0 + a.norm())
}
