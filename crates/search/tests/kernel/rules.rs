//! Each rule, where it applies and where it nearly does.

use crate::doubles::Point;
use crate::support::*;
use certensor_kernel::term::{Term, Var, tuples};
use certensor_kernel::{Claim, Hint, Rule};
use certensor_search::Lead;

#[test]
fn a_theorem_needs_a_case_a_value_and_a_proof() {
    let near_misses = [
        "for x in Real if x > 0 and x < 0: x^2 >= 0",
        "for x in interval(3, 2): x^2 >= 0",
        "for x in Real: 0*log(x) + x^2 >= 0",
        "for x in Real: x^2 > 0",
        "for x in Complex: re(x^2) >= 0",
    ];
    assert_sharp("theorem{1} (evaluate)", "for x in Real: x^2 >= 0", &near_misses);
    for script in ["theorem{1}", "theorem (evaluate)", "theorem{1} (evaluate, evaluate)", "evaluate{1} (evaluate)"] {
        assert!(followed("for x in Real: x^2 >= 0", script).is_err(), "{script}");
    }
    assert!(followed("for x in Real: x^2 > 0", "theorem{1} (evaluate, evaluate)").is_err());
}

#[test]
fn a_counterexample_is_a_false_case_that_has_a_value() {
    let script = "counterexample{0} (evaluate)";
    assert_eq!(followed("for x in Real: x^2 > 0", script), Ok(false));
    for claim in ["for x in Real: x^2 >= 0", "for x in Real if x != 0: x^2 > 0", "for x in Real: x/x == 1"] {
        assert!(followed(claim, script).is_err(), "{claim}");
    }
    assert!(followed("for x in Real: x^2 > 0", "counterexample{0; 0} (evaluate)").is_err());
}

#[test]
fn poles_are_excused_only_if_they_are_thin() {
    let with_poles = |claim, case| certified(claim, &Lead { has_poles: true, ..lead(true, case) });
    assert_eq!(with_poles("for x in Real: (x^2 - 1)/(x - 1) == x + 1", "0"), Ok(()));
    assert_eq!(with_poles("for z in Complex for s in {1, 2}^2: (z - s[0])/(z - s[0]) == 1", "0; [1, 1]"), Ok(()));
    assert!(certified("for x in Real: x/x == 1", &lead(true, "1")).is_err());
    for (claim, hints) in [
        ("for x in Real: 0/(abs(x) - x) == 0", "-1; abs(x_s0) - x_s0"),
        ("for x in Real: 0/(abs(x) + x) == 0", "1; abs(x_s0) + x_s0"),
        ("for x in Real: 0/floor(x) == 0", "1; floor(x_s0)"),
        ("for x in Real: 0/floor(x) == 0", "1; 0"),
        ("for x in Real: 0/floor(x) == 0", "1; x_s0 - conj(x_s0)"),
        ("for z in Complex: 0/(log(exp(z)) - z) == 0", "7*i; log(exp(z_s0)) - z_s0"),
        ("for x in Real: 0/(exp(abs(x) + x) - 1) == 0", "1; exp(abs(x_s0) + x_s0) - 1"),
        ("for N in at_least(1) for w in Real^N: 0/w[0] == 0", "1; [1]; w_s1[0]"),
        ("for n in at_least(0): 0/n == 0", "1; n_s0"),
        ("for x in Real for n in at_least(0): 0/(x*n) == 0", "1; 1; x_s0*n_s1"),
        // What fails is no pole.
        ("for x in Real: [0][1 if x == 0 else 0] == 0", "1; x_s0"),
        ("for x in Real: 0*diff(abs(x), x) == 0", "1; x_s0"),
        ("for x in Real: 0*[1][1 if x == 0 else 0]/x == 0", "1; x_s0"),
        // The poles are all that an equation leaves of some case.
        ("for x in Real: (0/x if x == 0 else 0) == 0", "1; x_s0"),
        ("for x in Real: (0 if x != 0 else 0/x) == 0", "1; x_s0"),
        ("for x in Real: (0/x if x == 0 and x < 1 else 0) == 0", "1; x_s0"),
        ("for x in Real: (0/x if (x == 0 if x < 1 else false) else 0) == 0", "1; x_s0"),
        ("for x in Real: (0/x if all(x == s[0] - s[0] for s in {0, 1}^2) else 0) == 0", "1; x_s0"),
    ] {
        for proof in ["evaluate", "evaluate (cases{x_s0 == 0} (evaluate))"] {
            assert!(followed(claim, &format!("theorem{{{hints}}} ({proof})")).is_err(), "{claim} with {hints}");
        }
    }
}

#[test]
fn enclose_proves_no_equation() {
    let script = "theorem (enclose{64})";
    assert_sharp(script, ": exp(pi) > pi^exp(1)", &[": exp(pi) < pi^exp(1)", ": exp(1) == exp(1) + 1e-40"]);
    for bits in ["1", "-64", "1/2", "2^30", "64; 64"] {
        assert!(followed(": 2 < pi", &format!("theorem (enclose{{{bits}}})")).is_err(), "{bits}");
    }
}

