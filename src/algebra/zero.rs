//! Deciding whether a number is 0 when its form is not.
//!
//! The methods go from cheap to dear. Each either rewrites the number to an equal one, or reduces the question to
//! others, and may give up at any size limit.

use super::rebuild::Image;
use super::signs::Signs;
use super::{Algebra, Exact, Generator, Kind, Monomial, Term};
use crate::budget::{Stop, within_limits};
use crate::number::{Function, Semiring};
use std::cell::Cell;
use std::collections::BTreeMap;

/// The most questions that one proof may lead to.
const MAX_STEPS: u32 = 400;
/// The longest chain of them.
const MAX_CHAIN: u32 = 24;
/// The points at which a number must look like 0 before a proof is sought.
const SCREENING_POINTS: u32 = 10;
/// The precision tried after symbolic methods, for any constant and for an algebraic one.
const LATE_BITS: u32 = 1 << 14;
const ALGEBRAIC_BITS: u32 = 1 << 22;

type Rewriting<'a> = fn(&ZeroTest<'a>, &Exact) -> Result<Exact, Stop>;
type Method<'a> = fn(&ZeroTest<'a>, &Exact) -> Result<bool, Stop>;

/// A search for a proof that a number is 0 wherever it is defined.
pub(super) struct ZeroTest<'a> {
    pub algebra: &'a Algebra,
    steps: Cell<u32>,
    chain: Cell<u32>,
}

impl Exact {
    /// The terms grouped by a key.
    pub(super) fn group_by<K: Ord>(&self, part: impl Fn(&Term) -> (K, Term)) -> BTreeMap<K, Exact> {
        let mut groups = BTreeMap::<K, Vec<Term>>::new();
        for (key, term) in self.terms().iter().map(part) {
            groups.entry(key).or_default().push(term);
        }
        groups.into_iter().map(|(key, terms)| (key, Exact::from_terms(terms))).collect()
    }

    /// The coefficient of each monomial in the generators that pass the test.
    pub(super) fn coefficients_of(&self, test: impl Fn(&Generator) -> bool) -> BTreeMap<Monomial, Exact> {
        self.group_by(|(monomial, coefficient)| {
            let (key, rest) = monomial.partition(|generator, _| test(generator));
            (key, (rest, coefficient.clone()))
        })
    }
}

impl Algebra {
    /// `Some(true)` if `a` is 0 at every point where it is defined, and `Some(false)` if it is 0 at none of them.
    pub fn is_zero(&self, a: &Exact) -> Result<Option<bool>, Stop> {
        if let Some(value) = a.as_cyclotomic() {
            return Ok(Some(value.is_zero()));
        }
        if self.termwise_signs(a)?.is_nonzero() || a.range(64).excludes_zero() {
            return Ok(Some(false));
        }
        if ZeroTest::new(self).proves(a)? {
            return Ok(Some(true));
        }
        if a.has_parameters() {
            return Ok(self.signs(a)?.is_nonzero().then_some(false));
        }
        let is_feasible = a.separation_bits().is_some_and(|bits| bits < i64::from(ALGEBRAIC_BITS).into());
        self.separate(a, if is_feasible { ALGEBRAIC_BITS } else { LATE_BITS })
    }
}

impl<'a> ZeroTest<'a> {
    /// Each gives an equal number.
    pub const REWRITINGS: [Rewriting<'a>; 6] = [
        Self::merge_generators,
        |test, a| test.algebra.expand_inverses(a),
        |test, a| test.algebra.refine(a),
        Self::relate_logarithms,
        Self::relate_exponents,
        Self::relate_roots,
    ];

    /// Each says whether it has proved a number 0.
    pub const METHODS: [Method<'a>; 9] = [
        Self::by_base_zero_or_not,
        Self::by_coefficients,
        Self::by_exponentiating,
        Self::by_raising,
        Self::by_flipping,
        Self::by_either_sign,
        Self::by_shifting,
        Self::by_cases,
        Self::by_cartesian_parts,
    ];

