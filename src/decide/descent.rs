//! The search for a point at which an inequality fails, by walking towards where it holds with the least margin.
//!
//! The walk is in doubles, and nothing rests on it: its end is rounded to few digits and evaluated as any other point is.
//! It uses only the four operations, so it is the same on every machine.

use super::points::Point;
use super::prover::{Goal, Prover, Witness};
use crate::algebra::{Bound, Region};
use crate::budget::{Stop, within_limits};
use crate::evaluate::{Effort, Numbers, Scalar};
use crate::number::{Cyclotomic, Function, Rational};
use crate::term::{Fold, Node, Relation, Term};

/// Enough bits to see a difference of 1e-40 between parts of 1e80.
const EFFORT: Effort = Effort::balls(512);
const MAX_PARAMETERS: usize = 8;
/// The most values of finite variables that are looked at together.
const MAX_INSTANCES: u128 = 16;
/// The simple points that are compared, and how many of the best start a walk.
const CANDIDATES: usize = 64;
const WALKS: usize = 4;
/// The steps along each coordinate in one walk. Each can triple it, so they reach the largest doubles.
const ROUNDS: usize = 700;
/// A step this much smaller than its coordinate no longer moves it.
const RESOLUTION: f64 = 1e-15;
const WITNESS_DIGITS: [usize; 7] = [1, 2, 3, 5, 8, 12, 17];

/// How far a point is from meeting the guard, which is -1 if it does, and then from breaking the truth.
type Distance = (f64, f64);

/// Terms that are negative where the guard holds, and where the truth fails.
struct Landscape {
    goal: Goal,
    guard: Option<Term>,
    truth: Term,
    parameters: Vec<(Term, Region)>,
}

