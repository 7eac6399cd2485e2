//! An inequality in one name beside a place where boxes fail: a tight point, an open end, or infinity.
//!
//! On a short piece beside that place the number is monotone, so its sign follows from that of its slope and from its
//! limit at one end. The slope is treated likewise, once factors of a known sign are divided out, until boxes serve
//! (Rolle's theorem, as in the bounds of Descartes and Khovanskii). Beside 0, for example, `tan(x) - x` becomes
//! `sin(x) - x*cos(x)`, whose slope `x*sin(x)` becomes `sin(x)`, whose slope `cos(x)` is plainly positive.

use super::boxes::{BITS, cover};
use super::factors::{by_multiple, denominators, flipped, inverse_content};
use super::slopes::{Run, along, bound_on, three_ways};
use crate::existence::recognised;
use crate::expression::{Relation, all_atoms, closed_parts, comparison};
use crate::proof::{Lemma, by, evaluated, evaluation, have, in_turn, restated};
use crate::tactics::{first_comparison, prove};
use certensor_kernel::evaluate::{Boxes, Context};
use certensor_kernel::number::{Atom, Form, Interval, Kind, Signs};
use certensor_kernel::term::{Derivative, Op, Sort, Term, Var};
use certensor_kernel::{Goal, Rule, Step, work};
use certensor_syntax::Function::{Abs, Re};
use rug::Rational;

/// The most slopes and factors that stand on one another.
const MAX_STEPS: u32 = 48;
/// The lengths of a piece that are tried in turn, or the inverse distances of a tail, as powers of 1/2.
const LENGTHS: [i32; 4] = [0, 3, 8, 20];
/// Where on a piece its signs are looked at, likewise.
const SAMPLES: [i32; 5] = [0, 1, 3, 7, 14];
const BOXES_OF_A_PIECE: usize = 12;

#[derive(Clone, Copy)]
pub(super) enum Place {
    At(Term),
    /// Infinity, with its sign.
    Far(i32),
}

fn value(term: Term) -> Option<Rational> {
    Context::empty().enclosed(term, BITS).ball(Context::empty(), BITS).re.ends()[0].clone()
}

/// Whether the claim is open on a tiny box around a place.
fn is_open(goal: Goal, name: Var, place: Place) -> bool {
    let (boxes, truth) = (Boxes::new(goal.context(), vec![name], BITS), goal.on_boxes(&[name]));
    let (whole, tiny) = (boxes.whole().remove(0), Rational::from(1) >> 24u32);
    let at = |x: Rational| Interval::around(&x, BITS);
    let side = match place {
        Place::At(point) => value(point).map(|x| at(x.clone() - &tiny).hull(&at(x + &tiny))),
        Place::Far(sign) => {
            let signs = if sign > 0 { Signs::NONNEGATIVE } else { Signs::NONPOSITIVE };
            Some(Interval::line(BITS).restricted(signs, &at(tiny.recip() * sign)))
        }
    };
    let inside = side.filter(|side| Signs::ZERO.within(side.add(&whole.neg()).signs()));
    let cell = inside.map(|side| boxes.cell(vec![side.restricted(Signs::ZERO, &whole)]));
    cell.is_some_and(|mut cell| [0, 2].into_iter().all(|order| cell.truth(truth, order).is_none()))
}

/// An end of the domain or a simple number at which the claim is open.
pub(super) fn first_obstacle(goal: Goal, name: Var) -> Option<Place> {
    let ends = [-1, 1].map(|sign| bound_on(goal, name, sign).map_or(Place::Far(sign), |end| Place::At(end.0)));
    [0, 1, -1].map(|x| Place::At(x.into())).into_iter().chain(ends).find(|&place| is_open(goal, name, place))
}

/// The place that a side in which boxes were stuck seems to close in on.
pub(super) fn place_near(side: &Interval) -> Option<Place> {
    match side.ends() {
        [Some(low), Some(_)] if low.clone().abs() < 1 << 30 => {
            // Where many derivatives vanish, rounding stops the boxes some way off.
            let near = |q: u32| Some((low.clone() * q).round() / q).filter(|x| (x.clone() - &low).abs() < 1e-6);
            let by_pi = |q: u32| {
                let multiple = low.to_f64() / std::f64::consts::PI * f64::from(q);
                ((multiple - multiple.round()).abs() < 1e-5).then(|| Term::pi() * multiple.round() as i32 / q as i32)
            };
            let simple = (1..=32).find_map(near).map(Term::from).or_else(|| (1..=12).find_map(by_pi));
            simple.or_else(|| recognised(low.to_f64())).map(Place::At)
        }
        _ => Some(Place::Far(if side.signs() == Signs::POSITIVE { 1 } else { -1 })),
    }
}

