//! Facts, rare zeros, roots, limits and printing.

use super::*;

fn described(text: &str) -> String {
    let facts = algebra().facts(&exact(text)).unwrap();
    match (facts.nonnegative, facts.nonpositive, facts.nonzero) {
        (true, true, _) => "zero",
        (true, _, true) => "positive",
        (_, true, true) => "negative",
        (true, _, _) => "nonnegative",
        (_, true, _) => "nonpositive",
        _ if facts.real => "real",
        _ if facts.imaginary => "imaginary",
        (_, _, true) => "nonzero",
        _ => "anything",
    }
    .into()
}

#[test]
fn facts_are_as_sharp_as_the_truth() {
    let table = "positive: cosh(x) | 1 + x^2 | sinh(p) | tanh(p) | 1 - tanh(x)^2 | 2 + cos(x) | x^2 - x + 1 | x + sqrt(x^2 + 1)
        positive: 1 + abs(z)^2 | log(1 + p) | atan(p) | exp(1) - 2 | u + 3/2 | x^4 - 4*x + 4 | 1 - exp(-p) | acosh(1 + p)
        positive: exp(sqrt(2)*x) | exp(z)*conj(exp(z)) | 1/(3 + sin(x) + cos(y)) | cos(u) | 1/x^2
        nonnegative: cosh(x) - 1 | x^2 + y^2 - 2*x*y | 1 - u^2 | abs(z - w)^2 | 1 + cos(x) | sin(x)^2 | abs(x) + x | n^p
        nonnegative: x^2 + x*y + y^2 | p + q - 2*sqrt(p*q) | x^4 - 4*x + 3 | p + 1/p - 2 | 1 - sin(x)^2
        real: abs(x) - log(cosh(x)) - 1e-9 | p*log(p/q) - 1.001*(p - q) | exp(x) - exp(y)*(1 + 1.001*(x - y))
        nonnegative: abs(z) + abs(w) - abs(z + w)
        real: abs(z) + abs(w) - 1.000001*abs(z + w) | abs(z) + 0.999999*abs(w) - abs(z + w)
        real: exp(x) - 1 - 1.001*x | p - 1.001 - log(p) | n - 1.001*sin(n) | 0.499*x^2 - log(cosh(x)) | 3.14 - 2*atan(x)
        real: acos(u) - 1e-9 | log(cosh(x)) - 1e-9 | p - tanh(p) - 1e-9 | 1/p + log(p) - 1.001 | 1e9 - 1/p - exp(-p)
        real: 1/(p + 1) - 1 + 1e-12 | 1/(x^2 + 1) - 1e-12 | 1/(exp(x) + 1) - 1 + 1e-12 | 1/(1e12*x^2 + 1) - 1/2
        negative: log(sin(pi/3))*p | -1/p | sqrt(2) - 2^(2/3)
        real: x | cos(x) | tan(x) | cosh(x) - 1.000001 | u^2 - 1e-9 | x^2 + 2.001*x*y + y^2 | re(z) | arg(z) | asin(u)
        real: 0.999 + cos(x) | x^4 - 4*x + 2.999 | log(p) | (2 + i)^(1/3) + (2 - i)^(1/3) - x | sqrt(x^2 + 1) - 1.001*x
        imaginary: i*x | sqrt(-n) | z - conj(z) | acosh(u)
        nonzero: exp(z) | x + i | z + sqrt(z^2 + 1) | 1/z | exp(acosh(z)) | exp(i*x)
        anything: z | sqrt(x) | log(x) | cosh(z) | asin(x) | z^2 + 1 | x^y | 1 + exp(i*x)
        anything: conj(sqrt(conj(z)))^2*conj(z)*z";
    let lines = table.lines().flat_map(|line| {
        let (expected, texts) = line.trim().split_once(": ").unwrap();
        texts.split(" | ").map(move |text| format!("{expected}: {text}\n"))
    });
    each_line(&lines.collect::<String>(), |line| {
        line.split_once(": ").is_some_and(|(fact, text)| described(text) == fact)
    });
}

