//! Trees and programs that are made by code, with no text behind them.
//!
//! ```
//! use certensor_syntax::{Builder, Builtin, Clauses, Expr, Function};
//!
//! let mut clauses = Clauses::after(1);
//! let k = clauses.each("k", Expr::call(Builtin::Range, [3.into()]));
//! let mut builder = Builder::default();
//! builder.function("f", &["x"], clauses.sum((k * Expr::local(0)).apply(Function::Exp)));
//! assert_eq!(builder.to_string(), "let f(x) = sum(exp(k*x) for k in range(3))\n");
//! ```

use super::print::Printer;
use super::tree::*;
use super::{Function, Program};
use std::{fmt, ops};

impl From<ExprKind> for Expr {
    fn from(kind: ExprKind) -> Self {
        Expr { kind, span: Span::default() }
    }
}

impl From<usize> for Expr {
    fn from(count: usize) -> Self {
        ExprKind::Number(count.into()).into()
    }
}

impl Expr {
    /// The name in a slot: a parameter, unless [`Clauses::each`] gave it.
    pub fn local(slot: usize) -> Expr {
        ExprKind::Local(slot).into()
    }

    /// A built-in function's value.
    pub fn call(builtin: Builtin, arguments: impl IntoIterator<Item = Expr>) -> Expr {
        ExprKind::Call(builtin, arguments.into_iter().collect()).into()
    }

    /// A definition's value, by the index that [`Builder::function`] gave.
    pub fn defined(index: usize, arguments: impl IntoIterator<Item = Expr>) -> Expr {
        ExprKind::Defined(index, arguments.into_iter().collect()).into()
    }

    /// `[a, b, ...]`.
    pub fn list(entries: impl IntoIterator<Item = Expr>) -> Expr {
        ExprKind::Array(entries.into_iter().collect()).into()
    }

    /// The array of this shape, from its entries in row-major order. With no axes it is the one entry.
    pub fn array(shape: &[usize], entries: &mut impl Iterator<Item = Expr>) -> Expr {
        match shape.split_first() {
            None => entries.next().expect("an entry for each place"),
            Some((&length, inner)) => Expr::list((0..length).map(|_| Expr::array(inner, entries))),
        }
    }

    /// `a + b + ...`, or 0.
    pub fn sum(terms: impl IntoIterator<Item = Expr>) -> Expr {
        terms.into_iter().reduce(ops::Add::add).unwrap_or_else(|| 0.into())
    }

    /// `a*b*...`, or 1.
    pub fn product(factors: impl IntoIterator<Item = Expr>) -> Expr {
        factors.into_iter().reduce(ops::Mul::mul).unwrap_or_else(|| 1.into())
    }

    /// `function(self)`.
    pub fn apply(self, function: Function) -> Expr {
        Expr::call(Builtin::Scalar(function), [self])
    }

    /// `self^exponent`.
    pub fn pow(self, exponent: impl Into<Expr>) -> Expr {
        self.then(Operator::Power, exponent.into())
    }

    /// `self @ other`.
    pub fn dot(self, other: Expr) -> Expr {
        self.then(Operator::MatrixProduct, other)
    }

    /// `self[j, k, ...]`, or with no index `self`.
    pub fn at(self, indices: impl IntoIterator<Item = Expr>) -> Expr {
        let subscripts: Vec<_> = indices.into_iter().map(Subscript::At).collect();
        if subscripts.is_empty() { self } else { ExprKind::Index(self.into(), subscripts).into() }
    }

    /// `self == other`.
    pub fn equals(self, other: Expr) -> Expr {
        ExprKind::Compare(self.into(), vec![(Comparison::Equal, other)]).into()
    }

    /// `self if truth else otherwise`.
    pub fn when(self, truth: Expr, otherwise: Expr) -> Expr {
        ExprKind::Conditional(vec![(truth, self)], otherwise.into()).into()
    }

