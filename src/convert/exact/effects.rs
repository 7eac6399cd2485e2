//! What the hidden spins of a piece do, found from their weights alone.
//!
//! Nothing here trusts how a piece was built. A unit is understood only if its numbers match one of four identities,
//! and the match is by cancellation of equal forms, never by digits.

use crate::budget::Budget;
use crate::convert::linear::Linear;
use crate::convert::piece::{Piece, Unit, counting};
use crate::convert::{Refusal, require};
use crate::model::{Entry, Values};
use crate::number::{Function, Rational};
use std::collections::BTreeMap;

/// The coefficient of the product of the signs of each set of spins.
pub(super) type Polynomial = BTreeMap<Vec<usize>, Linear>;

/// A piece is the exponential of `exponent`, times each of `fractions` and `constraints`.
pub(super) struct Effects {
    pub exponent: Polynomial,
    pub fractions: Vec<Fraction>,
    pub constraints: Vec<Constraint>,
}

/// `1 + first * prod(ratio^bit)`.
pub(super) struct Fraction {
    pub first: Rational,
    pub ratios: Vec<(usize, Rational)>,
}

/// 1 where `modulus` divides the integer `offset + sum(multiple * spin)`, and 0 elsewhere.
pub(super) struct Constraint {
    pub modulus: usize,
    pub offset: Rational,
    pub multiples: Vec<(usize, Rational)>,
}

impl Constraint {
    /// The integer, given the value of each spin.
    pub fn sum<'a>(&self, value: impl Fn(usize) -> &'a Rational) -> Rational {
        self.multiples.iter().fold(self.offset.clone(), |sum, (spin, multiple)| &sum + &(multiple * value(*spin)))
    }

    pub fn holds<'a>(&self, value: impl Fn(usize) -> &'a Rational) -> bool {
        (&self.sum(value) * &Rational::new(1, self.modulus as i64)).is_integer()
    }

    /// A geometric sum over a root of unity of an order that divides its length is that length or 0.
    pub fn of(unit: &Unit, values: &[Values]) -> Option<Self> {
        let modulus = unit.values.len();
        let count = |entry| Some(&Linear::of(entry).half_turns()? * &Rational::new(modulus as i64, 2));
        let multiples = unit.weights.iter().map(|(spin, weight)| Some((*spin, count(weight)?)));
        let constraint =
            Constraint { modulus, offset: count(&unit.bias)?, multiples: multiples.collect::<Option<_>>()? };
        let is_whole = |(spin, multiple): &(usize, Rational)| {
            values[*spin].iter().all(|value| (&(value - &values[*spin][0]) * multiple).is_integer())
        };
        let is_integer =
            constraint.sum(|spin| &values[spin][0]).is_integer() && constraint.multiples.iter().all(is_whole);
        (unit.values == counting(modulus) && is_integer).then_some(constraint)
    }
}

/// The field of a unit whose spins have two values: where every bit is 0, and what each bit adds.
struct Field {
    base: Linear,
    steps: Vec<(usize, Linear)>,
}

impl Field {
    fn of(unit: &Unit, values: &[Values]) -> Option<Self> {
        let (mut base, mut steps) = (Linear::of(&unit.bias), Vec::new());
        for (spin, weight) in &unit.weights {
            let [first, second] = &values[*spin][..] else { return None };
            base.add(weight, &first.clone().into());
            steps.push((*spin, Linear::of(&weight.times(&(second - first)))));
        }
        Some(Field { base: base.opened(), steps })
    }

    /// The field where the bits numbered `set` among its own are 1.
    fn at(&self, set: &[usize]) -> Linear {
        let mut field = self.base.clone();
        set.iter().for_each(|&at| field.add_all(&self.steps[at].1, &Rational::ONE));
        field.opened()
    }

