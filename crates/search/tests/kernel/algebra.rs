//! The rules for real names, factorials and long polynomials, where they apply and where they nearly do.

use crate::support::{assert_sharp, followed, seeds, session, theorem};
use certensor_kernel::evaluate::{Boxes, Context};
use certensor_kernel::number::{Interval, Signs};
use certensor_kernel::term::{Op, Sort, Term, Var};
use certensor_kernel::{Goal, Rule};
use certensor_syntax::Function::*;
use rug::Rational;

#[test]
fn the_true_claims_are_proved_and_their_neighbours_are_not() {
    assert_eq!(crate::sizes::misjudged(include_str!("../../../../tests/claims/algebra.claims")), [""; 0]);
}

/// The steps for the body of a claim that has one guard.
fn guarded(case: &str, steps: &str) -> String {
    theorem(case, &format!("split ({steps})"))
}

#[test]
fn boxes_cover_the_domain_and_each_settles_the_claim() {
    let boxes = |tree: &str| guarded("0", &format!("boxes{{64; x_s0; {tree}}}"));
    let claim = |end: &str, bound: &str| format!("for x in interval(-1, {end}): exp(x) - x > {bound}");
    let halves = boxes("[[0, 0], [-1, 2], [-1, 2]]");
    assert_sharp(&halves, &claim("1", "0.999"), &[&claim("1", "1"), "for x in interval(-1, 9): exp(x) - x^3 > 0"]);
    for tree in [
        "[[0, 0], [-1, 2]]",
        "[[0, 0]]",
        "[[0, 0], [-1, 0], [-1, 0]]",
        "[[0, 0], [-1, 2], [-1, 2], [-1, 2]]",
        "[[0, pi], [-1, 2], [-1, 2]]",
    ] {
        assert!(followed(&claim("1", "0.999"), &boxes(tree)).is_err(), "{tree}");
    }
    // A kink, a jump or a pole ends Taylor's theorem, though the slope is 0 on both sides.
    let whole = boxes("[[-1, 4]]");
    let near_misses = [
        "abs(x) - x < 1",
        "floor(x) > -1",
        "(1 if x > -1/2 else 0) > 0",
        "(0 if x == 0 else x/x) > 0",
        "x % (1/2) < 0.49",
    ];
    let near_misses = near_misses.map(|body| format!("for x in interval(-1, 1): {body}"));
    assert_sharp(&whole, "for x in interval(-1, 1): sin(x) - x < 0.3", &near_misses.each_ref().map(String::as_str));
    assert!(
        followed("for z in Complex if abs(z) < 1: re(z) < 2", &guarded("0", "split (boxes{64; z_s0; [[-1, 0]]})"))
            .is_err()
    );
}

/// A term in some names, of operations that Taylor's theorem must get right or refuse.
fn random_term(random: &mut fastrand::Rng, names: &[Term], depth: u32) -> Term {
    if depth == 0 {
        return if random.bool() { Term::from(random.i32(-6..7)) / 4 } else { names[random.usize(..names.len())] };
    }
    let [a, b] = [(); 2].map(|()| random_term(random, names, depth - 1));
    let functions = [Exp, Log, Sin, Cos, Tan, Tanh, Atan, Asin, Acosh, Sqrt, Abs, Floor, Im, Conj, Arg];
    match random.u8(..10) {
        0..=2 => a + b,
        3 | 4 => a * b,
        5 => a.pow(Term::from(random.i32(-5..7)) / random.i32(1..3)),
        6 => a.less(b).choose(a, b * Term::i()),
        _ => a.apply(functions[random.usize(..functions.len())]),
    }
}

#[test]
fn the_range_of_a_term_holds_its_values_at_each_order() {
    let narrowed = |seed| {
        let (mut random, names) = (fastrand::Rng::with_seed(seed), [(); 2].map(|()| Var::fresh(Sort::Real, 0)));
        let term = random_term(&mut random, &names.map(Var::term), 3);
        let ends =
            [(); 2].map(|()| (Rational::from((random.i32(-40..40), 16)), Rational::from((1, 1 << random.u8(..6)))));
        let side = |(low, width): &(Rational, Rational)| {
            Interval::around(low, 64).hull(&Interval::around(&(low.clone() + width), 64))
        };
        let boxes = Boxes::new(Context::empty(), names.to_vec(), 64);
        let mut cell = boxes.cell(ends.iter().map(side).collect());
        let ranges = [0, 1, 2, 5].map(|order| cell.range(term, order));
        for _ in 0..6 {
            let at = ends.clone().map(|(low, width)| Term::from(low + width * random.u8(..=8) / 8u8));
            let value = Context::empty().enclosed(term.substitute(&[(names[0], at[0]), (names[1], at[1])]), 200);
            let value = value.ball(Context::empty(), 200);
            let meets = |a: &Interval, b: &Interval| Signs::ZERO.within(b.add(&a.neg()).signs());
            assert!(
                ranges.iter().all(|range| meets(&range.re, &value.re) && meets(&range.im, &value.im)),
                "seed {seed}"
            );
        }
        ranges[0].re.ends() != ranges[3].re.ends()
    };
    let count = seeds(1500).filter(|&seed| session(1 << 22, || narrowed(seed)) == Ok(true)).count();
    assert!(count > 100, "Taylor's theorem has narrowed only {count} ranges");
}

