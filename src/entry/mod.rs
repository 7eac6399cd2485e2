//! The exact numbers of a model: fractions, and trees of the claim language. The engine gives them their values.

mod enclose;
mod formula;
mod parse;
mod script;
#[cfg(test)]
mod tests;

pub use enclose::floats;
pub use formula::Formula;
pub use script::{Script, configuration, holds, number, spins, undecided};

use crate::number::{Function, Rational};
use crate::syntax::{Builder, Expr, ExprKind};
use formula::Usage;
use num_complex::{Complex, Complex64};
use std::fmt;

/// A complex number whose parts are fractions.
pub type Gaussian = Complex<Rational>;

/// The values that one spin takes. They are distinct, and there is at least one.
pub type Values = Vec<Rational>;

/// An exact complex number. It prints as an expression of the claim language. `Eq` compares trees, not values.
///
/// Arithmetic folds fractions and does nothing else.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    /// Real and imaginary parts. A float is the fraction that it stores.
    Fraction(Gaussian),
    /// Any other number, such as `i*pi/4`.
    Expression(Formula),
}

const UNIT: Gaussian = Complex { re: Rational::ONE, im: Rational::ZERO };

impl Entry {
    /// 0.
    pub const ZERO: Entry = Entry::Fraction(Complex { re: Rational::ZERO, im: Rational::ZERO });
    /// 1.
    pub const ONE: Entry = Entry::Fraction(UNIT);
    /// The imaginary unit.
    pub const I: Entry = Entry::Fraction(Complex { re: Rational::ZERO, im: Rational::ONE });

    /// The number that a float stores, if it is finite.
    pub fn from_float(value: Complex64) -> Option<Self> {
        Some(Entry::Fraction(Complex { re: Rational::from_f64(value.re)?, im: Rational::from_f64(value.im)? }))
    }

    /// `multiple * i * pi`.
    pub fn half_turns(multiple: &Rational) -> Self {
        Entry::product([Entry::I.times(multiple), Entry::build(Usage::Plain, |_| ExprKind::Pi.into())])
    }

    /// Its parts, if it is held as fractions.
    pub fn fraction(&self) -> Option<&Gaussian> {
        match self {
            Entry::Fraction(value) => Some(value),
            Entry::Expression(_) => None,
        }
    }

    /// How many operations nest in it.
    pub fn depth(&self) -> u32 {
        if let Entry::Expression(formula) = self { formula.0.depth } else { 0 }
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
        let [first, others @ ..] = &rest[..] else { return Entry::ZERO };
        if others.is_empty() {
            return first.clone();
        }
        Entry::build(Usage::Plain, |part| {
            others.iter().fold(first.tree(part), |sum, term| match term.split() {
                (z, formula) if (&z.re, &z.im) < (&Rational::ZERO, &Rational::ZERO) => {
                    sum - multiple(&Complex { re: -&z.re, im: -&z.im }, formula, part)
                }
                _ => sum + term.tree(part),
            })
        })
    }

    /// The product.
    pub fn product(factors: impl IntoIterator<Item = Entry>) -> Self {
        let (mut z, mut rest) = (UNIT, Vec::new());
        for factor in factors {
            let (w, formula) = factor.split();
            z = Complex { re: &(&z.re * &w.re) - &(&z.im * &w.im), im: &(&z.re * &w.im) + &(&z.im * &w.re) };
            rest.extend(formula.cloned().map(Entry::Expression));
        }
        let rest = match &rest[..] {
            _ if rest.is_empty() || z.re.is_zero() && z.im.is_zero() => return Entry::Fraction(z),
            [only] => only.clone(),
            _ => Entry::build(Usage::Plain, |part| Expr::product(rest.iter().map(|factor| factor.tree(part)))),
        };
        match &rest {
            Entry::Expression(formula) if z != UNIT => {
                Entry::build(Usage::Multiple(z.clone().into(), formula.clone()), |part| {
                    multiple(&z, Some(formula), part)
                })
            }
            _ => rest,
        }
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
        if factor.is_one() { self.clone() } else { Entry::product([factor.clone().into(), self.clone()]) }
    }

    /// The complex conjugate.
    pub fn conj(&self) -> Self {
        match self {
            Entry::Fraction(Complex { re, im }) => Entry::Fraction(Complex { re: re.clone(), im: -im }),
            Entry::Expression(_) => self.apply(Function::Conj),
        }
    }

