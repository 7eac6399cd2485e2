//! The engine against the oracle, against known truths and against itself, on random values and claims.

use crate::generator::Generator;
use crate::laws::{self, Family};
use crate::oracle::{Answer, Failure::*, Oracle, Value};
use crate::support::{on_large_stack, program, seeds, setting, value};
use certensor::budget::Budget;
use certensor::decide::{self, Demand, Failure, Outcome, Precision, Shown, Verdict};
use certensor::syntax::Program;
use certensor_kernel::{Claim, work};
use certensor_search::{Lead, certify};
use num_complex::Complex64;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

/// How one case came out, unless the two disagree.
enum Agreed {
    Yes,
    EngineUndecided(String),
    OracleUnsure,
}

type Comparison = Result<Agreed, String>;

/// Fails on any disagreement, and if fewer than `percent` of the cases could be compared.
fn run(count: u64, percent: u64, generate: impl Fn(u64) -> String + Sync, compare: impl Fn(&str) -> Comparison + Sync) {
    let seeds = seeds(count);
    let count = seeds.end - seeds.start;
    let (mut agreed, mut undecided, mut failures) = (0, 0, Vec::new());
    on_large_stack(|| {
        for seed in seeds {
            let text = generate(seed);
            match catch_unwind(AssertUnwindSafe(|| compare(&text))).unwrap_or_else(|_| Err("a panic".into())) {
                Ok(Agreed::Yes) => agreed += 1,
                Ok(Agreed::EngineUndecided(reason)) if reason.contains("a bug") => {
                    failures.push(format!("# seed {seed}: {reason}\n{text}\n"))
                }
                Ok(Agreed::EngineUndecided(reason)) => {
                    undecided += 1;
                    println!("# seed {seed} is undecided: {reason}\n{text}\n");
                }
                Ok(Agreed::OracleUnsure) => {}
                Err(difference) => failures.push(format!("# seed {seed}: {difference}\n{text}\n")),
            }
        }
    });
    println!("{count} cases: {agreed} agree, {undecided} undecided, {} differ", failures.len());
    failures.sort_by_key(String::len);
    assert!(failures.is_empty(), "the shortest come first:\n\n{}", failures[..failures.len().min(20)].join("\n"));
    assert!(100 * agreed >= percent * count, "too few cases were compared");
}

fn budget() -> Budget {
    Budget::new(Duration::from_millis(setting("CERTENSOR_MILLISECONDS", 2000)), 1 << 30)
}

fn oracle_value(program: &Program, text: &str) -> Answer<Value> {
    let mut program = program.clone();
    let expr = program.parse_expression(text).unwrap_or_else(|errors| panic!("{errors}"));
    Oracle(&program).value(&expr, &[])
}

fn close(found: Complex64, expected: Complex64) -> bool {
    (found - expected).norm() <= 1e-7 * (1.0 + expected.norm())
}

fn compare_value(text: &str) -> Comparison {
    let program = program(text);
    let expected = oracle_value(&program, "value");
    let (tensor, expected) = match (value(&program, "value", &budget()), expected) {
        (_, Err(Unsure)) => return Ok(Agreed::OracleUnsure),
        (Err(Failure::Undecided(reason)), _) => return Ok(Agreed::EngineUndecided(reason)),
        (Err(Failure::Error(_)), Err(Undefined)) => return Ok(Agreed::Yes),
        (Err(Failure::Error(error)), expected) => return Err(format!("{expected:?}, not: {}", error.message())),
        (Ok(Shown::Truth(found)), Ok(Value::Truth(expected))) if found == expected => return Ok(Agreed::Yes),
        (Ok(Shown::Numbers(tensor)), Ok(expected)) if tensor.shape == expected.shape() => (tensor, expected),
        (Ok(_), expected) => return Err(format!("{expected:?}, not another truth or shape")),
    };
    for (entry, expected) in tensor.entries.iter().zip(expected.flat()) {
        let found = Complex64::new(entry.ball.re().mid_f64(), entry.ball.im().mid_f64());
        if !close(found, expected) {
            return Err(format!("{expected}, not {found}"));
        }
        let Some(printed) = entry.exact.as_ref().map(ToString::to_string) else { continue };
        match oracle_value(&program, &printed).and_then(|read| read.number()) {
            Ok(read) if close(read, expected) => {}
            Err(Unsure) => {}
            _ => return Err(format!("{expected}, not {printed}")),
        }
        if tensor.shape.is_empty() {
            let same = value(&program, &format!("value == {printed}"), &budget());
            if matches!(same, Ok(Shown::Truth(false)) | Err(Failure::Error(_))) {
                return Err(format!("{printed} does not read back"));
            }
        }
    }
    Ok(Agreed::Yes)
}

/// A refutation stands if the oracle finds the claim false at the witness.
fn confirm(program: &Program, outcome: &Outcome) -> Comparison {
    let witness = outcome.witness.iter().map(|(_, text)| oracle_value(program, text)).collect::<Answer<Vec<_>>>();
    match witness.and_then(|witness| Oracle(program).at(&program.statements()[0], &witness)) {
        Ok(Some(false)) => Ok(Agreed::Yes),
        Err(Unsure) => Ok(Agreed::OracleUnsure),
        truth => Err(format!("{truth:?} at the witness {:?}", outcome.witness)),
    }
}

