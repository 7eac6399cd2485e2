//! An expansion that keeps a variable for every spin and notes each sum, so that its network can be drawn.
//!
//! No verdict or value rests on it.

use super::comprehension::Piece;
use super::domain::Domain;
use super::{Expanded, Expander, Value};
use crate::budget::Stop;
use crate::number::{Function, Rational};
use crate::syntax::{Builtin, Clause, Comprehension, Expr, ExprKind, Operator, Span, Statement};
use crate::term::{Term, Var};
use rustc_hash::{FxHashMap, FxHashSet};

/// The work after which a sketch ends. It is not a time, so that the sketch is the same on every machine.
const MAX_STEPS: usize = 400_000;
/// How far above its least value a length is taken.
const EXTRA_SITES: usize = 3;
/// The most values of a spin.
const MAX_VALUES: usize = 5;

/// The sums of a statement.
#[derive(Default)]
pub struct Sketch {
    /// In the order in which they were finished.
    pub sums: Vec<Sum>,
    /// The name that bound each variable, and its place if the name is an array.
    pub names: FxHashMap<Var, (String, Option<usize>)>,
    steps: usize,
    /// The clauses of the sums met so far that run over spins, whatever their domains.
    over_spins: FxHashSet<*const Clause>,
}

/// One evaluation of a `sum` whose clauses all kept their variables.
pub struct Sum {
    /// Its body in the source.
    pub span: Span,
    /// What it runs over.
    pub variables: Vec<Var>,
    /// Its body times its guards.
    pub summand: Term,
    /// The local names that have a whole number for their value.
    pub sizes: Vec<(String, Rational)>,
}

impl<'p> Expander<'p> {
    /// The sums that a statement reaches before it ends, fails or grows long.
    pub fn sketch(&mut self, statement: &'p Statement) -> Result<Sketch, Stop> {
        self.sketch = Some(Sketch::default());
        self.cases(statement, &[EXTRA_SITES; 4]).ok();
        self.budget.poll()?;
        Ok(self.sketch.take().unwrap_or_default())
    }

    pub(super) fn spend_on_sketch(&mut self, steps: usize) -> Expanded<()> {
        let Some(sketch) = &mut self.sketch else { return Ok(()) };
        sketch.steps = sketch.steps.saturating_add(steps);
        if sketch.steps > MAX_STEPS { Err(Stop::Limit("the sketch is long".into()).into()) } else { Ok(()) }
    }

    /// Whether this is a sketch, and the domain is a few half-integers that begin near 0, or a power of such.
    pub(super) fn is_sketched_spin(&self, domain: &Domain) -> bool {
        match domain {
            _ if self.sketch.is_none() => false,
            Domain::Power(base, _) => self.is_sketched_spin(base),
            Domain::List(values) => {
                let doubled = |value: &Value| match value {
                    Value::Number(term) => (self.terms.as_number(*term)? * &Rational::from(2)).to_i64(),
                    _ => None,
                };
                let doubled: Option<Vec<i64>> = values.iter().take(MAX_VALUES + 1).map(doubled).collect();
                doubled.is_some_and(|all| all.len() <= MAX_VALUES && all.iter().any(|&value| value <= 0))
            }
            _ => false,
        }
    }

    /// Notes a sum of exponentials, or one of products of entries over several indices.
    pub(super) fn begin_sum(&mut self, Comprehension { clauses, body }: &Comprehension) {
        let Some(sketch) = &mut self.sketch else { return };
        let factors: Vec<&Expr> = match &body.kind {
            ExprKind::Arithmetic(first, rest) if matches!(rest[0].0, Operator::Multiply | Operator::Divide) => {
                [&**first].into_iter().chain(rest.iter().map(|(_, factor)| factor)).collect()
            }
            _ => vec![body],
        };
        let is_weight = |factor: &&Expr| matches!(factor.kind, ExprKind::Call(Builtin::Scalar(Function::Exp), _));
        let entries = factors.iter().filter(|factor| matches!(factor.kind, ExprKind::Index(..))).count();
        if factors.iter().any(is_weight) || entries > 2 && clauses.len() > 1 {
            sketch.over_spins.insert(clauses.as_ptr());
        }
    }

    pub(super) fn is_sketched_sum(&self, clauses: &[Clause]) -> bool {
        self.sketch.as_ref().is_some_and(|sketch| sketch.over_spins.contains(&clauses.as_ptr()))
    }

    /// Notes the names of a clause's variables.
    pub(super) fn name_in_sketch(&mut self, names: &[String], variables: &[Option<Var>]) {
        let Some(sketch) = &mut self.sketch else { return };
        let each = variables.len().div_ceil(names.len());
        for (place, variable) in variables.iter().enumerate() {
            let name = (names[place / each].clone(), (each > 1).then_some(place % each));
            sketch.names.extend(variable.map(|variable| (variable, name)));
        }
    }

    pub(super) fn end_sum(&mut self, mut pieces: &[Piece<Value>], span: Span) {
        if self.sketch.is_none() {
            return;
        }
        let (mut variables, mut factors) = (Vec::new(), Vec::new());
        loop {
            pieces = match pieces {
                [Piece::Over(more, inside)] => {
                    variables.extend(more);
                    inside
                }
                [Piece::Guarded(guard, inside)] => {
                    factors.push(*guard);
                    inside
                }
                [Piece::One(Value::Number(body))] if !variables.is_empty() => break factors.push(*body),
                _ => return,
            }
        }
        let size = |slot: &super::Slot| match slot.value {
            Value::Number(term) => {
                Some((slot.name.to_owned(), self.terms.as_number(term).filter(|n| n.is_integer())?.clone()))
            }
            _ => None,
        };
        let sizes = self.slots.iter().filter_map(size).collect();
        let sum = Sum { span, variables, summand: self.terms.mul(&factors), sizes };
        self.sketch.as_mut().expect("this is a sketch").sums.push(sum);
    }
}
