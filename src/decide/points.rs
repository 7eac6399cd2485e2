//! The search for a point at which a goal with parameters fails: simple points first, then what the goal suggests.
//!
//! Nothing here needs to be right but the last step: a point counts only if it lies in the domain and evaluation there
//! shows the goal defined and false.

use super::prover::{Goal, IN_SYMBOLS, Prover, Witness};
use crate::algebra::{Bound, Parameter, Region};
use crate::budget::{Stop, within_limits};
use crate::evaluate::{Effort, Numbers, Scalar, Search};
use crate::linalg::Field;
use crate::number::scramble::Scatter;
use crate::number::{Cyclotomic, Function, Rational, Semiring};
use crate::term::{Node, Relation, Term};

/// A value for each parameter.
pub(super) type Point = Vec<(Term, Scalar)>;

const FRACTIONS: [(i64, i64); 19] = [
    (0, 1),
    (1, 1),
    (-1, 1),
    (2, 1),
    (-2, 1),
    (1, 2),
    (-1, 2),
    (3, 1),
    (-3, 1),
    (1, 3),
    (3, 2),
    (5, 1),
    (-5, 1),
    (10, 1),
    (-10, 1),
    (1, 10),
    (1000, 1),
    (-1000, 1),
    (1, 1000),
];
/// Real and imaginary parts. The large imaginary ones reach other sheets of a logarithm.
const GAUSSIAN: [(i64, i64); 12] =
    [(0, 1), (0, -1), (1, 1), (-1, 1), (0, 2), (1, -1), (-1, -1), (0, 4), (0, -4), (1, 2), (-2, 3), (1, 20)];
/// The most subexpressions whose zeros are sought.
const MAX_SUGGESTIONS: usize = 48;

/// What evaluation at one point shows.
enum Trial {
    Fails(Witness),
    /// More effort may tell.
    InDoubt,
    /// The goal holds there, or evaluation passes a limit.
    Useless,
}