#[test]
fn cases_and_have_leave_both_goals() {
    let claim = |left| format!("for x in Real: ({left}) == abs(x)");
    let near_misses = [&claim("x if x > 0 else x")[..], &claim("-x if x > 0 else -x")];
    assert_sharp(&theorem("1", "cases{x_s0 > 0} (evaluate)"), &claim("x if x > 0 else -x"), &near_misses);
    let by_lemma = theorem("1; 1", "have{(x_s0 - y_s1)^2 >= 0} (evaluate)");
    assert_sharp(&by_lemma, "for x, y in Real^2: x^2 + y^2 >= 2*x*y", &["for x, y in Real^2: x^2 + y^2 > 2*x*y"]);
    for steps in ["have{x_s0 > 0} (evaluate)", "have{false} (evaluate)", "cases{x_s0} (evaluate)", "have{2} (evaluate)"]
    {
        assert!(followed("for x in Real: x > 0", &theorem("1", steps)).is_err(), "{steps}");
    }
}

#[test]
fn split_gives_a_binder_a_name_of_its_own() {
    let script = theorem("1", "evaluate (split (split (evaluate)))");
    let each = |truth| format!("for N in at_least(0): all({truth} for k in range(N))");
    assert_sharp(&script, &each("k + 1 <= N"), &[&each("k + 2 <= N"), &each("k > 0")]);
    let pairs = |truth| format!("for N in at_least(0): all({truth} for j in range(N) for k in range(N))");
    assert_proved(&pairs("j*k >= 0"), "1");
    assert_not_proved(&pairs("j == k"), "1");
}

#[test]
fn substitute_needs_an_equal_number_of_the_same_sort() {
    let script = |value| theorem("2", &format!("split (substitute{{x_s0; {value}}} (evaluate))"));
    let claim = |guard| format!("for x in Real if {guard}: binomial(floor(x), 1) == 2");
    assert_sharp(&script("2"), &claim("x == 2"), &[&claim("x >= 2"), &claim("x^2 == 4")]);
    assert!(followed(&claim("x == 2"), &script("2 + i")).is_err());
    assert!(followed("for x in Real: x == 2", &theorem("2", "substitute{x_s0 + 1; 3} (evaluate)")).is_err());
}

#[test]
fn squares_do_not_cancel() {
    let each = |truth| format!("for s in {{-1, 1}}^40: {truth}");
    let case = format!("[{}]", ["1"; 40].join(", "));
    let near_misses = [each("s[0] == s[39]"), each("s[0] + i*s[39] == 0"), each("s[0] == 1 or s[1] == 1")];
    let claim = each("s[0]*s[39]*prod(s) == prod(s[1:39])");
    assert_sharp(&theorem(&case, "squares (evaluate)"), &claim, &near_misses.each_ref().map(String::as_str));
}

#[test]
fn a_fact_needs_its_conditions() {
    let script = theorem("0", "split (fact{exp_is_one; z_s0} (evaluate))");
    let claim = |bounds| format!("for z in Complex if exp(z) == 1 and {bounds}: z == 0");
    let near_misses = [claim("-2*pi < im(z) <= 2*pi"), claim("-2*pi <= im(z) < 2*pi")];
    assert_sharp(&script, &claim("-2*pi < im(z) < 2*pi"), &near_misses.each_ref().map(String::as_str));
    for hints in ["no_such_fact; 1", "argument", "argument; 1; 1", "argument; [1]", "argument; 0", "exp_is_one; 1"] {
        assert!(followed(": 0 == 0", &format!("theorem (fact{{{hints}}} (evaluate))")).is_err(), "{hints}");
    }
}

#[test]
fn each_fact_holds_at_many_points() {
    let facts = program(include_str!("../../../kernel/src/rules/facts.claims"));
    let parts = ["0", "1", "-1", "1/2", "-1/3", "2", "-7", "pi/2", "pi", "-pi", "2*pi", "-2*pi", "4*pi"];
    let points = Vec::from_iter(parts.iter().flat_map(|im| parts.map(|re| format!("{re} + {im}*i"))));
    // Those with arrays have tests of their own.
    for fact in facts.statements().iter().filter(|fact| !facts.text(fact.span).contains("Complex^")) {
        let count_cases = || {
            let claim = Claim::new(&facts, fact, &|_, _, _| None);
            let is_case = |places: &Vec<usize>| {
                let values = Vec::from_iter(places.iter().map(|&place| Hint::Text(points[place].clone())));
                let truths = claim.at(&values).map(|truths| truths.map(|truth| Point::default().holds(truth)));
                let Some([Some(true), Some(true), Some(holds)]) = truths else { return false };
                assert!(holds, "{} fails at {:?}", fact.name, Vec::from_iter(places.iter().map(|&k| &points[k])));
                true
            };
            // With several names, only the real points.
            let each = if claim.names().len() == 1 { points.len() } else { parts.len() };
            tuples(vec![each; claim.names().len()]).filter(is_case).count()
        };
        assert!(session(u64::MAX, count_cases).unwrap() > 0, "{} was not tried", fact.name);
    }
}

