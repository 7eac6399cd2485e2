use super::echelon::Echelon;
use super::integral::Integral;
use super::kernel::{Grid, Kernel, PRIME_BITS};
use super::*;
use crate::linalg::{field_determinant, rank_bounds};
use crate::number::cyclotomic::tests::{mul, read, root};
use crate::number::simd::levels;
use crate::number::{Cyclotomics, Rational};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

/// An arbitrary but fixed integer of modulus at most `bound`.
fn noise(key: impl Hash, bound: i64) -> i64 {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    (hasher.finish() % (2 * bound as u64 + 1)) as i64 - bound
}

fn integer(value: i64) -> Cyclotomic {
    Rational::from(value).into()
}

/// Entries are sums of two roots, with numerators up to `bound` over 1 or 3.
fn random(rows: usize, columns: usize, order: i64, bound: i64, seed: u32) -> Matrix<Cyclotomic> {
    Matrix::from_fn(rows, columns, |row, column| {
        let draw = |tag: i64, bound| noise((seed, row, column, tag), bound);
        let term = |tag| root(draw(tag, order), order).scale(&Rational::new(draw(-tag, bound), tag));
        term(1).add(&term(3))
    })
}

fn product(a: &Matrix<Cyclotomic>, b: &Matrix<Cyclotomic>) -> Matrix<Cyclotomic> {
    let budget = Budget::generous();
    a.mul(b, &Cyclotomics(&budget), &budget).unwrap()
}

fn rank(matrix: &Matrix<Cyclotomic>) -> usize {
    cyclotomic_rank(matrix, &Budget::generous()).unwrap()
}

fn diagonal(entries: &[Cyclotomic]) -> Matrix<Cyclotomic> {
    Matrix::from_fn(entries.len(), entries.len(), |j, k| if j == k { entries[j].clone() } else { integer(0) })
}

fn first_primes(order: u64, count: usize) -> impl Iterator<Item = Cyclotomic> {
    PrimeField::splitting(order, PRIME_BITS).take(count).map(|field| integer(field.prime() as i64))
}

#[track_caller]
fn agrees_with_elimination(matrix: &Matrix<Cyclotomic>) {
    let budget = Budget::generous();
    let field = Cyclotomics(&budget);
    assert_eq!(rank(matrix), rank_bounds(&field, matrix, &budget).unwrap().0);
    if matrix.rows() == matrix.columns() {
        let determinant = field_determinant(&field, matrix, &budget).unwrap();
        assert_eq!(cyclotomic_determinant(matrix, &budget).unwrap(), determinant);
        let identity = cyclotomic_inverse(matrix, &budget).unwrap().map(|inverse| product(&inverse, matrix));
        assert_eq!(identity, (!determinant.is_zero()).then(|| Matrix::identity(&field, matrix.rows())));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn random_products_agree_with_elimination(
        (rows, inner, extra) in (0..8usize, 0..10usize, prop::sample::select(vec![0, 0, 0, 1, 5])),
        order in prop::sample::select(vec![1, 1, 3, 4, 5, 8, 9, 12]),
        bound in prop::sample::select(vec![1, 1, 5, 1 << 12, 1 << 40]),
        seed: u32,
    ) {
        let left = random(rows, inner, order, bound, seed);
        agrees_with_elimination(&product(&left, &random(inner, rows + extra, order, 1, !seed)));
    }
}

fn kernels(budget: &Budget) -> impl Iterator<Item = Kernel<'_>> {
    let primes = PrimeField::splitting(1, PRIME_BITS).take(1).chain(PrimeField::splitting(1, 7).last());
    primes.flat_map(move |field| {
        levels().into_iter().map(move |level| {
            let mut kernel = Kernel::new(field, true, budget);
            kernel.level = level;
            kernel
        })
    })
}

#[test]
fn the_largest_residues_multiply_exactly_at_every_level() {
    let (budget, large, depth) = (Budget::generous(), (1 << 23) - 1, 300);
    for kernel in kernels(&budget) {
        for rows in 1..=13 {
            let (mut target, left) = (vec![-large as f64; rows * 8], vec![large as f64; rows * depth]);
            kernel.subtract_product(&mut target, &left, &vec![large as f64; depth * 8], 8, 0..8).unwrap();
            let expected = kernel.field.residue(&(-large - depth as i64 * large * large).into()).unwrap();
            assert!(target.iter().all(|&residue| kernel.element(residue) == expected));
        }
    }
}

