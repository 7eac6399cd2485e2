//! The lowest level of one block: guessed, set apart from the others by a proved bound, and refined.

use super::bounds::MAX_DENSE;
use super::cluster::Cluster;
use super::floats::Floats;
use super::{Entry, Sector};
use crate::budget::{Budget, Stop};
use crate::number::{Ball, RealBall};

/// Eigenvalues that are nearer than this share of the norm are refined together.
const NEAR: f64 = 1e-7;
/// The most eigenvalues that are refined together, and the most products of balls in making their vectors orthogonal.
const MAX_CLUSTER: usize = 64;
const MAX_CLUSTER_WORK: usize = 1 << 23;
/// Each step of refinement gains only some 40 bits, so it stops at this precision unless there are few rows.
const MAX_PRECISION: u32 = 1 << 15;
const FEW_ROWS: usize = 4;
/// The bits that a guess has without refinement.
const GUESS_BITS: u32 = 40;

/// One block of a Hermitian matrix, with what is known of its lowest eigenvalues.
pub struct Block {
    /// Its rows, and the classes on which its ground state is constant.
    pub sector: Sector,
    /// Holds its lowest eigenvalue.
    pub energy: RealBall,
    /// All below is for the matrix over `2^scale`, whose norm is at most about 1.
    scale: i64,
    /// The lowest eigenvalue and its vector, as guessed.
    guess: Option<(f64, Vec<f64>)>,
    cluster: Option<Cluster>,
    /// A lower bound on the first eigenvalue after the cluster, if one was found.
    beyond: Option<f64>,
    /// The precision that the cluster was last refined at.
    precision: u32,
}

impl Block {
    pub(super) fn new(sector: Sector, entries: &[Entry], budget: &Budget) -> Block {
        let values = sector.values(entries, 64);
        let largest = values.iter().filter(|value| !value.is_exact_zero()).map(RealBall::log2_upper).max().unwrap_or(0);
        let moduli: Vec<f64> = values.iter().map(|value| value.times_two_to(-largest).abs().bounds_f64().1).collect();
        let row_sums = sector.pattern.rows().map(|row| row.iter().map(|cell| moduli[cell.value as usize]).sum());
        let scale = largest + row_sums.fold(1.0, f64::max).log2().ceil() as i64;
        let (guess, cluster, beyond) = (None, None, None);
        let mut block = Block { sector, energy: RealBall::unknown(), scale, guess, cluster, beyond, precision: 0 };
        let (floats, _) = Block::floats(&block.sector, scale, entries, 64, budget);
        let floor = floats.disc_bound(&vec![1.0; floats.side()], None);
        // No eigenvalue is above the greatest sum of moduli in a row.
        block.energy = block.unscaled(floor).union(&block.unscaled(2.0));
        block
    }

