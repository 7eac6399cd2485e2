//! The basis that the clauses of an `operator` give: sites with their values, and the states that the guards allow.

use super::domain::Domain;
use super::local::{Factor, Product};
use super::{Array, Expanded, Expander, Halt, Origin, Slot, Value, error, error_with_help};
use crate::budget::Stop;
use crate::evaluate::{Effort, Evaluator};
use crate::syntax::{Clause, Expr, Span};
use crate::term::{Node, Sparse, Term, Var};
use std::rc::Rc;

/// The most values of one site.
const MAX_VALUES: usize = 1 << 16;

/// The most states of an operator that is written as local terms again.
const MAX_LOCAL_SIDE: usize = 256;

/// What makes a basis. Its states are in the terms' store.
#[derive(PartialEq, Eq)]
pub(super) struct Basis {
    /// The values of each site, as arrays of one shape.
    pub sites: Vec<Rc<[Array]>>,
    /// Whether a state is an array of sites, and not the value of the only one.
    is_array: bool,
}

/// The clauses that have been read so far.
#[derive(Default)]
pub(super) struct Draft {
    pub sites: Vec<Rc<[Array]>>,
    /// One for each site.
    pub variables: Vec<Var>,
    pub guards: Vec<Term>,
    has_power: bool,
}

impl<'p> Expander<'p> {
    /// `body` under `clauses`, which keep a variable for each site; `None` if a guard is never met.
    pub(super) fn under_sites(
        &mut self,
        clauses: &'p [Clause],
        draft: &mut Draft,
        body: &'p Expr,
    ) -> Expanded<Option<Value>> {
        let Some((clause, rest)) = clauses.split_first() else { return self.expand(body).map(Some) };
        match clause {
            Clause::Where(name, expr) => {
                let value = self.expand(expr)?;
                self.slots.push(Slot { name, value, origin: Origin::Where(expr) });
            }
            Clause::If(condition) => {
                let guard = self.condition(condition)?;
                draft.guards.push(guard);
                return self.guarded_sites(guard, rest, draft, body);
            }
            Clause::For(names, expr) => {
                let value = self.expand(expr)?;
                let domain = self.finite_domain(&value, expr.span)?;
                let state = self.add_sites(&domain, draft, expr.span)?;
                let values = self.unpacked(state, names.len(), expr.span)?;
                self.bind_names(names, values);
            }
        }
        self.under_sites(rest, draft, body)
    }

    /// Only the requirements are guarded: an error of form is one in every state.
    fn guarded_sites(
        &mut self,
        guard: Term,
        rest: &'p [Clause],
        draft: &mut Draft,
        body: &'p Expr,
    ) -> Expanded<Option<Value>> {
        if guard == Term::ZERO {
            return Ok(None);
        }
        let (value, required) = self.apart(|this| this.under_sites(rest, draft, body))?;
        let wrapped = self.terms.implies(guard, required);
        self.keep(wrapped);
        Ok(value)
    }

    /// Adds the sites of one `for`, and returns its element.
    pub(super) fn add_sites(&mut self, domain: &Domain, draft: &mut Draft, span: Span) -> Expanded<Value> {
        let (local, count) = match domain {
            Domain::Power(base, count) => (&**base, Some(*count)),
            _ => (domain, None),
        };
        if super::array::size(&local.radices(&self.terms)) > MAX_VALUES {
            return Err(Stop::Limit("a site has more than 2^16 values, or a length is left open".into()).into());
        }
        let values = self.elements(local, span)?;
        let Some(values) = self.aligned(&values)?.filter(|values| !values.is_empty()) else {
            return error(span, "a site needs values, which are numbers or arrays of one shape");
        };
        if count.is_none() && !values[0].shape().is_empty() {
            let help = "write `for s in D^N if ...`, so that the order of each site's values is known";
            return error_with_help(span, "a list of states does not tell what the sites are", help);
        }
        for value in &values {
            self.entries(value)?.iter().try_for_each(|&entry| self.insist_on_constant(entry, span))?;
        }
        let (values, mut elements): (Rc<[Array]>, _) = (values.into(), Vec::new());
        for _ in 0..count.unwrap_or(1) {
            let variable = self.terms.fresh(values.len());
            let digit = self.terms.variable(variable);
            elements.push(self.value_at(&values, digit)?);
            draft.variables.push(variable);
            draft.sites.push(values.clone());
        }
        draft.has_power |= count.is_some();
        Ok(Value::from_array(if count.is_some() { self.stack(&elements)? } else { elements.swap_remove(0) }))
    }

    fn value_at(&mut self, values: &[Array], digit: Term) -> Expanded<Array> {
        self.zip(values, |terms, items| terms.select(digit, items.into()))
    }

