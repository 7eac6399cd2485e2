//! A sampler's output against the state's distribution. This is a statistical test, and proves nothing.
//!
//! The samples of a Markov chain are correlated, so they are cut into batches and only the batches are taken to be
//! independent (the method of batch means). Each of K *events*, which are chosen before the samples are seen, has a share
//! in each of B batches. If those are normal, Student's t exceeds T with a chance of at most `(1 + T^2/n)^(-n/2)`, where
//! `n = B - 1`: that is the tail of the law Beta(n/2, 1), which dominates the true Beta(n/2, 1/2). T is chosen to make this
//! half the false-alarm rate over K (Bonferroni).
//!
//! In a slow chain a rare event's shares are far from normal, and a run that misses it also shows too little variance. So
//! each event's variance is raised to the greatest multiple of that of independent draws that any event shows.
//!
//! The other half is for the rarest sample, and needs no assumption. Any of N samples lies among the least likely
//! configurations of total probability m with a chance of at most `N m`.

use super::derived::{configurations, wide};
use super::findings::ranked;
use super::hamiltonian::Basis;
use super::{Findings, Point, Reference, Refusal, State, Verdict, Worst, ball, compactly};
use crate::array::{Float, Floats};
use crate::budget::Budget;
use crate::model::kernels::Kernel;
use num_complex::Complex64;

const FALSE_ALARM_RATE: f64 = 1e-6;
/// There are from 16 to 64 batches, as near to this length as they can be.
const BATCH: usize = 500;
/// An event counts if it, and its absence, are expected so often in a batch. The share of a rarer one is far from normal.
const FEWEST_EXPECTED: f64 = 10.0;
/// The likeliest configurations that are events by themselves, and the steps in which all are ranked.
const SINGLES: usize = 256;
const QUANTILES: usize = 16;
/// With more configurations, only sites that are this near one another are compared.
const MANY: usize = 1 << 18;
const NEAR: usize = 2;

#[derive(Clone, Copy)]
enum Event {
    /// A site has the value with this index.
    Value(usize, u32),
    Alike(usize, usize),
    /// The indices of the values add up to this.
    Total(u32),
    /// The configuration is among so many of the likeliest.
    Among(usize),
    /// It has this rank.
    Is(usize),
}

/// The configurations by falling probability.
struct Distribution<'a> {
    state: &'a State,
    basis: Basis,
    /// The place in the basis and the probability, for each rank.
    ranked: Vec<(usize, f64)>,
    /// The rank of each place.
    ranks: Vec<usize>,
}

impl Event {
    fn holds(self, state: &[u32], rank: usize) -> bool {
        match self {
            Event::Value(site, index) => state[site] == index,
            Event::Alike(site, other) => state[site] == state[other],
            Event::Total(total) => state.iter().sum::<u32>() == total,
            Event::Among(count) => rank < count,
            Event::Is(own) => rank == own,
        }
    }
}

impl<'a> Distribution<'a> {
    /// In doubles, whose errors no sample could show.
    fn new(state: &'a State, budget: &Budget) -> Result<Self, Refusal> {
        let (basis, kernel) = (configurations(state, None, budget)?, Kernel::new(&state.model, budget).ok());
        budget.allow(64 * basis.count() as u128)?;
        let mut logs = Vec::new();
        for start in (0..basis.count()).step_by(1 << 12) {
            budget.poll()?;
            let rows = (start..basis.count().min(start + (1 << 12))).flat_map(|at| basis.state(at));
            let rows = Vec::from_iter(rows.map(|index| index as u8));
            let log = |reference| match reference {
                Reference::Known { value, .. } => Ok(value.re().mid_f64()),
                Reference::Open(reason) => Err(crate::budget::Stop::Limit(reason)),
                _ => Ok(f64::NEG_INFINITY),
            };
            match &kernel {
                Some(kernel) => logs.extend(
                    kernel.log_amplitudes::<Complex64>(&Vec::from_iter(state.spins(&rows)))?.iter().map(|log| log.re),
                ),
                None => logs.extend(
                    state
                        .references(&rows, f64::EPSILON, None, budget)?
                        .into_iter()
                        .map(log)
                        .collect::<Result<Vec<_>, _>>()?,
                ),
            }
        }
        let top = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let mut ranked = Vec::from_iter(logs.iter().map(|log| (2.0 * (log - top)).exp()).enumerate());
        let norm: f64 = ranked.iter().map(|each| each.1).sum();
        if !norm.is_normal() {
            return Err("the state is 0, or beyond the range of doubles, so it has no distribution".to_owned().into());
        }
        ranked.iter_mut().for_each(|each| each.1 /= norm);
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut ranks = vec![0; ranked.len()];
        ranked.iter().enumerate().for_each(|(rank, &(place, _))| ranks[place] = rank);
        Ok(Distribution { state, basis, ranked, ranks })
    }

