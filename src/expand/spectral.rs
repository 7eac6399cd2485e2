//! The eigenvalues and the exponential of a matrix, and its rank modulo a prime.

use super::bridge::Bridge;
use super::{Array, Expanded, Expander, Value, error};
use crate::budget::within_limits;
use crate::linalg::{Matrix, rank_bounds};
use crate::number::modular::PrimeField;
use crate::session::session;
use crate::syntax::{Expr, Span};
use crate::term::{MatrixFunction, Node, Term};
use certensor_kernel::term::{Op, Square, Term as Plain, tuples};
use certensor_search::{MAX_SIDE, unfolded};

/// The units of work that go to the search for one closed form, about a tenth of a second.
const WORK: u64 = 1_000_000;

impl Expander<'_> {
    /// In closed form if the kernel confirms one, and else as terms that are enclosed.
    pub(super) fn spectral(&mut self, function: MatrixFunction, value: &Value, span: Span) -> Expanded<Value> {
        let matrix = match function {
            MatrixFunction::Eigenvalues => self.on_named_sites(value, span)?,
            _ => value.clone(),
        };
        let matrix = matrix.array(span).and_then(|_| matrix.square(span))?;
        let (side, is_vector) = (matrix.shape()[0], function == MatrixFunction::Eigenvalues);
        if side == 0 {
            return error(span, "this matrix is empty");
        }
        let shape = vec![side; if is_vector { 1 } else { 2 }];
        if let Some(entries) =
            self.closed_form(if is_vector { Op::Eigenvalue } else { Op::Exponential }, matrix, &shape)?
        {
            return Ok(Value::Array(Array::new(shape, entries)));
        } else if !is_vector {
            return self.function_of(matrix, function).map(Value::Array);
        }
        let operand = self.operand(matrix);
        self.generate(shape, |this, index| this.terms.build(Node::Of(function, operand, index[0]))).map(Value::Array)
    }

    fn closed_form(&mut self, op: Op, matrix: &Array, shape: &[usize]) -> Expanded<Option<Vec<Term>>> {
        if shape[0] > MAX_SIDE || self.is_rehearsing {
            return Ok(None);
        }
        let entries = self.entries(matrix)?.iter().map(|&entry| self.settled(entry)).collect::<Expanded<Vec<_>>>()?;
        let key = (entries, shape.len());
        if let Some(known) = self.closed_forms.get(&key) {
            return Ok(known.clone());
        }
        let terms = &mut self.terms;
        let found = within_limits(session(self.program, WORK, self.budget, |_| {
            let mut bridge = Bridge::new(terms);
            let operand = Square::operand(&Vec::from_iter(key.0.chunks(shape[0]).map(|row| bridge.each(row))));
            let entry = |at: Vec<usize>| {
                Plain::new(op.clone(), [operand].into_iter().chain(at.into_iter().map(Plain::count)).collect())
            };
            let found = unfolded(bridge.context, &Vec::from_iter(tuples(shape.to_vec()).map(entry)));
            (found.is_known == Plain::ONE)
                .then(|| found.values.into_iter().map(|value| bridge.term(value)).collect())?
        }))?;
        Ok(self.closed_forms.entry(key).or_insert(found.flatten()).clone())
    }

    pub(super) fn rank_mod(&mut self, values: &[Value], arguments: &[Expr]) -> Expanded<Value> {
        let (matrix, span) = (values[0].matrix(arguments[0].span)?, arguments[1].span);
        let prime = self.count(values[1].number(span)?, span, "the modulus")? as u64;
        let Some(field) = PrimeField::new(prime) else {
            return error(span, format!("the modulus must be a prime, and this is {prime}"));
        };
        let entries = self.entries(matrix)?;
        let residue = |&entry: &Term| match self.rational(entry, arguments[0].span, "each entry")? {
            value if value.is_integer() => Ok(field.residue(&value).expect("it has no denominator")),
            value => error(arguments[0].span, format!("`rank_mod` takes integers, and one entry is {value}")),
        };
        let residues = entries.iter().map(residue).collect::<Expanded<_>>()?;
        let (rank, _) = rank_bounds(&field, &Matrix::new(matrix.shape()[0], matrix.shape()[1], residues), self.budget)?;
        Ok(Value::Number(self.terms.natural(rank)))
    }
}
