//! `for t -> 0: a == b + O(g)`.

use super::{Array, Read, Reader, Value};
use crate::term::{Fold, Op, Sort, Term, Var};
use certensor_syntax::{Limit, Order};

impl<'p> Reader<'p> {
    /// What the parts need, they need only near the limit. A truth holds there just if the number that is 0 where it holds,
    /// and else `1/t`, stays bounded.
    pub(super) fn order(&mut self, order: &'p Order) -> Read<Term> {
        let t = Var::named(format!("{}_s{}", order.name, self.slots.len()), Sort::Real, 0);
        let (ratios, needs) = self.apart(|this| {
            this.slots.push((Value::Number(t.term().pow(if order.limit == Limit::Zero { 1 } else { -1 })), None));
            this.wheres(&order.clauses)?;
            let [a, b, gauge] = &order.parts;
            let sides = [this.read(a)?, if b.is_zero() { Value::Empty(Term::ZERO) } else { this.read(b)? }];
            let scale = this.read(gauge)?.number().and_then(|gauge| this.power(gauge, (-1).into()))?;
            Ok(Array::zip(this.aligned(&sides)?, move |pair| (pair[0] - pair[1]) * scale))
        })?;
        let is_bounded = move |x: Term| Term::new(Op::Bounded(t), vec![x]);
        self.need(eventually(needs, t, &|need| is_bounded(need.choose(Term::ZERO, t.term().pow(-1)))))?;
        let varying = ratios.lengths().into_iter().find(|length| length.mentions(t));
        varying.map_or(Ok(ratios.map(is_bounded).fold(Fold::All)), |length| Err(super::Unread::Open(length)))
    }
}

/// `near` of each part of a conjunction that depends on `t`.
fn eventually(needs: Term, t: Var, near: &dyn Fn(Term) -> Term) -> Term {
    match needs.node().parts() {
        _ if !needs.mentions(t) => needs,
        (Op::And, each) => Term::all(each.iter().map(|&need| eventually(need, t, near))),
        _ => near(needs),
    }
}