    /// If each bit adds `i pi` and the base is `log(tanh(v)) + k i pi`, a hidden bit gives `1 + (-1)^k tanh(v) chi`,
    /// which is `exp((-1)^k v chi) / cosh(v)`. Returns the logarithm of the constant, and the coefficient of `chi`.
    fn parity(&self) -> Option<(Linear, Entry)> {
        let is_odd = |turns: Rational| turns.to_i64().map(|turns| turns % 2 != 0);
        let flips = self.steps.iter().all(|(_, step)| step.clone().half_turns().and_then(is_odd) == Some(true));
        let (turns, rest) = self.base.clone().apart_from_turns();
        let (coefficient, term) = rest.single()?;
        let v =
            term.argument(Function::Log)?.argument(Function::Tanh).filter(|_| flips && *coefficient == Entry::ONE)?;
        let constant = Linear::of(&v.apply(Function::Cosh).apply(Function::Log).negated());
        Some((constant, if is_odd(turns)? { v.negated() } else { v.clone() }))
    }

    /// If the field is `±acosh(exp(v*chi))` at all four points, a hidden sign gives `2 cosh` of it: `2 exp(v*chi)`.
    fn pair(&self) -> Option<(Linear, Entry)> {
        let exponent = |set: &[usize]| {
            let field = self.at(set);
            let (_, term) = field.single().filter(|pair| [Entry::ONE, Entry::ONE.negated()].contains(pair.0))?;
            term.argument(Function::Acosh)?.argument(Function::Exp).cloned()
        };
        let v = exponent(&[]).filter(|_| self.steps.len() == 2)?;
        let fits = exponent(&[0, 1])? == v && exponent(&[0])? == v.negated() && exponent(&[1])? == v.negated();
        fits.then(|| (Linear::logarithm(&Rational::from(2).into()), v))
    }

    fn fraction(&self, budget: &Budget) -> Option<Fraction> {
        let exp = |linear: &Linear| linear.clone().exponential(budget).ok()??.as_rational();
        let ratios = self.steps.iter().map(|(spin, step)| Some((*spin, exp(step)?))).collect::<Option<_>>()?;
        Some(Fraction { first: exp(&self.base)?, ratios })
    }
}

impl Effects {
    pub fn of(piece: &Piece, budget: &Budget) -> Result<Self, Refusal> {
        require(piece.constant != Entry::ZERO, || "a constant is 0".into())?;
        let exponent = Polynomial::from([(Vec::new(), Linear::logarithm(&piece.constant))]);
        let mut effects = Effects { exponent, fractions: Vec::new(), constraints: Vec::new() };
        let half = Rational::new(1, 2);
        for (spin, (values, bias)) in piece.values.iter().zip(&piece.bias).enumerate() {
            match &values[..] {
                [first, second] => {
                    effects.add(Vec::new(), &Linear::of(&bias.times(&(&(first + second) * &half))));
                    effects.add(vec![spin], &Linear::of(&bias.times(&(&(first - second) * &half))));
                }
                _ => require(*bias == Entry::ZERO, || "a spin without two values has a bias".into())?,
            }
        }
        for (at, unit) in piece.units.iter().enumerate() {
            let is_understood = effects.add_unit(unit, &piece.values, budget).is_some();
            budget.poll()?;
            require(is_understood, || format!("the weights of its hidden spin {at} fit no identity"))?;
        }
        Ok(effects)
    }

    fn add(&mut self, spins: Vec<usize>, coefficient: &Linear) {
        self.exponent.entry(spins).or_default().add_all(coefficient, &Rational::ONE);
    }

    fn add_unit(&mut self, unit: &Unit, values: &[Values], budget: &Budget) -> Option<()> {
        if let Some(constraint) = Constraint::of(unit, values) {
            self.add(Vec::new(), &Linear::logarithm(&Rational::from(constraint.modulus as i64).into()));
            self.constraints.push(constraint);
            return Some(());
        }
        let field = Field::of(unit, values)?;
        let (constant, v) = match field.parity() {
            _ if unit.values == [1.into(), (-1).into()] => field.pair()?,
            _ if unit.values != counting(2) => return None,
            Some(parity) => parity,
            None => {
                self.fractions.push(field.fraction(budget)?);
                return Some(());
            }
        };
        self.add(Vec::new(), &constant);
        self.add(field.steps.iter().map(|step| step.0).collect(), &Linear::of(&v));
        Some(())
    }
}
