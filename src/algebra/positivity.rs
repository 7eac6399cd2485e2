//! The sign of a sum whose terms differ in sign.
//!
//! Each method treats the generators as free to take any values within their own ranges, which can only add points.

use super::facts::monomial_signs;
use super::polynomial::Polynomials;
use super::signs::Signs;
use super::{Algebra, Bound, Exact, Generator, Kind, Monomial, Parameter, Region};
use crate::budget::{Stop, within_limits};
use crate::number::{Cyclotomic, Function, Rational, Semiring};

/// The longest sum that is studied.
const MAX_STUDIED: usize = 96;
/// The highest degree of a variable that is moved to a half line.
const MAX_DEGREE: usize = 32;
/// The most variables that are moved. Each can triple the number of cases.
const MAX_MOVED: usize = 3;

type Method = fn(&Algebra, &Exact, u32) -> Result<Signs, Stop>;

/// Each gives cells that hold all the values of a real number.
pub(super) const METHODS: [Method; 4] =
    [Algebra::by_factors, Algebra::by_half_lines, Algebra::by_discriminant, Algebra::by_squaring];

impl Exact {
    /// Whether the real part has both signs among a few points, so that no proof of one need be sought.
    pub(super) fn is_seen_to_change_sign(&self) -> bool {
        let mut seen = (0..8).filter_map(|trial| self.sample(trial, 64).re().sign()).filter(|sign| sign.is_ne());
        seen.next().is_some_and(|first| seen.any(|sign| sign != first))
    }
}

impl Algebra {
    /// The signs of a real number. `effort` bounds how deep the methods call each other.
    pub(super) fn real_signs(&self, a: &Exact, effort: u32) -> Result<Signs, Stop> {
        let mut signs = self.termwise_signs(a)? & Signs::REAL;
        if !a.has_parameters() {
            return Ok(signs & Signs::of_ball(&a.range(256)));
        }
        if signs.ray().is_some() || effort == 0 || a.size() > MAX_STUDIED {
            return Ok(signs);
        }
        self.budget.poll()?;
        if a.is_seen_to_change_sign() {
            return Ok(signs);
        }
        for method in METHODS {
            if !signs.is_sharp() {
                signs = signs & within_limits(method(self, a, effort - 1))?.unwrap_or(Signs::ANY);
            }
        }
        Ok(signs)
    }

    /// The signs of a number that need not be real.
    fn part_signs(&self, a: &Exact, effort: u32) -> Result<Signs, Stop> {
        let signs = self.termwise_signs(a)?;
        self.signs_on_axis(a, signs & self.axis(a, signs)?, effort)
    }

    /// Sharpens the known signs, if they lie on an axis.
    pub(super) fn signs_on_axis(&self, a: &Exact, known: Signs, effort: u32) -> Result<Signs, Stop> {
        let Some(quarters) = (0..2).find(|&quarters| known.within(Signs::REAL.turned(quarters))) else {
            return Ok(known);
        };
        let real = self.times(a, &super::split::quarter_turns(-quarters))?;
        Ok(known & self.real_signs(&real, effort)?.turned(quarters))
    }

    /// Multiplies the signs of the denominator, the common factor and the repeated factors.
    fn by_factors(&self, a: &Exact, effort: u32) -> Result<Signs, Stop> {
        let (content, primitive) = self.factor_content(a)?;
        let (factors, rest) = self.knowing_factors_of(std::slice::from_ref(&primitive))?.divide_out(&primitive)?;
        if factors.len() < 2 && factors.iter().all(|factor| factor.1 == 1) {
            let is_new = !content.is_one();
            return Ok(if is_new {
                monomial_signs(&content).mul(self.part_signs(&primitive, effort)?)
            } else {
                Signs::ANY
            });
        }
        factors
            .iter()
            .try_fold(monomial_signs(&content).mul(self.part_signs(&rest, effort)?), |signs, (factor, count)| {
                Ok(signs.mul(self.part_signs(factor, effort)?.pow(&(*count).into())))
            })
    }

