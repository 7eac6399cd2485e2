//! Times planning and exact contraction: `cargo bench --bench contraction [-- part of a name]`.

use certensor::budget::Budget;
use certensor::linalg::{Matrix, cyclotomic_rank};
use certensor::network::{Graph, Plan, contract_balls, contract_cyclotomic, first_nonzero};
use certensor::number::{Cyclotomic, Cyclotomics, Rational};
use std::time::Instant;

#[derive(Default)]
struct Network {
    graph: Graph,
    tables: Vec<Vec<Cyclotomic>>,
}

impl Network {
    fn variables(&mut self, count: usize, size: usize) -> Vec<usize> {
        let first = self.graph.sizes.len();
        self.graph.sizes.resize(first + count, size);
        (first..first + count).collect()
    }

    fn factor<const N: usize>(&mut self, scope: [usize; N], entry: impl Fn([i64; N]) -> Cyclotomic) {
        let sizes = scope.map(|variable| self.graph.sizes[variable]);
        let values = |code: usize| {
            std::array::from_fn(|axis| (code / sizes[axis + 1..].iter().product::<usize>() % sizes[axis]) as i64)
        };
        self.tables.push((0..sizes.iter().product()).map(|code| entry(values(code))).collect());
        self.graph.scopes.push(scope.into());
    }
}

fn root(power: i64, order: i64) -> Cyclotomic {
    Cyclotomic::root_of_unity(&Rational::new(power, order)).unwrap()
}

fn sqrt(numer: i64, denom: i64) -> Cyclotomic {
    Cyclotomic::sqrt(&Rational::new(numer, denom)).unwrap()
}

/// Spins on a square lattice, with bonds along its first `directions` of three.
fn lattice(side: i64, size: usize, directions: usize, periodic: bool, weight: impl Fn(i64) -> Cyclotomic) -> Network {
    let mut network = Network::default();
    network.variables((side * side) as usize, size);
    let site = |x: i64, y: i64| (x % side * side + y % side) as usize;
    for (x, y) in (0..side * side).map(|site| (site / side, site % side)) {
        network.factor([site(x, y)], |[h]| weight((x + 4 * y) % 24 * h));
        let bonds = [(x + 1, y, 3 * x + 5 * y), (x, y + 1, 7 * x + 2 * y), (x + 1, y + 1, x + y)];
        for &(u, v, k) in bonds[..directions].iter().filter(|bond| periodic || bond.0.max(bond.1) < side) {
            network.factor([site(x, y), site(u, v)], |[g, h]| weight((1 + k % 11) * g * h));
        }
    }
    network
}

/// Spins on the union of `degree` random matchings.
fn regular(count: usize, degree: usize) -> Network {
    let (mut network, mut state) = (Network::default(), 1u64);
    let mut spins = network.variables(count, 2);
    for _ in 0..degree {
        for place in 1..count {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            spins.swap(place, (state >> 33) as usize % (place + 1));
        }
        for (k, pair) in (0..).zip(spins.chunks(2)) {
            network.factor([pair[0], pair[1]], |[g, h]| root((1 + k % 11) * g * h + g, 24));
        }
    }
    network
}

/// The sum over all configurations of the product of two amplitudes of the AKLT ring, each an RBM or an MPS.
fn ring(length: usize, rbms: usize) -> Network {
    let mut network = Network::default();
    let s = network.variables(length, 3);
    for copy in 0..2 {
        let phase = |twelfths: i64| root(if copy == 0 { twelfths } else { -twelfths }, 24);
        if copy < rbms {
            let [a, b, l, h, g] = [2, 2, 2, 3, 2].map(|size| network.variables(length, size));
            for k in 0..length {
                network.factor([l[k], b[k]], |[l, b]| phase(6 * l * (2 * b - 1)));
                network.factor([l[k], a[(k + 1) % length]], |[l, a]| phase(6 * l * (2 * a - 1)));
                network.factor([b[k]], |[b]| phase(6 * (2 * b - 1)));
                network.factor([h[k], s[k]], |[h, s]| phase(-8 * (h - 1) * (s - 1)));
                for (x, sign) in [(a[k], 1), (b[k], -1)] {
                    network.factor([h[k], x], |[h, x]| phase(4 * (h - 1) * (2 * x - 1)));
                    network.factor([g[k], x], |[g, x]| phase(sign * 3 * (2 * g - 1) * (2 * x - 1) / 2));
                }
            }
        } else {
            let bond = network.variables(length, 2);
            for k in 0..length {
                network.factor([s[k], bond[k], bond[(k + 1) % length]], |values| match values {
                    [0, 0, 1] => sqrt(2, 3),
                    [1, 0, 0] => sqrt(1, 3).neg(),
                    [1, 1, 1] => sqrt(1, 3),
                    [2, 1, 0] => sqrt(2, 3).neg(),
                    _ => Cyclotomic::zero(),
                });
            }
        }
    }
    network
}

