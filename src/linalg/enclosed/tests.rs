//! Matrices whose answers are known by construction, and members on the edge of their balls.

use super::*;
use crate::number::{Balls, Function, Rational, RealBall};
use fastrand::Rng;
use itertools::iproduct;
use std::num::NonZeroU64;

/// The precision of the references.
const PREC: u32 = 1200;

fn real(value: f64) -> Ball {
    Ball::real(RealBall::from_f64(value))
}

fn complex(re: f64, im: f64) -> Ball {
    Ball::new(RealBall::from_f64(re), RealBall::from_f64(im))
}

fn around(value: f64, radius: f64) -> Ball {
    real(value).add(&Ball::real(RealBall::from_f64(radius).symmetric()), PREC)
}

fn random(rng: &mut Rng, rows: usize, columns: usize, is_complex: bool) -> Matrix<Ball> {
    Matrix::from_fn(rows, columns, |_, _| complex(rng.f64() - 0.5, if is_complex { rng.f64() - 0.5 } else { 0.0 }))
}

fn product(factors: &[&Matrix<Ball>]) -> Matrix<Ball> {
    factors[1..].iter().fold(factors[0].clone(), |all, next| all.mul(next, &Balls(PREC), &Budget::generous()).unwrap())
}

fn adjoint(matrix: &Matrix<Ball>) -> Matrix<Ball> {
    Matrix::from_fn(matrix.columns(), matrix.rows(), |j, k| matrix[(k, j)].conj())
}

fn diagonal(values: &[Ball]) -> Matrix<Ball> {
    Matrix::from_fn(values.len(), values.len(), |j, k| if j == k { values[j].clone() } else { Ball::zero() })
}

/// `1 + factor u v`, for a column and a row.
fn updated(factor: &Ball, u: &Matrix<Ball>, v: &Matrix<Ball>) -> Matrix<Ball> {
    let outer = product(&[u, v]);
    Matrix::from_fn(u.rows(), u.rows(), |j, k| outer[(j, k)].mul(factor, PREC).add(&real(f64::from(j == k)), PREC))
}

/// Two reflections.
fn unitary(rng: &mut Rng, side: usize, is_complex: bool) -> Matrix<Ball> {
    let [a, b] = [(); 2].map(|()| {
        let u = random(rng, side, 1, is_complex);
        updated(&real(-2.0).div(&product(&[&adjoint(&u), &u])[(0, 0)], PREC), &u, &adjoint(&u))
    });
    product(&[&a, &b])
}

/// A matrix that is not normal, and its inverse (Sherman and Morrison).
fn shear(rng: &mut Rng, side: usize, is_complex: bool) -> [Matrix<Ball>; 2] {
    let (u, v) = (random(rng, side, 1, is_complex), random(rng, 1, side, is_complex));
    let scale = real(-1.0).div(&product(&[&v, &u])[(0, 0)].add(&Ball::one(), PREC), PREC);
    [updated(&Ball::one(), &u, &v), updated(&scale, &u, &v)]
}

/// Each ball must meet its reference, and be narrower than `2^-bits` times the largest of those.
#[track_caller]
fn assert_tight(found: &[Ball], truth: &[Ball], bits: u32) {
    let size = truth.iter().map(Ball::log2_upper).max().unwrap();
    assert_eq!(found.len(), truth.len());
    for (found, truth) in found.iter().zip(truth) {
        assert!(found.overlaps(truth), "{found:?} misses {truth:?}");
        assert!(found.sub(truth, 64).log2_upper() <= size - i64::from(bits), "{found:?} lacks {bits} bits");
    }
}

fn balls(values: Vec<RealBall>) -> Vec<Ball> {
    values.into_iter().map(Ball::real).collect()
}

