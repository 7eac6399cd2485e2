//! The kernel's reading against the definitions of the manual.

use crate::support::*;

#[test]
fn an_entry_that_was_read_with_another_length_is_not_used_again() {
    let entry = "((zeros([N, N]) + A)[1, 1] if N == 2 else A[1, 1])";
    let claim = |value| format!("for A in (Real^2)^2 for N in at_least(2) if N == 3: {entry} == {value}");
    assert_not_proved(&claim("0"), "[[0, 0], [0, 0]]; 3");
    assert_proved(&claim("trace(A) - A[0, 0]"), "[[0, 0], [0, 0]]; 3");
}

#[test]
fn a_range_with_a_fractional_end_has_a_whole_length() {
    assert_not_proved("for k in at_least(0) if k <= 2: len(range(k, 5/2)) == 5/2 - k", "0");
    assert_not_proved("for k in at_least(0) if k <= 2: len(range(k, 5/2)) != 3 - k or k == 0", "0");
    assert_proved("for k in at_least(0) if k <= 2: len(range(k, 5/2)) == 3 - k", "0");
}

#[test]
fn the_columns_of_a_rank_are_not_cut_short_where_their_count_has_a_name() {
    let matrix = "[[j^(2*k + a[0]) for a in {0, 1}^1 for k in range(N)] for j in range(1, 5)]";
    assert_not_proved(&format!("for N in at_least(1): rank({matrix}) <= 2"), "1");
}

#[test]
fn a_witness_can_do_no_more_than_an_element_of_its_domain() {
    assert_not_refuted("for x in Real: eye(2) + x == eye(2)", "prod(1 for k in range(0))");
    let operator = "operator(on(eye(2), 0) for s in {0, 1}^1)";
    assert_not_refuted("for H in (Real^2)^2: len(basis(H)) == 0", operator);
    assert_not_refuted("for x in Real^0: len(transpose(x)) == 0", "zeros([0, 3])");
}

#[test]
fn huge_and_deep_values_run_out_of_work() {
    for hint in [
        "len(({0}^0)^4000000000)",
        "sum(1 for s in ({0}^0)^4000000000)",
        "sum(diff(y, y, 4000000000) for y in {1})",
        "prod(A for A in {[[1]]} for k in range(700) for j in range(700))[0, 0]",
        "len([prod(A for A in {[[1]]} for k in range(700) for j in range(700) where A = on(A, 0))])",
    ] {
        assert!(followed("for x in Real: x == x", &format!("counterexample{{{hint}}} (evaluate)")).is_err());
    }
}

#[test]
fn a_witness_lies_in_its_domain() {
    assert_refuted("for k in range(1, 9, 3): k < 4", "7");
    for outside in ["5", "10", "-2", "4 + i"] {
        assert_not_refuted("for k in range(1, 9, 3): k == 1", outside);
    }
}
