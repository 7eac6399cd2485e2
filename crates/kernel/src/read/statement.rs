//! A statement as truths: for all its cases, or at one.

use super::axis::bind;
use super::clauses::Use;
use super::domain::Domain;
use super::{Loader, Read, Reader, Unread, Value};
use crate::term::{Fold, Term};
use certensor_syntax::{Clause, Expr, Program, Statement};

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

/// What is read after some clauses.
type Rest<'r, 'p> = &'r dyn Fn(&mut Reader<'p>) -> Read<Term>;

/// For the names of some `for` clauses in order, the one value that each is to take, if there is one.
type Chosen<'c> = &'c [Option<Value>];

impl<'p> Reader<'p> {
    pub fn statement(&mut self, statement: &'p Statement, chosen: Chosen) -> Read<Reading> {
        self.reading(&statement.clauses, chosen, &|this| this.body(&statement.body))
    }

    /// That for all values of the names in its first `count` clauses, the rest is defined and false at one of some choices.
    pub fn never(&mut self, statement: &'p Statement, count: usize, choices: &[Chosen]) -> Read<Reading> {
        let (first, rest) = statement.clauses.split_at(count);
        self.reading(first, &[], &|this| {
            let fails = |chosen: &Chosen| {
                let Reading { defined, holds } = this.reading(rest, chosen, &|this| this.body(&statement.body))?;
                Ok(Term::all([defined, !holds]))
            };
            choices.iter().map(fails).collect::<Read<Vec<Term>>>().map(Term::any)
        })
    }

    fn reading(&mut self, clauses: &'p [Clause], chosen: Chosen, body: Rest<'_, 'p>) -> Read<Reading> {
        self.apart(|this| this.holds(clauses, chosen, body)).map(|(holds, defined)| Reading { defined, holds })
    }

    fn body(&mut self, body: &'p Expr) -> Read<Term> {
        self.given(|this| this.read(body)?.truth(), |_, truth| Ok(truth))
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

    fn holds(&mut self, clauses: &'p [Clause], chosen: Chosen, body: Rest<'_, 'p>) -> Read<Term> {
        let Some((clause, rest)) = clauses.split_first() else { return body(self) };
        let (own, chosen) = chosen.split_at_checked(clause.names().len()).unwrap_or_default();
        let rest = &|this: &mut Self| this.holds(rest, chosen, body);
        match clause {
            Clause::Where(_, expr) => self.given(
                |this| this.read(expr),
                |this, value| {
                    this.slots.push((value, Some(expr)));
                    rest(this)
                },
            ),
            Clause::If(truth) => self.given(|this| this.condition(truth), |this, guard| this.holds_if(guard, rest)),
            Clause::For(_, expr) if let Some(own @ [_, ..]) = Option::<Vec<_>>::from_iter(own.to_vec()).as_deref() => {
                let is_member = self.bind_to(expr, own)?;
                self.holds_if(is_member, rest)
            }
            Clause::For(names, expr) => self.given(
                |this| this.read(expr)?.domain(),
                |this, domain| {
                    if domain.axis().is_some() {
                        return this.holds_in_each(&domain, names.len(), rest);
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
                    this.holds_if(Term::all(conditions), rest)
                },
            ),
        }
    }

    fn holds_if(&mut self, guard: Term, rest: Rest<'_, 'p>) -> Read<Term> {
        Ok(guard.implies(self.under(guard, rest)?.unwrap_or(Term::ONE)))
    }

    /// Binds the names of a `for` to values, and tells whether those lie in its domain.
    fn bind_to(&mut self, domain: &'p Expr, values: &[Value]) -> Read<Term> {
        // An empty product or an operator can do more than the number or the matrix that it equals. And a hint's needs
        // are not asked for, so its axes may be no axes, and its entries may depend on how they are spelled.
        let plain = |value: &Value| self.unguarded(value.tensor().map_or(value.clone(), |x| x.settled().into()));
        let values: Vec<Value> = values.iter().map(plain).collect::<Read<_>>()?;
        let element = if let [only] = &values[..] { only.clone() } else { self.stacked(&values)? };
        let is_member = self.read(domain)?.domain().and_then(|domain| self.contains(&domain, &element))?;
        self.slots.extend(values.into_iter().map(|value| (value, None)));
        Ok(is_member)
    }

    fn holds_in_each(&mut self, domain: &Domain, names: usize, rest: Rest<'_, 'p>) -> Read<Term> {
        let mut attempt = |usage| self.apart(|this| this.each_element(domain, names, usage, rest));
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
        let (mut values, mut conditions) = (values.iter().cloned(), Vec::new());
        let (body, defined) = self.apart(|this| {
            for clause in &statement.clauses {
                match clause {
                    Clause::Where(_, expr) => this.read(expr).map(|value| this.slots.push((value, Some(expr))))?,
                    Clause::If(truth) => conditions.push(this.condition(truth)?),
                    Clause::For(names, expr) => {
                        let own: Vec<Value> = values.by_ref().take(names.len()).collect();
                        this.need((own.len() == names.len()).into())?;
                        conditions.push(this.bind_to(expr, &own)?);
                    }
                }
            }
            this.read(&statement.body)?.truth()
        })?;
        let instance = Instance { is_case: Term::all(conditions), defined, body };
        values.next().map_or(Ok(instance), |_| Err(Unread::Meaningless))
    }

    /// The value of a hint, with the values of its local names. A hint only suggests, so its needs do not matter.
    pub fn hint(&mut self, expr: &'p Expr, locals: Vec<Value>) -> Read<Value> {
        self.slots = locals.into_iter().map(|value| (value, None)).collect();
        self.read(expr)
    }
}

/// The needs and the value of a truth, given each local name's value or the expression of its `where`. It serves searches.
pub fn read_truth<'p>(
    program: &'p Program,
    load: Loader<'p>,
    locals: Vec<Result<Value, &'p Expr>>,
    truth: &'p Expr,
) -> Option<[Term; 2]> {
    let mut reader = Reader::new(program, load);
    for local in locals {
        let value = local.clone().or_else(|expr| reader.read(expr)).ok()?;
        reader.slots.push((value, local.err()));
    }
    reader.apart(|this| this.read(truth)?.truth()).ok().map(|(truth, needs)| [needs, truth])
}
