//! Runs clauses. A `for` either keeps variables, so that its sum can be contracted, or is unrolled.
//!
//! A power of a domain keeps one variable for each digit. A plain loop is unrolled unless that would be long. Either
//! way a variable is given each of its values in turn if the form of the body depends on it.

use super::array::size;
use super::domain::Domain;
use super::{Array, Expanded, Expander, Halt, Origin, Slot, Value, error_with_help};
use crate::syntax::{Clause, Span};
use crate::term::{Fold, Term, Var};
use std::rc::Rc;

/// A loop keeps its variable if unrolling it, in all the loops around it, would take more steps than this.
const LONG: u64 = 1 << 19;
/// A loop that takes no more steps than this by itself is unrolled when it builds an array.
const SHORT: u64 = 1 << 12;
/// With so many `for` clauses in one sum, each is taken for a hidden spin.
const MANY_CLAUSES: usize = 5;

/// The cases that some clauses give.
#[derive(Clone, Debug)]
pub(super) enum Piece<T> {
    One(T),
    /// Those inside, where a truth holds.
    Guarded(Term, Vec<Piece<T>>),
    /// Those inside, at each value of the variables.
    Over(Vec<Var>, Vec<Piece<T>>),
}

/// What the cases are for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// A claim's own clauses.
    Claim,
    /// A fold in which order does not matter.
    Unordered,
    /// A product, an array or a list.
    Ordered,
    /// A table for a reader, in which every case is spelled out.
    Table,
}

type Body<'a, 'p, T> = &'a mut dyn FnMut(&mut Expander<'p>) -> Expanded<T>;

/// One `for` clause with its domain evaluated.
struct Loop<'a, 'p> {
    names: &'p [String],
    span: Span,
    domain: Rc<Domain>,
    radices: Vec<usize>,
    rest: &'p [Clause],
    run: &'a Run,
}

struct Run {
    purpose: Purpose,
    has_many_clauses: bool,
}

impl<'p> Expander<'p> {
    /// `body` in each case of `clauses`.
    pub(super) fn pieces<T>(
        &mut self,
        clauses: &'p [Clause],
        purpose: Purpose,
        body: Body<'_, 'p, T>,
    ) -> Expanded<Vec<Piece<T>>> {
        let loops = clauses.iter().filter(|clause| matches!(clause, Clause::For(..))).count();
        let has_many_clauses = loops >= MANY_CLAUSES && purpose == Purpose::Unordered || self.is_sketched_sum(clauses);
        let run = Run { purpose, has_many_clauses };
        let depth = self.slots.len();
        let pieces = self.run_clauses(clauses, &run, body);
        self.slots.truncate(depth);
        pieces
    }

    fn run_clauses<T>(&mut self, clauses: &'p [Clause], run: &Run, body: Body<'_, 'p, T>) -> Expanded<Vec<Piece<T>>> {
        let Some((clause, rest)) = clauses.split_first() else { return Ok(vec![Piece::One(body(self)?)]) };
        match clause {
            Clause::Where(name, expr) => {
                let value = self.expand_lent(expr)?;
                self.slots.push(Slot { name, value, origin: Origin::Where(expr) });
                self.run_clauses(rest, run, body)
            }
            Clause::If(condition) => {
                let guard = self.condition(condition)?;
                self.guarded(guard, |this| this.run_clauses(rest, run, body))
            }
            Clause::For(names, expr) => {
                let (value, span) = (self.expand(expr)?, expr.span);
                let is_own = run.purpose == Purpose::Claim;
                let domain = if is_own { self.domain(&value, span)? } else { self.finite_domain(&value, span)? };
                let inhabited = self.is_inhabited(&domain);
                let inhabited = self.settled(inhabited)?;
                let each = Loop { names, span, radices: domain.radices(&self.terms), domain, rest, run };
                self.guarded(inhabited, |this| this.run_loop(&each, body))
            }
        }
    }

    fn guarded<T>(
        &mut self,
        guard: Term,
        work: impl FnOnce(&mut Self) -> Expanded<Vec<Piece<T>>>,
    ) -> Expanded<Vec<Piece<T>>> {
        let inside = self.under(guard, work)?.unwrap_or_default();
        Ok(if guard == Term::ONE || inside.is_empty() { inside } else { vec![Piece::Guarded(guard, inside)] })
    }

