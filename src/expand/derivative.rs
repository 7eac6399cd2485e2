//! `diff`: the body is expanded with new parameters for a name, differentiated, and taken back to the name's value.

use super::{Array, Expanded, Expander, Need, Origin, Value, error};
use crate::algebra::Region;
use crate::budget::Stop;
use crate::syntax::{Expr, ExprKind, Span};
use crate::term::{Fold, Node, Relation, Smoothness, Term};

const MAX_ORDER: usize = 64;
const NO_RULE: &str = "no rule of differentiation is known to hold here";

impl<'p> Expander<'p> {
    pub(super) fn diff(
        &mut self,
        body: &'p Expr,
        name: &'p Expr,
        order: Option<&'p Expr>,
        span: Span,
    ) -> Expanded<Value> {
        let order = match order {
            Some(expr) => {
                self.number(expr).and_then(|term| self.count(term, expr.span, "the order of a derivative"))?
            }
            None => 1,
        };
        if order > MAX_ORDER {
            return Err(Stop::Limit(format!("the order of a derivative is above {MAX_ORDER}")).into());
        }
        let point = match self.expand(name)? {
            Value::Array(array) => array,
            other => Array::scalar(other.number(name.span)?),
        };
        let coordinates = self.entries(&point)?;
        let parameters: Vec<Term> = coordinates.iter().map(|&coordinate| self.parameter_near(coordinate)).collect();
        let stand_in = Value::from_array(Array::new(point.shape().to_vec(), parameters.clone()));
        let (value, required) = self.apart(|this| {
            let mut value = match this.expand_varied(body, name, stand_in)? {
                Value::Array(array) => array,
                Value::Number(term) | Value::Empty(term) => Array::scalar(term),
                other => return error(body.span, format!("{} has no derivative", other.describe())),
            };
            for _ in 0..order {
                value = this.gradient(&value, &parameters, point.shape(), span)?;
            }
            Ok(Value::from_array(value))
        })?;
        // A sparse matrix or its operand is evaluated once, so no finite variable may be put into it.
        let roots = [self.terms_in(&value)?, vec![required]].concat();
        let parts = self.terms.subterms(&roots, |term| self.terms.has_parameters(term));
        let is_sparse =
            |&part: &Term| self.terms.has_parameters(part) && matches!(self.terms.node(part), Node::Sparse(..));
        if parts.iter().any(is_sparse) {
            self.insist_on_values(&coordinates)?;
        }
        let ((), required_nearby) = self.apart(|this| {
            parameters.iter().filter(|_| order > 0).try_for_each(|&x| this.require_nearby(required, x, span))
        })?;
        let back: Vec<(Term, Term)> = parameters.into_iter().zip(coordinates.iter().copied()).collect();
        for required in [required, required_nearby] {
            let required = self.terms.replace(required, &back);
            self.keep(required);
        }
        self.transformed(&value, |terms, term| terms.replace(term, &back))
    }