/// What the oracle's cases tell about a claim.
#[derive(Clone, Copy, PartialEq)]
enum Cases {
    All,
    /// The first few lengths.
    Shortest,
    /// Points of a continuum, which may fall on poles that a verdict leaves out.
    Samples,
    /// None: there are too many.
    Witness,
}

fn compare_claim(text: &str, seen: Cases) -> Comparison {
    let program = program(text);
    let statement = &program.statements()[0];
    let outcome = decide::check(&program, statement, &budget());
    let cases = if seen == Cases::Witness { Err(Unsure) } else { Oracle(&program).cases(statement) };
    let cases = cases.unwrap_or_else(|failure| vec![Err(failure)]);
    let undefined = seen != Cases::Samples && (cases.is_empty() || cases.contains(&Err(Undefined)));
    let complete = seen == Cases::All && !cases.contains(&Err(Unsure));
    match &outcome.verdict {
        Verdict::Undecided(reason) => Ok(Agreed::EngineUndecided(reason.clone())),
        Verdict::Error(_) if undefined => Ok(Agreed::Yes),
        Verdict::Error(error)
            if complete || cases.iter().all(Result::is_ok) && !cases.is_empty() && seen == Cases::Shortest =>
        {
            Err(format!("defined, not: {}", error.message()))
        }
        Verdict::Error(_) => Ok(Agreed::OracleUnsure),
        verdict if undefined => Err(format!("undefined, not {verdict:?}")),
        Verdict::Refuted => confirm(&program, &outcome),
        Verdict::Proved if cases.contains(&Ok(false)) => Err("false, not proved".into()),
        Verdict::Proved if cases.contains(&Ok(true)) => Ok(Agreed::Yes),
        Verdict::Proved => Ok(Agreed::OracleUnsure),
    }
}

/// The kernel is told each verdict that the engine did not give, at the engine's case. It must establish none of them.
fn mislead_kernel(text: &str) -> Comparison {
    let program = program(text);
    let statement = &program.statements()[0];
    let outcome = decide::check(&program, statement, &budget());
    let case = Vec::from_iter(outcome.example.iter().chain(&outcome.witness).map(|binding| binding.1.clone()));
    let wrong: &[bool] = match outcome.verdict {
        Verdict::Undecided(reason) => return Ok(Agreed::EngineUndecided(reason)),
        Verdict::Proved => &[false],
        Verdict::Refuted => &[true],
        Verdict::Error(_) => &[true, false],
    };
    let is_established = |&is_proved: &bool| {
        let lead = Lead { is_proved, case: case.clone(), has_poles: true };
        let verify = || {
            let claim = Claim::new(&program, statement, &|_, _, _| None);
            certify(&claim, &lead).is_ok_and(|step| claim.verify(&step).is_ok())
        };
        work::session(300_000, || true, verify) == Ok(true)
    };
    match wrong.iter().copied().find(is_established) {
        Some(is_proved) => Err(format!("{:?}, but the kernel finds it {is_proved} at {case:?}", outcome.verdict)),
        None => Ok(Agreed::Yes),
    }
}

fn compare_known(text: &str, is_true: bool) -> Comparison {
    let program = program(text);
    match decide::check(&program, &program.statements()[0], &budget()).verdict {
        Verdict::Undecided(reason) => Ok(Agreed::EngineUndecided(reason)),
        Verdict::Proved if is_true => Ok(Agreed::Yes),
        Verdict::Refuted if !is_true => Ok(Agreed::Yes),
        verdict => Err(format!("{is_true}, not {verdict:?}")),
    }
}

/// Each form of a family's laws, with a floor on the share that is decided.
fn run_laws(family: &Family, count: u64, seen: Cases, percents: [u64; 3]) {
    run(count, percents[0], |seed| family.claims(seed).true_one, |text| compare_known(text, true));
    run(count, percents[1], |seed| family.claims(seed).perturbed, |text| compare_known(text, false));
    run(count, percents[2], |seed| family.claims(seed).slipped, |text| compare_claim(text, seen));
}

/// The digits asked for choose among bounded doubles, pairs of doubles and balls; an exact form is found in words,
/// residues or symbols. Every two of the enclosures must meet.
fn compare_routes(text: &str) -> Comparison {
    let mut program = program(text);
    let expr = program.parse_expression("value").unwrap();
    let mut found = Vec::new();
    for (exact, digits) in [(false, 4), (false, 22), (false, 70), (true, 90)] {
        match decide::value(&program, &expr, Demand { exact, precision: Precision::Enclosed(digits) }, &budget()) {
            Ok(Shown::Numbers(tensor)) => found.push(tensor.entries),
            Err(Failure::Undecided(reason)) => return Ok(Agreed::EngineUndecided(reason)),
            _ => return Ok(Agreed::OracleUnsure),
        }
    }
    let pairs = found.iter().flat_map(|first| found.iter().flat_map(move |second| first.iter().zip(second)));
    match pairs.map(|(a, b)| (&a.ball, &b.ball)).find(|(a, b)| a.sub(b, 400).excludes_zero()) {
        Some((a, b)) => Err(format!("{} against {}", a.decimal(90), b.decimal(90))),
        None => Ok(Agreed::Yes),
    }
}