#[test]
fn a_gauge_is_invertible_and_serves_each_matrix() {
    let script = |before, after, gauge| {
        format!("theorem (evaluate, evaluate, fact{{gauge; 2; 2; {before}; {after}; {gauge}}} (evaluate))")
    };
    let (before, after) = ("[[[1, 0], [0, 2]], [[0, 1], [0, 0]]]", "[[[2, 0], [0, 1]], [[0, 0], [1, 0]]]");
    let (other, swap) = ("[[[2, 0], [0, 1]], [[0, 1], [0, 0]]]", "[[0, 1], [1, 0]]");
    let claim = |after| format!(": similar({before}, {after})");
    assert_sharp(&script(before, after, swap), &claim(after), &[&claim(other)]);
    for gauge in [swap, "[[0, 0], [0, 0]]", "[[0, 1], [0, 0]]", "[[0, 0], [1, 0]]"] {
        assert!(followed(&claim(other), &script(before, other, gauge)).is_err(), "{gauge}");
    }
}

#[test]
fn a_separator_meets_each_path_from_the_rows_to_the_columns() {
    let entry = "sum(exp(w*h*(a[0] + 2*a[1]) + w*h*(b[0] + 3*b[1]) + MORE) for h in {-1, 1})";
    let claim = |more, bound| {
        let matrix = format!("[[{} for b in {{0, 1}}^2] for a in {{0, 1}}^2]", entry.replace("MORE", more));
        format!("for w in Complex: rank({matrix}) <= {bound}")
    };
    let script = |cut| theorem("0", &format!("separator{{0; {cut}}} (evaluate)"));
    assert_sharp(&script("4"), &claim("0", 2), &[&claim("0", 1), &claim("w*a[0]*b[1]", 2)]);
    assert_eq!(followed(&claim("w*a[0]*b[1]", 4), &script("4; 0")), Ok(true));
    for cut in ["", "0", "2", "5", "-1"] {
        assert!(followed(&claim("0", 2), &script(cut)).is_err(), "{cut}");
    }
    let of_sum = "for w in Complex: rank([[exp(w*a[0]) + exp(w*b[0]) for b in {0, 1}^1] for a in {0, 1}^1]) <= 1";
    assert!(followed(of_sum, &script("")).is_err());
    let of_spins = "for w in Complex: all(rank([[w*s[0]]]) <= 0 for s in {0, 1}^2)";
    assert!(followed(of_spins, &script("")).is_err());
}

#[test]
fn a_rank_needs_pivots_that_never_vanish() {
    assert_proved("for x in Real: rank([[exp(x), 1], [0, x^2 + 1]]) == 2", "0");
    assert_not_proved("for x in Real: rank([[1, 0], [0, x]]) == 2", "1");
    assert_not_proved("for x in Real: rank([[1, 0], [0, x]]) == 1", "0");
    assert_not_proved(": rank([[1, 0], [0, atan(1/2) + atan(1/3) - pi/4]]) == 2", "");
}

#[test]
fn a_hint_has_no_free_digit() {
    let rejected = in_kernel("for x in Real: x > 2", |claim| {
        let (digit, case) = (Var::digit(2).term(), Hint::from(Term::ZERO));
        let goal = claim.goals(Rule::Theorem, &[case]).unwrap()[2];
        let fact = [Hint::Text("argument".into()), (digit + 1).into()];
        claim.goals(Rule::Counterexample, &[digit.apply(certensor_syntax::Function::Sqrt).into()]).is_err()
            && goal.apply(Rule::Cases, &[digit.equals(0).into()]).is_err()
            && goal.apply(Rule::Fact, &fact).is_err()
    });
    assert_eq!(rejected, Ok(true));
}

#[test]
fn a_false_claim_is_seen_to_be_false_at_a_point_that_the_lead_does_not_name() {
    for claim in ["for x in Real: abs(x) == x", "for x in Real: x + 1 != 0", "for z in Complex: im(exp(z)) == 0"] {
        assert_eq!(certified(claim, &lead(true, "0")), Err(certensor_search::Miss::Contradicted), "{claim}");
    }
}

#[test]
fn a_sign_or_a_cancellation_needs_its_condition() {
    for (claim, right, wrong, case) in [
        ("for x in #: sinh(x) != 0 and tanh(x) != 0", "Positive", "Real", "1"),
        ("for x in Positive: sinh(#*x) != 0", "-1", "i", "1"),
        ("for x in Positive: tanh(#) > 0", "x", "2 - x", "1"),
        ("for x in Positive: sinh(x)*(1/sinh(x)) == #", "1", "-1", "1"),
        ("for x, y in Real^2 for n in Positive: exp(x + y/n) == exp(#)*exp(y/n)", "x", "x/n", "0; 0; 1"),
        (": similar([[[1 + 1, 0], [0, sqrt(9)]]], [[[3, 1], [0, #]]])", "2", "3", ""),
        (
            "where A = kron([[0, 1], [1, 0]] for k in range(4)): A @ A == diag([# if k == 15 else 1 for k in range(16)])",
            "1",
            "2",
            "",
        ),
    ] {
        assert_proved(&claim.replace('#', right), case);
        assert_not_proved(&claim.replace('#', wrong), case);
    }
}
