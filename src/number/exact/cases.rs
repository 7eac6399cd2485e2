//! Proofs by cases, for identities that hold for different reasons on different parts of a region.

use super::zero::Prover;
use super::{Bound, Exact, Generator, Kind, Parameter, Region};
use crate::budget::Stop;
use crate::number::{Cyclotomic, Function, Rational, Ring};
use std::collections::BTreeSet;

/// The most points at which one interval is cut.
const MAX_CUTS: usize = 6;

impl Prover<'_> {
    /// Cuts the interval of one real parameter where an operand is 0, and proves the claim on each open piece and at
    /// each point between. Any cuts would be sound; these settle the operands' signs.
    pub fn by_cases(&self, a: &Exact) -> Result<bool, Stop> {
        if a.is_analytic() {
            return Ok(false);
        }
        for parameter in a.parameters() {
            let Some(pieces) = self.pieces(a, &parameter)? else { continue };
            for piece in pieces {
                if let Some(restricted) = self.algebra.substitute(a, &parameter, &piece)?
                    && !self.proves(&restricted)?
                {
                    return Ok(false);
                }
            }
            return Ok(true);
        }
        self.by_signs_of_modulus(a)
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

    /// At each point the modulus of a real w is w or -w. So if `w` is a real parameter plus something free of it, the
    /// parameter may be traded for `w`, whose sign [`Self::by_cases`] can then fix.
    fn by_signs_of_modulus(&self, a: &Exact) -> Result<bool, Stop> {
        let algebra = self.algebra;
        let generators = a.all_generators();
        let unsigned = generators.iter().filter(|g| g.as_exp().is_none() && g.operand_signs.is_real());
        for operand in unsigned.filter(|g| g.operand_signs.ray().is_none()).flat_map(|g| g.kind.operands()) {
            for parameter in operand.parameters() {
                let own = Exact::parameter(&parameter);
                let groups = operand.coefficients_of(|generator| *generator == Generator::parameter(&parameter));
                let Some(slope) = groups.get(&own.terms()[0].0).and_then(Exact::as_rational) else { continue };
                let offset = algebra.sub(&operand.scale(&(&Rational::ONE / &slope)), &own)?;
                if parameter.region == Region::LINE && offset.has_parameters() && !offset.parameters().contains(&parameter) {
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
