//! Discs hold the exact result, and hold it tightly.

use super::*;
use crate::network::contract_cyclotomic;
use crate::network::tests::{Random, SQUARE, cycle, lattice};
use crate::number::simd::levels;
use crate::number::{Cyclotomic, Rational, RealBall};
use std::time::Duration;

/// A number `a + b i` as a ball.
fn ball(number: &Cyclotomic, precision: u32) -> Ball {
    let part = |is_real: bool| {
        let term = number.terms().find(|term| term.0.is_zero() == is_real);
        term.map_or(RealBall::zero(), |term| RealBall::from_rational(term.1, precision))
    };
    Ball::new(part(true), part(false))
}

fn balls(tables: &[Vec<Cyclotomic>], precision: u32) -> Vec<Vec<Ball>> {
    tables.iter().map(|table| table.iter().map(|number| ball(number, precision)).collect()).collect()
}

/// The enclosures, once they are seen to hold the exact results and to be the same at every level.
#[track_caller]
fn check(graph: &Graph, tables: &[Vec<Cyclotomic>], precision: u32, budget: &Budget) -> Vec<Ball> {
    let (plan, balls) = (Plan::search(graph, budget).unwrap(), balls(tables, precision));
    let run = |level| contract_discs(level, graph, &plan, &graph.borrow_tables(&balls), budget).unwrap().unwrap();
    let results = run(Level::new());
    for (result, exact) in results.iter().zip(contract_cyclotomic(graph, &plan, tables, &Budget::generous()).unwrap()) {
        assert!(result.encloses(&ball(&exact, 4096)), "{result:?} misses {exact:?} on {graph:?}");
    }
    for other in levels().into_iter().map(run) {
        assert!(other.iter().zip(&results).all(|(a, b)| a.encloses(b) && b.encloses(a)));
    }
    results
}

fn fraction(random: &mut Random, shifts: &[u64]) -> Rational {
    let denominator = &Rational::from(2).pow(random.pick(shifts)).unwrap() * &random.pick(&[1, 3, 7]).into();
    &Rational::from(1 + random.below(1 << 60) as i64) / &denominator
}

#[test]
fn random_networks_are_enclosed_through_cancellation_and_underflow() {
    for mut random in Random::cases(400) {
        let shifts = random.pick(&[&[0][..], &[0, 50], &[300, 800], &[0, 520, 1030, 1100]]);
        let (graph, parts, precision) = (random.graph(7), 1 + random.below(2), random.pick(&[40, 128, 128]));
        let tables = random.tables(&graph, |random| {
            [Cyclotomic::one(), Cyclotomic::i()][..parts].iter().fold(Cyclotomic::zero(), |sum, unit| {
                sum.add(&unit.scale(&fraction(random, shifts)).scale(&random.pick(&[0, 1, 1, -1, -1]).into()))
            })
        });
        let results = check(&graph, &tables, precision, &Budget::generous());
        assert!(parts == 2 || results.iter().all(Ball::is_real));
    }
}

#[test]
fn positive_weights_keep_most_bits_at_any_scale_and_in_slices() {
    let (roomy, tight) = (Budget::generous(), Budget::new(Duration::MAX, 6000));
    let long_sum = Graph { sizes: vec![5000], scopes: vec![vec![0]; 2], open: Vec::new() };
    for (graph, budget) in [(lattice(7, 2, SQUARE, false), &tight), (cycle(500, 3), &roomy), (long_sum, &roomy)] {
        let tables = Random::new(0).tables(&graph, |random| Cyclotomic::from(fraction(random, &[0, 9])));
        assert!(check(&graph, &tables, 128, budget)[0].accuracy_bits() >= 80);
    }
}

#[test]
fn a_long_chain_leaves_the_range_of_doubles_both_ways() {
    let graph = cycle(1500, 2);
    for entries in [[99, 99, 99, 99], [1, 64, 1, 1]] {
        let table = entries.map(|entry| Cyclotomic::from(Rational::new(entry, 100))).to_vec();
        assert!(check(&graph, &vec![table; 1500], 128, &Budget::generous())[0].accuracy_bits() >= 80);
    }
}

#[test]
fn sums_of_zeros_stay_exact() {
    let graph = Graph { open: vec![0], ..cycle(3, 2) };
    let tables = vec![[0, 1, 1, 0].map(|entry| Cyclotomic::from(Rational::new(entry, 3))).to_vec(); 3];
    assert!(check(&graph, &tables, 128, &Budget::generous()).iter().all(Ball::is_exact_zero));
}

#[test]
fn high_precision_and_wide_or_unknown_balls_are_left_to_mpfr() {
    let (graph, budget) = (lattice(10, 2, SQUARE, false), Budget::generous());
    let plan = Plan::search(&graph, &budget).unwrap();
    let mut tables = balls(&Random::new(0).tables(&graph, |random| Cyclotomic::from(fraction(random, &[0]))), 256);
    let run = |precision, tables: &[Vec<Ball>]| contract_balls(precision, &graph, &plan, tables, &budget).unwrap();
    assert!((80..106).contains(&run(128, &tables)[0].accuracy_bits()));
    assert!(run(256, &tables)[0].accuracy_bits() > 200);
    tables[0].fill(Ball::real(RealBall::from_bounds(&1.into(), &9.into(), 64)));
    assert!(run(128, &tables)[0].re().is_positive());
    tables[0][0] = Ball::unknown();
    assert!(!run(128, &tables)[0].is_finite());
}