    /// Moves each variable's range to the positive half line, where the terms may all have one sign, and where Sturm's
    /// theorem counts the zeros of a polynomial in one variable.
    fn by_half_lines(&self, a: &Exact, effort: u32) -> Result<Signs, Stop> {
        let least = a.least_powers();
        if !monomial_signs(&least).within(Signs::POSITIVE) {
            return Ok(Signs::ANY);
        }
        // Clearing a denominator multiplies it out, which brings in other variables and perhaps other denominators.
        let a = &self.shift(a, &least.recip())?;
        if !a.least_powers().is_one() {
            return Ok(Signs::ANY);
        }
        let ring = Polynomials::of(self, &[a]);
        let movable = ring.variables.iter().filter_map(|(generator, step)| {
            // A parameter's bounds are its own, not its square's.
            let is_whole = matches!(generator.kind, Kind::Parameter(_)) && step.is_integer();
            let step = if is_whole { Rational::ONE } else { step.clone() };
            Some((generator, range_pieces(generator, &step)?, step))
        });
        let movable: Vec<_> = movable.collect();
        if let Some((generator, pieces, step)) = movable.first().filter(|_| movable.len() <= MAX_MOVED) {
            let mut signs = Signs::NONE;
            for (start, end) in pieces {
                signs = signs | self.real_signs(&self.move_variable(a, generator, step, start, end)?, effort + 1)?;
                if signs.ray().is_none() {
                    return Ok(Signs::ANY);
                }
            }
            return Ok(signs);
        }
        match ring.variables.as_slice() {
            [(generator, _)] if generator.signs == Signs::POSITIVE => self.sturm_signs(&ring, a),
            _ => Ok(Signs::ANY),
        }
    }

    /// `a` with `(p + q t)/(r + s t)` for a variable, times the power of that positive denominator which clears it.
    /// Here `start = (p, r)`, `end = (q, s)`, and t is a new positive parameter.
    fn move_variable(
        &self,
        a: &Exact,
        generator: &Generator,
        step: &Rational,
        start: &End,
        end: &End,
    ) -> Result<Exact, Stop> {
        let id = a.parameters().iter().map(|parameter| parameter.id).max().unwrap_or(0).wrapping_add(1);
        let t = Exact::parameter(&Parameter { id, name: String::new(), region: Region::POSITIVE });
        let line = |at_zero: &Rational, slope: &Rational| self.add(&at_zero.clone().into(), &t.scale(slope));
        let (above, below) = match start == end {
            true => (start.0.clone().into(), Exact::one()),
            false => (line(&start.0, &end.0)?, line(&start.1, &end.1)?),
        };
        let degree = &a.greatest_powers().exponent(generator) / step;
        if degree.to_usize().is_none_or(|degree| degree > MAX_DEGREE) {
            return Err(Stop::Limit("a degree is too high to study".into()));
        }
        self.sum_of(a.coefficients_of(|other| other == generator).iter().map(|(power, coefficient)| {
            let count = &power.exponent(generator) / step;
            let weight =
                self.mul(&self.pow_integer(&above, &count)?, &self.pow_integer(&below, &(&degree - &count))?)?;
            self.mul(coefficient, &weight)
        }))
    }

    /// A real polynomial with a constant term has that term's sign for all t > 0 if its Sturm sequence changes sign as
    /// often at 0 as at infinity.
    fn sturm_signs(&self, ring: &Polynomials, a: &Exact) -> Result<Signs, Stop> {
        let polynomial = ring.import(a)?;
        if !polynomial.dense().iter().all(Cyclotomic::is_real) {
            return Ok(Signs::ANY);
        }
        let sequence: Vec<_> = ring.sturm_sequence(&polynomial)?.iter().map(|member| member.dense()).collect();
        let changes = |end: fn(&[Cyclotomic]) -> Option<&Cyclotomic>| {
            let values = sequence.iter().filter_map(|member| end(member)).filter(|value| !value.is_zero());
            let mut signs = values.map(|value| value.sign(&self.budget)).collect::<Result<Vec<_>, Stop>>()?;
            signs.dedup();
            Ok::<_, Stop>(signs.len())
        };
        if changes(<[_]>::first)? == changes(<[_]>::last)? {
            self.cyclotomic_signs(&sequence[0][0])
        } else {
            Ok(Signs::ANY)
        }
    }