#[test]
fn functions_of_a_matrix_are_those_of_its_eigenvalues() {
    let budget = Budget::generous();
    for (seed, (side, is_complex, bits)) in iproduct!([1, 2, 13], [false, true], [30, 100, 400]).enumerate() {
        let rng = &mut Rng::with_seed(seed as u64);
        let value = |k: usize| complex(k as f64 * 0.7 - 3.0, if is_complex { (k * k % 5) as f64 } else { 0.0 });
        let (values, [there, back]) = (Vec::from_iter((0..side).map(value)), shear(rng, side, is_complex));
        let of = |function: &dyn Fn(&Ball) -> Ball| {
            product(&[&there, &diagonal(&values.iter().map(function).collect::<Vec<_>>()), &back])
        };
        let (matrix, exponent) = (of(&Ball::clone), NonZeroU64::new(37).unwrap());
        for (found, truth) in [
            (inverse(&matrix, bits, &budget), of(&|x| x.inv(PREC))),
            (power(&matrix, exponent, bits, &budget), of(&|x| x.pow_integer(&37.into(), PREC))),
            (exponential(&matrix, bits, &budget), of(&|x| x.apply(Function::Exp, PREC))),
        ] {
            let found = found.unwrap().unwrap();
            assert_tight(found.entries(), truth.entries(), bits - 16);
            assert_eq!(found[(0, 0)].is_real(), !is_complex);
        }
        let truth = values.iter().fold(Ball::one(), |all, value| all.mul(value, PREC));
        assert_tight(&[determinant(&matrix, bits, &budget).unwrap().unwrap()], &[truth], bits - 16);
        assert_tight(&eigenvalues(&matrix, bits, &budget).unwrap().unwrap(), &values, bits - 4);
    }
}

#[test]
fn hilbert_s_matrix_is_inverted_far_beyond_the_reach_of_doubles() {
    let (side, budget) = (30, Budget::generous());
    let hilbert = Matrix::from_fn(side, side, |j, k| Ball::from_rational(&Rational::new(1, (j + k + 1) as i64), PREC));
    let found = inverse(&hilbert, 400, &budget).unwrap().unwrap();
    assert_tight(&found.entries()[..1], &[real(900.0)], 30);
    let truth = crate::linalg::determinant(&Balls(4 * PREC), &hilbert, &budget).unwrap();
    let found = determinant(&hilbert, 400, &budget).unwrap().unwrap();
    assert!(found.overlaps(&truth) && found.accuracy_bits() > 150);
    assert!(inverse(&hilbert, 60, &budget).unwrap().is_none());
}

#[test]
fn a_singular_member_is_never_passed_over() {
    let budget = Budget::generous();
    let cases = [[real(1.0), real(2.0), real(2.0), real(4.0)], [real(1.0), real(1.0), real(1.0), around(1.001, 0.001)]];
    for (entries, bits) in iproduct!(cases, [30, 200]) {
        let matrix = Matrix::new(2, 2, entries.to_vec());
        assert!(
            inverse(&matrix, bits, &budget).unwrap().is_none()
                && determinant(&matrix, bits, &budget).unwrap().is_none()
        );
    }
}

/// The one wide entry moves each answer by about the whole bound, most of all to second order.
#[test]
fn both_ends_of_a_wide_entry_are_held() {
    let (budget, exponent) = (Budget::generous(), NonZeroU64::new(5).unwrap());
    for (radius, side, end) in iproduct!([0.5f64.powi(14) * 0.999, 1e-9], [1, 3], [-1.0, 1.0]) {
        let with = |last: Ball| diagonal(&[&[real(-0.25), real(0.5)][..side - 1], &[last]].concat());
        let (matrix, edge, last) = (with(around(1.0, radius)), real(1.0 + end * radius), (side - 1, side - 1));
        let holds = |found: &Ball, truth: Ball| {
            assert!(found.overlaps(&truth) && found.sub(&truth, 64).magnitude() < (1000.0 * radius).into(), "{found:?}")
        };
        holds(&inverse(&matrix, 80, &budget).unwrap().unwrap()[last], edge.inv(PREC));
        holds(&power(&matrix, exponent, 80, &budget).unwrap().unwrap()[last], edge.pow_integer(&5.into(), PREC));
        holds(&exponential(&matrix, 80, &budget).unwrap().unwrap()[last], edge.apply(Function::Exp, PREC));
        let others = real(if side == 1 { 1.0 } else { -0.125 });
        holds(&determinant(&matrix, 80, &budget).unwrap().unwrap(), edge.mul(&others, PREC));
        holds(&eigenvalues(&matrix, 80, &budget).unwrap().unwrap()[side - 1], edge.clone());
        holds(&balls(hermitian_eigenvalues(&matrix, 80, &budget).unwrap().unwrap())[side - 1], edge.clone());
    }
}

