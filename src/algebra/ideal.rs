//! Remainders modulo equations, by Buchberger's algorithm.
//!
//! A power of each generator in the equations is taken as an independent variable. Every member of the basis is a sum of
//! multiples of the equations, so it is 0 wherever they all hold, and subtracting its multiples changes no value there.
//! That needs no complete basis, so the basis grows one degree at a time and only while a question is open.

use super::split::common_measure;
use super::{Algebra, Exact, Generator, Kind, Monomial};
use crate::budget::Stop;
use crate::number::{Cyclotomic, Rational};
use smallvec::SmallVec;
use std::collections::{BTreeMap, BTreeSet};

/// The highest power of one variable.
const MAX_DEGREE: usize = 256;
/// The work that one ideal may take, for each term that the algebra allows.
const WORK_PER_TERM: u64 = 200;

/// A product of variables: its degree, and its variables in rising order with repeats. The derived order is the graded
/// reverse lexicographic one.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Word(usize, SmallVec<[u32; 8]>);

impl Word {
    fn new(variables: impl IntoIterator<Item = u32>) -> Word {
        let mut variables: SmallVec<_> = variables.into_iter().collect();
        variables.sort_unstable();
        Word(variables.len(), variables)
    }

    fn times(&self, other: &Word) -> Word {
        Word::new(self.1.iter().chain(&other.1).copied())
    }

    /// The variables that `other` does not cancel.
    fn without(&self, other: &Word) -> impl Iterator<Item = u32> {
        let mut others = other.1.iter().peekable();
        self.1.iter().copied().filter(move |variable| {
            while others.next_if(|&other| other < variable).is_some() {}
            others.next_if_eq(&variable).is_none()
        })
    }
}

type Sum = BTreeMap<Word, Cyclotomic>;

/// An equation solved for its greatest word.
struct Rule {
    word: Word,
    value: Sum,
}

/// What some equations imply.
pub(super) struct Ideal<'a> {
    algebra: &'a Algebra,
    /// Each variable, as a generator and its exponent, in the order of the generators.
    variables: Vec<(Generator, Rational)>,
    rules: Vec<Rule>,
    /// The pairs of rules still to be compared, after the least word that both rewrite.
    overlaps: BTreeSet<(Word, usize, usize)>,
    work: u64,
}

impl<'a> Ideal<'a> {
    /// The ideal of numbers that are taken to be 0. No exponent in them may be negative.
    pub fn new(algebra: &'a Algebra, zeros: &[Exact]) -> Result<Self, Stop> {
        let mut steps = BTreeMap::<Generator, Rational>::new();
        for (generator, exponent) in zeros.iter().flat_map(Exact::powers) {
            let step = steps.entry(generator.clone()).or_insert(Rational::ZERO);
            *step = common_measure([&*step, exponent]);
        }
        let variables = steps.into_iter().collect();
        let mut ideal = Ideal { algebra, variables, rules: Vec::new(), overlaps: BTreeSet::new(), work: 0 };
        for zero in zeros {
            let mut parts = ideal.import(zero)?;
            if let Some(sum) = parts.remove(&Monomial::ONE).filter(|_| parts.is_empty()) {
                ideal.include(sum)?;
            }
        }
        Ok(ideal)
    }

    /// A number that equals `a` wherever the equations hold and `a` is defined.
    pub fn remainder(&mut self, a: &Exact) -> Result<Exact, Stop> {
        let mut terms = Vec::new();
        for (outside, sum) in self.import(a)? {
            for (word, coefficient) in self.rewritten(sum)? {
                let powers = word.1.chunk_by(u32::eq).map(|run| {
                    let (generator, step) = &self.variables[run[0] as usize];
                    (generator.clone(), step * &(run.len() as i64).into())
                });
                terms.push((Monomial::from_sorted(powers).mul(&outside), coefficient));
            }
        }
        self.algebra.reduce(terms)
    }

    /// The same, after each function whose operand has a constant remainder has been given its value.
    pub fn deep_remainder(&mut self, a: &Exact) -> Result<Exact, Stop> {
        let (algebra, mut result) = (self.algebra, a.clone());
        for generator in a.all_generators().into_iter().filter(|generator| generator.has_parameters) {
            let (Kind::Exp(operand) | Kind::Base(operand) | Kind::Apply(_, operand)) = &generator.kind else {
                continue;
            };
            let constant = self.remainder(operand)?;
            if !constant.has_parameters() {
                let value = match &generator.kind {
                    Kind::Apply(function, _) => algebra.apply(*function, &constant)?,
                    _ => constant,
                };
                result = algebra.replace(&result, &generator, &value)?;
            }
        }
        self.remainder(&result)
    }

