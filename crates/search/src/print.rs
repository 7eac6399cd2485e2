//! Terms as text of the claim language, for a file of certificates or for a reader.

use certensor_kernel::term::{Fold, Op, Sort, Term, Var};
use certensor_kernel::{Hint, Rule, Value, work};
use certensor_syntax::Function;

/// The most characters of a hint that a reader is shown.
const LONGEST_HINT: usize = 160;

/// How tightly a text binds, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Conditional,
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Sign,
    Power,
    Atom,
}

type Text = (String, Level);

#[derive(Default)]
struct Printer {
    /// The names that are bound, outermost first.
    bound: Vec<Var>,
}

fn within((text, level): Text, least: Level) -> String {
    if level < least { format!("({text})") } else { text }
}

impl Printer {
    fn name(&self, var: Var) -> String {
        if let Some(depth) = self.bound.iter().rposition(|&bound| bound == var) {
            return format!("b{depth}");
        }
        var.variable().name.clone()
    }

    fn list(&mut self, terms: &[Term]) -> String {
        Vec::from_iter(terms.iter().map(|&term| self.number(term).0)).join(", ")
    }

    fn real(&mut self, term: Term) -> String {
        within(self.number(term.apply(Function::Re)), Level::Sum)
    }

    /// `body`, then the clauses of a binder.
    fn binder(&mut self, term: Term, body: impl FnOnce(&mut Self, Term) -> Text) -> String {
        let (node, depth) = (term.node(), self.bound.len());
        let sizes = Vec::from_iter(node.operands[1..].iter().map(|&size| self.number(size)));
        let domain = |var: &Var| match var.radix() {
            Some(radix) => format!("range({radix})"),
            None => sizes[1..].iter().rfold(format!("range({})", sizes[0].0), |base, n| {
                format!("({base})^{}", within(n.clone(), Level::Atom))
            }),
        };
        let clauses = String::from_iter(
            node.op.bound().iter().zip(depth..).map(|(var, k)| format!(" for b{k} in {}", domain(var))),
        );
        self.bound.extend(node.op.bound());
        let body = body(self, node.operands[0]).0;
        self.bound.truncate(depth);
        body + &clauses
    }