    /// Goes on with a run of operators where the parser would.
    fn then(mut self, operator: Operator, operand: Expr) -> Expr {
        match &mut self.kind {
            ExprKind::Arithmetic(_, run) if operator.level() < Level::Power && run[0].0.level() == operator.level() => {
                run.push((operator, operand));
                self
            }
            _ => ExprKind::Arithmetic(self.into(), vec![(operator, operand)]).into(),
        }
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $operator:ident),*) => {$(
        impl ops::$name for Expr {
            type Output = Expr;

            fn $method(self, other: Expr) -> Expr {
                self.then(Operator::$operator, other)
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide);

impl ops::Neg for Expr {
    type Output = Expr;

    fn neg(self) -> Expr {
        match self.kind {
            ExprKind::Number(value) => ExprKind::Number(-value).into(),
            _ => ExprKind::Negate(self.into()).into(),
        }
    }
}

/// The clauses of one comprehension or claim. They number the slots, so what they make belongs where they were begun.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Clauses {
    slots: usize,
    list: Vec<Clause>,
}

impl Clauses {
    /// For the body of a definition with so many parameters.
    pub fn after(parameters: usize) -> Self {
        Clauses { slots: parameters, list: Vec::new() }
    }

    /// For a comprehension under all of these.
    pub fn nested(&self) -> Self {
        Clauses::after(self.slots)
    }

    /// Adds `for name in domain`, and returns the name.
    pub fn each(&mut self, name: &str, domain: Expr) -> Expr {
        self.list.push(Clause::For(vec![name.into()], domain));
        self.slots += 1;
        Expr::local(self.slots - 1)
    }

    /// Adds `if truth`.
    pub fn only(&mut self, truth: Expr) {
        self.list.push(Clause::If(truth));
    }

    /// `reduction(body clauses)`, or with no clause the body.
    pub fn reduce(self, reduction: Reduction, body: Expr) -> Expr {
        self.around(body, |terms| ExprKind::Reduce(reduction, terms))
    }

    /// `sum(body clauses)`, or with no clause the body.
    pub fn sum(self, body: Expr) -> Expr {
        self.reduce(Reduction::Sum, body)
    }

    /// `[body clauses]`, or with no clause the body.
    pub fn array(self, body: Expr) -> Expr {
        self.around(body, ExprKind::ArrayOf)
    }

    /// `claim clauses: truth`, with no name.
    pub fn claim(self, truth: Expr) -> Statement {
        let (name, description, span) = Default::default();
        Statement { role: Role::Claim, name, description, span, clauses: self.list, body: truth, lemmas: Vec::new() }
    }

    fn around(self, body: Expr, kind: impl FnOnce(Box<Comprehension>) -> ExprKind) -> Expr {
        if self.list.is_empty() { body } else { kind(Comprehension { clauses: self.list, body }.into()).into() }
    }
}

/// Definitions, each of which may use those before it. They print as a claims file.
#[derive(Clone, Debug, Default)]
pub struct Builder {
    definitions: Vec<Definition>,
    /// Each with the index of the definition below it.
    comments: Vec<(usize, String)>,
}

impl Builder {
    /// Adds `let name = body`, and returns the name.
    pub fn define(&mut self, name: impl Into<String>, body: Expr) -> Expr {
        Expr::defined(self.function(name, &[], body), [])
    }

    /// Adds `let name(parameters) = body`, and returns its index.
    pub fn function(&mut self, name: impl Into<String>, parameters: &[&str], body: Expr) -> usize {
        let (name, parameters) = (name.into(), parameters.iter().map(|&name| name.into()).collect());
        self.definitions.push(Definition { name, span: Span::default(), parameters, clauses: Vec::new(), body });
        self.definitions.len() - 1
    }

    /// Adds a line of comment above the next definition.
    pub fn comment(&mut self, line: String) {
        self.comments.push((self.definitions.len(), line));
    }

    /// The definitions so far.
    pub fn definitions(&self) -> &[Definition] {
        &self.definitions
    }

    /// An expression that may use the definitions, on one line.
    pub fn text(&self, expr: &Expr) -> String {
        Printer::new(&self.definitions, &[], false).text(expr)
    }

    /// The program of these definitions. It reaches no file, and each of its spans is empty.
    pub fn finish(self) -> Program {
        Program::of(self.definitions)
    }
}

impl fmt::Display for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut comments = self.comments.iter().peekable();
        for (index, Definition { name, parameters, body, .. }) in self.definitions.iter().enumerate() {
            while let Some((_, line)) = comments.next_if(|comment| comment.0 == index) {
                writeln!(f, "# {line}")?;
            }
            let head = if parameters.is_empty() { String::new() } else { format!("({})", parameters.join(", ")) };
            writeln!(f, "let {name}{head} = {}", Printer::new(&self.definitions, parameters, true).text(body))?;
        }
        Ok(())
    }
}