/// A proof that takes the pieces beside a place apart from the rest of the line.
pub(super) fn around(goal: Goal, name: Var, place: Place) -> Option<Step> {
    match place {
        Place::At(point) => three_ways(goal, name, point, |goal, direction| beside(goal, name, place, direction)),
        Place::Far(sign) => beside(goal, name, place, -sign),
    }
}

/// A proof for a goal whose cases all lie in one direction from a place.
fn beside(goal: Goal, name: Var, place: Place, direction: i32) -> Option<Step> {
    let other_end = bound_on(goal, name, direction).and_then(|end| value(end.0));
    // A piece that ends at a short fraction leaves a rest that boxes can take.
    let end = |halvings: i32| match place {
        Place::At(point) => {
            let start = value(point)?;
            let room = other_end.as_ref().map_or(4.0, |end| (end.clone() - &start).abs().to_f64());
            let scale = halvings + (2.0 - room.log2()).ceil().clamp(0.0, 100.0) as i32;
            Some(((start << scale).round() + direction) >> scale)
        }
        Place::Far(sign) => Some((other_end.clone().unwrap_or_default().abs().ceil() + (4 << halvings)) * sign),
    };
    LENGTHS.into_iter().find_map(|halvings| {
        let piece = Piece { name, place, direction, end: end(halvings)?.into() };
        let is_near = if direction > 0 { name.term().less(piece.end) } else { piece.end.less(name.term()) };
        let [near, far] = goal.apply(Rule::Cases, &[is_near.into()]).ok()?[..] else { return None };
        let first = work::attempt(work::left() / 3, || piece.proof(near, 0))??;
        Some(prove(far).map(|rest| Step { rule: Rule::Cases, hints: vec![is_near.into()], then: vec![first, rest] }))
    })?
}

/// The values of a name from beside a place up to an end.
#[derive(Clone, Copy)]
struct Piece {
    name: Var,
    place: Place,
    direction: i32,
    end: Term,
}

impl Piece {
    /// The point at a share of the way from the place to the end.
    fn at(self, share: Term) -> Term {
        match self.place {
            Place::At(start) => (start + (self.end - start) * share).apply(Re),
            Place::Far(_) => self.end / share,
        }
    }

    fn samples(self, number: Term) -> impl Iterator<Item = Interval> {
        let boxes = Boxes::new(Context::empty(), vec![self.name], 3 * BITS);
        SAMPLES.into_iter().map(move |halvings| {
            let point = boxes.cell(vec![Interval::line(3 * BITS)]).range(self.at(Term::from(2).pow(-halvings)), 0).re;
            boxes.cell(vec![point]).range(number, 0).re
        })
    }

    /// A proof in a few boxes, unless the place stands in its way.
    fn boxed(self, goal: Goal) -> Option<Step> {
        (!is_open(goal, self.name, self.place)).then(|| cover(goal, &[self.name], BOXES_OF_A_PIECE).proof())?
    }

    /// 1 or -1, if a number seems to keep that sign.
    fn sign(self, number: Term) -> Option<i32> {
        let signs = self.samples(number).map(|sample| sample.signs()).filter(|signs| signs.is_single());
        match signs.fold(Signs::NONE, |all, sign| all | sign) {
            Signs::POSITIVE => Some(1),
            Signs::NEGATIVE => Some(-1),
            _ => None,
        }
    }

    fn proof(self, goal: Goal, steps: u32) -> Option<Step> {
        evaluated(goal, |goal| match comparison(goal.claim()) {
            _ if steps > MAX_STEPS => None,
            Some((number, Relation::Nonzero)) => {
                let is_positive = Term::ZERO.less(number * self.sign(number)?);
                have(goal, is_positive, |goal| self.proof(goal, steps + 1), evaluation).or_else(|| prove(goal))
            }
            Some((number, relation @ (Relation::Positive | Relation::Nonnegative))) => {
                self.samples(number).all(|sample| sample.signs() != Signs::NEGATIVE).then_some(())?;
                self.boxed(goal).or_else(|| self.inequality(goal, number, relation, steps))
            }
            None if matches!(goal.claim().node().op, Op::And) => {
                by(goal, Rule::Split, Vec::new(), |_, goal| self.proof(goal, steps + 1))
            }
            _ => prove(goal),
        })
    }