#[test]
fn rare_zeros_are_told_from_common_ones() {
    let rarely = |text: &str| algebra().vanishes_rarely(&exact(text)).unwrap();
    let rare = "x - 1 | cosh(z) | tanh(z) - w | 1 + tan(x)*tan(y) | sqrt(z) - 1 | abs(x) - 1 | abs(x) + 2*x | log(z) | log(p) - 1
        | z*conj(z) - 1 | asin(x) | atanh(z) | acosh(z) | n^p - 1 | z*log(z) | sqrt(n) + n | abs(z) - 1 | atan(x) - 1 | pi - 3
        | cosh(acosh(z)/2) | x^(1/3) + y | sqrt(1 - u^2) - u | sin(sqrt(z)) | x*(x - y)/(x + y)";
    each_line(&rare.replace('|', "\n"), rarely);
    let common =
        "abs(x) + x | sqrt(x^2) - x | log(exp(z)) - z | floor(x) | 0 | sqrt(z^2) + z | abs(x - 1000) - x + 1000
        | log(z^2) - 2*log(z) | im(sqrt(x)) | arg(x) | atan(tan(x)) - x - 100*pi | sqrt(x*y) + sqrt(x)*sqrt(y) | 0^n
        | (z^3)^(1/3) - z*exp(2*pi*i/3) | exp(abs(x)) - exp(-x) | sqrt(abs(x) + x) | re(asin(x)) - pi/2 | re(acosh(x))
        | sqrt(2 + sqrt(3)) - (sqrt(6) + sqrt(2))/2 | abs(sqrt(x) + 1) - sqrt(1 - x) | conj(sqrt(x)) + sqrt(x)
        | sqrt(x^2) + sqrt(y^2) + x + y | (z^3)^(1/3) + (w^3)^(1/3) - (z + w)*exp(2*pi*i/3) | (abs(x) + x)^p | y*sqrt(abs(x) - x)
        | sqrt(z^2) + sqrt(w^2) - z + w | sqrt(z^2) + sqrt(w^2) + z - w | sqrt(z^2) + sqrt(w^2) + z + w
        | conj(exp(sqrt(x))) - exp(-sqrt(x)) | conj(1/(1 + sqrt(x))) - 1/(1 - sqrt(x))
        | sqrt(abs(x)) - sqrt(x) | sqrt(abs(x)) - sqrt(-x) | abs(1 + exp(sqrt(x))) - 2*cosh(sqrt(x)/2)
        | abs(1 + exp(sqrt(-x))) - 2*cosh(sqrt(-x)/2)";
    each_line(&common.replace('|', "\n"), |text| !rarely(text));
}

#[test]
fn constants_with_a_hidden_pole_are_not_taken_to_have_a_value() {
    let machin = "(atan(1/2) + atan(1/3) - pi/4)";
    let is_defined = |text: &str, gap: &str| algebra().is_defined_constant(&exact(&text.replace('G', gap))).unwrap();
    let table = "1/G | exp(1/G) | log(G) | arg(G) | G^(-1/2) | atan(i + G) | atan(G - i) | atanh(1 + G) | atanh(G - 1)";
    each_line(&table.replace('|', "\n"), |text| {
        !is_defined(text, machin) && is_defined(text, &format!("({machin} + 1e-9)"))
    });
    assert!(!is_defined("x + G", "1"));
}

#[test]
fn samples_lie_inside_their_regions() {
    let ends = [None, Some(-7), Some(-6), Some(0), Some(3), Some(4)];
    for (lower, upper) in ends.into_iter().flat_map(|lower| ends.map(|upper| (lower, upper))) {
        let bound = |end: Option<i64>| end.map(|value| Bound { value: value.into(), strict: true });
        let parameter =
            Parameter { region: Region::Real { lower: bound(lower), upper: bound(upper) }, ..parameter("x") };
        for trial in (0..10).filter(|_| lower.zip(upper).is_none_or(|(lower, upper)| lower < upper)) {
            let value = parameter.sample(trial, 64).re().mid_f64();
            assert!(lower.is_none_or(|end| value > end as f64) && upper.is_none_or(|end| value < end as f64));
        }
    }
}

#[test]
fn roots_are_guessed() {
    let table = "3*z - 1 | 1/3
        z^2 - 2 | -sqrt(2)
        (z - 1/7)*(z + 5)*(z^2 - 3)*z | sqrt(3)
        cosh(z) | pi*i/2
        exp(2*z) - 3 | log(3)/2
        log(z) - 2 | exp(2)
        sqrt(z + 1) - z + 1 | 3
        z*w - 1 | 1/w
        (z - 12345.678)^2/(z + 1) | 12345.678";
    each_line(table, |line| {
        let (text, root) = line.split_once('|').unwrap();
        algebra().roots(&exact(text), &parameter("z")).unwrap().contains(&exact(root))
    });
}

