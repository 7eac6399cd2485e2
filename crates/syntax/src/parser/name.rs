//! Binding names, and finding what a name stands for.

use super::expression::Contents;
use super::{Parsed, Parser};
use crate::builtin::{self, Meaning, Signature};
use crate::lexer::{Bracket, Kind};
use crate::{Builtin, Comparison, Definition, Diagnostic, Expr, ExprKind, Formula, Span, nearest};
use rug::Rational;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// The most local names in scope at once. It keeps the search for one short.
const MAX_LOCALS: usize = 1000;

/// About the size of the copy that each call of a function of the prelude holds.
const FORMULA_BYTES: u64 = 8 << 10;

/// The definitions that a point in a file sees.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scope {
    /// Indices into the program's definitions.
    pub visible: FxHashMap<String, usize>,
    /// The sources that they come from.
    pub files: BTreeSet<u32>,
    /// Where each `let` of the file is, those further down included.
    pub written: FxHashMap<String, Span>,
    /// Names whose `let` has a mistake. Using one is not a further mistake.
    pub broken: FxHashSet<String>,
}

impl<'a> Parser<'a> {
    /// A name that is about to be bound.
    pub(super) fn new_name(&mut self) -> Parsed<&'a str> {
        let name = self.word(self.at);
        let (what, help) = match builtin::lookup(name) {
            Some(Meaning::ImaginaryUnit) => ("the imaginary unit", "use another name, such as `j` or `k`"),
            Some(Meaning::Pi) => ("the number 3.14159...", "use another name"),
            _ if self.peek().is_keyword() && self.peek() != Kind::In => ("a keyword", "use another name"),
            _ => return self.expect(Kind::Name, "a name").map(|()| name),
        };
        Err(self.error(self.at, format!("`{name}` is {what} and cannot be rebound")).with_help(help))
    }

    /// One or more different names with commas between them, perhaps in parentheses.
    pub(super) fn new_names(&mut self) -> Parsed<Vec<&'a str>> {
        let enclosed = self.eat(Kind::Open(Bracket::Round));
        let mut names = Vec::new();
        let mut places = FxHashMap::default();
        while names.is_empty() || self.eat(Kind::Comma) {
            let (span, name) = (self.span(self.at), self.new_name()?);
            if let Some(first) = places.insert(name, span).filter(|_| name != "_") {
                let message = format!("`{name}` is bound twice");
                return Err(Diagnostic::new(span, message).with_related(first, "first bound here"));
            }
            names.push(name);
        }
        if enclosed {
            self.expect(Kind::Close(Bracket::Round), "`,` or `)`")?;
        }
        Ok(names)
    }

    pub(super) fn bind(&mut self, names: &[&'a str]) -> Parsed<()> {
        self.locals.extend(names);
        if self.locals.len() > MAX_LOCALS {
            return Err(self.error(self.at - 1, format!("more than {MAX_LOCALS} local names are in scope")));
        }
        Ok(())
    }

    pub(super) fn is_bound(&self, name: &str) -> bool {
        self.locals.contains(&name) || self.scope.visible.contains_key(name)
    }

    /// A name, with its arguments if it is a function.
    pub(super) fn reference(&mut self) -> Parsed<ExprKind> {
        let (at, name) = (self.at, self.word(self.at));
        self.at += 1;
        if let Some(slot) = self.locals.iter().rposition(|&local| local == name) {
            self.value(at, ExprKind::Local(slot))
        } else if let Some(&index) = self.scope.visible.get(name) {
            self.defined(at, index)
        } else if let Some(meaning) = builtin::lookup(name).filter(|_| !self.scope.broken.contains(name)) {
            self.built_in(at, meaning)
        } else {
            if self.unknown.is_none() && !self.scope.broken.contains(name) {
                self.unknown = Some(self.unknown_name(at));
            }
            if self.is_call() {
                self.at = self.partners[self.at] + 1;
            }
            // The program is refused, so this is never used.
            Ok(ExprKind::Number(Rational::new()))
        }
    }

    fn is_call(&self) -> bool {
        self.peek() == Kind::Open(Bracket::Round)
    }

    /// Accepts the name at `at`, which is not a function, unless it is called.
    fn value(&self, at: usize, kind: ExprKind) -> Parsed<ExprKind> {
        if !self.is_call() {
            return Ok(kind);
        }
        let name = self.word(at);
        Err(self
            .error(at, format!("`{name}` is not a function"))
            .with_help(format!("write `{name}*(...)` to multiply, or `{name}[...]` to index")))
    }

    fn defined(&mut self, at: usize, index: usize) -> Parsed<ExprKind> {
        let Definition { parameters, span, .. } = &self.definitions[index];
        let locate = |error: Diagnostic| error.with_related(*span, "defined here");
        if parameters.is_empty() {
            return self.value(at, ExprKind::Defined(index, Vec::new())).map_err(locate);
        }
        if !self.is_call() {
            return Err(locate(self.not_called(at, &parameters.join(", "))));
        }
        let arguments = self.arguments(at)?;
        if arguments.len() != parameters.len() {
            let count = parameters.len();
            return Err(locate(self.wrong_count(at, count, count, arguments.len(), &parameters.join(", "))));
        }
        Ok(ExprKind::Defined(index, arguments))
    }

    fn built_in(&mut self, at: usize, meaning: Meaning) -> Parsed<ExprKind> {
        let Some(Signature { fewest, most, example }) = meaning.signature() else {
            return self.value(at, constant(meaning, self.span(at)));
        };
        if !self.is_call() {
            return Err(self.not_called(at, example));
        }
        let check_count = |parser: &Self, count: usize| {
            let allowed = (fewest..=most).contains(&count);
            if allowed { Ok(()) } else { Err(parser.wrong_count(at, fewest, most, count, example)) }
        };
        match meaning {
            Meaning::Function(builtin) => match (builtin, self.contents()?) {
                (Builtin::Reduce(reduction), Contents::Comprehension(terms)) => Ok(ExprKind::Reduce(reduction, terms)),
                (_, Contents::Comprehension(_)) => Err(self.clauses_as_argument(at)),
                (_, Contents::List(arguments)) => {
                    check_count(self, arguments.len()).map(|()| ExprKind::Call(builtin, arguments))
                }
            },
            Meaning::Operator => match self.contents()? {
                Contents::Comprehension(terms) => Ok(ExprKind::Operator(terms)),
                Contents::List(_) => {
                    Err(Diagnostic::new(self.since(at), "`operator` needs clauses that give its basis")
                        .with_help(format!("write `operator({example})`")))
                }
            },
            Meaning::Diff => {
                let arguments = self.arguments(at)?;
                check_count(self, arguments.len()).and_then(|()| derivative(arguments))
            }
            Meaning::Derived(_) => {
                let arguments = self.arguments(at)?;
                check_count(self, arguments.len())?;
                self.meter.spend(FORMULA_BYTES).map_err(|reason| self.error(at, reason))?;
                Ok(ExprKind::Derived(Formula::named(self.word(at)).clone().placed_at(self.since(at)).into(), arguments))
            }
            Meaning::Undefined => {
                let mut reasons = self.list(|parser| parser.string("a reason in quotes"))?;
                check_count(self, reasons.len()).map(|()| ExprKind::Undefined(reasons.swap_remove(0)))
            }
            Meaning::Einsum => {
                let mut subscripts = None;
                let operands = self.list(|parser| match subscripts {
                    None => parser.string("subscripts in quotes").map(|text| subscripts = Some(text)).map(|()| None),
                    Some(_) => parser.expression().map(Some),
                })?;
                check_count(self, operands.len())?;
                Ok(ExprKind::Einsum(subscripts.unwrap_or_default(), operands.into_iter().flatten().collect()))
            }
            _ => {
                let mut strings = self.list(|parser| parser.string("a name in quotes"))?.into_iter();
                check_count(self, strings.len())?;
                Ok(ExprKind::Load(strings.next().unwrap_or_default(), strings.next()))
            }
        }
    }

    fn arguments(&mut self, function: usize) -> Parsed<Vec<Expr>> {
        match self.contents()? {
            Contents::List(arguments) => Ok(arguments),
            Contents::Comprehension(_) => Err(self.clauses_as_argument(function)),
        }
    }

    fn clauses_as_argument(&self, function: usize) -> Diagnostic {
        let name = self.word(function);
        Diagnostic::new(self.since(function), format!("`{name}` takes no `for` clause"))
            .with_help(format!("to pass it an array, write `{name}([... for ...])`"))
    }

    fn not_called(&self, at: usize, example: &str) -> Diagnostic {
        let name = self.word(at);
        self.error(at, format!("`{name}` is a function and needs arguments"))
            .with_help(format!("write `{name}({example})`"))
    }

    fn wrong_count(&self, at: usize, fewest: usize, most: usize, given: usize, example: &str) -> Diagnostic {
        let name = self.word(at);
        let plural = if fewest == 1 { "" } else { "s" };
        let wanted = match most {
            usize::MAX => format!("at least {fewest} argument{plural}"),
            _ if most == fewest => format!("{fewest} argument{plural}"),
            _ => format!("{fewest} to {most} arguments"),
        };
        Diagnostic::new(self.since(at), format!("`{name}` takes {wanted}, not {given}"))
            .with_help(format!("write `{name}({example})`"))
    }

    fn unknown_name(&self, at: usize) -> Diagnostic {
        let (name, span) = (self.word(at), self.span(at));
        match self.scope.written.get(name) {
            Some(&own) if own == self.span(1) => {
                return Diagnostic::new(span, format!("`{name}` is used in its own definition"))
                    .with_help("there is no recursion; `sum` and `prod` repeat a step");
            }
            Some(&later) => {
                return Diagnostic::new(span, format!("`{name}` is used before its definition"))
                    .with_related(later, "defined here")
                    .with_help("a statement sees only the definitions above it");
            }
            None => {}
        }
        let known = self.locals.iter().copied().chain(self.scope.visible.keys().map(String::as_str));
        let help = super::advice::foreign_name(name)
            .map(str::to_owned)
            .or_else(|| nearest(name, known.chain(builtin::names())).map(|near| format!("did you mean `{near}`?")))
            .or_else(|| self.as_product(name))
            .unwrap_or_else(|| match self.is_call() {
                true => format!("define it first: `let {name}(x) = ...`"),
                false => format!("define it with `let {name} = ...`, or bind it with `for {name} in ...`"),
            });
        let what = if self.is_call() { "function" } else { "name" };
        Diagnostic::new(span, format!("unknown {what} `{name}`")).with_help(help)
    }

    /// Reads `ipi` or `ab` as two known names that lack their `*`.
    fn as_product(&self, name: &str) -> Option<String> {
        let known = |part| self.is_bound(part) || builtin::lookup(part).is_some_and(|m| m.signature().is_none());
        let mut halves = name.char_indices().skip(1).take(32).map(|(cut, _)| name.split_at(cut));
        halves.find(|&(a, b)| known(a) && known(b)).map(|(a, b)| format!("did you mean `{a}*{b}`?"))
    }
}