    fn number(&mut self, term: Term) -> Text {
        work::spend(1);
        let node = term.node();
        let call = |name: &str, inside: String| (format!("{name}({inside})"), Level::Atom);
        match node.parts() {
            (Op::Number(value), _) => (
                value.to_string(),
                if !value.is_integer() {
                    Level::Product
                } else if *value < 0 {
                    Level::Sign
                } else {
                    Level::Atom
                },
            ),
            (op, _) if term.sort() == Sort::Truth && *op != Op::Select => {
                (format!("1 if {} else 0", within(self.truth(term), Level::Or)), Level::Conditional)
            }
            (Op::I, _) => ("i".to_owned(), Level::Atom),
            (Op::Pi, _) => ("pi".to_owned(), Level::Atom),
            (Op::Name(var), []) => (self.name(*var), Level::Atom),
            (Op::Name(var), indices) => (format!("{}[{}]", self.name(*var), self.list(indices)), Level::Atom),
            (Op::Add, terms) => {
                let mut texts = Vec::from_iter(terms.iter().map(|&term| within(self.number(term), Level::Product)));
                // A negative constant reads better last.
                texts.rotate_left(usize::from(terms[0].as_number().is_some_and(|constant| constant < 0)));
                let signed =
                    |text: &String| text.strip_prefix('-').map_or(format!(" + {text}"), |rest| format!(" - {rest}"));
                (texts[0].clone() + &String::from_iter(texts[1..].iter().map(signed)), Level::Sum)
            }
            (Op::Mul, [sign, rest @ ..]) if *sign == (-1).into() => {
                (format!("-{}", within(self.number(Term::product(rest.to_vec())), Level::Product)), Level::Product)
            }
            (Op::Mul, factors) => {
                let factor =
                    |(place, &term)| within(self.number(term), if place == 0 { Level::Product } else { Level::Power });
                (Vec::from_iter(factors.iter().enumerate().map(factor)).join("*"), Level::Product)
            }
            (Op::Pow, &[x, y]) => (
                format!("{}^{}", within(self.number(x), Level::Atom), within(self.number(y), Level::Sign)),
                Level::Power,
            ),
            (Op::Apply(Function::Floor), &[x]) => call("floor", self.real(x)),
            (Op::Apply(function), operands) => call(&function.name(), self.list(operands)),
            (Op::Modulo, &[a, b]) => (
                format!("{} % {}", within(self.number(a), Level::Power), within(self.number(b), Level::Power)),
                Level::Product,
            ),
            (Op::Factorial, operands) => call("factorial", self.list(operands)),
            (Op::Binomial, operands) => call("binomial", self.list(operands)),
            (Op::Select, [place, items @ ..]) => {
                (format!("[{}][{}]", self.list(items), self.number(*place).0), Level::Atom)
            }
            (Op::If, &[condition, a, b]) => {
                let [a, condition] = [self.number(a), self.truth(condition)].map(|text| within(text, Level::Or));
                (format!("{a} if {condition} else {}", self.number(b).0), Level::Conditional)
            }
            (Op::Fold(fold, _) | Op::Over(fold, _), _) => {
                let inside = self.binder(term, Self::number);
                match fold {
                    Fold::Sum => call("sum", inside),
                    Fold::Product => call("prod", inside),
                    _ => (format!("[{inside}]"), Level::Atom),
                }
            }
            (Op::Chain(vars), &[entry, length, side, row, column]) => {
                let (depth, [length, side], at) =
                    (self.bound.len(), [length, side].map(|n| self.number(n).0), self.list(&[row, column]));
                self.bound.extend(vars);
                let entry = self.number(entry).0;
                self.bound.truncate(depth);
                let matrix =
                    format!("[[{entry} for b{} in range({side})] for b{} in range({side})]", depth + 2, depth + 1);
                (format!("prod({matrix} for b{depth} in range({length}))[{at}]"), Level::Atom)
            }
            (Op::Eigenvalue | Op::Exponential, [matrix, indices @ ..]) => {
                let name = if node.op == Op::Eigenvalue { "eigenvalues" } else { "expm" };
                (format!("{name}({})[{}]", self.number(*matrix).0, self.list(indices)), Level::Atom)
            }
            (Op::Determinant, matrix) => call("det", self.list(matrix)),
            (Op::Inverse, [matrix, at @ ..]) => {
                (format!("inv({})[{}]", self.number(*matrix).0, self.list(at)), Level::Atom)
            }
            (op, operands) => call(&format!("{op:?}").to_lowercase(), self.list(operands)),
        }
    }

    fn truth(&mut self, term: Term) -> Text {
        work::spend(1);
        let node = term.node();
        let mut joined = |truths: Vec<Term>, word: &str, level: Level| {
            (Vec::from_iter(truths.into_iter().map(|truth| within(self.truth(truth), Level::Not))).join(word), level)
        };
        match node.parts() {
            (Op::Number(value), _) => ((*value == 1).to_string(), Level::Atom),
            (Op::And, truths) => joined(truths.to_vec(), " and ", Level::And),
            (Op::Not, [opposite]) => match opposite.node().parts() {
                (Op::And, truths) => joined(truths.iter().map(|&truth| !truth).collect(), " or ", Level::Or),
                (Op::Equal, &[a, b]) => (
                    format!("{} != {}", within(self.number(a), Level::Sum), within(self.number(b), Level::Sum)),
                    Level::Comparison,
                ),
                (Op::Less, &[a, b]) => (format!("{} >= {}", self.real(a), self.real(b)), Level::Comparison),
                _ => (format!("not {}", within(self.truth(*opposite), Level::Not)), Level::Not),
            },
            (Op::Equal, &[a, b]) => (
                format!("{} == {}", within(self.number(a), Level::Sum), within(self.number(b), Level::Sum)),
                Level::Comparison,
            ),
            (Op::Less, &[a, b]) => (format!("{} < {}", self.real(a), self.real(b)), Level::Comparison),
            (Op::Pole, &[truth]) => self.truth(truth),
            (Op::If, &[condition, a, b]) => {
                let [a, condition] = [self.truth(a), self.truth(condition)].map(|text| within(text, Level::Or));
                (format!("{a} if {condition} else {}", self.truth(b).0), Level::Conditional)
            }
            (Op::Select, [place, items @ ..]) => {
                (format!("[{}][{}] == 1", self.list(items), self.number(*place).0), Level::Comparison)
            }
            (Op::Fold(..) | Op::Over(..), _) => (format!("all({})", self.binder(term, Self::truth)), Level::Atom),
            (op, operands) => (format!("{op:?}({})", self.list(operands)).to_lowercase(), Level::Atom),
        }
    }

