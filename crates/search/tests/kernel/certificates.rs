//! Certificates as text: each serves its own claim, and no damage makes one serve a false claim.

use crate::support::*;
use certensor_kernel::term::{Sort, Var};
use certensor_kernel::{Hint, Rule, Step, work};
use certensor_search::{Lead, as_text, certify};

/// A true claim and a case of it; a piece of its text, and what makes the claim false there; and a counterexample to that.
const TWINS: &[(&str, &str, [&str; 2], &str)] = &[
    ("for x in Complex: cosh(2*x) == 2*cosh(x)^2 - 1", "0", ["- 1", "+ 1"], "0"),
    ("for x in Real: sqrt(x^2) == abs(x)", "0", ["abs(x)", "x"], "-1"),
    ("for x in Real: (x^2 - 1)/(x - 1) == x + 1", "0", ["x + 1", "x + 1 + x*1e-30"], "2"),
    ("for x, y in Real^2: max(x, y) + min(x, y) == x + y", "0; 0", ["min", "max"], "0; 1"),
    ("for x, y in Positive^2: log(x*y) == log(x) + log(y)", "1; 1", ["Positive", "Real"], "-1; -1"),
    ("for p, q in Positive^2: sqrt(p + q + 2*sqrt(p*q)) == sqrt(p) + sqrt(q)", "1; 1", ["2*sqrt", "sqrt"], "1; 4"),
    ("for x, y in Complex^2 if x^2 == y and x*y == 1: y^2 == x", "1; 1", ["y^2", "y"], "exp(2*pi*i/3); exp(4*pi*i/3)"),
    (": 4*atan(1/5) - atan(1/239) == pi/4", "", ["239", "240"], ""),
    (": exp(pi*sqrt(163)) < 640320^3 + 744", "", ["744", "744 - 1e-12"], ""),
    (
        "for s in {-1, 1}^6: sum(s)^2 == 6 + 2*sum(s[j]*s[k] for j in range(6) for k in range(j))",
        "[1, 1, 1, 1, 1, 1]",
        ["range(j)", "range(j + 1)"],
        "[1, 1, 1, 1, 1, 1]",
    ),
    (": similar([[1, 1], [0, 2]], [[2, 0], [0, 1]])", "", ["[0, 2]", "[0, 1]"], "-"),
    (
        "for w in Real: rank([[exp(w*(a[0] + a[1])*b[0]) for b in {0, 1}^2] for a in {0, 1}^2]) <= 2",
        "0",
        ["b[0])", "b[0] + w*a[0]*b[1])"],
        "log(2)",
    ),
    ("for n in at_least(0): all(k < n for k in range(n))", "0", ["k < n", "k < n - 1"], "1"),
];

fn spelled(step: &Step) -> Step {
    let hints = step.hints.iter().map(|hint| Hint::Text(as_text(hint).expect("it can be written"))).collect();
    Step { rule: step.rule, hints, then: step.then.iter().map(spelled).collect() }
}

/// A certificate that outlives its session: each step's rule, hints and number of goals, in preorder.
type Lines = Vec<(Rule, Vec<String>, usize)>;

fn lines(step: &Step) -> Lines {
    let hints = step.hints.iter().filter_map(as_text).collect();
    [vec![(step.rule, hints, step.then.len())], step.then.iter().flat_map(lines).collect()].concat()
}

/// The tree of the first lines. Where they run out, it has fewer steps.
fn tree<'a>(lines: &mut impl Iterator<Item = &'a (Rule, Vec<String>, usize)>) -> Option<Step> {
    let (rule, hints, count) = lines.next()?;
    let then = Vec::from_iter((0..*count).map_while(|_| tree(lines)));
    Some(Step { rule: *rule, hints: hints.iter().cloned().map(Hint::Text).collect(), then })
}

#[track_caller]
fn found(claim: &str, lead: Lead) -> Lines {
    let search = |claim: &certensor_kernel::Claim| certify(claim, &lead).map(|step| lines(&spelled(&step)));
    in_kernel(claim, search).unwrap().unwrap_or_else(|miss| panic!("{claim}: {miss}"))
}

fn verdict(claim: &str, lines: &Lines) -> Option<bool> {
    let verify = |claim: &certensor_kernel::Claim| {
        let theorem = work::attempt(100_000, || claim.verify(&tree(&mut lines.iter())?).ok())??;
        Some(theorem.is_proved())
    };
    in_kernel(claim, verify).ok()?
}

/// Each claim, whether it is true, and its certificate. A twin follows its claim.
fn certified_claims() -> Vec<(String, bool, Option<Lines>)> {
    let both = |&(claim, case, [old, new], witness): &(&str, &str, [&str; 2], &str)| {
        let (twin, proof) = (claim.replacen(old, new, 1), found(claim, Lead { has_poles: true, ..lead(true, case) }));
        let refutation = (witness != "-").then(|| found(&twin, lead(false, witness)));
        [(claim.to_owned(), true, Some(proof)), (twin, false, refutation)]
    };
    TWINS.iter().flat_map(both).collect()
}

