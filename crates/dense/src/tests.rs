//! Every operation against exact fractions.

use crate::*;
use fastrand::Rng;
use num_complex::Complex64;
use rug::Rational;

/// The real and the imaginary part of each entry.
type Exact = Vec<[Rational; 2]>;

fn shifted(value: f64, exponent: i64) -> Rational {
    Rational::from_f64(value).unwrap() << exponent as i32
}

fn exact_magnitude(magnitude: Magnitude) -> Rational {
    let (fraction, exponent) = magnitude.parts();
    shifted(fraction, exponent)
}

fn centre(dense: &Dense) -> Exact {
    let (planes, exponent) = dense.planes();
    assert!(planes.iter().flatten().all(|x| x.abs() <= 2097153.0), "the planes are not carried");
    assert!(planes.iter().rev().skip(1).flatten().all(|x| x.fract() == 0.0), "a digit is no integer");
    let part = |place: usize| {
        let digits =
            planes.iter().zip(0..).filter_map(|(plane, k)| Some(shifted(*plane.get(place)?, exponent - 22 * k)));
        digits.sum::<Rational>()
    };
    (0..dense.size()).map(|place| [part(place), part(dense.size() + place)]).collect()
}

fn product(a: &Exact, b: &Exact, [stack, rows, terms]: [usize; 3], columns: usize) -> Exact {
    let entry = |place: usize| {
        let (row, column) = (place / columns, place % columns);
        (0..terms).fold([Rational::new(), Rational::new()], |[re, im], k| {
            let ([p, q], [r, s]) = (a[row * terms + k].clone(), &b[(row / rows * terms + k) * columns + column]);
            [re + p.clone() * r - q.clone() * s, im + p * s + q * r]
        })
    };
    (0..stack * rows * columns).map(entry).collect()
}

/// Asserts that `found` holds `truth`, and returns the share of its radius that the distance takes.
#[track_caller]
fn share_taken(found: &Dense, truth: &Exact) -> f64 {
    let pairs = centre(found).into_iter().flatten().zip(truth.iter().flatten());
    let distance: Rational = pairs.map(|(a, b)| (a - b).square()).sum();
    let radius = exact_magnitude(found.radius()).square();
    assert!(distance <= radius, "the radius is too small, in the shape {:?}", found.shape());
    if distance == 0 { 0.0 } else { (distance / radius).to_f64().sqrt() }
}

fn random(rng: &mut Rng, shape: [usize; 3], is_complex: bool) -> Dense {
    let size = shape.iter().product::<usize>() * (1 + usize::from(is_complex));
    let planes = match rng.usize(..4) {
        0 => vec![(0..size).map(|_| (rng.f64() - 0.5) * 2f64.powi(rng.i32(-30..30))).collect()],
        1 => vec![(0..size).map(|_| rng.i32(-1..2).into()).collect()],
        _ => (0..rng.usize(2..9)).map(|_| (0..size).map(|_| rng.i32(..).into()).collect()).collect(),
    };
    Dense::from_planes(shape, is_complex, planes, rng.i64(-90..90))
}

fn times(a: &Dense, b: &Dense, count: usize) -> Dense {
    a.times(b, count, &|| true).unwrap()
}

#[test]
fn products_and_sums_hold_the_truth_and_keep_their_bits() {
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let ([stack, rows, terms, columns], count) = ([3, 12, 12, 12].map(|most| rng.usize(1..most)), rng.usize(1..8));
        let [a, b, c] = [[stack, rows, terms], [stack, terms, columns], [stack, rows, terms]].map(|shape| {
            let is_complex = rng.bool();
            random(rng, shape, is_complex)
        });
        let found = times(&a, &b, count);
        share_taken(&found, &product(&centre(&a), &centre(&b), a.shape(), columns));
        // The roundings grow with the square of the planes, and `bits_in` leaves that out.
        assert!(found.radius() <= (a.norm() * b.norm()).times_two_to(1 - i64::from(bits_in(count))), "{seed}");
        let difference = centre(&a).into_iter().zip(centre(&c)).map(|([p, q], [r, s])| [p - r, q - s]).collect();
        let found = a.minus(&c, count);
        share_taken(&found, &difference);
        assert!(found.radius() <= (a.norm() + c.norm()).times_two_to(-i64::from(bits_in(count))), "{seed}");
    }
}

