//! Contraction and the witness search against plain enumeration, and the graphs that other tests share.

use super::*;
use crate::budget::{Budget, Stop};
use crate::number::{Ring, Semiring};
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// Seeded choices.
pub(super) struct Random(TestRng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Random(TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4)))
    }

    /// One generator for each case of a property test. `PROPTEST_CASES` scales their number.
    pub fn cases(usual: u64) -> impl Iterator<Item = Random> {
        (0..usual * u64::from(ProptestConfig::default().cases) / 256).map(Random::new)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.0.next_u64() % bound as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn permutation(&mut self, count: usize) -> Vec<usize> {
        let mut items: Vec<usize> = (0..count).collect();
        (1..count).for_each(|place| items.swap(place, self.below(place + 1)));
        items
    }

    fn subset(&mut self, count: usize, most: usize) -> Vec<usize> {
        self.permutation(count).into_iter().take(self.below(most + 1)).collect()
    }

    pub fn graph(&mut self, most_variables: usize) -> Graph {
        let count = self.below(most_variables + 1);
        Graph {
            sizes: (0..count).map(|_| self.pick(&[1, 2, 2, 2, 3, 3])).collect(),
            scopes: (0..self.below(2 * count + 2)).map(|_| self.subset(count, 3)).collect(),
            open: self.subset(count, 3),
        }
    }

    pub fn tables<T>(&mut self, graph: &Graph, mut entry: impl FnMut(&mut Self) -> T) -> Vec<Vec<T>> {
        graph.scopes.iter().map(|scope| (0..graph.entries(scope)).map(|_| entry(self)).collect()).collect()
    }
}

/// A `side` by `side` lattice with a table on each site, and one on each bond along `directions`.
pub(super) fn lattice(side: usize, size: usize, directions: &[(usize, usize)], periodic: bool) -> Graph {
    let mut scopes = Vec::new();
    for (x, y) in (0..side * side).map(|site| (site / side, site % side)) {
        scopes.push(vec![x * side + y]);
        let ends = directions.iter().map(|(dx, dy)| (x + dx, y + dy)).filter(|&(x, y)| periodic || x.max(y) < side);
        scopes.extend(ends.map(|(u, v)| vec![x * side + y, u % side * side + v % side]));
    }
    Graph { sizes: vec![size; side * side], scopes, open: Vec::new() }
}

pub(super) const SQUARE: &[(usize, usize)] = &[(1, 0), (0, 1)];
pub(super) const TRIANGULAR: &[(usize, usize)] = &[(1, 0), (0, 1), (1, 1)];

/// A ring of `length` variables.
pub(super) fn cycle(length: usize, size: usize) -> Graph {
    let scopes = (0..length).map(|site| vec![site, (site + 1) % length]).collect();
    Graph { sizes: vec![size; length], scopes, open: Vec::new() }
}

/// The sum by its definition.
pub(super) fn enumerate<R: Ring>(ring: &R, graph: &Graph, tables: &[Vec<R::Element>]) -> Vec<R::Element> {
    let mut result = vec![ring.zero(); graph.entries(&graph.open) as usize];
    for code in 0..graph.sizes.iter().product() {
        let values = digits(code, &graph.sizes);
        let place = |scope: &[usize]| scope.iter().fold(0, |place, &v| place * graph.sizes[v] + values[v]);
        let factors = graph.scopes.iter().zip(tables).map(|(scope, table)| &table[place(scope)]);
        let product = factors.fold(ring.one(), |product, factor| ring.mul(&product, factor).unwrap());
        result[place(&graph.open)] = ring.add(&result[place(&graph.open)], &product).unwrap();
    }
    result
}

fn digits(mut code: usize, sizes: &[usize]) -> Vec<usize> {
    let mut digits = vec![0; sizes.len()];
    for (digit, size) in digits.iter_mut().zip(sizes).rev() {
        (*digit, code) = (code % size, code / size);
    }
    digits
}

/// The integers modulo 2^64, with a count of products.
#[derive(Default)]
struct Words(AtomicU64);

impl Semiring for Words {
    type Element = u64;

    fn zero(&self) -> u64 {
        0
    }

    fn one(&self) -> u64 {
        1
    }

    fn add(&self, a: &u64, b: &u64) -> Result<u64, Stop> {
        Ok(a.wrapping_add(*b))
    }

    fn mul(&self, a: &u64, b: &u64) -> Result<u64, Stop> {
        self.0.fetch_add(1, Relaxed);
        Ok(a.wrapping_mul(*b))
    }

    fn is_plainly_zero(&self, a: &u64) -> bool {
        *a == 0
    }
}

impl Ring for Words {
    fn neg(&self, a: &u64) -> u64 {
        a.wrapping_neg()
    }
}

fn run(graph: &Graph, tables: &[Vec<u64>], budget: &Budget) -> Result<Vec<u64>, Stop> {
    contract(&Words::default(), graph, &Plan::search(graph, budget)?, tables, budget)
}

#[track_caller]
fn check(sizes: &[usize], factors: &[(&[usize], &[u64])], open: &[usize], expected: &[u64]) {
    let (scopes, tables): (_, Vec<_>) = factors.iter().map(|(scope, table)| (scope.to_vec(), table.to_vec())).unzip();
    let graph = Graph { sizes: sizes.to_vec(), scopes, open: open.to_vec() };
    assert_eq!(run(&graph, &tables, &Budget::generous()).unwrap(), expected);
}

