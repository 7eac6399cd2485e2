//! Matrices with known spectra, and guesses that are wrong on purpose.

use super::floats::Floats;
use super::*;
use crate::number::Rational;
use crate::number::scramble::scramble;
use itertools::{Itertools, iproduct};

/// A matrix of Gaussian fractions.
pub(super) struct Sample(pub Pattern, Vec<[Rational; 2]>);

impl Sample {
    fn new(side: usize, entry: impl Fn(usize, usize) -> [Rational; 2]) -> Sample {
        let (mut pattern, mut values) = (Pattern::default(), Numbering::default());
        for row in 0..side {
            let entries = (0..side).map(|column| (column as u32, entry(row, column)));
            let entries = entries.filter(|(_, parts)| !parts.iter().all(Rational::is_zero));
            pattern.push_row(entries.map(|(column, parts)| Cell { column, value: values.number(parts) }));
        }
        Sample(pattern, values.values().to_vec())
    }

    pub fn real(side: usize, entry: impl Fn(usize, usize) -> i64) -> Sample {
        Sample::new(side, |j, k| [entry(j, k).into(), Rational::ZERO])
    }

    /// `levels` on the diagonal, turned by the reflection in a random vector.
    fn with_levels(levels: &[Rational], seed: u64, is_complex: bool) -> Sample {
        let part = |k: usize| Rational::from((scramble(seed << 20 | k as u64) % 7) as i64 + 1);
        let v: Vec<[Rational; 2]> = (0..levels.len())
            .map(|k| [part(2 * k), if is_complex { part(2 * k + 1) } else { Rational::ZERO }])
            .collect();
        let square = |k: usize| &(&v[k][0] * &v[k][0]) + &(&v[k][1] * &v[k][1]);
        let sum = |term: &dyn Fn(usize) -> Rational| (0..v.len()).fold(Rational::ZERO, |sum, k| &sum + &term(k));
        let c = &Rational::from(2) / &sum(&square);
        let mean = &c * &sum(&|k| &square(k) * &levels[k]);
        Sample::new(levels.len(), |j, k| {
            let factor = &c * &(&mean - &(&levels[j] + &levels[k]));
            let re = &factor * &(&(&v[j][0] * &v[k][0]) + &(&v[j][1] * &v[k][1]));
            let im = &factor * &(&(&v[j][1] * &v[k][0]) - &(&v[j][0] * &v[k][1]));
            [if j == k { &re + &levels[j] } else { re }, im]
        })
    }

    pub fn entries(&self, precision: u32) -> Vec<Entry> {
        let entry = |(parts, kind): (&[Rational; 2], u32)| {
            let [re, im] = parts.each_ref().map(|part| RealBall::from_rational(part, precision));
            Entry { ball: Ball::new(re, im), kind, is_negated: false }
        };
        self.1.iter().zip(0..).map(entry).collect()
    }

    fn solved(&self, precision: u32) -> Spectrum {
        let (entries, budget) = (self.entries(precision), Budget::generous());
        let mut spectrum = Spectrum::new(&self.0, &entries, &budget).unwrap();
        spectrum.refine(&entries, precision, &budget).unwrap();
        spectrum
    }
}

fn width_bits(ball: &RealBall) -> i64 {
    -ball.sub(ball, 32).log2_upper()
}

#[test]
fn known_levels_are_enclosed_tightly_and_only_simple_ones_have_a_vector() {
    let tiny = |bits: u64| Rational::new(1, 2).pow(bits).unwrap();
    for (seed, side) in [2, 3, 7, 47, 48, 49, 100].into_iter().enumerate() {
        for split in [Rational::ZERO, tiny(100), tiny(40), tiny(22), tiny(1)] {
            for is_complex in [false, true] {
                let lowest = Rational::new(-7, 3);
                let level = |k: usize| &lowest + &if k == 1 { split.clone() } else { Rational::new(k as i64, 5) };
                let levels: Vec<Rational> = (0..side).map(level).collect();
                let spectrum = Sample::with_levels(&levels, seed as u64, is_complex).solved(256);
                let case = format!("{side} rows, split {split}, complex {is_complex}");
                assert!(spectrum.energy().contains(&lowest), "{case}");
                assert!(width_bits(&spectrum.energy()) > 220, "{case}");
                let is_unique = matches!(spectrum.blocks(), [only] if only.ray().is_some());
                assert_eq!(is_unique, !split.is_zero(), "{case}");
            }
        }
    }
}