/// All digits are odd and next to the greatest, and all products have one sign, so any sum that passed 2^53 would round.
#[test]
fn the_longest_sums_of_the_greatest_digits_are_exact() {
    for (terms, rows, is_complex) in
        [(2000, 1, false), (2300, 9, false), (1100, 9, true), (700, 2, true), (9001, 1, true)]
    {
        let full = |shape: [usize; 3], sign: f64| {
            let size = shape.iter().product();
            let plane = [vec![2097151.0; size], vec![sign * 2097149.0; size * usize::from(is_complex)]].concat();
            Dense::from_planes(shape, is_complex, vec![plane; 3], 0)
        };
        let (a, b) = (full([1, rows, terms], 1.0), full([1, terms, 2], -1.0));
        assert_eq!(centre(&times(&a, &b, 8)), product(&centre(&a), &centre(&b), a.shape(), 2));
    }
}

/// Each small term is lost when it is added to the first, in whatever order the library takes them.
#[test]
fn terms_that_every_addition_loses_are_allowed_for() {
    let small = 0.99 * f64::EPSILON / 2.0;
    let entries: Vec<f64> = (0..24).map(|k| if k == 0 { 1.0 } else { small.sqrt() }).collect();
    let (row, column) =
        (Dense::from_floats([1, 1, 24], &entries, None), Dense::from_floats([1, 24, 1], &entries, None));
    assert!(share_taken(&times(&row, &column, 1), &product(&centre(&row), &centre(&column), row.shape(), 1)) > 0.8);
}

#[test]
fn members_on_the_edge_attain_the_radius_of_a_product() {
    // The first matrix stretches by 3 along (1, 1), and the second has the greater norm only by its many entries.
    let matrix = Dense::from_floats([2, 2, 2], &[2.0, 1.0, 1.0, 2.0, 2.5, 0.0, 0.0, 2.5], None);
    let (vector, edge) = ([1.0, 1.0, 0.0, 0.0], [1.25, 1.25, 0.0, 0.0]);
    let norm = matrix.spectral_norm(&|| true).unwrap();
    for (shape, is_right) in [([2, 2, 1], true), ([2, 1, 2], false)] {
        let [vector, edge] = [vector, edge].map(|entries| Dense::from_floats(shape, &entries, None));
        let vector = vector.widened(Magnitude::from(0.125).sqrt());
        let (found, truth) = match is_right {
            true => (matrix.times_within(&vector, [norm, Magnitude::INFINITE], 2, &|| true), times(&matrix, &edge, 9)),
            false => (vector.times_within(&matrix, [Magnitude::INFINITE, norm], 2, &|| true), times(&edge, &matrix, 9)),
        };
        assert!(share_taken(&found.unwrap(), &centre(&truth)) > 0.999);
    }
    let near_zero = Dense::from_floats([1, 1, 1], &[0.0], None).widened(3.0.into());
    assert!(times(&near_zero, &near_zero, 1).radius() >= 9.0.into());
}

#[test]
fn spectral_norms_are_bounded_from_above_and_closely() {
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let shape = [1, rng.usize(1..40), rng.usize(1..40)];
        let matrix = random(rng, shape, seed % 2 == 0);
        let (gram, exponent) = times(&matrix.adjoint(), &matrix, 2).floats();
        let truth = (gram.hermitian_eigenpairs().unwrap().0.last().unwrap().log2() + exponent as f64) / 2.0;
        let excess = matrix.spectral_norm(&|| true).unwrap().log2() - truth;
        assert!((-1e-12..0.3).contains(&excess), "{seed}: {excess}");
    }
}

#[test]
fn doubles_at_the_ends_of_their_range_are_held() {
    for entries in [[f64::MAX, 5e-324, -1.0], [5e-324, 0.0, 1.5e-323], [1e200, 1e-200, 3.0], [0.0; 3]] {
        let exact: Exact = entries.iter().map(|&x| [shifted(x, 0), Rational::new()]).collect();
        let row = Dense::from_floats([1, 1, 3], &entries, None);
        share_taken(&row, &exact);
        for count in [1, 3, 60] {
            share_taken(&times(&row.transposed(), &row, count), &product(&exact, &exact, [1, 3, 1], 3));
        }
    }
    let huge = (0..70).fold(Dense::from_floats([1, 1, 1], &[3.0], None), |x, _| times(&x, &x, 3));
    assert!(!huge.radius().is_finite());
}