fn product(side: usize) -> Network {
    let graph = Graph { sizes: vec![side, side / 2, side], scopes: Vec::new(), open: vec![0, 2] };
    let mut network = Network { graph, tables: Vec::new() };
    network.factor([0, 1], |[j, r]| root(j * j * r + 3 * j * r * r + j, 60).scale(&(1 + j * r % 7).into()));
    network.factor([1, 2], |[r, k]| {
        root(7 * k * r * r * r + k * k * r + 2 * k, 60).scale(&(1 + (k + r * r * k * k) % 11).into())
    });
    network
}

fn main() {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let roots = |order| move |k| root(k, order);
    let square = |weight: fn(i64) -> Cyclotomic| lattice(18, 2, 2, false, weight);
    let cases: &[(&str, &dyn Fn() -> Network)] = &[
        ("square 18, 24th roots", &|| square(|k| root(k, 24))),
        ("square 18, 5th roots", &|| square(|k| root(k, 5))),
        ("square 18, 16th roots", &|| square(|k| root(k, 16))),
        ("square 18, 60th roots", &|| square(|k| root(k, 60))),
        ("square 18, integers", &|| square(|k| Rational::from(1 + k).into())),
        ("square 18, fractions", &|| square(|k| Rational::new(1 + k % 5, 1 + k % 3).into())),
        ("square 18, sums of roots", &|| square(|k| root(k, 24).add(&root(5 * k, 24)))),
        ("square 18, square roots", &|| square(|k| sqrt(1 + k % 5, 1))),
        ("square 22, 24th roots", &|| lattice(22, 2, 2, false, roots(24))),
        ("square 11, three values", &|| lattice(11, 3, 2, false, roots(24))),
        ("triangular 16", &|| lattice(16, 2, 3, false, roots(24))),
        ("periodic 10", &|| lattice(10, 2, 2, true, roots(24))),
        ("3-regular 130", &|| regular(130, 3)),
        ("3-regular 160", &|| regular(160, 3)),
        ("5-regular 70", &|| regular(70, 5)),
        ("small square 2", &|| lattice(2, 2, 2, false, roots(24))),
        ("small square 8", &|| lattice(8, 2, 2, false, roots(24))),
        ("ring 18, RBM with RBM", &|| ring(18, 2)),
        ("ring 18, RBM with MPS", &|| ring(18, 1)),
        ("ring 100", &|| ring(100, 2)),
        ("ring 1000", &|| ring(1000, 2)),
        ("product 128", &|| product(128)),
    ];
    let budget = &Budget::generous();
    for (name, build) in cases.iter().filter(|case| case.0.contains(&filter)) {
        let Network { graph, tables } = build();
        let (planning, plan) = best_time(|| Plan::search(&graph, budget).unwrap());
        let (running, result) = best_time(|| contract_cyclotomic(&graph, &plan, &tables, budget).unwrap());
        println!("{name:26} plan {planning:9.3} ms, run {running:9.3} ms  {plan}, {} bits", result[0].bits());
        if let [rows, columns] = graph.open[..] {
            let matrix = Matrix::new(graph.sizes[rows], graph.sizes[columns], result);
            let (time, rank) = best_time(|| cyclotomic_rank(&matrix, budget).unwrap());
            println!("{name:26} rank {time:9.3} ms  {rank}");
        } else if name.ends_with("18, 24th roots") || name.ends_with("fractions") {
            let enclose = |table: &Vec<Cyclotomic>| table.iter().map(|number| number.enclose(128)).collect();
            let balls: Vec<Vec<_>> = tables.iter().map(enclose).collect();
            let (time, _) = best_time(|| contract_balls(128, &graph, &plan, &balls, budget).unwrap());
            println!("{name:26} balls {time:8.3} ms");
        } else if name.starts_with("ring") && !name.ends_with("MPS") {
            let visible = Graph { open: (0..graph.sizes.len() / 11).collect(), ..graph };
            let (networks, is_nonzero) = ([(&visible, &tables[..])], |total: &Cyclotomic| Ok(!total.is_zero()));
            let (time, _) = best_time(|| first_nonzero(&Cyclotomics(budget), &networks, is_nonzero, budget).unwrap());
            println!("{name:26} witness {time:6.3} ms");
        }
    }
}

/// The least time, in milliseconds, of the runs that start within half a second, and the result.
fn best_time<T>(run: impl Fn() -> T) -> (f64, T) {
    let (begun, mut best) = (Instant::now(), f64::MAX);
    loop {
        let start = Instant::now();
        let result = run();
        best = best.min(1e3 * start.elapsed().as_secs_f64());
        if begun.elapsed().as_secs_f64() > 0.5 {
            return (best, result);
        }
    }
}
