//! Each arithmetic, at each SIMD width, against plain enumeration.

use super::lanes::{LANES, Lanes, Moduli, PRIME_BITS};
use super::*;
use crate::network::tests::{Random, SQUARE, TRIANGULAR, cycle, enumerate, lattice};
use crate::number::Rational;
use crate::number::cyclotomic::tests::{mul, read, root};
use crate::number::modular::PrimeField;
use crate::number::simd::levels;
use fearless_simd::dispatch;
use std::time::Duration;

fn methods() -> Vec<Method> {
    [Method::Fastest, Method::Vectors].into_iter().chain(levels().into_iter().map(Method::Residues)).collect()
}

fn run(method: Method, graph: &Graph, tables: &[Vec<Cyclotomic>], budget: &Budget) -> Result<Vec<Cyclotomic>, Stop> {
    contract_by(method, graph, &Plan::search(graph, budget)?, &graph.borrow_tables(tables), budget)
}

#[track_caller]
fn check(graph: &Graph, tables: &[Vec<Cyclotomic>], expected: &[Cyclotomic], budget: &Budget) {
    for method in methods() {
        assert_eq!(run(method, graph, tables, budget).as_deref(), Ok(expected), "{method:?} on {graph:?}");
    }
}

/// For networks too large to enumerate. The entrywise routine is itself tested against enumeration.
#[track_caller]
fn check_against_entrywise(graph: &Graph, tables: &[Vec<Cyclotomic>], budget: &Budget) {
    check(graph, tables, &run(Method::Entrywise, graph, tables, &Budget::generous()).unwrap(), budget);
}

fn power_of_two(exponent: usize) -> Rational {
    Rational::from(2).pow(exponent as u64).unwrap()
}

/// Zeros, roots and short sums of them. Some coefficients are fractions, and some are near 2 to the `shift`.
fn number(random: &mut Random, order: i64, shift: usize) -> Cyclotomic {
    (0..random.pick(&[0, 1, 1, 1, 2, 3])).fold(Cyclotomic::zero(), |sum, _| {
        let fraction = Rational::new(random.below(9) as i64 - 4, random.pick(&[1, 1, 1, 2, 3]));
        let coefficient = &(&fraction * &power_of_two(random.pick(&[0, shift]))) + &Rational::ONE;
        sum.add(&root(random.below(120) as i64, order).scale(&coefficient))
    })
}

#[test]
fn random_networks_agree_with_enumeration() {
    let budget = Budget::generous();
    for mut random in Random::cases(400) {
        let (order, shift) = (random.pick(&[1, 3, 4, 5, 7, 9, 16, 24, 60]), random.pick(&[0, 0, 14, 30, 45, 62, 200]));
        let (graph, is_real) = (random.graph(6), random.below(4) == 0);
        let tables = random.tables(&graph, |random| {
            let number = number(random, order, shift);
            if is_real { number.add(&number.conj()) } else { number }
        });
        let expected = enumerate(&Cyclotomics(&budget), &graph, &tables);
        check(&graph, &tables, &expected, &budget);
        let plan = Plan::search(&graph, &budget).unwrap();
        assert_eq!(contract_cyclotomic(&graph, &plan, &tables, &budget), Ok(expected));
    }
}

#[test]
fn degenerate_networks() {
    let budget = Budget::generous();
    let graphs = [
        (vec![], vec![], vec![]),
        (vec![], vec![vec![], vec![]], vec![]),
        (vec![0, 2], vec![vec![0, 1]], vec![1]),
        (vec![0, 2], vec![vec![1]], vec![1, 0]),
        (vec![1, 1], vec![vec![0, 1], vec![1]], vec![0]),
        (vec![7, 2, 3], vec![vec![1]], vec![2, 1]),
        (vec![2, 3], vec![vec![0], vec![1]], vec![1, 0]),
        (vec![5], vec![vec![0]; 9], vec![]),
    ];
    for (sizes, scopes, open) in graphs {
        let graph = Graph { sizes, scopes, open };
        for entry in [|_: &mut Random| Cyclotomic::zero(), |random: &mut Random| number(random, 12, 70)] {
            let tables = Random::new(1).tables(&graph, entry);
            check(&graph, &tables, &enumerate(&Cyclotomics(&budget), &graph, &tables), &budget);
        }
    }
}

