//! Two rewritings of a term that keep its value: the one that prepares it, and the step that takes a site off its front.
//!
//! Both write what they can in one way, so that a term comes back after some steps: `(k + 1) - (n + 1)` is `k - n`,
//! `k + 1 == 0` is false, and `x^(k + 1)` is `x*x^k`.

use super::linear::{Lengths, Linear, Ranges, collected_sum};
use super::names::{Extent, Names};
use super::{Built, powers};
use crate::evaluate::Context;
use crate::number::Form;
use crate::term::{Binding, Fold, Op, Sort, Term, Var, radices, tuples};
use certensor_syntax::Function::{Exp, Floor};
use rustc_hash::FxHashMap;

/// The most sites at the ends of a loop that are written out, to be rid of a remainder.
const MAX_WRAPPED: i64 = 8;
/// A remainder of a length is looked for among these quotients.
const QUOTIENTS: [i32; 5] = [0, 1, -1, 2, -2];

pub(super) const TOO_SHORT: &str = "the two ends of the chain are not yet apart";

/// One of the `period` steps in which the length falls by 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Beat {
    pub place: i64,
    pub period: i64,
}

impl Beat {
    /// How many sites what has this rate loses in the steps before this one. Any such schedule would be right.
    pub fn before(self, rate: i64) -> i64 {
        (self.place * rate + self.period - 1) / self.period
    }

    /// Whether it loses one in this step.
    pub fn moves(self, rate: i64) -> bool {
        Beat { place: self.place + 1, ..self }.before(rate) > self.before(rate)
    }
}

pub(super) struct Rewriter<'a> {
    pub names: &'a mut Names,
    /// The hypotheses on the names that do not vary.
    pub context: Context,
    /// Where the length of the result lies.
    pub lengths: Lengths,
    /// The step, if it is one. The first of a period writes `n + 1` for `n`.
    pub beat: Option<Beat>,
    pub done: &'a mut FxHashMap<Term, Term>,
}

/// The place of a binder's number of sites among its operands.
fn count_place(op: &Op, operands: &[Term]) -> usize {
    if matches!(op, Op::Over(..)) { operands.len() - 1 } else { 1 }
}

/// A loop with one site or more, as its first or last site and the others. It is the sum over the pairs, of each combined.
fn peeled(term: Term, count: Term, is_last: bool) -> (Fold, Vec<[Term; 2]>) {
    let node = term.node();
    let (site, body) = (node.op.bound()[0], node.operands[0]);
    let one = body.substitute(&[(site, if is_last { count - 1 } else { Term::ZERO })]);
    let others = [if is_last { body } else { body.substitute(&[(site, site.term() + 1)]) }, count - 1];
    match node.parts() {
        (&Op::Chain([_, a, b]), &[_, _, side, row, column]) => {
            let pair = |bond: Term| {
                let (ends, rest) = if is_last { ([bond, column], [row, bond]) } else { ([row, bond], [bond, column]) };
                let one = Some(one.substitute(&[(a, ends[0]), (b, ends[1])])).filter(|&one| one != Term::ZERO)?;
                Some([one, Term::new(node.op.clone(), [&others[..], &[side], &rest].concat())])
            };
            (Fold::Product, (0..side.as_count().expect("it is prepared")).map(Term::count).filter_map(pair).collect())
        }
        (&Op::Over(fold, _), _) => (fold, vec![[one, Term::new(node.op.clone(), others.to_vec())]]),
        _ => unreachable!("it is a loop"),
    }
}

