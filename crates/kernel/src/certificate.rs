//! Certificates: trees of steps. A hint is an expression of the claim language, in the names of its goal.

use crate::read::{Array, Reader, Value};
use crate::term::{Term, Var};
use certensor_syntax::{ExprKind, Program};
use std::fmt;

/// The rules. The first three begin a certificate, and [`crate::Goal::apply`] states the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is stated where it is applied")]
pub enum Rule {
    Theorem,
    Counterexample,
    Never,
    Evaluate,
    Enclose,
    Expand,
    Signs,
    Boxes,
    Slope,
    Generalise,
    Split,
    Cases,
    Have,
    Substitute,
    Fact,
    Squares,
    Separator,
    Minors,
    Automaton,
    Windows,
    Eigenvector,
    Factors,
    Termwise,
    Congruence,
    Instance,
    Induction,
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// What a step suggests to its rule.
#[derive(Clone)]
pub enum Hint {
    /// An expression or a name, as a file holds it.
    Text(String),
    /// A value of this session.
    Value(Value),
}

/// A rule with its hints, and a step for each goal that it leaves. A single step serves for all of them.
#[derive(Clone)]
pub struct Step {
    /// The rule.
    pub rule: Rule,
    /// Its hints.
    pub hints: Vec<Hint>,
    /// The steps after it.
    pub then: Vec<Step>,
}

/// Why a certificate proves nothing: the rule that failed, and the reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rejection(pub Option<Rule>, pub &'static str);

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.map_or(Ok(()), |rule| write!(f, "in a step `{rule}`, "))?;
        f.write_str(self.1)
    }
}

impl Hint {
    /// Its value, where it may use `names`.
    pub fn value(&self, names: &[Var]) -> Option<Value> {
        let text = match self {
            Hint::Value(value) => return Some(value.clone()),
            Hint::Text(text) => text,
        };
        crate::work::spend(text.len() / 8);
        let words = rustc_hash::FxHashSet::from_iter(text.split(|c: char| !c.is_alphanumeric() && c != '_'));
        let used =
            Vec::from_iter(names.iter().filter(|var| words.contains(&*var.variable().name) && var.radix().is_none()));
        let bound: String = used.iter().map(|var| format!(" where {} = 0", var.variable().name)).collect();
        let mut program = Program::default();
        let expr = program.parse_expression(&format!("{text}{bound}")).ok()?;
        let body = match (&expr.kind, program.definitions()) {
            (ExprKind::Defined(..), [definition]) if definition.clauses.len() == used.len() => &definition.body,
            (_, []) if used.is_empty() => &expr,
            _ => return None,
        };
        let locals = used.into_iter().map(|&var| Array::family(var, None).into()).collect();
        Reader::new(&program, &|_, _, _| None).hint(body, locals).ok()
    }
}

conversion! { Hint: |term: Term| Hint::Value(Value::Number(term)) }
