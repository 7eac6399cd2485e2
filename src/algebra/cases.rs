//! Proofs by cases, for identities that hold for different reasons on different parts of a region.

use super::rebuild::Image;
use super::zero::ZeroTest;
use super::{Bound, Exact, Generator, Kind, Parameter, Region};
use crate::budget::Stop;
use crate::number::{Cyclotomic, Function, Rational, Semiring};
use std::collections::BTreeSet;

/// The most points at which one interval is cut.
const MAX_CUTS: usize = 6;

impl ZeroTest<'_> {
    /// Cuts the interval of one real parameter where an operand is 0, and proves the claim on each open piece and at
    /// each point between. Any cuts would be sound; these settle the operands' signs.
    pub fn by_cases(&self, a: &Exact) -> Result<bool, Stop> {
        if a.is_analytic() {
            return Ok(false);
        }
        let mut plans = Vec::new();
        for parameter in a.parameters() {
            plans.extend(self.pieces(a, &parameter)?.map(|pieces| (parameter, pieces)));
        }
        // A parameter that is alone in some operand is the likeliest to matter.
        let operands = a.all_generators().into_iter().filter(|generator| generator.as_exp().is_none());
        let alone: Vec<_> = operands.filter_map(|g| g.kind.operands().next().map(Exact::parameters)).collect();
        let company = |parameter| alone.iter().filter(|group| group.contains(parameter)).map(Vec::len).min();
        let Some((parameter, pieces)) = plans.iter().min_by_key(|plan| company(&plan.0).unwrap_or(usize::MAX)) else {
            return Ok(false);
        };
        for piece in pieces {
            if let Some(restricted) = self.algebra.substitute(a, parameter, piece)?
                && !self.proves(&restricted)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// At each point the modulus of a real w is w or -w.
    pub fn by_either_sign(&self, a: &Exact) -> Result<bool, Stop> {
        let generators = a.all_generators();
        let real = generators.iter().rev().filter(|generator| generator.operand_signs.is_real());
        let Some((modulus, w)) = real.into_iter().find_map(|g| Some((g, g.as_applied(Function::Abs)?))) else {
            return Ok(false);
        };
        Ok(self.proves(&self.algebra.replace(a, modulus, w)?)?
            && self.proves(&self.algebra.replace(a, modulus, &w.neg())?)?)
    }

    /// The powers of one base are exponentials where it is not 0, and powers of 0 where it is.
    pub fn by_base_zero_or_not(&self, a: &Exact) -> Result<bool, Stop> {
        let algebra = self.algebra;
        let generators = a.all_generators();
        let Some(base) = generators.iter().rev().find_map(|generator| match &generator.kind {
            Kind::Power(base, _) if !base.is_plainly_zero() => Some(base),
            _ => None,
        }) else {
            return Ok(false);
        };
        let exponent = |generator: &Generator| match &generator.kind {
            Kind::Power(own, exponent) if own == base => Some(exponent.clone()),
            _ => None,
        };
        if !self.proves(&algebra.rebuild(a, &|generator| Ok(exponent(generator).map(|_| Image::Expanded)))?)? {
            return Ok(false);
        }
        let at_zero = match base.as_power().map(|power| &power.0.kind) {
            Some(Kind::Parameter(parameter)) => algebra.substitute(a, parameter, &Exact::zero())?,
            _ => Some(algebra.rebuild(a, &|generator| {
                exponent(generator).map(|y| algebra.pow(&Exact::zero(), &y).map(Image::Value)).transpose()
            })?),
        };
        at_zero.map_or(Ok(true), |at_zero| self.proves(&at_zero))
    }

    /// Points, and parameters over open intervals, that together cover the region, unless there would be just one.
    fn pieces(&self, a: &Exact, parameter: &Parameter) -> Result<Option<Vec<Exact>>, Stop> {
        let Region::Real { lower, upper } = &parameter.region else { return Ok(None) };
        let is_inside = |point: &Rational| {
            lower.as_ref().is_none_or(|end| end.value < *point) && upper.as_ref().is_none_or(|end| *point < end.value)
        };
        let generators = a.all_generators();
        let operands = generators.iter().filter(|g| g.as_exp().is_none()).flat_map(|g| g.kind.operands());
        let mut cuts = BTreeSet::from([Rational::ZERO]);
        for operand in operands {
            cuts.extend(self.algebra.roots(operand, parameter)?.iter().filter_map(Exact::as_rational));
        }
        let cuts: Vec<_> = cuts.into_iter().filter(is_inside).take(MAX_CUTS).collect();
        let closed_ends = lower.iter().chain(upper).filter(|end| !end.strict).map(|end| &end.value);
        let mut pieces: Vec<Exact> = closed_ends.chain(&cuts).map(|point| point.clone().into()).collect();
        if pieces.is_empty() {
            return Ok(None);
        }
        let value = |end: &Option<Bound>| end.as_ref().map(|end| end.value.clone());
        let ends: Vec<_> = [value(lower)].into_iter().chain(cuts.into_iter().map(Some)).chain([value(upper)]).collect();
        for pair in ends.windows(2).filter(|pair| pair[0].is_none() || pair[0] != pair[1]) {
            let [lower, upper] = [0, 1].map(|side| pair[side].clone().map(|value| Bound { value, strict: true }));
            pieces.push(Exact::parameter(&Parameter { region: Region::Real { lower, upper }, ..parameter.clone() }));
        }
        Ok(Some(pieces))
    }

    /// If a real operand is a parameter over the line plus something free of it, the parameter is traded for the
    /// operand, whose sign [`Self::by_cases`] can then fix.
    pub fn by_shifting(&self, a: &Exact) -> Result<bool, Stop> {
        let algebra = self.algebra;
        let generators = a.all_generators();
        let unsigned = generators.iter().filter(|g| g.as_exp().is_none() && g.operand_signs.is_real());
        let operands: Vec<_> =
            unsigned.filter(|g| g.operand_signs.ray().is_none()).flat_map(|g| g.kind.operands()).collect();
        // Trading a parameter that is alone in some operand would undo as much as it does.
        let is_alone =
            |parameter: &Parameter| operands.iter().any(|operand| operand.parameters() == [parameter.clone()]);
        for operand in &operands {
            for parameter in operand.parameters().into_iter().filter(|parameter| !is_alone(parameter)) {
                let own = Exact::parameter(&parameter);
                let groups = operand.coefficients_of(|generator| *generator == Generator::parameter(&parameter));
                let Some(slope) = groups.get(&own.terms()[0].0).and_then(Exact::as_rational) else { continue };
                let offset = algebra.sub(&operand.scale(&(&Rational::ONE / &slope)), &own)?;
                if parameter.region == Region::LINE
                    && offset.has_parameters()
                    && !offset.parameters().contains(&parameter)
                {
                    // As the parameter runs over the line so does its difference from the real offset.
                    let shifted = algebra.substitute(a, &parameter, &algebra.sub(&own, &offset)?)?;
                    return shifted.map_or(Ok(false), |shifted| self.proves(&shifted));
                }
            }
        }
        Ok(false)
    }

    /// Writes one complex parameter as `x + i y` if its conjugate or a modulus occurs.
    pub fn by_cartesian_parts(&self, a: &Exact) -> Result<bool, Stop> {
        let algebra = self.algebra;
        let parameters = a.parameters();
        let is_mirrored = |g: &Generator| matches!(g.kind, Kind::Apply(Function::Conj | Function::Abs, _));
        let mirrored = a.all_generators().into_iter().filter(is_mirrored).flat_map(|g| Exact::from(g).parameters());
        let Some(parameter) = mirrored.into_iter().find(|parameter| parameter.region == Region::Complex) else {
            return Ok(false);
        };
        let Some(id) = (0..=u32::MAX).find(|id| parameters.iter().all(|parameter| parameter.id != *id)) else {
            return Ok(false);
        };
        let part = |id| Exact::parameter(&Parameter { id, name: parameter.name.clone(), region: Region::LINE });
        let value = algebra.add(&part(parameter.id), &algebra.times(&part(id), &Cyclotomic::i())?)?;
        algebra.substitute(a, &parameter, &value)?.map_or(Ok(false), |parts| self.proves(&parts))
    }
}