    /// Lists the states, and returns the number of the basis in the store.
    pub(super) fn finish_basis(&mut self, draft: Draft, span: Span) -> Expanded<u32> {
        let guard = self.terms.and(&draft.guards);
        if let Some(&outer) = self.terms.free(guard).iter().find(|variable| !draft.variables.contains(variable)) {
            return Err(Halt::NeedsValue(outer));
        }
        if self.terms.has_parameters(guard) {
            return Err(Stop::Limit("the basis of an operator depends on a continuous parameter".into()).into());
        }
        let mut efforts = Effort::LADDER[..5].iter();
        let digits = loop {
            let Some(&effort) = efforts.next() else {
                return Err(Stop::Limit("a condition on the basis of an operator is undecided".into()).into());
            };
            if let Some(digits) =
                Evaluator::new(&mut self.terms, effort, self.budget).states(guard, &draft.variables)?
            {
                break digits;
            }
        };
        if digits.first().is_none_or(Vec::is_empty) {
            return error(span, "the basis of this operator is empty");
        }
        let basis = Basis { is_array: draft.has_power || draft.sites.len() > 1, sites: draft.sites };
        let is_same = |&known: &u32| *self.bases[known as usize] == basis && self.terms.sparse.digits(known) == digits;
        Ok((0..self.bases.len() as u32).find(is_same).unwrap_or_else(|| {
            self.bases.push(basis.into());
            self.terms.sparse.add_basis(digits)
        }))
    }

    /// The states of an operator, as the rows of an array.
    pub(super) fn basis(&mut self, value: &Value, span: Span) -> Expanded<Value> {
        let matrix = self.as_sparse(value.array(span)?)?;
        let Some(number) = matrix.and_then(|matrix| self.terms.sparse_parts(matrix).2) else {
            return error(span, "`basis` takes an `operator`, or a sum or product of some with one basis");
        };
        let basis = self.bases[number as usize].clone();
        let run = self.fresh_run(self.terms.sparse.digits(number)[0].len());
        let (row, mut sites) = (self.terms.position(&run), Vec::new());
        for (values, site) in basis.sites.iter().zip(0..) {
            let digit = self.terms.sparse(Sparse::Digit { basis: number, site }, &[row]);
            sites.push(Value::from_array(self.value_at(values, digit)?));
        }
        let state = if basis.is_array { self.array_of(&sites, span)? } else { sites.swap_remove(0) };
        let state = self.aligned(&[state])?.expect("one array has one shape").swap_remove(0);
        Ok(Value::Array(self.along(run, &state)))
    }

    /// What a position along an axis stands for, after a name and `=` if it has one: an element, or a state of a basis.
    pub fn label_at(&mut self, value: &Value, axis: usize, position: usize, span: Span) -> Option<(String, Value)> {
        let (name, domain) = match value.array(span).ok()?.labels().get(axis) {
            Some(Some((name, domain))) => (format!("{name} = "), domain.clone()),
            _ => (String::new(), self.basis(value, span).and_then(|states| self.domain(&states, span)).ok()?),
        };
        Some((name, self.elements(&domain, span).ok()?.get(position)?.clone()))
    }

    /// A value as local terms, if it is some, a number, or a small operator on all the states of its sites.
    pub fn as_local(&mut self, value: &Value, span: Span) -> Option<Value> {
        let Value::Array(matrix) = value else {
            return matches!(value, Value::Local(_) | Value::Number(_) | Value::Empty(_)).then(|| value.clone());
        };
        let sparse = self.as_sparse(matrix).ok()??;
        let sites = &self.bases[self.terms.sparse_parts(sparse).2? as usize].sites;
        let is_whole = sites.iter().all(|site| site.len() == sites[0].len())
            && sites[0].len().checked_pow(sites.len() as u32) == Some(matrix.shape()[0]);
        let factors = vec![Factor { matrix: matrix.clone(), sites: (0..sites.len()).collect(), span }];
        (is_whole && matrix.shape()[0] <= MAX_LOCAL_SIDE)
            .then(|| Value::Local([Product { scale: Term::ONE, factors }].into()))
    }

    /// A row of a basis with its spins listed, as they are in an element of `D^n`, so that it shows which of them meet.
    pub(super) fn listed_if_state(&mut self, row: Array) -> Expanded<Array> {
        if row.listed().is_some() || self.bases.is_empty() || row.size() == 0 {
            return Ok(row);
        }
        let mut term = self.open(&row).1;
        let is_digit = |node: &Node| matches!(node, Node::Sparse(Sparse::Digit { .. }, _));
        while let Node::Select(index, items) = self.terms.node(term) {
            if is_digit(self.terms.node(*index)) {
                return Ok(Array::new(row.shape().to_vec(), self.entries(&row)?));
            }
            term = items[0];
        }
        Ok(row)
    }
}
