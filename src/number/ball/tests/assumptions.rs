//! What `docs/internals/methods.md` says is assumed of MPFR, at the edges where a library is likeliest to differ.

use super::*;

/// The binary exponents of the least positive number and of the largest power of two.
const RANGE: [i64; 2] = [-(1 << 30), (1 << 30) - 2];

fn power(exponent: i64) -> RealBall {
    RealBall::one().times_two_to(exponent)
}

#[test]
fn every_thread_has_the_same_exponent_range() {
    let check = || {
        assert!(RANGE.map(power).iter().all(RealBall::is_exact));
        assert!(!power(RANGE[0] - 1).is_exact() && !power(RANGE[1] + 1).is_finite());
    };
    check();
    std::thread::spawn(check).join().unwrap();
}

#[test]
fn an_underflow_is_rounded_outward() {
    let [least, greatest] = RANGE.map(power);
    let tiny = [
        least.square(53),
        least.div(&greatest, 53),
        least.mul_add_mul(&least, &least, &least, 53),
        least.atan2(&greatest, 53),
        least.tanh(53),
        least.log1p(53),
        least.sin_cos(53).0,
        greatest.neg().exp(53),
        power(i64::MIN),
        exact(0.5, 0.0).pow(&exact(2e9 + 0.25, 0.0), 53).re().clone(),
    ];
    for ball in tiny {
        assert!(ball.encloses(&least.union(&RealBall::zero())) && ball.log2_upper() < RANGE[0] + 3, "{ball:?}");
    }
}

#[test]
fn an_overflow_or_a_nan_is_unknown() {
    let (greatest, two) = (power(RANGE[1]), RealBall::from(2));
    // The logarithm of the largest number is 744,261,117.3.
    let edge = RealBall::from(744_261_117);
    assert!(edge.exp(53).is_finite());
    let beyond = edge.add(&RealBall::one(), 53);
    let unknown = [
        greatest.twice(53),
        greatest.neg().mul(&two, 53),
        greatest.mul_sub_mul(&greatest, &greatest, &greatest, 53),
        beyond.exp(53),
        beyond.cosh(53),
        beyond.neg().sinh(53),
        power(i64::MAX),
        two.neg().sqrt(53),
        two.asin(53),
        RealBall::zero().log(53),
        RealBall::from_f64(f64::NAN),
    ];
    assert!(unknown.iter().all(|ball| !ball.is_finite()), "{unknown:?}");
}

#[test]
fn a_negative_zero_stays_above_the_cut() {
    let up_to_one = RealBall::from_bounds(&1.into(), &2.into(), 53).sub(&RealBall::one(), 53);
    assert!(up_to_one.ends().unwrap().0.is_zero());
    assert!(up_to_one.atan2(&(-1).into(), 53).is_positive());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// Subnormal numbers have fewer bits, so rounding to 53 first would move a number near a tie onto it.
    #[test]
    fn doubles_are_rounded_once(bits in prop_oneof![0..4u64, 0..1u64 << 54, 0..f64::MAX.to_bits()], side in -1..=1i64) {
        let doubles = [bits, bits + 1].map(f64::from_bits);
        let [below, above] = doubles.map(|x| Rational::from_f64(x).unwrap());
        let share = &Rational::new(1, 2) + &(&two_to(-70) * &side.into());
        let value = &below + &(&(&above - &below) * &share);
        let nearest = doubles[usize::from(side > 0 || side == 0 && bits % 2 == 1)];
        let ball = RealBall::from_rational(&value, 200);
        prop_assert_eq!((value.to_f64(), ball.to_f64()), (nearest, Some(nearest)));
        prop_assert_eq!(ball.bounds_f64(), doubles.into());
    }
}