#[test]
fn a_certificate_serves_its_claim_and_not_the_twin() {
    let claims = certified_claims();
    for (place, (claim, is_true, lines)) in claims.iter().enumerate() {
        if let Some(lines) = lines {
            assert_eq!(verdict(claim, lines), Some(*is_true), "{claim}");
            assert_eq!(verdict(&claims[place ^ 1].0, lines), None, "the twin of {claim}");
        }
    }
}

fn damage(lines: &mut Lines, donor: &Lines, random: &mut fastrand::Rng) {
    const RULES: &str = "theorem counterexample evaluate enclose split cases have substitute fact squares separator";
    const HINTS: [&str; 22] = [
        "0",
        "1",
        "-1",
        "2",
        "1/2",
        "64",
        "10^9",
        "i",
        "1/0",
        "true",
        "false",
        "x_s0",
        "x_s0 < 0",
        "x_s0 == y_s1",
        "[]",
        "[0, 1]",
        "Real",
        "argument",
        "exp_is_one",
        "sum(k for k in range(0))",
        "2^2^2^2^2^2",
        "(",
    ];
    let (place, given) = (random.usize(..lines.len()), donor[random.usize(..donor.len())].clone());
    let (line, hint) = (&mut lines[place], HINTS[random.usize(..HINTS.len())].to_owned());
    let slot = random.usize(..line.1.len().max(1));
    match random.u32(..10) {
        0 => line.0 = random.choice(Vec::from_iter(RULES.split(' '))).and_then(certensor_search::rule_named).unwrap(),
        1 => line.1.push(hint),
        2 => line.2 = random.usize(..4),
        3 => *line = given,
        4 => lines.insert(place.max(1), given),
        5 if place > 0 => drop(lines.remove(place)),
        _ if line.1.is_empty() => line.1 = given.1,
        6 => drop(line.1.remove(slot)),
        7 => line.1[slot] = hint,
        _ => {
            let at = random.usize(..line.1[slot].len().max(1));
            let letter = random.choice("0123456789+-*/^<=>()[], i".chars().collect::<Vec<_>>()).unwrap();
            line.1[slot] = line.1[slot].char_indices().map(|(k, c)| if k == at { letter } else { c }).collect();
        }
    }
}

#[test]
fn a_damaged_certificate_gives_the_right_verdict_or_none() {
    let claims = certified_claims();
    let mut verdicts = 0;
    for seed in seeds(1500) {
        let random = &mut fastrand::Rng::with_seed(seed);
        let place = random.usize(..claims.len());
        let own = claims[place ^ random.usize(..2)].2.clone();
        let Some((mut lines, donor)) = own.zip(claims[random.usize(..claims.len())].2.as_ref()) else { continue };
        (0..random.u32(1..4)).for_each(|_| damage(&mut lines, donor, random));
        let (claim, is_true, _) = &claims[place];
        let verdict = verdict(claim, &lines);
        assert_ne!(verdict, Some(!is_true), "{claim}: {lines:?}");
        verdicts += usize::from(verdict.is_some());
    }
    assert!(verdicts > 0, "no damage was harmless");
}

#[test]
fn what_exists_cannot_depend_on_a_later_name() {
    let is_rejected = in_kernel("exists x in Real for y in Real: x == y", |claim| {
        let y = Var::named("y_s1".into(), Sort::Real, 0).term();
        let step = Step { hints: vec![y.into(), y.into()], ..steps("theorem (evaluate)") };
        claim.verify(&step).is_err()
    });
    assert_eq!(is_rejected, Ok(true));
}

/// Each of these has the length that is asked for, and another number of positions.
#[test]
fn an_array_whose_sizes_are_no_counts_is_no_value() {
    let line = |rule: &str, hints: &[&str], goals| {
        (certensor_search::rule_named(rule).unwrap(), hints.iter().map(|&x| x.into()).collect(), goals)
    };
    let (pair, evaluate) = ("for v in Real^2: sum(v) == v[0] + v[1]", line("evaluate", &[], 0));
    let four = "[1 for a in range(sqrt(2)) for b in range(sqrt(2))]";
    for hint in [four.to_owned(), format!("reshape({four}, [2])"), format!("transpose([{four}])[:, 0]")] {
        assert_eq!(verdict(pair, &vec![line("counterexample", &[&hint], 1), evaluate.clone()]), None, "{hint}");
    }
    let refutation = vec![line("counterexample", &["[1 for a in range(2) for b in range(1)]"], 1), evaluate.clone()];
    assert_eq!(verdict("for v in Real^2: sum(v) == v[0]", &refutation), Some(false));
    let row = "[1 for a in range(n_s0) for b in range(n_s0)]";
    let empty = format!("[[{row} for c in range(n_s0) for e in range(n_s0)]]");
    let steps = vec![
        line("theorem", &["0"], 3),
        evaluate.clone(),
        evaluate.clone(),
        line("split", &[], 1),
        line("fact", &["closed_paths", "1", "n_s0*n_s0", &empty], 1),
        line("substitute", &["n_s0", "-1"], 1),
        evaluate,
    ];
    assert_eq!(verdict("for n in Integer: n != -1", &steps), None);
}