    /// A truth whose value the normal form of a number waits for: the branch taken, or the sign of an operand.
    fn open_question(self, context: Context, number: Term) -> Option<Term> {
        let is_open = |x: &Term| {
            !context.signs_of(*x).is_single() && !context.signs_of(*x).within(Signs::NONZERO & !Signs::NEGATIVE)
        };
        let operand = |part: Term| match part.node().parts() {
            (Op::Apply(Abs), &[x]) if context.signs_of(x).within(Signs::REAL) => Some(x),
            (Op::If, &[test, ..]) => Some(comparison(first_comparison(context.residue(test, None))?)?.0),
            _ => None,
        };
        let of_atoms = || {
            let operands = all_atoms([&context.form(number)]).into_iter().filter_map(|atom| match &atom.data().kind {
                Kind::Inverse(x) | Kind::Root(x, _) | Kind::Log(x, _) => {
                    context.signs(x).within(Signs::REAL).then(|| x.term())
                }
                _ => None,
            });
            Vec::from_iter(operands).into_iter().find(is_open)
        };
        let x = Vec::from_iter(closed_parts(number).filter_map(operand))
            .into_iter()
            .rev()
            .find(is_open)
            .or_else(of_atoms)?;
        Some(Term::ZERO.less(x * self.sign(x)?))
    }

    fn inequality(self, goal: Goal, number: Term, relation: Relation, steps: u32) -> Option<Step> {
        let (context, next) = (goal.context(), |goal| self.proof(goal, steps + 1));
        if let Some(answer) = self.open_question(context, number).filter(|&x| !context.hypotheses().contains(&x)) {
            return have(goal, answer, next, next);
        }
        let form = context.normal(&context.form(number));
        if let Some(halves) = flipped(context, &form).and_then(|flipped| self.halves(&form, &flipped)) {
            let lemmas = halves.map(|half| Lemma::new(Term::ZERO.less(half), next));
            return in_turn(goal, &lemmas, &|goal| restated(goal, halves[0].apply(Re) / 2 + halves[1].apply(Re) / 2));
        }
        let factors = self.factors(context, &form);
        if factors.is_empty() {
            return self.by_greatest_term(goal, &form).or_else(|| self.by_slope(goal, form.term(), relation, steps));
        }
        let signed = factors.into_iter().map(|factor| Some(factor * self.sign(factor)?)).collect::<Option<Vec<_>>>()?;
        by_multiple(goal, &signed, &next, &next)
    }

    /// Real numbers by whose product a form becomes simpler.
    fn factors(self, context: Context, form: &Form) -> Vec<Term> {
        let (numerator, scale) = context.fraction(form);
        let is_logarithm = |atom: &Atom| matches!(atom.data().kind, Kind::Log(..));
        let logarithm = numerator.atoms().into_iter().find(|atom| is_logarithm(atom) && !atom.data().is_constant);
        // Only with a constant coefficient does a logarithm go when the slope is taken.
        if let Some(atom) = logarithm.filter(|_| !self.is_smooth(form.term())) {
            let degree = numerator.terms().iter().map(|term| term.0.exponent(atom)).max().unwrap_or_default();
            let top = numerator.filtered(|monomial| monomial.exponent(atom) == degree);
            let coefficient =
                Form::sum(top.terms().iter().map(|(x, c)| x.filtered(|other| other != atom).form().scaled(c)));
            let coefficient = context.normal(&(coefficient.monic().1 * scale));
            if context.signs(&coefficient).within(Signs::REAL) {
                return Vec::from_iter((!coefficient.is_constant()).then(|| coefficient.term().pow(-1)));
            }
        }
        let has_no_logarithm = logarithm.is_none()
            && (matches!(self.place, Place::Far(_))
                || !numerator.atoms().iter().any(|x| matches!(x.data().kind, Kind::Exp(_))));
        let conjugate = || flipped(context, form).filter(|x| has_no_logarithm && self.halves(x, form).is_some());
        match denominators(context, form) {
            none if none.is_empty() => {
                Vec::from_iter(self.divisor(context, form).or_else(|| Some(conjugate()?.term())))
            }
            some => some,
        }
    }

