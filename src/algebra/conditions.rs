//! Proofs that some conditions cannot all hold at one point.
//!
//! Suppose that at some point all the numbers are defined and all the conditions hold. Each step here derives another
//! condition that holds at that point. One that holds at no point shows that there is no such point.

use super::facts::monomial_signs;
use super::ideal::Ideal;
use super::signs::Signs;
use super::{Algebra, Exact};
use crate::budget::{Stop, within_limits};
use crate::number::{Function, Rational, Semiring};
use rustc_hash::FxHashMap;

/// The longest numbers that are multiplied together, or combined to cancel a term.
const MAX_COMBINED: usize = 48;
/// The most inequalities that are derived, and the most whose products are taken.
const MAX_DERIVED: usize = 96;
const MAX_MULTIPLIED: usize = 4;

/// What is assumed of a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    /// It is 0.
    Zero,
    /// It is not 0.
    Nonzero,
    /// It is real and above 0.
    Positive,
    /// It is real and at least 0.
    Nonnegative,
}

/// A number that is above 0 if the flag is set, and else at least 0.
type Inequality = (Exact, bool);

/// Tests sets of conditions, and keeps what their equations imply for the next set.
pub struct Conditions<'a> {
    algebra: &'a Algebra,
    ideals: FxHashMap<Vec<Exact>, Ideal<'a>>,
}

impl<'a> Conditions<'a> {
    /// A tester that knows nothing yet.
    pub fn new(algebra: &'a Algebra) -> Self {
        Conditions { algebra, ideals: FxHashMap::default() }
    }

    /// Whether it is proved that the conditions fail together wherever all their numbers are defined.
    pub fn are_contradictory(&mut self, conditions: &[(Exact, Condition)]) -> Result<bool, Stop> {
        Ok(within_limits(self.search(conditions))? == Some(true))
    }

    fn search(&mut self, conditions: &[(Exact, Condition)]) -> Result<bool, Stop> {
        let algebra = self.algebra;
        let (mut zeros, mut nonzeros, mut inequalities) = (Vec::new(), Vec::new(), Vec::new());
        for (a, condition) in conditions {
            let is_zero = *condition == Condition::Zero
                || *condition == Condition::Nonnegative
                    && (algebra.signs(a)?.within(Signs::NONPOSITIVE)
                        || conditions.contains(&(a.neg(), Condition::Nonnegative)));
            zeros.extend(is_zero.then(|| a.clone()));
            nonzeros.extend(matches!(condition, Condition::Nonzero | Condition::Positive).then(|| a.clone()));
            if matches!(condition, Condition::Positive | Condition::Nonnegative) {
                inequalities.push((a.clone(), *condition == Condition::Positive));
            }
        }
        if !self.ideals.contains_key(&zeros) {
            self.ideals.insert(zeros.clone(), Ideal::new(algebra, &algebra.consequences(&zeros)?)?);
        }
        let ideal = self.ideals.get_mut(&zeros).expect("it was just made");
        if within_limits(algebra.lacks_other_roots(&zeros, &nonzeros))? == Some(true) {
            return Ok(true);
        }
        let nonzeros = algebra.nonzero_products(&nonzeros)?;
        let mut has_tried_signs = false;
        loop {
            for a in &nonzeros {
                if ideal.remainder(a)?.is_plainly_zero() {
                    return Ok(true);
                }
            }
            if !std::mem::replace(&mut has_tried_signs, true) {
                for a in &nonzeros {
                    if algebra.is_zero(&ideal.deep_remainder(a)?)? == Some(true) {
                        return Ok(true);
                    }
                }
                if algebra.signs_clash(&inequalities, &zeros, ideal)? {
                    return Ok(true);
                }
            }
            if !ideal.grow()? {
                return Ok(false);
            }
        }
    }
}

impl Algebra {
    /// A form with the zeros of `a` and no negative exponent. It is `a` times numbers that are defined and not 0 where
    /// `a` is defined.
    pub(super) fn numerator(&self, a: &Exact) -> Result<Exact, Stop> {
        let cleared = self.clear_denominators(a)?.0;
        let divisor = cleared.least_powers().partition(|g, exponent| exponent.sign().is_lt() || g.signs.is_nonzero()).0;
        self.shift(&cleared, &divisor.recip())
    }

