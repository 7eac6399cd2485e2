//! The contract of evaluation, on random terms: each result has the term's value wherever the hypotheses hold.

use crate::doubles::{is_close, sign};
use crate::terms::{Generator, for_random_terms, shown};
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::Interval;
use certensor_kernel::term::{Derivative, Sort, Term};
use certensor_kernel::{Goal, Hint, Rule};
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
    let form = context.form(term);
    for found in [&form, &context.normal(&form)].map(|form| random.point.form(form)).into_iter().flatten() {
        assert!(is_close(value, found), "{}, and its form {found}", case());
    }
    let signs = context.signs_of(term);
    assert!(sign(value).within(signs), "{}, and its signs {signs:?}", case());
    let ball = context.enclosed(term, bits).ball(context, bits);
    assert!(holds(&ball.re, value.re) && holds(&ball.im, value.im), "{}, and its ball {ball:?}", case());
    Some(())
}

#[test]
fn forms_signs_and_enclosures_keep_a_number() {
    for_random_terms(12_000, |random| {
        let (context, depth) = (random.context(), random.random.u32(1..4));
        let term = random.number(depth);
        check_number(random, context, term)
    });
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
