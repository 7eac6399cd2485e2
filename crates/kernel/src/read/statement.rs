//! A statement as truths: for all its cases, or at one.

use super::axis::bind;
use super::clauses::Use;
use super::domain::Domain;
use super::{Read, Reader, Unread, Value};
use crate::term::{Fold, Term};
use certensor_syntax::{Clause, Expr, Statement};

/// What a statement says. The names that run over infinite domains are free.
pub(crate) struct Reading {
    /// That all it evaluates has a value.
    pub defined: Term,
    /// That its body holds in each case in which all has a value.
    pub holds: Term,
}

/// A statement at one value of each name of its `for` clauses.
pub(crate) struct Instance {
    /// That the values lie in their domains and meet the `if` clauses.
    pub is_case: Term,
    /// That all it evaluates there has a value.
    pub defined: Term,
    /// Its body.
    pub body: Term,
}

impl<'p> Reader<'p> {
    pub fn statement(&mut self, statement: &'p Statement) -> Read<Reading> {
        self.apart(|this| this.holds(&statement.clauses, &statement.body))
            .map(|(holds, defined)| Reading { defined, holds })
    }

    /// `next`, where the needs of `first` are met.
    fn given<T>(
        &mut self,
        first: impl FnOnce(&mut Self) -> Read<T>,
        next: impl FnOnce(&mut Self, T) -> Read<Term>,
    ) -> Read<Term> {
        let (value, needs) = self.apart(first)?;
        self.need(needs)?;
        Ok(needs.implies(next(self, value)?))
    }

    fn holds(&mut self, clauses: &'p [Clause], body: &'p Expr) -> Read<Term> {
        let Some((clause, rest)) = clauses.split_first() else {
            return self.given(|this| this.read(body)?.truth(), |_, truth| Ok(truth));
        };
        match clause {
            Clause::Where(_, expr) => self.given(
                |this| this.read(expr),
                |this, value| {
                    this.slots.push((value, Some(expr)));
                    this.holds(rest, body)
                },
            ),
            Clause::If(truth) => {
                self.given(|this| this.condition(truth), |this, guard| this.holds_if(guard, rest, body))
            }
            Clause::For(names, expr) => self.given(
                |this| this.read(expr)?.domain(),
                |this, domain| {
                    if domain.axis().is_some() {
                        return this.holds_in_each(&domain, names.len(), rest, body);
                    }
                    let each = match &*domain {
                        Domain::Power(base, count) if names.len() > 1 && *count == Term::count(names.len()) => &**base,
                        whole if names.len() == 1 => whole,
                        _ => return Err(Unread::Meaningless),
                    };
                    let mut conditions = Vec::new();
                    for name in names {
                        let value = this.generic(each, name)?;
                        conditions.push(this.contains(each, &value)?);
                        this.slots.push((value, None));
                    }
                    this.holds_if(Term::all(conditions), rest, body)
                },
            ),
        }
    }

    fn holds_if(&mut self, guard: Term, rest: &'p [Clause], body: &'p Expr) -> Read<Term> {
        Ok(guard.implies(self.under(guard, |this| this.holds(rest, body))?.unwrap_or(Term::ONE)))
    }

    fn holds_in_each(&mut self, domain: &Domain, names: usize, rest: &'p [Clause], body: &'p Expr) -> Read<Term> {
        let mut attempt =
            |usage| self.apart(|this| this.each_element(domain, names, usage, |this| this.holds(rest, body)));
        let (cases, needs) = match attempt(Use::Named) {
            Err(Unread::Open(term)) if !term.digits().is_empty() && matches!(domain, Domain::Power(..)) => {
                attempt(Use::WrittenOut)?
            }
            result => result?,
        };
        self.need(needs)?;
        Ok(Term::all(cases.into_iter().map(|(binders, holds)| bind(Fold::All, &binders, holds))))
    }

    /// The statement at `values`, one for each name of its `for` clauses.
    pub fn instance(&mut self, statement: &'p Statement, values: &[Value]) -> Read<Instance> {
        // An empty product or an operator can do more than the number or the matrix that it equals.
        let plain = |value: &Value| value.tensor().map_or(value.clone(), |array| array.map(|entry| entry).into());
        let (mut values, mut conditions) = (values.iter().map(plain), Vec::new());
        let (body, defined) = self.apart(|this| {
            for clause in &statement.clauses {
                match clause {
                    Clause::Where(_, expr) => this.read(expr).map(|value| this.slots.push((value, Some(expr))))?,
                    Clause::If(truth) => conditions.push(this.condition(truth)?),
                    Clause::For(names, expr) => {
                        let own: Vec<Value> = values.by_ref().take(names.len()).collect();
                        this.need((own.len() == names.len()).into())?;
                        let element = if let [only] = &own[..] { only.clone() } else { this.stacked(&own)? };
                        conditions.push(this.read(expr)?.domain().and_then(|domain| this.contains(&domain, &element))?);
                        this.slots.extend(own.into_iter().map(|value| (value, None)));
                    }
                }
            }
            this.read(&statement.body)?.truth()
        })?;
        values
            .next()
            .map_or(Ok(Instance { is_case: Term::all(conditions), defined, body }), |_| Err(Unread::Meaningless))
    }

    /// The value of a hint, with the values of its local names. A hint only suggests, so its needs do not matter.
    pub fn hint(&mut self, expr: &'p Expr, locals: Vec<Value>) -> Read<Value> {
        self.slots = locals.into_iter().map(|value| (value, None)).collect();
        self.read(expr)
    }
}