    /// Each with its probability.
    fn events(&self, budget: &Budget) -> Result<Vec<(Event, f64)>, Refusal> {
        let sizes = Vec::from_iter(self.state.values.iter().map(|values| values.len() as u32));
        let (sites, reach) = (sizes.len(), if self.ranked.len() > MANY { NEAR } else { sizes.len() });
        let mut events = Vec::from_iter(
            (0..sites).flat_map(|site| (0..sizes[site] - 1).map(move |index| Event::Value(site, index))),
        );
        events.extend(
            (0..sites)
                .flat_map(|site| (site + 1..sites.min(site + 1 + reach)).map(move |other| Event::Alike(site, other))),
        );
        events.extend((0..=sizes.iter().map(|size| size - 1).sum()).map(Event::Total));
        let (mut found, mut mass) = (Vec::from_iter(events.into_iter().map(|event| (event, 0.0))), 0.0);
        let mut by_rank = Vec::new();
        for (rank, &(place, probability)) in self.ranked.iter().enumerate() {
            if rank.is_multiple_of(1 << 10) {
                budget.poll()?;
            }
            let state = self.basis.state(place);
            found.iter_mut().filter(|each| each.0.holds(&state, rank)).for_each(|each| each.1 += probability);
            let step = |mass: f64| (mass * QUANTILES as f64) as usize;
            by_rank.extend(
                (step(mass + probability) > step(mass)).then_some((Event::Among(rank + 1), mass + probability)),
            );
            by_rank.extend((rank < SINGLES).then_some((Event::Is(rank), probability)));
            mass += probability;
        }
        Ok([found, by_rank].concat())
    }

    fn spell(&self, state: &[u32]) -> String {
        compactly(&Vec::from_iter(
            state.iter().zip(&self.state.values).map(|(&index, values)| values[index as usize].into()),
        ))
    }

    fn words(&self, event: Event) -> String {
        let share = "the share of samples";
        match event {
            Event::Value(site, index) => {
                format!("{share} with {} at site {site}", self.state.values[site][index as usize])
            }
            Event::Alike(site, other) => format!("{share} that are alike at the sites {site} and {other}"),
            Event::Total(total) => format!("{share} that are {total} steps from the first value of every site"),
            Event::Among(count) => format!("{share} among the {count} likeliest configurations"),
            Event::Is(rank) => format!("{share} that are {}", self.spell(&self.basis.state(self.ranked[rank].0))),
        }
    }
}

/// The length of a batch. It is whole chains or an equal part of one, if the first of three axes counts those.
fn batch_length(shape: &[usize], count: usize) -> usize {
    let wanted = (count / BATCH).clamp(16, 64);
    match *shape {
        [chains, length, _] if chains >= wanted && chains * length == count => chains / wanted * length,
        [chains, length, _] if chains * length == count => length / wanted.div_ceil(chains),
        _ => count / wanted,
    }
}

