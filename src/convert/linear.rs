//! Exact reasoning about sums of logarithms, whatever numbers they are of.

use crate::budget::{Budget, Stop};
use crate::model::{Entry, Form};
use crate::number::{Cyclotomic, Function, Rational};
use rustc_hash::FxHashMap;

/// The largest order of a root of unity, and the most bits of a power, that [`Linear::exponential`] gives.
const MAX_ORDER: i64 = 1 << 13;
const MAX_POWER_BITS: u64 = 1 << 22;

/// A sum of entries, each with a fraction for a coefficient. Equal forms cancel, so an empty sum proves that a number
/// is 0, and any other proves nothing.
///
/// A term may itself be a sum. It is opened only on demand, so that large shared parts cancel whole.
#[derive(Clone, Debug, Default)]
pub(super) struct Linear(FxHashMap<Entry, Entry>);

impl Linear {
    pub fn of(entry: &Entry) -> Self {
        let mut linear = Linear::default();
        linear.add(entry, &Entry::ONE);
        linear
    }

    /// A number whose exponential is `entry`, which must not be 0.
    pub fn logarithm(entry: &Entry) -> Self {
        let mut linear = Linear::default();
        linear.add_logarithm(entry, &Entry::ONE);
        linear
    }

    /// Adds `coefficient * entry`.
    pub fn add(&mut self, entry: &Entry, coefficient: &Entry) {
        let scaled = |z: Entry| Entry::product([z, coefficient.clone()]);
        let (term, coefficient) = match entry.form() {
            None => (&Entry::ONE, scaled(entry.clone())),
            Some(Form::Multiple(z, inner)) => (inner, scaled(Entry::Fraction(z.clone()))),
            Some(_) => (entry, coefficient.clone()),
        };
        let sum = self.0.remove(term).map_or(coefficient.clone(), |old| old.plus(&coefficient));
        self.0.extend((sum != Entry::ZERO).then(|| (term.clone(), sum)));
    }

    /// Adds `multiple * other`.
    pub fn add_all(&mut self, other: &Linear, multiple: &Rational) {
        other.0.iter().for_each(|(term, coefficient)| self.add(term, &coefficient.times(multiple)));
    }

    /// Adds a whole multiple of a logarithm, modulo `2 pi i`.
    fn add_logarithm(&mut self, entry: &Entry, multiple: &Entry) {
        match entry.form() {
            Some(Form::Apply(Function::Exp, exponent)) => self.add(exponent, multiple),
            Some(Form::Product(factors)) => factors.iter().for_each(|factor| self.add_logarithm(factor, multiple)),
            Some(Form::Multiple(z, inner)) => {
                [&Entry::Fraction(z.clone()), inner].iter().for_each(|factor| self.add_logarithm(factor, multiple))
            }
            _ => self.add(&entry.apply(Function::Log), multiple),
        }
    }

    /// Opens sums, the deepest first, until no more than `left` of them remain.
    pub fn open(&mut self, left: usize) {
        let depth = |term: &Entry| match term {
            Entry::Expression(formula) if matches!(formula.form(), Form::Sum(_)) => Some(formula.depth()),
            _ => None,
        };
        while self.0.keys().filter_map(depth).nth(left).is_some() {
            let deepest = self.0.keys().filter_map(depth).max();
            for (sum, coefficient) in self.0.extract_if(|term, _| depth(term) == deepest).collect::<Vec<_>>() {
                sum.form().into_iter().flat_map(Form::operands).for_each(|term| self.add(term, &coefficient));
            }
        }
    }

    /// With every sum opened.
    pub fn opened(mut self) -> Self {
        self.open(0);
        self
    }

    /// Whether it is proved to be 0.
    pub fn vanishes(self) -> bool {
        self.opened().0.is_empty()
    }

    /// `q`, if it is proved to be `q*i*pi`.
    pub fn half_turns(self) -> Option<Rational> {
        let (turns, rest) = self.opened().apart_from_turns();
        rest.0.is_empty().then_some(turns)
    }

    /// `q` and the rest, where `q*i*pi` is the imaginary multiple of pi among the terms.
    pub fn apart_from_turns(mut self) -> (Rational, Linear) {
        let coefficient = self.0.get(&Form::Pi.into()).and_then(Entry::fraction);
        let turns = coefficient.map_or(Rational::ZERO, |z| z.im.clone());
        self.add(&Entry::half_turns(&-&turns), &Entry::ONE);
        (turns, self)
    }

    /// The coefficient and the term, if there is exactly one.
    pub fn single(&self) -> Option<(&Entry, &Entry)> {
        self.0.iter().next().filter(|_| self.0.len() == 1).map(|(term, coefficient)| (coefficient, term))
    }

    /// Its exponential, if that is seen to be a cyclotomic number.
    pub fn exponential(self, budget: &Budget) -> Result<Option<Cyclotomic>, Stop> {
        let (turns, rest) = self.factored().apart_from_turns();
        if turns.small().is_none_or(|(_, order)| order > MAX_ORDER) {
            return Ok(None);
        }
        let mut value = Cyclotomic::root_of_unity(&(&turns * &Rational::new(1, 2)))?;
        for (term, coefficient) in &rest.0 {
            let base = term.argument(Function::Log).and_then(Entry::fraction);
            let exponent = coefficient.fraction().filter(|z| z.im.is_zero()).and_then(|z| z.re.small());
            let Some((z, (power, root))) = base.zip(exponent) else { return Ok(None) };
            let bits = z.re.bits() + z.im.bits();
            let base = match root {
                _ if bits.saturating_mul(power.unsigned_abs()) > MAX_POWER_BITS => return Ok(None),
                1 => Cyclotomic::i().scale(&z.im).add(&z.re.clone().into()),
                2 if z.im.is_zero() && z.re.sign().is_gt() && bits <= 8 => Cyclotomic::sqrt(&z.re)?,
                _ => return Ok(None),
            };
            let Some(base) = (if power < 0 { base.inv(budget)? } else { Some(base) }) else { return Ok(None) };
            value = value.mul(&base.pow(power.unsigned_abs(), budget)?, budget)?;
        }
        Ok(Some(value))
    }

    /// The same modulo `2 pi i`, with whole multiples of logarithms split over the factors of their arguments.
    fn factored(mut self) -> Self {
        let splits = |term: &Entry, coefficient: &Entry| {
            let form = term.argument(Function::Log).and_then(Entry::form);
            matches!(form, Some(Form::Product(_) | Form::Multiple(..) | Form::Apply(Function::Exp, _)))
                && coefficient.fraction().is_some_and(|z| z.im.is_zero() && z.re.is_integer())
        };
        loop {
            self.open(0);
            let logarithms: Vec<_> = self.0.extract_if(|term, coefficient| splits(term, coefficient)).collect();
            if logarithms.is_empty() {
                return self;
            }
            for (term, coefficient) in logarithms {
                self.add_logarithm(term.argument(Function::Log).expect("only those split"), &coefficient);
            }
        }
    }
}