#[test]
fn printing_reads_as_written() {
    let table = "pi/3 | 2^(1/3) | sqrt(1000003) | x - 1 | 1 - x | 2^(2/3) | 6^(1/3) | x^2 + 2*x*y + y^2 | cos(x) | 2*sinh(x/2)
        | exp(1) | exp(-x) | 1/x | -3*x/(2*y) | log(2) | atan(1/2) | sqrt(x + 1) | 1/(x + 1) | n^p | abs(z) | conj(z) | i*pi
        | (1 + i)*z | sqrt(pi) | log(1 + sqrt(2))/2 | x*sin(y) | 0 | sqrt(2)*x/2 | sqrt(34) | (x + 1)/(4*x - 1)";
    let lines = table.replace('|', "\n");
    let printed: Vec<_> = lines
        .lines()
        .map(str::trim)
        .filter(|text| !text.is_empty())
        .map(|text| (text, exact(text).to_string()))
        .collect();
    let wrong: Vec<_> = printed.iter().filter(|(text, printed)| text != printed).collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn simplifying_finds_hidden_values() {
    let table = "(x^2 - 1)/(x - 1) | x + 1
        (x^2 - 1)/(x^2 + x - 2) | (x + 1)/(x + 2)
        sqrt(3 + 2*sqrt(2)) | 1 + sqrt(2)
        (2 + 11*i)^(1/3) | 2 + i
        4*atan(1/5) - atan(1/239) | pi/4
        tanh(x)^2 + 1/cosh(x)^2 | 1
        sqrt(1 + sinh(x)^2) | cosh(x)
        sqrt(1 + sqrt(2)) | sqrt(1 + sqrt(2))";
    each_line(table, |line| {
        let (long, short) = line.split_once('|').unwrap();
        algebra().simplify(&exact(long)).unwrap() == exact(short)
    });
}

#[test]
fn sizes_and_time_are_limited() {
    let small = Algebra::new(&Budget::generous(), 50);
    let deep = format!("{}x{}", "exp(".repeat(60), ")".repeat(60));
    for text in ["(x + y + 1)^20", "2^1e30", "(x + 1)^1e30", &deep] {
        assert!(matches!(small.evaluate(&parse(text)), Err(Stop::Limit(_))), "{text}");
    }
    // A piece of a region is skipped where the number is undefined, which a limit must not pass for.
    let at = |text, value| small.substitute(&exact(text), &parameter("x"), &exact(value));
    assert_eq!([at("1/x", "0"), at("log(x)", "0")], [Ok(None), Ok(None)]);
    assert!(matches!(at("x^20", "y + v + 1"), Err(Stop::Limit(_))));
    let late = Algebra::new(&Budget::new(std::time::Duration::ZERO, 1 << 30), 1 << 20);
    assert_eq!(late.evaluate(&parse("(x + y + 1)^20")), Err(Stop::Time));
}

#[test]
fn long_products_have_the_multinomial_coefficients() {
    let power = exact("(1 + x + 1/y + exp(z/3) + sqrt(p))^8");
    let square = algebra().mul(&power, &power).unwrap();
    let sum = square.terms().iter().fold(Cyclotomic::zero(), |sum, term| sum.add(&term.1));
    assert_eq!((square.size(), sum.as_rational()), (4845, Some(5i64.pow(16).into())));
    assert!(square.terms().is_sorted());
}

#[test]
fn long_products_of_full_words_do_not_overflow() {
    let algebra = algebra();
    let terms: Vec<_> = (1..=20).map(|k| format!("(2^63 - {k})*x^{k}")).collect();
    let a = exact(&terms.join(" + "));
    let rows = a.terms().iter().map(|term| algebra.mul(&Exact::term(term.0.clone(), term.1.clone()), &a));
    assert_eq!(algebra.mul(&a, &a), algebra.sum_of(rows));
}

#[test]
fn long_products_agree_with_term_by_term_ones() {
    let algebra = algebra();
    for coefficient in ["-1/3", "2^12", "2^40", "i", "sqrt(17)"] {
        let a = exact(&format!("(1 + ({coefficient})*x + 1/y + sqrt(1 + p))^4"));
        let b = exact("(2 - x + exp(z/3) - sqrt(1 + p))^4");
        let rows = a.terms().iter().map(|term| algebra.mul(&Exact::term(term.0.clone(), term.1.clone()), &b));
        assert_eq!(algebra.mul(&a, &b), algebra.sum_of(rows), "{coefficient}");
    }
}
