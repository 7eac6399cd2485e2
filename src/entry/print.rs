//! Entries as text, with their shared parts written once.

use super::{Entry, Form, Formula, Gaussian};
use num_complex::Complex;
use rustc_hash::FxHashMap;
use std::fmt;

/// A part that is no longer than this is repeated and not named.
const SHORT: u32 = 48;
/// Parts are named at every multiple of this depth, since the parser limits nesting.
const NESTING: u32 = 40;

/// The definitions `d0`, `d1`, ... that some entries need. Without any, it writes entries in full.
#[derive(Default)]
pub struct Names {
    numbers: FxHashMap<Formula, usize>,
    definitions: Vec<String>,
}

impl Names {
    /// Names the long parts that occur more than once among these entries.
    pub fn new<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Self {
        let (mut uses, mut order, mut names) = (FxHashMap::default(), Vec::new(), Names::default());
        entries.into_iter().for_each(|entry| count(entry, false, &mut uses, &mut order));
        for formula in order {
            let is_shared = uses[formula] > 1 && (formula.length() > SHORT || matches!(formula.form(), Form::Text(_)));
            if is_shared || formula.depth() % NESTING < 2 && formula.depth() >= NESTING {
                names.definitions.push(names.spell(formula.form()));
                names.numbers.insert(formula.clone(), names.definitions.len() - 1);
            }
        }
        names
    }

    /// The text of each definition, in order. It uses only those before it.
    pub fn definitions(&self) -> &[String] {
        &self.definitions
    }

    /// A `let` for each definition.
    pub fn to_claims(&self) -> String {
        self.definitions.iter().enumerate().map(|(k, text)| format!("let d{k} = {text}\n")).collect()
    }

    /// An expression for an entry.
    pub fn text(&self, entry: &Entry) -> String {
        match entry {
            Entry::Fraction(z) => fraction(z),
            Entry::Expression(formula) => {
                self.numbers.get(formula).map_or_else(|| self.spell(formula.form()), |k| format!("d{k}"))
            }
        }
    }

    /// The form of an entry that is written out where it is used.
    fn inline<'a>(&self, entry: &'a Entry) -> Option<&'a Form> {
        let Entry::Expression(formula) = entry else { return None };
        (!self.numbers.contains_key(formula)).then(|| formula.form())
    }

    /// The text, in brackets unless it is a name, a call or a natural number.
    pub fn atom(&self, entry: &Entry) -> String {
        let text = self.text(entry);
        let is_atom =
            matches!(self.inline(entry), Some(Form::Pi | Form::Apply(..))) || text.chars().all(char::is_alphanumeric);
        if is_atom { text } else { format!("({text})") }
    }

    /// `before` and the factors, joined by `*` and `/`.
    fn multiply<'a>(&self, before: String, factors: impl IntoIterator<Item = &'a Entry>) -> String {
        factors.into_iter().fold(before, |text, factor| {
            let is_first = text.is_empty() || text == "-";
            match self.inline(factor) {
                Some(Form::Inverse(divisor)) => text + if is_first { "1/" } else { "/" } + &self.atom(divisor),
                _ => text + if is_first { "" } else { "*" } + &self.atom(factor),
            }
        })
    }

    fn spell(&self, form: &Form) -> String {
        match form {
            Form::Pi => "pi".into(),
            Form::Text(text) => text.to_string(),
            Form::Sum(terms) => terms.iter().fold(String::new(), |text, term| {
                let is_loose = matches!(self.inline(term), Some(Form::Sum(_) | Form::Text(_)));
                let term = if is_loose { self.atom(term) } else { self.text(term) };
                match term.strip_prefix('-') {
                    _ if text.is_empty() => term,
                    Some(rest) => text + " - " + rest,
                    None => text + " + " + &term,
                }
            }),
            Form::Product(factors) => self.multiply(String::new(), factors),
            Form::Multiple(z, inner) => {
                let coefficient = match fraction(z) {
                    text if text == "-1" => "-".into(),
                    text if text.contains(' ') => format!("({text})"),
                    text => text,
                };
                match self.inline(inner) {
                    Some(Form::Product(factors)) => self.multiply(coefficient, factors),
                    _ => self.multiply(coefficient, [inner]),
                }
            }
            Form::Inverse(divisor) => format!("1/{}", self.atom(divisor)),
            Form::Power(base, exponent) => format!("{}^{}", self.atom(base), self.atom(exponent)),
            Form::Apply(function, argument) => format!("{}({})", function.name(), self.text(argument)),
        }
    }
}

/// Counts the uses of each part, and lists the parts with operands first.
fn count<'a>(entry: &'a Entry, is_inside: bool, uses: &mut FxHashMap<&'a Formula, u32>, order: &mut Vec<&'a Formula>) {
    let Entry::Expression(formula) = entry else { return };
    if let Form::Multiple(_, inner) = formula.form() {
        return count(inner, true, uses, order);
    }
    let is_new = !uses.contains_key(formula);
    // The reader hands only whole strings to the engine, so text inside a formula needs a name.
    *uses.entry(formula).or_default() += if is_inside && matches!(formula.form(), Form::Text(_)) { 2 } else { 1 };
    if is_new {
        formula.form().operands().for_each(|operand| count(operand, true, uses, order));
        order.push(formula);
    }
}

fn fraction(Complex { re, im }: &Gaussian) -> String {
    let size = im.abs();
    let imaginary = if size.is_one() { "i".into() } else { format!("{size}*i") };
    match (re.is_zero(), im.sign()) {
        (_, std::cmp::Ordering::Equal) => re.to_string(),
        (true, sign) => format!("{}{imaginary}", if sign.is_lt() { "-" } else { "" }),
        (false, sign) => format!("{re} {} {imaginary}", if sign.is_lt() { '-' } else { '+' }),
    }
}

/// Nothing is shared, so the text of a converted model's entry can be very long: see [`Names`].
impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Names::default().text(self))
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Names::default().spell(self.form()))
    }
}
