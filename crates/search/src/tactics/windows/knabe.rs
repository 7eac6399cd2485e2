//! Knabe's bound on a gap (*J. Stat. Phys.* 52, 1988). If `H` is a sum of positive windows, the products of those that lie
//! far apart are positive. What `H @ H - g*H` has beside them is a sum of local terms, which is covered as any other.

use super::cover::{Cover, MAX_STATES, Run, Whole};
use super::sample::Sample;
use super::strings::{Strings, span};
use super::{Piece, Sum};
use certensor_kernel::Operator;
use certensor_kernel::evaluate::Law;
use certensor_kernel::number::{Form, Signs};
use certensor_kernel::term::{Binding, Fold, Op, Range, Term};
use std::collections::BTreeMap;

/// The entry of `scale*left @ right + rest`, where each of the factors has a sum along the chain.
pub(super) struct Quadratic {
    scale: Term,
    factors: [Term; 2],
    rest: Term,
}

impl Quadratic {
    pub fn of(operator: &Operator, entry: Term) -> Option<Quadratic> {
        let [s, t] = operator.states.each_ref().map(|state| state.var);
        let each = |parts: &[Term]| {
            let inner = |(k, &part): (usize, &Term)| {
                Some((Quadratic::of(operator, part)?, [&parts[..k], &parts[k + 1..]].concat()))
            };
            parts.iter().enumerate().find_map(inner)
        };
        match entry.node().parts() {
            (Op::Add, terms) => {
                each(terms).map(|(inner, others)| Quadratic { rest: inner.rest + Term::sum(others), ..inner })
            }
            (Op::Mul, factors) => each(factors).and_then(|(inner, others)| {
                let scale = Some(Term::product(others)).filter(|scale| !scale.mentions(s) && !scale.mentions(t))?;
                Some(Quadratic { scale: inner.scale * scale, rest: inner.rest * scale, ..inner })
            }),
            (Op::Over(Fold::Sum, _), [_, _, _]) => {
                let (_, between, body) = Range::of(entry)?;
                let factors = (body.node().op == Op::Mul).then(|| body.node().operands.clone())?;
                let (right, left): (Vec<Term>, Vec<Term>) = factors.into_iter().partition(|factor| factor.mentions(t));
                let factors = [(left, t), (right, s)]
                    .map(|(factors, end)| Term::product(factors).bind(&[Binding::renaming(between.var, end)]));
                let is_along = |part: &Term| matches!(part.node().parts(), (Op::Over(Fold::Sum, _), [_, _]));
                let are_sums = factors.iter().all(|factor| factor.subterms().iter().any(is_along));
                are_sums.then_some(Quadratic { scale: Term::ONE, factors, rest: Term::ZERO })
            }
            _ => None,
        }
    }

    /// The first sum of positive matrices that it is found to be and that `accept` takes.
    pub fn summed<T>(&self, sample: &Sample, mut accept: impl FnMut(Sum) -> Option<T>) -> Option<T> {
        let [left, right, rest] = [self.factors[0], self.factors[1], self.rest].map(|entry| sample.strings(entry));
        let (left, right, rest, context) = (left?, right?, rest?, sample.parameters.context);
        let (word, own) = left.terms.iter().find(|term| span(term.0).is_some())?;
        let ratio =
            |other: &Strings| other.terms.get(word).map_or(0.into(), |form| sample.form(form.term() / own.term()));
        let whole = Whole { sample, corner: sample.corner(self.factors[0]), strings: left.clone(), is_free: false };
        let tight =
            whole.covered(|cover| (!sample.form(cover.constant).term().mentions(sample.size)).then_some(cover)).ok()?;
        // With `H` for the sum of those windows, the factors are `H + a` and `ratio*(H + b)`.
        let (a, scale) = (sample.form(tight.constant), sample.form(self.scale) * ratio(&right));
        let b = sample.form(right.corner().term() / ratio(&right).term()) - left.corner() + a.clone();
        let corner = rest.corner() - ratio(&rest) * (left.corner() - a.clone());
        let constant = sample.form((corner + &scale * &(&a * &b)).term());
        let gap = sample.form(-(a + b).term() - ratio(&rest).term() / scale.term());
        context.signs(&scale).within(Signs::NONNEGATIVE).then_some(())?;
        let (range, period) = (tight.runs[0].window.width, tight.period);
        let widths = (2 * range - 1..).step_by(period).take_while(|&width| left.radix.pow(width as u32) <= MAX_STATES);
        widths.into_iter().find_map(|width| {
            let near = Near { sample, tight: &tight, width };
            let (whole, window) = near.whole(&gap)?;
            whole.covers(&window, period).find_map(|cover| {
                let mut sum = Sum::of(sample, cover);
                let seam = if tight.runs[0].wraps { 2 * (width - range) + 1 } else { 0 };
                sum.least_sites = sum.least_sites.max(tight.least_sites).max(seam);
                sum.pieces.extend(near.far());
                sum.pieces.iter_mut().for_each(|piece| piece.weight = piece.weight * scale.term());
                sum.pieces.push(Piece::constant(constant.term()));
                sum.constant = sum.constant.less(0).choose(sum.constant, constant.term());
                accept(sum)
            })
        })
    }
}

