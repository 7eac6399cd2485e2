//! The arithmetic of signs, cell by cell, against points in the cells.

use super::*;
use crate::number::RealBall;

/// Each cell with some of its points. Those of a quadrant reach close to both its edges.
fn cells() -> Vec<(Signs, Vec<Ball>)> {
    let cell = |re: i8, im: i8| {
        let part = |sign: i8, size: f64| RealBall::from_f64(f64::from(sign) * size);
        let sizes = [(1.0, 1.0), (64.0, 0.5), (0.5, 64.0), (2.0, 1.0), (1.0, 2.0), (0.5, 1.0), (1.0, 0.5)];
        let points = sizes.map(|(a, b)| Ball::new(part(re, a), part(im, b)));
        (Signs::such_that(|a, b| (a, b) == (re, im)), points.into())
    };
    (-1..=1).flat_map(|re| (-1..=1).map(move |im| cell(re, im))).collect()
}

fn signs_of(values: impl Iterator<Item = Ball>) -> Signs {
    values.fold(Signs::NONE, |signs, value| signs | Signs::of_ball(&value))
}

#[test]
fn sums_and_products_lie_in_just_the_cells_given() {
    for (a, left) in cells() {
        for (b, right) in cells() {
            let pairs = || left.iter().flat_map(|x| right.iter().map(move |y| (x, y)));
            assert_eq!(a.add(b), signs_of(pairs().map(|(x, y)| x.add(y, 64))), "{a:?} + {b:?}");
            assert_eq!(a.mul(b), signs_of(pairs().map(|(x, y)| x.mul(y, 64))), "{a:?} * {b:?}");
            assert_eq!(a.meets(b), a == b);
        }
    }
}

#[test]
fn mirrors_and_parts_lie_in_just_the_cells_given() {
    for (cell, points) in cells() {
        let image = |map: fn(&Ball) -> Ball| signs_of(points.iter().map(map));
        assert_eq!(cell.conj(), image(Ball::conj));
        assert_eq!(cell.turned(1), image(|z| Ball::new(z.im().neg(), z.re().clone())));
        assert_eq!(cell.re(), image(|z| Ball::real(z.re().clone())));
        assert_eq!(cell.im(), image(|z| Ball::real(z.im().clone())));
        let is_on_axis = points[0].is_real() || points[0].is_imaginary();
        assert_eq!(
            cell.ray().map(|quarters| cell.turned(-quarters).within(Signs::NONNEGATIVE)),
            is_on_axis.then_some(true)
        );
    }
}

/// Angles are whole numbers, in a unit so fine that every axis which a power can reach is hit exactly.
#[test]
fn powers_lie_in_just_the_cells_given() {
    let cell_at = |angle: i64, quarter: i64| {
        let first = if angle % quarter == 0 { Signs::POSITIVE } else { Signs::such_that(|re, im| re > 0 && im > 0) };
        first.turned(angle.div_euclid(quarter))
    };
    for (numer, denom) in
        (-9..=9).filter(|&numer| numer != 0).flat_map(|numer| (1..=4).map(move |denom| (numer, denom)))
    {
        let exponent = Rational::new(numer, denom);
        let quarter = 4 * numer.abs();
        for (cell, _) in cells().into_iter().filter(|cell| cell.0 != Signs::ZERO) {
            let angles = (1 - 2 * quarter..=2 * quarter).filter(|&angle| cell_at(angle, quarter) == cell);
            let reached = angles.fold(Signs::NONE, |signs, angle| signs | cell_at(angle * numer, quarter * denom));
            assert_eq!(cell.pow(&exponent), reached, "{cell:?}^{exponent}");
        }
        assert_eq!(Signs::ZERO.pow(&exponent), if numer > 0 { Signs::ZERO } else { Signs::NONE });
    }
}
