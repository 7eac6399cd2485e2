//! An RBM with one hidden layer, whose amplitude is a product with one factor for each hidden spin.

use super::amplitude::Amplitude;
use super::{GOOD_BITS, PREC, Refusal, SLACK, middle, summation};
use crate::budget::{Budget, Stop};
use crate::model::{Entry, Rbm, Values};
use crate::number::{Ball, Function, RealBall};
use crate::sweep::{Extents, Found, each_row};
use num_complex::Complex64;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// The bits of the weights, and of a row that is evaluated alone.
const WIDE: u32 = 256;
/// Fewer rows do not repay the tables of a sweep.
const FEWEST_SWEPT: usize = 24;
/// The rows whose logarithms are taken together.
const COLUMN: usize = 1024;

pub(super) struct Shallow {
    visible: Vec<Vec<RealBall>>,
    /// The hidden spins. The last stands for the visible bias, and takes only the value 1.
    units: Vec<Unit>,
    factor: Ball,
    rough: Rough,
}

struct Unit {
    values: Vec<RealBall>,
    bias: Ball,
    weights: Vec<Ball>,
}

/// The same in doubles.
struct Rough {
    visible: Vec<Vec<f64>>,
    hidden: Vec<Vec<f64>>,
    /// The biases and then each site's weights, as the real parts, imaginary parts and moduli over the units.
    weights: Vec<Vec<f64>>,
    log_factor: Complex64,
}

/// A hidden spin at one configuration.
#[derive(Clone, Copy, Debug)]
pub struct HiddenSpin {
    /// Its index.
    pub index: usize,
    /// Its bias plus its weights times the visible spins.
    pub field: Complex64,
    /// The sum of the moduli of those terms.
    pub(super) reach: f64,
}

/// How far rounding may move one log-amplitude.
pub(super) struct Conditioning {
    pub allowance: f64,
    /// If a factor is within its rounding of 0, the logarithm of the error allowed in the amplitude.
    pub level: Option<f64>,
}

/// The sum of `exp(h field)` over the values h of a hidden spin, as `exp(exponent) * modulus`.
struct Factor {
    exponent: f64,
    modulus: f64,
    /// The modulus of its derivative, on the same scale.
    slope: f64,
    /// About the greatest `|h field|`, whose imaginary part a program need not reduce.
    extent: f64,
}

impl Shallow {
    /// None for a deeper machine.
    pub fn new(rbm: &Rbm, budget: &Budget) -> Result<Option<Self>, Refusal> {
        let [visible, hidden] = &rbm.layers[..] else { return Ok(None) };
        let count = hidden.bias.len();
        budget.allow(rbm.weights[0].len() as u128 * 512)?;
        let mut known = FxHashMap::default();
        let mut enclose = |entry: &Entry| match entry {
            Entry::Fraction(_) => entry.enclose(WIDE, budget),
            Entry::Expression(formula) => {
                known.entry(formula.clone()).or_insert_with(|| entry.enclose(WIDE, budget)).clone()
            }
        };
        let balls = |values: &Values| values.iter().map(|value| RealBall::from_rational(value, WIDE)).collect();
        let mut units = Vec::new();
        for (j, (values, bias)) in hidden.values.iter().zip(&hidden.bias).enumerate() {
            budget.poll()?;
            let weights = (j..rbm.weights[0].len())
                .step_by(count)
                .map(|at| enclose(&rbm.weights[0][at]))
                .collect::<Result<_, _>>()?;
            units.push(Unit { values: balls(values), bias: enclose(bias)?, weights });
        }
        let weights = visible.bias.iter().map(&mut enclose).collect::<Result<_, _>>()?;
        units.push(Unit { values: vec![RealBall::one()], bias: Ball::zero(), weights });
        let parts = |of: &dyn Fn(&Unit) -> &Ball| {
            let line: Vec<Complex64> = units.iter().map(|unit| middle(of(unit))).collect();
            let parts: [fn(&Complex64) -> f64; 3] = [|w| w.re, |w| w.im, |w| w.norm()];
            parts.iter().flat_map(|part| line.iter().map(part)).collect()
        };
        let sites = (0..visible.bias.len()).map(|site| parts(&|unit| &unit.weights[site]));
        let doubles = |spins: &[Values]| spins.iter().map(|set| set.iter().map(|x| x.to_f64()).collect()).collect();
        let factor = enclose(&rbm.factor)?;
        let rough = Rough {
            visible: doubles(&visible.values),
            hidden: doubles(&hidden.values),
            weights: [parts(&|unit| &unit.bias)].into_iter().chain(sites).collect(),
            log_factor: middle(&super::logarithm(&factor)),
        };
        Ok(Some(Shallow { visible: visible.values.iter().map(balls).collect(), units, factor, rough }))
    }

