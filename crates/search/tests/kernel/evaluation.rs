//! The contract of evaluation, on random terms: each result has the term's value wherever the hypotheses hold.

use crate::doubles::{is_close, sign};
use crate::support::{followed, session};
use crate::terms::{Generator, for_random_terms, shown};
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::Interval;
use certensor_kernel::term::{Derivative, Op, Sort, Term, Var};
use certensor_kernel::{Goal, Hint, Rejection, Rule, work};
use num_complex::Complex64;

fn holds(interval: &Interval, value: f64) -> bool {
    let ([low, high], slack) = (interval.ends(), 1e-7 * (1.0 + value.abs()));
    low.is_none_or(|low| low <= value + slack) && high.is_none_or(|high| high >= value - slack)
}

fn check_number(random: &mut Generator, context: Context, term: Term) -> Option<()> {
    let (value, bits) = (random.point.value(term)?, random.pick(&[2, 12, 64]));
    let case = || format!("{} is {value}", random.described(context, term));
    assert!(!context.is_absurd(), "absurd: {}", case());
    assert!(term.sort() == Sort::Complex || value.im == 0.0, "not real: {}", case());
    assert!(term.sort() > Sort::Integer || is_close(value, value.re.round().into()), "not whole: {}", case());
    let (form, plain) = (context.form(term), Context::empty().form(term));
    // What was worked out under fewer hypotheses may meet more of them later.
    let forms = [(form, value), (context.normal(&plain), value), (context.conj(&plain), value.conj())];
    for (found, expected) in forms.iter().filter_map(|(form, expected)| Some((random.point.form(form)?, *expected))) {
        assert!(is_close(expected, found), "{}, and a form {found}", case());
    }
    let signs = context.signs_of(term) & context.signs(&plain);
    assert!(sign(value).within(signs), "{}, and its signs {signs:?}", case());
    for ball in [context.enclosed(term, bits).ball(context, bits), context.enclosure(&plain, bits)] {
        assert!(holds(&ball.re, value.re) && holds(&ball.im, value.im), "{}, and its ball {ball:?}", case());
    }
    Some(())
}

#[test]
fn forms_signs_and_enclosures_keep_a_number() {
    for_random_terms(8000, |random| {
        let (context, depth) = (random.context(), random.random.u32(1..4));
        let term = random.number(depth);
        check_number(random, context, term)
    });
}

#[test]
fn each_rewriting_stops_at_the_point_where_it_would_fail() {
    let check = |(number, hypothesis, name, value)| {
        let random = &mut Generator::at(name, value);
        let (number, hypothesis) = (random.read(number), random.read(hypothesis));
        assert_eq!(random.point.holds(hypothesis), Some(true));
        check_number(random, Context::empty().assuming(hypothesis), number).expect("doubles can tell");
    };
    let cases = [
        ("log(x)", "x < 0", "x", "-2"),
        ("conj(log(x))", "x < 0", "x", "-2"),
        ("log(sqrt(x))", "x < 0", "x", "-2"),
        ("log(sqrt(x)*(1 + i))", "x < 0", "x", "-2"),
        ("x + 1", "x <= 0 and x != 0", "x", "-1/2"),
        ("n/2 + n^2/3 - 1", "n/2 + n^2/3 > 0", "n", "1"),
        ("1/(1 + sqrt(1 + x))", "true", "x", "0"),
        ("sqrt(1 + x) - 1", "true", "x", "0"),
        ("conj(log(2*i*x))", "true", "x", "0"),
        ("log(2^z)", "true", "z", "7*i"),
        ("i*sqrt(17) - 4*i", "true", "x", "0"),
        ("z^2*conj(z)", "true", "z", "-1"),
        ("z*conj(z^2 + 1)^0*conj(log(z))", "true", "z", "-2"),
        ("log(x)", "x >= 0", "x", "0"),
        ("x^n + 0*x", "true", "x", "-1"),
        ("abs(x)^z", "true", "z", "i"),
        ("(x^2)^(1/2 + i)", "true", "x", "2"),
        ("(-2)^x", "true", "x", "1/2"),
        ("x^(-1/2)", "0 <= x <= 1", "x", "1/9"),
        ("x^(1/2)", "x < 0", "x", "-1"),
        ("x*(x + 1)", "x + 1 != 0", "x", "0"),
        ("x^2/(x + 1) + 1/(x + 1)", "x + 1 != 0", "x", "0"),
    ];
    session(u64::MAX, || cases.into_iter().for_each(check)).unwrap();
}

#[test]
fn only_integers_have_a_binomial_coefficient() {
    let binomial = |halves: [i32; 2]| Term::new(Op::Binomial, halves.map(|n| Term::from(n) / 2).to_vec());
    let is_zero = |halves| Context::empty().form(binomial(halves)).is_zero();
    assert_eq!(session(1000, || [[6, 2], [5, 2], [6, 1]].map(is_zero)), Ok([false, true, true]));
}

#[test]
fn a_size_that_is_not_real_counts_by_its_real_part() {
    let is_vacuous = || {
        let truth = Generator::at("x", "0").read("all(false for s in range(z)^(n + 2))");
        Context::empty().assuming(Generator::at("x", "0").read("n == 0 and z == 1 + 5*i")).residue(truth, None)
            == Term::ONE
    };
    assert_eq!(session(100_000, is_vacuous), Ok(false));
}

