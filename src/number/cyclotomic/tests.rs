use super::*;
use num_integer::Integer;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::time::Duration;

/// `exp(2 pi i power/order)`.
pub(crate) fn root(power: i64, order: i64) -> Cyclotomic {
    Cyclotomic::root_of_unity(&Rational::new(power, order)).unwrap()
}

pub(crate) fn mul(a: &Cyclotomic, b: &Cyclotomic) -> Cyclotomic {
    a.mul(b, &Budget::generous()).unwrap()
}

fn inv(a: &Cyclotomic) -> Cyclotomic {
    a.inv(&Budget::generous()).unwrap().unwrap()
}

fn pow(a: &Cyclotomic, exponent: u64) -> Cyclotomic {
    a.pow(exponent, &Budget::generous()).unwrap()
}

/// Reads a sum of products and quotients of integers, `i`, `sqrt(n)`, `exp(2*pi*i*k/n)` and `E(n)^k`.
pub(crate) fn read(text: &str) -> Cyclotomic {
    let text = text.replace(' ', "").replace("exp(2*pi*i/", "exp(2*pi*i*1/").replace("exp(2*pi*i*", "turns(");
    let integer = |digits: &str| digits.parse::<i64>().unwrap();
    let factor = |text: &str| match text.split_once('(').map(|(name, rest)| (name, rest.split_once(')').unwrap())) {
        Some(("sqrt", (radicand, _))) => Cyclotomic::sqrt(&integer(radicand).into()).unwrap(),
        Some(("E", (order, power))) => root(power.strip_prefix('^').map_or(1, integer), integer(order)),
        Some((_, (turns, _))) => turns.split_once('/').map(|(k, n)| root(integer(k), integer(n))).unwrap(),
        None if text == "i" => Cyclotomic::i(),
        None => Rational::from(text.parse::<num_bigint::BigInt>().unwrap()).into(),
    };
    let (mut sum, mut product) = (Cyclotomic::zero(), Cyclotomic::one());
    let (mut start, mut nested, mut dividing) = (0, false, false);
    for (place, symbol) in text.char_indices().chain([(text.len(), '+')]) {
        nested = symbol == '(' || nested && symbol != ')';
        if nested || !"+-*/".contains(symbol) {
            continue;
        }
        if place > 0 {
            let value = factor(&text[start..place]);
            product = mul(&product, &if dividing { inv(&value) } else { value });
        }
        if "+-".contains(symbol) {
            sum = if place > 0 { sum.add(&product) } else { sum };
            product = if symbol == '+' { Cyclotomic::one() } else { Cyclotomic::one().neg() };
        }
        (start, dividing) = (place + 1, symbol == '/');
    }
    sum
}