#[test]
fn scales_and_zeros_are_kept() {
    let (budget, scales) = (Budget::generous(), [0, 3000, -700]);
    let entry = |j: usize, k: usize| real(if k < j { 0.0 } else { (2 + j + k) as f64 }).times_two_to(scales[j]);
    let matrix = Matrix::from_fn(3, 3, entry);
    let found = inverse(&matrix, 60, &budget).unwrap().unwrap();
    assert!(found[(2, 0)].is_exact_zero() && found[(0, 2)].accuracy_bits() > 40);
    assert_tight(&[found[(1, 1)].clone()], &[entry(1, 1).inv(PREC)], 40);
    assert_tight(&[determinant(&matrix, 60, &budget).unwrap().unwrap()], &[real(48.0).times_two_to(2300)], 40);
    let cycle = Matrix::from_fn(70, 70, |j, k| real(f64::from((j + 1) % 70 == k)));
    let cube = power(&cycle, NonZeroU64::new(3).unwrap(), 40, &budget).unwrap().unwrap();
    assert!(
        cube.entries().iter().filter(|entry| !entry.is_exact_zero()).count() == 70
            && cube[(68, 1)].overlaps(&real(1.0))
    );
    assert!(!exponential(&cycle, 40, &budget).unwrap().unwrap().entries().iter().any(Ball::is_exact_zero));
}

#[test]
fn repeated_and_nested_levels_are_resolved() {
    let (budget, tiny) = (Budget::generous(), |bits: i64| real(1.0).add(&real(1.0).times_two_to(-bits), PREC));
    let values = [real(0.0), real(0.0), real(1e-40), real(1.0), real(1.0), tiny(250), tiny(100), tiny(45), real(3.0)];
    for (is_complex, bits) in iproduct!([false, true], [40, 300]) {
        let rng = &mut Rng::with_seed(bits.into());
        let u = unitary(rng, 9, is_complex);
        let hermitian = product(&[&u, &diagonal(&values), &adjoint(&u)]);
        assert_tight(&balls(hermitian_eigenvalues(&hermitian, bits, &budget).unwrap().unwrap()), &values, bits - 4);
    }
}

#[test]
fn conjugates_are_ordered_and_other_ties_are_left_open() {
    let budget = Budget::generous();
    let turn = Matrix::new(3, 3, [1.0, -2.0, 0.0, 2.0, 1.0, 0.0, 5.0, 7.0, -4.0].map(real).into());
    let found = eigenvalues(&turn, 90, &budget).unwrap().unwrap();
    assert_tight(&found, &[real(-4.0), complex(1.0, -2.0), complex(1.0, 2.0)], 85);
    assert!(found[0].is_real());
    // The real parts may come in either order.
    let tied = diagonal(&[complex(0.0, 1.0).add(&around(0.0, 1e-9), PREC), complex(0.0, -2.0)]);
    let found = eigenvalues(&tied, 90, &budget).unwrap().unwrap();
    assert!(found.iter().all(|ball| ball.encloses(&complex(0.0, 1.0)) && ball.encloses(&complex(0.0, -2.0))));
    // A Jordan block spreads an error of 1e-12 to its square root.
    let jordan = Matrix::new(2, 2, vec![real(0.0), real(1.0), around(0.0, 1e-12), real(0.0)]);
    let found = eigenvalues(&jordan, 90, &budget).unwrap().unwrap();
    assert!(found[1].overlaps(&real(0.999e-6)) && found[1].overlaps(&complex(0.0, 0.999e-6)));
}
