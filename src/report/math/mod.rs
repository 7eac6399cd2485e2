//! The claim language as MathML.
//!
//! The typeset form must never say something other than the source. So brackets follow from how tightly each piece
//! holds together on the page ([`Level`]), names keep their spelling, and a notation that is right only for some values
//! (`range(n)` as 0, ..., n - 1) is used only where the values are written out.

mod arithmetic;
mod clauses;
mod functions;
mod piece;
#[cfg(test)]
mod tests;

use crate::report::markup;
use crate::syntax::{Clause, Comparison, Continuum, Definition, Expr, ExprKind, Program, Statement, Subscript};
use piece::{BREAK, End, Level, Piece, operator, words};
use std::collections::BTreeSet;

/// The Greek letters that do not look like Latin ones.
const GREEK: &str = "alpha α beta β gamma γ delta δ epsilon ε zeta ζ eta η theta θ kappa κ lambda λ mu μ nu ν xi ξ rho ρ \
    sigma σ tau τ phi φ chi χ psi ψ omega ω Gamma Γ Delta Δ Theta Θ Lambda Λ Xi Ξ Phi Φ Psi Ψ Omega Ω";
/// Longer text is not typeset.
pub(super) const LONGEST: usize = 4000;

/// Typesets the statements and definitions of one program.
pub(super) struct Typesetter<'p> {
    program: &'p Program,
    /// The name in each slot.
    locals: Vec<&'p str>,
    /// The source of what is being typeset.
    source: &'p str,
    /// The definitions that the formulas so far have named.
    pub used: BTreeSet<usize>,
}

impl<'p> Typesetter<'p> {
    pub fn new(program: &'p Program) -> Self {
        Typesetter { program, locals: Vec::new(), source: "", used: BTreeSet::new() }
    }

    /// The clauses and the body.
    pub fn statement(&mut self, statement: &'p Statement) -> [String; 2] {
        (self.locals, self.source) = (Vec::new(), self.program.text(statement.span));
        let (statement, existential) = match &statement.body.kind {
            ExprKind::Exists(count, whole) => (&**whole, *count),
            _ => (statement, 0),
        };
        let (first, rest) = statement.clauses.split_at(existential);
        let quantifier = if statement.role == crate::syntax::Role::Show { "for" } else { "for all" };
        let phrases =
            Vec::from_iter([self.sentence(first, "for some"), self.sentence(rest, quantifier)].into_iter().flatten());
        let clauses = (!phrases.is_empty()).then(|| Piece::joined(phrases, &clauses::comma(), Level::Sentence));
        [clauses.map(|clauses| clauses.elements()).unwrap_or_default(), self.expr(&statement.body).elements()]
    }

    /// The name, its parameters, `:=`, the body, and any `where` clauses.
    pub fn definition(&mut self, definition: &'p Definition) -> String {
        let Definition { name, parameters, clauses, body, .. } = definition;
        (self.locals, self.source) = (parameters.iter().map(String::as_str).collect(), self.program.text(body.span));
        let clauses = self.sentence(clauses, "for");
        let name = self.name(name);
        let head = if parameters.is_empty() { name } else { name.call(parameters.iter().map(|name| self.name(name))) };
        let whole = head.then(&format!("<mo form=\"infix\">≔</mo>{BREAK}"), self.expr(body), Level::Sentence);
        let gap = format!("<mspace width=\"1em\"/>{BREAK}");
        Piece::joined([whole].into_iter().chain(clauses), &gap, Level::Sentence).elements()
    }