    /// Adds consequences of the next degree that has any. `false` means that the basis is complete.
    pub fn grow(&mut self) -> Result<bool, Stop> {
        let (known, mut degree) = (self.rules.len(), 0);
        while self.overlaps.first().is_some_and(|next| self.rules.len() == known || next.0.0 <= degree)
            && let Some((word, first, second)) = self.overlaps.pop_first()
        {
            degree = word.0;
            let mut gap = Sum::new();
            self.add_rewriting(&mut gap, first, &word, &Cyclotomic::one())?;
            self.add_rewriting(&mut gap, second, &word, &Cyclotomic::one().neg())?;
            self.include(gap)?;
        }
        Ok(self.rules.len() > known)
    }

    /// `a` as sums in the variables, each times a monomial of what is left over.
    fn import(&self, a: &Exact) -> Result<BTreeMap<Monomial, Sum>, Stop> {
        let mut parts = BTreeMap::<Monomial, Sum>::new();
        for (monomial, coefficient) in a.terms() {
            let (mut inside, mut outside) = (Vec::new(), Vec::new());
            for (generator, exponent) in monomial.powers() {
                let mut rest = exponent.clone();
                if let Ok(place) = self.variables.binary_search_by(|variable| variable.0.cmp(generator))
                    && let step = &self.variables[place].1
                    && let Some(count) = (exponent / step).floor().to_usize()
                {
                    if count > MAX_DEGREE {
                        return Err(Stop::Limit("a degree is too high to divide".into()));
                    }
                    inside.extend(std::iter::repeat_n(place as u32, count));
                    rest = exponent - &(step * &(count as i64).into());
                }
                outside.push((generator.clone(), rest));
            }
            parts.entry(Monomial::from_sorted(outside)).or_default().insert(Word::new(inside), coefficient.clone());
        }
        Ok(parts)
    }

    fn include(&mut self, zero: Sum) -> Result<(), Stop> {
        let mut value = self.rewritten(zero)?;
        let Some((word, leading)) = value.pop_last() else { return Ok(()) };
        let scale = self.algebra.inv_coefficient(&leading)?.neg();
        for coefficient in value.values_mut() {
            *coefficient = coefficient.mul(&scale, &self.algebra.budget)?;
        }
        self.spend(self.rules.len())?;
        for (place, rule) in self.rules.iter().enumerate() {
            // Rules for words with no common variable imply nothing new.
            let missing = Word::new(rule.word.without(&word));
            if missing.0 < rule.word.0 {
                self.overlaps.insert((word.times(&missing), place, self.rules.len()));
            }
        }
        self.rules.push(Rule { word, value });
        Ok(())
    }

    fn rewritten(&mut self, mut sum: Sum) -> Result<Sum, Stop> {
        let mut rest = Sum::new();
        while let Some((word, coefficient)) = sum.pop_last() {
            self.spend(1 + self.rules.len() / 16)?;
            match self.rules.iter().position(|rule| rule.word.without(&word).next().is_none()) {
                Some(rule) => self.add_rewriting(&mut sum, rule, &word, &coefficient)?,
                None => drop(rest.insert(word, coefficient)),
            }
        }
        Ok(rest)
    }

    /// Adds `factor * word` to `sum`, with a rule applied whose own word divides it.
    fn add_rewriting(&mut self, sum: &mut Sum, rule: usize, word: &Word, factor: &Cyclotomic) -> Result<(), Stop> {
        self.spend(self.rules[rule].value.len() * factor.term_count() * (1 + factor.bits() as usize / 64))?;
        let shift = Word::new(word.without(&self.rules[rule].word));
        for (word, coefficient) in &self.rules[rule].value {
            let (word, product) = (word.times(&shift), coefficient.mul(factor, &self.algebra.budget)?);
            let total = sum.remove(&word).map_or_else(|| product.clone(), |old| old.add(&product));
            sum.extend((!total.is_zero()).then_some((word, total)));
        }
        Ok(())
    }

    fn spend(&mut self, work: usize) -> Result<(), Stop> {
        self.work += work as u64;
        if self.work > WORK_PER_TERM.saturating_mul(self.algebra.max_terms as u64) {
            return Err(Stop::Limit("the consequences of the equations take too long to find".into()));
        }
        self.algebra.budget.poll()
    }
}