    /// The inverse of a factor that all terms share. Far out it leaves some term without an exponential, for slopes to remove.
    fn divisor(self, context: Context, form: &Form) -> Option<Term> {
        let is_growing = |atom: Atom| matches!(&atom.data().kind, Kind::Exp(x) if !x.is_constant() && context.signs(x).within(Signs::REAL));
        let growths = Vec::from_iter(form.terms().iter().map(|term| term.0.filtered(is_growing)));
        match growths.iter().min_by_key(|growth| growth.powers().len()).filter(|_| matches!(self.place, Place::Far(_)))
        {
            Some(least) if !least.powers().is_empty() => Some(least.term().pow(-1)),
            Some(_) if growths.iter().any(|growth| !growth.powers().is_empty()) => None,
            _ => inverse_content(context, form),
        }
    }

    /// The part of a form without a root and the part with it, if they have the same sign.
    fn halves(self, form: &Form, flipped: &Form) -> Option<[Term; 2]> {
        let halves = [form.clone() + flipped.clone(), form.clone() - flipped.clone()].map(|half| half.term());
        (self.sign(halves[0])? == self.sign(halves[1])?).then_some(halves)
    }

    fn is_smooth(self, number: Term) -> bool {
        let Place::At(start) = self.place else { return false };
        let is_smooth = Derivative::new(self.name, Vec::new()).is_smooth(number);
        Context::empty().residue(is_smooth.substitute(&[(self.name, start.apply(Re))]), None) == Term::ONE
    }

    /// Far out, each term is divided by the size of the greatest, which leaves bounded ones.
    fn by_greatest_term(self, goal: Goal, form: &Form) -> Option<Step> {
        let (context, Place::Far(_)) = (goal.context(), self.place) else { return None };
        let sizes = form.terms().iter().map(|term| {
            term.0.filtered(|atom| !atom.data().is_constant && context.signs(&atom.into()).within(Signs::REAL))
        });
        let farthest =
            |x: Term| self.samples(x.apply(Abs).apply(certensor_syntax::Function::Log)).last()?.ends()[0].clone();
        let greatest = sizes.max_by_key(|size| farthest(size.term())).filter(|size| !size.powers().is_empty())?;
        let size = greatest.term() * self.sign(greatest.term())?;
        let ratios = form.terms().iter().map(|(monomial, c)| {
            let ratio = monomial.zip(&greatest, |p, q| p - q);
            Term::product(ratio.powers().iter().map(|&(atom, q)| atom.power_term(q))) * c.clone()
        });
        let quotient = Term::sum(ratios) * self.sign(greatest.term())?;
        have(goal, Term::ZERO.less(quotient), |goal| self.boxed(goal), |goal| restated(goal, quotient.apply(Re) * size))
    }

    /// The limit of a number at the place. The name stands for the value there, if the number is smooth.
    fn limit(self, number: Term) -> Option<Term> {
        if self.is_smooth(number) {
            return Some(self.name.term());
        }
        let t = Var::fresh(Sort::Real, 0);
        let near = match self.place {
            Place::At(start) => start.apply(Re) + t.term() * self.direction,
            Place::Far(sign) => Term::from(sign) / t.term(),
        };
        let small = Rational::from((1, 64));
        let ratio = number.substitute(&[(self.name, near)]) / t.term().pow(small.clone());
        match &Context::empty().unbounded_terms(Term::new(Op::Bounded(t), vec![ratio])).ok()?[..] {
            [] => Some(Term::ZERO),
            [(Some((q, logarithms)), limit)] if *q == -small && logarithms.0 == 0 => Some(limit.term()),
            _ => None,
        }
    }

    fn by_slope(self, goal: Goal, number: Term, relation: Relation, steps: u32) -> Option<Step> {
        let (x, slope) = (self.name.term(), Derivative::new(self.name, Vec::new()).slope(number));
        let place = if let Place::At(point) = self.place { point } else { x };
        let run = match self.sign(slope)? == self.direction {
            true => Run { direction: self.direction, start: place, end: (self.end, false), limit: self.limit(number)? },
            false => Run { direction: -self.direction, start: self.end, end: (place, false), limit: x },
        };
        let by_slope = |goal| along(goal, self.name, run, &|goal| self.proof(goal, steps + 1));
        have(goal, relation.of(number), by_slope, evaluation)
    }
}