    /// Whether a name of the user's might be spelled so, in which case the symbol is not used for anything else.
    fn is_taken(&self, symbol: &str) -> bool {
        self.locals.contains(&symbol)
            || self.program.defines(symbol)
            || self.source.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == symbol)
    }

    fn name(&self, name: &str) -> Piece {
        let name = Some(symbol(name)).filter(|&letter| letter != name && !self.is_taken(letter)).unwrap_or(name);
        match name.chars().count() {
            1 => Piece::leaf(format!("<mi>{}</mi>", markup(name)), End::Letter),
            _ => Piece::upright(name),
        }
    }

    fn all(&mut self, items: &'p [Expr]) -> Vec<Piece> {
        items.iter().map(|item| self.expr(item)).collect()
    }

    fn expr(&mut self, expr: &'p Expr) -> Piece {
        let text = self.program.text(expr.span);
        match &expr.kind {
            ExprKind::Number(_) => arithmetic::literal(text),
            ExprKind::Imaginary(_) => match text.strip_suffix('j') {
                Some(factor) => arithmetic::literal(factor).times(Piece::upright("i")),
                None => Piece::upright("i"),
            },
            ExprKind::Pi => self.name("π"),
            ExprKind::Continuum(Continuum::Real) => Piece::upright("ℝ"),
            ExprKind::Continuum(Continuum::Complex) => Piece::upright("ℂ"),
            ExprKind::Continuum(Continuum::Positive) => {
                Piece::upright("ℝ").lowered(&Piece::digits("0").after("<mo>&gt;</mo>", Level::Atom))
            }
            ExprKind::Integers => Piece::upright("ℤ"),
            ExprKind::Derived(formula, arguments) => self.derived(formula.name, arguments),
            ExprKind::Undefined(reason) => Piece::upright("undefined").call([quoted(reason)]),
            ExprKind::Order(order) => self.order(order),
            ExprKind::Exists(..) => unreachable!("it is a whole statement"),
            ExprKind::Local(slot) => self.name(self.locals[*slot]),
            ExprKind::Defined(index, arguments) => {
                self.used.insert(*index);
                let name = self.name(&self.program.definitions()[*index].name);
                if arguments.is_empty() { name } else { name.call(self.all(arguments)) }
            }
            ExprKind::Call(builtin, arguments) => self.builtin(*builtin, text, arguments),
            ExprKind::Reduce(reduction, terms) => self.reduction(*reduction, terms),
            ExprKind::Operator(terms) => {
                let (clauses, body) = self.comprehension(terms, false);
                Piece::upright("operator").lowered(&clauses::stacked(clauses)).call([body])
            }
            ExprKind::Diff(body, variable, order) => self.derivative(body, variable, order.as_deref()),
            ExprKind::Einsum(subscripts, operands) => {
                Piece::upright("einsum").call([quoted(subscripts)].into_iter().chain(self.all(operands)))
            }
            ExprKind::Load(path, key) => Piece::upright("load").call([path].into_iter().chain(key).map(|s| quoted(s))),
            ExprKind::Negate(operand) => self.expr(operand).negated(),
            ExprKind::Arithmetic(first, rest) => self.arithmetic(first, rest),
            // These two are parsed as comparisons of 0 with itself.
            ExprKind::Compare(..) if matches!(text, "true" | "false") => Piece::upright(text),
            ExprKind::Compare(first, rest) => {
                let first = self.side(first);
                rest.iter().fold(first, |all, (comparison, next)| {
                    all.then(&relation(*comparison), self.side(next), Level::Relation)
                })
            }
            ExprKind::Within(parts) => {
                let [left, right, tolerance] = parts.each_ref().map(|part| self.side(part));
                let equation = left.then(&relation(Comparison::Equal), right, Level::Relation);
                equation.then(&(BREAK.to_owned() + &words("within")), tolerance, Level::Sentence)
            }
            ExprKind::Not(truth) => self.expr(truth).at_least(Level::Atom).after(&operator("¬"), Level::Relation),
            ExprKind::And(parts) => self.connected(parts, "and"),
            ExprKind::Or(parts) => self.connected(parts, "or"),
            ExprKind::Conditional(branches, last) => self.cases(branches, last),
            ExprKind::Array(entries) => self.array(entries),
            ExprKind::ArrayOf(entries) => {
                let (clauses, body) = self.comprehension(entries, true);
                body.between("[", "]").lowered(&clauses::stacked(clauses))
            }
            ExprKind::Set(elements) => Piece::list(self.all(elements)).between("{", "}"),
            ExprKind::SetOf(elements) => {
                let (clauses, body) = self.comprehension(elements, false);
                let clauses = Piece::list(clauses);
                body.at_least(Level::Modulo).then(&operator(":"), clauses, Level::Sentence).between("{", "}")
            }
            ExprKind::Index(array, subscripts) => {
                let subscripts: Vec<_> = subscripts.iter().map(|subscript| self.subscript(subscript)).collect();
                self.expr(array).lowered(&Piece::list(subscripts))
            }
        }
    }

    fn side(&mut self, expr: &'p Expr) -> Piece {
        self.expr(expr).at_least(Level::Sum)
    }

    fn connected(&mut self, parts: &'p [Expr], word: &str) -> Piece {
        let parts = self.all(parts).into_iter().map(|part| part.at_least(Level::Relation));
        Piece::joined(parts, &(BREAK.to_owned() + &words(word)), Level::Sentence)
    }

    /// The first condition that holds gives the value, so the later ones say "else".
    fn cases(&mut self, branches: &'p [(Expr, Expr)], last: &'p Expr) -> Piece {
        let mut rows = Vec::new();
        for (condition, value) in branches {
            let keyword = words(if rows.is_empty() { "if" } else { "else if" });
            rows.push(vec![self.expr(value), self.expr(condition).after(&keyword, Level::Sentence)]);
        }
        rows.push(vec![self.expr(last), Piece::leaf(words("otherwise"), End::Word)]);
        Piece { level: Level::Sentence, ..Piece::table(rows, "cases").between("{", "") }
    }

    /// Two or more rows of one length are a matrix.
    fn array(&mut self, entries: &'p [Expr]) -> Piece {
        let row = |entry: &'p Expr| match &entry.kind {
            ExprKind::Array(row) if !row.iter().any(|cell| matches!(cell.kind, ExprKind::Array(_))) => Some(row),
            _ => None,
        };
        match entries.iter().map(row).collect::<Option<Vec<_>>>() {
            Some(rows) if rows.len() > 1 && rows.iter().all(|row| row.len() == rows[0].len() && !row.is_empty()) => {
                Piece::matrix(rows.into_iter().map(|row| self.all(row)))
            }
            _ => Piece::list(self.all(entries)).between("[", "]"),
        }
    }

    fn subscript(&mut self, subscript: &'p Subscript) -> Piece {
        match subscript {
            Subscript::At(index) => self.expr(index),
            Subscript::Slice(from, to) => {
                let ends = [from, to].map(|end| end.as_ref().map_or(Piece::list([]), |end| self.side(end)));
                Piece::joined(ends, &operator(":"), Level::Relation)
            }
        }
    }
}