/// Sums of roots whose order divides 360 or 84, with coefficients on both sides of the word boundary.
fn number() -> impl Strategy<Value = Cyclotomic> {
    let order = prop::sample::select(vec![1, 3, 4, 5, 7, 8, 9, 12, 15, 24, 28, 60]);
    let shift = prop::sample::select(vec![0, 0, 0, 30, 60, 130]);
    (order, shift, prop::collection::vec((0..60i64, -9..10i64, 1..4i64), 0..12)).prop_map(|(order, shift, terms)| {
        let large = Rational::from(2).pow(shift).unwrap();
        terms.iter().fold(Cyclotomic::zero(), |sum, &(power, numer, denom)| {
            sum.add(&root(power, order).scale(&(&(&large * &numer.into()) + &Rational::new(1, denom))))
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn field_laws(a in number(), b in number(), c in number()) {
        prop_assert_eq!(a.add(&b).sub(&a), b.clone());
        prop_assert_eq!(mul(&a, &b), mul(&b, &a));
        prop_assert_eq!(mul(&mul(&a, &b), &c), mul(&a, &mul(&b, &c)));
        prop_assert_eq!(mul(&a.add(&b), &c), mul(&a, &c).add(&mul(&b, &c)));
        prop_assert_eq!(pow(&a, 3), mul(&a, &mul(&a, &a)));
        prop_assert!(a.is_zero() || mul(&a, &inv(&a)).is_one());
    }

    #[test]
    fn galois_maps_are_automorphisms(a in number(), b in number(), k in prop::sample::select(vec![-1, 11, 13, 97])) {
        let image = |x: &Cyclotomic| x.galois(k).unwrap();
        prop_assert_eq!(image(&mul(&a, &b)), mul(&image(&a), &image(&b)));
        prop_assert_eq!(image(&a.add(&b)), image(&a).add(&image(&b)));
        prop_assert_eq!(image(&image(&a)), a.galois(k * k).unwrap());
        prop_assert!(mul(&a, &a.conj()).is_real());
        let order = a.conductor() as i64;
        let trace = (1..=order).filter_map(|k| a.galois(k)).fold(Cyclotomic::zero(), |sum, x| sum.add(&x));
        prop_assert!(trace.as_rational().is_some());
    }

    #[test]
    fn enclosures_follow_the_arithmetic(a in number(), b in number(), prec in 2..200u32) {
        let product = a.enclose(prec).mul(&b.enclose(prec), prec);
        prop_assert!(product.overlaps(&mul(&a, &b).enclose(600)));
        prop_assert!(a.add(&a.conj()).enclose(prec).is_real());
        prop_assert!(a.sub(&a.conj()).enclose(prec).re().is_exact_zero());
        prop_assert!(a.is_zero() || a.enclose(400).accuracy_bits() > 200);
    }

    #[test]
    fn text_reads_back(a in number(), b in number()) {
        for x in [mul(&a, &b), a] {
            prop_assert_eq!(read(&x.to_string()), x);
        }
    }
}

#[test]
fn roots_are_recognised_and_have_the_least_conductor() {
    for order in (1..=64).chain([105, 180, 225, 231]) {
        for power in (0..order).filter(|power: &i64| power.gcd(&order) == 1) {
            let value = root(power, order);
            assert_eq!(value.conductor() as i64, if order % 4 == 2 { order / 2 } else { order });
            let scale = Rational::new(2, 3);
            assert_eq!(value.scale(&scale).as_scaled_root(), Some((scale, Rational::new(power, order))));
            assert_eq!(mul(&value, &root(1, order)), root(power + 1, order));
            assert_eq!(value.is_real(), order <= 2);
        }
    }
    assert_eq!(read("1 + i").as_scaled_root(), None);
    assert_eq!(read("1 + E(5) + E(5)^2").as_scaled_root(), None);
    assert_eq!(root(1, 12).galois(3), None);
}

#[test]
fn signs_survive_cancellation() {
    let sign = |value: &Cyclotomic| value.sign(&Budget::generous()).unwrap();
    let base = read("1 - sqrt(2)");
    assert_eq!([2000, 2001].map(|power| sign(&pow(&base, power))), [Some(Ordering::Greater), Some(Ordering::Less)]);
    let barely_complex = Cyclotomic::one().add(&mul(&pow(&base, 2000), &Cyclotomic::i()));
    assert_eq!(sign(&barely_complex), None);
    assert!(!barely_complex.enclose(64).is_real());
    assert!(!mul(&barely_complex, &Cyclotomic::i()).enclose(64).is_imaginary());
    assert_eq!(sign(&Cyclotomic::zero()), Some(Ordering::Equal));
}

#[test]
fn square_roots_are_principal() {
    for numer in -60..=60 {
        let value = Rational::new(numer, 12);
        let root = Cyclotomic::sqrt(&value).unwrap();
        let ball = root.enclose(64);
        assert!(ball.re().is_nonnegative() && ball.im().is_nonnegative());
        assert_eq!(pow(&root, 2), value.into());
    }
}

#[test]
fn long_dense_products_agree_with_products_by_one_term() {
    let large = Rational::from(3).pow(90).unwrap();
    let terms = |seed: i64| (0..100).map(move |k| root(k, 101).scale(&((k * k * seed) % 23 - 11).into()));
    let [a, b] = [5, 7].map(|seed| terms(seed).fold(Cyclotomic::zero(), |sum, term| sum.add(&term)).scale(&large));
    assert_eq!(mul(&a, &b), terms(7).fold(Cyclotomic::zero(), |sum, term| sum.add(&mul(&a, &term))).scale(&large));
}

/// Coefficients of one sign and with every bit set make the largest sums, in words and in packed slots.
#[test]
fn dense_products_hold_the_largest_sums() {
    let ones =
        Cyclotomic::from_basis_powers(53, basis::basis_powers(53).unwrap().into_iter().map(|k| (k, Rational::ONE)));
    let square = mul(&ones, &ones);
    for (bits, sign) in (56..=100).zip([1, -1].into_iter().cycle()) {
        let large = &Rational::from(2).pow(bits).unwrap() - &Rational::ONE;
        let other = &large * &sign.into();
        assert_eq!(mul(&ones.scale(&large), &ones.scale(&other)), square.scale(&(&large * &other)), "{bits}");
    }
}

#[test]
fn prints_as_a_person_would() {
    for text in [
        "0",
        "-3/4",
        "i",
        "-i/2",
        "1 - 2/3*i",
        "-6*sqrt(6)*i",
        "1/2 + sqrt(3)/2*i",
        "-1/2 + sqrt(5)/2",
        "sqrt(2) + sqrt(3) - sqrt(30)/7",
        "exp(2*pi*i/24)",
        "3*exp(2*pi*i*6/7)/2",
        "exp(2*pi*i/7) + exp(2*pi*i*6/7)",
        "2 + exp(2*pi*i*100/101)",
    ] {
        assert_eq!(read(text).to_string(), text);
    }
}

#[test]
fn roots_of_high_order_stay_short() {
    let (order, budget) = (1 << 60, Budget::generous());
    assert_eq!(pow(&root(1, order), 1 << 58), Cyclotomic::i());
    let value = mul(&root(1, order), &read("1 + sqrt(2)"));
    assert_eq!(value.inv(&budget), Ok(Some(mul(&root(-1, order), &read("sqrt(2) - 1")))));
    assert_eq!(Cyclotomic::zero().inv(&budget), Ok(None));
}

#[test]
fn large_fields_are_refused() {
    let budget = Budget::generous();
    let wide = (0..100).fold(Cyclotomic::zero(), |sum, k| sum.add(&mul(&root(k, 1024), &root(1, 65537))));
    for result in [
        Cyclotomic::root_of_unity(&Rational::new(1, 1000003)),
        Cyclotomic::root_of_unity(&Rational::new(1, 2).pow(70).unwrap()),
        Cyclotomic::sqrt(&1000003.into()),
        Cyclotomic::sqrt(&(3 * 5 * 7 * 11 * 13).into()),
        root(1, 1009).mul(&root(1, 1013), &budget),
        root(1, 1 << 40).add(&Cyclotomic::one()).inv(&budget).map(Option::unwrap),
        read("2*i").pow(1 << 40, &budget),
        wide.checked_conj(&budget),
    ] {
        assert!(matches!(result, Err(Stop::Limit(_))), "{result:?}");
    }
    assert_eq!(read("1 + sqrt(2)").pow(1 << 40, &Budget::new(Duration::ZERO, 1 << 30)), Err(Stop::Time));
}

#[test]
#[ignore = "needs CERTENSOR_SHARED"]
fn agrees_with_gap() {
    let folder = std::env::var("CERTENSOR_SHARED").expect("CERTENSOR_SHARED names the folder of outside test files");
    let table = std::fs::read_to_string(format!("{folder}/vectors/gap/cyclotomics.tsv")).unwrap();
    let (mut checked, mut skipped) = (0, 0);
    for line in table.lines().filter(|line| !line.starts_with('#')) {
        let [operation, a, b, expected, conductor] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let result = match operation {
            "root" => Ok(root(b.parse().unwrap(), a.parse().unwrap())),
            "sqrt" => Cyclotomic::sqrt(&a.parse::<i64>().unwrap().into()),
            "normal" => Ok(read(a)),
            "add" => Ok(read(a).add(&read(b))),
            "mul" => read(a).mul(&read(b), &Budget::generous()),
            "conj" => Ok(read(a).conj()),
            "inv" => read(a).inv(&Budget::generous()).map(Option::unwrap),
            "galois" => Ok(read(a).galois(b.parse().unwrap()).unwrap()),
            _ => panic!("{line}"),
        };
        let Ok(value) = result else {
            skipped += 1;
            continue;
        };
        assert_eq!(value, read(expected), "{line}");
        assert_eq!(value.conductor().to_string(), conductor, "{line}");
        checked += 1;
    }
    println!("{checked} checked, {skipped} skipped as past a limit");
    assert!(checked > 0 && skipped == 0);
}
