//! The syntax tree to terms: names, kinds, arrays and domains are resolved, and what must be defined is collected.
//!
//! Each operation that can be undefined adds a *requirement* before anything is simplified. On the way out of a guard
//! or a binder the requirements are wrapped in it, so they say what plain enumeration would need and no more.

mod arithmetic;
mod array;
mod assembly;
mod basis;
mod bridge;
mod builtin;
mod comparison;
mod comprehension;
mod derivative;
mod domain;
mod einsum;
mod expression;
mod hamiltonian;
mod kinds;
mod lent;
mod limit;
mod listing;
mod local;
mod matrix;
mod operator;
mod reduction;
mod sketch;
mod sparse;
mod spectral;
mod statement;
mod strings;
mod value;

pub use array::{Array, Label};
pub use listing::{Listed, Listing};
pub use sketch::{Sketch, Sum};
pub use statement::{Case, Cases, Sides};
pub use value::Value;

use crate::budget::{Budget, Stop};
use crate::evaluate;
use crate::number::Rational;
use crate::syntax::{Diagnostic, Expr, Program, Span};
use crate::term::{Term, Terms, Var};
use rustc_hash::{FxHashMap, FxHashSet};

/// Why an expression gave no value.
#[derive(Clone, Debug)]
pub enum Halt {
    /// It has no meaning.
    Error(Diagnostic),
    /// The budget or a limit was reached.
    Stop(Stop),
    /// Its form depends on this variable, so the clause that binds it must try each value. This never leaves the module.
    NeedsValue(Var),
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Halt::Stop(stop)
    }
}

type Expanded<T> = Result<T, Halt>;

fn error<T>(span: Span, message: impl Into<String>) -> Expanded<T> {
    Err(Halt::Error(Diagnostic::new(span, message)))
}

fn error_with_help<T>(span: Span, message: impl Into<String>, help: impl Into<String>) -> Expanded<T> {
    Err(Halt::Error(Diagnostic::new(span, message).with_help(help)))
}

/// What the failure of a requirement means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Need {
    /// A pole or a logarithm of zero: an error, except on a set of parameters with no interior.
    Regular,
    /// An error wherever it happens.
    Meaningful,
    /// The expansion may not be right, so nothing is known: a rule of differentiation may not apply, a ground state may
    /// not be unique, or a shape may be lost.
    Method,
}

/// The message of a [`crate::term::Node::Require`].
#[derive(Clone, Debug)]
pub struct Requirement {
    /// What its failure means.
    pub need: Need,
    /// What to say then.
    pub diagnostic: Diagnostic,
    /// For a pole in the statement's own text, what is 0 there, as it is written.
    pub zero: Option<String>,
}

/// Something that a reader of a proved claim is owed.
#[derive(Clone, Copy, Debug)]
pub enum Remark {
    /// The constant of a `proportional`.
    Ratio {
        /// Whether the arrays are proportional.
        holds: Term,
        /// The constant, if they are.
        ratio: Term,
    },
    /// The two stacks of a `similar`.
    Gauge(Term, Term),
}

/// A local name: its value and, for a `where`, the expression that `diff` must see through.
#[derive(Clone)]
struct Slot<'p> {
    name: &'p str,
    value: Value,
    origin: Origin<'p>,
}

#[derive(Clone, Copy)]
enum Origin<'p> {
    Argument,
    For,
    Where(&'p Expr),
}

