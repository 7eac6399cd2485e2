//! `for t -> 0`, and the body `a == b + O(g)` that follows it.

use super::{Parsed, Parser};
use crate::lexer::{Bracket, Kind};
use crate::{Comparison, Expr, ExprKind, Level, Limit, Operator};

const FORM: &str = "write `a == b + O(t^3)` or `a == O(t^3)`";

impl Parser<'_> {
    pub(super) fn is_at_limit(&self) -> bool {
        self.peek() == Kind::For && self.kind(self.at + 2) == Kind::Arrow
    }

    /// The clause, whose name stays bound.
    pub(super) fn limit(&mut self) -> Parsed<(String, Limit)> {
        self.at += 1;
        let name = self.new_name()?;
        self.at += 1;
        let limit = match self.word(self.at) {
            "0" => Limit::Zero,
            "inf" | "∞" => Limit::Infinity,
            _ => {
                return Err(self
                    .expected("`0` or `inf`")
                    .with_help("for another point, write `x + t` with `for t -> 0`"));
            }
        };
        self.at += 1;
        self.bind(&[name]).map(|()| (name.to_owned(), limit))
    }

    /// `a`, `b` and `g`, from the tokens before `end`.
    pub(super) fn order(&mut self, end: usize) -> Parsed<[Expr; 3]> {
        let is_last_call = |&at: &usize| {
            self.word(at) == "O" && self.kind(at + 1) == Kind::Open(Bracket::Round) && self.partners[at + 1] + 1 == end
        };
        let Some(symbol) = (self.at + 1..end).find(is_last_call) else {
            return Err(self.error(self.at, "after a limit, the claim must end in `O(...)`").with_help(FORM));
        };
        let left = self.operators(Level::Sum)?;
        if !self.eat(Kind::Comparison(Comparison::Equal)) {
            return Err(self.expected("`==`").with_help(FORM));
        }
        let right = if self.at == symbol {
            Expr { kind: ExprKind::Number(0.into()), span: self.span(symbol) }
        } else if let Kind::Operator(Operator::Add | Operator::Subtract) = self.kind(symbol - 1) {
            // The sum must not take in its last sign.
            let whole = self.tokens;
            self.tokens = &whole[..symbol - 1];
            let right = self.operators(Level::Sum);
            self.tokens = whole;
            right.and_then(|right| self.expect_end_at(symbol - 1, "`+ O(...)`").map(|()| right))?
        } else {
            return Err(self.error(symbol, "`O(...)` must be a term of its own").with_help(FORM));
        };
        self.at = symbol + 2;
        let gauge = self.expression()?;
        self.expect_end_at(end - 1, "an operator or `)`")?;
        self.at = end;
        Ok([left, right, gauge])
    }
}
