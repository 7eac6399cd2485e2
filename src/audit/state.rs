//! References for a model.

use super::amplitude::Amplitude;
use super::circuit::Circuit;
use super::function::{Arguments, Function};
use super::rough_chain::RoughChain;
use super::shallow::{Conditioning, HiddenSpin, Shallow};
use super::{PREC, Reference, Refusal, Rows, SLACK, chain, exponential, logarithm, middle, sensitivity, walk};
use crate::array::Float;
use crate::budget::{Budget, Stop};
use crate::decide::Failure;
use crate::entry::Script;
use crate::model::{Entry, Layout, Loaded, Model, Quantity, Rbm};
use crate::number::{Ball, Rational};
use num_complex::{Complex, Complex64};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use std::sync::OnceLock;

/// How many configurations are drawn from an MPS.
const DRAWN: usize = 512;

/// A model that is ready to be audited.
pub struct State {
    pub(super) model: Model,
    pub(super) quantity: Quantity,
    /// The type of the weights, unless they are exact.
    pub(super) float: Option<Float>,
    pub(super) layout: Option<Layout>,
    /// The values of each visible spin.
    pub(super) values: Vec<Vec<f64>>,
    /// An index, and at each site a number that stands for it, or NaN. Of two that match, the later counts.
    readings: Vec<(f64, Vec<f64>)>,
    /// The sum of the spins in every configuration that the state has. The model is a formula that has values elsewhere too.
    pub(crate) sector: Option<Rational>,
    /// The amplitude is the product of their principal powers.
    parts: Vec<(Part, Entry)>,
}

enum Part {
    Shallow(Shallow),
    /// With the bits that each value of each site sets.
    OneHot(Shallow, Vec<Vec<Vec<u8>>>),
    /// The function serves only rows that cancel, and is made when one does.
    Mps(OnceLock<Function>, RoughChain),
    Network(Circuit),
    /// With the roundings allowed in its logarithm.
    Jastrow(Function, f64),
    /// With the sum of the moduli of its terms, and the roundings allowed in each.
    Deep(Function, Function, f64),
}

/// Whether an allowance will do for a row with this log-amplitude, so that the whole of it need not be found.
type IsEnough<'a> = &'a (dyn Fn(usize, Complex64, f64) -> bool + Sync);

/// Which hidden spin to name.
#[derive(Clone, Copy)]
pub(super) enum Suspicion {
    /// The one that magnifies rounding most.
    Sensitive,
    /// The one with the greatest field.
    Saturated,
    /// The one with the least field above this.
    JustAbove(f64),
}

impl State {
    /// Prepares a model as it was read.
    pub fn new(Loaded { model, conventions }: Loaded, budget: &Budget) -> Result<Self, Refusal> {
        let state = State::exact(model, conventions.quantity, budget)?;
        Ok(State { float: conventions.float, layout: conventions.layout, sector: conventions.sector, ..state })
    }

    /// Prepares a model that has no float type of its own.
    pub fn exact(model: Model, quantity: Quantity, budget: &Budget) -> Result<Self, Refusal> {
        model.check()?;
        if model.visible().iter().any(|values| values.len() > 256) {
            return Err(Stop::Limit("a visible spin has over 256 values".into()).into());
        }
        let parts = match &model {
            Model::Rbm(rbm) => vec![(Part::machine(rbm, budget)?, Entry::ONE)],
            Model::Powers(powers) => {
                let part =
                    |power: &crate::model::Power| Ok((Part::machine(&power.rbm, budget)?, power.exponent.clone()));
                powers.iter().map(part).collect::<Result<_, Refusal>>()?
            }
            Model::Mps(mps) => vec![(Part::Mps(OnceLock::new(), RoughChain::new(mps, budget)?), Entry::ONE)],
            Model::OneHot(one_hot) => {
                let machine = Shallow::new(&one_hot.rbm, budget)?.expect("it has one hidden layer");
                let bits =
                    |values: &Vec<_>| values.iter().map(|value| one_hot.bits(value).map(u8::from).collect()).collect();
                vec![(Part::OneHot(machine, one_hot.values.iter().map(bits).collect()), Entry::ONE)]
            }
            Model::Network(_) => vec![(Part::Network(Circuit::new(&model, budget)?), Entry::ONE)],
            Model::Jastrow(jastrow) => {
                vec![(Part::Jastrow(amplitude(&model), sensitivity::jastrow(jastrow, budget)?), Entry::ONE)]
            }
        };
        let values: Vec<Vec<f64>> =
            model.visible().iter().map(|values| values.iter().map(Rational::to_f64).collect()).collect();
        // A value may have been saved in single precision.
        let is_short = values.iter().flatten().all(|&value| f64::from(value as f32) == value);
        let floats = &[Float::Single, Float::Double][usize::from(is_short)..];
        let reading = |float: Float, index: usize| {
            let saved = |value: f64| if float == Float::Single { f64::from(value as f32) } else { value };
            (index as f64, values.iter().map(|own| own.get(index).copied().map_or(f64::NAN, saved)).collect())
        };
        let most = values.iter().map(Vec::len).max().unwrap_or(0);
        let readings =
            floats.iter().flat_map(|&float| (0..most).rev().map(move |index| reading(float, index))).collect();
        Ok(State { model, quantity, float: None, layout: None, sector: None, values, readings, parts })
    }