impl Prover<'_> {
    pub(super) fn try_descent(&mut self, goal: Goal) -> Result<Option<Witness>, Stop> {
        let parameters = self.terms.parameters_in(&goal.terms());
        let variables = self.terms.free(goal.truth).clone();
        let everywhere = self.terms.fold(Fold::All, &variables, goal.truth);
        let Some(truth) = self.shortfall(everywhere, false).filter(|_| parameters.len() <= MAX_PARAMETERS) else {
            return Ok(None);
        };
        let guard = self.shortfall(goal.guard, true);
        let parameters = parameters.into_iter().map(|term| (term, self.parameter_of(term).region)).collect();
        let landscape = Landscape { goal, guard, truth, parameters };
        let (numbers, mut starts) = (Numbers::new(Effort::LEAST, self.budget), Vec::new());
        for point in self.simple_points(goal, CANDIDATES)? {
            let balls = point.iter().map(|(_, value)| numbers.ball(value));
            let coordinates: Vec<f64> = balls.flat_map(|ball| [ball.re().mid_f64(), ball.im().mid_f64()]).collect();
            starts.push((self.distance(&landscape, &coordinates)?, coordinates));
        }
        starts.sort_by(|(a, _), (b, _)| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        for (distance, start) in starts.into_iter().take(WALKS) {
            let end = self.walk(&landscape, start, distance)?;
            if let Some(witness) = self.try_rounded(&landscape, &end)? {
                return Ok(Some(witness));
            }
        }
        Ok(None)
    }

    /// A term that falls as `truth` comes nearer to the value `wanted`, and is negative once it is there. Equations and
    /// what has no parameter are ignored.
    fn shortfall(&mut self, truth: Term, wanted: bool) -> Option<Term> {
        let parts = match self.terms.node(truth).clone() {
            _ if !self.terms.has_parameters(truth) => return None,
            Node::Compare(Relation::Less | Relation::LessOrEqual, a, b) if self.terms.free(truth).is_empty() => {
                let excess = if wanted { self.terms.sub(a, b) } else { self.terms.sub(b, a) };
                return Some(self.terms.apply(Function::Re, excess));
            }
            Node::Not(inner) => return self.shortfall(inner, !wanted),
            Node::And(items) => items.to_vec(),
            Node::Fold(Fold::All, bound, body) if self.terms.count(&bound) <= MAX_INSTANCES => {
                self.terms.instances(body, &bound)
            }
            _ => return None,
        };
        // A conjunction is as far from true as its worst part, and as near to false as its nearest.
        let sign = if wanted { Term::ONE } else { Term::MINUS_ONE };
        let signed = |part| self.shortfall(part, wanted).map(|shortfall| self.terms.mul(&[sign, shortfall]));
        let signed: Vec<Term> = parts.into_iter().filter_map(signed).collect();
        (!signed.is_empty()).then(|| self.terms.max(&signed)).map(|extreme| self.terms.mul(&[sign, extreme]))
    }

    /// Moves one coordinate at a time. A step that helps is tripled, and one that does not is halved and turned.
    /// Where the walk ends without a failure, a strict inequality may still be tight at a short decimal.
    fn walk(&mut self, landscape: &Landscape, mut at: Vec<f64>, mut distance: Distance) -> Result<Vec<f64>, Stop> {
        let region = |axis: usize| &landscape.parameters[axis / 2].1;
        let moves = |axis: usize| axis.is_multiple_of(2) || *region(axis) == Region::Complex;
        let first_step = |axis: usize| if moves(axis) { (at[axis].abs() + 1.0) / 8.0 } else { 0.0 };
        let mut steps: Vec<f64> = (0..at.len()).map(first_step).collect();
        for axis in (0..at.len()).cycle().take(ROUNDS * at.len()) {
            if distance.0 < 0.0 && distance.1 < 0.0 {
                break;
            }
            if steps[axis].abs() <= RESOLUTION * at[axis].abs() {
                continue;
            }
            let mut next = at.clone();
            next[axis] = stepped(at[axis], steps[axis], region(axis));
            let reached = self.distance(landscape, &next)?;
            if reached < distance {
                (steps[axis], at, distance) = (3.0 * (next[axis] - at[axis]), next, reached);
            } else {
                steps[axis] /= -2.0;
            }
        }
        Ok(at)
    }

    fn distance(&mut self, landscape: &Landscape, coordinates: &[f64]) -> Result<Distance, Stop> {
        self.budget.poll()?;
        let Some(point) = landscape.point(coordinates, Rational::from_f64) else {
            return Ok((f64::INFINITY, f64::INFINITY));
        };
        let mut evaluator = self.evaluator(EFFORT, &point);
        let mut height = |term| {
            let value = within_limits(evaluator.value(term))?.unwrap_or_else(Scalar::unknown);
            // An enclosure that holds 0 shows no progress.
            Ok::<_, Stop>(evaluator.numbers.ball(&value).re().bounds_f64().1)
        };
        let from_guard = landscape.guard.map(&mut height).transpose()?.filter(|&height| height >= 0.0);
        Ok((from_guard.unwrap_or(-1.0), height(landscape.truth)?))
    }

    /// The shortest rounding of a point that lies in the domain and is a witness.
    fn try_rounded(&mut self, landscape: &Landscape, coordinates: &[f64]) -> Result<Option<Witness>, Stop> {
        for digits in WITNESS_DIGITS {
            let Some(point) = landscape.point(coordinates, |value| rounded(value, digits)) else { continue };
            let mut is_inside = true;
            for ((_, value), (_, region)) in point.iter().zip(&landscape.parameters) {
                is_inside &= !self.inside(region, vec![value.clone()])?.is_empty();
            }
            if is_inside && let Some(witness) = self.try_point(landscape.goal, &point, &[EFFORT])? {
                return Ok(Some(witness));
            }
        }
        Ok(None)
    }
}

impl Landscape {
    /// The point with these real and imaginary parts, in turn, if they are finite.
    fn point(&self, coordinates: &[f64], exact: impl Fn(f64) -> Option<Rational>) -> Option<Point> {
        let value = |((parameter, _), parts): (&(Term, Region), &[f64])| {
            Some((*parameter, Cyclotomic::i().scale(&exact(parts[1])?).add(&exact(parts[0])?.into()).into()))
        };
        self.parameters.iter().zip(coordinates.chunks(2)).map(value).collect()
    }
}

/// `from + step`, or most of the way to the end of the region that this would pass.
fn stepped(from: f64, step: f64, region: &Region) -> f64 {
    let Region::Real { lower, upper } = region else { return from + step };
    let end = if step < 0.0 { lower } else { upper };
    match end.as_ref().map(|Bound { value, .. }| value.to_f64()) {
        Some(end) if step.abs() >= (end - from).abs() => end + (from - end) / 16.0,
        _ => from + step,
    }
}

/// The nearest decimal with so many significant digits.
fn rounded(value: f64, digits: usize) -> Option<Rational> {
    let magnitude = Rational::from_rug(&crate::syntax::decimal(&format!("{:.*e}", digits - 1, value.abs()))?);
    Some(if value < 0.0 { -&magnitude } else { magnitude })
}
