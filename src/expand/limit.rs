//! `a == b + O(g)`, as the truth that the kernel's series make of it: that each term without a bound is 0.

use super::bridge::Bridge;
use super::{Expanded, Expander, Halt, Need, Origin, Slot, Value};
use crate::algebra::Region;
use crate::budget::Stop;
use crate::session::session;
use crate::syntax::{Clause, Expr, Order};
use crate::term::Term;
use certensor_kernel::term::{Fold, Op, Term as Plain};
use certensor_kernel::{Array, Value as PlainValue, read_truth};
use certensor_search::unfolded;

/// The units of work for the series of one case, about two seconds.
const WORK: u64 = 24_000_000;
const NO_SERIES: &str = "no series was found near the limit: a function in it may oscillate, follow a branch cut, or be \
    a degenerate eigenvalue or the exponential of a matrix that does not tend to 0";

/// A local name as the kernel is to be told of it.
enum Local<'p> {
    Number(Term),
    Array(Vec<usize>, std::rc::Rc<[Term]>),
    Where(&'p Expr),
}

impl<'p> Expander<'p> {
    pub(super) fn order(&mut self, expr: &'p Expr, order: &'p Order) -> Expanded<Value> {
        self.rehearse(order)?;
        let mut locals = Vec::new();
        for slot in self.slots.clone() {
            locals.push(match (slot.origin, &slot.value) {
                (Origin::Where(expr), _) => Local::Where(expr),
                (_, Value::Array(array)) => Local::Array(array.shape().to_vec(), self.entries(array)?),
                (_, number) => Local::Number(number.number(expr.span)?),
            });
        }
        let (program, terms) = (self.program, &mut self.terms);
        let found = session(program, WORK, self.budget, |load| {
            let mut bridge = Bridge::new(terms);
            let value = |local: &Local<'p>| match local {
                Local::Number(term) => Ok(PlainValue::Number(bridge.plain(*term))),
                Local::Array(shape, entries) => Ok(PlainValue::Array(Array::listed(shape, bridge.each(entries)))),
                Local::Where(expr) => Err(*expr),
            };
            let [needs, truth] = read_truth(program, load, locals.iter().map(value).collect(), expr)?;
            let poles = poles(needs);
            let off_poles = bridge.context.assuming(Plain::all(poles.clone()));
            let whole = unfolded(off_poles, &[needs, needs.implies(truth)]);
            let poles = Vec::from_iter(poles.into_iter().map(|pole| bridge.context.residue(pole, None)));
            let poles = poles.into_iter().map(|pole| bridge.term(pole)).collect::<Option<Vec<_>>>()?;
            bridge.context = off_poles;
            Some((poles, [bridge.term(whole.is_known)?, bridge.term(whole.values[0])?, bridge.term(whole.values[1])?]))
        })?;
        let Some((poles, [is_known, is_defined, holds])) = found.filter(|found| found.1[0] != Term::ZERO) else {
            return Err(self.open_variable().map_or(Stop::Limit(NO_SERIES.into()).into(), Halt::NeedsValue));
        };
        for pole in poles {
            self.require(Need::Regular, pole, expr.span, "this has a pole, whatever the name that tends to a limit")?;
        }
        if is_known != Term::ONE {
            self.require(Need::Method, is_known, expr.span, NO_SERIES)?;
        }
        let is_defined = self.terms.implies(is_known, is_defined);
        self.require(Need::Meaningful, is_defined, expr.span, "this has no value near the limit")?;
        let is_unknown = self.terms.not(is_known);
        Ok(Value::Truth(self.terms.or(&[is_unknown, holds])))
    }

    /// Expands the parts for the sake of their errors alone.
    fn rehearse(&mut self, Order { name, clauses, parts: [a, b, gauge], .. }: &'p Order) -> Expanded<()> {
        let was_rehearsing = std::mem::replace(&mut self.is_rehearsing, true);
        let result = self.apart(|this| {
            let value = Value::Number(this.terms.fresh_parameter(name.clone(), Region::POSITIVE));
            this.slots.push(Slot { name, value, origin: Origin::Argument });
            for clause in clauses {
                let Clause::Where(name, expr) = clause else { continue };
                this.expand_lent(expr)
                    .map(|value| this.slots.push(Slot { name, value, origin: Origin::Where(expr) }))?;
            }
            this.number(gauge)?;
            let sides = [(this.expand_lent(a)?, a), (this.expand_lent(b)?, b)];
            let [left, right] = this.sides_of_equation(sides)?;
            this.compare(crate::syntax::Comparison::Equal, (left, a.span), (right, b.span))
        });
        self.is_rehearsing = was_rehearsing;
        match result {
            Err(Halt::Stop(_)) => Ok(self.budget.poll()?),
            other => other.map(drop),
        }
    }

    /// A variable in the value of some local name.
    fn open_variable(&mut self) -> Option<crate::term::Var> {
        let values = Vec::from_iter(self.slots.iter().map(|slot| slot.value.clone()));
        let terms = Vec::from_iter(values.iter().filter_map(|value| self.terms_in(value).ok()).flatten());
        self.terms.free_in_any(&terms).first().copied()
    }
}

/// The needs that fail only at a pole, whatever the name that tends to the limit.
fn poles(needs: Plain) -> Vec<Plain> {
    match needs.node().parts() {
        (Op::Pole, _) => vec![needs],
        (Op::And, each) => each.iter().flat_map(|&need| poles(need)).collect(),
        (Op::Fold(Fold::All, _), _) => poles(needs.written_out()),
        _ => Vec::new(),
    }
}
