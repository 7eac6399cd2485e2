//! Random inequalities of known truth. Each function here takes every value of an interval and no other, so a bound at
//! an end of that interval holds, and a bound just inside it fails, though often only far from any simple point.

use proptest::prelude::RngExt;

/// `from: f -> to` says that `f` maps the interval `from` onto `to`. `R` is the line; a square bracket includes its end.
const MAPS: &str = "R: exp(u) -> (0,); R: tanh(u) -> (-1,1); R: 2*atan(u)/pi -> (-1,1); R: u^2 -> [0,); \
    R: abs(u - 37) -> [0,); R: sinh(u) -> R; R: u^3 - u -> R; R: 1/(1 + u^2) -> (0,1]; R: cosh(u) - 1 -> [0,); \
    R: sin(u/99)^2 -> [0,1]; R: u/sqrt(1 + u^2) -> (-1,1); R: sqrt(u^2 + 1) - u -> (0,); R: 1/(1 + exp(u)) -> (0,1); \
    R: 1000.5 - u/7 -> R; R: exp(u) - 1 - u -> [0,); R: max(u, 0) -> [0,); R: abs(1 + exp(i*u))/2 -> [0,1]; \
    (0,): log(u) -> R; (0,): 1/u -> (0,); (0,): 1/(u + 1) -> (0,1); (0,): u/(u + 3) -> (0,1); (0,): u^(2/3) -> (0,); \
    (0,): u + 1/u - 2 -> [0,); (0,): exp(-u) -> (0,1); (0,): log(1 + u) -> (0,); (0,): u - 1/u -> R; \
    (0,): tanh(u)/u -> (0,1); (0,): acosh(1 + u) -> (0,); (0,): u - 1 - log(u) -> [0,); (0,): u*exp(1 - u) -> (0,1]; \
    [0,): sqrt(u) -> [0,); [0,): 1/(1 + u) -> (0,1]; [0,): exp(-u) -> (0,1]; [0,): u^2 + u -> [0,); \
    (0,1): 1 - u -> (0,1); (0,1): -log(u) -> (0,); (0,1): u/(1 - u) -> (0,); (0,1): 4*u*(1 - u) -> (0,1]; \
    (0,1): 2*u - 1 -> (-1,1); (0,1): asech(u) -> (0,); (-1,1): atanh(u) -> R; (-1,1): 1 - u^2 -> (0,1]; \
    (-1,1): acos(u)/pi -> (0,1); (-1,1): tan(pi*u/2) -> R; (0,1]: 1/u - 1 -> [0,); (0,1]: sqrt(u) -> (0,1]; \
    (0,1]: -log(u) -> [0,); [0,1]: 1 - u^2 -> [0,1]; [0,1]: 2*asin(u)/pi -> [0,1]";

/// A true bound on a random function, and one that is tighter by very little.
pub fn bounds(seed: u64) -> [String; 2] {
    let mut random = crate::support::random(seed);
    let starts =
        [("Real", "x", "R"), ("Positive", "x", "(0,)"), ("interval(0, 1)", "x", "[0,1]"), ("Complex", "im(x)", "R")];
    let (domain, start, mut range) = starts[random.random_range(0..starts.len())];
    let (mut text, mut steps) = (start.to_owned(), random.random_range(1..=3));
    while steps > 0 || range == "R" {
        let maps: Vec<_> = MAPS.split("; ").filter_map(|map| map.strip_prefix(range)?.strip_prefix(": ")).collect();
        let (map, image) = maps[random.random_range(0..maps.len())].split_once(" -> ").expect("a map has an image");
        (text, range, steps) = (map.replace('u', &format!("({text})")), image, steps - 1);
    }
    let (lower, upper) = range[1..range.len() - 1].split_once(',').expect("an interval has two ends");
    let (gap, is_closed) = match upper.is_empty() || random.random_bool(0.5) {
        true => (format!("{text} - ({lower})"), range.starts_with('[')),
        false => (format!("{upper} - ({text})"), range.ends_with(']')),
    };
    let tighter = if is_closed && random.random_bool(0.5) { "> 0" } else { ">= 1e-40" };
    [if is_closed { ">= 0" } else { "> 0" }, tighter].map(|bound| format!("claim c for x in {domain}: {gap} {bound}"))
}
