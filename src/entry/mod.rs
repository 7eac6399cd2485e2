//! One exact number of a model.

mod enclose;
mod formula;
mod parse;
mod print;
#[cfg(test)]
mod tests;

pub use enclose::floats;
pub use formula::{Form, Formula};
pub use print::Names;

use crate::number::{Function, Rational};
use num_complex::{Complex, Complex64};

/// A complex number whose parts are fractions.
pub type Gaussian = Complex<Rational>;

/// The values that one spin takes. They are distinct, and there is at least one.
pub type Values = Vec<Rational>;

/// An exact complex number. It prints as an expression of the claim language. `Eq` compares forms, not values.
///
/// Arithmetic folds fractions and does nothing else, so an entry that is printed and parsed keeps its form.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    /// Real and imaginary parts. A float is the fraction that it stores.
    Fraction(Gaussian),
    /// Any other number, such as `i*pi/4`.
    Expression(Formula),
}

impl Entry {
    /// 0.
    pub const ZERO: Entry = Entry::Fraction(Complex { re: Rational::ZERO, im: Rational::ZERO });
    /// 1.
    pub const ONE: Entry = Entry::Fraction(Complex { re: Rational::ONE, im: Rational::ZERO });
    /// The imaginary unit.
    pub const I: Entry = Entry::Fraction(Complex { re: Rational::ZERO, im: Rational::ONE });

    /// The number that a float stores, if it is finite.
    pub fn from_float(value: Complex64) -> Option<Self> {
        Some(Entry::Fraction(Complex { re: Rational::from_f64(value.re)?, im: Rational::from_f64(value.im)? }))
    }

    /// `multiple * i * pi`.
    pub fn half_turns(multiple: &Rational) -> Self {
        Entry::product([Entry::I.times(multiple), Form::Pi.into()])
    }

    /// Its parts, if it is held as fractions.
    pub fn fraction(&self) -> Option<&Gaussian> {
        match self {
            Entry::Fraction(value) => Some(value),
            Entry::Expression(_) => None,
        }
    }

    /// Its outermost operation, unless it is a fraction.
    pub fn form(&self) -> Option<&Form> {
        match self {
            Entry::Fraction(_) => None,
            Entry::Expression(formula) => Some(formula.form()),
        }
    }

    /// `x`, if its form is `function(x)`.
    pub fn argument(&self, function: Function) -> Option<&Entry> {
        match self.form() {
            Some(Form::Apply(outer, argument)) if *outer == function => Some(argument),
            _ => None,
        }
    }

    /// The sum.
    pub fn sum(terms: impl IntoIterator<Item = Entry>) -> Self {
        let (mut constant, mut rest) = (Complex { re: Rational::ZERO, im: Rational::ZERO }, Vec::new());
        for term in terms {
            match term {
                Entry::Fraction(z) => constant = Complex { re: &constant.re + &z.re, im: &constant.im + &z.im },
                other => rest.push(other),
            }
        }
        rest.extend(Some(Entry::Fraction(constant)).filter(|constant| *constant != Entry::ZERO));
        if rest.len() > 1 { Form::Sum(rest).into() } else { rest.pop().unwrap_or(Entry::ZERO) }
    }

    /// The product.
    pub fn product(factors: impl IntoIterator<Item = Entry>) -> Self {
        let (mut coefficient, mut rest) = (Complex { re: Rational::ONE, im: Rational::ZERO }, Vec::new());
        for factor in factors {
            match (factor.fraction(), factor.form()) {
                (Some(z), _) => coefficient = multiply(&coefficient, z),
                (_, Some(Form::Multiple(z, inner))) => {
                    coefficient = multiply(&coefficient, z);
                    rest.push(inner.clone());
                }
                _ => rest.push(factor),
            }
        }
        let plain = Entry::Fraction(coefficient.clone());
        if rest.is_empty() || plain == Entry::ZERO {
            return plain;
        }
        let rest = if rest.len() > 1 { Form::Product(rest).into() } else { rest.swap_remove(0) };
        if plain == Entry::ONE { rest } else { Form::Multiple(coefficient, rest).into() }
    }

    /// `self + other`.
    pub fn plus(&self, other: &Entry) -> Self {
        Entry::sum([self.clone(), other.clone()])
    }

    /// `self - other`.
    pub fn minus(&self, other: &Entry) -> Self {
        self.plus(&other.negated())
    }

    /// `-self`.
    pub fn negated(&self) -> Self {
        self.times(&(-1).into())
    }

    /// `factor * self`.
    pub fn times(&self, factor: &Rational) -> Self {
        Entry::product([factor.clone().into(), self.clone()])
    }

    /// The complex conjugate.
    pub fn conj(&self) -> Self {
        match self {
            Entry::Fraction(Complex { re, im }) => Entry::Fraction(Complex { re: re.clone(), im: -im }),
            Entry::Expression(_) => self.apply(Function::Conj),
        }
    }

    /// `1/self`.
    pub fn inverse(&self) -> Self {
        let folded = self.fraction().and_then(|Complex { re, im }| {
            let scale = (&(re * re) + &(im * im)).recip()?;
            Some(Entry::Fraction(Complex { re: re * &scale, im: -&(im * &scale) }))
        });
        folded.unwrap_or_else(|| Form::Inverse(self.clone()).into())
    }

    /// `self^exponent`, on the principal branch.
    pub fn power(&self, exponent: &Entry) -> Self {
        Form::Power(self.clone(), exponent.clone()).into()
    }

    /// A function's value, on the principal branch.
    pub fn apply(&self, function: Function) -> Self {
        match function {
            Function::Exp if *self == Entry::ZERO => Entry::ONE,
            Function::Log if *self == Entry::ONE => Entry::ZERO,
            _ => Form::Apply(function, self.clone()).into(),
        }
    }
}

fn multiply(a: &Gaussian, b: &Gaussian) -> Gaussian {
    Complex { re: &(&a.re * &b.re) - &(&a.im * &b.im), im: &(&a.re * &b.im) + &(&a.im * &b.re) }
}

impl From<Rational> for Entry {
    fn from(re: Rational) -> Self {
        Entry::Fraction(Complex { re, im: Rational::ZERO })
    }
}

impl From<Form> for Entry {
    fn from(form: Form) -> Self {
        Entry::Expression(Formula::new(form))
    }
}
