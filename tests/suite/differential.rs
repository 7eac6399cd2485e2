//! The engine against the oracle, on random values and claims.

use crate::generator::Generator;
use crate::oracle::{Answer, Failure::*, Oracle, Value};
use crate::support::{on_large_stack, program, value};
use certensor::budget::Budget;
use certensor::decide::{self, Failure, Outcome, Shown, Verdict};
use certensor::syntax::Program;
use num_complex::Complex64;
use std::panic::catch_unwind;
use std::time::Duration;

/// How one case came out, unless the two disagree.
enum Agreed {
    Yes,
    EngineUndecided(String),
    OracleUnsure,
}

type Comparison = Result<Agreed, String>;

/// Fails on any disagreement, and if fewer than `percent` of the cases could be compared.
fn run(count: u64, percent: u64, generate: fn(&mut Generator) -> String, compare: fn(&str) -> Comparison) {
    let count = count * std::env::var("CERTENSOR_SCALE").map_or(1, |scale| scale.parse().expect("a whole number"));
    let (mut agreed, mut undecided, mut failures) = (0, 0, Vec::new());
    on_large_stack(|| {
        for seed in 0..count {
            let text = generate(&mut Generator::new(seed));
            match catch_unwind(|| compare(&text)).unwrap_or_else(|_| Err("a panic".into())) {
                Ok(Agreed::Yes) => agreed += 1,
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
    Budget::new(Duration::from_secs(2), 1 << 30)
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
}

fn compare_claim(text: &str, seen: Cases) -> Comparison {
    let program = program(text);
    let statement = &program.statements()[0];
    let outcome = decide::check(&program, statement, &budget());
    let cases = Oracle(&program).cases(statement).unwrap_or_else(|failure| vec![Err(failure)]);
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

#[test]
fn values_agree_and_their_exact_forms_read_back() {
    run(1500, 85, Generator::value, compare_value);
}

#[test]
fn long_sums_agree() {
    run(150, 50, Generator::long_sum, compare_value);
}

#[test]
fn finite_claims_agree() {
    run(800, 80, Generator::finite_claim, |text| compare_claim(text, Cases::All));
}

#[test]
fn claims_for_every_parameter_agree() {
    run(300, 50, Generator::continuous_claim, |text| compare_claim(text, Cases::Samples));
}

#[test]
fn claims_for_every_length_agree() {
    run(150, 50, Generator::chain_claim, |text| compare_claim(text, Cases::Shortest));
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