    fn run_loop<T>(&mut self, each: &Loop<'_, 'p>, body: Body<'_, 'p, T>) -> Expanded<Vec<Piece<T>>> {
        let count = size(&each.radices) as u64;
        if count == 0 {
            return Ok(Vec::new());
        }
        let is_plain =
            each.radices.len() == 1 && matches!(*each.domain, Domain::List(_) | Domain::Range(..) | Domain::Rows(_));
        let is_sketched = self.is_sketched_spin(&each.domain);
        let is_table = each.run.purpose == Purpose::Table && !is_sketched;
        let mut unrolled: Vec<bool> = each.radices.iter().map(|&radix| radix == 1 || is_table).collect();
        let mut is_counter = false;
        if is_plain && !unrolled[0] && !each.run.has_many_clauses && !is_sketched {
            let before = self.steps;
            let first = self.iteration(each, &[Term::ZERO], count, body)?;
            let own = (self.steps - before).saturating_mul(count);
            if own.saturating_mul(self.repeats) <= LONG || own <= SHORT && each.run.purpose == Purpose::Ordered {
                self.keep(first.1);
                let mut pieces = first.0;
                for position in 1..count as usize {
                    let digit = self.terms.natural(position);
                    let (more, required) = self.iteration(each, &[digit], count, body)?;
                    self.keep(required);
                    pieces.extend(more);
                }
                return Ok(pieces);
            }
            self.steps = before.saturating_add(own);
            is_counter = true;
        }
        loop {
            let fresh = |(&radix, &unrolled): (&usize, &bool)| (!unrolled).then(|| self.terms.fresh(radix));
            let variables: Vec<Option<Var>> = each.radices.iter().zip(&unrolled).map(fresh).collect();
            self.counters.extend(variables.iter().flatten().filter(|_| is_counter || is_plain));
            self.name_in_sketch(each.names, &variables);
            match self.apart(|this| {
                // The loops inside are as long as they were, so they keep their variables too.
                this.repeats = this.repeats.saturating_mul(if is_counter && !unrolled[0] { count } else { 1 });
                this.run_with(each, &variables, body)
            }) {
                Err(Halt::NeedsValue(needed)) if variables.contains(&Some(needed)) => {
                    let place = variables.iter().position(|&variable| variable == Some(needed)).expect("it is there");
                    let first = if each.run.purpose == Purpose::Unordered { place } else { 0 };
                    unrolled[first..=place].fill(true);
                }
                result => {
                    let (pieces, required) = result?;
                    self.keep(required);
                    return Ok(pieces);
                }
            }
        }
    }

    /// Unrolls the digits that have no variable.
    fn run_with<T>(
        &mut self,
        each: &Loop<'_, 'p>,
        variables: &[Option<Var>],
        body: Body<'_, 'p, T>,
    ) -> Expanded<Vec<Piece<T>>> {
        let kept: Vec<Var> = variables.iter().flatten().copied().collect();
        let radices: Vec<usize> = each.radices.iter().zip(variables).map(|(&r, v)| v.map_or(r, |_| 1)).collect();
        self.allow_entries(size(&radices))?;
        self.budget.allow(self.terms.bytes_with(kept.len()))?;
        let mut pieces = Vec::new();
        for offset in 0..size(&radices) {
            let digit = |(variable, value): (&Option<Var>, usize)| match variable {
                Some(variable) => self.terms.variable(*variable),
                None => self.terms.natural(value),
            };
            let digits: Vec<Term> = variables.iter().zip(crate::array::position(offset, &radices)).map(digit).collect();
            let (inside, required) = self.iteration(each, &digits, size(&radices) as u64, body)?;
            let required = self.terms.fold(Fold::All, &kept, required);
            self.keep(required);
            if kept.is_empty() {
                pieces.extend(inside);
            } else if !inside.is_empty() {
                pieces.push(Piece::Over(kept.clone(), inside));
            }
        }
        Ok(pieces)
    }