#[test]
fn random_networks_agree_with_enumeration() {
    for mut random in Random::cases(1000) {
        let graph = random.graph(9);
        let tables = random.tables(&graph, |random| random.below(9) as u64);
        assert_eq!(run(&graph, &tables, &Budget::generous()), Ok(enumerate(&Words::default(), &graph, &tables)));
    }
}

#[test]
fn scalars() {
    check(&[], &[], &[], &[1]);
    check(&[], &[(&[], &[3]), (&[], &[5])], &[], &[15]);
}

#[test]
fn unused_variables_multiply_or_broadcast() {
    check(&[7, 2, 2], &[(&[1], &[1, 2])], &[1, 2], &[7, 7, 14, 14]);
}

#[test]
fn size_one_variables() {
    check(&[1, 2, 1], &[(&[0, 1], &[2, 3]), (&[1, 2, 0], &[5, 7])], &[2], &[31]);
}

#[test]
fn size_zero_variables() {
    check(&[0, 2], &[(&[0, 1], &[])], &[1], &[0, 0]);
    check(&[0, 2], &[(&[1], &[1, 2])], &[0, 1], &[]);
}

#[test]
fn hyperedge() {
    check(&[2], &[(&[0], &[2, 3]), (&[0], &[5, 7]), (&[0], &[1, 2])], &[], &[52]);
}

#[test]
fn outer_product_and_transpose() {
    check(&[2, 3], &[(&[0], &[1, 10]), (&[1], &[1, 2, 3])], &[1, 0], &[1, 10, 2, 20, 3, 30]);
}

#[test]
fn slicing_gives_the_same_sum() {
    let graph = Graph { open: vec![40, 3], ..lattice(9, 2, SQUARE, false) };
    let tables = Random::new(0).tables(&graph, |random| 1 + 2 * random.below(99) as u64);
    let tight = Budget::new(Duration::MAX, 4000);
    assert!(Plan::search(&graph, &tight).unwrap().peak() * 8.0 > 4000.0);
    assert_eq!(run(&graph, &tables, &tight).unwrap(), run(&graph, &tables, &Budget::generous()).unwrap());
}

#[test]
fn hopeless_networks_are_refused() {
    let graph = lattice(60, 2, SQUARE, false);
    let tables = Random::new(0).tables(&graph, |_| 1);
    let refusal = run(&graph, &tables, &Budget::new(Duration::from_secs(600), 1 << 30));
    assert!(matches!(&refusal, Err(Stop::Limit(text)) if text.contains("width")), "{refusal:?}");
    let wide = Graph { sizes: vec![2; 80], scopes: Vec::new(), open: (0..80).collect() };
    assert!(matches!(run(&wide, &[], &Budget::generous()), Err(Stop::Memory(_))));
}

#[test]
fn large_steps_report_progress_and_heed_the_deadline() {
    let graph = lattice(8, 3, TRIANGULAR, false);
    let tables = Random::new(0).tables(&graph, |_| 1);
    let budget = Budget::generous();
    let plan = Plan::search(&graph, &budget).unwrap();
    assert_eq!(contract(&Words::default(), &graph, &plan, &tables, &budget), Ok(vec![3u64.wrapping_pow(64)]));
    assert_eq!(budget.progress() == 1.0, plan.cost() >= 1e6);
    assert!(contract(&Words::default(), &graph, &plan, &tables, &Budget::new(Duration::ZERO, 1 << 30)).is_err());
}

#[test]
fn witnesses_agree_with_enumeration() {
    let ring = Words::default();
    for mut random in Random::cases(1000) {
        let first = random.graph(7);
        let mut second = random.graph(7);
        second.open = (second.sizes.len()..).take(first.open.len()).collect();
        second.sizes.extend(first.open.iter().map(|&variable| first.sizes[variable]));
        second.scopes.push(random.subset(second.sizes.len(), 4));
        let tables = [&first, &second].map(|graph| random.tables(graph, |random| random.below(3) as u64));
        let (a, b) = (enumerate(&ring, &first, &tables[0]), enumerate(&ring, &second, &tables[1]));
        let sizes: Vec<usize> = first.open.iter().map(|&variable| first.sizes[variable]).collect();
        let expected = (0..a.len()).find(|&place| a[place] + b[place] != 0).map(|code| digits(code, &sizes));
        let networks = [(&first, &tables[0][..]), (&second, &tables[1][..])];
        assert_eq!(first_nonzero(&ring, &networks, |total| Ok(*total != 0), &Budget::generous()), Ok(expected));
    }
}

#[test]
fn a_witness_on_a_chain_takes_nearly_linear_work() {
    let graph = Graph { open: (0..999).collect(), ..cycle(999, 3) };
    // Each value must be one more than the last, and one site must hold 2.
    let mut tables = vec![vec![0, 1, 0, 0, 0, 1, 1, 0, 0]; 999];
    tables[900] = vec![0, 0, 0, 0, 0, 0, 1, 0, 0];
    let ring = Words::default();
    let found = first_nonzero(&ring, &[(&graph, &tables[..])], |total| Ok(*total != 0), &Budget::generous());
    assert_eq!(found, Ok(Some((0..999).map(|site| (site + 2) % 3).collect())));
    assert!(ring.0.load(Relaxed) < 100 * 999);
}