    /// `then` of the number and the amplitude of each row, which is given by the index of each site's value.
    pub fn at_each_row<T: Send>(
        &self,
        rows: &[u8],
        budget: &Budget,
        then: &(impl Fn(usize, Amplitude) -> T + Sync),
    ) -> Result<Vec<T>, Stop> {
        let sites = self.visible.len();
        let found = match self.swept(rows, budget) {
            Ok(Some(found)) => found,
            Ok(None) | Err(Stop::Memory(_)) => vec![None; rows.len() / sites],
            Err(stop) => return Err(stop),
        };
        let alone = |row: usize| self.amplitude(&rows[row * sites..][..sites], budget).unwrap_or(Ball::unknown());
        let mut results = Vec::with_capacity(found.len());
        for found in found.chunks(COLUMN * rayon::current_num_threads()) {
            let swept: Vec<_> = found.par_chunks(COLUMN).flat_map_iter(Amplitude::from_sweep).collect();
            let rows = (results.len()..results.len() + found.len()).into_par_iter().zip(swept);
            results
                .par_extend(rows.map(|(row, swept)| then(row, swept.unwrap_or_else(|| Amplitude::Whole(alone(row))))));
        }
        Ok(results)
    }

    fn swept(&self, rows: &[u8], budget: &Budget) -> Result<Option<Vec<Option<Found>>>, Stop> {
        let (sites, terms) = (self.visible.len(), self.units[0].values.len());
        let hidden = &self.units[..self.units.len() - 1];
        if rows.len() < FEWEST_SWEPT * sites || hidden.iter().any(|unit| unit.values.len() != terms) {
            return Ok(None);
        }
        let values = self.visible.iter().map(Vec::len).max().unwrap_or(1);
        // Short lists of values are repeated, which counts the visible bias once for each term.
        let factor = self.factor.div(&Ball::real(RealBall::from_f64(terms as f64)), WIDE);
        let entries = |unit: usize, site: usize| {
            let Unit { values: hidden, bias, weights } = &self.units[unit];
            let entry = |h: &RealBall, s: &RealBall| {
                let field = weights[site].scale(s, WIDE);
                let field = if site == 0 { field.add(bias, WIDE) } else { field };
                let entry = field.scale(h, WIDE).apply(Function::Exp, PREC);
                if (unit + 1, site) == (self.units.len(), 0) { entry.mul(&factor, PREC) } else { entry }
            };
            let term = |h| self.visible[site].iter().cycle().take(values).map(move |s| entry(h, s));
            hidden.iter().cycle().take(terms).flat_map(term).collect()
        };
        each_row(Extents { units: self.units.len(), terms, sites, values }, entries, rows, GOOD_BITS, budget).map(Some)
    }

    fn amplitude(&self, row: &[u8], budget: &Budget) -> Result<Ball, Stop> {
        let mut factors = vec![self.factor.clone()];
        for Unit { values, bias, weights } in &self.units {
            budget.poll()?;
            let terms =
                weights.iter().zip(&self.visible).zip(row).map(|((w, s), &at)| w.scale(&s[usize::from(at)], WIDE));
            let field = terms.fold(bias.clone(), |sum, term| sum.add(&term, WIDE));
            let terms = values.iter().map(|h| field.scale(h, WIDE).apply(Function::Exp, WIDE));
            factors.push(terms.fold(Ball::zero(), |sum, term| sum.add(&term, WIDE)));
        }
        while factors.len() > 1 {
            factors =
                factors.chunks(2).map(|pair| pair.get(1).map_or(pair[0].clone(), |b| pair[0].mul(b, WIDE))).collect();
        }
        Ok(factors.swap_remove(0))
    }

    /// The hidden spins at a row, and last the visible bias.
    fn fields(&self, row: &[u8]) -> impl Iterator<Item = HiddenSpin> {
        let (count, mut sums) = (self.units.len(), self.rough.weights[0].clone());
        for ((weights, values), &at) in self.rough.weights[1..].iter().zip(&self.rough.visible).zip(row) {
            let (s, (signed, moduli)) = (values[usize::from(at)], sums.split_at_mut(2 * count));
            signed.iter_mut().zip(weights).for_each(|(sum, w)| *sum += w * s);
            moduli.iter_mut().zip(&weights[2 * count..]).for_each(|(sum, w)| *sum += w * s.abs());
        }
        (0..count).map(move |index| HiddenSpin {
            index,
            field: Complex64::new(sums[index], sums[count + index]),
            reach: sums[2 * count + index],
        })
    }

    pub fn hidden_spins(&self, row: &[u8]) -> impl Iterator<Item = HiddenSpin> {
        self.fields(row).take(self.hidden_count())
    }