    /// `self^exponent`, on the principal branch.
    pub fn power(&self, exponent: &Entry) -> Self {
        Entry::build(Usage::Plain, |part| self.tree(part).pow(exponent.tree(part)))
    }

    /// A function's value, on the principal branch.
    pub fn apply(&self, function: Function) -> Self {
        match function {
            Function::Exp if *self == Entry::ZERO => Entry::ONE,
            Function::Log if *self == Entry::ONE => Entry::ZERO,
            _ => Entry::build(Usage::Plain, |part| self.tree(part).apply(function)),
        }
    }

    /// The same number, as a part of each formula that is made of it. That of a fraction is written as the fraction,
    /// so it serves only within a formula.
    pub fn shared(&self) -> Self {
        match self {
            Entry::Fraction(_) => Entry::build(Usage::Part, |part| part(self)),
            Entry::Expression(formula) if formula.is_short() || self.split().0 != &UNIT => {
                Entry::Expression(Formula::new(formula.0.tree.clone(), formula.0.parts.clone(), Usage::Part))
            }
            Entry::Expression(_) => self.clone(),
        }
    }

    /// Its tree within a larger one, where `part` gives what stands for a part.
    pub fn tree(&self, part: &mut dyn FnMut(&Entry) -> Expr) -> Expr {
        let (coefficient, formula) = self.split();
        multiple(coefficient, formula, part)
    }

    /// Its own tree, with `part` for each of its parts.
    pub fn opened(&self, mut part: &mut dyn FnMut(&Entry) -> Expr) -> Expr {
        if let Entry::Expression(formula) = self { formula.tree_with(&mut part) } else { self.tree(part) }
    }

    /// A coefficient, and what it multiplies unless that is 1.
    fn split(&self) -> (&Gaussian, Option<&Formula>) {
        match self {
            Entry::Fraction(z) => (z, None),
            Entry::Expression(formula) if let Usage::Multiple(z, inner) = &formula.0.usage => (z, Some(inner)),
            Entry::Expression(formula) => (const { &UNIT }, Some(formula)),
        }
    }

    /// The formula of a tree that asks for its parts in the order in which they come in it.
    fn build(usage: Usage, tree: impl FnOnce(&mut dyn FnMut(&Entry) -> Expr) -> Expr) -> Self {
        let mut parts = Vec::new();
        let tree = tree(&mut |part| {
            parts.push(part.clone());
            Expr::local(parts.len() - 1)
        });
        Entry::Expression(Formula::new(tree, parts, usage))
    }
}

fn multiple(z: &Gaussian, formula: Option<&Formula>, part: &mut dyn FnMut(&Entry) -> Expr) -> Expr {
    let imaginary = |im: &Rational| scaled(im, ExprKind::Imaginary(1.into()).into());
    let coefficient = || match (z.re.is_zero(), z.im.sign()) {
        (_, std::cmp::Ordering::Equal) => Expr::from(&z.re),
        (true, _) => imaginary(&z.im),
        (false, std::cmp::Ordering::Less) => Expr::from(&z.re) - imaginary(&-&z.im),
        (false, std::cmp::Ordering::Greater) => Expr::from(&z.re) + imaginary(&z.im),
    };
    let Some(formula) = formula else { return coefficient() };
    let tree = match formula.0.tree.kind {
        _ if formula.is_short() => formula.0.tree.clone(),
        ExprKind::Local(_) => part(&formula.0.parts[0]),
        _ => part(&Entry::Expression(formula.clone())),
    };
    if z.im.is_zero() { scaled(&z.re, tree) } else { coefficient() * tree }
}

fn scaled(factor: &Rational, tree: Expr) -> Expr {
    match factor.to_i64() {
        Some(1) => tree,
        Some(-1) => -tree,
        _ => Expr::from(factor) * tree,
    }
}

impl From<&Rational> for Expr {
    fn from(value: &Rational) -> Self {
        ExprKind::Number(value.to_rug()).into()
    }
}

impl From<Rational> for Entry {
    fn from(re: Rational) -> Self {
        Entry::Fraction(Complex { re, im: Rational::ZERO })
    }
}

/// Nothing is shared, so the text of a converted model's entry can be very long: see [`Script`].
impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn whole(entry: &Entry) -> Expr {
            entry.opened(&mut whole)
        }
        f.write_str(&Builder::default().text(&whole(self)))
    }
}