#[test]
fn a_slope_needs_an_interval_a_start_and_smoothness() {
    let slope = |hints: &str| guarded("1", &format!("slope{{x_s0; {hints}}} (evaluate)"));
    let from_zero = slope("1; 0; x_s0; 0; x_s0");
    let near_misses = [
        "for x in Real if x > -1: exp(x) - 1 > 0",
        "for x in Real if x >= 0: exp(x) - 1 > 0",
        "for x in Positive: exp(x) - 1.001 > 0",
        "for x in Positive: exp(-x) - 1 > 0",
        "for x in Positive: x - x > 0",
        "for x in Positive: x - floor(x) > 0",
        "for x in Positive: x - (2 if x > 1 else 0) > 0",
        "for x in Real if x > -1: (0 if x == 0 else -1/x) > 0",
        "for x in Positive: exp(x) - 1 == 0",
    ];
    assert_sharp(&from_zero, "for x in Positive: exp(x) - 1 > 0", &near_misses);
    // What the clauses say of the name itself does not hold along the way.
    assert!(followed("for x in Real if x > 1: x^2 - 2*x > 0", &from_zero).is_err());
    assert!(followed("for x in Positive: x - 1 > 0", &slope("1; x_s0 - 1; x_s0; 0; x_s0")).is_err());
    let from_infinity = |limit: &str| slope(&format!("-1; x_s0; 0; 0; {limit}"));
    let near_misses = ["for x in Positive: exp(-x) - 1e-30 > 0", "for x in Positive: -x > 0"];
    assert_sharp(&from_infinity("0"), "for x in Positive: exp(-x) > 0", &near_misses);
    for limit in ["-1", "x_s0"] {
        assert!(followed("for x in Positive: exp(-x) - 1 > 0", &from_infinity(limit)).is_err());
    }
}

#[test]
fn a_new_name_has_the_sort_of_its_number_and_forgets_the_rest() {
    let script = |hints: &str| theorem("0", &format!("generalise{{{hints}}} (evaluate)"));
    assert_sharp(
        &script("x_s0; 0"),
        "for x in Real: x^2 >= 0",
        &["for x in Complex: re(x^2) >= 0", "for x in Real: (x + 1)^2 > 0"],
    );
    assert_sharp(&script("x_s0; 1"), "for x in Integer: floor(x + 1/2) == x", &["for x in Real: floor(x + 1/2) == x"]);
    assert!(followed("for x in Real: x^2 + 1 > 0", &script("x_s0^2; 0")).is_err());
}

#[test]
fn the_signs_of_the_parts_show_no_more_than_they_have() {
    let near_misses = [
        "for x in Real: (x - 1)^2 + x^2*0 > 0",
        "for x in Real: (x - 1)^3 + x^2 >= 0",
        "for x in Real: (x - 1)^2 == 0",
    ];
    assert_sharp(&theorem("0", "signs"), "for x in Real: (x - 1)^2 + x^2 >= 0", &near_misses);
}

#[test]
fn factorials_keep_their_values_on_both_sides_of_zero() {
    let check = || {
        let [n, k] = [(); 2].map(|()| Var::fresh(Sort::Integer, 0));
        let (factorial, binomial) = (|x| Term::new(Op::Factorial, vec![x]), |a, b| Term::new(Op::Binomial, vec![a, b]));
        let terms = [
            binomial(n.term() + 1, k.term()) - binomial(n.term(), k.term() - 1) * 3,
            factorial(n.term() + 2) / factorial(n.term()) + factorial(n.term() - 1),
            factorial(n.term() - k.term() + 1)
                + factorial(n.term() - k.term()).pow(-1)
                + factorial(k.term() + 3).pow(-2),
        ];
        for (term, least) in terms.into_iter().flat_map(|term| (-3..2).map(move |least| (term, least))) {
            let context = Context::empty().assuming(Term::all([n, k].map(|x| Term::from(least).at_most(x.term()))));
            let normal = context.normal(&context.form(term)).term();
            for at in (0..25).map(|place| [(n, Term::from(least + place / 5)), (k, Term::from(least + place % 5))]) {
                assert!(Context::empty().form((term - normal).substitute(&at)).is_zero());
            }
        }
    };
    session(u64::MAX, check).unwrap();
}

