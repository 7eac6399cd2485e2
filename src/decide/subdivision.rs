//! Inequalities over boxes of real parameters, by enclosure on smaller and smaller boxes.
//!
//! Plain enclosures overestimate in proportion to the width of a box. So each difference f in a comparison is also
//! enclosed by Taylor's theorem: if f has k derivatives on a box, then for x and m in it, f(x) is its polynomial of degree
//! k - 1 at m plus (x - m)^k / k! times a mean of k-th derivatives on the box. With m a simple fraction, coefficients that
//! are exactly 0 stay so, and an inequality that is tight at m can be proved.

use super::points::Point;
use super::prover::{Finding, Goal, IN_SYMBOLS, Method, Prover, Witness};
use crate::algebra::{Bound, Region};
use crate::budget::Stop;
use crate::evaluate::{Effort, Scalar, Search};
use crate::number::{Ball, Function, Rational, RealBall};
use crate::term::{Fold, Node, Relation, Term, Terms};
use std::collections::VecDeque;

pub(super) const MAX_BOXES: usize = 1 << 20;
/// The most boxes between tails. Such a goal is often tight somewhere, and then no number is enough.
const MAX_BOXES_BETWEEN_TAILS: usize = 1 << 11;
/// How far out a tail begins, or the reciprocal of its share of the way from an end that is left out.
const TAIL_SCALES: [i64; 4] = [4, 16, 256, 1 << 16];
const MAX_DEPTH: u32 = 64;
/// The highest derivative that is used with one parameter. With several only the first is.
const MAX_ORDER: usize = 6;
/// Derivatives are no longer taken once they have added this many bytes of terms.
const MAX_GROWTH: u128 = 1 << 22;

type Interval = (Rational, Rational);

/// A goal restated by Taylor's theorem, in each parameter, its centre and its distance from that.
struct Expansion {
    truth: Term,
    /// Where the derivatives exist.
    smooth: Term,
}