    fn floats<'a>(
        sector: &'a Sector,
        scale: i64,
        entries: &[Entry],
        precision: u32,
        budget: &'a Budget,
    ) -> (Floats<'a>, Vec<RealBall>) {
        let balls: Vec<RealBall> =
            sector.values(entries, precision + 8).iter().map(|x| x.times_two_to(-scale)).collect();
        (Floats { momenta: sector.momenta.as_ref(), ..Floats::new(&sector.pattern, &balls, budget) }, balls)
    }

    fn unscaled(&self, value: f64) -> RealBall {
        RealBall::from_f64(value).times_two_to(self.scale)
    }

    /// Adds a lower bound on the scaled energy.
    fn raise(&mut self, floor: f64) {
        if floor.is_finite() {
            self.energy = self.energy.max(&self.unscaled(floor));
        }
    }

    /// A guess at the energy.
    pub(super) fn estimate(&mut self, entries: &[Entry], budget: &Budget) -> Result<RealBall, Stop> {
        if self.guess.is_none() {
            self.guess =
                Some(Block::floats(&self.sector, self.scale, entries, 64, budget).0.lowest(&[], |_, _| false)?);
        }
        Ok(self.unscaled(self.guess.as_ref().expect("it is set").0))
    }

    /// Tries to show that the energy is above `rival`, which is cheaper than enclosing it.
    pub(super) fn try_to_exceed(&mut self, rival: &RealBall, entries: &[Entry], budget: &Budget) -> Result<(), Stop> {
        let [own, rival] =
            [&self.estimate(entries, budget)?, rival].map(|x| x.times_two_to(-self.scale).bounds_f64().1);
        if own - rival > NEAR && self.cluster.is_none() {
            let floats = Block::floats(&self.sector, self.scale, entries, 64, budget).0;
            self.raise(floor_near(&floats, self.sector.has_negative_hops, (own + rival.max(-2.0)) / 2.0)?);
        }
        Ok(())
    }

    /// Narrows the energy to about `precision` bits of the norm, or as far as it can be.
    pub(super) fn refine(&mut self, entries: &[Entry], precision: u32, budget: &Budget) -> Result<(), Stop> {
        if precision <= self.precision {
            return Ok(());
        }
        if precision > MAX_PRECISION && self.sector.pattern.side() > FEW_ROWS {
            return Err(Stop::Limit(format!("eigenvalues are refined to {MAX_PRECISION} bits at most")));
        }
        self.estimate(entries, budget)?;
        let (floats, balls) = Block::floats(&self.sector, self.scale, entries, precision, budget);
        let (lowest, guess) = self.guess.as_ref().expect("it is set");
        let is_first = self.cluster.is_none();
        if is_first {
            // A crowded spectrum must leave time for a bound that needs no gap.
            let share = budget.lasting(budget.remaining() / 2);
            let hurried = Block::floats(&self.sector, self.scale, entries, precision, &share).0;
            let (guesses, beyond) = match isolate(&hurried, &self.sector, *lowest, guess) {
                Err(Stop::Time) => budget.poll().map(|()| (vec![guess.clone()], None))?,
                found => found?,
            };
            (self.cluster, self.beyond) = (Some(Cluster::new(guesses)), beyond);
        }
        let cluster = self.cluster.as_mut().expect("it is set");
        cluster.refine(&floats, &balls, if self.beyond.is_some() { precision } else { GUESS_BITS })?;
        // Some eigenvalue lies in this ball.
        let near = match (floats.side(), cluster.values.first()) {
            (1, _) => super::cluster::image(&floats, &balls, &[RealBall::one()], precision + 8)?.swap_remove(0),
            (_, Some(value)) => value.add(&cluster.radius.symmetric(), precision + 40),
            (_, None) => RealBall::unknown(),
        };
        let near = near.times_two_to(self.scale);
        if floats.side() == 1 || self.isolated().is_some() {
            self.energy = near.intersection(&self.energy).unwrap_or(near);
        } else {
            let level = lowest - if self.sector.has_negative_hops { 1e-11 } else { floats.blur() };
            let floor = if is_first { floor_near(&floats, self.sector.has_negative_hops, level)? } else { f64::NAN };
            self.raise(floor);
            // The lowest eigenvalue is no higher than that one.
            if near.is_finite() {
                self.energy = self.energy.min(&near);
            }
        }
        self.precision = precision;
        Ok(())
    }

    pub(super) fn precision(&self) -> u32 {
        self.precision
    }

    /// The cluster, if its eigenvalues are shown to be the lowest.
    pub(super) fn isolated(&self) -> Option<&Cluster> {
        let cluster = self.cluster.as_ref()?;
        let top = cluster.values.last()?.add(&cluster.radius, 64).bounds_f64().1;
        (top < self.beyond?).then_some(cluster)
    }

    /// How its energy was enclosed, for a matrix with `side` rows.
    pub fn explanation(&self, side: usize) -> String {
        let (rows, classes) = (self.sector.members.len(), self.sector.sizes.len());
        let sector = match self.sector.has_negative_hops && rows > 1 {
            true => format!(", whose ground state has {classes} distinct entries by Perron and Frobenius"),
            false if let Some(momenta) = &self.sector.momenta => format!(", with {} symmetries", momenta.order()),
            false => String::new(),
        };
        let outcome = match self.isolated() {
            Some(cluster) => format!("a gap is proved above level {}", cluster.values.len() / self.sector.parts),
            None => "no gap is proved".to_owned(),
        };
        format!("a block of {rows} of {side} states{sector}: {outcome}")
    }

    /// Why the energy cannot be narrowed further, if it cannot.
    pub fn obstacle(&self) -> Option<String> {
        let side = self.sector.pattern.side();
        let factorised = self.sector.momenta.as_ref().map_or(side, |momenta| momenta.side());
        (side > 1 && self.isolated().is_none()).then(|| match factorised {
            ..=MAX_DENSE => {
                format!("the lowest levels of a block of {side} real dimensions are too crowded to set apart")
            }
            _ if self.sector.has_negative_hops => format!("no gap was proved in a block of {side} dimensions"),
            _ => format!(
                "a block has over {MAX_DENSE} real dimensions, and no change of signs makes its hopping negative"
            ),
        })
    }

    /// The entry of each class in some eigenvector for the energy, if that is shown to be simple.
    ///
    /// If x has the residual r at the value t, and all other eigenvalues are at least `t + gap`, then x is within
    /// `|r|/gap` of its projection on the lowest level. That is not 0 if this is below 1/2.
    pub fn ray(&self) -> Option<Vec<Ball>> {
        let (parts, bits) = (self.sector.parts, self.precision + 40);
        if self.sector.pattern.side() == 1 {
            return Some(vec![Ball::one()]);
        }
        let cluster = self.isolated()?;
        let next = match cluster.values.get(parts) {
            Some(value) => value.sub(&cluster.radius, bits),
            None => RealBall::from_f64(self.beyond?.min(4.0)),
        };
        let gap = next.sub(&cluster.values[0], bits);
        let error = cluster.radius.div(&gap, 32).symmetric();
        if !gap.sub(&cluster.radius, bits).is_positive() || error.bounds_f64().1 >= 0.5 {
            return None;
        }
        let entry = |(coordinates, &size): (&[RealBall], &u32)| {
            let length = RealBall::from_f64(size.into()).sqrt(bits);
            let part = |part: usize| {
                coordinates.get(part).map_or(RealBall::zero(), |x| x.add(&error, bits).div(&length, bits))
            };
            Ball::new(part(0), part(1))
        };
        Some(cluster.vectors[0].chunks(parts).zip(&self.sector.sizes).map(entry).collect())
    }

    /// A number that is at least that of the sector's eigenvalues up to `level`, counted with repeats.
    pub fn most_up_to(&self, level: &RealBall, entries: &[Entry], budget: &Budget) -> Result<Option<usize>, Stop> {
        let (level, parts) = (level.times_two_to(-self.scale), self.sector.parts);
        let top = level.bounds_f64().1;
        if let Some(cluster) = self.isolated().filter(|_| self.beyond > Some(top)) {
            let may_be_low = |value: &&RealBall| !value.sub(&level, 64).sub(&cluster.radius, 64).is_positive();
            return Ok(Some(cluster.values.iter().filter(may_be_low).count() / parts));
        }
        let floats = Block::floats(&self.sector, self.scale, entries, 64, budget).0;
        if floats.factorised_side() > MAX_DENSE {
            return Ok(None);
        }
        let (count, bound) = floats.count_below(top + 2.0 * floats.blur(), &[])?;
        Ok((bound > top).then_some(count / parts))
    }
}