#[test]
fn a_crowded_level_is_enclosed_without_a_gap() {
    let spectrum = Sample::real(150, |_, _| 1).solved(128);
    assert!(spectrum.energy().contains(&Rational::ZERO) && width_bits(&spectrum.energy()) > 18);
    assert!(spectrum.blocks()[0].obstacle().is_some() && spectrum.blocks()[0].ray().is_none());
}

pub(super) fn ring(side: usize, last: i64) -> Sample {
    Sample::real(side, |j, k| if j.abs_diff(k) == side - 1 { last } else { i64::from(j.abs_diff(k) == 1) })
}

#[test]
fn only_a_block_without_frustration_is_cut_down_to_its_symmetric_sector() {
    let classes = |sample: Sample| sample.solved(64).blocks()[0].sector.sizes.len();
    assert_eq!(classes(ring(10, 1)), 1);
    assert_eq!(classes(ring(10, 0)), 5);
    assert_eq!(classes(ring(9, 1)), 9);
    assert_eq!(classes(ring(10, -1)), 10);
}

#[test]
fn no_bound_passes_an_eigenvalue_whatever_the_guess() {
    // A path of 59 rows has the eigenvalues 2 cos(k pi/60), and 19 of them are below -1.
    let (sample, budget) = (ring(59, 0), Budget::generous());
    let floats = Floats::new(&sample.0, &[RealBall::from_f64(0.5)], &budget);
    let below = |level: f64| (1..60).filter(|&k| (f64::from(k) * std::f64::consts::PI / 60.0).cos() < level).count();
    let (lowest, first) = floats.lowest(&[], |_, _| false).unwrap();
    let (second, wrong) = floats.lowest(std::slice::from_ref(&first), |_, _| false).unwrap();
    for level in [lowest - 1e-9, lowest + 1e-9, (lowest + second) / 2.0, second + 1e-9, -0.49, 0.3] {
        for lifted in [vec![], vec![first.clone()], vec![wrong.clone()], vec![vec![1.0; 59]]] {
            let (count, bound) = floats.count_below(level, &lifted).unwrap();
            assert!(count >= below(bound) && level - bound < 1e-10, "{level}");
        }
        assert!(floats.perron_bound(level, None).unwrap() <= lowest + 1e-14);
        assert!(floats.perron_bound(level, Some(29)).unwrap() <= second + 1e-14);
    }
    assert_eq!(floats.count_below(lowest - 1e-9, &[]).unwrap().0, 0);
    assert_eq!(floats.count_below((lowest + second) / 2.0, &[first]).unwrap().0, 1);
    assert!(floats.count_below((lowest + second) / 2.0, &[wrong]).unwrap().0 > 1);
}

#[test]
fn wide_entries_give_an_energy_that_holds_at_both_ends() {
    let (sample, budget) = (ring(7, 1), Budget::generous());
    for (low, high) in [(99, 101), (50, 150), (-100, 100)] {
        let ball = Ball::real(RealBall::from_bounds(&Rational::new(low, 100), &Rational::new(high, 100), 64));
        let entries = [Entry { ball, kind: 0, is_negated: false }];
        let mut spectrum = Spectrum::new(&sample.0, &entries, &budget).unwrap();
        spectrum.refine(&entries, 64, &budget).unwrap();
        let (least, greatest) = spectrum.energy().bounds_f64();
        for hop in [low, high, (low + high) / 2].map(|hop| hop as f64 / 100.0) {
            let energy = if hop < 0.0 { 2.0 * hop } else { -2.0 * hop * (std::f64::consts::PI / 7.0).cos() };
            assert!(least <= energy && energy <= greatest, "{hop}");
        }
    }
}

#[test]
fn a_hop_of_unknown_sign_or_phase_keeps_every_row() {
    let (sample, budget) = (ring(6, 1), Budget::generous());
    let unsettled = RealBall::one().symmetric();
    for ball in [Ball::real(unsettled.clone()), Ball::new(RealBall::from(-1), unsettled)] {
        let spectrum = Spectrum::new(&sample.0, &[Entry { ball, kind: 0, is_negated: false }], &budget).unwrap();
        assert_eq!(spectrum.blocks()[0].sector.sizes.len(), 6);
    }
}