impl Prover<'_> {
    /// Whether a goal is shown to hold where some intervals are infinite or lack an end. `false` says nothing.
    ///
    /// One parameter after another loses a tail at each such end, on which the goal is shown in symbols. The closed box
    /// that is left is subdivided.
    pub(super) fn holds_in_box_and_tails(&mut self, whole: Goal) -> Result<bool, Stop> {
        if matches!(self.terms.node(whole.truth), Node::Compare(Relation::Equal, ..)) {
            return Ok(false);
        }
        let mut goal = whole;
        for parameter in self.terms.parameters_in(&whole.terms()) {
            let Region::Real { lower, upper } = self.parameter_of(parameter).region else { return Ok(false) };
            let Some(a) = self.cut_tail(goal, parameter, &lower, &upper, -1)? else { return Ok(false) };
            let Some(b) = self.cut_tail(goal, parameter, &upper, &lower, 1)? else { return Ok(false) };
            let [a, b] = [a, b].map(|value| Some(Bound { value, strict: false }));
            if (&a, &b) != (&lower, &upper) {
                goal = self.restricted(goal, parameter, Region::Real { lower: a, upper: b });
            }
        }
        // A narrower interval may settle every comparison by its form.
        if !self.has_parameters(goal) {
            return self.is_shown(goal);
        }
        Ok(goal != whole && matches!(self.subdivide(goal, MAX_BOXES_BETWEEN_TAILS)?, Finding::Holds))
    }

    /// A point of a parameter's interval such that the goal holds from there to `end`, which lies in the direction `sign`.
    /// The points of the two directions are in order.
    fn cut_tail(
        &mut self,
        goal: Goal,
        parameter: Term,
        end: &Option<Bound>,
        other_end: &Option<Bound>,
        sign: i64,
    ) -> Result<Option<Rational>, Stop> {
        for scale in TAIL_SCALES {
            let (far, near) = (Rational::from(sign * scale), Rational::new(sign, scale));
            let start = match (end, other_end) {
                (Some(end), _) if !end.strict => return Ok(Some(end.value.clone())),
                (Some(end), Some(other)) => &end.value - &(&near * &(&end.value - &other.value).abs()),
                (Some(end), None) => &end.value - &near,
                (None, Some(other)) => &other.value + &far,
                (None, None) => far,
            };
            let inner = Some(Bound { value: start.clone(), strict: false });
            let (lower, upper) = if sign < 0 { (end.clone(), inner) } else { (inner, end.clone()) };
            let tail = self.restricted(goal, parameter, Region::Real { lower, upper });
            if self.is_shown(tail)? {
                return Ok(Some(start));
            }
        }
        Ok(None)
    }

    fn restricted(&mut self, goal: Goal, parameter: Term, region: Region) -> Goal {
        let narrower = self.terms.fresh_parameter(self.parameter_of(parameter).name, region);
        goal.map(|term| self.terms.replace(term, &[(parameter, narrower)]))
    }

    pub(super) fn subdivide(&mut self, goal: Goal, max_boxes: usize) -> Result<Finding, Stop> {
        let open = || Finding::Open(0, Witness::any(), None);
        let parameters = self.terms.parameters_in(&goal.terms());
        let ends = |&parameter: &Term| match self.parameter_of(parameter).region {
            Region::Real { lower: Some(a), upper: Some(b) } if !a.strict && !b.strict => Some((a.value, b.value)),
            _ => None,
        };
        let Some(whole) = parameters.iter().map(ends).collect::<Option<Vec<Interval>>>() else { return Ok(open()) };
        let mut stand_ins = || -> Vec<Term> {
            parameters.iter().map(|_| self.terms.fresh_parameter(String::new(), Region::LINE)).collect()
        };
        let (centres, distances) = (stand_ins(), stand_ins());
        let expansions = self.expansions(goal, &parameters, &centres, &distances);
        // An identity is never enclosed, but a point where it fails may be met.
        let is_identity = matches!(self.terms.node(goal.truth), Node::Compare(Relation::Equal, ..));
        let mut boxes = VecDeque::from([(whole.clone(), 0)]);
        for _ in 0..if is_identity { 64 } else { max_boxes } {
            let Some((cell, depth)) = boxes.pop_front() else {
                self.method = Method::Subdivision;
                return Ok(Finding::Holds);
            };
            self.budget.poll()?;
            let effort = Effort::balls(64 + 4 * depth / parameters.len() as u32);
            let ball =
                |a: &Rational, b: &Rational| Scalar::from(Ball::real(RealBall::from_bounds(a, b, effort.precision)));
            let mut point = Point::new();
            for (k, (a, b)) in cell.iter().enumerate() {
                let centre = simplest_between(a, b);
                point.push((parameters[k], ball(a, b)));
                point.extend([(distances[k], ball(&(a - &centre), &(b - &centre))), (centres[k], centre.into())]);
            }
            // At a simple centre, symbols may show that a coefficient is exactly 0.
            let is_simple = cell.len() == 1 && simplest_between(&cell[0].0, &cell[0].1).bits() <= 4;
            if self.holds_on_box(goal, &expansions, &point, effort)?
                || is_simple && self.holds_on_box(goal, &expansions, &point, Effort { terms: 30, ..effort })?
            {
                continue;
            }
            let share = |k: usize| &(&cell[k].1 - &cell[k].0) / &(&whole[k].1 - &whole[k].0);
            let widest = (0..cell.len()).rev().max_by_key(|&k| share(k)).expect("there is a parameter");
            let middle: Vec<Rational> = cell.iter().map(middle).collect();
            let trial: Point = parameters.iter().copied().zip(middle.iter().cloned().map(Scalar::from)).collect();
            let efforts = [effort, IN_SYMBOLS[0]];
            if let Some(witness) = self.try_point(goal, &trial, &efforts[..if is_identity { 1 } else { 2 }])? {
                return Ok(Finding::Fails(0, witness));
            }
            if depth >= MAX_DEPTH * parameters.len() as u32 {
                break;
            }
            let (mut left, mut right) = (cell.clone(), cell);
            (left[widest].1, right[widest].0) = (middle[widest].clone(), middle[widest].clone());
            boxes.extend([(left, depth + 1), (right, depth + 1)]);
        }
        Ok(open())
    }

    fn holds_on_box(
        &mut self,
        goal: Goal,
        expansions: &[Expansion],
        point: &Point,
        effort: Effort,
    ) -> Result<bool, Stop> {
        let mut evaluator = self.evaluator(effort, point);
        let mut holds = |guard, truth| Ok::<_, Stop>(matches!(evaluator.search(guard, truth)?, Search::None));
        if holds(goal.guard, goal.truth)? {
            return Ok(true);
        }
        for expansion in expansions {
            // Each order needs all that the one before it does.
            if !holds(Term::ONE, expansion.smooth)? {
                break;
            }
            if holds(goal.guard, expansion.truth)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The goal's truth with the difference in each comparison expanded, for each order.
    fn expansions(&mut self, goal: Goal, parameters: &[Term], centres: &[Term], distances: &[Term]) -> Vec<Expansion> {
        let at_centre: Vec<(Term, Term)> = parameters.iter().copied().zip(centres.iter().copied()).collect();
        let is_truth = |term| {
            matches!(
                self.terms.node(term),
                Node::Compare(..) | Node::And(_) | Node::Not(_) | Node::Fold(..) | Node::Require(..)
            )
        };
        let comparisons = self.terms.subterms(&[goal.truth], |term| self.terms.has_parameters(term) && is_truth(term));
        let terms = &mut *self.terms;
        // Each comparison, the function to expand, its latest derivative, and its polynomial so far.
        let mut series = Vec::new();
        for comparison in comparisons {
            let Node::Compare(_, a, b) = *terms.node(comparison) else { continue };
            let function = match *terms.node(a) {
                Node::Apply(Function::Abs, inner) if !terms.has_parameters(b) => inner,
                _ => terms.sub(a, b),
            };
            series.push((comparison, function, function, Vec::new()));
        }
        // The guard may exclude points that lie between the centre and a case.
        let everywhere = |terms: &mut Terms, truth: Term| {
            let variables = terms.free(truth).clone();
            terms.fold(Fold::All, &variables, truth)
        };
        let mut conditions = Vec::new();
        for &(_, function, ..) in &series {
            let has_value = terms.has_value(function);
            conditions.push(everywhere(terms, has_value));
        }
        let (mut expansions, start) = (Vec::new(), terms.bytes());
        let mut weights = vec![Term::ONE; parameters.len()];
        for order in 1..=if parameters.len() == 1 { MAX_ORDER } else { 1 } {
            if terms.bytes() - start > MAX_GROWTH {
                break;
            }
            let (previous, exponent) = (weights[0], terms.natural(order));
            let reciprocal = terms.fraction(1, (1..=order as i64).product());
            for (weight, &distance) in weights.iter_mut().zip(distances) {
                let power = terms.pow(distance, exponent);
                *weight = terms.mul(&[reciprocal, power]);
            }
            let mut replacements = Vec::new();
            for (comparison, function, derivative, polynomial) in &mut series {
                let coefficient = terms.replace(*derivative, &at_centre);
                polynomial.push(terms.mul(&[coefficient, previous]));
                let (mut parts, lower) = (polynomial.clone(), *derivative);
                for (&parameter, &weight) in parameters.iter().zip(&weights) {
                    let next = terms.derivative(lower, parameter, self.budget);
                    conditions.push(everywhere(terms, next.holds));
                    parts.push(terms.mul(&[next.slope, weight]));
                    *derivative = next.slope;
                }
                let (enclosure, Node::Compare(relation, a, b)) = (terms.add(&parts), terms.node(*comparison).clone())
                else {
                    continue;
                };
                let restated = if *terms.node(a) == Node::Apply(Function::Abs, *function) {
                    let distance = terms.apply(Function::Abs, enclosure);
                    terms.compare(relation, distance, b)
                } else {
                    terms.compare(relation, enclosure, Term::ZERO)
                };
                replacements.push((*comparison, restated));
            }
            expansions
                .push(Expansion { truth: terms.replace(goal.truth, &replacements), smooth: terms.and(&conditions) });
        }
        expansions
    }
}

/// A simple fraction in the middle half of an interval.
fn middle((a, b): &Interval) -> Rational {
    let quarter = &(b - a) * &Rational::new(1, 4);
    simplest_between(&(a + &quarter), &(b - &quarter))
}

/// The fraction from `a` to `b` with the least denominator, and of those the nearest to 0.
fn simplest_between(a: &Rational, b: &Rational) -> Rational {
    if *a <= Rational::ZERO {
        return if *b >= Rational::ZERO { Rational::ZERO } else { -&simplest_between(&-b, &-a) };
    }
    let (floor, ceiling) = (a.floor(), -&(-a).floor());
    if ceiling <= *b {
        return ceiling;
    }
    let inverse = |x: &Rational| &Rational::ONE / &(x - &floor);
    &floor + &(&Rational::ONE / &simplest_between(&inverse(b), &inverse(a)))
}
