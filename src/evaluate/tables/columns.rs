//! Long tables of inexact numbers in [columns](Column), a hundred times quicker than in balls of any precision.
//!
//! What has no rule here, and what is narrow or a matter of index arithmetic, is tabulated as usual and converted.

use super::table::places;
use crate::budget::Stop;
use crate::evaluate::{Evaluator, Scalar};
use crate::number::column::{Column, Entry};
use crate::number::doubles::two_to;
use crate::number::{Ball, Function, Rational, RealBall};
use crate::term::{Node, Term, Var};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The most good bits that columns can be expected to leave.
const MOST_BITS: u32 = 76;

/// The real parts, and the imaginary ones unless all are 0.
#[derive(Clone)]
struct Parts(Rc<Column>, Option<Rc<Column>>);

fn real(column: Column) -> Parts {
    Parts(column.into(), None)
}

fn complex(re: Column, im: Column) -> Parts {
    Parts(re.into(), Some(im.into()))
}

impl Parts {
    fn plus(&self, other: &Parts) -> Parts {
        match (&self.1, &other.1) {
            (Some(a), Some(b)) => complex(self.0.plus(&other.0), a.plus(b)),
            (a, b) => Parts(self.0.plus(&other.0).into(), a.clone().or(b.clone())),
        }
    }

    fn times(&self, other: &Parts) -> Parts {
        match (self, other) {
            (Parts(a, None), Parts(c, None)) => real(a.times(c)),
            (Parts(a, Some(b)), Parts(c, None)) | (Parts(c, None), Parts(a, Some(b))) => {
                complex(a.times(c), b.times(c))
            }
            (Parts(a, Some(b)), Parts(c, Some(d))) => {
                complex(a.times(c).minus(&b.times(d)), a.times(d).plus(&b.times(c)))
            }
        }
    }

    fn scaled(&self, factor: f64) -> Parts {
        Parts(self.0.scaled(factor).into(), self.1.as_ref().map(|im| im.scaled(factor).into()))
    }

    fn conj(&self) -> Parts {
        Parts(self.0.clone(), self.1.as_ref().map(|im| im.scaled(-1.0).into()))
    }

    /// The squared moduli.
    fn norm(&self) -> Column {
        self.1.iter().fold(self.0.times(&self.0), |sum, im| sum.plus(&im.times(im)))
    }

    fn inverse(&self) -> Parts {
        if self.1.is_some() { self.conj().times(&real(self.norm().inverse())) } else { real(self.0.inverse()) }
    }

    /// A power that is not the 0th.
    fn power(&self, exponent: i64) -> Parts {
        let (base, count) = (if exponent < 0 { self.inverse() } else { self.clone() }, exponent.unsigned_abs());
        (0..count.ilog2()).rev().fold(base.clone(), |power, bit| {
            let square = power.times(&power);
            if count >> bit & 1 == 1 { square.times(&base) } else { square }
        })
    }

    fn exp(&self) -> Parts {
        let modulus = real(self.0.exp());
        self.1.as_ref().map(|im| im.sin_cos()).map_or(modulus.clone(), |[sin, cos]| modulus.times(&complex(cos, sin)))
    }

    /// The hyperbolic sines and cosines.
    fn sinh_cosh(&self) -> [Parts; 2] {
        let rising = self.exp();
        let (falling, rising) = (rising.inverse().scaled(0.5), rising.scaled(0.5));
        [rising.plus(&falling.scaled(-1.0)), rising.plus(&falling)]
    }

    /// None if there is no rule. A real logarithm or root of a number that is not positive is unknown.
    fn apply(&self, function: Function) -> Option<Parts> {
        use Function::*;
        let quotient = |[a, b]: [Parts; 2]| a.times(&b.inverse());
        Some(match (function, self) {
            (Exp, _) => self.exp(),
            (Sinh, _) => self.sinh_cosh()[0].clone(),
            (Cosh, _) => self.sinh_cosh()[1].clone(),
            (Tanh, _) => quotient(self.sinh_cosh()),
            (Conj, _) => self.conj(),
            (Re, Parts(re, _)) => Parts(re.clone(), None),
            // An unknown real part may stand for a number that is not real.
            (Im, Parts(re, Some(im))) => real(im.plus(&re.scaled(0.0))),
            (Abs, Parts(_, Some(_))) => real(self.norm().sqrt()),
            (Abs, Parts(x, None)) => real(x.abs()),
            (Sqrt, Parts(x, None)) => real(x.sqrt()),
            (Log, Parts(x, None)) => real(x.log()),
            (Atan, Parts(x, None)) => real(x.atan()),
            (Sin | Cos, Parts(x, None)) => x.sin_cos().map(real)[usize::from(function == Cos)].clone(),
            (Tan, Parts(x, None)) => quotient(x.sin_cos().map(real)),
            _ => return None,
        })
    }
}