#[test]
fn echelon_forms_are_right_at_every_level() {
    let budget = Budget::generous();
    for (kernel, seed) in kernels(&budget).zip(0..) {
        for (rows, columns, inner) in [(1, 1, 1), (9, 9, 20), (23, 41, 7), (50, 17, 30), (70, 70, 33), (45, 45, 200)] {
            let field = kernel.field;
            // Mostly zeros, so that columns must be swapped and rows passed over.
            let entry = |j, k| field.residue(&(noise((seed, j, k), 1 << 30) * (noise((j, k), 5) / 5)).into()).unwrap();
            let right = Matrix::from_fn(inner, columns, |j, k| entry(j + rows, k));
            let matrix = Matrix::from_fn(rows, inner, entry).mul(&right, &field, &budget).unwrap();
            let mut grid = Grid::zeros(rows, columns, &budget).unwrap();
            for (place, &entry) in matrix.entries().iter().enumerate() {
                grid[place / columns * Grid::stride(columns) + place % columns] = kernel.reduce(entry as f64);
            }
            let echelon = Echelon::new(kernel, &mut grid, columns, columns).unwrap();
            assert_eq!(echelon.rank, rank_bounds(&field, &matrix, &budget).unwrap().0);
            if rows == columns {
                assert_eq!(Ok(echelon.determinant()), field_determinant(&field, &matrix, &budget));
            }
            let ((pivots, solution), all) = (echelon.solution(), (0..rows).collect::<Vec<_>>());
            let others: Vec<_> = (0..columns).filter(|column| !pivots.contains(column)).collect();
            let solution =
                Matrix::new(pivots.len(), others.len(), solution.iter().map(|&x| kernel.element(x)).collect());
            assert_eq!(matrix.select(&all, &pivots).mul(&solution, &field, &budget), Ok(matrix.select(&all, &others)));
        }
    }
}

/// The determinant is the product of the first primes and equals Hadamard's bound, so one prime fewer would err.
#[test]
fn ranks_that_drop_modulo_the_first_primes() {
    for order in [1, 4, 5, 60] {
        for count in [1, 2, 5, 40] {
            let mut entries: Vec<_> = first_primes(order, count).chain([1, 1, 1, 1].map(integer)).collect();
            entries.push(root(1, order as i64));
            agrees_with_elimination(&diagonal(&entries));
            let reciprocals = entries.iter().map(|entry| entry.inv(&Budget::generous()).unwrap().unwrap());
            agrees_with_elimination(&diagonal(&reciprocals.collect::<Vec<_>>()));
            let multiple = first_primes(order, count).fold(integer(1), |all, prime| mul(&all, &prime));
            let core = diagonal(&[multiple.clone(), integer(1), multiple.neg(), integer(0), integer(1), integer(2)]);
            let [left, right] = [1, 2].map(|seed| random(6, 6, order as i64, 9, seed));
            assert_eq!(rank(&product(&product(&left, &core), &right)), 5);
        }
    }
}

#[test]
fn a_matrix_that_vanishes_modulo_the_first_primes_has_its_rank() {
    for count in [1, 2, 3] {
        let multiple = first_primes(1, count).fold(integer(1), |all, prime| mul(&all, &prime));
        assert_eq!(rank(&diagonal(&vec![multiple; 4])), 4);
    }
}

/// Those primes alone would give a determinant of the other sign.
#[test]
fn determinants_just_past_half_the_product_of_the_first_primes() {
    for (count, sign) in itertools::iproduct!([1, 2, 9], [1, -1]) {
        let product = first_primes(1, count).fold(integer(1), |all, prime| mul(&all, &prime));
        let past_half = product.add(&integer(1)).scale(&Rational::new(sign, 2));
        agrees_with_elimination(&diagonal(&[past_half, integer(1), integer(1), integer(1), integer(1)]));
    }
}

/// All conjugates of a square root times a root of unity have one modulus, and for some root the bound is exact.
#[test]
fn heights_are_attained_by_square_roots() {
    let (budget, radicands) = (Budget::generous(), [1i64, -1, 2, -3, 5, -15, -35, 6]);
    for (radicand, scale, size) in itertools::iproduct!(radicands, [1000, -(1i64 << 40)], 1..=3) {
        let surd = Cyclotomic::sqrt(&radicand.into()).unwrap().scale(&scale.into());
        let (order, power) = (surd.conductor(), |base: Integer| rug::ops::Pow::pow(base.square(), size as u32));
        let heights = |matrix| Integral::new(&matrix, order, &budget).unwrap().heights;
        let thrice = |entry: Cyclotomic| heights(diagonal(&vec![entry; 3]));
        let turned = (0..order as i64).map(|k| thrice(mul(&surd, &root(k, order as i64))).vanishing_bound(size));
        assert_eq!(turned.min(), Some((power(scale.into()) * radicand.abs().pow(size as u32)).sqrt()), "{surd}");

        let length: Integer = surd.coefficients().map(|value| Integer::from(value.to_i64().unwrap().abs())).sum();
        assert_eq!(heights(Matrix::from_fn(2, 7, |_, _| surd.clone())).row_length_bound(), length.clone() * 7);
        assert_eq!(thrice(surd).coefficient_bound(size), (power(length) * order).sqrt());
    }
}