    pub fn hidden_count(&self) -> usize {
        self.rough.hidden.len()
    }

    /// The weight between a site and a hidden spin.
    pub fn weight(&self, site: usize, hidden: usize) -> Complex64 {
        let line = &self.rough.weights[1 + site];
        Complex64::new(line[hidden], line[self.units.len() + hidden])
    }

    /// The values of a hidden spin.
    pub fn values(&self, spin: &HiddenSpin) -> &[f64] {
        &self.rough.hidden[spin.index]
    }

    /// How far the logarithm of a spin's factor moves when each term of its field is off by its own size.
    pub fn leverage(&self, spin: &HiddenSpin) -> f64 {
        let factor = Factor::new(self.values(spin), spin.field);
        spin.reach * factor.slope / factor.modulus
    }

    /// How near a spin's factor is to a zero, from 0 to about 1.
    pub fn clearance(&self, spin: &HiddenSpin) -> f64 {
        Factor::new(self.values(spin), spin.field).modulus
    }

    /// A part of the allowance of a row whose log-amplitude has this real part. Each size in [`Self::conditioning`] is at
    /// least that of its term of the logarithm.
    pub fn least_allowance(&self, log: f64, u: f64) -> f64 {
        let (count, sizes) = (self.hidden_count(), (log - self.rough.log_factor.re).abs());
        u * (SLACK * ((count + 1) as f64 + sizes) + summation(count) * sizes)
    }

    /// The allowance of `docs/internals/allowances.md` at the unit round-off `u`.
    pub fn conditioning(&self, row: &[u8], u: f64) -> Conditioning {
        // What the sum over the hidden spins is allowed covers as many sites in each field.
        let count = self.hidden_count();
        let in_field = u * SLACK.max(summation(row.len().saturating_sub(count)));
        let (mut sizes, mut squares, mut moved) = (0.0, 0.0, 0.0);
        let (mut level, mut vanishes) = (self.rough.log_factor.re, false);
        for spin in self.fields(row) {
            let (size, movement, log) = if spin.index == count {
                (spin.field.norm(), in_field * spin.reach, spin.field.re)
            } else {
                let Factor { exponent, modulus, slope, extent } = Factor::new(self.values(&spin), spin.field);
                let doubt = in_field * spin.reach * slope;
                vanishes |= 2.0 * doubt >= modulus && modulus < 0.25;
                let log = (modulus + doubt).ln();
                (extent + log.abs(), doubt / modulus, exponent + log)
            };
            (sizes, squares, moved, level) = (sizes + size, squares + size * size, moved + movement, level + log);
        }
        // Each addition rounds a partial sum, and those are greatest in descending order. By Cauchy-Schwarz they then
        // exceed those of equal terms by at most `spread` for each term.
        let terms = (count + 1) as f64;
        let spread = ((terms * squares - sizes * sizes).max(0.0) / 12.0).sqrt().min(sizes / 2.0);
        let roundings =
            SLACK * (terms + sizes) + 2.0 * self.rough.log_factor.norm() + summation(count) * sizes + terms * spread;
        Conditioning { allowance: u * roundings + moved, level: vanishes.then_some(level + u * roundings) }
    }
}

impl Factor {
    fn new(values: &[f64], field: Complex64) -> Self {
        if let [a, b] = *values {
            // With z = x + iy and t = exp(-2|x|), |2 cosh z|^2 = exp(2|x|) ((1 - t)^2 + 4t cos(y)^2), and sinh has the sine.
            let (centre, half) = ((a + b) / 2.0, (a - b).abs() / 2.0);
            let (x, y) = (half * field.re.abs(), half * field.im);
            let (t, cosine) = ((-2.0 * x).exp(), if y == 0.0 { 1.0 } else { y.cos().powi(2) });
            let [modulus, odd] = [cosine, 1.0 - cosine].map(|wave| ((1.0 - t).powi(2) + 4.0 * t * wave).sqrt());
            let extent = (centre.abs() + half) * field.l1_norm();
            return Factor {
                exponent: centre * field.re + x,
                modulus,
                slope: centre.abs() * modulus + half * odd,
                extent,
            };
        }
        let exponent = values.iter().map(|h| h * field.re).fold(f64::MIN, f64::max);
        let terms = || values.iter().map(|&h| (h, (h * field - exponent).exp()));
        let (sum, slope): (Complex64, f64) =
            (terms().map(|(_, term)| term).sum(), terms().map(|(h, term)| h.abs() * term.norm()).sum());
        let extent = values.iter().map(|h| h.abs() * field.l1_norm()).fold(0.0, f64::max);
        Factor { exponent, modulus: sum.norm(), slope, extent }
    }
}