impl Evaluator<'_> {
    /// Whether columns have the bits that are wanted of a term.
    pub(in crate::evaluate) fn suits_columns(&self, term: Term) -> bool {
        let effort = self.numbers.effort;
        effort.terms == 0 && effort.precision <= 128 && self.aim <= MOST_BITS && !self.terms.has_parameters(term)
    }

    /// The sum of a term over `over`, which has all its open variables. None if columns lose too many of its bits.
    pub(in crate::evaluate) fn column_sum(&mut self, term: Term, over: &[Var]) -> Result<Option<Scalar>, Stop> {
        let Parts(re, im) = self.column(term, over, &mut FxHashMap::default())?;
        let ((re, re_size), im) = (re.sum(), im.filter(|_| !self.terms.facts(term).real).map(|im| im.sum()));
        let (radius, size) = im.map_or((0.0, 0.0), |(im, size)| (im.radius(), size));
        let ball = Ball::new(re.ball(), im.map_or(RealBall::zero(), |im| im.0.ball()));
        let is_narrow = re.radius() + radius <= (re_size + size) * two_to(-i64::from(self.aim) - 4);
        self.numbers.note_enclosures(self.terms.count(over) as u32);
        Ok((is_narrow && ball.is_finite()).then(|| ball.into()))
    }

    fn column(&mut self, term: Term, over: &[Var], known: &mut FxHashMap<Term, Parts>) -> Result<Parts, Stop> {
        if let Some(parts) = known.get(&term) {
            return Ok(parts.clone());
        }
        self.numbers.budget.poll()?;
        let is_wide = 64 * self.width(term) > self.terms.count(over);
        let parts = match is_wide.then(|| self.column_by_rule(term, over, known)).transpose()?.flatten() {
            Some(parts) => parts,
            None => self.converted(term, over)?,
        };
        known.extend((!self.terms.is_used_once(term)).then(|| (term, parts.clone())));
        Ok(parts)
    }

    fn column_by_rule(
        &mut self,
        term: Term,
        over: &[Var],
        known: &mut FxHashMap<Term, Parts>,
    ) -> Result<Option<Parts>, Stop> {
        Ok(match self.terms.node(term).clone() {
            Node::Variable(variable) => {
                let values = places(&[variable], over, self.terms);
                Some(real(values.iter().map(|&value| Entry::exact(value.into())).collect()))
            }
            ref node @ (Node::Add(ref items) | Node::Mul(ref items)) => {
                let join = if matches!(node, Node::Add(_)) { Parts::plus } else { Parts::times };
                let mut total = self.column(items[0], over, known)?;
                for &item in &items[1..] {
                    total = join(&total, &self.column(item, over, known)?);
                }
                Some(total)
            }
            Node::Pow(base, exponent) if let Some((inner, half)) = self.as_norm_power(base, exponent) => {
                Some(real(self.column(inner, over, known)?.norm()).power(half))
            }
            Node::Pow(base, exponent) => match self.terms.as_number(exponent).and_then(Rational::small) {
                Some((n, 1)) => Some(self.column(base, over, known)?.power(n)),
                _ if !self.terms.facts(base).nonnegative => None,
                Some((n, 2)) => self.column(base, over, known)?.apply(Function::Sqrt).map(|root| root.power(n)),
                _ => {
                    let (logarithm, exponent) = (self.column(base, over, known)?, self.column(exponent, over, known)?);
                    logarithm.apply(Function::Log).map(|logarithm| logarithm.times(&exponent).exp())
                }
            },
            Node::Apply(Function::Floor, _) => None,
            Node::Apply(function, argument) => self.column(argument, over, known)?.apply(function),
            Node::If(condition, a, b) => {
                let truths = Vec::from_iter(self.table(condition)?.spread(over, self.terms).map(Scalar::truth));
                let [a, b] = [self.column(a, over, known)?, self.column(b, over, known)?];
                let choose = |a: Option<&Rc<Column>>, b: Option<&Rc<Column>>| {
                    let entry = |(place, truth): (usize, &Option<bool>)| match truth {
                        Some(holds) => (if *holds { a } else { b }).map_or(Entry::exact(0.0), |part| part.at(place)),
                        None => Entry::UNKNOWN,
                    };
                    Rc::new(truths.iter().enumerate().map(entry).collect::<Column>())
                };
                let im = (a.1.is_some() || b.1.is_some()).then(|| choose(a.1.as_ref(), b.1.as_ref()));
                Some(Parts(choose(Some(&a.0), Some(&b.0)), im))
            }
            _ => None,
        })
    }

    fn converted(&mut self, term: Term, over: &[Var]) -> Result<Parts, Stop> {
        let (table, mut is_real) = (self.table(term)?, true);
        let entry = |value: &Scalar| match value {
            Scalar::Rational(value) => [Entry::of(value), Entry::exact(0.0)],
            _ => {
                let ball = self.numbers.ball(value);
                is_real &= ball.is_real();
                Entry::parts_of(&ball)
            }
        };
        let (entries, places) =
            (Vec::from_iter(table.values.iter().map(entry)), places(&table.scope, over, self.terms));
        let part = |part: usize| Rc::new(places.iter().map(|&place| entries[place as usize][part]).collect::<Column>());
        Ok(Parts(part(0), (!is_real).then(|| part(1))))
    }
}
