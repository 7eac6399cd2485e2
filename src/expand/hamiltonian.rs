//! `energy`, `ground` and `overlap`, with what each requires.

use super::{Array, Expanded, Expander, Need, Value, error};
use crate::number::Function;
use crate::syntax::{Expr, Span};
use crate::term::{Node, Sparse, Term};
use std::collections::BTreeSet;

impl<'p> Expander<'p> {
    pub(super) fn energy(&mut self, value: &Value, span: Span) -> Expanded<Value> {
        let matrix = self.on_named_sites(value, span).and_then(|matrix| self.hermitian(&matrix, span))?;
        Ok(Value::Number(self.terms.sparse(Sparse::Energy, &[matrix])))
    }

    pub(super) fn ground(&mut self, value: &Value, span: Span) -> Expanded<Value> {
        let matrix = self.hermitian(value, span)?;
        let is_simple = self.terms.sparse(Sparse::IsSimple, &[matrix]);
        self.require(Need::Method, is_simple, span, "the ground state is not proved unique: it may be degenerate")?;
        let run = self.fresh_run(value.array(span)?.shape()[0]);
        let parts = [self.terms.sparse(Sparse::Ground, &[matrix]), self.terms.position(&run)];
        let entry = self.terms.sparse(Sparse::At, &parts);
        Ok(Value::Array(Array::from_formula(&self.terms, vec![run], entry)))
    }

    /// The sparse form of a matrix, which is required to be Hermitian.
    fn hermitian(&mut self, value: &Value, span: Span) -> Expanded<Term> {
        value.array(span)?;
        let array = value.square(span)?;
        if array.size() == 0 {
            return error(span, "an empty matrix has no eigenvalue");
        }
        let matrix = self.sparse_of(array, span)?;
        let (pattern, values, _) = self.terms.sparse_parts(matrix);
        let mut pairs = BTreeSet::new();
        for (row, cells) in pattern.rows().enumerate() {
            self.spend(1 + cells.len() / 8)?;
            for cell in cells {
                let mirror = pattern.find(cell.column as usize, row).map_or(Term::ZERO, |value| values[value]);
                let own = values[cell.value as usize];
                if own != mirror || !self.terms.facts(own).real {
                    pairs.insert((own.min(mirror), own.max(mirror)));
                }
            }
        }
        let are_conjugate = |(a, b): (Term, Term)| {
            let conjugate = self.terms.apply(Function::Conj, a);
            if a == b { self.terms.is_real(a) } else { self.terms.equal(conjugate, b) }
        };
        let truths: Vec<Term> = pairs.into_iter().map(are_conjugate).collect();
        let is_hermitian = self.terms.and(&truths);
        self.require(Need::Meaningful, is_hermitian, span, "this is not Hermitian")?;
        Ok(matrix)
    }

    pub(super) fn overlap(&mut self, values: &[Value], arguments: &'p [Expr], span: Span) -> Expanded<Value> {
        let (u, v) = (values[0].array(arguments[0].span)?, values[1].array(arguments[1].span)?);
        if u.shape().len() != 1 || !u.has_shape_of(v, &self.terms) {
            let [u, v] = [&values[0], &values[1]].map(Value::describe);
            return error(span, format!("`overlap` takes two vectors of one length, not {u} and {v}"));
        }
        let (grounds, mut norms) = ([self.as_ground(u), self.as_ground(v)], Vec::new());
        for ((vector, argument), _) in [u, v].into_iter().zip(arguments).zip(grounds).filter(|side| side.1.is_none()) {
            let norm = self.norm(vector)?;
            self.require_nonzero(norm, argument.span, "the vector 0 has no overlap")?;
            norms.push(norm);
        }
        let square = if let [u_norm, v_norm] = norms[..] {
            let (inner, norms) = (self.inner_product(u, v)?, self.terms.mul(&[u_norm, v_norm]));
            let inner = self.terms.norm(inner);
            self.terms.div(inner, norms)
        } else {
            // The phase of a ground state can be hard to settle, and does not matter here.
            let mut operands = Vec::new();
            for (vector, ground) in [u, v].into_iter().zip(grounds) {
                operands.push(ground.map_or_else(|| self.whole_operand(vector, span), Ok)?);
            }
            self.terms.sparse(Sparse::SquaredOverlap, &operands)
        };
        Ok(Value::Number(self.terms.apply(Function::Sqrt, square)))
    }

    /// The ground state that a vector is.
    fn as_ground(&mut self, vector: &Array) -> Option<Term> {
        let (axes, entry) = (vector.size() > 0).then(|| self.open(vector))?;
        let position = self.terms.position(&axes[0]);
        let Node::Sparse(Sparse::At, at) = self.terms.node(entry) else { return None };
        let Node::Sparse(Sparse::Ground, of) = self.terms.node(at[0]) else { return None };
        (at[1] == position && self.terms.sparse_parts(of[0]).0.side() == vector.size()).then_some(at[0])
    }
}
