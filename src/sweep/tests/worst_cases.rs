//! Sums that attain one part of the error bound each. Random sums err far less than the bound, so they test little of it.

use super::*;
use itertools::{Itertools, iproduct};

/// From `value` up by a share of its modulus. Floats take the lower end.
fn wide(value: f64) -> Ball {
    number(value).union(&number(value + value.abs() * two_to(-24)))
}

fn constant(entry: Ball) -> Table {
    Table { scope: vec![], entries: vec![entry] }
}

/// A block whose terms are one table each, over the first variable.
fn terms(tables: impl IntoIterator<Item = Vec<Ball>>) -> Block {
    Block { terms: tables.into_iter().map(|entries| vec![Table { scope: vec![0], entries }]).collect() }
}

/// Floats hold all that ball arithmetic gives, and are not much more than twice as wide, being centred at one end.
#[track_caller]
fn check_reach(case: &Case, limbs: usize) {
    for (sum, (truth, _)) in case.floats(Level::new(), limbs).iter().zip(case.enumerate()) {
        assert!(sum.re().encloses(truth.re()), "{limbs} limbs: {sum:?} misses some of {truth:?}");
        let [width, least] = [sum.re(), truth.re()].map(|ball| ball.sub(ball, 53).log2_upper());
        assert!(width <= least + 2, "{limbs} limbs: {sum:?} for {truth:?}");
    }
}

/// Each block is positive and rises with each entry, so the upper ends attain the bound together.
#[test]
fn wide_entries_are_allowed_for_in_every_kind_of_block() {
    let block = |tables: &[[f64; 2]]| terms(tables.iter().map(|table| table.map(wide).to_vec()));
    let turned = |im: f64| vec![wide(1.0).add(&Ball::imaginary(RealBall::from_f64(im)), PREC); 2];
    let blocks = [
        (model::Kind::Steady, block(&[[1.0, 9.0]])),
        (model::Kind::Steady, block(&[[1.0, 9.0], [2.0, 1.0]])),
        (model::Kind::Level, block(&[[1.3, 1.3], [-1.2, -1.2]])),
        (model::Kind::Level, block(&[[1.3, 1.3], [-1.2, -1.2], [1.3, 1.3], [-1.3, -1.3]])),
        (model::Kind::Level, terms([turned(0.01), turned(-0.01)])),
        (model::Kind::Varying, block(&[[1.0, 50.0], [-0.9, -49.0]])),
        (model::Kind::Varying, block(&[[1.0, 50.0], [-0.9, -49.0], [0.8, 60.0], [-0.8, -60.0]])),
    ];
    for ((kind, block), copies) in iproduct!(&blocks, [1, 3, 140]) {
        let case = Case::single(&[2], vec![block.clone(); copies]);
        assert!(Model::for_bits(&case.products, 0).unwrap().chains[0].sums.iter().all(|sum| sum.kind == *kind));
        (1..=3).for_each(|limbs| check_reach(&case, limbs));
    }
    check_reach(&Case::single(&[2], blocks.map(|(_, block)| block).to_vec()), 1);
}

/// Where the second term is nearly 0, the bound for joined blocks is attained. Where they cancel, it must be given up.
#[test]
fn joined_blocks_allow_for_each_of_their_errors() {
    let block = |tables: [[f64; 2]; 2]| terms(tables.map(|table| table.map(wide).to_vec()));
    for (first, copies) in iproduct!([[1.3, 1.3], [1.0, 50.0]], [2, MOST_JOINED, 20]) {
        let case = Case::single(&[2], vec![block([first, [-1e-6; 2]]); copies]);
        let (sum, (truth, _)) = (&case.joined_floats(Level::new(), 1, MOST_JOINED)[0], &case.enumerate()[0]);
        let [width, least] = [sum.re(), truth.re()].map(|ball| ball.sub(ball, 53).bounds_f64().1);
        assert!(sum.encloses(truth) && width < 2.3 * least, "{sum:?} for {truth:?}");
    }
    let cancelling = terms([[1.0, 1.0], [-0.99, -0.98]].map(|table| table.map(number).to_vec()));
    let case = Case::single(&[2], vec![cancelling; MOST_JOINED]);
    assert!(case.joined_floats(Level::new(), 1, MOST_JOINED)[0].accuracy_bits() < 20);
    assert!(case.sweep(30, &Budget::generous()).unwrap()[0].accuracy_bits() >= 28);
}

