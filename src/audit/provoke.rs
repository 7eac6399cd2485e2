//! Inputs that provoke faults, and plainer inputs near a given one. They are the same on every run.

use super::shallow::Shallow;
use super::walk::into_sector;
use super::{Rows, State};
use crate::number::scramble::{STEP, scramble};
use num_complex::Complex64;
use rustc_hash::FxHashSet;
use std::f64::consts::{FRAC_PI_2, LN_2};

/// A model with no more configurations than this has them all tried.
const ALL: f64 = 4096.0;
const RANDOM_ROWS: usize = 512;
/// The most hidden spins that are driven to their extremes, and the most steps from each extreme.
const DRIVEN: usize = 48;
const STEPS: usize = 32;

/// A sequence that only has to look irregular (SplitMix64).
#[derive(Default)]
pub(super) struct Draw(u64);

impl Draw {
    pub fn below(&mut self, count: usize) -> usize {
        let mixed = scramble(self.0);
        self.0 = self.0.wrapping_add(STEP);
        (mixed % count as u64) as usize
    }

    /// From -1 to 1.
    pub fn real(&mut self) -> f64 {
        self.below(2_000_000_011) as f64 / 1_000_000_005.0 - 1.0
    }

    /// An index, given the logarithms of the weights (the Gumbel-max trick). None if all the weights are 0.
    pub fn by_logarithms(&mut self, logs: impl Iterator<Item = f64>) -> Option<usize> {
        let keys = logs.map(|log| log - (-self.real().abs().ln()).ln()).enumerate();
        keys.filter(|(_, key)| *key > f64::NEG_INFINITY).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
    }
}

/// All of them, or some that are chosen to provoke faults and those that `drawn` gives.
pub(super) fn configurations(state: &State, drawn: impl FnOnce() -> Vec<Vec<u8>>) -> Rows {
    let sizes: Vec<usize> = state.values.iter().map(Vec::len).collect();
    let sites = sizes.len();
    let pattern =
        |index: &mut dyn FnMut(usize) -> usize| (0..sites).map(|site| (index(site) % sizes[site]) as u8).collect();
    let mut rows: Vec<Vec<u8>> = Vec::new();
    if state.volume() <= ALL {
        let digits = |offset| crate::array::position(offset, &sizes).into_iter().map(|digit| digit as u8).collect();
        rows.extend((0..state.volume() as usize).map(digits));
    } else {
        let mut draw = Draw::default();
        for first in 0..sizes.iter().copied().max().unwrap_or(0).min(4) {
            for run in [sites, sites.div_ceil(2), 2, 1] {
                rows.push(pattern(&mut |site| first + site / run));
            }
        }
        rows.extend((0..RANDOM_ROWS).map(|_| pattern(&mut |site| draw.below(sizes[site]))));
        for (machine, _) in state.machines() {
            drive(state, machine, &rows[rows.len() - 1].clone(), &mut draw, &mut rows);
        }
        rows.extend(drawn());
        for row in rows.iter_mut().filter(|row| !state.has(row)) {
            *row = into_sector(state, std::mem::take(row), &mut draw);
        }
    }
    let mut seen = FxHashSet::default();
    Rows::new(
        vec![sites],
        rows.iter()
            .filter(|&row| state.has(row) && seen.insert(row))
            .map(|row| state.spins(row).map(Complex64::from).collect()),
    )
}

/// Takes the strongest hidden spins to their greatest fields and slowly back, which crosses any threshold in small
/// steps, and takes complex ones towards a zero of their factor.
fn drive(state: &State, machine: &Shallow, start: &[u8], draw: &mut Draw, rows: &mut Vec<Vec<u8>>) {
    let mut spins: Vec<_> = machine.hidden_spins(start).collect();
    spins.sort_by(|a, b| b.reach.total_cmp(&a.reach));
    let sites = start.len();
    let term = |site: usize, hidden, index: u8| machine.weight(site, hidden) * state.values[site][usize::from(index)];
    let indices = |site: usize| (0..state.values[site].len()).map(|index| index as u8);
    for spin in spins.into_iter().take(DRIVEN) {
        for sign in [1.0, -1.0] {
            let extreme = |site: usize, sign: f64| {
                let push = |&index: &u8| sign * term(site, spin.index, index).re;
                indices(site).max_by(|a, b| push(a).total_cmp(&push(b))).unwrap_or(0)
            };
            let mut row: Vec<u8> = (0..sites).map(|site| extreme(site, sign)).collect();
            for _ in 0..STEPS.min(sites) {
                rows.push(row.clone());
                for _ in 0..sites.div_ceil(2 * STEPS) {
                    let site = draw.below(sites);
                    row[site] = extreme(site, -sign);
                }
            }
        }
        let (mut row, mut spin) = (start.to_vec(), spin);
        for _ in (0..64 * sites).take_while(|_| spin.field.im != 0.0).collect::<Vec<_>>() {
            let (mut moved, mut next) = (Vec::new(), spin);
            // One or two sites at a time, which reaches far nearer than one alone.
            for site in (0..1 + draw.below(2)).map(|_| draw.below(sites)).collect::<FxHashSet<_>>() {
                let index = draw.below(state.values[site].len()) as u8;
                next.field += term(site, spin.index, index) - term(site, spin.index, row[site]);
                moved.push((site, index));
            }
            if machine.clearance(&next) < machine.clearance(&spin) {
                moved.into_iter().for_each(|(site, index)| row[site] = index);
                spin = next;
            }
        }
        rows.push(row);
    }
}