    /// Three quadratic shapes, with real A and C, each have the sign of C if A does and the discriminant is not negative:
    /// `A v^2 + 2 B v + C` for real v and B, `A |v|^2 + 2 re(B v) + C`, and `2 (C + re(B v))` for `|v| = 1`, where A is C.
    /// The discriminant is `A C - |B|^2`.
    fn by_discriminant(&self, a: &Exact, effort: u32) -> Result<Signs, Stop> {
        let half = Rational::new(1, 2);
        for generator in a.generators().iter().filter(|generator| generator.has_parameters).take(4) {
            let step = a.greatest_powers().exponent(generator);
            let power = |exponent: &Rational| Monomial::power(generator.clone(), exponent.clone());
            let mirror = generator.as_applied(Function::Conj).and_then(Exact::as_power).filter(|base| base.1.is_one());
            let mut groups =
                a.coefficients_of(|other| other == generator || mirror.is_some_and(|base| base.0 == other));
            let mut take = |key: Monomial| groups.remove(&key).unwrap_or_else(Exact::zero);
            let constant = take(Monomial::ONE);
            let (leading, middle, mirrored, constant) = if let Some((base, _)) = mirror {
                let partner = Monomial::power(base.clone(), step.clone());
                (take(power(&step).mul(&partner)), take(power(&step)), take(partner), constant)
            } else if generator.as_exp().is_some() && generator.operand_signs.within(Signs::IMAGINARY) {
                (constant.scale(&half), take(power(&step)), take(power(&-&step)), constant.scale(&half))
            } else if monomial_signs(&power(&(&step * &half))).is_real() {
                let middle = take(power(&(&step * &half))).scale(&half);
                (take(power(&step)), middle.clone(), middle, constant)
            } else {
                continue;
            };
            if !groups.is_empty() || !step.is_integer() && mirror.is_some() || self.conj(&middle)? != mirrored {
                continue;
            }
            let ends = self.part_signs(&leading, effort)? | self.part_signs(&constant, effort)?;
            let Some(quarters @ (0 | 2)) = ends.ray() else { continue };
            let discriminant = self.sub(&self.mul(&leading, &constant)?, &self.mul(&middle, &mirrored)?)?;
            let room = self.real_signs(&discriminant, effort)?;
            if room.within(Signs::NONNEGATIVE) {
                return Ok(if room.is_nonzero() { Signs::POSITIVE } else { Signs::NONNEGATIVE }.turned(quarters));
            }
        }
        Ok(Signs::ANY)
    }

    /// For real u and v, `u + v` has the sign of u where `u^2 > v^2`, and that or 0 where `u^2 = v^2`. Here v holds a
    /// square root, which its square does not.
    fn by_squaring(&self, a: &Exact, effort: u32) -> Result<Signs, Stop> {
        let Some(other) = a.generators().iter().find_map(|generator| a.flip_root(generator)) else {
            return Ok(Signs::ANY);
        };
        let (u, v) = (self.part_signs(&self.add(a, &other)?, effort)?, self.part_signs(&self.sub(a, &other)?, effort)?);
        if !u.is_real() || !v.is_real() {
            return Ok(Signs::ANY);
        }
        let gap = self.real_signs(&self.mul(a, &other)?, effort)?;
        let cases = [
            (Signs::POSITIVE, u & Signs::NONZERO),
            (Signs::NEGATIVE, v & Signs::NONZERO),
            (Signs::ZERO, u & v | Signs::ZERO),
        ];
        Ok(cases.into_iter().filter(|case| gap.meets(case.0)).fold(Signs::NONE, |all, case| all | case.1) & u.add(v))
    }
}

/// A point of the projective line as a numerator and a denominator, which is 1 or, at infinity, 0.
type End = (Rational, Rational);

/// Points, given twice, and open intervals that cover the values of `generator^step`, unless nothing is to be gained.
fn range_pieces(generator: &Generator, step: &Rational) -> Option<Vec<(End, End)>> {
    let bound = |value: i64, strict| Some(Bound { value: value.into(), strict });
    let operand = generator.operand_signs;
    let (lower, upper) = match &generator.kind {
        Kind::Parameter(Parameter { region: Region::Real { lower, upper }, .. }) if step.is_one() => {
            (lower.clone(), upper.clone())
        }
        Kind::Exp(_) if operand.within(Signs::NONNEGATIVE) => (bound(1, operand.is_nonzero()), None),
        Kind::Exp(_) if operand.within(Signs::NONPOSITIVE) => (bound(0, true), bound(1, operand.is_nonzero())),
        _ => return None,
    };
    if upper.is_none() && lower == bound(0, true) {
        return None;
    }
    let finite = |value: &Rational| (value.clone(), Rational::ONE);
    let end =
        |bound: &Option<Bound>, sign: i64| bound.as_ref().map_or((sign.into(), Rational::ZERO), |b| finite(&b.value));
    let mut points: Vec<_> =
        lower.iter().chain(&upper).filter(|end| !end.strict).map(|end| finite(&end.value)).collect();
    let mut pieces = vec![(end(&lower, -1), end(&upper, 1))];
    if lower.is_none() && upper.is_none() {
        points.push(finite(&Rational::ZERO));
        pieces = [-1, 1].map(|sign| (finite(&Rational::ZERO), end(&None, sign))).into();
    }
    pieces.extend(points.into_iter().map(|point| (point.clone(), point)));
    Some(pieces)
}