    pub fn new(algebra: &'a Algebra) -> Self {
        ZeroTest { algebra, steps: Cell::new(0), chain: Cell::new(0) }
    }

    /// Whether `a` is proved to be 0 wherever it is defined.
    pub fn proves(&self, a: &Exact) -> Result<bool, Stop> {
        if a.as_cyclotomic().is_some() || self.steps.get() >= MAX_STEPS || self.chain.get() >= MAX_CHAIN {
            return Ok(a.is_plainly_zero());
        }
        self.steps.set(self.steps.get() + 1);
        self.chain.set(self.chain.get() + 1);
        let outcome = self.search(a);
        self.chain.set(self.chain.get() - 1);
        outcome
    }

    pub fn proves_equal(&self, a: &Exact, b: &Exact) -> Result<bool, Stop> {
        Ok(a == b || self.proves(&self.algebra.sub(a, b)?)?)
    }

    fn search(&self, a: &Exact) -> Result<bool, Stop> {
        let algebra = self.algebra;
        if self.looks_nonzero(a, 0..1)? {
            return Ok(false);
        }
        let a = within_limits(algebra.clear_denominators(a))?.map_or_else(|| a.clone(), |fraction| fraction.0);
        if a.is_plainly_zero() || self.looks_nonzero(&a, 1..SCREENING_POINTS)? {
            return Ok(a.is_plainly_zero());
        }
        if let Some(is_zero) = algebra.separate_cheaply(&a)? {
            return Ok(is_zero);
        }
        // A rewriting loses nothing, so the first that changes the form settles the question.
        for rewrite in Self::REWRITINGS {
            if let Some(rewritten) =
                within_limits(rewrite(self, &a).and_then(|b| Ok(algebra.clear_denominators(&b)?.0)))?
                && !is_multiple(&rewritten, &a)
            {
                return self.proves(&rewritten);
            }
        }
        for method in Self::METHODS {
            if within_limits(method(self, &a))? == Some(true) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn looks_nonzero(&self, a: &Exact, trials: std::ops::Range<u32>) -> Result<bool, Stop> {
        for trial in trials.take(if a.has_parameters() { usize::MAX } else { 1 }) {
            self.algebra.budget.poll()?;
            if a.sample(trial, if trial == 1 { 512 } else { 96 }).excludes_zero() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Replaces one generator whose operand is a hidden 0, or equals that of another of its kind.
    fn merge_generators(&self, a: &Exact) -> Result<Exact, Stop> {
        let algebra = self.algebra;
        let mut seen: Vec<(Generator, crate::number::Ball)> = Vec::new();
        for generator in a.all_generators().into_iter().rev() {
            let Some(operand) = generator.kind.operands().next() else { continue };
            let sample = operand.sample(0, 96);
            let with_operand = |new: &Exact| algebra.with_operand(&generator, new);
            if !sample.excludes_zero() && self.proves(operand)? {
                return algebra.replace(a, &generator, &with_operand(&Exact::zero())?);
            }
            if generator.as_applied(Function::Floor).is_some()
                && let Some((_, high)) = sample.re().bounds()
                && self.proves_equal(operand, &high.floor().into())?
            {
                return algebra.replace(a, &generator, &high.floor().into());
            }
            for (other, _) in seen.iter().filter(|other| other.1.is_finite() && other.1.overlaps(&sample)) {
                let is_alike = match (&generator.kind, &other.kind) {
                    (Kind::Apply(f, _), Kind::Apply(g, _)) => f == g,
                    (Kind::Exp(_), Kind::Exp(_)) | (Kind::Base(_), Kind::Base(_)) => true,
                    _ => false,
                };
                let simpler = other.kind.operands().next().expect("it has a sample");
                // Equality holds where both are defined, and the form is defined only where all its generators are.
                if is_alike && self.proves_equal(operand, simpler)? {
                    let image = Image::Value(with_operand(simpler)?);
                    return algebra.rebuild(a, &|g| Ok((*g == generator).then(|| image.clone())));
                }
            }
            seen.push((generator, sample));
        }
        Ok(a.clone())
    }

    /// A sum is 0 if the coefficient of each monomial in some of its generators is.
    fn by_coefficients(&self, a: &Exact) -> Result<bool, Stop> {
        let is_outer = |generator: &Generator| matches!(generator.kind, Kind::Apply(Function::Log, _) | Kind::Pi);
        let tests: [&dyn Fn(&Generator) -> bool; 3] = [&|g| !g.is_algebraic(), &|g| g.has_parameters, &is_outer];
        for test in tests {
            let groups = a.coefficients_of(test);
            if groups.keys().any(|key| !key.is_one())
                && groups.values().try_fold(true, |all, group| Ok::<_, Stop>(all && self.proves(group)?))?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// If `a b` is 0, so is `a` when b has no zeros, or when both are analytic and b is not 0 throughout. Here b is `a`
    /// with the sign of a square root changed, so that the product is free of it.
    fn by_flipping(&self, a: &Exact) -> Result<bool, Stop> {
        let algebra = self.algebra;
        for generator in a.generators() {
            let Some(other) = a.flip_root(&generator) else { continue };
            let is_cancellable = other.is_analytic() && other.is_nonzero_somewhere()
                || algebra.signs(&other)?.is_nonzero()
                || self.shares_zeros(a, &other)?;
            if is_cancellable {
                return self.proves(&algebra.mul(a, &other)?);
            }
        }
        Ok(false)
    }

    /// Whether `a = u + v` is 0 wherever `other = u - v` is, as when u and -v lie on one half axis and so `other` is 0
    /// only if both are.
    fn shares_zeros(&self, a: &Exact, other: &Exact) -> Result<bool, Stop> {
        let algebra = self.algebra;
        self.are_opposed(&algebra.add(a, other)?, &algebra.sub(a, other)?)
    }

    /// Whether the two lie on opposite half axes.
    fn are_opposed(&self, u: &Exact, v: &Exact) -> Result<bool, Stop> {
        let Some(quarters) = self.algebra.signs(u)?.ray() else { return Ok(false) };
        Ok(self.algebra.signs(v)?.within(Signs::NONPOSITIVE.turned(quarters)))
    }

    /// Let `a = u + v`, where all terms of each have the same roots, and let `u^n = (-v)^n`. Then `a` is 0 if u and -v
    /// lie on one half axis. It is also 0 if they are analytic and `n |a| < |v|` at one point: the other factors
    /// `u + w v` of the difference, for n-th roots of unity w, have modulus at least `4 |v|/n - |a|` there.
    fn by_raising(&self, a: &Exact) -> Result<bool, Stop> {
        let algebra = self.algebra;
        let classes = a.group_by(|term| {
            let roots = term.0.map_exponents(|generator, exponent| match &generator.relation {
                _ if generator.as_exp().is_some() => crate::number::Rational::ZERO,
                relation => {
                    let share =
                        relation.as_ref().map_or_else(|| exponent.clone(), |relation| exponent / &relation.period);
                    &share - &share.floor()
                }
            });
            (roots, term.clone())
        });
        let [(first, u), (second, v)] = classes.iter().collect::<Vec<_>>()[..] else { return Ok(false) };
        let shares = first.powers().iter().chain(second.powers()).map(|power| &power.1);
        let index = crate::number::Rational::from(super::split::common_measure(shares).denom().into_owned());
        let is_nearest = || a.scale(&index).sample(0, 128).abs(64).sub(&v.sample(0, 128).abs(64), 64).is_negative();
        if !(a.is_analytic() && is_nearest() || self.are_opposed(u, v)?) {
            return Ok(false);
        }
        self.proves_equal(&algebra.pow_integer(u, &index)?, &algebra.pow_integer(&v.neg(), &index)?)
    }
}

/// Whether the two have the same generators and number of terms, as when they differ by a constant factor.
fn is_multiple(a: &Exact, b: &Exact) -> bool {
    a.size() == b.size() && a.all_generators() == b.all_generators()
}
