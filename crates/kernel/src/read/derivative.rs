//! `diff`: the body is read with a new name in the place of one, differentiated, and taken back to that one's value.

use super::array::integers;
use super::axis::Index;
use super::{Array, Read, Reader, Unread, Value};
use crate::term::{Binding, Derivative, Fold, Sort, Term, Var};
use certensor_syntax::{Expr, ExprKind};

impl<'p> Reader<'p> {
    /// The body needs a value all around the point, and it and each lower derivative need to be smooth there.
    pub(super) fn diff(&mut self, body: &'p Expr, name: &'p Expr, order: Option<&'p Expr>) -> Read<Value> {
        let order =
            order.map_or(Ok(Term::ONE), |expr| self.read(expr)?.number().and_then(|order| self.count(order)))?;
        let (order, point) = (order.as_count().ok_or(Unread::Open(order))?, self.read(name)?.tensor()?);
        let sites: Vec<Var> = point.axes().iter().map(|_| Var::fresh(Sort::Integer, 0)).collect();
        let at: Vec<Index> =
            sites.iter().zip(point.lengths()).map(|(site, length)| Index::plain(site.term(), length)).collect();
        let value = point.entry(&at);
        let var = Var::fresh(value.sort().max(Sort::Real), sites.len());
        let stand_in = Array::family(var, Some(point.axes().to_vec()));
        let (value_read, needs) = self.apart(|this| this.read_varied(body, name, stand_in.into()))?;
        let (mut result, mut smoothness) = (value_read.tensor()?, Derivative::new(var, Vec::new()));
        let mut conditions = vec![needs, smoothness.is_smooth(needs)];
        if let Some(&size) = result.lengths().iter().find(|length| length.mentions(var)) {
            return Err(Unread::Open(size));
        }
        for _ in 0..order {
            conditions.push(result.map(move |entry| Derivative::new(var, Vec::new()).is_smooth(entry)).fold(Fold::All));
            let (lower, own) = (result.clone(), result.axes().len());
            let slope = move |at: &[Index]| Derivative::new(var, integers(&at[own..])).slope(lower.entry(&at[..own]));
            result = Array::new([result.axes(), point.axes()].concat(), slope);
        }
        let back = [Binding { var, sites, value }];
        self.need(Term::all(conditions).bind(&back))?;
        Ok(result.map(move |entry| entry.bind(&back)).into())
    }

    /// `body` with `name` standing for `value`, in the definitions and the `where` clauses that use it too.
    fn read_varied(&mut self, body: &'p Expr, name: &Expr, value: Value) -> Read<Value> {
        let (slots, varied, mut calls) = (self.slots.clone(), self.varied.len(), None);
        let later = match name.kind {
            ExprKind::Local(slot) => {
                self.slots[slot] = (value, None);
                self.slots.split_off(slot + 1)
            }
            ExprKind::Defined(index, _) => {
                self.varied.push((index, value));
                calls = Some(std::mem::take(&mut self.calls));
                std::mem::take(&mut self.slots)
            }
            _ => return Err(Unread::Meaningless),
        };
        let read_again = |(old, origin): super::Slot<'p>| {
            let value = origin.map_or(Ok(old), |expr| self.read(expr))?;
            self.slots.push((value, origin));
            Ok(())
        };
        let result = later.into_iter().try_for_each(read_again).and_then(|()| self.read(body));
        self.slots = slots;
        self.varied.truncate(varied);
        self.calls = calls.unwrap_or_else(|| std::mem::take(&mut self.calls));
        result
    }
}