#[test]
fn short_and_long_coefficients_add_up_in_a_length() {
    let matrix = Matrix::new(1, 1, vec![read("1000 - 100000000*i")]);
    assert_eq!(Integral::new(&matrix, 4, &Budget::generous()).unwrap().heights.row_length_bound(), 100_001_000);
}

/// A Gaussian prime vanishes under one of the two embeddings, so its size is only the root of the prime's.
#[test]
fn ranks_that_drop_under_one_embedding_of_each_prime() {
    let factor = |field: PrimeField| {
        let (p, w) = (field.prime(), field.root_of_unity(4));
        let b = (1..)
            .find(|&b| (field.product(p - w, b).pow(2) + b * b).is_multiple_of(p) && field.product(p - w, b) < 1 << 13);
        b.map(|b| integer(field.product(p - w, b) as i64).add(&Cyclotomic::i().scale(&(b as i64).into()))).unwrap()
    };
    let factors: Vec<_> = PrimeField::splitting(4, PRIME_BITS).take(12).map(factor).collect();
    agrees_with_elimination(&diagonal(&factors));
    agrees_with_elimination(&diagonal(&factors.iter().map(Cyclotomic::conj).collect::<Vec<_>>()));
}

#[test]
fn a_relation_that_holds_only_modulo_the_first_primes_is_not_believed() {
    let side = 40;
    for order in [1, 3] {
        let multiple = first_primes(order, 8).fold(integer(1), |all, prime| mul(&all, &prime));
        let mut matrix = random(side, side, order as i64, 1 << 40, 7);
        (0..side).for_each(|row| matrix[(row, 9)] = matrix[(row, 3)].scale(&Rational::new(2, 7)));
        assert_eq!([rank(&matrix), rank(&matrix.transpose())], [side - 1; 2]);
        matrix[(5, 9)] = matrix[(5, 9)].add(&multiple);
        assert_eq!([rank(&matrix), rank(&matrix.transpose())], [side; 2]);
        let noise = random(6, 6, order as i64, 5, 8);
        let near_one = |j, k| mul(&noise[(j, k)], &multiple).add(&integer((j == k).into()));
        agrees_with_elimination(&Matrix::from_fn(6, 6, near_one));
    }
}

#[test]
fn square_roots_need_few_embeddings() {
    let surds = ["sqrt(2)", "sqrt(3)", "1 + sqrt(5)", "sqrt(7)/2", "1", "-2"].map(read);
    let mut embeddings = Embeddings::all(840);
    embeddings.merge(&surds, &Budget::generous()).unwrap();
    assert_eq!((embeddings.exponents.len(), embeddings.degree()), (16, 192));
    let entry = |j: usize, k: usize| surds[(j * j + k) % 6].scale(&noise((j, k), 1 << 30).into());
    let mut matrix = Matrix::from_fn(5, 5, entry);
    agrees_with_elimination(&matrix);
    (0..5).for_each(|row| matrix[(row, 4)] = mul(&matrix[(row, 0)], &surds[2]));
    assert_eq!(rank(&matrix), 4);
}

#[test]
fn fourier_matrices_invert() {
    for side in [7, 16, 30] {
        let fourier = Matrix::from_fn(side, side, |j, k| root((j * k) as i64, side as i64));
        let expected = Matrix::from_fn(side, side, |j, k| fourier[(j, k)].conj().scale(&Rational::new(1, side as i64)));
        assert_eq!(cyclotomic_inverse(&fourier, &Budget::generous()), Ok(Some(expected)));
    }
}

#[test]
fn fields_and_numbers_too_large_for_short_primes() {
    let long = Cyclotomic::from(Rational::from(3).pow(100_000).unwrap());
    for (order, scale) in [(1 << 40, integer(1)), (1, long)] {
        let mut left = random(4, 3, order, 9, 1);
        left[(0, 0)] = scale;
        assert_eq!(rank(&product(&left, &random(3, 4, order, 9, 2))), 3);
    }
    assert_eq!(rank(&random(30, 30, 1 << 40, 9, 3)), 30);
    let wide = random(5, 5, 1 << 40, 9, 4);
    let determinants = [wide.transpose(), wide].map(|matrix| cyclotomic_determinant(&matrix, &Budget::generous()));
    assert!(determinants[0].is_ok() && determinants[0] == determinants[1]);
}

#[test]
fn large_ranks_are_the_same_on_any_number_of_threads() {
    let matrix = product(&random(70, 21, 12, 9, 1), &random(21, 90, 12, 9, 2));
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert_eq!(pool.install(|| rank(&matrix)), 21);
        assert_eq!(pool.install(|| rank(&random(400, 400, 1, 9, 3))), 400);
    }
    assert_eq!(cyclotomic_rank(&matrix, &Budget::new(Duration::ZERO, 1 << 30)), Err(Stop::Time));
    assert!(matches!(cyclotomic_rank(&matrix, &Budget::new(Duration::MAX, 1 << 12)), Err(Stop::Memory(_))));
}