    /// The last axes must hold one configuration. A lattice may take several.
    pub(super) fn row_shape(&self, inputs: &[usize]) -> Result<Vec<usize>, Refusal> {
        let sites = self.values.len();
        if (0..=inputs.len()).any(|axis| inputs[axis..].iter().product::<usize>() == sites) {
            return Ok(vec![sites]);
        }
        let hint =
            if inputs.first() == Some(&sites) { "; transpose them, so that a row is a configuration" } else { "" };
        Err(format!("the model has {sites} visible spins, and the inputs have the shape {inputs:?}{hint}").into())
    }

    /// The index of each entry among the values of its site.
    pub(super) fn indices(&self, entries: &[Complex64]) -> Result<Vec<u8>, Refusal> {
        self.indices_of(entries.iter().copied())
    }

    pub(super) fn indices_of(&self, mut all: impl Iterator<Item = Complex64>) -> Result<Vec<u8>, Refusal> {
        let (sites, mut indices) = (self.values.len(), Vec::with_capacity(all.size_hint().0));
        let (mut found, mut entries) = (vec![0.0; sites], Vec::new());
        for row in 0.. {
            entries.clear();
            entries.extend(all.by_ref().take(sites));
            if entries.is_empty() {
                break;
            }
            // This has no branch, which random spins would defeat.
            found.fill(-1.0);
            for (index, values) in &self.readings {
                for ((found, entry), &value) in found.iter_mut().zip(&entries).zip(values) {
                    *found = if (entry.re == value) & (entry.im == 0.0) { *index } else { *found };
                }
            }
            if let Some(site) = found[..entries.len()].iter().position(|&index| index < 0.0) {
                let (entry, values) = (super::spelled(&[entries[site]]), &self.values[site]);
                let found = format!("row {row} has {entry} at site {site}");
                return Err(format!("{found}, where the model takes {values:?} (see --spins)").into());
            }
            indices.extend(found[..entries.len()].iter().map(|&index| index as u8));
        }
        Ok(indices)
    }

    /// The values with these indices.
    pub(super) fn spins(&self, indices: &[u8]) -> impl Iterator<Item = f64> {
        indices.iter().zip(self.values.iter().cycle()).map(|(&index, values)| values[usize::from(index)])
    }

    /// The sum of the spins outside which the state is absent, or 0.
    pub(super) fn total(&self) -> Option<&Rational> {
        self.sector.as_ref().or(if let Model::Jastrow(jastrow) = &self.model { jastrow.total.as_ref() } else { None })
    }

    /// How far the sum of a row's spins is from the one outside which the state is absent, or 0. It is 0 if there is none.
    pub(super) fn gap(&self, indices: &[u8]) -> f64 {
        let Some(total) = self.total() else { return 0.0 };
        let values = indices.iter().zip(self.model.visible()).map(|(&index, values)| &values[usize::from(index)]);
        values.fold(total.clone(), |rest, value| &rest - value).to_f64().abs()
    }

    /// Whether the state has this configuration.
    pub(super) fn has(&self, indices: &[u8]) -> bool {
        self.sector.is_none() || self.gap(indices) == 0.0
    }

    /// Configurations at which the amplitude is large, as far as the budget allows. A deep machine gives none.
    pub(super) fn draw(&self, budget: &Budget) -> Vec<Vec<u8>> {
        match &self.parts[..] {
            [(Part::Mps(_, chain), _)] => chain.draw(DRAWN, budget),
            _ => walk::draw(self, budget),
        }
    }

    /// How many configurations there are, in all sectors.
    pub(super) fn volume(&self) -> f64 {
        self.values.iter().map(|values| values.len() as f64).product()
    }

    /// How many distinct configurations some rows have, and how many the state has.
    pub(super) fn coverage(&self, rows: &Rows, among: Range<usize>) -> Result<(usize, f64), Refusal> {
        let sites = self.values.len();
        let indices = rows.indices(self, among.clone())?;
        let mut seen = FxHashSet::with_capacity_and_hasher(among.len(), Default::default());
        let distinct = indices.chunks(sites).filter(|row| self.has(row) && seen.insert(*row)).count();
        Ok((distinct, if self.sector.is_some() { self.count() } else { self.volume() }))
    }