    fn iteration<T>(
        &mut self,
        each: &Loop<'_, 'p>,
        digits: &[Term],
        count: u64,
        body: Body<'_, 'p, T>,
    ) -> Expanded<(Vec<Piece<T>>, Term)> {
        self.apart(|this| {
            this.repeats = this.repeats.saturating_mul(count);
            this.bind(each, &mut digits.iter())?;
            let is_member = this.terms.and(&std::mem::take(&mut this.memberships));
            this.guarded(is_member, |this| this.run_clauses(each.rest, each.run, body))
        })
    }

    fn bind(&mut self, each: &Loop<'_, 'p>, digits: &mut std::slice::Iter<Term>) -> Expanded<()> {
        let values = match (each.names, &*each.domain) {
            ([name], domain) => vec![self.element(domain, digits, name, each.span)?],
            (names, Domain::Power(base, count)) if names.len() == *count => {
                names.iter().map(|name| self.element(base, digits, name, each.span)).collect::<Expanded<_>>()?
            }
            (names, domain) => {
                let element = self.element(domain, digits, "", each.span)?;
                self.unpacked(element, names.len(), each.span)?
            }
        };
        self.bind_names(each.names, values);
        Ok(())
    }

    pub(super) fn bind_names(&mut self, names: &'p [String], values: Vec<Value>) {
        self.slots.extend(names.iter().zip(values).map(|(name, value)| Slot { name, value, origin: Origin::For }));
    }

    /// The values that `count` names take from one element.
    pub(super) fn unpacked(&mut self, element: Value, count: usize, span: Span) -> Expanded<Vec<Value>> {
        match element {
            _ if count == 1 => Ok(vec![element]),
            Value::Array(array) if array.shape()[0] == count => self.elements(&Domain::Rows(array), span),
            other => {
                let message = format!("{count} names cannot unpack an element that is {}", other.describe());
                error_with_help(span, message, format!("to let each name run over the domain, write it as `D^{count}`"))
            }
        }
    }

    /// Asks for a loop to be unrolled if its counter would pick among spins: that would hide which spins meet.
    pub(super) fn prefer_unrolled(&self, array: &Array, positions: &[Term]) -> Expanded<()> {
        let mut variables = positions.iter().flat_map(|&position| self.terms.free(position).iter());
        match variables.find(|variable| self.counters.contains(variable)) {
            Some(&counter) if array.listed().is_some() && array.has_variables(&self.terms) => {
                Err(Halt::NeedsValue(counter))
            }
            _ => Ok(()),
        }
    }

    /// Every case in order, with the truth under which it occurs.
    pub(super) fn spell_out(&mut self, pieces: &[Piece<Value>]) -> Expanded<Vec<(Term, Value)>> {
        let mut cases = Vec::new();
        for piece in pieces {
            match piece {
                Piece::One(value) => cases.push((Term::ONE, value.clone())),
                Piece::Guarded(guard, inside) => {
                    let inside = self.spell_out(inside)?;
                    cases.extend(inside.into_iter().map(|(more, value)| (self.terms.and(&[*guard, more]), value)));
                }
                Piece::Over(variables, inside) => {
                    let inside = self.spell_out(inside)?;
                    let radices: Vec<usize> = variables.iter().map(|&variable| self.terms.size(variable)).collect();
                    self.allow_entries(size(&radices).saturating_mul(inside.len()))?;
                    for offset in 0..size(&radices) {
                        let digits =
                            crate::array::position(offset, &radices).into_iter().map(|d| self.terms.natural(d));
                        let values: Vec<(Var, Term)> = variables.iter().copied().zip(digits).collect();
                        for (guard, value) in &inside {
                            self.spend(16)?;
                            let guard = self.terms.substitute(*guard, &values);
                            let guard = self.settled(guard)?;
                            if guard != Term::ZERO {
                                cases.push((guard, self.substituted(value, &values)?));
                            }
                        }
                    }
                }
            }
        }
        Ok(cases)
    }

    /// The values in order, where no guard may stay open.
    pub(super) fn list(&mut self, pieces: &[Piece<Value>], span: Span) -> Expanded<Vec<Value>> {
        let mut values = Vec::new();
        for (guard, value) in self.spell_out(pieces)? {
            if self.rational(guard, span, "a condition")?.is_one() {
                values.push(value);
            }
        }
        Ok(values)
    }
}