/// Tiny and huge numbers, common thresholds, the limits of `exp`, and the neighbours of 1 and of multiples of pi/2.
pub(super) fn reals() -> Vec<Complex64> {
    let decades =
        [-300, -160, -100, -40, -30, -20, -16, -12, -10, -8, -6, -5, -4, -3, -2, 3, 4, 6, 9, 16, 20, 30, 100, 160, 300];
    let mut sizes: Vec<f64> = decades.iter().flat_map(|power| format!("1e{power}").parse()).collect();
    sizes.extend((1..10).map(|tenth| f64::from(tenth) / 10.0));
    sizes.extend((1..=40).flat_map(|whole| [f64::from(whole), f64::from(whole) + 0.015625]));
    sizes.extend([45.0, 50.0, 88.0, 90.0, 105.0, 354.0, 356.0, 500.0, 709.0, 710.0, 711.0, 746.0]);
    for centre in [LN_2, 1.0, FRAC_PI_2, 2.0 * FRAC_PI_2, 3.0 * FRAC_PI_2, 4.0 * FRAC_PI_2] {
        sizes.extend([0.0, 1e-15, -1e-15, 1e-10, -1e-10, 1e-5, -1e-5].map(|offset| centre + offset));
    }
    [0.0].into_iter().chain(sizes.into_iter().flat_map(|size| [size, -size])).map(Complex64::from).collect()
}

/// Points just off both axes, where the cuts and zeros of the elementary functions lie, and on the diagonals.
pub(super) fn complexes() -> Vec<Complex64> {
    let mut points = Vec::new();
    for along in reals()
        .into_iter()
        .map(|x| x.re)
        .filter(|x| !(3.0..40.0).contains(&x.abs()) || x.fract().abs() > 0.1 || x % 4.0 == 0.0)
    {
        for off in [1e-30, -1e-30, 1e-12, -1e-12, 1.0] {
            points.extend([Complex64::new(along, off), Complex64::new(off, along)]);
        }
        points.push(Complex64::new(along, along));
    }
    points
}

/// Rows of this shape. A wide row has entries all alike, all moderate, or moderate but for one.
pub(super) fn arguments(shape: &[usize], values: &[Complex64]) -> Rows {
    let (width, mut draw) = (shape.iter().product(), Draw::default());
    if width == 1 {
        return Rows::new(shape.to_vec(), values.iter().map(|&value| vec![value]));
    }
    let mut rows = Vec::new();
    for _ in 0..RANDOM_ROWS / 2 {
        let value = values[draw.below(values.len())];
        let mut row: Vec<_> = (0..width).map(|_| Complex64::from(3.0 * draw.real())).collect();
        rows.extend([vec![value; width], row.clone()]);
        row[draw.below(width)] = value;
        rows.push(row);
    }
    Rows::new(shape.to_vec(), rows)
}

/// Rows that are plainer than this one, the plainest first: with runs of sites at their first value, or with fewer digits.
pub(super) fn plainer(state: Option<&State>, row: &[Complex64]) -> Vec<Vec<Complex64>> {
    let plain = |site: usize| state.map_or(0.0, |state| state.values[site][0]).into();
    let mut rows = Vec::new();
    let mut run = row.len();
    while run > 0 {
        for start in (0..row.len()).step_by(run) {
            let entry = |site| if (start..start + run).contains(&site) { plain(site) } else { row[site] };
            rows.push((0..row.len()).map(entry).collect::<Vec<_>>());
        }
        run /= 2;
    }
    if state.is_none() {
        for place in 0..row.len() {
            let (Complex64 { re, im }, mut entries) = (row[place], vec![row[place].re.into()]);
            let rounded = |x: f64, digits: usize| format!("{x:.digits$e}").parse().unwrap_or(x);
            entries.extend(
                (0..15)
                    .flat_map(|digits| [(rounded(re, digits), im), (re, rounded(im, digits))])
                    .map(|(re, im)| Complex64::new(re, im)),
            );
            rows.extend(entries.into_iter().map(|entry| [&row[..place], &[entry], &row[place + 1..]].concat()));
        }
    }
    let cost = |row: &[Complex64]| match state {
        Some(_) => (0..row.len()).filter(|&site| row[site] != plain(site)).count(),
        None => super::spelled(row).len(),
    };
    let exists = |row: &[Complex64]| state.is_none_or(|state| state.indices(row).is_ok_and(|row| state.has(&row)));
    rows.retain(|other| cost(other) < cost(row) && exists(other));
    rows.sort_by_cached_key(|row| cost(row));
    rows.dedup();
    rows
}
