//! Printing as source text, in the form a person would choose.

use super::arithmetic::MAX_CYCLOTOMIC_SURD;
use super::{Exact, Generator, Kind, Monomial};
use crate::budget::Budget;
use crate::number::{Cyclotomic, Function, Rational};
use std::cell::Cell;
use std::fmt;

/// The characters after which operands print as `...`. Shared generators can make the full text exponentially long.
const MAX_TEXT: usize = 1 << 20;

/// The characters that may still be spent on operands.
type Room<'a> = &'a Cell<usize>;

/// A term as it is printed: a coefficient, factors above the bar, and factors below it.
struct Product {
    coefficient: Cyclotomic,
    above: Vec<String>,
    below: Vec<String>,
}

/// Whether the text has an operator outside all brackets.
fn has_outer(text: &str, operators: &str) -> bool {
    let mut depth = 0;
    text.chars().any(|character| {
        depth += i32::from("([".contains(character)) - i32::from(")]".contains(character));
        depth == 0 && operators.contains(character)
    })
}

/// The text, in brackets unless it is a name, a call or a whole number.
fn atom(text: String) -> String {
    if has_outer(&text, "+-*/^") { format!("({text})") } else { text }
}

fn operand(value: &Exact, room: Room) -> String {
    if room.get() == 0 {
        return "...".into();
    }
    let before = room.replace(room.get() - 1);
    let text = value.text(room);
    room.set(room.get().min(before.saturating_sub(text.len())));
    text
}

fn call(function: Function, value: &Exact, room: Room) -> String {
    format!("{}({})", function.name(), operand(value, room))
}

/// `generator^exponent` for a positive exponent.
fn power(generator: &Generator, exponent: &Rational, room: Room) -> String {
    let base = match &generator.kind {
        Kind::Parameter(parameter) => parameter.name.clone(),
        Kind::Pi => "pi".into(),
        Kind::Exp(value) => return call(Function::Exp, &value.scale(exponent), room),
        Kind::Base(value) => operand(value, room),
        Kind::Apply(function, value) => call(*function, value, room),
        Kind::Power(base, exponent) => format!("{}^{}", atom(operand(base, room)), atom(operand(exponent, room))),
    };
    match exponent.small() {
        Some((1, 1)) if matches!(generator.kind, Kind::Power(..)) => base,
        Some((1, 1)) => atom(base),
        Some((1, 2)) => format!("sqrt({base})"),
        _ => format!("{}^{}", atom(base), atom(exponent.to_string())),
    }
}

/// The exponent of the product of a monomial's exponentials.
fn exponent_of(monomial: &Monomial) -> Exact {
    let parts = monomial.powers().iter().filter_map(|(generator, share)| Some(generator.as_exp()?.scale(share)));
    Exact::from_terms(parts.flat_map(|part| part.terms().to_vec()).collect())
}

/// `value/i`, if that is plainly real.
fn over_i(value: &Cyclotomic) -> Option<Cyclotomic> {
    value.mul(&Cyclotomic::i().neg(), &Budget::generous()).ok().filter(Cyclotomic::is_real)
}

impl Product {
    /// The monomial's exponentials are left out.
    fn new(monomial: &Monomial, coefficient: Cyclotomic, room: Room) -> Self {
        let mut product = Product { coefficient, above: Vec::new(), below: Vec::new() };
        let mut powers: Vec<_> = monomial.powers().iter().filter(|power| power.0.as_exp().is_none()).collect();
        powers.sort_by_key(|power| (power.0.has_parameters, power.0.depth, power.0.kind == Kind::Pi));
        let is_surd = |(generator, exponent): &&(Generator, Rational)| match &generator.kind {
            Kind::Base(base) => base.as_rational().is_some() && exponent.sign().is_gt(),
            _ => false,
        };
        let (surds, others): (Vec<_>, Vec<_>) = powers.into_iter().partition(is_surd);
        product.push_surds(&surds);
        for (generator, exponent) in others {
            let side = if exponent.sign().is_gt() { &mut product.above } else { &mut product.below };
            side.push(power(generator, &exponent.abs(), room));
        }
        product
    }

    /// Roots of rationals with one exponent share a sign, and a small prime takes its square root back.
    fn push_surds(&mut self, surds: &[&(Generator, Rational)]) {
        let half = Rational::new(1, 2);
        let mut radicands = std::collections::BTreeMap::<Rational, Rational>::new();
        for (generator, exponent) in surds {
            let mut exponent = exponent.clone();
            let base = Exact::from(generator.clone()).as_rational().expect("a root of a rational");
            if generator.relation.as_ref().is_some_and(|relation| !relation.period.is_one()) && self.take_root(&base) {
                exponent = &exponent + &half;
            }
            let radicand = radicands.entry(exponent).or_insert(Rational::ONE);
            *radicand = &*radicand * &base;
        }
        if let Some(radicand) = radicands.get_mut(&half) {
            let taken = (2..=MAX_CYCLOTOMIC_SURD).map(Rational::from).filter(|small| self.take_root(small));
            *radicand = taken.fold(radicand.clone(), |product, small| &product * &small);
        }
        self.above.extend(radicands.iter().map(|(exponent, radicand)| match exponent.small() {
            Some((1, 2)) => format!("sqrt({radicand})"),
            _ => format!("{radicand}^({exponent})"),
        }));
    }

    /// Divides the coefficient by a square root, if that shortens it.
    fn take_root(&mut self, radicand: &Rational) -> bool {
        let root = Cyclotomic::sqrt(&(&Rational::ONE / radicand));
        let quotient = root.and_then(|root| self.coefficient.mul(&root, &Budget::generous())).ok();
        let shorter = quotient.filter(|quotient| quotient.term_count() < self.coefficient.term_count());
        shorter.map(|quotient| self.coefficient = quotient).is_some()
    }