impl Prover<'_> {
    pub(super) fn parameter_of(&self, term: Term) -> Parameter {
        match self.terms.node(term) {
            Node::Parameter(id) => self.terms.parameter(*id).clone(),
            _ => unreachable!("the term is a parameter"),
        }
    }

    /// Values in a parameter's region, simplest first. There is at least one.
    pub(super) fn simple_values(&self, parameter: Term) -> Result<Vec<Scalar>, Stop> {
        let fractions = FRACTIONS.map(|(numer, denom)| Rational::new(numer, denom));
        let mut values: Vec<Scalar> = fractions.iter().cloned().map(Scalar::from).collect();
        let angles = [(1, 1), (1, 2), (-1, 1), (2, 1), (1, 4)].map(|(numer, denom)| Rational::new(numer, denom));
        values.extend(angles.iter().map(|angle| Scalar::PiTimes(angle.clone().into())));
        let far =
            [4, 6, 9, 15].into_iter().flat_map(|digits| [1, -1].map(|sign| Rational::from(sign * 10i64.pow(digits))));
        values.extend(far.clone().map(Scalar::from));
        let region = self.parameter_of(parameter).region;
        match &region {
            Region::Complex => {
                let gaussian = |(re, im): (i64, i64)| Cyclotomic::i().scale(&im.into()).add(&Rational::from(re).into());
                for (place, value) in GAUSSIAN.into_iter().map(gaussian).enumerate() {
                    values.insert(3 + 2 * place, value.into());
                }
                values.extend(far.map(|height| Scalar::from(Cyclotomic::i().scale(&height))));
                values.extend(angles.iter().map(|angle| Scalar::PiTimes(Cyclotomic::i().scale(angle))));
            }
            Region::Real { lower: Some(a), upper: Some(b) } => {
                let shares = [(0, 1), (1, 1), (1, 2), (1, 3), (3, 4), (1, 10), (9, 10)];
                let at = |(numer, denom)| &a.value + &(&(&b.value - &a.value) * &Rational::new(numer, denom));
                values.splice(7..7, shares.into_iter().map(at).map(Scalar::from));
            }
            Region::Real { lower: Some(end), .. } | Region::Real { upper: Some(end), .. } if !end.value.is_zero() => {
                values.extend(fractions.iter().map(|offset| Scalar::from(&end.value + offset)));
            }
            Region::Real { .. } => {}
        }
        self.inside(&region, values)
    }

    /// The values that are shown to be numbers in the region. A guessed root may divide by a hidden 0.
    pub(super) fn inside(&self, region: &Region, guesses: Vec<Scalar>) -> Result<Vec<Scalar>, Stop> {
        let numbers = Numbers::new(IN_SYMBOLS[0], self.budget);
        let mut values = Vec::new();
        for guess in guesses {
            let is_number = match &guess {
                Scalar::Exact(exact) => within_limits(numbers.algebra.is_defined_constant(exact))? == Some(true),
                _ => true,
            };
            values.extend(is_number.then_some(guess));
        }
        let Region::Real { lower, upper } = region else { return Ok(values) };
        let relation = |bound: &Bound| if bound.strict { Relation::Less } else { Relation::LessOrEqual };
        let mut kept = Vec::new();
        for value in values {
            let checks = [
                numbers.is_zero(&numbers.apply(Function::Im, &value)?)?,
                lower
                    .as_ref()
                    .map_or(Ok(Some(true)), |a| numbers.compare(relation(a), &a.value.clone().into(), &value))?,
                upper
                    .as_ref()
                    .map_or(Ok(Some(true)), |b| numbers.compare(relation(b), &value, &b.value.clone().into()))?,
            ];
            kept.extend((checks == [Some(true); 3]).then_some(value));
        }
        Ok(kept)
    }

    /// `count` points: those with one value throughout, those of a small grid, and scattered ones, in turn.
    pub(super) fn simple_points(&self, goal: Goal, count: usize) -> Result<Vec<Point>, Stop> {
        let parameters = self.terms.parameters_in(&goal.terms());
        let values =
            parameters.iter().map(|&parameter| self.simple_values(parameter)).collect::<Result<Vec<_>, _>>()?;
        let longest = values.iter().map(Vec::len).max().unwrap_or(1);
        let mut choices: Vec<Vec<usize>> = Vec::new();
        let mut scatter = Scatter::default();
        for round in 0..count {
            choices.extend((round < longest).then(|| vec![round; parameters.len()]));
            if parameters.len() > 1 {
                let side = if parameters.len() == 2 && round >= 25 { 14 } else { 5 };
                choices.push(crate::array::position(round, &vec![side; parameters.len()]));
                choices.push(parameters.iter().map(|_| 1 + scatter.below(4 + round.min(24))).collect());
            }
        }
        let mut seen = rustc_hash::FxHashSet::default();
        choices.retain(|choice| seen.insert(choice.clone()));
        let point = |choice: &Vec<usize>| {
            let value = |k: usize| (parameters[k], values[k][choice[k] % values[k].len()].clone());
            (0..parameters.len()).map(value).collect()
        };
        Ok(choices.iter().take(count).map(point).collect())
    }

    /// The case at `point` in which the goal fails, if one of the efforts shows it.
    pub(super) fn try_point(&mut self, goal: Goal, point: &Point, efforts: &[Effort]) -> Result<Option<Witness>, Stop> {
        for &effort in efforts {
            match self.evaluate_at(goal, point, effort)? {
                Trial::Fails(witness) => return Ok(Some(witness)),
                Trial::InDoubt => {}
                Trial::Useless => break,
            }
        }
        Ok(None)
    }

    fn evaluate_at(&mut self, goal: Goal, point: &Point, effort: Effort) -> Result<Trial, Stop> {
        let guard = self.terms.and(&[goal.guard, goal.defined]);
        Ok(match within_limits(self.evaluator(effort, point).search(guard, goal.truth))? {
            Some(Search::Found(assignment)) => Trial::Fails(Witness { assignment, point: point.clone(), effort }),
            Some(Search::Unknown(_)) => Trial::InDoubt,
            Some(Search::None) | None => Trial::Useless,
        })
    }

    fn try_points(&mut self, goal: Goal, points: &[Point], efforts: &[Effort]) -> Result<Option<Witness>, Stop> {
        points.iter().find_map(|point| self.try_point(goal, point, efforts).transpose()).transpose()
    }

    pub(super) fn try_first_points(&mut self, goal: Goal) -> Result<Option<Witness>, Stop> {
        match self.try_points(goal, &self.simple_points(goal, 5)?, &[Effort::LEAST])? {
            None => self.try_solutions(goal, 0..12),
            found => Ok(found),
        }
    }

    /// One point whose coordinates differ, if so many simple values are there.
    pub(super) fn try_generic_point(&mut self, goal: Goal) -> Result<Option<Witness>, Stop> {
        let value = |(place, &parameter): (usize, &Term)| {
            let values = self.simple_values(parameter)?;
            let fractions = Vec::from_iter(values.iter().filter(|x| x.as_rational().is_some_and(|x| x.sign().is_gt())));
            Ok((parameter, fractions.get((place + 1) % fractions.len().max(1)).map_or(&values[0], |x| x).clone()))
        };
        let point =
            self.terms.parameters_in(&goal.terms()).iter().enumerate().map(value).collect::<Result<_, Stop>>()?;
        self.try_point(goal, &point, &[Effort::LEAST])
    }

    pub(super) fn try_many_points(&mut self, goal: Goal) -> Result<Option<Witness>, Stop> {
        if let Some(witness) = self.try_solutions(goal, 12..64)? {
            return Ok(Some(witness));
        }
        let points = self.simple_points(goal, 400)?;
        let mut doubtful: Vec<usize> = (0..points.len()).collect();
        // A small difference may be lost in the rounding of large parts, and an equation in a guard needs symbols.
        for (effort, count) in [(Effort::LEAST, points.len()), (Effort::balls(320), 96), (IN_SYMBOLS[0], 48)] {
            for place in std::mem::take(&mut doubtful).into_iter().filter(|&place| place < count) {
                match self.evaluate_at(goal, &points[place], effort)? {
                    Trial::Fails(witness) => return Ok(Some(witness)),
                    Trial::InDoubt => doubtful.push(place),
                    Trial::Useless => {}
                }
            }
        }
        for base in points.iter().take(if points[0].len() == 1 { 1 } else { 8 }) {
            let suggested = self.suggested_points(goal, base)?;
            if let Some(witness) = self.try_points(goal, &suggested, &[Effort::LEAST, IN_SYMBOLS[0]])? {
                return Ok(Some(witness));
            }
        }
        Ok(None)
    }

    /// For sides that differ by very little.
    pub(super) fn try_points_closely(&mut self, goal: Goal) -> Result<Option<Witness>, Stop> {
        self.try_points(goal, &self.simple_points(goal, 8)?, &[Effort::balls(512), Effort::balls(1 << 13)])
    }

    /// The subexpressions at whose zeros the goal may change its nature.
    pub(super) fn critical_terms(&mut self, goal: Goal) -> Vec<Term> {
        use Function::*;
        let mut critical = Vec::new();
        for term in self.terms.subterms(&goal.terms(), |term| self.terms.has_parameters(term)) {
            match self.terms.node(term).clone() {
                Node::Compare(_, a, b) => critical.push(self.terms.sub(a, b)),
                Node::Apply(Abs | Sqrt | Log | Arg, x) => critical.push(x),
                Node::Pow(x, exponent) if !self.terms.facts(exponent).integer => critical.push(x),
                Node::Apply(Asin | Acos | Acosh | Atanh, x) => {
                    critical.extend([Term::ONE, Term::MINUS_ONE].map(|end| self.terms.sub(x, end)));
                }
                Node::Max(items) => critical.extend(items.windows(2).map(|pair| self.terms.sub(pair[0], pair[1]))),
                _ => {}
            }
        }
        let mut seen = rustc_hash::FxHashSet::default();
        critical.retain(|&term| seen.insert(term));
        critical
    }

    /// `base` with one parameter moved to a zero of a subexpression, or near one.
    fn suggested_points(&mut self, goal: Goal, base: &Point) -> Result<Vec<Point>, Stop> {
        let mut critical = self.critical_terms(goal);
        for term in self.terms.subterms(&goal.terms(), |term| self.terms.has_parameters(term)) {
            match self.terms.node(term).clone() {
                Node::Matrix(rows, columns, entry) => {
                    let is_square =
                        self.terms.count(&rows) == self.terms.count(&columns) && self.terms.count(&rows) <= 6;
                    critical.extend(
                        is_square.then(|| self.terms.build(Node::Determinant(term))).into_iter().chain([entry]),
                    );
                }
                Node::Add(_) => critical.push(term),
                _ => {}
            }
        }
        critical.retain(|&term| self.terms.count(self.terms.free(term)) <= 64);
        critical.truncate(MAX_SUGGESTIONS);
        let mut points = Vec::new();
        for moved in 0..base.len().min(8) {
            let parameter = self.parameter_of(base[moved].0);
            let others: Point = [&base[..moved], &base[moved + 1..]].concat();
            let mut evaluator = self.evaluator(IN_SYMBOLS[0], &others);
            let mut roots = Vec::new();
            for &term in &critical {
                let variables = evaluator.terms.free(term).clone();
                for value in within_limits(evaluator.tabulate(term, &variables))?.unwrap_or_default() {
                    let Scalar::Exact(value) = value else { continue };
                    for root in within_limits(evaluator.numbers.algebra.roots(&value, &parameter))?.unwrap_or_default()
                    {
                        if !root.has_parameters() && !roots.contains(&root) && roots.len() < MAX_SUGGESTIONS {
                            roots.push(root);
                        }
                    }
                }
            }
            let roots: Vec<Scalar> = roots.into_iter().map(Scalar::from).collect();
            let values = neighbours(&evaluator.numbers, roots)?;
            for value in self.inside(&parameter.region, values)? {
                points.push([&base[..moved], &[(base[moved].0, value)], &base[moved + 1..]].concat());
            }
        }
        Ok(points)
    }
}

/// The roots, the points between them, and those on either side.
fn neighbours(numbers: &Numbers, mut roots: Vec<Scalar>) -> Result<Vec<Scalar>, Stop> {
    let mut values = roots.clone();
    roots.sort_by(|a, b| numbers.ball(a).re().mid_f64().total_cmp(&numbers.ball(b).re().mid_f64()));
    for pair in roots.windows(2) {
        values.push(numbers.mul(&numbers.add(&pair[0], &pair[1])?, &Rational::new(1, 2).into())?);
    }
    for (numer, denom) in [(1, 1), (-1, 1), (1, 1000), (-1, 1000), (1, 1_000_000_000_000), (-1, 1_000_000_000_000)] {
        for root in &roots {
            values.push(numbers.add(root, &Rational::new(numer, denom).into())?);
        }
    }
    values.retain(|value| !matches!(value, Scalar::Ball(_)));
    Ok(values)
}