/// The windows of a cover, of which two are near if they lie within some sites.
struct Near<'a> {
    sample: &'a Sample<'a>,
    tight: &'a Cover,
    width: usize,
}

impl<'a> Near<'a> {
    /// The squares less `gap` times the windows, and the products of near ones: on the sample, and shared in one window.
    fn whole(&self, gap: &Form) -> Option<(Whole<'a>, Strings)> {
        let (runs, sites, period) = (&self.tight.runs, self.sample.sites, self.tight.period);
        let is_ring = runs[0].wraps;
        runs[1..].iter().all(|end| !end.wraps && 2 * end.window.width <= self.width + 1).then_some(())?;
        let mut known = BTreeMap::new();
        let mut pair = |a: usize, b: usize, distance: usize| {
            let width = Some(runs[a].window.width.max(distance + runs[b].window.width)).filter(|&x| x <= self.width)?;
            let product = || {
                let (x, y) = (runs[a].window.placed(width, 0), runs[b].window.placed(width, distance));
                let mut sum = x.times(&y);
                if a == b && distance == 0 {
                    sum.add(&x, &-gap.clone())
                } else {
                    sum.add(&y.times(&x), &1.into())
                }
                sum
            };
            Some(known.entry((a, b, distance)).or_insert_with(product).clone())
        };
        let (mut strings, mut window) =
            [sites, self.width].map(|width| Strings::zero(runs[0].window.radix, width)).into();
        let placed = Vec::from_iter((0..runs.len()).flat_map(|run| runs[run].places.iter().map(move |&at| (at, run))));
        for (&(x, a), &(y, b)) in placed.iter().flat_map(|first| placed.iter().map(move |second| (first, second))) {
            if let Some(product) = (is_ring || (x, a) <= (y, b)).then(|| pair(a, b, (y + sites - x) % sites)).flatten()
            {
                strings.add(&product.placed(sites, x), &1.into());
            }
        }
        for product in (0..).step_by(period).map_while(|distance| pair(0, 0, distance)) {
            let count = (self.width - product.width) / period + 1;
            let share = Form::from(rug::Rational::from((1, count)));
            (0..count).for_each(|k| window.add(&product.placed(self.width, k * period), &share));
        }
        let corner = strings.corner().term() + window.corner().term() * self.sample.more_cells(period);
        Some((Whole { sample: self.sample, strings, corner, is_free: false }, window))
    }

    /// Twice the product of each two that are not near.
    fn far(&self) -> Vec<Piece> {
        let (runs, sites, names) = (&self.tight.runs, self.sample.operator.sites(), Law::sites(2));
        let piece = |(a, b): (&Run, &Run)| {
            let second = Run { first: b.first.substitute(&[(names[0], names[1].term())]), ..b.clone() };
            let is_far =
                |distance: Term, run: &Run| Term::count(self.width).less(distance + Term::count(run.window.width));
            let around = if a.wraps { is_far(a.first + sites - second.first, a) } else { Term::ONE };
            let weight = Term::all([is_far(second.first - a.first, b), around]) * 2;
            Piece { weight, counts: [a.count, b.count], windows: vec![a.among(sites), second.among(sites)] }
        };
        let pairs = runs.iter().flat_map(|a| runs.iter().map(move |b| (a, b)));
        pairs.filter(|(a, b)| a.places.first() < b.places.last()).map(piece).collect()
    }
}