    /// Requires that what the body needs at the point holds all around it. Otherwise it has no derivative, even if its
    /// formula has. The conditions of the rules themselves hold on open sets.
    fn require_nearby(&mut self, required: Term, x: Term, span: Span) -> Expanded<()> {
        let (terms, budget) = (&mut self.terms, self.budget);
        let (mut of_rules, mut unmarked) = (Vec::new(), Vec::new());
        for part in terms.subterms(&[required], |_| true) {
            match *terms.node(part) {
                Node::Require(id, _) if self.requirements[id as usize].need == Need::Method => {
                    of_rules.push((part, Term::ONE))
                }
                _ => {}
            }
        }
        let required = terms.replace(required, &of_rules);
        // Two sides whose difference has a constant slope are equal at one point at most, and so differ beside this one.
        let mut crossings = Vec::new();
        for part in terms.subterms(&[required], |term| terms.has_parameters(term)) {
            if let Node::Compare(Relation::Equal, a, b) = *terms.node(part) {
                let difference = terms.sub(a, b);
                let Smoothness { slope, holds } = terms.derivative(difference, x, budget);
                let crosses = holds == Term::ONE && terms.as_number(slope).is_some_and(|slope| !slope.is_zero());
                crossings.extend(crosses.then_some((part, Term::ZERO)));
            }
        }
        if !crossings.is_empty() {
            let beside = terms.replace(required, &crossings);
            for part in terms.subterms(&[beside], |_| true) {
                unmarked.extend(if let Node::Require(_, truth) = *terms.node(part) {
                    Some((part, truth))
                } else {
                    None
                });
            }
            let truth = terms.replace(beside, &unmarked);
            let conditions = [terms.has_value(truth), terms.derivative(truth, x, budget).holds];
            let is_steady = terms.and(&conditions);
            let beside = terms.implies(is_steady, beside);
            self.keep(beside);
        }
        let stays_met = self.terms.derivative(required, x, budget).holds;
        self.spend(256)?;
        self.require(Need::Method, stays_met, span, NO_RULE)
    }

    /// A parameter that ranges over a neighbourhood of `value`, along the real line if that is real.
    fn parameter_near(&mut self, value: Term) -> Term {
        let region =
            if self.terms.facts(value).real { Region::Real { lower: None, upper: None } } else { Region::Complex };
        self.terms.fresh_parameter(String::new(), region)
    }

    /// `body` with `name` standing for `value`, in the definitions and `where` clauses that use it too.
    fn expand_varied(&mut self, body: &'p Expr, name: &Expr, value: Value) -> Expanded<Value> {
        let (slots, varied) = (self.slots.clone(), self.varied.len());
        let (mut calls, mut first_affected) = (None, 0);
        match name.kind {
            ExprKind::Local(slot) => {
                self.slots[slot].value = value;
                // An inner `diff` must not work it out again from its `where`.
                self.slots[slot].origin = Origin::Argument;
                first_affected = slot + 1;
            }
            ExprKind::Defined(index, _) => {
                self.varied.push((index, value));
                calls = Some(std::mem::take(&mut self.calls));
            }
            _ => unreachable!("the parser allows only names"),
        }
        let affected = self.slots.split_off(first_affected);
        let result = affected
            .into_iter()
            .try_for_each(|mut slot| {
                if let Origin::Where(expr) = slot.origin {
                    slot.value = self.expand_lent(expr)?;
                }
                self.slots.push(slot);
                Ok(())
            })
            .and_then(|()| self.expand(body));
        self.slots = slots;
        self.varied.truncate(varied);
        if let Some(calls) = calls {
            self.calls = calls;
        }
        result
    }

    /// The derivatives of each entry, with the axes of the parameters last.
    fn gradient(&mut self, value: &Array, parameters: &[Term], shape: &[usize], span: Span) -> Expanded<Array> {
        let budget = self.budget;
        if shape.is_empty() {
            let conditions = self.map(value, |terms, entry| terms.derivative(entry, parameters[0], budget).holds)?;
            self.spend(256)?;
            let holds = self.fold_entries(Fold::All, &conditions);
            self.require(Need::Method, holds, span, NO_RULE)?;
            let slopes = self.map(value, |terms, entry| terms.derivative(entry, parameters[0], budget).slope)?;
            return self.spend(256).map(|()| slopes);
        }
        self.allow_entries(value.size().saturating_mul(parameters.len()))?;
        let mut slopes = Vec::new();
        for &entry in self.entries(value)?.iter() {
            for &parameter in parameters {
                let derivative = self.terms.derivative(entry, parameter, budget);
                self.spend(256)?;
                self.require(Need::Method, derivative.holds, span, NO_RULE)?;
                slopes.push(derivative.slope);
            }
        }
        Ok(Array::new([value.shape(), shape].concat(), slopes))
    }
}
