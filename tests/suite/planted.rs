//! Random claims that are false at planted points, which lie far from those that the engine samples.

use crate::support::{on_large_stack, program, seeds, setting};
use certensor::budget::Budget;
use certensor::decide::{self, Verdict};
use fastrand::Rng;
use std::time::Duration;

/// Each placeholder, what the claim has there, and a value that this takes.
const PLACES: [(&str, &str, &str); 4] = [
    ("X", "(x - 37/11)", "(1/2)"),
    ("T", "(t*9973)", "(2)"),
    ("P", "(p/9973)", "(1/3)"),
    ("Z", "(z - 29/7)", "(1 + i)"),
];
const FORMS: &str =
    "($ + $);($ + $);($ - $);($ * $);($ * $);($ / $);(1/$);$^2;abs($);sqrt($);conj($);exp($);log($);atan($)";
/// Comparisons of a number with its value at the point, that are true there and that are false there.
const TRUE: [&str; 6] = ["A == B", "A == B", "A != B + 1", "re(A) <= re(B)", "re(A) >= re(B)", "re(A) < re(B) + 1/9"];
const FALSE: [&str; 4] = ["A != B", "A == B + 1", "re(A) < re(B)", "re(A) > re(B)"];

fn number(random: &mut Rng, names: &[&str], depth: u32) -> String {
    if depth == 0 {
        return random.choice([names, names, &["1", "2"]].concat()).unwrap().to_owned();
    }
    let mut parts = random.choice(FORMS.split(';').collect::<Vec<_>>()).unwrap().split('$');
    let first = parts.next().unwrap().to_owned();
    parts.fold(first, |text, part| {
        let inner = random.u32(0..depth);
        format!("{text}({}){part}", number(random, names, inner))
    })
}

fn false_claim(random: &mut Rng) -> String {
    let names = [(); 2].map(|()| random.choice(PLACES).unwrap().0);
    let pool = [(); 2].map(|()| number(random, &names, 3));
    let guards = random.usize(0..3);
    let mut truth = |forms: &[&str]| {
        let [a, b] = [(); 2].map(|()| random.choice(&pool).unwrap());
        let text = random.choice([a.clone(), a.clone(), format!("({a} + {b})"), format!("({a} * {b})")]).unwrap();
        let free = PLACES.iter().fold(text.clone(), |text, place| text.replace(place.0, place.1));
        let fixed = PLACES.iter().fold(text, |text, place| text.replace(place.0, place.2));
        random.choice(forms).unwrap().replace('A', &free).replace('B', &fixed)
    };
    let guards: String = (0..guards).map(|_| format!(" if {}", truth(&TRUE))).collect();
    format!(
        "claim it for x in Real for t in interval(0, 1) for p in Positive for z in Complex{guards}: {}",
        truth(&FALSE)
    )
}

/// Replaces each `<name>` by one of its forms, until none is left.
fn spelled(random: &mut Rng, start: &str, grammar: &[(&str, &[&str])]) -> String {
    let mut text = start.to_owned();
    while let Some((name, forms)) = grammar.iter().find(|(name, _)| text.contains(name)) {
        text = text.replace(name, random.choice(*forms).unwrap());
    }
    text
}

