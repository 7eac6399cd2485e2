//! Random claims that are false at one planted point, which lies far from those that the engine samples.

use crate::support::{on_large_stack, program};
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

#[test]
fn a_claim_with_a_planted_counterexample_is_not_proved() {
    let count = 150 * std::env::var("CERTENSOR_SCALE").map_or(1, |scale| scale.parse().expect("a whole number"));
    let is_proved = |claim: &String| {
        let (program, budget) = (program(claim), Budget::new(Duration::from_millis(200), 1 << 30));
        matches!(decide::check(&program, &program.statements()[0], &budget).verdict, Verdict::Proved)
    };
    let claims = (0..count).map(|seed| false_claim(&mut Rng::with_seed(seed)));
    let proved: Vec<String> = on_large_stack(|| claims.filter(is_proved).collect());
    assert!(proved.is_empty(), "{proved:#?}");
}