/// The bound is of first order, so floats must decline when the errors of the entries compound.
#[test]
fn entries_too_wide_for_the_bound_are_left_to_balls() {
    for (upper, count, bits) in iproduct!([1.001, 1.05], [3, 100], [2, 36]) {
        let entries = vec![constant(Ball::one().union(&number(upper))); count];
        let case = Case::single(&[3], vec![Block { terms: vec![entries] }]);
        let top = Rational::from_f64(upper).unwrap().pow(count as u64).unwrap();
        let sum = &case.sweep(bits, &Budget::generous()).unwrap()[0];
        assert!(sum.re().contains(&3.into()) && sum.re().contains(&(&top * &3.into())), "{upper}^{count}: {sum:?}");
    }
}

#[test]
fn roundings_that_all_go_one_way_are_allowed_for() {
    // A double loses `ROUNDING` beside 1: in each entry, in each term of a block, and in each row of a run.
    let one_then_lost = |count: usize| (0..count).map(|k| number(if k == 0 { 1.0 } else { ROUNDING }));
    let entries = vec![constant(Ball::one().add(&number(0.999 * ROUNDING), PREC)); 300];
    for case in [
        Case::single(&[], vec![Block { terms: vec![entries] }]),
        Case::single(&[1], vec![terms(one_then_lost(300).map(|entry| vec![entry]))]),
        Case::single(&[kernel::RUN; 2], vec![terms([one_then_lost(kernel::RUN).collect()])]),
    ] {
        let (sum, (truth, _)) = (&case.floats(Level::new(), 1)[0], &case.enumerate()[0]);
        let error = sum.re().centre(PREC).sub(truth.re(), 53).abs().mid_f64();
        let radius = sum.re().sub(sum.re(), 53).bounds_f64().1 / 2.0;
        assert!(error <= radius && radius < 3.0 * error, "{error} within {radius}");
    }
}

#[test]
fn a_product_that_cancels_past_the_range_of_doubles_is_held() {
    let above = Ball::one().add(&number(two_to(-200)), PREC);
    let level = terms([vec![above.clone(); 2], vec![number(-1.0); 2]]);
    let varying = terms([vec![above, number(9.0)], vec![number(-1.0), number(-9.0)]]);
    for (block, copies, limbs) in iproduct!([level, varying], [1, 30, 140], 1..=3) {
        let case = Case::single(&[2], vec![block; copies]);
        for (sum, (truth, _)) in case.floats(Level::new(), limbs).iter().zip(case.enumerate()) {
            assert!(truth.excludes_zero() && sum.encloses(&truth), "{copies} blocks, {limbs} limbs: {sum:?}");
        }
    }
}

#[test]
fn a_product_that_never_cancels_may_leave_the_range_of_doubles_too() {
    let block = terms([[1.0, two_to(200)].map(wide).to_vec(), [1.0, 3.0].map(wide).to_vec()]);
    check_reach(&Case::single(&[2], vec![block; 12]), 1);
}

#[test]
fn an_entry_that_may_vanish_is_allowed_for_in_every_row() {
    let around_zero = Ball::real(RealBall::from_f64(1e-9).symmetric());
    let block = Block { terms: vec![vec![constant(around_zero), constant(number(3.0))], vec![constant(Ball::one())]] };
    let case = Case::single(&[5, 7], vec![block; 2]);
    for (sum, (truth, _)) in case.sweep(12, &Budget::generous()).unwrap().iter().zip(case.enumerate()) {
        assert!(sum.encloses(&truth) && sum.accuracy_bits() >= truth.accuracy_bits() - 1, "{sum:?}");
    }
}

#[test]
fn rows_are_halved_only_if_the_constraint_has_the_symmetry_too() {
    for (weights, total) in iproduct!((-1..=2).combinations_with_replacement(2), -3..=6) {
        let rows = Rows::Constrained { weights: vec![weights.clone(); 3], total };
        let case = Case { rows, ..Case::single(&[2; 3], vec![]) };
        assert!(
            case.sweep(36, &Budget::generous()).unwrap()[0].encloses(&case.enumerate()[0].0),
            "{weights:?} {total}"
        );
    }
}