#[test]
fn packed_polynomials_agree_with_normal_forms() {
    let settled = |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let [x, y] = [(); 2].map(|()| Var::fresh(Sort::Real, 0).term());
        let atoms =
            [x, y, x.apply(Exp), (-y / 2).apply(Exp), Term::i(), (x * x + 1).pow(-1), Term::from(2).apply(Sqrt)];
        let mut sum = |terms: usize| {
            let mut atom = || atoms[random.usize(..if seed % 2 == 0 { 4 } else { atoms.len() })];
            Term::sum(Vec::from_iter((1..=terms as i32).map(|k| atom() * atom() * (k - 3) / 2))) + 1
        };
        let product = sum(4).pow(3) * sum(5).pow(3);
        let (plain, width) = (Context::empty().form(product).term(), Term::from(3 + seed as i32 % 8));
        let left = |other: Term| {
            let goal = Goal::new(Context::empty().assuming(x.less(9)), product.equals(other)).unwrap();
            goal.apply(Rule::Expand, &[width.into()]).unwrap().len()
        };
        assert_eq!([left(plain), left(plain + x.pow(2) * y), left(plain * x)], [0, 1, 1], "seed {seed}");
    };
    let count = seeds(60).filter(|&seed| session(1 << 24, || settled(seed)).is_ok()).count();
    assert!(count > 20, "only {count} were multiplied out");
    let long = "for x in Real: ((((1/(x^2 + 1))^1024)^1024)^1024)^4 == 1";
    assert!(followed(long, "theorem{0} (evaluate, evaluate, expand{8})").is_err());
    // With too few bits, x^8 would be taken for y.
    let claim = "for x, y in Complex^2: x^4*x^4 == y";
    assert!((2..6).all(|width| followed(claim, &theorem("0; 0", &format!("expand{{{width}}}"))).is_err()));
}

#[test]
fn a_factor_cancels_only_where_it_is_not_zero() {
    let claim =
        |guard: &str, right: &str| format!("for x in Real if {guard}: (x + 1)^3*(x - 2) + (x + 1)^2 == {right}");
    let (script, right) = (guarded("0", "expand{8}"), "(x + 1)^2*(x^2 - x - 1)");
    let wrong =
        ["(x + 1)*(x^2 - x - 1)", "(x + 1)^3*(x^2 - x - 1)", "(x + 1)^2*(x^2 - x - 1)/2"].map(|x| claim("x < 9", x));
    assert_sharp(&script, &claim("x < 9", right), &wrong.each_ref().map(String::as_str));
    let is_shown = |is_guarded: bool| {
        let x = Var::fresh(Sort::Real, 0).term();
        let context = Context::empty().assuming(if is_guarded { !x.equals(-1) } else { x.less(9) });
        let goal = Goal::new(context, ((x + 1).pow(2) / (x + 1).pow(2)).equals(1)).unwrap();
        goal.apply(Rule::Expand, &[Term::from(8).into()]).unwrap().is_empty()
    };
    assert_eq!([true, false].map(|is_guarded| session(1 << 20, || is_shown(is_guarded))), [Ok(true), Ok(false)]);
}

#[test]
fn a_generic_rank_is_only_an_upper_bound() {
    let claim = |last: &str, bound: &str| {
        format!("for a, b in Complex^2: rank([[a, b, 1], [b, a, 0], [a + b, a + b, {last}], [0, 0, 0]]) {bound}")
    };
    let script = theorem("0; 0", "minors{0} (evaluate)");
    assert_sharp(&script, &claim("1", "<= 2"), &[&claim("1", "<= 1"), &claim("1", "== 2"), &claim("a", "<= 2")]);
    let related = "for a in Real: rank([[abs(a) - a, 0, 0, 0], [0, abs(a) + a, 0, 0], [0, 0, 1, 0]]) <= 1";
    assert!(followed(related, &theorem("0", "minors{0} (evaluate)")).is_err());
}
