//! Statements and their clauses.

use super::{Parsed, Parser};
use crate::lexer::{Bracket, Kind};
use crate::source::comment_above;
use crate::{Clause, Definition, Expr, Role, Span, Statement};

/// The most clauses in one statement or comprehension: later stages take a level of recursion for each.
const MAX_CLAUSES: usize = 1000;

/// Anything that starts with a keyword.
pub(crate) enum Item {
    Definition(Definition),
    /// With the place of its name.
    Statement(Statement, Span),
    /// With the place of its path.
    Import(String, Span),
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
        if !matches!(self.kind(2), Kind::Colon | Kind::For | Kind::If | Kind::Where) {
            let help = form();
            self.at = 2;
            return Err(self.expected("`:` or a clause").with_help(help));
        }
        self.at = 2;
        let mut clauses = self.clauses()?;
        if !self.eat(Kind::Colon) {
            return Err(self.missing_colon());
        }
        let (trailing, body) = self.body()?;
        clauses.extend(trailing);
        let (name, description) = (self.word(1).to_owned(), self.description());
        Ok(Item::Statement(Statement { role, name, description, span: self.since(0), clauses, body }, self.span(1)))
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
        let body = self.expression()?;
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
        let clause = if self.eat(Kind::For) {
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
