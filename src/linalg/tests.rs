use super::division_free::characteristic_polynomial;
use super::*;
use crate::budget::{Budget, Stop};
use crate::number::modular::PrimeField;
use crate::number::{Cyclotomic, Cyclotomics, Rational, Ring, Semiring};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Functions on three points: a ring with zero divisors, which stands for values that depend on a parameter.
struct Triples(PrimeField);

impl Semiring for Triples {
    type Element = [u64; 3];
    fn zero(&self) -> [u64; 3] {
        [0; 3]
    }
    fn one(&self) -> [u64; 3] {
        [1; 3]
    }
    fn add(&self, a: &[u64; 3], b: &[u64; 3]) -> Result<[u64; 3], Stop> {
        Ok([0, 1, 2].map(|k| (a[k] + b[k]) % self.0.prime()))
    }
    fn mul(&self, a: &[u64; 3], b: &[u64; 3]) -> Result<[u64; 3], Stop> {
        Ok([0, 1, 2].map(|k| self.0.product(a[k], b[k])))
    }
    fn is_plainly_zero(&self, a: &[u64; 3]) -> bool {
        *a == [0; 3]
    }
}

impl Ring for Triples {
    fn neg(&self, a: &[u64; 3]) -> [u64; 3] {
        a.map(|a| self.0.neg(&a))
    }
}

impl Field for Triples {
    fn is_zero(&self, a: &[u64; 3]) -> Result<Option<bool>, Stop> {
        Ok(if a.contains(&0) { (*a == [0; 3]).then_some(true) } else { Some(false) })
    }
    fn inv(&self, a: &[u64; 3]) -> Result<[u64; 3], Stop> {
        assert!(!a.contains(&0), "a pivot was not proved non-zero");
        Ok(a.map(|a| self.0.inverse(a)))
    }
}

fn triples() -> Triples {
    Triples(PrimeField::splitting(1, 40).next().unwrap())
}

fn square(side: usize, entries: &[[i64; 3]]) -> Matrix<[u64; 3]> {
    let field = triples().0;
    Matrix::from_fn(side, side, |row, column| entries[row * side + column].map(|x| field.residue(&x.into()).unwrap()))
}

fn at(matrix: &Matrix<[u64; 3]>, point: usize) -> Matrix<u64> {
    Matrix::from_fn(matrix.rows(), matrix.columns(), |row, column| matrix[(row, column)][point])
}

fn matrices() -> impl Strategy<Value = Matrix<[u64; 3]>> {
    let entry =
        || prop_oneof![3 => Just([0; 3]), 3 => (-1..2i64).prop_map(|x| [x; 3]), 1 => [-1..2i64, -1..2i64, -1..2i64]];
    (0..11usize)
        .prop_flat_map(move |side| prop::collection::vec(entry(), side * side).prop_map(move |x| square(side, &x)))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn answers_hold_at_every_point(matrix in matrices()) {
        let (ring, budget, side) = (triples(), Budget::generous(), matrix.rows());
        let ranks = [0, 1, 2].map(|point| rank_bounds(&ring.0, &at(&matrix, point), &budget).unwrap());
        let (lower, upper) = rank_bounds(&ring, &matrix, &budget).unwrap();
        prop_assert!(ranks.iter().all(|rank| rank.0 == rank.1 && (lower..=upper).contains(&rank.0)));
        match inverse(&ring, &matrix, &budget).unwrap() {
            Inverse::Found(found) => prop_assert_eq!(found.mul(&matrix, &ring, &budget), Ok(Matrix::identity(&ring, side))),
            Inverse::Singular => prop_assert!(ranks.iter().all(|rank| rank.0 < side)),
            Inverse::Unknown => prop_assert!(lower < side || side > 8),
        }
        if let Some(vectors) = null_space(&ring, &matrix, &budget).unwrap() {
            let basis = Matrix::new(vectors.len(), side, vectors.concat()).transpose();
            prop_assert!(matrix.mul(&basis, &ring, &budget).unwrap().entries().iter().all(|x| *x == [0; 3]));
            prop_assert!(ranks.iter().all(|rank| rank.0 + vectors.len() == side));
            prop_assert_eq!(rank_bounds(&ring, &basis, &budget).unwrap().0, vectors.len());
        }
    }

    #[test]
    fn determinants_agree(matrix in matrices()) {
        let (ring, budget, side) = (triples(), Budget::generous(), matrix.rows());
        let value = determinant(&ring, &matrix, &budget).unwrap();
        prop_assert_eq!(field_determinant(&ring, &matrix, &budget), Ok(value));
        let scalar = |x| Matrix::from_fn(side, side, |row, column| if row == column { x } else { [0; 3] });
        prop_assert_eq!(adjugate(&ring, &matrix, &budget).unwrap().mul(&matrix, &ring, &budget), Ok(scalar(value)));
        let x = [2, 3, 1000];
        let shifted = Matrix::try_from_fn(side, side, |j, k| ring.add(&scalar(x)[(j, k)], &ring.neg(&matrix[(j, k)])));
        let polynomial = characteristic_polynomial(&ring, &matrix, &budget).unwrap();
        let at_x = polynomial.iter().try_rfold([0; 3], |sum, coefficient| ring.add(&ring.mul(&sum, &x)?, coefficient));
        prop_assert_eq!(at_x, field_determinant(&ring, &shifted.unwrap(), &budget));
    }
}

#[test]
fn minors_decide_where_no_entry_is_a_pivot() {
    let (ring, budget) = (triples(), Budget::generous());
    let (x, below, above) = ([-1, 0, 1], [-2, -1, 0], [0, 1, 2]);
    let unimodular = square(2, &[x, above, below, x]);
    assert_eq!(rank_bounds(&ring, &unimodular, &budget), Ok((2, 2)));
    assert_eq!(inverse(&ring, &unimodular, &budget), Ok(Inverse::Found(square(2, &[x, [0, -1, -2], [2, 1, 0], x]))));
    let singular = square(2, &[x; 4]);
    assert_eq!(rank_bounds(&ring, &singular, &budget), Ok((0, 1)));
    assert_eq!(inverse(&ring, &singular, &budget), Ok(Inverse::Singular));
    assert_eq!(null_space(&ring, &singular, &budget), Ok(None));
    assert_eq!(inverse(&ring, &square(1, &[x]), &budget), Ok(Inverse::Unknown));
}

#[test]
fn zeros_bound_the_rank_where_minors_are_too_many() {
    let (ring, budget) = (triples(), Budget::generous());
    let arrow = Matrix::from_fn(80, 80, |row, column| [0, 0, u64::from(row < 2 || column < 3)]);
    assert_eq!(rank_bounds(&ring, &arrow, &budget), Ok((0, 5)));
    let triangle = Matrix::from_fn(80, 80, |row, column| [0, 0, u64::from(row + column < 80)]);
    assert_eq!(rank_bounds(&ring, &triangle, &budget), Ok((0, 80)));
}

#[test]
fn hilbert_matrix_has_its_known_determinant() {
    let budget = Budget::generous();
    let hilbert = Matrix::from_fn(5, 5, |row, column| Cyclotomic::from(Rational::new(1, (row + column + 1) as i64)));
    let expected = Ok(Rational::new(1, 266_716_800_000).into());
    assert_eq!(determinant(&Cyclotomics(&budget), &hilbert, &budget), expected);
    assert_eq!(cyclotomic_determinant(&hilbert, &budget), expected);
}