/// Tests configurations along the last axis, in the order in which they were drawn.
pub fn audit_samples(state: &State, samples: &Floats, budget: &Budget) -> Result<Findings, Refusal> {
    let sites = state.row_shape(&samples.shape)?[0];
    let indices = state.indices_of(samples.entries())?;
    let distribution = Distribution::new(state, budget)?;
    let rank =
        |row: &[u32]| distribution.basis.find(row).map_or(distribution.ranks.len(), |place| distribution.ranks[place]);
    let drawn = Vec::from_iter(indices.chunks(sites).map(wide).map(|row| (rank(&row), row)));
    let rarest = drawn.iter().max_by_key(|(rank, _)| rank).ok_or_else(|| "there are no samples".to_owned())?;
    let length = batch_length(&samples.shape, drawn.len());
    let mut events = distribution.events(budget)?;
    events.retain(|(_, probability)| probability.min(1.0 - probability) * length as f64 >= FEWEST_EXPECTED);
    let batches = drawn.len().checked_div(length).unwrap_or(0);
    let freedom = batches as f64 - 1.0;
    let threshold = (freedom * ((FALSE_ALARM_RATE / 2.0 / events.len() as f64).powf(-2.0 / freedom) - 1.0)).sqrt();
    let (mut measured, mut correlation) = (Vec::new(), 1.0f64);
    let of_one = |share: f64| share * (1.0 - share);
    for &(event, probability) in &events {
        budget.poll()?;
        let share = |batch: &[(usize, Vec<u32>)]| {
            batch.iter().filter(|(rank, row)| event.holds(row, *rank)).count() as f64 / length as f64
        };
        let shares = Vec::from_iter(drawn.chunks_exact(length).map(share));
        let mean = shares.iter().sum::<f64>() / batches as f64;
        let variance = shares.iter().map(|share| (share - mean).powi(2)).sum::<f64>() / freedom;
        correlation = correlation.max(variance * length as f64 / of_one(probability).max(of_one(mean)));
        measured.push((event, probability, mean));
    }
    let statistic = |(event, probability, mean): (Event, f64, f64)| {
        let variance = correlation * of_one(probability).max(of_one(mean)) / (length * batches) as f64;
        (distribution.words(event), mean, probability, (mean - probability).abs(), threshold * variance.sqrt())
    };
    let mut statistics = Vec::from_iter(measured.into_iter().map(statistic));
    let obstacle = match () {
        _ if events.is_empty() => Some("no event is expected often enough in a batch; draw more samples"),
        _ if 2.0 * correlation > length as f64 => Some("the samples are correlated over a whole batch; draw more"),
        _ => None,
    };
    let tail = distribution.ranked[rarest.0..].iter().rev().fold(0.0, |mass, each| mass + each.1);
    let words = format!("the share of samples as unlikely as {}", distribution.spell(&rarest.1));
    let once = 1.0 / drawn.len() as f64;
    statistics.push((words, once, tail, once, tail * 2.0 / FALSE_ALARM_RATE));
    let point = |(at, &(_, _, expected, error, allowance)): (usize, &(String, f64, f64, f64, f64))| {
        // The last statistic needs no batches.
        let verdict = if error > allowance && (obstacle.is_none() || at == events.len()) {
            Verdict::Fail
        } else if obstacle.is_some() {
            Verdict::Undecided
        } else {
            Verdict::Pass
        };
        Point { verdict, expected: ball(expected.into()), error, allowance, ..Point::of_zeros() }
    };
    let points = Vec::from_iter(statistics.iter().enumerate().map(point));
    let detail = |row: usize| {
        let (words, found, ..) = statistics[row].clone();
        Worst {
            row,
            input: Vec::new(),
            output: found.into(),
            point: points[row].clone(),
            hidden: None,
            entry: Some(words),
        }
    };
    let mut worst = ranked(&points, 0..points.len(), 5).into_iter().map(detail);
    Ok(Findings {
        noun: ["statistic", "statistics"],
        tried: Some(format!("{} samples, in {batches} batches of {length}", drawn.len())),
        false_alarm_rate: Some(FALSE_ALARM_RATE),
        obstacle: obstacle.map(Into::into),
        worst: worst.next(),
        others: worst.filter(|each| each.point.verdict == Verdict::Fail).collect(),
        ..Findings::new(points.clone(), Float::Double)
    })
}