    /// Numbers that are 0 where all of `zeros` are: those, their conjugates, their multiples that are free of a square
    /// root, and the terms of a sum whose terms all lie on one half axis.
    fn consequences(&self, zeros: &[Exact]) -> Result<Vec<Exact>, Stop> {
        let mut found = Vec::new();
        for zero in zeros {
            let zero = self.numerator(zero)?;
            if let Some(quarters) = self.termwise_signs(&zero)?.ray() {
                let terms: Vec<Exact> = zero.terms().iter().map(|term| Exact([term.clone()].into())).collect();
                let is_on_ray = |a| Ok::<_, Stop>(self.termwise_signs(a)?.ray() == Some(quarters));
                if terms.iter().try_fold(true, |all, a| Ok::<_, Stop>(all && is_on_ray(a)?))? {
                    found.extend(terms);
                }
            }
            if let Some(other) = zero.generators().iter().find_map(|generator| zero.flip_root(generator)) {
                found.extend(within_limits(self.mul(&zero, &other))?);
            }
            found.extend(within_limits(self.conj(&zero))?);
            found.push(zero);
        }
        found.iter().map(|zero| self.numerator(zero)).collect()
    }

    /// Whether one of `zeros` is a multiple of one of `nonzeros`, by a number that is never 0. A real `u - v` that is not 0
    /// counts as `exp(u) - exp(v)`, which is not 0 either. So `sinh(x) == 1` leaves only `x == log(1 + sqrt(2))`.
    fn lacks_other_roots(&self, zeros: &[Exact], nonzeros: &[Exact]) -> Result<bool, Stop> {
        let is_short = |a: &&Exact| a.size() <= MAX_COMBINED;
        for (zero, nonzero) in
            zeros.iter().filter(is_short).flat_map(|z| nonzeros.iter().filter(is_short).map(move |n| (z, n)))
        {
            let divisor = match nonzero.as_difference_of_logarithms() {
                Some((u, v)) if self.signs(nonzero)?.is_real() => self.sub(&self.exp(&u)?, &self.exp(&v)?)?,
                _ => nonzero.clone(),
            };
            if let Some(cofactor) = self.quotient(&self.numerator(zero)?, &self.numerator(&divisor)?)?
                && self.signs(&cofactor)?.is_nonzero()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Numbers that are not 0 where none of `nonzeros` is: those, their product, and its squared modulus.
    fn nonzero_products(&self, nonzeros: &[Exact]) -> Result<Vec<Exact>, Stop> {
        let mut found = nonzeros.iter().map(|a| self.numerator(a)).collect::<Result<Vec<_>, _>>()?;
        let short = self.limited(MAX_COMBINED);
        let product = within_limits(short.product_of(found.iter().cloned().map(Ok)))?;
        if let Some(product) = product.filter(|product| product.size() <= MAX_COMBINED) {
            let norm =
                within_limits(self.conj(&product).and_then(|mirror| self.numerator(&self.mul(&product, &mirror)?)))?;
            found.extend([product].into_iter().chain(norm));
        }
        found.dedup();
        Ok(found)
    }

    /// Numbers that are at least the real `a`. The logarithms that one monomial w >= 0 multiplies are gathered into
    /// `c w log(z)`, with c > 0 and z > 0. The logarithm lies below its tangent at any t > 0, `log(t) + z/t - 1`. With n
    /// such terms, t is 1, as in Gibbs' inequality, or n, as for the greatest entropy.
    fn tangent_bounds(&self, a: &Exact) -> Result<Vec<Exact>, Stop> {
        let groups = a.group_by(|(monomial, coefficient)| {
            let (logarithm, weight) = monomial.partition(|generator, exponent| {
                let is_real = generator.operand_signs.within(Signs::NONNEGATIVE);
                generator.as_applied(Function::Log).is_some()
                    && generator.has_parameters
                    && is_real
                    && exponent.is_one()
            });
            let is_bounded = logarithm.as_power().is_some()
                && coefficient.as_rational().is_some()
                && monomial_signs(&weight).within(Signs::NONNEGATIVE);
            if is_bounded {
                (Some(weight), (logarithm, coefficient.clone()))
            } else {
                (None, (monomial.clone(), coefficient.clone()))
            }
        });
        let count = groups.keys().flatten().count() as i64;
        let bound = |t: Rational| {
            let offset = self.sub(&self.log(&t.clone().into())?, &Exact::one())?;
            self.sum_of(groups.iter().map(|(weight, part)| {
                let Some(weight) = weight else { return Ok(part.clone()) };
                let c = part.measure();
                let z = self.exp(&part.scale(&(&Rational::ONE / &c)))?;
                self.shift(&self.add(&offset, &z.scale(&(&Rational::ONE / &t)))?.scale(&c), weight)
            }))
        };
        [1, count]
            .into_iter()
            .filter(|_| count > 0)
            .filter_map(|t| within_limits(bound(t.into())).transpose())
            .collect()
    }

    /// Whether the inequalities and the real equations lead to an inequality that never holds. They are multiplied in
    /// pairs, and added in the positive proportions that cancel a term, as in Fourier and Motzkin's elimination.
    fn signs_clash(&self, given: &[Inequality], zeros: &[Exact], ideal: &mut Ideal) -> Result<bool, Stop> {
        let mut known = given.to_vec();
        for (a, is_strict) in given {
            let positive = a.least_powers().partition(|generator, _| generator.signs == Signs::POSITIVE).0;
            known.push((self.shift(a, &positive.recip())?, *is_strict));
            for form in [a.clone()].into_iter().chain(self.tangent_bounds(a)?) {
                known.push((ideal.deep_remainder(&form)?, *is_strict));
            }
        }
        for zero in zeros {
            if self.signs(zero)?.is_nonzero() {
                return Ok(true);
            }
            if !given.is_empty() && self.signs(zero)?.is_real() {
                known.extend([(zero.clone(), false), (zero.neg(), false)]);
            }
        }
        let mut seen = rustc_hash::FxHashSet::default();
        known.retain(|inequality| seen.insert(inequality.clone()));
        let is_short = |inequality: &&Inequality| inequality.0.size() <= MAX_COMBINED;
        let factors: Vec<_> = given.iter().filter(is_short).take(MAX_MULTIPLIED).collect();
        for (place, (a, is_strict)) in factors.iter().enumerate() {
            for (b, also) in &factors[..place] {
                known.push((self.mul(a, b)?, *is_strict && *also));
            }
        }
        let first_derived = known.len();
        let mut place = 0;
        while let Some((a, is_strict)) = known.get(place).cloned() {
            let signs = if place < first_derived { self.sharp_signs(&a)? } else { self.signs(&a)? };
            if signs.within(if is_strict { Signs::NONPOSITIVE } else { Signs::NEGATIVE }) {
                return Ok(true);
            }
            for other in 0..place.min(first_derived) {
                let (b, also) = known[other].clone();
                for share in cancelling_shares(&a, &b) {
                    if known.len() < first_derived + MAX_DERIVED {
                        let sum = (self.add(&a, &b.scale(&share))?, is_strict || also);
                        known.extend(seen.insert(sum.clone()).then_some(sum));
                    }
                }
            }
            place += 1;
        }
        Ok(false)
    }
}

/// The positive fractions c for which a term cancels in `a + c b`.
fn cancelling_shares(a: &Exact, b: &Exact) -> Vec<Rational> {
    let share = |(monomial, own): &super::Term| {
        let other = &b.terms()[b.terms().binary_search_by(|term| term.0.cmp(monomial)).ok()?].1;
        Some(-&(&own.as_rational()? / &other.as_rational()?)).filter(|share| share.sign().is_gt())
    };
    if a.size().max(b.size()) > MAX_COMBINED { Vec::new() } else { a.terms().iter().filter_map(share).collect() }
}
