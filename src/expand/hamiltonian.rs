//! `energy`, `ground` and `overlap`, with what each requires.

use super::comprehension::{Piece, Purpose};
use super::{Array, Expanded, Expander, Need, Value, error};
use crate::number::{Function, Rational};
use crate::syntax::{Clause, Comprehension, Expr, ExprKind, Span};
use crate::term::{Fold, Node, Sparse, Term, Var};
use std::collections::BTreeSet;

const NO_OVERLAP: &str = "the vector 0 has no overlap";
/// A list with fewer cases than this is written out.
const LONG_LIST: u128 = 1 << 10;
/// The most matrices that a new one is compared with.
const MAX_ENERGIES: usize = 16;

impl<'p> Expander<'p> {
    pub(super) fn energy(&mut self, value: &Value, span: Span) -> Expanded<Value> {
        let matrix = self.on_named_sites(value, span).and_then(|matrix| self.hermitian(&matrix, span))?;
        self.suits_kernel |= self.terms.has_parameters(matrix);
        // A positive multiple and a shift keep the order of the levels.
        let like = self
            .energies
            .iter()
            .take_while(|&&known| known != matrix)
            .find_map(|&known| Some((known, self.scale_and_shift(known, matrix)?)));
        let Some((known, parts)) = like else {
            let is_kept = self.energies.len() < MAX_ENERGIES && !self.energies.contains(&matrix);
            self.energies.extend(is_kept.then_some(matrix));
            return Ok(Value::Number(self.terms.sparse(Sparse::Energy, &[matrix])));
        };
        let [scale, shift] = parts.map(|part| self.terms.number(part));
        let factors = [scale, self.terms.sparse(Sparse::Energy, &[known])];
        let addends = [self.terms.mul(&factors), shift];
        Ok(Value::Number(self.terms.add(&addends)))
    }

    /// Fractions `s > 0` and `c` with `b == s*a + c`, for two sparse matrices of fractions that are not diagonal.
    fn scale_and_shift(&self, a: Term, b: Term) -> Option<[Rational; 2]> {
        let both = [a, b].map(|matrix| self.terms.sparse_parts(matrix));
        (both[0].0.side() == both[1].0.side()).then_some(())?;
        let entries = |row: usize, column: usize| {
            let [a, b] = both.each_ref().map(|(pattern, values, _)| {
                self.terms.as_number(pattern.find(row, column).map_or(Term::ZERO, |value| values[value]))
            });
            a.zip(b)
        };
        let places = |side: usize| {
            let rows = both[side].0.rows().enumerate();
            rows.flat_map(|(row, cells)| cells.iter().map(move |cell| (row, cell.column as usize)))
        };
        let (x, y) = places(0).find(|(row, column)| row != column).and_then(|(row, column)| entries(row, column))?;
        let scale = Some(y * &x.recip()?).filter(|scale| scale.sign().is_gt())?;
        let excess = |(row, column)| entries(row, column).map(|(x, y)| y - &(&scale * x));
        let shift = excess((0, 0))?;
        let fits = |place: (usize, usize)| {
            excess(place).is_some_and(|x| if place.0 == place.1 { x == shift } else { x.is_zero() })
        };
        let mut all = (0..both[0].0.side()).map(|row| (row, row)).chain(places(0)).chain(places(1));
        all.all(fits).then_some([scale, shift])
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
        let is_hermitian = self.is_hermitian(matrix)?;
        self.require(Need::Meaningful, is_hermitian, span, "this is not Hermitian")?;
        Ok(matrix)
    }

    /// The truth that a sparse matrix is Hermitian.
    pub(super) fn is_hermitian(&mut self, matrix: Term) -> Expanded<Term> {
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
        Ok(self.terms.and(&truths))
    }

    /// The overlap of two vectors that list the same few-valued digits under the same condition, as sums over those. So
    /// neither is ever written out. None for any other arguments.
    pub(super) fn overlap_of_lists(&mut self, arguments: &'p [Expr]) -> Expanded<Option<Value>> {
        let [Some(u), Some(v)] = [0, 1].map(|side| self.as_sector_list(&arguments[side])) else { return Ok(None) };
        let (lists, required) = self.apart(|this| Ok([this.guarded_list(u)?, this.guarded_list(v)?]))?;
        let [Some((variables, guard, u)), Some((others, other_guard, v))] = lists else { return Ok(None) };
        let sizes = |variables: &[Var]| Vec::from_iter(variables.iter().map(|&variable| self.terms.size(variable)));
        if sizes(&variables) != sizes(&others) || !(LONG_LIST..usize::MAX as u128).contains(&self.terms.count(&others))
        {
            return Ok(None);
        }
        let renamed = self.terms.rename_all(&[other_guard, v], &others, &variables);
        let (true, v) = (renamed[0] == guard, renamed[1]) else { return Ok(None) };
        self.keep(required);
        let conjugate = self.terms.apply(Function::Conj, u);
        let bodies = [self.terms.mul(&[conjugate, v]), self.terms.norm(u), self.terms.norm(v)];
        let [inner, u_norm, v_norm] = bodies.map(|body| {
            let body = self.terms.choose(guard, body, Term::ZERO);
            let sum = self.terms.fold(Fold::Sum, &variables, body);
            self.terms.with_fresh_binders(sum)
        });
        for (norm, argument) in [u_norm, v_norm].into_iter().zip(arguments) {
            self.require_nonzero(norm, argument.span, NO_OVERLAP)?;
        }
        let (inner, norms) = (self.terms.norm(inner), self.terms.mul(&[u_norm, v_norm]));
        let square = self.terms.div(inner, norms);
        Ok(Some(Value::Number(self.terms.apply(Function::Sqrt, square))))
    }

    /// The comprehension with one loop and a condition that an expression is or names, and whether it is named.
    fn as_sector_list(&self, expr: &'p Expr) -> Option<(&'p Comprehension, bool)> {
        match &expr.kind {
            ExprKind::ArrayOf(what) => {
                matches!(what.clauses[..], [Clause::For(..), Clause::If(_)]).then_some((&**what, false))
            }
            ExprKind::Defined(index, arguments) if arguments.is_empty() && self.varied.is_empty() => {
                let definition = &self.program.definitions()[*index];
                self.as_sector_list(&definition.body)
                    .filter(|_| definition.clauses.is_empty())
                    .map(|list| (list.0, true))
            }
            _ => None,
        }
    }

    /// The variables, the condition and the entry of a list of numbers, if its loop keeps them all.
    fn guarded_list(
        &mut self,
        (what, is_named): (&'p Comprehension, bool),
    ) -> Expanded<Option<(Vec<Var>, Term, Term)>> {
        let outer = is_named.then(|| std::mem::take(&mut self.slots));
        let pieces = self.pieces(&what.clauses, Purpose::Ordered, &mut |this| this.expand(&what.body));
        if let Some(outer) = outer {
            self.slots = outer;
        }
        Ok(match &pieces?[..] {
            [Piece::Over(variables, inside)]
                if let [Piece::Guarded(guard, inside)] = &inside[..]
                    && let [Piece::One(Value::Number(entry))] = inside[..] =>
            {
                Some((variables.clone(), *guard, entry))
            }
            _ => None,
        })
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
            self.require_nonzero(norm, argument.span, NO_OVERLAP)?;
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
                operands.push(ground.map_or_else(|| self.whole_operand(vector), Ok)?);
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