/// Turns the expressions of one program into terms.
pub struct Expander<'p> {
    /// The terms made so far.
    pub terms: Terms,
    /// The message of each requirement.
    pub requirements: Vec<Requirement>,
    /// What `proportional` and `similar` have to add.
    pub remarks: Vec<Remark>,
    program: &'p Program,
    budget: &'p Budget,
    slots: Vec<Slot<'p>>,
    /// The requirements of the innermost guard or binder.
    pending: Vec<Term>,
    requirement_ids: FxHashMap<(Span, &'static str), u32>,
    /// What the elements that have just been made must meet to lie in their domain.
    memberships: Vec<Term>,
    /// Each call's value and requirements.
    calls: FxHashMap<(usize, Vec<Value>), (Value, Term)>,
    /// The definitions that an enclosing `diff` varies.
    varied: Vec<(usize, Value)>,
    /// Variables that stand for a loop only because it is long.
    counters: FxHashSet<Var>,
    /// The work that unrolling every loop so far would have been.
    steps: u64,
    /// How often the enclosing loops repeat this expression.
    repeats: u64,
    polls: u32,
    polled_bytes: u128,
    has_derivatives: bool,
    /// Whether an expression is expanded for its errors alone.
    is_rehearsing: bool,
    /// Whether it has met what the kernel holds better than terms do: the equations of a kind of matrix, or an energy with
    /// parameters in it.
    pub suits_kernel: bool,
    /// The sparse matrices whose energies have been taken.
    energies: Vec<Term>,
    /// Where the statement is written.
    statement: Span,
    /// For the entries of a matrix, its eigenvalues on one axis or its exponential on two.
    closed_forms: FxHashMap<(Vec<Term>, usize), Option<Vec<Term>>>,
    /// Whether a shape was assumed, so that a clash of shapes may not be real.
    is_shape_in_doubt: bool,
    /// The operands of the comparison last made, and its tolerance.
    last_sides: Option<([Value; 2], Term)>,
    /// The comparisons of which the claim is the conjunction, and what each has turned out to be in this case.
    watched: Vec<(&'p Expr, Option<Sides>)>,
    unbounded: statement::Unbounded,
    sketch: Option<Sketch>,
    /// The sites of each operator's basis, in the order of the terms' store.
    bases: Vec<std::rc::Rc<basis::Basis>>,
    assemblies: FxHashMap<Array, assembly::Assembly>,
    /// An `operator` that is to stay local terms, and its clauses each time that it has been met.
    unassembled: Option<(Span, Vec<basis::Draft>)>,
}

impl<'p> Expander<'p> {
    /// An expander with no terms yet.
    pub fn new(program: &'p Program, budget: &'p Budget) -> Self {
        Expander {
            terms: Terms::default(),
            requirements: Vec::new(),
            remarks: Vec::new(),
            program,
            budget,
            slots: Vec::new(),
            pending: Vec::new(),
            unassembled: None,
            requirement_ids: FxHashMap::default(),
            memberships: Vec::new(),
            calls: FxHashMap::default(),
            varied: Vec::new(),
            counters: FxHashSet::default(),
            steps: 0,
            repeats: 1,
            polls: 0,
            polled_bytes: 0,
            has_derivatives: false,
            is_rehearsing: false,
            suits_kernel: false,
            energies: Vec::new(),
            statement: Span::default(),
            closed_forms: FxHashMap::default(),
            is_shape_in_doubt: false,
            last_sides: None,
            watched: Vec::new(),
            unbounded: statement::Unbounded::default(),
            sketch: None,
            bases: Vec::new(),
            assemblies: FxHashMap::default(),
        }
    }

    /// Counts work, and polls the budget now and then.
    fn spend(&mut self, steps: usize) -> Expanded<()> {
        self.steps = self.steps.saturating_add(steps as u64);
        self.polls = self.polls.saturating_add(steps.min(1 << 20) as u32);
        // A few steps can make long numbers.
        if self.polls >= 256 || self.terms.bytes() > self.polled_bytes + (1 << 20) {
            self.spend_on_sketch(self.polls as usize)?;
            (self.polls, self.polled_bytes) = (0, self.terms.bytes());
            self.terms.poll(self.budget)?;
            self.budget.allow(self.terms.bytes() + steps as u128 * 64 + self.calls.len() as u128 * 256)?;
        }
        Ok(())
    }

    fn require(&mut self, need: Need, truth: Term, span: Span, message: &'static str) -> Expanded<()> {
        if truth == Term::ONE {
            return Ok(());
        }
        // What follows a derivative is undefined only if that is right.
        self.has_derivatives |= need == Need::Method;
        if truth == Term::ZERO && !self.has_derivatives {
            return error(span, message);
        }
        let next = self.requirements.len() as u32;
        let id = *self.requirement_ids.entry((span, message)).or_insert(next);
        if id == next {
            self.requirements.push(Requirement { need, diagnostic: Diagnostic::new(span, message), zero: None });
        }
        self.pending.push(self.terms.require(id, truth));
        Ok(())
    }

    /// A requirement that is never met.
    fn impossible(&mut self, diagnostic: Diagnostic) -> Term {
        let need = if self.is_shape_in_doubt { Need::Method } else { Need::Meaningful };
        self.requirements.push(Requirement { need, diagnostic, zero: None });
        self.terms.require(self.requirements.len() as u32 - 1, Term::ZERO)
    }

    /// Runs `work`, and hands back its requirements in place of keeping them.
    fn apart<T>(&mut self, work: impl FnOnce(&mut Self) -> Expanded<T>) -> Expanded<(T, Term)> {
        let (start, depth, repeats) = (self.pending.len(), self.slots.len(), self.repeats);
        let result = work(self);
        self.slots.truncate(depth);
        self.repeats = repeats;
        let required = self.terms.and(&self.pending[start..]);
        self.pending.truncate(start);
        Ok((result?, required))
    }

    fn keep(&mut self, required: Term) {
        self.pending.extend((required != Term::ONE).then_some(required));
    }

    /// Runs `work` where `guard` holds. If it has no meaning there, the guard is required never to hold.
    fn under<T>(&mut self, guard: Term, work: impl FnOnce(&mut Self) -> Expanded<T>) -> Expanded<Option<T>> {
        match guard {
            Term::ZERO => return Ok(None),
            Term::ONE => return work(self).map(Some),
            _ => {}
        }
        let (result, required) = match self.apart(work) {
            Ok((result, required)) => (Some(result), required),
            Err(Halt::Error(diagnostic)) => (None, self.impossible(diagnostic)),
            Err(halt) => return Err(halt),
        };
        let wrapped = self.terms.implies(guard, required);
        self.keep(wrapped);
        Ok(result)
    }

    /// The fraction that a constant equals, where that can be shown; else the term itself.
    fn settled(&mut self, term: Term) -> Expanded<Term> {
        if self.terms.as_number(term).is_some() || !self.terms.is_constant(term) {
            return Ok(term);
        }
        Ok(evaluate::settle(&mut self.terms, term, self.budget)?.map_or(term, |value| self.terms.number(value)))
    }

    /// Fails unless `term` has one value, on which the form of an expression can depend.
    fn insist_on_constant(&self, term: Term, span: Span) -> Expanded<()> {
        if let Some(&variable) = self.terms.free(term).first() {
            return Err(Halt::NeedsValue(variable));
        }
        if !self.terms.is_constant(term) {
            let text = self.program.text(span);
            return Err(Stop::Limit(format!("a length or shape depends on a continuous parameter, in `{text}`")).into());
        }
        Ok(())
    }

    /// The value of a term that must be a fraction. `role` names it in a message.
    fn rational(&mut self, term: Term, span: Span, role: &str) -> Expanded<Rational> {
        self.insist_on_constant(term, span)?;
        let term = self.settled(term)?;
        if let Some(value) = self.terms.as_number(term) {
            return Ok(value.clone());
        }
        let is_integer = self.terms.is_integer(term);
        if self.settled(is_integer)? == Term::ZERO {
            return error(span, format!("{role} must be rational, and this is not known to be"));
        }
        Err(Stop::Limit(format!("the exact value of `{}` was not found", self.program.text(span))).into())
    }

    /// The value of a term that must count something.
    fn count(&mut self, term: Term, span: Span, role: &str) -> Expanded<usize> {
        let value = self.rational(term, span, role)?;
        if !value.is_integer() || value < Rational::ZERO {
            return error(span, format!("{role} must be a whole number from 0 up, and this is {value}"));
        }
        value.to_usize().ok_or_else(|| Stop::Limit(format!("{role} is above 2^63")).into())
    }
}