#[test]
fn an_entry_does_not_move_with_its_index() {
    let slope = || {
        let (x, w) = (Var::fresh(Sort::Real, 0), Var::fresh(Sort::Real, 1));
        Derivative::new(x, Vec::new()).slope(w.at(&[x.term().apply(certensor_syntax::Function::Floor)])) == Term::ZERO
    };
    assert_eq!(session(1000, slope), Ok(true));
}

#[test]
fn work_that_runs_out_ends_its_attempt_and_no_more() {
    let attempts = || [101, 100].map(|units| work::attempt(100, || work::spend(units)).is_some());
    assert_eq!(session(1000, attempts), Ok([false, true]));
    assert_eq!(session(1000, || work::spend(1001)), Err(work::Stop::TooDear));
    assert_eq!(work::session(1000, || false, || work::attempt(500, || work::spend(400))), Err(work::Stop::Interrupted));
    let tower = "for x in Real: ((x^(2^30))^(2^30))^(2^30) == x";
    assert_eq!(followed(tower, "theorem{0} (evaluate)"), Err(Rejection(None, "the work ran out")));
}

#[test]
fn substitution_keeps_a_number() {
    for_random_terms(4000, |random| {
        let term = random.number(3);
        let (value, closed) = (random.point.value(term)?, term.substitute(&random.values));
        for same in [closed, term.canonical()] {
            assert!(is_close(value, random.point.value(same)?), "{}", random.described(Context::empty(), term));
        }
        // What is put in may have a name that the term binds.
        let (x, n) = (random.point.0[0].0, random.point.0[2]);
        let moved = random.point.with([(x, n.1)]).value(term)?;
        assert!(is_close(moved, random.point.value(term.substitute(&[(x, n.0.term())]))?), "{}", shown(term));
        check_number(random, Context::empty(), closed)
    });
}

#[test]
fn contraction_keeps_a_sum() {
    for_random_terms(200, |random| {
        let term = random.network().substitute(&random.values);
        let (value, contracted) = (random.point.value(term)?, certensor_kernel::evaluate::contracted(term));
        assert!(is_close(value, random.point.value(contracted)?), "{}", shown(term));
        Some(())
    });
}

#[test]
fn what_is_left_of_a_truth_holds_where_it_does() {
    for_random_terms(5000, |random| {
        let (context, truth, bits) = (random.context(), random.truth(2), random.pick(&[None, None, Some(24)]));
        let (holds, left) = (random.point.holds(truth)?, context.residue(truth, bits));
        assert_eq!(random.point.holds(left)?, holds, "{} leaves {}", random.described(context, truth), shown(left));
        Some(())
    });
}

#[test]
fn a_rule_leaves_a_false_goal_of_a_false_one() {
    for_random_terms(3000, |random| {
        let (context, truth) = (random.context(), random.truth(2));
        let goal = Goal::new(context, if random.point.holds(truth)? { !truth } else { truth })?;
        let name = random.pick(&random.values.clone());
        let (rule, hints) = match random.random.u32(..8) {
            0 => (Rule::Cases, vec![random.truth(1)]),
            1 => (Rule::Have, vec![random.truth(1)]),
            2 => (Rule::Substitute, vec![name.0.term(), name.1]),
            3 => (Rule::Substitute, vec![name.0.term(), random.number(1)]),
            4 => (Rule::Squares, Vec::new()),
            _ => (Rule::Split, Vec::new()),
        };
        let Ok(goals) = goal.apply(rule, &Vec::from_iter(hints.into_iter().map(Hint::from))) else { return Some(()) };
        let mut holds = true;
        for left in goals {
            // `split` may bring in a name, which is then tried at each value that a binder has here.
            let fresh =
                Vec::from_iter(left.names().into_iter().filter(|var| random.values.iter().all(|own| own.0 != *var)));
            for k in 0..8 {
                let point = random.point.with(fresh.iter().map(|&var| (var, f64::from(k).into())));
                holds &= point.holds(Term::all(left.context().hypotheses()).implies(left.claim()))?;
            }
        }
        assert!(!holds, "{rule}: {}", random.described(context, goal.claim()));
        Some(())
    });
}

#[test]
fn a_smooth_term_has_its_slope_in_each_direction() {
    for_random_terms(8000, |random| {
        let (place, depth) = (random.random.usize(..2), random.random.u32(1..4));
        let (term, (var, at)) = (random.number(depth), random.point.0[place]);
        let mut derivative = Derivative::new(var, Vec::new());
        if !random.point.holds(derivative.is_smooth(term))? {
            return Some(());
        }
        let (value, slope) = (random.point.value(term)?, random.point.value(derivative.slope(term))?);
        // A steep term may have a jump within one step.
        (slope.norm() < 50.0).then_some(())?;
        let directions = [Complex64::ONE, -Complex64::ONE, Complex64::I, -Complex64::I];
        for direction in &directions[..if var.variable().sort == Sort::Real { 2 } else { 4 }] {
            // The error of a true slope falls with the step.
            let error = |step: f64| {
                let beside = random.point.with([(var, at + direction * step)]).value(term)?;
                Some(((beside - value) / (direction * step) - slope).norm())
            };
            let (coarse, fine) = (error(1e-3)?, error(1e-4)?);
            assert!(fine < 1e-3 + coarse / 3.0, "{} has no slope {slope}", random.described(Context::empty(), term));
        }
        Some(())
    });
}