/// The value of a built-in name that is not a function.
fn constant(meaning: Meaning, span: Span) -> ExprKind {
    let zero = || Expr { kind: ExprKind::Number(Rational::new()), span };
    match meaning {
        Meaning::Truth(true) => ExprKind::Compare(zero().into(), vec![(Comparison::Equal, zero())]),
        Meaning::Truth(false) => ExprKind::Compare(zero().into(), vec![(Comparison::NotEqual, zero())]),
        Meaning::Continuum(continuum) => ExprKind::Continuum(continuum),
        Meaning::ImaginaryUnit => ExprKind::Imaginary(Rational::from(1)),
        Meaning::Pi => ExprKind::Pi,
        Meaning::Integers => ExprKind::Integers,
        _ => unreachable!("it has a signature"),
    }
}

/// `diff` of two or three arguments.
fn derivative(mut arguments: Vec<Expr>) -> Parsed<ExprKind> {
    let (body, variable) = (arguments.remove(0), arguments.remove(0));
    match &variable.kind {
        ExprKind::Local(_) => {}
        ExprKind::Defined(_, arguments) if arguments.is_empty() => {}
        _ => {
            return Err(Diagnostic::new(variable.span, "`diff` needs a name that `let`, `for` or `where` binds")
                .with_help("write `diff(f(x), x) ... where x = 1`; for an entry of an array, `diff(f(w), w)[k]`"));
        }
    }
    Ok(ExprKind::Diff(body.into(), variable.into(), arguments.pop().map(Box::new)))
}
