//! The tokens of one statement to its tree, with names resolved on the way.
//!
//! ```text
//! statement   = "let" name ["(" names ")"] "=" body
//!             | ("claim" | "refute" | "show") name {clause} ":" body
//!             | ("claim" | "refute") name {exists} {clause} [limit] ["using" names] ":" body
//!             | "import" string
//! body        = expression {"where" name "=" or}
//! clause      = "for" names "in" or | "if" or | "where" name "=" or
//! exists      = "exists" names "in" or | "if" or | "where" name "=" or
//! limit       = "for" name "->" ("0" | "inf") {"where" name "=" or}
//! order       = sum "==" [sum "+"] "O" "(" expression ")"        (the expression of a body after a limit)
//! expression  = or ["if" or "else" expression]
//! or          = and {"or" and}
//! and         = not {"and" not}
//! not         = "not" not | comparison
//! comparison  = sum {("==" | "!=" | "<" | "<=" | ">" | ">=") sum} | sum "==" sum "within" sum
//! sum         = product {("+" | "-") product}
//! product     = unary {("*" | "/" | "//" | "%" | "@") unary}
//! unary       = ("-" | "+") unary | indexed [("^" | "**") unary]
//! indexed     = atom {"[" subscript {"," subscript} "]"}
//! subscript   = expression | [expression] ":" [expression]
//! atom        = number | name ["(" contents ")"] | "(" expression ")" | "[" contents "]" | "{" contents "}"
//! contents    = [expression {"," expression} [","]] | expression "for" names "in" or {clause}
//! ```
//!
//! A body is written before the clauses that bind its names. Brackets are therefore paired first, which lets the parser
//! read the clauses, step back, and read the body with every name known.

mod advice;
mod ambiguity;
mod expression;
mod limit;
mod name;
mod statement;

pub(super) use name::Scope;
pub(super) use statement::Item;

use super::lexer::{Kind, Token};
use super::meter::Meter;
use super::{Definition, Diagnostic, Expr, ExprKind, Span};

/// How deep brackets, signs and powers may nest.
const MAX_DEPTH: usize = 200;

type Parsed<T> = Result<T, Diagnostic>;

pub(super) struct Parser<'a> {
    text: &'a str,
    /// Never empty.
    tokens: &'a [Token],
    /// For each opening bracket the position of its closing one, and for any other token its own.
    partners: Vec<usize>,
    /// The position of the next token.
    at: usize,
    depth: usize,
    /// The size of the number literals so far.
    literal_bits: u64,
    scope: &'a Scope,
    definitions: &'a [Definition],
    meter: &'a Meter,
    /// The name in each slot.
    locals: Vec<&'a str>,
    /// The first unknown name. It waits, because a mistake of syntax further on is often its cause.
    unknown: Option<Diagnostic>,
}

impl<'a> Parser<'a> {
    pub fn new(
        text: &'a str,
        tokens: &'a [Token],
        scope: &'a Scope,
        definitions: &'a [Definition],
        meter: &'a Meter,
    ) -> Self {
        let (partners, locals) = ((0..tokens.len()).collect(), Vec::new());
        Parser {
            text,
            tokens,
            partners,
            at: 0,
            depth: 0,
            literal_bits: 0,
            scope,
            definitions,
            meter,
            locals,
            unknown: None,
        }
    }

    /// Reads all the tokens by one rule.
    pub fn run<T>(mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.pair_brackets()?;
        let result = rule(&mut self)?;
        self.unknown.map_or(Ok(result), Err)
    }

    fn pair_brackets(&mut self) -> Parsed<()> {
        let mut open = Vec::new();
        for (at, token) in self.tokens.iter().enumerate() {
            match token.kind {
                Kind::Arrow if at >= 2 && self.kind(at - 2) == Kind::For && open.is_empty() => {}
                Kind::Infinity if at >= 1 && self.kind(at - 1) == Kind::Arrow => {}
                Kind::Stray | Kind::Arrow | Kind::Infinity => return Err(self.stray(at)),
                Kind::Open(bracket) => open.push((at, bracket)),
                Kind::Close(bracket) => match open.pop() {
                    Some((opener, shape)) if shape == bracket => self.partners[opener] = at,
                    Some((opener, shape)) => {
                        let message = format!("expected `{}`, found `{}`", shape.closer(), bracket.closer());
                        return Err(self.error(at, message).with_related(self.span(opener), "this is still open"));
                    }
                    None => return Err(self.error(at, format!("this `{}` closes nothing", bracket.closer()))),
                },
                _ => {}
            }
        }
        open.pop().map_or(Ok(()), |(opener, bracket)| {
            let label = format!("the statement ends here, without a `{}`", bracket.closer());
            Err(self
                .error(opener, format!("this `{}` is never closed", self.word(opener)))
                .with_related(self.span(self.tokens.len()), label))
        })
    }

    /// The position of the next `kind` that is in the same brackets as the next token.
    fn find(&self, kind: Kind) -> Option<usize> {
        let mut at = self.at;
        while !matches!(self.kind(at), Kind::Close(_) | Kind::End) {
            if self.kind(at) == kind {
                return Some(at);
            }
            at = self.partners[at] + 1;
        }
        None
    }

    fn kind(&self, at: usize) -> Kind {
        self.tokens.get(at).map_or(Kind::End, |token| token.kind)
    }

    /// Past the last token, the empty span that follows it.
    fn span(&self, at: usize) -> Span {
        let last = self.tokens[self.tokens.len() - 1].span;
        self.tokens.get(at).map_or(Span { start: last.end, ..last }, |token| token.span)
    }

    fn word(&self, at: usize) -> &'a str {
        &self.text[self.span(at).range()]
    }

    /// Whether nothing stands between a token and the one before it.
    fn touches_previous(&self, at: usize) -> bool {
        at > 0 && self.span(at - 1).end == self.span(at).start
    }

    fn peek(&self) -> Kind {
        self.kind(self.at)
    }

    fn eat(&mut self, kind: Kind) -> bool {
        let found = self.peek() == kind;
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, kind: Kind, wanted: &str) -> Parsed<()> {
        if self.eat(kind) { Ok(()) } else { Err(self.expected(wanted)) }
    }

    /// Checks that the expression just read ends at `end`.
    fn expect_end_at(&self, end: usize, wanted: &str) -> Parsed<()> {
        if self.at == end { Ok(()) } else { Err(self.unexpected_after_value(wanted)) }
    }

    fn string(&mut self, wanted: &str) -> Parsed<String> {
        self.expect(Kind::Quoted, wanted)?;
        let quoted = self.word(self.at - 1);
        Ok(quoted[1..quoted.len() - 1].to_owned())
    }

    /// The span from the token at `start` to the last one read.
    fn since(&self, start: usize) -> Span {
        self.span(start).to(self.span(self.at - 1))
    }

    fn node(&self, start: usize, kind: ExprKind) -> Expr {
        Expr { kind, span: self.since(start) }
    }

    fn error(&self, at: usize, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.span(at), message)
    }

    /// Runs a rule one level deeper. Every cycle of the grammar passes through here, which bounds the stack.
    fn nested(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<Expr>) -> Parsed<Expr> {
        if self.depth > MAX_DEPTH {
            return Err(self.too_deep(MAX_DEPTH));
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }
}