    fn with(mut self, factor: String) -> Self {
        self.above.push(factor);
        self
    }

    /// The text, which starts with its sign if that is a minus.
    fn text(mut self) -> String {
        let whole = self.coefficient.to_string();
        if self.above.is_empty() && self.below.is_empty() {
            return whole;
        }
        let (sign, modulus) = whole.strip_prefix('-').map_or(("", whole.as_str()), |modulus| ("-", modulus));
        let sign = if has_outer(modulus, "+-") {
            self.above.insert(0, format!("({whole})"));
            ""
        } else {
            let denominator =
                Rational::from(super::split::common_measure(self.coefficient.coefficients()).denom().into_owned());
            let numerator = self.coefficient.scale(&denominator).to_string();
            let numerator = numerator.trim_start_matches('-');
            if numerator != "1" {
                self.above.insert(0, numerator.into());
            }
            if !denominator.is_one() {
                self.below.insert(0, denominator.to_string());
            }
            sign
        };
        let above = if self.above.is_empty() { "1".into() } else { self.above.join("*") };
        match self.below.as_slice() {
            [] => format!("{sign}{above}"),
            [only] => format!("{sign}{above}/{only}"),
            several => format!("{sign}{above}/({})", several.join("*")),
        }
    }
}

impl Exact {
    fn text(&self, room: Room) -> String {
        let by_denominator = self.group_by(|(monomial, coefficient)| {
            let (below, rest) =
                monomial.partition(|g, exponent| matches!(g.kind, Kind::Base(_)) && exponent.sign().is_lt());
            (below.recip(), (rest, coefficient.clone()))
        });
        let mut texts = Vec::new();
        for (denominator, numerator) in by_denominator {
            let mut products = numerator.products(room);
            if products.len() > 1 && !denominator.is_one() {
                let is_negative = |term: &super::Term| term.1.as_rational().is_some_and(|value| value.sign().is_lt());
                let measure =
                    if numerator.terms().iter().all(is_negative) { -&numerator.measure() } else { numerator.measure() };
                let sum = atom(operand(&numerator.scale(&(&Rational::ONE / &measure)), room));
                products = vec![Product::new(&Monomial::ONE, measure.into(), room).with(sum)];
            }
            for mut product in products {
                product
                    .below
                    .extend(denominator.powers().iter().map(|(generator, exponent)| power(generator, exponent, room)));
                texts.push(product.text());
            }
        }
        // `1 - x` reads better than `-x + 1`.
        if let Some(place) = texts.iter().position(|text| !text.starts_with('-')) {
            texts[..=place].rotate_right(1);
        }
        let joined = texts.into_iter().reduce(|sum, text| match text.strip_prefix('-') {
            Some(modulus) => sum + " - " + modulus,
            None => sum + " + " + &text,
        });
        joined.unwrap_or_else(|| "0".into())
    }

    /// The terms, highest first, with each pair `a exp(w) + b exp(-w)` as a circular or hyperbolic function if that is
    /// no longer.
    fn products(&self, room: Room) -> Vec<Product> {
        let mut products = Vec::new();
        let mut is_printed = vec![false; self.size()];
        for (place, (monomial, coefficient)) in self.terms().iter().enumerate().rev() {
            if is_printed[place] {
                continue;
            }
            let exponent = exponent_of(monomial);
            if exponent.is_plainly_zero() {
                products.push(Product::new(monomial, coefficient.clone(), room));
                continue;
            }
            let mirror =
                monomial.map_exponents(|generator, q| if generator.as_exp().is_some() { -q } else { q.clone() });
            let partner = self.terms()[..place].binary_search_by(|term| term.0.cmp(&mirror)).ok();
            match partner.and_then(|other| wave(&exponent, coefficient, &self.terms()[other].1, room)) {
                Some(waves) => {
                    is_printed[partner.expect("a wave has two terms")] = true;
                    products
                        .extend(waves.into_iter().map(|(size, text)| Product::new(monomial, size, room).with(text)));
                }
                None => products.push(Product::new(monomial, coefficient.clone(), room).with(call(
                    Function::Exp,
                    &exponent,
                    room,
                ))),
            }
        }
        products
    }
}

/// `a exp(w) + b exp(-w)` as multiples of `cos` and `sin`, or as a multiple of one of `cosh` and `sinh`.
fn wave(exponent: &Exact, a: &Cyclotomic, b: &Cyclotomic, room: Room) -> Option<Vec<(Cyclotomic, String)>> {
    let (even, odd) = (a.add(b), a.sub(b));
    let angle: Option<Vec<_>> = exponent.terms().iter().map(|term| Some((term.0.clone(), over_i(&term.1)?))).collect();
    let waves = match angle.map(Exact::from_terms) {
        Some(angle) => {
            let odd = odd.mul(&Cyclotomic::i(), &Budget::generous()).ok()?;
            [(even, call(Function::Cos, &angle, room)), (odd, call(Function::Sin, &angle, room))]
        }
        None if even.is_zero() || odd.is_zero() => {
            [(even, call(Function::Cosh, exponent, room)), (odd, call(Function::Sinh, exponent, room))]
        }
        None => return None,
    };
    Some(waves.into_iter().filter(|wave| !wave.0.is_zero()).collect())
}

impl fmt::Display for Exact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text(&Cell::new(MAX_TEXT)))
    }
}

impl fmt::Debug for Exact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
