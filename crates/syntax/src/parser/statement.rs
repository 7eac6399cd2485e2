//! Statements and their clauses.

use super::{Parsed, Parser};
use crate::lexer::{Bracket, Kind};
use crate::source::comment_above;
use crate::{Clause, Definition, Expr, ExprKind, Limit, Order, Role, Span, Statement};

/// The most clauses in one statement or comprehension: later stages take a level of recursion for each.
const MAX_CLAUSES: usize = 1000;

/// Anything that starts with a keyword.
pub(crate) enum Item {
    Definition(Definition),
    /// With the places of its name, and of those after `using`.
    Statement(Statement, Span, Vec<Span>),
    /// With the place of its path.
    Import(String, Span),
}

/// What stands before the colon of a statement.
#[derive(Default)]
struct Head {
    clauses: Vec<Clause>,
    /// If there is an `exists`, how many clauses come before the first `for`.
    existential: Option<usize>,
    /// How many clauses come before a limit, its name, and where that tends.
    limit: Option<(usize, String, Limit)>,
}

impl Parser<'_> {
    pub fn item(&mut self) -> Parsed<Item> {
        self.at = 1;
        match self.kind(0) {
            Kind::Let => self.definition(),
            Kind::Claim => self.statement(Role::Claim),
            Kind::Refute => self.statement(Role::Refute),
            Kind::Show => self.statement(Role::Show),
            Kind::Import => {
                let path = self.string("a path in quotes, such as \"other.claims\"")?;
                self.expect(Kind::End, "the end of the statement")?;
                Ok(Item::Import(path, self.span(1)))
            }
            _ => Err(self.not_a_statement(0)),
        }
    }

    fn definition(&mut self) -> Parsed<Item> {
        let name = self.new_name()?.to_owned();
        let parameters = if self.peek() == Kind::Open(Bracket::Round) { self.new_names()? } else { Vec::new() };
        self.bind(&parameters)?;
        self.expect(Kind::Assign, "`=`")?;
        let (clauses, body) = self.body()?;
        let parameters = parameters.into_iter().map(str::to_owned).collect();
        Ok(Item::Definition(Definition { name, span: self.span(1), parameters, clauses, body }))
    }

    fn statement(&mut self, role: Role) -> Parsed<Item> {
        let form = || format!("the form is `{} name: ...`, with a name such as `eq9`", self.word(0));
        if self.peek() != Kind::Name {
            return Err(self.expected("a name").with_help(form()));
        }
        if !matches!(self.kind(2), Kind::Colon | Kind::For | Kind::If | Kind::Where)
            && !self.is_exists(2)
            && self.word(2) != "using"
        {
            let help = form();
            self.at = 2;
            return Err(self.expected("`:` or a clause").with_help(help));
        }
        self.at = 2;
        let Head { mut clauses, existential, limit } = self.head(role)?;
        let lemmas = self.lemmas(role)?;
        if !self.eat(Kind::Colon) {
            return Err(self.missing_colon());
        }
        let start = self.at;
        let body = match limit {
            None => {
                let (trailing, body) = self.body()?;
                clauses.extend(trailing);
                body
            }
            Some((place, name, limit)) => {
                let (trailing, parts) = self.before_wheres(Self::order)?;
                let clauses = [clauses.split_off(place), trailing].concat();
                self.node(start, ExprKind::Order(Order { name, limit, clauses, parts }.into()))
            }
        };
        let (name, description) = (self.word(1).to_owned(), self.description());
        let mut statement =
            Statement { role, name, description, span: self.since(0), clauses, body, lemmas: Vec::new() };
        if let Some(count) = existential {
            statement.body.kind = ExprKind::Exists(count, statement.clone().into());
            statement.clauses.clear();
        }
        Ok(Item::Statement(statement, self.span(1), lemmas))
    }

    /// The places of the names after `using`.
    fn lemmas(&mut self, role: Role) -> Parsed<Vec<Span>> {
        let mut names = Vec::new();
        if self.word(self.at) != "using" {
            return Ok(names);
        }
        if role == Role::Show {
            return Err(self.error(self.at, "`using` belongs to a `claim` or `refute`"));
        }
        while names.is_empty() || self.peek() == Kind::Comma {
            self.at += 1;
            names.push(self.span(self.at));
            self.expect(Kind::Name, "the name of a claim")?;
        }
        if matches!(self.peek(), Kind::For | Kind::If | Kind::Where) {
            return Err(self.error(self.at, "`using` comes after the other clauses"));
        }
        Ok(names)
    }

    fn is_exists(&self, at: usize) -> bool {
        self.word(at) == "exists" && matches!(self.kind(at + 1), Kind::Name | Kind::Open(Bracket::Round))
    }

    fn head(&mut self, role: Role) -> Parsed<Head> {
        let (mut head, mut has_for) = (Head::default(), false);
        loop {
            let is_exists = self.is_exists(self.at);
            let refused = |message| Err(self.error(self.at, message));
            match self.peek() {
                _ if role == Role::Show && (is_exists || self.is_at_limit()) => {
                    return refused("`exists` and limits belong to a `claim` or `refute`");
                }
                _ if is_exists && has_for => return refused("`exists` must come before every `for`"),
                Kind::For | Kind::If if head.limit.is_some() => return refused("only `where` can follow a limit"),
                Kind::For if self.is_at_limit() => {
                    (has_for, head.limit) =
                        (true, Some(self.limit().map(|(name, to)| (head.clauses.len(), name, to))?));
                }
                Kind::Else => return Err(self.conditional_in_clause()),
                kind if is_exists || matches!(kind, Kind::For | Kind::If | Kind::Where) => {
                    has_for |= kind == Kind::For;
                    self.clause(&mut head.clauses)?;
                    if !has_for && (is_exists || head.existential.is_some()) {
                        head.existential = Some(head.clauses.len());
                    }
                }
                _ => return Ok(head),
            }
        }
    }

    /// The comment lines directly above the statement.
    fn description(&self) -> String {
        if !self.tokens[0].starts_line {
            return String::new();
        }
        comment_above(&self.text[..self.span(0).start as usize])
    }

    /// The rest of the tokens: an expression, and the `where` clauses that follow it.
    pub fn body(&mut self) -> Parsed<(Vec<Clause>, Expr)> {
        self.before_wheres(|parser, _| parser.expression())
    }

    /// The `where` clauses at the end, and what `rule` reads of the tokens before a position.
    fn before_wheres<T>(&mut self, rule: impl FnOnce(&mut Self, usize) -> Parsed<T>) -> Parsed<(Vec<Clause>, T)> {
        let (start, end) = (self.at, self.tokens.len());
        let body_end = self.find(Kind::Where).unwrap_or(end);
        self.at = body_end;
        let mut clauses = Vec::new();
        while self.peek() == Kind::Where {
            self.clause(&mut clauses)?;
        }
        if self.peek() == Kind::If {
            return Err(self.conditional_in_clause());
        }
        self.expect_end_at(end, "an operator or the end of the statement")?;
        self.at = start;
        let body = rule(self, body_end)?;
        self.expect_end_at(body_end, "an operator or the end of the statement")?;
        self.at = end;
        Ok((clauses, body))
    }

    /// Any number of clauses. Their names stay bound.
    pub(super) fn clauses(&mut self) -> Parsed<Vec<Clause>> {
        let mut clauses = Vec::new();
        while matches!(self.peek(), Kind::For | Kind::If | Kind::Where) {
            self.clause(&mut clauses)?;
        }
        if self.peek() == Kind::Else { Err(self.conditional_in_clause()) } else { Ok(clauses) }
    }

    fn clause(&mut self, clauses: &mut Vec<Clause>) -> Parsed<()> {
        if clauses.len() == MAX_CLAUSES {
            return Err(self.error(self.at, format!("there are more than {MAX_CLAUSES} clauses in a row")));
        }
        let clause = if self.eat(Kind::For) || self.is_exists(self.at) && self.eat(Kind::Name) {
            let names = self.new_names()?;
            self.expect(Kind::In, "`in`")?;
            let domain = self.disjunction()?;
            self.bind(&names)?;
            Clause::For(names.into_iter().map(str::to_owned).collect(), domain)
        } else if self.eat(Kind::Where) {
            let name = self.new_name()?;
            self.expect(Kind::Assign, "`=`")?;
            let value = self.disjunction()?;
            self.bind(&[name])?;
            Clause::Where(name.to_owned(), value)
        } else {
            self.expect(Kind::If, "a clause")?;
            Clause::If(self.disjunction()?)
        };
        clauses.push(clause);
        Ok(())
    }
}