#[test]
fn routes_agree() {
    run(300, 60, |seed| Generator::new(seed).value(), compare_routes);
    run(40, 45, |seed| Generator::new(seed).long_sum(), compare_routes);
}

#[test]
fn laws_of_constants() {
    run_laws(&laws::CONSTANTS, 200, Cases::All, [97, 97, 65]);
}

#[test]
fn laws_over_finite_domains() {
    run_laws(&laws::FINITE, 100, Cases::All, [95, 95, 60]);
}

#[test]
fn laws_over_many_spins() {
    run_laws(&laws::SPINS, 30, Cases::Witness, [85, 70, 30]);
}

#[test]
fn laws_for_every_parameter() {
    run_laws(&laws::PARAMETERS, 50, Cases::Witness, [90, 80, 45]);
}

#[test]
fn laws_with_poles_and_spins() {
    run_laws(&laws::POLES, 40, Cases::Witness, [60, 60, 30]);
}

#[test]
fn sharp_bounds() {
    run(40, 30, |seed| crate::ranges::bounds(seed)[0].clone(), |text| compare_known(text, true));
    run(40, 30, |seed| crate::ranges::bounds(seed)[1].clone(), |text| compare_known(text, false));
}

#[test]
fn orders_existence_kinds_and_local_terms() {
    run(60, 90, |seed| Generator::new(seed).worded_claims()[0].clone(), |text| compare_known(text, true));
    run(60, 90, |seed| Generator::new(seed).worded_claims()[1].clone(), |text| compare_known(text, false));
}

#[test]
fn laws_for_every_length() {
    run_laws(&laws::LENGTHS, 10, Cases::Shortest, [40, 50, 30]);
}

#[test]
fn values_agree_and_their_exact_forms_read_back() {
    run(1500, 85, |seed| Generator::new(seed).value(), compare_value);
}

#[test]
fn long_sums_agree() {
    run(150, 50, |seed| Generator::new(seed).long_sum(), compare_value);
}

#[test]
fn extremes_agree() {
    run(20, 70, |seed| Generator::new(seed).extreme(13), compare_value);
    run(2, 50, |seed| Generator::new(seed).extreme(17), compare_value);
}

#[test]
fn finite_claims_agree() {
    run(800, 80, |seed| Generator::new(seed).finite_claim(), |text| compare_claim(text, Cases::All));
}

#[test]
fn claims_for_every_parameter_agree() {
    run(300, 50, |seed| Generator::new(seed).continuous_claim(), |text| compare_claim(text, Cases::Samples));
}

#[test]
fn claims_for_every_length_agree() {
    run(150, 50, |seed| Generator::new(seed).chain_claim(), |text| compare_claim(text, Cases::Shortest));
}

#[test]
fn a_wrong_lead_gets_no_certificate() {
    run(400, 90, |seed| Generator::new(seed).finite_claim(), mislead_kernel);
    run(150, 80, |seed| Generator::new(seed).continuous_claim(), mislead_kernel);
    run(40, 50, |seed| Generator::new(seed).chain_claim(), mislead_kernel);
    for family in [&laws::PARAMETERS, &laws::POLES] {
        run(30, 50, |seed| family.claims(seed).perturbed, mislead_kernel);
    }
}

#[test]
fn the_oracle_knows_the_manual() {
    let truth = |text| oracle_value(&Program::default(), text).and_then(|value| value.truth());
    for text in [
        "-2^2 == -4 and -7 // 2 == -4 and -7 % 3 == 2 and 0^0 == 1",
        "sqrt(-4) == 2*i and log(-1) == pi*i and (-8)^(1/3) == 1 + sqrt(3)*i",
        "[x for x in {0, 1}^2] == [[0, 0], [0, 1], [1, 0], [1, 1]]",
        "inv([[1, 2], [3, 4]]) == [[-2, 1], [3/2, -1/2]] and rank([[1, i], [i, -1]]) == 1",
        "kron([1, 2], [1, 3]) == [1, 3, 2, 6] and [1, 2] @ [[1, 2], [3, 4]] == [7, 10]",
        "sum(1/k for k in range(3) if k > 0) == 3/2 and (true or 1/0 == 1)",
    ] {
        assert_eq!(truth(text), Ok(true), "{text}");
    }
    assert_eq!(truth("sqrt(-1)*sqrt(-1) == sqrt(1)"), Ok(false));
    assert_eq!(truth("0*log(sin(pi)) == 0"), Err(Undefined));
    assert_eq!(truth("exp(-30) == 0"), Err(Unsure));
}
