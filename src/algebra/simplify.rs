//! Finding a shorter form, or a plain value behind a long one.

use super::zero::ZeroTest;
use super::{Algebra, Exact, Generator, Kind, lattice};
use crate::budget::{Stop, within_limits};
use crate::number::{Ball, Cyclotomic, Function, Semiring};

/// The longest form for which a shorter one is sought.
const MAX_SIMPLIFIED: usize = 2000;
/// The square roots in terms of which a value is guessed.
const RADICANDS: [i64; 5] = [1, 2, 3, 5, 6];

impl Exact {
    /// How much there is to read.
    fn weight(&self) -> usize {
        let generators = self.all_generators();
        let numbers = generators.iter().flat_map(|generator| generator.kind.operands()).chain([self]);
        numbers.map(|number| number.size() + number.powers().count()).sum()
    }

    /// Whether the generators could be dependent. Pi, parameters, their exponentials and roots of primes are not.
    pub(super) fn may_hide_a_value(&self) -> bool {
        self.all_generators().iter().any(|generator| match &generator.kind {
            Kind::Parameter(_) | Kind::Pi | Kind::Exp(_) => false,
            Kind::Base(base) | Kind::Apply(Function::Log, base) => base.as_rational().is_none(),
            _ => true,
        })
    }
}

impl Algebra {
    /// The same number in its best form for printing.
    pub fn simplify(&self, a: &Exact) -> Result<Exact, Stop> {
        if !a.may_hide_a_value() || a.size() > MAX_SIMPLIFIED {
            return Ok(a.clone());
        }
        if let Some(value) = within_limits(self.hidden_constant(a))?.flatten() {
            return Ok(value);
        }
        let cancelled = |a: &Exact| {
            let (numerator, denominator) = self.clear_denominators(a)?;
            let bases = denominator.powers().iter().map(|power| power.0.clone().into());
            let factored = self.knowing_factors_of(&bases.chain([numerator]).collect::<Vec<_>>())?;
            let is_base = |generator: &Generator| matches!(generator.kind, Kind::Base(_));
            self.cancel(&factored.rebuild(a, &|g| Ok(is_base(g).then_some(super::rebuild::Image::Renewed)))?)
        };
        let refined = within_limits(self.refine(a))?;
        let shortest = [Some(a.clone()), within_limits(cancelled(refined.as_ref().unwrap_or(a)))?, refined];
        Ok(shortest.into_iter().flatten().min_by_key(Exact::weight).expect("the first is present"))
    }

    /// The same constant, with each operand that is proved to lie on an axis written so. Branch cuts run along the axes,
    /// and an enclosure that straddles one never narrows.
    pub fn settle_on_axes(&self, a: &Exact) -> Result<Exact, Stop> {
        let (mut a, mut seen) = (a.clone(), Vec::new());
        let has_cut =
            |generator: &Generator| generator.as_exp().is_none() && generator.kind.operands().next().is_some();
        // Inner generators come last, and each replacement renews those around it.
        while let Some(generator) = a.all_generators().into_iter().rfind(|g| has_cut(g) && !seen.contains(g)) {
            seen.push(generator.clone());
            let operand = generator.kind.operands().next().expect("it has one");
            let ball = generator.operand_signs.narrow(operand.sample(0, 128));
            for (part, function, unit) in
                [(ball.im(), Function::Im, Cyclotomic::i()), (ball.re(), Function::Re, Cyclotomic::one())]
            {
                if part.sign().is_some() {
                    continue;
                }
                let excess = self.times(&self.apply(function, operand)?, &unit)?;
                if !excess.is_plainly_zero() && ZeroTest::new(self).proves(&excess)? {
                    let value = self.with_operand(&generator, &self.sub(operand, &excess)?)?;
                    seen.extend(value.all_generators());
                    a = self.replace(&a, &generator, &value)?;
                    break;
                }
            }
        }
        Ok(a)
    }

    /// A combination of small square roots and pi that is guessed from the digits, and proved equal to `a`.
    fn hidden_constant(&self, a: &Exact) -> Result<Option<Exact>, Stop> {
        let value = a.sample(0, lattice::precision(RADICANDS.len() + 2));
        if a.has_parameters() && !value.overlaps(&a.sample(1, 96)) {
            return Ok(None);
        }
        let (Some(re), Some(im)) = (self.guess_real(value.re())?, self.guess_real(value.im())?) else {
            return Ok(None);
        };
        let guess = self.add(&re, &self.times(&im, &Cyclotomic::i())?)?;
        Ok(ZeroTest::new(self).proves_equal(a, &guess)?.then_some(guess))
    }

    fn guess_real(&self, value: &crate::number::RealBall) -> Result<Option<Exact>, Stop> {
        if !value.excludes_zero() {
            return Ok(Some(Exact::zero()));
        }
        let surds = RADICANDS.iter().map(|&radicand| Ok(Cyclotomic::sqrt(&radicand.into())?.into()));
        let basis: Vec<Exact> = surds.chain([Ok(Exact::pi())]).collect::<Result<_, Stop>>()?;
        let prec = lattice::precision(basis.len() + 1);
        let values: Vec<_> = basis.iter().map(|number| number.range(prec)).chain([Ball::real(value.clone())]).collect();
        let relations = lattice::relations(&values, &self.budget)?;
        let Some((relation, scale)) = relations.iter().find_map(|relation| Some((relation, relation.last()?.recip()?)))
        else {
            return Ok(None);
        };
        self.sum_of(basis.iter().zip(relation).map(|(number, share)| Ok(number.scale(&-&(share * &scale))))).map(Some)
    }
}