/// A lower bound on all eigenvalues, which is about `level` if they are above it.
fn floor_near(floats: &Floats, has_negative_hops: bool, level: f64) -> Result<f64, Stop> {
    if has_negative_hops {
        let bound = floats.perron_bound(level, None)?;
        if bound >= level - NEAR {
            return Ok(bound);
        }
    }
    if floats.factorised_side() <= MAX_DENSE
        && let (0, bound) = floats.count_below(level, &[])?
    {
        return Ok(bound);
    }
    Ok(f64::NEG_INFINITY)
}

/// Guesses for the lowest eigenvectors up to the first clear gap, and a lower bound on the eigenvalue after them.
fn isolate(floats: &Floats, sector: &Sector, lowest: f64, guess: &[f64]) -> Result<(Vec<Vec<f64>>, Option<f64>), Stop> {
    let (side, alone) = (floats.side(), vec![guess.to_vec()]);
    if sector.has_negative_hops && side > 1 {
        let peak = (0..side).max_by(|&j, &k| guess[j].abs().total_cmp(&guess[k].abs()));
        let bound = floats.perron_bound(lowest, peak)?;
        if bound - lowest > if side > MAX_DENSE { 1e-13 } else { 1e-9 } {
            return Ok((alone, Some(bound)));
        }
    }
    let (mut guesses, mut last, mut next) = (Vec::new(), lowest, guess.to_vec());
    let near = NEAR.max(8.0 * floats.blur());
    while floats.factorised_side() <= MAX_DENSE && guesses.len() < MAX_CLUSTER.min((MAX_CLUSTER_WORK / side).isqrt()) {
        if sector.parts == 2 {
            guesses.push(next.chunks(2).flat_map(|entry| [-entry[1], entry[0]]).collect());
        }
        guesses.push(next);
        if guesses.len() == side {
            return Ok((guesses, Some(f64::INFINITY)));
        }
        let (value, vector) = floats.lowest(&guesses, |value, residual| residual < 1e-7 * (value - last - near))?;
        if value - last > near {
            let (count, bound) = floats.count_below(last + (value - last).min(2.0) / 2.0, &guesses)?;
            return Ok(if count == guesses.len() { (guesses, Some(bound)) } else { (alone, None) });
        }
        (last, next) = (last.max(value), vector);
    }
    Ok((alone, None))
}

