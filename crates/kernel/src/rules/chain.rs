//! The rules for chains of every length.

use super::{Applied, BAD_HINT, Goal};
use crate::chain::{Automaton, Plan, Space, Vector};
use crate::read::Value;
use crate::term::{Op, Term};

impl Goal {
    /// The claim holds from the plan's start on, by the argument of [`crate::chain`]. The smaller sizes are left.
    ///
    /// The hints are the fields of the [`Plan`], and then rows `[vector, state, entry]` with the pivot first in each vector.
    pub(super) fn by_automaton(self, hints: &[Value]) -> Applied {
        let (plan, rows) = hints.split_at_checked(6).ok_or(BAD_HINT)?;
        let plan: Vec<Term> = plan.iter().map(Value::closed_term).collect::<Option<_>>().ok_or(BAD_HINT)?;
        let short = |x: &Term| x.as_integer().filter(|x| x.unsigned_abs() < 1 << 16);
        let numbers: Option<Vec<i64>> = plan[1..].iter().map(short).collect();
        let (&Op::Name(size), Some(&[period, start, margin, delay, guards])) = (&plan[0].node().op, numbers.as_deref())
        else {
            return Err(BAD_HINT);
        };
        let automaton = Automaton::new(self, Plan { size, period, start, margin, delay, keeps_guards: guards != 0 })?;
        let entries = rows.iter().map(|rows| if let Value::Array(rows) = rows { rows.entries() } else { None });
        let entries = entries.collect::<Option<Vec<_>>>().ok_or(BAD_HINT)?.concat();
        // An entry is a coefficient, so it may not change along the chain.
        let is_fixed = |entry: Term| {
            entry.digits().is_empty() && entry.free().iter().all(|var| *var != size && var.variable().arity == 0)
        };
        let mut space = Space::new(automaton.context);
        for vector in entries.as_chunks::<3>().0.chunk_by(|a, b| a[0] == b[0]) {
            let entry =
                |&[_, state, x]: &[Term; 3]| Some((state.as_count()?, is_fixed(x).then(|| automaton.context.form(x))?));
            let vector: Vec<_> = vector.iter().map(entry).collect::<Option<_>>().ok_or(BAD_HINT)?;
            space.push(vector[0].0, Vector::from_iter(vector));
        }
        automaton.check(&space)?;
        Ok(vec![self.assuming(size.term().less(Term::integer(period * start)))])
    }
}
