//! `diff`: the body is expanded with new parameters for a name, differentiated, and taken back to the name's value.

use super::{Array, Expanded, Expander, Need, Origin, Value, error};
use crate::budget::Stop;
use crate::number::{Function, Region};
use crate::syntax::{Expr, ExprKind, Span};
use crate::term::{Fold, Node, Relation, Term};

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
            self.insist_on_values(&coordinates, name.span)?;
        }
        let is_isolated = order > 0 && self.moves_an_integer(required, &parameters);
        let back: Vec<(Term, Term)> = parameters.into_iter().zip(coordinates.iter().copied()).collect();
        let required = self.terms.replace(required, &back);
        self.keep(required);
        self.require(Need::Smooth, if is_isolated { Term::ZERO } else { Term::ONE }, span, NO_RULE)?;
        self.transformed(&value, |terms, term| terms.replace(term, &back))
    }

    /// Whether a number that is required to be whole, such as an index, moves with one of the parameters. The body then
    /// has no value beside the point, even if its formula has.
    fn moves_an_integer(&mut self, required: Term, parameters: &[Term]) -> bool {
        let terms = &self.terms;
        let conditions = |term: Term| match terms.node(term) {
            Node::Require(_, truth) if let Node::And(items) = terms.node(*truth) => items.to_vec(),
            Node::Require(_, truth) => vec![*truth],
            _ => Vec::new(),
        };
        let whole = |condition: Term| match *terms.node(condition) {
            Node::Compare(Relation::Equal, a, b) if *terms.node(b) == Node::Apply(Function::Floor, a) => Some(a),
            _ => None,
        };
        let parts = terms.subterms(&[required], |term| terms.has_parameters(term));
        let integers: Vec<Term> = parts.into_iter().flat_map(conditions).filter_map(whole).collect();
        let mut pairs = integers.iter().flat_map(|&integer| parameters.iter().map(move |&x| (integer, x)));
        pairs.any(|(integer, x)| self.terms.derivative(integer, x, self.budget).slope != Term::ZERO)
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
                    slot.value = self.expand(expr)?;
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
            self.require(Need::Smooth, holds, span, NO_RULE)?;
            let slopes = self.map(value, |terms, entry| terms.derivative(entry, parameters[0], budget).slope)?;
            return self.spend(256).map(|()| slopes);
        }
        self.allow_entries(value.size().saturating_mul(parameters.len()))?;
        let mut slopes = Vec::new();
        for &entry in self.entries(value)?.iter() {
            for &parameter in parameters {
                let derivative = self.terms.derivative(entry, parameter, budget);
                self.spend(256)?;
                self.require(Need::Smooth, derivative.holds, span, NO_RULE)?;
                slopes.push(derivative.slope);
            }
        }
        Ok(Array::new([value.shape(), shape].concat(), slopes))
    }
}