#[cfg(test)]
mod tests {
    use super::super::tests::Sample;
    use super::*;
    use crate::spectrum::Spectrum;

    /// An eigenvector of a higher level has no residual, so only the lower bounds can expose it.
    #[test]
    fn a_guess_that_misses_the_lowest_level_is_not_believed() {
        // The level `diagonal` has the vector (4, 0, -3). The lowest is 5 below it, and has (3, 5, 4) up to signs.
        for (diagonal, sign, has_negative_hops) in itertools::iproduct!([-9, 0, 9], [-1, 1], [false, true]) {
            let sample = Sample::real(3, |j, k| [diagonal, sign * (2 + j.max(k) as i64), 0][j.abs_diff(k)]);
            let (entries, budget) = (sample.entries(64), Budget::generous());
            let misled = || {
                let mut block = Spectrum::new(&sample.0, &entries, &budget).unwrap().blocks.remove(0);
                block.sector.has_negative_hops = has_negative_hops;
                block.guess = Some((diagonal as f64 * 0.5f64.powi(block.scale as i32), vec![0.8, 0.0, -0.6]));
                block
            };
            let (mut refined, mut raised, mut stuck) = (misled(), misled(), misled());
            // The search for a gap would come upon the lowest level, so one block is kept from it.
            stuck.cluster = stuck.guess.clone().map(|(_, vector)| Cluster::new(vec![vector]));
            stuck.refine(&entries, 64, &budget).unwrap();
            refined.refine(&entries, 64, &budget).unwrap();
            raised.try_to_exceed(&(diagonal as i32 - 2).into(), &entries, &budget).unwrap();
            for block in [refined, raised, stuck] {
                assert!(block.energy.contains(&(diagonal - 5).into()), "{diagonal}: {:?}", block.energy);
                let slope = block.ray().map(|ray| ray[1].div(&ray[0], 64).abs(64));
                assert!(slope.is_none_or(|slope| slope.contains(&crate::number::Rational::new(5, 3))));
            }
        }
    }

    #[test]
    fn a_vector_is_given_only_where_it_holds_for_every_matrix_in_the_balls() {
        // The lowest vector of [[-d, -1], [-1, d]] has the slope sqrt(1 + d^2) - d.
        let (sample, budget) = (Sample::real(2, |j, k| if j == k { 2 * j as i64 + 2 } else { -1 }), Budget::generous());
        let mut given = 0;
        for reach in [0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.6, 0.9] {
            let mut entries = sample.entries(64);
            let around = Ball::real(RealBall::from_f64(reach).symmetric());
            (entries[0].ball, entries[2].ball) = (around.clone(), around);
            let mut spectrum = Spectrum::new(&sample.0, &entries, &budget).unwrap();
            spectrum.refine(&entries, 64, &budget).unwrap();
            let Some(ray) = spectrum.blocks[0].ray() else { continue };
            let (least, greatest) = ray[1].div(&ray[0], 64).re().bounds_f64();
            assert!(least <= reach.hypot(1.0) - reach && reach.hypot(1.0) + reach <= greatest, "{reach}");
            assert!(ray.iter().all(Ball::excludes_zero), "{reach}");
            given += 1;
        }
        assert!((2..8).contains(&given), "{given}");
    }
}
