//! Expressions, by precedence climbing.

use super::{Parsed, Parser};
use crate::lexer::{Bracket, Kind};
use crate::literal::{self, MAX_DIGITS};
use crate::{Comparison, Comprehension, Expr, ExprKind, Level, Operator, Subscript};
use rug::Rational;

/// The longest run such as `A[j][k][l]`. Each step is a level of the tree.
const MAX_INDEXINGS: usize = 32;
/// The size of all the literals of one statement: nine characters such as `1e1000000` make 400 KB.
const MAX_LITERAL_BITS: u64 = 1 << 28;

impl Level {
    /// The level of an operator that stands between two operands and does not nest to the right.
    fn of(kind: Kind) -> Option<Level> {
        match kind {
            Kind::Or => Some(Level::Or),
            Kind::And => Some(Level::And),
            Kind::Comparison(_) => Some(Level::Comparison),
            Kind::Operator(operator) => Some(operator.level()).filter(|&level| level < Level::Power),
            _ => None,
        }
    }
}

/// What stands between two brackets.
pub(super) enum Contents {
    List(Vec<Expr>),
    Comprehension(Box<Comprehension>),
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let mut value = self.disjunction()?;
        let mut branches = Vec::new();
        while self.eat(Kind::If) {
            let keyword = self.at - 1;
            branches.push((self.disjunction()?, value));
            if !self.eat(Kind::Else) {
                return Err(self.missing_else(keyword));
            }
            value = self.disjunction()?;
        }
        Ok(if branches.is_empty() { value } else { self.node(start, ExprKind::Conditional(branches, value.into())) })
    }

    /// An expression that is not a conditional.
    pub(super) fn disjunction(&mut self) -> Parsed<Expr> {
        self.operators(Level::Or)
    }

    /// An expression whose operators bind at least as tightly as `loosest`.
    pub(super) fn operators(&mut self, loosest: Level) -> Parsed<Expr> {
        let start = self.at;
        let mut left = if loosest <= Level::Not && self.eat(Kind::Not) {
            let operand = self.nested(|parser| parser.operators(Level::Not))?;
            self.node(start, ExprKind::Not(operand.into()))
        } else {
            self.nested(Self::unary)?
        };
        while let Some(level) = Level::of(self.peek()).filter(|&level| level >= loosest) {
            let kind = match level {
                Level::Or => ExprKind::Or(self.connected(left, Kind::Or, Level::And)?),
                Level::And => ExprKind::And(self.connected(left, Kind::And, Level::Not)?),
                Level::Comparison => self.comparison(left)?,
                Level::Sum => self.arithmetic(left, level, Level::Product)?,
                _ => self.arithmetic(left, level, Level::Unary)?,
            };
            left = self.node(start, kind);
        }
        Ok(left)
    }

    fn connected(&mut self, first: Expr, connective: Kind, operand: Level) -> Parsed<Vec<Expr>> {
        let mut operands = vec![first];
        while self.eat(connective) {
            operands.push(self.operators(operand)?);
        }
        Ok(operands)
    }

    fn arithmetic(&mut self, first: Expr, level: Level, operand: Level) -> Parsed<ExprKind> {
        let mut rest = Vec::new();
        while let Kind::Operator(operator) = self.peek()
            && Level::of(self.peek()) == Some(level)
        {
            let at = self.at;
            self.at += 1;
            rest.push((operator, self.operators(operand)?));
            if operator == Operator::FloorDivide {
                self.refuse_julia_fraction(at, &first, &rest)?;
            }
        }
        rest.shrink_to_fit();
        Ok(ExprKind::Arithmetic(first.into(), rest))
    }

    fn comparison(&mut self, first: Expr) -> Parsed<ExprKind> {
        let mut rest = Vec::new();
        while let Kind::Comparison(comparison) = self.peek() {
            self.at += 1;
            rest.push((comparison, self.operators(Level::Sum)?));
        }
        rest.shrink_to_fit();
        let keyword = self.at;
        if !self.eat(Kind::Within) {
            return Ok(ExprKind::Compare(first.into(), rest));
        }
        let tolerance = self.operators(Level::Sum)?;
        match rest.pop() {
            Some((Comparison::Equal, second)) if rest.is_empty() && !matches!(self.peek(), Kind::Comparison(_)) => {
                Ok(ExprKind::Within(Box::new([first, second, tolerance])))
            }
            _ => Err(self.misplaced_within(keyword)),
        }
    }

    fn unary(&mut self) -> Parsed<Expr> {
        let start = self.at;
        if self.eat(Kind::Operator(Operator::Add)) {
            return self.nested(Self::unary);
        }
        if self.eat(Kind::Operator(Operator::Subtract)) {
            let operand = self.nested(Self::unary)?;
            return Ok(self.node(start, ExprKind::Negate(operand.into())));
        }
        let base = self.indexed()?;
        let Kind::Operator(operator @ (Operator::Power | Operator::StarPower)) = self.peek() else { return Ok(base) };
        self.at += 1;
        let exponent = self.nested(Self::unary)?;
        Ok(self.node(start, ExprKind::Arithmetic(base.into(), vec![(operator, exponent)])))
    }

    fn indexed(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let mut value = self.atom()?;
        for _ in 0..=MAX_INDEXINGS {
            if self.peek() != Kind::Open(Bracket::Square) {
                return Ok(value);
            }
            if self.kind(self.at - 1) == Kind::Number {
                return Err(self.unexpected_after_value("an operator"));
            }
            if self.kind(self.at + 1) == Kind::Close(Bracket::Square) {
                self.at += 1;
                return Err(self.expected("an index"));
            }
            let subscripts = self.list(Self::subscript)?;
            value = self.node(start, ExprKind::Index(value.into(), subscripts));
        }
        Err(self.too_deep(MAX_INDEXINGS))
    }

    fn subscript(&mut self) -> Parsed<Subscript> {
        let from = if self.peek() == Kind::Colon { None } else { Some(self.expression()?) };
        match (from, self.eat(Kind::Colon)) {
            (Some(index), false) => Ok(Subscript::At(index)),
            (from, _) => {
                let open_ended = matches!(self.peek(), Kind::Comma | Kind::Colon | Kind::Close(_));
                let to = if open_ended { None } else { Some(self.expression()?) };
                if self.peek() == Kind::Colon { Err(self.slice_step()) } else { Ok(Subscript::Slice(from, to)) }
            }
        }
    }

    fn atom(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let kind = match self.peek() {
            Kind::Number => self.number()?,
            Kind::Name => self.reference()?,
            Kind::Open(Bracket::Round) => return self.parenthesised(),
            Kind::Open(bracket) => match (bracket, self.refuse_spaced_entries().and_then(|()| self.contents())?) {
                (Bracket::Square, Contents::List(entries)) => ExprKind::Array(entries),
                (Bracket::Square, Contents::Comprehension(entries)) => ExprKind::ArrayOf(entries),
                (_, Contents::List(elements)) => ExprKind::Set(elements),
                (_, Contents::Comprehension(elements)) => ExprKind::SetOf(elements),
            },
            _ => return Err(self.expected_value()),
        };
        Ok(self.node(start, kind))
    }

    fn parenthesised(&mut self) -> Parsed<Expr> {
        let close = self.partners[self.at];
        self.at += 1;
        let inner = self.expression()?;
        if self.peek() == Kind::Comma {
            return Err(self.tuple());
        }
        self.expect_end_at(close, "an operator or `)`")?;
        self.at += 1;
        Ok(inner)
    }

    fn number(&mut self) -> Parsed<ExprKind> {
        let start = self.at;
        let value = self.literal()?;
        if self.word(self.at) != "j" || !self.touches_previous(self.at) {
            return Ok(ExprKind::Number(value));
        }
        self.at += 1;
        if self.is_bound("j") { Err(self.ambiguous_imaginary(start)) } else { Ok(ExprKind::Imaginary(value)) }
    }

    fn literal(&mut self) -> Parsed<Rational> {
        let Some(value) = literal::decimal(self.word(self.at)) else {
            let help = format!("a literal has at most {MAX_DIGITS} digits, and an exponent of at most that size");
            return Err(self.error(self.at, "this number is too long to hold exactly").with_help(help));
        };
        let bits = u64::from(value.numer().significant_bits().max(value.denom().significant_bits()));
        self.meter.spend(bits / 4).map_err(|reason| self.error(self.at, reason))?;
        self.literal_bits += bits;
        if self.literal_bits > MAX_LITERAL_BITS {
            return Err(self.error(self.at, "the numbers of this statement have over 2^28 bits in all"));
        }
        self.at += 1;
        Ok(value)
    }

    /// From an opening bracket to its partner.
    pub(super) fn contents(&mut self) -> Parsed<Contents> {
        let (open, close) = (self.at, self.partners[self.at]);
        self.at += 1;
        let Some(first_clause) = self.find(Kind::For) else {
            self.at = open;
            return self.list(Self::expression).map(Contents::List);
        };
        let outer = self.locals.len();
        self.at = first_clause;
        let clauses = self.clauses()?;
        self.expect_end_at(close, "a clause or a closing bracket")?;
        self.at = open + 1;
        let body = self.expression()?;
        self.expect_end_at(first_clause, "an operator or `for`")?;
        self.locals.truncate(outer);
        self.at = close + 1;
        Ok(Contents::Comprehension(Box::new(Comprehension { clauses, body })))
    }

    /// From an opening bracket to its partner: entries with commas between them, and perhaps one at the end.
    pub(super) fn list<T>(&mut self, mut entry: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let close = self.partners[self.at];
        self.at += 1;
        let mut entries = Vec::new();
        while self.at != close {
            entries.push(entry(self)?);
            if !self.eat(Kind::Comma) {
                self.expect_end_at(close, "`,` or a closing bracket")?;
            }
        }
        self.at += 1;
        entries.shrink_to_fit();
        Ok(entries)
    }
}
