//! Points that meet a goal's hypotheses. They suggest relations, and show that a goal is not worth trying.

use certensor_kernel::evaluate::Context;
use certensor_kernel::number::Ball;
use certensor_kernel::term::{Binding, Sort, Term, Var};
use certensor_kernel::{Goal, work};
use rug::Rational;

/// How many points are tried.
const TRIALS: u64 = 48;

/// A value for each name.
pub(crate) struct Point(Vec<Binding>);

/// A fraction between 0 and 1 that obeys no simple relation.
pub(crate) fn share(name: usize, trial: u64) -> Rational {
    let mixed =
        (name as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(trial.wrapping_mul(0xD1B5_4A32_D192_ED03));
    Rational::from(((mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 40 | 1, (1u64 << 24) + 43))
}

impl Point {
    /// Up to `count` points within the bounds on each name, at which no hypothesis is seen to fail.
    pub fn several(goal: Goal, count: usize) -> Vec<Point> {
        let (names, context) = (goal.names(), goal.context());
        if names.iter().any(|var| var.variable().arity > 0) {
            return Vec::new();
        }
        let hypotheses = Term::all(context.hypotheses());
        let point = |trial: u64| {
            let value = |(place, &var): (usize, &Var)| {
                let (t, scale) = (share(2 * place, trial), Rational::from([4, 16, 1, 80, 2][trial as usize % 5]) / 2);
                let real = match context.enclosed(var.term(), 64).ball(context, 64).re.ends() {
                    [Some(low), Some(high)] => (high - &low) * t + low,
                    [Some(low), None] => low + t * scale,
                    [None, Some(high)] => high - t * scale,
                    [None, None] => (t * 2 - 1) * scale,
                };
                match var.variable().sort {
                    Sort::Complex if trial % 3 != 2 => (
                        var,
                        Term::from(real)
                            + Term::i()
                                * ((share(2 * place + 1, trial) * 2 - 1)
                                    * Rational::from(([4, 1, 4, 12][trial as usize % 4], 2))),
                    ),
                    Sort::Complex | Sort::Real => (var, real.into()),
                    _ => (var, real.round().into()),
                }
            };
            Point(
                names
                    .iter()
                    .enumerate()
                    .map(value)
                    .map(|(var, value)| Binding { var, sites: Vec::new(), value })
                    .collect(),
            )
        };
        let trials = if names.is_empty() { 1 } else { TRIALS };
        (0..trials).map(point).filter(|point| point.truth(hypotheses) != Some(false)).take(count).collect()
    }

    /// The same, and those at which one name is 0 or all are 0, 1 or -1, where an inequality is most often tight.
    pub fn with_corners(goal: Goal, count: usize) -> Vec<Point> {
        let (mut points, hypotheses) = (Point::several(goal, count), Term::all(goal.context().hypotheses()));
        let corners =
            [0, 1, -1].into_iter().filter(|_| !goal.names().is_empty()).map(|value| Point::everywhere(goal, value));
        let on_axis = |place: usize| {
            let mut bindings = points.first()?.0.clone();
            bindings[place].value = Term::ZERO;
            Some(Point(bindings))
        };
        let corners = corners
            .chain((0..goal.names().len()).filter(|_| (2..=4).contains(&goal.names().len())).filter_map(on_axis));
        let is_case = |point: &Point| point.truth(hypotheses) != Some(false);
        points.extend(Vec::from_iter(corners.filter(|point| !points.is_empty() && is_case(point))));
        points
    }

    fn everywhere(goal: Goal, value: i32) -> Point {
        let sites = |var: Var| Vec::from_iter((0..var.variable().arity).map(|_| Var::fresh(Sort::Integer, 0)));
        Point(goal.names().into_iter().map(|var| Binding { var, sites: sites(var), value: value.into() }).collect())
    }

    /// A point with small sizes that meet the bounds on them, and with arbitrary entries in each family.
    fn small(goal: Goal, trial: usize) -> Option<Point> {
        let (mut context, mut bindings) = (goal.context(), Vec::new());
        for (place, var) in goal.names().into_iter().enumerate() {
            let (variable, shift) = (var.variable(), (3 * place + 5 * trial) as i32);
            let sites = Vec::from_iter((0..variable.arity).map(|_| Var::fresh(Sort::Integer, 0)));
            let key = sites.iter().fold(Term::from(shift + 2), |key, site| key * 5 + site.term());
            let digits = |prime: i32| (key.pow(3) + key * shift).modulo(prime.into());
            let value = match variable.sort {
                Sort::Complex => digits(23) / 16 + Term::i() * digits(29) / 32,
                Sort::Real => (digits(23) + 1) / 16,
                _ if variable.arity > 0 => digits(11).modulo(2.into()),
                _ => {
                    let values = [[3, 2, 4, 1, 0, 5, 6], [4, 1, 3, 0, 2, 5, 6]][trial % 2].map(Term::from);
                    let value =
                        values.into_iter().find(|&x| context.residue(var.term().equals(x), None) != Term::ZERO)?;
                    context = context.within(var.term().equals(value), Term::ONE);
                    value
                }
            };
            bindings.push(Binding { var, sites, value });
        }
        Some(Point(bindings))
    }

    /// Whether a truth in the names of a goal is seen to fail at small sizes.
    pub fn refutes(goal: Goal, truth: Term) -> bool {
        let hypotheses = Term::all(goal.context().hypotheses());
        let mut points = (0..2).filter_map(|trial| Point::small(goal, trial));
        points.any(|point| point.truth(truth) == Some(false) && point.truth(hypotheses) == Some(true))
    }

    /// An enclosure of a number there.
    pub fn ball(&self, term: Term, bits: u32) -> Ball {
        Context::empty().enclosed(term.bind(&self.0), bits).ball(Context::empty(), bits)
    }

    /// Whether a truth holds there, if enclosures tell.
    pub fn truth(&self, truth: Term) -> Option<bool> {
        let residue = work::attempt(1 << 17, || Context::empty().residue(truth.bind(&self.0), Some(128)))?;
        residue.as_count().map(|value| value == 1)
    }
}

/// Whether a truth is soon seen to fail, where its names are all 0, 1 or -1, or at a few arbitrary points.
pub(crate) fn finds_false(truth: Term) -> bool {
    let Some(goal) = Goal::new(Context::empty(), truth) else { return false };
    let points = || [0, 1, -1].map(|value| Point::everywhere(goal, value)).into_iter().chain(Point::several(goal, 8));
    !goal.names().is_empty()
        && work::attempt(1 << 18, || points().any(|point| point.truth(truth) == Some(false))) == Some(true)
}