/// Equal entries attain the height, so a bound that is one bit short, or a word that wraps, gives a wrong result.
#[test]
fn results_that_attain_the_height() {
    let (graph, budget) = (cycle(2, 2), Budget::generous());
    for unit in ["1", "-1", "E(3)^2", "1 + E(5)", "E(15)^14", "sqrt(5)"].map(read) {
        for bits in 0..150 {
            let (a, b) = (unit.scale(&(&power_of_two(bits) - &Rational::ONE)), read("3"));
            let tables = [vec![a.clone(); 4], vec![b.clone(); 4]];
            check(&graph, &tables, &[mul(&a, &b).scale(&4.into())], &budget);
        }
    }
}

/// Those primes alone would give the other sign, though their product has as many bits as twice the result.
#[test]
fn results_just_past_half_the_product_of_the_first_primes() {
    let graph = Graph { sizes: vec![], scopes: vec![vec![]; 2], open: vec![] };
    for (count, sign) in itertools::iproduct!(1..=3, [1, -1]) {
        let primes = PrimeField::splitting(1, PRIME_BITS).take(count);
        let product = primes.fold(Rational::ONE, |product, field| &product * &(field.prime() as i64).into());
        let past_half = Cyclotomic::from(&(&product + &Rational::ONE) * &Rational::new(sign, 2));
        check(&graph, &[vec![past_half.clone()], vec![Cyclotomic::one()]], &[past_half], &Budget::generous());
    }
}

#[test]
fn coefficients_that_fit_in_words_but_whose_conjugates_do_not() {
    let (graph, budget) = (cycle(2, 2), Budget::generous());
    let tables = vec![vec![read("1 - E(3)").scale(&i64::MAX.into()); 4]; 2];
    check(&graph, &tables, &enumerate(&Cyclotomics(&budget), &graph, &tables), &budget);
}

#[test]
fn lanes_are_exact_on_extreme_residues() {
    let mut random = Random::new(0);
    let largest = PrimeField::splitting(1, PRIME_BITS).next().unwrap().prime() as i64;
    for prime in [largest, (1 << (PRIME_BITS - 1)) + 15] {
        for (count, level) in (0..200).flat_map(|count| levels().into_iter().map(move |level| (count, level))) {
            let signs = random.pick(&[[1, 1], [1, -1], [-1, -1]]);
            let mut residue = |sign: i64| (sign * (prime - random.below(1 << (count % 47)) as i64)) as f64;
            let scalars: Vec<_> = (0..count).map(|_| residue(1)).collect();
            let vectors: Vec<_> = (0..count).map(|k| Lanes([(); LANES].map(|()| residue(signs[k % 2])))).collect();
            let primes = Lanes([prime as f64; LANES]);
            let sums = dispatch!(level, simd => Moduli::new(simd, &primes).combination(&scalars, &vectors));
            for (lane, sum) in sums.0.into_iter().enumerate() {
                let exact: i128 = scalars.iter().zip(&vectors).map(|(&a, b)| a as i128 * b.0[lane] as i128).sum();
                assert!(sum.abs() <= prime as f64 && sum.fract() == 0.0);
                assert_eq!((exact - sum as i128) % i128::from(prime), 0);
            }
        }
    }
}

#[test]
fn lattices() {
    let mut random = Random::new(0);
    for (graph, order) in [(lattice(7, 2, SQUARE, false), 24), (lattice(3, 3, TRIANGULAR, true), 5)] {
        let tables = random.tables(&graph, |random| root(random.below(120) as i64, order));
        check_against_entrywise(&graph, &tables, &Budget::generous());
    }
}

#[test]
fn batched_matrix_products_of_every_depth() {
    for (depth, mut random) in (1..20).chain([33, 70]).zip((0..).map(Random::new)) {
        let sizes = vec![1 + random.below(20), depth, 1 + random.below(9), random.pick(&[1, 3])];
        let graph = Graph { sizes, scopes: vec![vec![0, 3, 1], vec![2, 1, 3]], open: vec![2, 3, 0] };
        let tables = random.tables(&graph, |random| number(random, 12, 20));
        check_against_entrywise(&graph, &tables, &Budget::generous());
    }
}

