//! Contraction in norm against exact sums, and at the worst case of its bound.

use super::*;
use crate::network::tests::Random;
use crate::number::{RealBall, to_dense};
use certensor_dense::Magnitude;

const EXACT: Balls = Balls(4000);

fn float(random: &mut Random) -> f64 {
    random.below(1 << 53) as f64 / (1u64 << 52) as f64 - 1.0
}

fn real(value: f64) -> Ball {
    Ball::real(RealBall::from_f64(value))
}

fn normed(family: &Family, tables: &[Vec<Ball>], bits: u32) -> Vec<Ball> {
    let budget = Budget::generous();
    let plan = Plan::search(&family.base.graph, &budget).unwrap();
    let source = |table: usize, planes| to_dense([1, 1, tables[table].len()], &tables[table], planes);
    contract_normed(family, &plan, &source, Wish { bits, seconds: f64::INFINITY }, &budget).unwrap().unwrap()
}

fn exact(Addend { graph, tables: numbers }: &Addend, tables: &[Vec<Ball>]) -> Vec<Ball> {
    let (budget, tables) = (Budget::generous(), Vec::from_iter(numbers.iter().map(|&table| &tables[table])));
    contract(&EXACT, graph, &Plan::search(graph, &budget).unwrap(), tables, &budget).unwrap()
}

fn plain(graph: Graph) -> Addend {
    Addend { tables: (0..graph.scopes.len()).collect(), graph }
}

#[test]
fn random_networks_hold_their_exact_sums() {
    for mut random in Random::cases(150) {
        let (graph, is_complex) = (random.graph(7), random.below(2) == 0);
        let tables = random.tables(&graph, |random| match random.below(4) {
            0 => Ball::zero(),
            _ => {
                Ball::new(RealBall::from_f64(float(random)), RealBall::from_f64(float(random) * f64::from(is_complex)))
            }
        });
        if !graph.scopes.is_empty() {
            let addend = plain(graph);
            let (found, truth) = (normed(&Family::of(addend.clone()), &tables, 30), exact(&addend, &tables));
            assert!(found.len() == truth.len() && found.iter().zip(&truth).all(|(a, b)| a.encloses(b)));
        }
    }
}

#[test]
fn variants_add_up_to_the_sum_of_their_networks() {
    let mut gathered = 0;
    for mut random in Random::cases(60) {
        let mut graph = crate::network::tests::cycle(6, 3);
        graph.open = (0..random.below(3)).collect();
        let mut tables = random.tables(&graph, |random| real(float(random)));
        let mut addends = vec![plain(graph); 7];
        for addend in &mut addends {
            for _ in 0..random.below(3) {
                let scope: Vec<usize> = random.permutation(6).into_iter().take(random.below(3)).collect();
                // A factor is added, or takes the place of one with the same variables or with others.
                let (place, kind) = (random.below(6), random.below(3));
                let scope = if kind == 0 { addend.graph.scopes[place].clone() } else { scope };
                tables.push((0..addend.graph.entries(&scope)).map(|_| real(float(&mut random))).collect());
                if kind == 2 {
                    addend.graph.scopes.push(scope);
                    addend.tables.push(tables.len() - 1);
                } else {
                    (addend.graph.scopes[place], addend.tables[place]) = (scope, tables.len() - 1);
                }
            }
        }
        let Some((family, others)) = Family::gather(&addends) else { continue };
        gathered += family.count();
        let members = (0..7).filter(|place| !others.contains(place)).map(|place| exact(&addends[place], &tables));
        let truth = members.reduce(|a, b| a.iter().zip(&b).map(|(a, b)| a.add(b, EXACT.0)).collect()).unwrap();
        for (found, truth) in normed(&family, &tables, 60).iter().zip(&truth) {
            assert!(found.encloses(truth) && found.accuracy_bits() > 40);
        }
    }
    assert!(gathered > 100, "{gathered}");
}

#[test]
fn a_network_that_only_lacks_a_constant_is_left_out_of_the_family() {
    let addend = |scopes: Vec<Vec<usize>>| plain(Graph { sizes: vec![2], scopes, open: vec![] });
    let (scaled, bare) = (addend(vec![vec![0], vec![]]), addend(vec![vec![0]]));
    let (family, others) = Family::gather(&[scaled.clone(), scaled, bare]).unwrap();
    assert_eq!((family.count(), others), (2, vec![2]));
}

/// With every error along the leading singular vectors, the true value lies at the edge of the enclosure.
#[test]
fn aligned_errors_attain_the_radius() {
    let (budget, error) = (Budget::generous(), 0.5f64.powi(10));
    for is_outer in [[false; 3], [true; 3], [false, true, false], [true, false, true]] {
        let products = Products { planes: 2, budget: &budget };
        let pass =
            Pass { sizes: &[4; 3], is_outer: &is_outer, products, cost: 1.0, is_trial: false, is_void: false.into() };
        // Each entry may be off by `error`, so a block by that times the root of its size.
        let table = |scope: [usize; 2]| {
            let radius = scope.iter().fold(error, |radius, &v| radius * if is_outer[v] { 1.0 } else { 2.0 });
            pass.table(&scope, Dense::from_floats([1, 1, 16], &[1.0; 16], None).widened(Magnitude::from(radius)))
        };
        let product = pass.times(&table([0, 1]), &table([1, 2]), &|variable| variable != 1).unwrap();
        let worst = 16.0 * (2.0 * error + error * error);
        for (table, worst) in [(pass.plus(&product, &product), 2.0 * worst), (product, worst)] {
            let radius = table.into_dense().1.radius().to_f64();
            assert!(worst <= radius && radius < 1.001 * worst, "{is_outer:?}: {radius} for {worst}");
        }
    }
}

#[test]
fn a_long_chain_of_signed_matrices_gets_the_bits_that_are_wished() {
    let mut random = Random::new(1);
    let addend = plain(Graph { sizes: vec![6; 201], scopes: (0..200).map(|k| vec![k, k + 1]).collect(), open: vec![] });
    let tables = random.tables(&addend.graph, |random| real(float(random)));
    let found = normed(&Family::of(addend.clone()), &tables, 50).remove(0);
    assert!(found.encloses(&exact(&addend, &tables)[0]) && found.accuracy_bits() >= 48, "{found:?}");
}