fn relation(comparison: Comparison) -> String {
    let symbol = match comparison {
        Comparison::Equal => "=",
        Comparison::NotEqual => "≠",
        Comparison::Less => "&lt;",
        Comparison::LessOrEqual => "≤",
        Comparison::Greater => "&gt;",
        Comparison::GreaterOrEqual => "≥",
    };
    format!("{BREAK}<mo form=\"infix\">{symbol}</mo>")
}

fn quoted(text: &str) -> Piece {
    Piece::leaf(format!("<mtext class=\"code\">\"{}\"</mtext>", markup(text)), End::Word)
}

/// Text that is typeset if it is an expression, and else shown as it is.
fn parsed(text: &str) -> Piece {
    let mut program = Program::default();
    match Some(text).filter(|text| text.len() <= LONGEST).map(|text| program.parse_expression(text)) {
        Some(Ok(expr)) => Typesetter::new(&program).expr(&expr),
        _ => Piece { level: Level::Sum, ..Piece::leaf(format!("<mtext>{}</mtext>", markup(text)), End::Word) },
    }
}

/// A value, from its source text.
pub(super) fn value(text: &str) -> String {
    if let Some((end, _)) = text.char_indices().nth(LONGEST) {
        return format!("<code>{}</code> … ({} characters in all)", markup(&text[..end]), text.chars().count());
    }
    parsed(text).elements()
}

/// `a = 1, b = [2, 3]`.
pub(super) fn bindings(pairs: &[(String, String)]) -> String {
    let program = Program::default();
    let typesetter =
        Typesetter { locals: pairs.iter().map(|pair| pair.0.as_str()).collect(), ..Typesetter::new(&program) };
    let binding = |(name, value): &(String, String)| {
        // A plain fraction keeps its slash, and so the height of a line.
        let is_plain = value.chars().all(|c| c.is_ascii_digit() || "-/".contains(c));
        let value = if is_plain { Piece::digits(&value.replace('-', "−")) } else { parsed(value) };
        typesetter.name(name).then(&operator("="), value, Level::Relation)
    };
    Piece::joined(pairs.iter().map(binding), &clauses::comma(), Level::Sentence).elements()
}

/// A note on a statement, if it has the form `name = value` or `except where value = 0`.
pub(super) fn note(note: &str, statement: &Statement) -> Option<String> {
    let (name, value) = note.split_once(" = ").filter(|_| note.len() <= LONGEST)?;
    let Some(vanishing) = name.strip_prefix("except where ") else {
        let is_binding = name.chars().all(char::is_alphabetic) && Program::default().parse_expression(value).is_ok();
        return is_binding.then(|| bindings(&[(name.into(), value.into())]));
    };
    let names =
        statement.clauses.iter().flat_map(|clause| if let Clause::For(names, _) = clause { &names[..] } else { &[] });
    let names = names.map(String::as_str).collect::<Vec<_>>().join(", ");
    let program = Program::from_source("note", &format!("let _({names}) = {vanishing} == {value}"), &[]).ok()?;
    let Definition { parameters, body, .. } = program.definitions().first()?;
    let mut typesetter =
        Typesetter { locals: parameters.iter().map(String::as_str).collect(), ..Typesetter::new(&program) };
    Some(format!("except where {}", typesetter.expr(body).elements()))
}

/// A factor times a matrix, from the source text of each and the number of columns.
pub(super) fn matrix(factor: Option<&str>, entries: &[String], columns: usize) -> String {
    let matrix = Piece::matrix(entries.chunks(columns).map(|row| row.iter().map(|entry| parsed(entry)).collect()));
    let Some(factor) = factor.map(parsed) else { return matrix.elements() };
    // A sign before a product may stay outside it.
    let factor = if factor.level == Level::Signed { Piece { level: Level::Product, ..factor } } else { factor };
    factor.times(matrix).elements()
}

/// Plain text, with a Greek letter for each word that spells one.
pub(super) fn with_symbols(text: &str) -> String {
    let is_edge = |c: char| !c.is_alphanumeric() && c != '_';
    text.split_inclusive(is_edge)
        .flat_map(|part| {
            let (word, edge) = part.split_at(part.trim_end_matches(is_edge).len());
            [symbol(word), edge]
        })
        .collect()
}

/// The Greek letter that a name spells, or else the name.
pub(super) fn symbol(name: &str) -> &str {
    GREEK.split_whitespace().skip_while(|&word| word != name).nth(1).filter(|_| name.is_ascii()).unwrap_or(name)
}
