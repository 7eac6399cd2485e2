//! Runs clauses. A `for` gives its body each element in turn, or once with names that run over the domain.

use super::axis::{Binder, Index, bind};
use super::domain::Domain;
use super::{Array, Read, Reader, Unread, Value};
use crate::term::{Fold, Term};
use certensor_syntax::{Clause, Comprehension};

/// The cases that some clauses give.
pub(super) enum Piece {
    One(Value),
    /// Those inside, where a truth holds.
    Guarded(Term, Vec<Piece>),
    /// Those inside, at each value of the binders.
    Over(Vec<Binder>, Vec<Piece>),
}

/// What is made of the cases.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    /// A sum, in which the elements of a list of numbers may stay names too, as hidden spins.
    Summed,
    /// The spins of `D^n` may stay names.
    Named,
    /// Each case must be written out, unless their number is not known.
    WrittenOut,
}

impl<'p> Reader<'p> {
    /// Reads with names for the spins if `combine` can use that, and else with each case written out.
    pub(super) fn comprehension(
        &mut self,
        what: &'p Comprehension,
        first: Use,
        mut combine: impl FnMut(&mut Self, Vec<Piece>) -> Read<Value>,
    ) -> Read<Value> {
        let mut attempt = |usage| {
            self.apart(|this| this.pieces(&what.clauses, &what.body, usage).and_then(|pieces| combine(this, pieces)))
        };
        let (value, needs) = match attempt(first) {
            Err(Unread::Open(term)) if first != Use::WrittenOut && !term.digits().is_empty() => {
                attempt(Use::WrittenOut)?
            }
            result => result?,
        };
        self.need(needs).map(|()| value)
    }

    fn pieces(&mut self, clauses: &'p [Clause], body: &'p certensor_syntax::Expr, usage: Use) -> Read<Vec<Piece>> {
        let Some((clause, rest)) = clauses.split_first() else { return Ok(vec![Piece::One(self.read(body)?)]) };
        match clause {
            Clause::Where(_, expr) => {
                let value = self.read(expr)?;
                self.slots.push((value, Some(expr)));
                self.pieces(rest, body, usage)
            }
            Clause::If(condition) => {
                let guard = self.condition(condition)?;
                let inside = self.under(guard, |this| this.pieces(rest, body, usage))?.unwrap_or_default();
                Ok(if guard == Term::ONE || inside.is_empty() { inside } else { vec![Piece::Guarded(guard, inside)] })
            }
            Clause::For(names, expr) => {
                let (domain, mut pieces) = (self.read(expr)?.domain()?, Vec::new());
                for (binders, inside) in
                    self.each_element(&domain, names.len(), usage, |this| this.pieces(rest, body, usage))?
                {
                    if binders.is_empty() { pieces.extend(inside) } else { pieces.push(Piece::Over(binders, inside)) }
                }
                Ok(pieces)
            }
        }
    }

    /// Runs `work` with `names` names bound to each element of a finite domain. Each result comes with the binders that it
    /// stands under.
    pub(super) fn each_element<T>(
        &mut self,
        domain: &Domain,
        names: usize,
        usage: Use,
        mut work: impl FnMut(&mut Self) -> Read<T>,
    ) -> Read<Vec<(Vec<Binder>, T)>> {
        let axis = domain.axis().ok_or(Unread::Meaningless)?;
        let mut at = |this: &mut Self, binders: Vec<Binder>, index: Index| {
            let (result, needs) = this.apart(|this| {
                let values = this.element(domain, &index).and_then(|element| this.unpacked(element, names))?;
                this.slots.extend(values.into_iter().map(|value| (value, None)));
                work(this)
            })?;
            this.need(bind(Fold::All, &binders, needs)).map(|()| (binders, result))
        };
        let has_spins = match domain {
            Domain::List(values) => {
                usage == Use::Summed && values.iter().all(|value| matches!(value, Value::Number(_)))
            }
            _ => matches!(domain, Domain::Power(..)) || axis.0.len() > 1,
        };
        let is_known = axis.0.iter().all(|part| part.lengths.is_empty() && part.radix.as_count().is_some());
        if !is_known || has_spins && usage != Use::WrittenOut && axis.count().is_none_or(|count| count > 1) {
            let (binders, index) = axis.generic();
            self.log.iter_mut().for_each(|log| log.binders.extend(binders.clone()));
            self.counts.extend(binders.iter().map(|binder| (binder.var, binder.part.radix)));
            return Ok(vec![at(self, binders, index)?]);
        }
        axis.positions().ok_or(Unread::Meaningless)?.map(|index| at(self, Vec::new(), index)).collect()
    }

    /// The values of a comprehension, in order.
    pub(super) fn listed(&mut self, what: &'p Comprehension) -> Read<Vec<Value>> {
        let (pieces, needs) = self.apart(|this| this.pieces(&what.clauses, &what.body, Use::WrittenOut))?;
        self.need(needs).and_then(|()| written_out(pieces))
    }

    /// `[body clauses]`.
    pub(super) fn array_comprehension(&mut self, what: &'p Comprehension) -> Read<Value> {
        self.comprehension(what, Use::Named, |this, mut pieces| {
            let mut binders: Vec<Binder> = Vec::new();
            while let [Piece::Over(more, inside)] = &mut pieces[..] {
                while let ([states], [Piece::Guarded(guard, deeper)]) = (&mut more[..], &mut inside[..])
                    && let Some(allowed) = states.restricted(*guard)
                {
                    (*states, *inside) = (allowed, std::mem::take(deeper));
                }
                // A later clause's length may not depend on an earlier name.
                Value::Array(Array::over(more.clone(), Array::scalar(Term::ZERO))).uniform(&binders)?;
                binders.append(more);
                pieces = std::mem::take(inside);
            }
            let Some(first) = binders.first().map(|binder| binder.var) else {
                return written_out(pieces).and_then(|rows| this.stacked(&rows));
            };
            let [Piece::One(row)] = &pieces[..] else {
                return Err(Unread::Open(if first.radix().is_some() { first.term() } else { Term::ZERO }));
            };
            let array = Array::over(binders.clone(), row.uniform(&binders)?);
            this.need(array.knows_its_rows()).map(|()| array.into())
        })
    }
}

/// The values in order, where no guard or binder is left.
pub(super) fn written_out(pieces: Vec<Piece>) -> Read<Vec<Value>> {
    let value = |piece| match piece {
        Piece::One(value) => Ok(value),
        Piece::Guarded(guard, _) => Err(Unread::Open(guard)),
        Piece::Over(binders, _) => {
            Err(Unread::Open(binders[0].var.radix().map_or(Term::ZERO, |_| binders[0].var.term())))
        }
    };
    pieces.into_iter().map(value).collect()
}