impl Rewriter<'_> {
    pub fn ranges(&self) -> Ranges<'_> {
        Ranges { names: self.names, lengths: self.lengths, is_stepping: self.beat.is_some() }
    }

    pub fn term(&mut self, term: Term) -> Built<Term> {
        if let Some(known) = self.done.get(&term).copied().or_else(|| (!self.names.varies(term)).then_some(term)) {
            return Ok(known);
        }
        crate::work::spend(2);
        let result = self.rewritten(term)?;
        Ok(*self.done.entry(term).or_insert(result))
    }

    fn terms(&mut self, terms: &[Term]) -> Built<Vec<Term>> {
        terms.iter().map(|&term| self.term(term)).collect()
    }

    fn rewritten(&mut self, term: Term) -> Built<Term> {
        let node = term.node();
        Ok(match node.parts() {
            (Op::Name(var), []) if *var == self.names.length && self.beat.is_some_and(|beat| beat.place == 0) => {
                term + 1
            }
            (&Op::Name(var), indices) => self.terms(indices).map(|indices| self.read(var, indices))?,
            (Op::Mul | Op::And, factors) => {
                let mut each = Vec::new();
                for &factor in factors {
                    match self.term(factor)? {
                        Term::ZERO => return Ok(Term::ZERO),
                        factor => each.push(factor),
                    }
                }
                self.tidied(node.op.clone(), each)
            }
            (Op::If, &[condition, a, b]) => match self.term(condition)? {
                Term::ONE => self.term(a)?,
                Term::ZERO => self.term(b)?,
                open => open.choose(self.term(a)?, self.term(b)?),
            },
            (Op::Pole, &[truth]) => self.term(truth)?,
            (&Op::Fold(fold @ (Fold::Sum | Fold::Product | Fold::All), ref digits), &[body]) => {
                let at = |values: Vec<usize>| {
                    Vec::from_iter(digits.iter().copied().zip(values.into_iter().map(Term::count)))
                };
                let each = Vec::from_iter(tuples(radices(digits)).map(|values| body.substitute(&at(values))));
                Term::combined(fold, self.terms(&each)?)
            }
            (Op::Over(Fold::Sum | Fold::Product | Fold::All, _) | Op::Chain(_), _) => match self.beat {
                Some(beat) => self.stepped(term, beat)?,
                None => self.prepared(term)?,
            },
            (op, _) if !op.bound().is_empty() => return Err("it has a whole matrix in it"),
            _ if let Some(same) = powers::opened(self, term) => self.term(same)?,
            (op, operands) => self.terms(operands).map(|operands| self.tidied(op.clone(), operands))?,
        })
    }

    /// An operation on operands that are rewritten.
    fn tidied(&mut self, op: Op, operands: Vec<Term>) -> Term {
        let term = Term::new(op, operands);
        let is_real = |terms: &[Term]| terms.iter().all(|term| term.sort() <= Sort::Real);
        match term.node().parts() {
            (Op::Add | Op::Mul, _) if is_real(&[term]) => collected_sum(term),
            // Roots of unity are multiplied out, so that a wave comes back after its period.
            (Op::Mul, factors) => {
                let (fixed, others): (Vec<Term>, Vec<Term>) =
                    factors.iter().partition(|factor| factor.free().is_empty());
                let constant =
                    (fixed.len() > 1 && self.beat.is_some()).then(|| self.context.form(Term::product(fixed)));
                constant.filter(Form::is_cyclotomic).map_or(term, |constant| constant.term() * Term::product(others))
            }
            (Op::Equal, &[a, b]) if is_real(&[a, b]) => {
                let x = collected_sum(a - b);
                match [x, -x].map(|x| self.ranges().is_positive(x)) {
                    [Some(true), _] | [_, Some(true)] => Term::ZERO,
                    [Some(false), Some(false)] => Term::ONE,
                    _ => self.settled(x.equals(0)),
                }
            }
            (Op::Less, &[a, b]) if is_real(&[a, b]) => {
                let x = collected_sum(b - a);
                self.ranges().is_positive(x).map_or_else(|| self.settled(Term::ZERO.less(x)), Term::from)
            }
            (Op::Modulo, &[x, modulus]) if is_real(&[x, modulus]) => match modulus.as_number().filter(|m| *m > 0) {
                Some(number) => match Linear::of(x).reduced(&number).term() {
                    rest if self.ranges().is_below(rest, modulus) => rest,
                    rest => rest.modulo(modulus),
                },
                None => {
                    let mut rests = QUOTIENTS.into_iter().map(|quotient| collected_sum(x - modulus * quotient));
                    rests.find(|&rest| self.ranges().is_below(rest, modulus)).unwrap_or(term)
                }
            },
            (Op::Apply(Floor), &[x]) if is_real(&[x]) => match Linear::of(x).reduced(&1.into()).term() {
                rest if self.ranges().is_below(rest, Term::ONE) => collected_sum(x - rest).apply(Floor),
                rest => collected_sum(x - rest + rest.apply(Floor)),
            },
            (Op::Apply(Exp), &[x]) => powers::spread(self.names, x, &|x| x.apply(Exp)),
            (Op::Pow, &[base, exponent]) => powers::power(self, base, exponent),
            _ => term,
        }
    }

    /// Sizes are compared as powers of the length, which normal forms know better.
    fn settled(&self, truth: Term) -> Term {
        let length = self.names.length;
        let has_power = || truth.subterms().iter().any(|term| term.node().op == Op::Pow);
        if self.beat.is_some() || truth.free()[..] != [length] || !has_power() {
            return truth;
        }
        let context = self.context.assuming(Term::integer(self.lengths.least).at_most(length.term()));
        Some(context.residue(truth, None)).filter(|residue| residue.is_number()).unwrap_or(truth)
    }

    /// After a step, `s[j]` is the letter if `j` is 0 and else `s[j - 1]`. A weight moves as a whole, to `w[j - 1]`.
    fn read(&mut self, var: Var, mut indices: Vec<Term>) -> Term {
        let back = |index: Term| collected_sum(index - 1);
        match (self.names.families.get(&var).copied(), self.beat) {
            _ if indices.is_empty() => {}
            (Some(_), _) if self.ranges().is_positive(-indices[0]) == Some(true) => return Term::ZERO,
            (Some(family), Some(beat)) if beat.moves(family.extent.rate) => {
                let is_first = self.tidied(Op::Equal, vec![indices[0], Term::ZERO]);
                return is_first.choose(family.letter.term(), var.at(&[back(indices[0])]));
            }
            (Some(_), _) => {}
            (None, Some(beat)) => {
                let moving = indices.iter_mut().zip(&self.names.weights[&var]).filter(|pair| beat.moves(*pair.1));
                moving.for_each(|(index, _)| *index = back(*index));
            }
            (None, None) => {
                let rates = Vec::from_iter(indices.iter().map(|&index| self.rate(index)));
                let known = self.names.weights.entry(var).or_insert(rates.clone());
                known.iter_mut().zip(rates).for_each(|(known, rate)| *known = rate.max(*known));
            }
        }
        var.at(&indices)
    }

    /// How far an index is guessed to move while the length falls by 1.
    fn rate(&self, index: Term) -> i64 {
        let of_part = |(part, factor): (Term, rug::Rational)| match part.node().op {
            Op::Name(var) if var == self.names.length => factor,
            Op::Name(var) => factor * self.names.sites.get(&var).map_or(0, |extent| extent.rate),
            _ => 0.into(),
        };
        Linear::of(index).parts.into_iter().map(of_part).sum::<rug::Rational>().numer().to_u16().map_or(0, i64::from)
    }

    /// A binder with a listed name and an [`Extent`]. A product of matrices gets a table of entries and fixed ends.
    fn prepared(&mut self, term: Term) -> Built<Term> {
        let node = term.node();
        let (var, place) = (node.op.bound()[0], count_place(&node.op, &node.operands));
        if node.operands[1..].iter().any(|size| size.mentions(var)) {
            let (names, operands) = term.opened();
            let op = if let Op::Over(fold, _) = node.op {
                Op::Over(fold, names[0])
            } else {
                Op::Chain([names[0], names[1], names[2]])
            };
            return self.term(Term::new(op, operands));
        }
        let (mut body, sizes) = (node.operands[0], self.terms(&node.operands[1..])?);
        let count = sizes[place - 1];
        if count.is_number() {
            let unrolled = Term::new(node.op.clone(), [&[body], &sizes[..]].concat());
            return if unrolled.node().op == node.op { Err("a loop is too long") } else { self.term(unrolled) };
        }
        // A loop whose size depends on other sites runs as far as it ever does, under a guard. One that gets shorter as
        // they rise, as `range(j, n)` does, is taken to start there.
        let (mut longest, mut first) = (Linear::of(count), Term::ZERO);
        for (part, factor) in &mut longest.parts {
            if let (Op::Name(site), 1, true) = (&part.node().op, place, factor.is_integer())
                && let Some(&extent) = self.names.sites.get(site)
            {
                first = if *factor > 0 { first } else { first - *part * factor.clone() };
                *part = if *factor > 0 { self.count(extent) - 1 } else { Term::ZERO };
            }
        }
        let (extent, own) =
            (self.names.extent(longest.term())?, if place == 1 { var.term() - first } else { Term::ZERO });
        let is_inside = self.names.has_site(count).then(|| Term::all([Term::ZERO.at_most(own), own.less(count)]));
        let count = self.count(extent);
        body = if is_inside.is_some() { body.substitute(&[(var, own)]) } else { body };
        let (op, mut operands) = match (&node.op, &sizes[..]) {
            (&Op::Chain([_, a, b]), &[_, side, row, column]) => {
                let bonds = Vec::from_iter((0..side.as_count().ok_or("a bond has no fixed size")?).map(Term::count));
                let pairs = || bonds.iter().flat_map(|&j| bonds.iter().map(move |&k| (j, k)));
                if ![row, column].iter().all(|end| bonds.contains(end)) {
                    let at = |(j, k)| Term::new(node.op.clone(), vec![node.operands[0], sizes[0], side, j, k]);
                    let ends = Term::sum(
                        pairs().map(|(j, k)| node.operands[3].equals(j) * node.operands[4].equals(k) * at((j, k))),
                    );
                    return self.term(ends);
                }
                body = is_inside.map_or(body, |is_inside| is_inside.choose(body, a.term().equals(b.term())));
                body = (a.term() * side + b.term()).select(pairs().map(|(j, k)| body.substitute(&[(a, j), (b, k)])));
                (Op::Chain([self.names.shared(extent, None, term), a, b]), vec![body, count, side, row, column])
            }
            (&Op::Over(fold, _), [_]) => {
                body = is_inside.map_or(body, |is_inside| is_inside.choose(body, Term::combined(fold, [])));
                (Op::Over(fold, self.names.shared(extent, None, term)), vec![body, count])
            }
            (&Op::Over(fold, _), &[radix, _]) if let Some(number @ 1..) = radix.as_count() => {
                (Op::Over(fold, self.names.shared(extent, Some(number as u32), term)), vec![body, radix, count])
            }
            _ => return Err("a site has no fixed number of states"),
        };
        let site = op.bound()[0];
        let body = body.bind(&[Binding::renaming(var, site)]);
        operands[0] = self.term(body)?;
        let wrapping = Vec::from_iter(operands[0].subterms().into_iter().filter(|&x| x.mentions(site) && wraps(x)));
        if wrapping.is_empty() || place != 1 {
            return Ok(Term::new(op, operands));
        }
        // On a ring, the sites that read across the seam are written out.
        operands[0] = body;
        let is_last = self.sites_before_seam(site, extent, &wrapping)? == 0;
        let (fold, pairs) = peeled(Term::new(op, operands), count, is_last);
        self.term(Term::sum(pairs.into_iter().map(|pair| Term::combined(fold, pair))))
    }

    /// How many sites must go from the front of a loop, with others from its back, for no remainder to be left in it.
    fn sites_before_seam(&mut self, site: Var, extent: Extent, wrapping: &[Term]) -> Built<i64> {
        if self.ranges().is_positive(self.count(extent)) != Some(true) {
            return Err(TOO_SHORT);
        }
        for (gone, front) in (1..=MAX_WRAPPED).flat_map(|gone| (0..=gone).map(move |front| (gone, front))) {
            let inner =
                self.names.fresh(Extent { offset: extent.offset - gone, ..extent }, None).term() + Term::integer(front);
            let each = self.terms(&Vec::from_iter(wrapping.iter().map(|x| x.substitute(&[(site, inner)]))))?;
            if !each.iter().any(|x| x.subterms().into_iter().any(wraps)) {
                return Ok(front);
            }
        }
        Err(TOO_SHORT)
    }

    pub fn count(&self, extent: Extent) -> Term {
        self.names.length.term() * Term::integer(extent.rate) + Term::integer(extent.offset)
    }

    /// A binder after a step. A loop gives up its first site, and a family its first digit, over which it is folded.
    fn stepped(&mut self, term: Term, beat: Beat) -> Built<Term> {
        let node = term.node();
        let (var, place) = (node.op.bound()[0], count_place(&node.op, &node.operands));
        let family = self.names.families.get(&var).copied();
        if family.is_none() && !self.names.sites.contains_key(&var) {
            return Err("a binder was not prepared");
        }
        let (before, count) = (node.operands[place], self.term(node.operands[place])?);
        let inside = |this: &mut Self, binder: Term, count: Term| -> Built<Term> {
            let mut operands = binder.node().operands.clone();
            if binder.node().op != node.op {
                return this.term(binder);
            }
            (operands[0], operands[place]) = (this.term(operands[0])?, collected_sum(count));
            Ok(Term::new(node.op.clone(), operands))
        };
        let rate = family.map_or(self.names.extent(count)?.rate, |family| family.extent.rate);
        match (self.ranges().is_positive(count), family, &node.op) {
            (Some(false), ..) => {
                let mut operands = node.operands.clone();
                operands[place] = Term::ZERO;
                self.term(Term::new(node.op.clone(), operands))
            }
            _ if !beat.moves(rate) => inside(self, term, count),
            (None, ..) => Err(TOO_SHORT),
            (_, Some(family), &Op::Over(fold, _)) => {
                Ok(Term::fold(fold, &[family.letter], inside(self, term, count - 1)?))
            }
            _ => {
                let (fold, pairs) = peeled(term, before, false);
                let pair = |[one, others]: [Term; 2]| {
                    Ok(Term::combined(fold, [self.term(one)?, inside(self, others, count - 1)?]))
                };
                pairs.into_iter().map(pair).collect::<Built<Vec<Term>>>().map(Term::sum)
            }
        }
    }
}

/// Whether it is a remainder of a length.
pub(super) fn wraps(term: Term) -> bool {
    matches!(term.node().parts(), (Op::Modulo, [_, modulus]) if !modulus.is_number())
}
