//! The search for a tree of boxes, depth first, so that a place where the claim is tight is soon met.

use super::has_sort;
use crate::expression::comparison;
use certensor_kernel::evaluate::{Boxes, Cell, Context};
use certensor_kernel::number::{Interval, Signs};
use certensor_kernel::term::{Sort, Term, Var};
use certensor_kernel::{Array, Claim, Goal, Hint, Rule, Step, Value};
use rug::Rational;
use std::collections::VecDeque;

pub(super) const BITS: u32 = 128;
/// A side is not cut once it is narrower than 2 to the minus this, or lies beyond 2 to twice this.
const MAX_DEPTH: u32 = 44;
/// The same where an equation leaves only points, around which the boxes are few.
const ROOT_DEPTH: u32 = BITS - 16;
/// The most cuts by which one name may fall behind another.
const MAX_LAG: u32 = 8;

pub(super) enum Cover {
    Proof(Step),
    /// The claim is false in some box.
    Fails,
    /// The search has ended in this box.
    Stuck(Vec<Interval>),
}

impl Cover {
    pub fn proof(self) -> Option<Step> {
        if let Cover::Proof(step) = self { Some(step) } else { None }
    }
}

/// The first order at which a truth is settled, with its value. High orders pay only in few names.
fn settled(cell: &mut Cell, truth: Term, names: usize) -> Option<(u32, bool)> {
    let orders: &[u32] = match names {
        1 => &[0, 2, 5, 10],
        2 => &[0, 1, 3],
        _ => &[0, 1],
    };
    orders.iter().find_map(|&order| Some((order, cell.truth(truth, order)?)))
}

/// A short fraction well inside a side, unless that is too narrow or too far out. A claim that is tight at an integer
/// is then cut there, and is often monotone on either side.
fn cut(side: &Interval, depth: u32) -> Option<Rational> {
    let beyond = |end: Rational| match end {
        _ if end < 0 => Some(Rational::new()),
        _ if end < 16 => Some((end * 4u32).floor() + 1u32).map(|next| next.min(16.into())),
        _ => Some(end.square().floor()).filter(|next| next.numer().significant_bits() < 2 * MAX_DEPTH),
    };
    match side.ends() {
        [None, None] => Some(Rational::new()),
        [Some(low), None] => beyond(low),
        [None, Some(high)] => beyond(-high).map(|cut| -cut),
        [Some(low), Some(high)] if low < 0 && high > 0 => Some(Rational::new()),
        [Some(low), Some(high)] => {
            let (width, middle) = (high.clone() - &low, (high + low) / 2u32);
            let scale = -(width.to_f64() / 3.0).log2().floor();
            (scale < f64::from(depth)).then(|| (middle << scale as i32).round() >> scale as i32)
        }
    }
}

/// How much each name can change a number in a box.
fn smears(cell: &mut Cell, sides: &[Interval], number: Option<Term>) -> Vec<f64> {
    let size = |x: &Interval| x.abs().ends()[1].as_ref().map_or(f64::INFINITY, Rational::to_f64);
    let smear = |(k, side): (usize, &Interval)| {
        let slope = number.filter(|_| sides.len() > 1).and_then(|number| cell.coefficient(number, k, 1));
        size(&side.add(&side.neg())) * slope.map_or(1.0, |slope| size(&slope.re).clamp(1e-30, 1e30))
    };
    sides.iter().enumerate().map(smear).collect()
}

/// The upper and the lower part of a box that is cut along a name.
fn halves(sides: &[Interval], name: usize, point: &Rational) -> [Vec<Interval>; 2] {
    let part = |signs| sides[name].restricted(signs, &Interval::around(point, BITS));
    [Signs::NONNEGATIVE, Signs::NONPOSITIVE].map(|signs| [&sides[..name], &[part(signs)], &sides[name + 1..]].concat())
}

/// A value for each name of a claim at which it seems to be false, if all are real numbers. The search is breadth first.
pub fn suspect_case(claim: &Claim) -> Option<Vec<(String, String)>> {
    let holds = claim.truths()?[1];
    let own = |name: &str| {
        holds
            .free()
            .iter()
            .copied()
            .find(|var| crate::readable(&var.term().into()) == name && has_sort(*var, Sort::Real))
    };
    let names = claim.names().into_iter().map(own).collect::<Option<Vec<Var>>>().filter(|names| !names.is_empty())?;
    let boxes = Boxes::new(Context::empty(), names.clone(), BITS);
    let mut pending = VecDeque::from([(boxes.whole(), 0)]);
    while let Some((sides, depth)) = pending.pop_front() {
        let Some(point) = sides.iter().map(|side| cut(side, MAX_DEPTH)).collect::<Option<Vec<Rational>>>() else {
            continue;
        };
        if boxes.cell(point.iter().map(|x| Interval::around(x, BITS)).collect()).truth(holds, 0) == Some(false) {
            return Some(
                claim.names().into_iter().map(String::from).zip(point.iter().map(Rational::to_string)).collect(),
            );
        }
        if settled(&mut boxes.cell(sides.clone()), holds, names.len()).is_none() {
            let k = depth % names.len();
            pending.extend(halves(&sides, k, &point[k]).map(|half| (half, depth + 1)));
        }
    }
    None
}

/// A proof in at most so many boxes.
pub(super) fn cover(goal: Goal, names: &[Var], most: usize) -> Cover {
    let (boxes, truth) = (Boxes::new(goal.context(), names.to_vec(), BITS), goal.on_boxes(names));
    let number = comparison(goal.claim()).map(|comparison| comparison.0);
    let depth = if names.len() == 1 && !goal.context().equations().is_empty() { ROOT_DEPTH } else { MAX_DEPTH };
    let (mut pending, mut rows) = (vec![(boxes.whole(), vec![0; names.len()])], Vec::new());
    while let Some((sides, mut cuts)) = pending.pop() {
        let mut cell = boxes.cell(sides.clone());
        match settled(&mut cell, truth, names.len()) {
            Some((order, true)) => rows.extend([-1, order as i32].map(Term::from)),
            Some((_, false)) => return Cover::Fails,
            None => {
                let (smears, points) =
                    (smears(&mut cell, &sides, number), Vec::from_iter(sides.iter().map(|side| cut(side, depth))));
                let open = Vec::from_iter((0..names.len()).filter(|&k| points[k].is_some()));
                let fewest = open.iter().map(|&k| cuts[k]).min().unwrap_or(0);
                let due = open.into_iter().filter(|&k| cuts[k] <= fewest + MAX_LAG && rows.len() < 2 * most);
                let Some(k) = due.max_by(|&j, &k| smears[j].total_cmp(&smears[k]).then(cuts[k].cmp(&cuts[j]))) else {
                    return Cover::Stuck(sides);
                };
                let point = points[k].clone().expect("the side is open");
                cuts[k] += 1;
                pending.extend(halves(&sides, k, &point).map(|half| (half, cuts.clone())));
                rows.extend([Term::count(k), point.into()]);
            }
        }
    }
    let tree = Hint::Value(Value::Array(Array::listed(&[rows.len() / 2, 2], rows)));
    let hints = [Term::count(BITS as usize)].into_iter().chain(names.iter().map(|name| name.term()));
    Cover::Proof(Step { rule: Rule::Boxes, hints: hints.map(Hint::from).chain([tree]).collect(), then: Vec::new() })
}
