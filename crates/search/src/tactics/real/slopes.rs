//! A sign from a value and a slope: `x*log(x/y) - x + y` is 0 at `x == y`, and grows from there in both directions.

use super::{Leaf, has_sort};
use crate::expression::{Relation, is_zero};
use crate::proof::{by, deeper, evaluated, have};
use crate::sample::Point;
use crate::tactics::prove;
use certensor_kernel::number::{Kind, Signs};
use certensor_kernel::term::{Derivative, Sort, Term, Var};
use certensor_kernel::{Goal, Hint, Rule, Step, work};
use certensor_syntax::Function::Re;

/// The most names of a claim whose slopes are looked at.
const MAX_NAMES: usize = 4;

/// The hints of the rule `slope`.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub direction: i32,
    pub start: Term,
    /// With whether it belongs to the interval.
    pub end: (Term, bool),
    pub limit: Term,
}

/// The tightest constant bound on a name in a direction, and whether the name may reach it.
pub(super) fn bound_on(goal: Goal, name: Var, direction: i32) -> Option<(Term, bool)> {
    let (context, behind) = (goal.context(), if direction > 0 { Signs::NONPOSITIVE } else { Signs::NONNEGATIVE });
    let ends = context.bounds(&context.form(name.term())).into_iter().filter(|bound| bound.1.within(behind));
    let end = ends
        .map(|bound| -bound.0)
        .reduce(|a, b| if context.signs(&(a.clone() - b.clone())).within(behind) { a } else { b })?;
    Some((end.term(), Signs::ZERO.within(context.signs_of(name.term() - end.term()))))
}

/// A step `slope`, whose last goal `next` proves.
pub(super) fn along(goal: Goal, name: Var, run: Run, next: &dyn Fn(Goal) -> Option<Step>) -> Option<Step> {
    let hints = [name.term(), run.direction.into(), run.start, run.end.0, run.end.1.into(), run.limit];
    by(
        goal,
        Rule::Slope,
        hints.map(Hint::from).to_vec(),
        |place, goal| if place < 3 { prove(goal) } else { next(goal) },
    )
}

/// A proof at a point, and by `side` for each direction from it.
pub(super) fn three_ways(goal: Goal, name: Var, point: Term, side: impl Fn(Goal, i32) -> Option<Step>) -> Option<Step> {
    let (x, point) = (name.term(), point.apply(Re));
    let side = |goal, direction| evaluated(goal, |goal| side(goal, direction));
    let there =
        |goal| evaluated(goal, |goal| by(goal, Rule::Substitute, vec![x.into(), point.into()], |_, goal| prove(goal)));
    by(goal, Rule::Cases, vec![x.less(point).into()], |place, goal| match place {
        0 => side(goal, -1),
        _ => by(
            goal,
            Rule::Cases,
            vec![point.less(x).into()],
            |place, goal| if place == 0 { side(goal, 1) } else { there(goal) },
        ),
    })
}

/// From a point at which the number is 0, or from the end of a name's interval at which it is least.
pub(in crate::tactics) fn by_slope(leaf: &Leaf) -> Option<Step> {
    let (goal, context, &(number, _, relation)) = (leaf.goal, leaf.goal.context(), leaf.comparison.as_ref()?);
    let names = Vec::from_iter(number.free().iter().copied().filter(|&name| has_sort(name, Sort::Real)));
    let has_logarithm = leaf.atoms.iter().any(|atom| matches!(atom.data().kind, Kind::Log(..)));
    let is_suited = relation != Relation::Nonzero && (relation != Relation::Zero || has_logarithm);
    (is_suited && names.len() <= MAX_NAMES).then_some(())?;
    let points = Point::several(goal, 8);
    let from = |name: Var, start: Term| {
        let (at_start, slope) =
            (number.substitute(&[(name, start.apply(Re))]), Derivative::new(name, Vec::new()).slope(number));
        let is_end = [-1, 1].iter().any(|&direction| bound_on(goal, name, direction).is_some_and(|end| end.0 == start));
        let is_smooth = Derivative::new(name, Vec::new()).is_smooth(number).substitute(&[(name, start.apply(Re))]);
        let expected = Term::all([
            is_smooth,
            Term::ZERO.at_most(at_start),
            if relation == Relation::Zero {
                slope.equals(0)
            } else {
                Term::ZERO.at_most(slope * (name.term() - start))
            },
        ]);
        points.iter().all(|point| point.truth(expected) != Some(false)).then_some(())?;
        (is_end && names.len() > 1 && relation != Relation::Zero || is_zero(context, at_start)).then_some(())?;
        let side = |goal, direction| {
            let end = bound_on(goal, name, direction).unwrap_or((name.term(), false));
            // The bound behind the start holds all along, though no hypothesis there says so.
            let behind = bound_on(goal, name, -direction).map(|(bound, is_closed)| {
                if is_closed { Relation::Nonnegative } else { Relation::Positive }.of((name.term() - bound) * direction)
            });
            let next = |goal| have(goal, behind.unwrap_or(Term::ONE), prove, prove);
            along(goal, name, Run { direction, start, end, limit: name.term() }, &next)
        };
        work::attempt(work::left() / 3, || deeper("slope", 4, || three_ways(goal, name, start, side)))?
    };
    names.iter().find_map(|&name| {
        let others = names.iter().filter(|&&other| other != name).map(|other| other.term());
        let ends = [-1, 1].into_iter().filter_map(|direction| Some(bound_on(goal, name, direction)?.0));
        let mut tried = Vec::new();
        let mut starts = others.chain([0, 1].map(Term::from)).chain(ends);
        starts.find_map(|start| (!tried.contains(&start)).then(|| tried.push(start)).and_then(|()| from(name, start)))
    })
}
