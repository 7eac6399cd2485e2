//! Long tables of inexact numbers in [columns](Column), a hundred times quicker than in balls of any precision.
//!
//! What has no rule here, and what is narrow or a matter of index arithmetic, is tabulated as usual and converted.

use super::packed::Doubles;
use super::table::places;
use crate::budget::Stop;
use crate::evaluate::{Evaluator, Scalar};
use crate::number::column::{Column, Entry};
use crate::number::doubles::two_to;
use crate::number::parts::{Parts, real};
use crate::number::{Ball, Function, Rational, RealBall};
use crate::term::{Node, Term, Var};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The most good bits that columns can be expected to leave.
const MOST_BITS: u32 = 76;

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

    /// The values of a term at each assignment of `over`. `known` has those of some subterms.
    pub(super) fn column(
        &mut self,
        term: Term,
        over: &[Var],
        known: &mut FxHashMap<Term, Parts>,
    ) -> Result<Parts, Stop> {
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
        if let Some(parts) = self.vector(term, over)? {
            return Ok(Some(parts));
        }
        if let Some(parts) = self.wave_column(term, over, known)? {
            return Ok(Some(parts));
        }
        Ok(match self.terms.node(term).clone() {
            Node::Variable(variable) => {
                let values = places(&[variable], over, self.terms);
                Some(real(values.iter().map(|&value| Entry::exact(value.into())).collect()))
            }
            Node::Packed(..) => self.doubles(term)?.map(|Doubles { scope, re, im }| {
                let parts = |at: usize| [re[at], im.as_ref().map_or(0.0, |im| im[at])].map(Entry::exact);
                Parts::gather(places(&scope, over, self.terms).iter().map(|&at| parts(at as usize)), im.is_none())
            }),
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
        let table = self.table(term)?;
        let ((entries, is_real), places) = (self.in_doubles(&table.values), places(&table.scope, over, self.terms));
        Ok(Parts::gather(places.iter().map(|&place| entries[place as usize]), is_real))
    }

    /// The parts of each number, and whether all are real.
    pub(in crate::evaluate) fn in_doubles(&self, values: &[Scalar]) -> (Vec<[Entry; 2]>, bool) {
        let mut is_real = true;
        let entry = |value: &Scalar| match value {
            Scalar::Rational(value) => [Entry::of(value), Entry::exact(0.0)],
            _ => {
                let ball = self.numbers.ball(value);
                is_real &= ball.is_real();
                Entry::parts_of(&ball)
            }
        };
        (values.iter().map(entry).collect(), is_real)
    }
}