    /// How many configurations have the state's total.
    pub(crate) fn count(&self) -> f64 {
        let Some(total) = self.total() else { return self.volume() };
        let mut counts = FxHashMap::from_iter([(Rational::ZERO, 1.0)]);
        for values in self.model.visible() {
            for (sum, count) in std::mem::take(&mut counts) {
                values.iter().for_each(|value| *counts.entry(&sum + value).or_default() += count);
            }
        }
        counts.get(total).copied().unwrap_or(0.0)
    }

    /// Whether its rows are quick once a sweep has its tables.
    pub(super) fn is_swept(&self) -> bool {
        self.parts.iter().any(|(part, _)| matches!(part, Part::Shallow(_) | Part::OneHot(..)))
    }

    /// Of the machines with one hidden layer.
    pub(super) fn hidden_count(&self) -> usize {
        self.machines().map(|(machine, _)| machine.hidden_count()).sum()
    }

    /// The machines with one hidden layer, each with its exponent.
    pub(super) fn machines(&self) -> impl Iterator<Item = (&Shallow, &Entry)> {
        self.parts.iter().filter_map(|(part, exponent)| match part {
            Part::Shallow(machine) => Some((machine, exponent)),
            _ => None,
        })
    }

    /// Hidden spins are numbered through all the machines.
    pub(super) fn suspect(&self, row: &[Complex64], suspicion: Suspicion) -> Option<HiddenSpin> {
        let row = self.indices(row).ok()?;
        let score = |machine: &Shallow, spin: &HiddenSpin| match suspicion {
            Suspicion::Sensitive => machine.leverage(spin),
            Suspicion::Saturated => spin.field.re.abs(),
            Suspicion::JustAbove(limit) => (spin.field.re.abs() - limit).recip(),
        };
        let spins =
            self.machines().flat_map(|(machine, _)| machine.hidden_spins(&row).map(move |spin| (machine, spin)));
        let scored =
            spins.enumerate().map(|(index, (machine, spin))| (score(machine, &spin), HiddenSpin { index, ..spin }));
        scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, spin)| spin)
    }

    /// For rows that are given by the index of each site's value, at the unit round-off `u`.
    pub(super) fn references(
        &self,
        indices: &[u8],
        u: f64,
        is_enough: Option<IsEnough>,
        budget: &Budget,
    ) -> Result<Vec<Reference>, Refusal> {
        if let [(part, exponent)] = &self.parts[..]
            && *exponent == Entry::ONE
        {
            let references = self.part_references(part, indices, u, is_enough, budget)?;
            return Ok(references.into_iter().map(|(_, reference)| reference).collect());
        }
        let mut sums =
            vec![Reference::Known { value: Ball::zero(), allowance: 0.0 }; indices.len() / self.values.len()];
        for (part, exponent) in &self.parts {
            let exponent = exponent.enclose(PREC, budget)?;
            for (sum, (is_principal, term)) in
                sums.iter_mut().zip(self.part_references(part, indices, u, None, budget)?)
            {
                match (&mut *sum, term) {
                    (Reference::Known { value, allowance }, Reference::Known { value: log, allowance: more })
                        if is_principal =>
                    {
                        *value = value.add(&log.mul(&exponent, PREC), PREC);
                        *allowance += more * middle(&exponent).norm();
                    }
                    (Reference::Open(_), _) => {}
                    (_, Reference::Open(reason)) => *sum = Reference::Open(reason),
                    _ => *sum = Reference::Open("the base of a power is near 0 or near the cut".into()),
                }
            }
        }
        Ok(sums)
    }

    /// For each row, whether its logarithm is the principal one, and its reference.
    fn part_references(
        &self,
        part: &Part,
        indices: &[u8],
        u: f64,
        is_enough: Option<IsEnough>,
        budget: &Budget,
    ) -> Result<Vec<(bool, Reference)>, Refusal> {
        let sites = self.values.len();
        // The engine takes the rows that have no enclosure yet.
        let completed = |function: &Function, found: Vec<Ball>| -> Vec<Result<Ball, Failure>> {
            let value = |(&index, values): (&u8, &Vec<Rational>)| Complex {
                re: values[usize::from(index)].clone(),
                im: Rational::ZERO,
            };
            let open = indices.chunks(sites).zip(&found).filter(|(_, ball)| !ball.is_finite());
            let calls: Vec<Arguments> =
                open.map(|(row, _)| row.iter().zip(self.model.visible()).map(value).collect()).collect();
            let values = function.values(&[sites], &calls, 1, budget).into_iter();
            let mut values = values.map(|value| Ok(value?.swap_remove(0)));
            let value = |ball: Ball| if ball.is_finite() { Ok(ball) } else { values.next().expect("one for each") };
            found.into_iter().map(value).collect()
        };
        let by_engine = |function: &Function| completed(function, vec![Ball::unknown(); indices.len() / sites]);
        let encoded = |bits: &[Vec<Vec<u8>>], rows: &[u8]| -> Vec<u8> {
            rows.iter().zip(bits.iter().cycle()).flat_map(|(&index, bits)| &bits[usize::from(index)]).copied().collect()
        };
        let moduli = if let Part::Deep(_, moduli, _) = part { by_engine(moduli) } else { Vec::new() };
        let reference = |row: usize, amplitude: Amplitude| {
            budget.poll()?;
            let (indices, (value, is_principal, whole)) = (&indices[row * sites..][..sites], amplitude.into_parts());
            let log = middle(&value);
            let rounding = SLACK * u * (1.0 + log.norm());
            let absolute = |level: f64| {
                let relative = (level - log.re).exp();
                Conditioning {
                    allowance: rounding + relative,
                    level: (!log.is_finite() || relative > 0.5).then_some(level),
                }
            };
            let Conditioning { allowance, level } = match part {
                Part::Shallow(machine) | Part::OneHot(machine, _)
                    if let allowance = machine.least_allowance(log.re, u)
                        && is_enough.is_some_and(|is_enough| is_enough(row, log, allowance))
                        && log.is_finite() =>
                {
                    Conditioning { allowance, level: None }
                }
                Part::Shallow(machine) => machine.conditioning(indices, u),
                Part::OneHot(machine, bits) => machine.conditioning(&encoded(bits, indices), u),
                Part::Network(circuit) => absolute(circuit.level(indices, u, budget)?),
                Part::Mps(_, chain) => absolute(chain.level(indices, u)),
                Part::Jastrow(_, roundings) => Conditioning { allowance: rounding + u * roundings, level: None },
                Part::Deep(_, _, roundings) => {
                    absolute(middle(&logarithm(&moduli[row].clone()?)).re + (u * roundings).ln())
                }
            };
            let is_zero = whole.as_ref().is_some_and(Ball::is_exact_zero);
            let vanishing =
                level.filter(|&level| level < f64::INFINITY).map(|_| whole.unwrap_or_else(|| exponential(&value)));
            let reference = match (level, vanishing) {
                _ if is_zero && level.is_none_or(f64::is_nan) => {
                    Reference::Vanishing { amplitude: Ball::zero(), level: f64::NEG_INFINITY }
                }
                (Some(level), Some(amplitude)) if amplitude.is_finite() => Reference::Vanishing { amplitude, level },
                (None, _) if value.is_finite() && allowance.is_finite() => Reference::Known { value, allowance },
                _ => Reference::Open("its amplitude is too large or too small to be enclosed".into()),
            };
            Ok::<_, Failure>((is_principal, reference))
        };
        let each = |row: usize, amplitude: Result<Amplitude, Failure>| match amplitude.and_then(|it| reference(row, it))
        {
            Ok(found) => found,
            Err(Failure::Undecided(reason)) => (false, Reference::Open(reason)),
            Err(Failure::Error(diagnostic)) => (false, Reference::Open(diagnostic.message().into())),
        };
        let found = |row: usize, amplitude: Amplitude| each(row, Ok(amplitude));
        let amplitudes: Vec<Result<Ball, Failure>> = match part {
            Part::Shallow(machine) => return Ok(machine.at_each_row(indices, budget, &found)?),
            Part::OneHot(machine, bits) => return Ok(machine.at_each_row(&encoded(bits, indices), budget, &found)?),
            Part::Mps(function, _) => {
                let Model::Mps(mps) = &self.model else { unreachable!("that is the part of an MPS") };
                match chain::amplitudes(mps, indices, budget) {
                    found if found.iter().all(Ball::is_finite) => found.into_iter().map(Ok).collect(),
                    found => completed(function.get_or_init(|| amplitude(&self.model)), found),
                }
            }
            Part::Network(circuit) => {
                indices.par_chunks(sites).map(|row| Ok(circuit.amplitude(row, budget)?)).collect()
            }
            Part::Jastrow(function, _) | Part::Deep(function, ..) => by_engine(function),
        };
        Ok(amplitudes.into_par_iter().enumerate().map(|(row, whole)| each(row, whole.map(Amplitude::Whole))).collect())
    }
}

impl Part {
    fn machine(rbm: &Rbm, budget: &Budget) -> Result<Self, Refusal> {
        if let Some(machine) = Shallow::new(rbm, budget)? {
            return Ok(Part::Shallow(machine));
        }
        let (moduli, roundings) = sensitivity::deep(rbm, budget)?;
        Ok(Part::Deep(amplitude(&Model::Rbm(rbm.clone())), amplitude(&Model::Rbm(moduli)), roundings))
    }
}

fn amplitude(model: &Model) -> Function {
    let mut script = Script::new(model.entries());
    model.define(&mut script, None);
    Function::new(script.builder.finish().into(), "amplitude").expect("a model defines it")
}