#[test]
fn axes_are_permuted_as_their_indices_say() {
    let sizes = [3, 1, 9, 2, 10];
    let entries: Vec<f64> = (0..1080).map(f64::from).collect();
    let tensor = Dense::from_floats([1, 1, 540], &entries[..540], Some(&entries[540..]));
    for seed in 0..40 {
        let mut order = [0, 1, 2, 3, 4];
        Rng::with_seed(seed).shuffle(&mut order);
        let places = order.iter().fold(vec![0], |places: Vec<usize>, &axis| {
            let stride: usize = sizes[axis + 1..].iter().product();
            places.iter().flat_map(|place| (0..sizes[axis]).map(move |index| place + index * stride)).collect()
        });
        let expected: Exact = places.iter().map(|&place| [place.into(), (place + 540).into()]).collect();
        assert_eq!(centre(&tensor.permuted(&sizes, &order, [1, 540, 1])), expected);
    }
}

#[test]
fn panels_and_threads_cover_every_row_of_a_stack() {
    let rng = &mut Rng::with_seed(1);
    let mut integers = |size: usize| (0..size).map(|_| rng.i32(-9..10).into()).collect::<Vec<f64>>();
    let (left, right) = (integers(7 * 101 * 60), integers(7 * 60 * 90));
    let (a, b) = (Dense::from_floats([7, 101, 60], &left, None), Dense::from_floats([7, 60, 90], &right, None));
    let entry = |at: usize| (0..60).map(|k| left[at / 90 * 60 + k] * right[(at / 9090 * 60 + k) * 90 + at % 90]).sum();
    let expected = Dense::from_floats([7, 101, 90], &(0..7 * 9090).map(entry).collect::<Vec<f64>>(), None);
    assert_eq!(times(&a, &b, 3).minus(&expected, 3).centre_norm(), Magnitude::ZERO);
    assert!(a.times(&b, 3, &|| false).is_none());
}

#[test]
fn magnitudes_round_upwards() {
    let rng = &mut Rng::with_seed(2);
    for _ in 0..2000 {
        let [a, b] = [(); 2].map(|()| Magnitude::new(rng.f64(), rng.i64(-150..150)));
        let [x, y] = [a, b].map(exact_magnitude);
        assert_eq!(a < b, x < y);
        for (found, truth) in [(a + b, x.clone() + &y), (a * b, x.clone() * &y), (a.sqrt() * a.sqrt(), x.clone())] {
            assert!(truth <= exact_magnitude(found) && exact_magnitude(found) < truth * shifted(1.0 + 1e-14, 0));
        }
        assert!(exact_magnitude(a.sqrt()).square() >= x);
    }
    assert!(Magnitude::two_to(-5000).to_f64() > 0.0 && !Magnitude::from(f64::NAN).is_finite());
}

#[test]
fn orthonormal_factors_have_the_rank_and_the_product() {
    let entry = |row: usize, column: usize| Complex64::new((row * column * column) as f64, (row + column % 2) as f64);
    let [q, r] = Floats::from_fn(6, 4, &entry).orthonormal_factors(1e-14);
    assert_eq!((q.columns(), r.rows()), (2, 2));
    let product = times(&Dense::from(&q), &Dense::from(&r), 2);
    assert!(product.minus(&Dense::from(&Floats::from_fn(6, 4, &entry)), 2).norm() < 1e-12.into());
}

#[test]
fn a_sparse_matrix_has_a_factor_only_if_it_is_positive() {
    // A torus of 30 x 30 sites has the least eigenvalue `diagonal - 4`.
    for (diagonal, is_positive) in [(4.0 + 1e-9, true), (4.0 - 1e-9, false), (f64::NAN, false)] {
        let hops = |site: u32| {
            [(site + 30) % 900, site / 30 * 30 + (site + 1) % 30].map(|to| (to.max(site), to.min(site), -1.0))
        };
        let entries: Vec<_> =
            (0..900).flat_map(|site| hops(site).into_iter().chain([(site, site, diagonal)])).collect();
        assert_eq!(SparseSymmetric::new(900, &entries).unwrap().has_factor(), is_positive);
    }
}