#[test]
fn an_entry_that_may_be_zero_is_zero_if_its_mirror_image_is() {
    let (sample, budget) = (Sample::real(2, |j, k| [[1, 2], [0, 3]][j][k]), Budget::generous());
    let mut entries = sample.entries(64);
    entries[1].ball = Ball::real(RealBall::one().symmetric());
    assert_eq!(Spectrum::new(&sample.0, &entries, &budget).unwrap().blocks().len(), 2);
}

#[test]
fn a_block_is_dropped_only_for_a_lower_one() {
    // A pair with the hop h and the diagonal d has the energy d - |h|, and a triangle with h > 0 has it too.
    for (shift, sides) in iproduct!([-40, 0, 40], [[2, 2, 2], [3, 2, 3]]) {
        for blocks in [[(0, 5), (1, 6), (-3, 1)], [(9, 9), (-3, 1), (0, 2)], [(-1, 1), (8, 9), (20, 23)]] {
            let owners = (0..3).flat_map(|block| vec![block; sides[block]]).collect_vec();
            let entry = |j: usize, k: usize| match blocks[owners[j]] {
                (diagonal, _) if j == k => diagonal + shift,
                (_, hop) => hop * i64::from(owners[j] == owners[k]),
            };
            let spectrum = Sample::real(owners.len(), entry).solved(64);
            let lowest = blocks.map(|(diagonal, hop)| diagonal + shift - hop).into_iter().min_set();
            assert_eq!(spectrum.blocks().len(), lowest.len(), "{blocks:?}");
            let is_lowest = |energy: &RealBall| energy.contains(&lowest[0].into()) && width_bits(energy) > 40;
            assert!(spectrum.blocks().iter().all(|block| is_lowest(&block.energy)), "{blocks:?}");
        }
    }
}

#[test]
fn levels_are_counted_with_their_repeats() {
    let levels = [-2, -2, 1, 3, 3, 4].map(Rational::from);
    for is_complex in [false, true] {
        let sample = Sample::with_levels(&levels, 1, is_complex);
        let (spectrum, entries) = (sample.solved(128), sample.entries(128));
        for level in -3..=4 {
            let most = spectrum.blocks()[0].most_up_to(&level.into(), &entries, &Budget::generous()).unwrap();
            let count = levels.iter().filter(|&x| *x <= i64::from(level).into()).count();
            // Past the first gap the count may be too high.
            assert!((count..=if level < 0 { count } else { levels.len() }).contains(&most.unwrap()), "{level}");
        }
    }
}

#[test]
fn a_guessed_span_is_independent_and_of_the_lowest_level() {
    let levels = [0, 0, 1, 3].map(Rational::from);
    for is_complex in [false, true] {
        let sample = Sample::with_levels(&levels, 2, is_complex);
        let (spectrum, budget) = (sample.solved(256), Budget::generous());
        let block = &spectrum.blocks()[0];
        assert_eq!(block.rational_span(3, &budget), Ok(None));
        let span = block.rational_span(2, &budget).unwrap().unwrap();
        let parts = span.iter().map(|vector| vector.concat()).collect_vec();
        assert_eq!(span.len(), 2 * block.sector.parts);
        for (own, vector) in span.iter().enumerate() {
            let is_pivot = |k: usize| (0..span.len()).all(|other| parts[other][k] == i64::from(other == own).into());
            assert!((0..8).any(is_pivot), "{span:?}");
            for row in sample.0.rows() {
                let image = row.iter().fold([Rational::ZERO; 2], |[re, im], cell| {
                    let [a, b] = &sample.1[cell.value as usize];
                    let [c, d] = &vector[block.sector.members[cell.column as usize].class as usize];
                    [&re + &(&(a * c) - &(b * d)), &im + &(&(a * d) + &(b * c))]
                });
                assert_eq!(image, [Rational::ZERO; 2]);
            }
        }
    }
}

#[test]
fn only_a_short_fraction_is_guessed() {
    let near = |value: Rational| fraction_in(&RealBall::from_rational(&value, 64));
    assert_eq!(near(Rational::new(-16, 3)), Some(Rational::new(-16, 3)));
    assert_eq!(fraction_in(&RealBall::pi(64)), None);
}