/// Each is false at `s[0] == 1` and far below `x == 0`. There the cases with `s[0] == 0`, which it skips, have no value.
const SKIPPED: &[(&str, &[&str])] = &[
    (
        "<claim>",
        &[
            "for s in {0, 1}^<n>: s[0] == 0 or <hidden>*<wide>*<partial> == 0",
            "for s in {0, 1}^<n>: not (s[0] == 1 and <hidden>*<wide>*<partial> != 0)",
            "for s in {0, 1}^<n> if s[0] == 1: <hidden>*<wide>*<partial> == 0",
            "for s in {0, 1}^<n>: (<hidden>*<wide>*<partial> if s[0] == 1 else 0) == 0",
            ": not any(s[0] == 1 and <hidden>*<wide>*<partial> != 0 for s in {0, 1}^<n>)",
            ": <hidden>*sum(<wide>*<partial> for s in {0, 1}^<n> if s[0] == 1) == 0",
            ": <hidden>*sum(<wide>*<partial> for s in {0, 1}^<n> if not (s[0] == 0 or sum(s) == 0)) == 0",
            ": <hidden>*sum((<wide>*<partial> if s[0] == 1 else 0)^<power> for s in {0, 1}^<n>) == 0",
            ": <hidden>*sum((1 if s[0]*sum(s) == 0 else <wide>*<partial>) for s in {0, 1}^<n>) == 0",
            ": <hidden>*max(sum(s) + <partial> for s in {0, 1}^<n> if s[0] == 1) == 0",
        ],
    ),
    ("<hidden>", &["min(x + <far>, 0)", "(abs(x + <far>) - x - <far>)", "(<nil> + 1e-30)"]),
    ("<wide>", &["sum(s)", "prod(1 + t for t in s)", "2^sum(s)"]),
    ("<partial>", &["log(2*s[0] + <zero>)", "(1/(s[0] + <zero>))", "(s[0] + <zero>)^-2", "atanh(1 - s[0]/2 - <zero>)"]),
    ("<zero>", &["max(x, 0)", "(x + abs(x))", "<nil>"]),
    ("<nil>", &["(atan(1/2) + atan(1/3) - pi/4)", "(sqrt(3 + 2*sqrt(2)) - 1 - sqrt(2))"]),
    ("<power>", &["2", "floor(x^2 + 1)", "floor(x^2)"]),
    ("<far>", &["3", "100", "10^9"]),
    ("<n>", &["13", "14", "17"]),
];

/// Each is false only far from simple points, past a jump or where a rule of differentiation has no value.
const BROUGHT_IN: &[(&str, &[&str])] = &[
    (
        "<claim>",
        &[
            "for N in at_least(0): (N + atan(N) - 1002.57)^2 + (10^12 if <sign> else 0) > 1/100",
            "for t in interval(0, 1) where u = t + t^3 + exp(t) - 1 if sin(u) == 0: (1 if <turn> else -1) > 0",
            "where y = max(x, 0) where n = -floor(y): min(x + <far>, 0)*diff(<smooth> + y^n, y) == 0",
            "for N in at_least(1): len(reshape([<fold> for k in range(N) if N < 1)], [-1])) == 1 and N < <far>",
        ],
    ),
    ("<sign>", &["(-1)^N > 0", "(-2)^N >= 1/2", "not (-1)^N < 0"]),
    ("<turn>", &["exp(i*u) > 0", "exp(-i*u) > 1/2", "exp(i*u)^3 >= 0"]),
    ("<smooth>", &["y", "exp(y)", "sin(y)"]),
    ("<fold>", &["sum([1, 2]", "prod(eye(2)"]),
    ("<far>", &["30", "100", "10^9"]),
];

fn assert_none_is_proved(count: u64, generate: impl Fn(&mut Rng) -> String + Sync) {
    let is_proved = |claim: &String| {
        let time = Duration::from_millis(setting("CERTENSOR_MILLISECONDS", 300));
        let (program, budget) = (program(claim), Budget::new(time, 1 << 30));
        matches!(decide::check(&program, &program.statements()[0], &budget).verdict, Verdict::Proved)
    };
    let claims = seeds(count).map(|seed| generate(&mut Rng::with_seed(seed)));
    let proved: Vec<String> = on_large_stack(|| claims.filter(is_proved).collect());
    assert!(proved.is_empty(), "{} of them: {proved:#?}", proved.len());
}

#[test]
fn a_claim_with_a_planted_counterexample_is_not_proved() {
    assert_none_is_proved(150, false_claim);
}

#[test]
fn a_skipped_branch_without_a_value_hides_no_counterexample() {
    assert_none_is_proved(80, |random| spelled(random, "claim it for x in Real <claim>", SKIPPED));
}

#[test]
fn a_term_that_a_rule_brings_in_hides_no_counterexample() {
    let with_parameter = |claim: String| claim.replace("it where", "it for x in Real where");
    assert_none_is_proved(24, |random| with_parameter(spelled(random, "claim it <claim>", BROUGHT_IN)));
}