    fn hint(&mut self, hint: &Hint) -> Option<String> {
        Some(match hint {
            Hint::Text(text) => text.clone(),
            Hint::Value(Value::Number(term) | Value::Truth(term))
                if term.sort() == Sort::Truth && term.as_number().is_none() =>
            {
                self.truth(*term).0
            }
            Hint::Value(Value::Number(term) | Value::Truth(term)) => self.number(*term).0,
            Hint::Value(Value::Array(array)) => {
                let entries = Vec::from_iter(array.entries()?.into_iter().map(|entry| self.number(entry).0));
                let nest = |texts: Vec<String>, &length: &usize| {
                    Vec::from_iter(texts.chunks(length.max(1)).map(|row| format!("[{}]", row.join(", "))))
                };
                array.shape()?.iter().rfold(entries, nest).pop()?
            }
            Hint::Value(_) => return None,
        })
    }
}

/// A hint as text that the kernel reads back, so that it can outlive its session.
pub fn as_text(hint: &Hint) -> Option<String> {
    Printer::default().hint(hint)
}

/// A hint with the names as the claim has them, cut short if it is long.
pub fn readable(hint: &Hint) -> String {
    let text = work::attempt(8 * LONGEST_HINT as u64, || as_text(hint)).flatten().unwrap_or_else(|| "...".to_owned());
    let is_letter = |c: char| c.is_alphanumeric() || c == '_';
    let characters = Vec::from_iter(text.chars());
    let words = characters.chunk_by(|&a, &b| is_letter(a) && is_letter(b)).map(String::from_iter);
    let text: String = words.map(|word| as_written(&word).unwrap_or(word)).collect();
    match text.char_indices().nth(LONGEST_HINT) {
        Some((end, _)) => format!("{} ...", &text[..end]),
        None => text,
    }
}

/// The kernel adds the place of a name's clause to it, and makes each entry of a small array a name: `w__1__0_s2`.
fn as_written(name: &str) -> Option<String> {
    let is_number = |digits: &str| digits.parse::<usize>().is_ok();
    let (mut written, _) = name.rsplit_once("_s").filter(|parts| is_number(parts.1))?;
    let mut indices = Vec::new();
    while let Some((rest, index)) = written.rsplit_once("__").filter(|parts| is_number(parts.1)) {
        indices.insert(0, index);
        written = rest;
    }
    Some(if indices.is_empty() { written.to_owned() } else { format!("{written}[{}]", indices.join(", ")) })
}

/// The rule that is written so.
pub fn rule_named(name: &str) -> Option<Rule> {
    use Rule::*;
    #[rustfmt::skip]
    let rules = [
        Theorem, Counterexample, Never, Evaluate, Enclose, Expand, Signs, Boxes, Slope, Generalise, Split, Cases, Have, Substitute,
        Fact, Squares, Separator, Minors, Automaton, Windows, Eigenvector, Factors, Termwise, Congruence, Instance, Induction,
    ];
    rules.into_iter().find(|rule| rule.to_string() == name)
}