/// One large table that meets small ones in turn, as the steps of a chain do.
#[test]
fn chains_of_steps_whole_and_in_slices() {
    for mut random in Random::cases(12) {
        let mut graph = Graph::default();
        while graph.sizes.iter().product::<usize>() < 30_000 {
            graph.sizes.push(random.pick(&[2, 2, 2, 3, 5]));
        }
        let mut border = random.permutation(graph.sizes.len());
        graph.scopes.push(border.clone());
        for _ in 0..10 {
            let places = random.permutation(border.len());
            let mut scope: Vec<_> = places[..1 + random.below(3)].iter().map(|&place| border[place]).collect();
            border[places[0]] = graph.sizes.len();
            scope.insert(random.below(2), graph.sizes.len());
            graph.sizes.push(graph.sizes[*scope.iter().find(|&&v| v < graph.sizes.len()).unwrap()]);
            graph.scopes.push(scope);
        }
        graph.open.push(border[0]);
        graph.scopes.push(border);
        let tables = random.tables(&graph, |random| Cyclotomic::from(Rational::from(random.below(99) as i64 - 49)));
        let expected = run(Method::Vectors, &graph, &tables, &Budget::generous());
        for memory in [1 << 30, 200 * (tables[0].len() as u64 + tables[11].len() as u64) / 3] {
            let budget = Budget::new(Duration::MAX, memory + (1 << 16));
            assert_eq!(run(Method::Residues(Level::new()), &graph, &tables, &budget), expected);
        }
    }
}

#[test]
fn threads_do_not_change_the_result() {
    let graph = Graph { open: vec![5], ..lattice(14, 2, SQUARE, false) };
    let tables = Random::new(0).tables(&graph, |random| root(random.below(4) as i64, 4));
    let on = |threads: usize, method: Method| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| run(method, &graph, &tables, &Budget::generous())).unwrap()
    };
    let expected = on(3, Method::Vectors);
    assert!(!expected[0].is_zero());
    assert_eq!([on(1, Method::Fastest), on(3, Method::Fastest)], [expected.clone(), expected]);
}

#[test]
fn slices_give_the_same_sum() {
    let graph = Graph { open: vec![4], ..lattice(6, 3, TRIANGULAR, false) };
    let tables = Random::new(0).tables(&graph, |random| root(random.below(3) as i64, 3).scale(&Rational::new(1, 2)));
    let tight = Budget::new(Duration::MAX, 80_000);
    assert!(Plan::search(&graph, &tight).unwrap().peak() * size_of::<Lanes>() as f64 > 80_000.0);
    check_against_entrywise(&graph, &tables, &tight);
}

#[test]
fn a_plan_too_long_for_the_time_is_refused_with_its_width_and_cost() {
    for side in [45, 90] {
        let graph = lattice(side, 2, SQUARE, false);
        let tables = Random::new(0).tables(&graph, |random| root(random.below(24) as i64, 24));
        let budget = Budget::new(Duration::from_secs(60), 1 << 30);
        let plan = Plan::search(&graph, &budget).unwrap();
        let Err(Stop::Limit(text)) = contract_cyclotomic(&graph, &plan, &tables, &budget) else { panic!("no refusal") };
        assert!(text.contains(&format!("width {:.1}", plan.width())) && text.contains("multiply-adds"), "{text}");
    }
}

#[test]
fn a_short_numerator_over_a_long_denominator() {
    let (graph, entry) = (cycle(2, 2), Cyclotomic::from(power_of_two(70).recip().unwrap()));
    let expected = mul(&entry, &entry).scale(&4.into());
    check(&graph, &vec![vec![entry; 4]; 2], &[expected], &Budget::generous());
}

#[test]
fn large_fields_and_long_common_denominators() {
    let (graph, budget) = (cycle(3, 20), Budget::generous());
    let mut count = 1 << 30;
    let harmonic = Random::new(0).tables(&cycle(2, 20), |_| {
        count += 1;
        Cyclotomic::from(Rational::new(1, count))
    });
    check(&cycle(2, 20), &harmonic, &enumerate(&Cyclotomics(&budget), &cycle(2, 20), &harmonic), &budget);
    let roots = Random::new(0).tables(&graph, |random| root(random.below(4) as i64, 1 << 40));
    check(&graph, &roots, &enumerate(&Cyclotomics(&budget), &graph, &roots), &budget);
}
